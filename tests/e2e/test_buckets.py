"""CLUSTERED BY: every row lies in its bucket's file, or else the table does not say that it does."""

import random
import re

import pytest
from bucket_support import assert_in_buckets, bucket_of, declared, names, numbers, rows_by_file
from sql_support import write

SORTED = "CLUSTERED BY (k) SORTED BY (k DESC) INTO 4 BUCKETS"
TABLE = f"CREATE TABLE t (k INT, v STRING) {SORTED}"
PARTITIONED = f"CREATE TABLE t (k INT, v STRING) PARTITIONED BY (p INT) {SORTED}"
FILL = f"INSERT OVERWRITE TABLE t SELECT i, concat('v', i) FROM {numbers(40)}"
FILL_PARTITIONS = f"INSERT OVERWRITE TABLE t SELECT i, concat('v', i), i % 3 FROM {numbers(40)}"
FILES = [f"00000{bucket}_0" for bucket in range(4)]


def keys(sql, source="t"):
    return [int(key) for key in sql.lines(f"SELECT k FROM {source} ORDER BY k")]


def warnings(sql, script):
    return sql.command("-e", script, code=0).stderr


def files_read(sql, source):
    return int(re.search(r"(\d+) files?", sql(f"EXPLAIN SELECT k FROM {source}"))[1])


@pytest.mark.parametrize(
    "stored_as", ["TEXTFILE", "PARQUET", "ORC", "SEQUENCEFILE", "RCFILE", "AVRO"]
)
def test_each_writer_keeps_rows_in_their_buckets_and_in_order(sql, forage, stored_as):
    folder = sql.warehouse / "t"
    sql(f"{TABLE} STORED AS {stored_as}; INSERT INTO t VALUES (1, 'a'), (5, 'b'), (-2, 'c')")
    assert names(folder) == FILES
    sql(f"INSERT INTO t VALUES (9, 'd'); INSERT INTO t SELECT i + 10, 'e' FROM {numbers(20)}")
    assert "000001_0_copy_2" in names(folder)
    sql(
        """UPDATE t SET k = k + 101 WHERE k BETWEEN 5 AND 12; DELETE FROM t WHERE k % 4 = 3;
           MERGE INTO t USING (SELECT 1 k UNION ALL SELECT 200) s ON t.k = s.k
           WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.k, 'f')"""
    )
    expected = sorted([-2, 106, 110, 112, 113, 200] + [k for k in range(13, 30) if k % 4 != 3])
    assert keys(sql) == expected
    assert_in_buckets(sql, 4, descending=True)
    assert {name[:8] for name in names(folder)} == set(FILES)

    forage.run("compact", "t")
    assert [name[:8] for name in names(folder)] == FILES
    assert keys(sql) == expected and declared(sql) == 4
    assert_in_buckets(sql, 4, descending=True)
    sql(FILL)
    assert names(folder) == FILES and forage.leftovers() == []


def test_imports_and_compaction_of_unsorted_compressed_partitions(sql, forage):
    sql(
        """CREATE TABLE t (k INT, v STRING) PARTITIONED BY (p INT) CLUSTERED BY (k) INTO 4 BUCKETS;
           SET hive.exec.compress.output=true; SET mapred.output.compression.codec=gzip;
           INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 1); INSERT INTO t VALUES (5, 'c', 0)"""
    )
    assert names(sql.warehouse / "t/p=1") == [f"{name}.gz" for name in FILES]
    source = write(sql.work / "in.csv", "k,v,p\n" + "".join(f"{k},x,2\n" for k in range(10, 30)))
    for _ in range(2):
        forage.run("import", source, "t", "--mode", "append")
    forage.run("compact", "t")
    assert [[name[:8] for name in names(sql.warehouse / f"t/p={p}")] for p in (0, 2)] == [FILES] * 2
    assert len(keys(sql)) == 43 and declared(sql, "t PARTITION (p=2)") == 4
    assert_in_buckets(sql, 4)

    sql("DELETE FROM t WHERE p = 2")
    assert sql.lines("SHOW PARTITIONS t") == ["p=0", "p=1"]


