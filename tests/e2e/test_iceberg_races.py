"""forage and Spark write one table at the same time, through each catalog."""

import threading
from concurrent.futures import ThreadPoolExecutor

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
