"""A partition is found however its folder spells its value."""

import pytest
from sql_support import write


def table_with_folder(sql, column_type, spelling):
    write(sql.warehouse / f"t/p={spelling}/q=x/000000_0", "1\n")
    sql(
        f"create table t (v int) partitioned by (p {column_type}, q string);"
        "msck repair table t; create table s as select 2 as v"
    )


SPELLINGS = [("char(4)", "ab", "ab"), ("char(4)", "ab  ", "ab"), ("int", "07", "7")]


@pytest.mark.parametrize(("column_type", "spelling", "value"), SPELLINGS)
def test_statements_write_to_the_existing_partition(sql, column_type, spelling, value):
    table_with_folder(sql, column_type, spelling)
    insert = "insert overwrite table t partition"
    assert sql.lines(
        f"""{insert} (p='{value}', q='x') select 2; select v from t;
        {insert} (p='{value}', q) select 3, 'x'; select v from t;
        {insert} (p, q) select 4, '{value}', 'x'; select v from t;
        update t set v = 5; select v from t where p = '{value}';
        alter table t add if not exists partition (p='{value}', q='x'); show partitions t"""
    ) == ["2", "3", "4", "5", f"p={spelling}/q=x"]
    branches = (
        f"from s {insert} (p='{value}', q='x') select v {insert} (p='{value}', q) select v, 'x'"
    )
    assert "an earlier INSERT" in sql.error(branches)


@pytest.mark.parametrize(("column_type", "spelling", "value"), SPELLINGS)
def test_an_import_overwrites_the_existing_partition(sql, column_type, spelling, value):
    table_with_folder(sql, column_type, spelling)
    rows = write(sql.work / "rows.csv", "v\n2\n")
    constants = ["--partition-by", f"p='{value}'", "--partition-by", "q='x'"]
    sql.forage.run("import", rows, "t", *constants, "--mode", "overwrite")
    assert sql.lines("select v from t; show partitions t") == ["2", f"p={spelling}/q=x"]


@pytest.mark.parametrize("stored_as", ["textfile", "parquet"])
def test_a_new_char_partition_is_padded_as_by_hive(sql, stored_as):
    assert sql.lines(
        f"""create table t (v int) partitioned by (p char(3)) stored as {stored_as};
        insert into t partition (p='a') values (1);
        insert into t partition (p) values (2, '上'), (3, null), (4, 'a ');
        alter table t add partition (p='b');
        show partitions t; select sum(v), max(length(p)) from t where p in ('a', '上')"""
    ) == ["p=__HIVE_DEFAULT_PARTITION__", "p=a  ", "p=b  ", "p=上  ", "7\t1"]
    assert "cannot hold" in sql.error("alter table t partition column (p string)")


def test_padding_that_no_folder_could_hold_is_left_off(sql):
    assert sql.lines(
        "create table t (v int) partitioned by (p char(255));"
        "insert into t partition (p) values (1, 'a'); show partitions t"
    ) == ["p=a"]
