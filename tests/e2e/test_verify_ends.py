"""forage verify between any two ends, and between whole databases."""

import pytest
from conftest import Database
from every_type import create_every_type
from records_support import write

ROWS = "id,price,note\n1,2.50,007\n2,3,\n"


def shown(report):
    return [
        (row["extra_in"], row["values"]["id"], *row["changed_columns"])
        for row in report["differing_rows"]
    ]


@pytest.fixture
def other(db):
    """A second database. It leaves `db` as the one in use."""
    second = Database(db.server)
    db.sql(f"USE {db.name}")
    return second


def test_two_tables_of_mysql(forage, db, other):
    db.sql(
        f"""CREATE TABLE t (id INT PRIMARY KEY, doc JSON, note TEXT);
            INSERT INTO t VALUES (1, '{{"a": 1, "b": 2}}', 'x'), (2, NULL, 'y');
            CREATE TABLE {other.name}.t (ID BIGINT, doc TEXT, note TEXT);
            INSERT INTO {other.name}.t VALUES (1, '{{"b":2,"a":1.0}}', 'x'), (2, NULL, 'Y')"""
    )
    write(forage, "password", "s3cret")
    (forage.folder / "password").chmod(0o600)
    ends = ("verify", db.url("t"), other.url("t", password=""))
    command = (*ends, "--target-password-file", "password")
    report = forage.json(*command, code=4)
    assert (report["rows"], report["target_rows"]) == (2, 2)
    assert [(row["extra_in"], row["changed_columns"]) for row in report["differing_rows"]] == [
        ("source", []),
        ("target", ["note"]),
    ]
    text = forage.run(*command, code=4).stdout
    assert "the source has 2 rows, and the target 2" in text and "s3cret" not in text
    assert "--target-where picks" in forage.run(*command, "--where", "id = 1", code=4).stderr
    forage.run(*command, "--where", "id = 1", "--target-where", "id = 1")
    forage.run(*command, "--target-columns", "id,doc")
    assert "--table-where" in forage.refuses(*command, "--table-where", "id = 1", code=2)


def test_every_type_agrees_with_itself(forage, db):
    create_every_type(db)
    db.sql("RENAME TABLE every_type TO t")
    forage.run("import", db.url("t"), "t")
    forage.run("import", db.url("t"), "u", "--format", "orc")
    forage.run("export", "t", "t.jsonl")
    for ends in [(db.url("t"), db.url("t")), ("t", "u"), ("t.jsonl", "t")]:
        assert forage.json("verify", *ends)["rows"] > 0


def test_a_file_is_read_in_the_types_of_the_other_side(forage, db, sql):
    write(forage, "a.csv", ROWS)
    forage.run("import", "a.csv", "t", "--partition-by", "half=id % 2")
    db.sql("CREATE TABLE t (id INT, price DOUBLE, note TEXT)")
    db.sql("INSERT INTO t VALUES (1, 2.5, '007'), (2, 3, NULL)")
    forage.run("export", "t", "a.parquet", "--columns", "id,price,note")
    assert "default.t agrees with a.csv" in forage.run("verify", "a.csv", "t").stdout
    for ends in [("t", "a.csv"), (db.url("t"), "a.csv"), ("a.csv", "a.parquet")]:
        assert forage.json("verify", *ends)["rows"] == 2
    forage.run("verify", write(forage, "b.txt", "1;2.5;007\n2;3;\n"), "t", "--no-header")
    forage.run(
        "verify", "a.csv", "b.txt", "--target-no-header", "--target-columns", "id,price,note"
    )

    write(forage, "a.csv", ROWS.replace("007", "7") + "x,1,a\n")
    report = forage.json("verify", "a.csv", "t", code=4)
    assert shown(report) == [("source", "1"), ("target", "1", "note")]
    assert [each["partition"] for each in report["differing_partitions"]] == ["half=1"]
    text = forage.run("verify", db.url("t"), "a.csv", code=4).stdout
    assert "The target has 1 record that cannot be a row, first at a.csv, line 4, column id" in text
    assert forage.json("verify", write(forage, "none.csv", ""), "t", code=4)["rows"] == 0


