"""--incremental, --key and --deletes: each row arrives once, whenever it was committed."""

import random
import signal
import time

import pytest
from sync_support import BY_ID, BY_TIME, MERGE, pairs, sync
from table_reader import data_files, read_table
from test_import_faults import faulty_runs


def stored(forage):
    return {
        file: file.stat().st_ino
        for file in forage.warehouse.rglob("*")
        if file.is_file() and "locks" not in file.parts
    }


@pytest.mark.every_server
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
@pytest.mark.parametrize("kind", ["DATETIME(6)", "TIMESTAMP", "DATE"])
def test_boundary_rows_nulls_and_zero_dates_come_once(forage, db, key, kind):
    db.sql(
        f"""CREATE TABLE t (id INT {key}, note TEXT, changed {kind} NULL);
            INSERT INTO t VALUES (1, 'old', '2021-01-01'), (2, 'edge', '2021-03-01'), (3, 'null', NULL), (4, 'zero', 0)"""
    )
    assert sync(forage, db, *BY_TIME)["rows"] == 4
    before = stored(forage)
    assert sync(forage, db, *BY_TIME)["rows"] == 0
    assert stored(forage) == before

    db.sql(
        "INSERT INTO t VALUES (5, 'edge', '2021-03-01'), (6, 'null', NULL), (7, 'zero', 0), (8, 'new', '2021-04-01')"
    )
    assert sync(forage, db, *BY_TIME)["rows"] == 4
    assert sync(forage, db, *BY_TIME)["rows"] == 0
    assert pairs(forage) == db.sql("SELECT id, note FROM t ORDER BY id")


def test_equal_rows_with_no_key_are_counted(forage, db):
    db.sql(
        "CREATE TABLE t (id INT, note TEXT); INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'b'), (3, 'c')"
    )
    sync(forage, db, *BY_ID)
    db.sql("INSERT INTO t VALUES (1, 'a'), (2, 'more'); UPDATE t SET note = 'edited' WHERE id = 3")
    summary = sync(forage, db, *BY_ID)
    assert pairs(forage) == [(1, "a")] * 3 + [(2, "b"), (2, "more"), (3, "c")]
    assert "--key takes edits" in summary["notes"][0]
    assert sync(forage, db, *BY_ID)["rows"] == 0


@pytest.mark.every_server
@pytest.mark.parametrize("flags", [BY_ID, BY_TIME, (*BY_TIME, "--keep-versions")])
@pytest.mark.parametrize("is_first_run", [True, False])
def test_a_transaction_left_open_far_below_the_lookback_is_not_lost(
    forage, orders, flags, is_first_run
):
    if not is_first_run:
        sync(forage, orders, *flags)
    with orders.server.connect() as writer:
        writer.query("BEGIN")
        writer.query(f"INSERT INTO {orders.name}.t VALUES (5, 'late', '2021-03-04', 'a')")
        for step in (1, 2):
            orders.sql(f"INSERT INTO t VALUES ({step}000000, 'far', '202{step + 1}-01-01', 'a')")
            sync(forage, orders, *flags)
        assert (5, "late") not in pairs(forage)
        writer.query("COMMIT")
    assert sync(forage, orders, *flags)["rows"] == 1
    assert pairs(forage) == orders.sql("SELECT id, note FROM t ORDER BY id")


def test_a_row_dated_in_the_future_hides_no_later_ones(forage, orders):
    orders.sql("INSERT INTO t VALUES (5, 'typo', '2999-01-01', 'a')")
    sync(forage, orders, *BY_TIME)
    orders.sql("INSERT INTO t VALUES (6, 'next', '2021-03-05', 'a')")
    assert sync(forage, orders, *BY_TIME)["rows"] == 1


