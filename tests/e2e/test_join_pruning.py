"""Partitions and files that the keys of joins and subqueries leave out."""

import ctypes
import os
import random
import re
import shutil
import struct

import pytest

# Each table of facts has the same rows: two on each of days 1 to 9, and two with no day.
# `plain` has one file, so nothing can prune it.
TABLES = """
    CREATE TABLE plain (n int, day int) STORED AS PARQUET;
    INSERT INTO plain SELECT n, nullif(n % 10, 0) FROM (SELECT explode(sequence(0, 19)) AS n) t;
    CREATE TABLE facts (n int) PARTITIONED BY (day int) STORED AS ORC;
    CREATE TABLE texts (n int) PARTITIONED BY (day string);
    CREATE TABLE frozen (n int) PARTITIONED BY (day int) STORED BY ICEBERG;
    INSERT INTO facts PARTITION (day) SELECT * FROM plain;
    INSERT INTO texts PARTITION (day) SELECT * FROM plain;
    INSERT INTO frozen SELECT * FROM plain;
    CREATE TABLE days (k int, week int, name string) STORED AS PARQUET;
    INSERT INTO days VALUES (1, 1, '01'), (2, 1, '2'), (3, 2, '3'), (4, 2, 'x'), (5, 3, NULL),
                            (7, NULL, '7'), (NULL, 1, '8'), (12, 3, '9');
    CREATE TABLE weeks (week int, open boolean);
    INSERT INTO weeks VALUES (1, false), (2, true), (NULL, true), (4, false);
    CREATE VIEW second_week AS SELECT k + 0 AS k FROM days WHERE week = 2;
"""

# What follows FROM {t} f, and how many of its ten partitions are read.
PRUNED = {
    "JOIN days d ON f.day = d.k WHERE d.week = 1": 2,
    "JOIN days d ON f.day = d.k": 6,
    ", days d WHERE d.k = f.day AND d.week > 9": 0,
    "JOIN second_week d ON f.day = d.k": 2,
    "JOIN (SELECT k AS day FROM days WHERE week = 2) d USING (day)": 2,
    "JOIN (SELECT k FROM days WHERE week = 2 UNION ALL SELECT 9) d ON f.day = d.k": 3,
    "JOIN days d ON f.day = d.k JOIN weeks w ON d.week = w.week WHERE w.open": 2,
    "JOIN days d ON f.day = d.name WHERE d.week = 1": 3,
    "JOIN days d ON f.day = cast(d.k AS bigint) + 1 AND d.week = 2": 2,
    "JOIN days d ON f.day > d.k AND d.week = 3": 4,
    "JOIN (SELECT max(k) AS k FROM days WHERE week = 2) d ON f.day = d.k": 1,
    "JOIN (VALUES (3), (8)) v (k) ON f.day = v.k": 2,
    "LEFT JOIN days d ON f.day = d.k WHERE d.week = 2": 2,
    "RIGHT JOIN second_week d ON f.day = d.k": 2,
    "LEFT SEMI JOIN days d ON f.day = d.k AND d.week = 2": 2,
    "WHERE day IN (SELECT k FROM days WHERE week = 1)": 2,
    "WHERE day IN (SELECT k FROM days WHERE k < 9 ORDER BY k DESC LIMIT 3)": 3,
    "WHERE (day, n) IN (SELECT k, k + 10 FROM days WHERE week = 2)": 2,
    "WHERE EXISTS (SELECT 1 FROM days d WHERE d.k = f.day AND d.week = 2)": 2,
    "WHERE day = (SELECT max(day) FROM {t})": 1,
    "WHERE day >= (SELECT max(day) FROM {t}) - 2": 3,
    "WHERE day = (SELECT max(k) FROM days WHERE k < (SELECT max(k) FROM days))": 1,
    "WHERE day = 9 OR day = (SELECT min(k) FROM days)": 2,
    "JOIN days d ON f.day = d.k WHERE d.week = (SELECT week FROM days WHERE k = 3)": 2,
    # These must read them all.
    "LEFT JOIN days d ON f.day = d.k AND d.week = 2": 10,
    "LEFT JOIN days d ON f.day = d.k WHERE d.week IS NULL": 10,
    "FULL JOIN days d ON f.day = d.k": 10,
    "LEFT ANTI JOIN days d ON f.day = d.k": 10,
    "JOIN days d ON f.day <=> d.k": 10,
    "JOIN days d ON NOT (f.day = d.k) AND d.k = 1": 10,
    "WHERE day NOT IN (SELECT k FROM second_week)": 10,
    "WHERE n % 10 = 0 OR day IN (SELECT k FROM second_week)": 10,
    "WHERE EXISTS (SELECT count(*) FROM days d WHERE d.k = f.day)": 10,
    "WHERE day = (SELECT max(k) FROM days WHERE rand() < 2)": 10,
    "WHERE day IN (SELECT k + floor(rand()) FROM days)": 10,
    "WHERE day = (SELECT count(*) FROM days d WHERE d.k <= f.day)": 10,
    "WHERE day IN (SELECT TRANSFORM (k) USING 'cat' AS (k int) FROM second_week)": 10,
}


