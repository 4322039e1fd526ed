"""The aggregates that slide over frames, against a model and against their forms by group."""

import json
import random

import pytest
from sql_support import write

ROWS = 150
AGGREGATES = [
    "collect_list(s){over}",
    "collect_set(x){over}",
    "collect_set(d){over}",
    "collect_set(named_struct('a', x, 'b', array(s))){over}",
    "collect_list(x) FILTER (WHERE id % 3 > 0){over}",
    "size(collect_list(x){over})",
    "size(collect_set(s){over})",
    "size(collect_set(d){over})",
    "(collect_list(x){over})[1]",
    "(collect_set(s){over})[2]",
    "sort_array(collect_list(d){over})",
    "sort_array(collect_set(s){over}, false)",
    "sort_array(collect_list(x){over}, false)[1]",
    "array_contains(collect_set(x){over}, 3)",
    "concat_ws(',', sort_array(collect_set(s){over}))",
    "listagg(s, '-'){over}",
    "percentile(x, array(0, 0.3, 0.5, 1)){over}",
    "percentile(DISTINCT x, 0.7){over}",
    "percentile(d, 0.9){over} + 0",
    "percentile_approx(x, array(0.1, 0.6)){over}",
    "percentile_approx(x, 0.6, 3){over}",
    "percentile_disc(x, 0.4){over}",
    "approx_percentile(cast(x AS decimal(30, 2)) * 1e20BD, 0.8){over}",
    "histogram_numeric(x, 3){over}",
    "ngrams(split(s, ' '), 2, 3){over}",
    "context_ngrams(split(s, ' '), array('a', NULL), 2){over}",
    "ewah_bitmap(x * 40){over}",
    "compute_stats(x, 2){over}",
    "round(skewness(x){over} * pi(), 7) + 0",
    "round(kurtosis(DISTINCT x){over} * pi(), 7) + 0",
]
# Each frame, and whether it holds the row that is `rows` further on and whose key is `gap` larger.
FRAMES = {
    "": lambda rows, gap: gap <= 0,
    "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING": lambda rows, gap: True,
    "ROWS UNBOUNDED PRECEDING": lambda rows, gap: rows <= 0,
    "ROWS BETWEEN 9 PRECEDING AND 2 FOLLOWING": lambda rows, gap: -9 <= rows <= 2,
    "ROWS BETWEEN 3 FOLLOWING AND UNBOUNDED FOLLOWING": lambda rows, gap: rows >= 3,
    "RANGE BETWEEN 4 PRECEDING AND 1 PRECEDING": lambda rows, gap: -4 <= gap <= -1,
    "RANGE BETWEEN 1 FOLLOWING AND 3 FOLLOWING": lambda rows, gap: 1 <= gap <= 3,
}


@pytest.fixture
def keys(sql):
    """Makes the table t, and gives each row's partition and sort key."""
    draw = random.Random(21)
    words = ["a", "b", "a b", "a c a b", "a long text, one", "a long text, two", "", r"\N"]
    doubles = ["0.0", "-0.0", "NaN", "1.5", "-2.25", "1e300", r"\N"]
    rows = [
        (i, draw.choice([0, 0, 0, 1, 1, i]), draw.randrange(40), draw.choice([*range(9), r"\N"]))
        + (draw.choice(words), draw.choice(doubles))
        for i in range(ROWS)
    ]
    file = write(sql.work / "t.txt", "".join("|".join(map(str, row)) + "\n" for row in rows))
    sql(f"""CREATE TABLE t (id int, g int, o int, x int, s string, d double)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'; LOAD DATA LOCAL INPATH '{file}' INTO TABLE t""")
    return [row[1:3] for row in rows]


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_gives_what_a_group_of_its_rows_gives(sql, keys, frame):
    members = []
    for row, (g, o) in enumerate(keys):
        partition = sorted((key[1], other) for other, key in enumerate(keys) if key[0] == g)
        place = partition.index((o, row))
        members += [
            f"{row}\1{at}\1{other}\n"
            for at, (key, other) in enumerate(partition)
            if FRAMES[frame](at - place, key - o)
        ]
    file = write(sql.work / "members.txt", "".join(members))

    def items(over):
        return ", ".join(call.format(over=over) for call in AGGREGATES)

    grouped = sql.lines(f"""CREATE TABLE members (owner int, place int, member int);
        LOAD DATA LOCAL INPATH '{file}' INTO TABLE members;
        SELECT owner, {items("")}
        FROM (SELECT * FROM members JOIN t ON member = id ORDER BY owner, place) m GROUP BY owner""")
    windowed = sql.lines(f"""SELECT id, {items(" OVER w")} FROM t
        WINDOW w AS (PARTITION BY g ORDER BY o {frame})""")
    by_row = {line.split("\t")[0]: line.split("\t")[1:] for line in windowed}
    assert len(by_row) == ROWS and len(grouped) > ROWS / 2
    for row, *values in (line.split("\t") for line in grouped):
        assert dict(zip(AGGREGATES, by_row[row], strict=True)) == dict(
            zip(AGGREGATES, values, strict=True)
        )


