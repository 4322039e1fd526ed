"""What the tests of UPDATE, DELETE and MERGE share."""

import re

FOLDER_FORMATS = {
    "text": "STORED AS TEXTFILE",
    "parquet": "STORED AS PARQUET",
    "orc": "STORED AS ORC",
    "json": "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'",
}
STORAGES = FOLDER_FORMATS | {"iceberg": "STORED BY ICEBERG"}


def create(storage, is_partitioned=True):
    """The table t, with four rows in two partitions."""
    columns = "n INT) PARTITIONED BY (p STRING" if is_partitioned else "n INT, p STRING"
    return f"""CREATE TABLE t (id INT, v STRING, {columns}) {STORAGES[storage]};
               INSERT INTO t VALUES (1, 'a', 10, 'x'), (2, 'b', 20, 'x'), (3, 'c', NULL, 'y'), (4, NULL, 40, 'y')"""


def rows(sql, table="t"):
    return [line.replace("\t", " ") for line in sql.lines(f"SELECT * FROM {table} ORDER BY 1")]


def report(sql, statement):
    """What the last statement says that it did, up to the table's name."""
    last = sql.command("-e", statement, code=0).stderr.splitlines()[-1]
    return re.sub(r" in \S+.*", "", last)
