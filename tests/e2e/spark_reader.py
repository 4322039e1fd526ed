"""spark_reader.py ZONE FOLDER PROGRAM: Spark with default settings, on forage's Metastore.

Its input is a pickle of statements for Spark or forage to run, tables and paths. It then reads the
tables and the paths into FOLDER/rows.pickle.
"""

import os
import pickle
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

from harness.spark import start_spark


def read(frame):
    # As Spark shows them: collecting times would pass them through Python's own zone rules.
    times = {
        "date": date.fromisoformat,
        "timestamp": datetime.fromisoformat,
        "timestamp_ntz": datetime.fromisoformat,
    }
    shown = [frame[c].cast("string") if kind in times else frame[c] for c, kind in frame.dtypes]
    restore = times | {"binary": bytes}
    return [
        tuple(
            restore[kind](value) if kind in restore and value is not None else value
            for value, (_, kind) in zip(row, frame.dtypes, strict=True)
        )
        for row in sorted(frame.select(shown).collect(), key=lambda row: row[0])
    ]


def main():
    zone, folder, program = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    statements, tables, paths = pickle.load(sys.stdin.buffer)
    spark = start_spark(folder, zone, metastore_url=os.environ["FORAGE_CATALOG"])
    for runner, statement in statements:
        if runner == "spark":
            spark.sql(statement)
        else:
            subprocess.run([program, "sql", "-S", "-e", statement], check=True)
    rows = {(path, "native"): read(spark.read.parquet(path)) for path in paths}
    for reader, native in [("native", "true"), ("hive", "false")]:
        spark.conf.set("spark.sql.hive.convertMetastoreParquet", native)
        spark.conf.set("spark.sql.hive.convertMetastoreOrc", native)
        for name in tables:
            spark.catalog.refreshTable(name)
            rows[name, reader] = read(spark.table(name))
    (folder / "rows.pickle").write_bytes(pickle.dumps(rows))


if __name__ == "__main__":
    main()
