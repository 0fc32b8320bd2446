"""Each folder includes only the layers below it."""

import re

import pytest
from support import ROOT

# From the bottom up. A layer also knows nothing of some that are below it: the compiler of devices,
# say, or a graph of shaders.
MAY_INCLUDE = {
    "core": set(),
    "target": {"core"},
    "shader": {"core", "target"},
    "device": {"core", "target", "shader"},
    "graph": {"core", "target"},
    "kernels": {"core", "target", "shader", "graph"},
    "frontend": {"core", "graph"},
    "compiler": {"core", "target", "shader", "graph", "kernels"},
    "runtime": {"core", "target", "device", "graph", "kernels", "compiler"},
    "tuner": {"core", "target", "kernels", "compiler", "runtime"},
    "self_check": {"core", "target", "device", "kernels", "runtime"},
    "api": {"core", "target", "device", "compiler", "runtime"},
}
FAMILY_MAY_INCLUDE = {
    "mma": set(),
    "pull": set(),
    "elementwise": {"pull"},
    "reduce": {"pull"},
    "matmul": {"mma", "pull", "reduce"},
    "attention": {"mma", "reduce"},
    "recurrence": set(),
    "scan": {"reduce"},
    "sort": set(),
    "segments": set(),
    "suppression": set(),
    "fourier": set(),
    "fragment": {"mma", "pull", "reduce", "matmul"},
}
BACKENDS = {"vulkan", "webgpu", "gles"}
MAY_KNOW_A_GPU_API = (
    *(f"src/device/{backend}/" for backend in BACKENDS),
    "src/api/vulkan_interop.cpp",
    "include/tilewright/vulkan.h",
)
GPU_API_HEADER = re.compile(
    r"vulkan/|webgpu/|gles/|vk_mem_alloc|glslang/|webgpu\.h|wgpu\.h|EGL/|GLES3/"
)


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


def test_the_order_has_no_circle():
    layers = list(MAY_INCLUDE)
    for number, layer in enumerate(layers):
        assert MAY_INCLUDE[layer] <= set(layers[:number])


@pytest.mark.parametrize("name", sorted(BACKENDS))
def test_a_backend_needs_no_other(name):
    others = tuple(f"device/{other}/" for other in BACKENDS - {name})
    assert [pair for pair in includes(f"src/device/{name}") if pair[1].startswith(others)] == []


@pytest.mark.parametrize(
    ("folder", "above"), [("read", ("lower", "operators")), ("lower", ("operators",))]
)
def test_the_importer_reads_then_lowers_with_operators_on_top(folder, above):
    closed = tuple(f"frontend/onnx/{name}/" for name in above)
    found = includes(f"src/frontend/onnx/{folder}")
    assert found
    assert [pair for pair in found if pair[1].startswith(closed)] == []


@pytest.mark.parametrize("family", FAMILY_MAY_INCLUDE)
def test_a_family_of_kernels_includes_only_those_below_it(family):
    shared = {"distribute.h", "operands.h", "ranking.h", "schedule_text.h"}
    found = includes(f"src/kernels/{family}")
    used = {header.split("/")[1] for _, header in found if header.startswith("kernels/")}
    assert family in used
    assert used <= {family} | shared | FAMILY_MAY_INCLUDE[family]


def test_only_the_target_layer_knows_vendors():
    """Comments may say where something was measured. Code may not ask who made the GPU."""
    vendor = re.compile(
        r"nvidia|radeon|adreno|\bmali\b|llvmpipe|0x10de|0x1002|Family::(?!software)", re.I
    )
    assert [
        (source.name, line)
        for source in (ROOT / "src").rglob("*")
        if source.suffix in (".h", ".cpp") and source.parent.name != "target"
        for line in source.read_text().splitlines()
        if vendor.search(line.split("//")[0])
    ] == []


@pytest.mark.parametrize("folder", ["include", "cli", "python", "provider", "examples"])
def test_clients_include_only_the_public_interface(folder):
    assert includes(folder)
    assert forbidden(folder, set()) == []
