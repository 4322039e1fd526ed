"""The rerun of an interrupted append doubles no row and skips none, whatever ran in between."""

import json
import re
import signal

import pytest
from table_reader import read_table
from test_import_faults import faulty_runs, kill_at_commit_point

APPEND = ("import", "a.csv", "t", "--mode", "append")
DIE = "!sh die.sh"


@pytest.fixture
def table(forage):
    (forage.folder / "a.csv").write_text("id,v\n1,a\n")
    (forage.folder / "die.sh").write_text("test -e alive || kill -9 $PPID\n")
    forage.run("sql", "-e", "CREATE TABLE t (id INT, v STRING); INSERT INTO t VALUES (0, 'old')")


def ids(forage, name="t"):
    return sorted(map(int, forage.run("sql", "-e", f"SELECT id FROM {name}").stdout.split()))


def settle(forage, message, answer):
    forage.run("settle", re.search(r"forage settle (\w+)", message)[1], answer)


def kill_script(forage, script):
    """Kills the script where it has DIE, and returns the command, which will then run through."""
    forage.run("sql", "-e", script, code=-signal.SIGKILL)
    (forage.folder / "alive").touch()
    return ("sql", "-e", script)


@pytest.mark.release_only
@pytest.mark.parametrize(
    "command",
    [
        APPEND,
        pytest.param(("sql", "-e", "INSERT INTO t VALUES (1, 'a')"), marks=pytest.mark.slow),
    ],
)
def test_a_kill_at_each_step_doubles_nothing(forage, table, command):
    codes = set()
    for _ in faulty_runs(forage, "kill", command):
        has_committed = len(read_table(forage, "t")) == 2
        codes.add(forage.run(*command, code=3 if has_committed else 0).returncode)
        if has_committed:
            forage.run(*command, code=3)
        assert read_table(forage, "t") == [(0, "old"), (1, "a")]
    assert codes == {0, 3}


@pytest.mark.release_only
@pytest.mark.parametrize("is_of_release_0_2", [False, True])
def test_the_rerun_stops_until_it_is_told_to_repeat(forage, table, is_of_release_0_2):
    kill_at_commit_point(forage, APPEND)
    if is_of_release_0_2:
        record = next(forage.warehouse.glob(".forage/*/journal/*.intent"))
        header, rest = record.read_text().split("\n", 1)
        fields = {name: value for name, value in json.loads(header).items() if name != "run"}
        record.write_text(json.dumps(fields) + "\n" + rest)
    for between in (
        ["tables"],
        ["sql", "-e", "INSERT INTO t VALUES (2, 'b')"],
        ["compact", "t"],
        ["sql", "-e", "INSERT OVERWRITE TABLE t SELECT * FROM t"],
    ):
        forage.run(*between)
        message = forage.refuses(*APPEND, code=3)
    forage.run("sql", "-e", "INSERT OVERWRITE TABLE t VALUES (9, 'z')")
    forage.run("restore", "t")
    forage.refuses(*APPEND, code=3)
    assert ids(forage) == [0, 1, 2]
    assert "forage import" in forage.run("settle").stdout
    settle(forage, message, "--repeat")
    forage.run(*APPEND)
    forage.run(*APPEND)
    assert ids(forage) == [0, 1, 1, 1, 2]
    assert forage.run("settle").stdout == ""


@pytest.mark.parametrize(
    "append", ["INSERT INTO t VALUES (1, 'a')", "LOAD DATA LOCAL INPATH 'row' INTO TABLE t"]
)
@pytest.mark.parametrize(("answer", "rows"), [("--skip", [0, 1, 1]), ("--repeat", [0, 1, 1, 1])])
def test_a_killed_script_goes_on_as_it_is_told(forage, table, append, answer, rows):
    (forage.folder / "row").write_text("1\x01a\n")
    command = kill_script(forage, f"{append};\n{DIE};\n{append}")
    for _ in range(2):
        message = forage.refuses(*command, code=3)
    assert "line 1" in message and ids(forage) == [0, 1]
    settle(forage, message, answer)
    forage.run(*command)
    assert ids(forage) == rows
    forage.run(*command)
    assert ids(forage) == [*rows, 1, 1]


def test_a_failed_script_is_not_doubled_either(forage, table):
    script = "INSERT INTO t VALUES (1, 'a'); SELECT * FROM {}"
    forage.run("sql", "-e", script.format("mistyped"), code=1)
    forage.run("sql", "-e", script.format("t"), code=3)
    assert ids(forage) == [0, 1]


def test_a_script_that_ignores_errors_appends_each_time(forage, table):
    script = "SET hive.cli.errors.ignore=true; INSERT INTO t VALUES (1, 'a'); SELECT * FROM gone"
    for _ in range(2):
        forage.run("sql", "-e", script, code=1)
    assert ids(forage) == [0, 1, 1]


@pytest.mark.parametrize(
    ("start", "kept"),
    [
        ("TRUNCATE TABLE t", []),
        ("DROP TABLE t; CREATE TABLE t (id INT, v STRING)", []),
        ("INSERT OVERWRITE TABLE t VALUES (0, 'new')", [0]),
    ],
)
def test_a_script_that_starts_afresh_simply_runs_again(forage, table, start, kept):
    appends = "INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (2, 'b')"
    forage.run(*kill_script(forage, f"{start}; {appends};\n{DIE};"))
    assert ids(forage) == [*kept, 1, 2]


def test_a_dropped_partition_is_filled_again(forage, table):
    forage.run("sql", "-e", "CREATE TABLE p (id INT) PARTITIONED BY (d INT)")
    forage.run("sql", "-e", "INSERT INTO p PARTITION (d=1) VALUES (1)")
    command = kill_script(forage, f"INSERT INTO p PARTITION (d=2) VALUES (2);\n{DIE};")
    forage.run(*command, code=3)
    forage.run("sql", "-e", "ALTER TABLE p DROP PARTITION (d=2)")
    forage.run(*command)
    assert ids(forage, "p") == [1, 2]


def test_equal_appends_at_one_time_all_count(forage, table):
    processes = [forage.start(*APPEND) for _ in range(4)]
    for process in processes:
        message = process.communicate()[1]
        assert process.returncode == 0, message
    assert ids(forage) == [0, 1, 1, 1, 1]


def test_a_database_append_goes_on_with_the_remaining_tables(forage, db):
    many = ", ".join(f"({number})" for number in range(1000))
    db.sql(f"""CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE TABLE c (id INT);
        INSERT INTO a VALUES (1); INSERT INTO b VALUES {many}; INSERT INTO c VALUES (3)""")
    command = ("import", db.url(), "copy", "--mode", "append")

    def kill_in_table_b(sign):
        with forage.start(*command, "--max-rate", 10) as process:
            assert any(sign in line for line in process.stderr)
            process.kill()

    kill_in_table_b("copy.a: 1 row")
    forage.run("tables")
    db.sql("RENAME TABLE b TO d, c TO b")
    kill_in_table_b("copy.b: 1 row")
    assert forage.json(*command)["rows"] == 1000
    assert (ids(forage, "copy.a"), ids(forage, "copy.b")) == ([1], [3])
    assert forage.json(*command)["rows"] == 1002


def test_settle_refuses_what_it_cannot_do(forage):
    assert "--repeat" in forage.refuses("settle", "12345678", code=2)
    assert "'forage settle' lists them" in forage.refuses("settle", "../..", "--repeat")