def test_a_file_is_never_taken_for_a_table(forage, sql):
    sql("CREATE TABLE t AS SELECT 1 AS id")
    assert "no file" in forage.refuses("verify", "a.csv", "t")
    sql("CREATE DATABASE a; CREATE TABLE a.csv AS SELECT 1 AS id")
    forage.run("verify", "a.csv", "t")
    write(forage, "a.csv", "id\n2\n")
    assert "both a file and a table" in forage.refuses("verify", "a.csv", "t", code=2)
    forage.run("verify", "./a.csv", "t", code=4)
    forage.run("verify", "`a`.`csv`", "t")


def test_two_tables_or_databases_of_the_warehouse(forage, sql):
    sql(
        """CREATE DATABASE a; CREATE DATABASE b;
           CREATE TABLE a.t (id INT, tags ARRAY<INT>, p STRING);
           CREATE TABLE b.t (id INT, tags STRING) PARTITIONED BY (p STRING);
           INSERT INTO a.t SELECT 1, array(1, 2), 'x' UNION ALL SELECT 2, NULL, 'y';
           INSERT INTO b.t PARTITION (p) VALUES (1, '[1, 2]', 'x'), (3, NULL, 'y')"""
    )
    report = forage.json("verify", "a.t", "b.t", code=4)
    assert report["differing_partitions"] == [{"partition": "p=y", "rows": 1, "target_rows": 1}]
    first_rows = ("--where", "id = 1", "--table-where", "p = 'x'")
    forage.run("verify", "a.t", "b.t", *first_rows)
    forage.run("verify", "a.t", "b.t", "--columns", "p")
    assert "b agrees with a: 1 table." in forage.run("verify", "a", "b", *first_rows).stdout
    for flags in [("--jobs", 2), ("--target-where", "id = 1"), ("--tables", "t")]:
        assert flags[0] in forage.refuses("verify", "a.t", "b.t", *flags, code=2)


def test_whole_databases(forage, db, other, sql):
    db.sql(
        f"""CREATE TABLE Users AS SELECT 1 AS id; CREATE TABLE orders AS SELECT 2 AS id;
            CREATE VIEW v AS SELECT 1 AS id;
            CREATE TABLE {other.name}.Users AS SELECT 3 AS id;
            CREATE TABLE {other.name}.extra (id INT)"""
    )
    forage.run("import", db.url(), "shop")
    assert forage.run("verify", "shop", db.url(), "-q").stdout == ""
    sql("DROP TABLE shop.orders")
    text = forage.run("verify", db.url(), "shop", code=4).stdout
    assert "shop.users agrees with MySQL" in text and "Tables only in the source: orders." in text
    forage.run("verify", db.url(), "shop", "--exclude-tables", "ord*")

    report = forage.json("verify", db.url(), other.url(), code=4)
    assert [table["agrees"] for table in report["tables"]] == [False]
    assert (report["tables_only_in_source"], report["tables_only_in_target"]) == (
        ["orders"],
        ["extra"],
    )
    assert "no table matches" in forage.refuses("verify", db.url(), other.url(), "--tables", "x")
    assert "names no table" in forage.refuses("verify", db.url(), other.url("extra"), code=2)


def test_a_pipeline_takes_new_files_and_compares_two_outside_ends(forage):
    write(forage, "in/a.csv", ROWS)
    write(forage, "b.csv", ROWS.replace(",", "^"))
    write(
        forage,
        "p.yaml",
        """steps:
             land: {import: {from: ./in, to: t, new_files: true, rejects: bad}}
             same: {verify: {from: ./in, to: ./b.csv, target_delimiter: "^"}}
             landed: {depends: land, verify: {from: ./in, to: t}}""",
    )
    for _ in range(2):
        forage.run("run", "p.yaml")
    write(forage, "in/b.csv", ROWS)
    forage.run("run", "p.yaml", code=4)
