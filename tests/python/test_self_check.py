"""`tilewright devices --check`, on sound drivers and on faulty ones."""

import json
import os
from pathlib import Path

import pytest
from support import tilewright


def check(*options, status=0):
    return tilewright("devices", "--check", *options, status=status)


@pytest.fixture
def fault(monkeypatch):
    """Puts the layer of tests/layer over Vulkan's driver, with a fault."""
    layers = Path(os.environ["TILEWRIGHT_BUILD"]) / "tests/layers"
    monkeypatch.setenv("VK_ADD_LAYER_PATH", str(layers))
    monkeypatch.setenv("VK_INSTANCE_LAYERS", "VK_LAYER_TILEWRIGHT_fault")
    return lambda setting: monkeypatch.setenv("TILEWRIGHT_FAULT", setting)


def test_a_sound_driver_passes(backend):
    report = json.loads(check("--backend", backend, "--json").stdout)
    assert (report["version"], report["passed"], report["remedy"]) == (1, True, None)
    forms = [form for problem in report["problems"] for form in problem["forms"]]
    assert all(form["kernels"] and form["fault"] is None for form in forms)
    assert sum((form["milliseconds"] or 0) > 0 for form in forms) >= 3

    with_workgroups = ["registers", "vector", "split=", "attention"]
    expected = ["im2col", "blocks"] if backend == "gles" else with_workgroups
    if any("matrices" in feature for feature in report["features"]):
        expected.append("matrices")
    kernels = "\n".join(kernel for form in forms for kernel in form["kernels"])
    assert [words for words in expected if words not in kernels] == []


def test_wrong_answers_are_reported_with_the_mask_that_avoids_them(fault, monkeypatch):
    fault("vkCreateShaderModule")  # It miscompiles subgroup shuffles.
    monkeypatch.setenv("TILEWRIGHT_MASK", "no-matrices")
    done = check("--backend", "vulkan", status=1)
    assert "pass    transposition" in done.stdout
    assert "FAIL    softmax" in done.stdout
    assert "elements are wrong" in done.stdout
    assert done.stdout.endswith("It passes with TILEWRIGHT_MASK=no-matrices,no-subgroups\n")
    assert "trying again with TILEWRIGHT_MASK=no-matrices,no-float-controls" in done.stderr


def test_a_device_that_is_always_lost_has_a_report_and_no_remedy(fault, monkeypatch):
    fault("vkCreateComputePipelines 0 -4")  # VK_ERROR_DEVICE_LOST
    monkeypatch.setenv("TILEWRIGHT_MASK", "no-matrices")  # Opening then runs no shader.
    report = json.loads(check("--backend", "vulkan", "--json", status=1).stdout)
    assert (report["passed"], report["remedy"]) == (False, None)
    assert all("lost" in problem["forms"][0]["fault"] for problem in report["problems"])


def test_a_device_that_is_not_there_is_refused(backend):
    assert "there is no" in check("--backend", backend, "--device", "99", status=1).stderr


@pytest.mark.parametrize("line", ["--json", "--device 0", "--check --targets"])
def test_wrong_usage(line):
    assert tilewright("devices", *line.split(), status=2).stderr
