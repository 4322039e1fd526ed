"""IN with long lists, and joins that test every pair, against forms that take neither shortcut."""

import random

import pytest
from sql_support import write

# For each type, how a column gets its value from the number n, and literals that may equal it.
COLUMNS = {
    "tinyint": ("n - 20", ["{m}", "'{m}'", "{m}.0", "{m}e0", "'0{n}'", "{n}000"]),
    "bigint": ("9007199254740980 + n", ["90071992547409{n}", "'90071992547409{n}'", "{m}.5"]),
    "decimal(9,2)": ("(n - 20) / 4", ["{q}", "'{q}'", "{m}", "{q}D", "{q}001"]),
    "decimal(38,30)": ("(n - 20) / 4", ["{q}", "{m}", "{n}000000000000"]),
    "double": ("if(n = 0, -0.0D, if(n = 1, double('NaN'), (n - 20) / 4))", ["{q}", "{q}e0", "{m}"]),
    "float": ("n / 10", ["{t}", "{m}", "{t}D", "'{t}'"]),
    "string": (
        "concat(array('', '中,;', '*/\\'%41', '!')[n % 4], n)",
        ["'{n}'", "{n}", "'中,;{n}'", "'*/\\'%41{n}'", "'!{n}'", "''", "{n}.0", "{n}D"],
    ),
    "char(4)": ("n", ["'{n}'", "'{n}00000'", "{n}"]),
    "date": (
        "date_add('2020-01-01', n)",
        ["'2020-01-{d}'", "DATE '2020-01-{d}'", "'2020-1-{d}'", "TIMESTAMP '2020-01-{d}'"],
    ),
    "timestamp": (
        "timestamp(date_add('2020-01-01', n)) + INTERVAL (n % 2) SECOND",
        ["'2020-01-{d} 00:00:01'", "DATE '2020-01-{d}'", "TIMESTAMP '2020-01-{d} 00:00:01'"],
    ),
}
NUMBERS = "(SELECT explode(sequence(0, 99)) AS n) numbers"


def run_file(sql, script):
    """For a script that is too long for an argument."""
    return sql.command("-S", "-f", write(sql.work / "long.hql", script), code=0).stdout


def literal(rng, forms):
    n = rng.randrange(100)
    return rng.choice(forms).format(n=n, m=n - 20, q=(n - 20) / 4, t=n / 10, d=f"{n % 28 + 1:02}")


def test_a_list_of_literals_answers_as_a_list_of_expressions(sql):
    rng = random.Random(3)
    values = [
        f"if(n = 7, NULL, cast({value} AS {kind})) AS c{i}"
        for i, (kind, (value, _)) in enumerate(COLUMNS.items())
    ]
    lists = []
    for i, (_, forms) in enumerate(COLUMNS.values()):
        for chosen in [[form] for form in forms] + [forms, [forms[0], "NULL"]]:
            lists.append((f"c{i}", [literal(rng, chosen) for _ in range(20)]))
    lists.append(("c0", [literal(rng, ["{m}", "n - {n}"]) for _ in range(30)]))
    rows = ["({m}, '{n}', {q})", "({m}, '中,;{n}', {q})", "(NULL, NULL, NULL)", "({m}, '!', c4)"]
    lists.append(("(c0, c6, c4)", [literal(rng, rows) for _ in range(60)]))

    def select(spell):
        tests = [f"{value} IN ({', '.join(map(spell, items))})" for value, items in lists]
        return f"SELECT {', '.join(tests)} FROM t ORDER BY n"

    sql(f"CREATE TABLE t STORED AS PARQUET AS SELECT n, {', '.join(values)} FROM {NUMBERS}")
    answers = run_file(sql, select(str))
    assert answers == run_file(sql, select("coalesce({0}, {0})".format))
    assert min(answers.count(word) for word in ("true", "false", "NULL")) > 100


@pytest.mark.parametrize("quote", ["", "'"])
def test_a_long_list_prunes_partitions_and_row_groups(sql, quote):
    sql(
        "CREATE TABLE t (n bigint) PARTITIONED BY (p int) STORED AS PARQUET;"
        f"INSERT INTO t PARTITION (p) SELECT n, n % 5 FROM {NUMBERS};"
        "CREATE VIEW v AS SELECT n, p FROM t"
    )
    many = ", ".join(f"{quote}{n}{quote}" for n in [1, 3, *range(10**6, 10**6 + 20_000)])
    assert "2 partitions" in run_file(sql, f"EXPLAIN SELECT n FROM v WHERE p IN ({many})")
    few = ", ".join(f"{quote}{n}{quote}" for n in range(0, 60, 3))
    assert "optional:" in sql(f"EXPLAIN SELECT n FROM v WHERE n IN ({few}, NULL)")
    counts = [f"SELECT count(*) FROM v WHERE n {test} ({few})" for test in ("IN", "NOT IN")]
    assert sql(";".join(counts)) == "20\n80\n"


def test_text_that_looks_like_sql_stays_text(sql):
    texts = ["*/", r"\'*/ --", r"\u0000", r'"@1"', r"é\n\'::VARCHAR", r"\u00a0", "%41", "!", ""]
    literals = [f"'{text}'" for text in texts]
    rows = f"(SELECT explode(array({', '.join(literals)}, 'A')) AS s) texts"
    lists = [", ".join([item] * count) for item in literals for count in (1, 20)]
    counts = ", ".join(f"sum(int(s IN ({items})))" for items in lists)
    assert sql(f"SELECT {counts} FROM {rows}").split() == ["1"] * len(lists)


@pytest.mark.parametrize("call", ["format_number(1, a.n - 2)", "string(assert_true(a.n > 1))"])
def test_a_join_calls_what_can_fail_only_behind_its_guard(sql, call):
    side = "(SELECT explode(sequence(0, 4)) AS n)"
    query = f"SELECT count(*) FROM {side} a JOIN {side} b ON a.n < 2 OR {call} = concat(b.n, 'x')"
    assert sql(query) == "10\n"


def test_a_filter_stays_right_above_a_long_chain_of_computed_columns(sql):
    sql(
        "CREATE TABLE t (n int) PARTITIONED BY (p int) STORED AS PARQUET;"
        f"INSERT INTO t PARTITION (p) SELECT n, n % 5 FROM {NUMBERS}"
    )
    rows = "t"
    for depth in range(1, 15):
        rows = f"(SELECT n, p + 1 AS p FROM {rows}) s"
        if depth >= 12:
            assert sql(f"SELECT count(*), min(n) FROM {rows} WHERE p = {depth + 3}") == "20\t3\n"


@pytest.mark.parametrize("kind", ["", "LEFT", "FULL", "LEFT SEMI"])
def test_a_join_on_or_gives_the_rows_of_its_condition(sql, kind):
    side = f"(SELECT nullif(n, 7) AS n, string(n * 3) AS s FROM {NUMBERS})"
    condition = (
        "a.n + 1 = b.s OR upper(a.s) LIKE concat(b.n, '_') OR a.n * 2 BETWEEN b.n + 90 AND 99"
    )
    columns = "a.*" if "SEMI" in kind else "*"
    query = f"SELECT {columns} FROM {side} a {kind} JOIN {side} b ON {{}}"
    rows = sorted(sql(query.format(condition)).splitlines())
    assert rows == sorted(sql(query.format(f"coalesce({condition}, false)")).splitlines())
    assert len(rows) > 50
