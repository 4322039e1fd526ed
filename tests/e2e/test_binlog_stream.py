"""Transactions, positions and servers."""

import contextlib
import shutil
import threading

import pytest
from binlog_support import IS_MARIADB, VERSION, Source, T, on, server_with_binlog
from live_support import BINLOG, copies
from site_support import eventually

from harness.mysql_server import MysqlServer

pytestmark = pytest.mark.every_server


def prepare(source, xid, statements):
    with source.session() as run:
        run(f"XA START {xid}; {statements}; XA END {xid}; XA PREPARE {xid}")
    # The server takes the transaction over from a session that has closed a moment later.
    others = "SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = 'root'"
    eventually(lambda: len(source.sql(others)) == 1)


def purge(source):
    source.sql("FLUSH BINARY LOGS")

    def is_purged():
        source.sql(f"PURGE BINARY LOGS TO '{source.sql('SHOW BINARY LOGS')[-1][0]}'")
        return len(source.sql("SHOW BINARY LOGS")) == 1

    eventually(is_purged)


@pytest.mark.slow
def test_a_server_needs_only_its_binlog_turned_on(forage, tmp_path_factory):
    """MySQL then has no GTIDs, and MariaDB logs most changes as statements."""
    folder = tmp_path_factory.mktemp("mysql")
    with (
        MysqlServer(folder, VERSION, *BINLOG) as server,
        contextlib.closing(Source(forage, server)) as source,
    ):
        source.start_iceberg(T + "; CREATE TABLE bag (v INT); INSERT INTO bag VALUES (1), (1)")
        assert forage.json("doctor", source.url())["source"]["state"].startswith("ok")
        follower = source.follow()
        source.sql("INSERT INTO t VALUES (2, 2); UPDATE t SET v = v + 1; DELETE FROM bag LIMIT 1")
        source.await_follower()
        report = source.stop(follower)
        assert IS_MARIADB or copies(report) == {"t": 1, "bag": 1}
        source.assert_equal()
    shutil.rmtree(folder)


def test_prepared_rows_count_only_once_they_are_committed(source):
    source.sql(T)
    prepare(source, "'early', 'b', 7", "INSERT INTO t VALUES (2, 2)")
    source.start("FLUSH BINARY LOGS")
    prepare(source, "'undone'", "INSERT INTO t VALUES (3, 3)")
    prepare(source, "'late'", "INSERT INTO t VALUES (4, 4)")
    source.follows(
        "XA START 'one'; UPDATE t SET v = 9 WHERE id = 1; XA END 'one'; XA COMMIT 'one' ONE PHASE"
    )
    assert source.rows() == [(1, 9)]
    source.follows("XA COMMIT 'late'; XA ROLLBACK 'undone'; XA COMMIT 'early', 'b', 7")
    assert source.rows() == [(1, 9), (2, 2), (4, 4)]


def test_a_commit_of_purged_rows_reloads(source):
    source.start(T)
    prepare(source, "'x'", "INSERT INTO t VALUES (2, 2)")
    source.follows("FLUSH BINARY LOGS")
    source.sql("XA COMMIT 'x'")
    source.sql(f"PURGE BINARY LOGS TO '{source.sql('SHOW BINARY LOGS')[-1][0]}'")
    source.sync()
    assert source.rows() == [(1, 1), (2, 2)]


def test_rows_that_a_savepoint_undid_never_arrive(source):
    """The server logs them if the transaction has also written to a MyISAM table."""
    source.start(
        "CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT); CREATE TABLE m (id INT) ENGINE=MyISAM"
    )
    source.follows(
        """BEGIN; INSERT INTO m VALUES (1); INSERT INTO t VALUES (1, 'a'); SAVEPOINT a; INSERT INTO t VALUES (2, REPEAT('b', 2000000));
           SAVEPOINT b; INSERT INTO t VALUES (3, REPEAT('c', 2000000)); ROLLBACK TO B;
           INSERT INTO t VALUES (4, 'd'); SAVEPOINT a; DELETE FROM t; ROLLBACK TO a; COMMIT"""
    )
    assert [(id, v[0]) for id, v in source.rows()] == [(1, "a"), (2, "b"), (4, "d")]
    assert source.rows("m") == [(1,)]


