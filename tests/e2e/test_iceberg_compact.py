"""Compaction of Iceberg tables, on request and by themselves, leaves the same rows."""

import math
import random
import signal
import time

import pytest
from test_import_faults import faulty_runs
from upkeep_support import (
    NO_TIDYING,
    file_counts,
    ids,
    metadata,
    needed_files,
    numbers,
    others_read,
    summary,
)

ROWS = [(i, f"v{i}", i % 2) for i in range(6)]


def fill(sql):
    """Three files in each of two partitions."""
    inserts = (f"INSERT INTO t VALUES {ROWS[i]}, {ROWS[i + 1]}" for i in range(0, 6, 2))
    sql(
        f"""CREATE TABLE t (id INT, v STRING) PARTITIONED BY (p INT) STORED BY ICEBERG;
            {";".join(inserts)}"""
    )


def test_small_files_and_deletes_become_one_file_in_each_partition(sql, forage):
    fill(sql)
    sql("INSERT INTO t VALUES (6, 'v6', 0), (8, 'v8', 0); DELETE FROM t WHERE id = 8")
    before = sql.stored()
    assert forage.json("compact", "t", "--dry-run")["files_merged"] == 8
    assert sql.stored() == before

    result = forage.json("compact", "t")
    assert (result["partitions"], result["files_merged"], result["files_written"]) == (2, 8, 2)
    assert summary(forage)["operation"] == "replace" and file_counts(forage) == (2, 0)
    assert others_read(forage) == [*ROWS, (6, "v6", 0)]
    assert "Nothing to merge" in forage.run("compact", "t").stderr
    assert forage.leftovers() == []


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("ALTER TABLE t CONCATENATE", 2),
        ("ALTER TABLE t PARTITION (p=1) CONCATENATE", 4),
        ("ALTER TABLE t COMPACT 'minor' AND WAIT WHERE p = 0 OR p > 5", 4),
        ("OPTIMIZE TABLE t REWRITE DATA", 2),
    ],
)
def test_statements_compact(sql, forage, statement, files):
    fill(sql)
    sql(statement)
    assert file_counts(forage) == (files, 0) and ids(sql) == list(range(6))


def test_what_cannot_be_followed_is_refused(sql, forage):
    fill(sql)
    assert "no partition column" in sql.error("ALTER TABLE t PARTITION (id=1) CONCATENATE")
    assert "'rebalance' is not supported" in sql.error("ALTER TABLE t COMPACT 'rebalance'")
    assert "sorting while" in sql.error("OPTIMIZE TABLE t REWRITE DATA ORDER BY id")
    assert "nope" in forage.run("compact", "t", "--where", "nope = 1", code=1).stderr
    assert file_counts(forage) == (6, 0)


def test_deletes_are_merged_without_rewriting_a_large_file(sql, forage):
    deletes = ";".join(f"DELETE FROM t WHERE id = {i}" for i in (5, 50, 500))
    sql(f"CREATE TABLE t STORED BY ICEBERG AS {numbers(0, 20_000)}; {deletes}")
    expected = ids(sql)
    forage.run("compact", "t", "--smaller-than", "20KB")
    assert file_counts(forage) == (1, 1) and "added-data-files" not in summary(forage)
    assert ids(sql) == expected == [row[0] for row in others_read(forage)]
    sql("ALTER TABLE t COMPACT 'major'")
    assert file_counts(forage) == (1, 0) and ids(sql) == expected


def test_old_partitions_and_columns_become_the_current_ones(sql, forage):
    fill(sql)
    sql(
        """ALTER TABLE t SET PARTITION SPEC (truncate(4, id)); ALTER TABLE t DROP COLUMN v;
           ALTER TABLE t CHANGE id id BIGINT; ALTER TABLE t ADD COLUMNS (v STRING)"""
    )
    forage.run("compact", "t", "--smaller-than", "1")
    assert file_counts(forage) == (2, 0)
    assert others_read(forage) == [(i, i % 2, None) for i in range(6)]


