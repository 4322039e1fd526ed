"""TPC-DS and TPC-H, beside the DuckDB program on plain Parquet files.

The rows and the queries come from DuckDB's extensions at run time. The rows are kept for later runs.
"""

import argparse
import json
import math
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from imports import FORAGE
from measure import Measurement, medians, print_table, run
from programs import duckdb_program

from harness import ROOT

GENERATORS = {"tpcds": "dsdgen", "tpch": "dbgen"}
HIVE_TYPES = {"VARCHAR": "string", "INTEGER": "int"}
# hive-testbench partitions these tables by these columns.
DAY_COLUMNS = {
    "store_sales": "ss_sold_date_sk",
    "store_returns": "sr_returned_date_sk",
    "catalog_sales": "cs_sold_date_sk",
    "catalog_returns": "cr_returned_date_sk",
    "web_sales": "ws_sold_date_sk",
    "web_returns": "wr_returned_date_sk",
}
# What makes a query's text HiveQL.
REWRITES = [(r'"([^"]*)"', r"`\1`"), (r"(\w+\.d_date) \+ (\d+)", r"date_add(\1, \2)")]
WORST_SHOWN = 5


@dataclass(frozen=True)
class Layout:
    title: str
    suite: str
    file_format: str
    is_partitioned: bool = False

    @property
    def database(self) -> str:
        return f"tpc_{self.file_format}"


LAYOUTS = {
    "tpcds-orc": Layout("TPC-DS, ORC by day", "tpcds", "orc", is_partitioned=True),
    "tpcds-parquet": Layout("TPC-DS, Parquet", "tpcds", "parquet"),
    "tpch-parquet": Layout("TPC-H, Parquet", "tpch", "parquet"),
}


def generate(suite: str, scale: float, folder: Path) -> None:
    """Writes a folder of rows for each table, and then suite.json with the columns and queries."""
    wheels = subprocess.check_output([ROOT / "scripts/wheels", "tpc"], text=True).strip()
    sys.path.append(wheels)
    import duckdb

    with duckdb.connect() as connection:
        (extension,) = Path(wheels).glob(f"duckdb_extension_{suite}/extensions/*/*")
        connection.load_extension(str(extension))
        connection.execute(f"CALL {GENERATORS[suite]}(sf = {scale})")
        tables = {}
        for (table,) in connection.execute("SHOW TABLES").fetchall():
            tables[table] = dict(
                row[:2] for row in connection.execute(f"DESCRIBE {table}").fetchall()
            )
            (folder / table).mkdir(parents=True, exist_ok=True)
            connection.execute(f"COPY {table} TO '{folder / table}/rows.parquet'")
        queries = dict(connection.execute(f"FROM {suite}_queries()").fetchall())
    (folder / "suite.json").write_text(json.dumps({"tables": tables, "queries": queries}))


class Suite:
    def __init__(self, name: str, scale: float, data: Path) -> None:
        self.folder = data / f"{name}-{scale:g}"
        if not (self.folder / "suite.json").exists():
            generate(name, scale, self.folder)
        described = json.loads((self.folder / "suite.json").read_text())
        self.tables: dict[str, dict[str, str]] = described["tables"]
        self.queries: dict[str, str] = described["queries"]
        self.home = self.folder / "home"

    def forage(self, *arguments: str) -> Measurement:
        return run("env", f"FORAGE_HOME={self.home}", FORAGE, "sql", "-S", *arguments)

    def load(self, layout: Layout) -> None:
        loaded = self.folder / f"{layout.database}.loaded"
        if loaded.exists():
            return
        script = [
            f"DROP DATABASE IF EXISTS {layout.database} CASCADE",
            f"CREATE DATABASE {layout.database}",
        ]
        for table, columns in self.tables.items():
            declared = {
                name: f"{name} {HIVE_TYPES.get(kind, kind)}" for name, kind in columns.items()
            }
            script.append(f"""CREATE EXTERNAL TABLE IF NOT EXISTS {table} ({", ".join(declared.values())})
                              STORED AS PARQUET LOCATION 'file://{self.folder / table}'""")
            day = DAY_COLUMNS.get(table) if layout.is_partitioned else None
            partitioned_by = f"PARTITIONED BY ({declared.pop(day)})" if day else ""
            target = f"{layout.database}.{table}"
            script.append(f"""CREATE TABLE {target} ({", ".join(declared.values())}) {partitioned_by}
                              STORED AS {layout.file_format}""")
            script.append(f"""INSERT INTO {target} {f"PARTITION ({day})" if day else ""}
                              SELECT {", ".join([*declared, *filter(None, [day])])} FROM {table}""")
        self.forage("-e", ";".join(script))
        loaded.touch()

    def in_forage(self, layout: Layout, query: str) -> Measurement:
        for pattern, replacement in REWRITES:
            query = re.sub(pattern, replacement, query)
        return self.forage("-e", f"USE {layout.database}; {query}")

    def in_duckdb(self, query: str) -> Measurement:
        """On the Parquet files that forage wrote, and with NULL sorted as in Hive."""
        files = self.home / "fs/user/hive/warehouse/tpc_parquet.db"
        views = [
            f"CREATE VIEW {table} AS FROM read_parquet('{files / table}/*');"
            for table in self.tables
            if re.search(rf"\b{table}\b", query)
        ]
        order = "SET default_null_order = 'nulls_first_on_asc_last_on_desc';"
        program = duckdb_program()
        options = ["-noheader", "-list", "-separator", "\t", "-nullvalue", "NULL"]
        return run(program, *options, "-c", " ".join([order, *views, query]))


