"""Old files under a table's new types. The answers are Hive 2.3's, unless a test says otherwise."""

import base64

import pytest

ANY_CHANGE = "SET hive.metastore.disallow.incompatible.col.type.changes=false"
TIME = "timestamp '1970-01-02 00:00:01.5'"
# A value, its column's new type, and what an ORC table and an old text partition then show.
CHANGES = [
    ("true", "int", "1", "1"),
    ("true", "double", "1.0", "1.0"),
    ("true", "decimal(3,1)", "1.0", "1.0"),
    ("false", "string", "FALSE", "FALSE"),
    ("true", "timestamp", "1970-01-01 08:00:00.001", "1970-01-01 08:00:00.001"),
    ("-2Y", "boolean", "true", "true"),
    ("1500", "timestamp", "1970-01-01 08:00:01.5", "1970-01-01 08:00:01.5"),
    ("0.5D", "boolean", "false", "false"),
    ("-1.25D", "timestamp", "1970-01-01 07:59:58.75", "1970-01-01 07:59:58.75"),
    ("cast(0.1 AS float)", "double", "0.1", "0.10000000149011612"),
    ("0.5BD", "boolean", "true", "true"),
    ("1.0000000019BD", "timestamp", *["1970-01-01 08:00:01.000000001"] * 2),
    (TIME, "bigint", "57601", "57601"),
    (TIME, "double", "57601.5", "57601.5"),
    (TIME, "decimal(9,2)", "57601.50", "57601.50"),
    (TIME, "boolean", "true", "true"),
    ("timestamp '2020-01-02 03:04:05'", "string", "2020-01-02 03:04:05.0", "2020-01-02 03:04:05"),
    ("'0'", "boolean", "false", "true"),
    ("'7.5'", "int", "NULL", "7"),
    ("'2020-01-02'", "timestamp", "NULL", "2020-01-02 00:00:00"),
    ("'2020-01-02 03:04:05'", "date", "NULL", "2020-01-02"),
    ("binary('aé')", "string", "61 c3 a9", "aé"),
    ("array(binary('ab'))", "array<varchar(4)>", '["61 6"]', '["ab"]'),
    # Hive lets these overflow.
    ("300", "tinyint", "NULL", "NULL"),
    ("1e300D", "timestamp", "NULL", "NULL"),
]


@pytest.mark.parametrize(("stored_as", "answer"), [("ORC", 2), ("TEXTFILE", 3)])
def test_old_values_take_the_new_type(sql, stored_as, answer):
    sql.forage.env["FORAGE_TIMEZONE"] = "Asia/Shanghai"
    values = ", ".join(f"{change[0]} c{i}" for i, change in enumerate(CHANGES))
    described = sql.lines(f"CREATE TABLE s AS SELECT {values}; DESCRIBE s")
    before = ", ".join(" ".join(line.split()[:2]) for line in described)
    after = ", ".join(f"c{i} {change[1]}" for i, change in enumerate(CHANGES))
    (row,) = sql.lines(
        f"""{ANY_CHANGE}; CREATE TABLE t ({before}) PARTITIONED BY (p INT) STORED AS {stored_as};
            INSERT INTO t PARTITION (p=1) SELECT * FROM s; ALTER TABLE t REPLACE COLUMNS ({after});
            SELECT * FROM t"""
    )
    assert row.split("\t") == [*(change[answer] for change in CHANGES), "1"]


@pytest.mark.parametrize(("spec", "more"), [("p=1, q='x'", ""), ("p=1, q", ", 'x'")])
def test_an_insert_into_an_old_partition_keeps_its_rows(sql, spec, more):
    """Hive would lose the new values."""
    sql(
        f"""{ANY_CHANGE};
            CREATE TABLE t (b BOOLEAN, c CHAR(5), d DECIMAL(6,3)) PARTITIONED BY (p INT, q STRING);
            INSERT INTO t VALUES (true, 'ab', 1.5, 1, 'x'), (false, NULL, 2, 2, 'x');
            ALTER TABLE t REPLACE COLUMNS (b DOUBLE, c STRING, d STRING)"""
    )
    old = ["0.0\tNULL\t2\t2\tx", "1.0\tab\t1.5\t1\tx"]
    assert sql.lines("SELECT * FROM t ORDER BY b") == old
    untouched = {name: data for name, data in sql.stored().items() if "p=2" in name}
    insert = f"INSERT INTO t PARTITION ({spec}) VALUES (2.5, 'long enough', 'n/a'{more})"
    assert "1 row " in sql.command("-e", insert, code=0).stderr
    assert sql.lines("SELECT * FROM t ORDER BY b") == [*old, "2.5\tlong enough\tn/a\t1\tx"]
    assert untouched.items() <= sql.stored().items()


def test_an_insert_that_would_lose_an_old_value_is_refused(sql):
    sql(
        f"""{ANY_CHANGE}; CREATE TABLE t (n INT) PARTITIONED BY (p INT);
            INSERT INTO t VALUES (7, 1); ALTER TABLE t REPLACE COLUMNS (n BOOLEAN)"""
    )
    before = sql.stored()
    assert "would lose '7' in row 1" in sql.error("INSERT INTO t VALUES (false, 1)")
    assert sql.stored() == before


