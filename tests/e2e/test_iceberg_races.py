"""forage and Spark write one table at the same time, through each catalog."""

import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from harness.iceberg_spark import SparkError
from harness.metastore import Metastore

pytestmark = pytest.mark.slow
ROUNDS = 12


@pytest.fixture(params=["sql", "metastore", "rest"])
def rival(request, iceberg_spark, forage, sql, tmp_path):
    """Spark, on the catalog that forage uses."""
    if request.param == "sql":
        yield request.getfixturevalue("spark")
    elif request.param == "rest":
        forage.env["FORAGE_CATALOG"] = request.getfixturevalue("rest_catalog").url
        yield iceberg_spark.rest(forage.env["FORAGE_CATALOG"])
    else:
        with Metastore(tmp_path / "metastore", has_locks=True) as server:
            forage.env["FORAGE_CATALOG"] = server.url
            yield iceberg_spark.metastore(server.url)


def test_no_commit_is_lost_or_doubled(sql, rival):
    """Each side appends rows of its own, and adds to one shared counter."""
    sql("""CREATE TABLE race (id INT, n INT) STORED BY ICEBERG
           TBLPROPERTIES ('commit.retry.num-retries'='30', 'commit.retry.max-wait-ms'='300');
           INSERT INTO race VALUES (0, 0)""")
    spark_is_done = threading.Event()
    ids, increments = [0], []

    def by_spark():
        try:
            for round in range(1, ROUNDS + 1):
                rival(f"INSERT INTO race VALUES ({-round}, 0)")
                ids.append(-round)
                try:
                    rival("UPDATE race SET n = n + 1 WHERE id = 0")
                    increments.append("spark")
                except SparkError as error:
                    assert "ValidationException" in str(error) or "conflicting" in str(error)
        finally:
            spark_is_done.set()

    with ThreadPoolExecutor() as pool:
        spark_run = pool.submit(by_spark)
        for round in range(1, 20 * ROUNDS):
            sql(f"INSERT INTO race VALUES ({round}, 0)")
            ids.append(round)
            if round % 3 == 0:
                sql("UPDATE race SET n = n + 1 WHERE id = 0")
                increments.append("forage")
            if round >= ROUNDS and spark_is_done.is_set():
                break
        spark_run.result()
    expected = [(id, len(increments) if id == 0 else 0) for id in sorted(ids)]
    assert rival("SELECT * FROM race ORDER BY id") == expected
    assert sql.lines("SELECT * FROM race ORDER BY id") == [f"{id}\t{n}" for id, n in expected]

    rival(
        "CREATE TABLE theirs (id INT, at TIMESTAMP) USING iceberg",
        "INSERT INTO theirs VALUES (1, NULL)",
    )
    sql("INSERT INTO theirs VALUES (2, NULL); ALTER TABLE theirs RENAME TO renamed")
    assert rival("INSERT INTO renamed VALUES (3, NULL)", "SELECT sum(id) FROM renamed") == [(6,)]


def test_compactions_bring_no_deleted_row_back(sql, forage, rival):
    """Each side deletes rows of its own, and rewrites the files in which the other deletes."""
    sql("""CREATE TABLE sweep (id INT) STORED BY ICEBERG;
           INSERT INTO sweep SELECT pos FROM (SELECT posexplode(split(space(999), ' '))) numbers""")
    left = set(range(1000))
    rewrite = (
        "CALL system.rewrite_data_files(table => 'sweep', options => map('rewrite-all', 'true'))"
    )

    def spark_commits(statement):
        try:
            rival(statement)
        except SparkError as error:
            assert re.search("ValidationException|CommitFailedException|Cannot commit", str(error))
            return False
        return True

    def forage_commits(statement):
        result = forage.run("sql", "-e", statement, code=None)
        assert result.returncode == 0 or "meanwhile" in result.stderr, result.stderr
        return result.returncode == 0

    def by_spark():
        for id in range(ROUNDS):
            if spark_commits(f"DELETE FROM sweep WHERE id = {id}"):
                left.remove(id)
            spark_commits(rewrite)

    with ThreadPoolExecutor() as pool:
        spark_run = pool.submit(by_spark)
        pauses = random.Random(1)
        for id in range(ROUNDS, 1000):
            if forage_commits(f"DELETE FROM sweep WHERE id = {id}"):
                left.remove(id)
            if id % 3 == 0:
                forage_commits("ALTER TABLE sweep COMPACT 'major'")
            # Spark is far slower, and would otherwise lose every race.
            if wait([spark_run], timeout=pauses.expovariate(1)).done:
                break
        spark_run.result()
    assert rival("SELECT id FROM sweep ORDER BY id") == [(id,) for id in sorted(left)]
    assert sql.lines("SELECT id FROM sweep ORDER BY id") == [str(id) for id in sorted(left)]
