"""Sqoop's exports."""

import gzip
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqoop_support import HIVE_NULLS, PEOPLE_TEXT, sqoop_fixture  # noqa: F401

WAREHOUSE = "/user/hive/warehouse"
COPY = "--table copy --export-dir"
INPUT_NULLS = [word.replace("--", "--input-") for word in HIVE_NULLS]


@pytest.fixture(autouse=True)
def copy(sqoop):
    """The table `copy`, and a function that takes its rows."""
    sqoop.db.sql("CREATE TABLE copy (k INT PRIMARY KEY, who VARCHAR(20), day DATE)")

    def take():
        rows = sqoop.db.sql("SELECT * FROM copy ORDER BY k")
        sqoop.db.sql("DELETE FROM copy")
        return rows

    return take


def test_fields_go_by_position(sqoop, db, copy):
    people = db.sql("SELECT * FROM people")
    lines = PEOPLE_TEXT.splitlines()
    sqoop.put("/in/a.txt", f"\ufeff{lines[0]}\r\n\r\n{lines[1]}")
    sqoop.put("/in/b.gz", gzip.compress(lines[2].encode()))
    sqoop.put("/in/_logs/x", "no rows")
    log = sqoop("export", f"{COPY} /in -m 4 --batch --direct --validate").stderr
    assert "INFO mapreduce.ExportJobBase: Exported 3 records." in log
    assert "successfully validated" in log
    assert copy() == people
    sqoop("export", f"{COPY} /in/*.txt")
    assert copy() == people[:2]
    sqoop.put("/two", "x|7\n")
    sqoop("export", f"{COPY} /two --fields-terminated-by | --columns", "WHO, k")
    assert copy() == [(7, "x", None)]
    assert "does not exist" in sqoop.refuses("export", f"{COPY} /nowhere")
    assert "does not exist" in sqoop.refuses("export", "--table nothing --export-dir /in")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"2,b", "--input-fields-terminated-by"),
        (b"2,b,null,more", "--columns"),
        (b"2,\\N,null", "--input-null-string"),
        (b"2.5,b,null", "2.5"),
        (b"2,b,2024-02-30", "2024-02-30"),
        (b"2,\xff,null", "not UTF-8"),
        (b"1,b,null", "Duplicate"),
    ],
)
def test_a_bad_record_changes_nothing(sqoop, copy, line, message):
    sqoop.put("/in/a", b"1,a,null\n" + line)
    assert message in sqoop.refuses("export", f"{COPY} /in")
    assert copy() == []


def test_null_markers(sqoop, copy):
    sqoop.put("/a", "1,,\n2,null,null\n")
    sqoop("export", f"{COPY} /a", *HIVE_NULLS)
    assert copy() == [(1, "", None), (2, None, None)]
    sqoop.put("/b", "1,\\N,\\N\n2,null,\n")
    sqoop("export", f"{COPY} /b --input-escaped-by \\", *INPUT_NULLS)
    assert copy() == [(1, None, None), (2, "null", None)]


@pytest.mark.every_server
@pytest.mark.parametrize(
    "flags", ["--escaped-by \\", "--mysql-delimiters", '--enclosed-by " --escaped-by "', "parquet"]
)
def test_export_reads_what_import_wrote(sqoop, db, flags):
    db.sql(
        r"""CREATE TABLE t (s TEXT, b VARBINARY(9), f TINYINT(1), o BIT(1), d DOUBLE, g FLOAT,
              n DECIMAL(9,2), w DATETIME(6), m TIME, y YEAR, u BIGINT UNSIGNED);
            INSERT INTO t VALUES ('a,\r\n"\\''', X'00ff', 1, 1, 1e7, 1.1, 1.5,
              '2024-01-02 03:04:05.000006', '30:00:00', 2024, 18446744073709551615),
              ('', '', 0, 0, 1e-4, 0, 0, '2024-01-02', '00:00:00', 1999, 0);
            INSERT INTO t VALUES (); CREATE TABLE back LIKE t"""
    )
    is_text = flags != "parquet"
    sqoop("import", f"--table t -m 1 --target-dir /t {flags if is_text else '--as-parquetfile'}")
    sqoop("export", f"--table back --export-dir /t {flags if is_text else ''}")
    assert db.sql("SELECT * FROM back") == db.sql("SELECT * FROM t")


@pytest.mark.parametrize("stored", ["TEXTFILE", "PARQUET", "ORC"])
def test_a_tables_folder_is_read_as_the_table(sqoop, copy, stored):
    sqoop.hive(
        rf"""CREATE TABLE h (a INT, b STRING, c DATE) STORED AS {stored};
             INSERT INTO h VALUES (1, 'null', '2024-01-02'), (2, 'x\n\\N', NULL), (3, NULL, NULL)"""
    )
    rows = [(1, "null", date(2024, 1, 2)), (2, "x\n\\N", None), (3, None, None)]
    sqoop("export", f"{COPY} {WAREHOUSE}/h")
    assert copy() == rows
    sqoop("export", rf"{COPY} {WAREHOUSE}/h/000000_0 --input-fields-terminated-by \t")
    assert copy() == rows
    assert "--columns" in sqoop.refuses("export", f"{COPY} {WAREHOUSE}/h --columns k")


def test_files_that_differ_from_their_table(sqoop, copy):
    sqoop.hive("CREATE TABLE h (a INT, b STRING, c STRING)")
    sqoop.put(f"{WAREHOUSE}/h/loaded", "1,a,null\n")
    assert "1 field" in sqoop.refuses("export", f"{COPY} {WAREHOUSE}/h")
    sqoop("export", f"{COPY} {WAREHOUSE}/h --input-fields-terminated-by ,")
    assert copy() == [(1, "a", None)]