def test_a_table_merges_its_own_files_and_rewrites_each_row_only_a_few_times(sql, forage):
    commits = 70
    inserts = ";".join(f"INSERT INTO t VALUES ({i})" for i in range(commits))
    sql(f"CREATE TABLE t (id INT) STORED BY ICEBERG; {inserts}")
    totals = [snapshot["summary"] for snapshot in metadata(forage)["snapshots"]]
    rewritten = sum(int(each["added-records"]) for each in totals if each["operation"] == "replace")
    assert 0 < rewritten <= commits * math.log2(commits)
    assert max(int(each["total-data-files"]) for each in totals) <= 8 + math.log2(commits)
    assert ids(sql) == list(range(commits))


def test_a_table_applies_its_deletes_once_they_are_many(sql, forage):
    sql(f"CREATE TABLE t STORED BY ICEBERG AS {numbers(0, 20_000)}; DELETE FROM t WHERE id < 1500")
    assert file_counts(forage) == (1, 1)
    sql("DELETE FROM t WHERE id < 3000")
    assert file_counts(forage) == (1, 0) and ids(sql) == list(range(3000, 20_000))


@pytest.mark.parametrize(("kind", "properties"), [("EXTERNAL", ""), ("", NO_TIDYING)])
def test_other_tables_are_compacted_only_on_request(sql, forage, kind, properties):
    inserts = ";".join(f"INSERT INTO t VALUES ({i})" for i in range(9))
    sql(f"CREATE {kind} TABLE t (id INT) STORED BY ICEBERG {properties}; {inserts}")
    assert file_counts(forage) == (9, 0)
    forage.run("compact", "t")
    assert file_counts(forage) == (1, 0)


def test_a_failure_to_tidy_does_not_fail_the_statement(sql, forage):
    inserts = ";".join(f"INSERT INTO t VALUES ({i})" for i in range(7))
    sql(f"CREATE TABLE t (id INT) STORED BY ICEBERG; {inserts}")
    file = next(sql.warehouse.glob("t/data/*/*.parquet"))
    away = file.rename(sql.work / "away")
    result = sql.command("-e", "INSERT INTO t VALUES (7)", code=0)
    assert "the commit stands, but default.t could not be tidied" in result.stderr
    away.rename(file)
    assert ids(sql) == list(range(8)) and forage.leftovers() == []


@pytest.mark.slow
def test_random_changes_beside_a_compactor_lose_no_row(sql, forage):
    sql(
        f"""CREATE TABLE t (id INT) PARTITIONED BY SPEC (bucket(2, id)) STORED BY ICEBERG;
            INSERT INTO t {numbers(0, 100)}"""
    )
    chance, model, script = random.Random(18), set(range(100)), []
    for first in range(100, 400, 10):
        gone = chance.sample(sorted(model), 4)
        model = (model | set(range(first, first + 10))) - set(gone)
        script += [f"INSERT INTO t {numbers(first, 10)}", f"DELETE FROM t WHERE id IN {(*gone,)}"]
    with sql.start("-S", "-e", ";".join(script)) as writer:
        while writer.poll() is None:
            sql(
                "OPTIMIZE TABLE t REWRITE DATA; ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1"
            )
            sql("ALTER TABLE t EXECUTE DELETE ORPHAN-FILES OLDER THAN ('2999-01-01 00:00:00')")
            time.sleep(0.2)
        messages = writer.stderr.read()
        assert writer.returncode == 0 and "Warning" not in messages, messages
    assert ids(sql) == sorted(model) == [row[0] for row in others_read(forage)]


@pytest.mark.release_only
@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_each_step_of_tidying_keeps_the_rows(sql, forage, fault):
    inserts = ";".join(f"INSERT INTO t VALUES ({i})" for i in range(7))
    sql(
        f"""CREATE TABLE t (id INT) STORED BY ICEBERG; {inserts};
            ALTER TABLE t SET TBLPROPERTIES ('history.expire.max-snapshot-age-ms'='0')"""
    )
    before, after = list(range(7)), list(range(8))
    allowed = {0: [after], 1: [before], 3: [before, after], -signal.SIGKILL: [before, after]}
    for result in faulty_runs(forage, fault, ("sql", "-e", "INSERT INTO t VALUES (7)")):
        assert ids(sql) in allowed[result.returncode], result.stderr
        assert all(file.exists() for file in needed_files(forage))
        assert forage.leftovers() == []