def test_a_collection_is_the_same_however_far_above_it_is_used(sql, keys):
    uses = "size({0}), {0}[1], array_contains({0}, x), array_contains({0}, 2), sort_array({0})[0]"
    inner = "SELECT id, g, x, collect_set(x) OVER (PARTITION BY g ORDER BY id) c FROM t"
    for query in [
        "SELECT id, {uses} FROM ({inner}) a WHERE id % 2 = 0",
        "WITH a AS ({inner}), b AS (SELECT * FROM a) SELECT id, {uses} FROM b",
        "SELECT u.id, {uses} FROM (SELECT id FROM t) u LEFT JOIN ({inner}) a ON a.id = 2 * u.id",
        "SELECT {uses}, count(*) FROM ({inner}) a GROUP BY c, x WITH ROLLUP",
        "SELECT {uses} FROM (SELECT DISTINCT x, c FROM ({inner}) a) b",
        "SELECT id, {uses}, rank() OVER (ORDER BY x) FROM ({inner} ORDER BY id LIMIT 50) a",
    ]:
        # A call of coalesce() hides where the array comes from.
        direct, hidden = (
            query.format(inner=inner, uses=uses.format(c)) for c in ("c", "coalesce(c, c)")
        )
        lines = sql.lines(f"{direct}; {hidden}")
        half = len(lines) // 2
        assert half > 20 and sorted(lines[:half]) == sorted(lines[half:]), query


@pytest.mark.parametrize(
    "keys_sql", ["", "PARTITION BY x", "PARTITION BY d, s", "PARTITION BY array(d)"]
)
def test_a_grouping_gives_what_a_whole_partition_gives(sql, keys, keys_sql):
    """A window with an ORDER BY is never computed as a grouping."""
    query = f"""SELECT id, {", ".join(call.format(over=" OVER w") for call in AGGREGATES)},
        median(x) FILTER (WHERE o > 30) OVER w, percentile(x, id / {ROWS}) OVER w
        FROM t WHERE id % 5 > 0 WINDOW w AS ({keys_sql} {{}}) ORDER BY id"""
    whole = "ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
    lines = sql.lines(f"{query.format('')}; {query.format(whole)}")
    assert len(lines) == 240 and lines[:120] == lines[120:]


def test_a_window_may_have_subqueries_as_keys(sql, keys):
    part, order = "(SELECT max(x) FROM t u WHERE u.o = t.o)", "(SELECT max(id) FROM t) - id"
    lines = sql.lines(f"""
        SELECT id, median(x) OVER (PARTITION BY {part} ORDER BY {order}) FROM t ORDER BY id;
        SELECT id, median(x) OVER (PARTITION BY p ORDER BY id DESC)
        FROM (SELECT id, x, {part} p FROM t) a ORDER BY id""")
    assert len(lines) == 2 * ROWS and lines[:ROWS] == lines[ROWS:]


def test_frames_that_are_empty_or_reach_no_distance(sql, keys):
    empty = [
        f"{unit} BETWEEN {bounds}"
        for unit in ("ROWS", "RANGE")
        for bounds in ("2 PRECEDING AND 5 PRECEDING", "3 FOLLOWING AND 0 FOLLOWING")
    ]
    peers = ["RANGE BETWEEN 0 FOLLOWING AND 0 FOLLOWING", "RANGE 0 PRECEDING", "RANGE CURRENT ROW"]
    lines = sql.lines(
        ";".join(
            f"""SELECT sum(abs(n)), sum(size(c)), sum(m) FROM (SELECT count(*) OVER w n,
                collect_set(id) OVER w c, median(id) OVER w m FROM t
                WINDOW w AS (ORDER BY o {frame})) a"""
            for frame in empty + peers
        )
    )
    pairs = sum(a[1] == b[1] for a in keys for b in keys)
    assert lines[:4] == ["0\t0\tNULL"] * 4
    assert lines[4] == lines[5] == lines[6] and lines[6].startswith(f"{pairs}\t{pairs}\t")


