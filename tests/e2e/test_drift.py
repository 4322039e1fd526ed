"""An incremental copy stays equal to its source, or the import says why it cannot."""

import json
import random
import shutil

import pytest
from sync_support import BY_ID, BY_TIME, pairs, sync
from table_reader import data_files, read_table

LATER = "'2021-04-01'"


def refusal(forage, db, *flags, table="t"):
    return forage.refuses("import", db.url(table), "t", *flags)


def source_rows(db):
    return db.sql("SELECT * FROM t ORDER BY 1")


def fill_ids(db, first, last, note="a"):
    db.sql("INSERT INTO t VALUES " + ",".join(f"({i},'{note}')" for i in range(first, last + 1)))


def test_a_new_table_merges_on_the_sources_key(forage, orders):
    assert sync(forage, orders, *BY_TIME)["key"] == ["id"]
    orders.sql(
        f"UPDATE t SET note = 'new', changed = {LATER} WHERE id < 3; DELETE FROM t WHERE id = 4"
    )
    summary = sync(forage, orders, *BY_TIME, "--deletes")
    assert (summary["replaced"], summary["deleted"]) == (2, 1)
    assert read_table(forage, "t") == source_rows(orders)


def test_each_table_of_a_database_merges_on_its_own_key(forage, db):
    db.sql(
        """CREATE TABLE a (id INT PRIMARY KEY, v INT, changed DATE);
           CREATE TABLE b (x INT NOT NULL, v INT, changed DATE, y CHAR(1) NOT NULL, UNIQUE (x, y));
           INSERT INTO a VALUES (1, 0, '2021-01-01');
           INSERT INTO b VALUES (1, 0, '2021-01-01', 'p'), (1, 0, '2021-01-01', 'q')"""
    )
    forage.run("import", db.url(), "copy", *BY_TIME)
    db.sql(
        f"UPDATE a SET v = 1, changed = {LATER}; UPDATE b SET v = 1, changed = {LATER} WHERE y = 'p'"
    )
    forage.run("import", db.url(), "copy", *BY_TIME)
    for name in "ab":
        forage.run("verify", db.url(name), f"copy.{name}")


def test_one_merge_settles_a_database_with_a_table_that_has_no_key(forage, sql, orders):
    orders.sql("CREATE TABLE u SELECT * FROM t")
    sql(
        "CREATE DATABASE copy; CREATE TABLE copy.t (id INT, note STRING, changed TIMESTAMP, city STRING)"
    )
    command = ("import", orders.url(), "copy", *BY_TIME)
    forage.run(*command)
    orders.sql(f"UPDATE t SET changed = {LATER} WHERE id = 1")
    assert "--merge" in forage.refuses(*command)
    assert "copy.u: The source has no key" in forage.run(*command, "--merge").stderr
    forage.run("verify", orders.url("t"), "copy.t")


def test_the_shard_is_part_of_the_key(forage, db):
    db.sql(
        """CREATE TABLE s_1 (id VARCHAR(9) PRIMARY KEY, note TEXT, changed DATE);
           CREATE TABLE s_2 (id VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY, note TEXT, changed DATE);
           INSERT INTO s_1 VALUES ('k', 'one', '2021-01-01'); INSERT INTO s_2 VALUES ('k', 'two', '2021-01-01')"""
    )
    assert sync(forage, db, *BY_TIME, table="s_*")["key"] == ["id", "source_shard"]
    db.sql(
        f"""UPDATE s_1 SET id = 'K', note = 'new', changed = {LATER};
            INSERT INTO s_2 VALUES ('K', 'other', {LATER})"""
    )
    sync(forage, db, *BY_TIME, table="s_*")
    assert pairs(forage) == [("K", "new"), ("K", "other"), ("k", "two")]
    forage.run("verify", db.url("s_*"), "t")


@pytest.mark.parametrize(
    ("flags", "again"),
    [(["--keep-versions"], []), (["--partition-by", "dt='d1'"], ["--partition-by", "dt='d2'"])],
)
def test_every_version_can_be_kept(forage, orders, flags, again):
    sync(forage, orders, *BY_TIME, *flags)
    orders.sql(f"UPDATE t SET note = 'new', changed = {LATER} WHERE id = 1")
    sync(forage, orders, *BY_TIME, *again)
    assert pairs(forage)[:2] == [(1, "new"), (1, "one")]
    command = ("import", orders.url("t"), "t", *BY_TIME, *again, "--deletes")
    assert "keeps every version" in forage.refuses(*command, code=2)


