"""Every connector as a source and as a target, for the contract that they all keep.

A new connector adds its classes here, and the contract's tests then run over it.
"""

import csv
import gzip
import io
import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow
import pyarrow.parquet
from records_support import Reply, web_server, write
from relay import Relay
from table_reader import read_table

MYSQL_COLUMNS = (
    "id INT, big BIGINT, price DECIMAL(10,2), name VARCHAR(50), day DATE, at DATETIME(6)"
)
HIVE_COLUMNS = "id INT, big BIGINT, price DECIMAL(10,2), name STRING, day DATE, at TIMESTAMP"
PARSERS = {
    "id": int,
    "big": int,
    "price": Decimal,
    "name": str,
    "day": date.fromisoformat,
    "at": datetime.fromisoformat,
}
EDGE_ROWS = [
    (1, -(2**63), Decimal("-99999999.99"), "湖北 😀", date(1600, 2, 29), datetime(1900, 1, 1)),
    (2, 2**63 - 1, Decimal("0.10"), 'a,"b"\n\\N\t', date(9999, 12, 31), datetime(2021, 3, 14, 2, 30, 0, 1)),
    (3, 0, None, None, None, None),
]  # fmt: skip


def plain_rows(ids):
    return [
        (i, i, Decimal("1.50"), f"row {i}", date(2024, 1, 1), datetime(2024, 1, 1)) for i in ids
    ]


def typed(records):
    """Records whose values are in any form, as sorted tuples of Python's types."""
    return sorted(
        tuple(
            None if record.get(name) is None else parse(str(record[name]))
            for name, parse in PARSERS.items()
        )
        for record in records
    )


def json_text(row):
    """The price is a number, with its own digits."""
    text = json.dumps(dict(zip(PARSERS, row, strict=True)), default=str)
    return text.replace(f'"price": "{row[2]}"', f'"price": {row[2]}')


class End:
    """`request` is pytest's, for the servers that the end needs."""

    scheme = ""
    address = ""
    flags = ()

    def __init__(self, request):
        self.fixture = request.getfixturevalue
        self.finally_call = request.addfinalizer
        self.forage = self.fixture("forage")


class Source(End):
    """`add(rows)` gives it more rows. After `cut_off()`, it fails partway through them."""

    # With these flags, a transfer takes only the rows that it has not yet taken.
    checkpoint_flags = None

    def __init__(self, request):
        super().__init__(request)
        self.rows = []


class MysqlSource(Source):
    scheme = "mysql"
    checkpoint_flags = ("--incremental", "id")

    def __init__(self, request):
        super().__init__(request)
        self.db = self.fixture("db")
        self.db.sql(f"CREATE TABLE source ({MYSQL_COLUMNS})")
        self.address = self.db.url("source")

    def add(self, rows):
        marks = ", ".join(["(%s, %s, %s, %s, %s, %s)"] * len(rows))
        self.db.sql(f"INSERT INTO source VALUES {marks}", [value for row in rows for value in row])

    def cut_off(self):
        relay = Relay(self.db.server.port, after_bytes=200_000, drops=True)
        self.finally_call(relay.__exit__)
        self.address = self.db.url("source", port=relay.port)


class FileSource(Source):
    def add(self, rows):
        self.rows += rows
        text = io.StringIO()
        csv.writer(text).writerows([list(PARSERS), *self.rows])
        self.content = gzip.compress(text.getvalue().encode())
        self.address = write(self.forage, "source.csv.gz", self.content)

    def cut_off(self):
        write(self.forage, self.address, self.content[:-1000])


class WebSource(Source):
    scheme = "https"
    flags = ("--retries", "0")

    def __init__(self, request):
        super().__init__(request)
        self.missing_bytes = 0
        serving = web_server(self.answer)
        self.address = serving.__enter__().url + "/rows"
        self.finally_call(lambda: serving.__exit__(None, None, None))

    def answer(self, _):
        body = "\n".join(map(json_text, self.rows)).encode()
        return Reply(body, 200, {"Content-Type": "application/x-ndjson"}, self.missing_bytes)

    def add(self, rows):
        self.rows += rows

    def cut_off(self):
        self.missing_bytes = 100