def test_a_range_over_any_type_of_number_keeps_tied_rows_in_order(sql, keys):
    types = "int tinyint bigint float double decimal(4,1) decimal(12,9) decimal(18) decimal(30,2)"
    lists = ", ".join(
        f"collect_list(id) OVER (ORDER BY cast(o AS {type}) RANGE 2 PRECEDING)"
        for type in types.split()
    )
    for line in sql.lines(f"SELECT {lists} FROM t"):
        assert len(set(line.split("\t"))) == 1


def test_a_window_does_not_compute_its_inputs_aggregates_twice(sql):
    """Threads add doubles in any order, so a join of two such sums would lose rows."""
    plan = sql.lines("""CREATE TABLE t STORED AS PARQUET AS SELECT 1 id, 2 g, 0.1D x;
        CREATE VIEW v AS SELECT g, max(id) id, sum(x) total FROM t GROUP BY g;
        EXPLAIN SELECT g, sum(id) OVER (PARTITION BY total) FROM v""")
    assert "WINDOW" in str(plan) and "JOIN" not in str(plan)


def test_a_constant_may_be_aggregated(sql):
    assert sql.lines("""SELECT median(1) OVER (ORDER BY 1), collect_list(-1) OVER (),
        collect_set(DATE '2024-01-02') OVER (), kurtosis(2) OVER (); SELECT skewness(1)
    """) == ['1.0\t[-1]\t["2024-01-02"]\tNULL', "NULL"]


def test_random_values_are_drawn_once(sql, keys):
    whole = "OVER (PARTITION BY g)"
    assert sql.lines(f"""
        SELECT count_if(r = most) = count(DISTINCT g)
        FROM (SELECT g, r, max(r) {whole} most FROM (SELECT g, rand() r FROM t) a) b;
        SELECT count_if(r = most) = count(DISTINCT g)
        FROM (SELECT g, r, percentile(r, 1) {whole} most FROM (SELECT g, rand() r FROM t) a) b;
        SELECT round(sum(1 / n)) = count(DISTINCT g)
        FROM (SELECT g, count(*) {whole} n FROM t WHERE rand() < 0.5) a;
        SELECT count_if(n = 0)
        FROM (SELECT sum(if(rand() < 0.5, '1', NULL)) OVER (PARTITION BY id) n FROM t) a
    """) == ["true", "true", "true", "0"]


def test_rows_without_an_order_still_have_their_frame(sql):
    assert sql.lines("""CREATE TABLE t STORED AS PARQUET AS SELECT explode(sequence(1, 5)) i;
        SELECT sum(i) OVER (PARTITION BY i % 2 ROWS 1 PRECEDING) n FROM t ORDER BY n
    """) == ["1", "2", "4", "6", "8"]


@pytest.mark.release_only
def test_a_large_partition_keeps_its_order_and_is_not_copied_for_each_row(sql):
    """Threads share the partition. A copy for each row would take gigabytes in one batch."""
    rows = 300_000
    sql(f"""CREATE TABLE t STORED AS PARQUET AS
        SELECT i, md5(i) pad FROM (SELECT explode(sequence(0, {rows - 1})) i) a""")
    whole = "OVER (ORDER BY i DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)"
    sql.forage.env["FORAGE_MEMORY_LIMIT"] = "256MB"
    [line] = sql.lines(f"""SELECT to_json(array(count_if(c[i] = {rows - 1} - i),
            count_if(size(seen) = i + 1), count_if(middle = i / 2)))
        FROM (SELECT i, collect_list(i) {whole} c, collect_set(pad) OVER (ORDER BY i) seen,
            percentile(i, 0.5) OVER (ORDER BY i) middle FROM t ORDER BY pad LIMIT {rows}) a""")
    assert json.loads(line) == [rows] * 3
