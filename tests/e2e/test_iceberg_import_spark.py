"""Imports into an Iceberg table that Spark changes too."""

import contextlib

import pytest
from pipeline_support import wait_until
from site_support import eventually, one_page, panel
from sync_support import BY_ID, pairs, sync

pytestmark = pytest.mark.slow
LOG = (*BY_ID, "--keep-versions", "--lookback", "0", "--format", "iceberg")


@pytest.fixture
def source(db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t VALUES (1, 'a')")
    return db


@contextlib.contextmanager
def held_import(forage, db, *flags, code):
    """Within the block, the import has looked at its table, and waits for its source."""
    waiting = f"SELECT 1 FROM information_schema.processlist WHERE user = '{db.name}' AND state LIKE 'Waiting%'"
    with db.server.connect() as holder:
        holder.query(f"LOCK TABLES {db.name}.t WRITE")
        with forage.start("import", db.url("t"), "t", *flags) as process:
            try:
                wait_until(lambda: db.sql(waiting))
                yield
            finally:
                holder.query("UNLOCK TABLES")
            error = process.communicate()[1]
    assert process.returncode == code, error


def current_snapshot(spark):
    return spark("SELECT snapshot_id FROM default.t.refs WHERE name = 'main'")[0][0]


def roll_back(spark, snapshot):
    spark(f"CALL system.rollback_to_snapshot('default.t', {snapshot})")


def expire_and_sweep(spark):
    spark.python(
        """t = table('default.t')
t.expireSnapshots().expireOlderThan(2**62).retainLast(1).commit()
iceberg.spark.actions.SparkActions.get().deleteOrphanFiles(t).olderThan(2**62).execute()"""
    )


def test_an_append_follows_sparks_commit_and_a_merge_does_not(forage, spark, source):
    sync(forage, source, *LOG)
    source.sql("INSERT INTO t VALUES (2, 'b')")
    with held_import(forage, source, *LOG, code=0):
        spark("INSERT INTO t VALUES (3, 'c')")
    source.sql("INSERT INTO t VALUES (3, 'c')")
    assert sync(forage, source, *LOG)["rows"] == 0

    source.sql("INSERT INTO t VALUES (4, 'd')")
    with held_import(forage, source, "--key", "id", code=1):
        spark("INSERT INTO t VALUES (4, 'from Spark')")
    assert forage.leftovers() == []
    sync(forage, source, "--key", "id")
    assert spark("SELECT * FROM t ORDER BY id") == source.sql("SELECT * FROM t ORDER BY id")


def test_an_append_does_not_follow_a_replacement_with_other_types(forage, spark, source):
    sync(forage, source, "--format", "iceberg")
    with held_import(forage, source, "--mode", "append", code=1):
        spark("REPLACE TABLE t USING iceberg AS SELECT 'one' id, 'a' note")
    assert spark("SELECT * FROM t") == [("one", "a")]


def test_a_rollback_during_an_import_loses_no_row(forage, spark, source):
    sync(forage, source, *LOG)
    first = current_snapshot(spark)
    source.sql("INSERT INTO t VALUES (2, 'b')")
    sync(forage, source, *LOG)
    source.sql("INSERT INTO t VALUES (3, 'c')")
    with held_import(forage, source, *LOG, code=1):
        roll_back(spark, first)
    assert sync(forage, source, *LOG)["rows"] == 2
    assert pairs(forage) == source.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize("rolls_back", [False, True])
def test_the_bookmark_outlives_the_expiry_of_its_snapshot(forage, spark, source, rolls_back):
    sync(forage, source, *LOG)
    first = current_snapshot(spark)
    source.sql("INSERT INTO t VALUES (2, 'b')")
    sync(forage, source, *LOG)
    if rolls_back:
        roll_back(spark, first)
    spark("INSERT INTO t VALUES (-1, 'x')", "INSERT INTO t VALUES (-2, 'y')")
    expire_and_sweep(spark)
    assert spark("SELECT count(*) FROM default.t.snapshots") == [(1,)]
    assert forage.json("bookmark", "t")["value"] == ("1" if rolls_back else "2")
    source.sql("INSERT INTO t VALUES (3, 'c')")
    sync(forage, source, *LOG)
    assert [row[0] for row in pairs(forage)] == [-2, -1, 1, 2, 3]


def test_rows_that_spark_removed_are_noticed(forage, spark, source):
    source.sql("INSERT INTO t VALUES (2, 'b')")
    sync(forage, source, *LOG)
    command = ("import", source.url("t"), "t", *LOG)
    spark("DELETE FROM t WHERE id = 2")
    assert "no longer hold the rows at its bookmark" in forage.refuses(*command)
    spark("TRUNCATE TABLE t")
    assert "files have been removed" in forage.refuses(*command)


def test_a_table_of_sparks_takes_imports_and_keeps_its_instants(forage, spark, source):
    spark(
        """CREATE TABLE t (id INT, note STRING, at TIMESTAMP) USING iceberg
           PARTITIONED BY (days(at), bucket(2, id))""",
        """INSERT INTO t VALUES (1, 'old', TIMESTAMP '2021-03-01 01:00:00'),
             (2, 'twice', TIMESTAMP '1988-09-10T16:30:00Z'), (3, 'too', TIMESTAMP '1988-09-10T17:30:00Z')""",
    )
    flags = ("--key", "id", "--columns", "id,note")
    sync(forage, source, *flags)
    assert spark("SELECT note, string(at) FROM t WHERE id = 1") == [("a", "2021-03-01 01:00:00")]
    source.sql("INSERT INTO t VALUES (2, 'b'), (3, 'c')")
    assert "comes twice" in forage.refuses("import", source.url("t"), "t", *flags)


def test_a_dashboard_notices_sparks_commit(forage, spark, source, serve):
    sync(forage, source, *LOG, "--partition-by", "bucket(2, id)")
    site = serve(one_page({"type": "number", "sql": "SELECT count(*) AS n FROM t"}))
    first = site.json(panel())
    assert first["rows"] == [["1"]] and first["tables"][0]["changed"] > 0
    spark("INSERT INTO t VALUES (2, 'b')")
    eventually(lambda: site.json(panel())["rows"] == [["2"]])
    details = serve().json("/api/tables/default.t")
    assert (details["format"], details["rows"]) == ("iceberg", 2)
    assert [column["is_partition"] for column in details["columns"]] == [True, False]
