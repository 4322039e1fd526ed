"""Converting a Hive table to Iceberg, and registering an Iceberg table that exists."""

import datetime
import decimal
import shutil

import pytest
from iceberg_support import metadata_location
from sql_support import write
from test_import_faults import faulty_runs
from upkeep_support import ids, local, make_old, metadata, others_read

from harness import iceberg_readers

CONVERT = "ALTER TABLE t CONVERT TO ICEBERG"
ALL = "SELECT * FROM t ORDER BY id"
ALL_ORPHANS = "ALTER TABLE t EXECUTE DELETE ORPHAN-FILES OLDER THAN ('2999-01-01 00:00:00')"
END = datetime.datetime(9999, 12, 31, 23, 59, 59, 999999)
PRICE = decimal.Decimal("-1.50")
ROWS = [
    (1, "Ann", PRICE, 0.5, END, END.date(), [1, None], {"k": 1}, {"a": "x"}, "east", 7),
    (2, None, None, None, None, None, None, None, None, None, None),
]


def create_every_kind(sql, stored_as):
    sql(
        f"""CREATE TABLE t (id SMALLINT, name VARCHAR(9), price DECIMAL(9, 2), ratio DOUBLE,
                            at TIMESTAMP, day DATE, items ARRAY<INT>, tags MAP<STRING, INT>,
                            pair STRUCT<a:STRING>)
              PARTITIONED BY (city STRING, n INT) STORED AS {stored_as};
            INSERT INTO t PARTITION (city, n)
              SELECT 1, 'Ann', -1.5, 0.5, '{END}', '9999-12-31', array(1, NULL), map('k', 1),
                     named_struct('a', 'x'), 'east', 7;
            INSERT INTO t PARTITION (city, n) (id, city, n) VALUES (2, NULL, NULL)"""
    )


def convert(sql, statement=CONVERT):
    return sql.command("-e", statement, code=0).stderr


def test_parquet_files_stay_where_they_are(sql, forage):
    create_every_kind(sql, "PARQUET")
    before = sql.stored()
    assert "in place, with 2 rows" in convert(sql)
    assert before.items() <= sql.stored().items()
    assert not list(sql.warehouse.glob("t/data/**/*.parquet")) and forage.json("restore") == []
    assert others_read(forage) == ROWS
    location = metadata_location(forage, "t")
    for where in ["price < 0", "name = 'Ann'", "city = 'east'", "id <= 1"]:
        assert iceberg_readers.duckdb_rows(location, where, "id") == [(1,)]
        assert ids(sql, f"t WHERE {where}") == [1]
    scan = iceberg_readers.pyiceberg_table(location).scan(row_filter="id > 1")
    assert len(list(scan.plan_files())) == 1

    make_old(*sql.warehouse.glob("t/**/*"))
    sql(f"ALTER TABLE t CHANGE name who STRING; UPDATE t SET n = 8 WHERE id = 2; {ALL_ORPHANS}")
    assert sql.lines("SELECT who, city, n FROM t ORDER BY id") == ["Ann\teast\t7", "NULL\tNULL\t8"]
    assert "already" in sql.error(CONVERT)


@pytest.mark.parametrize("stored_as", ["TEXTFILE", "ORC"])
def test_other_files_are_rewritten_and_go_to_the_trash(sql, forage, stored_as):
    create_every_kind(sql, stored_as)
    before = sql.lines(ALL)
    handler = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"
    report = convert(sql, f"ALTER TABLE t SET TBLPROPERTIES ('storage_handler'='{handler}')")
    assert "by rewriting 2 rows" in report and "is not Parquet" in report
    assert others_read(forage) == ROWS and len(metadata(forage)["snapshots"]) == 1
    assert sorted(path.name for path in (sql.warehouse / "t").iterdir()) == ["data", "metadata"]
    forage.run("restore", "t", "--force")
    assert sql.lines(ALL) == before and len(sql.lines("SHOW PARTITIONS t")) == 2


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("ALTER TABLE t CHANGE id id BIGINT CASCADE", "stores 'id' in another way"),
        ("ALTER TABLE t CHANGE id id BIGINT", "other columns"),
        ("INSERT INTO t PARTITION (p='a:b') VALUES (2, NULL)", "unescape"),
        (
            """ALTER TABLE t ADD PARTITION (p='b') LOCATION '/elsewhere';
               INSERT INTO t PARTITION (p='b') VALUES (2, NULL)""",
            "outside the table's folder",
        ),
        (
            """ALTER TABLE t SET TBLPROPERTIES ('forage.parquet.timestamps'='Asia/Shanghai');
               INSERT INTO t PARTITION (p='b') VALUES (2, '9999-12-31 00:00:00')""",
            "stores 'at' in another way",
        ),
    ],
)
def test_parquet_that_an_engine_would_misread_is_rewritten(sql, forage, change, reason):
    sql(
        f"""CREATE TABLE t (id INT, at TIMESTAMP) PARTITIONED BY (p STRING) STORED AS PARQUET;
            INSERT INTO t PARTITION (p='a') VALUES (1, '2024-01-02 03:04:05'); {change}"""
    )
    before = sql.lines(ALL)
    assert reason in convert(sql)
    assert sql.lines(ALL) == before and len(others_read(forage)) == len(before)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("p=1/f", "x\x01\\N\n", "would lose 'x' in row 1"),
        ("p=1/f", "1\x01\\N\x01more\n", "would lose the fields after"),
        ("p=1/f", "1\x012024-01-01 00:00:00.123456789\n", "microsecond"),
        ("p=2/f", "1\n", "in none of its partitions"),
    ],
)
def test_it_refuses_to_lose_a_value(sql, forage, file, content, cause):
    sql(
        """CREATE TABLE t (id INT, at TIMESTAMP) PARTITIONED BY (p INT);
           INSERT INTO t PARTITION (p=1) VALUES (1, NULL)"""
    )
    write(sql.warehouse / "t" / file, content)
    before = sql.stored()
    assert cause in sql.error(CONVERT)
    assert sql.stored() == before and forage.leftovers() == []


