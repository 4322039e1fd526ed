"""Sqoop's imports into plain folders."""

import bz2
import gzip
import re
import zlib
from datetime import date

import pyarrow.parquet as pq
import pytest
from pipeline_support import wait_until
from sqoop_support import HIVE_NULLS, PEOPLE_TEXT, sqoop_fixture  # noqa: F401


def ids_by_file(sqoop, folder):
    return [
        [int(line.split(b",")[0]) for line in content.splitlines()]
        for name, content in sqoop.stored(folder).items()
        if name != "_SUCCESS"
    ]


def test_files_and_log_are_sqoops(sqoop):
    log = sqoop("import", "--table people -m 1").stderr
    assert sqoop.stored("/user/etl/people") == {
        "_SUCCESS": b"",
        "part-m-00000": PEOPLE_TEXT.encode(),
    }
    line = r"^\d\d/\d\d/\d\d \d\d:\d\d:\d\d INFO mapreduce.ImportJobBase: Retrieved 3 records.$"
    assert re.search(line, log, re.MULTILINE)
    assert "already exists" in sqoop.refuses("import", "--table people -m 1")
    log = sqoop("import", "--table people -m 1 --warehouse-dir /w --validate --direct").stderr
    assert sqoop.text("/w/people") == PEOPLE_TEXT
    assert "successfully validated" in log
    assert "--direct has no effect" in log


