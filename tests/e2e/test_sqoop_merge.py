"""What a merge keeps, which keys it takes for one, and how it is undone."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqoop_support import sqoop_fixture  # noqa: F401

MERGE = (
    "--table t -m 1 --target-dir /d --incremental lastmodified --check-column seen --merge-key k"
)
SINCE = ["--last-value", "2020-01-02"]


def create(db, key, *keys):
    db.sql(f"CREATE TABLE t (k {key}, v VARCHAR(9), seen DATETIME)")
    for each in keys:
        db.sql("INSERT INTO t VALUES (%s, 'old', '2020-01-01')", (each,))


def change(db, key, where):
    db.sql(f"UPDATE t SET k = {key}, v = 'new', seen = '2020-01-03' WHERE {where}")


def merged(sqoop, folder="/d"):
    if any(name.endswith(".parquet") for name in sqoop.stored(folder)):
        rows = pq.read_table(sqoop.files / folder[1:]).to_pylist()
        return sorted((row["k"], row["v"]) for row in rows)
    files = [text for name, text in sqoop.stored(folder).items() if name.startswith("part")]
    return sorted(tuple(line.split(",")[:2]) for line in b"".join(files).decode().splitlines())


@pytest.mark.parametrize("on_machine", [False, True])
def test_a_merge_keeps_the_rest_and_can_be_undone(sqoop, db, on_machine):
    folder = sqoop.forage.folder / "d" if on_machine else sqoop.files / "d"
    name = f"file://{folder}" if on_machine else "/d"
    create(db, "INT PRIMARY KEY", 1)
    sqoop("import", MERGE.replace("/d", name))
    (folder / "by-hand").write_text("02,N/A,yesterday\n")
    (folder / ".by-hand.crc").write_text("Hadoop's")
    (folder / "_README").write_text("ours")
    (folder / ".metadata").mkdir()
    (folder / ".metadata/schema.avsc").write_text("{}")

    def contents():
        files = [file for file in folder.rglob("*") if file.is_file()]
        return {str(file.relative_to(folder)): file.read_bytes() for file in files}

    before = contents()
    change(db, "k", "TRUE")
    sqoop("import", MERGE.replace("/d", name), *SINCE)
    after = contents()
    assert after["part-r-00000"] == b"02,N/A,yesterday\n1,new,2020-01-03 00:00:00.0\n"
    assert (after["_README"], after[".metadata/schema.avsc"]) == (b"ours", b"{}")
    assert not {"by-hand", ".by-hand.crc", "part-m-00000"} & set(after)
    sqoop.forage.run("restore", name)
    assert contents() == before


def test_a_merge_refuses_what_it_would_change(sqoop, db):
    create(db, "INT PRIMARY KEY", 1)
    sqoop.put("/d/day=1/part-m-00000", "2,old,null\n")
    assert "out of their folder" in sqoop.refuses("import", MERGE)
    (sqoop.files / "d/day=1/part-m-00000").unlink()
    latin1 = pa.array([b"caf\xe9"]).view(pa.string())
    old = pa.table({"k": pa.array([2], pa.int32()), "v": latin1, "seen": [0]})
    pq.write_table(old, sqoop.files / "d/old.parquet")
    assert "not UTF-8" in sqoop.refuses("import", MERGE, "--as-parquetfile")


@pytest.mark.every_server
@pytest.mark.parametrize("layout", ["--as-textfile", "--as-parquetfile"])
def test_keys_compare_as_in_the_source(sqoop, db, layout):
    create(db, "VARCHAR(20) COLLATE utf8mb4_general_ci PRIMARY KEY", "bob@x", "rene", "pad", "z")
    sqoop("import", MERGE, layout)
    for key, old in (("Bob@x", "bob@x"), ("René", "rene"), ("pad ", "pad")):
        change(db, f"'{key}'", f"k = '{old}'")
    sqoop("import", MERGE, layout, *SINCE)
    assert merged(sqoop) == [("Bob@x", "new"), ("René", "new"), ("pad ", "new"), ("z", "old")]


@pytest.mark.parametrize("key", ["VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY", "VARCHAR(9)"])
def test_keys_that_the_source_keeps_apart_stay_apart(sqoop, db, key):
    create(db, key, "a", "A")
    query = ["--query", "SELECT * FROM t WHERE $CONDITIONS"]
    sqoop("import", MERGE.removeprefix("--table t"), *query)
    change(db, "k", "HEX(k) = '41'")
    sqoop("import", MERGE.removeprefix("--table t"), *query, *SINCE)
    assert merged(sqoop) == [("A", "new"), ("a", "old")]


def test_a_key_keeps_its_row_when_its_type_is_widened(sqoop, db):
    create(db, "DECIMAL(5,1) PRIMARY KEY", 1.5, 10, 100)
    sqoop("import", MERGE)
    db.sql("ALTER TABLE t MODIFY k DECIMAL(6,2)")
    change(db, "k", "k < 100")
    sqoop("import", MERGE, *SINCE)
    assert merged(sqoop) == [("1.50", "new"), ("10.00", "new"), ("100.0", "old")]


def test_a_merge_takes_rows_whose_check_column_is_null(sqoop, db):
    create(db, "INT PRIMARY KEY", 1)
    sqoop("import", MERGE)
    db.sql("INSERT INTO t VALUES (2, 'new', NULL)")
    for _ in range(2):
        sqoop("import", MERGE, *SINCE)
        assert merged(sqoop) == [("1", "old"), ("2", "new")]


@pytest.mark.parametrize(
    ("collation", "expected"),
    [("general_ci", [("Bob", "new")]), ("bin", [("Bob", "new"), ("bob", "old")])],
)
def test_the_merge_tool_knows_the_keys_collation(sqoop, db, collation, expected):
    create(db, f"VARCHAR(9) COLLATE utf8mb4_{collation} PRIMARY KEY", "bob")
    sqoop("import", "--table t -m 1 --target-dir /old")
    change(db, "'Bob'", "TRUE")
    sqoop("import", "--table t -m 1 --target-dir /new")
    folders = ["--new-data", "/new", "--onto", "/old", "--target-dir", "/d"]
    sqoop.plain("merge", *folders, "--merge-key", "k", "--class-name", "t")
    assert merged(sqoop) == expected


def test_the_merge_tool_tells_very_long_keys_apart(sqoop, db):
    start = "k" * 70_000
    create(db, "MEDIUMTEXT COLLATE utf8mb4_bin", start + "a", start + "b")
    sqoop("import", "--table t -m 1 --target-dir /old")
    change(db, "k", "RIGHT(k, 1) = 'b'")
    sqoop("import", "--table t -m 1 --target-dir /new", "--where", "v = 'new'")
    folders = ["--new-data", "/new", "--onto", "/old", "--target-dir", "/d"]
    sqoop.plain("merge", *folders, "--merge-key", "k", "--class-name", "t")
    assert merged(sqoop) == [(start + "a", "old"), (start + "b", "new")]
