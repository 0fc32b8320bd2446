"""Runs functions in other processes, so that a crash or a hang costs one figure only."""

import json
import multiprocessing
import os
import subprocess
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Literal

Figures = dict[str, Any]


def attempt(function: Callable[..., Any], *arguments: object) -> Figures:
    """The function's figures, or else why there are none."""
    try:
        return function(*arguments) or {}
    except Exception as error:
        return {"failed": f"{type(error).__name__}: {error}"}


def call(command: list[object], timeout: float, **variables: str) -> Figures:
    """The JSON that a command prints."""
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    if done.returncode != 0:
        raise RuntimeError(f"exit status {done.returncode}: {(done.stderr + done.stdout)[-600:]}")
    figures: Figures = json.loads(done.stdout)
    return figures


def serve(connection: Connection) -> None:
    while True:
        connection.send(attempt(*connection.recv()))


class Worker:
    """One process, which is replaced after any failure.

    Forking spares it the seconds that importing PyTorch takes, but then it cannot use CUDA, and
    this process must never have computed with PyTorch or ONNX Runtime.
    """

    def __init__(self, timeout: float, method: Literal["fork", "spawn"]) -> None:
        self.timeout = timeout
        self.context: Any = multiprocessing.get_context(method)
        self.running: tuple[BaseProcess, Connection] | None = None

    def start(self) -> Connection:
        if self.running is None:
            ours, theirs = self.context.Pipe()
            process = self.context.Process(target=serve, args=(theirs,))
            process.start()
            theirs.close()
            self.running = process, ours
        return self.running[1]

    def submit(self, function: Callable[..., Any], *arguments: object) -> None:
        self.start().send((function, *arguments))

    def result(self) -> Figures:
        connection = self.start()
        try:
            answered = connection.poll(self.timeout)
            figures: Figures = connection.recv() if answered else {"failed": "timed out"}
        except (EOFError, ConnectionError):
            figures = {"failed": "the process died"}
        if "failed" in figures:
            self.close()
        return figures

    def call(self, function: Callable[..., Any], *arguments: object) -> Figures:
        self.submit(function, *arguments)
        return self.result()

    def close(self) -> None:
        if self.running is not None:
            self.running[0].kill()
            self.running[0].join()
            self.running = None
