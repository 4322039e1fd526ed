"""NULL comes back from a partition column as NULL, and nothing else becomes NULL there."""

import json
import shlex

import pytest
from sqoop_support import sqoop_fixture  # noqa: F401

DEFAULT = "__HIVE_DEFAULT_PARTITION__"
CITIES = [(1, "Wuhan"), (2, None), (3, "Xian")]


@pytest.fixture
def cities(db):
    db.sql(
        f"""GRANT ALL ON {db.name}.* TO {db.name}@'127.0.0.1';
            CREATE TABLE t (id INT PRIMARY KEY, city VARCHAR(40));
            INSERT INTO t VALUES (1, 'Wuhan'), (2, NULL), (3, 'Xian');
            CREATE TABLE back LIKE t"""
    )
    return db.url("t")


def rows(db, table):
    return list(db.sql(f"SELECT * FROM {table} ORDER BY id"))


def exported(forage, *source):
    forage.run("export", *source, "./out.jsonl", "--mode", "overwrite")
    lines = (forage.folder / "out.jsonl").read_text().splitlines()
    return sorted((row["id"], row.get("city")) for row in map(json.loads, lines))


@pytest.mark.parametrize(
    ("kind", "layout"),
    [("STRING", "PARQUET"), ("VARCHAR(5)", "TEXTFILE"), ("CHAR(30)", "ORC")],
)
def test_null_is_exported_and_verified_as_null(forage, sql, db, cities, kind, layout):
    sql(f"CREATE TABLE t (id INT) PARTITIONED BY (city {kind}) STORED AS {layout}")
    forage.run("import", cities, "t", "--mode", "append")
    forage.run("export", "t", db.url("back"))
    assert rows(db, "back") == CITIES
    assert exported(forage, "t") == CITIES
    forage.run("verify", cities, "t")
    forage.run("verify", cities, "t", "--where", "city IS NULL", "--table-where", "city IS NULL")


def test_an_exports_query_sees_null_and_hiveql_does_not(forage, sql, cities):
    forage.run("import", cities, "t", "--partition-by", "city")
    sql("CREATE VIEW v AS SELECT * FROM t")
    assert sql.lines("SELECT city FROM t WHERE id = 2") == [DEFAULT]
    assert exported(forage, "v") == CITIES
    assert exported(forage, "t", "--where", "city <> 'Xian'") == CITIES[:1]
    query = "SELECT id, coalesce(city, 'none') AS city FROM v WHERE id = 2"
    assert exported(forage, "--query", query) == [(2, "none")]
    # A partition that the condition rules out is not opened.
    next((forage.warehouse / "t/city=Wuhan").glob("[!._]*")).write_text("damaged")
    for where in ("city IS NULL", f"city = '{DEFAULT}'", f"city IN ('{DEFAULT}', 'other')"):
        for table in ("t", "v"):
            assert exported(forage, table, "--where", where) == [(2, None)]


def test_sqoop_exports_null(sqoop, db, cities):
    sqoop.forage.run("import", cities, "t", "--partition-by", "city")
    for source in ("--hcatalog-table t", "--export-dir /user/hive/warehouse/t"):
        db.sql("TRUNCATE back")
        sqoop("export", f"--table back {source}")
        assert rows(db, "back") == CITIES


@pytest.mark.parametrize(("value", "folder"), [("", "city="), (DEFAULT, f"city={DEFAULT}")])
def test_verify_tells_null_from_what_shares_its_folder(forage, db, cities, value, folder):
    forage.run("import", cities, "t", "--partition-by", "city")
    db.sql("UPDATE t SET city = %s WHERE id = 2", (value,))
    report = forage.json("verify", cities, "t", code=4)
    assert folder in [each["partition"] for each in report["differing_partitions"]]
    assert [row["values"]["city"] for row in report["differing_rows"]] == [value, None]


@pytest.mark.parametrize("value", ["", DEFAULT])
def test_a_value_that_would_become_null_is_refused(forage, db, cities, value):
    db.sql("UPDATE t SET city = %s WHERE id = 3", (value,))
    (forage.folder / "t.jsonl").write_text(
        "".join(json.dumps({"id": id, "city": city}) + "\n" for id, city in rows(db, "t"))
    )
    for source, table in ((cities, "a"), ("./t.jsonl", "b")):
        error = forage.refuses("import", source, table, "--partition-by", "city")
        assert "row 3, column city" in error and "would become NULL" in error
        assert not (forage.warehouse / table).exists() and not forage.leftovers()
        advice = shlex.split(error[error.index("--partition-by") : error.index(", which also")])
        forage.run("import", source, table, *advice)
        assert exported(forage, table) == rows(db, "t")
    forage.run("verify", cities, "a")


def test_hcatalog_refuses_an_empty_partition_value(sqoop, db):
    sqoop.hive("CREATE TABLE h (id INT) PARTITIONED BY (name STRING)")
    db.sql("UPDATE people SET name = '' WHERE id = 3")
    error = sqoop.refuses("import", "--table people --columns id,name --hcatalog-table h")
    assert "row 3, column name" in error and "--where" in error


SPELLINGS = {
    "VARCHAR(40)": [
        "a",
        "A",
        "a ",
        " a",
        " ",
        "\\N",
        "NULL",
        "%41",
        "01",
        "1",
        "\0",
        "é",
        "e\u0301",
    ],
    "DECIMAL(20,3)": ["0", "10", "-0.5", "100.100", "12345678901234567.891"],
    "DOUBLE": ["0.1", "1e300", "-2.5e-300", "16777217"],
    "FLOAT": ["0.1", "1e30", "7"],
    "DATETIME(6)": ["2021-03-14 02:30:00", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"],
    "TIME(3)": ["-01:02:03.5", "838:00:00"],
    "BIGINT UNSIGNED": ["0", "18446744073709551615"],
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_a_folder_changes_no_other_value(forage, db, cities, kind):
    db.sql(f"TRUNCATE t; ALTER TABLE t MODIFY city {kind}; ALTER TABLE back MODIFY city {kind}")
    for row in enumerate([*SPELLINGS[kind], None]):
        db.sql("INSERT INTO t VALUES (%s, %s)", row)
    forage.run("import", cities, "t", "--partition-by", "city")
    forage.run("verify", cities, "t")
    forage.run("export", "t", db.url("back"))
    assert rows(db, "back") == rows(db, "t")


def test_an_empty_partition_value_is_a_bad_message(forage, topic):
    topic.send([json.dumps({"id": id, "city": city}) for id, city in [*CITIES, (4, "")]])
    command = ("import", topic.url, "t", "--partition-by", "city")
    assert "offset 3, column city: the empty string" in forage.refuses(*command)
    assert forage.json(*command, "--rejects", "bad")["rejected"] == 1
    assert exported(forage, "t") == CITIES
