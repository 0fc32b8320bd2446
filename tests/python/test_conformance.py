"""ONNX's own tests: the listed cases pass, and every other one passes or is refused."""

import conformance
import pytest

SHARDS = 8


@pytest.mark.parametrize("shard", range(SHARDS))
def test_onnx_backend_tests(backend, shard):
    cases = conformance.all_cases()[shard::SHARDS]
    verdicts = conformance.check(cases, backend, jobs=1)
    faults = conformance.faults(verdicts, backend)
    assert not faults, "\n".join(faults)


def test_every_listed_case_exists(backend):
    assert conformance.passing(backend) <= set(conformance.all_cases())
