"""Rollbacks, tags, and the expiry of snapshots and orphans."""

import datetime

import pytest
from iceberg_support import metadata_location
from snapshot_support import rows_of, stalled
from upkeep_support import (
    NO_TIDYING,
    ids,
    make_old,
    metadata,
    needed_files,
    others_read,
    shift_history,
    snapshot_ids,
    stored_files,
)

from harness import iceberg_readers

EXPIRE_ALL = "ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1"
ALL_ORPHANS = "ALTER TABLE t EXECUTE DELETE ORPHAN-FILES OLDER THAN ('2999-01-01 00:00:00')"


@pytest.fixture
def history(sql, forage):
    """The ids of three snapshots, which hold the rows 1, 2, and 2 and 3."""
    sql(
        """CREATE TABLE t (id INT) STORED BY ICEBERG; INSERT INTO t VALUES (1);
           INSERT OVERWRITE TABLE t VALUES (2); INSERT INTO t VALUES (3)"""
    )
    return snapshot_ids(forage)


def time_text(millis):
    time = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=millis)
    return time.isoformat(" ", "milliseconds")


def time_of(forage, index):
    return time_text(metadata(forage)["snapshots"][index]["timestamp-ms"])


def test_rollback_and_set_current_snapshot(sql, forage, history):
    sql(f"ALTER TABLE t EXECUTE ROLLBACK('{time_of(forage, 1)}')")
    assert ids(sql) == [2]
    sql(f"ALTER TABLE t EXECUTE ROLLBACK({history[0]})")
    assert others_read(forage) == [(1,)]
    assert "no ancestor" in sql.error(f"ALTER TABLE t EXECUTE ROLLBACK({history[2]})")
    assert "has no snapshot 7" in sql.error("ALTER TABLE t EXECUTE ROLLBACK(7)")
    assert "snapshot" in sql.error("ALTER TABLE t EXECUTE ROLLBACK('2001-01-01 00:00:00')")
    assert "yesterday" in sql.error("ALTER TABLE t EXECUTE ROLLBACK('yesterday')")
    sql(f"ALTER TABLE t EXECUTE SET_CURRENT_SNAPSHOT({history[2]}); INSERT INTO t VALUES (4)")
    assert ids(sql) == [2, 3, 4]


def test_tags(sql, forage, history):
    sql(
        f"""ALTER TABLE t CREATE TAG Now;
            ALTER TABLE t CREATE TAG one FOR SYSTEM_VERSION AS OF {history[0]} RETAIN 7 DAYS;
            ALTER TABLE t CREATE TAG IF NOT EXISTS one;
            ALTER TABLE t CREATE TAG two FOR TAG AS OF Now;
            ALTER TABLE t CREATE OR REPLACE TAG two FOR SYSTEM_TIME AS OF '{time_of(forage, 1)}'"""
    )
    refs = metadata(forage)["refs"]
    assert [refs[name]["snapshot-id"] for name in ("one", "two", "Now")] == history
    assert refs["one"]["max-ref-age-ms"] == 7 * 86_400_000
    assert "already" in sql.error("ALTER TABLE t CREATE TAG one")
    assert "is a branch" in sql.error("ALTER TABLE t DROP TAG main")
    assert "has no tag" in sql.error("ALTER TABLE t DROP TAG three")
    assert "changing branches is not supported" in sql.error("ALTER TABLE t CREATE BRANCH b")
    sql(f"ALTER TABLE t DROP TAG two; ALTER TABLE t DROP TAG IF EXISTS two; {EXPIRE_ALL}")
    assert snapshot_ids(forage) == [history[0], history[2]]
    assert ids(sql, "t FOR SYSTEM_VERSION AS OF 'one'") == [1]
    sql("ALTER TABLE t EXECUTE SET_CURRENT_SNAPSHOT('one')")
    assert ids(sql) == [1]


def test_a_metadata_table_without_its_database_gets_a_hint(sql, history):
    assert "as default.t.snapshots" in sql.error("SELECT * FROM t.snapshots")


def test_a_hive_table_has_no_snapshots(sql):
    assert "not an Iceberg table" in sql.error(f"CREATE TABLE t (id INT); {EXPIRE_ALL}")


