"""A statement reads only its own part of the catalog and the trash, and the indexes miss nothing."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from sql_support import write

OTHERS = 40


def edit_catalog(forage, script):
    """As another program would, such as an older forage."""
    with closing(sqlite3.connect(forage.home / "catalog.db")) as catalog:
        catalog.executescript(script)


def test_statements_read_no_other_table(forage, sql):
    sql("".join(f"CREATE TABLE other{n} (a INT);" for n in range(3)))
    edit_catalog(
        forage,
        """CREATE TEMP TABLE kept AS SELECT * FROM table_folders;
           UPDATE tables SET document = 'unreadable';
           REPLACE INTO table_folders SELECT * FROM kept""",
    )
    assert sql.lines(
        """CREATE TABLE t (a INT); INSERT INTO t VALUES (1); INSERT OVERWRITE TABLE t SELECT 2;
           CREATE VIEW v AS SELECT * FROM t; SHOW VIEWS; SELECT * FROM v; TRUNCATE TABLE t;
           ALTER TABLE t RENAME TO u; SHOW TABLES LIKE 'u*'; DROP TABLE u"""
    ) == ["v", "2", "u"]
    forage.run("restore", "u")
    forage.run("fs", "-put", write(sql.work / "rows", "3\n"), "/user/hive/warehouse/u")
    assert sql.lines("SELECT * FROM u") == ["3"]
    assert sql.command("-e", "DESCRIBE other1").returncode != 0


def test_statements_read_no_other_partition(forage, sql):
    sql(
        f"""CREATE TABLE t (a INT) PARTITIONED BY (p INT, q STRING);
            INSERT INTO t PARTITION (p, q) SELECT 1, 100 + i, 'x'
            FROM (SELECT posexplode(split(space({OTHERS}), ' ')) AS (i, blank)) numbers"""
    )
    # The first few are read to learn that the table has rows.
    edit_catalog(
        forage,
        """UPDATE partitions SET document = 'unreadable', partition_values = partition_values || '?'
           WHERE partition_values > '["120"'""",
    )
    assert sql.lines(
        """INSERT INTO t PARTITION (p, q) VALUES (1, 7, 'a'), (2, 7, 'b');
           INSERT OVERWRITE TABLE t PARTITION (p, q) VALUES (3, 7, 'a');
           INSERT INTO t PARTITION (p=8, q='a') VALUES (4); ALTER TABLE t ADD PARTITION (p=9, q='a');
           ALTER TABLE t PARTITION (p=9, q='a') RENAME TO PARTITION (p=9, q='b');
           TRUNCATE TABLE t PARTITION (p=8); ALTER TABLE t DROP PARTITION (p=7, q='b');
           SHOW PARTITIONS t PARTITION (p=7); SHOW PARTITIONS t PARTITION (p=9)"""
    ) == ["p=7/q=a", "p=9/q=b"]
    assert [file.read_text() for file in (sql.warehouse / "t/p=7/q=a").iterdir()] == ["3\n"]
    assert sql.command("-e", "SHOW PARTITIONS t").returncode != 0


def test_a_dynamic_overwrite_spares_a_table_inside_a_partition(sql):
    sql(
        """CREATE TABLE t (a INT) PARTITIONED BY (p INT); INSERT INTO t PARTITION (p) VALUES (1, 1);
           CREATE TABLE nested LOCATION '/user/hive/warehouse/t/p=1/nested' AS SELECT 2 AS a"""
    )
    before = sql.stored()
    error = sql.error("INSERT OVERWRITE TABLE t PARTITION (p) VALUES (3, 1)")
    assert "the folder of default.nested" in error
    assert sql.stored() == before


@pytest.mark.parametrize("count", [1, OTHERS])
def test_tables_that_an_older_program_writes_are_guarded(forage, sql, count):
    sql("CREATE TABLE t (a INT); CREATE TABLE model (a INT)")
    edit_catalog(
        forage,
        "".join(
            f"""REPLACE INTO tables SELECT database, 'old{n}', replace(replace(document,
                    '/model', '/t/old{n}'), '"model"', '"old{n}"') FROM tables WHERE name = 'model';"""
            for n in range(count)
        ),
    )
    for _ in range(2):  # The first may bring the index up to date.
        assert "would wipe files of default.old0" in sql.error("DROP TABLE t")
    edit_catalog(forage, "DELETE FROM tables WHERE name GLOB 'old*'")
    sql("DROP TABLE t")


def test_a_catalog_without_the_indexes_gets_them(forage, sql):
    sql(
        """CREATE TABLE t (a INT) PARTITIONED BY (p INT);
           CREATE TABLE nested (a INT) LOCATION '/user/hive/warehouse/t/nested'"""
    )
    write(sql.warehouse / "t/p=07/rows", "1\n")
    sql("SET hive.msck.path.validation=ignore; MSCK REPAIR TABLE t")
    with closing(sqlite3.connect(forage.home / "catalog.db")) as catalog:
        for (name,) in catalog.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name NOT GLOB 'iceberg_*'"
        ).fetchall():
            catalog.execute(f"DROP TRIGGER {name}")
        catalog.executescript(
            """DROP TABLE table_folders; DROP TABLE odd_partitions; DROP TABLE partition_layouts;
               DROP INDEX views_by_name"""
        )
    assert "would wipe files of default.nested" in sql.error("DROP TABLE t")
    assert sql.lines(
        """INSERT INTO t PARTITION (p) VALUES (2, 7); INSERT INTO t PARTITION (p) VALUES (3, 7);
           SHOW PARTITIONS t; SELECT sum(a) FROM t WHERE p = 7"""
    ) == ["p=07", "6"]
    with closing(sqlite3.connect(forage.home / "catalog.db")) as catalog:
        assert catalog.execute("PRAGMA user_version").fetchall() == [(1,)]
        assert catalog.execute("SELECT kind FROM odd_partitions").fetchall() == [("spelling",)]


@pytest.mark.parametrize("moved", ["d.db", "d.db/t"])
@pytest.mark.parametrize("is_inside", [False, True])
def test_a_folder_that_is_later_replaced_with_a_link_is_guarded(sql, moved, is_inside):
    sql("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 AS a")
    disk = (sql.files if is_inside else sql.forage.folder) / "disk"
    disk.mkdir()
    (sql.warehouse / moved).rename(disk / "moved")
    (sql.warehouse / moved).symlink_to(disk / "moved")
    folder = (sql.warehouse / "d.db/t").resolve()
    assert "the folder of d.t" in sql.error(f"INSERT OVERWRITE LOCAL DIRECTORY '{folder}' SELECT 2")


def test_a_link_among_thousands_of_folders_is_guarded(sql):
    sql("CREATE TABLE host (a INT); CREATE TABLE guest AS SELECT 1 AS a")
    for n in range(3000):
        (sql.warehouse / f"the_folder_of_another_table_{n}").mkdir()
    (sql.warehouse / "guest").rename(sql.warehouse / "host/moved")
    (sql.warehouse / "guest").symlink_to("host/moved")
    for statement in (
        "DROP TABLE host PURGE",
        "TRUNCATE TABLE host",
        "INSERT OVERWRITE TABLE host SELECT 2",
        "INSERT OVERWRITE DIRECTORY '/user/hive/warehouse/host/moved' SELECT 2",
    ):
        assert "default.guest" in sql.error(statement), statement
    assert sql.lines("SELECT a FROM guest") == ["1"]


def test_a_large_trash_is_not_read_and_still_expires(forage, sql):
    sql("CREATE TABLE other AS SELECT 1 AS a; DROP TABLE other")
    [item] = forage.warehouse.glob(".forage/*/trash/*")
    (item / "summary").write_text("unreadable")
    for n in range(120):
        shutil.copytree(item, item.with_suffix(f".{n}"))
    sql("CREATE TABLE t AS SELECT 2 AS a; DROP TABLE t")
    assert "Warning" not in forage.run("restore", "t").stderr
    assert sql.lines("SELECT a FROM t") == ["2"]

    expired = item.rename(item.with_name("1000" + item.suffix))
    sql("CREATE TABLE a (a INT)")
    assert expired.exists(), "the commit listed the trash"
    note = item.parent.with_name("trash.next")
    assert time.time() < int(note.read_text()) <= time.time() + 3600
    note.write_text(str(int(time.time()) - 1))
    sql("CREATE TABLE b (a INT)")
    assert not expired.exists()


def test_an_append_counts_rows_only_while_the_files_are_as_recorded(forage, sql):
    sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    assert forage.json("describe", "t")["rows"] == 2
    (sql.warehouse / "t/000000_0").write_text("1\n1\n")
    sql("INSERT INTO t VALUES (3)")
    assert forage.json("describe", "t")["rows"] is None


@pytest.fixture
def many_tables(db):
    db.sql(
        "".join(
            f"CREATE TABLE t{n} (id INT PRIMARY KEY, at TIMESTAMP); "
            f"INSERT INTO t{n} VALUES ({n}, '2024-01-01 12:00:00');"
            for n in range(12)
        )
    )
    return db.url("").rstrip("/")


def test_the_tables_of_a_database_share_their_sessions(forage, sql, mysql_server, many_tables):
    def connections():
        return int(mysql_server.sql("SHOW GLOBAL STATUS LIKE 'Connections'")[0][1])

    for command in (["import"], ["import", "--mode", "overwrite"], ["verify"]):
        before = connections()
        forage.run(*command, many_tables, "d", "--time-zone", "UTC")
        assert connections() - before <= 5, command
    assert sql.lines("SELECT * FROM d.t9") == ["9\t2024-01-01 04:00:00"]
