"""Every format of tables: written, scanned, counted, filtered and compacted."""

from collections.abc import Iterator

from measure import Measurement

from sweep.lab import Case, Lab

SERDE = "ROW FORMAT SERDE 'org.apache.{}'"
COMPRESSED = (
    "SET hive.exec.compress.output=true; SET mapreduce.output.fileoutputformat.compress.codec="
)
# The settings that come before a write, and the table's clause.
FORMATS = {
    "text": ("", "STORED AS TEXTFILE"),
    "gzip text": (f"{COMPRESSED}GzipCodec;", "STORED AS TEXTFILE"),
    "JSON": ("", SERDE.format("hive.hcatalog.data.JsonSerDe")),
    "CSV": ("", SERDE.format("hadoop.hive.serde2.OpenCSVSerde")),
    "ORC": ("", "STORED AS ORC"),
    "zlib ORC": ("", "STORED AS ORC TBLPROPERTIES ('orc.compress'='ZLIB')"),
    "Parquet": ("", "STORED AS PARQUET"),
    "Avro": ("", "STORED AS AVRO"),
    "Snappy SequenceFile": (f"{COMPRESSED}SnappyCodec;", "STORED AS SEQUENCEFILE"),
    "RCFile": ("", "STORED AS RCFILE"),
}
WIDE = ", ".join(f"draw(i, {n}, 1000) AS n{n}, 'v' || draw(i, {n}, 99) AS s{n}" for n in range(150))
# A shape's columns, how many times fewer rows it has than `orders`, and its formats.
SHAPES = {
    "narrow": ("draw(i, 1, 50000) AS n1, md5(i::VARCHAR)[:12] AS s1", 2, list(FORMATS)),
    "wide": (WIDE, 200, ["text", "ORC", "Avro", "RCFile"]),
    "nested": (
        "draw(i, 1, 99) AS n1, 'v' || draw(i, 2, 99) AS s1, [{'a': i, 'b': 'x'}, NULL] AS items",
        5,
        ["JSON", "ORC", "Avro"],
    ),
}
READS = {
    "count": "SELECT count(*) FROM {}",
    "scan": "SELECT sum(n1), sum(length(s1)) FROM {}",
    "filter": "SELECT * FROM {} WHERE id = 123",
}


def format_cases(lab: Lab, shape: str, name: str) -> Iterator[Case]:
    settings, clause = FORMATS[name]

    def write(table: str) -> Measurement:
        return lab.sql(f"{settings} CREATE TABLE {table} {clause} AS SELECT * FROM {shape}")

    def filled() -> str:
        write(table := lab.new_name())
        return table

    def compact() -> Measurement:
        lab.sql(f"{settings} INSERT INTO {(table := filled())} SELECT * FROM {shape}")
        return lab.forage("compact", table, "--quiet")

    def copy(rows: str = shape) -> Measurement:
        return lab.duckdb(f"COPY (FROM {rows}) TO '{lab.folder}/copy.parquet'")

    def read(work: str, text: str) -> Case:
        return Case(
            f"{name}, {shape}: {work}",
            lambda: lab.sql(text.format(lab.once(f"{name} {shape}", filled))),
            "DuckDB on Parquet",
            lambda: lab.duckdb(text.format(shape)),
        )

    yield Case(f"{name}, {shape}: write", lambda: write(lab.new_name()), "DuckDB to Parquet", copy)
    yield from (read(work, text) for work, text in READS.items())
    if shape == "narrow":
        twice = f"{shape} UNION ALL FROM {shape}"
        yield Case(f"{name}, {shape}: compact", compact, "DuckDB to Parquet", lambda: copy(twice))


def cases(lab: Lab) -> Iterator[Case]:
    for shape, (columns, fewer, names) in SHAPES.items():
        lab.declare(shape, f"SELECT i AS id, {columns} FROM range({lab.rows // fewer}) t(i)")
        for name in names:
            yield from format_cases(lab, shape, name)
