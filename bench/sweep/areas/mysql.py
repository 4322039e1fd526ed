"""Transfers from and to MySQL, on tables of several shapes."""

import json
from collections.abc import Iterator
from functools import partial

from measure import Measurement, run, timed

from harness import ROOT
from sweep.lab import Case, Lab

PEAK_BYTES_MAX = 512 << 20

# Each column is a type and a value. `r` is a seeded number below 2**32.
NUMBER = ("INT", "(r + {n}) % 1000003")
TEXT = ("VARCHAR(20)", "LEFT(MD5(r + {n}), 4 + r % 12)")
TIME = ("DATETIME", "'2020-01-01' + INTERVAL (r + {n}) % 90000000 SECOND")
EVERY_TYPE = [
    NUMBER,
    TEXT,
    TIME,
    ("TINYINT", "r % 100"),
    ("BIGINT UNSIGNED", "r * r"),
    ("DECIMAL(20, 4)", "r / 7"),
    ("DOUBLE", "SQRT(r)"),
    ("DATE", "'2000-01-01' + INTERVAL r % 9000 DAY"),
    ("TIMESTAMP(6) NULL", "FROM_UNIXTIME(1e9 + r / 7)"),
    ("TIME", "SEC_TO_TIME(r % 86400)"),
    ("ENUM('new', 'paid', 'sent')", "IF(r % 4, r % 4, NULL)"),
    ("BIT(8)", "r % 256"),
    ("VARBINARY(16)", "UNHEX(MD5(r))"),
    ("JSON", "JSON_OBJECT('a', r, 'b', JSON_ARRAY(r % 7, 'x'))"),
]
# The columns, and by how much the table has fewer rows than the sweep's usual one.
SHAPES = {
    "narrow": ([TEXT, TEXT, NUMBER, TIME], 8),
    "wide": ([NUMBER, TEXT, TIME] * 100, 500),
    "long_text": ([("LONGTEXT", "REPEAT(SHA2(r, 512), 100 + r % 100)")], 2000),
    "every_type": (EVERY_TYPE, 40),
}
IMPORTS = {
    "into Parquet": [],
    "into ORC": ["--format", "orc"],
    "into Avro": ["--format", "avro"],
    "into text": ["--format", "text"],
    "into Iceberg": ["--format", "iceberg"],
    "into 200 partitions": ["--partition-by", "part"],
    "from InnoDB's files": ["--physical"],
    "as a first increment": ["--incremental", "id"],
}
# The options, and whether the target starts with the rows in it.
EXPORTS = {
    "append": (["--mode", "append"], False),
    "overwrite": (["--mode", "overwrite"], True),
    "upsert": (["--mode", "upsert"], True),
}


class Table:
    def __init__(self, lab: Lab, shape: str) -> None:
        self.lab, self.shape = lab, shape
        self.columns, fewer = SHAPES[shape]
        self.rows = lab.rows // fewer

    def database(self) -> str:
        return self.lab.once(f"mysql {self.shape}", self._fill)

    def _fill(self) -> str:
        name = f"sweep_{self.shape}_{self.lab.scale}"
        types = ", ".join(f"c{n} {kind}" for n, (kind, _) in enumerate(self.columns))
        values = ", ".join(value.format(n=n) for n, (_, value) in enumerate(self.columns))
        self.lab.servers.mysql.sql(
            f"""DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}; USE {name};
            SET cte_max_recursion_depth = {self.rows}, innodb_strict_mode = 0, sql_log_bin = 0;
            CREATE TABLE t (id INT PRIMARY KEY, part INT, {types});
            INSERT INTO t WITH RECURSIVE ids (i) AS (
                SELECT 1 UNION ALL SELECT i + 1 FROM ids WHERE i < {self.rows})
            SELECT i, i % 200, {values}
            FROM (SELECT i, CRC32(CONCAT({self.lab.seed}, ' ', i)) AS r FROM ids) seeded;
            SET sql_log_bin = 1"""
        )
        return name

    def url(self, table: str = "t") -> str:
        return f"mysql://root:@127.0.0.1:{self.lab.servers.mysql.port}/{self.database()}/{table}"

    def drain(self) -> Measurement:
        return run(ROOT / "build/drain", self.url())

    def transfer(self, *arguments: str) -> Measurement:
        result = self.lab.forage(*arguments, "--quiet", "--json")
        assert json.loads(result.output)["rows"] == self.rows
        return result

    def import_new(self, options: list[str], table: str = "t") -> Measurement:
        return self.transfer("import", self.url(table), self.lab.new_name(), *options)

    def imported(self) -> str:
        """The name of its copy in the warehouse."""
        make = partial(self.transfer, "import", self.url(), self.shape)
        self.lab.once(f"imported {self.shape}", make)
        return self.shape

    def new_target(self, has_rows: bool) -> str:
        rows = "INSERT INTO target SELECT * FROM t" if has_rows else "DO 0"
        self.lab.servers.mysql.sql(
            f"USE {self.database()}; DROP TABLE IF EXISTS target; CREATE TABLE target LIKE t; {rows}"
        )
        return self.url("target")

    def export(self, options: list[str], has_rows: bool) -> Measurement:
        return self.transfer("export", self.imported(), self.new_target(has_rows), *options)

    def copy(self) -> Measurement:
        return self.transfer("copy", self.url(), self.new_target(False))

    def verify(self) -> Measurement:
        return self.lab.forage("verify", self.url(), self.imported(), "--quiet")

    def copy_in_server(self) -> Measurement:
        self.new_target(False)
        return timed(partial(self.lab.servers.mysql.sql, "INSERT INTO target SELECT * FROM t"))


def cases(lab: Lab) -> Iterator[Case]:
    case = partial(Case, peak_bytes_max=PEAK_BYTES_MAX)
    for shape in SHAPES:
        table = Table(lab, shape)
        drain, in_server = ("the drain", table.drain), ("INSERT … SELECT", table.copy_in_server)
        for name, options in IMPORTS.items():
            if shape == "every_type" and "avro" in options:
                continue  # Its timestamps cannot hold microseconds.
            yield case(f"{shape}, import {name}", partial(table.import_new, options), *drain)
        query = partial(table.import_new, ["--query", "SELECT * FROM t"], "")
        yield case(f"{shape}, import a query", query, *drain)
        yield case(f"{shape}, verify", table.verify, *drain)
        yield case(f"{shape}, copy", table.copy, *in_server)
        for mode in EXPORTS if shape == "narrow" else ["append"]:
            yield case(
                f"{shape}, export to {mode}", partial(table.export, *EXPORTS[mode]), *in_server
            )