def test_many_partitions_times_many_buckets(sql):
    sql(
        f"""CREATE TABLE t (k INT) PARTITIONED BY (p INT) CLUSTERED BY (k) SORTED BY (k) INTO 16 BUCKETS;
            INSERT INTO t SELECT i * 7919 % 100003, i % 20 FROM {numbers(30000)}"""
    )
    assert {len(names(folder)) for folder in (sql.warehouse / "t").glob("p=*")} == {16}
    assert keys(sql) == sorted(i * 7919 % 100003 for i in range(30000))
    assert_in_buckets(sql, 16, descending=False)


VALUES = {
    "BOOLEAN": lambda r: r.choice(["TRUE", "FALSE"]),
    "TINYINT": lambda r: r.randint(-128, 127),
    "SMALLINT": lambda r: r.randint(-999, 999),
    "BIGINT": lambda r: r.randint(-(2**62), 2**62),
    "FLOAT": lambda r: r.choice([r.uniform(-9, 9), "'NaN'", "'-Infinity'"]),
    "DOUBLE": lambda r: r.choice([r.uniform(-9, 9), "'NaN'", "'Infinity'"]),
    "DECIMAL(30,4)": lambda r: f"'{r.randint(-(10**20), 10**20)}.{r.randint(0, 99)}'",
    "STRING": lambda r: (
        "'" + "".join(r.choices(["a", "湖", r"\000", r"\001"], k=r.randint(0, 4))) + "'"
    ),
    "CHAR(4)": lambda r: "'" + "".join(r.choices("ab", k=r.randint(1, 4))) + "'",
    "DATE": lambda r: f"'{r.randint(1900, 2100)}-03-04'",
    "TIMESTAMP": lambda r: f"'{r.randint(1900, 2100)}-03-04 05:06:07.{r.randint(0, 999)}'",
}


@pytest.mark.parametrize("version", [1, 2])
def test_the_writer_agrees_with_the_hash_functions_and_order_by_on_every_type(sql, version):
    rng = random.Random(version)
    columns = [f"c{i}" for i in range(len(VALUES))]
    values = ", ".join(
        "("
        + ", ".join(
            f"CAST({'NULL' if rng.random() < 0.1 else make(rng)} AS {kind})"
            for kind, make in VALUES.items()
        )
        + f", {row})"
        for row in range(40)
    )
    sql(
        f"""CREATE TABLE s ({", ".join(map(" ".join, zip(columns, VALUES, strict=True)))}, id INT) STORED AS PARQUET;
            INSERT INTO s VALUES {values}"""
    )
    function = "murmur_hash" if version == 2 else "hash"
    for column in [*columns, "nested"]:
        order = f"{column} {rng.choice(['ASC', 'DESC'])}, id"
        sql(
            f"""DROP TABLE IF EXISTS t;
                CREATE TABLE t CLUSTERED BY ({column}) SORTED BY ({order}) INTO 3 BUCKETS STORED AS PARQUET
                TBLPROPERTIES ('bucketing_version'='{version}')
                AS SELECT *, named_struct('a', array(nvl(c0, TRUE), id > 20), 'b', id % 3) nested FROM s"""
        )
        shown = f"({function}({column}) & 2147483647) % 3, row_number() OVER (ORDER BY {order})"
        for file, rows in rows_by_file(sql, shown).items():
            assert {int(bucket) for bucket, _ in rows} == {bucket_of(file)}, column
            ranks = [int(rank) for _, rank in rows]
            assert ranks == sorted(ranks), order