def test_a_quiet_table_outlasts_a_purge_and_a_gap_reloads(source):
    source.start(T + "; CREATE TABLE other (id INT)", "--exclude-tables", "other")
    source.follows("INSERT INTO other VALUES (1); FLUSH BINARY LOGS")
    source.sql(f"PURGE BINARY LOGS TO '{source.sql('SHOW BINARY LOGS')[-1][0]}'")
    source.follows("INSERT INTO t VALUES (2, 2)")
    source.sql("INSERT INTO t VALUES (3, 3); CREATE TABLE unseen (id INT)")
    purge(source)
    assert "purged" in source.follows(reloaded=["t", "unseen"])
    assert source.rows() == [(1, 1), (2, 2), (3, 3)]


@on("8.4", "9")
def test_a_read_by_gtids_goes_on_after_tagged_ones(source):
    source.start(T)
    source.follows("INSERT INTO t VALUES (2, 2)", session="gtid_next = 'AUTOMATIC:x'")
    purge(source)
    source.follows("INSERT INTO t VALUES (3, 3)", session="gtid_next = 'AUTOMATIC:x'")
    assert source.rows() == [(1, 1), (2, 2), (3, 3)]


def test_an_incident_reloads(source):
    """The server logs one when rows that it cannot take back do not fit its cache."""
    source.start("CREATE TABLE t (v TEXT) ENGINE=MyISAM")
    source.sql("SET GLOBAL binlog_stmt_cache_size = 4096, GLOBAL max_binlog_stmt_cache_size = 4096")
    try:
        with source.session() as run, pytest.raises(Exception, match="max_binlog_stmt_cache_size"):
            run("INSERT INTO t VALUES " + ", ".join(["(REPEAT('a', 9000))"] * 9))
    finally:
        source.sql(
            "SET GLOBAL max_binlog_stmt_cache_size = DEFAULT, GLOBAL binlog_stmt_cache_size = DEFAULT"
        )
    assert "could not log some changes" in source.follows(reloaded=["t"])
    source.assert_as_imported("t")


@on("8.4")
@pytest.mark.slow
def test_a_transaction_may_end_past_four_gigabytes(forage):
    with server_with_binlog(gtids=False) as server:
        source = Source(forage, server)
        numbers = ", ".join(f"({i})" for i in range(530))
        source.start(
            f"""{T}; CREATE TABLE hole (v LONGBLOB) ENGINE=BLACKHOLE;
                CREATE TABLE numbers (n INT); INSERT INTO numbers VALUES {numbers}""",
            "--tables=t",
        )
        source.follows(
            """BEGIN; INSERT INTO t VALUES (2, 2); INSERT INTO hole SELECT REPEAT('a', 8 << 20) FROM numbers;
               INSERT INTO t VALUES (3, 3); COMMIT"""
        )
        assert source.sql("SHOW BINARY LOGS")[0][1] > 2**32
        source.follows("INSERT INTO t VALUES (4, 4)")
        assert source.rows() == [(1, 1), (2, 2), (3, 3), (4, 4)]


def test_a_log_without_checksums_is_read(source):
    source.start(T)
    source.follows(
        """SET GLOBAL binlog_checksum = NONE; INSERT INTO t VALUES (2, 2);
           SET GLOBAL binlog_checksum = CRC32; INSERT INTO t VALUES (3, 3)"""
    )
    assert source.rows() == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize("privilege", ["REPLICATION SLAVE", "REPLICATION CLIENT"])
def test_a_missing_privilege_is_named(source, privilege):
    source.sql(f"{T}; REVOKE {privilege} ON *.* FROM {source.name}@'127.0.0.1'")
    assert f"lacks the {privilege} privilege" in source.refuses()


def test_a_server_without_a_binlog_is_refused(forage, db):
    assert "log_bin is OFF" in forage.refuses("sync", db.url(), "ods")