def test_partition_values_fill_further_columns(sqoop, db, copy):
    sqoop.hive(
        """CREATE TABLE p (a INT, b STRING) PARTITIONED BY (day STRING);
           INSERT INTO p PARTITION (day) VALUES (1, 'a', '2024-01-02'), (2, 'b', NULL)"""
    )
    rows = [(1, "a", date(2024, 1, 2)), (2, "b", None)]
    sqoop("export", f"{COPY} {WAREHOUSE}/p")
    assert copy() == rows
    sqoop("export", f"{COPY} {WAREHOUSE}/p/day=2024-01-02")
    assert copy() == rows[:1]
    db.sql("ALTER TABLE copy RENAME COLUMN day TO other")
    assert "--columns" in sqoop.refuses("export", f"{COPY} {WAREHOUSE}/p/day=2024-01-02")
    db.sql("ALTER TABLE copy DROP other")
    assert "--columns" in sqoop.refuses("export", f"{COPY} {WAREHOUSE}/p")
    sqoop("export", f"{COPY} {WAREHOUSE}/p/*")
    assert copy() == [(1, "a"), (2, "b")]


def test_hcatalog_goes_by_name(sqoop, copy):
    sqoop.hive(
        """CREATE TABLE p (who STRING, extra INT, k INT) PARTITIONED BY (day STRING) STORED AS ORC;
           INSERT INTO p PARTITION (day) VALUES ('a', 0, 1, '2024-01-02'), ('b', 0, 2, '2024-01-03')"""
    )
    flags = (
        "--hcatalog-table p --hcatalog-partition-keys day --hcatalog-partition-values 2024-01-03"
    )
    sqoop("export", f"--table copy {flags}")
    assert copy() == [(2, "b", date(2024, 1, 3))]
    assert "no column 'id'" in sqoop.refuses("export", f"--table people {flags}")


def test_updates(sqoop, db, copy):
    sqoop.put("/in", "1,first,null\n2,new,null\n1,last,null\n")
    db.sql("INSERT INTO copy VALUES (1, 'old', NULL)")
    assert "matched no row" in sqoop("export", f"{COPY} /in --update-key k").stderr
    assert db.sql("SELECT k, who FROM copy") == [(1, "last")]
    upsert = f"{COPY} /in --update-mode allowinsert --update-key"
    assert "unique" in sqoop.refuses("export", upsert, "who").lower()
    sqoop("export", upsert, "k")
    assert copy() == [(1, "last", None), (2, "new", None)]


def test_staging_table(sqoop, db, copy):
    sqoop.put("/in", "1,a,null\n")
    db.sql("CREATE TABLE stage AS SELECT * FROM people")
    flags = f"{COPY} /in --staging-table stage"
    assert "stage" in sqoop.refuses("export", flags)
    sqoop("export", flags, "--clear-staging-table")
    assert copy() == [(1, "a", None)]
    assert db.sql("SELECT * FROM stage") == []


def test_a_column_mapped_to_string_is_text(sqoop, db):
    db.sql("CREATE TABLE t (b VARBINARY(9), d DATE)")
    sqoop.put("/in", "12,\\N\n")
    flags = r"--table t --export-dir /in --input-null-string \\N"
    sqoop("export", flags, "--map-column-java", "B=String,d=String")
    assert db.sql("SELECT * FROM t") == [(b"12", None)]


@pytest.mark.parametrize(
    "table",
    [
        "",
        "(id INT, a STRING, b STRING, day BIGINT, at BIGINT, clock BIGINT) STORED AS PARQUET",
        "(id INT, b STRING, a STRING, at BIGINT, day BIGINT, clock BIGINT) STORED AS PARQUET",
        "(id INT, a STRING, b STRING, day DATE, at TIMESTAMP, clock STRING) STORED AS PARQUET",
        "(id INT, a STRING) STORED AS PARQUET",
        "(line STRING)",
        "(id INT, a STRING, b STRING, day BIGINT, at BIGINT, clock BIGINT) "
        "PARTITIONED BY (dt STRING) STORED AS PARQUET",
    ],
)
def test_sqoops_parquet_goes_back_whatever_table_lies_over_it(sqoop, db, table):
    db.sql("CREATE TABLE t (id INT, a TEXT, b TEXT, day DATE, at DATETIME(3), clock TIME)")
    (sqoop.files / "p/dt=1").mkdir(parents=True)
    millis = {"day": [1615737600000], "at": [1615748645678], "clock": [-17755000]}
    rows = pa.table({"id": pa.array([1], pa.int32()), "a": ["a"], "b": ["b"]} | millis)
    pq.write_table(rows, sqoop.files / "p/dt=1/x.parquet")
    if table:
        sqoop.hive(f"CREATE EXTERNAL TABLE p {table} LOCATION '/p'")
    sqoop("export", "--table t --export-dir /p/dt=1", env={"FORAGE_TIMEZONE": "Asia/Shanghai"})
    assert db.sql("SELECT CONCAT_WS('|', id, a, b, day, at, clock) FROM t")[0][0] == (
        "1|a|b|2021-03-15|2021-03-15 03:04:05.678|03:04:05"
    )


def test_a_failed_validation_changes_nothing(sqoop, copy):
    sqoop.put("/in", PEOPLE_TEXT)
    sqoop.db.sql("INSERT INTO copy (k) VALUES (9); CREATE TABLE stage LIKE copy")
    assert "the table would have 4" in sqoop.refuses("export", f"{COPY} /in --validate")
    sqoop("export", f"{COPY} /in --validate --staging-table stage")
    assert [row[0] for row in copy()] == [1, 2, 3, 9]
