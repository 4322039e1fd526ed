"""Scripts of small statements, and queries under a low memory_limit."""

from collections.abc import Iterator
from functools import partial

from measure import Measurement

from sweep.lab import ORDERS, Case, Lab

LIMIT_MB = 256

SMALL = {
    "constants": "SELECT {n} + 1",
    "functions of constants": "SELECT upper(concat('a', '{n}')), length('{n}')",
    "sums of a small table": "SELECT count(*), sum(amount) FROM few WHERE id > {n}",
    "joins of small tables": "SELECT count(*) FROM few a JOIN few b ON a.id = b.region + {n}",
}

LIMITED = {
    "a sort": "SELECT id, note FROM orders ORDER BY note, id",
    "a large join": "SELECT count(*) FROM orders a JOIN orders b ON a.note = b.note",
    "a percentile": "SELECT percentile(id, 0.5) FROM orders",
    "long values": "SELECT sum(length(repeat(note, 10000))) FROM orders WHERE id < 2048",
    "a sort of wide rows": "CREATE TABLE {new} AS SELECT id, repeat(note, 30000) AS body FROM orders WHERE id < 600 ORDER BY id DESC",
    "many partitions": "CREATE TABLE {new} PARTITIONED BY (day) STORED AS PARQUET AS SELECT id, note, day FROM orders",
}


def limited(lab: Lab, text: str) -> Measurement:
    return lab.sql(text.format(new=lab.new_name()), FORAGE_MEMORY_LIMIT=f"{LIMIT_MB}MB")


def cases(lab: Lab) -> Iterator[Case]:
    lab.declare("few", ORDERS.format(rows=100))
    count = 50 * lab.scale
    for name, text in SMALL.items():
        yield lab.query(name, ";\n".join(text.format(n=n) for n in range(count)))
    settings = "SET x = 1; USE default;\n" * count
    yield lab.query("SET and USE", settings, "SET VARIABLE x = 1; USE memory;\n" * count)
    for name, text in LIMITED.items():
        yield Case(
            f"{name} in {LIMIT_MB}MB",
            partial(limited, lab, text),
            peak_bytes_max=(LIMIT_MB << 20) * 6 // 5,
        )
