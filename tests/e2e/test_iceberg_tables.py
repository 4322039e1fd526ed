"""HiveQL's statements on tables that are STORED BY ICEBERG."""

import json
from pathlib import Path

import pytest
from iceberg_support import metadata_location

from harness.iceberg_readers import pyiceberg_table


def metadata(forage, table="t"):
    return json.loads(Path(metadata_location(forage, table).removeprefix("file://")).read_text())


def data_files(sql, table="t"):
    return {path: path.read_bytes() for path in (sql.warehouse / table).rglob("*.parquet")}


def rows(sql, query="SELECT * FROM t"):
    return sorted(line.replace("\t", " ") for line in sql.lines(query))


@pytest.fixture
def days(sql):
    sql(
        """CREATE TABLE t (id INT, v STRING) PARTITIONED BY (dt STRING) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, 'a', 'mon'), (2, 'b', 'tue'), (3, 'c', NULL), (4, 'd', '')"""
    )


def test_partitions_follow_from_transforms(sql, forage):
    sql(
        """CREATE TABLE t (id BIGINT, at TIMESTAMP, code VARCHAR(9), n TINYINT COMMENT 'few')
           PARTITIONED BY SPEC (months(at), bucket(16, id), truncate(2, code)) STORED BY ICEBERG;
           INSERT INTO t VALUES (34, '2024-03-31 23:59:59.999999', '湖北省', 1), (34, NULL, 'a/b', 2)"""
    )
    assert sql.lines("SHOW PARTITIONS t") == [
        "at_month=2024-03/id_bucket=3/code_trunc=湖北",
        "at_month=__HIVE_DEFAULT_PARTITION__/id_bucket=3/code_trunc=a%2F",
    ]
    described = forage.json("describe", "t")
    assert (described["format"], described["rows"], described["files"]) == ("iceberg", 2, 2)
    assert described["partitioned_by"] == "month(at), bucket(16, id), truncate(2, code)"
    assert [c["type"] for c in described["columns"]] == ["bigint", "timestamp", "string", "int"]
    assert "totalNumberFiles:2" in sql.lines("SHOW TABLE EXTENDED LIKE 't'")
    assert "BUCKET[16]" in sql("DESCRIBE t")
    assert metadata(forage)["format-version"] == 2


def test_show_create_table_makes_the_same_table(sql):
    sql(
        """CREATE TABLE t (`order` INT COMMENT 'it''s', at DATE) COMMENT 'sales'
           PARTITIONED BY SPEC (`order`, year(at)) STORED BY ICEBERG STORED AS PARQUET
           TBLPROPERTIES ('parquet.compression'='ZSTD'); INSERT INTO t VALUES (1, NULL)"""
    )

    def shown():
        return [line for line in sql.lines("SHOW CREATE TABLE t") if "lastDdlTime" not in line]

    before, text = shown(), sql("SHOW CREATE TABLE t")
    sql(f"DROP TABLE t; {text}")
    assert shown() == before
    assert "'write.parquet.compression-codec'='zstd'" in text


def test_create_as_select_and_like(sql, forage, days):
    sql(
        """CREATE TABLE c PARTITIONED BY SPEC (dt) STORED BY ICEBERG AS SELECT * FROM t WHERE id < 3;
           CREATE TABLE l LIKE t; CREATE TABLE h STORED AS ORC AS SELECT * FROM c"""
    )
    assert rows(sql, "SELECT * FROM h") == ["1 a mon", "2 b tue"]
    assert forage.json("describe", "l")["partitioned_by"] == "dt"
    assert sql("SELECT count(*) FROM l") == "0\n"


