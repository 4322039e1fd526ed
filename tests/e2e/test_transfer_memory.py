"""Transfers on many cores keep every row, and stay small with wide or huge ones."""

import random

import numpy
import pyarrow
import pyarrow.parquet
import pytest

pytestmark = pytest.mark.release_only

MB = 1 << 20
HUGE_BYTES = 60_000_000


def peak_bytes(forage, *arguments, env=None):
    """Runs a command as on a machine with 16 cores."""
    library = forage.program.parent / "libmany_cores.so"
    prefix = ["env", f"LD_PRELOAD={library}", "CORES=16"]
    return forage.run_measured(*arguments, prefix=prefix, env=env).peak_bytes


@pytest.mark.parametrize(("partitions", "memory_limit"), [(1, "4GB"), (40, "400MB")])
def test_threads_share_each_partitions_one_file(sql, forage, partitions, memory_limit):
    count = 1_500_000
    ids = numpy.arange(count)
    # One late value has nanoseconds, so its file's earlier row groups are written again.
    times = pyarrow.array(ids * 1000 + (ids == count - 1000), pyarrow.timestamp("ns"))
    table = pyarrow.table({"id": ids, "ts": times, "p": ids % partitions})
    pyarrow.parquet.write_table(table, forage.folder / "rows.parquet", row_group_size=100_000)
    forage.run("import", "rows.parquet", "source")
    sql("CREATE TABLE t (id BIGINT, ts TIMESTAMP) PARTITIONED BY (p BIGINT) STORED AS PARQUET")
    insert = "INSERT INTO t PARTITION (p) SELECT * FROM source"
    peak_bytes(forage, "sql", "-e", insert, env={"FORAGE_MEMORY_LIMIT": memory_limit})
    for partition in range(partitions):
        (file,) = (forage.warehouse / f"t/p={partition}").iterdir()
        read = pyarrow.parquet.ParquetFile(file).read().sort_by("id")
        assert read["id"].to_numpy().tolist() == ids[partition::partitions].tolist()
        assert (read["ts"].to_numpy() == times.to_numpy()[partition::partitions]).all()


@pytest.mark.slow
def test_four_thousand_columns(forage):
    values = numpy.random.default_rng(1).integers(0, 1 << 40, 600)
    table = pyarrow.table({f"c{n}": values + n for n in range(4000)})
    pyarrow.parquet.write_table(table, forage.folder / "wide.parquet")
    for command in (
        ["import", "wide.parquet", "t"],
        ["verify", "wide.parquet", "t"],
        ["import", "wide.parquet", "t", "--mode", "append"],
        ["compact", "t"],
    ):
        assert peak_bytes(forage, *command) < 512 * MB, command
    (merged,) = (forage.warehouse / "t").iterdir()
    read = pyarrow.parquet.read_table(merged, columns=["c0", "c3999"])
    assert sorted(read["c3999"].to_pylist()) == sorted([*(values + 3999)] * 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "storage",
    [
        "STORED AS PARQUET",
        "STORED AS TEXTFILE",
        "STORED AS AVRO",
        "STORED AS SEQUENCEFILE",
        "STORED AS RCFILE",
        "CLUSTERED BY (id) INTO 2 BUCKETS STORED AS PARQUET",
        "STORED BY ICEBERG",
    ],
)
def test_values_of_60_mb(sql, forage, db, storage):
    # Its period is longer than Snappy's window.
    piece = random.Random(1).randbytes(50_000).hex()
    db.sql("CREATE TABLE huge (id INT PRIMARY KEY, v LONGTEXT)")
    for key in range(8):
        db.sql(f"INSERT INTO huge VALUES ({key}, REPEAT('{piece}', {HUGE_BYTES // len(piece)}))")
    sql(f"CREATE TABLE t (id INT, v STRING) {storage}")
    source = db.url("huge")
    for command in (
        ["import", source, "t", "--mode", "append"],
        ["import", source, "t", "--mode", "append", "--where", "id = 3", "--key", "id"],
        ["verify", source, "t"],
    ):
        assert peak_bytes(forage, *command) < 512 * MB + 3 * HUGE_BYTES, command
    db.sql("DROP TABLE huge")
