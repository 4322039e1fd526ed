"""Avro tables and files, against fastavro and against Hive's own classes in Spark."""

import json
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from avro_support import enum, literal, logical, read_avro, record, write_avro
from records_support import Reply, column_types, web_server

from harness import ROOT
from harness.metastore import Metastore

SERDE = """ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.avro.AvroSerDe' STORED AS
    INPUTFORMAT 'org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat'
    OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat'"""
EVERY_TYPE = """SELECT 1Y id, true flag, -9223372036854775807L big, CAST(1.5 AS FLOAT) f, 0.1D d,
    CAST(-128 AS DECIMAL(38,10)) price, '湖北' s, CAST('ab' AS CHAR(4)) c, CAST('ab' AS VARCHAR(4)) v,
    unhex('00FF') bin, date '2021-03-15' day, timestamp '1969-12-31 23:59:59.999' ts,
    array(1, NULL) a, map('k', named_struct('x', named_struct('y', 1), 'z', array('z'))) m"""
EVERY_VALUE = {
    "id": 1,
    "flag": True,
    "big": -9223372036854775807,
    "f": 1.5,
    "d": 0.1,
    "price": Decimal(-128),
    "s": "湖北",
    "c": "ab",
    "v": "ab",
    "bin": b"\x00\xff",
    "day": date(2021, 3, 15),
    "ts": datetime(1969, 12, 31, 23, 59, 59, 999000, UTC),
    "a": [1, None],
    "m": {"k": {"x": {"y": 1}, "z": ["z"]}},
}
STRICT = record(
    id="int",
    suit=enum("suit", "HEART", "SPADE"),
    hash={"type": "fixed", "name": "hash", "size": 2},
    seen=[logical("long", "timestamp-millis"), "null"],
    n=["null", "int", "long"],
)


def files_of(sql, table="t"):
    return sorted(path for path in (sql.warehouse / table).rglob("*") if path.is_file())


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "zstandard"])
def test_every_type_and_codec_goes_both_ways(sql, codec):
    compress = f"SET hive.exec.compress.output=true; SET avro.output.codec={codec};"
    sql(f"{compress} CREATE TABLE t STORED AS AVRO AS {EVERY_TYPE}")
    header, rows = read_avro(*files_of(sql))
    assert (header["avro.codec"], rows) == (codec, [EVERY_VALUE])
    assert column_types(sql.forage)["id"] == "int"

    write_avro(sql.work / "theirs.avro", json.loads(header["avro.schema"]), rows, codec=codec)
    sql("LOAD DATA LOCAL INPATH 'theirs.avro' INTO TABLE t")
    assert sql("SELECT * FROM t") == sql(EVERY_TYPE) * 2


def test_the_columns_follow_the_schema_wherever_it_is_stated(sql):
    first = record(Id=("int", {"doc": "the key"}), name=["null", "string"])
    sql(f"CREATE TABLE t {SERDE} {literal(first)}; INSERT INTO t VALUES (1, 'a')")
    assert [line.split(None, 2) for line in sql.lines("DESCRIBE t")][0][:2] == ["id", "int"]
    assert "the key" in sql("DESCRIBE t")
    assert read_avro(*files_of(sql))[1] == [{"Id": 1, "name": "a"}]
    assert "takes its columns from" in sql.error("ALTER TABLE t ADD COLUMNS (x INT)")

    second = record(
        city=("string", {"default": "武汉"}),
        title=(["null", "string"], {"aliases": ["name"]}),
        Id="double",
        tags=({"type": "map", "values": "bytes"}, {"default": {"k": "AB"}}),
    )
    sql(f"ALTER TABLE t SET {literal(second)}")
    assert sql.lines("SELECT city, title, id, hex(tags['k']) FROM t") == ["武汉\ta\t1.0\t4142"]
    sql("CREATE TABLE u LIKE t")
    assert "aliases" in sql("SHOW TBLPROPERTIES u")

    stated = sql.work / "r.avsc"
    stated.write_text("/* A comment. */" + json.dumps(first))
    url = f"'avro.schema.literal'='none', 'avro.schema.url'='file://{stated}'"
    assert sql.lines(f"ALTER TABLE t SET TBLPROPERTIES ({url}); SELECT * FROM t") == ["1\ta"]
    stated.write_text(json.dumps(record(name=["null", "string"], more="int")))
    assert sql.lines("SELECT name FROM t") == ["a"]
    assert "column more: the file lacks this field" in sql.error("SELECT * FROM t")
    stated.unlink()
    assert "avro.schema.url: there is no file" in sql.error("SELECT name FROM t")
    sql("DROP TABLE t")

    with web_server(lambda request: first if request.path == "/r" else Reply(status=404)) as web:
        create = f"CREATE TABLE t STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='{web.url}"
        assert "status 404" in sql.error(create + "/other')")
        assert sql.lines(create + "/r'); INSERT INTO t SELECT 2, 'b'; SELECT * FROM t") == ["2\tb"]


