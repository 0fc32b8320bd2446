"""Each folder includes only the layers below it."""

import re

import pytest
from support import ROOT

MAY_INCLUDE = {
    "core": set(),
    "shader": {"core"},
    "device": {"core", "shader"},
    "graph": {"core"},
    "kernels": {"core", "shader", "graph"},
    "onnx": {"core", "graph"},
    "runtime": {"core", "shader", "device", "graph", "kernels", "onnx"},
    "interop": {"core", "device", "runtime"},
}
MAY_KNOW_A_GPU_API = ("src/device/", "src/interop/", "include/tilewright/vulkan.h")
GPU_API_HEADER = re.compile(r"vulkan/|vk_mem_alloc|glslang/|webgpu\.h|wgpu\.h|EGL/|GLES3/")


def includes(folder):
    return [
        (source.relative_to(ROOT).as_posix(), header)
        for source in (ROOT / folder).rglob("*")
        if source.suffix in (".h", ".cpp")
        for header in re.findall(r'^#\s*include ["<](.+?)[">]', source.read_text(), re.MULTILINE)
    ]


def forbidden(folder, layers):
    closed = {"..", *MAY_INCLUDE} - layers
    return [
        (source, header)
        for source, header in includes(folder)
        if header.split("/")[0] in closed
        or (GPU_API_HEADER.search(header) and not source.startswith(MAY_KNOW_A_GPU_API))
    ]


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} == set(MAY_INCLUDE)


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_a_layer_includes_only_those_below_it(layer):
    assert forbidden(f"src/{layer}", {layer} | MAY_INCLUDE[layer]) == []


@pytest.mark.parametrize("folder", ["include", "cli", "bench", "library", "python", "examples"])
def test_clients_include_only_the_public_interface(folder):
    assert includes(folder)
    assert forbidden(folder, set()) == []
