"""Spark, PyIceberg and DuckDB read what forage writes, in a zone that is not UTC."""

import math
from datetime import date, datetime
from decimal import Decimal

import pytest
from iceberg_support import metadata_location

from harness.iceberg_readers import duckdb_rows, pyiceberg_rows, pyiceberg_table

LONG = "z" * 15 + "\U0010ffff" + "tail"

# Each column's type, and for the rows 1 to 3 HiveQL and the value that it stands for.
COLUMNS = {
    "b": ("BOOLEAN", [("false", False), ("true", True), ("true", True)]),
    "tiny": ("TINYINT", [("-128", -128), ("0", 0), ("127", 127)]),
    "i": ("INT", [("-2147483640", -2147483640), ("-1", -1), ("2147483647", 2147483647)]),
    "l": (
        "BIGINT",
        [("-9223372036854775807", 1 - 2**63), ("34", 34), ("9223372036854775807", 2**63 - 1)],
    ),
    "f": ("FLOAT", [("-1.5", -1.5), ("0", 0.0), ("'Infinity'", math.inf)]),
    "d": ("DOUBLE", [("-1e308", -1e308), ("0.1", 0.1), ("1e308", 1e308)]),
    "d9": ("DECIMAL(9,2)", [(v, Decimal(v)) for v in ("-9999999.99", "-0.01", "1.28")]),
    "d18": ("DECIMAL(18,0)", [(v, Decimal(v)) for v in ("-" + "9" * 18, "128", "9" * 18)]),
    "d38": (
        "DECIMAL(38,10)",
        [
            (f"'{v}'", Decimal(v))
            for v in ("-1.5000000000", "0.0000000000", "9" * 28 + ".0000000001")
        ],
    ),
    "s": (
        "VARCHAR(40)",
        [
            ("''", ""),
            (f"'{LONG}'", LONG),
            (
                "'湖北省武汉市江岸区一元路一号院二栋三单元'",
                "湖北省武汉市江岸区一元路一号院二栋三单元",
            ),
        ],
    ),
    "bin": (
        "BINARY",
        [("unhex('00')", b"\0"), ("unhex('80')", b"\x80"), (f"unhex('{'ff' * 20}')", b"\xff" * 20)],
    ),
    "day": (
        "DATE",
        [(f"'{v}'", date.fromisoformat(v)) for v in ("0001-01-01", "1969-12-31", "9999-12-31")],
    ),
    "ts": (
        "TIMESTAMP",
        [
            (f"'{v}'", datetime.fromisoformat(v))
            for v in (
                "1000-01-01 00:00:00",
                "1988-04-17 02:30:00.000001",
                "9999-12-31 23:59:59.999999",
            )
        ],
    ),
}
NESTED = {
    "list": (
        "ARRAY<DECIMAL(5,1)>",
        "array(CAST(1.5 AS DECIMAL(5,1)), NULL)",
        [Decimal("1.5"), None],
    ),
    "dict": ("MAP<STRING,ARRAY<INT>>", "map('k', array(1), 'n', NULL)", {"k": [1], "n": None}),
    "rec": (
        "STRUCT<at:TIMESTAMP,n:INT>",
        "named_struct('at', CAST('2024-03-01 08:00:00' AS TIMESTAMP), 'n', 1)",
        {"at": datetime(2024, 3, 1, 8), "n": 1},
    ),
}


@pytest.fixture
def readers(forage, spark):
    """Each program's rows of t for a condition, which PyIceberg may need spelled in its own way."""

    def read(where="true", pyiceberg_where=None):
        location = metadata_location(forage, "t")
        found = {
            "Spark": spark(f"SELECT * FROM t WHERE {where}"),
            "DuckDB": duckdb_rows(location, where),
            "PyIceberg": pyiceberg_rows(location, pyiceberg_where or where),
        }
        return {name: sorted(rows, key=lambda row: row[0]) for name, rows in found.items()}

    return read


def assert_all_give(found, expected):
    assert found == dict.fromkeys(found, expected)


def fill_with_every_type(sql, spec=""):
    declared = ", ".join(f"{name} {facts[0]}" for name, facts in (COLUMNS | NESTED).items())
    nested = ", ".join(facts[1] for facts in NESTED.values())
    script = f"""CREATE TABLE t (id INT, {declared}) {spec} STORED BY ICEBERG;
                 INSERT INTO t (id) VALUES (4);"""
    rows = []
    for i in range(3):
        values = ", ".join(f"CAST({cases[i][0]} AS {kind})" for kind, cases in COLUMNS.values())
        script += f"INSERT INTO t SELECT {i + 1}, {values}, {nested};"
        rows.append(
            (i + 1, *(c[i][1] for _, c in COLUMNS.values()), *(f[2] for f in NESTED.values()))
        )
    sql(script)
    return [*rows, (4, *[None] * (len(COLUMNS) + len(NESTED)))]


