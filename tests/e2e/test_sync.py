"""`forage sync`, run by run."""

import contextlib
import re

import pytest
from live_support import Live, copies, private_server

CHANGES = """UPDATE orders SET city = 'Lhasa', at = '2024-03-07 12:00:00' WHERE id = 1; DELETE FROM orders WHERE id = 2;
             INSERT INTO orders VALUES (3, 'Dali', NULL, NULL); DELETE FROM visits WHERE page = 'a' LIMIT 1;
             INSERT INTO refunds VALUES (7)"""
ONCE = {"orders": 1, "refunds": 1, "visits": 1}


def said(report, text):
    return any(text in note for note in report["notes"])


@pytest.mark.parametrize(
    ("kind", "partition"),
    [
        ("iceberg", "month(at)"),
        ("parquet", "city"),
        ("orc", "m=date_format(at,'yyyyMM')"),
        ("text", "city"),
    ],
)
def test_a_bare_rerun_applies_the_changes_in_the_remembered_shape(shop, kind, partition):
    first = shop.sync("--format", kind, "--partition-by", f"orders:{partition}")
    assert (first["copied_rows"], first["changes"], copies(first)) == (5, 0, ONCE)

    shop.sql(CHANGES + "; CREATE TABLE later (id INT PRIMARY KEY); INSERT INTO later VALUES (1)")
    second = shop.sync()
    assert [second[key] for key in ("inserts", "updates", "deletes", "commits")] == [2, 1, 2, 1]
    assert copies(second) == ONCE | {"later": 1}
    assert shop.copy("orders", "id, city") == [("1", "Lhasa"), ("3", "Dali")]
    shop.assert_equal("visits", "refunds", "later")
    assert shop.forage.json("describe", "ods.later")["format"] == kind
    assert shop.forage.json("verify", shop.url(), "ods")["agrees"]

    third = shop.sync()
    assert (third["changes"], third["commits"], copies(third)) == (0, 0, copies(second))
    assert shop.forage.leftovers() == []


def test_a_quiet_table_gets_no_snapshot_while_the_position_moves(shop):
    first = shop.sync()
    before = shop.forage.json("describe", "ods.visits")["metadata_location"]
    shop.sql("INSERT INTO refunds VALUES (1)")
    assert shop.sync()["position"] != first["position"]
    assert shop.forage.json("describe", "ods.visits")["metadata_location"] == before


def test_the_choice_of_tables_is_remembered_and_can_change(shop):
    assert "did you mean 'visits'" in shop.refuses("--exclude-tables", "visitz")
    assert copies(shop.sync("--exclude-tables", "vis*")) == {"orders": 1, "refunds": 1}
    shop.sql("CREATE TABLE visitors (id INT PRIMARY KEY);" + CHANGES)
    assert copies(shop.sync()) == {"orders": 1, "refunds": 1}

    report = shop.sync("--exclude-tables", "refunds")
    assert said(report, "ods.refunds: it is kept as it is, since it is no longer chosen")
    shop.sql("INSERT INTO refunds VALUES (8)")
    assert copies(shop.sync("--exclude-tables", ""))["refunds"] == 2
    shop.assert_equal()


def test_wrong_choices_change_nothing(shop):
    assert "names no table" in shop.refuses("--partition-by", "month(at)", code=2)
    assert "no table matches" in shop.refuses("--partition-by", "order:city")
    assert "town" in shop.refuses("--partition-by", "visits:town")
    assert "history or changes" in shop.refuses("--keep", "all", code=2)
    assert "has none" in shop.forage.refuses("sync", "kafka://127.0.0.1/t", "ods", code=2)
    for path in (f"{shop.name}/order", f"{shop.name}_*"):
        assert "matches no table" in shop.forage.refuses("sync", shop.url(path), "ods")
    shop.sql("CREATE TABLE `a-1` (id INT); CREATE TABLE `a-2` (id INT)")
    assert "--exclude-tables visits,a-1,a-2" in shop.refuses("--exclude-tables", "visits")
    shop.sql("DROP TABLE `a-1`, `a-2`")
    assert shop.forage.json("syncs") == []
    assert shop.forage.json("tables") == []

    shop.sync()
    assert "town" in shop.refuses("--partition-by", "visits:town")
    assert copies(shop.sync()) == ONCE
    assert "it is synced with --format iceberg" in shop.refuses("--format", "orc")
    assert "it is synced without --time-zone" in shop.refuses("--time-zone", "+08:00")


