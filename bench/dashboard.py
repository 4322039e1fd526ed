"""`forage serve`: a cached panel beside a static file, paging, and the wait in a crowd."""

import json
import os
import re
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

from imports import FORAGE, source_url
from measure import Measurement, medians, print_ratios, print_table, run

from harness import ROOT
from harness.mysql_server import MysqlServer

PANEL = "/api/pages/main/panels/1"
STATIC_FILE = "/assets/style.css"
CLIENTS = 50
CROWD = 100
CROWD_SECONDS = 20
WISHES: dict[str, dict[str, str]] = {
    "first page": {},
    "page 1,000": {"_page": "1000"},
    "sorted by a column": {"_sort": "-srun_uptime"},
    "search in one column": {"_search": "1234"},
    "search with letters": {"_search": "a1"},
}


@contextmanager
def served(file: Path) -> Iterator[str]:
    command: list[str | Path] = [FORAGE, "serve", file, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            yield server.stdout.readline().split()[-1].rstrip("/")
        finally:
            server.terminate()


def write_table_panel(file: Path, sql: str, **keys: object) -> None:
    panel = {"type": "table", "sql": sql, "search": "srun_username"} | keys
    file.write_text(json.dumps({"pages": {"main": {"rows": [[panel]]}}}))


def fetch(url: str) -> bytes:
    with urllib.request.urlopen(url) as response:
        return bytes(response.read())


def under_load(url: str) -> Measurement:
    """The time of 10,000 requests, at the rate that the clients reached."""
    output = run("wrk", "--threads=1", f"--connections={CLIENTS}", "--duration=3s", url).output
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    return Measurement(10_000 / float(re.findall(r"Requests/sec:\s+(\S+)", output)[0]))


def cached_panel(file: Path, site: str, rounds: int) -> None:
    size = len(fetch(site + STATIC_FILE))
    write_table_panel(file, "SELECT * FROM sessions", page_size=100)
    page_size = 100 * size // len(fetch(site + PANEL))
    write_table_panel(file, "SELECT * FROM sessions", page_size=page_size)
    works = {
        f"static file, {size:,} bytes": partial(under_load, site + STATIC_FILE),
        f"cached panel, {len(fetch(site + PANEL)):,} bytes": partial(under_load, site + PANEL),
    }
    print_ratios(f"10,000 requests from {CLIENTS} clients", medians(works, rounds))


def paging(file: Path, site: str, rows: int, rounds: int) -> None:
    edits = count()

    def uncached(wishes: dict[str, str]) -> Measurement:
        write_table_panel(file, f"SELECT * FROM sessions -- {next(edits)}", page_size=20)
        start = time.perf_counter()
        total = json.loads(fetch(f"{site}{PANEL}?{urlencode(wishes)}"))["total"]
        assert total == rows or "_search" in wishes
        return Measurement(time.perf_counter() - start, output=f"{total:,}")

    results = medians({name: partial(uncached, each) for name, each in WISHES.items()}, rounds)
    lines = [[name, f"{result.seconds:.3g}", result.output] for name, result in results.items()]
    print_table(f"A table panel on {rows:,} rows, not cached", ["work", "seconds", "rows"], lines)


def crowd(file: Path, site: str, seconds: float = CROWD_SECONDS) -> None:
    """Each client asks again as soon as it has an answer. A new search is never in the cache."""
    searches = count()
    table = {"type": "table", "search": "word"}
    quick = table | {"sql": "SELECT explode(array('a', 'b')) AS word"}
    slow = table | {"sql": "SELECT srun_username AS word FROM sessions"}
    file.write_text(json.dumps({"pages": {"main": {"rows": [[quick, slow, quick]]}}}))
    kinds = {
        "quick, not cached": (CROWD - 10, "1?_search={}"),
        "slow, not cached": (8, "2?_search=a{}"),
        "cached": (2, "3"),
    }
    fetch(f"{site}/api/pages/main/panels/3")
    until = time.perf_counter() + seconds

    def client(path: str) -> list[float]:
        waits = []
        while (start := time.perf_counter()) < until:
            fetch(f"{site}/api/pages/main/panels/{path.format(next(searches))}")
            waits.append(time.perf_counter() - start)
            if "{}" not in path:
                time.sleep(0.1)
        return waits

    with ThreadPoolExecutor(CROWD) as pool:
        clients = {
            kind: [pool.submit(client, path) for _ in range(size)]
            for kind, (size, path) in kinds.items()
        }
    lines = []
    for kind, futures in clients.items():
        waits = sorted(wait for future in futures for wait in future.result())
        figures = statistics.median(waits), waits[len(waits) * 99 // 100], waits[-1]
        lines.append([kind, f"{len(futures)}", f"{len(waits):,}", *(f"{x:.3g}" for x in figures)])
    headings = ["panel", "clients", "requests", "median", "99th percentile", "worst"]
    print_table(f"Seconds until an answer, with {CROWD} clients", headings, lines)


def panels(server: MysqlServer, rows: int, scratch: Path, rounds: int) -> None:
    subprocess.run([ROOT / "scripts/debian-package", "wrk"], check=True)
    os.environ["FORAGE_HOME"] = str(scratch / "dashboard")
    run(FORAGE, "import", source_url(server, rows, days=1095), "sessions", "--quiet")
    file = scratch / "dashboard.yaml"
    write_table_panel(file, "SELECT * FROM sessions")
    with served(file) as site:
        cached_panel(file, site, rounds)
        paging(file, site, rows, rounds)
        crowd(file, site)
