"""Real Spark reads what forage wrote, through Hive's SerDes and through its own readers."""

import os
import pickle
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from every_type import create_every_type

from harness import ROOT

TIMES = [
    datetime(1583, 1, 1),
    datetime(1899, 12, 31, 23, 59, 59, 999999),
    datetime(1969, 12, 31, 23, 59, 58, 1),
    datetime(1970, 1, 1),
    datetime(1988, 7, 1, 12),
    datetime(2021, 3, 14, 2, 30),
    datetime(9999, 12, 31, 23, 59, 59, 999999),
]
NESTED = """SELECT 1 id, array(array(1, NULL), array(2)) a, map('k', named_struct('x', 'y', 'z', array(1.5D))) m
            UNION ALL SELECT 2, NULL, map('k', if(1 = 0, named_struct('x', '', 'z', array(0D)), NULL))"""
NESTED_ROWS = [(1, [[1, None], [2]], {"k": ("y", [1.5])}), (2, None, {"k": None})]
PLACES = ["a/b=c%d:e", "湖北 省", "x", "x", "x", "x", None]


@pytest.mark.release_only
@pytest.mark.parametrize("zone", ["Asia/Shanghai", pytest.param("UTC", marks=pytest.mark.slow)])
def test_spark_reads_every_value(forage, db, tmp_path, zone):
    every_type = create_every_type(db)
    times = [(i, time, place) for i, (time, place) in enumerate(zip(TIMES, PLACES, strict=True))]
    db.sql("CREATE TABLE times (id INT, ts DATETIME(6), place TEXT)")
    for row in times:
        db.sql("INSERT INTO times VALUES (%s, %s, %s)", row)
    expected = {}
    for file_format in ["text", "parquet", "orc"]:
        for source, rows, flags in [
            ("every_type", every_type, []),
            ("times", times, ["--partition-by", "place"]),
        ]:
            name = f"{source}_{file_format}"
            forage.run(
                "import", db.url(source), name, "--format", file_format, *flags, env={"TZ": zone}
            )
            expected[name] = rows
        stored_as = file_format.replace("text", "textfile")
        forage.run(
            "sql", "-e", f"CREATE TABLE nested_{file_format} STORED AS {stored_as} AS {NESTED}"
        )
        expected[f"nested_{file_format}"] = NESTED_ROWS

    subprocess.run(
        [sys.executable, Path(__file__).with_name("spark_reader.py"), zone, tmp_path],
        input=pickle.dumps({name: forage.json("describe", name) for name in expected}),
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts"), "LC_ALL": "C.UTF-8"},
        cwd=tmp_path,
        check=True,
    )
    read = pickle.loads((tmp_path / "rows.pickle").read_bytes())
    assert len(read) == 18
    wrong = [
        (name, reader, value, wanted)
        for (name, reader), rows in read.items()
        for row, wanted_row in zip(rows, expected[name], strict=True)
        for value, wanted in zip(row, wanted_row, strict=True)
        # Hive's SerDes show a NULL partition by its folder's name.
        if (None if value == "__HIVE_DEFAULT_PARTITION__" else value) != wanted
    ]
    assert wrong == []
