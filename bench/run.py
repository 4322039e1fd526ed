"""Runs the benchmarks of docs/benchmarks.md, and prints their tables."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cluster
import exports
import functions
import hbase
import imports
import increments
import kafka
import physical
import queries
import records
import sqoop
import sync
import tpc
import verify

import dashboard
import iceberg
from harness import ROOT
from harness.mysql_server import MysqlServer

PARTS = "monthly daily merge physical hiveql export verify sqoop json dashboard hdfs hbase kafka"
PARTS += " functions iceberg sync sync-endurance sync-flink tpc"
ROWS = 20_000_000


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
    parser.add_argument("--only", action="append", choices=PARTS.split())
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-slow-peers", action="store_true", help="leave out Spark and the like")
    arguments = parser.parse_args()
    parts, rows, rounds = arguments.only or PARTS.split(), arguments.rows, arguments.rounds
    with_peers = not arguments.no_slow_peers

    folder = ROOT / "build/bench"
    folder.mkdir(exist_ok=True)
    if with_peers and "monthly" in parts:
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
        work = Path(scratch)
        benchmarks: dict[str, Callable[[], None]] = {
            "monthly": lambda: imports.monthly(server, rows, work, rounds, with_peers),
            "daily": lambda: imports.daily(server, rows, work, rounds),
            "merge": lambda: increments.merges(server, rows, work, rounds),
            "physical": lambda: physical.monthly(server, rows, work, rounds),
            "hiveql": lambda: queries.hiveql(server, rows, work, rounds, with_peers),
            "functions": lambda: functions.simple_udf(server, rows, work, rounds, with_peers),
            "iceberg": lambda: iceberg.tables(server, rows, work, rounds, with_peers),
            "export": lambda: exports.exports(server, rows // 10, work, rounds),
            "verify": lambda: verify.compare(server, rows, work, rounds),
            "sqoop": lambda: sqoop.imports(server, rows, work, rounds),
            "json": lambda: records.json_lines(records.ROWS_PER_GB * rows // ROWS, work, rounds),
            "dashboard": lambda: dashboard.panels(server, rows, work, rounds),
            "hdfs": lambda: cluster.into_hdfs(server, rows, work, rounds),
            "hbase": lambda: hbase.bulk_load(rows // 2, work, rounds, with_peers),
            "kafka": lambda: kafka.json_messages(kafka.MESSAGES * rows // ROWS, work, rounds),
            "sync": lambda: sync.catch_up(rows, work, rounds, with_peers),
            "sync-endurance": lambda: sync.endure(rows, work, rounds),
            "tpc": lambda: tpc.compare(folder / "tpc", rounds, scale=rows / ROWS),
            "sync-flink": lambda: sync.beside_flink(rows, work) if with_peers else None,
        }
        for part in parts:
            benchmarks[part]()


if __name__ == "__main__":
    main()
