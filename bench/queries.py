"""HiveQL on the imported rows: forage beside the DuckDB program and Spark."""

import os
import shutil
from functools import partial
from pathlib import Path

from imports import BY_DAY, FORAGE, peer, source_url
from measure import Measurement, medians, print_ratios, print_table, run
from programs import duckdb_program

from harness.mysql_server import MysqlServer

COLUMNS = {
    "srun_username": "string",
    "srun_ip": "string",
    "srun_mac": "string",
    "srun_uptime": "timestamp",
    "srun_downtime": "timestamp",
}
DECLARED = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
CREATE_TARGET = (
    f"CREATE TABLE by_month ({DECLARED}) PARTITIONED BY (up_mouth string) STORED AS TEXTFILE"
)
INSERT = """INSERT OVERWRITE TABLE by_month PARTITION (up_mouth)
            SELECT *, date_format(srun_uptime, 'yyyyMM') FROM {t}"""

# Each means the same in HiveQL and in DuckDB, and gives few rows.
QUERIES = {
    "group by": """SELECT srun_username, count(*) AS n, max(srun_uptime) FROM {t}
                   GROUP BY srun_username ORDER BY n DESC, srun_username LIMIT 5""",
    "join": """SELECT count(*), min(s.srun_ip) FROM {t} s
               JOIN (SELECT srun_mac, max(srun_uptime) AS latest FROM {t} GROUP BY srun_mac) m
               ON s.srun_mac = m.srun_mac AND s.srun_uptime = m.latest""",
    "window": """SELECT count(*), max(srun_ip) FROM (
                   SELECT srun_ip, rank() OVER (PARTITION BY srun_username ORDER BY srun_uptime) AS r FROM {t}
                 ) ranked WHERE r % 100 = 7""",
}


class Bench:
    def __init__(self, server: MysqlServer, rows: int, scratch: Path, rounds: int) -> None:
        self.rows, self.scratch, self.rounds = rows, scratch, rounds
        self.duckdb_program = duckdb_program()
        self.warehouse = scratch / "queries/fs/user/hive/warehouse"
        os.environ["FORAGE_HOME"] = str(scratch / "queries")
        url = source_url(server, rows, days=1095)
        for file_format in ("text", "parquet"):
            run(FORAGE, "import", url, f"in_{file_format}", "--format", file_format, "--quiet")
        run(
            FORAGE,
            "import",
            source_url(server, rows, days=3650),
            "by_day",
            "--partition-by",
            BY_DAY,
            "--quiet",
        )
        types = {name: kind.replace("string", "varchar") for name, kind in COLUMNS.items()}
        self.duckdb_tables = {
            "parquet": f"read_parquet('{self.warehouse}/in_parquet/*')",
            "text": f"""read_csv('{self.warehouse}/in_text/*', delim = chr(1), header = false, quote = '',
                                 escape = '', nullstr = '\\N', auto_detect = false, columns = {types})""",
        }

    def forage(self, sql: str) -> Measurement:
        return run(FORAGE, "sql", "-S", "-e", sql)

    def duckdb(self, sql: str) -> Measurement:
        return run(self.duckdb_program, "-noheader", "-list", "-separator", "\t", "-c", sql)

    def insert(self, with_spark: bool) -> None:
        def with_forage() -> Measurement:
            self.forage(CREATE_TARGET)
            result = self.forage(INSERT.format(t="in_text"))
            assert (
                int(self.forage("SELECT count(*) FROM by_month; DROP TABLE by_month").output)
                == self.rows
            )
            return result

        def with_duckdb() -> Measurement:
            result = self.duckdb(f"""
                COPY (SELECT *, strftime(srun_uptime, '%Y%m') AS up_mouth FROM {self.duckdb_tables["text"]})
                TO '{self.scratch}/copy' (FORMAT csv, DELIMITER E'\\x01', HEADER false, PARTITION_BY (up_mouth))""")
            shutil.rmtree(self.scratch / "copy")
            return result

        results = medians({"forage": with_forage, "DuckDB's COPY": with_duckdb}, self.rounds)
        if with_spark:
            source = f"CREATE EXTERNAL TABLE t ({DECLARED}) STORED AS TEXTFILE LOCATION '{self.warehouse}/in_text'"
            results["Spark"] = peer(
                "spark-sql", f"{source}; {CREATE_TARGET}; {INSERT.format(t='t')}", self.scratch
            )
        print_ratios("A dynamic-partition INSERT, text to text", results)

    def selects(self) -> None:
        pairs = {
            f"{name}, {file_format}": (query.format(t=f"in_{file_format}"), query.format(t=table))
            for file_format, table in self.duckdb_tables.items()
            for name, query in QUERIES.items()
        } | {"select 1": ("select 1", "select 1")}
        lines = []
        for name, (hiveql, duckdb_sql) in pairs.items():
            works = {
                "forage": partial(self.forage, hiveql),
                "DuckDB": partial(self.duckdb, duckdb_sql),
            }
            ours, theirs = medians(works, self.rounds * (7 if name == "select 1" else 1)).values()
            assert ours.output == theirs.output, name
            lines.append(
                [
                    name,
                    f"{ours.seconds:.3g}",
                    f"{theirs.seconds:.3g}",
                    f"{ours.seconds / theirs.seconds:.2f}",
                ]
            )
        print_table("Queries", ["query", "forage, seconds", "DuckDB, seconds", "× DuckDB"], lines)

    def one_partition(self) -> None:
        query = "SELECT max(srun_ip) FROM {t} WHERE day = '20200229'"
        table = f"read_parquet('{self.warehouse}/by_day/*/*', hive_types = {{'day': varchar}})"
        works = {
            "DuckDB": partial(self.duckdb, query.format(t=table)),
            "forage": partial(self.forage, query.format(t="by_day")),
        }
        print_ratios("A filter on one of 3,650 partitions", medians(works, self.rounds))

    def big_sort(self) -> None:
        query = "SELECT * FROM {t} ORDER BY srun_mac, srun_uptime"
        limit, target = "500MB", self.scratch / "sorted.parquet"
        results = {
            "DuckDB": self.duckdb(f"""SET memory_limit = '{limit}'; SET temp_directory = '{self.scratch}/spill';
                                      COPY ({query.format(t=self.duckdb_tables["parquet"])}) TO '{target}'"""),
            "forage": run(
                "env",
                f"FORAGE_MEMORY_LIMIT={limit}",
                FORAGE,
                "sql",
                "-S",
                "-e",
                f"CREATE TABLE sorted_rows STORED AS PARQUET AS {query.format(t='in_parquet')}",
            ),
        }
        assert int(self.forage("SELECT count(*) FROM sorted_rows").output) == self.rows
        print_ratios(f"Sorting all rows into Parquet within {limit}", results)


def hiveql(server: MysqlServer, rows: int, scratch: Path, rounds: int, with_spark: bool) -> None:
    bench = Bench(server, rows, scratch, rounds)
    bench.insert(with_spark)
    bench.selects()
    bench.one_partition()
    bench.big_sort()
