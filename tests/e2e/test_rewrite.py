"""A rewrite keeps whatever it was not asked to change."""

import gzip
import random

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from sql_support import write
from table_reader import data_files, read_table

FORMATS = ["parquet", "orc", "text"]
COLUMNAR = {
    "parquet": (
        lambda table, file: pyarrow.parquet.write_table(table, file, row_group_size=700),
        pyarrow.parquet.read_table,
    ),
    "orc": (
        lambda table, file: pyarrow.orc.write_table(table, file, stripe_size=1, batch_size=700),
        pyarrow.orc.read_table,
    ),
}


@pytest.fixture
def folder(forage):
    (forage.folder / "data").mkdir()
    return forage.folder / "data"


def external(sql, folder, columns, storage, properties=""):
    sql(f"CREATE EXTERNAL TABLE t ({columns}) {storage} LOCATION 'file://{folder}' {properties}")


def merge(forage, text, *flags, **options):
    source = write(forage.folder / "u.csv", text)
    return forage.run("import", source, "t", "--key", "id", *flags, **options)


def lines_in(folder):
    return sorted(line for file in data_files(folder) for line in file.read_bytes().splitlines())


def random_extra(rng):
    items = [{"k": rng.choice([None, "x", "yy"]), "v": [1] * rng.randrange(3)} for _ in range(3)]
    return rng.choice([None, items[: rng.randrange(4)]])


@pytest.mark.parametrize("format", COLUMNAR)
@pytest.mark.parametrize("share", [0.002, 0.5])
def test_undeclared_columns_and_other_files_stay(forage, sql, folder, format, share):
    rng = random.Random(1)
    save, load = COLUMNAR[format]
    rows = [{"id": i, "a": f"v{i}", "extra": random_extra(rng)} for i in range(3000)]
    save(pa.Table.from_pylist(rows[:2500]), folder / "first")
    save(pa.Table.from_pylist(rows[2500:]), folder / "second")
    write(folder / "_README", "notes")
    second = (folder / "second").stat().st_ino
    external(sql, folder, "id BIGINT, a STRING", f"STORED AS {format}")
    changed = {i for i in range(2500) if rng.random() < share or 700 <= i < 1400}
    merge(forage, "id,a\n" + "".join(f"{i},new\n" for i in changed))

    found = [row for file in data_files(folder) for row in load(file).to_pylist()]
    assert sorted(found, key=lambda row: row["id"]) == [
        {"id": row["id"], "a": "new"} if row["id"] in changed else row for row in rows
    ]
    assert (folder / "_README").read_text() == "notes"
    assert (folder / "second").stat().st_ino == second


@pytest.mark.parametrize("how", [("--key", "id"), ("--replace-where", "id = 1")])
def test_text_that_does_not_parse_stays(forage, sql, folder, how):
    odd = b"2,N/A,2.55,2020-01-01T10:00:00,extra"
    (folder / "a.txt").write_bytes(b"1,1,1.0,\\N\r\n" + odd + b"\r\n3,caf\xe9\r\n")
    columns = "id INT, n INT, d DECIMAL(5,1), ts TIMESTAMP"
    external(sql, folder, columns, "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','")
    forage.run("import", write(forage.folder / "u.csv", "id,n,d,ts\n1,7,0.5,\n"), "t", *how)
    assert lines_in(folder) == [b"1,7,0.5,\\N", odd, b"3,caf\xe9"]


def test_headers_footers_and_the_codec_stay(forage, sql, folder):
    (folder / "a.csv.gz").write_bytes(gzip.compress(b"id,a\n1,x\n2,y\ntotal,2\n"))
    skips = "TBLPROPERTIES ('skip.header.line.count'='1', 'skip.footer.line.count'='1')"
    storage = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
    external(sql, folder, "id INT, a STRING", storage, skips)
    merge(forage, "id,a\n1,new\n")
    (copy,) = folder.glob("*.gz")
    assert gzip.decompress(copy.read_bytes()) == b"id,a\n2,y\ntotal,2\n"
    assert sql.lines("SELECT * FROM t ORDER BY id") == ["1\tnew", "2\ty"]


