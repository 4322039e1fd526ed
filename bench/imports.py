"""MySQL to a partitioned table: forage beside the drain and its peers."""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from measure import Measurement, Work, medians, print_ratios, run, timed

from harness import ROOT
from harness.mysql_server import MysqlServer

FORAGE = ROOT / "build/forage"
PEERS = Path(__file__).with_name("peers.py")
BY_MONTH = "up_mouth=date_format(srun_uptime,'yyyyMM')"
BY_DAY = "day=date_format(srun_uptime,'yyyyMMdd')"
DISTINCT_ROWS_MAX = 20_000_000  # Beyond it rows are repeated, which is quicker than making them.
FORMATS = ("text", "parquet", "orc")


def source_url(server: MysqlServer, rows: int, days: int) -> str:
    """Fills the table on first use. The server's folder keeps it for later runs."""
    database = f"rows{rows}_days{days}"
    if not server.sql(
        "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_NAME = 'filled'",
        (database,),
    ):
        print(f"Filling {database} ...", file=sys.stderr)
        server.sql(f"DROP DATABASE IF EXISTS {database}")
        server.fill_sessions(database, min(rows, DISTINCT_ROWS_MAX), days)
        for filled in range(DISTINCT_ROWS_MAX, rows, DISTINCT_ROWS_MAX):
            more = min(rows - filled, DISTINCT_ROWS_MAX)
            server.sql(f"INSERT INTO t_swmx_sl SELECT * FROM t_swmx_sl LIMIT {more}")
        server.sql("CREATE TABLE filled (n INT)")
    server.sql(f"USE {database}; SELECT COUNT(srun_ip) FROM t_swmx_sl")  # Warms the caches.
    return f"mysql://root:@127.0.0.1:{server.port}/{database}/t_swmx_sl"


def drain(url: str, rows: int) -> Measurement:
    result = run(ROOT / "build/drain", url)
    assert int(result.output) == rows
    return result


def forage_import(url: str, rows: int, spec: str, file_format: str, scratch: Path) -> Measurement:
    few_files = ["bash", "-c", 'ulimit -n 256; exec "$@"', "-"]
    flags = ["--partition-by", spec, "--format", file_format, "--quiet", "--json"]
    result = run(
        *few_files, "env", f"FORAGE_HOME={scratch}/home", FORAGE, "import", url, "t", *flags
    )
    shutil.rmtree(scratch / "home")
    assert json.loads(result.output)["rows"] == rows
    return result


def into_outfile(server: MysqlServer, scratch: Path) -> Measurement:
    file = scratch / "outfile"
    result = timed(lambda: server.sql("SELECT * FROM t_swmx_sl INTO OUTFILE %s", (str(file),)))
    file.unlink()
    return result


def peer(name: str, source: str, scratch: Path) -> Measurement:
    """The time is the peer's own, which leaves out starting Python and the JVM."""
    folder = scratch / "peer"
    folder.mkdir()
    result = run(sys.executable, PEERS, name, source, folder)
    shutil.rmtree(folder)
    is_in_process = not name.startswith("spark")
    return Measurement(
        float(result.output.split()[-1]), result.peak_bytes if is_in_process else None
    )


def compare(
    url: str, rows: int, spec: str, scratch: Path, rounds: int, others: dict[str, Work]
) -> dict[str, Measurement]:
    works: dict[str, Work] = {"the drain": partial(drain, url, rows)}
    for file_format in FORMATS:
        works[f"forage, {file_format}"] = partial(
            forage_import, url, rows, spec, file_format, scratch
        )
    results = medians(works | others, rounds)
    for file_format in FORMATS:
        summary = json.loads(results[f"forage, {file_format}"].output)
        print(
            f"  {file_format}: {summary['files']} files, {summary['bytes'] / 1e6:,.0f} MB",
            file=sys.stderr,
        )
    return results


def monthly(server: MysqlServer, rows: int, scratch: Path, rounds: int, with_peers: bool) -> None:
    url = source_url(server, rows, days=1095)
    outfile: dict[str, Work] = {"INTO OUTFILE alone": partial(into_outfile, server, scratch)}
    results = compare(url, rows, BY_MONTH, scratch, rounds, outfile if with_peers else {})
    if with_peers:
        subprocess.run([ROOT / "scripts/debian-package", "libmariadb-java"], check=True)
        results["ConnectorX and pyarrow, parquet"] = peer("connectorx", url, scratch)
        results["Spark JDBC, parquet"] = peer("spark-jdbc", url, scratch)
    print_ratios(f"{rows:,} rows into 36 monthly partitions", results)


def daily(server: MysqlServer, rows: int, scratch: Path, rounds: int) -> None:
    url = source_url(server, rows, days=3650)
    print_ratios(
        f"{rows:,} rows into 3,650 daily partitions",
        compare(url, rows, BY_DAY, scratch, rounds, {}),
    )