@pytest.mark.every_server
def test_values_are_javas(sqoop, db):
    cases = [
        ("TINYINT", "-5", "-5"),
        ("INT(5) ZEROFILL", "42", "42"),
        ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"),
        ("TINYINT(1)", "1", "true"),
        ("BIT(1)", "0", "false"),
        ("DECIMAL(9,2)", "1.5", "1.50"),
        ("DECIMAL(20,10)", "0.00000001", "0.0000000100"),
        ("DECIMAL(50,2)", "7", "7.00"),
        ("FLOAT", "1.1", "1.1"),
        ("DOUBLE", "1", "1.0"),
        ("DOUBLE", "1e7", "1.0E7"),
        ("DOUBLE", "0.0001", "1.0E-4"),
        ("DATE", "'2024-01-02'", "2024-01-02"),
        ("DATETIME", "'2024-03-10 02:30:00'", "2024-03-10 02:30:00.0"),
        ("TIMESTAMP(6) NULL", "'2024-01-02 03:04:05.12'", "2024-01-02 03:04:05.12"),
        ("TIME(3)", "'03:04:00'", "03:04:00"),
        ("TIME(3)", "'-100:04:05.5'", "-100:04:05.500"),
        ("YEAR", "2024", "2024"),
        ("SET('a','b')", "'a,b'", "a,b"),
        ("TEXT CHARSET latin1", "'é'", "é"),
        ("BLOB", "X'00ff1a'", "00 ff 1a"),
    ]
    columns = ", ".join(f"c{i} {kind}" for i, (kind, _, _) in enumerate(cases))
    db.sql(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({','.join(c[1] for c in cases)})")
    db.sql("INSERT INTO t VALUES ()")
    sqoop.parameters = "?serverTimezone=UTC&characterEncoding=latin1&yearIsDateType=true"
    flags = r"--table t --driver com.mysql.jdbc.Driver --fields-terminated-by \t --null-string S"
    values, nulls = sqoop.imported(flags, env={"TZ": "America/New_York"}).splitlines()
    assert values.split("\t") == [text for _, _, text in cases]
    assert nulls.split("\t") == ["S" if c[0][:3] in ("SET", "TEX") else "null" for c in cases]


def test_values_that_java_would_change(sqoop, db):
    db.sql("CREATE TABLE t (f TINYINT(1), b BIT(8), d DOUBLE); INSERT INTO t VALUES (2, 200, 1e7)")
    flags = "--table t -m 1"
    assert "--map-column-java b=Long" in sqoop.refuses("import", flags)
    assert "tinyInt1isBit=false" in sqoop.refuses("import", flags, "--map-column-java", "b=Long")
    assert "'x'" in sqoop.refuses("import", flags, "--map-column-java", "x=Long")
    text = sqoop.imported("--table t --map-column-java f=Integer,b=Long,d=String")
    assert text == "2,200,10000000\n"
    sqoop.parameters = "?tinyInt1isBit=false"
    assert sqoop.imported("--table t --columns f") == "2\n"


def test_zero_dates(sqoop, db):
    db.sql("CREATE TABLE t (d DATE); INSERT INTO t VALUES ('0000-00-00')")
    assert "1 zero date" in sqoop("import", "--table t -m 1 --target-dir /z").stderr
    for behaviour, text in [("CONVERT_TO_NULL", "null\n"), ("round", "0001-01-01\n")]:
        sqoop.parameters = f"?zeroDateTimeBehavior={behaviour}"
        assert sqoop.imported("--query", "SELECT d FROM t WHERE $CONDITIONS") == text
    sqoop.parameters = "?zeroDateTimeBehavior=exception"
    assert "column d" in sqoop.refuses("import", "--table t -m 1")
    sqoop.parameters = ""
    db.sql("UPDATE t SET d = '2024-00-00'")
    assert "AS CHAR" in sqoop.refuses("import", "--table t -m 1")


def test_choosing_rows_and_columns(sqoop, db):
    text = sqoop.imported("--table people --columns", "NAME, id", "--where", "id = 1 OR id = 2")
    assert text == "Ann,1\n李雷,2\n"
    query = "SELECT p.id FROM people p WHERE id = 1 OR id > 1 AND $CONDITIONS LIMIT 2;"
    sqoop("import", "--target-dir /q --split-by p.id --query", query)
    assert ids_by_file(sqoop, "/q") == [[1], [2]]
    db.sql("ALTER TABLE people ADD secret INT INVISIBLE")
    assert "invisible column secret" in sqoop("import", "--table people --target-dir /i").stderr
    assert sqoop.text("/i") == PEOPLE_TEXT


def test_rows_lie_in_sqoops_ranges(sqoop, db):
    rows = ",".join(f"({i}, {i}, '2024-01-{i:02}', {i}, 'k{i}')" for i in range(1, 11))
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT, d DATE, f DOUBLE, s TEXT)")
    db.sql(f"INSERT INTO t VALUES {rows}")

    def files(flags, *words):
        sqoop("import", f"--table t --target-dir /s --delete-target-dir {flags}", *words)
        return ids_by_file(sqoop, "/s")

    assert files("") == files("--split-by n") == [[1, 2, 3], [4, 5], [6, 7], [8, 9, 10]]
    assert files("--split-by d -m 3") == [[1, 2, 3], [4, 5, 6], [7, 8, 9, 10]]
    assert files("--split-limit 3 -m 2") == [[1, 2, 3], [4, 5, 6], [7, 8, 9, 10]]
    assert files("--where id<4") == [[1], [2], [3]]
    assert files("--where id<0") == [[]]
    assert files("-m 2 --boundary-query", "SELECT 3, 7") == [[1, 2, 3, 4], [5, 6, 7, 8, 9, 10]]
    db.sql("UPDATE t SET n = NULL WHERE id = 1")
    assert files("--columns id --split-by n -m 2") == [[2, 3, 4, 5], [1, 6, 7, 8, 9, 10]]
    assert sqoop.text("/s").startswith("2\n3\n")
    for column in ("f", "s"):
        assert files(f"--split-by {column} -m 2") == [list(range(1, 11)), []]


def test_unindexed_split_is_one_scan(sqoop, db):
    db.sql("CREATE TABLE t AS SELECT id, name FROM people")
    assert "No primary key" in sqoop.refuses("import", "--table t")
    sqoop("import", "--table t --autoreset-to-one-mapper --target-dir /one")
    assert ids_by_file(sqoop, "/one") == [[1, 2, 3]]
    db.sql("SET GLOBAL log_output = 'TABLE', general_log = 1; TRUNCATE mysql.general_log")
    try:
        sqoop("import", "--table t -m 8 --split-by id")
    finally:
        db.sql("SET GLOBAL general_log = 0")
    run = db.sql("SELECT argument FROM mysql.general_log WHERE command_type IN ('Query','Execute')")
    reads = [text for (text,) in run if re.match(rb"SELECT .*`t`(?! LIMIT 0)", text)]
    assert len(reads) == 1, reads


