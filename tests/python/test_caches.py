"""Caches that stay on the device are updated in place, and read as if each were a copy."""

import decoders
import numpy as np
import onnx.parser
import onnxruntime
import pytest
import tilewright
from nodes import Samples
from numpy.testing import assert_allclose, assert_array_equal
from tilewright import OrtValue, errors

normal = Samples().normal


def model_of(graph):
    text = f'<ir_version: 10, opset_import: ["": 24]> main {graph}'
    return onnx.parser.parse_model(text).SerializeToString()


class Appender:
    """`present` is `past` and then twice `x`, along axis 1. `total` sums it."""

    def __init__(self, backend, dtype="float", memory_limit=None):
        self.device = tilewright.Device(backend=backend, memory_limit=memory_limit)
        graph = f"""({dtype}[b,p,w] past, {dtype}[b,n,w] x)
            => ({dtype}[b,?,w] present, float total) {{
            rows = Add(x, x)
            present = Concat<axis=1>(past, rows)
            wide = Cast<to=1>(present)
            total = ReduceSum<keepdims=0>(wide)
        }}"""
        self.session = tilewright.InferenceSession(model_of(graph), device=self.device)

    def __call__(self, cache, rows=1, stays=True):
        """A cache is a value, and the array that it must equal."""
        past, before = cache
        x = np.round(normal(len(before), rows, before.shape[2]) * 3).astype(before.dtype)
        present, total = self.session.run_with_ort_values(
            None, {"past": past, "x": x}, device_outputs={"present"} if stays else set()
        )
        after = np.concatenate([before, x + x], 1)
        assert total.numpy() == after.sum(dtype="f4")
        return present, after


def start(*shape, dtype="f4"):
    return (np.ones(shape, dtype),) * 2


def assert_all_hold(caches):
    for value, expected in caches:
        assert_array_equal(value.numpy(), expected, strict=True)


@pytest.mark.costly
@pytest.mark.parametrize(
    ("dtype", "numpy", "width"),
    [("float", "f4", 4), ("float16", "f2", 24), ("int64", "i8", 2), ("float16", "f2", 3)],
)
def test_old_caches_keep_their_elements(dtype, numpy, width, backend):
    append = Appender(backend, dtype)
    caches = [start(3, 2, width, dtype=numpy)]
    for rows in [2, 2, 3, 247, 2, 300, 2]:  # It fills its capacity, and outgrows it.
        caches.append(append(caches[-1], rows))
    for branch in [2, 2, 3, 7, 7]:  # As in a beam search.
        caches.append(append(caches[branch], 2))
        caches.append(append(caches[-1], 2))
    assert_all_hold([*caches[1:], append(caches[3], 2, stays=False)])


def test_the_steps_of_a_decoder_share_one_buffer(backend):
    if backend == "gles":
        pytest.skip("a fragment shader writes the whole of a texture")
    append = Appender(backend, memory_limit=5 << 20)
    caches = [start(2, 2000, 64)]  # Each has 1 MiB.
    for _ in range(12):
        caches.append(append(caches[-1]))
    for _ in range(6):  # A step that is dropped gives its rows back.
        retried = append(caches[-1])
        assert_all_hold([retried])
        del retried
    assert_all_hold(caches[1:])


def test_a_cache_outgrows_a_binding(monkeypatch):
    monkeypatch.setenv("TILEWRIGHT_MASK", "binding-bytes=16384")
    append = Appender("vulkan", memory_limit=99 << 20)  # Its own limit opens it afresh.
    caches = [start(2, 2, 8)]
    for rows in [2, 200, 100, 2]:
        caches.append(append(caches[-1], rows))
    assert_all_hold(caches[1:])


def test_another_model_reads_a_cache(backend):
    append = Appender(backend)
    value, expected = append(append(start(2, 2, 4), 2), 2)
    graph = """(float[2,n,4] a, float[2,n,4] b, float[2,n,4] c, float[2,1,4] x)
        => (float[2,n,4] same, float[2,?,4] longer, float[2,?,4] mixed, float[?,n,4] taller) {
        same = Identity(a)
        longer = Concat<axis=1>(b, x)
        axes = Constant<value_ints=[1]>()
        first = ReduceMax(a, axes)
        mixed = Concat<axis=1>(longer, first)
        taller = Concat<axis=0>(c, a)
    }"""
    session = tilewright.InferenceSession(model_of(graph), device=append.device)
    x = normal(2, 1, 4)
    names = {"same", "longer", "mixed", "taller"}
    feed = {"a": value, "b": value, "c": value, "x": x}
    outputs = session.run_with_ort_values(None, feed, device_outputs=names)
    longer = np.concatenate([expected, x], 1)
    mixed = np.concatenate([longer, expected.max(1, keepdims=True)], 1)
    assert_all_hold(
        zip(outputs, [expected, longer, mixed, np.tile(expected, (2, 1, 1))], strict=True)
    )


class Decoding:
    """Runs a decoder and ONNX Runtime side by side."""

    def __init__(self, model, backend):
        self.device = tilewright.Device(backend=backend)
        self.session = tilewright.InferenceSession(model, device=self.device)
        self.reference = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])

    def step(self, caches, tokens, mask):
        """`caches` has ours and ONNX Runtime's. Returns the next pair."""
        feed = {"input_ids": np.array(tokens), "attention_mask": np.array(mask)}
        ours, theirs = (feed | dict(zip(decoders.PASTS, x, strict=True)) for x in caches)
        logits, *ours = self.session.run_with_ort_values(
            None, ours, device_outputs=set(decoders.PRESENTS)
        )
        expected, *theirs = self.reference.run(None, theirs)
        assert_allclose(logits.numpy(), expected, atol=2e-4)
        return ours, theirs