def test_a_timestamps_bookmark_is_in_utc_whatever_the_zone(forage, db):
    db.sql(
        """CREATE TABLE t (id INT, note TEXT, changed TIMESTAMP NULL, other TIMESTAMP NULL);
           INSERT INTO t VALUES (1, 'a', '2021-03-01 10:00:00', '2021-03-01 10:00:00')"""
    )
    assert sync(forage, db, *BY_TIME)["bookmark"] == "2021-03-01 02:00:00"
    db.sql("INSERT INTO t VALUES (2, 'b', '2021-03-01 10:00:00', NULL)")
    assert sync(forage, db, *BY_TIME, "--time-zone=-05:00")["rows"] == 1
    assert forage.run("bookmark", "t").stdout == "2021-03-01 02:00:00\n"


@pytest.mark.parametrize("format", ["parquet", "orc", "text"])
def test_a_changed_row_replaces_its_old_version_in_any_partition(forage, orders, format):
    sync(forage, orders, *MERGE, "--partition-by", "city", "--format", format)
    untouched = {file: file.stat().st_ino for file in data_files(forage.warehouse / "t/city=b")}
    orders.sql(
        """UPDATE t SET note = 'moved', city = 'd', changed = '2021-03-04' WHERE id = 1;
           UPDATE t SET note = 'same second' WHERE id = 3; INSERT INTO t VALUES (5, 'five', '2021-03-04', 'b')"""
    )
    summary = sync(forage, orders, *MERGE)
    assert (summary["rows"], summary["replaced"], summary["deleted"]) == (3, 2, 0)
    assert read_table(forage, "t") == orders.sql("SELECT * FROM t ORDER BY id")
    assert not (forage.warehouse / "t/city=a").exists()
    assert untouched.items() < stored(forage).items()
    before = stored(forage)
    assert sync(forage, orders, *MERGE)["rows"] == 0
    assert stored(forage) == before


def test_deletes_remove_rows_but_never_all_unasked(forage, orders):
    sync(forage, orders, *MERGE)
    orders.sql("DELETE FROM t WHERE id = 1")
    assert sync(forage, orders, *MERGE)["deleted"] == 0
    assert sync(forage, orders, *MERGE, "--deletes")["deleted"] == 1
    assert pairs(forage) == [(2, "two"), (3, "three"), (4, "four")]
    orders.sql("DELETE FROM t")
    assert "--force" in forage.refuses("import", orders.url("t"), "t", *MERGE, "--deletes")
    assert sync(forage, orders, *MERGE, "--deletes", "--force")["deleted"] == 3
    forage.run("restore", "t")
    assert len(pairs(forage)) == 3


def test_a_key_must_be_unique_and_present(forage, orders):
    command = ("import", orders.url("t"), "t", "--key")
    assert "rows 3 and 4: they have the same key (city)" in forage.refuses(*command, "city")
    assert "row 4, column changed: a key cannot be NULL" in forage.refuses(*command, "changed")
    assert "did you mean 'city'" in forage.refuses(*command, "cty")
    assert forage.json("tables") == []


def test_a_bookmark_belongs_to_one_source_filter_and_column(forage, orders):
    sync(forage, orders, *MERGE, "--where", "id > 1")
    orders.sql("CREATE TABLE u LIKE t")

    def refusal(table, *flags):
        return forage.refuses("import", orders.url(table), "t", *flags)

    assert "another filter" in refusal("t", *MERGE)
    assert "belongs to" in refusal("u", *MERGE, "--where", "id > 1")
    assert "follows the column changed" in refusal("t", *BY_ID, "--key", "id", "--where", "id > 1")
    assert sync(forage, orders, *BY_TIME, "--where", "id > 1")["key"] == ["id"]
    assert sync(forage, orders, *MERGE, "--where", "id>1")["rows"] == 0
    assert sync(forage, orders, *MERGE, "--mode", "overwrite")["rows"] == 4
    assert sync(forage, orders, *MERGE)["rows"] == 0


@pytest.mark.parametrize(
    ("flags", "value"),
    [(BY_ID, "2"), (BY_TIME, "2021-03-02 10:00:00"), (MERGE, "2021-03-02T10:00:00")],
)
def test_a_filled_table_needs_a_bookmark_and_setting_one_doubles_nothing(
    forage, orders, flags, value
):
    sync(forage, orders)
    assert "forage bookmark default.t --set" in forage.refuses(
        "import", orders.url("t"), "t", *flags
    )
    forage.run("bookmark", "t", "--set", value)
    orders.sql(
        "INSERT INTO t VALUES (5, 'five', '2021-03-05', 'a'), (0, 'skipped', '2020-01-01', 'a')"
    )
    sync(forage, orders, *flags)
    assert sync(forage, orders, *flags)["rows"] == 0
    assert pairs(forage) == orders.sql("SELECT id, note FROM t WHERE id > 0 ORDER BY id")


