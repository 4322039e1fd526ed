"""forage reads the Iceberg tables that Spark and PyIceberg write."""

import json
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, time
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from iceberg_support import metadata_location


def shown(value):
    """As forage prints a plain value."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.microsecond:
        return str(value).rstrip("0")
    return "NULL" if value is None else str(value)


def assert_alike(spark, sql, queries):
    """Both programs give the same rows. Each runs all the queries in one go."""
    numbered = [f"SELECT {n}, q.* FROM ({query}) q" for n, query in enumerate(queries)]
    theirs = sorted("\t".join(map(shown, row)) for row in spark(" UNION ALL ".join(numbered)))
    assert theirs
    assert sorted(sql.lines(";".join(numbered))) == theirs


def scan_line(sql, query):
    return sql.lines("EXPLAIN " + query)[0]


@pytest.mark.parametrize("version", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3))])
def test_every_type_that_spark_writes(spark, sql, version):
    spark(
        f"""CREATE TABLE t (id int, b boolean, l bigint, f float, r double, m decimal(9,2),
              w decimal(38,10), d date, z timestamp, n timestamp_ntz, s string, y binary,
              a array<timestamp>, p map<string, struct<k: int, v: array<date>>>)
            TBLPROPERTIES ('format-version' = '{version}')""",
        """INSERT INTO t VALUES
           (1, true, -9223372036854775808, 1.5, double('NaN'), -0.05, 1234567890123456789012345678.0123456789,
            date '0001-01-01', timestamp '1500-02-28 01:02:03.000004',
            timestamp_ntz '9999-12-31 23:59:59.999999', '中文', x'4142',
            array(timestamp '1988-07-01 12:00:00', null), map('k', named_struct('k', 1, 'v', array(date '1582-10-01')))),
           (2, false, 0, -0.0F, 1e300, 0, 0, date '2024-02-29', timestamp '1988-07-01 12:00:00',
            timestamp_ntz '1969-12-31 23:59:59.5', '', x'', array(), map('k', null)),
           (3, null, null, null, null, null, null, null, null, null, null, null, null, null)""",
    )
    plain = [
        "1|true|-9223372036854775808|1.5|NaN|-0.05|1234567890123456789012345678.0123456789|0001-01-01"
        "|1500-02-28 01:02:03.000004|9999-12-31 23:59:59.999999|中文|AB",
        "2|false|0|-0.0|1.0E300|0.00|0.0000000000|2024-02-29|1988-07-01 12:00:00|1969-12-31 23:59:59.5||",
        "3" + "|NULL" * 11,
    ]
    nested = [
        '["1988-07-01 12:00:00",null]|{"k":{"k":1,"v":["1582-10-01"]}}',
        '[]|{"k":null}',
        "NULL|NULL",
    ]
    direct = "SELECT id, b, l, f, r, m, w, d, z, n, s, y FROM t ORDER BY id"
    assert "DuckDB's Parquet reader" in scan_line(sql, direct)
    found = sql(f"{direct}; SELECT * FROM t ORDER BY id").replace("\t", "|").splitlines()
    assert found == plain + [f"{left}|{right}" for left, right in zip(plain, nested, strict=True)]


def test_the_types_that_only_pyiceberg_writes(pyiceberg, sql):
    from pyiceberg import types
    from pyiceberg.schema import Schema

    kinds = [types.TimeType(), types.UUIDType(), types.FixedType(2), types.TimestamptzType()]
    fields = [types.NestedField(i + 1, f"C{i}", kind) for i, kind in enumerate(kinds)]
    pyiceberg.create_namespace_if_not_exists("default")
    table = pyiceberg.create_table("default.t", Schema(*fields))
    key = uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
    columns = [[time(1, 2, 3, 400)], [key.bytes], [b"ab"], [datetime(2024, 1, 1, tzinfo=UTC)]]
    table.append(pyarrow.table(columns, schema=table.schema().as_arrow()))
    expected = f"01:02:03.000400\t{key}\tab\t2024-01-01 08:00:00"
    assert sql.lines(f"SELECT * FROM t WHERE c0 < '02' AND c1 = '{key}'") == [expected]
    query = "SELECT c3 FROM t WHERE c3 = '2024-01-01 08:00:00'"
    assert "DuckDB's Parquet reader" in scan_line(sql, query)
    assert sql.lines(query) == ["2024-01-01 08:00:00"]
    sql.forage.env["TZ"] = "America/New_York"
    assert sql.lines(f"{query}; SELECT c3 FROM t WHERE year(c3) = 2023") == ["2023-12-31 19:00:00"]


def test_the_types_of_format_3(forage, shanghai, sql):
    """Neither Spark 3.5 nor PyIceberg writes them, so this edits a table's files itself."""
    sql(
        """CREATE TABLE t (n timestamp, z timestamp, u int, v int, d date) STORED BY ICEBERG;
           INSERT INTO t VALUES (null, null, null, null, null)"""
    )
    file = Path(metadata_location(forage, "t").removeprefix("file://"))
    metadata = json.loads(file.read_text()) | {"format-version": 3, "next-row-id": 0}
    kinds = ["timestamp_ns", "timestamptz_ns", "unknown", "variant", "timestamp"]
    for field, kind in zip(metadata["schemas"][0]["fields"], kinds, strict=True):
        field["type"] = kind
    file.write_text(json.dumps(metadata))
    assert "columns have changed since the catalog read it" in sql.error("SELECT u FROM t")
    file = file.rename(file.with_name("00009-new.metadata.json"))
    with closing(sqlite3.connect(forage.home / "catalog.db", autocommit=True)) as catalog:
        catalog.execute("UPDATE iceberg_tables SET metadata_location = ?", [f"file://{file}"])
    stored = {1: pyarrow.timestamp("ns"), 2: pyarrow.timestamp("ns", "UTC"), 5: pyarrow.date32()}
    schema = pyarrow.schema(
        pyarrow.field(f"f{id}", kind, metadata={"PARQUET:field_id": str(id)})
        for id, kind in stored.items()
    )
    (data,) = sql.warehouse.rglob("*.parquet")
    data.unlink()
    pyarrow.parquet.write_table(pyarrow.table([[-1], [1], [2]], schema=schema), data)
    assert sql("SELECT n, z, u, d FROM t") == (
        "1969-12-31 23:59:59.999999999\t1970-01-01 08:00:00.000000001\tNULL\t1970-01-03 00:00:00\n"
    )
    for query in ["SELECT * FROM t", "SELECT count(*) FROM t WHERE v IS NULL"]:
        assert "column v: Iceberg's type variant is not supported" in sql.error(query)


