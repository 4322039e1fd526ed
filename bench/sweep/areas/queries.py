"""Everyday queries of one table."""

from collections.abc import Iterator

from sweep.lab import Case, Lab

QUERIES = {
    "count": "SELECT count(*) FROM orders",
    "one row by its key": "SELECT id, note FROM orders WHERE id = 1234",
    "few groups": "SELECT status, count(*), sum(amount) FROM orders GROUP BY status",
    "many groups": "SELECT count(*) FROM (SELECT note, max(id) AS m FROM orders GROUP BY note) t WHERE m > 5",
    "rollup": "SELECT region, status, count(*) FROM orders GROUP BY ROLLUP (region, status)",
    "distinct counts": "SELECT count(DISTINCT customer), count(DISTINCT note) FROM orders",
    "top ten": "SELECT id, amount FROM orders ORDER BY amount DESC, id LIMIT 10",
    "printing every row": "SELECT id, status, amount, note, day, created FROM orders",
    "printing every row, sorted": "SELECT id, note FROM orders ORDER BY note, id",
}


def cases(lab: Lab) -> Iterator[Case]:
    for name, text in QUERIES.items():
        yield lab.query(name, text)
