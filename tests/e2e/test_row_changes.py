"""UPDATE, DELETE and MERGE mean the same on every kind of table."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pyarrow
import pytest
from pipeline_support import Pipeline
from row_change_support import STORAGES, create, report, rows
from sql_support import write

START = ["1 a 10 x", "2 b 20 x", "3 c NULL y", "4 NULL 40 y"]
SOURCE = """CREATE TABLE s (id BIGINT, v STRING, n DOUBLE, p STRING);
            INSERT INTO s VALUES (2, 'B', 2.9, 'x'), (3, 'gone', 3, 'y'), (5, 'E', 5, 'z'), (NULL, 'F', 6, 'z')"""


@pytest.fixture(params=["text", "iceberg"])
def table(request, sql):
    sql(f"{create(request.param)}; {SOURCE}")


@pytest.mark.parametrize("is_partitioned", [True, False])
@pytest.mark.parametrize("storage", STORAGES)
def test_rows_are_updated_deleted_and_merged(sql, forage, storage, is_partitioned):
    sql(f"{create(storage, is_partitioned)}; {SOURCE}")
    assert report(sql, "UPDATE t SET n = n + 1, p = 'y' WHERE id < 3") == "Updated 2 rows"
    assert report(sql, "DELETE FROM t WHERE v IS NULL") == "Deleted 1 row"
    merge = """MERGE INTO t USING s ON t.id = s.id
               WHEN MATCHED AND s.v = 'gone' THEN DELETE
               WHEN MATCHED THEN UPDATE SET v = concat(t.v, s.v)
               WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v, s.n, s.p)"""
    assert report(sql, merge) == "Updated 1 row, deleted 1 and inserted 2"
    assert rows(sql) == ["NULL F 6 z", "1 a 11 y", "2 bB 21 y", "5 E 5 z"]
    assert report(sql, "DELETE FROM t") == "Deleted 4 rows"
    assert rows(sql) == []
    assert forage.leftovers() == []


@pytest.mark.parametrize("storage", STORAGES)
def test_an_update_carries_every_type(sql, storage):
    values = """TRUE, -9223372036854775807L, CAST(1.1 AS FLOAT), 0.1D + 0.2D, 12345678901234567890.123BD,
                DATE '1900-01-01', TIMESTAMP '2021-03-15 03:04:05.000001', '湖北 😀 ',
                array(1, NULL), map('k', 1.5D), named_struct('a', 'x', 'b', array(2))"""
    show = "SELECT * FROM t ORDER BY id"
    before = sql(
        f"""CREATE TABLE t (id INT, b BOOLEAN, l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(30,3), day DATE, at TIMESTAMP,
                s STRING, a ARRAY<INT>, k MAP<STRING,DOUBLE>, r STRUCT<a:STRING,b:ARRAY<INT>>) {STORAGES[storage]};
            INSERT INTO t SELECT 1, {values} UNION ALL SELECT 2, {values}; INSERT INTO t (id) VALUES (3); {show}"""
    )
    assert before == sql(
        f"""UPDATE t SET id = -id WHERE id > 1;
            MERGE INTO t USING (SELECT 0 AS zero) s ON t.id < zero WHEN MATCHED THEN UPDATE SET id = -id; {show}"""
    )


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (
            "UPDATE t AS x SET x.n = id, id = n WHERE x.id = 1",
            ["2 b 20 x", "3 c NULL y", "4 NULL 40 y", "10 a 1 x"],
        ),
        (
            "UPDATE t SET v = (SELECT max(v) FROM s WHERE s.id = t.id), n = DEFAULT WHERE p = 'x'",
            ["1 NULL NULL x", "2 B NULL x", *START[2:]],
        ),
        (
            "UPDATE t SET n = '7.9', v = 1.50 WHERE n = (SELECT max(n) FROM t)",
            [*START[:3], "4 1.5 7 y"],
        ),
        ("DELETE FROM t x WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.id = x.id)", START[1:3]),
        ("DELETE FROM t WHERE id NOT IN (SELECT id FROM s)", START),
        ("DELETE FROM t WHERE n <> 10", [START[0], START[2]]),
        ("DELETE FROM t WHERE p = 'x' AND EXISTS (SELECT 1 FROM s WHERE id = 9)", START),
        ("DELETE FROM t WHERE p = 'x' AND rand() > 2", START),
        (
            "DELETE -- it's; a comment\nFROM t WHERE v = 'a;\n' OR p = 'y' -- and; another",
            START[:2],
        ),
        (
            "WITH t AS (SELECT 1 AS k), u (k) AS (SELECT k + 1 FROM t) DELETE FROM t WHERE id IN (SELECT k FROM u)",
            [START[0], *START[2:]],
        ),
        (
            """CREATE VIEW w AS SELECT p, n, v, id, 0 AS other FROM s WHERE id IN (2, 5);
               MERGE INTO t USING w ON t.id = w.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""",
            [START[0], "2 B 2 x", *START[2:], "5 E 5 z"],
        ),
        (
            """MERGE INTO t a USING s b ON a.id = b.id AND a.p = 'x'
               WHEN NOT MATCHED AND n > 5 THEN INSERT (p, id) VALUES (p, 6)
               WHEN NOT MATCHED AND id = 3 THEN INSERT VALUES (30, a.v, DEFAULT, 'y')""",
            [*START, "6 NULL NULL z", "30 NULL NULL y"],
        ),
        (
            """MERGE INTO t USING s ON t.id = s.id
               WHEN NOT MATCHED BY SOURCE AND n > 10 THEN DELETE
               WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = upper(v)
               WHEN NOT MATCHED BY TARGET AND id > 0 THEN INSERT *""",
            ["1 A 10 x", *START[1:3], "5 E 5 z"],
        ),
        (
            """MERGE INTO t USING (SELECT * FROM s WHERE FALSE) s ON t.id = s.id AND t.p = 'x'
               WHEN NOT MATCHED BY SOURCE AND id > 1 THEN DELETE""",
            START[:1],
        ),
        (
            """MERGE INTO t USING (VALUES (1, 0), (2, 1), (3, NULL)) s (id, ok) ON t.id = s.id
               WHEN MATCHED AND ok = 1 THEN UPDATE SET n = assert_true(ok = 1)
               WHEN MATCHED THEN UPDATE SET v = 'else'""",
            ["1 else 10 x", "2 b NULL x", "3 else NULL y", START[3]],
        ),
        (
            "MERGE INTO t USING t old ON t.id = old.id + 1 WHEN MATCHED THEN UPDATE SET v = old.v",
            [START[0], "2 a 20 x", "3 b NULL y", "4 c 40 y"],
        ),
    ],
)
def test_the_grammar(sql, table, statement, expected):
    sql(statement)
    assert rows(sql) == expected


def test_two_source_rows_for_one_row_change_nothing(sql, table):
    sql("INSERT INTO s VALUES (2, 'again', 0, 'x')")
    stored = sql.stored()
    merge = "MERGE INTO t USING s ON t.id = s.id AND t.p = s.p"
    for clauses in [
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
        "WHEN MATCHED AND s.v = 'B' THEN DELETE",
    ]:
        assert "matches the row of t with id = 2 and p = 'x'" in sql.error(f"{merge} {clauses}")
    either = "MERGE INTO t USING s ON t.id * 2 = s.id * 2 OR s.id < 0 WHEN MATCHED THEN DELETE"
    assert "matches the row of t with id = 2" in sql.error(either)
    unchecked = f"SET hive.merge.cardinality.check=false; {merge}"
    assert "check=false is not supported" in sql.error(f"{unchecked} WHEN MATCHED THEN DELETE")
    assert sql.stored() == stored
    assert report(sql, f"{merge} WHEN NOT MATCHED THEN INSERT *") == "Inserted 2 rows"
    assert report(sql, f"{unchecked} AND s.id = 3 WHEN MATCHED THEN DELETE") == "Deleted 1 row"


def test_a_statement_that_changes_no_row_writes_nothing(sql, table):
    stored = sql.stored()
    assert report(sql, "UPDATE t SET n = 0 WHERE id = 9") == "Updated 0 rows"
    assert report(sql, "DELETE FROM t WHERE p = 'none'") == "Deleted 0 rows"
    assert "reads default.t" in sql("EXPLAIN DELETE FROM t")
    assert sql.stored() == stored


def test_a_random_value_is_drawn_once_for_each_row(sql, table):
    counts = sql.lines(
        """INSERT OVERWRITE TABLE s SELECT i, 'old', 0, 'x' FROM (SELECT posexplode(split(space(1999), ' ')) AS (i, e)) q;
           DELETE FROM t; INSERT INTO t SELECT * FROM s;
           MERGE INTO t USING (SELECT id, uuid() AS u FROM s) s ON t.id = s.id
           WHEN MATCHED AND rand() < 0.5 THEN UPDATE SET v = concat(u, u), n = 1
           WHEN MATCHED THEN UPDATE SET v = concat(u, u), n = 2;
           UPDATE t SET n = n + 2 WHERE rand() < 0.5;
           SELECT count(*), count(DISTINCT id), count(DISTINCT v), count(DISTINCT n), min(n) FROM t
           WHERE substr(v, 1, 36) = substr(v, 37)"""
    )
    assert counts == ["2000\t2000\t2000\t4\t1"]


def test_mistakes_are_named(sql):
    sql(f"{create('text')}; {SOURCE}; CREATE VIEW w AS SELECT * FROM t")
    merge = "MERGE INTO t USING s ON t.id = s.id WHEN"
    for statement, message in [
        ("UPDATE w SET n = 1", "w is a view"),
        ("DELETE FROM default.t.branch_audit", "changing a branch"),
        (
            "ALTER TABLE t COMPACT 'major' WITH OVERWRITE TBLPROPERTIES ('tblprops.a'='b')",
            "'tblprops.a'",
        ),
        ("UPDATE t SET idd = 1", "did you mean 'id'"),
        ("UPDATE t SET n = 1, n = 2", "named twice"),
        ("UPDATE t SET n = array(1)", "column 'n'"),
        ("UPDATE t SET n = max(n)", "SET"),
        (f"{merge} MATCHED THEN UPDATE SET v = v", "ambiguous"),
        (f"{merge} NOT MATCHED THEN INSERT VALUES (1)", "takes 4 columns"),
        (f"{merge} NOT MATCHED BY SOURCE THEN UPDATE SET v = s.v", "no table alias 's'"),
        ("MERGE INTO t USING t ON TRUE WHEN MATCHED THEN DELETE", "both called 't'"),
        ("MERGE INTO t USING (SELECT 1 id) s ON TRUE WHEN NOT MATCHED THEN INSERT *", "has no 'v'"),
        ("MERGE INTO t USING s ON TRUE WHEN MATCHED THEN DELETE", "at position"),
    ]:
        assert message in sql.error(statement), statement
    assert rows(sql) == START


def test_restore_undoes_a_statement(sql, forage, table):
    sql("UPDATE t SET n = 0, p = 'z' WHERE id IN (1, 3)")
    forage.run("restore", "t")
    assert rows(sql) == START


def test_sessions_lose_no_update(sql, table):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(sql, ["UPDATE t SET n = n + 1 WHERE id = 1;" * 3] * 3))
    assert rows(sql) == ["1 a 19 x", *START[1:]]


def test_a_killed_script_does_not_update_twice(sql, forage, table):
    write(sql.work / "die.sh", "test -e alive || kill -9 $PPID\n")
    script = "UPDATE t SET n = n + 1 WHERE id = 1; !sh die.sh"
    sql.command("-e", script, code=-9)
    (sql.work / "alive").touch()
    assert "forage settle" in sql.command("-e", script, code=3).stderr
    assert rows(sql)[0] == "1 a 11 x"


def test_a_resumed_step_of_a_pipeline_updates_once(sql, forage, table):
    pipeline = Pipeline(forage)
    pipeline.write("test -e tried || { touch tried; false; }", "once.sh")
    pipeline.write(
        """
        steps:
          s: {sql: {text: "UPDATE t SET n = n + 1 WHERE id = 1; !sh once.sh"}}
        """
    )
    pipeline.run(code=1)
    pipeline.run("--resume")
    assert rows(sql)[0] == "1 a 11 x"
    with closing(sqlite3.connect(forage.home / "runs/history.db")) as history:
        assert history.execute("SELECT writes FROM steps").fetchall() == [("default.t",)]


def test_an_update_does_not_shift_an_instant_whose_local_time_comes_twice(sql, pyiceberg):
    # Shanghai's clocks showed 01:30 at both 16:30 and 17:30 UTC.
    noon, first, second = (datetime(1991, 9, 14, h, 30, tzinfo=UTC) for h in (12, 16, 17))
    instants = [noon, first, second, None, first]
    written = pyarrow.table({"id": range(5), "at": instants, "ats": [[t, first] for t in instants]})
    pyiceberg.create_table("default.t", written.schema).append(written)
    sql(
        """UPDATE t SET id = id + 10;
           UPDATE t SET at = if(id = 14, '1991-09-14 21:30:00', at);
           MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *"""
    )
    read = pyiceberg.load_table("default.t").scan().to_arrow().sort_by("id").to_pydict()
    assert read == written.to_pydict() | {"id": [*range(10, 15)], "at": [*instants[:4], noon]}


def test_a_script_for_hives_acid_tables_runs(sql):
    output = sql.lines(
        """SET hive.support.concurrency=true; SET hive.enforce.bucketing=true;
           SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
           SET hive.compactor.initiator.on=true; SET hive.exec.dynamic.partition.mode=nonstrict;
           CREATE TABLE t (id INT, v STRING) CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC
           TBLPROPERTIES ('transactional'='true', 'transactional_properties'='default');
           CREATE TRANSACTIONAL TABLE u (id INT) STORED AS ORC; CREATE TEMPORARY TABLE s (id INT);
           INSERT INTO t VALUES (1, 'a'), (2, 'b'); INSERT INTO t VALUES (3, 'c'); INSERT INTO s VALUES (1), (2);
           DELETE FROM s WHERE id = 2; UPDATE t SET v = 'z' WHERE id IN (SELECT id FROM s);
           ALTER TABLE t COMPACT 'major' AND WAIT
           WITH OVERWRITE TBLPROPERTIES ('compactor.mapreduce.map.memory.mb'='3072');
           SHOW COMPACTIONS; CREATE MANAGED TABLE m (id INT);
           SELECT * FROM t ORDER BY id; SHOW TBLPROPERTIES u ('transactional')"""
    )
    assert output == ["1\tz", "2\tb", "3\tc", "true\t "]
    assert len(list((sql.warehouse / "t").iterdir())) == 2  # One for each bucket.


class Model:
    """A list of (id, n, p), with statements drawn at random. Ids may repeat."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rows = []

    def new_rows(self, count):
        ids = self.random.sample(range(12), count)
        return [(id, self.random.randrange(9), self.random.choice("xyz")) for id in ids]

    def condition(self):
        k, p = self.random.randrange(12), self.random.choice("xyz")
        return self.random.choice(
            [
                (f"t.id = {k}", lambda row: row[0] == k),
                (f"t.n % 3 = {k % 3}", lambda row: row[1] % 3 == k % 3),
                (f"t.p = '{p}'", lambda row: row[2] == p),
                (f"t.p <> '{p}' AND t.id < {k}", lambda row: row[2] != p and row[0] < k),
                (f"(t.p = '{p}' OR t.id > {k})", lambda row: row[2] == p or row[0] > k),
            ]
        )

    def insert(self):
        new = self.new_rows(4)
        self.rows += new
        return f"INSERT INTO t VALUES {str(new)[1:-1]}"

    def delete(self):
        text, holds = self.condition()
        self.rows = [row for row in self.rows if not holds(row)]
        return f"DELETE FROM t WHERE {text}"

    def update(self):
        text, holds = self.condition()
        p = self.random.choice([None, "x", "z"])
        self.rows = [(r[0], r[1] + r[0], p or r[2]) if holds(r) else r for r in self.rows]
        return f"UPDATE t SET n = n + id{f', p = {p!r}' if p else ''} WHERE {text}"

    def merge(self):
        source = {row[0]: row for row in self.new_rows(5)}
        on, joins = self.random.choice([self.condition(), ("TRUE", lambda row: True)])
        stale, is_stale = self.condition()
        clauses = {
            "delete": "MATCHED AND s.n < 3 THEN DELETE",
            "update": "MATCHED THEN UPDATE SET n = t.n + s.n, p = s.p",
            "insert": "NOT MATCHED AND n <> 4 THEN INSERT *",
            "stale": f"NOT MATCHED BY SOURCE AND {stale} THEN UPDATE SET n = 0",
        }
        chosen = self.random.sample(list(clauses), self.random.randint(1, 4))
        after, matched = [], set()
        for row in self.rows:
            if row[0] not in source or not joins(row):
                after.append((row[0], 0, row[2]) if "stale" in chosen and is_stale(row) else row)
                continue
            id, n, p = source[row[0]]
            matched.add(id)
            if not ("delete" in chosen and n < 3):
                after.append((id, row[1] + n, p) if "update" in chosen else row)
        if "insert" in chosen:
            after += [row for row in source.values() if row[0] not in matched and row[1] != 4]
        self.rows = after
        whens = " ".join(f"WHEN {text}" for name, text in clauses.items() if name in chosen)
        values = str(list(source.values()))[1:-1]
        return f"MERGE INTO t USING (VALUES {values}) s (id, n, p) ON t.id = s.id AND {on} {whens}"


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))]
)
@pytest.mark.parametrize("storage", STORAGES)
def test_random_statements_agree_with_a_model(sql, storage, seed):
    model = Model(f"{storage} {seed}")
    script = [f"CREATE TABLE t (id INT, n INT) PARTITIONED BY (p STRING) {STORAGES[storage]}"]
    expected = []
    for step in range(24):
        steps = [model.insert, model.delete, model.update, model.merge, model.merge]
        script.append(model.random.choice(steps if model.rows else [model.insert])())
        script.append(f"SELECT {step}, * FROM t ORDER BY id, n, p")
        expected += ["\t".join(map(str, (step, *row))) for row in sorted(model.rows)]
    assert sql.lines(";\n".join(script)) == expected, script
