"""Whatever goes wrong, the table is as before or complete, and the exit code says which."""

import getpass
import itertools
import random
import shutil
import signal
import socket
import time

import pytest
from relay import Relay
from table_reader import read_table

OLD = [(1, "a"), (2, "b")]
NEW = [(3, "b"), (4, "c")]


@pytest.fixture
def loaded(forage, db):
    """A warehouse whose table t holds OLD, and a source table that holds NEW."""
    db.sql("CREATE TABLE t (id INT, p CHAR(1)); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    forage.run("import", db.url("t"), "t", "--partition-by", "p", "--format", "text")
    db.sql("DELETE FROM t; INSERT INTO t VALUES (3, 'b'), (4, 'c')")
    return db


def grow(db, doublings):
    for _ in range(doublings):
        db.sql("INSERT INTO t SELECT * FROM t")


def await_staging(forage):
    while not list(forage.warehouse.glob("t/.forage-staging-*")):
        time.sleep(0.01)


def faulty_runs(forage, fault, command):
    """Runs the command on a fresh copy of the home, with the fault at each disk change in turn."""
    pristine = shutil.copytree(forage.home, forage.folder / "pristine")
    mark = forage.folder / "struck"
    injection = {
        "LD_PRELOAD": str(forage.program.parent / "libfault_injector.so"),
        "FAULT_MARK": str(mark),
    }
    for step in itertools.count():
        shutil.rmtree(forage.home)
        shutil.copytree(pristine, forage.home)
        result = forage.run(
            *command, code=None, env=injection | {"FAULT": fault, "FAULT_AT": str(step)}
        )
        if not mark.exists():
            assert step > 20 and result.returncode == 0
            return
        mark.unlink()
        yield result


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("fault", "mode"),
    [
        ("kill", "overwrite"),
        ("full", "append"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("kill", "create"),
                ("full", "create"),
                ("full", "overwrite"),
                ("once", "create"),
                ("once", "append"),
                ("once", "overwrite"),
            ]
        ),
    ],
)
def test_a_fault_at_each_step(forage, loaded, fault, mode):
    target = "fresh.t" if mode == "create" else "t"
    before = None if mode == "create" else OLD
    after = OLD + NEW if mode == "append" else NEW
    allowed = {0: [after], 1: [before], 3: [before, after], -signal.SIGKILL: [before, after]}
    seen = []
    command = ("import", loaded.url("t"), target, "--mode", mode, "--partition-by", "p")
    for result in faulty_runs(forage, fault, command):
        exists = mode != "create" or len(forage.json("tables")) == 2
        seen.append(read_table(forage, target) if exists else None)
        assert seen[-1] in allowed[result.returncode], result.stderr
        assert exists or not (forage.warehouse / "fresh.db").exists()
        assert forage.leftovers() == []
        if fault == "full" and result.returncode != 0:
            assert result.returncode == 1 and "space" in result.stderr
    assert before in seen and (after in seen or fault == "full")


@pytest.mark.release_only
def test_rerunning_a_killed_append_never_doubles_it(forage, loaded):
    command = ("import", loaded.url("t"), "t", "--mode", "append")
    codes = set()
    for _ in faulty_runs(forage, "kill", command):
        rerun = forage.run(*command, code=None)
        codes.add(rerun.returncode)
        assert rerun.returncode == 0 or "added nothing" in rerun.stderr
        assert read_table(forage, "t") == OLD + NEW
    assert codes == {0, 3}


def kill_at_commit_point(forage, command):
    for _ in faulty_runs(forage, "kill", command):
        if list(forage.warehouse.glob(".forage/*/journal/*.intent")):
            return


@pytest.mark.release_only
def test_staged_files_removed_by_hand_cost_no_old_rows(forage, loaded):
    kill_at_commit_point(forage, ("import", loaded.url("t"), "t", "--mode", "overwrite"))
    shutil.rmtree(*forage.warehouse.glob("t/.forage-staging-*"))
    assert "gave up the commit" in forage.run("tables").stderr
    assert read_table(forage, "t") == OLD
    assert forage.leftovers() == []


