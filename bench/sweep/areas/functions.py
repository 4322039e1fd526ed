"""The scalar and table functions of functions.txt, and statements that are long in one way."""

import itertools
import os
import random
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from imports import FORAGE
from measure import Measurement
from programs import duckdb_program

from sweep.lab import Case, Lab

NUMBERS = """SELECT (1 + draw(n, 1, 999))::INT AS i, draw(n, 2, 1000000000) AS k,
    (1 + draw(n, 3, 1000000000)) / 999983 AS x, (1 + draw(n, 4, 99998)) / 100000 AS y,
    (draw(n, 5, 10000000) / 100)::DECIMAL(12, 2) AS price,
    (draw(n, 6, 100) / 100)::DECIMAL(4, 2) AS rate, x::DECIMAL(30, 10) AS wide,
    DATE '1970-01-01' + draw(n, 7, 30000)::INT AS d,
    TIMESTAMP '2020-01-01' + to_seconds(draw(n, 8, 100000000)) AS ts FROM range({rows}) t(n)"""
TEXTS = """SELECT i, k, x, k::VARCHAR AS digits, md5(digits) AS h,
    if(i % 10 > 0, h[:5] || ' ' || h[6:8 + i % 12], NULL) AS s,
    repeat(h[:20] || ' Lorem ipsum ', 3 + i % 4) AS l,
    chr(19968 + i) || '市人民 政府' || chr(19968 + (k % 9999)::INT) || h[:2] AS z,
    ts::VARCHAR AS stamp, encode(z) AS bytes, '%' || hex(i % 200) || '_' AS pattern,
    array_to_string([i, k, i + 1, 7], ',') AS csv, format('a:{{}},bb:{{}},c:{{}}', i, k, d) AS pairs,
    format('https://shop{{}}.example.com/a%20b/{{}}?id={{}}&q=x+y', i, d, k) AS url,
    format('<a><b>{{}}</b><c>{{}}</c><b>5</b></a>', i, k) AS xml,
    [(k // v % 20)::INT FOR v IN [1, 7, 49, 343, 2401, 16807, 5][:3 + i % 5]] AS ints,
    list_reverse([v * 2 FOR v IN ints]) AS others, [h[:2], h[3:9], h[10:24], 'a'] AS words,
    [{{a: w || n, b: i % n}} FOR w, n IN words] AS entries, [64, 2, 4, 8589934592, k, 0] AS bitmap,
    MAP {{'a': i, 'b': i % 9, 'c': 0}} AS tags,
    {{id: k, kind: s, user: {{name: z, age: i}}, tags: ints}}::JSON::VARCHAR AS json
    FROM ({numbers})"""
TEXT_COLUMN = re.compile(r"\b({})\b".format("|".join(re.findall(r"AS (\w+)", TEXTS))))

WHERE = "SELECT count(*) FROM orders WHERE "
# Each statement, its part for a random number n, what joins the parts, and how many the larger
# size has.
LONG_STATEMENTS = {
    "IN of integers": (WHERE + "id IN ({})", "{n}", ", ", 100_000),
    "IN of quoted integers": (WHERE + "customer IN ({})", "'{n}'", ", ", 2000),
    "IN of decimals": (WHERE + "amount IN ({})", "{n}.25", ", ", 10_000),
    "IN of doubles": (WHERE + "weight IN ({})", "{n}e-3", ", ", 10_000),
    "IN of strings": (WHERE + "note IN ({})", "'{n:08x}'", ", ", 20_000),
    "IN of dates": (WHERE + "day IN ({})", "'{date}'", ", ", 2000),
    "IN of timestamps": (WHERE + "created IN ({})", "TIMESTAMP '{date} 00:00:05'", ", ", 5000),
    "IN of rows": (WHERE + "(customer, region) IN ({})", "({n}, {i})", ", ", 3000),
    "NOT IN of Chinese": (WHERE + "note NOT IN ({})", "'用户{n}'", ", ", 50),
    "IN in a select list": ("SELECT max(id IN (NULL, {})) FROM orders", "{n}", ", ", 200),
    "OR": (WHERE + "{}", "id = {n}", " OR ", 200),
    "AND": (WHERE + "id < 2000 AND {}", "customer + region <> {n}", " AND ", 2000),
    "CASE": (
        "SELECT max(CASE id {} END) FROM orders WHERE id < 2000",
        "WHEN {n} THEN {i}",
        " ",
        5000,
    ),
    "UNION ALL": (
        "SELECT max(a) FROM ({}) u",
        "SELECT {n} AS a, '{date}' AS b",
        " UNION ALL ",
        500,
    ),
    "select list": ("SELECT {} FROM orders WHERE id = 5", "customer + {n}", ", ", 3000),
    "VALUES": (
        "DROP TABLE IF EXISTS v; CREATE TABLE v (a int, b string, c date); INSERT INTO v VALUES {}",
        "({n}, 'a{i}', '{date}')",
        ", ",
        10_000,
    ),
    "chained WITH queries": (
        "WITH c0 AS (SELECT id FROM orders WHERE id < 2000), {} SELECT max(id) FROM c{count}",
        "c{next} AS (SELECT id + 1 AS id FROM c{i} WHERE id <> {n})",
        ", ",
        90,
    ),
}

JOINS = {
    "join on OR": "a.customer = b.id + 1 OR a.region * 2 = b.customer",
    "join on OR of text": "upper(a.note) = upper(b.note) OR a.note = cast(b.id AS string)",
}