def test_old_partitions_are_read_by_name_under_the_tables_schema(sql):
    def stating(schema):
        return f"SERDEPROPERTIES ('avro.schema.literal'='{json.dumps(schema)}')"

    serde = SERDE.replace(" STORED AS", f" WITH {stating(record(a='int', b='int'))} STORED AS")
    sql(f"CREATE TABLE t PARTITIONED BY (p INT) {serde}; INSERT INTO t PARTITION (p=1) SELECT 1, 2")
    sql(f"ALTER TABLE t SET {stating(record(c=('int', {'default': 7}), a='long'))}")
    sql("INSERT INTO t PARTITION (p=1) SELECT 8, 9")
    assert sql.lines("SELECT * FROM t ORDER BY a") == ["7\t1\t1", "8\t9\t1"]
    assert "would lose the column 'b'" in sql.error("UPDATE t SET c = 0 WHERE a = 1")
    sql("INSERT INTO t PARTITION (p=1) SELECT 9, 10; ALTER TABLE t PARTITION (p=1) CONCATENATE")
    assert (len(files_of(sql)), sql.lines("SELECT sum(c) FROM t")) == (2, ["24"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("NULL, 'HEART', 'ab', NULL", "column id: the Avro schema does not allow NULL"),
        ("1, 'HEARTS', 'ab', NULL", "column suit: the Avro schema's enum lacks the symbol"),
        ("1, 'HEART', 'abc', NULL", "column hash: the value has 3 bytes"),
        ("1, 'HEART', 'ab', '2021-01-01 00:00:00.0001'", "column seen: this Avro timestamp counts"),
        ("1, 'HEART', 'ab', '2021-03-14 02:30:00'", "skipped 2021-03-14 02:30:00, so Avro"),
    ],
)
def test_what_the_schema_cannot_hold_is_refused(sql, values, message):
    sql.forage.env["TZ"] = "America/Los_Angeles"
    good = "(1, 'SPADE', 'ab', '2021-07-01 12:00:00', 5000000000)"
    sql(f"CREATE TABLE t STORED AS AVRO {literal(STRICT)}; INSERT INTO t VALUES {good}")
    before = sql.stored()
    error = sql.error(f"INSERT INTO t VALUES {good}, ({values}, 1)")
    assert "row 2" in error and message in error
    assert sql.stored() == before
    assert read_avro(*files_of(sql))[1][0]["seen"] == datetime(2021, 7, 1, 19, tzinfo=UTC)
    sql.forage.env["TZ"] = "Asia/Shanghai"
    assert sql.lines("SELECT suit, seen, n FROM t") == ["SPADE\t2021-07-01 12:00:00\t5000000000"]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("STORED AS AVRO", "neither columns nor a schema"),
        ("(m MAP<INT,INT>) STORED AS AVRO", "column m: Avro cannot hold map<int,int>"),
        ("(`a b` INT) STORED AS AVRO", "does not allow the name 'a b'"),
        ("(a INT) STORED AS AVRO TBLPROPERTIES ('avro.output.codec'='xz')", "codec 'xz'"),
        (f"{SERDE} {literal(record(u=['int', 'string']))}", "field u: a union of int, string"),
        (f"{SERDE} {literal(record(next=['null', 'r']))}", "recursive Avro schemas"),
        (f"{SERDE} {literal(record(**{'a-b': 'int'}))}", "does not allow the name 'a-b'"),
        (f"{SERDE} {literal('int')}", "rows need an Avro record"),
        (f"{SERDE} TBLPROPERTIES ('avro.schema.literal'='{{')", "the Avro schema is not valid"),
    ],
)
def test_a_definition_that_has_no_exact_meaning_is_refused(sql, definition, message):
    assert message in sql.error(f"CREATE TABLE t {definition}")
    assert sql.lines("SHOW TABLES") == []


