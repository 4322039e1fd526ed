"""Each kind of Java function, on each Java and Hive. A test starts Java once, as that is slow."""

import pytest
from java_support import declaring, failures, jar, with_java  # noqa: F401

OLD_AND_NEW = [("8", "2.3"), ("8", "3.1"), ("17", "3.1")]
PLATFORMS = [("17", "2.3"), *(pytest.param(pair, marks=pytest.mark.slow) for pair in OLD_AND_NEW)]
SMALL = """CREATE TABLE t (k STRING, n INT, s STRING);
           INSERT INTO t VALUES ('a', 1, 'x y'), ('a', 1, NULL), ('a', 3, '湖 z'), ('b', NULL, 'w');"""
# It is over a megabyte, so that several threads read it.
LARGE = """CREATE TABLE big STORED AS PARQUET AS
           SELECT pos AS n, concat('k', pos % 7) AS k, if(pos % 5 = 0, 'none', string(pos % 10)) AS s,
                  md5(string(pos)) AS filler
           FROM (SELECT posexplode(split(space(149999), ' '))) numbers;"""


@pytest.fixture(params=PLATFORMS, ids="java{0[0]}-hive{0[1]}".format)
def java(request, sql):
    return with_java(sql, *request.param)


@pytest.fixture
def run(java, jar):  # noqa: F811
    return lambda script: java.lines(declaring(jar, script))


def test_a_udf_takes_the_nearest_of_its_methods(run):
    assert run(
        f"""{SMALL}
            SELECT shout(s), shout(n) FROM t;
            SELECT overloaded(2Y), overloaded(n + 0.5D), overloaded(k, s, 'c'), overloaded(split(s, ' ')),
                   overloaded(1.25, 3L) FROM t WHERE n = 3"""
    ) == [
        *("X Y!\t1!", "NULL\t1!", "湖 Z!\t3!", "W!\tNULL"),
        'int 2\tdouble 3.5\ta+湖 z+c\t{"z":1,"湖":1}\t3.750000000000000000',
    ]


def test_every_type_goes_to_java_and_back(run):
    values = """true, -127Y, -32767S, -2147483647, -9223372036854775807L, cast(1.5 AS float), -2.5e300,
        -1.5, -12345678901234567890.123456789012345678BD, '', '湖😀', cast('ab' AS varchar(5)),
        cast('ab' AS char(5)), binary('xyz'), DATE '1600-02-29', DATE '9999-12-31',
        TIMESTAMP '1969-12-31 23:59:59.999999999', TIMESTAMP '9999-01-02 03:04:05.6',
        array(array(1), array(2, NULL)), map('k', array('v')),
        named_struct('a', 1, 'b', named_struct('c', array(1.5)))"""
    names = [f"`_c{i}`" for i in range(21)]
    echoes = ", ".join(f"echo({name})" for name in names)
    nulls = ", ".join("NULL" for _ in names)
    spans = (
        "INTERVAL '-1-2' YEAR TO MONTH AS a, INTERVAL '-1 2:3:4.5' DAY TO SECOND AS b, NULL AS c"
    )
    lines = run(
        f"""CREATE TABLE t AS SELECT {values}; INSERT INTO t SELECT {nulls};
            SELECT * FROM t; SELECT {echoes} FROM t;
            SELECT a, b, c FROM (SELECT {spans}) s; SELECT echo(a), echo(b), echo(c) FROM (SELECT {spans}) s;
            SELECT show(`_c8`, `_c12`, `_c14`, `_c16`, `_c17`) FROM t WHERE `_c0`"""
    )
    assert lines[0:2] == lines[2:4] and "湖😀" in lines[0] and lines[4] == lines[5]
    assert lines[6:] == [
        "-12345678901234567890.123456789012345678 ab    1600-02-29 "
        "1969-12-31 23:59:59.999999999 9999-01-02 03:04:05.6"
    ]


def test_a_generic_udf_sees_constants_settings_and_added_files(run, java):
    (java.work / "words.txt").write_text("from a file")
    assert run(
        f"""{SMALL} SET my.setting=seven; SET hive.execution.engine=tez; ADD FILE words.txt;
            SELECT show(k, 'c', -1, concat('a', 'b'), array(1, 2), NULL, shout('x')),
                   setting('my.setting'), read_file('words.txt') FROM t WHERE n = 3"""
    ) == ["a =c =-1 =ab =[1, 2] =null =X!\tseven\tfrom a file"]


def test_a_table_function_makes_rows(run):
    assert run(
        f"""{SMALL}
            SELECT k, word, upper FROM t LATERAL VIEW words(s) v WHERE n = 3;
            SELECT k, w FROM t LATERAL VIEW OUTER words(s) v AS w, u WHERE s IS NULL;
            SELECT words(s) AS (a, b) FROM t WHERE n = 1;
            SELECT count_at_end(k) FROM t;
            SELECT count_at_end(k) FROM t WHERE n = 99;
            SELECT count_at_end(k) FROM (SELECT k FROM t UNION ALL SELECT s FROM t) u;
            SELECT k, total FROM t LATERAL VIEW count_at_end(n) v"""
    ) == ["a\t湖\t湖", "a\tz\tZ", "a\tNULL", "x\tX", "y\tY", "4", "0", "8", "b\t4"]


