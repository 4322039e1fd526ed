"""forage verify: what it catches, what it shows, and what it rightly lets pass."""

import pytest
from every_type import COLUMNS, create_every_type
from scan_support import allow_locks, numbers, watching_scans

BY_MONTH = "month=date_format(seen,'yyyyMM')"


@pytest.fixture(params=["PRIMARY KEY", ""], ids=["keyed", "keyless"])
def visits(forage, db, request):
    """3,000 rows on both sides. Row n lies in month 1 + n % 3."""
    db.sql(
        f"""CREATE TABLE t (id INT {request.param}, name VARCHAR(20), body TEXT, seen DATETIME);
            INSERT INTO t SELECT n, IF(n = 9, '', CONCAT('湖', n)), REPEAT('长', n % 100),
                                 '2021-01-15' + INTERVAL n % 3 MONTH FROM {numbers(3000)}"""
    )
    forage.run("import", db.url("t"), "t", "--partition-by", BY_MONTH)
    return db


def differences(forage, db, *flags):
    """The partitions that differ, and each shown row's side, id and changed columns."""
    report = forage.json("verify", db.url("t"), "t", *flags, code=4)
    rows = [
        (row["extra_in"], int(row["values"]["id"]), *row["changed_columns"])
        for row in report["differing_rows"]
    ]
    return [each["partition"] for each in report["differing_partitions"]], rows


def test_equal_sides_agree_in_one_scan(forage, visits):
    with watching_scans(visits) as scans:
        result = forage.run("verify", visits.url("t"), "t")
    assert "agrees with MySQL: 3,000 rows of 5 columns in 3 partitions" in result.stdout
    assert len(scans) == 1
    allow_locks(visits)
    assert forage.run("verify", "t", visits.url("t"), "-q", "--jobs", 3).stdout == ""


def test_each_kind_of_difference_is_found_and_shown(forage, visits):
    def after(change):
        visits.sql(f"CREATE TABLE saved AS SELECT * FROM t; {change}")
        found = differences(forage, visits)
        visits.sql("TRUNCATE t; INSERT INTO t SELECT * FROM saved; DROP TABLE saved")
        return found

    def changed(row, *columns):
        return [("mysql", row), ("table", row, *columns)]

    january, february = "month=202101", "month=202102"
    assert after("UPDATE t SET name = '湘3' WHERE id = 3") == ([january], changed(3, "name"))
    assert after("UPDATE t SET name = NULL WHERE id = 9") == ([january], changed(9, "name"))
    assert after("UPDATE t SET name = '湖3 ' WHERE id = 3") == ([january], changed(3, "name"))
    assert after("UPDATE t SET body = INSERT(body, 99, 1, '短') WHERE id = 99") == (
        [january],
        changed(99, "body"),
    )
    assert after("UPDATE t SET name = CONCAT('湖', 9 - id) WHERE id IN (3, 6)") == (
        [january],
        changed(3, "name") + changed(6, "name"),
    )
    assert after("UPDATE t SET seen = '2021-02-15' WHERE id = 3") == (
        [january, february],
        changed(3, "seen", "month"),
    )
    assert after("DELETE FROM t WHERE id = 4") == ([february], [("table", 4)])
    assert after("INSERT INTO t VALUES (-1, 'new', '', NULL)") == (
        ["month=__HIVE_DEFAULT_PARTITION__"],
        [("mysql", -1)],
    )


def test_doubled_rows_do_not_cancel_out(forage, db):
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (1), (3)")
    forage.run("import", db.url("t"), "t")
    db.sql("UPDATE t SET id = 2 WHERE id = 1")
    output = forage.run("verify", db.url("t"), "t", code=4).stdout
    assert [line.split() for line in output.splitlines()[-2:]] == [
        ["table", "x2", "1"],
        ["MySQL", "x2", "2"],
    ]


