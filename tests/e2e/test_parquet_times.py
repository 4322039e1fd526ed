"""How Parquet files hold timestamps, in forage's own catalog and in a Metastore."""

from datetime import datetime

import pyarrow
import pyarrow.parquet
import pytest
from metastore_support import Hive, connected
from sqoop_support import Sqoop
from table_reader import data_files

from harness import ROOT
from harness.metastore import Metastore

PROPERTY = "forage.parquet.timestamps"
NOON = datetime(2021, 3, 15, 12)
INSTANT = datetime(2021, 3, 15, 4)
ROW = f"SELECT 1 id, timestamp '{NOON}' ts"
DIRECTLY = "DuckDB's Parquet reader"
WAYS_TO_MAKE_T = [
    f"CREATE TABLE t STORED AS PARQUET AS {ROW}",
    f"CREATE TABLE t (id INT, ts TIMESTAMP) STORED AS PARQUET; INSERT INTO t {ROW}",
    f"""CREATE TABLE model (id INT, ts TIMESTAMP) STORED AS PARQUET; CREATE TABLE t LIKE model;
        INSERT INTO t {ROW}""",
    f"""CREATE TABLE t (id INT, ts TIMESTAMP); ALTER TABLE t SET FILEFORMAT PARQUET;
        INSERT INTO t {ROW}""",
    f"""CREATE TABLE t (id INT) STORED AS PARQUET; ALTER TABLE t ADD COLUMNS (ts TIMESTAMP);
        INSERT INTO t {ROW}""",
]


@pytest.fixture(autouse=True)
def in_shanghai(forage):
    forage.env["TZ"] = "Asia/Shanghai"


@pytest.fixture(scope="module")
def metastore(tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("metastore")) as server:
        yield server


@pytest.fixture
def hive(metastore, sql):
    hive = Hive(metastore)
    connected(sql, hive)
    return hive


def stored(path):
    """The physical type of the column ts, and its value, for each row of each file."""
    files = data_files(path) if path.is_dir() else [path]
    return [
        (file.schema.column(1).physical_type, value)
        for file in map(pyarrow.parquet.ParquetFile, files)
        for value in file.read()["ts"].to_pylist()
    ]


@pytest.mark.parametrize("script", WAYS_TO_MAKE_T)
def test_the_own_catalog_gets_int64_wall_clock_times(sql, script):
    sql(script)
    assert stored(sql.warehouse / "t") == [("INT64", NOON)]
    assert DIRECTLY in sql("EXPLAIN SELECT ts FROM t")


@pytest.mark.parametrize("script", WAYS_TO_MAKE_T)
def test_a_metastore_gets_instants_and_their_zone(sql, hive, script):
    sql(script)
    assert stored(hive.folder / "t") == [("INT96", INSTANT)]
    assert hive.table("t")[9][PROPERTY] == "Asia/Shanghai"
    footer = pyarrow.parquet.read_metadata(data_files(hive.folder / "t")[0])
    assert footer.metadata[b"writer.time.zone"] == b"Asia/Shanghai"
    assert sql("SELECT ts FROM t") == f"{NOON}\n"


def test_imports_exports_and_folders_follow_the_catalog(sql, db, request):
    forage = sql.forage
    db.sql(f"CREATE TABLE o AS {ROW}")
    sqoop = Sqoop(forage, db)

    def write_all(table, table_folder, folder):
        forage.run("import", db.url("o"), table)
        forage.run("export", table, forage.folder / "o.parquet", "--mode", "overwrite")
        sqoop("import", f"--table o -m 1 --as-parquetfile --target-dir /{folder}/sqoop")
        sql(f"INSERT OVERWRITE DIRECTORY '/{folder}/sql' STORED AS PARQUET {ROW}")
        (written,) = data_files(sql.files / folder / "sql")
        assert stored(forage.folder / "o.parquet") == [("INT64", NOON)]
        assert stored(table_folder) == stored(sql.files / folder / "sqoop")
        assert pyarrow.parquet.read_table(written)[1][0].as_py() == stored(table_folder)[0][1]
        return stored(table_folder)

    assert write_all("o", sql.warehouse / "o", "own") == [("INT64", NOON)]
    hive = request.getfixturevalue("hive")
    forage.env["FORAGE_HOME"] = str(forage.folder / "gateway")
    sql.files = forage.folder / "gateway/fs"
    assert write_all(f"{hive.name}.o", hive.folder / "o", "shared") == [("INT96", INSTANT)]


