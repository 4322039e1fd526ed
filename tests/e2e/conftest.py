import itertools
import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from sql_support import Sql

from harness import ROOT
from harness.mysql_server import MysqlServer

# Each stands after those that it imports, so that pytest can rewrite their assertions.
pytest_plugins = [
    "site_support",
    "live_support",
    "binlog_support",
    "export_support",
    "hbase_support",
    "iceberg_support",
    "kafka_support",
    "sync_support",
]

# A run in the background ignores Ctrl-C, and so would every program that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

PROGRAM = Path(os.environ.get("FORAGE", ROOT / "build/forage")).resolve()
# Any run prints one every ten seconds, so even a short one does on a busy machine.
PROGRESS_LINE = re.compile(r".*: .* rows/s, [\d:]+ (so far|left)")


class Forage:
    """The program, with a home of its own."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder
        self.home = folder / "forage"
        self.warehouse = self.home / "fs/user/hive/warehouse"
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("FORAGE_", "MYSQL_", "HADOOP_", "HIVE_", "HBASE_", "AWS_"))
        } | {"FORAGE_HOME": str(self.home), "HOME": str(folder), "TZ": "UTC"}

    def start(self, *arguments, env=None, prefix=(), **options):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        return subprocess.Popen(
            [*prefix, self.program, *map(str, arguments)],
            env=self.env | (env or {}),
            encoding="utf-8",
            errors="surrogateescape",
            **({"cwd": self.folder} | streams | options),
        )

    def run(self, *arguments, code=0, input=None, **options):
        """Runs to the end and checks the exit code, unless `code` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=300)
            finally:
                process.kill()
        assert code is None or process.returncode == code, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def run_measured(self, *arguments, prefix=(), **options):
        """The result also has `peak_bytes`. A child of this process would inherit its peak."""
        subprocess.run([ROOT / "scripts/debian-package", "time"], check=True)
        peak = self.folder / "peak"
        time = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak}"]
        result = self.run(*arguments, prefix=[*time, *prefix], **options)
        result.peak_bytes = int(peak.read_text()) << 10
        return result

    def refuses(self, *arguments, code=1, **options):
        """Returns the one line of the error."""
        lines = self.run(*arguments, code=code, **options).stderr.splitlines()
        lines = [line for line in lines if not PROGRESS_LINE.fullmatch(line)]
        assert len(lines) == 1, lines
        return lines[0]

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def leftovers(self):
        """Staging folders and journal records."""
        return [*self.home.rglob(".forage-*"), *self.warehouse.glob(".forage/*/journal/*")]


class Database:
    """A new database on a shared server, and a user who may only SELECT from it."""

    numbers = itertools.count()

    def __init__(self, server):
        self.server = server
        self.name = f"db{next(self.numbers)}"
        self.sql = server.sql
        self.sql(
            f"""CREATE DATABASE {self.name} DEFAULT CHARSET utf8mb4; USE {self.name};
                SET sql_mode = '', time_zone = DEFAULT;
                CREATE USER {self.name}@'127.0.0.1' IDENTIFIED BY 's3cret';
                GRANT SELECT ON {self.name}.* TO {self.name}@'127.0.0.1'"""
        )

    def url(self, table="", password=":s3cret", port=None):
        port = port or self.server.port
        return f"mysql://{self.name}{password}@127.0.0.1:{port}/{self.name}/{table}"


@pytest.fixture
def forage(tmp_path):
    return Forage(tmp_path)


@pytest.fixture
def sql(forage):
    return Sql(forage)


@pytest.fixture(scope="session")
def mysql_server():
    """MySQL 8.4, or the version that MYSQL_VERSION names."""
    version = os.environ.get("MYSQL_VERSION", "8.4")
    options = ["--skip-name-resolve", "--max-allowed-packet=64M", "--default-time-zone=+08:00"]
    with (
        tempfile.TemporaryDirectory() as folder,
        MysqlServer(Path(folder), version, *options) as server,
    ):
        yield server


@pytest.fixture
def db(mysql_server):
    return Database(mysql_server)
