"""The same work through the shims, a pipeline and the web API, and the small commands."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Measurement, run, timed
from programs import duckdb_program

from dashboard import fetch, served
from sweep.lab import Case, Lab

QUERIES = {
    "select 1": "SELECT 1",
    "group by": "SELECT status, count(*), sum(amount) FROM orders GROUP BY status",
    "many rows": "SELECT id, status, amount, note, day FROM orders WHERE id % 4 = 0",
}
COMMANDS = ["--version", "tables", "describe orders", "runs", "syncs", "restore", "doctor"]


def shim(lab: Lab, name: str, *arguments: str | Path) -> Measurement:
    lab.once("shims", lambda: lab.forage("shims", lab.folder / "shims"))
    return run("env", f"FORAGE_HOME={lab.home}", lab.folder / "shims/bin" / name, *arguments)


def pipeline(lab: Lab, steps: dict[str, object]) -> Measurement:
    file = lab.folder / "pipeline.yaml"
    file.write_text(json.dumps({"steps": steps}))
    return lab.forage("run", file, "--quiet")


def panel(lab: Lab, query: str, ending: str) -> Measurement:
    """Each call starts a new server, so no answer is cached."""
    file = lab.folder / "dashboard.yaml"
    file.write_text(json.dumps({"pages": {"main": {"rows": [[{"type": "table", "sql": query}]]}}}))
    os.environ["FORAGE_HOME"] = str(lab.home)
    with served(file) as site:
        return timed(lambda: fetch(f"{site}/api/pages/main/panels/1{ending}"))


def query_cases(lab: Lab) -> Iterator[Case]:
    lab.make_tables("orders")
    for name, query in QUERIES.items():
        for front, work in {
            "forage sql": partial(lab.sql, query),
            "hive": partial(shim, lab, "hive", "-S", "-e", query),
            "beeline": partial(shim, lab, "beeline", "--silent=true", "-e", query),
            "a pipeline": partial(pipeline, lab, {"query": {"sql": query}}),
            "a panel": partial(panel, lab, query, ""),
            "a panel's CSV": partial(panel, lab, query, "/csv"),
        }.items():
            yield Case(f"{name}, through {front}", work, "DuckDB", partial(lab.duckdb, query))


def many_files(lab: Lab) -> Path:
    folder = lab.folder / "many"
    for number in range(200 * lab.scale):
        file = folder / f"part={number % 20}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number} {lab.seed}\n")
    return folder


def file_cases(lab: Lab) -> Iterator[Case]:
    """Each peer includes DuckDB's start. One that writes also syncs, as forage does."""

    def fs(*arguments: str | Path) -> Measurement:
        return shim(lab, "hadoop", "fs", *arguments)

    def shell(script: str) -> Measurement:
        start = f"{duckdb_program()} -c 'SELECT 1'"
        return run("sh", "-ec", f"cd {lab.folder}; ({start}; {script}) >/dev/null")

    def put(source: Path) -> str:
        fs("-put", source, name := f"/{lab.new_name()}")
        return name

    def shape_cases(shape: str, source: Path) -> Iterator[Case]:
        stored = put(source)
        files = f"{stored}/*/*" if source.is_dir() else stored
        copy = partial(shell, f"cp -r {source} $(mktemp -d -p .) && sync -f .")
        find = partial(shell, f"find {source} -ls")
        cat = partial(shell, f"find {source} -type f -exec cat {{}} + | cat")
        for verb, work, peer_name, peer in [
            ("-put", lambda: fs("-put", source, f"/{lab.new_name()}"), "cp", copy),
            ("-cp", lambda: fs("-cp", stored, f"/{lab.new_name()}"), "cp", copy),
            ("-get", lambda: fs("-get", stored, lab.folder / lab.new_name()), "cp", copy),
            ("-cat", lambda: fs("-cat", files), "cat", cat),
            ("-ls -R", lambda: fs("-ls", "-R", stored), "find", find),
            ("-du", lambda: fs("-du", "-s", stored), "find", find),
            ("-rm -r", lambda: fs("-rm", "-r", put(source)), "find", find),
            ("-test", lambda: fs("-test", "-e", stored), "test", partial(shell, "test -e .")),
        ]:
            yield Case(f"hadoop fs {verb}, {shape}", work, peer_name, peer)

    yield from shape_cases("one file", lab.file("orders", "csv"))
    yield from shape_cases("many files", many_files(lab))


def cases(lab: Lab) -> Iterator[Case]:
    yield from query_cases(lab)
    yield from file_cases(lab)
    start = partial(lab.duckdb, "SELECT 1")
    for command in COMMANDS:
        yield Case(command, partial(lab.forage, *command.split()), "DuckDB's start", start)
    steps = range(10 * lab.scale)
    yield Case(
        "a pipeline of many small steps",
        partial(pipeline, lab, {f"s{n}": {"sql": f"SELECT {n}"} for n in steps}),
        "DuckDB, started for each",
        lambda: timed(lambda: [start() for _ in steps]),
    )