@pytest.mark.parametrize(
    ("stored_as", "name"),
    [("ORC", "firstName"), ("PARQUET", "firstName"), ("TEXTFILE", "firstname")],
)
def test_capitals_of_field_names(sql, stored_as, name):
    assert sql.lines(
        f"""CREATE TABLE t (p STRUCT<firstName:STRING>) STORED AS {stored_as};
            INSERT INTO t SELECT named_struct('FIRSTNAME', 'Ann'); SELECT p, p.FirstName FROM t;
            CREATE TABLE u AS SELECT p FROM t UNION ALL SELECT named_struct('firstname', 'Ann');
            CREATE TABLE i STORED BY ICEBERG AS SELECT p FROM t; INSERT INTO u SELECT p FROM t;
            SELECT p, count(*) FROM u GROUP BY p; SELECT p FROM i"""
    ) == [f'{{"{name}":"Ann"}}\tAnn', '{"firstname":"Ann"}\t3', '{"firstname":"Ann"}']


def test_field_names_match_in_any_letter_case(sql):
    sql(
        """CREATE TABLE t (p STRUCT<aB:INT,C:ARRAY<VARCHAR(3)>>) STORED AS PARQUET;
           CREATE TABLE u (p STRUCT<ab:INT,c:ARRAY<VARCHAR(3)>>) STORED AS ORC;
           INSERT INTO t SELECT named_struct('ab', 1, 'c', array(cast('x' AS VARCHAR(3))));
           INSERT INTO u SELECT * FROM t"""
    )
    sql.forage.run("verify", "t", "u")
    assert sql.lines(
        """ALTER TABLE u CHANGE p p STRUCT<AB:INT,c:ARRAY<VARCHAR(3)>>; SELECT p FROM u;
           ALTER TABLE t CONVERT TO ICEBERG; SELECT p FROM t"""
    ) == ['{"AB":1,"c":["x"]}', '{"ab":1,"c":["x"]}']


@pytest.mark.parametrize(("kind", "value"), [("{}", "7"), ("ARRAY<{}>", "array(7)")])
def test_an_update_that_would_lose_an_orc_value_is_refused(sql, kind, value):
    sql(
        f"""{ANY_CHANGE}; CREATE TABLE t STORED AS ORC AS SELECT 1 k, {value} n;
            ALTER TABLE t CHANGE n n {kind.format("BOOLEAN")}"""
    )
    assert "would lose" in sql.error("UPDATE t SET k = 2")


def test_a_parquet_list_of_pairs_reads_as_a_map(sql):
    assert sql.lines(
        f"""{ANY_CHANGE}; CREATE TABLE t (m ARRAY<STRUCT<k:INT,v:INT>>) STORED AS PARQUET;
            INSERT INTO t SELECT array(named_struct('k', 1, 'v', 2), named_struct('k', 3, 'v', 4));
            ALTER TABLE t REPLACE COLUMNS (m MAP<BIGINT,STRING>); SELECT m, m[3] FROM t"""
    ) == ['{1:"2",3:"4"}\t4']


@pytest.mark.parametrize(
    ("stored_as", "setting"),
    [("ORC", "orc.force.positional.evolution"), ("PARQUET", "parquet.column.index.access")],
)
def test_a_setting_matches_columns_by_position(sql, stored_as, setting):
    assert sql.lines(
        f"""CREATE TABLE t STORED AS {stored_as} AS SELECT 1 a; ALTER TABLE t CHANGE a b INT;
            SELECT b FROM t; SET {setting}=true; SELECT b FROM t; INSERT INTO t SELECT b + 1 FROM t;
            SET {setting}=false; SELECT max(b), count(b) FROM t"""
    ) == ["NULL", "1", "2\t1"]
    assert "property of the table" in sql.error(f"SET {setting}=true; UPDATE t SET b = 2")


# Hive wrote its two rows in Los Angeles, and the zone's name was then blanked.
ORC_WITHOUT_ZONE = """
T1JDCgYSBAgCUAAKHAoEAAAAABIUCAJKDhj7icwUIPTbhfzNXDABUAB2AalJxLUUYKNgTgHOzgoG
CAYQABgICgYIBhABGB4KBggBEAEYCgoGCAUQARgEEgIIABICCAJ6E0FtZXJpY2EvTG9zX0FuZ2Vs
ZXMKHgoECAJQAAoWCAJKDhj7icwUIPTbhfzNXDABUABYDggDEHQaCggDECYYDiA9KAIiCAgMEgEB
GgF0IgIICTACOgQIAlAAOhYIAkoOGPuJzBQg9NuF/M1cMAFQAFgOQJBOSABYAWIFMS45LjUITBAA
IgIADCggMAmC9AMDT1JDEw==
"""


@pytest.mark.parametrize("machine_zone", ["UTC", "Asia/Tokyo"])
def test_orc_that_names_no_zone_is_read_in_the_readers(sql, machine_zone):
    sql.forage.env |= {"FORAGE_TIMEZONE": "America/Los_Angeles", "TZ": machine_zone}
    (sql.work / "old.orc").write_bytes(base64.b64decode(ORC_WITHOUT_ZONE))
    assert sql.lines(
        f"""CREATE EXTERNAL TABLE t (t TIMESTAMP) STORED AS ORC LOCATION 'file:{sql.work}';
            SELECT * FROM t"""
    ) == ["1969-12-31 18:00:05.25", "2020-06-01 12:00:00.25"]