@pytest.mark.parametrize(
    "serde", ["org.openx.data.jsonserde.JsonSerDe", "org.apache.hive.hcatalog.data.JsonSerDe"]
)
def test_undeclared_json_keys_stay(forage, sql, folder, serde):
    other = '{"id": 2, "a": "y", "more": {"big": 1.00000000000000000001}}'
    write(folder / "a.json", f'\n{{"id": 1, "a": "x"}}\n{other}\n')
    external(sql, folder, "id INT, a STRING", f"ROW FORMAT SERDE '{serde}'")
    merge(forage, "id,a\n1,new\n")
    assert lines_in(folder) == [b"", other.encode(), b'{"id":1,"a":"new"}']


@pytest.mark.parametrize("format", FORMATS)
def test_columns_that_are_not_imported_keep_their_values(forage, db, format):
    db.sql(
        """CREATE TABLE t (id INT PRIMARY KEY, a TEXT, b DOUBLE, city CHAR(1));
           INSERT INTO t VALUES (1, 'x', 1e10, 'p'), (2, 'y', 2.5, 'p'), (3, 'z', NULL, 'q')"""
    )
    forage.run("import", db.url("t"), "t", "--format", format, "--partition-by", "city")
    db.sql(
        """UPDATE t SET a = NULL, b = 0 WHERE id = 2; UPDATE t SET city = 'q' WHERE id = 1;
           INSERT INTO t VALUES (4, 'w', 4, 'r')"""
    )
    forage.run("import", db.url("t"), "t", "--key", "id", "--columns", "id,a,city")
    expected = [(1, "x", 1e10, "q"), (2, None, 2.5, "p"), (3, "z", None, "q"), (4, "w", None, "r")]
    assert read_table(forage, "t") == expected
    merge(forage, "id,b,city\n3,7,q\n")
    assert read_table(forage, "t")[2] == (3, "z", 7, "q")


def test_a_kept_column_that_cannot_be_carried_over_is_refused(forage, sql, folder):
    write(folder / "a.txt", "1,x,N/A\n2,y,5\n")
    storage = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
    external(sql, folder, "id INT, a STRING, n INT", storage)
    assert "'N/A' in row 1, column n" in merge(forage, "id,a\n1,new\n", code=1).stderr
    merge(forage, "id,a\n2,new\n")
    assert lines_in(folder) == [b"1,x,N/A", b"2,new,5"]
    write(folder / "b.txt", "2,twin,6\n")
    assert "not clear whose n" in merge(forage, "id,a\n2,newer\n", code=1).stderr


@pytest.mark.parametrize(
    ("line", "lost"),
    [("9\x012020-01-01\x01more", "fields after the last"), ("9\x01soon", "'soon' in row 1")],
)
def test_a_change_of_columns_refuses_to_lose_what_the_table_hides(forage, db, line, lost):
    db.sql("CREATE TABLE t (id INT, day DATE); INSERT INTO t VALUES (1, '2021-01-01')")
    command = ("import", db.url("t"), "t", "--format", "text", "--mode", "append")
    forage.run(*command)
    write(forage.warehouse / "t/by_hand", line + "\n")
    db.sql("ALTER TABLE t MODIFY day DATETIME")
    before = lines_in(forage.warehouse / "t")
    assert lost in forage.refuses(*command)
    assert lines_in(forage.warehouse / "t") == before


def test_a_change_of_columns_refuses_to_lose_an_undeclared_column(forage, db):
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    command = ("import", db.url("t"), "t", "--mode", "append")
    forage.run(*command)
    stray = pa.table({"id": pa.array([2], pa.int32()), "secret": ["s"]})
    pyarrow.parquet.write_table(stray, forage.warehouse / "t/by_hand")
    db.sql("ALTER TABLE t MODIFY id BIGINT")
    assert "the column 'secret'" in forage.refuses(*command)


def test_a_merge_turns_on_escaping_if_the_old_rows_allow(forage):
    rows = write(forage.folder / "rows.csv", "id,a,p\n1,x,p\n2,y,q\n")
    forage.run("import", rows, "t", "--format", "text", "--partition-by", "p")
    merge(forage, 'id,a,p\n1,"two\nlines",p\n')
    merge(forage, "id,a,p\n3,back\\slash,q\n")
    assert read_table(forage, "t") == [
        (1, "two\nlines", "p"),
        (2, "y", "q"),
        (3, "back\\slash", "q"),
    ]


