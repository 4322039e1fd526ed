"""Filters on ORC skip stripes and row groups by their statistics, and lose no row by it."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from table_reader import data_files

GROUP = 500
TEXTS = ["", "a", "a\0b", "a\0z", "ab", "ab ", "b", "z", "é", "湖北", "西藏", "😀", "\ufffd"]
TEXTS.insert(TEXTS.index("z"), "y" * 1100)  # Java cuts such a bound short.
REALS = [float("-inf"), -1.5, -0.0, 0.0, 0.1, 2.0, 1e30, float("inf"), float("nan")]
DAYS = [
    date(1500, 3, 1),
    date(1582, 10, 20),
    date(1969, 12, 30),
    date(1970, 1, 1),
    date(2024, 2, 29),
]
TIMES = [datetime(y, 1, 2) + timedelta(microseconds=n) for y in (1900, 2024) for n in (0, 1, 1500)]
CENTS = [Decimal(text) for text in ("-100.00", "-0.05", "0.00", "0.50", "100.00", "999.99")]
# A column's type in the file and in the table, and its values in ascending order.
COLUMNS = {
    "i": (pa.int64(), "BIGINT", [-(2**63) + 1, -3, 0, 7, 100, 2**63 - 1]),
    "widened": (pa.int8(), "INT", [-128, 0, 5, 127]),
    "narrowed": (pa.int32(), "TINYINT", [-5, 0, 5, 1000]),
    "d": (pa.float64(), "DOUBLE", REALS),
    "f": (pa.float32(), "FLOAT", REALS),
    "m": (pa.decimal128(5, 2), "DECIMAL(5,2)", CENTS),
    "rounded": (pa.decimal128(5, 2), "DECIMAL(5,0)", CENTS),
    "whole": (pa.decimal128(30, 0), "DECIMAL(30,0)", [Decimal(n) for n in (-10, 0, 100, 10**18)]),
    "s": (pa.string(), "STRING", TEXTS),
    "cut": (pa.string(), "CHAR(1)", TEXTS),
    "day": (pa.date32(), "DATE", DAYS),
    "ts": (pa.timestamp("us"), "TIMESTAMP", TIMES),
}


def literal(value):
    if isinstance(value, float):
        return f"double('{value}')".replace("inf", "Infinity").replace("nan", "NaN")
    if isinstance(value, date):
        return f"{'TIMESTAMP' if isinstance(value, datetime) else 'DATE'} '{value}'"
    if isinstance(value, str):
        return "'" + value.replace("\0", "\\u0000") + "'"
    return f"{value}BD" if isinstance(value, Decimal) else str(value)


def condition(rng, name):
    first, second = (literal(rng.choice(COLUMNS[name][2])) for _ in range(2))
    forms = [f"{symbol} {first}" for symbol in ("=", "=", "<>", "<", "<=", ">", ">=")]
    forms += [f"IN ({first}, {second})", f"NOT BETWEEN {first} AND {second}"]
    forms += ["IS NULL", "IS NOT NULL", *(["LIKE 'a%'"] if name == "s" else [])]
    return f"{name} {rng.choice(forms)}"


def clustered(rng, values, runs, run_rows):
    """Each run has a few neighbouring values, so that its bounds are narrow."""
    column = []
    for _ in range(runs):
        start = rng.randrange(len(values) + 1)
        few = [*values, None][start : start + rng.randint(1, 2)] + [None] * (rng.random() < 0.2)
        column += rng.choices(few, k=run_rows)
    return column


def declare(sql, name, columns):
    folder = sql.work / name
    folder.mkdir()
    sql(f"CREATE EXTERNAL TABLE {name} ({columns}) STORED AS ORC LOCATION 'file:{folder}'")
    return folder


def declare_with_rows(sql, rng, runs, run_rows):
    """Makes the table t, and returns its file."""
    arrays = {n: pa.array(clustered(rng, v, runs, run_rows), t) for n, (t, _, v) in COLUMNS.items()}
    arrays["id"] = pa.array(range(runs * run_rows))
    # Statistics are not asked about a small table.
    arrays["filler"] = pa.array([rng.randbytes(50) for _ in range(runs * run_rows)])
    declared = ", ".join(f"{name} {column[1]}" for name, column in COLUMNS.items())
    file = declare(sql, "t", f"added INT, id BIGINT, filler BINARY, {declared}") / "rows"
    options = {"row_index_stride": GROUP, "stripe_size": 200_000, "batch_size": 3 * GROUP}
    pyarrow.orc.write_table(pa.table(arrays), file, **options)
    return file


def check_filters(sql, rng, table):
    conditions = [condition(rng, name) for name in COLUMNS for _ in range(3)]
    conditions += ["added IS NULL", "added = 1", "year(ts) = 2024", "f = 0.1", "d > 1e300"]
    conditions += [f"{a} {rng.choice(['AND', 'OR'])} NOT ({b})"
                   for a, b in (rng.sample(conditions, 2) for _ in range(6))]  # fmt: skip
    sums = ", ".join(f"sum(if({each}, id + 1, NULL))" for each in conditions)
    expected = sql.lines(f"SELECT {sums} FROM {table}")[0].split("\t")
    found = sql.lines(";".join(f"SELECT sum(id + 1) FROM {table} WHERE {c}" for c in conditions))
    assert dict(zip(conditions, found, strict=True)) == dict(zip(conditions, expected, strict=True))


def test_filters_on_a_file_of_liborc(sql):
    rng = random.Random(GROUP)
    declare_with_rows(sql, rng, 60, GROUP)
    check_filters(sql, rng, "t")


def test_filters_on_a_file_of_forage(sql):
    rng = random.Random(10_000)
    declare_with_rows(sql, rng, 6, 10_000)
    sql("CREATE TABLE own STORED AS ORC AS SELECT * FROM t ORDER BY id")
    check_filters(sql, rng, "own")


@pytest.mark.slow
def test_filters_on_a_file_of_spark(sql, spark):
    rng = random.Random(3)
    file = declare_with_rows(sql, rng, 40, 1000)
    # Java cannot read the fractions of a second that pyarrow's ORC has before 1970.
    pyarrow.parquet.write_table(pyarrow.orc.read_table(file), sql.work / "rows", version="2.4")
    spark.python(f"""
