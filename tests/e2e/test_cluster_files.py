"""The warehouse on HDFS and on S3."""

import contextlib
import itertools
import shutil
import signal
import sqlite3
import subprocess
import threading
import time

import pyarrow.fs
import pytest
from conftest import PROGRAM
from snapshot_support import IMPATIENT, create, overwrite, stalled, start_and_kill
from sql_support import write
from tripwire import Tripwire

from harness.hdfs import Hdfs
from harness.iceberg_readers import pyiceberg_catalog
from harness.kdc import Kdc
from harness.s3 import S3Server

SETUP = """CREATE TABLE t (id INT) PARTITIONED BY (p STRING);
           INSERT INTO t PARTITION (p) VALUES (1, 'a'), (2, 'b')"""
OVERWRITE = "INSERT OVERWRITE TABLE t PARTITION (p) VALUES (3, 'b'), (4, 'c')"
ROWS = "SELECT * FROM t ORDER BY id"
OLD, NEW = "1\ta\n2\tb\n", "1\ta\n3\tb\n4\tc\n"


class Cluster:
    """A folder of its own on a shared server, reached through a tripwire."""

    numbers = itertools.count()

    def __init__(self, server, forage):
        self.server = server
        self.is_s3 = isinstance(server, S3Server)
        self.wire = Tripwire(server.port)
        self.forage = forage
        forage.env |= {"FORAGE_FILESYSTEM": server.url(port=self.wire.port)} | getattr(
            server, "env", {}
        )
        self.start_afresh()

    def start_afresh(self):
        shutil.rmtree(self.forage.home, ignore_errors=True)
        self.root = self.forage.env["FORAGE_WAREHOUSE"] = f"/w{next(self.numbers)}"

    def paths(self):
        """Without forage's help."""
        if not self.is_s3:
            return self.server.files(self.root)
        selector = pyarrow.fs.FileSelector(self.server.bucket + self.root, recursive=True)
        return [
            info.path.removeprefix(self.server.bucket)
            for info in self.server.client().get_file_info(selector)
        ]

    def leftovers(self):
        return [path for path in self.paths() if "/.forage-" in path or "/journal/" in path]

    def read(self, path):
        if not self.is_s3:
            return self.server.ask(self.root + path, "OPEN")
        return self.server.client().open_input_stream(self.server.bucket + self.root + path).read()

    def interrupt(self, is_the_moment, action, *arguments):
        """Starts a command, and acts once, before the request for which `is_the_moment` holds."""
        struck = threading.Event()

        def on_change(line):
            if struck.is_set() or not is_the_moment(line):
                return True
            struck.set()
            return action(process)

        self.wire.on_change = on_change
        process = self.forage.start(*arguments)
        while process.poll() is None and not struck.wait(0.01):
            pass
        self.wire.on_change = lambda line: True
        return process, struck.is_set()


@pytest.fixture(scope="module", params=["hdfs", "s3"])
def server(request, tmp_path_factory):
    with (Hdfs if request.param == "hdfs" else S3Server)(
        tmp_path_factory.mktemp(request.param)
    ) as running:
        yield running


@pytest.fixture
def cluster(server, forage, sql):
    cluster = Cluster(server, forage)
    yield cluster
    cluster.wire.close()


def run_contract(env):
    command = [
        PROGRAM.parent / "unit/storage_test",
        "--gtest_filter=FileSystemContract.*",
        "--gtest_brief=1",
    ]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0 and "[  PASSED  ] 9 tests" in result.stdout, result.stdout


def test_the_file_system_contract(server, forage):
    run_contract(
        forage.env | getattr(server, "env", {}) | {"FORAGE_TESTED_FILESYSTEM": server.url()}
    )


