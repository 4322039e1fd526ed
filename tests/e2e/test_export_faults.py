"""Exports that are killed, cut off or kept waiting."""

import random
import re
import time

import pytest
from export_support import NUMBERS, values

TWO_ROWS = values("id", "1", "2")


def through(tap, target, *flags):
    url = target.url("t", port=tap.port)
    return ["export", "--query", TWO_ROWS, url, "--ssl-mode=DISABLED", *flags]


def settle(forage, message, answer):
    forage.run("settle", re.search(r"forage settle (\w+)", message)[1], answer)


@pytest.mark.parametrize("has_committed", [False, True])
@pytest.mark.parametrize("flags", [(), ("--once", "monday", "--no-xa")])
def test_a_lost_commit_stops_every_rerun_until_it_is_settled(
    forage, target, tap, flags, has_committed
):
    target.sql("CREATE TABLE t (id INT)")
    command = through(tap, target, *flags)
    tap.cut_at(b"COMMIT", has_committed)
    message = forage.refuses(*command, code=3)
    drained = target.rows()
    target.sql("DELETE FROM t")
    for _ in range(2):
        assert "added nothing" in forage.refuses(*command, code=3)
    assert "forage export mysql://" in forage.run("settle").stdout
    settle(forage, message, "--skip" if has_committed else "--repeat")
    forage.run(*command)
    assert drained + target.rows() == [(1,), (2,)]
    assert forage.json(*command)["rows"] == (0 if flags else 2)


@pytest.mark.parametrize("stays_down", [False, True])
@pytest.mark.parametrize("arrives", [False, True])
@pytest.mark.parametrize("statement", [b"XA PREPARE", b"XA COMMIT", b"RENAME"])
def test_once_finds_out_how_a_lost_commit_ended(
    forage, target, tap, statement, arrives, stays_down
):
    if statement == b"RENAME":
        target.grant("CREATE, ALTER, DROP")
    else:
        target.sql("CREATE TABLE t (id INT)")
    command = through(tap, target, "--once", "monday")
    tap.cut_at(statement, arrives, stays_down)
    commits = statement == b"XA COMMIT" or (statement == b"RENAME" and arrives)
    forage.run(*command, code=3 if stays_down else 0 if commits else 1)
    tap.mend()
    drained = target.rows() if "t" in target.tables() else []
    if drained:
        target.sql("DELETE FROM t")
    assert forage.json(*command)["rows"] == (0 if commits else 2)
    assert forage.json(*command)["skipped"]
    assert drained + target.rows() == [(1,), (2,)]
    assert target.tables() == ["t"]
    assert "forage" not in target.sql("SHOW CREATE TABLE t")[0][1]
    assert target.sql("XA RECOVER") == []


def test_any_export_to_the_table_ends_a_prepared_transaction(forage, target, tap):
    target.sql("CREATE TABLE t (id INT)")
    command = through(tap, target, "--once", "monday")
    tap.cut_at(b"XA COMMIT", reaches_server=False, stays_down=True)
    assert "same --once key" in forage.refuses(*command, code=3)
    tap.mend()
    assert target.export("SELECT 7 AS id", "--mode", "overwrite")["replaced_rows"] == 2
    assert forage.json(*command)["skipped"]
    assert target.rows() == [(7,)]


@pytest.mark.parametrize("answer", ["--skip", "--repeat"])
def test_a_note_of_release_0_2_still_stops_the_rerun(forage, target, answer):
    target.sql("CREATE TABLE t (id INT)")
    forage.run("sql", "-e", "CREATE TABLE h (id INT)")
    notes = next(forage.warehouse.glob(".forage/*")) / "exports"
    notes.mkdir()
    (notes / "01969b8677122719").write_text("2 2 4242 end")  # Of the key "monday".
    message = target.refuses(TWO_ROWS, "--once", "monday", code=3)
    settle(forage, message, answer)
    for _ in range(2):
        target.export(TWO_ROWS, "--once", "monday")
        assert len(target.rows()) == (0 if answer == "--skip" else 2)


def test_a_half_written_table_stops_the_rerun(forage, target):
    target.sql("CREATE TABLE t (id INT PRIMARY KEY) ENGINE = MyISAM; INSERT INTO t VALUES (2)")
    target.refuses(TWO_ROWS, "--force", code=3)
    target.sql("ALTER TABLE t DROP PRIMARY KEY")
    target.refuses(TWO_ROWS, "--force", code=3)
    assert target.rows() == [(1,), (2,)]


def test_a_connection_lost_before_the_commit_changes_nothing(forage, target, tap):
    target.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (9)")
    tap.cut_at(b"SAVEPOINT", reaches_server=False)
    assert "nothing was changed" in forage.refuses(*through(tap, target, "--mode=overwrite"))
    assert target.rows() == [(9,)]


@pytest.mark.parametrize("either_path", ["load"], indirect=True)
@pytest.mark.parametrize("answered", [b"LOAD DATA", b"SET NAMES", b"SAVEPOINT"])
def test_the_server_gets_no_file_that_it_names(forage, target, tap, either_path, answered):
    (forage.folder / "kept.txt").write_text("not for the server")
    target.sql("CREATE TABLE t (id INT)")
    sent = []

    def ask_for_the_file(_):
        tap.to_client = lambda data: data
        return b"\x09\0\0\x01\xfbkept.txt"

    def watch(data):
        sent.append(data)
        if data[5:].startswith(answered):
            tap.to_client = ask_for_the_file
        return data

    tap.to_server = watch
    forage.run(*through(tap, target, "--read-timeout=2"), code=0 if b"LOAD" in answered else 1)
    assert any(answered in data for data in sent)
    assert b"not for the server" not in b"".join(sent)