def test_samples_follow_the_hash_and_read_only_their_files(sql):
    sql(f"{TABLE}; {FILL}")
    for x, y, files in [(2, 4, 1), (1, 2, 2), (7, 8, 1), (2, 6, 2), (3, 3, 4), (1, 1, 4)]:
        source = f"t TABLESAMPLE (BUCKET {x} OUT OF {y}) s"
        assert keys(sql, source) == [k for k in range(40) if k % y == x - 1]
        assert files_read(sql, source) == files
    assert files_read(sql, "t TABLESAMPLE (BUCKET 1 OUT OF 4 ON k)") == 1
    assert keys(sql, "t TABLESAMPLE (BUCKET 1 OUT OF 20 ON k + 1)") == [19, 39]

    write(sql.warehouse / "t/000002_0_copy_9", "41\x01stray\n")
    for statement in ("SELECT 1", "ANALYZE TABLE t COMPUTE STATISTICS"):
        sql(statement)
        assert keys(sql, "t TABLESAMPLE (BUCKET 2 OUT OF 20)") == [1, 21, 41]
    assert "add ON" in sql.error(
        "CREATE TABLE u (k INT); SELECT * FROM u TABLESAMPLE (BUCKET 1 OUT OF 2)"
    )


def test_a_sample_hashes_bucket_columns_in_the_tables_order(sql):
    sql(
        f"""CREATE TABLE t (k INT, j INT) CLUSTERED BY (k, j) INTO 4 BUCKETS;
            INSERT INTO t SELECT i, 1 FROM {numbers(8)}"""
    )
    expected = [k for k in range(8) if (31 * k + 1) % 4 == 1]
    assert keys(sql, "t TABLESAMPLE (BUCKET 2 OUT OF 4 ON j, k)") == expected


def test_a_table_with_only_the_property_samples_rightly_until_it_is_overwritten(sql):
    """Release 0.2.0 stored every table with CLUSTERED BY so."""
    sql(
        f"""CREATE TABLE t (k INT, v STRING); {FILL};
            ALTER TABLE t SET TBLPROPERTIES ('forage.bucketing'='CLUSTERED BY ( K ) into 4 buckets');
            INSERT INTO t VALUES (41, 'x')"""
    )
    assert declared(sql) == -1
    assert keys(sql, "t TABLESAMPLE (BUCKET 2 OUT OF 20)") == [1, 21, 41]
    sql("CREATE TABLE u LIKE t; INSERT OVERWRITE TABLE t SELECT * FROM t")
    assert declared(sql) == declared(sql, "u") == 4
    assert "forage.bucketing" not in sql("SHOW TBLPROPERTIES t")
    assert_in_buckets(sql, 4)


def test_load_puts_rows_into_buckets(sql):
    write(sql.work / "rows.txt", "".join(f"{k}\x01v\n" for k in range(10)))
    load = "LOAD DATA LOCAL INPATH 'rows.txt'"
    sql(f"{PARTITIONED}; {load} INTO TABLE t PARTITION (p=1); {load} INTO TABLE t PARTITION (p=1)")
    assert len(keys(sql)) == 20 and declared(sql, "t PARTITION (p=1)") == 4
    sql(
        "dfs -put rows.txt /rows.txt; LOAD DATA INPATH '/rows.txt' OVERWRITE INTO TABLE t PARTITION (p=1)"
    )
    assert keys(sql) == list(range(10)) and not (sql.files / "rows.txt").exists()
    assert_in_buckets(sql, 4, descending=True)

    sql(f"LOAD DATA LOCAL INPATH '{sql.warehouse}/t/p=1' INTO TABLE t PARTITION (p=2)")
    assert names(sql.warehouse / "t/p=2") == FILES and declared(sql, "t PARTITION (p=2)") == 4


@pytest.mark.parametrize("line", ["1\x01a\x01a third field\n", "one\x01a\n"])
def test_load_keeps_what_the_table_does_not_show_and_gives_up_the_buckets(sql, line):
    write(sql.work / "rows.txt", line)
    assert "not bucketed" in warnings(
        sql, f"{TABLE}; LOAD DATA LOCAL INPATH 'rows.txt' INTO TABLE t"
    )
    assert (sql.warehouse / "t/rows.txt").read_text() == line and declared(sql) == -1
    sql(FILL)
    assert declared(sql) == 4