@pytest.mark.release_only
def test_recovery_belongs_to_the_catalog_and_needs_no_server(forage, loaded):
    command = ("import", loaded.url("t"), "t", "--mode", "append")
    kill_at_commit_point(forage, command)
    neighbour = {"FORAGE_HOME": f"{forage.folder}/other", "FORAGE_FILESYSTEM": f"{forage.home}/fs"}
    assert forage.json("tables", env=neighbour) == []

    taken = forage.warehouse / "t/p=b/000000_0_copy_1"
    taken.write_text("9\n")
    assert "has taken this name" in forage.run("describe", "t", code=1).stderr
    taken.unlink()

    loaded.sql(f"DROP USER {loaded.name}@'127.0.0.1'")
    forage.run(*command, code=3, env={"FORAGE_WAREHOUSE": "/moved"})
    assert read_table(forage, "t") == OLD + NEW


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["text", "parquet", "orc"])
def test_kills_at_random_moments(forage, db, file_format):
    db.server.fill_sessions(db.name, rows=100_000, days=200)
    by_day = "day=date_format(srun_uptime,'yyyyMMdd')"
    command = (
        "import",
        db.url("t_swmx_sl"),
        "t",
        "--partition-by",
        by_day,
        "--format",
        file_format,
    )
    seconds = forage.json(*command)["seconds"]
    moments = random.Random(1)
    for _ in range(40):
        with forage.start(*command, "--mode", "overwrite") as process:
            time.sleep(moments.uniform(0, 1.3 * seconds))
            process.kill()
        assert forage.json("describe", "t")["rows"] == 100_000
        assert forage.leftovers() == []
    assert len(read_table(forage, "t")) == 100_000


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(forage, loaded, number):
    grow(loaded, 8)
    process = forage.start("import", loaded.url("t"), "t", "--mode", "overwrite", "--max-rate", "2")
    await_staging(forage)
    process.send_signal(number)
    assert process.wait() == 1
    assert forage.leftovers() == []
    assert read_table(forage, "t") == OLD


def test_an_interrupt_ends_a_wait_for_the_server(forage, db):
    process = forage.start("import", db.url(), "t", "--query", "SELECT SLEEP(100) s")
    while not db.sql(
        f"SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = '{db.name}' AND STATE = 'User sleep'"
    ):
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=50) == 1
    assert "interrupted" in process.stderr.read()


@pytest.mark.parametrize("tls", ["DISABLED", "REQUIRED"])
@pytest.mark.parametrize(
    ("drops", "message"), [(True, "connection was lost"), (False, "timed out")]
)
def test_a_broken_connection(forage, loaded, tls, drops, message):
    grow(loaded, 14)
    with Relay(loaded.server.port, after_bytes=200_000, drops=drops) as relay:
        command = ("import", loaded.url("t", port=relay.port), "t", "--mode", "overwrite")
        assert message in forage.refuses(*command, "--ssl-mode", tls, "--read-timeout", "2")
    assert forage.leftovers() == []
    assert read_table(forage, "t") == OLD


def test_a_refused_value_ends_a_scan_that_has_gone_quiet(forage, loaded):
    grow(loaded, 14)
    query = """SELECT 'x' id, p FROM t UNION ALL SELECT SLEEP(1000), 'p'"""
    assert "row 1," in forage.refuses(
        "import", loaded.url(), "t", "--mode", "append", "--query", query
    )


def test_a_query_that_fails_midway(forage, loaded):
    query = "SELECT IF(id = 4, (SELECT id FROM t), id) id, p FROM t"
    message = forage.refuses("import", loaded.url(), "t", "--mode", "overwrite", "--query", query)
    assert "more than 1 row" in message
    assert read_table(forage, "t") == OLD


@pytest.mark.parametrize("file_format", ["text", "parquet", "orc"])
def test_a_file_that_cannot_grow(forage, db, file_format):
    db.server.fill_sessions(db.name, rows=20_000, days=9)
    limited = ["bash", "-c", 'ulimit -f 100; exec "$@"', "-"]
    message = forage.refuses(
        "import", db.url("t_swmx_sl"), "t", "--format", file_format, prefix=limited
    )
    assert "cannot write" in message
    assert forage.leftovers() == [] and forage.json("tables") == []


def test_writers_queue_and_a_wait_names_the_holder(forage, loaded):
    command = ("import", loaded.url("t"), "t", "--mode", "append")
    first = forage.start(*command, "--max-rate", "1")
    await_staging(forage)
    first.send_signal(signal.SIGSTOP)
    holder = f"user {getpass.getuser()}, pid {first.pid} on {socket.gethostname()}"
    assert holder in forage.refuses(*command, env={"FORAGE_LOCK_TIMEOUT": "0"})
    assert read_table(forage, "t") == OLD
    second = forage.start(*command)
    assert "Waiting for default.t" in second.stderr.readline()
    first.send_signal(signal.SIGCONT)
    assert (first.wait(), second.wait()) == (0, 0)
    assert read_table(forage, "t") == sorted(OLD + NEW + NEW)


def test_of_several_creators_one_wins(forage, db):
    db.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    racers = [forage.start("import", db.url("t"), "new.t") for _ in range(6)]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1, 1, 1, 1]
    assert sum("holds rows" in racer.stderr.read() for racer in racers) == 5
    assert read_table(forage, "new.t") == [(1,)]