def test_aggregates_agree_with_the_built_in_ones(run):
    def queries(total, mean, count, distinct):
        return f"""
            SELECT k, {total}(n), {mean}(n), {count}(*), {total}(DISTINCT n), sort_array({distinct}(s))
            FROM t GROUP BY k WITH ROLLUP HAVING {count}(k) > 0 ORDER BY k;
            SELECT {total}(n), {count}(n), {count}(DISTINCT n) FROM t WHERE n > 9;
            SELECT {total}(n) FILTER (WHERE n > 1), {total}(1.5) FROM t;
            SELECT {total}(n) OVER (PARTITION BY k), {total}(n) OVER (ORDER BY s ROWS 1 PRECEDING) FROM t ORDER BY s;
            SELECT p, {total}(n), count(DISTINCT n) FROM parts GROUP BY p ORDER BY p;
            SELECT k, {total}(n) FROM big GROUP BY k, 'constant' ORDER BY k;
            SELECT n % 50000 AS g, {total}(n), {mean}(n) FROM big GROUP BY n % 50000 ORDER BY g;"""

    lines = run(
        f"""{SMALL} {LARGE} CREATE TABLE parts PARTITIONED BY (p) AS SELECT n, k AS p FROM big;
            {queries("sum", "avg", "count", "collect_set")}
            {queries("java_sum", "java_avg", "java_count", "java_set")}"""
    )
    assert len(lines) == 2 * 50023 and lines[:50023] == lines[50023:]


def test_an_old_aggregate_sees_sorted_rows_in_their_order(run):
    assert run(
        f"""{SMALL} SELECT concatenate(k) FROM t WHERE k = 'a';
            SELECT concatenate(n) FROM (SELECT n FROM t ORDER BY n DESC) s;
            SET hive.map.aggr=false; SELECT k, concatenate(n) FROM t GROUP BY k ORDER BY k"""
    ) == ["aaa", "311", "a\t113", "b\t"]


def test_many_rows_keep_their_guards_their_order_and_their_state(run):
    assert run(
        f"""{LARGE}
            SELECT count(*), sum(parse(s)) FROM big WHERE length(s) < 2 AND parse(s) > 0;
            SELECT sum(if(s = 'none', 0, parse(s))), max(echo(filler)) = max(filler) FROM big;
            SELECT count(nullif(s <> 'none' AND parse(s) > 8, false)), min(s = 'none' OR parse(s) > 0) FROM big;
            SELECT count(DISTINCT a), max(a), max(b) FROM (SELECT sequence() a, sequence() b FROM big) s;
            SELECT count(*), max(n) FROM (SELECT n, rank_in_key(k) r
              FROM (SELECT k, n FROM big DISTRIBUTE BY k SORT BY k, n) sorted) ranked WHERE r <= 2;
            SELECT count(*), max(n) FROM (SELECT k, n FROM big DISTRIBUTE BY k SORT BY k, n) sorted
            WHERE rank_in_key(k) <= 2;
            SELECT count_at_end(filler) FROM big;
            SELECT sum(length(echo(repeat(filler, 2000)))) FROM big WHERE n < 600"""
    ) == [
        *("120000\t600000", "600000\ttrue", "15000\ttrue", "150000\t150000\t150000"),
        *("14\t13", "14\t13", "150000", "38400000"),
    ]


def test_reflect_calls_any_method(run):
    assert run(
        f"""{SMALL} SELECT reflect('java.lang.Math', 'max', n, 2), java_method('java.lang.String', 'valueOf', n),
                           reflect2(s, 'length'), reflect('java.net.URLEncoder', 'encode', s) FROM t WHERE n = 3"""
    ) == ["3\t3\t3\t%E6%B9%96+z"]


def test_a_failure_names_the_function_and_the_row_and_the_session_goes_on(java, jar):  # noqa: F811
    script = f"""{SMALL}
        INSERT INTO t SELECT k, parse(if(n = 3, s, '1')), s FROM t;
        SELECT concatenate(if(n = 3, 'bad', k)) FROM t;
        SELECT echo(k, n) FROM t;
        SELECT java_map(s, 1) FROM t;
        SELECT misbehave(w) FROM (SELECT explode(array('fine', 'exit')) w) s;
        SELECT misbehave(w) FROM (SELECT explode(array('halt')) w) s;
        SELECT misbehave(w) FROM (SELECT explode(array('recurse')) w) s;
        SELECT misbehave(w) FROM (SELECT explode(array('bytes')) w) s;
        SELECT count(*), shout('still here') FROM t"""
    lines, messages = failures(java, declaring(jar, script))
    assert lines == ["4\tSTILL HERE!"]
    for expected in (
        "parse('湖 z') failed: java.lang.NumberFormatException: For input string: \"湖 z\", "
        "at Functions$Parse.evaluate(Functions.java:",
        "concatenate('bad') failed: java.lang.IllegalStateException: not that one",
        "echo(string, int) failed: one argument, please",
        "java_map(NULL, 1) failed: it gave a map with a NULL key",
        "misbehave('exit') failed: it called System.exit, at Functions$Misbehave.evaluate",
        "Java ended with code 4",
        "misbehave('recurse') failed: java.lang.StackOverflowError",
        "misbehave('bytes') failed: it gave text that is not UTF-8",
    ):
        assert expected in messages
