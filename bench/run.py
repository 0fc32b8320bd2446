"""Checks and times Tilewright beside its peers. The `tilewright` command must be on PATH."""

import argparse
import contextlib
import itertools
import json
import logging
import os
import sys
import time
import warnings
from pathlib import Path

import dawn
import onnxscript  # noqa: F401  Imported once here, and not in each forked exporter.
from arguments import WORK, some_of
from engine import DawnEngine, Engine
from entries import DEFAULT_SUITE, ENTRIES
from peers import PEERS
from table import Row, describe, table
from workers import Worker, attempt
from workload import Workload

RESULTS_VERSION = 1
VARIANTS = ("tuned", "baseline", "overlapped", "pageable")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )

    def add_list(name: str, choices: list[str], default: str) -> None:
        parser.add_argument(name, type=some_of(choices), default=default, help=",".join(choices))

    add_list("--entries", list(ENTRIES), ",".join(DEFAULT_SUITE))
    add_list("--files", ["float", "int8"], "float")
    add_list("--precisions", ["f32", "f16"], "f32,f16")
    add_list("--backends", ["vulkan", "webgpu", "gles", *dawn.BACKENDS], "vulkan")
    add_list("--peers", [*PEERS, "baseline"], "eager,graph,copy,baseline")
    add = parser.add_argument
    add("--batches", type=lambda s: [int(n) for n in s.split(",")], default="1,32", help="sizes")
    add("--side", type=int, default=4096, help="of the matrices in the entries with no batch")
    add("--runs", type=int, default=30, help="timed runs")
    add("--profile", action="store_true", help="write each kernel's time to profiles.txt")
    add("--tune", type=float, metavar="SECONDS", help="time each entry again after tuning it")
    add("--in-flight", type=int, metavar="RUNS", help="time each entry again with runs overlapped")
    add("--startup", action="store_true", help="time the first answer with empty and warm caches")
    add("--prepare-only", action="store_true", help="export the models, and stop")
    add("--timeout", type=float, default=180, help="seconds for any one step")
    add("--work", type=Path, default=WORK, help="cache")
    add("--out", type=Path, default=Path("build/bench"), help="folder for results.json")
    return parser.parse_args()


def prepare(workloads: list[Workload], timeout: float) -> list[Workload]:
    """Exports side by side, and returns the workloads that are ready."""
    cores = len(os.sched_getaffinity(0))
    ready = []
    for group in itertools.batched(workloads, cores):
        workers = [Worker(timeout, "fork") for _ in group]
        for worker, workload in zip(workers, group, strict=True):
            # Most of an export takes one core, so the reference runs can have more than a share.
            worker.submit(workload.prepare, min(cores, 4 * cores // len(group)))
        for worker, workload in zip(workers, group, strict=True):
            if failure := worker.result().get("failed"):
                print(f"{workload}: the export failed: {failure[:600]}")
            else:
                ready.append(workload)
            worker.close()
    return ready


def measure(workload: Workload, precision: str, worker: Worker, options: argparse.Namespace) -> Row:
    def noted(label: str, figures: Row) -> Row:
        if "failed" in figures:
            print(f"{workload} {precision} {label}: {figures['failed'][:700]}")
        return figures

    ours = {}
    for backend in options.backends:
        kind = DawnEngine if backend in dawn.BACKENDS else Engine
        engine = kind(workload, backend, precision, options.timeout)
        figures = ours[backend] = noted(backend, attempt(engine.bench, options.runs))
        if options.profile and "failed" not in figures:
            noted("profile", attempt(engine.append_profile, options.out / "profiles.txt"))
        if kind is DawnEngine:
            continue  # The rest take options of the command.
        if "baseline" in options.peers and precision == "f32":
            baseline = attempt(engine.bench, options.runs, "--baseline")
            figures["baseline"] = noted("baseline", baseline)
        if "provider" in options.peers:  # ONNX Runtime's arrays are not pinned.
            pageable = attempt(engine.bench, options.runs, "--pageable")
            figures["pageable"] = noted("pageable", pageable)
        if options.tune and "failed" not in figures and workload.entry.kind != "bandwidth":
            figures["tuned"] = noted("tuned", attempt(engine.tuned, options.tune, options.runs))
        if options.in_flight and "failed" not in figures:
            overlapped = attempt(engine.overlapped, options.in_flight, options.runs)
            figures["overlapped"] = noted("overlapped", overlapped)
        if options.startup and "failed" not in figures:
            figures["startup"] = noted("startup", attempt(engine.startup))

    bandwidth = workload.entry.kind == "bandwidth"
    peers = {
        name: noted(name, worker.call(time_peer, workload, precision, options.runs))
        for name, time_peer in PEERS.items()
        if name in options.peers and (bandwidth or name != "copy") and not workload.int8
    }
    key = {
        "entry": workload.name,
        "size": workload.size,
        "int8": workload.int8,
        "precision": precision,
    }
    return key | {"tilewright": ours, "peers": peers}


def benchmark(options: argparse.Namespace, worker: Worker) -> bool:
    """Whether every model was exported, and every answer of Tilewright's was right."""
    start = time.monotonic()
    workloads = [
        Workload(name, size, options.work, int8=file == "int8")
        for name in options.entries
        for size in (options.batches if ENTRIES[name].batched else [options.side])
        for file in options.files
    ]
    ready = prepare(workloads, options.timeout)
    print(f"{len(ready)} models ready in {time.monotonic() - start:.0f} s")
    if options.prepare_only:
        return ready == workloads

    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "profiles.txt").unlink(missing_ok=True)
    rows: list[Row] = []
    for workload, precision in itertools.product(ready, options.precisions):
        if workload.entry.kind == "bandwidth" and precision == "f16":
            continue  # Its input and output are all that it stores, and they stay f32.
        rows.append(measure(workload, precision, worker, options))
        # What has been measured survives a run that is cut short.
        results = {"version": RESULTS_VERSION, "rows": rows}
        (options.out / "results.json").write_text(json.dumps(results))
        for backend in options.backends:
            print(describe(rows[-1], backend), flush=True)

    print(f"\n{table(rows, options.peers)}\n{time.monotonic() - start:.0f} s in all")
    ours = [figures for row in rows for figures in row["tilewright"].values()]
    ours += [figures[kind] for figures in ours for kind in VARIANTS if kind in figures]
    return ready == workloads and all(figures.get("right") for figures in ours)


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with contextlib.closing(Worker(options.timeout, "spawn")) as worker:
        if set(options.peers) & set(PEERS) and not options.prepare_only:
            worker.start()  # It does its imports while the models are exported.
        return 0 if benchmark(options, worker) else 1


if __name__ == "__main__":
    sys.exit(main())
