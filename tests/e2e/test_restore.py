"""The trash, and `forage restore`."""

import tempfile
from pathlib import Path

import pytest
from sql_support import write
from test_import_faults import faulty_runs

SETUP = """CREATE DATABASE shop;
           CREATE TABLE shop.t (id INT) PARTITIONED BY (p STRING);
           INSERT INTO shop.t PARTITION (p) VALUES (1, 'a'), (2, 'b');
           CREATE TABLE flat AS SELECT 7 AS id"""
STATE = "SELECT * FROM shop.t ORDER BY id; SHOW PARTITIONS shop.t; SELECT * FROM flat"


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("DROP TABLE shop.t", "shop.t"),
        ("DROP DATABASE shop CASCADE", "shop"),
        ("TRUNCATE TABLE shop.t", "SHOP.T"),
        ("ALTER TABLE shop.t DROP PARTITION (p='a')", "shop.t"),
        ("INSERT OVERWRITE TABLE shop.t PARTITION (p) VALUES (3, 'a'), (4, 'c')", "shop.t"),
        ("INSERT OVERWRITE TABLE flat VALUES (8)", "flat"),
        ("dfs -rm -r /user/hive/warehouse/shop.db/t/*", "/user/hive/warehouse/shop.db/t"),
    ],
)
def test_what_was_removed_comes_back(forage, sql, statement, name):
    sql(SETUP)
    state, files = sql(STATE), sql.stored()
    assert forage.json("restore") == []
    sql(statement)
    assert sql.stored() != files and len(forage.json("restore")) == 1
    forage.run("restore", name)
    assert (sql(STATE), sql.stored()) == (state, files)
    assert forage.leftovers() == []


def test_newer_rows_need_force_and_go_to_the_trash_in_turn(forage, sql):
    sql(SETUP + "; TRUNCATE TABLE flat; INSERT INTO flat VALUES (9)")
    assert "--force" in forage.refuses("restore", "flat")
    forage.run("restore", "flat", "--force")
    assert sql("SELECT * FROM flat") == "7\n"
    forage.run("restore", "flat")
    assert sql("SELECT * FROM flat") == "9\n"


def test_a_table_that_was_made_again_gives_way_only_by_force(forage, sql):
    sql(SETUP)
    state = sql(STATE)
    sql(
        """DROP TABLE shop.t; CREATE TABLE shop.t (a STRING) PARTITIONED BY (x INT, y INT);
           INSERT INTO shop.t PARTITION (x=1, y=2) VALUES ('new')"""
    )
    assert "there is a table shop.t again" in forage.refuses("restore", "shop.t")
    forage.run("restore", "shop.t", "--force")
    assert sql(STATE) == state
    forage.run("restore", "shop.t")
    assert sql("SELECT * FROM shop.t") == "new\t1\t2\n"


def test_an_older_version_is_restored_by_its_id(forage, sql):
    sql(
        SETUP
        + "; INSERT OVERWRITE TABLE flat VALUES (80); INSERT OVERWRITE TABLE flat VALUES (900)"
    )
    oldest = forage.json("restore", "flat")[-1]
    assert oldest["what"] == "old contents of default.flat"
    forage.run("restore", oldest["id"], "--force")
    assert sql("SELECT * FROM flat") == "7\n"


def test_external_tables_and_views_come_back(forage, sql):
    write(sql.files / "data/p=a/rows", "1\n")
    sql(
        """CREATE EXTERNAL TABLE e (id INT) PARTITIONED BY (p STRING) LOCATION '/data'; MSCK REPAIR TABLE e;
           CREATE VIEW v AS SELECT * FROM e; DROP VIEW v; DROP TABLE e"""
    )
    forage.run("restore", "e")
    forage.run("restore", "v")
    assert sql("SELECT * FROM v") == "1\ta\n"


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE flat PURGE",
        "ALTER TABLE shop.t DROP PARTITION (p='a') PURGE",
        "ALTER TABLE flat SET TBLPROPERTIES ('auto.purge'='true'); INSERT OVERWRITE TABLE flat VALUES (1)",
        "dfs -rm -r -skipTrash /user/hive/warehouse/flat",
        "ALTER TABLE flat RENAME TO other",
        "CREATE TEMPORARY TABLE tmp AS SELECT 1; DROP TABLE tmp",
    ],
)
def test_what_skips_the_trash(forage, sql, statement):
    sql(f"{SETUP}; {statement}")
    assert forage.json("restore") == []
    assert "holds nothing of 'flat'" in forage.refuses("restore", "flat")


def test_entries_expire_or_are_purged(forage, sql):
    sql(SETUP + "; DROP TABLE flat; TRUNCATE TABLE shop.t; DROP TABLE shop.t")
    (trash,) = forage.warehouse.glob(".forage/*/trash")
    oldest = min(trash.iterdir(), key=lambda folder: folder.suffix)
    oldest.rename(trash / f"1000{oldest.suffix}")
    forage.env["FORAGE_TRASH_HOURS"] = "0"
    sql("CREATE TABLE x (id INT); DROP TABLE x")
    assert len(list(trash.iterdir())) == 2
    forage.run("restore", "--purge")
    assert list(trash.iterdir()) == []


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("fault", ["kill", "full"])
@pytest.mark.parametrize("is_restoring", [False, True])
def test_a_fault_at_any_step_leaves_the_rows_in_the_table_or_the_trash(
    forage, sql, fault, is_restoring
):
    overwrite = "INSERT OVERWRITE TABLE shop.t PARTITION (p) VALUES (3, 'a'), (4, 'c')"
    sql(SETUP)
    state = sql(STATE)
    if is_restoring:
        sql(overwrite)
    command = ("restore", "shop.t") if is_restoring else ("sql", "-e", overwrite)
    for result in faulty_runs(forage, fault, command):
        if sql(STATE) != state and "the trash cannot keep" not in result.stderr:
            forage.run("restore", "shop.t")
            assert sql(STATE) == state
        assert forage.leftovers() == []


def test_a_table_on_another_disk_has_a_trash_too(forage, sql):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        far = Path(name)
        assert far.stat().st_dev != forage.folder.stat().st_dev
        sql(
            f"""CREATE EXTERNAL TABLE t (id INT) LOCATION 'file://{far}';
                INSERT INTO t VALUES (1); INSERT OVERWRITE TABLE t VALUES (2)"""
        )
        for expected in ("1", "2"):
            forage.run("restore", "t")
            assert sql.lines("SELECT id FROM t") == [expected]
        forage.run("restore", "--purge")
        assert [file.name for file in far.iterdir()] == ["000000_0"]
