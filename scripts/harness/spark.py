"""A local Spark with Hive support, whose files all lie in one folder."""

import os
import sys
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession


def start_spark(
    folder: Path,
    time_zone: str = "UTC",
    cores: str = "1",
    memory: str = "1g",
    jar: str = "",
    metastore_url: str = "",
    settings: dict[str, str] | None = None,
) -> Any:
    """Once in a process: the JVM takes its zone when it starts."""
    os.environ["JAVA_HOME"] = str(Path(sys.prefix) / "lib/jvm")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["TZ"] = time_zone
    java_options = f"-Duser.timezone={time_zone} -Dderby.stream.error.file={folder}/derby.log"
    defaults = {
        "spark.driver.memory": memory,
        "spark.driver.extraJavaOptions": java_options + " -Dfile.encoding=UTF-8",
        "spark.driver.extraClassPath": jar,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.hadoop.hive.exec.scratchdir": str(folder / "scratch"),
        "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
        "spark.hadoop.hive.metastore.uris": metastore_url,
        "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    }
    builder = SparkSession.builder.master(f"local[{cores}]").config(map=defaults | (settings or {}))
    return builder.enableHiveSupport().getOrCreate()