def test_another_machine_reads_and_appends_in_the_tables_zone(sql, hive):
    sql("CREATE TABLE t (id INT, ts TIMESTAMP) STORED AS PARQUET")
    # Like the files of Hive 2 and Spark, this one names no zone.
    instants = pyarrow.array([INSTANT], pyarrow.timestamp("us", "UTC"))
    pyarrow.parquet.write_table(pyarrow.table({"id": [0], "ts": instants}), hive.folder / "t/z")
    sql.forage.env["FORAGE_TIMEZONE"] = "America/New_York"
    assert sql.lines(f"INSERT INTO t {ROW}; SELECT ts FROM t") == [str(NOON)] * 2
    assert stored(data_files(hive.folder / "t")[0]) == [("INT96", INSTANT)]


@pytest.mark.parametrize(
    ("machine", "recorded"), [("CST-8", "GMT+08:00"), ("PRC", "Asia/Shanghai"), ("UTC", "UTC")]
)
def test_the_recorded_zone_has_a_name_that_java_knows(sql, hive, machine, recorded):
    sql.forage.env["TZ"] = machine
    sql(WAYS_TO_MAKE_T[0])
    assert hive.table("t")[9][PROPERTY] == recorded


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("TIMESTAMP", "timestamp '1988-04-17 02:30:00'", "Asia/Shanghai skipped 1988-04-17 02:30"),
        ("ARRAY<TIMESTAMP>", "array(timestamp '1991-04-14 02:00:00')", "skipped 1991-04-14"),
        ("DATE", "date '1582-10-10'", "lacks 1582-10-10"),
    ],
)
def test_a_time_that_never_was_is_refused(sql, hive, kind, value, cause):
    sql(f"CREATE TABLE t (seen {kind}) STORED AS PARQUET")
    error = sql.error(f"INSERT INTO t SELECT {value}")
    assert all(part in error for part in ("row 1", "column seen", cause, "text")), error
    assert data_files(hive.folder / "t") == []


def test_duckdb_reads_instants_where_one_offset_fits_all(sql, hive):
    sql(f"CREATE TABLE t STORED AS PARQUET AS SELECT ts, cast(ts AS DATE) day FROM ({ROW}) r")
    query = f"SELECT max(ts), min(day), max(hour(ts)) FROM t WHERE ts >= '{NOON}'"
    assert DIRECTLY in sql(f"EXPLAIN {query}")
    assert sql(query) == f"{NOON}\t2021-03-15\t12\n"
    sql("INSERT INTO t VALUES ('1988-07-01 12:00:00', '0001-01-01')")
    assert sql.forage.json("compact", f"{hive.name}.t")["files_merged"] == 2
    assert sql("SELECT min(ts) FROM t; SELECT min(day) FROM t").splitlines() == [
        "1988-07-01 12:00:00",
        "0001-01-01",
    ]


def test_an_older_table_of_the_own_catalog_keeps_int96(sql):
    sql(f"CREATE TABLE t STORED AS PARQUET TBLPROPERTIES ('{PROPERTY}'='int96') AS {ROW}")
    sql(f"ALTER TABLE t UNSET TBLPROPERTIES ('{PROPERTY}'); INSERT INTO t {ROW}")
    assert stored(sql.warehouse / "t") == [("INT96", NOON)] * 2
    sql(f"TRUNCATE TABLE t; ALTER TABLE t ADD COLUMNS (n INT); INSERT INTO t (id, ts) {ROW}")
    assert stored(sql.warehouse / "t") == [("INT96", NOON)]


