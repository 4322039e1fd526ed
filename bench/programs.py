"""The peers' programs, installed on first use."""

from functools import cache
from pathlib import Path

from harness import environment


@cache
def duckdb_program() -> Path:
    return environment("duckdb") / "bin/duckdb"


@cache
def mysql_program(name: str) -> Path:
    return environment("mysql-8.4") / "bin" / name