@pytest.mark.parametrize(
    ("choice", "notes"),
    [
        (("--merge",), ["v2"]),
        (("--key", "id"), ["v2"]),
        (("--keep-versions",), ["one", "v1", "v2"]),
    ],
)
def test_a_table_that_exists_stops_at_a_repeated_key_until_one_choice(
    forage, sql, orders, choice, notes
):
    sql("CREATE TABLE t (id INT, note STRING, changed TIMESTAMP, city STRING)")
    sync(forage, orders, *BY_TIME)
    orders.sql("INSERT INTO t VALUES (5, 'five', '2021-03-05', 'a')")
    assert sync(forage, orders, *BY_TIME)["rows"] == 1
    orders.sql(f"UPDATE t SET note = 'v1', changed = {LATER} WHERE id = 1")
    for _ in range(2):
        assert "--keep-versions" in refusal(forage, orders, *BY_TIME)
    sync(forage, orders, *BY_TIME, *choice)
    orders.sql("UPDATE t SET note = 'v2', changed = '2021-05-01' WHERE id = 1")
    sync(forage, orders, *BY_TIME)
    assert [note for key, note in pairs(forage) if key == 1] == notes


@pytest.mark.parametrize("flags", [("--query", "SELECT * FROM t"), ("--columns", "note,changed")])
@pytest.mark.parametrize("changed_id", [1, 3], ids=["old", "in the window"])
def test_with_no_key_a_changed_row_stops_the_import(forage, orders, flags, changed_id):
    sync(forage, orders, *BY_TIME, *flags)
    orders.sql(f"UPDATE t SET changed = {LATER} WHERE id = {changed_id}")
    assert "--keep-versions" in refusal(forage, orders, *BY_TIME, *flags)
    assert sync(forage, orders, *BY_TIME, *flags, "--keep-versions")["rows"] == 1


def test_a_querys_changed_row_is_noticed_by_an_integer_time_too(forage, db):
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, changed INT); INSERT INTO t VALUES (1, 10), (2, 20)"
    )
    query = ("--query", "SELECT * FROM t")
    sync(forage, db, *BY_TIME, *query)
    forage.run("import", db.url(), "by_id", *BY_ID, *query)
    db.sql(
        "UPDATE t SET changed = 30 WHERE id = 2; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 40)"
    )
    assert "--keep-versions" in refusal(forage, db, *BY_TIME, *query)
    assert forage.json("import", db.url(), "by_id", *BY_ID, *query)["rows"] == 1


@pytest.mark.every_server
@pytest.mark.parametrize(
    "collation",
    ["", "utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb4_bin", "utf8mb4_czech_ci"]
    + ["latin1_swedish_ci", "gbk_chinese_ci"],
)
def test_keys_are_equal_where_the_source_says_so(forage, db, collation):
    rng = random.Random(collation)
    letters = {"lat": "aAbsSßäåe ", "gbk": "aAbsS中文é "}.get(collation[:3], "aAcChHsSßéeE中😀😁 ")
    collate = f"COLLATE {collation}" if collation else ""
    db.sql(f"CREATE TABLE t (id VARCHAR(9) {collate} PRIMARY KEY, changed INT)")
    for step in range(3):
        keys = ["".join(rng.choices(letters, k=rng.randrange(1, 4))) for _ in range(300)]
        values = ",".join(f"('{key}', {step})" for key in keys)
        db.sql(f"REPLACE INTO t VALUES {values}")
        sync(forage, db, *BY_TIME)
        assert pairs(forage) == sorted(source_rows(db))


@pytest.mark.parametrize("format", ["parquet", "orc", "avro", "text"])
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_new_columns_values_reach_the_old_rows(forage, db, format, key):
    db.sql(
        f"""CREATE TABLE t (id INT {key}, city CHAR(1));
            INSERT INTO t VALUES (1, 'a'), (2, 'b'), (900000, 'a')"""
    )
    flags = (*BY_ID, "--lookback", "0", "--partition-by", "city", "--format", format)
    sync(forage, db, *flags)
    db.sql(
        """ALTER TABLE t ADD vip TINYINT NOT NULL DEFAULT 1, ADD note TEXT;
           UPDATE t SET note = 'x' WHERE id = 2; INSERT INTO t VALUES (900001, 'c', 0, NULL)"""
    )
    sync(forage, db, *flags)
    forage.run("verify", db.url("t"), "t")
    db.sql("ALTER TABLE t ADD unused INT")
    assert sync(forage, db, *flags)["notes"] == ["Added the column unused int in default.t."]


