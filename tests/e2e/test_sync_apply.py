"""A sync's key index and kept tables, against a real binlog."""

import shutil

import pytest
from iceberg_support import metadata_location
from live_support import cell, copies
from test_import_faults import faulty_runs

from harness import iceberg_readers

KEEP = ("--keep", "history,changes")


@pytest.fixture
def items(live):
    """Two tables of 300 rows: one with a key, and one whose rows come in equal threes."""
    live.sql(
        """CREATE TABLE items (id INT PRIMARY KEY, n INT, note TEXT);
           INSERT INTO items WITH RECURSIVE c (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 300)
             SELECT i, i % 100, MD5(i) FROM c;
           CREATE TABLE marks SELECT n, n % 2 AS odd FROM items"""
    )
    return live


def change(live, turn):
    live.sql(
        f"""BEGIN; UPDATE items SET n = n + 1 WHERE id % 7 = {turn % 7};
            UPDATE items SET id = id + 1000 WHERE id = {10 + turn};
            DELETE FROM items WHERE id = {100 + turn}; INSERT INTO items VALUES ({500 + turn}, 0, 'new');
            DELETE FROM marks WHERE n = {turn} LIMIT 1; UPDATE marks SET odd = 2 WHERE n = 50 + {turn} LIMIT 2;
            COMMIT"""
    )


def catch_up(live):
    """With no reload, which would hide a wrong index."""
    assert set(copies(live.sync()).values()) == {1}
    live.assert_equal()


def index_files(live):
    return [path for path in (live.forage.home / "key-index").rglob("*") if path.is_file()]


def open_versions(live, table, columns):
    rows = live.query(f"SELECT {columns} FROM ods.{table}_history WHERE closed_by IS NULL")
    return sorted(rows)


@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
def test_the_index_is_only_a_cache_and_goes_with_its_table(items, kind):
    items.sync("--format", kind)
    mishaps = [
        lambda: None,
        lambda: shutil.rmtree(items.forage.home / "key-index"),
        lambda: [
            path.write_bytes(b"\0" * 99 + path.read_bytes()[99:]) for path in index_files(items)
        ],
        lambda: items.forage.run("compact", "ods.items"),
    ]
    for turn, mishap in enumerate(mishaps):
        assert index_files(items)
        mishap()
        change(items, turn)
        catch_up(items)
    items.query("DROP DATABASE ods CASCADE")
    assert index_files(items) == []


@pytest.mark.parametrize("kind", ["iceberg", "text"])
def test_minimal_images_give_whole_versions_and_changes(live, kind):
    live.sql("CREATE TABLE t (id INT PRIMARY KEY, valid_to INT, note TEXT)")
    live.sql("INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b')")
    live.sync("--format", kind, *KEEP)
    live.sql(
        """SET binlog_row_image = MINIMAL; UPDATE t SET valid_to = 3 WHERE id = 1;
           BEGIN; UPDATE t SET id = 5 WHERE id = 1; UPDATE t SET valid_to = 4 WHERE id = 5; COMMIT;
           DELETE FROM t WHERE id = 2; SET binlog_row_image = FULL"""
    )
    catch_up(live)
    values = "id, source_valid_to, note"
    assert live.query(
        f"SELECT {values}, opened_by, closed_by FROM ods.t_history ORDER BY id, valid_from"
    ) == [
        ("1", "1", "a", "copy", "update"),
        ("1", "3", "a", "update", "update"),
        ("2", "2", "b", "copy", "delete"),
        ("5", "4", "a", "update", "NULL"),
    ]
    logged = live.query(
        "SELECT change_kind, id, valid_to, note FROM ods.t_changes ORDER BY change_number"
    )
    assert [" ".join(row) for row in logged] == [
        "copy NULL NULL NULL",
        *("update_before 1 1 a", "update_after 1 3 a", "update_before 1 3 a", "update_after 5 3 a"),
        *("update_before 5 3 a", "update_after 5 4 a", "delete 2 2 b"),
    ]


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
def test_a_kill_at_any_step_doubles_and_loses_nothing(items, kind):
    items.sync("--format", kind, "--tables", "items", *KEEP)
    change(items, 0)
    items.sync()
    change(items, 1)
    counts = "SELECT count(*) FROM ods.items_history; SELECT count(*) FROM ods.items_changes"
    seen = set()
    for _ in faulty_runs(items.forage, "kill", ("sync", items.url(), "ods")):
        assert copies(items.sync()) == {"items": 1}
        items.assert_equal("items")
        assert open_versions(items, "items", "id, n, note") == items.copy("items")
        seen.add(tuple(items.query(counts)))
    assert seen == {tuple(items.query(counts))}


@pytest.mark.slow
def test_it_follows_the_compactions_of_spark(items, spark):
    items.sync(*KEEP)
    rewrite_all = "options => map('rewrite-all', 'true')"
    calls = [
        f"rewrite_position_delete_files(table => 'ods.{{}}', {rewrite_all})",
        f"rewrite_data_files(table => 'ods.{{}}', strategy => 'sort', sort_order => 'n DESC', {rewrite_all})",
        "rewrite_manifests('ods.{}')",
    ]
    for turn, call in enumerate(calls):
        change(items, turn)
        catch_up(items)
        for table in ("items", "marks", "items_history"):
            spark(f"REFRESH TABLE ods.{table}", "CALL system." + call.format(table))
    change(items, 3)
    catch_up(items)
    assert open_versions(items, "items", "id, n, note") == items.copy("items")
    assert open_versions(items, "marks", "n, odd") == items.copy("marks")
    for rows in (
        spark("REFRESH TABLE ods.items", "SELECT * FROM ods.items"),
        iceberg_readers.pyiceberg_rows(metadata_location(items.forage, "ods.items")),
    ):
        assert sorted(tuple(map(cell, row)) for row in rows) == items.copy("items")
