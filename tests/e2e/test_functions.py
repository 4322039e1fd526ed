"""Hive's functions at their edges, and the later ones on whole columns, against Python."""

import functools
import json
import random

import pytest
from sql_support import write


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("trunc(12.34D, if(rand() < 2, NULL, 1))", "12.0"),
        ("field('7', 7, '7'), field(7L, 7), field(1.5, 2.25, 1.5)", "2\t0\t2"),
        ("greatest(5, 'pear', DATE '2020-01-02'), least(5, DATE '2020-01-02')", "pear\t2020-01-02"),
        ("concat('[', mask_last_n(cast('Ab1' AS char(6)), 2), ']')", "[Ab1]"),
        ("mask_hash(cast('Ab1' AS char(6))) = md5('Ab1   ')", "true"),
        ("typeof(concat(cast('a' AS char(2)), cast('b' AS varchar(3))))", "varchar(5)"),
        ("concat(cast('a' AS char(2)), cast('b' AS char(2)))", "ab  "),
        ("interval_day_time('1 2:3:4'), interval_year_month('1-2')", "1 02:03:04.000000000\t1-2"),
        ("interval_day_time('soon'), 1E99BD, positive('2')", "NULL\tNULL\t2.0"),
        ("named_struct(if(1 = 1, 'x', 'y'), 2, lower(concat('A', 1)), 3)", '{"x":2,"a1":3}'),
        (
            "named_struct(CASE WHEN 'a' > 'b' THEN 'x' WHEN 2 <> 2 THEN 'y' ELSE 'z' END, 1)",
            '{"z":1}',
        ),
        (
            "sort_array(array(map(2, 0, 1, 9), map(1, 3, 2, 0), map(5, 5)))",
            "[{5:5},{1:3,2:0},{2:0,1:9}]",
        ),
        (
            "printf('%s|%tF %<tT', unhex('6100'), TIMESTAMP '2020-01-02 03:04:05')",
            "61 00|2020-01-02 03:04:05",
        ),
        ("xpath('<a><b>1</b></a>', 'a/b'), xpath_int(NULL, 'a')", "[]\tNULL"),
        (
            """quote("it's"), array_slice(array(1, 2, 3), 1, 2), array_slice(array(1), 0, 2)""",
            "'it\\'s'\t[2,3]\t[]",
        ),
        ("map_concat(map(1, 'a', 2, 'b'), map(1, 'c'))", '{1:"c",2:"b"}'),
        ("coalesce(if(false, array(1), NULL), array()), if(true, array(1), array())", "[]\t[1]"),
        (
            "typeof(nvl(map(), map(1, 2))), cast(array() AS array<struct<a:int>>)",
            "map<int,int>\t[]",
        ),
        ("xpath('<a>x<![CDATA[y]]></a>', 'a/text()'), size(map(NULL, 1))", '["xy"]\t1'),
        ("xxhash64(map('a', 1), struct(2, array(3, NULL))) = xxhash64('a', 1, 2, 3)", "true"),
        ("if(1 > 2, raise_error('no'), 7), murmur_hash(NULL)", "7\t0"),
    ],
)
def test_expression(sql, expression, expected):
    assert sql(f"SELECT {expression}") == expected + "\n"


def test_mistakes_are_named(sql):
    for expression, message in {
        "array_union(array(1), array('a'))": "cannot mix array<int> and array<string>",
        "sequence(1, 2000000000)": "longer than",
        "array_repeat(repeat('a', 1000000), 1000)": "longer than",
        "sequence('2020-01-01', '2020-01-02')": "cast text first",
        "transform(array(1))": "transform needs a lambda",
        "exists(array(1), (x, i) -> true)": "exists needs another lambda",
        "array_sort(array(1), (a, b) -> 0)": "array_sort with a lambda is not supported",
        "transform(array(1), x -> (SELECT 1))": "cannot hold a subquery",
        "transform(array(1), x -> max(x))": "'x' is not allowed in an aggregate",
        "max(x -> 1)": "a lambda is not allowed here",
        "aggregate(array(0.5D), 0, (a, x) -> a + x)": "starts with int, but its lambda gives double",
        "from_json('{}', 'a map<int,int>')": "the schema of from_json",
        "ewah_bitmap_empty(array(1, 9, 4, 0, 0))": "not an EWAH bitmap",
        "ewah_bitmap_empty(array(1, 1, 4, 8589934592, 0))": "not an EWAH bitmap",
        "array(map(nullif('a', 'a'), 1))": "a map with a NULL key",
        "max(size(sequence(k, 2000000))) FROM (SELECT explode(sequence(1, 900)) k) t": "900 rows",
        "listagg(DISTINCT 'a') WITHIN GROUP (ORDER BY 2)": "only by x",
        f"xpath_int('<a>{''.join(map(chr, range(0x4E00, 0x4F00)))}</a>', 'string-length(a)')": "128",
        "xpath('<a/>', 'a[')": "is not an XPath",
        "xpath(concat(repeat('<a>', 2000), repeat('</a>', 2000)), 'a')": "nests over 1000 deep",
    }.items():
        assert message in sql.error(f"SELECT {expression}"), expression