@pytest.mark.slow
def test_files_without_field_ids(spark, sql, tmp_path):
    """As a converted Hive table has them: with INT96 times, and the partition only in the path."""
    (tmp_path / "old/city=x").mkdir(parents=True)
    rows = {"id": [1], "at": [datetime(9999, 12, 31)], "pair": [{"a": 1, "b": "two"}]}
    pyarrow.parquet.write_table(
        pyarrow.table(rows), tmp_path / "old/city=x/0.parquet", use_deprecated_int96_timestamps=True
    )
    spark(
        """CREATE TABLE t (id bigint, at timestamp_ntz, pair struct<a: bigint, b: string>, city string)
           PARTITIONED BY (city)""",
        f"CALL system.add_files('default.t', '`parquet`.`{tmp_path}/old`')",
        "ALTER TABLE t RENAME COLUMN id TO key",
        "ALTER TABLE t RENAME COLUMN pair.b TO c",
    )
    assert sql("SELECT * FROM t; SELECT key, city FROM t") == (
        '1\t9999-12-31 00:00:00\t{"a":1,"c":"two"}\tx\n1\tx\n'
    )


ROWS = """SELECT cast(id AS int) id, concat('n', id % 7) name, cast(id / 4 AS decimal(6,2)) price,
                 timestamp '2024-01-01 00:00:00' + make_dt_interval(0, cast(id * 9 AS int)) at
          FROM range({}, {})"""