def test_declared_columns_read_other_programs_files(sql):
    schema = record(
        userName="string",
        seen="long",
        price=logical("fixed", "decimal", name="d", size=9, precision=20, scale=3),
        other=["int", "string"],
        level=enum("level", "LOW"),
    )
    row = {"userName": "a", "seen": 1500, "price": Decimal("-1.005"), "other": "x", "level": "LOW"}
    write_avro(sql.work / "d/a.avro", schema, [row])
    columns = "level STRING, price DECIMAL(5,2), seen TIMESTAMP, username VARCHAR(9), absent INT"
    sql(f"CREATE EXTERNAL TABLE t ({columns}) STORED AS AVRO LOCATION 'file://{sql.work}/d'")
    assert sql.lines("SELECT * FROM t") == ["LOW\t-1.01\t1970-01-01 00:00:01.5\ta\tNULL"]
    (sql.work / "text").write_text("1,2,3,4,5\n")
    assert "but the table is avro" in sql.error("LOAD DATA LOCAL INPATH 'text' INTO TABLE t")
    whole = (sql.work / "d/a.avro").read_bytes()
    (sql.work / "d/a.avro").write_bytes(whole[:-1])
    assert "a.avro: the Avro data is damaged or cut off" in sql.error("SELECT count(*) FROM t")


def test_rows_are_changed_and_files_merged(sql):
    sql("CREATE TABLE t (id INT, note STRING) STORED AS AVRO")
    sql("; ".join(f"INSERT INTO t VALUES ({i}, 'a'), ({i + 10}, 'b')" for i in range(3)))
    sql("DELETE FROM t WHERE id = 1; UPDATE t SET note = 'c' WHERE id = 12")
    sql("ALTER TABLE t CONCATENATE")
    [file] = files_of(sql)
    rows = sorted(tuple(row.values()) for row in read_avro(file)[1])
    assert rows == [(0, "a"), (2, "a"), (10, "b"), (11, "b"), (12, "c")]
    sql("ALTER TABLE t ADD COLUMNS (more SMALLINT); ALTER TABLE t CHANGE id id BIGINT")
    assert sql.lines("SELECT sum(id), count(more) FROM t") == ["35\t0"]
    sql("INSERT OVERWRITE LOCAL DIRECTORY 'out' STORED AS AVRO SELECT max(id) FROM t")
    assert read_avro(*(sql.work / "out").glob("0*"))[1] == [{"_col0": 12}]


def test_a_changed_row_keeps_what_the_schema_shows_otherwise(sql):
    def schema(*symbols):
        at = logical("long", "timestamp-micros")
        return record(id="int", e=enum("e", *symbols, default="OTHER"), micros=at)

    sql(f"CREATE TABLE t STORED AS AVRO {literal(schema('OTHER', 'A', 'B'))}")
    sql("INSERT INTO t VALUES (1, 'A', 1500), (2, 'B', 2500)")
    sql(f"ALTER TABLE t SET {literal(schema('OTHER', 'A'))}")
    assert "would lose 'B' in row 2, column e" in sql.error("UPDATE t SET id = 4 WHERE id = 2")
    sql("UPDATE t SET id = 3 WHERE id = 1")
    assert sql.lines("SELECT * FROM t ORDER BY id") == ["2\tOTHER\t2500", "3\tA\t1500"]