def test_restore_undoes_changes_of_rows_and_passes_over_compactions(sql, forage, history):
    forage.run("compact", "t")
    listed = forage.json("restore", "t")
    assert [(each["operation"], each["rows"], each["current"]) for each in listed] == [
        ("replace", 2, True),
        ("append", 2, False),
        ("overwrite", 1, False),
        ("append", 1, False),
    ]
    assert str(history[0]) in forage.run("restore", "t", "--list").stdout
    assert f"--snapshot {listed[0]['snapshot']}" in forage.run("restore", "t").stderr
    assert ids(sql) == [2]
    forage.run("restore", "t")
    assert ids(sql) == [1]
    assert "keeps no snapshot from before" in forage.refuses("restore", "t")
    forage.run("restore", "t", "--snapshot", listed[0]["snapshot"])
    sql("DROP TABLE t")
    forage.run("restore", "t")
    assert ids(sql) == [2, 3]


def test_restore_needs_force_to_undo_what_another_program_wrote(sql, forage, pyiceberg, history):
    import pyarrow

    rows = pyarrow.table({"id": pyarrow.array([4], pyarrow.int32())})
    pyiceberg.load_table("default.t").append(rows)
    sql("INSERT INTO t VALUES (5)")
    assert "another program" in forage.refuses("restore", "t", "--snapshot", history[2])
    forage.run("restore", "t")
    assert "--force" in forage.refuses("restore", "t")
    forage.run("restore", "t", "--force")
    assert ids(sql) == [2, 3]


def test_restore_brings_back_the_checkpoint(sql, forage):
    folder = sql.work / "in"
    folder.mkdir()
    load = ("import", folder, "t", "--format", "iceberg", "--new-files")
    for number in (1, 2):
        (folder / f"{number}.csv").write_text(f"id,v\n{number},a\n")
        forage.run(*load)
    forage.run("restore", "t")
    assert ids(sql) == [1]
    sql(f"{EXPIRE_ALL}; {ALL_ORPHANS}")
    forage.run(*load)
    assert ids(sql) == [1, 2]


def test_restore_brings_back_a_column_that_an_import_has_retyped(sql, forage, db):
    load = ("import", db.url("t"), "t", "--format", "iceberg", "--mode", "append")
    db.sql("CREATE TABLE t (id INT, v INT); INSERT INTO t VALUES (1, 7)")
    forage.run(*load)
    db.sql("ALTER TABLE t MODIFY v VARCHAR(20); UPDATE t SET id = 2, v = 'x'")
    forage.run(*load)
    forage.run("restore", "t")
    assert others_read(forage) == [(1, 7)]
    forage.run("restore", "t", "--snapshot", snapshot_ids(forage)[-1])
    assert others_read(forage) == [(1, "7"), (2, "x")]


def test_restore_leaves_the_columns_that_alter_table_has_changed(sql, forage):
    sql(
        """CREATE TABLE t (id INT, gone INT) STORED BY ICEBERG; INSERT INTO t VALUES (1, 2);
           ALTER TABLE t DROP COLUMN gone; ALTER TABLE t ADD COLUMNS (v STRING);
           UPDATE t SET v = 'all rows'"""
    )
    forage.run("restore", "t")
    assert sql.lines("SELECT id, v FROM t") == ["1\tNULL"]


def test_expiry_deletes_exactly_what_no_snapshot_reaches(sql, forage, history):
    sql("ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS")
    assert snapshot_ids(forage) == history
    sql(f"ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS('{time_of(forage, 1)}')")
    assert snapshot_ids(forage) == history[1:]
    assert stored_files(sql.warehouse) == needed_files(forage)
    sql(f"OPTIMIZE TABLE t REWRITE DATA; {EXPIRE_ALL}")
    assert stored_files(sql.warehouse) == needed_files(forage)
    assert len(list(sql.warehouse.glob("t/data/*"))) == 1
    assert others_read(forage) == [(2,), (3,)]


def test_snapshots_expire_five_days_after_they_were_current(sql, forage, history):
    sql("ALTER TABLE t CREATE TAG brief RETAIN 2 DAYS")
    shift_history(forage, days=4.9)
    sql("ALTER TABLE t SET TBLPROPERTIES ('a'='b')")
    assert snapshot_ids(forage) == history and list(metadata(forage)["refs"]) == ["main"]
    shift_history(forage, days=0.2)
    sql("INSERT OVERWRITE TABLE t VALUES (4)")
    assert snapshot_ids(forage)[:-1] == history[2:]
    assert stored_files(sql.warehouse) == needed_files(forage)
    forage.run("restore", "t")
    assert ids(sql) == [2, 3]


