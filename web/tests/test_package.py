"""What `npm pack` makes, installed in a Vite application."""

import gzip
import json
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import samples
from accuracy import accuracy
from huggingface_hub import hf_hub_download
from PIL import Image
from support import ROOT, reference
from tab import WEB

MOST_GZIPPED_BYTES = 1_000_000
EDGES = WEB / "demo/public/edges.onnx"


def npm(*arguments, cwd):
    done = subprocess.run(["npm", *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pack")
    npm("pack", "--pack-destination", folder, cwd=WEB)
    return next(folder.glob("*.tgz"))


@pytest.fixture(scope="session")
def app(tarball):
    folder = shutil.copytree(WEB / "tests/app", tarball.parent / "app")
    shutil.copy(ROOT / "examples/browser/index.html", folder)
    shutil.copytree(EDGES.parent, folder / "public")
    npm("install", "--ignore-scripts", "--prefer-offline", "--no-audit", tarball, cwd=folder)
    npm("exec", "vite", "build", cwd=folder)
    return folder


def test_what_a_page_downloads_is_small(tarball):
    with tarfile.open(tarball) as package:
        names = [name for name in package.getnames() if name.endswith((".js", ".wasm"))]
        sizes = {name: len(gzip.compress(package.extractfile(name).read())) for name in names}
    print(f"{sum(sizes.values())} bytes gzipped")
    assert "package/dist/engine.wasm" in sizes
    assert sum(sizes.values()) <= MOST_GZIPPED_BYTES


def test_the_licences_of_what_is_compiled_in_come_along(tarball):
    with tarfile.open(tarball) as package:
        notices = package.extractfile("package/dist/LICENSES.txt").read().decode()
        assert "package/LICENSE" in package.getnames()
    for holder in ["Emscripten authors", "Rich Felker", "LLVM", "Victor Zverovich"]:
        assert holder in notices
    assert (WEB / "demo/dist/LICENSES.txt").read_text() == notices
    assert "npyjs" in (WEB / "demo/dist/LICENSES.md").read_text()


def test_the_types_check(app):
    flags = ["--strict", "--noEmit", "--target", "es2022", "--module", "nodenext", "--types", ""]
    npm("exec", "--", "tsc", *flags, "types.ts", cwd=app)


def assert_the_example_finds_edges(page, address):
    rgb = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(rgb).save("picture.png")
    page.goto(address)
    page.locator("input").set_input_files("picture.png")
    page.wait_for_function("document.querySelector('canvas').width === 30")
    drawn = page.locator("canvas").evaluate(
        "(canvas) => [...canvas.getContext('2d').getImageData(0, 0, 30, 20).data]"
    )
    edges = reference(EDGES, {"picture": np.float32(rgb.transpose(2, 0, 1)[None] / 255)})["edges"]
    np.testing.assert_allclose(drawn[1::4], np.minimum(255 * edges.ravel(), 255), atol=0.501)
    assert len(page.workers) == 1


def test_the_example_in_a_built_app(app, page):
    Path("app").symlink_to(app / "dist")
    assert_the_example_finds_edges(page, "/app/")


@pytest.mark.parametrize("backend", ["webgl"])
def test_the_example_on_the_development_server(app, page):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["node", "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--strictPort"]
    with subprocess.Popen(
        [*command, "--port", str(port)], cwd=app, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("Local" in line for line in server.stdout)
            assert_the_example_finds_edges(page, f"http://127.0.0.1:{port}/")
        finally:
            server.terminate()


@pytest.mark.parametrize("backend", [pytest.param("webgpu", marks=pytest.mark.slow), "webgl"])
def test_transformers_js_extracts_features(app, page, backend):
    Path("app").symlink_to(app / "dist")
    folder = Path("models", samples.MINILM)
    (folder / "onnx").mkdir(parents=True)
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json", "onnx/model.onnx"]:
        (folder / name).symlink_to(hf_hub_download(samples.MINILM, name))
    page.goto("/app/transformers.html")
    options = {"dtype": "fp32"} | ({"device": "webgpu"} if backend == "webgpu" else {})
    found = page.evaluate(f"embed(...{json.dumps([samples.MINILM, samples.SENTENCES, options])})")

    inputs = samples.minilm_inputs()
    hidden = reference(folder / "onnx/model.onnx", inputs)["last_hidden_state"]
    pooled = (hidden * inputs["attention_mask"][:, :, None]).sum(1)
    expected = pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
    assert found["backend"] == backend
    assert accuracy(np.array(found["embeddings"]), expected).holds("f32")
