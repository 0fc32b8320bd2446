"""A software driver keeps buffers in this process, where even its own leaks can be seen."""

import numpy as np
import pytest
import tilewright
from endurance import model_of, resident_mib
from support import parse_model


@pytest.mark.filterwarnings("ignore:Tilewright is running on")
def test_a_closed_session_leaves_no_weights_behind(backend):
    graph = "(int64[4] ids) => (float[4,1024] y) { y = Gather(table, ids) }"
    model = model_of(graph, table=np.ones((10 << 10, 1024), np.float32)).SerializeToString()
    options = tilewright.SessionOptions(device=tilewright.Device(backend))

    def resident_after(sessions):
        for _ in range(sessions):
            session = tilewright.InferenceSession(model, options)
            for _ in range(3):
                assert session.run(None, {"ids": np.arange(4)})[0].all()
            del session
        return resident_mib()

    settled = resident_after(2)
    assert resident_after(6) - settled < 120  # A leak would be 240.


FIRST_FOUR = """(float[n] x) => (float[4] y) <int64[1] start = {0}, int64[1] end = {4}> {
    four = Slice(x, start, end)  y = Neg(four)
}"""


@pytest.mark.parametrize("limit", [1 << 30, 3 << 19], ids=["ample", "tight"])
def test_a_dropped_input_is_freed(limit):
    device = tilewright.Device(memory_limit=limit)
    session = tilewright.InferenceSession(
        parse_model(FIRST_FOUR).SerializeToString(), device=device
    )
    kept = []
    for i in range(12):
        x = tilewright.OrtValue.ortvalue_from_numpy(np.full((1 << 18) + i, i, "f4"), device)
        kept += session.run_with_ort_values(None, {"x": x}, device_outputs={"y"})
        del x
    assert [y.numpy()[0] for y in kept] == [-i for i in range(12)]
    assert device.peak_memory < 3 << 20