@pytest.mark.parametrize("shape", [(), ("--partition-by", "p")])
def test_the_last_merge_can_be_undone(forage, shape):
    merge(forage, "id,a,p\n1,x,p\n2,y,p\n3,z,q\n", *shape)
    merge(forage, "id,a,p\n1,first,p\n")
    before = read_table(forage, "t")
    merge(forage, "id,a,p\n1,second,p\n3,moved,r\n4,new,p\n")
    after = read_table(forage, "t")
    assert len(forage.json("restore")) == 1
    forage.run("restore", "t")
    assert read_table(forage, "t") == before
    forage.run("restore", "t")
    assert read_table(forage, "t") == after


def test_a_rewrite_is_restored_through_later_merges_and_never_doubles(forage):
    merge(forage, "id,a\n1,x\n2,y\n3,z\n")
    one = write(forage.folder / "one.csv", "id,a\n1,reloaded\n")
    forage.run("import", one, "t", "--replace-where", "id < 3")
    merge(forage, "id,a\n3,first\n")
    merge(forage, "id,a\n3,second\n")
    items = [item["id"] for item in forage.json("restore")]
    assert "newer items first" in forage.refuses("restore", items[-1], "--force")
    for item in items:
        forage.run("restore", item)
    assert read_table(forage, "t") == [(1, "x"), (2, "y"), (3, "z")]


def test_overwriting_one_day_leaves_the_others(forage, db):
    db.sql("CREATE TABLE t (id INT, city CHAR(1)); INSERT INTO t VALUES (1, 'a'), (2, 'b')")

    def day(name, *flags, **options):
        shape = ("--partition-by", f"dt='{name}'", "--partition-by", "city")
        return forage.run(
            "import", db.url("t"), "t", *shape, "--mode", "overwrite", *flags, **options
        )

    day("d1")
    day("d2")
    assert "Replaced 2 partitions" in day("d2", "--where", "id = 2").stderr
    first_day = [(1, "d1", "a"), (2, "d1", "b")]
    assert sorted(read_table(forage, "t")) == [*first_day, (2, "d2", "b")]
    db.sql("DELETE FROM t")
    day("d3")
    assert "--force" in day("d2", code=1).stderr
    day("d2", "--force")
    assert read_table(forage, "t") == first_day


@pytest.mark.parametrize(
    ("old", "new", "value", "shown"),
    [("CHAR(5)", "STRING", "'1a'", "1a"), ("DECIMAL(6,3)", "STRING", "1.5", "1.5")],
)
def test_an_insert_never_changes_a_partitions_old_rows(sql, old, new, value, shown):
    sql(
        f"""CREATE TABLE e (b {old}) PARTITIONED BY (p INT);
            INSERT INTO e PARTITION (p=1) SELECT {value}; ALTER TABLE e REPLACE COLUMNS (b {new})"""
    )
    sql("INSERT INTO e PARTITION (p=1) VALUES (2.5)")
    assert sql.lines("SELECT b FROM e ORDER BY b") == [shown, "2.5"]


def test_an_insert_redefines_a_partition_whose_rows_read_alike(sql):
    sql(
        """CREATE TABLE e (n INT) PARTITIONED BY (p INT); INSERT INTO e PARTITION (p=1) VALUES (7);
           ALTER TABLE e CHANGE n m STRING; INSERT INTO e PARTITION (p=1) VALUES ('x')"""
    )
    assert sql.lines("SELECT m FROM e ORDER BY m") == ["7", "x"]


def test_an_insert_never_hides_a_renamed_columns_old_values(sql):
    sql(
        """CREATE TABLE e (n INT) PARTITIONED BY (p INT) STORED AS PARQUET;
           INSERT INTO e PARTITION (p=1) VALUES (7); ALTER TABLE e CHANGE n m INT"""
    )
    sql("INSERT INTO e PARTITION (p=1) VALUES (8)")
    assert sql.lines("SELECT m FROM e ORDER BY m") == ["7", "8"]