CONDITIONS = [
    "true",
    "id IN (3, 120, 250)",
    "at >= '2024-02-01' AND at < '2024-03-01'",
    "to_date(at) = '2024-01-04' OR name = 'n3'",
    "name LIKE 'n1%' AND price NOT BETWEEN 10 AND 50.5",
]


@pytest.mark.slow
def test_changed_schemas_and_specs(spark, sql):
    spark(
        """CREATE TABLE t (id int, name string, price decimal(6,2), at timestamp, gone int,
                           part struct<a: int, b: string>) PARTITIONED BY (months(at))""",
        f"INSERT INTO t SELECT *, 1, if(id = 3, null, struct(id, name)) FROM ({ROWS.format(0, 100)})",
        "ALTER TABLE t DROP COLUMNS gone, part.a",
        "ALTER TABLE t ADD COLUMNS gone int, part.a bigint",
        "ALTER TABLE t ALTER COLUMN id TYPE bigint",
        "ALTER TABLE t ALTER COLUMN price TYPE decimal(20,2)",
        "ALTER TABLE t REPLACE PARTITION FIELD months(at) WITH bucket(4, id)",
        f"INSERT INTO t SELECT *, struct(name, id), 2 FROM ({ROWS.format(100, 200)})",
        "ALTER TABLE t DROP PARTITION FIELD bucket(4, id)",
        "ALTER TABLE t ADD PARTITION FIELD name",
        "ALTER TABLE t RENAME COLUMN gone TO back",
        "ALTER TABLE t DROP COLUMN part.b",
        f"INSERT INTO t SELECT *, struct(id), 3 FROM ({ROWS.format(200, 300)})",
    )
    plain = "SELECT id, name, price, at, back FROM t WHERE "
    assert_alike(spark, sql, [plain + where for where in [*CONDITIONS, "back IS NULL"]])
    nested = "SELECT id, part IS NULL, part.a FROM t WHERE id < 5 OR id % 50 = 0 ORDER BY id"
    assert sql.lines(nested) == [
        *(f"{n}\t{shown(n == 3)}\tNULL" for n in [0, 1, 2, 3, 4, 50]),
        *(f"{n}\tfalse\t{n}" for n in [100, 150, 200, 250]),
    ]
    line = scan_line(sql, plain + "id = 120")
    assert line.startswith("scan_0 reads default.t: 1 file, ")
    assert line.endswith("13 files skipped, with DuckDB's Parquet reader")


EQUALITY_DELETE = """
t = table("t")
keys = t.schema().select(array(jvm.String, {columns}))
partition = None
if {partition!r}:
    partition = iceberg.data.GenericRecord.create(t.spec().partitionType())
    partition.set(0, {partition!r})
ids = array(jvm.int, [field.fieldId() for field in keys.columns()])
factory = iceberg.data.GenericAppenderFactory(t.schema(), t.spec(), ids, keys, None)
file = iceberg.io.OutputFileFactory.builderFor(t, 0, 0).build().newOutputFile()
writer = factory.newEqDeleteWriter(file, iceberg.FileFormat.PARQUET, partition)
for row in {rows}:
    record = iceberg.data.GenericRecord.create(keys)
    for name, value in zip({columns}, row):
        record.setField(name, value)
    writer.write(record)
writer.close()
t.newRowDelta().addDeletes(writer.toDeleteFile()).commit()
"""