def test_xml_opens_no_file(sql):
    secret = write(sql.work / "secret.txt", "hidden")
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "file://{secret}">]><a>&e;</a>'
    message = sql.error(f"SELECT xpath_string('{xml}', 'a')")
    assert "entities" in message
    assert "hidden" not in message


def test_integers_count_seconds_when_set(sql):
    assert sql.lines("""
        CREATE TABLE t (at timestamp);
        SELECT cast(86400 AS timestamp);
        SET hive.int.timestamp.conversion.in.seconds=true;
        INSERT INTO t SELECT 60;
        SELECT at, cast(86400 AS timestamp), cast(true AS timestamp) FROM t""") == [
        "1970-01-01 00:01:26.4",
        "1970-01-01 00:01:00\t1970-01-02 00:00:00\t1970-01-01 00:00:01",
    ]


def test_sum_counts_text_that_is_no_number(sql):
    rows = "(SELECT explode(array('', 'n/a', NULL)) s) t"
    assert sql(f"SELECT sum(s), avg(s), sum(nullif(s, s)) FROM {rows}") == "0.0\tNULL\tNULL\n"
    assert sql.lines(f"SELECT sum(s) OVER (ORDER BY s) FROM {rows} ORDER BY 1") == [
        "NULL",
        "0.0",
        "0.0",
    ]


def test_wide_decimals_sum_exactly_or_to_null(sql):
    chance = random.Random(1)
    groups = [
        [chance.randrange(-(10**size) + 1, 10**size) for _ in range(6)]
        for size in [3, 19, 20, 37, 38] * 20
    ]
    write(
        sql.files / "d/rows",
        "".join(f"{k}\x01{d}\n" for k, group in enumerate(groups) for d in group),
    )
    sums = sql.lines("""
        CREATE EXTERNAL TABLE t (k int, d decimal(38,0)) LOCATION '/d';
        SELECT sum(d), k FROM t GROUP BY k ORDER BY k;
        SELECT sum(DISTINCT d), k FROM t LATERAL VIEW explode(array(1, 2)) e GROUP BY k ORDER BY k;
        SELECT DISTINCT sum(DISTINCT d) OVER (PARTITION BY k), k FROM t ORDER BY k""")
    totals = [sum(group) for group in groups]
    assert any(abs(total) >= 2**127 for total in totals)
    assert sums == 3 * [
        f"{total if abs(total) < 10**38 else 'NULL'}\t{k}" for k, total in enumerate(totals)
    ]
    rows = "(SELECT cast(explode AS decimal(38,2)) d FROM (SELECT explode(array(1.5, NULL)) explode) e) t"
    assert (
        sql(f"""SELECT sum(d), avg(d), avg(DISTINCT d), sum(DISTINCT d) FILTER (WHERE d > 2),
                   sum(nullif(d, d)) FROM {rows}""")
        == "1.50\t1.50\t1.50\tNULL\tNULL\n"
    )


def test_an_aggregate_draws_a_random_argument_once(sql):
    rows = "(SELECT explode(sequence(1, 4000)) k) t"
    maybe = "if(rand() < 0.5, NULL, '1')"
    assert sql.lines(f"""
        SELECT count(a) FROM (SELECT first({maybe}, true) a FROM {rows} GROUP BY k % 40) u;
        SELECT min(s) FROM (SELECT sum({maybe}) s FROM {rows} GROUP BY k) u""") == ["40", "1.0"]


