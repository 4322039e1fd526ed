"""The sweep's results, and its lists of the worst."""

from collections.abc import Sequence
from dataclasses import dataclass

from measure import print_table

RATIO_MAX = 2.0
# Ten times the input may take this many times as long: sorting, caches and noise add a little.
LINEAR_GROWTH_MAX = 15.0
FLAT_GROWTH_MAX = 2.0


@dataclass(frozen=True)
class Timing:
    """One case at one size."""

    seconds: float
    peer_seconds: float | None
    peak_bytes: int

    @property
    def ratio(self) -> float:
        return self.seconds / self.peer_seconds if self.peer_seconds else 0


@dataclass(frozen=True)
class Finding:
    name: str
    peer_name: str
    small: Timing
    large: Timing
    is_flat: bool
    peak_bytes_max: int | None

    @property
    def worst_ratio(self) -> float:
        return max(self.small.ratio, self.large.ratio)

    @property
    def growth(self) -> float:
        return self.large.seconds / self.small.seconds

    @property
    def grows_too_fast(self) -> bool:
        return self.growth > (FLAT_GROWTH_MAX if self.is_flat else LINEAR_GROWTH_MAX)

    @property
    def peak_bytes(self) -> int:
        return max(self.small.peak_bytes, self.large.peak_bytes)

    @property
    def is_too_hungry(self) -> bool:
        return self.peak_bytes_max is not None and self.peak_bytes > self.peak_bytes_max


def print_findings(title: str, findings: Sequence[Finding]) -> None:
    header = ["work", "peer", "small: seconds", "× peer", "large: seconds", "× peer"]
    rows = [
        [each.name, each.peer_name]
        + [
            cell
            for size in (each.small, each.large)
            for cell in (f"{size.seconds:.3g}", f"{size.ratio:.2f}" if size.ratio else "")
        ]
        + [f"{each.growth:.1f}", f"{each.peak_bytes / 1e6:,.0f}"]
        for each in findings
    ]
    if rows:
        print_table(title, [*header, "growth", "peak MB"], rows)


def print_worst(findings: Sequence[Finding], count: int) -> None:
    ranked = sorted(findings, key=lambda each: -each.worst_ratio)
    steep = [each for each in findings if each.grows_too_fast]
    hungry = [each for each in findings if each.is_too_hungry]
    print_findings("The worst ratios", ranked[:count])
    print_findings("Growing faster than they should", steep)
    print_findings("Over their bounds of memory", hungry)
    slow = sum(each.worst_ratio > RATIO_MAX for each in findings)
    print(
        f"\nOf {len(findings)} works, {slow} take over {RATIO_MAX:g} times as long as their peers, "
        f"{len(steep)} grow too fast and {len(hungry)} use too much memory."
    )