def test_a_new_partitioning_reloads_only_its_table(shop):
    shop.sync("--partition-by", "visits:page")
    assert copies(shop.sync("--partition-by", "orders:bucket(4, id)")) == ONCE | {"orders": 2}
    assert copies(shop.sync("--partition-by", "visits:")) == ONCE | {"orders": 2, "visits": 2}
    shop.assert_equal()


def test_a_table_that_the_sync_did_not_create_is_refused(shop):
    shop.query("CREATE DATABASE ods; CREATE TABLE ods.visits AS SELECT 1 AS mine")
    assert "ods.visits: the table exists, and this sync did not create it" in shop.refuses()
    assert [table["table"] for table in shop.forage.json("tables")] == ["ods.visits"]

    shop.sync("--exclude-tables", "visits")
    shop.query("CREATE TABLE ods.later AS SELECT 1 AS mine")
    shop.sql("CREATE TABLE later (id INT);" + CHANGES)
    failure = shop.forage.run("sync", shop.url(), "ods", code=3).stderr
    assert "did not create it" in failure
    assert shop.states() == {"later": "failed", "orders": "live", "refunds": "live"}
    assert shop.copy("later") == shop.copy("visits") == [("1",)]
    shop.assert_equal("orders")


def test_a_target_has_one_source_until_its_tables_are_dropped(shop):
    shop.sync()
    other = Live(shop.forage, shop.server)
    other.sql("CREATE TABLE orders (id INT PRIMARY KEY); INSERT INTO orders VALUES (99)")
    assert "it is fed by mysql://" in other.refuses()
    shop.query("DROP DATABASE ods CASCADE")
    assert shop.forage.json("syncs") == []
    other.sync()
    other.assert_equal()


@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ("UPDATE ods.orders SET city = 'x'", "another command has changed its rows"),
        ("INSERT INTO ods.orders VALUES (9, 'x', 1, NULL)", "another command has changed its rows"),
        ("ALTER TABLE ods.orders ADD COLUMNS (x INT)", "another command has changed its columns"),
        ("DROP TABLE ods.orders", "its copy was dropped"),
    ],
)
def test_a_copy_that_someone_changed_is_reloaded(shop, kind, edit, reason):
    shop.sync("--format", kind)
    shop.query(edit)
    report = shop.sync()
    assert said(report, f"ods.orders: it will be reloaded, as {reason}")
    assert copies(report) == ONCE | {"orders": 2}
    shop.assert_equal("orders")


@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
def test_a_reload_can_be_restored_and_the_sync_notices(shop, kind):
    shop.sync("--format", kind)
    shop.sql("ALTER TABLE orders ADD rate INT DEFAULT 5")
    assert copies(shop.sync())["orders"] == 2
    shop.assert_equal("orders")

    shop.forage.run("restore", "ods.orders")
    assert shop.copy("orders", "id, city") == [("1", "Wuhan"), ("2", "Xian")]
    assert copies(shop.sync())["orders"] == 3
    shop.assert_equal("orders")


def test_a_reload_names_the_snapshot_that_has_the_old_rows(shop):
    shop.sync()
    old = shop.copy("orders")
    shop.sql("ALTER TABLE orders DROP total, ADD rate INT DEFAULT 5")
    (snapshot,) = re.findall(r"snapshot (\d+)", shop.forage.run("sync", shop.url(), "ods").stderr)
    shop.sql("DELETE FROM orders")
    shop.sync()
    shop.sync("--exclude-tables", "orders")
    shop.forage.run("restore", "ods.orders", "--snapshot", snapshot)
    shop.sync()
    assert shop.copy("orders") == old


@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
def test_compaction_is_no_change(shop, kind):
    shop.sync("--format", kind)
    for number in range(10, 12):
        shop.sql(f"INSERT INTO orders (id) VALUES ({number})")
        shop.sync()
    shop.forage.run("compact", "ods.orders")
    shop.sql("UPDATE orders SET total = id")
    assert copies(shop.sync()) == ONCE
    shop.assert_equal("orders")