@pytest.mark.parametrize(
    "statement",
    ["DROP TABLE t", "TRUNCATE TABLE t", "INSERT OVERWRITE TABLE t SELECT * FROM t WHERE false"],
)
def test_emptying_a_table_clears_its_bookmark_and_restoring_brings_it_back(
    forage, orders, statement
):
    sync(forage, orders, *BY_ID)
    forage.run("sql", "-e", statement)
    forage.run("restore", "t")
    assert sync(forage, orders, *BY_ID)["rows"] == 0
    forage.run("sql", "-e", statement)
    assert sync(forage, orders, *BY_ID)["rows"] == 4


def test_a_bookmark_follows_a_rename_and_notices_removed_files(forage, orders):
    forage.run("import", orders.url("t"), "old", *BY_ID)
    forage.run("sql", "-e", "ALTER TABLE old RENAME TO t")
    assert sync(forage, orders, *BY_ID)["rows"] == 0
    forage.run("fs", "-rm", "/user/hive/warehouse/t/*")
    assert "files have been removed" in forage.refuses("import", orders.url("t"), "t", *BY_ID)


def test_wrong_columns_and_values_are_named(forage, orders):
    command = ("import", orders.url("t"), "t")
    assert "cannot follow a column of type string" in forage.refuses(
        *command, "--incremental", "note"
    )
    assert "did you mean 'changed'" in forage.refuses(*command, "--incremental", "change")
    assert "2h" in forage.refuses(*command, *BY_TIME, "--lookback", "5", code=2)
    assert "--key" in forage.refuses(*command, *BY_TIME, "--deletes", "--columns", "note,changed")
    sync(forage, orders, *BY_ID)
    assert "is not a time" in forage.refuses("bookmark", "t", "--set", "2021-02-31")


def test_a_query_and_chosen_columns(forage, orders):
    query = (
        "--query",
        "SELECT id, upper(note) AS note, changed FROM t -- all",
        *MERGE,
        "--deletes",
    )
    sync(forage, orders, *query)
    forage.run("import", orders.url("t"), "notes", "--columns", "note", *BY_ID)
    orders.sql("DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (5, 'one', '2021-03-05', 'a')")
    sync(forage, orders, *query)
    assert pairs(forage) == orders.sql("SELECT id, upper(note) FROM t ORDER BY id")
    assert forage.json("import", orders.url("t"), "notes", "--columns", "note", *BY_ID)["rows"] == 1


def test_each_shard_has_its_own_mark(forage, db):
    db.sql("CREATE TABLE s_1 (id INT PRIMARY KEY, note TEXT); INSERT INTO s_1 VALUES (900000, 'a')")
    sync(forage, db, *BY_ID, table="s_*")
    db.sql("CREATE TABLE s_2 LIKE s_1; INSERT INTO s_2 VALUES (1, 'b')")
    assert sync(forage, db, *BY_ID, table="s_*")["rows"] == 1
    db.sql("INSERT INTO s_2 VALUES (2, 'c'), (900000, 'd'); RENAME TABLE s_1 TO away")
    assert sync(forage, db, *BY_ID, table="s_*")["rows"] == 2
    db.sql("RENAME TABLE away TO s_1")
    assert sync(forage, db, *BY_ID, table="s_*")["rows"] == 0
    assert pairs(forage) == [(1, "b"), (2, "c"), (900000, "a"), (900000, "d")]


def change_at_random(db, rng, clock):
    for _ in range(rng.randrange(1, 12)):
        key, city = rng.randrange(40), rng.choice("abcd")
        changed = rng.choice(["NULL", *[f"FROM_UNIXTIME({clock - rng.randrange(7000)})"] * 5])
        db.sql(
            f"DELETE FROM t WHERE id = {key}"
            if rng.random() < 0.25
            else f"REPLACE INTO t VALUES ({key}, 'v{rng.randrange(3)}', {changed}, '{city}')"
        )