@pytest.fixture
def tables(sql, tmp_path_factory):
    """Gives the test its own copy of TABLES, which only the first test has to write."""
    saved = tmp_path_factory.getbasetemp() / "join_pruning_home"
    if saved.exists():
        shutil.copytree(saved, sql.forage.home, dirs_exist_ok=True)
    else:
        sql(TABLES)
        shutil.copytree(sql.forage.home, saved)


def answers(sql, queries):
    """The sorted rows of each query."""
    script = "".join(f"{query}; SELECT 'end';" for query in queries)
    return [sorted(rows.splitlines()) for rows in sql(script).split("end\n")[:-1]]


# Both kinds of table get their keys from the same analysis, so a few queries do for Iceberg.
@pytest.mark.parametrize(
    ("table", "step"),
    [("facts", 1), ("frozen", 9), pytest.param("frozen", 1, marks=pytest.mark.slow)],
)
def test_what_is_read(sql, tables, table, step):
    cases = list(PRUNED.items())[::step]
    queries = {f"SELECT f.n FROM {{t}} f {rest}": count for rest, count in cases}
    plans = answers(sql, ["EXPLAIN " + query.format(t=table) for query in queries])
    read = [int(re.findall(rf"reads default.{table}: (\d+)", str(plan))[-1]) for plan in plans]
    assert dict(zip(queries, read, strict=True)) == queries
    assert any("pruned by default.days" in line for line in plans[0])
    assert answers(sql, [query.format(t=table) for query in queries]) == answers(
        sql, [query.format(t="plain") for query in queries]
    )


def random_query(draw):
    """Joins the facts with days. The keys meet NULL, conversions and every kind of join."""
    facts = draw(
        [
            "{t}",
            "(SELECT * FROM {t} UNION ALL SELECT n, day FROM {t} WHERE n > 9)",
            "(SELECT day, max(n) AS n FROM {t} GROUP BY day)",
            "(SELECT day, count(*) AS n FROM {t} GROUP BY day WITH ROLLUP)",
            "(SELECT day, rank() OVER (ORDER BY n) AS n FROM {t})",
            "(SELECT * FROM {t} ORDER BY n LIMIT 7)",
            "(SELECT a.day, w.week AS n FROM weeks w LEFT JOIN {t} a ON a.n = w.week)",
            "(SELECT a.day, b.n FROM common a JOIN common b ON a.day = b.day)",
        ]
    )
    days = draw(
        [
            "days",
            "(SELECT d.k, w.week FROM weeks w LEFT JOIN days d ON d.week = w.week AND d.k > 2)",
            "(SELECT nvl(d.k, 6) AS k, d.week FROM days d FULL JOIN weeks w ON d.week = w.week)",
            "(SELECT k, week FROM days WHERE k < 4 GROUP BY k, week WITH CUBE)",
            "(SELECT count(*) AS k, week FROM days GROUP BY week)",
            "(SELECT k, week FROM days ORDER BY k DESC, week LIMIT 4)",
            "(SELECT k, week FROM days EXCEPT SELECT week, 1 FROM weeks)",
            "(SELECT name AS k, week FROM days)",
            "(SELECT day AS k, n % 3 AS week FROM common WHERE n < 4)",
        ]
    )
    key = draw(["d.k", "d.k", "nvl(d.k, 8)", "nvl(d.k, 0) + nvl(d.week, 6)", "d.k / 2"])
    day = draw(["f.day", "f.day", "nvl(f.day, 3)", "f.day + 1"])
    symbol = draw(["=", "=", "=", "<", ">="])
    tests = ["true", "d.week = 2", "d.week IS NULL", "nvl(d.week, 1) = 1", "d.week > 1"]
    test = draw(tests)
    no = draw(["", "", "NOT"])
    rest = draw(
        [
            *(
                f"{kind} JOIN {days} d ON {day} {symbol} {key} AND {draw(tests)} WHERE {test}"
                for kind in ("", "LEFT", "RIGHT", "FULL")
            ),
            f"LEFT {draw(['SEMI', 'ANTI'])} JOIN {days} d ON {day} {symbol} {key} AND {test}",
            f"WHERE {day} {no} IN (SELECT {key} FROM {days} d WHERE {test})",
            f"WHERE {no} EXISTS (SELECT 1 FROM {days} d WHERE {day} {symbol} {key} AND {test})",
            f"WHERE {no} {day} {symbol} nvl((SELECT max({key}) FROM {days} d WHERE {test}), 2)",
        ]
    )
    return f"WITH common AS (SELECT * FROM {{t}}) SELECT * FROM {facts} f {rest}"