def test_a_new_column_fills_other_months_but_brings_no_dropped_one_back(forage, sql, db):
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, m INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)"
    )
    sync(forage, db, "--partition-by", "m")
    sql("ALTER TABLE t DROP PARTITION (m=1); ALTER TABLE t ADD COLUMNS (vip INT)")
    db.sql("ALTER TABLE t ADD vip INT DEFAULT 7")
    sync(forage, db, "--where", "m = 3", "--replace-where", "m = 3")
    assert read_table(forage, "t") == [(2, 7, "2"), (3, 7, "3")]


@pytest.mark.parametrize("flags", [BY_ID, (*BY_ID, "--keep-versions"), BY_TIME])
def test_the_bookmark_survives_the_repair_of_a_partition(forage, sql, orders, flags):
    sync(forage, orders, *flags, "--partition-by", "city")
    sql(
        "INSERT OVERWRITE TABLE t PARTITION (city='b') SELECT id, note, changed FROM t WHERE id = 2"
    )
    assert sync(forage, orders, *flags)["rows"] == 0
    orders.sql(
        f"DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (5, 'eno', {LATER}, 'a'), (6, 'six', {LATER}, 'b')"
    )
    sync(forage, orders, "--where", "city = 'a'", "--replace-where", "city = 'a'")
    sync(forage, orders, *flags)
    assert read_table(forage, "t") == source_rows(orders)


def test_compaction_hides_no_row_that_equals_an_old_one(forage, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT)")
    flags = (*BY_ID, "--columns", "note", "--lookback", "0")
    for first in (1, 201, 401):
        fill_ids(db, first, first + 199)
        assert sync(forage, db, *flags)["rows"] == 200
        forage.run("compact", "t")


def test_a_repair_hides_no_equal_new_row(forage, sql, db):
    db.sql("CREATE TABLE t (id INT, p INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    sync(forage, db, *BY_ID, "--partition-by", "p")
    sql("INSERT OVERWRITE TABLE t PARTITION (p=1) SELECT id FROM t WHERE p = 1")
    db.sql("INSERT INTO t VALUES (2, 2)")
    assert sync(forage, db, *BY_ID)["rows"] == 1


@pytest.mark.parametrize(
    "statement",
    ["ALTER TABLE t DROP PARTITION (city < 'z')", "TRUNCATE TABLE t PARTITION (city='a')"],
)
def test_rows_that_forage_removed_stay_removed(forage, sql, orders, statement):
    orders.sql("UPDATE t SET city = 'a'")
    sync(forage, orders, *BY_ID, "--partition-by", "city")
    sql(statement)
    assert sync(forage, orders, *BY_ID)["rows"] == 0
    orders.sql(f"INSERT INTO t VALUES (5, 'five', {LATER}, 'b')")
    sync(forage, orders, *BY_ID)
    assert pairs(forage) == [(5, "five")]
    shutil.rmtree(forage.warehouse / "t/city=b")
    assert "files have been removed" in refusal(forage, orders, *BY_ID)


def test_a_table_that_another_program_refilled_is_noticed(forage, sql, orders):
    sync(forage, orders, *BY_ID, "--format", "text")
    (file,) = data_files(forage.warehouse / "t")
    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(lines[1:]))
    assert sync(forage, orders, *BY_ID)["rows"] == 0
    file.write_text(lines[0])
    assert "no longer hold the rows at its bookmark, 4" in refusal(forage, orders, *BY_ID)


@pytest.mark.every_server
@pytest.mark.parametrize("key", ["PRIMARY KEY AUTO_INCREMENT", "PRIMARY KEY", ""])
@pytest.mark.parametrize("flags", [(), ("--keep-versions",)])
@pytest.mark.parametrize("old_rows", [20, 30_000])
def test_ids_that_start_again_are_noticed(forage, db, key, flags, old_rows):
    db.sql(f"CREATE TABLE t (id INT {key}, note TEXT)")
    fill_ids(db, 1, old_rows)
    sync(forage, db, *BY_ID, *flags)
    db.sql("TRUNCATE TABLE t")
    fill_ids(db, 1, 15, "b")
    assert "no longer matches the bookmark" in refusal(forage, db, *BY_ID, *flags)
    sync(forage, db, *BY_ID, *flags, "--mode", "overwrite")
    assert sync(forage, db, *BY_ID, *flags)["rows"] == 0