@pytest.mark.parametrize(("kind", "copied"), [("iceberg", 1), ("parquet", 2)])
def test_iceberg_follows_new_columns_without_a_reload(shop, kind, copied):
    shop.sync("--format", kind)
    shop.sql(
        """UPDATE orders SET total = 1 WHERE id = 1; ALTER TABLE orders ADD note TEXT AFTER id;
           UPDATE orders SET note = 'n' WHERE id = 2; ALTER TABLE orders RENAME COLUMN city TO town;
           ALTER TABLE orders MODIFY id BIGINT; INSERT INTO orders (id, town) VALUES (1 << 40, 'far');
           ALTER TABLE orders DROP at; ALTER TABLE orders ADD at INT; ALTER TABLE orders ADD INDEX (total);
           DELETE FROM orders WHERE id = 1"""
    )
    assert copies(shop.sync())["orders"] == copied
    shop.assert_equal("orders")


def test_dropped_renamed_and_truncated_tables(shop):
    shop.sync()
    shop.sql(
        """INSERT INTO refunds VALUES (1); DROP TABLE refunds; RENAME TABLE orders TO old_orders;
           TRUNCATE visits; INSERT INTO visits VALUES ('c', 3)"""
    )
    report = shop.sync()
    assert said(report, "ods.refunds: it is kept as it is, since the source no longer has it")
    assert shop.states() == {
        "old_orders": "live",
        "orders": "dropped",
        "refunds": "dropped",
        "visits": "live",
    }
    assert (shop.copy("refunds"), len(shop.copy("orders"))) == ([("1",)], 2)
    assert copies(report)["visits"] == 1
    assert shop.forage.json("verify", shop.url(), "ods")["agrees"]

    shop.sql("CREATE TABLE refunds (why TEXT); INSERT INTO refunds VALUES ('late')")
    shop.sync()
    shop.assert_equal()


def test_two_tables_of_one_name_in_the_warehouse_are_refused(shop):
    shop.sql("CREATE TABLE orders_history (id INT)")
    assert "would both go to ods.orders_history" in shop.refuses("--keep", "history")

    shop.sync()
    assert "would both go to ods.orders_history" in shop.refuses("--keep", "history")
    shop.sql("RENAME TABLE orders TO Orders")
    assert "no longer synced" in shop.forage.run("sync", shop.url(), "ods", code=1).stderr
    shop.query("DROP TABLE ods.orders")
    shop.sync()
    shop.assert_equal()


def test_shards_go_into_one_table(live):
    databases = [f"{live.name}_{number}" for number in (1, 2)]
    for name in databases:
        live.sql(
            f"""CREATE DATABASE {name}; USE {name}; CREATE TABLE order_0 (id INT PRIMARY KEY, v INT);
                CREATE TABLE order_1 LIKE order_0; INSERT INTO order_0 VALUES (1, 0); INSERT INTO order_1 VALUES (1, 0)"""
        )
    ends = [(live.url(f"{live.name}_*"), "ods"), (live.url(f"{live.name}_*/order_*"), "dw.orders")]
    for source, target in ends:
        live.forage.run("sync", source, target, "--shard-column", "shard")
    live.sql(f"UPDATE order_0 SET v = 5; DELETE FROM {databases[0]}.order_1")
    for source, target in ends:
        assert live.forage.json("sync", source, target)["copied_rows"] == 0
        assert live.forage.json("verify", source, target)["agrees"]
    first = [("1", "0", f"{databases[0]}.order_0"), ("1", "5", f"{databases[1]}.order_0")]
    assert live.copy("order_0") == first
    assert sorted(live.query("SELECT * FROM dw.orders")) == sorted(
        [*first, ("1", "0", f"{databases[1]}.order_1")]
    )