@pytest.mark.slow
def test_deletes_of_every_kind(spark, sql):
    def delete_equal(columns, rows, partition=None):
        spark.python(EQUALITY_DELETE.format(columns=columns, rows=rows, partition=partition))

    def check(conditions):
        queries = [f"SELECT id, name, price, at FROM t WHERE {where}" for where in conditions]
        assert "DuckDB's Parquet reader" in scan_line(sql, queries[0])
        assert_alike(spark, sql, queries)
        # These take forage's own reader, and the second opens no data file that it need not.
        counts = ["SELECT max(size(tags)), sum(id) FROM t", "SELECT 0, count(*) FROM t"]
        assert_alike(spark, sql, counts)

    def insert(start, end):
        spark(
            f"INSERT INTO t SELECT *, array(1), nullif(id % 9, 0) FROM ({ROWS.format(start, end)})"
        )

    spark(
        """CREATE TABLE t (id int, name string, price decimal(6,2), at timestamp, tags array<int>, k int)
           TBLPROPERTIES ('write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read',
                          'write.delete.granularity' = 'partition')"""
    )
    insert(0, 100)
    insert(100, 200)
    spark("DELETE FROM t WHERE id % 10 = 1")
    delete_equal(["id"], [[5], [120], [250]])
    spark("ALTER TABLE t ADD PARTITION FIELD name")
    insert(200, 300)
    delete_equal(["id"], [[3], [206], [207]], "n3")
    delete_equal(["name", "k"], [["n2", None], ["n2", 4]], "n2")
    insert(205, 210)
    spark("UPDATE t SET price = 0 WHERE id % 25 = 2")
    check(CONDITIONS)
    assert sql(
        "SELECT id, count(*) FROM t WHERE id IN (3, 5, 120, 206, 207, 250) GROUP BY id ORDER BY id"
    ) == ("3\t1\n206\t1\n207\t2\n250\t1\n")

    spark(
        "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')", "DELETE FROM t WHERE id % 4 = 0"
    )
    assert "PUFFIN" in sql("SELECT file_format FROM default.t.files")
    check(CONDITIONS[:2])
    theirs = spark("SELECT _file, _pos, id FROM t")
    for more in ["", ", tags"]:
        ours = sql.lines(f"SELECT INPUT__FILE__NAME, ROW__POSITION, id{more} FROM t")
        assert sorted(line.split("\t")[:3] for line in ours) == sorted(
            list(map(str, row)) for row in theirs
        )

    for vectors in sql.warehouse.rglob("*.puffin"):
        stored = bytearray(vectors.read_bytes())
        stored[30] ^= 1
        vectors.write_bytes(stored)
    assert "a deletion vector is damaged: its checksum is wrong" in sql.error(
        "SELECT sum(id) FROM t"
    )


@pytest.mark.slow
def test_earlier_snapshots_and_metadata_tables(spark, sql):
    spark(
        "CREATE TABLE t (id int, old string) PARTITIONED BY (truncate(10, id))",
        "INSERT INTO t VALUES (1, 'a')",
        "ALTER TABLE t CREATE TAG `First` RETAIN 5 DAYS",
        "ALTER TABLE t CREATE BRANCH side",
        "ALTER TABLE t RENAME COLUMN old TO new",
        "INSERT INTO t VALUES (12, 'b')",
        "INSERT INTO default.t.branch_side VALUES (3, 'c')",
    )
    at, first = spark("SELECT committed_at, snapshot_id FROM default.t.snapshots ORDER BY 1")[0]
    versions = [
        f"t FOR SYSTEM_TIME AS OF '{at}'",
        f"t TIMESTAMP AS OF timestamp '{at}' - interval '1' day + interval '24' hour",
        f"t FOR SYSTEM_VERSION AS OF {first}",
        "t VERSION AS OF 'First'",
        "default.t.tag_first",
    ]
    assert sql(";".join(f"SELECT x.old FROM {v} x WHERE id < 99" for v in versions)) == "a\n" * 5
    assert sql.lines(
        """CREATE VIEW v AS SELECT * FROM t FOR SYSTEM_VERSION AS OF 'side';
           SELECT new FROM v ORDER BY 1;
           SELECT id FROM t EXCEPT SELECT id FROM default.t.branch_side"""
    ) == ["a", "c", "12"]
    for query in [
        "SELECT committed_at, snapshot_id, parent_id, operation, summary['total-records'] FROM default.t.snapshots",
        "SELECT * FROM default.t.history",
        "SELECT * FROM default.t.refs",
        "SELECT content, file_path, f.partition.id_trunc, record_count, value_counts[1] FROM default.t.files f",
        "SELECT p.partition.id_trunc, record_count, file_count, total_data_file_size_in_bytes FROM default.t.partitions p",
    ]:
        assert_alike(spark, sql, [query])


