"""Parquet and ORC files with rare types, unnamed columns, loose footers or damage."""

from datetime import time
from decimal import Decimal

import numpy
import pyarrow
import pyarrow.orc
import pyarrow.parquet
import pytest
from table_reader import data_files


def test_times_of_day_and_wide_decimals_are_text_and_half_floats_are_floats(sql):
    columns = {
        "ms": pyarrow.array([time(1, 2, 3, 4000), None], pyarrow.time32("ms")),
        "us": pyarrow.array([time(23, 59, 59, 999999), time()], pyarrow.time64("us")),
        "ns": pyarrow.array([1, None], pyarrow.time64("ns")),
        "half": pyarrow.array(numpy.array([1.5, -65504], numpy.float16)),
        "wide": pyarrow.array([Decimal("-1E-9"), Decimal(10**40)], pyarrow.decimal256(50, 9)),
    }
    file = sql.work / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    sql.forage.run("import", file, "t")
    assert sql.lines("SELECT * FROM t") == [
        "01:02:03.004\t23:59:59.999999\t00:00:00.000000001\t1.5\t-0.000000001",
        f"NULL\t00:00:00.000000\tNULL\t-65504.0\t{10**40}.000000000",
    ]
    sql(f"CREATE EXTERNAL TABLE e (us BIGINT) STORED AS PARQUET LOCATION 'file:{sql.work}'")
    assert "declare the column as string" in sql.error("SELECT * FROM e")


def test_a_column_of_an_unsupported_type_can_be_left_out(sql):
    union = pyarrow.UnionArray.from_sparse(
        pyarrow.array([0], pyarrow.int8()), [pyarrow.array([1]), pyarrow.array(["a"])]
    )
    file = sql.work / "a.orc"
    pyarrow.orc.write_table(pyarrow.table({"either": union, "id": [7]}), file)
    error = sql.forage.refuses("import", file, "t")
    assert all(part in error for part in ("column either", "uniontype", "--columns")), error
    sql.forage.run("import", file, "t", "--columns", "id")
    assert sql("SELECT * FROM t") == "7\n"


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.orc", pyarrow.orc.write_table), ("a.parquet", pyarrow.parquet.write_table)],
)
def test_unnamed_columns_fill_a_table_in_order(sql, name, write):
    file = sql.work / name
    write(pyarrow.table({"_col0": [1], "_col1": ["a"]}), file)
    sql("CREATE TABLE t (id INT, name STRING); CREATE TABLE narrow (id INT)")
    sql.forage.run("import", file, "t", "--mode", "append")
    assert sql("SELECT id, name FROM t") == "1\ta\n"
    assert "have no names" in sql.forage.refuses("import", file, "narrow", "--mode", "append")


def test_a_footer_that_counts_no_rows_yields_to_its_row_groups(sql):
    file = sql.work / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"id": [1, 2, 3]}), file)
    whole = file.read_bytes()
    # In Thrift's compact protocol: the count, 3, and then the list of one row group.
    count = b"\x16\x06\x19\x1c"
    assert whole.count(count) == 1
    file.write_bytes(whole.replace(count, b"\x16\x00\x19\x1c"))
    assert pyarrow.parquet.read_metadata(file).num_rows == 0
    sql.forage.run("import", file, "t")
    sql(f"CREATE EXTERNAL TABLE e (id BIGINT) STORED AS PARQUET LOCATION 'file:{sql.work}'")
    for table in ("t", "e"):
        assert sql(f"SELECT count(*) FROM {table}; SELECT sum(id) FROM {table}") == "3\n6\n"


def test_a_damaged_page_is_noticed_by_its_checksum(sql):
    sql("CREATE TABLE t STORED AS PARQUET AS SELECT 'a long enough text' note")
    exported = sql.work / "t.parquet"
    sql.forage.run("export", "t", exported)
    for file in (exported, *data_files(sql.warehouse / "t")):
        whole = file.read_bytes()
        chunk = pyarrow.parquet.read_metadata(file).row_group(0).column(0)
        at = whole.rindex(b"enough", 0, 4 + chunk.total_compressed_size)
        damaged = sql.work / "damaged.parquet"
        damaged.write_bytes(whole[:at] + b"E" + whole[at + 1 :])
        assert "checksum" in sql.forage.refuses("import", damaged, "back")


def test_an_import_refuses_null_for_a_table_that_has_none(sql):
    sql(
        "CREATE TABLE t (a STRING, b STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"
    )
    file = sql.work / "a.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"a": ["", "x"], "b": ["y", None]}), file)
    error = sql.forage.refuses("import", file, "t", "--mode", "append")
    assert "row 2, column b: OpenCSVSerde would read NULL back as the empty string" in error


@pytest.mark.parametrize("stored", ["STORED AS PARQUET", "STORED BY ICEBERG", "STORED AS ORC"])
def test_the_least_and_greatest_values_are_not_those_of_the_statistics(sql, stored):
    sql(f"""CREATE TABLE t (s STRING, d DOUBLE, f FLOAT, n INT) {stored};
            INSERT INTO t VALUES ('abcdefgh-first', 0, 0, 1), ('abcdefgh-last', 2.5, 2.5, 2)""")
    queries = """SELECT min(s), max(s), count(*) FROM t; SELECT min(d), max(d) FROM t;
        SELECT max(DISTINCT f) FROM t WHERE n > 0; SELECT n FROM t WHERE s = (SELECT max(s) FROM t);
        SELECT max(s), max(d) FROM t WHERE n > 2; SELECT DISTINCT max(s) OVER () FROM t;
        SELECT DISTINCT max(d) OVER () FROM t; SELECT max(s) FROM t GROUP BY 'all'"""
    assert sql.lines(queries) == [
        "abcdefgh-first\tabcdefgh-last\t2",
        "0.0\t2.5",
        "2.5",
        "2",
        "NULL\tNULL",
        "abcdefgh-last",
        "2.5",
        "abcdefgh-last",
    ]
