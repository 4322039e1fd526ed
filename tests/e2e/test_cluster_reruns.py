"""Receipts on HDFS and S3, where locks are leases."""

# ruff: noqa: F401, F811
from test_cluster_files import cluster, server
from test_reruns import DIE, ids, kill_script, settle


def test_a_killed_append_stops_its_rerun_and_finished_ones_do_not(cluster, forage):
    (forage.folder / "die.sh").write_text("test -e alive || kill -9 $PPID\n")
    forage.run("sql", "-e", "CREATE TABLE t (id INT)")
    command = kill_script(forage, f"INSERT INTO t VALUES (1);\n{DIE};")
    settle(forage, forage.refuses(*command, code=3), "--skip")
    forage.run(*command)
    assert ids(forage) == [1]
    for process in [forage.start(*command) for _ in range(3)]:
        message = process.communicate()[1]
        assert process.returncode == 0, message
    assert ids(forage) == [1, 1, 1, 1]
