"""A resumed or retried step neither doubles rows nor skips work."""

import json
import re

import pytest
from pipeline_support import Pipeline

from harness.s3 import S3Server


@pytest.fixture
def pipeline(forage):
    return Pipeline(forage)


STEPS = """
    steps:
      copy: {import: {from: a.csv, to: t, mode: overwrite}}
      total: {depends: copy, sql: {file: total.sql}}
      some: {depends: total, check: SELECT count(*) > 0 FROM t}
      last: {depends: some, shell: test -e mended}
    """


@pytest.fixture
def failed_run(pipeline):
    pipeline.write("id\n1\n", "a.csv")
    pipeline.write("CREATE TABLE u AS SELECT count(*) AS n FROM t", "total.sql")
    pipeline.write(STEPS)
    pipeline.run(code=1)
    (pipeline.folder / "mended").touch()


@pytest.mark.usefixtures("failed_run")
def test_a_resume_does_not_skip_an_edit(pipeline):
    pipeline.write(STEPS.replace("a.csv", "b.csv"))
    assert "'copy' has been edited" in pipeline.run("--resume", code=1).stderr
    pipeline.write(STEPS.replace("> 0", "> 5"))
    assert "does not hold" in pipeline.run("--resume", code=1).stderr
    pipeline.write(STEPS)
    pipeline.write("SELECT 1", "total.sql")
    assert "'total' has been edited" in pipeline.run("--resume", code=1).stderr


@pytest.mark.usefixtures("failed_run")
def test_a_resume_takes_edits_that_change_no_finished_work(pipeline):
    edited = STEPS.replace("to: t, mode: overwrite}", "mode: overwrite, to: t}, retries: 2")
    pipeline.write(edited.replace("test -e mended", "echo new >out"))
    # A run of forage 0.2.0 has no record of its steps' definitions.
    (pipeline.forage.home / "runs/1/total.definition").unlink()
    pipeline.run("--resume")
    assert pipeline.lines() == ["new"] and pipeline.steps("attempts")["copy"] == 1


APPEND = "forage import a.csv t --mode append"
FAIL_ONCE = "test -e tried || { touch tried; false; }"


def write_shell(pipeline, script, retries=1):
    pipeline.write("id\n1\n", "a.csv")
    step = {"shell": script, "retries": retries, "retry_delay": "10ms"}
    pipeline.write(json.dumps({"steps": {"s": step}}))
    pipeline.query("CREATE TABLE t (id BIGINT)")


@pytest.mark.parametrize(
    ("script", "rows"),
    [
        (f"{APPEND}; {FAIL_ONCE}", 1),
        (f"{APPEND}; {APPEND}; {FAIL_ONCE}; {APPEND}", 3),
        (f"forage import a.csv t --mode overwrite; {APPEND}; {FAIL_ONCE}", 2),
        (f"forage hive -e 'TRUNCATE TABLE t; INSERT INTO t VALUES (1)'; {FAIL_ONCE}", 1),
        (f"echo 'id\n1' >a.csv; {APPEND} --once $FORAGE_RUN; {FAIL_ONCE}", 1),
    ],
)
def test_a_retried_shell_step_appends_once(pipeline, script, rows):
    write_shell(pipeline, script)
    pipeline.run()
    assert pipeline.steps("attempts") == {"s": 2}
    assert pipeline.query("SELECT count(*) FROM t") == [str(rows)]
    assert not list(pipeline.forage.warehouse.glob(".forage/*/receipts/*/*"))


@pytest.mark.parametrize(
    "append", ["forage hive -e 'INSERT INTO t VALUES (1)'", f"echo 'id\n1' >a.csv; {APPEND}"]
)
@pytest.mark.parametrize(("choice", "rows"), [("--skip", "1"), ("--repeat", "2")])
def test_an_append_that_may_have_other_rows_stops_the_retry(pipeline, append, choice, rows):
    write_shell(pipeline, f"{append}; {FAIL_ONCE}")
    said = pipeline.run(code=3).stderr
    assert pipeline.query("SELECT count(*) FROM t") == ["1"]
    pipeline.forage.run("settle", re.findall(r"forage settle (\w+)", said)[0], choice)
    pipeline.run("--resume")
    assert pipeline.query("SELECT count(*) FROM t") == [rows]


def test_a_failed_shell_step_holds_up_no_other_run(pipeline):
    write_shell(pipeline, f"{APPEND}; false", retries=0)
    pipeline.run(code=1)
    pipeline.run("--resume", code=1)
    pipeline.run("--resume", code=1)
    assert pipeline.query("SELECT count(*) FROM t") == ["1"]
    pipeline.run(code=1)
    pipeline.forage.run(*APPEND.split()[1:], cwd=pipeline.folder)
    assert pipeline.query("SELECT count(*) FROM t") == ["3"]


def test_a_retried_shell_step_appends_once_on_s3(pipeline, forage):
    (forage.folder / "s3").mkdir()
    with S3Server(forage.folder / "s3") as server:
        forage.env |= server.env | {"FORAGE_FILESYSTEM": server.url()}
        write_shell(pipeline, f"{APPEND}; {FAIL_ONCE}; {APPEND}")
        pipeline.run()
        assert pipeline.query("SELECT count(*) FROM t") == ["2"]
        assert "No interrupted run" in forage.run("settle").stderr
