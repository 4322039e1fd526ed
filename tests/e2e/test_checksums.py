"""A flipped bit in a table's file stops whatever would pass its rows on."""

import os
import random
import subprocess
from contextlib import closing, contextmanager, suppress

import pytest
from sql_support import write
from sqoop_support import sqoop_fixture  # noqa: F401
from table_reader import data_files
from tripwire import Tripwire

from harness.s3 import S3Server

SERDE = "ROW FORMAT SERDE"
CODEC = """SET hive.exec.compress.output=true;
           SET mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress"""
FORMATS = {
    "text": ("", "STORED AS TEXTFILE"),
    "gzip": (f"{CODEC}.GzipCodec;", "STORED AS TEXTFILE"),
    "snappy": (f"{CODEC}.SnappyCodec;", "STORED AS TEXTFILE"),
    "json": ("", f"{SERDE} 'org.apache.hive.hcatalog.data.JsonSerDe'"),
    "csv": ("", f"{SERDE} 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"),
    "orc": ("", "STORED AS ORC"),
    "parquet": ("", "STORED AS PARQUET"),
}
ROWS = (
    "SELECT pos + {}, md5(cast(pos AS STRING)) FROM (SELECT posexplode(split(space(1999), ' '))) s"
)


@contextmanager
def flipped(file, bit=3):
    """Changes one bit for a while, and keeps the file's size and time."""

    def flip():
        status = file.stat()
        content = bytearray(file.read_bytes())
        content[bit // 8] ^= 1 << bit % 8
        file.write_bytes(content)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    flip()
    yield
    flip()


def assert_damaged(forage, file, *command):
    message = forage.run(*command, code=1).stderr
    assert f"{file} is damaged" in message
    assert "restore the file" in message


def assert_checked(forage, file, table="t"):
    with flipped(file):
        assert_damaged(forage, file, "sql", "-e", f"SELECT * FROM {table}")


@pytest.mark.parametrize("name", FORMATS)
def test_any_flipped_bit_stops_every_command(sql, forage, db, name):
    settings, stored_as = FORMATS[name]
    inserts = ";".join(f"INSERT INTO t {ROWS.format(first)}" for first in (0, 2000))
    sql(f"{settings} CREATE TABLE t (id STRING, v STRING) {stored_as}; {inserts}")
    db.sql(
        f"""CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, v TEXT); CREATE TABLE copy LIKE t;
            GRANT ALL ON {db.name}.* TO {db.name}@'127.0.0.1'"""
    )
    forage.run("export", "t", db.url("t"))
    write(forage.folder / "new.csv", "id,v\n1,x\n2001,y\n")
    commands = [
        ("export", "t", db.url("copy")),
        ("export", "t", "out.csv"),
        ("verify", db.url("t"), "t"),
        ("compact", "t"),
        ("import", "new.csv", "t", "--key", "id"),
        ("sql", "-e", "CREATE TABLE u AS SELECT * FROM t"),
        ("sql", "-e", "INSERT OVERWRITE TABLE t SELECT * FROM t"),
        ("sql", "-e", "SELECT * FROM t"),
        ("fs", "-getmerge", "/user/hive/warehouse/t", "merged"),
    ]
    stored = sql.stored()
    chance = random.Random(name)
    for command in commands:
        file = chance.choice(data_files(sql.warehouse / "t"))
        bits = file.stat().st_size * 8
        header_or_footer = chance.choice([chance.randrange(32), bits - 1 - chance.randrange(800)])
        for bit in (chance.randrange(bits), header_or_footer):
            with flipped(file, bit):
                assert_damaged(forage, file, *command)
    assert sql.stored() == stored
    assert db.sql("SELECT * FROM copy") == []
    assert not (forage.folder / "out.csv").exists()

    forage.run("compact", "t")
    forage.run("verify", db.url("t"), "t")
    (merged,) = (sql.warehouse / "t").iterdir()
    assert_checked(forage, merged)


def test_files_that_are_brought_in_are_checked(sql, forage):
    sql("CREATE TABLE t (v STRING)")
    for name in ("local", "put", "appended"):
        write(sql.work / name, "a\n")
    write(sql.files / "in/moved", "a\n")
    sql(
        """LOAD DATA LOCAL INPATH 'local' INTO TABLE t; LOAD DATA INPATH '/in/moved' INTO TABLE t;
           dfs -put -p put /user/hive/warehouse/t;
           dfs -cp /user/hive/warehouse/t/put /user/hive/warehouse/t/copied;
           dfs -appendToFile appended /user/hive/warehouse/t/appended;
           dfs -appendToFile appended /user/hive/warehouse/t/appended"""
    )
    assert sql("SELECT count(*) FROM t") == "6\n"
    for file in (sql.warehouse / "t").iterdir():
        assert_checked(forage, file)


def test_checksums_survive_a_rename_the_trash_and_a_backup(sql, forage):
    sql("CREATE TABLE s STORED AS ORC AS SELECT 1 AS id; ALTER TABLE s RENAME TO t; DROP TABLE t")
    forage.run("restore", "t")
    forage.home.rename(forage.folder / "backup")
    subprocess.run(["cp", "-a", forage.folder / "backup", forage.home], check=True)
    assert_checked(forage, sql.warehouse / "t/000000_0")


def test_damaged_bytes_can_be_had_on_purpose(sql, forage):
    sql("CREATE TABLE t AS SELECT 'a' AS v")
    file = sql.warehouse / "t/000000_0"
    with flipped(file, 1):
        for name in ("/user/hive/warehouse/t/000000_0", f"file://{file}"):
            assert_damaged(forage, file, "fs", "-cat", name)
            assert forage.run("fs", "-cat", "-ignoreCrc", name).stdout == "c\n"
        file.touch()
        assert sql("SELECT * FROM t") == "c\n"


@pytest.mark.parametrize("flags", ["", "--as-parquetfile", "--compress"])
def test_sqoops_folders_are_checked(sqoop, forage, db, flags):
    db.sql("CREATE TABLE copy LIKE people")
    sqoop("import", f"--table people --target-dir /out -m 1 {flags}")
    (file,) = data_files(forage.home / "fs/out")
    with flipped(file, file.stat().st_size * 4):
        assert f"{file} is damaged" in sqoop.refuses("export", "--table copy --export-dir /out")
    assert db.sql("SELECT * FROM copy") == []
    sqoop("export", "--table copy --export-dir /out")
    assert db.sql("SELECT * FROM copy") == db.sql("SELECT * FROM people")


def test_a_large_parquet_table_is_checked_before_it_is_copied(sql, forage):
    digests = ", ".join(f"unhex(sha2(concat(pos, '{i}'), 512)) AS c{i}" for i in range(8))
    sql(
        f"""CREATE TABLE t STORED AS PARQUET AS
            SELECT {digests} FROM (SELECT posexplode(split(space(70000), ' '))) s"""
    )
    (file,) = data_files(sql.warehouse / "t")
    assert file.stat().st_size > 32 << 20
    with flipped(file, 8 * 200_000):  # In the first column.
        sql("CREATE TABLE others AS SELECT count(c1), count(c7) FROM t")
        assert_damaged(forage, file, "sql", "-e", "CREATE TABLE u AS SELECT * FROM t")
        assert_damaged(forage, file, "export", "t", "out.parquet")
        for _ in range(30):  # The error comes while DuckDB's threads are at work, which is a race.
            assert_damaged(forage, file, "sql", "-e", "SELECT hex(c0), hex(c1) FROM t")
        assert_damaged(forage, file, "import", file, "u")


def test_an_iceberg_column_is_checked_under_the_name_that_its_file_has(sql, forage):
    sql(
        """CREATE TABLE t STORED BY ICEBERG AS
           SELECT md5(concat(pos, 'a')) a, md5(concat(pos, 'b')) b, md5(concat(pos, 'c')) c
           FROM (SELECT posexplode(split(space(20000), ' '))) s;
           ALTER TABLE t CHANGE b renamed STRING"""
    )
    (file,) = (sql.warehouse / "t").rglob("*.parquet")
    with flipped(file, file.stat().st_size * 4):
        assert sql("SELECT count(DISTINCT a), count(DISTINCT c) FROM t") == "20001\t20001\n"
        assert_damaged(forage, file, "sql", "-e", "SELECT max(renamed) FROM t")


@pytest.mark.parametrize("column", ["v", "array(named_struct('a', v))"])
def test_bytes_that_are_not_utf8_are_not_replaced_in_a_copy(sql, forage, column):
    sql("CREATE TABLE t (v STRING)")
    (sql.warehouse / "t/gbk").write_bytes("湖\n".encode("gbk"))
    copy = f"CREATE TABLE u AS SELECT {column} AS c FROM t"
    assert "serialization.encoding" in sql.error(copy)
    assert "not UTF-8" in sql.error("INSERT OVERWRITE TABLE t SELECT * FROM t")
    assert "not UTF-8" in forage.run("export", "t", "out.csv", code=1).stderr
    sql("CREATE TABLE lossy AS SELECT replace(v, '\ufffd', '?') AS v FROM t")
    assert sql("SELECT * FROM lossy") == "??\n"
    sql(f"ALTER TABLE t SET SERDEPROPERTIES ('serialization.encoding'='GBK'); {copy}")
    assert "湖" in sql("SELECT * FROM u")


class FaultyWire(Tripwire):
    """Changes the word "marker" the first time that it passes."""

    has_struck = False

    def _pass_on(self, source, sink):
        with source, suppress(OSError):
            while data := source.recv(1 << 20):
                if b"marker" in data and not self.has_struck:
                    self.has_struck = True
                    data = data.replace(b"marker", b"mArker", 1)
                sink.sendall(data)


@pytest.mark.slow
@pytest.mark.parametrize("size", [100, 20 << 20], ids=["whole", "in parts"])
def test_an_upload_to_s3_that_is_damaged_on_the_way_is_sent_again(forage, tmp_path_factory, size):
    text = "marker" * 10 + "x" * size
    write(forage.folder / "file", text)
    with (
        S3Server(tmp_path_factory.mktemp("s3")) as server,
        closing(FaultyWire(server.port)) as wire,
    ):
        forage.env |= {"FORAGE_FILESYSTEM": server.url(port=wire.port)} | server.env
        forage.run("fs", "-put", "file", "/file")
        assert wire.has_struck
        assert forage.run("fs", "-cat", "/file").stdout.startswith("marker" * 10)
