"""Times Tilewright, through the commands on PATH or through its npm package."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import dawn
import numpy as np
from profiles import by_kernel
from workers import Figures, call
from workload import Workload


@dataclass(frozen=True)
class Engine:
    workload: Workload
    backend: str
    precision: str
    timeout: float

    def command(self, verb: str, *options: object, **variables: str) -> Figures:
        model = [self.workload.model, "-i", self.workload.inputs]
        engine = ["--backend", self.backend, "--precision", self.precision]
        command = ["tilewright", verb, *model, *engine, "--json", *options]
        return call(command, self.timeout, **variables)

    def bench(self, runs: int, *options: str) -> Figures:
        """The figures of `tilewright bench`, and how right the last timed run's output was."""
        outputs = self.workload.folder / "actual.npz"
        figures = self.command("bench", "--runs", runs, "-o", outputs, *options)
        return figures | self.workload.check(self.precision, np.load(outputs)["output"])

    def tuned(self, seconds: float, runs: int) -> Figures:
        """The same after tuning, with every trial."""
        tuning = self.workload.folder / "tuning.txt"
        tuning.unlink(missing_ok=True)
        trials = self.command("tune", "--budget", seconds, "-o", tuning)["trials"]
        return self.bench(runs, "--tuning", str(tuning)) | {"trials": trials}

    def overlapped(self, in_flight: int, runs: int) -> Figures:
        """The same with several runs at a time, and as many for each thread."""
        return self.bench(runs * in_flight, "--in-flight", str(in_flight))

    def startup(self) -> Figures:
        """The time to the first answer with empty caches, the driver's too, and with warm ones."""
        with tempfile.TemporaryDirectory() as cache:
            names = ["TILEWRIGHT_CACHE_DIR", "__GL_SHADER_DISK_CACHE_PATH", "MESA_SHADER_CACHE_DIR"]
            variables = dict.fromkeys(names, cache)
            once = ["bench", "--runs", "1", "--warmups", "0"]
            return {
                key: self.command(*once, **variables)["first_answer_ms"]
                for key in ["cold_ms", "warm_ms"]
            }

    def append_profile(self, path: Path) -> None:
        """Writes the time of each kind of kernel, slowest first."""
        dispatches = self.dispatches()
        total = sum(ms for _, _, ms in dispatches)
        title = f"{self.workload} {self.precision} {self.backend}: {total:.4f} ms"
        with path.open("a") as file:
            print(title, *by_kernel(dispatches), "", sep="\n", file=file)

    def dispatches(self) -> list[tuple[str, list[str], float]]:
        """The kernel, the nodes and the time of each."""
        profile = self.command("profile")["dispatches"]
        return [(each["kernel"], each["nodes"], each["ms"]) for each in profile]


class DawnEngine(Engine):
    """The npm package. As the peers do, it copies the output into an array that is used again."""

    def bench(self, runs: int, *options: str) -> Figures:
        inputs = []
        for name, array in np.load(self.workload.inputs).items():
            if not (file := self.workload.folder / f"{name}.bin").exists():
                array.tofile(file)
            inputs.append({"name": name, "type": array.dtype, "dims": array.shape, "file": file})
        path = self.workload.folder / "actual.bin"
        job = {"precision": self.precision, "inputs": inputs, "runs": runs, "output": path}
        figures = dawn.measure(self.backend, self.workload.model, self.timeout, **job)
        output = np.fromfile(path, np.float32).reshape(self.workload.expected().shape)
        figures |= {
            "backend": self.backend,
            "driver": "Dawn",
            "dispatches": len(figures["profile"]),
        }
        return figures | self.workload.check(self.precision, output)

    def dispatches(self) -> list[tuple[str, list[str], float]]:
        profile = self.bench(1)["profile"]
        return [(each["kernel"], each["nodes"], each["milliseconds"]) for each in profile]