def test_external_and_shared_files_are_never_removed(sql, forage):
    file = write(sql.files / "in/rows", "1\n2\n")
    sql("CREATE EXTERNAL TABLE t (id INT) LOCATION '/in'")
    sql("CREATE EXTERNAL TABLE u (id INT) LOCATION '/in'")
    assert "default.u uses its folder too" in sql.error(CONVERT)
    assert "are not removed" in convert(sql, f"DROP TABLE u; {CONVERT}; {ALL_ORPHANS}")
    assert file.exists() and ids(sql) == [1, 2]


def test_the_list_of_taken_files_is_kept(sql, forage):
    load = ("import", sql.work / "in", "t", "--new-files")
    write(sql.work / "in/1.csv", "id,v\n1,a\n")
    forage.run(*load)
    sql(CONVERT)
    write(sql.work / "in/2.csv", "id,v\n2,b\n")
    forage.run(*load)
    assert ids(sql) == [1, 2]


@pytest.mark.release_only
@pytest.mark.slow
@pytest.mark.parametrize("stored_as", ["PARQUET", "TEXTFILE"])
def test_a_kill_at_each_step_leaves_the_old_table_or_the_new(sql, forage, stored_as):
    sql(f"CREATE TABLE t (id INT) STORED AS {stored_as}; INSERT INTO t VALUES (1), (2)")
    for _ in faulty_runs(forage, "kill", ("sql", "-e", CONVERT)):
        assert ids(sql) == [1, 2] and forage.leftovers() == []
        if "metadata_location" not in forage.json("describe", "t"):
            sql(CONVERT)
        assert ids(sql) == [1, 2]


@pytest.fixture
def foreign(sql, forage):
    """The metadata file of a table that the catalog no longer has."""
    sql(
        f"""CREATE EXTERNAL TABLE old (id INT) STORED BY ICEBERG LOCATION 'file:{sql.work}/old';
            INSERT INTO old VALUES (1)"""
    )
    location = metadata_location(forage, "old")
    sql("DROP TABLE old")
    return location


def test_a_table_is_registered_by_its_metadata_file(sql, forage, foreign):
    rest = f"STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{foreign}')"
    assert "CREATE EXTERNAL TABLE" in sql.error(f"CREATE TABLE t {rest}")
    assert "other columns" in sql.error(f"CREATE EXTERNAL TABLE t (x INT) {rest}")
    assert "gone" in sql.error(f"CREATE EXTERNAL TABLE t {rest.replace('/old/', '/gone/')}")
    assert "no columns" in sql.error("CREATE EXTERNAL TABLE t STORED BY ICEBERG")
    sql(f"CREATE EXTERNAL TABLE t {rest}; CREATE EXTERNAL TABLE u (id INT) {rest}")
    assert metadata_location(forage, "t") == foreign
    sql("INSERT INTO u VALUES (2)")
    assert "a newer state in another catalog" in sql.error(ALL_ORPHANS)
    assert (ids(sql), ids(sql, "u")) == ([1], [1, 2])


def test_a_table_with_no_catalog_is_followed_and_never_written(sql, forage, foreign):
    folder = local(foreign).parent
    shutil.copyfile(min(folder.glob("*.json")), folder / "v1.metadata.json")
    write(folder / "version-hint.text", "1")
    sql(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION 'file:{folder.parent}'")
    assert ids(sql) == []
    shutil.copyfile(local(foreign), folder / "v2.metadata.json")  # The hint may lag behind.
    assert ids(sql) == [1]
    for statement in ["INSERT INTO t VALUES (2)", "ALTER TABLE t CREATE TAG a", ALL_ORPHANS]:
        assert "has no catalog" in sql.error(statement)
    sql("ALTER TABLE t RENAME TO u; DROP TABLE u")
    assert sql("SHOW TABLES") == ""
    forage.run("restore", "u")
    assert "has no catalog" in sql.error("INSERT INTO u VALUES (2)")