def test_when_all_rows_differ_a_few_true_ones_are_shown(forage, visits):
    visits.sql("UPDATE t SET name = CONCAT(name, '!')")
    report = forage.json("verify", visits.url("t"), "t", code=4)
    assert len(report["differing_partitions"]) == 3
    for side, ending in (("mysql", "!"), ("table", "")):
        rows = [row["values"] for row in report["differing_rows"] if row["extra_in"] == side]
        assert 10 <= len(rows) <= 20
        assert all(row["name"] == f"湖{row['id']}{ending}" for row in rows if row["id"] != "9")


@pytest.mark.every_server
@pytest.mark.parametrize("file_format", ["parquet", "orc", "text"])
def test_every_type_agrees_and_every_column_counts(forage, db, file_format):
    create_every_type(db)
    forage.run("import", db.url("every_type"), "t", "--format", file_format)
    forage.run("verify", db.url("every_type"), "t")
    names = [f"c{i}" for i in range(len(COLUMNS))]
    db.sql(f"UPDATE every_type SET {', '.join(f'{name} = NULL' for name in names)}")
    report = forage.json("verify", db.url("every_type"), "t", code=4)
    shown = [row["values"] for row in report["differing_rows"] if row["extra_in"] == "table"]
    assert all(any(row[name] is not None for row in shown) for name in names)


def test_part_of_either_side(forage, visits):
    url = visits.url("t")
    visits.sql("UPDATE t SET body = 'x' WHERE id = 1")
    forage.run("verify", url, "t", code=4)
    forage.run("verify", url, "t", "--where", "id % 3 = 0", "--table-where", "month = '202101'")
    forage.run("verify", url, "t", "--where", "id <> 1", "--table-where", "id <> 1")
    result = forage.run("verify", url, "t", "--columns", "name,id")
    assert "Not compared" in result.stderr and "body, seen, month" in result.stderr
    forage.run("verify", visits.url(), "t", "--query", "SELECT id, seen FROM t")
    by_year = ("--partition-by", "month=date_format(seen,'yyyy')")
    assert "month=2021 " in forage.run("verify", url, "t", *by_year, code=4).stdout


def test_null_and_long_partition_values(forage, db):
    db.sql(
        """CREATE TABLE t (id INT, city VARCHAR(300), day DATE, at TIMESTAMP NULL);
           INSERT INTO t VALUES (1, NULL, NULL, '2021-03-15 01:00:00'), (2, NULL, '0000-00-00', NULL),
                                (3, CONCAT('a/', REPEAT('b', 200)), '2021-03-15', NULL)"""
    )
    flags = ("--partition-by", "city", "--partition-by", "day", "--partition-by", "odd=id % 2")
    forage.run("import", db.url("t"), "t", *flags, "--time-zone", "UTC")
    assert forage.json("verify", db.url("t"), "t", "--time-zone", "UTC")["partitions"] == 3
    assert differences(forage, db)[1] == [("mysql", 1), ("table", 1, "at")]
    db.sql("DELETE FROM t WHERE id = 3")
    assert differences(forage, db, "--time-zone", "UTC")[0] == [
        f"city=a%2F{'b' * 200}/day=2021-03-15/odd=1"
    ]


@pytest.mark.every_server
def test_types_may_differ_where_values_do_not(forage, sql, db):
    sql(
        """CREATE TABLE t (id INT, flag BOOLEAN, price DECIMAL(5,1), ratio FLOAT, day DATE,
                           big STRING, tags MAP<STRING, ARRAY<DECIMAL(4,2)>>, code STRING)
           PARTITIONED BY (month STRING) STORED AS ORC;
           INSERT INTO t PARTITION (month = '202103')
           SELECT 1, true, 2.5, 0.1, '2021-03-15', '1.0E10',
                  map('bb', array(1.5), 'a', array(10.25, 3)), '7'"""
    )
    db.sql(
        """CREATE TABLE t (ID BIGINT UNSIGNED PRIMARY KEY, month INT, flag TINYINT, price DECIMAL(60,3),
                           ratio DOUBLE, day DATETIME, big DOUBLE, tags JSON, code INT);
           INSERT INTO t VALUES (1, 202103, 1, 2.5, 0.1, '2021-03-15', 1e10,
                                 '{"a": [10.25, 3.0], "bb": [15e-1]}', 7)"""
    )
    forage.run("verify", db.url("t"), "t")
    db.sql(
        """UPDATE t SET flag = 2, price = 2.501, ratio = 0.1000001, day = '2021-03-15 00:00:01',
                        tags = '{"a": [3, 10.25], "bb": [1.5]}'"""
    )
    assert differences(forage, db) == (
        ["month=202103"],
        [("mysql", 1), ("table", 1, "flag", "price", "ratio", "day", "tags")],
    )


