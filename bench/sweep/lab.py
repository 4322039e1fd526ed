"""What a case is, and the seeded inputs and programs that it has at one size."""

import itertools
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar, cast

from imports import FORAGE
from measure import Measurement, Work, run
from programs import duckdb_program

from harness import ROOT
from harness.mysql_server import MysqlServer

T = TypeVar("T")

SMALL_ROWS = 200_000
SCALES = (1, 10)

# An everyday table. `draw(i, salt, n)` is a seeded number from 0 to n - 1.
ORDERS = """SELECT i AS id, draw(i, 1, 50000)::INT AS customer, draw(i, 2, 50)::INT AS region,
    ['new', 'paid', 'sent', NULL][1 + draw(i, 3, 4)] AS status,
    (draw(i, 4, 10000000) / 100)::DECIMAL(10, 2) AS amount, draw(i, 5, 1000000) / 1000 AS weight,
    md5(draw(i, 6, 1000000000)::VARCHAR)[:8 + draw(i, 7, 24)] AS note,
    DATE '2024-01-01' + draw(i, 8, 365)::INT AS day,
    TIMESTAMP '2024-01-01' + to_seconds(draw(i, 9, 31536000)) AS created
    FROM range({rows}) t(i)"""


@dataclass(frozen=True)
class Case:
    """Both works may run several times. Each returns the measurement of only its timed part."""

    name: str  # The same at both sizes.
    forage: Work
    peer_name: str = ""
    peer: Work | None = None
    same_output: bool = False  # Whether the two must print the same lines, in any order.
    is_flat: bool = False  # Whether the larger size should take no longer than the smaller.
    peak_bytes_max: int | None = None


class Servers(ExitStack):
    """Each starts on first use, and serves both sizes."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(TemporaryDirectory(dir=ROOT / "build/bench")))
        self._started: dict[str, object] = {}

    def shared(self, name: str, start: Callable[[], AbstractContextManager[T]]) -> T:
        if name not in self._started:
            self._started[name] = self.enter_context(start())
        return cast(T, self._started[name])

    @property
    def mysql(self) -> MysqlServer:
        options = ["--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=1G"]
        options += ["--secure-file-priv=", "--local-infile", "--innodb-flush-method=fsync"]
        options += ["--log-bin=binlog", "--sync-binlog=0", "--binlog-expire-logs-seconds=3600"]
        folder = ROOT / "build/bench/sweep-mysql"
        return self.shared("mysql", lambda: MysqlServer(folder, "8.4", *options))


class Lab:
    """One area at one size, with a folder and a home of its own."""

    def __init__(self, folder: Path, seed: int, scale: int, servers: Servers) -> None:
        self.folder, self.seed, self.scale, self.servers = folder, seed, scale, servers
        self.rows = SMALL_ROWS * scale
        self.home = folder / "home"
        self.warehouse = self.home / "fs/user/hive/warehouse"
        self._selects: dict[str, str] = {"orders": ORDERS.format(rows=self.rows)}
        self._numbers = itertools.count()
        self._made: dict[str, object] = {}

    def once(self, name: str, make: Callable[[], T]) -> T:
        """Makes an input on first use."""
        if name not in self._made:
            self._made[name] = make()
        return cast(T, self._made[name])

    def new_name(self) -> str:
        """For a table or a file that a work creates each time that it runs."""
        return f"made{next(self._numbers)}"

    def declare(self, name: str, select: str) -> None:
        """Names a query of DuckDB's. It becomes a Parquet table of both programs when used."""
        self._selects[name] = select

    def file(self, name: str, suffix: str = "parquet", options: str = "") -> Path:
        """A declared query's rows, in a file that DuckDB writes with these options of COPY."""
        path = self.folder / f"{name}.{suffix}"
        if not path.exists():
            draw = f"CREATE MACRO draw(i, salt, n) AS (hash(i * 1009 + salt, {self.seed}) % n::UBIGINT)::BIGINT"
            copy = f"COPY ({self._selects[name]}) TO '{path}' {options and f'({options})'}"
            run(duckdb_program(), "-bail", "-f", self._script(f"{draw}; {copy}"))
        return path

    def forage(self, *arguments: str | Path, **variables: str | Path) -> Measurement:
        settings = [f"{k}={v}" for k, v in ({"FORAGE_HOME": self.home} | variables).items()]
        return run("env", *settings, FORAGE, *arguments)

    def sql(self, script: str, **variables: str | Path) -> Measurement:
        self.make_tables(script)
        return self.forage("sql", "-S", "-f", self._script(script), **variables)

    def duckdb(self, script: str) -> Measurement:
        """It reads the files of forage's tables, and prints rows as forage does."""
        views = "".join(
            f"CREATE VIEW {name} AS FROM read_parquet('{self.warehouse / name}/*');"
            for name in self.make_tables(script)
        )
        style = ["-bail", "-noheader", "-list", "-separator", "\t", "-nullvalue", "NULL"]
        return run("env", duckdb_program(), *style, "-f", self._script(views + script))

    def query(self, name: str, hiveql: str, duckdb: str = "", same_output: bool = True) -> Case:
        """DuckDB runs the same text, unless it is given its own."""
        return Case(
            name,
            lambda: self.sql(hiveql),
            "DuckDB",
            lambda: self.duckdb(duckdb or hiveql),
            same_output,
        )

    def make_tables(self, script: str) -> list[str]:
        """Imports the declared tables that a script names, and returns their names."""
        names = [name for name in self._selects if re.search(rf"(?<![\w/]){name}\b", script)]
        for name in names:
            if not (self.warehouse / name).exists():
                self.forage("import", self.file(name), name, "--quiet")
        return names

    def _script(self, text: str) -> Path:
        path = self.folder / "script.sql"
        path.write_text(text + ";\n")
        return path
