"""The benchmark's results as text."""

import statistics
from typing import Any

from entries import ENTRIES, MatmulChain

Row = dict[str, Any]


def compared_time(row: Row) -> str:
    return "device_ms" if ENTRIES[row["entry"]].kind == "bandwidth" else "latency_ms"


def speedup(row: Row, backend: str, peer: str) -> float | None:
    """How many times as fast as the peer Tilewright is, if both answers are right."""
    ours = row["tilewright"][backend]
    theirs = ours.get("baseline", {}) if peer == "baseline" else row["peers"].get(peer, {})
    key = compared_time(row)
    if not (ours.get("right") and ours[key] and theirs.get(key) and theirs.get("right", True)):
        return None
    return float(theirs[key] / ours[key])


def describe(row: Row, backend: str) -> str:
    ours = row["tilewright"][backend]
    title = f"{row['entry']}-{row['size']}{'-int8' if row['int8'] else ''}"
    line = f"{title:20}{row['precision']:4}{backend:10}"
    if "failed" in ours:
        line += "FAILED"
    else:
        check = f"{ours['error']:.1e}" if row["precision"] == "f32" else f"{ours['cosine']:.5f}"
        line += f"{'ok' if ours['right'] else 'WRONG':6}{check:8}"
        line += f"{ours['latency_ms']:8.3f}{ours['device_ms']:8.3f}{ours['dispatches']:5}"
        memory = f"{ours['peak_memory_bytes'] / 2**20:.0f}" if "peak_memory_bytes" in ours else ""
        line += f"{memory:>6}{ours['first_answer_ms']:6.0f}"
        if "fresh_output_ms" in ours:
            line += f"  fresh output {ours['fresh_output_ms']:.3f}"
        if row["entry"] == "matmul":
            operations = MatmulChain.PRODUCTS * 2 * row["size"] ** 3
            line += f"  {operations / ours['latency_ms'] / 1e9:.1f} TFLOP/s"
        if "latency_ms" in (tuned := ours.get("tuned", {})):
            line += f"  tuned {tuned['latency_ms']:.3f}/{tuned['device_ms']:.3f}"
            line += "" if tuned["right"] else " WRONG"
        if "runs_per_second" in (overlapped := ours.get("overlapped", {})):
            line += f"  overlapped {1000 / overlapped['runs_per_second']:.3f}"
            line += "" if overlapped["right"] else " WRONG"
        if "latency_ms" in (pageable := ours.get("pageable", {})):
            line += f"  pageable {pageable['latency_ms']:.3f}"
            line += "" if pageable["right"] else " WRONG"
        if "cold_ms" in (startup := ours.get("startup", {})):
            line += f"  cold {startup['cold_ms']:.0f} warm {startup['warm_ms']:.0f}"

    key = compared_time(row)
    baseline = {"baseline": ours["baseline"]} if "baseline" in ours else {}
    for peer, theirs in (baseline | row["peers"]).items():
        if "failed" in theirs or theirs.get("right") is False:
            line += f"  {peer} FAILED"
        elif theirs.get(key):
            ratio = speedup(row, backend, peer)
            line += f"  {peer} {theirs[key]:.3f}" + (f" ({ratio:.2f}x)" if ratio else "")
            if "peak_memory_bytes" in theirs:
                line += f" {theirs['peak_memory_bytes'] / 2**20:.0f}MiB"
    return line


def means(rows: list[Row], peers: list[str]) -> list[str]:
    """Geometric means of the speed-ups on whole models."""
    lines = []
    models = [row for row in rows if ENTRIES[row["entry"]].batched and not row["int8"]]
    for precision, backend in sorted(
        {(r["precision"], b) for r in models for b in r["tilewright"]}
    ):
        for peer in peers:
            found = [speedup(r, backend, peer) for r in models if r["precision"] == precision]
            if ratios := [ratio for ratio in found if ratio]:
                lines.append(
                    f"{precision} {backend} against {peer}: geometric mean"
                    f" {statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x,"
                    f" over {len(ratios)} of {len(found)}"
                )
    return lines


def table(rows: list[Row], peers: list[str]) -> str:
    ours = [figures for row in rows for figures in row["tilewright"].values()]
    devices = sorted(
        {f"{f['device']}, {f['backend']}, {f['driver']}" for f in ours if "device" in f}
    )
    heading = f"{'':34}{'check':14}{'host ms':>8}{'gpu ms':>8}{'disp':>5}{'MiB':>6}{'first':>6}"
    lines = [describe(row, backend) for row in rows for backend in row["tilewright"]]
    return "\n".join([*devices, f"{heading}  peer ms (speed-up)", *lines, *means(rows, peers)])
