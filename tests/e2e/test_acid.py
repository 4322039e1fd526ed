"""Hive's transactional tables: copies of their folders, in a Metastore, and from a running Hive."""

import json
import random
import shutil
import tarfile

import pyarrow as pa
import pytest
from acid_support import (
    COLUMNS,
    RECORDED,
    begin_write,
    end_write,
    hive_with_transactions,
    write_tables,
)
from metastore_support import CallRelay, Hive, connected
from pyarrow import orc
from site_support import eventually, one_page, panel
from sqoop_support import Sqoop

from harness.metastore import Metastore

ALL_COMMITTED = "TBLPROPERTIES ('forage.acid.all.committed'='true')"
FIRST_BUCKET = 1 << 29
INSERT, UPDATE, DELETE = range(3)
ORC = "org.apache.hadoop.hive.ql.io.orc.Orc"
AS_ORC = {3: f"{ORC}InputFormat", 4: f"{ORC}OutputFormat", 7: {2: f"{ORC}Serde", 3: {}}}
CLAUSES = {
    "changed": "PARTITIONED BY (p INT) STORED AS ORC",
    "appended": "",
    "appended_parquet": "STORED AS PARQUET",
}


def unpack(folder):
    """Returns what was recorded of each table."""
    with tarfile.open(RECORDED) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "tables.json").read_text())


def define(table, folder, properties=ALL_COMMITTED):
    repair = f"; MSCK REPAIR TABLE {table}" if table == "changed" else ""
    return f"""CREATE EXTERNAL TABLE {table} {COLUMNS[table]} {CLAUSES.get(table, "STORED AS ORC")}
               LOCATION 'file:{folder / table}' {properties}{repair}"""


def rows_of(sql, table):
    return sorted(sql.lines(f"SELECT * FROM {table}"))


def write_events(file, events, **options):
    """Each is an operation, a row's id in three parts, a write and the row's value."""
    names = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction"]
    *numbers, values = zip(*events, strict=True)
    row = pa.StructArray.from_arrays([pa.array(values, pa.int32())], ["id"])
    file.parent.mkdir(parents=True, exist_ok=True)
    orc.write_table(pa.table([*map(pa.array, numbers), row], [*names, "row"]), file, **options)


@pytest.fixture
def recorded(sql):
    return unpack(sql.work)


@pytest.mark.parametrize("table", sorted(COLUMNS.keys() - {"streamed", "appended"}))
def test_a_copy_gives_hives_rows(sql, recorded, table):
    sql(define(table, sql.work))
    lines = sql.lines(f"SELECT count(*), sum(id) FROM {table}; SELECT * FROM {table}")
    rows = recorded[table]["rows"]
    assert lines[0] == f"{len(rows)}\t{sum(int(row.split()[0]) for row in rows)}"
    assert sorted(lines[1:]) == rows


def test_a_copy_is_read_only_where_its_writes_surely_committed(sql, recorded):
    sql(f"{define('major', sql.work, '')}; {define('appended', sql.work, '')}")
    for table in ("major", "appended"):
        assert "only that table's Metastore knows" in sql.error(f"SELECT * FROM {table}")
    for folder in (sql.work / "major").glob("*delta_*"):
        shutil.rmtree(folder)
    assert rows_of(sql, "major") == ["1\tnew", "2\tb", "3\tc"]

    sql(f"CREATE EXTERNAL TABLE deep (id INT) LOCATION 'file:{sql.work}/changed' {ALL_COMMITTED}")
    assert "declare the table's partitions" in sql.error("SELECT * FROM deep")
    sql(f"ALTER TABLE deep SET LOCATION 'file:{sql.work}/minor'")
    assert "STORED AS ORC" in sql.error("SELECT * FROM deep")
    assert "ACID" in sql.forage.refuses("import", sql.work / "appended", "t")
    (sql.work / "minor/delta_copy").mkdir()
    assert "a name that Hive does not give" in sql.error("SELECT * FROM deep")