def test_tables_are_imported_kept_in_step_queried_and_restored(cluster, forage, sql, db):
    db.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, note TEXT, p TEXT); INSERT INTO t VALUES (1, 'x', '10:30 a+b'), (2, 'y', '湖北')"
    )
    merge = ("--incremental", "id", "--key", "id")
    for format in ["text", "parquet", "orc"]:
        forage.run("import", db.url("t"), format, "--format", format, "--partition-by", "p", *merge)
    assert cluster.read("/text/p=10%3A30 a+b/000000_0") == b"1\x01x\n"
    db.sql("UPDATE t SET p = '湖北'")
    forage.run("import", db.url("t"), "parquet", *merge)
    forage.run("verify", db.url("t"), "parquet")
    sql("DROP TABLE orc")
    forage.run("restore", "orc")
    assert (
        sql(
            "SELECT o.p, q.p FROM orc o JOIN parquet q ON o.id = q.id JOIN text t ON t.id = o.id ORDER BY 1"
        )
        == "10:30 a+b\t湖北\n湖北\t湖北\n"
    )
    assert cluster.leftovers() == []
    assert not (forage.home / "fs").exists()


def test_files_are_put_loaded_and_removed(cluster, forage, sql):
    rows = write(sql.work / "rows", "1\n2\n")
    inbox = cluster.root + "/in"
    forage.run("fs", "-mkdir", "-p", inbox)
    for _ in range(2):
        forage.run("fs", "-put", "-f", rows, inbox)
    forage.run("fs", "-appendToFile", rows, inbox + "/rows")
    forage.run("fs", "-cp", inbox + "/rows", inbox + "/copy")
    forage.run("fs", "-chmod", "-R", "750", inbox)
    listing = forage.run("fs", "-ls", inbox).stdout
    assert listing.count("-rw-rw-rw-" if cluster.is_s3 else "-rwxr-x---") == 2
    uri = ("s3a://lake" if cluster.is_s3 else cluster.server.properties["fs.defaultFS"]) + inbox
    script = f"""CREATE TEMPORARY TABLE n (id INT); LOAD DATA INPATH '{uri}/rows' INTO TABLE n;
                 LOAD DATA LOCAL INPATH 'rows' INTO TABLE n; SELECT sum(id) FROM n"""
    assert sql(script) == "9\n"
    assert forage.run("fs", "-cat", inbox + "/*").stdout == "1\n2\n1\n2\n"
    forage.run("fs", "-rm", "-r", inbox)
    assert inbox not in cluster.paths()
    assert "is not the file system" in forage.refuses("fs", "-ls", "hdfs://elsewhere.invalid/x")


def kill(process):
    process.kill()


def stall(process):
    process.send_signal(signal.SIGSTOP)
    return True


def is_past_the_commit_point(line):
    return "p%3Db" in line and ("RENAME" in line or line.startswith("DELETE"))


def test_the_next_command_finishes_a_killed_commit(cluster, sql):
    sql(SETUP)
    process, _ = cluster.interrupt(is_past_the_commit_point, kill, "sql", "-e", OVERWRITE)
    process.communicate()
    result = sql.command("-S", "-e", ROWS, code=0)
    assert result.stdout == NEW and "Finished the commit" in result.stderr
    assert cluster.leftovers() == []


