"""Reads a table's files without forage's own readers."""

import base64
import datetime
import decimal
import json
import re
import struct
from pathlib import Path
from urllib.parse import unquote

import pyarrow.orc
import pyarrow.parquet

from harness.iceberg_readers import duckdb_rows

TEXT_TYPES = {
    "boolean": {"true": True, "false": False}.get,
    "tinyint": int,
    "smallint": int,
    "int": int,
    "bigint": int,
    "float": lambda text: as_float(float(text)),
    "double": float,
    "decimal": decimal.Decimal,
    "string": str,
    "varchar": str,
    "binary": base64.b64decode,
    "date": datetime.date.fromisoformat,
    "timestamp": datetime.datetime.fromisoformat,
}


def as_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def unescape(field):
    return re.sub(r"\\(.)", lambda m: {"n": "\n", "r": "\r"}.get(m[1], m[1]), field, flags=re.S)


def read_text(file, table):
    escaped = "escape.delim" in table["serde_properties"]
    field = r"((?:\\.|[^\\\x01])*)\x01" if escaped else r"([^\x01]*)\x01"
    parsers = [TEXT_TYPES[column["type"].split("(")[0]] for column in table["columns"]]
    for line in re.split(r"\r\n|\r|\n", file.read_bytes().decode("utf-8-sig"))[:-1]:
        yield tuple(
            None if text == r"\N" else parse(unescape(text) if escaped else text)
            for parse, text in zip(parsers, re.findall(field, line + "\x01", re.S), strict=True)
        )


def read_file(file, table):
    if table["format"] == "text":
        return read_text(file, table)
    if table["format"] == "orc":
        columns = pyarrow.orc.read_table(file).columns
    else:
        columns = pyarrow.parquet.ParquetFile(file, coerce_int96_timestamp_unit="us").read().columns
    return zip(*(column.to_pylist() for column in columns), strict=True)


def data_files(folder):
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(name[0] in "._" for name in file.relative_to(folder).parts)
    ]


def iceberg_metadata(table):
    """`table` is what forage describe prints."""
    return json.loads(Path(table["metadata_location"].removeprefix("file:")).read_text())


def read_iceberg(table):
    """Rows as a Hive table would have them, with the identity partitions' values last."""
    metadata = iceberg_metadata(table)
    (spec,) = (
        s for s in metadata["partition-specs"] if s["spec-id"] == metadata["default-spec-id"]
    )
    keys = [field["name"] for field in spec["fields"] if field["transform"] == "identity"]
    select = [f'"{column["name"]}"' for column in table["columns"] if column["name"] not in keys]
    select += [f'"{key}"::VARCHAR' for key in keys]
    rows = duckdb_rows(table["metadata_location"], select=", ".join(select))
    return sorted(rows, key=lambda row: (row[0], repr(row)))


def read_table(forage, name):
    """Rows in order of their first value, each followed by its partition values as text."""
    table = forage.json("describe", name)
    if table["format"] == "iceberg":
        return read_iceberg(table)
    folder = Path(table["path"])
    rows = [
        row + tuple(unquote(part.split("=", 1)[1]) for part in file.relative_to(folder).parts[:-1])
        for file in data_files(folder)
        for row in read_file(file, table)
    ]
    assert table["rows"] == len(rows), "the catalog and the folders disagree"
    return sorted(rows, key=lambda row: row[0])