def test_a_purged_log_reloads_and_the_history_marks_the_gap(shop):
    shop.sync("--keep", "history,changes")
    shop.sql("UPDATE orders SET city = 'Lhasa' WHERE id = 1")
    assert copies(shop.sync()) == ONCE
    shop.sql("UPDATE orders SET city = 'Dali' WHERE id = 1; DROP TABLE refunds")
    shop.sql("CREATE TABLE later (id INT); FLUSH BINARY LOGS")
    shop.sql(f"PURGE BINARY LOGS TO '{shop.sql('SHOW BINARY LOGS')[-1][0]}'")

    assert copies(shop.sync()) == {"later": 1, "orders": 2, "refunds": 1, "visits": 2}
    assert shop.states()["refunds"] == "dropped"
    shop.assert_equal()
    versions = shop.query("SELECT city FROM ods.orders_history WHERE id = 1")
    assert sorted(versions) == [("Dali",), ("Lhasa",), ("Wuhan",)]
    shop.sql("INSERT INTO later VALUES (1)")
    assert shop.sync()["changes"] == 1


def test_a_kill_does_not_restart_the_finished_copies(shop):
    shop.sql("CREATE TABLE slow (id INT PRIMARY KEY); INSERT INTO slow VALUES (1), (2), (3)")
    shop.sql("INSERT INTO slow SELECT id + 3 FROM slow; INSERT INTO slow SELECT id + 6 FROM slow")
    with shop.forage.start("sync", shop.url(), "ods", "--max-rate", "2") as process:
        while "ods.refunds: copied" not in (line := process.stderr.readline()):
            assert line
        process.kill()
    shop.sql(CHANGES)
    report = shop.sync("--max-rate", "1000000")
    assert (report["copied_rows"], report["changes"]) == (12 + 2, 4)
    shop.assert_equal()


@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
def test_tables_that_are_ahead_of_the_state_go_on_from_their_own_position(shop, kind):
    shop.sync("--format", kind, "--keep", "changes")
    (state,) = shop.forage.warehouse.glob(".forage/*/bookmarks/sync-" + "?" * 16)
    before = state.read_bytes()
    shop.sql(CHANGES)
    shop.sync()
    state.unlink()
    state.write_bytes(before)

    shop.sql("INSERT INTO visits VALUES ('c', 3)")
    report = shop.sync()
    assert (report["changes"], copies(report)) == (1, ONCE)
    shop.assert_equal()


def test_a_text_table_takes_a_newline_that_comes_later(shop):
    shop.sync("--format", "text")
    shop.sql(r"UPDATE orders SET city = 'a\nb\\' WHERE id = 1")
    assert copies(shop.sync()) == ONCE
    assert shop.copy("orders", "hex(city)")[1] == ("610A625C",)


def test_a_change_that_cannot_be_stored_holds_up_only_its_table(shop):
    shop.sync("--format", "parquet", "--partition-by", "orders:city")
    shop.sql("INSERT INTO refunds VALUES (1); INSERT INTO orders (id, city) VALUES (3, '')")
    assert "the empty string" in shop.forage.run("sync", shop.url(), "ods", code=3).stderr
    assert "the empty string" in shop.status()["error"]
    assert (shop.states()["orders"], len(shop.copy("orders"))) == ("failed", 2)
    shop.assert_equal("refunds")

    shop.sql("UPDATE orders SET city = 'Dali' WHERE id = 3")
    assert "no table matches" in shop.refuses("--reload", "order")
    assert "the empty string" in shop.status()["error"]
    assert copies(shop.sync()) == ONCE | {"orders": 2}
    shop.assert_equal()
    assert shop.status()["error"] == ""


def test_a_copy_that_the_user_has_renamed_is_no_longer_the_syncs(shop):
    shop.sync()
    shop.query("ALTER TABLE ods.orders RENAME TO ods.saved")
    shop.sql("CREATE TABLE saved (id INT PRIMARY KEY)")
    assert "did not create it" in shop.forage.run("sync", shop.url(), "ods", code=3).stderr
    assert shop.copy("saved") == shop.copy("orders")


def test_a_reload_that_is_asked_for_first_takes_the_waiting_versions(shop):
    shop.sync("--keep", "history")
    shop.sql("UPDATE orders SET city = 'Dali' WHERE id = 1; DELETE FROM orders WHERE id = 1")
    assert copies(shop.sync("--reload", "*"))["orders"] == 2
    assert shop.copy("orders_history", "city, closed_by") == [
        ("Dali", "delete"),
        ("Wuhan", "update"),
        ("Xian", "NULL"),
    ]


