"""Iceberg tables in a real Hive Metastore."""

import shutil
import time

import pytest
from iceberg_support import metadata_location
from metastore_support import CallRelay, Hive, Long, connected
from sql_support import Sql

from harness.metastore import Metastore

CREATE = "CREATE TABLE t (id INT COMMENT '编号') STORED BY ICEBERG"
ALTER = "alter_table_with_environment_context"
VERSIONS = ["2.3", pytest.param("3.1", marks=pytest.mark.slow)]


@pytest.fixture(scope="module", params=VERSIONS)
def metastore(request, tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("metastore"), request.param, has_locks=True) as server:
        yield server


@pytest.fixture
def hive(metastore):
    return Hive(metastore)


@pytest.fixture
def sql(forage, hive):
    return connected(Sql(forage), hive)


def through(relay, sql, script, code=0):
    return sql.forage.run("sql", "-S", "-e", script, env={"FORAGE_CATALOG": relay.url}, code=code)


def locks_of(hive):
    return [lock for lock in hive.call("show_locks", {1: hive.name})[1] if lock[2] == hive.name]


def once(method, fault):
    faults = [fault]
    return lambda called: faults.pop() if called == method and faults else None


def test_a_table_is_as_icebergs_library_makes_it(sql, hive):
    sql(f"{CREATE} TBLPROPERTIES ('a'='1', 'b'='2')")
    first = metadata_location(sql.forage, f"{hive.name}.t")
    with CallRelay(hive.server) as relay:
        through(relay, sql, "INSERT INTO t VALUES (1), (2)")
    calls = [call for call in relay.methods() if call in ("lock", "heartbeat", ALTER, "unlock")]
    assert calls == ["lock", "heartbeat", ALTER, "heartbeat", "unlock"]
    table = hive.table("t")
    parameters = table[9]
    assert (table[12], parameters["table_type"]) == ("EXTERNAL_TABLE", "ICEBERG")
    assert parameters["metadata_location"] == metadata_location(sql.forage, f"{hive.name}.t")
    assert (parameters["previous_metadata_location"], parameters["numRows"]) == (first, "2")
    assert "storage_handler" not in parameters

    sql("""ALTER TABLE t UNSET TBLPROPERTIES ('a'); ALTER TABLE t ADD COLUMNS (v STRING, n DATE);
           ALTER TABLE t DROP COLUMN v; ALTER TABLE t RENAME TO u""")
    table = hive.table("u")
    assert [column[1] for column in table[7][1]] == ["id", "n"]
    assert "a" not in table[9] and table[9]["b"] == "2"
    sql("DROP TABLE u")
    assert hive.tables() == [] and not (hive.folder / "t").exists()
    sql.forage.run("restore", f"{hive.name}.u")
    assert sql("SELECT id FROM u ORDER BY 1") == "1\n2\n"
    sql("ALTER TABLE u SET TBLPROPERTIES ('EXTERNAL'='TRUE'); DROP TABLE u")
    assert list((hive.folder / "t").rglob("*.parquet")) and locks_of(hive) == []


@pytest.mark.slow
def test_other_programs_spellings_and_a_damaged_table(sql, hive):
    sql(f"{CREATE}; INSERT INTO t VALUES (1)")
    pointer = {"metadata_location": metadata_location(sql.forage, f"{hive.name}.t")}
    handler = {"storage_handler": "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler"}
    hive.create("plain", {"table_type": "iceberg"} | pointer)
    hive.create("handled", {"table_type": "ICEBERG"} | pointer | handler)
    hive.create("damaged", {"table_type": "ICEBERG", "metadata_location": f"file:{hive.folder}/x"})
    assert sql("SELECT * FROM plain; SELECT * FROM handled") == "1\n1\n"
    assert len(sql.forage.json("tables", hive.name)) == 4
    assert "cannot read" in sql.error("SELECT * FROM damaged")
    assert sql("DROP TABLE damaged; DROP TABLE plain; SELECT * FROM t") == "1\n"


@pytest.mark.slow
def test_hive_tables_are_converted_and_written_beside_it(sql, hive):
    sql(f"""{CREATE}; CREATE TABLE one AS SELECT 1 id;
            CREATE TABLE h (id INT) PARTITIONED BY (p INT) STORED AS PARQUET;
            FROM one INSERT INTO t SELECT id INSERT INTO h PARTITION (p = 7) SELECT id;
            ALTER TABLE h CONVERT TO ICEBERG; ALTER TABLE one CONVERT TO ICEBERG""")
    assert sql("SELECT * FROM t; SELECT * FROM h; SELECT * FROM one") == "1\n1\t7\n1\n"
    assert hive.table("h")[8] == [] and hive.table("one")[9]["table_type"] == "ICEBERG"


