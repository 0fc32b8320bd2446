"""How weights, inputs and outputs reach the GPU, and what is reported on the way."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support import parse_model, reference, save_model
from tab import only_webgl, only_webgpu

MIB = 1 << 20


def save_with(graph, weights, **options):
    model = parse_model(graph)
    for name, array in weights.items():
        tensor = numpy_helper.from_array(array, name)
        tensor.data_location = tensor.DEFAULT  # As after onnx.load. It follows the elements.
        model.graph.initializer.append(tensor)
    onnx.save(model, "model.onnx", **options)


def with_memory(tab, body):
    """The result of `body`, and the bytes of WebAssembly's memory in the package's worker then."""
    Path("watch.js").write_text("""
        const { instantiate } = WebAssembly, channel = new BroadcastChannel(name);
        WebAssembly.instantiate = async (...given) => {
          const instance = await instantiate(...given);
          const memory = Object.values(instance.exports).find((each) => each.grow && each.buffer);
          channel.onmessage = () => channel.postMessage(memory.buffer.byteLength);
          return instance;
        };""")
    Path("worker.js").write_text('import "/watch.js"; import "/tilewright/worker/main.js";')
    return tab.evaluate(f"""const name = crypto.randomUUID(), channel = new BroadcastChannel(name);
        globalThis.Worker = class extends Worker {{
          constructor() {{ super("worker.js", {{ type: "module", name }}); }}
        }};
        const result = await (async () => {{ {body} }})();
        channel.postMessage("How much?");
        const {{ data }} = await new Promise((resolve) => (channel.onmessage = resolve));
        return [result, data];""")


@pytest.mark.parametrize(("backend", "external"), [("webgpu", False), ("webgl", True)])
def test_weights_are_not_kept_in_webassemblys_memory(tab, external):
    table = np.arange(16 * MIB, dtype=np.float32)
    graph = "(int64[3] at) => (float[3] y) { y = Gather(table, at) }"
    save_with(graph, {"table": table}, save_as_external_data=external, location="w.bin")
    y, memory = with_memory(
        tab,
        f"""const externalData = {["w.bin"] if external else []};
        const session = await InferenceSession.create("model.onnx", {{ externalData }});
        return [...(await session.run({{ at: new Tensor("int64", [1, 9999999, -1]) }})).y.data];""",
    )
    assert y == table[[1, 9999999, -1]].tolist()
    assert memory < table.nbytes / 2


def test_large_inputs_and_outputs_go_past_webassemblys_memory(tab):
    save_model("""(float[n] x) => (float[n] same, float[n] y, int64[1] size) {
        same = Identity(x)
        y = Neg(x)
        size = Shape(x)
    }""")
    found, memory = with_memory(
        tab,
        """const session = await InferenceSession.create("model.onnx");
        const isRight = async (length) => {
          const x = new Tensor(new Float32Array(length).map((_, i) => i + length));
          const { same, y, size } = await session.run({ x });
          return Number(size.data[0]) === length && y.size === length &&
            x.data.every((value, i) => same.data[i] === value && y.data[i] === -value);
        };
        return [...await Promise.all([3_000_001, 300_001].map(isRight)), await isRight(3),
                await isRight(300_002), await isRight(0)];""",
    )
    assert found == [True] * 5
    assert memory < 24 * MIB


def test_large_outputs_fill_the_callers_tensors(tab):
    """The bytes end inside a word, and the floats inside a second part of the download."""
    save_model("""(float[n] x, uint8[m] a) => (float[n] y, uint8[m] b, uint8[m] same) {
        y = Neg(x)
        b = Add(a, a)
        same = Identity(a)
    }""")
    found = tab.evaluate("""const session = await InferenceSession.create("model.onnx");
        const [n, m] = [2_200_001, 200_003];
        const isRight = async (start) => {
          const x = new Tensor(new Float32Array(n).map((_, i) => i + start));
          const a = new Tensor(new Uint8Array(m + 1).map((_, i) => i + start).subarray(1));
          const around = new Uint8Array(m + 2).fill(7), b = new Tensor(around.subarray(1, -1));
          const y = new Tensor(new Float32Array(n)), same = new Tensor(new Uint8Array(m));
          const running = session.run({ x, a }, { y, b, same });
          for (const { data } of [x, a]) data.fill(0);
          return (await running).y === y && around[0] === 7 && around[m + 1] === 7 &&
            y.data.every((value, i) => value === -(i + start)) &&
            b.data.every((value, i) => value === 2 * (i + 1 + start) % 256) &&
            same.data.every((value, i) => value === (i + 1 + start) % 256);
        };
        return [...await Promise.all([1, 2].map(isRight)), await isRight(3)];""")
    assert found == [True] * 3


@only_webgpu
def test_steady_runs_of_large_tensors_make_no_buffers(tab):
    save_model("(float[100000] x) => (float[100000] y) { y = Neg(x) }")
    made, refusal = tab.evaluate("""const session = await InferenceSession.create("model.onnx");
        const x = new Tensor(new Float32Array(100000));
        const runs = async () => {
          await session.run({ x });
          const refusal = await failure(() => session.run({ x, other: null }));
          await session.run({ x });
          return refusal;
        };
        // A buffer returns to its pool when the browser has mapped it again, which may be late.
        await Promise.all([1, 2, 3, 4].map(() => session.run({ x })));
        await runs();
        let made = 0;
        const { createBuffer } = GPUDevice.prototype;
        GPUDevice.prototype.createBuffer = function (descriptor) {
          made += descriptor.size >= x.data.byteLength;
          return createBuffer.call(this, descriptor);
        };
        for (let round = 0; round < 5; round++) await runs();
        const refusal = await runs();
        return [made, refusal];""")
    assert refusal.startswith("invalid_input")
    assert made == 0


@only_webgl
@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_large_weights_can_be_read_by_the_planner_and_narrowed(tab, precision):
    """A shape comes from one, the bounds of indices from another, and f16 holds the third."""
    random = np.random.default_rng(0)
    weights = {
        "sizes": np.arange(5000)[::-1].copy(),
        "order": random.integers(0, 6, 5000),
        "w": np.float32(random.integers(-4, 5, (6, 1000))),
        "at": np.array([4997, 4993]),
    }
    graph = """(float[12] x) => (float[2,5000] picked, float[2,1000] product) {
        shape = Gather(sizes, at)
        rows = Reshape(x, shape)
        picked = Gather<axis = 1>(rows, order)
        product = MatMul(rows, w)
    }"""
    save_with(graph, weights)
    inputs = {"x": np.arange(12, dtype=np.float32)}
    [actual] = tab.run([inputs], precision=precision)
    for name, expected in reference("model.onnx", inputs).items():
        np.testing.assert_array_equal(actual[name], expected, strict=True)


@only_webgl
def test_a_file_that_is_cut_short_changed_or_missing_is_an_error(tab):
    graph = "(float[9000] x) => (float[9000] y) { y = Add(x, w) }"
    weights = {"w": np.ones(9000, np.float32)}
    save_with(graph, weights)
    Path("short.onnx").write_bytes(Path("model.onnx").read_bytes()[:-5000])
    Path("model.onnx").rename("whole.onnx")
    save_with(graph, weights, save_as_external_data=True, location="w.bin")
    tab.page.set_content('<input type="file">')
    tab.page.locator("input").set_input_files("whole.onnx")
    short, missing, message = tab.evaluate("""
        window.session = await InferenceSession.create(document.querySelector("input").files[0]);
        const error = await InferenceSession.create("model.onnx").catch((error) => error);
        const short = await failure(() => InferenceSession.create("short.onnx"));
        return [short, error.missingFile, error.message];""")
    assert short.startswith("invalid_model")
    assert missing == "w.bin"
    assert "externalData" in message
    Path("whole.onnx").unlink()
    assert tab.evaluate("return failure(() => session.prepare())").startswith("io: a file cannot")


def test_each_session_is_told_of_its_own_progress(tab):
    graph = "(float[2,300] x) => (float[2,300] y) { h = MatMul(x, w) y = Softmax(h) }"
    weights = {"w": np.ones((300, 300), np.float32)}
    save_with(graph, weights, save_as_external_data=True, location="w.bin")
    save_model("(float[2] x) => (float[2] y) { y = Neg(x) }", "other.onnx")
    reports, others = tab.evaluate("""
        const load = async (model, externalData) => {
          const reports = [], onProgress = (progress) => reports.push(progress);
          const session = await InferenceSession.create(model, { externalData, onProgress });
          await session.prepare();
          return reports;
        };
        const bytes = await (await fetch("other.onnx")).bytes();
        return Promise.all([load("model.onnx", ["w.bin"]), load(bytes)]);""")
    assert others == [{"stage": "compile", "done": done, "total": 1} for done in [0, 1]]
    last = {report["stage"]: report for report in reports}
    assert list(last) == ["download", "compile", "upload"]
    size = weights["w"].nbytes
    assert last["download"]["total"] == size + Path("model.onnx").stat().st_size
    assert last["upload"]["total"] == size
    assert last["compile"]["total"] > 1
    for stage, final in last.items():
        counts = [report["done"] for report in reports if report["stage"] == stage]
        assert counts == sorted(counts)
        assert counts[-1] == final["total"]
