"""A --once key belongs to its target."""

import time

import pytest
from table_reader import read_table

# The folders that release 0.2.0 made for these keys.
OLD_MARKS = {
    "day1": "a5db9acde84473bea15abd27471fb1dc",
    "day1/a": "ff1e7b0e371a5e6b328b64b38bd8f057",
    "append r1/a": "9ea1673bef6ed30381cde270f5302878",
}
ONE_ROW = ("export", "--query", "SELECT 1 AS id")


def control_folder(forage):
    forage.run("sql", "-e", "CREATE DATABASE IF NOT EXISTS made")
    return next(forage.warehouse.glob(".forage/*"))


def store_old_mark(forage, key):
    month = time.strftime("%Y%m", time.gmtime())
    (control_folder(forage) / "once" / month / OLD_MARKS[key]).mkdir(parents=True)


@pytest.fixture
def load(forage):
    """Appends one row under the key, and returns the rows that it added."""
    (forage.folder / "a.csv").write_text("id,v\n1,a\n")
    return lambda table, key="day1": forage.json(
        "import", "a.csv", table, "--mode", "append", "--once", key
    )["rows"]


def test_each_target_has_its_own_keys(forage, target, load):
    target.sql("CREATE TABLE t (id INT); CREATE TABLE T (id INT)")
    for rows in (1, 0):
        assert [load(table) for table in ("orders", "users", "other.orders")] == [rows] * 3
        for end in (target.url("t"), target.url("T"), "x.csv", "y.csv"):
            assert forage.json(*ONE_ROW, end, "--once", "day1")["rows"] == rows
        for folder in ("hfiles1", "hfiles2"):
            flags = ("--key", "id", "--hfiles", folder, "--once", "day1")
            assert forage.json("export", "orders", *flags)["rows"] == rows


def test_another_spelling_is_the_same_target(forage, target, load):
    assert [load("orders"), load("DEFAULT.Orders")] == [1, 0]

    target.sql("CREATE TABLE t (id INT)")
    url = target.url("t")
    for spelling in (url, url.replace("127.0.0.1", "localhost"), url + "?ssl-mode=DISABLED"):
        forage.run(*ONE_ROW, spelling, "--once", "day1")
    assert target.rows() == [(1,)]

    (forage.folder / "out").mkdir()
    (forage.folder / "link").symlink_to("out")
    forage.run(*ONE_ROW, "out/x.csv", "--once", "day1")
    (forage.folder / "out/x.csv").unlink()
    for spelling in ("./out/../out/x.csv", forage.folder / "out/x.csv", "link/x.csv"):
        assert forage.json(*ONE_ROW, spelling, "--once", "day1")["skipped"]


def test_keys_follow_their_table(forage, load):
    def run(statement):
        forage.run("sql", "-e", statement)

    load("t")
    run("ALTER TABLE t RENAME TO u")
    assert [load("u"), load("t")] == [0, 1]
    run("TRUNCATE TABLE t")
    assert load("t") == 0
    run("DROP TABLE u")
    forage.run("restore", "u")
    assert load("u") == 0
    run("DROP TABLE u; CREATE TABLE u (id BIGINT, v STRING)")
    assert [load("u"), load("u", "day2"), load("u")] == [1, 1, 0]
    forage.run("restore", "u", "--force")
    assert [load("u"), load("u", "day2")] == [0, 1]
    assert forage.leftovers() == []


def test_a_whole_database_has_a_key_for_each_target(forage, db):
    db.sql("CREATE TABLE a (id INT); INSERT INTO a VALUES (1)")
    for database in ("one", "two", "one"):
        forage.run("import", db.url(), database, "--mode", "append", "--once", "day1")
    assert read_table(forage, "one.a") == read_table(forage, "two.a") == [(1,)]


def test_marks_of_release_0_2_count_for_every_target(forage, target, load):
    store_old_mark(forage, "day1")
    store_old_mark(forage, "day1/a")
    target.sql(
        "CREATE TABLE a (id INT); INSERT INTO a VALUES (1); CREATE TABLE b AS SELECT * FROM a"
    )
    assert [load("orders"), load("orders", "day2")] == [0, 1]
    for end in (target.url("a"), "x.csv"):
        assert forage.json(*ONE_ROW, end, "--once", "day1")["skipped"]
    tables = forage.json("import", target.url(), "copy", "--once", "day1")["tables"]
    assert [table["table"] for table in tables] == ["copy.b"]


def test_a_killed_database_append_of_release_0_2_goes_on(forage, db):
    db.sql("CREATE TABLE a (id INT); INSERT INTO a VALUES (1); CREATE TABLE b AS SELECT * FROM a")
    name = 0xCBF29CE484222325  # FNV-1a of the request.
    for byte in f"{db.url(password='').rstrip('/')}\n\n\ncopy\n\n".encode():
        name = (name ^ byte) * 0x100000001B3 % 2**64
    (control_folder(forage) / f"appends/{name:016x}/r1").mkdir(parents=True)
    store_old_mark(forage, "append r1/a")
    command = ("import", db.url(), "copy", "--mode", "append")
    assert [forage.json(*command)["rows"] for _ in range(2)] == [1, 2]
