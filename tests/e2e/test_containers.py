"""RCFile and SequenceFile tables, MultiDelimitSerDe, and text in other character sets."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from sql_support import write

from harness import ROOT
from harness.metastore import Metastore

SERDE2 = "org.apache.hadoop.hive.serde2"
COLUMNAR = f"{SERDE2}.columnar.ColumnarSerDe"
BINARY = f"{SERDE2}.lazybinary.LazyBinarySerDe"
MULTI = "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe"
FORMATS = {
    "binary_rc": "STORED AS RCFILE",
    "text_rc": f"ROW FORMAT SERDE '{COLUMNAR}' STORED AS RCFILE",
    "text_seq": "STORED AS SEQUENCEFILE",
    "binary_seq": f"ROW FORMAT SERDE '{BINARY}' STORED AS SEQUENCEFILE",
}
JSON_SEQ = f"ROW FORMAT SERDE '{SERDE2}.JsonSerDe' STORED AS SEQUENCEFILE"
each_format = pytest.mark.parametrize("storage", FORMATS.values(), ids=FORMATS)

COLUMNS = """(id INT, ti TINYINT, si SMALLINT, bi BIGINT, f FLOAT, d DOUBLE, m DECIMAL(38,10),
    b BOOLEAN, s STRING, v VARCHAR(5), c CHAR(3), bin BINARY, day DATE, ts TIMESTAMP,
    a ARRAY<STRING>, h MAP<STRING,ARRAY<INT>>, r STRUCT<x:INT,y:STRING>)"""
ROWS = """
    SELECT 1, -127Y, -300S, -9223372036854775807L, 1.5, -2.25D,
        -1234567890123456789012345678.0123456789BD, true, '湖北\\nline', 'vé', 'abc', unhex('00FF0A'),
        date '1000-03-01', timestamp '1969-12-31 23:59:58.000001', array('a', NULL, 'c'),
        map('k', array(1, 200)), named_struct('x', 1, 'y', 'z')
    UNION ALL SELECT 2, 127Y, 300S, 128L, 0, 1E300, 128.5BD, false, '', 'x', 'xyz', unhex('80'),
        date '9999-12-31', timestamp '2100-06-01 12:00:00.12', array('', ''),
        map('k', array(-113, -112)), named_struct('x', cast(NULL AS INT), 'y', '')
    UNION ALL SELECT 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
        timestamp '1988-07-01 12:00:00', NULL, NULL, NULL"""


def compress(codec, kind="BLOCK"):
    return [
        f"SET hive.exec.compress.output={str(bool(codec)).lower()}",
        "SET mapreduce.output.fileoutputformat.compress.codec="
        f"org.apache.hadoop.io.compress.{codec or 'Default'}Codec",
        f"SET mapreduce.output.fileoutputformat.compress.type={kind}",
    ]


def files_of(sql, table):
    return sorted(path for path in (sql.warehouse / table).rglob("0*") if path.is_file())


@pytest.mark.release_only
def test_hive_reads_what_forage_writes_and_the_reverse(sql, tmp_path):
    zone = "Asia/Shanghai"
    hives_ways = [("", "NONE"), ("Default", "RECORD"), ("Snappy", "BLOCK")]
    ways = [*hives_ways, ("Gzip", "BLOCK"), ("BZip2", "BLOCK"), ("Lz4", "RECORD")]
    with Metastore(tmp_path / "metastore") as metastore:
        sql.forage.env |= {"TZ": zone, "FORAGE_CATALOG": metastore.url}
        script = [f"CREATE TABLE model {COLUMNS} STORED AS ORC", f"INSERT INTO model {ROWS}"]
        for name, storage in FORMATS.items():
            script += [
                f"CREATE TABLE {name}_{who} {COLUMNS} {storage}" for who in ("ours", "hives")
            ]
        for way in ways:
            script += compress(*way)
            script += [f"INSERT INTO {name}_ours SELECT * FROM model" for name in FORMATS]
        statements = []
        for codec, kind in hives_ways:
            # The old header goes with one of the codecs.
            header = f"SET hive.exec.rcfile.use.explicit.header={str(codec != 'Default').lower()}"
            statements += [*compress(codec, kind), header]
            statements += [f"INSERT INTO {name}_hives SELECT * FROM model" for name in FORMATS]
        script += [
            "SET hive.exec.compress.output=false",
            f"""CREATE TABLE gbk (id INT, s STRING) ROW FORMAT SERDE '{SERDE2}.lazy.LazySimpleSerDe'
                WITH SERDEPROPERTIES ('serialization.encoding'='GBK')""",
            "INSERT INTO gbk VALUES (1, '湖北'), (2, '乗')",
        ]
        sql(";".join(script))
        tables = ["model", "gbk", *(f"{name}_ours" for name in FORMATS)]
        subprocess.run(
            [
                sys.executable,
                Path(__file__).with_name("spark_reader.py"),
                zone,
                tmp_path,
                sql.forage.program,
            ],
            input=pickle.dumps(([("spark", each) for each in statements], tables, [])),
            env=sql.forage.env | {"PYTHONPATH": str(ROOT / "scripts"), "LC_ALL": "C.UTF-8"},
            cwd=tmp_path,
            check=True,
        )
        read = pickle.loads((tmp_path / "rows.pickle").read_bytes())
        assert read["gbk", "hive"] == [(1, "湖北"), (2, "乗")]
        assert len(read["model", "hive"]) == 3
        expected = [row for row in read["model", "hive"] for _ in ways]
        model = " UNION ALL ".join(["SELECT * FROM model"] * len(hives_ways))
        shown = sql(f"SELECT * FROM ({model}) m ORDER BY id", "--output", "json")
        for name in FORMATS:
            assert read[f"{name}_ours", "hive"] == expected, name
            query = f"SELECT * FROM {name}_hives ORDER BY id"
            assert sql(query, "--output", "json") == shown, name
        hives_files = (tmp_path / "metastore/warehouse/text_rc_hives").glob("part*")
        assert {path.read_bytes()[:3] for path in hives_files} == {b"RCF", b"SEQ"}


@each_format
def test_every_type_reads_back_in_any_zone(sql, storage):
    sql.forage.env["FORAGE_TIMEZONE"] = "America/Los_Angeles"
    sql(f"""CREATE TABLE model {COLUMNS} STORED AS ORC; INSERT INTO model {ROWS};
            CREATE TABLE t {COLUMNS} {storage}; INSERT INTO t SELECT * FROM model""")
    sql.forage.env["FORAGE_TIMEZONE"] = "Asia/Shanghai"
    for columns in ("*", "r, id, s", "count(*)"):
        query = f"SELECT {columns} FROM {{}} ORDER BY 1"
        assert sql(query.format("t")) == sql(query.format("model"))


@pytest.mark.parametrize("storage", [*FORMATS.values(), JSON_SEQ], ids=[*FORMATS, "json_seq"])
def test_rows_are_changed_and_files_merged(sql, storage):
    sql(f"""CREATE TABLE t (id INT, s STRING) {storage}; SET hive.exec.compress.output=true;
            INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO t VALUES (4, 'd');
            UPDATE t SET s = 'B' WHERE id = 2; DELETE FROM t WHERE id = 3;
            ALTER TABLE t ADD COLUMNS (n INT); INSERT INTO t VALUES (5, 'e', 7)""")
    rows = ["1\ta\tNULL", "2\tB\tNULL", "4\td\tNULL", "5\te\t7"]
    assert sql.lines("SELECT * FROM t ORDER BY id") == rows
    before = len(files_of(sql, "t"))
    sql("ALTER TABLE t CONCATENATE")
    assert len(files_of(sql, "t")) < before
    assert sql.lines("SELECT * FROM t ORDER BY id") == rows


@each_format
def test_an_update_does_not_lose_undeclared_columns(sql, storage):
    sql(f"""CREATE TABLE t (id INT, n INT, gap INT, s STRING) {storage};
            INSERT INTO t VALUES (1, 1, NULL, 'kept'), (2, 2, NULL, 'gone');
            ALTER TABLE t REPLACE COLUMNS (id INT, n INT)""")
    assert "would lose" in sql.error("UPDATE t SET n = 0 WHERE id = 1")
    sql("DELETE FROM t WHERE id = 2; ALTER TABLE t ADD COLUMNS (gap INT, s STRING)")
    assert sql.lines("SELECT * FROM t") == ["1\t1\tNULL\tkept"]


def test_settings_choose_the_format_and_its_compression(sql):
    sql(f"""SET hive.default.fileformat=RCFile; CREATE TABLE a (n INT);
            SET hive.default.rcfile.serde={COLUMNAR}; CREATE TABLE b (n INT);
            SET hive.default.fileformat=SequenceFile; CREATE TABLE c (n INT);
            CREATE TABLE d STORED AS RCFILE AS SELECT 1 n""")
    assert "LazyBinaryColumnarSerDe" in sql("SHOW CREATE TABLE a")
    assert COLUMNAR in sql("SHOW CREATE TABLE b")
    assert COLUMNAR in sql("SHOW CREATE TABLE d")
    for setting, flags in [
        ("io.seqfile.compression.type=NONE", b"\0\0"),
        ("mapred.output.compression.type=RECORD", b"\1\0"),
        ("mapreduce.output.fileoutputformat.compress.type=block", b"\1\1"),
    ]:
        sql(f"SET hive.exec.compress.output=true; SET {setting}; INSERT OVERWRITE TABLE c SELECT 1")
        [file] = files_of(sql, "c")
        assert file.name == "000000_0"
        assert b"io.Text" + flags in file.read_bytes()
        assert sql("SELECT * FROM c") == "1\n"
    lzo = "SET hive.exec.compress.output=true; SET mapred.output.compression.codec=LzopCodec"
    assert sql(f"{lzo}; INSERT INTO a VALUES (1); SELECT * FROM a") == "1\n"
    assert b"SnappyCodec" in files_of(sql, "a")[0].read_bytes()


def test_partitions_keep_their_own_formats_and_types(sql):
    script = ["CREATE TABLE t (n INT) PARTITIONED BY (p INT)"]
    changes = ["FILEFORMAT SEQUENCEFILE", f"SERDE '{BINARY}'", "FILEFORMAT RCFILE"]
    for i, change in enumerate([*changes, f"SERDE '{COLUMNAR}'", "FILEFORMAT RCFILE"]):
        script += [f"ALTER TABLE t SET {change}", f"INSERT INTO t PARTITION (p={i}) VALUES (300)"]
    sql(";".join(script))
    assert "as binary int" in sql.error("ALTER TABLE t CHANGE n n STRING CASCADE")
    assert sql.lines("ALTER TABLE t CHANGE n n STRING; SELECT n FROM t") == ["300"] * 5
    sql("INSERT INTO t PARTITION (p=4) VALUES ('x')")
    assert sql.lines("SELECT n FROM t WHERE p = 4 ORDER BY n") == ["300", "x"]


def test_a_serde_that_does_not_suit_the_files_is_refused(sql):
    assert "not supported for rcfile" in sql.error(
        f"CREATE TABLE t (n INT) ROW FORMAT SERDE '{COLUMNAR}' STORED AS SEQUENCEFILE"
    )
    sql(f"CREATE TABLE t (n INT); ALTER TABLE t SET SERDE '{COLUMNAR}'")
    assert "not supported for rcfile" in sql.error("INSERT INTO t VALUES (1)")
    assert sql("ALTER TABLE t SET FILEFORMAT RCFILE; INSERT INTO t VALUES (1); SELECT * FROM t")


def test_values_that_would_change_are_refused(sql):
    sql(f"""CREATE TABLE rc (v VARCHAR(3)) STORED AS RCFILE; INSERT INTO rc VALUES ('1');
            CREATE TABLE lines (n INT) ROW FORMAT SERDE '{BINARY}';
            CREATE TABLE seq (a STRING, b STRING) STORED AS SEQUENCEFILE""")
    before = sql.stored()
    assert "row 2, column v: LazyBinaryColumnarSerDe would read an empty varchar(3)" in sql.error(
        "INSERT INTO rc VALUES ('a'), ('')"
    )
    assert "line break" in sql.error("INSERT INTO lines VALUES (10)")
    assert "row 2, column a" in sql.error("INSERT INTO seq VALUES ('a', ''), ('a\\001b', '')")
    assert "as binary varchar(3)" in sql.error("ALTER TABLE rc CHANGE v v DOUBLE")
    assert sql.stored() == before


def test_load_checks_the_container(sql):
    sql("""CREATE TABLE rc STORED AS RCFILE AS SELECT 1 n; CREATE TABLE txt (n INT);
           CREATE TABLE seq STORED AS SEQUENCEFILE AS SELECT 2 n""")
    files = {name: files_of(sql, name)[0] for name in ("rc", "seq")}
    files["txt"] = write(sql.work / "rows.txt", "SEQUENCE\n")
    names = {"rc": "rcfile", "seq": "sequencefile", "txt": "text"}
    for source, file in files.items():
        for table in files:
            load = f"LOAD DATA LOCAL INPATH '{file}' INTO TABLE {table}"
            if source == table:
                sql(load)
            else:
                assert f"is {names[source]}, but the table is {names[table]}" in sql.error(load)
    assert sql.lines("SELECT * FROM rc; SELECT * FROM seq") == ["1", "1", "2", "2"]


def test_load_refuses_an_rcfile_of_text_for_a_binary_table(sql):
    sql(f"""CREATE TABLE source {FORMATS["text_rc"]} AS SELECT 25 n;
            CREATE TABLE t (n INT) STORED AS RCFILE""")
    load = f"LOAD DATA LOCAL INPATH '{files_of(sql, 'source')[0]}' INTO TABLE t"
    assert "was written with ColumnarSerDe" in sql.error(load)
    assert sql(f"ALTER TABLE t SET SERDE '{COLUMNAR}'; {load}; SELECT * FROM t") == "25\n"


@pytest.mark.parametrize("serde", [MULTI, f"{SERDE2}.MultiDelimitSerDe"])
def test_delimiters_of_several_characters(sql, serde):
    create = f"CREATE TABLE t (n INT, s STRING, a ARRAY<INT>) ROW FORMAT SERDE '{serde}'"
    assert "needs the property field.delim" in sql.error(create)
    file = write(sql.work / "rows", "1||a|b||1,2||extra\n2\n\\N||||\n")
    sql(f"""{create} WITH SERDEPROPERTIES ('field.delim'='||', 'collection.delim'=',');
            LOAD DATA LOCAL INPATH '{file}' INTO TABLE t""")
    assert sql.lines("SELECT * FROM t") == ["1\ta|b\t[1,2]", "2\tNULL\tNULL", "NULL\t\t[]"]
    for value in ("a||b", "a|"):
        assert "would split" in sql.error(f"INSERT INTO t SELECT 1, '{value}', array(1)")
    sql("INSERT OVERWRITE TABLE t SELECT 1, '|a', array(3, 4)")
    assert files_of(sql, "t")[0].read_bytes() == b"1|||a||3,4\n"
    assert sql("SELECT * FROM t") == "1\t|a\t[3,4]\n"


@pytest.mark.parametrize(
    ("name", "codec", "text"),
    [
        ("GBK", "gbk", "湖北乗"),
        ("ISO8859_1", "latin-1", "café"),
        ("Cp1252", "cp1252", "€"),
        ("EUC_JP", "euc-jp", "日本"),
    ],
)
def test_text_is_written_in_the_tables_character_set(sql, name, codec, text):
    for table, stored_as in [("t", "TEXTFILE"), ("seq", "SEQUENCEFILE")]:
        sql(f"""CREATE TABLE {table} (n INT, s STRING) STORED AS {stored_as}
                TBLPROPERTIES ('serialization.encoding'='{name}');
                INSERT INTO {table} VALUES (1, '{text}\\\\')""")
        assert f"1\1{text}\\".encode(codec) in files_of(sql, table)[0].read_bytes()
        assert sql(f"SELECT s FROM {table}") == f"{text}\\\n"
        error = sql.error(f"INSERT INTO {table} VALUES (1, 'a'), (2, 'a😀')")
        assert "row 2, column s: the encoding" in error
        assert "has no '😀'" in error


def create_in_charset(sql, name, data):
    file = sql.work / "rows"
    file.write_bytes(data)
    sql(f"""CREATE TABLE t (a STRING, b STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'
            TBLPROPERTIES ('serialization.encoding'='{name}');
            LOAD DATA LOCAL INPATH '{file}' INTO TABLE t""")


@pytest.mark.parametrize("name", ["GBK", "cp936"])
def test_a_second_byte_in_gbk_is_no_delimiter(sql, name):
    # These are the characters that Java gives, and iconv's GBK has only the first two.
    pairs = {"837c": "億", "815c": "乗", "a2e3": "€", "a17c": "\ue502", "aaa1": "\ue000"}
    create_in_charset(sql, name, b"".join(bytes.fromhex(pair) + b"|x\n" for pair in pairs))
    assert sql.lines("SELECT * FROM t") == [f"{text}\tx" for text in pairs.values()]
    sql("INSERT OVERWRITE TABLE t VALUES ('億', '乗')")
    assert files_of(sql, "t")[0].read_bytes() == b"\x83||\x81\\\n"
    error = sql.error("INSERT OVERWRITE TABLE t VALUES ('a|b', '')")
    assert "escape.delim" in error
    assert "turns on escaping" not in error


@pytest.mark.parametrize("name", ["Shift_JIS", "SJIS", "windows-31j"])
def test_shift_jis_keeps_backslashes(sql, name):
    create_in_charset(sql, name, "表~\\|\\N\n".encode("cp932"))
    assert sql("SELECT * FROM t") == "表~\\\tNULL\n"


def test_text_that_starts_like_a_byte_order_mark_is_kept(sql):
    sql("CREATE TABLE t TBLPROPERTIES ('serialization.encoding'='latin1') AS SELECT 'ï»¿a' s")
    assert sql("SELECT * FROM t") == "ï»¿a\n"


def test_fs_shows_a_sequence_file_as_text(sql):
    sql(f"""SET hive.exec.compress.output=true; CREATE TABLE t STORED AS SEQUENCEFILE AS SELECT 'a' s;
            CREATE TABLE b {FORMATS["binary_seq"]} AS SELECT 'a' s""")
    shown = sql.forage.run("fs", "-text", "/user/hive/warehouse/[bt]/0*").stdout
    assert shown == "\t01 01 61\n\ta\n"


def test_utf16_is_not_written(sql):
    sql("CREATE TABLE t (s STRING) TBLPROPERTIES ('serialization.encoding'='UTF-16')")
    assert "extends ASCII" in sql.error("INSERT INTO t VALUES ('a')")


def test_text_nests_deeper_on_request(sql):
    value = "array(" * 29 + "map('k', 1, 'l', 2)" + ")" * 29
    assert "nests deeper" in sql.error(f"CREATE TABLE t AS SELECT {value} v")
    sql(f"""CREATE TABLE t
            TBLPROPERTIES ('hive.serialization.extend.additional.nesting.levels'='true')
            AS SELECT {value} v""")
    assert sql("SELECT * FROM t") == "[" * 29 + '{"k":1,"l":2}' + "]" * 29 + "\n"
