"""A Java function over the imported rows: forage beside Spark."""

import os
import time
from functools import partial
from pathlib import Path

from imports import FORAGE, peer, source_url
from measure import Measurement, medians, print_ratios, run
from queries import DECLARED

from harness.function_jar import build_function_jar
from harness.java_server import java_home, spark_jars
from harness.mysql_server import MysqlServer

QUERY = "SELECT count(*) FROM {t} WHERE mask_address(srun_ip) LIKE '%7.*'"
BUILT_IN = "SELECT count(*) FROM {t} WHERE srun_ip RLIKE '7[.][^.]*$'"


def simple_udf(
    server: MysqlServer, rows: int, scratch: Path, rounds: int, with_spark: bool
) -> None:
    """forage's time includes starting Java."""
    jar = build_function_jar(Path(__file__).with_name("MaskAddress.java"), scratch / "mask.jar")
    create = f"CREATE TEMPORARY FUNCTION mask_address AS 'MaskAddress' USING JAR '{jar}'"
    home = scratch / "functions"
    os.environ["FORAGE_HOME"] = str(home)
    java = [f"FORAGE_JAVA_HOME={java_home('17')}", f"FORAGE_HIVE_HOME={spark_jars()}"]
    forage = partial(run, "env", *java, FORAGE, "sql", "-S", "-e")
    url = source_url(server, rows, days=1095)
    for file_format, stored_as in (("text", "TEXTFILE"), ("parquet", "PARQUET")):
        table = f"in_{file_format}"
        run(FORAGE, "import", url, table, "--format", file_format, "--quiet")
        results = medians({"forage": partial(forage, f"{create}; {QUERY.format(t=table)}")}, rounds)
        assert results["forage"].output == forage(BUILT_IN.format(t=table)).output
        if with_spark:
            source = f"""CREATE EXTERNAL TABLE t ({DECLARED}) STORED AS {stored_as}
                         LOCATION '{home}/fs/user/hive/warehouse/{table}'"""
            script = f"{source}; {create}; {QUERY.format(t='t')}"
            start = time.perf_counter()
            results["Spark, the query alone"] = peer("spark-sql", script, scratch)
            results["Spark, start to exit"] = Measurement(time.perf_counter() - start, None)
        print_ratios(f"A Java function of each row, {file_format}", results)
