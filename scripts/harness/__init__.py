"""Real servers on loopback, for the tests and the benchmarks."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def environment(name: str) -> Path:
    """The folder of one of the project's conda environments, installed on first use."""
    return Path(subprocess.check_output([ROOT / "scripts/environment", name], text=True).strip())
