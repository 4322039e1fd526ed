"""forage looks after tables that Spark writes, and Spark reads what forage has looked after."""

import threading

import pytest
from test_iceberg_convert import CONVERT, ROWS, create_every_kind
from upkeep_support import (
    NO_TIDYING,
    file_counts,
    files_holding,
    ids,
    metadata,
    needed_files,
    others_read,
    snapshot_ids,
    stored_files,
)

from harness.iceberg_spark import SparkError

pytestmark = pytest.mark.slow

MERGE_ON_READ = "TBLPROPERTIES ('write.delete.mode'='merge-on-read')"
EXPIRE_ALL = "ALTER TABLE t EXECUTE EXPIRE_SNAPSHOTS RETAIN LAST 1"

DELETE_BY_EQUALITY = """
t = table("default.t")
key = t.schema().select(array(jvm.java.lang.String, ["id"]))
factory = iceberg.data.GenericAppenderFactory(t.schema(), t.spec(), array(jvm.int, [1]), key, None)
output = iceberg.io.OutputFileFactory.builderFor(t, 1, 1).build().newOutputFile()
writer = factory.newEqDeleteWriter(output, iceberg.FileFormat.PARQUET, None)
record = iceberg.data.GenericRecord.create(key)
record.setField("id", {id})
writer.write(record)
writer.close()
t.newRowDelta().addDeletes(writer.toDeleteFile()).commit()
"""


def spark_ids(spark, table="default.t"):
    spark("REFRESH TABLE default.t")
    return [row[0] for row in spark(f"SELECT id FROM {table} ORDER BY id")]


def test_compaction_applies_equality_deletes_and_copies_instants_exactly(sql, forage, spark):
    # Shanghai's clocks showed 01:30 twice on that day.
    twice = [684_865_800_000_000, 684_869_400_000_000, -62_135_596_800_000_000]
    spark(
        f"CREATE TABLE default.t (id int, at timestamp) USING iceberg {MERGE_ON_READ}",
        *(
            f"INSERT INTO default.t VALUES ({i}, timestamp_micros({t}))"
            for i, t in enumerate(twice)
        ),
        "INSERT INTO default.t SELECT /*+ COALESCE(1) */ id, NULL FROM range(3, 6)",
        "DELETE FROM default.t WHERE id = 3",
    )
    spark.python(DELETE_BY_EQUALITY.format(id=4))
    assert file_counts(forage) == (4, 2)
    sql(f"OPTIMIZE TABLE t REWRITE DATA; {EXPIRE_ALL}")
    assert file_counts(forage) == (1, 0) and stored_files(sql.warehouse) == needed_files(forage)
    rows = spark("REFRESH TABLE default.t", "SELECT id, unix_micros(at) FROM default.t ORDER BY id")
    assert rows == [*enumerate(twice), (5, None)]


def test_compactions_beside_spark_never_bring_a_deleted_row_back(sql, forage, spark):
    spark(
        f"CREATE TABLE default.t (id int) USING iceberg {MERGE_ON_READ}",
        "INSERT INTO default.t SELECT id FROM range(1000)",
    )
    done, results = threading.Event(), []

    def compact():
        while not done.wait(0.1):
            results.append(forage.run("compact", "t", code=None))

    compactor = threading.Thread(target=compact)
    compactor.start()
    model = set(range(1000))
    try:
        for i in range(10):
            spark("REFRESH TABLE default.t", f"INSERT INTO default.t VALUES ({1000 + i})")
            spark.python(DELETE_BY_EQUALITY.format(id=500 + i))
            model = (model | {1000 + i}) - {500 + i}
            try:
                spark(f"DELETE FROM default.t WHERE id = {i}")
                model.remove(i)
            except SparkError as error:
                assert "ValidationException" in str(error) or "missing data files" in str(error)
    finally:
        done.set()
        compactor.join()
    assert all(each.returncode == 0 or "another program" in each.stderr for each in results)
    assert sum("Merged" in each.stderr for each in results) > 3
    assert ids(sql) == spark_ids(spark) == sorted(model)


def test_spark_reads_and_changes_a_converted_and_erased_table(sql, forage, spark):
    create_every_kind(sql, "PARQUET")
    sql(CONVERT)
    assert spark("SELECT * FROM default.t ORDER BY id") == ROWS
    assert spark("SELECT id FROM default.t WHERE price < 0 AND city = 'east'") == [(1,)]
    spark("UPDATE default.t SET name = 'Bo' WHERE name = 'Ann'")
    forage.run("compact", "t", "--erase")
    assert files_holding(sql.warehouse, "Ann") == []
    expected = [(1, "Bo", *ROWS[0][2:]), ROWS[1]]
    assert spark("REFRESH TABLE default.t", "SELECT * FROM default.t ORDER BY id") == expected
    spark("INSERT INTO default.t VALUES (3" + ", NULL" * 10 + ")")
    assert ids(sql) == [1, 2, 3]


def test_spark_uses_a_thinned_history_and_refuses_to_read_across_a_gap(sql, forage, spark):
    inserts = [f"INSERT INTO t VALUES ({i})" for i in range(310)]
    inserts.insert(5, "ALTER TABLE t CREATE TAG five")
    sql(f"CREATE TABLE t (id INT) STORED BY ICEBERG {NO_TIDYING}; {';'.join(inserts)}")
    sql("OPTIMIZE TABLE t REWRITE DATA")
    kept = snapshot_ids(forage)
    gap = next(each for each in metadata(forage)["snapshot-log"] if each["snapshot-id"] not in kept)
    assert spark_ids(spark, "default.t VERSION AS OF 'five'") == list(range(5))
    assert spark("SELECT count(*) FROM default.t.history WHERE is_current_ancestor")[0][0] > 100
    with pytest.raises(SparkError, match="snapshot"):
        spark(f"SELECT * FROM default.t TIMESTAMP AS OF timestamp_millis({gap['timestamp-ms']})")
    with pytest.raises(SparkError, match="ancestor"):
        spark.python(
            f"spark.read.option('start-snapshot-id', {kept[0]}).table('default.t').collect()"
        )
    spark(f"CALL system.rollback_to_snapshot('default.t', {kept[-50]})")
    spark("CALL system.expire_snapshots('default.t', TIMESTAMP '2999-01-01 00:00:00')")
    assert ids(sql) == spark_ids(spark) == [row[0] for row in others_read(forage)]
    assert ids(sql) == list(range(262))


def test_a_table_of_hadoops_catalog_is_read_by_its_location(sql, iceberg_spark, shanghai):
    spark = iceberg_spark.catalog({"type": "hadoop", "warehouse": f"file://{sql.work}"})
    spark("CREATE TABLE db.t USING iceberg AS SELECT 1 AS id")
    sql(f"CREATE EXTERNAL TABLE t STORED BY ICEBERG LOCATION 'file:{sql.work}/db/t'")
    spark("ALTER TABLE db.t ADD COLUMN v string", "INSERT INTO db.t VALUES (2, 'b')")
    assert sql.lines("SELECT * FROM t ORDER BY id") == ["1\tNULL", "2\tb"]