def test_only_old_orphans_of_the_table_itself_go(sql, forage, history):
    folder = sql.warehouse / "t"
    names = ["data/old", "metadata/old.avro", "data/young", "notes", "data/other/rows"]
    outside = sql.work / "outside"
    for file in [*(folder / name for name in names), outside / "file"]:
        file.parent.mkdir(exist_ok=True)
        file.write_text("x")
    (folder / "data/link").symlink_to(outside)
    sql("CREATE EXTERNAL TABLE other (a STRING) LOCATION '/user/hive/warehouse/t/data/other'")
    make_old(*folder.rglob("*"), outside / "file")
    make_old(folder / "data/young", days=2.9)
    sql("INSERT INTO t VALUES (4)")
    assert [name for name in names if not (folder / name).exists()] == names[:2]
    sql(ALL_ORPHANS)
    assert [name for name in names if (folder / name).exists()] == names[3:]
    assert (outside / "file").exists() and all(file.exists() for file in needed_files(forage))


def test_gc_enabled_false_keeps_everything(sql, forage, history):
    sql("ALTER TABLE t SET TBLPROPERTIES ('gc.enabled'='false')")
    orphan = sql.warehouse / "t/data/orphan"
    orphan.write_text("x")
    make_old(orphan)
    shift_history(forage, days=9)
    sql("INSERT INTO t VALUES (4)")
    assert "gc.enabled" in sql.error(EXPIRE_ALL) and "gc.enabled" in sql.error(ALL_ORPHANS)
    assert orphan.exists() and snapshot_ids(forage)[:3] == history


@pytest.mark.parametrize(
    "setting",
    [
        "'history.expire.max-snapshot-age-ms'='5d'",
        "'forage.orphan-age-ms'='-1'",
        "'gc.enabled'='0'",
    ],
)
def test_a_property_that_upkeep_cannot_follow_is_refused(sql, history, setting):
    assert "cannot be" in sql.error(f"ALTER TABLE t SET TBLPROPERTIES ({setting})")


def test_a_running_query_keeps_its_files(sql, forage):
    sql(
        f"""CREATE TABLE t (id INT, s STRING) PARTITIONED BY (p INT) STORED BY ICEBERG;
            INSERT INTO t {rows_of("a")}"""
    )
    with stalled(forage):
        sql(f"INSERT OVERWRITE TABLE t {rows_of('b', rows=12)}; {EXPIRE_ALL}")
        assert stored_files(sql.warehouse / "t") == needed_files(forage)
    assert list(sql.warehouse.glob(".forage/*/trash/*")) == []


@pytest.mark.slow
def test_a_long_history_is_thinned_and_a_time_in_a_gap_is_refused(sql, forage):
    def insert(first, last):
        sql(";".join(f"INSERT INTO t VALUES ({i})" for i in range(first, last)))

    sql(f"CREATE TABLE t (id INT) STORED BY ICEBERG {NO_TIDYING}")
    insert(0, 20)
    shift_history(forage, days=1)
    insert(20, 30)
    sql("ALTER TABLE t CREATE TAG thirty")
    early = metadata(forage)["snapshots"]
    files = stored_files(sql.warehouse)
    insert(30, 310)
    kept = snapshot_ids(forage)
    assert len(kept) < 120 and files < stored_files(sql.warehouse)
    assert {early[i]["snapshot-id"] for i in (0, 19, 29)} < set(kept)

    def as_of(index):
        return f"t FOR SYSTEM_TIME AS OF '{time_text(early[index]['timestamp-ms'])}'"

    assert ids(sql, as_of(19)) == list(range(20))
    assert "snapshot" in sql.error(f"SELECT * FROM {as_of(10)}")
    other = iceberg_readers.pyiceberg_table(metadata_location(forage, "t"))
    assert other.snapshot_as_of_timestamp(early[10]["timestamp-ms"]) is None
    assert other.inspect.history().num_rows >= len(kept)
    assert "no longer listed" in forage.refuses("restore", "t", "--snapshot", kept[0])
    sql(f"ALTER TABLE t EXECUTE ROLLBACK({early[19]['snapshot-id']})")
    assert ids(sql) == list(range(20))