def test_a_field_fills_one_column_whichever_are_read(sql):
    write_avro(sql.work / "d/a.avro", record(Old="int"), [{"Old": 1}])
    schema = record(
        old=("int", {"default": 7}),
        new=("int", {"aliases": ["Old"]}),
        bad=("int", {"default": "5"}),
    )
    sql(f"CREATE EXTERNAL TABLE t STORED AS AVRO LOCATION 'file://{sql.work}/d' {literal(schema)}")
    assert sql.lines("SELECT `old`, `new` FROM t; SELECT `old` FROM t") == ["7\t1", "7"]
    assert "no default of its type" in sql.error("SELECT bad FROM t")


def test_a_wrong_count_of_records_is_noticed(sql):
    path = write_avro(sql.work / "d/a.avro", record(id="int"), [{"id": 0}] * 3)
    whole = path.read_bytes()
    assert whole[-21:-16] == b"\x06\x06\0\0\0"
    path.write_bytes(whole[:-21] + b"\x04" + whole[-20:])
    sql(f"CREATE EXTERNAL TABLE t (id INT) STORED AS AVRO LOCATION 'file://{sql.work}/d'")
    assert "damaged" in sql.error("SELECT count(*) FROM t")


def test_work_on_other_tables_fetches_no_schema(sql):
    with web_server(lambda _: record(id="int")) as web:
        sql(f"CREATE TABLE t STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='{web.url}/r')")
        web.requests.clear()
        sql("CREATE TABLE u (id INT); INSERT OVERWRITE TABLE u SELECT 1; DROP TABLE u")
        assert sql.lines("CREATE VIEW v AS SELECT 1 a; SHOW TABLES; SHOW VIEWS") == ["t", "v", "v"]
        assert web.requests == []


def test_files_are_imported_and_exported(forage, sql):
    first = record(
        Id="int",
        at=logical("long", "timestamp-micros"),
        day=logical("int", "date"),
        user=record("user", firstName="string"),
        odd=["int", "string"],
    )
    row = {
        "Id": 1,
        "at": datetime(2021, 3, 15, 1, 2, 3, 4, UTC),
        "day": date(1000, 1, 1),
        "user": {"firstName": "a"},
        "odd": 1,
    }
    write_avro(forage.folder / "in/dt=1/a.avro", first, [row], codec="snappy")
    write_avro(forage.folder / "in/dt=2/b", record(Id="long"), [{"Id": 2**40}])
    forage.env["TZ"] = "Asia/Shanghai"
    assert "column odd: a union of int, string" in forage.refuses("import", "in", "t")
    forage.run("import", "in", "t", "--columns", "id,at,day,user,dt")
    assert sql.lines("SELECT id, `at`, day, `user`.firstname FROM t ORDER BY id") == [
        "1\t2021-03-15 09:02:03.000004\t1000-01-01\ta",
        f"{2**40}\tNULL\tNULL\tNULL",
    ]
    forage.run("export", "t", "t.avro")
    exported = min(read_avro(forage.folder / "t.avro")[1], key=lambda each: each["id"])
    assert (exported["at"], exported["day"]) == (datetime(2021, 3, 15, 9, 2, 3, 4), row["day"])
    forage.run("verify", "t.avro", "t")
    error = forage.refuses("import", "t.avro", "u", "--format", "avro")
    assert "column at: this Avro timestamp counts milliseconds" in error
    report = forage.json("import", "t.avro", "kept", "--format", "avro", "--rejects", "bad")
    assert (report["rows"], report["rejected"]) == (1, 1)

    (forage.folder / "a.csv").write_text("id,name\n1,a\n")
    forage.run("copy", "a.csv", "a.avro")
    forage.run("import", "a.avro", "u", "--format", "avro")
    assert read_avro(*files_of(sql, "u"))[1] == [{"id": 1, "name": "a"}]