def test_folders_whose_numbers_could_be_dates(sql):
    """The writes of a table that was converted to a transactional one start at 10000001."""
    folder = sql.work / "appended"
    for name in ("base_10000003/000000_0", "base_10000005/bucket_list", "base_10000005/more"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{name[12]}\1a\n")
    ids, insert = "SELECT id FROM appended ORDER BY id", "INSERT INTO appended VALUES (1, 'b')"
    assert sql.lines(f"{define('appended', sql.work, '')}; {ids}") == ["3", "5", "5"]
    assert sql.lines(f"ALTER TABLE appended SET {ALL_COMMITTED}; {ids}") == ["5", "5"]
    assert "(ACID)" in sql.error(insert)
    sql("ALTER TABLE appended UNSET TBLPROPERTIES ('forage.acid.all.committed')")
    (folder / "base_10000005/_metadata_acid").write_text('{"dataFormat":"compacted"}')
    assert "only that table's Metastore knows" in sql.error(ids)
    assert "(ACID)" in sql.error(insert)


def test_a_copy_is_sampled_but_not_exported_as_files(sql, recorded):
    sample = "SELECT * FROM converted TABLESAMPLE (BUCKET {} OUT OF 2 ON id)"
    lines = sql.lines(f"{define('converted', sql.work)}; {sample.format(1)}; {sample.format(2)}")
    assert sorted(lines) == recorded["converted"]["rows"]
    assert "cannot simply be copied" in sql.error(f"EXPORT TABLE converted TO 'file:{sql.work}/e'")


def test_a_copy_is_never_changed(sql, recorded):
    sql(define("converted", sql.work))
    before = sorted(sql.work.rglob("*"))
    for statement in [
        "INSERT INTO converted VALUES (9, 'z')",
        f"LOAD DATA LOCAL INPATH '{sql.work}/converted/000000_0' INTO TABLE converted",
        "DELETE FROM converted",
        "UPDATE converted SET name = 'z'",
        "SELECT ROW__POSITION FROM converted",
    ]:
        assert "(ACID)" in sql.error(statement)
    assert "lists its files" in sql.error("ALTER TABLE converted CONVERT TO ICEBERG")
    assert sql.forage.json("compact", "converted", "--force")["files_merged"] == 0
    assert sorted(path for path in sql.work.rglob("*") if ".forage" not in str(path)) == before


def test_sqoop_exports_no_copy_as_plain_files(sql, recorded, db):
    db.sql("CREATE TABLE t (id INT, name TEXT)")
    flags = f"--table t --export-dir file:{sql.work}/appended"
    assert "(ACID)" in Sqoop(sql.forage, db).refuses("export", flags)


def test_an_open_file_is_read_up_to_its_last_flush(sql, recorded):
    sql(define("streamed", sql.work))
    folder = sql.work / "streamed/delta_0000002_0000004"
    lengths = (folder / "bucket_00000_flush_length").read_bytes()
    with (folder / "bucket_00000").open("ab") as file:
        file.write(b"half a stripe")
    for size, streamed in {32: ["200", "300", "400"], 21: ["200"], 8: []}.items():
        (folder / "bucket_00000_flush_length").write_bytes(lengths[:size])
        assert rows_of(sql, "streamed") == sorted(["3", *streamed])


def test_hive_4s_names_and_hive_2s_updates(sql):
    folder = sql.work / "streamed"
    sql(define("streamed", sql.work))
    rows = [(INSERT, 1, FIRST_BUCKET, number, 1, number) for number in range(3)]
    write_events(folder / "delta_0000001_0000001_0000/bucket_00000_0", rows)
    write_events(folder / "base_0000001_v0000007/bucket_00000", rows)
    delete = (DELETE, 1, FIRST_BUCKET, 1, 2, None)
    write_events(folder / "delete_delta_0000002_0000002_0000/bucket_00000_1", [delete])
    assert rows_of(sql, "streamed") == ["0", "2"]
    write_events(folder / "delta_0000003_0000003_0000/bucket_00000", [(UPDATE, 1, 0, 0, 3, 9)])
    assert "Hive 2's transactional" in sql.error("SELECT * FROM streamed LIMIT 1")


def test_damaged_deletes_stop_the_query(sql, recorded):
    sql(define("minor", sql.work))
    file = sql.work / "minor/delete_delta_0000003_0000003_0000/bucket_00000"
    for damaged in (file.read_bytes()[:-20], (sql.work / "converted/000000_0").read_bytes()):
        file.write_bytes(damaged)
        assert str(file) in sql.error("SELECT * FROM minor")


def test_random_deletes_in_files_of_several_splits(sql):
    chance, folder, count = random.Random(20), sql.work / "streamed", 20_000
    folder.mkdir()
    # The filler makes the first file long enough to be split.
    for name, first, filler_bytes in [("000000_0", 0, 1000), ("000000_0_copy_1", count, 1)]:
        filler = [chance.randbytes(filler_bytes) for _ in range(count)]
        rows = pa.table({"id": pa.array(range(first, first + count), pa.int32()), "filler": filler})
        orc.write_table(rows, folder / name, stripe_size=1 << 20)
    live = {(0, FIRST_BUCKET, number): number for number in range(2 * count)}
    for write in (1, 2, 3):
        name = f"delta_{write:07}_{write:07}_0000/bucket_00000"
        gone = sorted(chance.sample(sorted(live), len(live) // 5))
        write_events(folder / f"delete_{name}", [(DELETE, *key, write, None) for key in gone])
        for key in gone:
            del live[key]
        added = {(write, FIRST_BUCKET, n): chance.randrange(1 << 30) for n in range(count)}
        write_events(folder / name, [(INSERT, *key, write, value) for key, value in added.items()])
        live |= added
    found = sql.lines(f"{define('streamed', sql.work)}; SELECT id FROM streamed")
    assert sorted(map(int, found)) == sorted(live.values())


@pytest.fixture(scope="module", params=["3.1", "4.0"])
def metastore(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("metastore")
    properties = {
        "hive.metastore.warehouse.dir": f"file:{folder}/managed",
        "hive.metastore.warehouse.external.dir": f"file:{folder}/warehouse",
        "metastore.txn.opentxn.timeout": "1s",
    }
    properties = properties if request.param == "4.0" else {}
    with Metastore(folder, request.param, properties, has_locks=True) as server:
        yield server


class RecordedTables:
    """Two of the recorded tables in a Metastore, with their writes ended as they were."""

    def __init__(self, sql, metastore):
        self.hive = hive = Hive(metastore)
        connected(sql, hive)
        self.folder = hive.folder
        if metastore.version == "4.0":
            self.folder = metastore.folder / f"managed/{hive.name}.db"
        self.recorded = unpack(self.folder)
        self.transactions = {}
        self.add("streamed", AS_ORC, self.recorded["streamed"]["writes"])
        columns = [{1: "id", 2: "int"}, {1: "name", 2: "string"}]
        self.add("appended", {1: columns}, self.recorded["appended"]["writes"])

    def add(self, table, storage, outcomes):
        """A Metastore without Hive's classes makes only insert-only tables. forage goes by the
        files, so it makes no difference."""
        acid = {"EXTERNAL": "FALSE", "transactional": "true"}
        acid["transactional_properties"] = "insert_only"
        storage = storage | {2: f"file:{self.folder}/{table}"}
        self.hive.create(table, acid, storage, {12: "MANAGED_TABLE"})
        for outcome in outcomes:
            transaction, write = begin_write(self.hive, table)
            end_write(self.hive, transaction, outcome)
            self.transactions[table, write] = transaction

    def commit(self, table, write):
        end_write(self.hive, self.transactions[table, write], "commit")


@pytest.fixture
def tables(sql, metastore):
    return RecordedTables(sql, metastore)


@pytest.mark.slow
def test_only_committed_writes_are_seen(sql, tables):
    for table in ("streamed", "appended"):
        assert rows_of(sql, table) == tables.recorded[table]["rows"]
    for table, write in [("streamed", 4), ("streamed", 6), ("appended", 3)]:
        tables.commit(table, write)
    assert rows_of(sql, "streamed") == ["1", "200", "3", "400"]
    assert rows_of(sql, "appended") == ["1\ta", "3\topen", "4\tcommit"]

    compaction = begin_write(tables.hive, "streamed")[0]
    base = tables.folder / f"appended/base_0000005_v{compaction:07}"
    base.mkdir()
    (base / "000000_0").write_text("7\1compacted\n")
    assert len(rows_of(sql, "appended")) == 3
    end_write(tables.hive, compaction, "commit")
    assert rows_of(sql, "appended") == ["7\tcompacted"]


@pytest.mark.slow
def test_a_renamed_column_reads_as_in_that_hive(sql, tables):
    hive = tables.hive
    shutil.copytree(tables.folder / "streamed", tables.folder / "renamed")
    tables.add("renamed", AS_ORC | {1: [{1: "other", 2: "int"}]}, ["commit"])
    by_position = hive.server.version == "4.0"
    assert rows_of(sql, "renamed") == (["1", "2", "3"] if by_position else ["NULL"] * 3)


@pytest.mark.slow
def test_a_query_sees_all_its_tables_at_one_moment(sql, tables):
    def commit_midway(method):
        if method == "get_valid_write_ids" and relay.methods().count(method) == 2:
            tables.commit("streamed", 4)

    with CallRelay(tables.hive.server, commit_midway) as relay:
        sql.forage.env["FORAGE_CATALOG"] = relay.url
        both = "SELECT count(*) FROM streamed UNION ALL SELECT count(id) FROM streamed"
        assert sql.lines(f"{both}; {both}") == ["4", "4", "5", "5"]


@pytest.mark.slow
def test_every_command_reads_and_none_writes(sql, tables, serve):
    name, forage = f"{tables.hive.name}.streamed", sql.forage
    before = sorted((tables.folder / "streamed").rglob("*"))
    sql("CREATE TABLE plain AS SELECT * FROM streamed; CREATE TABLE alike LIKE streamed")
    forage.run("verify", name, f"{tables.hive.name}.plain")
    forage.run("export", name, sql.work / "t.csv")
    assert sorted((sql.work / "t.csv").read_text().split()) == ["1", "2", "200", "3", "id"]
    forage.run("verify", name, sql.work / "t.csv")
    assert forage.json("describe", name)["rows"] is None

    site = serve(one_page({"type": "table", "sql": f"SELECT count(*) FROM {name}"}))
    assert site.json(panel())["rows"] == [["4"]]
    tables.commit("streamed", 4)  # No file changes.
    eventually(lambda: site.json(panel())["rows"] == [["5"]])

    for statement in [
        "INSERT INTO streamed VALUES (1)",
        "DELETE FROM streamed",
        "TRUNCATE TABLE streamed",
        "ALTER TABLE streamed ADD COLUMNS (n INT)",
        "DROP TABLE streamed",
    ]:
        assert "it is a transactional (ACID) table" in sql.error(statement)
    assert "(ACID)" in forage.refuses("compact", name)
    assert sorted((tables.folder / "streamed").rglob("*")) == before


@pytest.mark.slow
def test_forage_reads_the_rows_that_hive_does(sql, tmp_path):
    with hive_with_transactions(tmp_path) as (metastore, server):
        hive = Hive(metastore)
        connected(sql, hive)
        on_hive = {"FORAGE_ENGINE": f"{server.url}/{hive.name}"}

        def run(script):
            return sql.forage.run("sql", "-S", "-e", script, env=on_hive).stdout.splitlines()

        for table, recorded in write_tables(run, hive, server.run_program).items():
            assert rows_of(sql, table) == recorded["rows"] != [], table
