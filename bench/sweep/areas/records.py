"""Importing, exporting and copying files, a local web API, and tables with a text SerDe."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from measure import Measurement

from sweep.lab import ORDERS, Case, Lab

PEAK_BYTES_MAX = 512 << 20

# The columns of each shape, and how many rows of the usual table one of its rows stands for.
SHAPES = {
    "numbers": ("i AS id, draw(i, 1, 999) AS a, -draw(i, 2, 999999999) AS b, draw(i, 3, 99999) / 100 AS c", 1),
    "doubles": ("i AS id, draw(i, 1, 999999999) / 7e3 AS x, draw(i, 2, 999999999) / 3e9 AS y", 1),
    "times": ("i AS id, DATE '2000-01-01' + draw(i, 1, 9000)::INT AS day, epoch_ms(draw(i, 2, 1e12)) AS seen", 1),
    "quoted": ("i AS id, 'He said \"hi\", ' || draw(i, 1, 1e9) || chr(10) || 'and left' AS note", 1),
    "chinese": ("i AS id, '湖北省武汉市' || chr(20000 + draw(i, 1, 500)::INT) || draw(i, 2, 999) AS address", 1),
    "wide": ("i AS id, " + ", ".join(f"draw(i, {k}, 9999) AS c{k}" for k in range(1000)), 500),
    "nested": ("i AS id, {'a': draw(i, 1, 99), 'b': 'w' || i} AS s, range(draw(i, 2, 5)) AS list", 2),
}  # fmt: skip
IMPORTS = [
    *[(shape, "csv", "") for shape in ["mixed", "numbers", "doubles", "times", "quoted", "wide"]],
    ("chinese", "csv", r"NEW_LINE '\r\n'"),
    ("numbers", "csv.gz", ""),
    ("mixed", "jsonl", "FORMAT json"),
    ("nested", "json", "ARRAY"),
    ("mixed", "parquet", ""),
]
EXPORTS = {"csv": "", "jsonl": "(FORMAT json)", "parquet": ""}
SERDES = {
    "JsonSerDe": ("'org.apache.hive.hcatalog.data.JsonSerDe'", "jsonl"),
    "OpenX JSON": ("'org.openx.data.jsonserde.JsonSerDe'", "jsonl"),
    "OpenCSVSerde": ("'org.apache.hadoop.hive.serde2.OpenCSVSerde'", "csv"),
    "RegexSerDe": (
        "'org.apache.hadoop.hive.serde2.RegexSerDe' "
        "WITH SERDEPROPERTIES ('input.regex'='([^,]*),([^,]*),([^,]*),.*')",
        "csv",
    ),
}


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def web_server(folder: Path) -> Iterator[str]:
    handler = functools.partial(QuietFiles, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def cases(lab: Lab) -> Iterator[Case]:
    rows = lab.rows // 2
    lab.declare("mixed", ORDERS.format(rows=rows))
    for shape, (columns, weight) in SHAPES.items():
        lab.declare(shape, f"SELECT {columns} FROM range({rows // weight}) t(i)")
    lab.declare("few", ORDERS.format(rows=rows // 5))
    keys = 'format(\'{{"id":{},"k{}":1}}\', i, draw(i, 1, 4000))'
    lab.declare("sparse", f"SELECT {keys} FROM range({rows // 10}) t(i)")

    def source(shape: str, suffix: str) -> Path:
        options = [each for *which, each in IMPORTS if which == [shape, suffix]]
        return lab.file(shape, suffix, *options)

    def load(path: str | Path) -> Measurement:
        return lab.forage("import", path, lab.new_name(), "--format", "parquet", "--quiet")

    def duckdb_copy(path: Path, suffix: str = "parquet") -> Measurement:
        # The paths follow a slash, so the lab takes them for no table's name.
        return lab.duckdb(
            f"COPY (FROM '{path}') TO '{lab.folder}/peer.{suffix}' {EXPORTS.get(suffix, '')}"
        )

    def write(*command: str | Path, suffix: str) -> Measurement:
        target = lab.folder / f"written.{suffix}"
        return lab.forage(*command, target, "--mode", "overwrite", "--quiet")

    def importing(shape: str, suffix: str) -> Case:
        return Case(
            f"importing {shape}.{suffix}",
            lambda: load(source(shape, suffix)),
            "DuckDB",
            lambda: duckdb_copy(source(shape, suffix)),
            peak_bytes_max=PEAK_BYTES_MAX,
        )

    def exporting(suffix: str) -> Case:
        return Case(
            f"exporting {suffix}",
            lambda: write("export", *lab.make_tables("mixed"), suffix=suffix),
            "DuckDB",
            lambda: duckdb_copy(source("mixed", "parquet"), suffix),
            peak_bytes_max=PEAK_BYTES_MAX,
        )

    def grouping(name: str, serde: str, suffix: str) -> Case:
        def create() -> str:
            table = lab.new_name()
            header = f"'skip.header.line.count'='{int(suffix == 'csv')}'"
            lab.sql(
                f"CREATE TABLE {table} (id BIGINT, customer INT, region INT) ROW FORMAT SERDE {serde} "
                f"TBLPROPERTIES ({header}); "
                f"LOAD DATA LOCAL INPATH '{source('mixed', suffix)}' INTO TABLE {table}"
            )
            return table

        query = "SELECT region, count(*), max(CAST(customer AS INT)) FROM {} GROUP BY region"
        return Case(
            f"a group-by on {name}",
            lambda: lab.sql(query.format(lab.once(name, create))),
            "DuckDB",
            lambda: lab.duckdb(query.format(f"'{source('mixed', suffix)}'")),
            same_output=True,
        )

    def from_web() -> Measurement:
        with web_server(lab.folder) as url:
            return load(f"{url}/{source('nested', 'json').name}")

    def avro() -> Path:
        lab.once("avro", lambda: write("copy", source("few", "parquet"), suffix="avro"))
        return lab.folder / "written.avro"

    yield from (importing(shape, suffix) for shape, suffix, _ in IMPORTS)
    yield from map(exporting, EXPORTS)
    yield from (grouping(name, *serde) for name, serde in SERDES.items())
    yield Case(
        "a web API", from_web, "DuckDB, from a file", lambda: duckdb_copy(source("nested", "json"))
    )
    yield Case(
        "copying csv to jsonl",
        lambda: write("copy", source("numbers", "csv"), suffix="jsonl"),
        "DuckDB",
        lambda: duckdb_copy(source("numbers", "csv"), "jsonl"),
    )
    unpaired = {
        "importing many small files": lambda: load(
            lab.file("few", "folder", "FORMAT csv, PARTITION_BY day")
        ),
        "importing 4,000 sparse keys": lambda: load(
            lab.file("sparse", "jsonl", "FORMAT csv, HEADER false, QUOTE ''")
        ),
        "importing avro": lambda: load(avro()),
        "copying parquet to avro": lambda: write("copy", source("few", "parquet"), suffix="avro"),
    }
    for name, work in unpaired.items():
        yield Case(name, work, peak_bytes_max=PEAK_BYTES_MAX)