@pytest.mark.costly
def test_grouped_attention_with_sequences_of_different_lengths(backend):
    """Then the new rows of the shorter one go inside its past."""
    decoding = Decoding(decoders.genai(), backend)
    past = list(normal(4, 2, 2, 3, 16))
    first = decoding.step((past, past), [[1], [2]], [[1] * 4] * 2)
    second = decoding.step(first, [[3], [4]], [[1] * 5] * 2)
    for _ in range(2):
        ragged = decoding.step(second, [[5], [6]], [[1] * 6, [1] * 4 + [0] * 2])
    third = decoding.step(second, [[7], [8]], [[1] * 6] * 2)
    for caches, rows in [(first, 4), (second, 5), (ragged, 4), (third, 6)]:
        for ours, theirs in zip(*caches, strict=True):
            assert_allclose(ours.numpy()[:, :, :rows], theirs[:, :, :rows], atol=1e-4)


def test_one_buffer_as_past_and_present_of_grouped_attention(backend):
    model, tokens = decoders.genai(), [4, 8, 15, 16, 23, 42, 1]
    decoding, reference = Decoding(model, backend), decoders.Reference(model)
    binding = decoding.session.io_binding()
    binding.bind_output("logits")
    for past, present in zip(decoders.PASTS, decoders.PRESENTS, strict=True):
        unused = np.full((1, 2, 12, 16), np.nan, "f4")
        buffer = OrtValue.ortvalue_from_numpy(unused, decoding.device)
        binding.bind_ortvalue_input(past, buffer)
        binding.bind_ortvalue_output(present, buffer)
    for first, end in [(0, 4), (4, 5), (5, 6), (6, 7), (4, 5)]:  # The last step rewinds.
        binding.bind_cpu_input("input_ids", np.array([tokens[first:end]]))
        binding.bind_cpu_input("attention_mask", np.ones((1, end), "i8"))
        decoding.session.run_with_iobinding(binding)
        logits = binding.get_outputs()[0].numpy()[0, -1]
        assert_allclose(logits, reference.logits(tokens[:end]), atol=2e-4)


SCATTER = model_of("""(float[2,n,64] past, float[2,2,64] x, int64[2] starts)
    => (float[2,n,64] present) { present = TensorScatter<axis=1>(past, x, starts) }""")


def scatter(session, past, present, expected, starts):
    binding, x = session.io_binding(), normal(2, 2, 64)
    binding.bind_ortvalue_input("past", past)
    binding.bind_ortvalue_output("present", present)
    binding.bind_cpu_input("x", x)
    binding.bind_cpu_input("starts", np.array(starts))
    session.run_with_iobinding(binding)
    for batch, row in enumerate(starts):
        expected[batch, row : row + 2] = x[batch]
    assert_all_hold([(present, expected)])


def test_a_scatter_overwrites_only_a_past_that_is_its_present(backend):
    device = tilewright.Device(backend=backend)
    session, first = tilewright.InferenceSession(SCATTER, device=device), normal(2, 9, 64)
    kept, cache = (OrtValue.ortvalue_from_numpy(first, device) for _ in range(2))
    expected = first.copy()
    scatter(session, kept, cache, expected, [3, 3])
    for starts in [5, 5], [0, 7], [7, 7]:
        scatter(session, cache, cache, expected, starts)
    with pytest.raises(errors.InvalidInputError, match="has the value 8"):
        scatter(session, cache, cache, expected, [8, 8])

    identity = model_of("(float[2,9,64] x) => (float[2,9,64] y) { y = Identity(x) }")
    (alias,) = tilewright.InferenceSession(identity, device=device).run_with_ort_values(
        None, {"x": cache}, device_outputs={"y"}
    )
    scatter(session, cache, cache, expected.copy(), [2, 2])
    assert_all_hold([(kept, first), (alias, expected)])


def test_an_overwritten_cache_needs_no_second_buffer(backend):
    if backend == "gles":
        pytest.skip("a fragment shader writes the whole of a texture")
    device, expected = tilewright.Device(backend=backend, memory_limit=3 << 20), normal(2, 4096, 64)
    session = tilewright.InferenceSession(SCATTER, device=device)
    cache = OrtValue.ortvalue_from_numpy(expected, device)
    for row in (2, 4, 4094):
        scatter(session, cache, cache, expected, [row, row])


@pytest.mark.parametrize("outer", [(), (1,)])
def test_scatter_nd_overwrites_one_row_in_place(backend, outer):
    """Where that is possible, the device has no room for a second cache."""
    device = tilewright.Device(backend=backend, memory_limit=None if backend == "gles" else 3 << 20)
    cache_type = f"float[{'1,' * len(outer)}4096,128]"
    graph = f"""({cache_type} past, int64[1,{len(outer) + 1}] at, float[1,128] x)
        => ({cache_type} present) {{ present = ScatterND(past, at, x) }}"""
    session = tilewright.InferenceSession(model_of(graph), device=device)
    expected = normal(*outer, 4096, 128)
    cache = OrtValue.ortvalue_from_numpy(expected, device)
    for row in (2, 4095, 0):
        binding, x = session.io_binding(), normal(1, 128)
        binding.bind_ortvalue_input("past", cache)
        binding.bind_ortvalue_output("present", cache)
        binding.bind_cpu_input("at", np.array([[0] * len(outer) + [row]]))
        binding.bind_cpu_input("x", x)
        session.run_with_iobinding(binding)
        expected[..., row, :] = x
    assert_all_hold([(cache, expected)])
