"""Tests drive the `tilewright` command on PATH. One that takes `backend` runs on each back end."""

import functools
import re
import subprocess
from collections import defaultdict

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--backends", help="separated by commas (default: all that have a device)")
    parser.addoption("--thorough", action="store_true", help="run every case on every back end")


def pytest_configure(config):
    config.addinivalue_line("markers", "costly: each case runs on one back end, unless --thorough")


@functools.cache
def backends_with_a_device():
    listing = subprocess.run(["tilewright", "devices"], capture_output=True, text=True, check=True)
    return list(dict.fromkeys(re.findall(r"^(\w+) \d+:", listing.stdout, re.MULTILINE)))


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("--backends")
        metafunc.parametrize("backend", chosen.split(",") if chosen else backends_with_a_device())


def pytest_collection_modifyitems(config, items):
    """The cases of a costly test take the back ends in turn, from the first."""
    if config.getoption("--thorough"):
        return
    cases = defaultdict(lambda: defaultdict(list))
    for item in items:
        if item.get_closest_marker("costly") and "backend" in item.fixturenames:
            cases[item.function][item.callspec.params["backend"]].append(item)
    spared = {
        item
        for by_backend in cases.values()
        for turn, its_cases in enumerate(by_backend.values())
        for index, item in enumerate(its_cases)
        if index % len(by_backend) != turn
    }
    config.hook.pytest_deselected(items=list(spared))
    items[:] = [item for item in items if item not in spared]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def mesas_optimiser(monkeypatch):
    """.ci/run turns it off, which slows real models. A process reads the setting only once."""
    monkeypatch.delenv("GALLIVM_PERF", raising=False)
