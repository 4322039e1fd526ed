"""Sqoop's --as-sequencefile, whose records are what its generated class writes."""

import struct

from sqoop_support import sqoop_fixture  # noqa: F401

COLUMNS = """(id INT PRIMARY KEY, flag TINYINT(1), big BIGINT UNSIGNED, f FLOAT, d DOUBLE,
    m DECIMAL(9,2), wide DECIMAL(50,3), s VARCHAR(9), day DATE, t TIME, ts DATETIME(6),
    bin VARBINARY(4), lob BLOB)"""
WIDE = "1" + "0" * 45
ROWS = f"""(1, 1, 7, 1.5, -2.25, -0.05, {WIDE}, '李\\n', '1970-01-02', '00:00:01',
    '1970-01-01 00:00:01.002003', x'00FF', x'01'), (2{", NULL" * 12})"""


def text(value):
    return bytes([len(value.encode())]) + value.encode()


def record(*values):
    return b"".join(b"\1" if value is None else b"\0" + value for value in values)


FIRST = record(
    struct.pack(">i", 1),
    b"\1",
    struct.pack(">q", 7),
    struct.pack(">f", 1.5),
    struct.pack(">d", -2.25),
    struct.pack(">i?q", 2, True, -5),
    struct.pack(">i?", 3, False) + text(WIDE + "000"),
    text("李\n"),
    struct.pack(">q", 86_400_000),
    struct.pack(">q", 1000),
    struct.pack(">qi", 1002, 2_003_000),
    struct.pack(">i", 2) + b"\0\xff",
    struct.pack(">?i", False, 1) + b"\1",
)
SECOND = record(struct.pack(">i", 2), *[None] * 12)


def sqoops_file(*records):
    """With no notes in its header."""
    header = b"SEQ\6" + text("org.apache.hadoop.io.LongWritable") + text("t") + bytes(6) + b"s" * 16
    return header + b"".join(
        struct.pack(">iiq", 8 + len(each), 8, key) + each for key, each in enumerate(records)
    )


def prepare(sqoop):
    sqoop.forage.env["FORAGE_TIMEZONE"] = "UTC"
    sqoop.db.sql(f"CREATE TABLE t {COLUMNS}; CREATE TABLE u LIKE t; INSERT INTO t VALUES {ROWS}")


def exports_the_table(sqoop, folder):
    sqoop.db.sql("DELETE FROM u")
    sqoop("export", f"--table u --export-dir {folder}")
    return sqoop.db.sql("SELECT * FROM u") == sqoop.db.sql("SELECT * FROM t")


def test_records_are_those_of_the_generated_class(sqoop):
    prepare(sqoop)
    sqoop("import", "--table t --as-sequencefile --target-dir /out -m 1")
    written = sqoop.stored("/out")["part-m-00000"]
    assert written.startswith(b"SEQ\6" + text("org.apache.hadoop.io.LongWritable") + text("t"))
    assert written.endswith(sqoops_file(FIRST, SECOND).partition(b"s" * 16)[2])
    sqoop.put("/theirs/part-m-00000", sqoops_file(FIRST, SECOND))
    assert exports_the_table(sqoop, "/theirs")
    assert "does not hold" in sqoop.refuses("export", "--table people --export-dir /theirs")
    sqoop.forage.env["FORAGE_TIMEZONE"] = "Asia/Shanghai"
    assert exports_the_table(sqoop, "/out")


def test_compressed_parts_are_appended_to_and_merged(sqoop):
    prepare(sqoop)
    flags = "--table t --as-sequencefile -z --target-dir"
    sqoop("import", f"{flags} /out --where id=1 -m 2")
    sqoop("import", f"{flags} /out --where id=2 --append")
    assert exports_the_table(sqoop, "/out")
    other = "--table people --target-dir /out --append"
    assert "other columns" in sqoop.refuses("import", f"{other} --as-sequencefile")
    assert "add --as-sequencefile" in sqoop.refuses("import", other)

    sqoop.put("/theirs/part-m-00000", sqoops_file(FIRST, SECOND))
    sqoop.db.sql("UPDATE t SET s = 'new' WHERE id = 2")
    sqoop("import", f"{flags} /new --where id=2")
    merge = "merge --onto /theirs --merge-key id --class-name t --target-dir /merged --new-data"
    assert "generated class" in sqoop.plain(*merge.split(), "/theirs", code=1).stderr
    sqoop.plain(*merge.split(), "/new")
    assert exports_the_table(sqoop, "/merged")


def test_what_the_class_cannot_hold_is_refused(sqoop):
    prepare(sqoop)
    flags = "--table t --as-sequencefile --target-dir /out"
    assert "Hive cannot read" in sqoop.refuses("import", f"{flags} --hive-import")
    sqoop.db.sql("UPDATE t SET big = 18446744073709551615, t = '100:00:00' WHERE id = 1")
    assert "column big: Java's Long cannot hold" in sqoop.refuses("import", flags)
    flags += " --map-column-java big=String"
    assert "column t: Java's Time cannot hold" in sqoop.refuses("import", flags)
    sqoop("import", f"{flags},t=String")
    assert exports_the_table(sqoop, "/out")


def test_the_folder_of_a_hive_table_is_exported(sqoop):
    sqoop.db.sql("CREATE TABLE u (id INT, s TEXT)")
    for name in ("sequencefile", "rcfile"):
        sqoop.hive(f"CREATE TABLE {name}s STORED AS {name} AS SELECT 1 id, 'a\\nb' s")
        sqoop("export", f"--table u --export-dir /user/hive/warehouse/{name}s")
        sqoop.put(f"/{name}/part", sqoop.stored(f"/user/hive/warehouse/{name}s")["000000_0"])
        assert "EXTERNAL table" in sqoop.refuses("export", f"--table u --export-dir /{name}")
    assert list(sqoop.db.sql("SELECT * FROM u")) == [(1, "a\nb")] * 2
