"""After `forage compact --erase`, a search of the whole home does not find a removed value."""

import pytest
from snapshot_support import rows_of, stalled
from test_import_faults import faulty_runs
from upkeep_support import files_holding, ids, others_read, snapshot_ids

SECRET = "zz-ann@home"
PLAIN = "TBLPROPERTIES ('parquet.compression'='uncompressed', 'orc.compress'='NONE')"


def fill(sql, stored="BY ICEBERG"):
    sql(
        f"""CREATE TABLE t (id INT, mail STRING) STORED {stored} {PLAIN};
            INSERT INTO t VALUES (1, '{SECRET}'), (2, 'bo'); INSERT INTO t VALUES (3, 'cy')"""
    )


def erase(forage, *flags):
    assert files_holding(forage.home, SECRET) != []
    forage.run("compact", "t", "--erase", *flags)
    assert files_holding(forage.home, SECRET) == []


@pytest.mark.parametrize("stored", ["BY ICEBERG", "AS PARQUET", "AS ORC", "AS TEXTFILE"])
@pytest.mark.parametrize(
    ("change", "left"),
    [("DELETE FROM t WHERE id = 1", [2, 3]), ("UPDATE t SET mail = NULL WHERE id = 1", [1, 2, 3])],
)
def test_a_removed_value_is_nowhere(sql, forage, stored, change, left):
    fill(sql, stored)
    sql(change)
    erase(forage, "--smaller-than", "1")
    assert ids(sql) == left


def test_bounds_partition_values_and_dropped_columns_go_too(sql, forage):
    sql(
        f"""CREATE TABLE t (id INT, mail STRING, note STRUCT<a:STRING>) PARTITIONED BY (p STRING)
              STORED BY ICEBERG {PLAIN};
            INSERT INTO t SELECT 1, 'a', named_struct('a', 'a'), '{SECRET}';
            INSERT INTO t SELECT 2, '{SECRET}', named_struct('a', 'a'), 'b';
            INSERT INTO t SELECT 3, 'a', named_struct('a', '{SECRET}'), 'c';
            DELETE FROM t WHERE id = 1; ALTER TABLE t DROP COLUMN mail;
            ALTER TABLE t DROP COLUMN note"""
    )
    assert any(file.suffix == ".avro" for file in files_holding(forage.home, SECRET))
    erase(forage)
    assert others_read(forage) == [(2, "b"), (3, "c")] and len(snapshot_ids(forage)) == 1
    assert len(list(sql.warehouse.glob("t/metadata/*.json"))) == 1
    sql("INSERT INTO t VALUES (4, 'd')")
    assert ids(sql) == [2, 3, 4]


@pytest.mark.parametrize("stored", ["AS PARQUET", "AS TEXTFILE"])
def test_the_files_of_a_converted_table_go_too(sql, forage, stored):
    fill(sql, stored)
    sql("ALTER TABLE t CONVERT TO ICEBERG; DELETE FROM t WHERE id = 1")
    erase(forage)
    assert ids(sql) == [2, 3]


def test_the_folder_of_a_converted_partition_goes_too(sql, forage):
    sql(
        f"""CREATE TABLE t (id INT) PARTITIONED BY (mail STRING) STORED AS PARQUET;
            INSERT INTO t PARTITION (mail) VALUES (1, '{SECRET}'), (2, 'bo');
            ALTER TABLE t CONVERT TO ICEBERG; DELETE FROM t WHERE id = 1"""
    )
    erase(forage)
    assert ids(sql) == [2]


@pytest.mark.parametrize("kind", ["", "EXTERNAL"])
@pytest.mark.parametrize("condition", ["id = 1", "mail > 'z'"])
def test_the_value_of_a_hive_partition_goes_too(sql, forage, kind, condition):
    sql(
        f"""CREATE {kind} TABLE t (id INT) PARTITIONED BY (mail STRING);
            INSERT INTO t PARTITION (mail) VALUES (1, '{SECRET}'), (2, 'bo');
            DELETE FROM t WHERE {condition}"""
    )
    erase(forage)
    assert ids(sql) == [2]


