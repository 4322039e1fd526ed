"""Runs the benchmarks of docs/benchmarks.md, and prints their tables."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import imports
import queries

from harness import ROOT
from harness.mysql_server import MysqlServer

PARTS = ["monthly", "daily", "hiveql"]


def install_connectorx() -> None:
    """From its makers' wheel: conda-forge has only an old release."""
    folder = ROOT / "build/bench/connectorx"
    if not folder.exists():
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--target",
            str(folder),
        ]
        subprocess.run([*pip, "connectorx==0.4.4"], check=True)
    os.environ["PYTHONPATH"] = f"{ROOT / 'scripts'}:{folder}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-slow-peers", action="store_true", help="leave out Spark and the like")
    arguments = parser.parse_args()
    parts, rows, rounds = arguments.only or PARTS, arguments.rows, arguments.rounds
    with_peers = not arguments.no_slow_peers

    folder = ROOT / "build/bench"
    folder.mkdir(exist_ok=True)
    if with_peers:
        install_connectorx()
    options = [
        "--innodb-buffer-pool-size=4G",
        "--innodb-redo-log-capacity=2G",
        "--secure-file-priv=",
    ]
    with (
        MysqlServer(folder / "mysql", "8.4", *options, "--innodb-flush-method=fsync") as server,
        tempfile.TemporaryDirectory(dir=folder) as scratch,
    ):
        if "monthly" in parts:
            imports.monthly(server, rows, Path(scratch), rounds, with_peers)
        if "daily" in parts:
            imports.daily(server, rows, Path(scratch), rounds)
        if "hiveql" in parts:
            queries.hiveql(server, rows, Path(scratch), rounds, with_peers)


if __name__ == "__main__":
    main()