def test_altering_the_buckets_of_a_table_with_rows_moves_them(sql, forage):
    sql(f"CREATE TABLE t (k INT, v STRING); {FILL}; ALTER TABLE t {SORTED}")
    assert_in_buckets(sql, 4, descending=True)
    sql("ALTER TABLE t INTO 3 BUCKETS")
    assert declared(sql) == 3 and len(names(sql.warehouse / "t")) == 3
    assert_in_buckets(sql, 3, descending=True)
    forage.run("restore", "t")
    assert declared(sql) == 4 and keys(sql) == list(range(40))
    assert_in_buckets(sql, 4)

    before = sql.stored()
    assert "SORTED" not in sql("ALTER TABLE t NOT SORTED; SHOW CREATE TABLE t")
    assert "CLUSTERED" not in sql("ALTER TABLE t NOT CLUSTERED; SHOW CREATE TABLE t")
    sql(f"ALTER TABLE t {SORTED}")
    assert declared(sql) == 4 and sql.stored() == before


def test_a_restore_among_files_of_other_buckets_gives_up_the_buckets(sql, forage):
    sql(f"{TABLE}; {FILL}; ALTER TABLE t INTO 3 BUCKETS; INSERT INTO t VALUES (43, 'x')")
    forage.run("restore", "t")
    assert declared(sql) == -1
    assert keys(sql, "t TABLESAMPLE (BUCKET 4 OUT OF 40)") == [3, 43]


def test_partitions_keep_their_own_buckets(sql):
    sql(f"{PARTITIONED}; {FILL_PARTITIONS}; ALTER TABLE t CLUSTERED BY (k) INTO 2 BUCKETS")
    sql("ALTER TABLE t PARTITION (p=1) INTO 5 BUCKETS; INSERT INTO t VALUES (45, 'x', 3)")
    assert "not bucketed" in warnings(sql, "INSERT INTO t VALUES (43, 'x', 2)")
    assert [declared(sql, f"t PARTITION (p={p})") for p in range(4)] == [4, 5, -1, 2]
    assert declared(sql) == 2
    assert_in_buckets(sql, 5, "p = 1", descending=True)
    assert keys(sql, "t TABLESAMPLE (BUCKET 2 OUT OF 2)") == list(range(1, 40, 2)) + [43, 45]


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ("CHANGE k j INT", 4),
        ("CHANGE v w STRING", 4),
        ("ADD COLUMNS (x INT)", 4),
        ("CHANGE k k STRING", -1),
        ("SET TBLPROPERTIES ('bucketing_version'='2')", -1),
        ("REPLACE COLUMNS (v INT)", -1),
    ],
)
def test_a_change_that_gives_rows_other_buckets_ends_the_declaration(sql, change, count):
    sql(f"{TABLE}; {FILL}; ALTER TABLE t {change}")
    assert declared(sql) == count
    sql(f"DROP TABLE t; {PARTITIONED}; {FILL_PARTITIONS}; ALTER TABLE t {change}")
    assert declared(sql, "t PARTITION (p=0)") == count
    if change == "CHANGE k j INT":
        assert sql.lines("SELECT j FROM t TABLESAMPLE (BUCKET 2 OUT OF 40)") == ["1"]


