"""The commands that free space work on a full disk."""

import pytest

pytestmark = pytest.mark.release_only


@pytest.fixture
def on_full_disk(forage):
    forage.run(
        "sql",
        "-e",
        """CREATE TABLE t (id INT) PARTITIONED BY (p INT); CREATE DATABASE d;
           INSERT INTO t PARTITION (p) VALUES (1, 1), (2, 2); CREATE TABLE d.u AS SELECT 1 AS id""",
    )
    injector = forage.program.parent / "libfault_injector.so"
    env = {"LD_PRELOAD": str(injector), "FAULT": "filled", "FAULT_AT": "0"}
    return lambda *command, code=0: forage.run(*command, env=env, code=code)


def ids(forage):
    return forage.run("sql", "-e", "SELECT id FROM t").stdout.split()


def test_each_way_to_free_space_works(forage, on_full_disk):
    assert "space" in on_full_disk("sql", "-e", "INSERT INTO d.u VALUES (2)", code=1).stderr
    on_full_disk("sql", "-e", "ALTER TABLE t DROP PARTITION (p=1) PURGE")
    assert ids(forage) == ["2"]
    on_full_disk("sql", "-e", "TRUNCATE TABLE t")
    assert ids(forage) == []
    on_full_disk("sql", "-e", "DROP TABLE t PURGE")
    on_full_disk("fs", "-rm", "-skipTrash", "/user/hive/warehouse/d.db/u/*")
    on_full_disk("sql", "-e", "DROP DATABASE d CASCADE")
    on_full_disk("restore", "--purge")
    assert forage.json("tables") == forage.json("restore") == forage.leftovers() == []
    assert not list(forage.warehouse.rglob("0000*"))


def test_the_reserve_grows_with_the_warehouse(forage, on_full_disk):
    numbers = "SELECT posexplode(split(space(1999), ' ')) AS (n, x)"
    forage.run("sql", "-e", f"INSERT INTO t PARTITION (p) SELECT n, n FROM ({numbers}) s")
    on_full_disk("sql", "-e", "TRUNCATE TABLE t")
    assert ids(forage) == []
