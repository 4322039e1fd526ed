"""A table to HBase: HFiles beside DuckDB's sort into Parquet, and the load beside batched Puts."""

import json
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from imports import FORAGE
from measure import Measurement, medians, print_ratios, print_table, run
from programs import duckdb_program

from harness.hbase import JAVA_OPTIONS, Hbase, Oracle, jars
from harness.java_server import java_command

REGIONS = 5
COLUMNS = ["name", "sex", "nation", "idcard", "b_date", "phone", "email", "addr"]
DECLARED = ", ".join(f"{name} string" for name in COLUMNS)
# The Puts get an optimising compiler and room, which the tests' servers do without.
FAST_JAVA = ("-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseParallelGC", "-Xmx4g")
EVEN_AREA = "110000 + hash(i, 1) % 3000 * 173"
SKEWED_AREA = f"CASE WHEN i % 10 > 0 THEN 420106 ELSE {EVEN_AREA} END"
# Each i below 200 million gets a birthday and a serial number of its own.
PEOPLE = """
    SELECT chr((19968 + hash(i, 2) % 300)::int) || chr((21000 + hash(i, 3) % 2000)::int)
             || chr((24000 + hash(i, 4) % 2000)::int) AS name,
           ['男', '女'][(1 + hash(i, 5) % 2)::int] AS sex,
           ['汉族', '汉族', '汉族', '壮族', '回族', '满族'][(1 + hash(i, 6) % 6)::int] AS nation,
           ({area}) || born || lpad((n // 20000)::text, 4, '0') AS idcard, born AS b_date,
           (13000000000 + hash(i, 7) % 6000000000)::text AS phone,
           left(md5(i::text), 9) || '@example.org' AS email,
           '第' || hash(i, 8) % 400 || '区和平路' || hash(i, 9) % 999 || '号' AS addr
    FROM (SELECT range AS i, range * 123456791 % 200000000 AS n,
                 strftime(DATE '1950-01-01' + (n % 20000)::int, '%Y%m%d') AS born
          FROM range({rows}))"""