@pytest.mark.slow
def test_settings_that_leave_changes_out_of_the_log_are_named(forage):
    with server_with_binlog("--binlog-ignore-db=ignored", "--log-slave-updates=OFF") as server:
        source = Source(forage, server)
        source.sql(
            f"CREATE DATABASE ignored; GRANT SELECT ON ignored.* TO {source.name}@'127.0.0.1'"
        )
        assert "binlog-ignore-db" in forage.run("doctor", source.url("ignored"), code=1).stdout
        source.sql(
            """CREATE TABLE ignored.top (id INT PRIMARY KEY);
               CREATE TABLE t (id INT, FOREIGN KEY (id) REFERENCES ignored.top (id) ON DELETE CASCADE)"""
        )
        assert "binlog-ignore-db" in forage.run("sync", source.url(), "ods", code=1).stderr
        with server_with_binlog("--server-id=2") as primary:
            replicate(primary, server)
            assert "log_slave_updates is OFF" in source.refuses()


@contextlib.contextmanager
def writing(source, statement):
    """Repeats the statement, with a rising number, on two connections."""
    stop = threading.Event()

    def write(first):
        with source.session() as run:
            for number in range(first, 10**9, 2):
                run(statement.format(number))
                if stop.is_set():
                    return

    threads = [threading.Thread(target=write, args=(first,)) for first in (10, 11)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def test_tables_are_copied_while_they_are_written(source):
    """The parts of `t` are ranges in the server's order, in which 'a' comes before 'Z'."""
    rows = ", ".join(f"('{letter}{i}', 0)" for letter in "aBcDeZ" for i in range(99))
    source.sql(
        f"""CREATE TABLE t (id VARCHAR(9) PRIMARY KEY, v INT); INSERT INTO t VALUES ('a', 0), ('Z', 0), {rows};
            CREATE TABLE bag (v INT); GRANT LOCK TABLES ON `{source.name}%`.* TO {source.name}@'127.0.0.1'"""
    )
    changes = "UPDATE t SET v = v + 1 WHERE id IN ('a', 'z'); INSERT INTO t VALUES ('k{0}', 0); INSERT INTO bag VALUES ({0} % 5)"
    with writing(source, changes):
        source.start("ANALYZE TABLE t", "--jobs", "3")
    assert not [note for note in source.report["notes"] if note.startswith("ods.t:")]
    source.follows()
    source.assert_as_imported("t", "bag")


@pytest.mark.slow
def test_a_table_is_copied_while_its_columns_move(source):
    rows = ", ".join(f"({i}, {-i}, {i})" for i in range(-500, 0))
    source.sql(f"CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t VALUES {rows}")
    changes = """INSERT INTO t (id, a, b) VALUES ({0}, 1, 2); ALTER TABLE t MODIFY a INT FIRST;
                 UPDATE t SET a = a + 1 WHERE id = -7; ALTER TABLE t MODIFY b INT FIRST; DO SLEEP(0.3)"""
    with writing(source, changes):
        source.sync("--jobs", "3")
    source.sync()
    source.assert_equal()


@on("5.7", "8.0", "8.4", "9")
@pytest.mark.slow
def test_a_transaction_that_is_logged_but_not_yet_visible_is_not_lost(source):
    source.sql(T + "; SET GLOBAL sync_binlog = 1, GLOBAL binlog_group_commit_sync_delay = 1000000")
    try:
        with writing(source, "INSERT INTO t VALUES ({}, 0)"):
            source.start("DO 0")
    finally:
        source.sql("SET GLOBAL sync_binlog = 0, GLOBAL binlog_group_commit_sync_delay = 0")
    source.follows()
    source.assert_as_imported("t")


def replicate(primary, replica):
    primary.sql(
        "CREATE USER copier@'127.0.0.1'; GRANT REPLICATION SLAVE ON *.* TO copier@'127.0.0.1'"
    )
    if IS_MARIADB:
        where = f"MASTER_HOST='127.0.0.1', MASTER_PORT={primary.port}, MASTER_USER='copier'"
        return replica.sql(f"CHANGE MASTER TO {where}, MASTER_USE_GTID=slave_pos; START SLAVE")
    word, role = ("MASTER", "SLAVE") if primary.version == "5.7" else ("SOURCE", "REPLICA")
    where = f"{word}_HOST='127.0.0.1', {word}_PORT={primary.port}, {word}_USER='copier', {word}_SSL={int(word != 'MASTER')}"
    change = "MASTER" if word == "MASTER" else "REPLICATION SOURCE"
    return replica.sql(f"CHANGE {change} TO {where}, {word}_AUTO_POSITION=1; START {role}")


def catch_up(primary, replica):
    executed = "SELECT @@GLOBAL." + ("gtid_binlog_pos" if IS_MARIADB else "gtid_executed")
    eventually(lambda: replica.sql(executed) == primary.sql(executed))


@pytest.mark.slow
def test_a_sync_follows_a_fail_over_once_the_replica_has_caught_up(forage):
    with (
        server_with_binlog() as primary,
        server_with_binlog("--server-id=2", "--log-slave-updates") as replica,
    ):
        role = "SLAVE" if primary.version in ("5.7", "mariadb") else "REPLICA"
        replicate(primary, replica)
        source = Source(forage, primary)
        source.start("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
        catch_up(primary, replica)
        replica.sql(f"STOP {role}")
        if primary.version in ("8.4", "9"):
            primary.sql("SET gtid_next = 'AUTOMATIC:tag'")
        source.follows("INSERT INTO t VALUES (2)")
        primary.sql("INSERT INTO t VALUES (3)")

        source.server = replica
        assert "lacks transactions that were already copied" in source.refuses()
        replica.sql(f"START {role}")
        catch_up(primary, replica)
        source.follows(f"STOP {role}; USE {source.name}; INSERT INTO t VALUES (4)")
        source.follows("INSERT INTO t VALUES (5)")
        assert source.rows() == [(1,), (2,), (3,), (4,), (5,)]


@pytest.mark.slow
def test_a_follower_goes_on_with_a_replica_that_takes_over_the_address(forage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replica")
    options = ("--server-id=2", "--log-slave-updates", "--skip-slave-start")
    with server_with_binlog() as primary, contextlib.closing(Source(forage, primary)) as source:
        with server_with_binlog(*options, folder=folder) as replica:
            replicate(primary, replica)
            source.start_iceberg("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
            follower = source.follow()
            source.sql("INSERT INTO t VALUES (2)")
            source.await_follower()
            source.sql("INSERT INTO t VALUES (3)")
            catch_up(primary, replica)
        primary.kill()
        with server_with_binlog(*options, f"--port={primary.port}", folder=folder) as promoted:
            promoted.port = primary.port
            source.server = promoted
            source.sql(f"INSERT INTO {source.name}.t VALUES (4)")
            source.await_follower()
            assert copies(source.stop(follower)) == {"t": 1}
    assert source.copy("t") == [("1",), ("2",), ("3",), ("4",)]
    shutil.rmtree(folder)


@on("5.7", "8.0", "8.4", "9")
@pytest.mark.slow
def test_a_bare_position_outlasts_a_restart_and_fits_no_other_server(forage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mysql")
    with server_with_binlog(gtids=False, folder=folder) as server:
        source = Source(forage, server)
        source.start(T + "; CREATE TABLE m (id INT) ENGINE=MEMORY; INSERT INTO m VALUES (1)")
        source.sql("INSERT INTO t VALUES (2, 2)")
    with server_with_binlog(gtids=False, folder=folder) as source.server:
        source.sql(f"USE {source.name}; INSERT INTO t VALUES (3, 3); INSERT INTO m VALUES (2)")
        source.sync()
        assert (source.rows(), source.rows("m")) == ([(1, 1), (2, 2), (3, 3)], [(2,)])
    (folder / "data/auto.cnf").unlink()
    with server_with_binlog(gtids=False, folder=folder) as source.server:
        assert "not the server that was copied from" in source.refuses()
    shutil.rmtree(folder)


@pytest.mark.slow
def test_a_log_that_was_reset_is_refused(forage):
    with server_with_binlog(gtids=False) as server:
        source = Source(forage, server)
        source.start(T)
        source.follows("INSERT INTO t VALUES (2, 2); DO SLEEP(1)")
        source.sql(
            "RESET BINARY LOGS AND GTIDS" if server.version in ("8.4", "9") else "RESET MASTER"
        )
        assert "lacks transactions" in source.refuses()
        source.sql(";".join(f"INSERT INTO t VALUES ({i}, 0)" for i in range(3, 99)))
        assert "its binlog was reset" in source.refuses()