def test_partition_clauses_work_as_for_hives_tables(sql, days):
    sql(
        """INSERT OVERWRITE TABLE t PARTITION (dt='mon') VALUES (5, 'e');
           INSERT OVERWRITE TABLE t PARTITION (dt) SELECT 6, 'f', 'wed';
           INSERT INTO t PARTITION (dt='wed') (id) VALUES (7)"""
    )
    assert rows(sql) == ["2 b tue", "3 c NULL", "4 d ", "5 e mon", "6 f wed", "7 NULL wed"]
    assert sql.lines("SHOW PARTITIONS t PARTITION (dt='wed')") == ["dt=wed"]
    sql(
        """INSERT OVERWRITE TABLE t PARTITION (dt='mon') SELECT id, v FROM t WHERE false;
           ALTER TABLE t DROP IF EXISTS PARTITION (dt > 'u'), PARTITION (dt='__HIVE_DEFAULT_PARTITION__');
           TRUNCATE TABLE t PARTITION (dt='tue')"""
    )
    assert rows(sql) == ["4 d "]
    assert sql.lines("SHOW PARTITIONS t") == ["dt="]
    assert sql("TRUNCATE TABLE t; ANALYZE TABLE t COMPUTE STATISTICS; SELECT * FROM t") == ""


def test_one_statement_is_one_snapshot(sql, forage, days):
    sql(
        """FROM t INSERT OVERWRITE TABLE t PARTITION (dt='mon') SELECT id, 'x' WHERE id = 2
                  INSERT OVERWRITE TABLE t PARTITION (dt='tue') SELECT id, 'y' WHERE id = 1"""
    )
    assert rows(sql) == ["1 y tue", "2 x mon", "3 c NULL", "4 d "]
    summary = metadata(forage)["snapshots"][1]["summary"]
    assert (summary["operation"], summary["total-records"]) == ("overwrite", "4")
    assert len(metadata(forage)["snapshots"]) == 2


def test_columns_change_with_no_rewrite(sql):
    sql(
        """CREATE TABLE t (a INT, b FLOAT, c DECIMAL(4,1), d STRING, s STRUCT<x:INT,y:INT>) STORED BY ICEBERG;
           INSERT INTO t SELECT 1, 0.5, 123.4, 'old', named_struct('x', 2, 'y', 3)"""
    )
    files = data_files(sql)
    sql(
        """ALTER TABLE t CHANGE a z BIGINT AFTER b; ALTER TABLE t CHANGE b b DOUBLE;
           ALTER TABLE t CHANGE c c DECIMAL(30,1); ALTER TABLE t RENAME COLUMN c TO a;
           ALTER TABLE t DROP COLUMN d; ALTER TABLE t DROP COLUMN IF EXISTS d; ALTER TABLE t ADD COLUMNS (d STRING);
           ALTER TABLE t CHANGE s s STRUCT<w:STRING,y:BIGINT>"""
    )
    assert data_files(sql) == files
    assert rows(sql, "SELECT * FROM t WHERE z = 1 AND a > 123") == [
        '0.5 1 123.4 {"w":null,"y":3} NULL'
    ]


def test_old_files_keep_their_partitioning(sql, days):
    sql(
        "ALTER TABLE t SET PARTITION SPEC (truncate(10, id)); INSERT INTO t VALUES (11, 'k', 'mon')"
    )
    assert rows(sql, "SELECT id FROM t WHERE dt = 'mon'") == ["1", "11"]
    assert "earlier partitioning" in sql.error("INSERT OVERWRITE TABLE t VALUES (2, 'x', 'x')")
    sql("DELETE FROM t WHERE dt = 'mon'")
    assert rows(sql, "SELECT id FROM t") == ["2", "3", "4"]


def test_a_renamed_table_keeps_its_folder_to_itself(sql, days):
    sql(
        """ALTER TABLE t RENAME TO old; CREATE TABLE t (id INT); INSERT INTO t VALUES (9);
           CREATE TABLE n (id INT) STORED BY ICEBERG; ALTER TABLE n RENAME TO m;
           CREATE TABLE n (id INT) STORED BY ICEBERG; INSERT INTO n VALUES (8); DROP TABLE m"""
    )
    assert sql.lines(
        "SELECT * FROM t; DROP TABLE t; SELECT * FROM n; SELECT count(*) FROM old"
    ) == ["9", "8", "4"]


