"""peers.py NAME SOURCE FOLDER: does one peer's work in FOLDER, and prints its seconds."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow
import pyarrow.compute
import pyarrow.dataset

from harness.spark import start_spark

Job = Callable[[], object]


def connectorx_job(url: str, folder: Path) -> Job:
    import connectorx

    def job() -> None:
        server, table = url.rsplit("/", 1)
        rows = connectorx.read_sql(server, f"SELECT * FROM {table}", return_type="arrow")
        time_column = rows["srun_uptime"]
        year, month = pyarrow.compute.year(time_column), pyarrow.compute.month(time_column)
        rows = rows.append_column(
            "up_mouth", pyarrow.compute.add(pyarrow.compute.multiply(year, 100), month)
        )
        pyarrow.dataset.write_dataset(
            rows,
            folder,
            format="parquet",
            partitioning=["up_mouth"],
            partitioning_flavor="hive",
            min_rows_per_group=100_000,
        )

    return job


def spark_jdbc_job(url: str, folder: Path) -> Job:
    spark = start_spark(
        folder, cores="*", memory="4g", jar="/usr/share/java/mariadb-java-client.jar"
    )
    address = urlsplit(url)
    _, database, table = address.path.split("/")
    rows = spark.read.jdbc(
        f"jdbc:mysql://{address.hostname}:{address.port}/{database}",
        table,
        properties={"user": "root", "driver": "org.mariadb.jdbc.Driver", "fetchsize": "10000"},
    ).selectExpr("*", "date_format(srun_uptime, 'yyyyMM') AS up_mouth")
    return lambda: rows.write.partitionBy("up_mouth").parquet(str(folder / "out"))


def spark_sql_job(script: str, folder: Path) -> Job:
    """Times the script's last statement."""
    spark = start_spark(folder, cores="*", memory="4g")
    *preparation, timed = script.split(";")
    for statement in preparation:
        spark.sql(statement)
    return lambda: spark.sql(timed).collect()


def main() -> None:
    jobs = {"connectorx": connectorx_job, "spark-jdbc": spark_jdbc_job, "spark-sql": spark_sql_job}
    job = jobs[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
