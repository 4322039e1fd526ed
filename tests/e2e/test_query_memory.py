"""memory_limit holds for the whole process, and queries that share a DuckDB leave nothing in it."""

import random

import pytest

LIMIT_MB = 160


def numbers(count):
    return f"(SELECT posexplode(split(space({count - 1}), ' ')) AS (n, blank)) numbers"


def run_limited(forage, script, code=0):
    result = forage.run_measured(
        *("sql", "-S", "-e", script),
        code=code,
        env={"FORAGE_MEMORY_LIMIT": f"{LIMIT_MB}MB"},
    )
    assert result.peak_bytes <= (LIMIT_MB << 20) * 1.2
    assert not list(forage.home.glob("spill/*"))
    return result


@pytest.mark.release_only
def test_values_too_large_for_one_chunk_are_computed_a_few_at_a_time(forage, sql):
    sql(f"CREATE TABLE t STORED AS PARQUET AS SELECT lpad(n, 50, 'x') AS s FROM {numbers(2048)}")
    result = run_limited(forage, "SELECT sum(length(repeat(s, 3000))) FROM t")
    assert result.stdout == f"{2048 * 50 * 3000}\n"


@pytest.mark.release_only
def test_large_rows_are_sorted_on_disk_in_the_usual_order(forage, sql):
    draw = random.Random(21)
    keys = ["NULL", "0.0", "-0.0", "cast('NaN' AS double)", "-1.5", "1e300"]
    rows = ", ".join(f"({n}, {draw.choice(keys)}, '{draw.choice('aé中')}')" for n in range(600))
    sql(f"CREATE TABLE t (n int, d double, s string); INSERT INTO t VALUES {rows}")
    # The second key differs only after far more bytes than the sorter takes for a key.
    query = "SELECT n FROM t ORDER BY d DESC, concat(space({} + n % 1), s), n % 7 DESC, n"
    assert run_limited(forage, query.format(300_000)).stdout == sql(query.format(1))


@pytest.mark.release_only
def test_a_query_that_starts_again_draws_seeded_values_after_its_sort(forage, sql):
    sql(f"CREATE TABLE t AS SELECT n FROM {numbers(1100)}")
    query = "SELECT n, rand(3), space(9999 + n % 2) FROM (SELECT n FROM t ORDER BY n DESC) sorted"
    assert run_limited(forage, query).stdout.split() == sql(query).split()


@pytest.mark.release_only
@pytest.mark.parametrize(
    "query",
    [
        f"SELECT size(collect_list(repeat(n, 1000))) FROM {numbers(100_000)}",
        f"SELECT max(repeat(n, 100000)) FROM {numbers(5000)}",
        "SELECT length(repeat('x', 250000000))",
    ],
)
def test_what_cannot_fit_names_the_limit_and_spares_the_next_query(forage, query):
    result = run_limited(forage, f"SET hive.cli.errors.ignore=true; {query}; SELECT 7", code=None)
    assert f"memory_limit of {LIMIT_MB}MB" in result.stderr
    assert result.stdout == "7\n"


@pytest.mark.release_only
def test_an_export_with_no_limit_set_grows_midway_without_starting_again(forage, sql):
    sql(f"CREATE TABLE t AS SELECT n FROM {numbers(20_000)}")
    query = "SELECT length(repeat(concat('x', n % 2), if(n = 19000, 120000000, 1))) AS n FROM t"
    file = forage.folder / "lengths.csv"
    assert "starts again" not in forage.run("export", "--query", query, file).stderr
    assert file.read_text().split() == ["n", *["2"] * 19_000, "240000000", *["2"] * 999]


def test_a_query_inherits_nothing_from_the_one_before(sql):
    sql("CREATE TABLE a AS SELECT 1 AS n; CREATE TABLE b STORED AS PARQUET AS SELECT 'x' AS s")
    queries = [
        "SELECT hex(n) FROM a",
        "SELECT hex(s) FROM b",
        "SELECT assert_true(n = 2) FROM a",
        "SELECT hex(n + 1), ' FROM scan_0' FROM a",
        f"SELECT n FROM {numbers(100_000)} LIMIT 1",
        "SELECT count(*) FROM a, b",
    ]
    result = sql.command("-S", "-e", "SET hive.cli.errors.ignore=true;" + ";".join(queries * 2))
    assert result.stdout == "1\n78\n2\t FROM scan_0\n0\n1\n" * 2
    assert result.stderr.count("the assertion failed") == 2
    assert not list(sql.home.glob("spill/*"))


def test_each_query_has_its_own_time(sql):
    now = "SELECT current_timestamp"
    first, second = sql.lines(f"{now}; !sleep 0.01; {now}")
    assert first < second