def test_a_read_only_server_is_not_a_rows_fault(target, either_path):
    target.sql("CREATE TABLE t (id INT); SET GLOBAL read_only = 1")
    try:
        line = target.refuses(TWO_ROWS)
    finally:
        target.sql("SET GLOBAL read_only = 0")
    assert "primary of a read-only replica" in line and "row 1" not in line


def await_statement(target, start):
    running = "SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = %s AND INFO LIKE %s"
    while not target.sql(running, (target.db.name, start + "%")):
        time.sleep(0.01)


def test_exports_queue_and_a_signal_ends_the_statement(forage, target):
    target.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (9)")
    command = ["export", "--query", TWO_ROWS, target.url("t")]
    with target.db.server.connect() as other, other.cursor() as cursor:
        cursor.execute(f"BEGIN; SELECT * FROM {target.db.name}.t FOR UPDATE")
        cursor.nextset()
        first = forage.start(*command, "--mode", "overwrite")
        await_statement(target, "DELETE")
        second = forage.start(*command)
        assert "Waiting for another export" in second.stderr.readline()
        first.terminate()
        assert "interrupted; nothing was changed" in first.communicate()[1]
        await_statement(target, "%INTO")
    second.communicate()
    assert (first.returncode, second.returncode) == (1, 0)
    assert target.rows() == [(1,), (2,), (9,)]


def test_a_signal_leaves_no_new_table(forage, target):
    target.grant("CREATE, ALTER, DROP")
    with forage.start("export", "--query", NUMBERS.format(2_000_000), target.url("t")) as process:
        await_statement(target, "%INTO")
        assert "t" not in target.tables()
        process.terminate()
        assert "nothing was changed" in process.communicate()[1]
    assert target.tables() == []


MODES = {
    "append": ["--once", "key"],
    "create": ["--once", "key"],
    "overwrite": ["--mode", "overwrite"],
    "replace": ["--replace-where", "v >= 0"],
    "upsert": ["--mode", "upsert"],
}


@pytest.mark.slow
@pytest.mark.parametrize("mode", MODES)
def test_a_kill_at_any_moment_loses_and_doubles_nothing(forage, target, either_path, mode):
    rows = 70_000
    target.grant("CREATE, ALTER, DROP")
    forage.run("sql", "-e", f"CREATE TABLE h AS SELECT id, 1 AS v FROM ({NUMBERS.format(rows)}) n")
    old = None if mode == "create" else (1, 0)
    new = (rows + (mode == "append"), rows)
    generator = random.Random(mode)
    seconds = None

    def state():
        return target.sql("SELECT COUNT(*), SUM(v) FROM t")[0] if "t" in target.tables() else None

    for attempt in range(8):
        target.sql("DROP TABLE IF EXISTS t")
        if old:
            key = "PRIMARY KEY" if mode == "upsert" else ""
            target.sql(f"CREATE TABLE t (id INT {key}, v INT); INSERT INTO t VALUES (0, 0)")
        flags = [f"{flag}{attempt}" if flag == "key" else flag for flag in MODES[mode]]
        command = ["export", "h", target.url("t"), *flags]
        start = time.monotonic()
        with forage.start(*command) as process:
            end = start + (generator.uniform(0, 1.1 * seconds) if seconds else 300)
            while process.poll() is None and time.monotonic() < end:
                assert state() in (old, new)
                time.sleep(0.01)
            process.kill()
        seconds = seconds or time.monotonic() - start
        assert state() in (old, new)
        forage.run(*command)
        assert (state(), target.tables()) == (new, ["t"])


@pytest.mark.parametrize("has_key", [False, True])
@pytest.mark.release_only
def test_a_kill_at_each_step_of_the_record_doubles_nothing(forage, target, has_key):
    target.sql("CREATE TABLE t (id INT)")
    forage.run("sql", "-e", "SELECT 1")
    mark = forage.folder / "struck"
    codes = set()
    for step in range(100):
        target.sql("DELETE FROM t; INSERT INTO t VALUES (8), (9)")
        mark.unlink(missing_ok=True)
        command = ["export", "--query", TWO_ROWS, target.url("t")]
        command += ["--once", f"key{step}"] if has_key else []
        injector = forage.program.parent / "libfault_injector.so"
        fault = {"FAULT": "kill", "FAULT_AT": str(step), "FAULT_MARK": str(mark)}
        forage.run(*command, env=fault | {"LD_PRELOAD": str(injector)}, code=None)
        if not mark.exists():
            break
        drained = target.sql("SELECT * FROM t WHERE id < 8")
        if drained:
            target.sql("DELETE FROM t WHERE id < 8")
        rerun = forage.run(*command, code=None)
        codes.add(rerun.returncode)
        if rerun.returncode == 3:
            settle(forage, rerun.stderr, "--skip" if drained else "--repeat")
            forage.run(*command)
        assert drained + target.rows() == [(1,), (2,), (8,), (9,)]
    assert 3 < step < 99
    assert codes == ({0} if has_key else {0, 3})
    assert target.sql("XA RECOVER") == []
