"""Servers of each version with the binlog on, and a check of what a sync made of their changes."""

import contextlib
import itertools
import os
import tempfile
from pathlib import Path

import pytest
from live_support import BINLOG, GTIDS, Live, copies
from table_reader import read_table

from harness.mysql_server import MysqlServer

VERSION = os.environ.get("MYSQL_VERSION", "8.4")
IS_MARIADB = VERSION == "mariadb"

T = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1)"
NEW_MYSQL = ("8.0", "8.4", "9")


def on(*versions):
    """Defines a test only for the servers that have its feature."""
    return lambda test: test if VERSION in versions else None


@contextlib.contextmanager
def server_with_binlog(*options, gtids=True, folder=None):
    options = (*BINLOG, "--default-time-zone=+08:00", "--max-allowed-packet=64M", *options)
    options += ("--binlog-format=ROW",) if IS_MARIADB else GTIDS if gtids else ("--gtid-mode=OFF",)
    with (
        tempfile.TemporaryDirectory() as temporary,
        MysqlServer(folder or Path(temporary), VERSION, *options) as server,
    ):
        yield server


class Source(Live):
    """Its copy has Hive's plain tables, whose files the tests read without forage."""

    imports = itertools.count()

    def start(self, statements, *flags):
        self.sql(statements)
        self.report = self.sync("--format", "parquet", *flags)
        self.copies = copies(self.report)

    def start_iceberg(self, statements):
        """Only Iceberg's tables take new columns without a reload."""
        self.sql(statements)
        self.copies = copies(self.sync())

    def follows(self, statements="", reloaded=(), session=None):
        """Syncs the statements' changes. Only the named tables may be copied, and they must be."""
        if session:
            with self.session(f"SET {session}") as run:
                run(statements)
        elif statements:
            self.sql(statements)
        self.report = self.sync()
        before, self.copies = self.copies, copies(self.report)
        copied = {name for name, count in self.copies.items() if count != before.get(name)}
        assert copied == set(reloaded), self.report["notes"]
        return " ".join(self.report["notes"])

    @contextlib.contextmanager
    def session(self, *statements):
        with self.server.connect() as connection, connection.cursor() as cursor:

            def run(text):
                cursor.execute(text)
                while cursor.nextset():
                    pass

            for text in (f"USE {self.name}", *statements):
                run(text)
            yield run

    def assert_verified(self):
        assert self.forage.json("verify", self.url(), "ods")["agrees"]

    def rows(self, table="t"):
        return read_table(self.forage, f"ods.{table}")

    def assert_as_imported(self, *tables, flags=()):
        for table in tables:
            plain = f"plain{next(self.imports)}"
            url = self.url(f"{self.name}/{table}")
            self.forage.run("import", url, plain, "--format", "parquet", *flags)
            expected = read_table(self.forage, plain)
            assert sorted(self.rows(table), key=repr) == sorted(expected, key=repr)


@pytest.fixture(scope="session")
def binlog_server():
    """With GTIDs, unless MYSQL_GTIDS is OFF."""
    with server_with_binlog(gtids=os.environ.get("MYSQL_GTIDS") != "OFF") as server:
        yield server


@pytest.fixture
def source(forage, binlog_server):
    binlog_server.sql("SET sql_mode = DEFAULT")
    with contextlib.closing(Source(forage, binlog_server)) as made:
        yield made