class Bench:
    def __init__(self, rows: int, scratch: Path, rounds: int) -> None:
        self.rows, self.folder, self.rounds = rows, scratch / "hbase", rounds
        self.folder.mkdir()
        self.parquet = self.add_table("in_parquet", PEOPLE.format(area=EVEN_AREA, rows=rows))

    def forage(self, *arguments: str | Path, limit: str = "") -> Measurement:
        variables = [f"FORAGE_HOME={self.folder}/home", f"FORAGE_MEMORY_LIMIT={limit}"]
        return run("env", *variables, FORAGE, *arguments)

    def duckdb(self, sql: str) -> Measurement:
        spill = f"SET temp_directory = '{self.folder}/spill';"
        return run(duckdb_program(), "-c", spill + sql)

    def add_table(self, name: str, query: str, is_text: bool = False) -> Path:
        file = self.folder / name / "rows"
        file.parent.mkdir()
        options = "FORMAT csv, HEADER false" if is_text else "FORMAT parquet"
        self.duckdb(f"COPY ({query}) TO '{file}' ({options})")
        stored = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','" if is_text else "STORED AS PARQUET"
        table = f"EXTERNAL TABLE {name} ({DECLARED}) {stored} LOCATION 'file:{file.parent}'"
        self.forage("sql", "-S", "-e", f"CREATE {table}")
        return file

    def export(self, *arguments: str | Path, key: str = "idcard", limit: str = "") -> Measurement:
        flags = [
            "--key",
            key,
            "--regions",
            str(REGIONS),
            "--compression=snappy",
            "--quiet",
            "--json",
        ]
        result = self.forage("export", *arguments, *flags, limit=limit)
        assert summary(result)["cells"] >= self.rows * (len(COLUMNS) - 1)
        return result

    def hfiles(self, table: str, *flags: str, key: str = "idcard", limit: str = "") -> Measurement:
        result = self.export(table, "--hfiles", self.folder / "out", *flags, key=key, limit=limit)
        shutil.rmtree(self.folder / "out")
        return result

    def sort_into_parquet(self, source: str) -> Measurement:
        target = self.folder / "sorted.parquet"
        result = self.duckdb(f"COPY (FROM {source} ORDER BY idcard) TO '{target}'")
        target.unlink()
        return result

    def text(self) -> Path:
        file = self.folder / "in_text/rows"
        if file.exists():
            return file
        return self.add_table("in_text", f"FROM read_parquet('{self.parquet}')", is_text=True)

    def files(self) -> None:
        types = dict.fromkeys(COLUMNS, "varchar")
        for kind, source in {
            "text": f"read_csv('{self.text()}', auto_detect = false, columns = {types})",
            "parquet": f"read_parquet('{self.parquet}')",
        }.items():
            works = {
                "DuckDB": partial(self.sort_into_parquet, source),
                "forage": partial(self.hfiles, f"in_{kind}"),
            }
            print_ratios(
                f"{self.rows:,} rows of {kind}, sorted into Parquet or into Snappy HFiles",
                medians(works, self.rounds),
            )

    def balance(self) -> None:
        self.add_table("in_order", f"FROM read_parquet('{self.parquet}') ORDER BY idcard")
        self.add_table("skewed", PEOPLE.format(area=SKEWED_AREA, rows=self.rows))
        lines = []
        for name, table in ("sorted", "in_order"), ("90% of the keys in one area", "skewed"):
            result = self.hfiles(table)
            counts = summary(result)["region_rows"]
            worst = max(abs(count * REGIONS / self.rows - 1) for count in counts)
            lines.append([name, f"{result.seconds:.3g}", f"{worst:.4%}"])
        print_table("Regions", ["input", "seconds", "furthest from equal"], lines)

    def memory(self) -> None:
        script = f"""CREATE EXTERNAL TABLE tenfold ({DECLARED}) PARTITIONED BY (copy int)
                     STORED AS PARQUET LOCATION 'file:{self.folder}/tenfold'; MSCK REPAIR TABLE tenfold"""
        for copy in range(10):
            (self.folder / f"tenfold/copy={copy}").mkdir(parents=True)
            (self.folder / f"tenfold/copy={copy}/rows").hardlink_to(self.parquet)
        self.forage("sql", "-S", "-e", script)
        lines = []
        for where in "copy = 0", "true":
            result = self.hfiles(
                "tenfold", "--where", where, key="concat(idcard, copy)", limit="512MB"
            )
            peak = f"{(result.peak_bytes or 0) / 1e6:,.0f}"
            lines.append([f"{summary(result)['rows']:,}", f"{result.seconds:.3g}", peak])
        print_table("HFiles with a memory_limit of 512 MB", ["rows", "seconds", "peak MB"], lines)

    def load(self) -> None:
        """Both fill a table of the same five regions, in a standalone HBase on this machine."""
        splits = summary(self.hfiles("in_parquet"))["split_keys"]
        server, text = Hbase(self.folder / "server", java_options=FAST_JAVA), self.text()
        java = java_command(server.conf, jars(), JAVA_OPTIONS + FAST_JAVA)
        with server, Oracle(server.conf) as oracle:

            def checked(result: Measurement) -> Measurement:
                assert sum(oracle.count("people")) == self.rows
                oracle.drop("people")
                return result

            def with_puts() -> Measurement:
                oracle.create("people", splits=splits, COMPRESSION="SNAPPY")
                result = run(*java, Path(__file__).with_name("Puts.java"), "people", text, *COLUMNS)
                return checked(Measurement(float(result.output)))

            works = {
                "forage": lambda: checked(self.export("in_text", f"{server.url}/people")),
                "batched Puts": with_puts,
            }
            print_ratios(f"{self.rows:,} rows of text into HBase", medians(works, 1))


def summary(result: Measurement) -> dict[str, Any]:
    return dict(json.loads(result.output))


def bulk_load(rows: int, scratch: Path, rounds: int, with_puts: bool) -> None:
    bench = Bench(rows, scratch, rounds)
    bench.files()
    bench.balance()
    bench.memory()
    if with_puts:
        bench.load()
    shutil.rmtree(bench.folder)