def test_an_older_table_of_a_metastore_keeps_int96_until_it_is_given_a_zone(sql, hive):
    sql(f"""CREATE TABLE t (id INT, ts TIMESTAMP) PARTITIONED BY (p INT) STORED AS PARQUET
              TBLPROPERTIES ('{PROPERTY}'='int96'); INSERT INTO t PARTITION (p=1) {ROW};
            ALTER TABLE t UNSET TBLPROPERTIES ('{PROPERTY}'); INSERT INTO t PARTITION (p=2) {ROW}""")
    assert stored(hive.folder / "t") == [("INT96", NOON)] * 2
    sql(f"""ALTER TABLE t SET TBLPROPERTIES ('{PROPERTY}'='Asia/Shanghai');
            INSERT OVERWRITE TABLE t PARTITION (p) SELECT * FROM t""")
    assert stored(hive.folder / "t") == [("INT96", INSTANT)] * 2


def test_a_file_of_release_0_2_reads_as_before_in_a_table_of_instants(sql, hive):
    sql(f"""CREATE TABLE t (id INT, ts TIMESTAMP, d DATE) STORED AS PARQUET;
            LOAD DATA LOCAL INPATH '{ROOT}/tests/unit/formats/data/forage_0.2.parquet' INTO TABLE t;
            INSERT INTO t VALUES (3, '{NOON}', '0001-01-01')""")
    assert sql.lines("SELECT ts, d FROM t ORDER BY id") == [
        "1988-04-17 02:30:00\t1582-10-10",
        "0001-01-01 00:00:00.123456789\t0001-01-01",
        f"{NOON}\t0001-01-01",
    ]


def test_a_wrong_encoding_is_refused(sql, hive):
    create = f"CREATE TABLE t (ts TIMESTAMP) STORED AS PARQUET TBLPROPERTIES ('{PROPERTY}'='%s')"
    assert "no time zone 'Mars'" in sql.error(create % "Mars")
    assert "Hive cannot read int64" in sql.error(create % "int64")
    assert hive.tables() == []


@pytest.mark.parametrize(
    ("first", "layout"), [("2021-01-01 00:00:00", "INT64"), ("0001-01-01 00:00:00", "INT96")]
)
def test_nanoseconds_after_the_first_row_group_are_kept(sql, first, layout):
    last = "2021-01-01 00:00:00.000000001"
    rows = [f"{i},{first},{i:01000}" for i in range(40_000)] + [f"40000,{last},"]
    (sql.work / "rows").write_text("\n".join(rows) + "\n")
    sql("""CREATE TABLE source (id INT, ts TIMESTAMP, pad STRING) ROW FORMAT DELIMITED
             FIELDS TERMINATED BY ','; LOAD DATA LOCAL INPATH 'rows' INTO TABLE source;
           CREATE TABLE t STORED AS PARQUET AS SELECT * FROM source ORDER BY id""")
    exported = sql.work / "t.parquet"
    exported.touch(mode=0o600)
    sql.forage.run("export", "t", exported, "--mode", "overwrite")
    assert exported.stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in sql.work.iterdir()) == ["rows", "t.parquet"]
    sql.forage.run("import", exported, "back")
    for table in ("t", "back"):
        query = f"SELECT count(DISTINCT id), count(DISTINCT pad), min(ts), max(ts) FROM {table}"
        assert sql(query) == f"40001\t40001\t{first}\t{last}\n"
    for file in (exported, *data_files(sql.warehouse / "t")):
        footer = pyarrow.parquet.read_metadata(file)
        assert footer.num_row_groups > 1
        assert footer.schema.column(1).physical_type == layout


def test_an_instant_is_one_time_in_an_import_and_in_an_external_table(sql):
    times = [datetime(1899, 12, 31, 15, 54, 17), INSTANT]
    (sql.work / "in").mkdir()
    file = sql.work / "in/a.parquet"
    pyarrow.parquet.write_table(
        pyarrow.table({"ts": pyarrow.array(times, pyarrow.timestamp("us", "UTC"))}), file
    )
    sql.forage.env |= {"TZ": "UTC", "FORAGE_TIMEZONE": "Asia/Shanghai"}
    sql.forage.run("import", file, "imported")
    sql.forage.run("import", file, "in_utc", "--to-zone", "UTC")
    sql(f"CREATE EXTERNAL TABLE e (ts TIMESTAMP) STORED AS PARQUET LOCATION 'file:{file.parent}'")
    for table in ("imported", "e"):
        assert sql.lines(f"SELECT ts FROM {table}") == ["1900-01-01 00:00:00", str(NOON)]
    assert sql.lines("SELECT ts FROM in_utc") == list(map(str, times))