def test_an_exported_table_agrees(forage, sql, db):
    sql(
        """CREATE TABLE t (id INT, ok BOOLEAN, raw BINARY, at TIMESTAMP, c CHAR(4),
                           more STRUCT<z: DOUBLE, a: MAP<INT, STRING>>) PARTITIONED BY (city STRING);
           INSERT INTO t PARTITION (city)
           SELECT 1, true, CAST('湖' AS BINARY), '2021-03-15 01:02:03.5', 'ab',
                  named_struct('z', 1.0E20, 'a', map(10, '"湖', 9, NULL)), 'x'
           UNION ALL SELECT 2, NULL, NULL, NULL, NULL, NULL, NULL"""
    )
    db.sql(f"GRANT ALL ON {db.name}.* TO {db.name}@'127.0.0.1'")
    forage.run("export", "t", db.url("t"))
    assert forage.json("verify", db.url("t"), "t")["rows"] == 2


def test_a_column_on_one_side_only_is_a_difference(forage, visits):
    visits.sql("ALTER TABLE t ADD loaded INT, DROP body")
    output = forage.run("verify", visits.url("t"), "t", code=4).stdout
    assert "what could be compared agrees" in output
    assert "only in MySQL: loaded" in output and "only in the table: body" in output
    forage.run("verify", visits.url("t"), "t", "--columns", "id,name,seen")


def test_a_value_that_hive_cannot_hold_is_a_difference(forage, db):
    db.sql(
        "CREATE TABLE t (id INT, day DATE, s TEXT CHARSET gbk); INSERT INTO t VALUES (1, NULL, 'a')"
    )
    forage.run("import", db.url("t"), "t")
    db.sql("UPDATE t SET day = '2021-00-15'")
    assert "column day: '2021-00-15'" in forage.run("verify", db.url("t"), "t", code=4).stdout
    db.sql("UPDATE t SET day = NULL, s = X'A140'")
    assert forage.json("verify", db.url("t"), "t", code=4)["unfit_values"] == 1
    assert differences(forage, db)[1] == [("mysql", 1), ("table", 1, "s")]


def test_empty_sides_and_views(forage, sql, db):
    db.sql("CREATE TABLE t (id INT)")
    forage.run("import", db.url("t"), "t")
    assert forage.json("verify", db.url("t"), "t")["rows"] == 0
    db.sql("INSERT INTO t VALUES (5)")
    assert differences(forage, db) == ([], [("mysql", 5)])
    sql("CREATE VIEW v AS SELECT 5 AS id")
    forage.run("verify", db.url("t"), "v")


def test_what_cannot_be_compared_is_an_error(forage, visits):
    url = visits.url("t")
    assert "no table" in forage.refuses("verify", url, "missing")
    assert "names no table" in forage.refuses("verify", visits.url(), "t", code=2)
    assert "shares no column" in forage.refuses("verify", url, "t", "--query", "SELECT 1 AS x")
    assert "'month'?" in forage.refuses("verify", url, "t", "--partition-by", "mont=1")
    damaged = next(forage.warehouse.glob("t/month=202102/*"))
    damaged.write_bytes(b"not Parquet")
    assert damaged.name in forage.refuses("verify", url, "t")