class KafkaSource(Source):
    scheme = "kafka"
    checkpoint_flags = ()

    def __init__(self, request):
        super().__init__(request)
        self.topic = self.fixture("topic")
        self.address = self.topic.url

    def add(self, rows):
        self.topic.send(map(json_text, rows))

    def cut_off(self):
        self.topic.send(['{"id": 7, "name": "cut o'])


class TableSource(Source):
    storage = "STORED AS PARQUET"
    data_files = "0*"

    def __init__(self, request):
        super().__init__(request)
        self.address = "source"
        self.fixture("sql")(f"CREATE TABLE source ({HIVE_COLUMNS}) {self.storage}")

    def add(self, rows):
        name = write(self.forage, "added.jsonl", "\n".join(map(json_text, rows)))
        self.forage.run("import", name, "source", "--mode", "append")

    def cut_off(self):
        file = max((self.forage.warehouse / "source").glob(self.data_files))
        file.write_bytes(file.read_bytes()[:-1000])


class IcebergSource(TableSource):
    storage = "STORED BY ICEBERG"
    data_files = "data/**/*.parquet"


class Target(End):
    """`rows()` reads it without forage."""

    # With these flags, a transfer adds its rows to those that the target holds.
    append_flags = None


class TableTarget(Target):
    address = "target"
    append_flags = ("--mode", "append")

    def rows(self):
        self.forage.run("tables")  # It finishes a commit that was killed.
        files = (self.forage.warehouse / "target").glob("0*")
        return typed(record for file in files for record in parquet_records(file))


class IcebergTarget(TableTarget):
    flags = ("--format", "iceberg")

    def rows(self):
        if "default.target" not in [table["table"] for table in self.forage.json("tables")]:
            return []
        names = [column["name"] for column in self.forage.json("describe", "target")["columns"]]
        rows = read_table(self.forage, "target")
        return typed(dict(zip(names, row, strict=True)) for row in rows)


class MysqlTarget(Target):
    scheme = "mysql"
    append_flags = ("--mode", "append")

    def __init__(self, request):
        super().__init__(request)
        self.target = self.fixture("target")
        self.target.grant("CREATE, ALTER, DROP")
        self.address = self.target.url("target")

    def rows(self):
        if "target" not in self.target.tables():
            return []
        rows = self.target.sql(f"SELECT {', '.join(PARSERS)} FROM target")
        return typed(dict(zip(PARSERS, row, strict=True)) for row in rows)


class FileTarget(Target):
    address = "target.parquet"

    def rows(self):
        file = self.forage.folder / self.address
        return typed(parquet_records(file)) if file.exists() else []


class HBaseTarget(Target):
    scheme = "hbase"
    flags = ("--key", "id")
    append_flags = ()

    def __init__(self, request):
        super().__init__(request)
        self.hbase = self.fixture("hbase")
        self.address = self.hbase.url()

    def rows(self):
        if self.hbase.table() not in self.hbase.oracle.tables():
            return []
        return typed(
            {"id": key.decode()}
            | {name[2:].decode(): text.decode() for name, text in cells.items()}
            for key, cells in self.hbase.oracle.rows(self.hbase.table()).items()
        )


def parquet_records(file):
    return pyarrow.parquet.ParquetFile(file, coerce_int96_timestamp_unit="us").read().to_pylist()


SOURCES = [MysqlSource, FileSource, WebSource, KafkaSource, TableSource, IcebergSource]
TARGETS = [TableTarget, IcebergTarget, MysqlTarget, FileTarget, HBaseTarget]


def command(source, target, *flags):
    verb = "export" if isinstance(source, TableSource) else "copy"
    if isinstance(target, TableTarget):
        verb = "import"
    return [verb, source.address, target.address, *source.flags, *target.flags, *flags]