def test_the_histories_forget_the_statements_that_quote_it(sql, forage):
    fill(sql)
    delete = f"DELETE FROM\nt WHERE mail = '{SECRET}'"
    sql.error(delete + " oops")
    sql(f"{delete}; CREATE TABLE other (id INT)")
    sql("SELECT 'kept' FROM other")
    shell = forage.home / "sql_history"
    shell.write_text(f"_HiStOrY_V2_\nselect\\0401;\ndelete\\040from\\040t\\040--{SECRET}\n")
    erase(forage)
    assert shell.read_text() == "_HiStOrY_V2_\nselect\\0401;\n"
    commands = str(forage.json("runs"))
    assert "sql (erased)" in commands and "kept" in commands


def test_it_names_what_keeps_the_value(sql, forage):
    def obstacle():
        return forage.refuses("compact", "t", "--erase", "-q")

    fill(sql)
    sql("ALTER TABLE t CREATE TAG audit; DELETE FROM t WHERE id = 1")
    assert "the tag 'audit' keeps them" in obstacle()
    sql("ALTER TABLE t DROP TAG audit; ALTER TABLE t SET TBLPROPERTIES ('gc.enabled'='false')")
    assert "gc.enabled=false" in obstacle()
    sql("ALTER TABLE t UNSET TBLPROPERTIES ('gc.enabled')")
    (sql.warehouse / "t/data/unfinished.parquet").write_text(SECRET)
    assert "unfinished.parquet is in no snapshot" in obstacle()
    erase(forage, "--force")


def test_it_spares_a_file_that_another_engine_has_just_opened(sql, forage):
    fill(sql)
    opened = sql.warehouse / "t/data/opened.parquet"
    opened.touch()
    assert "opened.parquet is in no snapshot" in forage.refuses("compact", "t", "--erase", "-q")
    assert opened.exists()


def test_it_names_what_a_hive_table_no_longer_shows(sql, forage):
    sql(
        f"""CREATE EXTERNAL TABLE t (id INT, mail STRING) PARTITIONED BY (p INT);
            INSERT INTO t VALUES (1, '{SECRET}', 1), (2, '{SECRET}', 2);
            ALTER TABLE t DROP PARTITION (p=1); ALTER TABLE t REPLACE COLUMNS (id INT) CASCADE"""
    )
    assert "the table does not show" in forage.refuses("compact", "t", "--erase", "-q")
    forage.run("compact", "t", "--erase", "--force")
    sql("INSERT OVERWRITE TABLE t SELECT * FROM t")
    assert "none of the table's partitions" in forage.refuses("compact", "t", "--erase", "-q")
    forage.run("fs", "-rm", "-r", "/user/hive/warehouse/t/p=1")
    erase(forage)


def test_the_trash_of_a_former_name_is_named(sql, forage):
    fill(sql, "AS TEXTFILE")
    sql("DELETE FROM t WHERE id = 1; ALTER TABLE t RENAME TO u")
    assert "former name" in forage.refuses("compact", "u", "--erase")


def test_it_is_not_final_while_a_query_keeps_the_files(sql, forage):
    sql(
        f"""CREATE TABLE t (id INT, s STRING) PARTITIONED BY (p INT) STORED BY ICEBERG;
            INSERT INTO t {rows_of("a")}; INSERT INTO t VALUES (-1, '{SECRET}', 11)"""
    )
    with stalled(forage):
        sql("DELETE FROM t WHERE id = -1")
        assert "a running query" in forage.refuses("compact", "t", "--erase", "-q")
    forage.run("compact", "t", "--erase")
    assert files_holding(forage.home, SECRET) == []


@pytest.mark.release_only
@pytest.mark.slow
def test_a_rerun_finishes_an_erasure_that_was_killed_at_any_step(sql, forage):
    fill(sql)
    sql("DELETE FROM t WHERE id = 1")
    for _ in faulty_runs(forage, "kill", ("compact", "t", "--erase")):
        assert ids(sql) == [2, 3]
        forage.run("compact", "t", "--erase")
        assert files_holding(forage.home, SECRET) == []
