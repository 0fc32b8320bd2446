"""Tests drive the `tilewright` command on PATH. One that takes `backend` runs on each back end."""

import functools
import re
import subprocess

import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--backends", help="separated by commas (default: all that have a device)")


@functools.cache
def backends_with_a_device():
    listing = subprocess.run(["tilewright", "devices"], capture_output=True, text=True, check=True)
    return sorted(set(re.findall(r"^(\w+) \d+:", listing.stdout, re.MULTILINE)))


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("--backends")
        metafunc.parametrize("backend", chosen.split(",") if chosen else backends_with_a_device())


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
