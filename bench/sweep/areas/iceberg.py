"""Iceberg tables, beside DuckDB on plain Parquet."""

from collections.abc import Iterator
from functools import partial

from measure import Measurement

from sweep.lab import Case, Lab

BY_DAY = "PARTITIONED BY SPEC (day)"
DELETED = "DELETE FROM {t} WHERE id % 10 = 3"
QUERIES = {
    "count": "SELECT count(*) FROM {t}",
    "one row by its key": "SELECT id, note FROM {t} WHERE id = 1234",
    "one day": "SELECT count(*), sum(amount) FROM {t} WHERE day = DATE '2024-03-05'",
    "group by": "SELECT status, count(*), sum(amount) FROM {t} GROUP BY status",
}
# Each beside the rows that any engine must write for it: positions, and the changed rows.
POSITIONS = "filename, file_row_number"
CHANGES = {
    "DELETE of a tenth": (DELETED, POSITIONS, "id % 10 = 3"),
    "DELETE of one row": ("DELETE FROM {t} WHERE id = 1234", POSITIONS, "id = 1234"),
    "UPDATE of a tenth": (
        "UPDATE {t} SET amount = amount + 1 WHERE id % 10 = 3",
        f"*, {POSITIONS}",
        "id % 10 = 3",
    ),
    "UPDATE of every row": ("UPDATE {t} SET status = 'sent'", f"*, {POSITIONS}", "true"),
    "MERGE of a tenth": (
        """MERGE INTO {t} t USING (SELECT id FROM orders WHERE id % 10 = 3) s ON t.id = s.id
           WHEN MATCHED THEN UPDATE SET status = 'merged'""",
        f"*, {POSITIONS}",
        "id IN (SELECT id FROM orders WHERE id % 10 = 3)",
    ),
}


def create(lab: Lab, name: str, spec: str = "") -> Measurement:
    return lab.sql(f"CREATE TABLE {name} {spec} STORED BY ICEBERG AS SELECT * FROM orders")


def table(lab: Lab, spec: str = "", change: str = "") -> str:
    name = lab.new_name()
    create(lab, name, spec)
    if change:
        lab.sql(change.format(t=name))
    return name


def copy(lab: Lab, options: str = "") -> Measurement:
    return lab.duckdb(f"COPY orders TO '{lab.folder / lab.new_name()}' (FORMAT parquet {options})")


def query(lab: Lab, text: str, spec: str, change: str) -> Measurement:
    return lab.sql(text.format(t=lab.once(spec + change, lambda: table(lab, spec, change))))


def query_files(lab: Lab, text: str, spec: str, change: str) -> Measurement:
    """DuckDB reads the table's data files, or the same rows with a filter for those deleted."""
    if change:
        return lab.duckdb(text.format(t="(FROM orders WHERE id % 10 <> 3)"))
    folder = lab.warehouse / lab.once(spec, lambda: table(lab, spec)) / "data"
    files = f"read_parquet('{folder}/**/*.parquet', hive_partitioning = false)"
    return lab.duckdb(text.format(t=files))


def change(lab: Lab, text: str) -> Measurement:
    return lab.sql(text.format(t=table(lab)))


def copy_changed(lab: Lab, columns: str, condition: str) -> Measurement:
    rows = f"SELECT {columns} FROM read_parquet('{lab.warehouse}/orders/*') WHERE {condition}"
    return lab.duckdb(f"COPY ({rows}) TO '{lab.folder}/changed.parquet'")


def commits(lab: Lab, count: int) -> str:
    """A table with this many snapshots, each of one file."""
    name = lab.new_name()
    inserts = "".join(f"INSERT INTO {name} VALUES ({n}, 'row {n}');" for n in range(count))
    lab.sql(f"CREATE TABLE {name} (id INT, note STRING) STORED BY ICEBERG; {inserts}")
    return name


def after_commits(lab: Lab, text: str) -> Measurement:
    return lab.sql(text.format(t=lab.once("aged", lambda: commits(lab, 50 * lab.scale))))


def cases(lab: Lab) -> Iterator[Case]:
    yield Case("CTAS", lambda: create(lab, lab.new_name()), "DuckDB", partial(copy, lab))
    yield Case(
        "CTAS into 365 partitions",
        lambda: create(lab, lab.new_name(), BY_DAY),
        "DuckDB",
        partial(copy, lab, ", PARTITION_BY (day)"),
    )
    for shape, spec, made in [
        ("one file", "", ""),
        ("365 partitions", BY_DAY, ""),
        ("a tenth deleted", "", DELETED),
    ]:
        for name, text in QUERIES.items():
            works = (partial(each, lab, text, spec, made) for each in (query, query_files))
            yield Case(f"{name}, {shape}", next(works), "DuckDB", next(works), same_output=True)
    for name, (text, *changed) in CHANGES.items():
        yield Case(name, partial(change, lab, text), "DuckDB", partial(copy_changed, lab, *changed))
    yield Case(
        "applying deletes",
        lambda: lab.sql(f"OPTIMIZE TABLE {table(lab, '', DELETED)} REWRITE DATA"),
        "DuckDB",
        partial(copy, lab),
    )
    for name, text in {
        "a query": "SELECT count(*), max(note) FROM {t}",
        "an INSERT": "INSERT INTO {t} VALUES (0, 'more')",
        "the list of snapshots": "SELECT count(*) FROM default.{t}.snapshots",
        "compaction": "ALTER TABLE {t} CONCATENATE",
        "expiry": "ALTER TABLE {t} EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1",
    }.items():
        yield Case(f"{name} after many commits", partial(after_commits, lab, text))
