"""Exports and copies to MySQL: forage beside LOAD DATA LOCAL of a ready file, and plain INSERTs."""

import json
import shutil
import time
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path

from imports import BY_MONTH, FORAGE, source_url
from measure import Measurement, Work, medians, print_ratios, run

from harness.mysql_server import MysqlServer


def into_empty_copy(server: MysqlServer, rows: int, work: Work) -> Measurement:
    server.sql("DROP TABLE IF EXISTS copy; CREATE TABLE copy LIKE t_swmx_sl")
    result = work()
    assert server.sql("SELECT COUNT(*) FROM copy") == [(rows,)]
    server.sql("DROP TABLE copy")
    return result


def forage_export(home: Path, url: str, rows: int) -> Measurement:
    columns = "srun_username,srun_ip,srun_mac,srun_uptime,srun_downtime"
    flags = ["--columns", columns, "--quiet", "--json"]
    result = run("env", f"FORAGE_HOME={home}", FORAGE, "export", "t", url, *flags)
    assert json.loads(result.output)["rows"] == rows
    return result


def forage_copy(home: Path, source: str, target: str, rows: int) -> Measurement:
    result = run("env", f"FORAGE_HOME={home}", FORAGE, "copy", source, target, "--quiet", "--json")
    assert json.loads(result.output)["rows"] == rows
    return result


def send(server: MysqlServer, database: str, file: Path, is_script: bool) -> Measurement:
    """Over TLS, as forage, in one transaction. A script has one ready statement on each line."""
    with (
        server.connect(over_tls=True) as connection,
        connection.cursor() as cursor,
        file.open("rb") as lines,
    ):
        cursor.execute(f"USE {database}")
        start = time.perf_counter()
        connection.begin()
        if is_script:
            for statement in lines:
                connection.query(statement)
        else:
            cursor.execute("LOAD DATA LOCAL INFILE %s INTO TABLE copy", (str(file),))
        connection.commit()
        return Measurement(time.perf_counter() - start)


def write_inserts(text: Path, script: Path) -> None:
    with text.open() as lines, script.open("w") as out:
        for group in batched(lines, 100):
            rows = ("('" + line.rstrip("\n").replace("\t", "','") + "')" for line in group)
            print("INSERT INTO copy VALUES", ",".join(rows), file=out)


def exports(server: MysqlServer, rows: int, scratch: Path, rounds: int) -> None:
    source = source_url(server, rows, days=1095)
    database = source.split("/")[-2]
    home, text, script = scratch / "home", scratch / "rows.txt", scratch / "rows.sql"
    run(
        "env",
        f"FORAGE_HOME={home}",
        FORAGE,
        "import",
        source,
        "t",
        "--partition-by",
        BY_MONTH,
        "-q",
    )
    server.sql("SELECT * FROM t_swmx_sl INTO OUTFILE %s", (str(text),))
    write_inserts(text, script)
    timed: Callable[[Work], Work] = partial(partial, into_empty_copy, server, rows)
    target = source.replace("t_swmx_sl", "copy")
    ours = {
        "forage export": timed(partial(forage_export, home, target, rows)),
        "forage copy": timed(partial(forage_copy, home, source, target, rows)),
    }
    for setting, peer, file in (
        ("ON", "LOAD DATA LOCAL", text),
        ("OFF", "100-row INSERTs", script),
    ):
        server.sql(f"SET GLOBAL local_infile = {setting}")
        theirs = timed(partial(send, server, database, file, file == script))
        results = medians({peer: theirs, **ours}, rounds)
        print_ratios(f"{rows:,} rows to MySQL, local_infile {setting}", results)
        file.unlink()
    shutil.rmtree(home)