def literals(kind, value):
    """For Spark, for DuckDB and for PyIceberg."""
    if kind == "TIMESTAMP":
        return f"TIMESTAMP_NTZ '{value}'", f"TIMESTAMP '{value}'", value.isoformat()
    if kind == "DATE":
        return f"DATE '{value}'", f"DATE '{value}'", value.isoformat()
    if kind == "BINARY":
        return f"X'{value.hex()}'", f"unhex('{value.hex()}')", value
    text = f"CAST('{value:{'f' if kind.startswith('DECIMAL') else ''}}' AS {'STRING' if kind.startswith('VARCHAR') else kind})"
    return text, text, value


SPECS = [
    "",
    "PARTITIONED BY SPEC (b, d38, s, day, ts, bin)",
    "PARTITIONED BY SPEC (bucket(7, l), bucket(5, d9), bucket(3, s), truncate(10, i), year(day), hour(ts))",
]


@pytest.mark.slow
@pytest.mark.parametrize("spec", SPECS)
def test_every_type_is_read_and_found_by_its_bounds(sql, forage, spark, readers, spec):
    from pyiceberg.expressions import EqualTo

    expected = fill_with_every_type(sql, spec)
    assert_all_give(readers(), expected)
    assert_all_give(readers("s IS NULL"), expected[3:])
    location = metadata_location(forage, "t")
    for position, (name, (kind, cases)) in enumerate(COLUMNS.items(), 1):
        for _, value in cases:
            if value == math.inf:
                continue
            ids = [row[0] for row in expected if row[position] == value]
            for_spark, for_duckdb, plain = literals(kind, value)
            found = {
                "Spark": spark(f"SELECT id FROM t WHERE {name} = {for_spark}"),
                "DuckDB": duckdb_rows(location, f"{name} = {for_duckdb}", "id"),
                "PyIceberg": pyiceberg_rows(location, EqualTo(name, plain)),
            }
            assert_all_give({k: sorted(row[0] for row in v) for k, v in found.items()}, ids)


def test_bounds_are_true_and_short(sql, forage, shanghai):
    sql(
        f"""CREATE TABLE t (d DOUBLE, s STRING, top STRING, hidden INT) STORED BY ICEBERG
            TBLPROPERTIES ('write.metadata.metrics.column.hidden'='none');
            INSERT INTO t VALUES (CAST('NaN' AS DOUBLE), '{LONG}', '{chr(0x10FFFF) * 17}', 1),
                                 (2, '{"a" * 20}', NULL, 2), (NULL, NULL, NULL, 3)"""
    )
    (task,) = pyiceberg_table(metadata_location(forage, "t")).scan().plan_files()
    file = task.file
    assert (dict(file.null_value_counts), dict(file.nan_value_counts)) == (
        {1: 1, 2: 1, 3: 2},
        {1: 1},
    )
    assert (file.lower_bounds[2], file.upper_bounds[2]) == (b"a" * 16, b"z" * 14 + b"{")
    assert file.lower_bounds[1] == file.upper_bounds[1]
    assert set(file.upper_bounds) == {1, 2}


def test_changed_rows_and_columns_are_read(sql, readers):
    sql(
        """CREATE TABLE t (id INT, v STRING, gone INT, at TIMESTAMP) PARTITIONED BY SPEC (day(at)) STORED BY ICEBERG;
           INSERT INTO t SELECT pos, concat('v', pos), pos, from_unixtime(pos % 2 * 86400)
           FROM (SELECT posexplode(split(space(9), ' '))) numbers;
           DELETE FROM t WHERE id IN (1, 2); UPDATE t SET v = 'new' WHERE id = 3;
           ALTER TABLE t CHANGE id id BIGINT; ALTER TABLE t CHANGE v name STRING;
           ALTER TABLE t DROP COLUMN gone; ALTER TABLE t ADD COLUMNS (gone STRING);
           ALTER TABLE t SET PARTITION SPEC (bucket(2, id));
           MERGE INTO t USING (SELECT stack(3, 4, 5, 5000000000) AS id) s ON t.id = s.id
           WHEN MATCHED AND s.id = 4 THEN DELETE WHEN MATCHED THEN UPDATE SET gone = 'back'
           WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"""
    )
    expected = [
        (
            i,
            "new" if i == 3 else f"v{i}",
            datetime(1970, 1, 1 + i % 2, 8),
            "back" if i == 5 else None,
        )
        for i in (0, 3, 5, 6, 7, 8, 9)
    ] + [(5_000_000_000, None, None, None)]
    assert_all_give(readers(), expected)
    assert_all_give(readers("id >= 3 AND id < 6"), expected[1:3])
    assert_all_give(readers("name = 'v3'"), [])
    assert_all_give(readers("gone IS NOT NULL"), expected[2:3])