def test_equal_numbers_have_no_skew(sql):
    rows = "(SELECT explode(array_repeat(0.1D, 3)) x) t"
    assert sql(f"SELECT skewness(x), kurtosis(x) FROM {rows}") == "NULL\tNULL\n"


def test_listagg(sql):
    rows = "(SELECT posexplode(array('b', NULL, 'a', 'b')) AS (i, s)) t"
    assert sql.lines(f"""
        SELECT listagg(s) WITHIN GROUP (ORDER BY i), string_agg(i, '-') WITHIN GROUP (ORDER BY s DESC, i),
               listagg(DISTINCT s, ',') WITHIN GROUP (ORDER BY s), listagg(s) FILTER (WHERE i = 1),
               listagg(i) WITHIN GROUP (ORDER BY s NULLS LAST, i DESC) FROM {rows};
        SELECT listagg(s, '+') OVER (ORDER BY i) FROM {rows} ORDER BY i""") == [
        "bab\t0-3-2-1\ta,b\tNULL\t2301",
        *["b", "b", "b+a", "b+a+b"],
    ]


def test_a_function_never_sees_the_rows_that_a_condition_leaves_out(sql):
    # Parquet keeps these columns as dictionaries, whose every value DuckDB would try.
    assert sql.lines("""
        CREATE TABLE t STORED AS PARQUET AS SELECT k % 2 n, if(k % 2 = 1, '<a>1</a>', '{}') s
        FROM (SELECT explode(sequence(1, 8000)) k) e;
        SELECT sum(xpath_int(s, 'a')), sum(size(sequence(1, n, 1))), sum(element_at(array(1), n)),
               max(split_part('a,b', ',', n)) FROM t WHERE n > 0;
        SELECT sum(if(n > 0, xpath_int(s, 'a'), 0)) FROM t;
        SELECT count_if(n > 0 AND xpath_boolean(s, 'a')) FROM t;
        SELECT count(*) FROM t WHERE n rlike '1' AND xpath_boolean(s, 'a');
        SELECT count(*) FROM (SELECT xpath_int(s, 'a') v FROM t WHERE n > 0) u WHERE v = 1""") == [
        "4000\t4000\t4000\ta",
        *["4000"] * 4,
    ]


def test_a_lambda_may_use_the_columns_of_an_outer_query(sql):
    assert sql.lines("""
        CREATE TABLE t AS SELECT k, array(k * 2) a FROM (SELECT explode(array(1, 2, 3)) k) e;
        SELECT k FROM t WHERE EXISTS (SELECT 1 FROM t u WHERE exists(u.a, x -> x = t.k));
        SELECT k FROM t WHERE EXISTS (SELECT 1 FROM t u WHERE exists(t.a, x -> exists(u.a, y -> y = x + u.k + 1)))
        """) == ["2", "1"]


def test_ngrams(sql):
    rows = "(SELECT explode(array('a b c. A b', 'b c', NULL)) s) t"
    assert sql(f"""SELECT ngrams(sentences(s), 2, 2), ngrams(split(s, ' '), 9, 1),
                   context_ngrams(sentences(s), array(NULL, 'b'), 5).ngram FROM {rows}""") == (
        '[{"ngram":["b","c"],"estfrequency":2.0},{"ngram":["A","b"],"estfrequency":1.0}]\tNULL\t[["A"],["a"]]\n'
    )


def test_compute_stats(sql):
    rows = "(SELECT explode(array(3, 40, NULL, 3)) n) t"
    items = "compute_stats(n, 16), compute_stats(string(n), 16), compute_stats(n > 3, 16)"
    whole, text, truth = map(json.loads, sql(f"SELECT {items} FROM {rows}").split("\t"))
    assert (whole["columntype"], whole["min"], whole["max"], whole["countnulls"]) == (
        "Long",
        3,
        40,
        1,
    )
    assert 1 <= whole["numdistinctvalues"] <= 4
    assert whole["ndvbitvector"].count("{") == 16
    assert (text["maxlength"], text["avglength"]) == (2, 1.0)
    assert truth == {"columntype": "Boolean", "counttrues": 1, "countfalses": 2, "countnulls": 1}


