"""ONNX's own tests: the listed cases pass, and every other one passes or is refused."""

import conformance
import operator_table
import pytest

SHARDS = 12


@pytest.mark.costly
@pytest.mark.parametrize("shard", range(SHARDS))
def test_onnx_backend_tests(backend, shard):
    cases = conformance.all_cases()[shard::SHARDS]
    verdicts = conformance.check(cases, backend, jobs=1)
    faults = conformance.faults(verdicts, backend)
    assert not faults, "\n".join(faults)


def test_every_listed_case_exists(backend):
    assert conformance.passing(backend) <= set(conformance.all_cases())


def test_the_manual_lists_the_supported_operators():
    text = operator_table.PAGE.read_text()
    for name, opset in operator_table.first_opsets().items():
        assert (f"| {name} | {opset} |" in text) if opset else (f"| {name} |" not in text)
    assert ", ".join(operator_table.microsoft_operators()) in text
