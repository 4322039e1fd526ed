"""`forage fs` waits for the writers of a table before it changes that table's files."""

import fcntl
import subprocess
from contextlib import ExitStack

import pytest
from sql_support import write

FILE = "/user/hive/warehouse/t/000000_0"


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        (("-rm", FILE), ""),
        (("-rm", "-r", "-skipTrash", "/user/hive/warehouse/t"), ""),
        (("-mv", FILE, "/elsewhere"), ""),
        (("-put", "-f", "new", FILE), "b\n"),
        (("-appendToFile", "new", FILE), "a\nb\n"),
    ],
)
def test_a_change_waits_for_the_table(sql, forage, words, rows):
    sql("CREATE TABLE t AS SELECT 'a' AS v")
    write(forage.folder / "new", "b\n")
    stored = sql.stored()
    with ExitStack() as held:
        for lock in sql.warehouse.glob(".forage/*/locks/*.write"):
            fcntl.flock(held.enter_context(lock.open()), fcntl.LOCK_SH)
        impatient = {"FORAGE_LOCK_TIMEOUT": "0"}
        assert "default.t: still in use" in forage.refuses("fs", *words, env=impatient)
        assert sql.stored() == stored
        forage.run("fs", "-put", "-f", "new", "/unrelated", env=impatient)
    forage.run("fs", *words)
    assert sql("SELECT * FROM t") == rows


def test_a_query_may_feed_its_own_table(sql, forage):
    sql("CREATE TABLE t AS SELECT pos FROM (SELECT posexplode(split(space(99999), ' '))) s")
    with sql.start("-S", "-e", "SELECT * FROM t", stderr=subprocess.DEVNULL) as query:
        forage.run("fs", "-appendToFile", "-", FILE, stdin=query.stdout)
    assert sql("SELECT count(*) FROM t") == "200000\n"
    assert [file.name for file in (sql.warehouse / "t").iterdir()] == ["000000_0"]