@pytest.mark.parametrize("has_committed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_writer_whose_lease_ran_out_cannot_publish(cluster, forage, sql, has_committed):
    sql(SETUP)
    moment = is_past_the_commit_point if has_committed else lambda line: ".draft" in line
    forage.env["FORAGE_LEASE_TIME"] = "4"
    process, is_stalled = cluster.interrupt(moment, stall, "sql", "-e", OVERWRITE)
    del forage.env["FORAGE_LEASE_TIME"]
    try:
        assert is_stalled
        assert (
            "Waiting for default.t"
            in sql.command("-e", "INSERT INTO t PARTITION (p='b') VALUES (9)", code=0).stderr
        )
    finally:
        process.send_signal(signal.SIGCONT)
    message = process.communicate()[1]
    assert process.returncode == (3 if has_committed else 1) and "lease" in message
    assert sql(ROWS) == (NEW if has_committed else OLD) + "9\tb\n"


def kept_for_readers(cluster):
    return [path for path in cluster.paths() if "/trash/" in path or "/readers/" in path]


def test_a_stalled_query_holds_up_no_commit_and_keeps_its_files(cluster, forage, sql):
    forage.env |= IMPATIENT | {"FORAGE_TRASH_HOURS": "0"}
    shape = {"partitions": 2, "rows": 400_000}  # Each file takes several requests.
    sql(create("a", **shape))
    with stalled(forage):
        sql(overwrite("b", **shape))
        sql("DROP TABLE t")
    assert kept_for_readers(cluster) == cluster.leftovers() == []


@pytest.mark.slow
def test_a_stalled_query_follows_its_files_through_the_trash(cluster, forage, sql):
    sql(create("a", "PARQUET"))
    with stalled(forage):
        sql(f"TRUNCATE TABLE t; {overwrite('b')}")
        forage.run("restore", forage.json("restore")[-1]["id"], "--force")
        sql(f"ALTER TABLE t RENAME TO u; {create('c', 'PARQUET')}; DROP TABLE u")
        forage.run("restore", "--purge")
    assert kept_for_readers(cluster) == cluster.leftovers() == []


@pytest.mark.slow
def test_the_next_commit_clears_up_after_a_killed_query(cluster, forage, sql):
    sql(create("a"))
    start_and_kill(forage, lambda: sql("DROP TABLE t PURGE"))
    assert kept_for_readers(cluster) != []
    sql("CREATE TABLE other (id INT)")
    assert kept_for_readers(cluster) == []


@pytest.mark.slow
def test_a_query_whose_lease_ran_out_gives_no_new_row(cluster, forage, sql):
    sql(create("a"))
    with forage.start("sql", "-e", "SELECT * FROM t", env={"FORAGE_LEASE_TIME": "4"}) as query:
        query.stdout.readline()
        stall(query)
        try:
            time.sleep(8)
            forage.run("sql", "-e", overwrite("b"), env=IMPATIENT | {"FORAGE_TRASH_HOURS": "0"})
            assert kept_for_readers(cluster) == []
        finally:
            query.send_signal(signal.SIGCONT)
        assert "b" not in query.stdout.read()
        assert query.wait() == 1 and "lease" in query.stderr.read()


def test_a_catalog_refuses_another_file_system_than_its_tables(cluster, forage, sql):
    sql(SETUP)
    del forage.env["FORAGE_FILESYSTEM"]
    assert "not on home" in forage.refuses("tables")


@pytest.mark.slow
def test_writers_take_turns(cluster, sql):
    sql(SETUP)
    writers = [
        sql.start("-e", "INSERT OVERWRITE TABLE t PARTITION (p) SELECT id + 1, p FROM t")
        for _ in range(4)
    ]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 4
    assert sql(ROWS) == "5\ta\n6\tb\n"


@pytest.mark.slow
@pytest.mark.release_only
def test_a_kill_before_each_request(cluster, forage, sql):
    seen = set()
    for step in itertools.count():
        cluster.start_afresh()
        sql(SETUP)
        count = itertools.count()
        process, is_struck = cluster.interrupt(
            lambda line, count=count, step=step: "/leases/" not in line and next(count) == step,
            kill,
            "sql",
            "-e",
            OVERWRITE,
        )
        process.communicate()
        rows = sql(ROWS)
        seen.add(rows)
        assert cluster.leftovers() == [], step
        if rows == NEW:
            forage.run("restore", "t")
            assert sql(ROWS) == OLD, step
        if not is_struck:
            break
    assert seen == {OLD, NEW}


@pytest.mark.slow
@pytest.mark.parametrize("moment", [lambda line: "000000_0" in line, is_past_the_commit_point])
def test_a_server_that_is_killed_in_mid_write(cluster, forage, sql, moment):
    sql(SETUP)
    server = cluster.server
    for victim in [server] if cluster.is_s3 else [server.name_nodes[0], server.data_node]:
        before = sql(ROWS)
        forage.env["FORAGE_LEASE_TIME"] = "6"
        process, _ = cluster.interrupt(
            moment,
            lambda _, victim=victim: victim.kill() or victim is not server,
            "sql",
            "-e",
            OVERWRITE,
        )
        del forage.env["FORAGE_LEASE_TIME"]
        process.communicate()
        server.start() if cluster.is_s3 else server.restart(victim)
        assert sql(ROWS) in {0: [NEW], 1: [before], 3: [before, NEW]}[process.returncode]
        assert cluster.leftovers() == []


@pytest.mark.slow
def test_site_files_lead_to_the_active_name_node_and_past_a_fail_over(forage, sql, tmp_path):
    with Hdfs(tmp_path / "hdfs", has_standby=True) as hdfs:
        forage.env["HADOOP_CONF_DIR"] = str(hdfs.conf)
        sql(SETUP)
        with sql.start("-e", f"!touch started; !sleep 1; {OVERWRITE}") as writer:
            while not (sql.work / "started").exists():
                time.sleep(0.01)
            hdfs.name_nodes[0].kill()
            hdfs.activate(1)
            assert (writer.communicate(), writer.returncode)[1] == 0
        hdfs.name_nodes[0].start()
        assert forage.run("fs", "-cat", "hdfs://pair/user/hive/warehouse/t/p=c/*").stdout == "4\n"


@pytest.mark.slow
def test_spnego(forage, sql, tmp_path):
    with Kdc(tmp_path / "kdc") as kdc, Hdfs(tmp_path / "hdfs", kdc=kdc) as hdfs:
        forage.env |= kdc.env | {"HADOOP_CONF_DIR": str(hdfs.conf)}
        assert "kinit" in forage.refuses("tables")
        kdc.kinit("analyst")
        assert sql(f"{SETUP}; {ROWS}") == OLD
        assert sql("INSERT INTO t PARTITION (p='1:2') VALUES (3); SELECT max(id) FROM t") == "3\n"
        assert " analyst " in forage.run("fs", "-ls", "/user/hive/warehouse/t").stdout


def test_a_file_of_several_pieces_arrives_whole(cluster, forage):
    source = forage.folder / "large"
    with source.open("wb") as file:
        for megabyte in range(20 if cluster.is_s3 else 130):
            file.write(megabyte.to_bytes(4) * (1 << 18))
    forage.run("fs", "-mkdir", cluster.root)
    forage.run("fs", "-put", source, cluster.root)
    assert cluster.read("/large") == source.read_bytes()
    assert [path for path in cluster.paths() if "_COPYING_" in path] == []
    forage.run("fs", "-rm", "-skipTrash", cluster.root + "/large")


def test_rows_are_changed_and_restored(cluster, forage, sql):
    sql(f"{SETUP}; INSERT INTO t VALUES (5, 'a'), (6, 'a'); UPDATE t SET p = 'b' WHERE id = 5")
    sql("DELETE FROM t WHERE p = 'a'")
    assert sql(ROWS) == "2\tb\n5\tb\n"
    forage.run("restore", "t")
    assert sql(ROWS) == OLD + "5\tb\n6\ta\n"
    assert cluster.leftovers() == []


@pytest.mark.slow
def test_a_table_is_converted_to_iceberg_and_its_old_files_are_erased(cluster, forage, sql):
    sql("""CREATE TABLE t (id INT) PARTITIONED BY (p STRING) STORED AS PARQUET;
           INSERT INTO t PARTITION (p) VALUES (1, 'a'), (2, 'a'), (3, 'b');
           ALTER TABLE t CONVERT TO ICEBERG; DELETE FROM t WHERE id = 2""")
    forage.run("compact", "t", "--erase")
    paths = [path for path in cluster.paths() if path.startswith(f"{cluster.root}/t/")]
    assert not [path for path in paths if "p=a" in path or "deletes" in path]
    assert sum(path.endswith(".metadata.json") for path in paths) == 1
    assert sql("SELECT * FROM t ORDER BY 1") == "1\ta\n3\tb\n"
    assert cluster.leftovers() == []


def test_an_iceberg_table_is_written_dropped_and_restored(cluster, forage, sql):
    sql("""CREATE TABLE t (id INT, p STRING) PARTITIONED BY SPEC (p) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, '10:30 a+b'), (2, '湖北'), (3, '湖北');
           DELETE FROM t WHERE id = 2; DROP TABLE t""")
    assert not [path for path in cluster.paths() if path.startswith(f"{cluster.root}/t/")]
    forage.run("restore", "t")
    assert sql("SELECT id FROM t ORDER BY 1") == "1\n3\n"
    assert cluster.leftovers() == []


@pytest.mark.slow
@pytest.mark.parametrize("has_committed", [False, True])
def test_a_killed_iceberg_commit_is_finished_or_cleared_away(cluster, sql, has_committed):
    sql("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 id")
    record = ".moved" if has_committed else ".draft"
    insert = ("sql", "-e", "INSERT INTO t VALUES (2)")
    process, struck = cluster.interrupt(lambda line: record in line, kill, *insert)
    process.communicate()
    assert struck
    sql("INSERT INTO t VALUES (3)")
    ids = sql.lines("SELECT id FROM t ORDER BY 1")
    assert ids == (["1", "2", "3"] if has_committed else ["1", "3"])
    assert sum(path.endswith(".parquet") for path in cluster.paths()) == len(ids)


@pytest.mark.slow
def test_an_iceberg_table_is_found_under_each_spelling_of_its_uris(cluster, forage, sql):
    sql("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 id")
    written = forage.json("describe", "t")["metadata_location"]
    scheme, rest = written.split("://")
    assert scheme == ("s3a" if cluster.is_s3 else "hdfs")
    for number, other in enumerate(["s3", "s3a"] if cluster.is_s3 else ["hdfs"]):
        with contextlib.closing(sqlite3.connect(forage.home / "catalog.db")) as catalog, catalog:
            row = ("forage", "default", f"t{number}", f"{other}://{rest}", None, "TABLE")
            catalog.execute("INSERT INTO iceberg_tables VALUES (?, ?, ?, ?, ?, ?)", row)
        script = f"INSERT INTO t{number} VALUES (2); SELECT sum(id) FROM t{number}"
        assert sql(script) == "3\n"


@pytest.mark.slow
def test_another_engine_shares_an_iceberg_table(cluster, forage, sql, request):
    """PyIceberg on S3, and Spark on HDFS."""
    sql("""CREATE TABLE t (id INT, p STRING) PARTITIONED BY SPEC (p) STORED BY ICEBERG;
           INSERT INTO t VALUES (1, '10:30 a+b'), (2, '湖北'), (3, '湖北'); DELETE FROM t WHERE id = 2""")
    if cluster.is_s3:
        catalog = pyiceberg_catalog(forage.home / "catalog.db", forage.warehouse)
        catalog.properties |= cluster.server.iceberg_properties()
        table = catalog.load_table("default.t")
        rows = table.scan().to_arrow()
        seen = [tuple(row.values()) for row in rows.to_pylist()]
        table.append(rows)
    else:
        spark = request.getfixturevalue("spark")
        seen = spark("SELECT * FROM t")
        spark("INSERT INTO t SELECT * FROM t")
    assert sorted(seen) == [(1, "10:30 a+b"), (3, "湖北")]
    sql("UPDATE t SET id = 4 WHERE id = 1")
    assert sql(ROWS) == "3\t湖北\n" * 2 + "4\t10:30 a+b\n" * 2
