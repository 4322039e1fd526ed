"""What the tests of `forage sync` share: a source with a binlog, and its copy."""

import contextlib
import json
import re
import signal
import tempfile
from pathlib import Path

import pytest
from site_support import eventually

from harness.mysql_server import MysqlServer

BINLOG = ("--skip-name-resolve", "--log-bin=binlog", "--server-id=1", "--sync-binlog=0")
GTIDS = ("--gtid-mode=ON", "--enforce-gtid-consistency=ON")


def cell(value):
    """A value of either side as text. A decimal loses its trailing zeros."""
    text = "NULL" if value is None else str(value)
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text


class Live:
    """A new database, a user with only the grants that a sync needs, and the copy `ods`."""

    count = 0

    def __init__(self, forage, server, name=None):
        Live.count += 1
        self.forage = forage
        self.server = server
        self.name = name or f"shop{Live.count}"
        self.processes = []
        self.log_file = forage.folder / "follower.log"
        user = f"{self.name}@'127.0.0.1'"
        self.sql(
            f"""CREATE DATABASE {self.name} DEFAULT CHARSET utf8mb4; USE {self.name};
                CREATE USER {user} IDENTIFIED BY 's3cret';
                GRANT SELECT ON `{self.name}%`.* TO {user};
                GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user}"""
        )

    def sql(self, statements):
        return self.server.sql(statements)

    def url(self, path=None):
        return f"mysql://{self.name}:s3cret@127.0.0.1:{self.server.port}/{path or self.name}"

    def sync(self, *flags, **options):
        return self.forage.json("sync", self.url(), "ods", *flags, **options)

    def refuses(self, *flags, **options):
        return self.forage.refuses("sync", self.url(), "ods", *flags, **options)

    def start(self, *flags):
        """Its messages go to log()."""
        with self.log_file.open("a") as log:
            arguments = ("sync", self.url(), "ods", *flags, "--json")
            self.processes.append(self.forage.start(*arguments, stderr=log))
        return self.processes[-1]

    def follow(self, *flags, every="200ms"):
        return self.start("--follow", "--commit-every", every, *flags)

    def log(self):
        return self.log_file.read_text() if self.log_file.exists() else ""

    def stop(self, follower):
        follower.send_signal(signal.SIGTERM)
        output = follower.communicate(timeout=120)[0]
        assert follower.returncode == 0, self.log()
        return json.loads(output)

    def status(self):
        """Nothing before the first commit."""
        return next(iter(self.forage.json("syncs")), None)

    def states(self):
        status = self.status() or {"tables": []}
        return {table["name"]: table["state"] for table in status["tables"]}

    def await_follower(self):
        eventually(lambda: (self.status() or {}).get("state") == "following")
        return self.sync("--catch-up")

    def query(self, statements):
        lines = self.forage.run("sql", "-S", "-e", statements).stdout.splitlines()
        return [tuple(map(cell, line.split("\t"))) for line in lines]

    def copy(self, table, columns="*"):
        return sorted(self.query(f"SELECT {columns} FROM ods.`{table}`"))

    def assert_equal(self, *tables):
        """Compares each value by its column's name, without `forage verify`."""
        for table in tables or [row[0] for row in self.sql(f"SHOW TABLES IN {self.name}")]:
            names = [row[0] for row in self.sql(f"SHOW COLUMNS IN {self.name}.`{table}`")]
            columns = ", ".join(f"`{name}`" for name in names)
            rows = self.sql(f"SELECT {columns} FROM {self.name}.`{table}`")
            assert self.copy(table, columns) == sorted(tuple(map(cell, row)) for row in rows), table
            described = self.forage.json("describe", f"ods.{table}")["columns"]
            assert {column["name"] for column in described} <= set(names), table

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()


def copies(report):
    return {table["name"]: table["copies"] for table in report["tables"]}


@contextlib.contextmanager
def private_server(*options):
    with (
        tempfile.TemporaryDirectory() as folder,
        MysqlServer(Path(folder), "8.4", *BINLOG, *options) as server,
    ):
        yield server


@pytest.fixture(scope="session")
def live_server():
    with private_server() as server:
        yield server


@pytest.fixture
def live(forage, live_server):
    with contextlib.closing(Live(forage, live_server)) as source:
        yield source


@pytest.fixture
def shop(live):
    live.sql(
        """CREATE TABLE orders (id INT PRIMARY KEY, city VARCHAR(20), total DECIMAL(10,2), at DATETIME);
           INSERT INTO orders VALUES (1, 'Wuhan', 9.5, '2024-01-05 10:00:00'), (2, 'Xian', 20, '2024-02-06 11:00:00');
           CREATE TABLE visits (page VARCHAR(20), n INT);
           INSERT INTO visits VALUES ('a', 1), ('a', 1), ('b', NULL);
           CREATE TABLE refunds (id INT PRIMARY KEY)"""
    )
    return live