def test_a_version_that_is_not_there_is_refused(sql):
    sql(
        """CREATE TABLE t (id int) STORED BY ICEBERG; INSERT INTO t VALUES (1);
           CREATE TABLE plain (id int); CREATE VIEW v AS SELECT * FROM t"""
    )
    for source, message in {
        "t FOR SYSTEM_TIME AS OF '2001-02-03'": "no snapshot as old as 2001-02-03 00:00:00",
        "t FOR SYSTEM_TIME AS OF 'noon'": "this is not a time",
        "t FOR SYSTEM_TIME AS OF 1700000000": "this is not a time",
        "t FOR SYSTEM_VERSION AS OF 7": "the table has no snapshot 7",
        "t FOR SYSTEM_VERSION AS OF 'mian'": "did you mean 'main'?",
        "default.t.tag_main": "the table has no tag 'main'",
        "default.t.entries": "the metadata table 'entries' is not supported",
        "plain FOR SYSTEM_VERSION AS OF 7": "AS OF needs an Iceberg table",
        "default.plain.snapshots": "the suffix .snapshots needs an Iceberg table",
        "v VERSION AS OF 7": "the view default.v has no snapshots",
    }.items():
        assert message in sql.error(f"SELECT * FROM {source}")


def test_conditions_prune_through_views_and_joins(sql):
    sql(
        """CREATE TABLE t (id int, at timestamp, city string)
             PARTITIONED BY SPEC (day(at), city) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, '2024-01-01 10:00:00', 'a'), (2, '2024-01-02 10:00:00', 'b'),
             (3, current_timestamp, 'b'), (4, null, null);
           CREATE VIEW v AS SELECT id, to_date(at) dt, upper(city) city FROM t"""
    )
    for query, files, rows in [
        ("SELECT id FROM v WHERE dt = '2024-01-02'", [1], ["2"]),
        ("SELECT id FROM v WHERE city = 'B' AND dt >= date_sub(current_date, 1)", [1], ["3"]),
        ("SELECT a.id FROM t a JOIN t b ON a.id = b.id WHERE b.id = 4", [1, 1], ["4"]),
        (
            "SELECT a.id FROM t a LEFT JOIN t b ON a.id = b.id - 1 WHERE b.city = 'b'",
            [2, 2],
            ["1", "2"],
        ),
        (
            "SELECT a.id FROM t a LEFT JOIN t b ON a.id = b.id - 1 WHERE b.city IS NULL",
            [4, 4],
            ["3", "4"],
        ),
    ]:
        lines = sql.lines(f"EXPLAIN {query}")[: len(files)]
        assert [int(line.split(": ")[1].split()[0]) for line in lines] == files, query
        assert sorted(sql.lines(query)) == rows, query


def test_counting_opens_no_data_file(sql):
    sql(
        """CREATE TABLE t (id int) PARTITIONED BY (city string) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b'), (4, 'a'); DELETE FROM t WHERE id = 2"""
    )
    for path in sql.lines("SELECT file_path FROM default.t.files WHERE content = 0"):
        (sql.files / path.removeprefix("file://")).unlink()
    assert sql("SELECT count(*) FROM t; SELECT count(*) FROM t WHERE city = 'a'") == "3\n2\n"
    assert ".parquet" in sql.error("SELECT sum(id) FROM t")


@pytest.mark.parametrize("storage", ["BY ICEBERG", "AS PARQUET"])
def test_a_nan_is_found_beyond_its_files_bounds(sql, storage):
    assert sql.lines(
        f"""CREATE TABLE t STORED {storage} AS SELECT cast(word AS double) r
              FROM (SELECT explode(array('1', 'NaN', '1.5')) word) texts;
            SELECT r FROM t WHERE r > 2; SELECT max(r) FROM t; SELECT count(*) FROM t WHERE r <= 2"""
    ) == ["NaN", "NaN", "2"]
