"""Joins, subqueries and set operations, and the partitions that they prune."""

from collections.abc import Iterator
from functools import partial

from measure import Measurement

from sweep.lab import Case, Lab

TABLES = {
    "days": """SELECT DATE '2020-01-01' + i::INT AS day, i // 7 AS week, i % 30 = 0 AS is_holiday
               FROM range(3650) t(i)""",
    "customers": """SELECT i::INT AS customer, draw(i, 1, 100)::INT AS city, md5(i::VARCHAR) AS name
                    FROM range(50000) t(i)""",
}

SHAPES = {
    "star join": """SELECT city, sum(amount) FROM orders JOIN customers USING (customer)
                    JOIN days USING (day) WHERE week < 230 GROUP BY city""",
    "self join": "SELECT count(*), max(b.note) FROM orders a JOIN orders b ON a.id = b.id + 1",
    "full join": """SELECT count(*), count(name) FROM orders o
                    FULL JOIN customers c ON o.id = c.customer * 7""",
    "range join": """SELECT count(*) FROM orders o JOIN days d
                     ON o.day > d.day AND d.is_holiday AND d.week > 240""",
    "NOT IN": """SELECT count(*) FROM orders
                 WHERE customer NOT IN (SELECT customer FROM customers WHERE city < 50)""",
    "correlated subquery": """SELECT count(*) FROM orders o
                              WHERE id = (SELECT max(id) FROM orders p WHERE p.customer = o.customer)""",
    "the same subquery twice": """SELECT count(*) FROM
        (SELECT customer, sum(amount) AS total FROM orders GROUP BY customer) a JOIN
        (SELECT customer, sum(amount) AS total FROM orders GROUP BY customer) b ON a.total = b.total""",
    **{
        operator: f"""SELECT count(*) FROM (SELECT customer, status FROM orders WHERE region < 30
                      {operator} SELECT customer, status FROM orders WHERE region > 20) t"""
        for operator in ("UNION", "INTERSECT", "EXCEPT ALL")
    },
}

# What follows FROM. Each runs on the orders partitioned by day, beside DuckDB on one Parquet file.
PRUNED = {
    "a join to holidays": "{t} o JOIN days d ON o.day = d.day WHERE d.is_holiday",
    "a join that prunes nothing": "{t} o JOIN days d ON o.day = d.day",
    "the latest day": "{t} WHERE day = (SELECT max(day) FROM {t})",
    "IN a subquery": "{t} WHERE day IN (SELECT day FROM days WHERE week = 220)",
    "a union under a join": """(SELECT * FROM {t} WHERE region = 1 UNION ALL SELECT * FROM {t} WHERE region = 2) o
                               JOIN days d ON o.day = d.day WHERE d.week = 220""",
}
LAYOUTS = {"ORC": "STORED AS ORC", "Parquet": "STORED AS PARQUET", "Iceberg": "STORED BY ICEBERG"}


def by_day(lab: Lab, layout: str, hiveql: str) -> Measurement:
    table = f"by_day_{layout.lower()}"
    script = f"""CREATE TABLE {table} (id bigint, region int, amount decimal(10, 2))
                   PARTITIONED BY (day date) {LAYOUTS[layout]};
                 INSERT INTO {table} PARTITION (day) SELECT id, region, amount, day FROM orders"""
    lab.once(table, partial(lab.sql, script))
    return lab.sql(hiveql.format(t=table))


def cases(lab: Lab) -> Iterator[Case]:
    for name, select in TABLES.items():
        lab.declare(name, select)
    for name, text in SHAPES.items():
        yield lab.query(name, text)
    for name, source in PRUNED.items():
        text = f"SELECT count(*), sum(amount) FROM {source}"
        peer = partial(lab.duckdb, text.format(t="orders"))
        for layout in LAYOUTS:
            yield Case(
                f"{name}, {layout}", partial(by_day, lab, layout, text), "DuckDB", peer, True
            )