def test_a_source_that_was_refilled_past_the_bookmark_is_noticed(forage, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, note TEXT)")
    fill_ids(db, 1, 500)
    sync(forage, db, *BY_ID, "--lookback", "10")
    db.sql("TRUNCATE TABLE t")
    fill_ids(db, 1, 600, "b")
    assert "newest rows have changed" in refusal(forage, db, *BY_ID, "--lookback", "10")


@pytest.mark.parametrize("key", ["PRIMARY KEY AUTO_INCREMENT", "PRIMARY KEY"])
def test_deleting_the_newest_rows_is_no_restart(forage, db, key):
    db.sql(f"CREATE TABLE t (id INT {key}, note TEXT)")
    fill_ids(db, 1, 20)
    sync(forage, db, *BY_ID)
    db.sql("DELETE FROM t WHERE id > 17")
    assert sync(forage, db, *BY_ID)["rows"] == 0


def test_an_outlier_id_hides_no_later_rows(forage, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t VALUES (999999999, 'x')")
    for first in (1, 20_001, 40_001):
        fill_ids(db, first, first + 19_999)
        sync(forage, db, *BY_ID)
    forage.run("verify", db.url("t"), "t")


def test_a_backdated_row_is_noticed_and_can_be_fetched(forage, orders):
    sync(forage, orders, *BY_TIME)
    orders.sql("INSERT INTO t VALUES (5, 'old', '2020-01-01', 'a')")
    assert "gained 1 row with changed below" in refusal(forage, orders, *BY_TIME)
    forage.run("bookmark", "t", "--set", "2019-01-01")
    sync(forage, orders, *BY_TIME)
    assert read_table(forage, "t") == source_rows(orders)


@pytest.mark.parametrize("zone", ["+08:00", "-08:00"])
def test_a_bookmark_may_be_set_to_the_time_that_the_table_shows(forage, sql, db, zone):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, changed TIMESTAMP NULL)")
    db.sql("INSERT INTO t VALUES (1, '2021-03-01 10:00:00')")
    sync(forage, db, f"--time-zone={zone}")
    forage.run("bookmark", "t", "--set", sql("SELECT max(changed) FROM t").strip())
    db.sql("INSERT INTO t VALUES (2, '2021-03-01 10:00:01')")
    assert sync(forage, db, *BY_TIME, f"--time-zone={zone}")["rows"] == 1


@pytest.mark.parametrize(
    ("flags", "value", "cause"),
    [(BY_TIME, "2999-01-01", "in the future"), (BY_ID, "500", "its greatest id is 4")],
)
def test_a_bookmark_ahead_of_the_source_is_refused(forage, orders, flags, value, cause):
    sync(forage, orders)
    forage.run("bookmark", "t", "--set", value)
    assert cause in refusal(forage, orders, *flags)


@pytest.mark.every_server
@pytest.mark.parametrize("leaving", [1, 2])
def test_rows_that_leave_cannot_hide_a_late_one(forage, db, leaving):
    db.sql(
        """CREATE TABLE t (id INT PRIMARY KEY, changed DATE);
           INSERT INTO t VALUES (1, '2021-01-01'), (2, '2021-01-01'), (3, '2021-01-01'), (4, '2021-06-01')"""
    )
    with db.server.connect() as writer:
        writer.query("BEGIN")
        writer.query(f"UPDATE {db.name}.t SET changed = '2021-07-01' WHERE id <= {leaving}")
        writer.query(f"INSERT INTO {db.name}.t VALUES (9, '2021-01-01')")
        sync(forage, db, *BY_TIME)
        writer.query("COMMIT")
    sync(forage, db, *BY_TIME)
    assert read_table(forage, "t") == source_rows(db)


def test_a_bookmark_of_format_1_goes_on_with_no_choice_made(forage, sql, orders):
    sync(forage, orders, *BY_TIME, "--keep-versions")
    sql("ALTER TABLE t UNSET TBLPROPERTIES ('forage.incremental.changes')")
    (file,) = forage.warehouse.glob(".forage/*/bookmarks/table-*")
    line, window = file.read_bytes().split(b"\n", 1)
    header = json.loads(line)
    del header["table_bytes"], header["may_be_local"], header["shards"][0]["rows_below"]
    file.write_bytes(json.dumps(header).encode() + b"\n" + window)
    orders.sql("INSERT INTO t VALUES (5, 'five', '2021-03-05', 'a')")
    assert sync(forage, orders, *BY_TIME)["rows"] == 1
    orders.sql(f"UPDATE t SET changed = {LATER} WHERE id = 1")
    assert "--merge" in refusal(forage, orders, *BY_TIME)
