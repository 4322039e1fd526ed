"""A copy that is kept in step: its first run and a merge, beside the drain."""

import json
import shutil
from functools import partial
from pathlib import Path

from imports import BY_MONTH, FORAGE, drain, source_url
from measure import Measurement, Work, medians, print_ratios, run

from harness.mysql_server import MysqlServer

CHANGED_ROWS = 100


def keyed_copy(server: MysqlServer, all_rows: int, rows: int) -> str:
    """Some of the demo's rows, with a primary key and an indexed time of change."""
    url = source_url(server, all_rows, days=1095).replace("t_swmx_sl", "keyed")
    if not server.sql("SHOW TABLES LIKE 'keyed'"):
        server.sql(
            f"""CREATE TABLE keyed (id BIGINT PRIMARY KEY AUTO_INCREMENT)
                  SELECT t.*, srun_uptime AS changed FROM t_swmx_sl t LIMIT {rows};
                ALTER TABLE keyed ADD INDEX (changed)"""
        )
    return url


def merges(server: MysqlServer, all_rows: int, scratch: Path, rounds: int) -> None:
    rows = all_rows // 4
    url = keyed_copy(server, all_rows, rows)
    home = scratch / "home"

    def sync(expected_rows: int) -> Measurement:
        flags = ["--incremental", "changed", "--partition-by", BY_MONTH, "--quiet", "--json"]
        result = run("env", f"FORAGE_HOME={home}", FORAGE, "import", url, "t", *flags)
        assert json.loads(result.output)["rows"] == expected_rows
        return result

    def first_run() -> Measurement:
        shutil.rmtree(home, ignore_errors=True)
        return sync(rows)

    def merge() -> Measurement:
        step = rows // CHANGED_ROWS
        ids = ",".join(str(1 + i * step) for i in range(CHANGED_ROWS))
        server.sql(f"UPDATE keyed SET changed = UTC_TIMESTAMP() WHERE id IN ({ids})")
        return sync(server.sql("SELECT ROW_COUNT()")[0][0])

    works: dict[str, Work] = {
        "the drain": partial(drain, url, rows),
        "the first run": first_run,
        "a run with nothing new": partial(sync, 0),
        f"merging {CHANGED_ROWS} scattered rows": merge,
    }
    print_ratios(f"{rows:,} rows with a key, kept in step", medians(works, rounds))
    shutil.rmtree(home)
