"""Hive 3.1's own HiveServer2 and forage agree on buckets, and import each other's exports."""

import pytest
from bucket_support import bucket_of, declared, names, numbers, rows_by_file
from metastore_support import Hive, connected
from sql_support import Sql

from harness.hive_server import HiveMetastore, HiveServer

pytestmark = pytest.mark.slow

KEYS = {
    "BOOLEAN": "i % 2 = 0",
    "TINYINT": "i - 20",
    "SMALLINT": "i * 500 - 9000",
    "INT": "i * 70001 - 900000",
    "BIGINT": "i * 9000000000007 - 1",
    "FLOAT": "i / 8 - 2",
    "DOUBLE": "i / 8 - 2",
    "DECIMAL(30,4)": "(i - 20) * (i - 20) * (i - 20) * 1000000000000.25BD",
    "STRING": "concat(repeat('é', i % 7), i, repeat('湖', i % 2))",
    "VARCHAR(9)": "concat('é', i)",
    "CHAR(9)": "concat('é', i)",
    "DATE": "date_add('1960-01-01', i * 400)",
    "TIMESTAMP": "concat(1950 + i * 3, '-01-02 03:04:05.', i % 3 * 1234)",
}
COLUMNS = [f"c{i}" for i in range(len(KEYS))] + ["list"]
SOURCE = f"""CREATE TABLE s STORED AS ORC AS
    SELECT i, {", ".join(f"CAST({value} AS {kind}) c{i}" for i, (kind, value) in enumerate(KEYS.items()))},
           array(i, NULL, 3) list FROM {numbers(40)}"""


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    settings = {"hive.exim.uri.scheme.whitelist": "file"}
    with (
        HiveMetastore(tmp_path_factory.mktemp("metastore"), "3.1") as metastore,
        HiveServer(tmp_path_factory.mktemp("hive"), metastore, settings) as server,
    ):
        yield metastore, server


@pytest.fixture
def hive(servers):
    return Hive(servers[0])


@pytest.fixture
def sql(forage, hive):
    return connected(Sql(forage), hive)


@pytest.fixture
def in_hive(sql, hive, servers):
    env = {"FORAGE_ENGINE": f"{servers[1].url}/{hive.name}"}
    return lambda script: sql.forage.run("sql", "-S", "-e", script, env=env).stdout.splitlines()


def test_the_hashes_are_hives(sql, in_hive):
    arguments = [*COLUMNS, "map(i, c8), c3"]
    calls = [f"{name}({each})" for name in ("hash", "murmur_hash") for each in arguments]
    sql(SOURCE)
    query = f"SELECT {', '.join(calls)} FROM s"
    for ours, theirs in zip(sql.lines(query), in_hive(query), strict=True):
        assert dict(zip(calls, ours.split("\t"), strict=True)) == dict(
            zip(calls, theirs.split("\t"), strict=True)
        )


def test_both_put_rows_into_the_same_files(sql, in_hive, hive):
    clause = "(i INT, c STRING) CLUSTERED BY (c, i) SORTED BY (c DESC) INTO 5 BUCKETS"
    # On MapReduce, Hive 3 writes with this hash whatever the table declares.
    clause += " TBLPROPERTIES ('bucketing_version'='1')"
    fill = "INSERT OVERWRITE TABLE t SELECT i, c8 FROM s"
    sql(SOURCE)
    in_hive(f"CREATE TABLE t {clause}; {fill}")
    theirs = {path.name: path.read_bytes() for path in (hive.folder / "t").glob("0*")}
    sql(f"DROP TABLE t; CREATE TABLE t {clause}; {fill}")
    assert {path.name: path.read_bytes() for path in (hive.folder / "t").glob("0*")} == theirs
    sample = "SELECT i FROM t TABLESAMPLE (BUCKET 2 OUT OF 5)"
    assert in_hive(sample) == sql.lines(sample) != []


def test_a_sample_is_right_whatever_hash_hive_wrote_with(sql, in_hive):
    sql(SOURCE)
    in_hive("CREATE TABLE t (i INT) CLUSTERED BY (i) INTO 4 BUCKETS; INSERT INTO t SELECT i FROM s")
    expected = sql("SELECT i FROM s WHERE (murmur_hash(i) & 3) = 1 ORDER BY i")
    assert sql("SELECT i FROM t TABLESAMPLE (BUCKET 2 OUT OF 4) ORDER BY i") == expected != ""


@pytest.mark.parametrize("stored_as", ["PARQUET", "ORC"])
def test_hive_reads_its_table_after_forage_has_left_buckets_empty(sql, in_hive, hive, stored_as):
    in_hive(f"CREATE TABLE t (i INT) CLUSTERED BY (i) INTO 8 BUCKETS STORED AS {stored_as}")
    sql("INSERT INTO t VALUES (7)")
    assert len(names(hive.folder / "t")) == declared(sql) == 8
    (bucket,) = map(bucket_of, rows_by_file(sql, "i"))
    assert (
        in_hive(f"SELECT i FROM t; SELECT i FROM t TABLESAMPLE (BUCKET {bucket + 1} OUT OF 8)")
        == ["7"] * 2
    )


def test_each_imports_the_others_exports(sql, in_hive, hive):
    ours, theirs = (f"'file:{sql.work}/{name}'" for name in ("ours", "theirs"))
    sql(
        f"""CREATE TABLE t (i INT, s STRING) PARTITIONED BY (p STRING) CLUSTERED BY (i) SORTED BY (i) INTO 2 BUCKETS
            ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\002' TBLPROPERTIES ('a'='"b"');
            INSERT INTO t VALUES (1, '湖北', 'x:y'), (2, NULL, 'z'); EXPORT TABLE t TO {ours};
            CREATE TABLE flat STORED AS PARQUET AS SELECT * FROM t; EXPORT TABLE flat TO {ours[:-1]}_flat'"""
    )
    rows = ["1\t湖北\tx:y", "2\tNULL\tz"]
    imported = in_hive(
        f"""IMPORT TABLE u FROM {ours}; IMPORT TABLE u_flat FROM {ours[:-1]}_flat';
            EXPORT TABLE u TO {theirs}; SELECT * FROM u; SELECT * FROM u_flat"""
    )
    assert sorted(imported) == sorted(rows * 2)
    assert sql.lines(f"IMPORT TABLE v FROM {theirs}; SELECT * FROM v ORDER BY i") == rows
    assert declared(sql, "v PARTITION (p='z')") == 2

    sql("CREATE TABLE w LIKE v; ALTER TABLE w EXCHANGE PARTITION (p='z') WITH TABLE v")
    assert in_hive("SELECT * FROM v; SELECT * FROM w") == rows
