"""Real Spark reads what forage wrote, through Hive's SerDes and through its own readers."""

import pickle
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import pytest
from every_type import create_every_type

from harness import ROOT
from harness.metastore import Metastore

TIMES = [
    datetime(1583, 1, 1),
    datetime(1899, 12, 31, 23, 59, 59, 999999),
    datetime(1969, 12, 31, 23, 59, 58, 1),
    datetime(1970, 1, 1),
    datetime(1988, 7, 1, 12),
    datetime(2021, 3, 14, 3, 30),
    datetime(9999, 12, 31, 23, 59, 59, 999999),
]
# The hybrid calendar, local mean time, and hours that Shanghai and Los Angeles repeated.
OLD_TIMES = [
    datetime(1, 1, 1),
    datetime(1000, 3, 1, 1, 2, 3),
    datetime(1582, 10, 4, 23, 59, 59),
    datetime(1582, 10, 15),
    datetime(1900, 1, 1),
    datetime(1900, 6, 1, 12),
    datetime(1991, 9, 15, 1, 30),
    datetime(2021, 11, 7, 1, 30),
    *TIMES,
]
OLD_ROWS = [(i, time, time.date()) for i, time in enumerate(OLD_TIMES)]
OLD_SELECT = " UNION ALL ".join(
    f"SELECT {i} id, timestamp '{time}' ts, date '{day}' day" for i, time, day in OLD_ROWS
)
THEIR_ROW = (-1, datetime(2021, 3, 15, 3, 4, 5), date(2021, 3, 15))
NESTED = """SELECT 1 id, array(array(1, NULL), array(2)) a, map('k', named_struct('x', 'y', 'z', array(1.5D))) m
            UNION ALL SELECT 2, NULL, map('k', if(1 = 0, named_struct('x', '', 'z', array(0D)), NULL))"""
NESTED_ROWS = [(1, [[1, None], [2]], {"k": ("y", [1.5])}), (2, None, {"k": None})]
PLACES = ["a/b=c%d:e", "湖北 省", "x", "x", "x", "x", None]


@pytest.fixture
def metastore(tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("metastore")) as server:
        yield server


def files_outside_a_metastore(forage):
    """The paths of a table in forage's own catalog and of an exported file."""
    forage.run("sql", "-e", f"CREATE TABLE own STORED AS PARQUET AS {OLD_SELECT}")
    forage.run("export", "own", "own.parquet")
    return [str(forage.warehouse / "own"), str(forage.folder / "own.parquet")]


def appends_to_their_tables():
    """Spark's own writer and Hive's SerDe each fill a table, and forage adds to it."""
    columns = "(id INT, ts TIMESTAMP, day DATE)"
    row = "VALUES ({}, timestamp '{}', date '{}')".format(*THEIR_ROW)
    return [
        ("spark", f"CREATE TABLE sparks {columns} USING parquet"),
        ("spark", f"INSERT INTO sparks {row}"),
        ("spark", f"CREATE TABLE hives {columns} STORED AS PARQUET"),
        ("spark", "SET spark.sql.hive.convertMetastoreParquet=false"),
        ("spark", f"INSERT INTO hives {row}"),
        ("forage", f"INSERT INTO sparks {OLD_SELECT}; INSERT INTO hives {OLD_SELECT}"),
    ]


@pytest.mark.release_only
@pytest.mark.parametrize(
    "zone",
    [
        "Asia/Shanghai",
        *(pytest.param(zone, marks=pytest.mark.slow) for zone in ("UTC", "America/Los_Angeles")),
    ],
)
def test_spark_reads_every_value(forage, db, metastore, tmp_path, zone):
    forage.env["TZ"] = zone
    paths = files_outside_a_metastore(forage)
    forage.env |= {"FORAGE_CATALOG": metastore.url, "FORAGE_HOME": str(tmp_path / "gateway")}
    for file_format in ("parquet", "orc"):
        create = f"CREATE TABLE old_{file_format} STORED AS {file_format} AS {OLD_SELECT}"
        forage.run("sql", "-e", create)
    every_type = create_every_type(db)
    times = [(i, time, place) for i, (time, place) in enumerate(zip(TIMES, PLACES, strict=True))]
    db.sql("CREATE TABLE times (id INT, ts DATETIME(6), place TEXT)")
    for row in times:
        db.sql("INSERT INTO times VALUES (%s, %s, %s)", row)
    expected = dict.fromkeys(["old_parquet", "old_orc"], OLD_ROWS)
    expected |= dict.fromkeys(["sparks", "hives"], [THEIR_ROW, *OLD_ROWS])
    for file_format in ["text", "parquet", "orc"]:
        for source, rows, flags in [
            ("every_type", every_type, []),
            ("times", times, ["--partition-by", "place"]),
        ]:
            name = f"{source}_{file_format}"
            forage.run("import", db.url(source), name, "--format", file_format, *flags)
            expected[name] = rows
        stored_as = file_format.replace("text", "textfile")
        forage.run(
            "sql", "-e", f"CREATE TABLE nested_{file_format} STORED AS {stored_as} AS {NESTED}"
        )
        expected[f"nested_{file_format}"] = NESTED_ROWS

    subprocess.run(
        [
            sys.executable,
            Path(__file__).with_name("spark_reader.py"),
            zone,
            tmp_path,
            forage.program,
        ],
        input=pickle.dumps((appends_to_their_tables(), list(expected), paths)),
        env=forage.env | {"PYTHONPATH": str(ROOT / "scripts"), "LC_ALL": "C.UTF-8"},
        cwd=tmp_path,
        check=True,
    )
    read = pickle.loads((tmp_path / "rows.pickle").read_bytes())
    assert len(read) == 28
    expected |= dict.fromkeys(paths, OLD_ROWS)
    wrong = [
        (name, reader, value, wanted)
        for (name, reader), rows in read.items()
        for row, wanted_row in zip(rows, expected[name], strict=True)
        for value, wanted in zip(row, wanted_row, strict=True)
        # Hive's SerDes show a NULL partition by its folder's name.
        if (None if value == "__HIVE_DEFAULT_PARTITION__" else value) != wanted
    ]
    assert wrong == []
    for name in ("sparks", "hives", "old_parquet", "old_orc"):
        lines = forage.run("sql", "-S", "-e", f"SELECT ts, day FROM {name} ORDER BY id").stdout
        shown = [line.split("\t") for line in lines.splitlines()]
        assert [(datetime.fromisoformat(ts), date.fromisoformat(day)) for ts, day in shown] == [
            row[1:] for row in expected[name]
        ]