@pytest.mark.parametrize("count", [15, pytest.param(1000, marks=pytest.mark.slow)])
def test_pruning_changes_no_answer(sql, tables, count):
    sql("CREATE TABLE plain_texts STORED AS PARQUET AS SELECT * FROM texts")
    draw = random.Random(count).choice
    twins = [("facts", "plain"), ("frozen", "plain"), ("texts", "plain_texts")]
    cases = [(random_query(draw), *draw(twins)) for _ in range(count)]
    for first in range(0, count, 100):
        some = cases[first : first + 100]
        pruned = answers(sql, [query.format(t=table) for query, table, _ in some])
        whole = answers(sql, [query.format(t=twin) for query, _, twin in some])
        for case, ours, theirs in zip(some, pruned, whole, strict=True):
            assert ours == theirs, case


def test_the_latest_partition_is_the_latest_that_has_a_row(sql, tables):
    sql("ALTER TABLE facts ADD PARTITION (day = 11)")
    (sql.warehouse / "facts/day=5/damaged").write_text("This is no ORC file.")
    assert sql.lines(
        """SELECT max(day) FROM facts; SELECT min(day) FROM facts WHERE day > 1;
           SELECT max(day) FROM facts WHERE day > 9; SELECT max(day) FROM texts;
           SELECT max(day) FROM texts WHERE n = 3;
           SELECT sum(n) FROM facts WHERE day = (SELECT max(day) FROM facts)"""
    ) == ["9", "2", "NULL", "__HIVE_DEFAULT_PARTITION__", "3", "28"]


def test_a_key_that_fails_prunes_nothing(sql, tables):
    # The query computes the key only for the rows that the first join leaves.
    query = """SELECT n FROM facts f JOIN (
                 SELECT element_at(array(3, 4), d.k - 2) AS k FROM days d
                 JOIN (SELECT sum(week) - 5 AS week FROM weeks) w ON d.week = w.week AND d.k > w.week
               ) d ON f.day = d.k ORDER BY n"""
    assert sql.lines(query) == ["3", "4", "13", "14"]
    assert "default.facts: 10 partitions" in sql("EXPLAIN " + query)


@pytest.mark.parametrize("table", ["facts", "frozen"])
def test_rows_are_changed_by_keys(sql, tables, table):
    script = f"""ALTER TABLE facts SET TBLPROPERTIES ('transactional' = 'true');
                 DELETE FROM {table} WHERE day IN (SELECT k FROM second_week);
                 MERGE INTO {table} f USING (SELECT k FROM days WHERE k > 5) d ON f.day = d.k
                 WHEN MATCHED THEN UPDATE SET n = -1 WHEN NOT MATCHED THEN INSERT VALUES (-2, d.k);
                 SELECT count(*), sum(n) FROM {table}"""
    assert sql.lines(script) == ["17\t128"]


