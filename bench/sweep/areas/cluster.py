"""Kafka, HBase's files, HDFS, S3 and a Metastore."""

from collections.abc import Callable, Iterator
from functools import partial

import kafka
from measure import Measurement

from harness.hdfs import Hdfs
from harness.kafka import KafkaBroker, Topic
from harness.metastore import Metastore
from harness.s3 import S3Server
from sweep.lab import Case, Lab

STATEMENTS = {
    "CTAS": "CREATE TABLE {new} STORED AS PARQUET AS SELECT * FROM {t}",
    "an INSERT into 50 partitions": """CREATE TABLE {new} (id BIGINT, note STRING) PARTITIONED BY (region INT) STORED AS ORC;
        INSERT INTO {new} PARTITION (region) SELECT id, note, region FROM {t}""",
    "group by": "SELECT status, count(*), sum(amount) FROM {t} GROUP BY status",
    "one row by its key": "SELECT id, note FROM {t} WHERE id = 1234",
}


def on_hdfs(lab: Lab) -> dict[str, str]:
    hdfs = lab.servers.shared("hdfs", lambda: Hdfs(lab.servers.folder / "hdfs"))
    return {"FORAGE_FILESYSTEM": hdfs.url()}


def on_s3(lab: Lab) -> dict[str, str]:
    s3 = lab.servers.shared("s3", lambda: S3Server(lab.servers.folder / "s3"))
    return {"FORAGE_FILESYSTEM": s3.url()} | s3.env


def in_metastore(lab: Lab) -> dict[str, str]:
    store = lab.servers.shared("metastore", lambda: Metastore(lab.servers.folder / "metastore"))
    return {"FORAGE_CATALOG": store.url}


def statement(lab: Lab, place: Callable[[Lab], dict[str, str]] | None, text: str) -> Measurement:
    """With no place, it runs on the local disk."""
    name = place.__name__ if place else "local"
    variables = {"FORAGE_HOME": str(lab.folder / name)} | (place(lab) if place else {})
    table = f"{name}_{lab.scale}"
    lab.once(table, lambda: lab.forage("import", lab.file("orders"), table, "-q", **variables))
    return lab.sql(text.format(t=table, new=f"{table}_{lab.new_name()}"), **variables)


def topic(lab: Lab) -> str:
    broker = lab.servers.shared("kafka", lambda: KafkaBroker(lab.servers.folder / "kafka"))
    made = Topic(broker.address, f"clicks{lab.scale}", kafka.PARTITIONS)
    made.send(kafka.clicks(lab.rows // 2, lab.seed))
    lab.forage("import", made.url, lab.new_name(), "-q")  # Warms the broker.
    return made.url


def hfiles(lab: Lab, key: str) -> Measurement:
    lab.make_tables("orders")
    flags = ["--key", key, "--regions", "5", "--compression=snappy", "-q"]
    return lab.forage("export", "orders", "--hfiles", lab.folder / lab.new_name(), *flags)


def sort(lab: Lab, key: str) -> Measurement:
    return lab.duckdb(f"COPY (FROM orders ORDER BY {key}) TO '{lab.folder}/sorted.parquet'")


def cases(lab: Lab) -> Iterator[Case]:
    for where, place in {"HDFS": on_hdfs, "S3": on_s3, "a Metastore": in_metastore}.items():
        for name, text in STATEMENTS.items():
            works = [partial(statement, lab, each, text) for each in (place, None)]
            yield Case(f"{name}, with {where}", works[0], "forage alone", works[1], True)
    url = partial(lab.once, "topic", partial(topic, lab))
    yield Case(
        "importing a topic",
        lambda: lab.forage("import", url(), lab.new_name(), "-q"),
        "a bare consumer",
        lambda: kafka.bare_consumer(url(), lab.rows // 2),
    )
    key = "concat(note, id)"
    yield Case("HBase's files", partial(hfiles, lab, key), "DuckDB's sort", partial(sort, lab, key))