def test_keeping_less_reloads_nothing(shop):
    shop.sync("--keep", "history,changes")
    shop.sql(CHANGES)
    assert copies(shop.sync("--keep", "history")) == ONCE
    assert shop.copy("refunds_history", "id") == [("7",)]
    assert shop.copy("refunds_changes", "change_kind") == [("copy",)]
    assert copies(shop.sync("--keep", "none")) == ONCE
    assert set(copies(shop.sync("--keep", "history")).values()) == {2}


@pytest.mark.slow
def test_reloading_all_tables_goes_on_from_a_server_that_lacks_the_position(shop):
    shop.sync("--keep", "history")
    with (
        private_server() as server,
        contextlib.closing(Live(shop.forage, server, shop.name)) as new,
    ):
        new.sql("CREATE TABLE refunds (id INT PRIMARY KEY); INSERT INTO refunds VALUES (1)")
        assert "--reload '*'" in new.refuses()
        assert "--reload '*'" in new.refuses("--reload", "refunds")
        new.sync("--reload", "*")
        assert new.states() == {"orders": "dropped", "refunds": "live", "visits": "dropped"}

        new.sql("INSERT INTO refunds VALUES (2)")
        assert new.sync()["inserts"] == 1
        assert new.copy("refunds_history", "id, opened_by") == [("1", "reload"), ("2", "insert")]

        new.sql("RESET BINARY LOGS AND GTIDS; INSERT INTO refunds VALUES (3)")
        assert "--reload '*'" in new.refuses()
        new.sync("--reload", "*")
        new.assert_equal()


def test_doctor_and_the_first_error_name_a_missing_privilege(shop):
    assert shop.forage.json("doctor", shop.url())["source"]["state"].startswith("ok")
    shop.sync()
    shop.sql(f"REVOKE REPLICATION SLAVE ON *.* FROM {shop.name}@'127.0.0.1'")
    report = shop.forage.run("doctor", shop.url(), code=1).stdout
    assert "REPLICATION SLAVE" in report
    assert "s3cret" not in report
    assert "REPLICATION SLAVE" in shop.refuses()
    assert "REPLICATION SLAVE" in shop.status()["error"]


def test_verify_reports_only_what_the_sync_would_not_mend(shop):
    shop.sync()
    shop.sql(CHANGES)
    assert shop.forage.json("verify", shop.url(), "ods")["agrees"]
    assert shop.forage.json("verify", shop.url(f"{shop.name}/orders"), "ods.orders")["agrees"]

    shop.sql(
        """SET sql_log_bin = 0; INSERT INTO orders (id) VALUES (50); UPDATE visits SET n = 9 WHERE page = 'b';
           SET sql_log_bin = 1"""
    )
    report = shop.forage.json("verify", shop.url(), "ods", code=4)
    assert [table["agrees"] for table in report["tables"]] == [False, True, False]

    report = shop.forage.json("verify", shop.url(), "ods", "--repair")
    assert (report["agrees"], report["repaired"]) == (True, ["orders", "visits"])
    shop.assert_equal()
    refusal = shop.forage.refuses("verify", shop.url(), "default", "--repair", code=2)
    assert "only what 'forage sync' has copied" in refusal


def test_a_table_that_the_sync_has_yet_to_copy_is_no_difference(shop):
    shop.sync()
    shop.sql("ALTER TABLE orders ADD rate INT DEFAULT 5; CREATE TABLE later (id INT)")
    report = shop.forage.json("verify", shop.url(), "ods")
    assert (report["agrees"], report["tables_not_compared"]) == (True, ["later", "orders"])
    assert len(report["tables"]) == 2
    for ends in [
        (shop.url(), "ods", "--tables", "orders"),
        (shop.url(f"{shop.name}/orders"), "ods.orders"),
    ]:
        assert "until the sync has caught up" in shop.forage.refuses("verify", *ends)

    report = shop.forage.json("verify", shop.url(), "ods", "--repair")
    assert (len(report["tables"]), report["tables_not_compared"]) == (4, [])
    shop.assert_equal()