def bits_of(bitmap):
    words, stored = [], bitmap[3 : 3 + bitmap[1]]
    while stored:
        marker, literals = stored[0], stored[0] >> 33
        words += [-(marker & 1)] * (marker >> 1 & 0xFFFFFFFF) + stored[1 : 1 + literals]
        stored = stored[1 + literals :]
    return {64 * i + bit for i, word in enumerate(words) for bit in range(64) if word >> bit & 1}


def test_bitmaps_are_sets(sql):
    chance = random.Random(2)

    def some_bits():
        starts = [chance.randrange(1000) for _ in range(chance.randrange(1, 4))]
        return {bit for start in starts for bit in range(start, start + chance.choice([1, 5, 200]))}

    pairs = [(some_bits(), some_bits()) for _ in range(40)]
    rows = [
        f"{k}\x01{side}\x01{bit}\n"
        for k, pair in enumerate(pairs)
        for side in (0, 1)
        for bit in pair[side]
    ]
    write(sql.files / "b/rows", "".join(rows))
    lines = sql.lines("""
        CREATE EXTERNAL TABLE t (k int, side int, bit int) LOCATION '/b';
        SELECT ewah_bitmap_and(a, b), ewah_bitmap_or(a, b), ewah_bitmap_empty(ewah_bitmap_and(a, b)), k
        FROM (SELECT k, ewah_bitmap(if(side = 0, bit, NULL)) a, ewah_bitmap(if(side = 1, bit, NULL)) b
              FROM t GROUP BY k) u ORDER BY k""")
    for (a, b), line in zip(pairs, lines, strict=True):
        both, either, is_empty, _ = map(json.loads, line.split("\t"))
        assert (bits_of(both), bits_of(either), is_empty) == (a & b, a | b, not a & b)


def distinct(values):
    return list(dict.fromkeys(values))


def present(values):
    return [value for value in values if value is not None]


# Each with its meaning for a row's number and two arrays that are not NULL.
ARRAY_MODELS = {
    "array_union(a, b)": lambda k, a, b: distinct(a + b),
    "array_intersect(a, b)": lambda k, a, b: distinct(x for x in a if x in b),
    "array_except(a, b)": lambda k, a, b: distinct(x for x in a if x not in b),
    "array_sort(a)": lambda k, a, b: sorted(present(a)) + [None] * a.count(None),
    "array_max(a)": lambda k, a, b: max(present(a), default=None),
    "slice(a, k % 3 + 1, 2)": lambda k, a, b: a[k % 3 :][:2],
    "array_join(a, '-', '?')": lambda k, a, b: "-".join(x or "?" for x in a),
    "sequence(k, k + size(a))": lambda k, a, b: list(range(k, k + len(a) + 1)),
    "transform(a, (x, i) -> concat(x, i + k))": lambda k, a, b: [
        x and f"{x}{i + k}" for i, x in enumerate(a)
    ],
    "filter(a, x -> exists(b, y -> y = x))": lambda k, a, b: [x for x in present(a) if x in b],
    "aggregate(a, string(k), (s, x) -> concat(nvl(x, '?'), s), s -> upper(s))": lambda k, a, b: (
        functools.reduce(lambda total, x: (x or "?") + total, a, str(k)).upper()
    ),
    "aggregate(a, b, (total, x) -> array_append(total, x))": lambda k, a, b: b + a,
    "map_from_entries(transform(array_compact(a), (x, i) -> struct(x, i)))": lambda k, a, b: {
        x: i for i, x in enumerate(present(a))
    },
}


def test_array_functions_on_many_rows(sql):
    chance = random.Random(3)
    words = [None, "a", "b", "é", "longer than a string's inline part"]
    rows = [
        {
            "k": k,
            "a": chance.choices(words, k=chance.randrange(6)),
            "b": chance.choices(words, k=chance.randrange(4)),
        }
        for k in range(3000)
    ]
    rows[7]["a"] = chance.choices(words[:3], k=300)
    write(sql.files / "j/rows", "".join(json.dumps(row) + "\n" for row in rows))
    items = ", ".join(f"to_json(array({expression}))" for expression in ARRAY_MODELS)
    lines = sql.lines(f"""
        CREATE EXTERNAL TABLE t (line string) LOCATION '/j';
        SELECT k, {items} FROM t
        LATERAL VIEW inline(array(from_json(line, 'k int, a array<string>, b array<string>'))) j ORDER BY k""")
    for row, line in zip(rows, lines, strict=True):
        for (expression, model), cell in zip(
            ARRAY_MODELS.items(), line.split("\t")[1:], strict=True
        ):
            assert json.loads(cell) == [model(**row)], (expression, row)