def cells_agree(ours: str, theirs: str) -> bool:
    """Hive divides decimals to as few as six places, where DuckDB gives a double."""
    try:
        return ours == theirs or math.isclose(
            float(ours), float(theirs), rel_tol=1e-6, abs_tol=1e-5
        )
    except ValueError:
        return False


def answers_agree(ours: str, theirs: str) -> bool:
    """Rows that tie under ORDER BY may come in either order."""

    def agree(left: Sequence[str], right: Sequence[str]) -> bool:
        cells = ["\t".join(rows).split("\t") for rows in (left, right)]
        return len(cells[0]) == len(cells[1]) and all(map(cells_agree, *cells))

    rows = [ours.splitlines(), theirs.splitlines()]
    return agree(*rows) or agree(*map(sorted, rows))


def compare(
    data: Path,
    rounds: int,
    scale: float = 1,
    layouts: Sequence[str] = tuple(LAYOUTS),
    numbers: Sequence[str] = (),
    by_cpu: bool = False,
) -> None:
    totals, disagreements = [], []
    for layout in (LAYOUTS[name] for name in layouts):
        suite = Suite(layout.suite, scale, data)
        suite.load(Layout("", layout.suite, "parquet"))
        suite.load(layout)
        times = {}
        for number in numbers or suite.queries:
            query = suite.queries[number]
            works = {
                f"query {number}, forage": partial(suite.in_forage, layout, query),
                f"query {number}, DuckDB": partial(suite.in_duckdb, query),
            }
            ours, theirs = medians(works, rounds).values()
            times[number] = [
                (by_cpu and each.cpu_seconds) or each.seconds for each in (ours, theirs)
            ]
            if not answers_agree(ours.output, theirs.output):
                disagreements.append(f"{layout.title}, query {number}")
        ratios = {number: ours / theirs for number, (ours, theirs) in times.items()}
        worst = sorted(ratios, key=lambda number: -ratios[number])[:WORST_SHOWN]
        our_total, their_total = map(sum, zip(*times.values(), strict=True))
        totals.append(
            [
                layout.title,
                f"{our_total:.3g}",
                f"{their_total:.3g}",
                f"{our_total / their_total:.2f}",
                ", ".join(f"{number}: {ratios[number]:.2f}" for number in worst),
            ]
        )
    unit = "CPU seconds" if by_cpu else "seconds"
    header = ["queries", f"forage, {unit}", f"DuckDB, {unit}", "× DuckDB", "the worst queries"]
    print_table(f"TPC-DS and TPC-H at scale {scale:g}", header, totals)
    if disagreements:
        raise SystemExit("the answers differ: " + "; ".join(disagreements))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", help="their numbers; by default all")
    parser.add_argument("--only", action="append", choices=LAYOUTS)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, on a busy machine")
    parser.add_argument("--data", type=Path, default=ROOT / "build/bench/tpc")
    given = parser.parse_args()
    layouts = given.only or tuple(LAYOUTS)
    compare(given.data.resolve(), given.rounds, given.scale, layouts, given.queries, given.cpu)


if __name__ == "__main__":
    main()