rows = spark.read.option("datetimeRebaseMode", "CORRECTED").parquet("{sql.work}/rows")
rows = rows.withColumn("ts", rows.ts.cast("timestamp"))
rows.write.option("orc.row.index.stride", 1000).orc("{sql.work}/java")""")
    (theirs,) = (sql.work / "java").glob("*.orc")
    theirs.replace(file)
    assert pyarrow.orc.ORCFile(file).writer == "ORC_JAVA"
    check_filters(sql, rng, "t")


@pytest.mark.slow
def test_java_reads_the_statistics_of_joined_stripes(sql, spark):
    # The extremes lie in the middle, and the first stripe has only NULLs.
    sql("""CREATE TABLE t STORED AS ORC AS
           SELECT n AS i, n / 4 AS d, CAST(n / 4 AS DECIMAL(9,2)) AS m, concat('é', n) AS s,
                  date_add(DATE '1970-01-01', n) AS day, n > 0 AS b, pos, space(2000) AS filler
           FROM (SELECT pos, if(pos < 40000, NULL, (pos - 15000) % 60000 - 30000) AS n
                 FROM (SELECT posexplode(split(space(99999), ' '))) a) b ORDER BY pos""")
    (file,) = data_files(sql.forage.warehouse / "t")
    assert pyarrow.orc.ORCFile(file).nstripes > 2
    conditions = ["i = -30000", "d > 7499", "m < -7499", "s = 'é9999'", "day < '1888-01-01'"]
    conditions += ["b", "i IS NULL"]
    counts = ", ".join(f"count(if({each}, 1, NULL))" for each in conditions)
    found = spark.python(f"""
