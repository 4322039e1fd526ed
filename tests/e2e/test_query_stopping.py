"""LIKE is never exponential, and no query outlives a signal."""

import random
import re
import signal
import time
from pathlib import Path

import pytest
from sql_support import write

MANY_ROWS = "(SELECT posexplode(split(space(100000), ' '))) s"


def test_like_does_not_backtrack_without_end(sql):
    text, pattern = "repeat('a', 2000)", "%a" * 30
    assert sql.lines(
        f"""SELECT {text} LIKE '{pattern}_b', {text} LIKE '{pattern}%b', {text} LIKE '{pattern}_a',
                   {text} LIKE '{pattern}\\\\%', {text} LIKE concat('{pattern}', val, 'b')
            FROM (SELECT posexplode(array(''))) s"""
    ) == ["false\tfalse\ttrue\tfalse\tfalse"]


def test_like_agrees_with_a_regular_expression(sql):
    chance = random.Random(27)
    meanings = {"%": ".*", "_": ".", "\\%": "%", "\\_": "_"}

    def word(letters):
        return "".join(chance.choices(letters, k=chance.randrange(6)))

    def is_like(text, pattern):
        parts = re.findall(r"\\[%_]|.", pattern)
        return re.fullmatch("".join(meanings.get(part, re.escape(part)) for part in parts), text)

    cases = [(word("aaa湖湖%_\\"), word("aa湖%%%__\\")) for _ in range(5000)]
    sql("CREATE TABLE t (v STRING, pattern STRING)")
    write(sql.warehouse / "t/cases", "".join(f"{text}\1{pattern}\n" for text, pattern in cases))
    assert sql.lines("SELECT v LIKE pattern FROM t") == [
        "true" if is_like(*case) else "false" for case in cases
    ]


def stop_once_busy(sql, query, number):
    """Returns the exit code and the messages."""

    def cpu_ticks(process):
        return int(Path(f"/proc/{process.pid}/stat").read_text().split()[13])

    with sql.start("-e", query) as process:
        try:
            while process.poll() is None and cpu_ticks(process) < 50:
                time.sleep(0.02)
            process.send_signal(number)
            messages = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    return process.returncode, messages


@pytest.mark.parametrize(
    "expression",
    [
        "concat(repeat('a', 22), '!', pos) RLIKE '^(a+)+$'",
        "concat(repeat('a', 100000), pos) LIKE concat('%', repeat('_', 50000), 'b')",
        "levenshtein(concat(space(500000), pos), repeat('a', 500000))",
    ],
)
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_slow_function_stops_at_a_signal(sql, expression, number):
    rows = MANY_ROWS if "RLIKE" in expression else "(SELECT posexplode(array(1, 2))) s"
    code, messages = stop_once_busy(sql, f"SELECT max({expression}) FROM {rows}", number)
    assert (code, "interrupted" in messages) == (1, True)


def test_a_step_that_cannot_be_stopped_ends_the_process(sql, forage):
    search = "substring_index(space(16000000), concat(space(4000000), 'b'), -1)"
    code, messages = stop_once_busy(sql, f"CREATE TABLE t AS SELECT {search} AS n", signal.SIGTERM)
    assert (code, "did not stop by itself" in messages) == (3, True)
    assert sql("SHOW TABLES") == ""
    assert forage.leftovers() == []