@pytest.mark.slow
def test_a_commit_waits_for_another_programs_lock(sql, hive):
    sql(CREATE)
    held = hive.call("lock", {1: [{1: 3, 2: 2, 3: hive.name, 4: "t", 6: 6}], 3: "them", 4: "host"})
    with CallRelay(hive.server) as relay:
        sql.forage.env["FORAGE_CATALOG"] = relay.url
        with sql.start("-e", "INSERT INTO t VALUES (1)") as writer:
            while relay.methods().count("check_lock") < 2:
                assert writer.poll() is None, writer.stderr.read()
                time.sleep(0.01)
            assert ALTER not in relay.methods()
            hive.call("unlock", {1: Long(held[1])})
            assert writer.wait() == 0
        assert sql("SELECT * FROM t") == "1\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "fault", "code", "rows"),
    [
        (ALTER, "lose answer", 0, "1\n"),
        (ALTER, "fail afterwards", 0, "1\n"),
        (ALTER, "lose call", 3, "1\n"),
        (ALTER, "refuse", 1, ""),
        ("heartbeat", "refuse", 1, ""),
        ("lock", "lose answer", 1, ""),
    ],
)
def test_a_call_that_goes_wrong(sql, hive, method, fault, code, rows):
    sql(CREATE)
    with CallRelay(hive.server, once(method, fault)) as relay:
        through(relay, sql, "INSERT INTO t VALUES (1)", code)
    assert locks_of(hive) == []
    assert sql("SELECT * FROM t") == rows
    assert len(list(hive.folder.rglob("*.parquet"))) == len(rows.split())


@pytest.mark.slow
def test_the_next_command_ends_a_killed_writers_lock(sql, hive):
    sql(CREATE)
    with CallRelay(hive.server, once(ALTER, "hang")) as relay:
        command = ("sql", "-e", "INSERT INTO t VALUES (1)")
        with sql.forage.start(*command, env={"FORAGE_CATALOG": relay.url}) as writer:
            while ALTER not in relay.methods():
                assert writer.poll() is None, writer.stderr.read()
                time.sleep(0.01)
            writer.kill()
    assert len(locks_of(hive)) == 1
    assert sql("SELECT * FROM t") == "1\n" and locks_of(hive) == []


@pytest.mark.slow
def test_without_locks_the_metastore_is_asked_to_compare(sql, hive):
    sql(f"{CREATE} TBLPROPERTIES ('engine.hive.lock-enabled'='false')")
    before = metadata_location(sql.forage, f"{hive.name}.t")
    with CallRelay(hive.server) as relay:
        through(relay, sql, "INSERT INTO t VALUES (1)")
    assert "lock" not in relay.methods()
    assert dict(relay.calls)[ALTER][4][1]["expected_parameter_value"] == before
    assert sql("SELECT * FROM t") == "1\n"


@pytest.mark.slow
def test_hive_4_refuses_a_stale_pointer_without_locks(forage, tmp_path):
    no_locks = {"engine.hive.lock-enabled": "false"}
    with Metastore(tmp_path / "metastore", "4.0") as server:
        hive = Hive(server)
        sql = connected(Sql(forage), hive)
        sql(f"{CREATE} TBLPROPERTIES ('engine.hive.lock-enabled'='false')")
        assert "Iceberg" in hive.table("t")[9]["storage_handler"]
        first = hive.table("t")[9]["metadata_location"].removeprefix("file://")
        theirs = f"file://{shutil.copy(first, first.replace('00000-', '00001-'))}"

        def overtake(method):
            if method == ALTER and relay.methods().count(ALTER) == 1:
                hive.call("drop_table", hive.name, "t", False)
                hive.create("t", {"table_type": "ICEBERG", "metadata_location": theirs} | no_locks)

        with CallRelay(server, overtake) as relay:
            through(relay, sql, "INSERT INTO t VALUES (1)")
        assert hive.table("t")[9]["previous_metadata_location"] == theirs
        assert sql("ALTER TABLE t RENAME TO u; SELECT * FROM u; DROP TABLE u") == "1\n"
