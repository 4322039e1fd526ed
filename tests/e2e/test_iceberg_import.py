"""What is particular to imports into Iceberg tables."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from records_support import write
from sync_support import BY_ID, MERGE, pairs, sync
from table_reader import iceberg_metadata, read_table

ICEBERG = ("--format", "iceberg")


def metadata(forage, table="t"):
    return iceberg_metadata(forage.json("describe", table))


def schema(forage):
    described = metadata(forage)
    (found,) = (s for s in described["schemas"] if s["schema-id"] == described["current-schema-id"])
    return found


def summary(forage):
    described = metadata(forage)
    current = described["current-snapshot-id"]
    (found,) = (s["summary"] for s in described["snapshots"] if s["snapshot-id"] == current)
    return found


def refusal(forage, db, *flags, **options):
    return forage.refuses("import", db.url("t"), "t", *flags, **options)


def test_transforms_columns_and_expressions_partition_a_table(forage, orders):
    specs = ["months(changed)", "bucket(4, id)", "truncate(2,`note`)", "city", "odd=id % 2"]
    flags = [word for spec in specs for word in ("--partition-by", spec)]
    report = sync(forage, orders, *ICEBERG, *flags)
    assert (report["format"], report["rows"], report["partitions"]) == ("iceberg", 4, 4)
    fields = metadata(forage)["partition-specs"][-1]["fields"]
    assert [field["transform"] for field in fields] == [
        "month", "bucket[4]", "truncate[2]", "identity", "identity"
    ]  # fmt: skip
    assert [field["name"] for field in schema(forage)["fields"]][-2:] == ["city", "odd"]
    forage.run("verify", orders.url("t"), "t", *flags)

    sync(forage, orders, "--mode", "append", "--where", "id = 1")
    assert read_table(forage, "t")[:2] == [(1, "one", datetime(2021, 3, 1, 10), "a", "1")] * 2
    differing = json.loads(forage.run("verify", orders.url("t"), "t", "--json", code=None).stdout)
    assert "city=a/odd=1" in json.dumps(differing)
    sync(forage, orders, "--mode", "overwrite", *flags)
    forage.run("verify", orders.url("t"), "t")


def test_flags_that_contradict_a_table_are_refused(forage, sql, orders):
    monthly = ("--partition-by", "month(changed)")
    assert "add --format iceberg" in refusal(forage, orders, *monthly)
    assert "month" in refusal(forage, orders, *ICEBERG, "--partition-by", "month(note)")
    assert "from 1 to" in refusal(
        forage, orders, *ICEBERG, "--partition-by", "bucket(0,id)", code=2
    )
    assert "named twice" in refusal(forage, orders, *ICEBERG, *monthly, *monthly)
    assert forage.json("tables") == [] and not (forage.warehouse / "t").exists()

    sync(forage, orders, *ICEBERG, *monthly)
    assert "holds rows" in refusal(forage, orders)
    append = ("--mode", "append")
    assert "format is iceberg" in refusal(forage, orders, *append, "--format", "parquet")
    assert "by month(changed)" in refusal(forage, orders, *append, "--partition-by", "day(changed)")
    orders.sql("DELETE FROM t")
    assert "would empty the table" in refusal(forage, orders, "--mode", "overwrite")
    sql("DROP TABLE t; CREATE TABLE t (id INT) STORED AS ORC")
    assert "format is orc" in refusal(forage, orders, *ICEBERG)


@pytest.mark.parametrize(
    ("columns", "flags", "identifier"),
    [
        ("a INT, b CHAR(1), PRIMARY KEY (a, b)", (), [1, 2]),
        ("a INT PRIMARY KEY, b INT NOT NULL", ("--key", "b"), [2]),
        ("a INT PRIMARY KEY, b INT", ("--key", "b"), []),
        ("a DOUBLE PRIMARY KEY, b INT", (), []),
        ("a INT PRIMARY KEY, b INT", ("--incremental", "b", "--keep-versions"), []),
    ],
)
def test_a_key_that_is_never_null_identifies_the_rows(forage, db, columns, flags, identifier):
    db.sql(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES (1, 2)")
    sync(forage, db, *ICEBERG, *flags)
    assert schema(forage).get("identifier-field-ids", []) == identifier


@pytest.mark.parametrize(
    ("change", "flags", "identifier"),
    [
        ("MODIFY b BIGINT, MODIFY c INT NULL", (), [1, 2]),
        ("CHANGE b z INT", ("--rename", "b=z"), [1, 2]),
        ("ADD d INT", ("--columns", "a,b"), [1, 2]),
        ("MODIFY b CHAR(9)", (), []),
        ("DROP PRIMARY KEY, ADD PRIMARY KEY (a, b, c)", (), []),
        ("DROP PRIMARY KEY, MODIFY b INT NULL; UPDATE t SET b = NULL", (), []),
        ("DROP COLUMN b", ("--keep-columns",), []),
    ],
)
def test_a_key_that_no_longer_holds_is_forgotten(forage, db, change, flags, identifier):
    db.sql("CREATE TABLE t (a INT, b INT, c INT NOT NULL, PRIMARY KEY (a, b)) SELECT 1 a, 2 b, 3 c")
    sync(forage, db, *ICEBERG)
    db.sql(f"ALTER TABLE t {change}")
    sync(forage, db, "--mode", "overwrite", *flags)
    assert schema(forage).get("identifier-field-ids", []) == identifier
    assert [field["id"] for field in schema(forage)["fields"] if field["required"]] == identifier


def test_the_rest_of_a_key_identifies_no_row(forage, sql, db):
    db.sql("CREATE TABLE t (a INT, b INT, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 1), (1, 2)")
    sync(forage, db, *ICEBERG)
    sql("ALTER TABLE t DROP COLUMN b")
    assert "identifier-field-ids" not in schema(forage)


def test_a_merge_writes_only_the_change_and_skips_files_by_their_keys(forage, db):
    rows = ",".join(f"({i}, 'old')" for i in range(1000))
    db.sql(f"CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t VALUES {rows}")
    sync(forage, db, *ICEBERG, "--where", "id >= 500")
    (far,) = (forage.warehouse / "t/data").rglob("*.parquet")
    sync(forage, db, "--mode", "append", "--where", "id < 500")
    db.sql("UPDATE t SET note = 'new' WHERE id IN (3, 400)")
    hidden = far.rename(far.with_suffix(".away"))
    assert sync(forage, db, "--key", "id", "--where", "note = 'new'")["replaced"] == 2
    hidden.rename(far)
    totals = summary(forage)
    assert (totals["added-records"], totals["added-position-deletes"]) == ("2", "2")
    assert totals["total-data-files"] == "3"
    assert pairs(forage) == db.sql("SELECT * FROM t ORDER BY id")


def test_columns_that_are_not_imported_keep_their_values(forage, orders):
    sync(forage, orders, *ICEBERG, "--partition-by", "day(changed)")
    orders.sql("UPDATE t SET note = 'new'; INSERT INTO t VALUES (5, 'five', NULL, NULL)")
    for _ in range(2):
        sync(forage, orders, "--key", "id", "--columns", "id,note", "--where", "id > 2")
    assert [row[:2] for row in read_table(forage, "t")[1:3]] == [(2, "two"), (3, "new")]
    assert read_table(forage, "t")[2:] == orders.sql("SELECT * FROM t WHERE id > 2 ORDER BY id")


def test_overwriting_a_constant_partition_leaves_the_others(forage, sql, orders):
    def load(day, *flags):
        return sync(forage, orders, "--partition-by", f"dt='{day}'", "--mode", "overwrite", *flags)

    load("d1", *ICEBERG)
    load("it\\'s")
    assert load("it\\'s", "--where", "id = 1")["replaced_partitions"] == ["dt=it's"]
    assert sql("SELECT dt, count(*) FROM t GROUP BY dt ORDER BY dt") == "d1\t4\nit's\t1\n"
    assert "compute it with --partition-by" in refusal(forage, orders, "--mode", "append")
    nothing = ("--partition-by", "dt='d1'", "--mode", "overwrite", "--where", "id > 9")
    assert "would empty the partition" in refusal(forage, orders, *nothing)
    sync(forage, orders, *nothing, "--force")
    assert pairs(forage) == [(1, "one")]


def test_columns_change_in_place_where_iceberg_can_promote(forage, db):
    db.sql(
        """CREATE TABLE t (id INT PRIMARY KEY, tiny TINYINT, price DECIMAL(5,2), day DATE, old FLOAT);
           INSERT INTO t VALUES (1, 7, 1.25, '2021-09-01', 0.5), (900000, 0, 0, NULL, 0)"""
    )
    sync(forage, db, *ICEBERG, *BY_ID, "--lookback", "0", "--partition-by", "bucket(2, id)")
    db.sql(
        """ALTER TABLE t MODIFY id BIGINT, MODIFY tiny SMALLINT, MODIFY price DECIMAL(9,2),
             CHANGE old weight DOUBLE, ADD note TEXT;
           INSERT INTO t VALUES (5000000000, 300, 1000000, '2021-09-02', 1.5, NULL)"""
    )
    assert "Rewrote" not in str(sync(forage, db, *BY_ID, "--rename", "old=weight")["notes"])
    assert [(field["id"], field["type"]) for field in schema(forage)["fields"]] == [
        (1, "long"), (2, "int"), (3, "decimal(9, 2)"), (4, "date"), (5, "double"), (6, "string")
    ]  # fmt: skip
    assert read_table(forage, "t")[0] == (1, 7, Decimal("1.25"), date(2021, 9, 1), 0.5, None)

    forage.run("sql", "-e", "DELETE FROM t WHERE id = 1")
    db.sql("DELETE FROM t WHERE id = 1")
    db.sql("ALTER TABLE t MODIFY day DATETIME, MODIFY price DECIMAL(10,3), MODIFY tiny TEXT")
    assert "Rewrote" in sync(forage, db, *BY_ID)["notes"][-1]
    assert read_table(forage, "t") == db.sql("SELECT * FROM t ORDER BY id")


@pytest.mark.parametrize("change", ["ADD vip INT DEFAULT 7", "MODIFY day DATETIME"])
def test_after_a_rollback_the_sources_columns_are_followed_again(forage, sql, db, change):
    rows = ",".join(f"({i}, '2021-09-01')" for i in range(300))
    db.sql(f"CREATE TABLE t (id INT PRIMARY KEY, day DATE); INSERT INTO t VALUES {rows}")
    flags = (*BY_ID, "--lookback", "0")
    sync(forage, db, *ICEBERG, *flags)
    db.sql(f"ALTER TABLE t {change}")
    sync(forage, db, *flags)
    forage.run("restore", "t")
    assert sql("SELECT count(*) FROM t WHERE day IS NOT NULL") == "300\n"
    sync(forage, db, *flags)
    assert read_table(forage, "t") == db.sql("SELECT * FROM t ORDER BY id")


def test_a_converted_table_goes_on_from_its_bookmark(forage, sql, orders):
    sync(forage, orders, *MERGE, "--partition-by", "city")
    sql("ALTER TABLE t CONVERT TO ICEBERG")
    orders.sql("UPDATE t SET note = 'new', changed = '2021-04-01' WHERE id = 1")
    report = sync(forage, orders, *MERGE)
    assert (report["format"], report["rows"], report["replaced"]) == ("iceberg", 1, 1)
    forage.run("verify", orders.url("t"), "t")


def test_a_streams_table_grows(forage, sql, topic):
    topic.send(['{"id": 1, "at": {"x": 1}, "tags": [1]}'])
    forage.run("import", topic.url, "t", *ICEBERG)
    topic.send(['{"id": 2, "at": {"x": 2, "y": "b"}, "more": true}'])
    forage.run("import", topic.url, "t")
    assert summary(forage)["operation"] == "append"
    topic.send(['{"id": 3, "at": {"x": 0.5}, "tags": [0.5]}', "no JSON"])
    assert forage.json("import", topic.url, "t", "--rejects", "bad")["rejected"] == 1
    assert sql.lines("SELECT id, double(at.x), at.y, double(tags[0]), more FROM t ORDER BY id") == [
        "1\t1.0\tNULL\t1.0\tNULL",
        "2\t2.0\tb\tNULL\ttrue",
        "3\t0.5\tNULL\t0.5\tNULL",
    ]
    assert json.loads(summary(forage)["forage.checkpoint.offsets"])["header"]
    assert list(forage.warehouse.glob(".forage/*/bookmarks/offsets-*")) == []


def test_a_value_that_iceberg_cannot_hold_is_rejected(forage, sql):
    sql("CREATE TABLE t (id INT, at TIMESTAMP) STORED BY ICEBERG")
    lines = "id,at\n1,2021-01-01 00:00:00.000001\n2,2021-01-01 00:00:00.000000001\n"
    name = write(forage, "rows.csv", lines)
    assert "row 2, column at" in forage.refuses("import", name, "t")
    assert forage.json("import", name, "t", "--rejects", "bad")["rejected"] == 1
    assert read_table(forage, "t") == [(1, datetime(2021, 1, 1, 0, 0, 0, 1))]


def test_an_import_that_starts_again_with_other_columns_leaves_no_trace(forage):
    lines = [json.dumps({"id": i}) for i in range(300_000)] + ['{"id": "x", "late": 1}']
    forage.run("import", write(forage, "rows.jsonl", "\n".join(lines)), "t", *ICEBERG)
    assert len(metadata(forage)["schemas"]) == 1
    assert [field["type"] for field in schema(forage)["fields"]] == ["string", "long"]
    files = list((forage.warehouse / "t/data").rglob("*.parquet"))
    assert (summary(forage)["total-records"], len(files)) == ("300001", 1)


def test_statements_keep_the_bookmark_and_their_own_changes(forage, sql, orders):
    sync(forage, orders, *ICEBERG, *BY_ID, "--keep-versions")
    orders.sql("INSERT INTO t VALUES (5, 'five', NULL, 'a'), (6, 'six', NULL, 'a')")
    sql(
        """DELETE FROM t WHERE id = 4; UPDATE t SET note = 'mine' WHERE id = 1;
           INSERT INTO t VALUES (5, 'five', NULL, 'a'); ALTER TABLE t RENAME TO u;
           ALTER TABLE u RENAME TO t"""
    )
    assert sync(forage, orders, *BY_ID)["rows"] == 1
    assert pairs(forage) == [(1, "mine"), (2, "two"), (3, "three"), (5, "five"), (6, "six")]
    sql("DELETE FROM t")
    assert sync(forage, orders, *BY_ID)["rows"] == 0
    sql("CREATE TABLE u LIKE t")
    assert forage.json("bookmark", "u")["value"] is None


def test_the_bookmark_rolls_back_with_the_rows_and_moves_with_the_home(forage, orders):
    sync(forage, orders, *ICEBERG, *MERGE)
    orders.sql("UPDATE t SET note = 'new', changed = '2021-04-01' WHERE id = 1")
    sync(forage, orders, *MERGE)
    forage.run("restore", "t")
    assert forage.json("bookmark", "t")["value"] == "2021-03-03 10:00:00"
    forage.home = forage.home.rename(forage.folder / "moved")
    forage.env["FORAGE_HOME"] = str(forage.home)
    assert sync(forage, orders, *MERGE)["replaced"] == 1
    forage.run("verify", orders.url("t"), "t")


@pytest.mark.parametrize(
    "command",
    [
        ("fs", "-rm", "-r", "FOLDER/data"),
        ("fs", "-put", "rows.csv", "FOLDER"),
        ("fs", "-mv", "FOLDER/metadata", "/user/hive"),
        ("import", "hdfs://FOLDER/data", "copy"),
        ("sql", "-e", "LOAD DATA INPATH 'FOLDER/data' INTO TABLE other"),
        ("sql", "-e", "INSERT OVERWRITE DIRECTORY 'FOLDER/data' SELECT 1"),
    ],
    ids=lambda command: " ".join(command)[:16],
)
def test_nothing_takes_the_table_for_a_folder(forage, sql, command):
    forage.run("import", write(forage, "rows.csv", "id\n1\n"), "t", *ICEBERG)
    sql("CREATE TABLE other (id BIGINT) STORED AS PARQUET")
    before = sorted((forage.warehouse / "t").rglob("*"))
    words = [word.replace("FOLDER", "/user/hive/warehouse/t") for word in command]
    assert "folder of an Iceberg table" in forage.run(*words, code=1).stderr
    assert sorted((forage.warehouse / "t").rglob("*")) == before
