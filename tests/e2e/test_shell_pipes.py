"""In a shell step, forage commits nothing from a pipe whose writer failed."""

import json
import subprocess

import pytest
from pipeline_support import Pipeline

IMPORT = "forage import - t --mode overwrite --source-format csv"
PRODUCE = "produce() { echo id; seq 1000; return ${1:-0}; }\n"


@pytest.fixture
def pipeline(forage):
    pipeline = Pipeline(forage)
    pipeline.query("CREATE TABLE t (id BIGINT); INSERT INTO t VALUES (7)")
    return pipeline


def run_shell(pipeline, script, code=0):
    pipeline.write(json.dumps({"steps": {"s": {"shell": script}}}))
    return pipeline.run(code=code).stderr


@pytest.mark.parametrize(
    "script",
    [
        f"produce 9 | {IMPORT}",
        f"produce 9 | cat | sed s/x/y/ |\n {IMPORT}",
        f"produce | {{ cat; exit 9; }} | {IMPORT}",
        f"produce 9 | {IMPORT} 2>&1 | tee log",
        f"produce 9 | {{ cat | {IMPORT}; }}",
        f"produce 9 | sh -c '{IMPORT}'",
        f"produce 9 | {IMPORT.replace(' - ', ' /dev/stdin ')}",
        f"{{ produce 9; echo 5; }} | {IMPORT}",
        f"for i in 1; do said=$(produce 9 | {IMPORT}); done",
        f"PATH=$(dirname $(command -v forage)); (echo id; echo 1; exit 9) | {IMPORT}",
        "(echo 'TRUNCATE TABLE t'; exit 9) | forage hive",
        "produce 9 | forage hadoop fs -put - /user/hive/warehouse/t/more",
    ],
)
def test_a_failed_writer_fails_the_step_and_commits_nothing(pipeline, script):
    assert "ended with code 9" in run_shell(pipeline, PRODUCE + script, code=1)
    assert pipeline.query("SELECT * FROM t") == ["7"]


def test_a_killed_writer_commits_nothing(pipeline):
    script = f"sh -c 'echo id; echo 1; kill -9 $$' | {IMPORT}"
    assert "ended with code 137" in run_shell(pipeline, script, code=1)
    assert pipeline.query("SELECT * FROM t") == ["7"]


@pytest.mark.parametrize(
    "script",
    [
        f"false | cat; produce | cat | {IMPORT}",
        f"(echo id; yes 1) | head -n 1001 | {IMPORT}",
        f"(trap '' PIPE; echo id; yes 1) | head -n 1001 | {IMPORT}",
        f"{{ produce 9 || true; }} | {IMPORT}",
        f"produce 9 | {IMPORT} || produce | {IMPORT}",
        f"{{ false | cat; produce; }} | {IMPORT}",
    ],
)
def test_other_failures_do_not_stop_an_import(pipeline, script):
    run_shell(pipeline, PRODUCE + script)
    assert pipeline.query("SELECT count(*) FROM t") == ["1000"]


def test_other_pipes_keep_their_meaning(pipeline):
    script = """exec >out 2>trace
        yes | head -n 1; false | cat; ! true | false
        (exit 4) || echo "status $?" | cat
        { false; echo not reached; } | cat
        if { false; echo reached; } | grep reached; then echo found; fi
        set -- 'a b' c; x=1; { x=2; echo "$# $1 $0"; } | cat; echo $x
        trap 'echo bye' EXIT; (trap 'echo inner' EXIT; true) | cat
        cat <<E | tr a b\na | a\nE
        case a in b|a) echo `echo c | tr c d`;; esac
        true | (exit 6) & wait $! || echo $?
        set -x; echo traced | cat >/dev/null"""
    folder = pipeline.folder
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    expected = pipeline.lines(), sorted((folder / "trace").read_text())
    run_shell(pipeline, script)
    # Two commands of a pipe write their traces at once.
    assert (pipeline.lines(), sorted((folder / "trace").read_text())) == expected
    assert "status 4" in pipeline.lines()