def test_files_that_others_wrote_are_checked(sql):
    for folder, second in [("good", "3\n1\n"), ("unsorted", "1\n3\n"), ("wrong", "3\n2\n")]:
        write(sql.files / f"data/p={folder}/000000_0", "0\n")
        write(sql.files / f"data/p={folder}/000001_0", second)
    clause = "CLUSTERED BY (k) SORTED BY (k DESC) INTO 2 BUCKETS"
    sql(
        f"""CREATE EXTERNAL TABLE t (k INT) PARTITIONED BY (p STRING) {clause} LOCATION '/data';
            ALTER TABLE t ADD PARTITION (p='wrong'); MSCK REPAIR TABLE t;
            CREATE EXTERNAL TABLE u (k INT) {clause} LOCATION '/data/p=good'"""
    )
    counts = [declared(sql, f"t PARTITION (p='{p}')") for p in ("good", "unsorted", "wrong")]
    assert counts == [2, -1, -1] and declared(sql, "u") == 2
    before = sql.stored()
    assert "not bucketed" in warnings(sql, "ALTER TABLE u SET LOCATION '/data/p=wrong'")
    assert "another program's" in warnings(sql, f"ALTER TABLE u {clause}")
    assert declared(sql, "u") == -1 and sql.stored() == before


def test_the_definition_is_shown_as_hive_shows_it(sql):
    sql(
        "CREATE TABLE t (k INT, `a b` INT) CLUSTERED BY (K, `a b`) SORTED BY (k, `a b` DESC) INTO 2 BUCKETS"
    )
    clause = "CLUSTERED BY ( \n  k, \n  `a b`) \nSORTED BY ( \n  k ASC, \n  `a b` DESC) \nINTO 2 BUCKETS\n"
    assert clause in sql("SHOW CREATE TABLE t")
    shown = sql("CREATE TABLE u LIKE t; DESCRIBE FORMATTED u")
    assert "[k, a b]" in shown and "[Order(col:k, order:1), Order(col:a b, order:0)]" in shown


@pytest.mark.parametrize(
    ("clause", "message"),
    [
        ("CLUSTERED BY (kk) INTO 2 BUCKETS", "no column 'kk'"),
        ("CLUSTERED BY (k) SORTED BY (p) INTO 2 BUCKETS", "partition column"),
        ("CLUSTERED BY (k) SORTED BY (k NULLS LAST) INTO 2 BUCKETS", "smallest"),
        ("CLUSTERED BY (k) INTO 0 BUCKETS", "from 1 to 100,000"),
        ("CLUSTERED BY (k) INTO 2 BUCKETS TBLPROPERTIES ('bucketing_version'='3')", "write 1"),
    ],
)
def test_wrong_clauses_are_refused(sql, clause, message):
    assert message in sql.error(f"CREATE TABLE t (k INT) PARTITIONED BY (p INT) {clause}")
    assert sql("SHOW TABLES") == ""


def test_limits_are_refused_before_any_file_is_written(sql):
    sql(
        "CREATE TABLE t (k STRING) PARTITIONED BY (p INT) CLUSTERED BY (k) SORTED BY (k) INTO 100000 BUCKETS"
    )
    assert "1,000,000 files" in sql.error(f"INSERT INTO t SELECT 'a', i FROM {numbers(11)}")
    assert "65,000 bytes" in sql.error("INSERT INTO t SELECT space(70000), 1")
    assert sql.stored() == {}


def test_test_mode_is_honoured_or_refused(sql):
    on = "SET hive.test.mode=true;"
    sql(f"{TABLE}; {FILL}; CREATE TABLE u (k INT); CREATE TABLE test_u (k INT)")
    sql(f"{on} INSERT INTO u SELECT k FROM t")
    assert keys(sql, "test_u") == list(range(0, 40, 4)) and keys(sql, "u") == []
    assert "nosamplelist" in sql.error(f"{on} SELECT * FROM u")
    assert "hive.test.mode" in sql.error(f"{on} DELETE FROM t WHERE k = 1")
    assert "test.tmp.dir" in sql.error(f"{on} EXPORT TABLE u TO 'out'")
    on += "SET hive.test.mode.prefix=; SET hive.test.mode.nosamplelist=u,T; SET system:test.tmp.dir=/x;"
    sql(f"{on} INSERT INTO u SELECT k FROM t; EXPORT TABLE u TO 'out'")
    assert len(keys(sql, "u")) == 40 and (sql.files / "x/out/_metadata").exists()
