"""Sqoop's appends, run again after an interruption."""

import pytest
from sqoop_support import Sqoop
from test_import_faults import kill_at_commit_point
from test_reruns import settle


@pytest.fixture
def sqoop(forage, db):
    forage.run("sql", "-e", "CREATE DATABASE made")
    return Sqoop(forage, db)


@pytest.mark.release_only
def test_a_killed_increment_is_recognised_after_new_rows_have_come(forage, sqoop, db):
    flags = "--table people --target-dir /out -m 1 --incremental append --check-column id"
    flags += " --last-value 1"
    kill_at_commit_point(forage, ("sqoop", "import", *sqoop.login, *flags.split()))
    db.sql("INSERT INTO people (id) VALUES (4)")
    for _ in range(2):
        sqoop("import", flags, code=3)
    assert [line[0] for line in sqoop.text("/out").splitlines()] == ["2", "3"]


def test_an_import_of_all_tables_goes_on_once_it_is_settled(forage, sqoop, db):
    db.sql("CREATE TABLE visits (id INT)")  # With no key to split by, it fails the first run.
    sqoop("import-all-tables", "--hive-import", code=1)
    db.sql("ALTER TABLE visits ADD PRIMARY KEY (id); INSERT INTO visits VALUES (7)")
    settle(forage, sqoop("import-all-tables", "--hive-import", code=3).stderr, "--skip")
    sqoop("import-all-tables", "--hive-import")
    counts = "SELECT count(*) FROM people; SELECT count(*) FROM visits"
    assert forage.run("sql", "-e", counts).stdout.split() == ["3", "1"]