def test_random_changes_keep_both_sides_equal(forage, orders):
    rng = random.Random(4)
    for step in range(12):
        change_at_random(orders, rng, 1_700_000_000 + step * 5000)
        sync(forage, orders, *MERGE, "--deletes", "--partition-by", "city")
        assert read_table(forage, "t") == orders.sql("SELECT * FROM t ORDER BY id"), step


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("flags", [BY_ID, (*MERGE, "--deletes")])
def test_a_kill_at_each_step_loses_and_doubles_nothing(forage, orders, flags):
    sync(forage, orders, *flags, "--partition-by", "city")
    orders.sql("INSERT INTO t VALUES (5, 'five', '2021-03-05', 'c')")
    if "--key" in flags:
        orders.sql(
            "UPDATE t SET city = 'b', changed = '2021-03-05' WHERE id = 1; DELETE FROM t WHERE id = 3"
        )
    for _ in faulty_runs(forage, "kill", ("import", orders.url("t"), "t", *flags)):
        sync(forage, orders, *flags)
        assert read_table(forage, "t") == orders.sql("SELECT * FROM t ORDER BY id")
        assert forage.leftovers() == []


@pytest.mark.slow
def test_kills_at_random_moments_while_the_source_changes(forage, orders):
    rng = random.Random(5)
    flags = (*MERGE, "--deletes", "--partition-by", "city")
    for step in range(60):
        change_at_random(orders, rng, 1_700_000_000 + step * 5000)
        with forage.start("import", orders.url("t"), "t", *flags) as process:
            time.sleep(rng.random() * 0.25)
            process.send_signal(signal.SIGKILL)
    sync(forage, orders, *flags)
    assert read_table(forage, "t") == orders.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize("has_key", [True, False])
def test_going_back_doubles_no_row_that_has_changed_since(forage, orders, has_key):
    orders.sql("SELECT 1" if has_key else "ALTER TABLE t DROP PRIMARY KEY")
    sync(forage, orders, *BY_ID, "--keep-versions")
    orders.sql("ALTER TABLE t ADD state INT NOT NULL DEFAULT 7")
    sync(forage, orders, *BY_ID)
    forage.run("bookmark", "t", "--set", "0")
    assert sync(forage, orders, *BY_ID)["rows"] == 0


def test_a_change_of_type_that_would_double_the_window_is_refused(forage, orders):
    sync(forage, orders, *BY_TIME, "--keep-versions")
    orders.sql("ALTER TABLE t MODIFY id VARCHAR(9)")
    assert "whose type has changed" in forage.refuses("import", orders.url("t"), "t", *BY_TIME)


def test_a_shard_whose_rows_were_deleted_is_read_whole_on_its_return(forage, db):
    flags = (*BY_ID, "--key", "id", "--deletes")
    db.sql(
        """CREATE TABLE s_1 (id INT PRIMARY KEY, note TEXT); CREATE TABLE s_2 LIKE s_1;
           INSERT INTO s_1 VALUES (1, 'a'), (900000, 'b'); INSERT INTO s_2 VALUES (2, 'c')"""
    )
    for change in ["SELECT 1", "RENAME TABLE s_1 TO away", "RENAME TABLE away TO s_1"]:
        db.sql(change)
        sync(forage, db, *flags, table="s_*")
    assert pairs(forage) == [(1, "a"), (2, "c"), (900000, "b")]


def test_consent_and_a_restored_partition_leave_the_bookmark_working(forage, orders):
    sync(forage, orders, *BY_ID, "--partition-by", "city")
    orders.sql("ALTER TABLE t DROP changed")
    sync(forage, orders, *BY_ID, "--keep-columns")
    forage.run("sql", "-e", "ALTER TABLE t DROP PARTITION (city='a')")
    forage.run("restore", "t")
    assert sync(forage, orders, *BY_ID)["rows"] == 0 and len(pairs(forage)) == 4
