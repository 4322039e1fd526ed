"""Every value arrives exactly, or the import stops and names it."""

from datetime import date, datetime
from decimal import Decimal

import pytest
from every_type import COLUMNS, create_every_type
from table_reader import read_table

pytestmark = pytest.mark.every_server


@pytest.mark.parametrize("file_format", ["text", "parquet", "orc"])
def test_every_type_arrives_exactly(forage, db, file_format):
    rows = create_every_type(db)
    forage.run(
        "import", db.url("every_type"), "t", "--format", file_format, env={"TZ": "America/Lima"}
    )
    types = [column["type"] for column in forage.json("describe", "t")["columns"]]
    assert types == ["int", *(column[1] for column in COLUMNS)]
    assert read_table(forage, "t") == rows


@pytest.mark.parametrize("file_format", ["text", "parquet"])
def test_years_1_to_9999(forage, db, file_format):
    db.sql("""CREATE TABLE t (d DATE, ts DATETIME(6));
              INSERT INTO t VALUES ('0001-01-01', '0001-01-01 00:00:00.000001'),
                ('1582-10-10', '1969-12-31 23:59:59.5'), ('9999-12-31', '9999-12-31 23:59:59.999999')""")
    forage.run("import", db.url("t"), "t", "--format", file_format)
    assert read_table(forage, "t") == [
        (date.min, datetime(1, 1, 1, 0, 0, 0, 1)),
        (date(1582, 10, 10), datetime(1969, 12, 31, 23, 59, 59, 500000)),
        (date.max, datetime.max),
    ]


def test_orc_refuses_the_second_that_it_cannot_hold(forage, db):
    db.sql("CREATE TABLE t (ts DATETIME(6)); INSERT INTO t VALUES ('1969-12-31 23:59:59.5')")
    assert "row 1, column ts" in forage.refuses("import", db.url("t"), "t", "--format", "orc")


def test_zero_dates_become_null_and_are_counted(forage, db):
    db.sql("""CREATE TABLE t (id INT, d DATE, ts TIMESTAMP NULL);
              INSERT INTO t VALUES (1, '0000-00-00', 0), (2, 0, NULL)""")
    summary = forage.json("import", db.url("t"), "t")
    assert summary["zero_dates"] == 3
    assert "2 zero dates in column d became NULL." in summary["notes"]
    assert read_table(forage, "t") == [(1, None, None), (2, None, None)]


@pytest.mark.parametrize("value", ["2020-00-15", "2020-02-30", "0000-01-01"])
def test_impossible_dates_are_refused(forage, db, value):
    db.sql(f"""SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t (d DATE);
               INSERT INTO t VALUES ('2020-01-01'), ('{value}')""")
    assert f"row 2, column d: '{value}'" in forage.refuses("import", db.url("t"), "t")
    assert forage.json("tables") == []


def test_text_with_no_unicode_meaning_is_refused(forage, db):
    db.sql("CREATE TABLE t (s TEXT CHARSET gbk); INSERT INTO t VALUES ('a'), (X'AAA1')")
    assert "row 2, column s" in forage.refuses("import", db.url("t"), "t")


def test_generated_and_invisible_columns_arrive(forage, db):
    invisible = "" if db.server.version == "5.7" else "INVISIBLE"
    db.sql(f"""CREATE TABLE t (a INT COMMENT '甲', b INT AS (a * 2), c INT {invisible});
               INSERT INTO t (a, c) VALUES (1, 3)""")
    forage.run("import", db.url("t"), "t")
    assert read_table(forage, "t") == [(1, 2, 3)]
    assert forage.json("describe", "t")["columns"][0]["comment"] == "甲"


def test_computed_columns_of_a_query(forage, db):
    db.sql("""CREATE TABLE t (k INT, b BIT(9), n DECIMAL(5,2));
              INSERT INTO t VALUES (1, 305, 1.5), (1, 49, 2)""")
    for number, grouping in enumerate(["", "GROUP BY k"]):
        query = (
            f"SELECT MAX(b) b, MIN(b) c, SUM(n) s, AVG(n) a, NULL z, COUNT(*) FROM t {grouping};"
        )
        forage.run("import", db.url(), f"t{number}", "--query", query)
        assert read_table(forage, f"t{number}") == [
            (305, 49, Decimal("3.5"), Decimal("1.75"), None, 2)
        ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT b FROM t UNION ALL SELECT b FROM t WHERE 0",
        "SELECT b FROM (SELECT MAX(b) b FROM t) x",
        "SELECT COALESCE(b, b) b FROM t",
        "SELECT IF(1, b, NULL) b FROM t",
        "SELECT IFNULL(b, b) b FROM t",
        "SELECT (SELECT b FROM t) b",
        "SELECT DISTINCT b FROM t",
    ],
)
def test_bits_that_pass_through_an_expression(forage, db, query):
    db.sql("CREATE TABLE t (b BIT(9)); INSERT INTO t VALUES (49)")
    forage.run("import", db.url(), "t", "--query", query)
    assert read_table(forage, "t") == [(49,)]


def test_computed_bits_that_could_be_digits(forage, db):
    db.sql("""CREATE TABLE t (b BIT(8)); INSERT INTO t VALUES (5);
              CREATE VIEW v AS SELECT COALESCE(b, b) b FROM t""")
    forage.run("import", db.url("v"), "v")
    assert read_table(forage, "v") == [(5,)]
    for name, query in [("a", "SELECT COALESCE(b, b) b FROM t"), ("b", "SELECT b FROM v")]:
        result = forage.run("import", db.url(), name, "--query", query, code=None)
        assert "AS UNSIGNED" in result.stderr or read_table(forage, name) == [(5,)]


def test_time_zone_changes_timestamps_only(forage, db):
    db.sql("""CREATE TABLE t (ts TIMESTAMP NULL, dt DATETIME);
              INSERT INTO t VALUES ('2021-01-01 08:00', '2021-01-01 08:00')""")
    forage.run("import", db.url("t"), "t", "--time-zone", "UTC")
    assert read_table(forage, "t") == [(datetime(2021, 1, 1), datetime(2021, 1, 1, 8))]


def test_a_row_larger_than_one_packet(forage, db):
    db.sql("CREATE TABLE t (b LONGBLOB); INSERT INTO t VALUES (REPEAT('ab', 9000000))")
    forage.run("import", db.url("t"), "t")
    assert read_table(forage, "t") == [(b"ab" * 9000000,)]