def count_reads(files, work):
    """How often `work` opens and closes the files."""
    libc, in_open, in_close_nowrite = ctypes.CDLL(None), 0x20, 0x10
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        for file in files:
            # Equal events in a row would be merged, so both kinds are watched.
            libc.inotify_add_watch(events.fileno(), bytes(file), in_open | in_close_nowrite)
        work()
        masks = [mask for _, mask, _, _ in struct.iter_unpack("iIII", events.read(1 << 16))]
    return masks.count(in_open)


@pytest.mark.parametrize("limit", ["128MB", "4GB"])
def test_a_table_that_is_scanned_twice_is_read_once_if_it_fits(sql, limit):
    sql(
        """CREATE TABLE t (n int, s string) PARTITIONED BY (day int) STORED AS ORC;
           INSERT INTO t PARTITION (day) SELECT n, repeat('x', 1000), n % 10
           FROM (SELECT explode(sequence(1, 10000)) AS n) numbers"""
    )
    query = "SELECT * FROM (SELECT sum(n) FROM t) a, (SELECT sum(length(s)) FROM t WHERE n > 1) b"
    sql.forage.env["FORAGE_MEMORY_LIMIT"] = limit
    rows = []
    reads = count_reads(sql.warehouse.glob("t/*/*"), lambda: rows.extend(sql.lines(query)))
    assert rows == ["50005000\t9999000"]
    assert reads == 10 if limit == "4GB" else reads > 10


def test_scans_of_one_table_keep_their_own_rows(sql, tables):
    first = sql.lines("SELECT snapshot_id FROM default.frozen.snapshots")[0]
    sql("DELETE FROM frozen WHERE n IN (1, 12)")
    assert sql.lines(
        f"""SELECT (SELECT sum(n) FROM frozen), (SELECT sum(n) FROM frozen VERSION AS OF {first}),
                   (SELECT sum(n) FROM frozen WHERE day = 1), (SELECT sum(n) FROM frozen WHERE day = 2),
                   (SELECT count(*) FROM frozen), (SELECT sum(day) FROM facts WHERE n > 9),
                   (SELECT sum(n) FROM facts), (SELECT sum(n) FROM facts WHERE day = 1),
                   (SELECT count(DISTINCT input__file__name) FROM facts)"""
    ) == ["177\t190\t11\t2\t18\t45\t190\t12\t10"]


def test_scans_of_one_table_keep_their_own_properties(sql):
    assert sql.lines(
        """CREATE TABLE t AS SELECT explode(array(1, 2, 4)) AS n;
           SELECT (SELECT sum(n) FROM t), (SELECT sum(n) FROM t('skip.header.line.count' = '1')),
                  (SELECT sum(n) FROM t('serialization.null.format' = '2'))"""
    ) == ["7\t6\t5"]


def test_keys_skip_the_row_groups_of_a_large_orc_file(sql):
    """The bytes in its middle are overwritten, so reading them would fail."""
    sql(
        """CREATE TABLE t STORED AS ORC AS SELECT n, sha2(string(n), 256) AS s
           FROM (SELECT explode(sequence(0, 49999)) AS n) numbers ORDER BY n;
           CREATE TABLE wanted STORED AS ORC AS SELECT n, s FROM t WHERE n < 1500 OR n = 49999"""
    )
    queries = [
        "SELECT count(t.s) FROM t JOIN wanted w ON t.n = w.n WHERE w.n % 100 = 99",
        "SELECT count(t.s) FROM t JOIN wanted w ON t.n = w.n WHERE w.n < 2000",
        "SELECT count(s) FROM t WHERE n >= (SELECT max(n) FROM wanted)",
        "SELECT count(s) FROM t WHERE n IN (SELECT n FROM wanted WHERE n < 0)",
    ]
    (file,) = (sql.warehouse / "t").glob("0*")
    content = bytearray(file.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 200_000] = b"\xff" * 200_000
    file.write_bytes(content)
    assert "cannot be read as orc" in sql.error("SELECT max(s) FROM t")
    assert sql.lines(";".join(queries)) == ["16", "1500", "1", "0"]