def test_an_imported_table_follows_its_source(forage, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, a TEXT, n SMALLINT, f FLOAT, p INT)")
    db.sql("INSERT INTO t VALUES (1, 'x', 1, 0.5, 1), (2, 'y', 2, 1.5, 2)")
    command = ["import", db.url("t"), "t", "--incremental", "id", "--key", "id"]
    forage.run(*command, "--format", "avro", "--partition-by", "p")
    db.sql("ALTER TABLE t RENAME COLUMN a TO b, MODIFY n BIGINT, MODIFY f DOUBLE")
    db.sql("INSERT INTO t VALUES (3, 'z', 5000000000, 0.1, 2)")
    forage.run(*command, "--rename", "a=b")
    forage.run("verify", db.url("t"), "t")


@pytest.mark.release_only
def test_hive_reads_what_forage_writes_and_the_reverse(forage, tmp_path):
    zone = "America/Los_Angeles"
    times = [datetime(1000, 3, 1, 1, 2, 3), datetime(1899, 12, 31), datetime(2021, 11, 7, 1, 30)]
    old = " UNION ALL ".join(
        f"SELECT {i} id, timestamp '{time}' ts, date '{time.date()}' day"
        for i, time in enumerate(times)
    )
    nested = "SELECT 1 id, CAST(-1.5 AS DECIMAL(9,2)) p, array(named_struct('x', map('k', 1))) a"
    stated, later = tmp_path / "r.avsc", tmp_path / "later.avsc"
    stated.write_text(json.dumps(record(id="int")))
    later.write_text(json.dumps(record(id="long", added=("string", {"default": "x"}))))
    by_url = f"STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='file://{stated}')"
    statements = [
        ("forage", f"CREATE TABLE every STORED AS AVRO AS {EVERY_TYPE}"),
        ("forage", f"SET hive.exec.compress.output=true; CREATE TABLE old STORED AS AVRO AS {old}"),
        ("forage", f"CREATE TABLE strict STORED AS AVRO {literal(STRICT)}"),
        ("forage", "INSERT INTO strict VALUES (1, 'SPADE', 'ab', NULL, NULL)"),
        ("forage", f"ALTER TABLE strict SET {literal(STRICT | {'fields': STRICT['fields'][:3]})}"),
        ("spark", f"CREATE TABLE their_old STORED AS AVRO AS {old}"),
        ("spark", f"CREATE TABLE their_nested STORED AS AVRO AS {nested}"),
        ("spark", f"CREATE TABLE their_url {by_url}"),
        ("spark", "INSERT INTO their_url VALUES (1)"),
        ("forage", "CREATE TABLE old_copy STORED AS ORC AS SELECT * FROM their_old"),
        ("forage", "INSERT INTO their_nested SELECT 2, p, a FROM their_nested"),
        ("forage", f"!cp {later} {stated}"),
        ("forage", "CREATE TABLE url_copy STORED AS ORC AS SELECT * FROM their_url"),
    ]
    every = EVERY_VALUE | {
        "c": "ab  ",
        "ts": EVERY_VALUE["ts"].replace(tzinfo=None),
        "m": {"k": ((1,), ["z"])},
    }
    old_rows = [(i, time, time.date()) for i, time in enumerate(times)]
    expected = {
        "every": [tuple(every.values())],
        "old": old_rows,
        "strict": [(1, "SPADE", b"ab")],
        "old_copy": old_rows,
        "their_nested": [(i, Decimal("-1.5"), [({"k": 1},)]) for i in (1, 2)],
        "url_copy": [(1, "x")],
    }
    (tmp_path / "metastore").mkdir()
    with Metastore(tmp_path / "metastore") as metastore:
        reader = Path(__file__).with_name("spark_reader.py")
        forage.env |= {"TZ": zone, "FORAGE_CATALOG": metastore.url, "LC_ALL": "C.UTF-8"}
        subprocess.run(
            [sys.executable, reader, zone, tmp_path, forage.program],
            input=pickle.dumps((statements, list(expected), [])),
            env=forage.env | {"PYTHONPATH": str(ROOT / "scripts")},
            cwd=tmp_path,
            check=True,
        )
    read = pickle.loads((tmp_path / "rows.pickle").read_bytes())
    assert {name: read[name, "hive"] for name in expected} == expected
