"""spark_reader.py ZONE FOLDER: reads the tables pickled on its input into FOLDER/rows.pickle."""

import pickle
import sys
from datetime import datetime
from pathlib import Path

from harness.spark import start_spark

STORED_AS = {"text": "TEXTFILE", "parquet": "PARQUET", "orc": "ORC"}


def declare(spark, name, table):
    def listed(columns):
        return ", ".join(f"`{column['name']}` {column['type']}" for column in columns)

    partitioned = (
        table["partition_columns"] and f"PARTITIONED BY ({listed(table['partition_columns'])})"
    )
    spark.sql(f"""CREATE EXTERNAL TABLE {name} ({listed(table["columns"])}) {partitioned or ""}
                  STORED AS {STORED_AS[table["format"]]} LOCATION 'file:{table["path"]}'""")
    for key, value in table["serde_properties"].items():
        spark.sql(f"ALTER TABLE {name} SET SERDEPROPERTIES ({key!r} = {value!r})")
    if partitioned:
        spark.sql(f"MSCK REPAIR TABLE {name}")


def read(spark, name):
    frame = spark.table(name)
    # As Spark shows them: collecting timestamps would pass them through Python's own zone rules.
    shown = [
        frame[c].cast("string") if kind == "timestamp" else frame[c] for c, kind in frame.dtypes
    ]
    restore = {"timestamp": datetime.fromisoformat, "binary": bytes}
    return [
        tuple(
            restore[kind](value) if kind in restore and value is not None else value
            for value, (_, kind) in zip(row, frame.dtypes, strict=True)
        )
        for row in sorted(frame.select(shown).collect(), key=lambda row: row[0])
    ]


def main():
    zone, folder = sys.argv[1], Path(sys.argv[2])
    spark = start_spark(folder, zone)
    rows = {}
    for name, table in pickle.load(sys.stdin.buffer).items():
        declare(spark, name, table)
        for reader, native in [("hive", "false"), ("native", "true")]:
            spark.conf.set("spark.sql.hive.convertMetastoreParquet", native)
            spark.conf.set("spark.sql.hive.convertMetastoreOrc", native)
            # The one setting that docs/types.md asks of Spark's own reader outside UTC.
            spark.conf.set(
                "spark.sql.parquet.int96TimestampConversion",
                str(native == "true" and zone != "UTC"),
            )
            spark.catalog.refreshTable(name)
            rows[name, reader] = read(spark, name)
    (folder / "rows.pickle").write_bytes(pickle.dumps(rows))


if __name__ == "__main__":
    main()
