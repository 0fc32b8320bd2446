"""Compiles a folder's WGSL and GLSL ES shaders in headless Chromium, and reports those it rejects.

Native drivers accept more than browsers do: barriers in non-uniform control flow, for one.
TILEWRIGHT_SHADER_LOG=FOLDER collects the shaders of any run.
"""

import argparse
import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

SUFFIXES = [".wgsl", ".frag"]
SECONDS = 900
FLAGS = [
    "--headless",
    "--enable-unsafe-webgpu",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


def rejections(chromium: str, shaders: dict[str, str]) -> dict[str, str]:
    """The browser's message for each shader that it rejects."""
    files = {
        "/": ("text/html", Path(__file__).with_suffix(".html").read_bytes()),
        "/shaders": ("application/json", json.dumps(shaders).encode()),
    }
    answers: queue.Queue[dict[str, str]] = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            kind, body = files.get(self.path, ("text/plain", b""))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *_: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        page = f"http://127.0.0.1:{server.server_port}/"
        command = [chromium, *FLAGS, f"--user-data-dir={profile}", page]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                return answers.get(timeout=SECONDS)
            except queue.Empty:
                sys.exit(f"{chromium} gave no answer in {SECONDS} seconds")
            finally:
                browser.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chromium", default=os.environ.get("CHROMIUM", "chromium"))
    options = parser.parse_args()
    if not shutil.which(options.chromium):
        parser.error(f"{options.chromium} is not on PATH")

    shaders: dict[str, str] = {}
    for suffix in SUFFIXES:
        paths = sorted(options.folder.glob(f"*{suffix}"))
        if not paths:
            parser.error(f"{options.folder} has no {suffix} shaders")
        shaders |= {path.name: path.read_text() for path in paths}

    # These must be rejected, or the browser is not checking anything.
    controls = {
        "control.wgsl": "@compute @workgroup_size(2)"
        "fn main(@builtin(local_invocation_index) i: u32) { if (i == 0u) { workgroupBarrier(); } }",
        "control.frag": "#version 300 es\nout highp uvec4 y; void main() { y = uvec4(1u + 1); }",
    }
    rejected = rejections(options.chromium, shaders | controls)
    problems = {name: message for name, message in rejected.items() if name not in controls}
    problems |= dict.fromkeys(controls.keys() - rejected.keys(), "was not rejected")
    for name, message in problems.items():
        print(f"{name}: {message}")
    print(f"{len(shaders)} shaders, {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
