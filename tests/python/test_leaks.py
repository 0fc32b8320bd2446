"""A software driver keeps buffers in this process, where even its own leaks can be seen."""

import numpy as np
import pytest
import tilewright
from endurance import model_of, resident_mib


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