def test_small_manifests_and_old_metadata_do_not_pile_up(sql, forage):
    sql(
        """CREATE TABLE t (id INT) STORED BY ICEBERG
           TBLPROPERTIES ('write.metadata.previous-versions-max'='3', 'forage.auto-compact'='false');"""
        + "".join(f"INSERT INTO t VALUES ({i});" for i in range(20))
    )
    assert sql("SELECT sum(id), count(*) FROM t") == "190\t20\n"
    assert len(list((sql.warehouse / "t/metadata").glob("*.metadata.json"))) == 4
    table = pyiceberg_table(metadata_location(forage, "t"))
    assert len(table.current_snapshot().manifests(table.io)) < 16


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("INSERT INTO t SELECT id, v, assert_true(id < 4) FROM t", "the assertion failed"),
        ("INSERT INTO t PARTITION (v='x') VALUES (1, 'y')", "not by the values of v"),
        (
            "INSERT OVERWRITE TABLE t PARTITION (dt='x') IF NOT EXISTS VALUES (1, 'y')",
            "IF NOT EXISTS",
        ),
        ("ALTER TABLE t CHANGE id id STRING", "cannot change id from int to string"),
        ("ALTER TABLE t DROP COLUMN dt", "partitioned by it"),
        ("ALTER TABLE t REPLACE COLUMNS (id INT, w STRING, dt STRING)", "would not rename"),
        ("DESCRIBE t PARTITION (dt='mon')", "follow from its rows"),
        ("ALTER TABLE t ADD PARTITION (dt='x')", "follow from its rows"),
        ("ALTER TABLE t SET PARTITION SPEC (month(id))", "month(id) of the type int"),
        ("ALTER TABLE t SET PARTITION SPEC (dtt)", "did you mean 'dt'"),
        (
            "ALTER TABLE t SET PARTITION SPEC (week(dt))",
            "not one of Iceberg's partition transforms",
        ),
        ("ALTER TABLE t SET TBLPROPERTIES ('format-version'='3')", "forage writes format 2"),
        ("ALTER TABLE t SET TBLPROPERTIES ('metadata_location'='x')", "cannot be changed"),
        ("ALTER TABLE t SET TBLPROPERTIES ('gc.enabled'='no')", "true or false"),
        ("ALTER TABLE t SET TBLPROPERTIES ('write.target-file-size-bytes'='1GB')", "whole number"),
        ("ALTER TABLE t SET TBLPROPERTIES ('write.metadata.metrics.default'='all')", "or full"),
        (
            "CREATE TABLE u (id INT) STORED BY ICEBERG TBLPROPERTIES ('parquet.compression'='zip')",
            "zstd",
        ),
        ("ALTER TABLE t SET LOCATION '/x'", "stored in Iceberg"),
        ("LOAD DATA INPATH '/x' INTO TABLE t", "forage import"),
        ("CREATE TABLE u (id INT) PARTITIONED BY SPEC (id)", "only an Iceberg table"),
        ("CREATE TABLE u (id INT) STORED BY ICEBERG STORED AS ORC", "PARQUET"),
        (
            "CREATE TABLE u (id INT) CLUSTERED BY (id) INTO 2 BUCKETS STORED BY ICEBERG",
            "bucket(16, id)",
        ),
        (
            "CREATE TABLE u (id INT) STORED BY ICEBERG LOCATION '/user/hive/warehouse/t'",
            "already holds",
        ),
        (
            "CREATE TABLE u STORED BY ICEBERG AS SELECT CAST('2024-01-01 00:00:00.1234567' AS TIMESTAMP) AS at",
            "row 1, column at: '2024-01-01 00:00:00.1234567' is finer",
        ),
    ],
)
def test_a_refused_statement_changes_nothing(sql, forage, days, statement, message):
    before = sql.stored()
    assert message in sql.error(statement)
    assert sql.stored() == before
    assert [path.name for path in sql.warehouse.glob("[!.]*")] == ["t"]
    assert forage.leftovers() == []


@pytest.mark.parametrize(("kind", "value"), [("INT", "-2147483647"), ("DECIMAL(2,1)", "-0.1")])
def test_a_number_that_no_partition_holds_is_refused(sql, kind, value):
    sql(f"CREATE TABLE t (n {kind}) PARTITIONED BY SPEC (truncate(200, n)) STORED BY ICEBERG")
    assert f"{value} has no partition" in sql.error(f"INSERT INTO t VALUES ({value})")


def test_overwriting_buckets_is_refused(sql):
    sql("CREATE TABLE t (id INT) PARTITIONED BY SPEC (bucket(4, id)) STORED BY ICEBERG")
    assert "only the buckets" in sql.error("INSERT OVERWRITE TABLE t VALUES (1)")
