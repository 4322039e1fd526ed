"""Random statements, schema changes, compactions and kills, on a table and on a simple model."""

import copy
import os
import random
import re
from decimal import Decimal

import pytest
from iceberg_support import metadata_location

from harness.iceberg_readers import duckdb_rows, pyiceberg_rows

WIDER = {"INT": "BIGINT", "FLOAT": "DOUBLE", "DECIMAL(6,1)": "DECIMAL(20,1)"}
SPECS = ["", "p", "bucket(3, id)", "truncate(20, id), p", "truncate(1, p)"]
PARTITIONS = ["a", "ab", "b", "", None]


def literal(value):
    return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else str(value)


def shown(row):
    return "\t".join("NULL" if value is None else str(value) for value in row)


class Model:
    """Each step changes the model, and returns the statement that does the same to the table."""

    def __init__(self):
        self.columns = {"id": "INT", "p": "STRING", "c0": "INT"}
        self.rows = []
        self.spec = "p"

    def value(self, rng, name):
        kind = self.columns[name]
        if name == "p":
            return rng.choice(PARTITIONS)
        if rng.random() < 0.15:
            return None
        number = rng.randrange(-50, 50)
        if kind == "STRING":
            return f"{'long ' * 4}{number}"
        if kind.startswith("DECIMAL"):
            return Decimal(number) + Decimal("0.5")
        return number + 0.5 if kind in ("FLOAT", "DOUBLE") else number << (33 * (kind == "BIGINT"))

    def new_rows(self, rng, ids):
        return [{n: i if n == "id" else self.value(rng, n) for n in self.columns} for i in ids]

    def select(self, rows):
        def cells(row):
            return ", ".join(
                f"CAST({literal(row[n])} AS {t}) AS {n}" for n, t in self.columns.items()
            )

        return " UNION ALL ".join(f"SELECT {cells(row)}" for row in rows)

    def condition(self, rng):
        name = rng.choice(list(self.columns))
        value = rng.choice(self.rows)[name] if self.rows else None
        if value is None:
            return f"{name} IS NULL", lambda row: row[name] is None
        sign, test = rng.choice([("=", value.__eq__), ("<=", value.__ge__), (">", value.__lt__)])
        return (
            f"{name} {sign} {literal(value)}",
            lambda row: row[name] is not None and test(row[name]),
        )

    def free_columns(self):
        return list(self.columns)[2:]

    def insert(self, rng):
        rows = self.new_rows(rng, rng.choices(range(100), k=rng.randint(1, 12)))
        self.rows += rows
        return f"INSERT INTO t {self.select(rows)}"

    def delete(self, rng):
        where, holds = self.condition(rng)
        self.rows = [row for row in self.rows if not (holds(row) and row["id"] % 2 == 0)]
        return f"DELETE FROM t WHERE {where} AND id % 2 = 0"

    def update(self, rng):
        where, holds = self.condition(rng)
        name = rng.choice(list(self.columns)[1:])
        value = self.value(rng, name)
        for row in filter(holds, self.rows):
            row[name] = value
        return f"UPDATE t SET {name} = {literal(value)} WHERE {where}"

    def merge(self, rng):
        source = {row["id"]: row for row in self.new_rows(rng, rng.sample(range(100), 8))}
        known = {row["id"] for row in self.rows}
        self.rows = [
            dict(source.get(row["id"], row))
            for row in self.rows
            if row["id"] not in source or row["id"] % 3
        ] + [row for key, row in source.items() if key not in known]
        return f"""MERGE INTO t USING ({self.select(source.values())}) s ON t.id = s.id
                   WHEN MATCHED AND s.id % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET *
                   WHEN NOT MATCHED THEN INSERT *"""

    def drop_partition(self, rng):
        value = rng.choice(["a", "b"])
        self.rows = [row for row in self.rows if row["p"] != value]
        if "p" in self.spec.split(", "):
            return f"ALTER TABLE t DROP PARTITION (p='{value}')"
        return f"DELETE FROM t WHERE p = '{value}'"

    def add_column(self, rng):
        name = rng.choice(
            [f"c{i}" for i in range(len(self.columns)) if f"c{i}" not in self.columns]
        )
        self.columns[name] = rng.choice([*WIDER, "STRING"])
        for row in self.rows:
            row[name] = None
        return f"ALTER TABLE t ADD COLUMNS ({name} {self.columns[name]})"

    def change_column(self, rng):
        if not self.free_columns():
            return self.add_column(rng)
        old = rng.choice(self.free_columns())
        if rng.random() < 0.3:
            for holder in (self.columns, *self.rows):
                del holder[old]
            return f"ALTER TABLE t DROP COLUMN {old}"
        new = rng.choice([old, *(f"c{i}" for i in range(6) if f"c{i}" not in self.columns)])
        kind = WIDER.get(self.columns[old], self.columns[old])
        self.columns = dict((new, kind) if n == old else (n, t) for n, t in self.columns.items())
        for row in self.rows:
            row[new] = row.pop(old)
        return f"ALTER TABLE t CHANGE {old} {new} {kind}"

    def set_spec(self, rng):
        self.spec = rng.choice(SPECS)
        return f"ALTER TABLE t SET PARTITION SPEC ({self.spec})"

    def maintain(self, rng):
        return "ALTER TABLE t " + rng.choice(
            ["COMPACT 'major'", "CONCATENATE", "EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1"]
        )

    def step(self, rng):
        changes = [self.insert, self.delete, self.update, self.merge] * 3 + [self.maintain] * 2
        others = [self.drop_partition, self.add_column, self.change_column, self.change_column]
        return rng.choice([*changes, *others, self.set_spec])(rng)

    def shown_rows(self, holds=lambda row: True):
        return sorted(shown(row[n] for n in self.columns) for row in self.rows if holds(row))

    def lines(self):
        columns = (f"{name} {kind.lower()}" for name, kind in self.columns.items())
        return [*self.shown_rows(), *columns, self.spec]


