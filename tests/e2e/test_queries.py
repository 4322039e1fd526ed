"""The cases of tests/query-cases, and random queries that partition pruning must not change."""

import itertools
import random

import pytest

from harness import ROOT

CASES = ROOT / "tests/query-cases"
SEPARATOR = "next case"


def run_each(forage, queries):
    """What each query prints, from one run of the program."""
    script = forage.folder / "queries.hql"
    script.write_text("".join(f"{query};\nselect '{SEPARATOR}';\n" for query in queries))
    outputs = forage.run("sql", "-S", "-f", script).stdout.split(SEPARATOR + "\n")
    return [output.splitlines() for output in outputs[:-1]]


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.cases")))
def test_cases(forage, name):
    forage.run("sql", "-f", CASES / "tables.hql")
    answers = {}
    for case in (CASES / f"{name}.cases").read_text().split("\n\n"):
        query, expected = case.split("\n---- ")
        source, *lines = expected.splitlines()
        if source == "refused":
            assert lines[0] in forage.run("sql", "-e", query, code=1).stderr, query
        else:
            answers[query] = lines
    assert dict(zip(answers, run_each(forage, answers), strict=True)) == answers


@pytest.mark.parametrize(
    ("literal", "message"),
    [("_UTF-9 0x41", "no character set 'UTF-9'"), ("_UTF-8 0x414", "two hexadecimal digits")],
)
def test_bad_charset_literals(forage, literal, message):
    assert message in forage.run("sql", "-e", f"select {literal}", code=1).stderr


@pytest.mark.parametrize(
    "query",
    [
        "select a from l join r on a = b where a > 0",
        "select -a + 1 as x from l, r group by -a + 1 having max(a) > 0 order by x + 2",
        "select a from l where exists (select 1 from r where b = a)",
        "select size(filter(array(1), l -> l = b)) as x from l join r on a = b",
        "select transform(array(5), b -> b) as x from l, r group by transform(array(5), b -> b)",
    ],
)
def test_a_view_keeps_its_columns_when_a_table_gains_their_names(sql, query):
    before = sql(
        "create table l as select 1 as a; create table r as select 1 as b;"
        f"create view v as {query}; select * from v"
    )
    assert before
    assert sql("alter table r add columns (a int); select * from v") == before


def random_test(rng, aliases, depth=2):
    if depth and rng.random() < 0.4:
        left, right = (random_test(rng, aliases, depth - 1) for _ in range(2))
        return rng.choice(["({} and {})", "({} or {})", "not ({} and {})"]).format(left, right)
    left, right = (f"{rng.choice(aliases)}.{rng.choice('ppqv')}" for _ in range(2))
    forms = ["{0} = {2}", "{0} > {2}", "{0} is null", "nvl({0}, 1) = {2}", "{0} = {1}"]
    return rng.choice(forms).format(left, right, rng.randrange(3))


def random_query(rng, depth):
    """A query over TABLE, with its columns p, q and v."""
    if depth == 0:
        return "select p, q, v from TABLE"
    a, b = (f"({random_query(rng, rng.randrange(depth))}) {alias}" for alias in "ab")
    kind = rng.choice(["", "left", "right", "full", "left semi", "left anti"])
    sides = "a" if " " in kind else "ab"
    on = f"a.{rng.choice('pq')} = b.{rng.choice('pq')} and {random_test(rng, 'ab', 1)}"
    joined = ", ".join(f"{rng.choice(sides)}.{column}" for column in "pqv")
    join = f"select {joined} from {a} {kind} join {b} on {on} where {random_test(rng, sides)}"
    set_operator = rng.choice(["union all", "union", "intersect", "except all"])
    inner = rng.choice(
        [
            *[join] * 5,
            f"select q + 1 as p, p as q, v from {a}",
            f"select p, max(q) as q, count(*) as v from {a} group by p",
            f"select p, q, count(*) as v from {a} group by p, q with cube",
            f"select p, q, count(*) over (partition by {rng.choice('pq')}) as v from {a}",
            f"select * from {a} qualify rank() over (partition by p order by q, v) = 1"
            f" and {random_test(rng, 'a', 1)}",
            f"select p, q, sum(lag(v)) over (partition by p order by q, v) as v from {a}",
            f"select * from {a} order by p, q, v limit 9",
            f"select * from {a} {set_operator} select q, p, v from {b}",
            f"with w as (select * from {a}) select * from w where p = 1 union all select * from w",
        ]
    )
    return f"select * from ({inner}) a where {random_test(rng, 'a')}"


def every_outer_join():
    """Random queries seldom test the side that an outer join fills with NULLs."""
    for kind, side in itertools.product(["left", "right", "full"], "ab"):
        yield " union all ".join(
            f"select a.*, b.v as w from TABLE a {kind} join TABLE b on {on} where {side}.{test}"
            for on in ["a.p = b.p", "a.v = b.v and a.p = 1", "a.v = b.v and b.p = 1"]
            for test in ["p is null", "p = 2"]
        )


