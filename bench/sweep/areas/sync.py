"""`forage sync` on several shapes of table and of change, beside the server's own tools."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from measure import Measurement, run
from programs import mysql_program

from sweep.lab import Case, Lab

DRAW = "CRC32(CONCAT(n, ' ', {salt}, ' ', @seed))"
WIDE = range(200)


def drawn(salt: int) -> str:
    return DRAW.format(salt=salt)


@dataclass(frozen=True)
class Shape:
    """A table whose column `n` numbers its rows, and whose column `v` is changed."""

    columns: str = ""
    values: str = ""
    key: str = ", PRIMARY KEY (n)"
    rows_share: int = 4  # Of the sweep's usual number of rows.
    flags: list[str] = field(default_factory=list)


NARROW = ", note VARCHAR(40), day DATE"
NARROW_VALUES = f", MD5({drawn(1)}), '2024-01-01' + INTERVAL {drawn(2)} % 365 DAY"
SHAPES = {
    "a number for a key": Shape(NARROW, NARROW_VALUES),
    "text for a key": Shape(NARROW, NARROW_VALUES, ", PRIMARY KEY (note, n)"),
    "no key": Shape(NARROW, NARROW_VALUES, ""),
    "partitioned by day": Shape(NARROW, NARROW_VALUES, flags=["--partition-by", "t:day"]),
    "with history": Shape(NARROW, NARROW_VALUES, flags=["--keep", "history,changes"]),
    "into Hive's Parquet": Shape(NARROW, NARROW_VALUES, flags=["--format", "parquet"]),
    "200 columns": Shape(
        "".join(f", c{i} INT" for i in WIDE),
        "".join(f", (n * {i + 7} + @seed) % 9973" for i in WIDE),
        rows_share=80,
    ),
    "long JSON": Shape(
        ", doc JSON", f", JSON_OBJECT('text', REPEAT(MD5({drawn(1)}), 300))", rows_share=200
    ),
}


class Synced:
    def __init__(self, lab: Lab, shape: Shape) -> None:
        self.lab, self.shape, self.server = lab, shape, lab.servers.mysql
        self.url = f"mysql://root:@127.0.0.1:{self.server.port}/sweep_sync"
        self.log = ""
        self.server.sql(f"""
            DROP DATABASE IF EXISTS sweep_sync; CREATE DATABASE sweep_sync; USE sweep_sync;
            SET @seed = {lab.seed}, cte_max_recursion_depth = {lab.rows}, sql_log_bin = 0;
            CREATE TABLE t (n INT, v INT {shape.columns} {shape.key});
            INSERT INTO t WITH RECURSIVE c (n) AS
              (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < {lab.rows // shape.rows_share})
            SELECT n, 0 {shape.values} FROM c; SET sql_log_bin = 1""")
        self.first_copy()

    def sync(self) -> Measurement:
        return self.lab.forage("sync", self.url, self.target, "-q", *self.shape.flags)

    def first_copy(self) -> Measurement:
        self.target = self.lab.new_name()
        return self.sync()

    def dump(self) -> Measurement:
        program = mysql_program("mysqldump")
        route = ["-h", "127.0.0.1", "-P", str(self.server.port), "-u", "root"]
        return run(program, *route, "--result-file=/dev/null", "sweep_sync")

    def follow(self, statement: str) -> Measurement:
        self.server.sql("FLUSH BINARY LOGS")
        self.log = self.server.sql("SHOW BINARY LOGS")[-1][0]
        self.server.sql(statement)
        return self.sync()

    def print_log(self) -> Measurement:
        program = mysql_program("mysqlbinlog")
        return run(program, "-v", "--result-file=/dev/null", self.server.folder / "data" / self.log)


def shape_cases(lab: Lab, name: str, shape: Shape) -> Iterator[Case]:
    def synced() -> Synced:
        return lab.once(name, partial(Synced, lab, shape))

    yield Case(
        f"the first copy, {name}",
        lambda: synced().first_copy(),
        "mysqldump",
        lambda: synced().dump(),
    )
    yield Case(
        f"an update of every row, {name}",
        lambda: synced().follow("UPDATE t SET v = v + 1"),
        "mysqlbinlog",
        lambda: synced().print_log(),
    )
    yield Case(
        f"ten changes, {name}",
        lambda: synced().follow("UPDATE t SET v = v + 1 WHERE n <= 10"),
        is_flat="--format" not in shape.flags,  # Hive's files have to be rewritten.
    )


def cases(lab: Lab) -> Iterator[Case]:
    for name, shape in SHAPES.items():
        yield from shape_cases(lab, name, shape)