result = [str(spark.read.orc("{file}").where(each).count()) for each in {conditions}]""")
    assert found == sql(f"SELECT {counts} FROM t").split()
    bounds = spark.python(f"""
orc, hadoop = jvm.org.apache.orc.OrcFile, jvm.org.apache.hadoop
file = orc.createReader(hadoop.fs.Path("{file}"), orc.readerOptions(hadoop.conf.Configuration()))
_, *columns, day, b = list(file.getStatistics())[:7]
result = [f"{{c.getMinimum()}} {{c.getMaximum()}}" for c in columns]
result += [day.getMinimumDayOfEpoch(), day.getMaximumDayOfEpoch(), b.getTrueCount(), b.hasNull()]""")
    assert bounds == ["-30000 29999", "-7500.0 7499.75", "-7500 7499.75", "é-1 é9999",
                      -30000, 29999, 29999, True]  # fmt: skip


def test_text_that_is_not_utf8_is_compared_as_it_is_read(sql):
    rng = random.Random(1)
    folder = declare(sql, "t", "s STRING")
    texts = pa.array([b"a", b"a\x80", "aé".encode()]).view(pa.string())
    filler = [rng.randbytes(500_000) for _ in texts]
    pyarrow.orc.write_table(pa.table({"s": texts, "filler": filler}), folder / "rows")
    assert sql("SELECT s FROM t WHERE s > 'aé'") == "a\ufffd\n"


def test_positions_count_the_rows_that_a_filter_would_skip(sql):
    sql("""CREATE TABLE t STORED AS ORC AS SELECT pos AS id, sha2(string(pos), 256) AS filler
           FROM (SELECT posexplode(split(space(39999), ' '))) s ORDER BY id;
           DELETE FROM t WHERE id = 35000""")
    assert sql("SELECT id FROM t WHERE id BETWEEN 34999 AND 35001 ORDER BY id") == "34999\n35001\n"


def test_skipped_rows_are_not_read(sql):
    """Their bytes are overwritten, so reading them would fail."""
    sql("""CREATE TABLE t STORED AS ORC AS
           SELECT pos AS id, sha2(string(pos), 256) AS s, TIMESTAMP '2024-01-01 00:00:00' AS ts
           FROM (SELECT posexplode(split(space(49999), ' '))) s ORDER BY id""")
    query = "SELECT * FROM t WHERE id IN (12, 9999) OR id > 49998 ORDER BY id"
    expected = sql(query)
    assert len(expected.splitlines()) == 3
    (file,) = data_files(sql.forage.warehouse / "t")
    content = bytearray(file.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 200_000] = b"\xff" * 200_000
    file.write_bytes(content)
    assert "cannot be read as orc" in sql.error("SELECT max(s) FROM t")
    assert sql(query) == expected


def test_a_huge_string_stays_out_of_the_statistics(sql):
    insert = (
        "INSERT INTO t SELECT 1, repeat('xy', 2000000), array('a') UNION ALL SELECT 2, 'b', NULL"
    )
    sql(f"""CREATE TABLE t (id INT, a_string STRING, tags ARRAY<STRING>) STORED AS ORC
            TBLPROPERTIES ('orc.compress'='NONE'); {insert}; {insert}; ALTER TABLE t CONCATENATE""")
    (file,) = data_files(sql.forage.warehouse / "t")
    assert file.stat().st_size < 8_100_000
    stored = pyarrow.orc.read_table(file)
    assert stored.schema.field("a_string").type == pa.string()
    assert sorted(stored["a_string"].to_pylist()) == ["b", "b", *["xy" * 2_000_000] * 2]
    assert sql("SELECT count(*) FROM t WHERE a_string LIKE 'xy%'") == "2\n"