# One value of n characters or elements.
ONE_VALUE = {
    "replace": ("length(replace(v, 'a', 'bc'))",) * 2,
    "a search that nearly matches": (
        "locate(concat(substr(v, length(v) div 200 * 199), 'b'), v)",
        "length(replace(v, 'a', 'bc'))",
    ),
    "translate": ("length(translate(v, substr(v, 1, 9000), 'b'))",) * 2,
    "split": ("size(split(v, 'a'))", "len(split(v, 'a'))"),
    "regexp_replace": (
        "length(regexp_replace(v, '[ab]', 'c'))",
        "length(regexp_replace(v, '[ab]', 'c', 'g'))",
    ),
    "array_distinct": (
        "size(array_distinct(sequence(1, length(v))))",
        "len(list_distinct(generate_series(1, length(v))))",
    ),
}


def expression_pairs() -> Iterator[tuple[str, str, str]]:
    """The section, HiveQL and DuckDB's SQL of each line, once for each shape of text."""
    section = ""
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            for shaped in dict.fromkeys(re.sub(r"\$(?![.\d'])", text, line) for text in "slz"):
                ours, _, theirs = shaped.partition(" => ")
                yield section, ours, theirs or ours


def statement_of(expression: str, table: str, makes_rows: bool) -> str:
    """It computes every row, and prints one line."""
    if makes_rows:
        return f"SELECT count(*) FROM (SELECT {expression} FROM {table}) t"
    return f"SELECT first({expression}) IS NULL FROM {table}"


def time_each(command: Sequence[str | Path], script: Path, home: Path) -> list[tuple[float, float]]:
    """The wall and CPU time from each line of output to the next, which leaves out the program's start."""
    variables = os.environ | {"FORAGE_HOME": str(home)}
    with subprocess.Popen([*command, "-f", script], stdout=subprocess.PIPE, env=variables) as child:
        assert child.stdout is not None
        cpu_clock = (~child.pid << 3) | 2  # As clock_getcpuclockid() gives it.
        marks = [(time.perf_counter(), time.clock_gettime(cpu_clock)) for _ in child.stdout]
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return [(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(marks)]


class Batch:
    """One process times many statements on a table. One that is asked for again runs alone."""

    def __init__(self, lab: Lab, is_forage: bool, table: str, statements: list[str]) -> None:
        self._lab, self._is_forage, self._table = lab, is_forage, table
        self._statements = statements
        self._unused: dict[int, Measurement] | None = None

    def measure(self, index: int) -> Measurement:
        if self._unused is None:
            self._unused = dict(enumerate(self._run(self._statements)))
        return self._unused.pop(index, None) or self._run([self._statements[index]])[0]

    def _run(self, statements: list[str]) -> list[Measurement]:
        """Each time is less that of a statement that reads no column, but at least 2 ms."""
        lab, table = self._lab, self._table
        lab.make_tables(table)
        empty = [f"SELECT count(*) FROM {table}"] * 2
        text = "".join(f"{statement};\n" for statement in empty + statements + empty)
        command: list[str | Path] = [FORAGE, "sql", "-S"]
        if not self._is_forage:
            command = [duckdb_program(), "-bail", "-noheader", "-list"]
            text = f"CREATE VIEW {table} AS FROM read_parquet('{lab.warehouse / table}/*');{text}"
        script = lab.folder / "batch.sql"
        script.write_text(text)
        first, *times, last, _ = time_each(command, script, lab.home)
        idle = [min(pair) for pair in zip(first, last, strict=True)]
        return [
            Measurement(max(wall - idle[0], 0.002), cpu_seconds=max(cpu - idle[1], 0.002))
            for wall, cpu in times
        ]


def function_cases(lab: Lab) -> Iterator[Case]:
    lab.declare("numbers", NUMBERS.format(rows=lab.rows // 4))
    lab.declare("texts", TEXTS.format(numbers=NUMBERS.format(rows=lab.rows // 25)))
    batches = defaultdict(list)
    for section, *pair in expression_pairs():
        batches[section, "texts" if TEXT_COLUMN.search(pair[0]) else "numbers"].append(pair)
    for (section, table), pairs in batches.items():
        makes_rows = section == "table functions"
        ours, theirs = (
            Batch(lab, side == 0, table, [statement_of(p[side], table, makes_rows) for p in pairs])
            for side in (0, 1)
        )
        for i, (text, _) in enumerate(pairs):
            name = f"{section}: {text.replace('|', '¦')[:70]}"
            yield Case(name, partial(ours.measure, i), "DuckDB", partial(theirs.measure, i))


def long_statement(lab: Lab, whole: str, part: str, separator: str, count: int) -> str:
    count = count * lab.scale // 10
    numbers = random.Random(lab.seed).choices(range(50_000), k=count)
    parts = (
        part.format(n=n, i=i, next=i + 1, date=f"{2000 + n % 25}-{n % 12 + 1:02}-{n % 28 + 1:02}")
        for i, n in enumerate(numbers)
    )
    return whole.format(separator.join(parts), count=count)


def cases(lab: Lab) -> Iterator[Case]:
    yield from function_cases(lab)
    for name, form in LONG_STATEMENTS.items():
        yield lab.query(f"long: {name}", long_statement(lab, *form))
    for name, condition in JOINS.items():
        sides = (f"(SELECT * FROM orders WHERE id < {n})" for n in (400 * lab.scale, 4000))
        yield lab.query(name, "SELECT count(*) FROM {} a JOIN {} b ON ".format(*sides) + condition)
    value = "(SELECT repeat('a', n) AS v FROM (SELECT max(id) AS n FROM orders) m) t"
    for name, (ours, theirs) in ONE_VALUE.items():
        query = f"SELECT {{}} >= 0 FROM {value}"
        yield lab.query(f"one long value: {name}", query.format(ours), query.format(theirs))