@pytest.mark.slow
def test_forage_writes_the_types_that_only_others_declare(sql, spark, readers):
    spark(
        "CREATE TABLE t (id INT NOT NULL, at TIMESTAMP, s STRUCT<at:TIMESTAMP>) USING iceberg PARTITIONED BY (days(at))"
    )
    times = [datetime(1899, 1, 1), datetime(1988, 7, 1, 0, 30), datetime(2024, 3, 1, 7, 59, 59)]
    for i, at in enumerate(times):
        sql(f"INSERT INTO t SELECT {i}, '{at}', named_struct('at', CAST('{at}' AS TIMESTAMP))")
    assert spark("SELECT * FROM t ORDER BY id") == [
        (i, at, {"at": at}) for i, at in enumerate(times)
    ]
    assert spark(f"SELECT id FROM t WHERE at = '{times[2]}'") == [(2,)]
    assert "row 1, column id: the table requires id" in sql.error(
        "INSERT INTO t (at) VALUES (NULL)"
    )
    assert "clocks skip" in sql.error("INSERT INTO t (id, at) VALUES (9, '1988-04-17 02:30:00')")


def test_times_uuids_and_fixed_bytes_are_checked(sql, pyiceberg):
    import uuid
    from datetime import time

    from pyiceberg import types
    from pyiceberg.schema import Schema

    kinds = {"t": types.TimeType(), "u": types.UUIDType(), "x": types.FixedType(2)}
    fields = [types.NestedField(i, name, kind) for i, (name, kind) in enumerate(kinds.items(), 1)]
    table = pyiceberg.create_table("default.t", Schema(*fields))
    key = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
    sql(f"INSERT INTO t VALUES ('23:59:59.000001', '{key}', unhex('0102'))")
    assert pyiceberg_rows(table.refresh().metadata_location) == [
        (time(23, 59, 59, 1), key, b"\1\2")
    ]
    assert "not a time of day" in sql.error("INSERT INTO t (t) VALUES ('25:00:00')")
    assert "not a UUID" in sql.error("INSERT INTO t (u) VALUES ('f79c')")
    assert "2 bytes" in sql.error("INSERT INTO t (x) VALUES ('abc')")


@pytest.mark.slow
def test_only_format_2_is_written(sql, spark):
    for version in (1, 3):
        spark(
            f"CREATE TABLE v{version} (id INT) USING iceberg TBLPROPERTIES ('format-version'='{version}')",
            f"INSERT INTO v{version} VALUES (1), (2)",
        )
        assert f"format {version} is not supported" in sql.error(
            f"INSERT INTO v{version} VALUES (3)"
        )
    sql(
        "ALTER TABLE v1 SET TBLPROPERTIES ('format-version'='2'); UPDATE v1 SET id = 3 WHERE id = 1"
    )
    assert spark("SELECT * FROM v1 ORDER BY id") == [(2,), (3,)]


@pytest.mark.slow
def test_spark_goes_on_from_forages_commits(sql, spark):
    sql(
        """CREATE TABLE t (id INT, v STRING) PARTITIONED BY SPEC (truncate(10, id)) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (11, 'd'); DELETE FROM t WHERE id IN (1, 11)"""
    )
    spark(
        "UPDATE t SET v = 'spark' WHERE id = 2",
        "CALL system.rewrite_data_files(table => 't', options => map('rewrite-all', 'true'))",
        "CALL system.expire_snapshots('t', TIMESTAMP '2100-01-01 00:00:00')",
    )
    assert sql.lines("UPDATE t SET id = 4 WHERE id = 3; SELECT * FROM t ORDER BY id") == [
        "2\tspark",
        "4\tc",
    ]
    assert spark("SELECT * FROM t ORDER BY id") == [(2, "spark"), (4, "c")]