def test_many_rows_with_unknown_bounds_are_dealt_in_turn(sqoop):
    query = """WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 700)
               SELECT i, REPEAT('x', 100000) FROM n WHERE $CONDITIONS"""
    sqoop("import", "--target-dir /big --split-by i -m 3 --query", query)
    files = ids_by_file(sqoop, "/big")
    assert [len(ids) > 200 for ids in files] == [True] * 3
    assert sorted(i for ids in files for i in ids) == list(range(1, 701))


def test_replacing_and_appending(sqoop):
    sqoop.put("/d/part-r-00006.gz", b"")
    sqoop("import", "--table people -m 1 --target-dir /d --append")
    assert list(sqoop.stored("/d")) == ["part-m-00007", "part-r-00006.gz"]
    flags = "--table people -m 1 --delete-target-dir --target-dir"
    assert "NULL" in sqoop.refuses("import", flags, "/d", "--null-string", "Ann")
    assert "would wipe the warehouse" in sqoop.refuses("import", flags, "/user/hive")
    assert "would wipe" in sqoop.refuses("import", flags, f"file://{sqoop.forage.folder}")
    assert "holds text" in sqoop.refuses(
        "import", "--table people --target-dir /d --append --as-parquetfile"
    )
    sqoop("import", flags, "/d")
    assert list(sqoop.stored("/d")) == ["_SUCCESS", "part-m-00000"]


def test_delimiters(sqoop):
    spellings = {r"\001": "\1", r"\0x7C": "|", "\\\\": "\\", r"\0": "\0", "^A": "^", "þ": "þ"}
    for spelling, character in spellings.items():
        text = sqoop.imported("--table people --where id=3 --fields-terminated-by", spelling)
        assert text == f"3{character}null{character}null\n"
    for spelling in (r"\x01", r"\u0001", ""):
        flags = "--table people --fields-terminated-by"
        assert "Cannot understand" in sqoop.refuses("import", flags, spelling)
    flags = "--table people --where id=3"
    assert sqoop.imported(flags, *HIVE_NULLS, "--lines-terminated-by", ";") == r"3,\N,\N;"
    assert sqoop.imported(flags, "--null-string", r"\N") == "3,\\N,null\n"
    assert sqoop.imported(flags, "--enclosed-by", '"') == '"3","null","null"\n'
    assert sqoop.imported(flags, *HIVE_NULLS, "--escaped-by", "\\") == "3,\\\\N,\\\\N\n"


def test_values_that_would_not_read_back(sqoop, db):
    def check(value, flags, expected):
        db.sql("UPDATE people SET name = %s", (value,))
        flags = f"--table people --columns name --where id=1 {flags}"
        if expected.endswith("\n"):
            assert sqoop.imported(flags) == expected
        else:
            error = sqoop.refuses("import", flags)
            assert "row 1, column name" in error
            assert expected in error

    check("a,b", "", "--escaped-by")
    check("a\rb", "", "--hive-drop-import-delims")
    check("null", "", "--null-string")
    check("a\r\n\1b", "--hive-drop-import-delims", "ab\n")
    check("a\n\1b", "--hive-delims-replacement _", "a__b\n")
    check("a\tb", r"--hive-drop-import-delims --fields-terminated-by \t", "holds a delimiter")
    check("a,'b\\", "--mysql-delimiters", "'a,\\'b\\\\'\n")
    check("a,b", "--optionally-enclosed-by '", "'a,b'\n")
    check("a'b", "--enclosed-by '", "--escaped-by")
    db.sql("UPDATE people SET name = ''")
    assert "NULLIF" in sqoop.refuses("import", "--table people --null-string", "")
    query = "SELECT NULLIF(name, '') FROM people WHERE $CONDITIONS"
    assert sqoop.imported("--null-string", "", "--query", query) == "\n\n\n"
    db.sql("ALTER TABLE people MODIFY name VARCHAR(9) NOT NULL")
    assert sqoop.imported("--table people --columns id,name --null-string", "") == "1,\n2,\n3,\n"
    sqoop.hive(
        """CREATE EXTERNAL TABLE e (id INT, name STRING, born DATE) LOCATION '/e'
           TBLPROPERTIES ('serialization.null.format' = '')"""
    )
    assert "NULLIF" in sqoop.refuses(
        "import", "--table people --target-dir /e --append --null-string", ""
    )


