"""A resumed or retried step neither doubles rows nor skips work."""

import pytest
from pipeline_support import Pipeline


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
