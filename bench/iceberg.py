"""Iceberg tables: importing, queries, MERGE and planning, each beside its peer."""

import json
import os
import random
import shutil
import sys
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from imports import FORAGE, drain, forage_import, source_url
from measure import Measurement, Work, medians, print_ratios, print_table, run, timed
from programs import duckdb_program
from queries import QUERIES

from harness import iceberg_readers
from harness.iceberg_spark import IcebergSpark
from harness.mysql_server import MysqlServer

BY_MONTH = "month(srun_uptime)"
PLANNED_FILES = 100_000
PLANNED_PARTITIONS = 1_000
MERGE = """MERGE INTO keyed t USING changes s ON t.id = s.id
           WHEN MATCHED THEN UPDATE SET srun_ip = s.ip
           WHEN NOT MATCHED THEN INSERT
             (id, srun_username, srun_ip, srun_mac, srun_uptime, srun_downtime)
             VALUES (s.id, NULL, s.ip, NULL, NULL, NULL)"""


def sql(script: str) -> Measurement:
    return run(FORAGE, "sql", "-S", "-e", script)


def describe(table: str) -> Any:
    return json.loads(run(FORAGE, "describe", table, "--json").output)


def duckdb(query: str) -> Measurement:
    program = duckdb_program()
    return run(program, "-noheader", "-list", "-separator", "\t", "-c", query)


def queries(rounds: int) -> None:
    """DuckDB reads the table's data files, and knows nothing of its deletes."""
    files = sorted(str(path) for path in Path(describe("t")["path"]).rglob("*.parquet"))
    lines = []
    for deleted in ("none", "1%"):
        if deleted != "none":
            sql("DELETE FROM t WHERE pmod(hash(srun_mac, srun_uptime), 100) = 0")
        for name, query in QUERIES.items():
            works = {
                "forage": partial(sql, query.format(t="t")),
                "DuckDB": partial(duckdb, query.format(t=f"read_parquet({files})")),
            }
            ours, theirs = medians(works, rounds).values()
            assert deleted != "none" or ours.output == theirs.output, name
            figures = (ours.seconds, theirs.seconds, ours.seconds / theirs.seconds)
            lines.append([name, deleted, *(f"{figure:.3g}" for figure in figures)])
    header = ["query", "rows deleted", "forage, seconds", "DuckDB, seconds", "× DuckDB"]
    print_table("Queries on Iceberg", header, lines)


def merges(rows: int, scratch: Path, rounds: int, imported: Measurement, with_spark: bool) -> None:
    """The keys are in no order, so no file or row group can be passed over."""
    sql(f"""CREATE TABLE keyed PARTITIONED BY SPEC ({BY_MONTH}) STORED BY ICEBERG
            AS SELECT pmod(row_number() OVER () * 7368787, {rows}) AS id, * FROM t""")
    rng = random.Random(1)

    def choose_changes() -> None:
        values = ", ".join(f"({key}, 'new')" for key in rng.sample(range(rows), 100))
        sql(f"""CREATE TABLE IF NOT EXISTS changes (id BIGINT, ip STRING) STORED BY ICEBERG;
                INSERT OVERWRITE TABLE changes VALUES {values}""")

    def with_forage() -> Measurement:
        choose_changes()
        return sql(MERGE)

    results = {"the import": imported} | medians({"forage": with_forage}, rounds)
    if with_spark:
        home = scratch / "tables"
        with IcebergSpark(scratch, cores="2", memory="4g") as process:
            spark = process.sql_catalog(home / "catalog.db", home / "fs/user/hive/warehouse")

            def in_spark() -> Measurement:
                choose_changes()
                return timed(lambda: spark(MERGE))

            in_spark()
            results |= medians({"Spark, warmed up": in_spark}, rounds)
    assert int(sql("SELECT count(*) FROM keyed WHERE srun_ip = 'new'").output) >= 100 * rounds - 1
    print_ratios("MERGE of 100 scattered rows", results)


def fill_with_many_files() -> None:
    """Each commit adds a file to each partition, as when a table is loaded all day."""
    iceberg_readers.install()
    from pyiceberg.manifest import DataFile
    from pyiceberg.typedef import Record

    sql("""CREATE TABLE many (id BIGINT, day INT) PARTITIONED BY SPEC (day) STORED BY ICEBERG;
           INSERT INTO many VALUES (1, 7)""")
    home = Path(os.environ["FORAGE_HOME"])
    table = iceberg_readers.pyiceberg_catalog(home / "catalog.db", home).load_table("default.many")
    (model,) = (task.file for task in table.scan().plan_files())
    kept = "content file_format record_count file_size_in_bytes column_sizes value_counts"
    facts = {name: getattr(model, name) for name in kept.split()}
    path = Path(model.file_path.removeprefix("file://"))
    for _ in range(PLANNED_FILES // PLANNED_PARTITIONS):
        with table.transaction() as change, change.update_snapshot().fast_append() as append:
            for day in range(PLANNED_PARTITIONS):
                name = path.with_name(f"{uuid.uuid4()}.parquet")
                if day == 7:
                    shutil.copy(path, name)
                bounds = {1: (1).to_bytes(8, "little"), 2: day.to_bytes(4, "little")}
                file = DataFile.from_args(
                    file_path=f"file://{name}",
                    partition=Record(day),
                    lower_bounds=bounds,
                    upper_bounds=bounds,
                    **facts,
                )
                file.spec_id = 0
                append.append_data_file(file)


def planning(rounds: int) -> None:
    fill_with_many_files()
    location = describe("many")["metadata_location"]
    # Each run is a new process, since PyIceberg remembers manifests. Its time leaves out its start.
    script = f"""if True:
        import time
        from harness import iceberg_readers
        iceberg_readers.install()
        import pyiceberg.table, pyiceberg.io.pyarrow
        start = time.perf_counter()
        files = iceberg_readers.pyiceberg_table("{location}").scan("day = 7").plan_files()
        print(len(list(files)), time.perf_counter() - start)"""

    def with_pyiceberg() -> Measurement:
        files, seconds = run(sys.executable, "-c", script).output.split()
        assert int(files) == PLANNED_FILES // PLANNED_PARTITIONS + 1
        return Measurement(float(seconds))

    works: dict[str, Work] = {
        "PyIceberg's plan": with_pyiceberg,
        "forage, the whole query": partial(sql, "SELECT sum(id) FROM many WHERE day = 7"),
    }
    print_ratios(f"One partition among {PLANNED_FILES:,} files", medians(works, rounds))


def tables(server: MysqlServer, rows: int, scratch: Path, rounds: int, with_spark: bool) -> None:
    url = source_url(server, rows, days=1095)
    works = {
        "the drain": partial(drain, url, rows),
        "forage, Iceberg": partial(forage_import, url, rows, BY_MONTH, "iceberg", scratch),
    }
    imports = medians(works, rounds)
    print_ratios(f"{rows:,} rows into 36 monthly partitions of Iceberg", imports)
    os.environ["FORAGE_HOME"] = str(scratch / "tables")
    run(FORAGE, "import", url, "t", "--format", "iceberg", "--partition-by", BY_MONTH, "--quiet")
    merges(rows, scratch, rounds, imports["forage, Iceberg"], with_spark)
    queries(rounds)
    planning(rounds)