def test_damaged_text_gives_null_or_a_value(sql):
    chance = random.Random(4)
    samples = [
        '{"a":[1,{"b":"\\u00e9"}],\'m\':{"k":[2.5]}}',
        "2021-03-04T05:06:07.25 +08:00",
        "It ran. $3.50 e.g. X",
    ]

    def damaged(text):
        at = chance.randrange(len(text))
        return (
            text[:at]
            + chance.choice(["", "\\", '"', "9", "[", ".", "é"])
            + text[at + 1 :] * chance.randrange(2)
        )

    texts = samples + [damaged(chance.choice(samples)) for _ in range(3000)]
    write(sql.files / "t/rows", "\n".join(texts) + "\n")
    counts = sql("""
        CREATE EXTERNAL TABLE t (s string) LOCATION '/t';
        SELECT count(to_json(from_json(s, 'a array<struct<b:string>>, m map<string,array<double>>').m)),
               count(json_object_keys(s)), count(to_timestamp(s)), count(try_cast(s AS date)),
               count(to_timestamp(s, "yyyy-MM-dd['T'HH:mm:ss[.SS]][ XXX]")), count(sentences(s)[0][2])
        FROM t""")
    assert all(0 < int(count) < len(texts) for count in counts.split())


def test_lambda_parameters_hide_columns_and_keys(sql):
    assert (
        sql("""
        CREATE TEMPORARY MACRO plus_all(a array<int>, n int) transform(a, x -> x + n);
        SELECT transform(array(10), k -> k + 1), k + 1, transform(array(1), x -> plus_all(array(5), x))
        FROM (SELECT 1 k) t GROUP BY k + 1""")
        == "[11]\t2\t[[6]]\n"
    )


def test_a_macro_hides_a_later_function(sql):
    assert sql.lines("""
        CREATE TEMPORARY MACRO first(n int) n + 1;
        CREATE TEMPORARY MACRO timestampdiff(a string, b string) concat(a, b);
        CREATE TEMPORARY MACRO position(a int, b int, c int, d int) d;
        CREATE TEMPORARY MACRO date_part(a string, b string) 'mine';
        SELECT first(1), timestampdiff(day, 'b'), position(1, 2, 3, 4), extract(DOY FROM '2020-02-01')
        FROM (SELECT 'a' day) t""") == ["2\tab\t4\t32"]


def test_a_unit_of_time_is_no_column(sql):
    assert (
        sql("""SELECT timestampadd(day, day, DATE '2020-01-01') day FROM (SELECT 2 day) t
                  GROUP BY timestampadd(day, day, DATE '2020-01-01')""")
        == "2020-01-03 00:00:00\n"
    )


def test_a_date_meets_a_number_as_text(sql):
    assert sql.lines("""
        CREATE TABLE t (d date) PARTITIONED BY (p date) STORED AS PARQUET;
        INSERT INTO t PARTITION (p = '2020-06-01') SELECT DATE '2020-06-01';
        SELECT d = 20200601, d < 20200101, d > 2019, d IN (SELECT 20200601) FROM t WHERE d < 2021 AND p > 2020
        """) == ["false\ttrue\ttrue\tfalse"]


def test_times_follow_the_timezone_setting(sql):
    sql.forage.env["FORAGE_TIMEZONE"] = "Asia/Shanghai"
    assert (
        sql("""SELECT to_timestamp('2020-01-01T00:00:00Z'), unix_millis('1970-01-01 08:00:01'),
                  timestamp_seconds(0), to_json(array(TIMESTAMP '2020-01-01 00:00:00')), current_timezone()""")
        == (
            '2020-01-01 08:00:00\t1000\t1970-01-01 08:00:00\t["2020-01-01T00:00:00.000+08:00"]\tAsia/Shanghai\n'
        )
    )