def test_pruning_changes_no_answer(forage):
    rows = itertools.product(["0", "1", "2", "null"], repeat=2)
    values = ", ".join(f"({i % 3}, {p}, {q})" for i, (p, q) in enumerate(rows))
    setup = f"""
        create table whole (v int, p int, q int);
        create table parted (v int) partitioned by (p int, q int);
        insert into whole values {values};
        insert into parted partition (p, q) select * from whole"""
    forage.run("sql", "-e", setup)
    queries = [random_query(random.Random(seed), 1 + seed % 2) for seed in range(80)]
    queries += every_outer_join()
    whole, parted = (
        run_each(forage, [query.replace("TABLE", table) for query in queries])
        for table in ("whole", "parted")
    )
    assert sum(map(bool, whole)) > len(queries) / 4
    for query, expected, actual in zip(queries, whole, parted, strict=True):
        assert sorted(actual) == sorted(expected), query


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("select " + "(select " * 16 + "7" + ")" * 16, "7"),
        (
            "select if(n > 0, n, n + 1) as n from (" * 40
            + "select 1 as n"
            + ") t where n = 1" * 40,
            "1",
        ),
        ("select n from (" * 190 + "select 0 as n" + ") t where n < 1" * 190, "0"),
        ("select " + " + ".join(["n"] * 490) + " from (select 1 as n) t", "490"),
        (
            "select 1 from (select 2999 n) t where " + " or ".join(f"n = {i}" for i in range(3000)),
            "1",
        ),
        ("select count(*) from (" + " union all ".join(["select 1"] * 2000) + ") t", "2000"),
        (
            "with w0 as (select 1 as n)"
            + "".join(
                f", w{i + 1} as (select max(a.n + b.n) as n from w{i} a, w{i} b)" for i in range(20)
            )
            + " select n from w20",
            str(2**20),
        ),
    ],
    ids=["subqueries", "redefinitions", "tables", "sum", "or", "union", "with"],
)
def test_large_queries_below_the_limits_run(forage, query, answer):
    assert run_each(forage, [query]) == [[answer]]


def test_row_in_is_an_or_of_comparisons(forage):
    """Each set of rows, with NULLs in every place, against each sought row."""
    rows = list(itertools.product(["1", "2", "null"], repeat=2))
    values = ", ".join(f"({i}, {a}, {b})" for i, (a, b) in enumerate(rows))
    forage.run("sql", "-e", f"create table t (i int, a int, b int); insert into t values {values}")
    rng = random.Random(1)
    queries = []
    for chosen in (rng.sample(range(len(rows)), rng.randint(1, 3)) for _ in range(12)):
        found = f"(a, b) in (select a, b from t where i in ({', '.join(map(str, chosen))}))"
        spelled = " or ".join("(a = {} and b = {})".format(*rows[i]) for i in chosen)
        queries += [f"select i, {test} from t order by i" for test in (found, spelled)]
        queries += [f"select i from t where {test} order by i" for test in (found, spelled)]
    answers = run_each(forage, queries)
    assert answers[0::2] == answers[1::2]
    assert {row.split()[1] for rows in answers[0::4] for row in rows} == {"true", "false", "NULL"}


AGGREGATE_CALLS = """
    avg(n); avg(d); sort_array(collect_list(n)@); sort_array(collect_set(n)@); corr(n, m); count(*);
    count(distinct n, m); covar_pop(n, m); histogram_numeric(n, 9); max(struct(n)); min(n);
    percentile(n, 0.5); regr_avgx(n, d); regr_count(n, m); regr_slope(n, m); stddev_samp(n); sum(d);
    sum(string(n)); var_samp(n); approx_count_distinct(n); approx_percentile(n, 0.5); bit_or(n);
    bool_and(n < 5); count_if(n > 1); first(n); last(n); kurtosis(n); max_by(m, n); median(n);
    mode(m); try_sum(n); compute_stats(n, 16); ewah_bitmap(n); ngrams(array(string(n)), 1, 9)"""


def test_filter_hides_rows_from_every_aggregate(forage):
    rows = ", ".join(f"({n}, {max(n * n, 4)}, {n}.5)" for n in range(9))
    table = "create table t (n int, m int, d decimal(3,1))"
    forage.run("sql", "-e", f"{table}; insert into t values {rows}")
    calls = [call.strip() for call in AGGREGATE_CALLS.split(";")]

    def select(suffix):
        return "select " + ", ".join(
            (call if "@" in call else call + "@").replace("@", suffix) for call in calls
        )

    test = "where n between 1 and 4"
    expected, *filtered = run_each(
        forage,
        [
            f"{select('')} from t {test}",
            f"{select(f' filter ({test})')} from t",
            f"{select(f' filter ({test}) over ()')} from t limit 1",
        ],
    )
    assert expected[0].startswith("2.5\t3")
    assert filtered == [expected, expected]