def table_lines(sql, forage):
    described = forage.json("describe", "t")
    rows = sorted(sql("SELECT * FROM t").splitlines())
    assert described["rows"] == len(rows)
    columns = [f"{column['name']} {column['type']}" for column in described["columns"]]
    return [*rows, *columns, described.get("partitioned_by", "")]


def run_model(sql, forage, seed, steps):
    rng = random.Random(seed)
    model = Model()
    sql("CREATE TABLE t (id INT, p STRING, c0 INT) PARTITIONED BY SPEC (p) STORED BY ICEBERG")
    injector = str(forage.program.parent / "libfault_injector.so")
    for step in range(steps):
        before = copy.deepcopy(model)
        statement = model.step(rng)
        kill = {"LD_PRELOAD": injector, "FAULT": "kill", "FAULT_AT": str(rng.randrange(10, 110))}
        kill["FAULT_MARK"] = str(forage.folder / "struck")
        result = forage.run("sql", "-e", statement, code=None, env=kill if step % 3 == 2 else {})
        # A killed statement is known again by its text, though this one is meant as a new one.
        while unsettled := re.search(r"forage settle (\w+) --repeat", result.stderr):
            forage.run("settle", unsettled[1], "--repeat")
            result = forage.run("sql", "-e", statement, code=None)
        assert result.returncode in (0, -9), (statement, result.stderr)
        found = table_lines(sql, forage)
        if result.returncode != 0 and found == before.lines():
            model = before
        assert found == model.lines(), (step, statement)
        where, holds = model.condition(rng)
        chosen = sql(f"SELECT * FROM t WHERE {where}").splitlines()
        assert sorted(chosen) == model.shown_rows(holds), (step, where)
        if step % 10 == 9:
            location = metadata_location(forage, "t")
            expected = model.shown_rows()
            assert sorted(map(shown, pyiceberg_rows(location))) == expected, step
            assert sorted(map(shown, duckdb_rows(location))) == expected, step
    assert forage.leftovers() == []


@pytest.mark.release_only
def test_a_table_stays_equal_to_its_model(sql, forage):
    run_model(sql, forage, seed=0, steps=10)


@pytest.mark.slow
@pytest.mark.release_only
@pytest.mark.parametrize("seed", [int(seed) for seed in os.environ.get("SEEDS", "1 2 3").split()])
def test_for_longer(sql, forage, seed):
    run_model(sql, forage, seed, steps=150)
