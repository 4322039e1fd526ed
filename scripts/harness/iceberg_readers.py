"""PyIceberg and DuckDB as independent readers of an Iceberg table's metadata file.

Rows are tuples, as those of iceberg_spark. Call `install()` before importing either library.
"""

import functools
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from harness import ROOT

TIME_ZONE = "Asia/Shanghai"


@functools.cache
def install() -> Path:
    folder = subprocess.check_output([ROOT / "scripts/wheels", "iceberg-readers"], text=True)
    sys.path.append(folder.strip())
    return Path(folder.strip())


def plain(value: Any) -> Any:
    """An instant becomes its wall-clock time in TIME_ZONE, at any depth."""
    if isinstance(value, datetime) and value.tzinfo is not None:
        return value.astimezone(ZoneInfo(TIME_ZONE)).replace(tzinfo=None)
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    return value


def pyiceberg_table(metadata_location: str) -> Any:
    install()
    from pyiceberg.table import StaticTable

    return StaticTable.from_metadata(metadata_location)


def pyiceberg_catalog(database_file: Path, warehouse: Path) -> Any:
    """The SQL catalog of a home."""
    install()
    from pyiceberg.catalog.sql import SqlCatalog

    return SqlCatalog("forage", uri=f"sqlite:///{database_file}", warehouse=f"file://{warehouse}")


def pyiceberg_rows(metadata_location: str, where: Any = "true") -> list[tuple[Any, ...]]:
    table = pyiceberg_table(metadata_location).scan(row_filter=where).to_arrow()
    rows = table.to_pylist(maps_as_pydicts="strict")
    return [tuple(map(plain, row.values())) for row in rows]


@functools.cache
def duckdb_connection() -> Any:
    folder = install()
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("avro", "iceberg"):
        connection.load_extension(str(next(folder.rglob(f"{name}.duckdb_extension"))))
    connection.execute(f"SET TimeZone = '{TIME_ZONE}'")
    return connection


def duckdb_rows(
    metadata_location: str, where: str = "true", select: str = "*"
) -> list[tuple[Any, ...]]:
    query = f"SELECT {select} FROM iceberg_scan(?) WHERE {where}"
    rows = duckdb_connection().execute(query, [metadata_location]).fetchall()
    return [tuple(map(plain, row)) for row in rows]
