"""Times commands, and prints them as ratios to a peer measured in the same run."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int | None = None
    output: str = ""
    cpu_seconds: float | None = None


Work = Callable[[], Measurement]


def run(*command: str | Path) -> Measurement:
    # A child's peak memory starts from its parent's, so that is reset.
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - start
    return Measurement(seconds, usage.ru_maxrss * 1024, output, usage.ru_utime + usage.ru_stime)


def timed(call: Callable[[], object]) -> Measurement:
    """For work that a server does."""
    start = time.perf_counter()
    call()
    return Measurement(time.perf_counter() - start)


def medians(works: Mapping[str, Work], rounds: int) -> dict[str, Measurement]:
    """The works take turns, so that a slow minute of the machine touches them all."""
    runs: dict[str, list[Measurement]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            os.sync()
            runs[name].append(work())
            print(f"  {name}: {runs[name][-1].seconds:.3f} s", file=sys.stderr)
    return {
        name: Measurement(
            statistics.median(each.seconds for each in measured),
            max(each.peak_bytes or 0 for each in measured) or None,
            measured[-1].output,
        )
        for name, measured in runs.items()
    }


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(cells) + " |", flush=True)


def print_ratios(title: str, results: dict[str, Measurement]) -> None:
    """Against the first result."""
    peer_name, peer = next(iter(results.items()))
    rows = [
        [
            name,
            f"{result.seconds:.3g}",
            f"{result.seconds / peer.seconds:.2f}",
            f"{result.peak_bytes / 1e6:,.0f}" if result.peak_bytes else "",
        ]
        for name, result in results.items()
    ]
    print_table(title, ["work", "seconds", f"× {peer_name}", "peak MB"], rows)