def test_compression(sqoop):
    for flags, name, decompress in [
        ("-z", "part-m-00000.gz", gzip.decompress),
        ("--compression-codec bzip2", "part-m-00000.bz2", bz2.decompress),
        ("--compression-codec deflate", "part-m-00000.deflate", zlib.decompress),
    ]:
        sqoop("import", f"--table people -m 1 --target-dir /c --delete-target-dir {flags}")
        assert decompress(sqoop.stored("/c")[name]).decode() == PEOPLE_TEXT
    sqoop.hive(
        """CREATE EXTERNAL TABLE c (id INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
           LOCATION '/c'"""
    )
    for codec, suffix in [("org.apache.hadoop.io.compress.SnappyCodec", "snappy"), ("lzop", "lzo")]:
        flags = "--table people --target-dir /c --delete-target-dir --compression-codec"
        sqoop("import", flags, codec)
        assert f"part-m-00002.{suffix}" in sqoop.stored("/c")
        assert sqoop.hive("SELECT * FROM c") == ["1", "2", "3"]


def test_parquet(sqoop):
    sqoop("import", "--table people --target-dir /p --as-parquetfile")
    (file,) = (sqoop.files / "p").glob("*.parquet")
    assert re.fullmatch(r"[0-9a-f-]{36}", file.stem)
    assert pq.read_table(file).to_pylist()[0] == {"id": 1, "name": "Ann", "born": date(1990, 1, 2)}
    sqoop.hive("CREATE TABLE m (id INT, name STRING, born BIGINT) STORED AS PARQUET")
    flags = "--table people --as-parquetfile --delete-target-dir"
    sqoop("import", flags, "--target-dir", "/user/hive/warehouse/m")
    assert sqoop.hive("SELECT born FROM m WHERE id = 1") == ["631238400000"]


def test_all_tables(sqoop, db):
    db.sql("CREATE TABLE keyless (n INT); CREATE VIEW v AS SELECT id FROM people")
    assert "keyless" in sqoop.refuses("import-all-tables", "--warehouse-dir /w")
    flags = "--warehouse-dir /w --exclude-tables keyless --autoreset-to-one-mapper"
    sqoop("import-all-tables", flags)
    assert sorted(path.name for path in (sqoop.files / "w").iterdir()) == ["people", "v"]
    assert sqoop.text("/w") == PEOPLE_TEXT + "1\n2\n3\n"
    assert "--where" in sqoop.refuses("import-all-tables", "--where id=1")


def test_relaxed_isolation_reads_uncommitted_rows(sqoop, db):
    with db.server.connect() as other, other.cursor() as cursor:
        cursor.execute(f"BEGIN; DELETE FROM {db.name}.people WHERE id > 1")
        cursor.nextset()
        assert sqoop.imported("--table people --columns id") == "1\n2\n3\n"
        assert sqoop.imported("--table people --columns id --relaxed-isolation") == "1\n"
        other.rollback()


def test_the_folder_of_a_table_with_escaping(sqoop, db):
    sqoop.hive(r"CREATE TABLE e (name STRING); INSERT INTO e VALUES ('a\nb')")
    flags = "--table people --columns name -m 1 --append --target-dir /user/hive/warehouse/e"
    sqoop("import", flags, *HIVE_NULLS)
    assert sqoop.hive("SELECT COUNT(*), COUNT(name) FROM e") == ["4\t3"]
    db.sql("UPDATE people SET name = %s", (r"C:\new",))
    assert "--hive-import" in sqoop.refuses("import", flags, *HIVE_NULLS)


def test_a_folder_that_appears_meanwhile_is_kept(sqoop, db):
    query = "SELECT GET_LOCK(DATABASE(), 60) FROM people WHERE $CONDITIONS"
    words = ["import", *sqoop.login, "-m", "1", "--target-dir", "/d", "--query", query]
    waiting = "SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock' AND DB = %s"
    with db.server.connect() as other, other.cursor() as cursor:
        cursor.execute("SELECT GET_LOCK(%s, 0)", (db.name,))
        with sqoop.forage.start("sqoop", *words) as process:
            wait_until(lambda: db.sql(waiting, (db.name,)))
            sqoop.put("/d/inner/rows", "1\n")
            cursor.execute("SELECT RELEASE_LOCK(%s)", (db.name,))
            assert "already exists" in process.stderr.read()
            assert process.wait(60) == 1
    assert sqoop.stored("/d") == {"inner/rows": b"1\n"}
