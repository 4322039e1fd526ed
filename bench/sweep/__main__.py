"""Times every area's cases at two sizes, and prints the worst ratios and growth."""

import argparse
import importlib
import pkgutil
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Measurement

from harness import ROOT
from sweep import areas
from sweep.findings import RATIO_MAX, Finding, Timing, print_worst
from sweep.lab import SCALES, Case, Lab, Servers

AREAS = [module.name for module in pkgutil.iter_modules(areas.__path__)]


class WrongAnswer(Exception):
    pass


def time_case(case: Case, options: argparse.Namespace) -> Timing:
    """A case that seems slow runs again, and its best times count, since noise only adds."""

    def best(runs: list[Measurement]) -> float:
        return min((options.cpu and each.cpu_seconds) or each.seconds for each in runs)

    ours: list[Measurement] = []
    theirs: list[Measurement] = []
    while True:
        ours.append(case.forage())
        if case.peer:
            theirs.append(case.peer())
        if case.same_output:
            printed = [sorted(runs[-1].output.splitlines()) for runs in (ours, theirs)]
            if printed[0] != printed[1]:
                raise WrongAnswer(f"forage gave {printed[0][:3]}, and its peer {printed[1][:3]}")
        peak_bytes = max(each.peak_bytes or 0 for each in ours)
        timing = Timing(best(ours), best(theirs) if theirs else None, peak_bytes)
        if timing.ratio <= RATIO_MAX or len(ours) >= options.rounds:
            return timing


def sweep(
    area: str, servers: Servers, options: argparse.Namespace, failures: list[str]
) -> list[Finding]:
    module = importlib.import_module(f"{areas.__name__}.{area}")
    small: dict[str, Timing] = {}
    findings = []
    for scale in SCALES:
        with tempfile.TemporaryDirectory(dir=ROOT / "build/bench") as folder:
            for case in module.cases(Lab(Path(folder), options.seed, scale, servers)):
                name = f"{area}: {case.name}"
                if not re.search(options.match, name):
                    continue
                try:
                    timing = time_case(case, options)
                except (subprocess.CalledProcessError, WrongAnswer) as error:
                    failures.append(f"{name}, at scale {scale}: {error}")
                    print(f"  {failures[-1]}", file=sys.stderr)
                    continue
                print(
                    f"  {name}, at scale {scale}: {timing.seconds:.3f} s, {timing.ratio:.2f} ×",
                    file=sys.stderr,
                )
                if scale == SCALES[0]:
                    small[name] = timing
                elif name in small:
                    bounds = case.is_flat, case.peak_bytes_max
                    findings.append(Finding(name, case.peer_name, small[name], timing, *bounds))
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(prog="sweep", description=__doc__)
    parser.add_argument("areas", nargs="*", choices=AREAS, help="all, unless some are named")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--match", default="", metavar="REGEX", help="only the works so named")
    parser.add_argument("--rounds", type=int, default=3, help="the most runs of a slow work")
    parser.add_argument("--worst", type=int, default=20, help="how many ratios to list")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()

    (ROOT / "build/bench").mkdir(exist_ok=True)
    findings: list[Finding] = []
    failures: list[str] = []
    with Servers() as servers:
        for area in options.areas or AREAS:
            findings += sweep(area, servers, options, failures)
    print_worst(findings, options.worst)
    if failures:
        raise SystemExit("\n".join(["These failed:", *failures]))


if __name__ == "__main__":
    main()
