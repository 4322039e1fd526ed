"""What UPDATE, DELETE and MERGE do to the files of a Hive table."""

import gzip
import signal

import pytest
from row_change_support import FOLDER_FORMATS, create, report, rows
from sql_support import write
from sync_support import BY_ID, sync
from test_import_faults import faulty_runs

COMMAS = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
MERGE = """MERGE INTO t USING (VALUES (1, 'y'), (3, NULL), (5, 'z')) s (id, p) ON t.id = s.id
           WHEN MATCHED AND s.p IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET p = s.p
           WHEN NOT MATCHED THEN INSERT (id, p) VALUES (id, p)"""
NOTES = "SELECT note FROM t ORDER BY id"
BEFORE = ["1 a 10 x", "2 b 20 x", "3 c NULL y", "4 NULL 40 y"]
MERGED = ["1 a 10 y", "2 b 20 x", "4 NULL 40 y", "5 NULL NULL z"]


def contents(sql):
    return sorted(sql.stored().values())


@pytest.mark.parametrize("storage", FOLDER_FORMATS)
def test_only_files_that_lose_rows_are_replaced_and_restore_undoes_it(sql, forage, storage):
    sql(f"{create(storage)}; INSERT INTO t VALUES (6, 'f', 60, 'x')")
    before = sql.stored()
    untouched = max((sql.warehouse / "t/p=x").iterdir())
    inode = untouched.stat().st_ino
    assert "replacing 2 files" in sql.command("-e", MERGE, code=0).stderr
    assert rows(sql) == [*MERGED, "6 f 60 x"]
    assert untouched.stat().st_ino == inode
    assert forage.json("describe", "t")["rows"] == 5
    forage.run("restore", "t")
    assert sql.stored() == before
    assert sql.lines("SHOW PARTITIONS t") == ["p=x", "p=y"]


def test_other_rows_keep_their_bytes(sql):
    sql(f"CREATE TABLE t (id INT, n INT) {COMMAS}")
    write(sql.warehouse / "t/a", "1,ten\n2,20,extra\n3,030\n4,40\n5,x\n6,y,extra\n")
    (sql.warehouse / "t/b.gz").write_bytes(gzip.compress(b"7,007\n8,8\n"))
    sql("UPDATE t SET n = 0 WHERE id IN (4, 5); DELETE FROM t WHERE id IN (6, 8)")
    packed = next((sql.warehouse / "t").glob("*.gz"))
    assert gzip.decompress(packed.read_bytes()) == b"7,007\n"
    packed.unlink()
    assert contents(sql) == [b"1,ten\n2,20,extra\n3,030\n", b"4,0\n5,0\n"]


@pytest.mark.parametrize(
    ("storage", "lines", "lost"),
    [
        (COMMAS, "1,1\n2,ten\n", "'ten' in row 2, column n"),
        (COMMAS, "1,1\n2,2,extra\n", "the fields after the last column"),
        (FOLDER_FORMATS["json"], '{"id":1}\n\n{"id":2,"more":3}\n', "the key 'more'"),
    ],
)
def test_an_update_loses_no_hidden_value(sql, storage, lines, lost):
    sql(f"CREATE TABLE t (id INT, n INT) {storage}")
    write(sql.warehouse / "t/a", lines)
    assert lost in sql.error("UPDATE t SET id = 3 WHERE id = 2")
    assert contents(sql) == [lines.encode()]
    assert report(sql, "UPDATE t SET id = 0 WHERE id = 1") == "Updated 1 row"


@pytest.mark.parametrize("storage", ["parquet", "orc"])
def test_a_column_that_the_table_has_dropped_is_kept(sql, storage):
    sql(
        f"""CREATE TABLE wide (id INT, v STRING) STORED AS {storage}; INSERT INTO wide VALUES (1, 'a'), (2, 'b');
            CREATE EXTERNAL TABLE t (id INT) STORED AS {storage} LOCATION '/user/hive/warehouse/wide'"""
    )
    assert "the column 'v'" in sql.error("UPDATE t SET id = 3 WHERE id = 2")
    sql("DELETE FROM t WHERE id = 1")
    assert rows(sql, "wide") == ["2 b"]


def test_a_csv_table_keeps_its_header_and_quotes(sql):
    sql(
        """CREATE TABLE t (id STRING, v STRING) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
           TBLPROPERTIES ('skip.header.line.count'='1')"""
    )
    write(sql.warehouse / "t/a.csv", 'id,v\n1,"a,b"\n2,c\n3,d\n')
    sql("UPDATE t SET v = concat(v, ',!') WHERE id = 2; DELETE FROM t WHERE id = 3")
    assert rows(sql) == ["1 a,b", "2 c,!"]
    assert b'id,v\n1,"a,b"\n' in contents(sql)


def test_partitions_of_older_formats_and_odd_values(sql):
    sql(
        """CREATE TABLE t (id INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 1), (3, NULL);
           INSERT INTO t VALUES (4, 1); ALTER TABLE t SET FILEFORMAT ORC;
           UPDATE t SET id = id * 10 WHERE id IN (1, 3)"""
    )
    assert rows(sql) == ["2 1", "4 1", "10 1", "30 NULL"]
    sql("CREATE TABLE u (id INT) PARTITIONED BY (p VARCHAR(3)); INSERT INTO u VALUES (1, NULL)")
    assert "would leave the partition" in sql.error("UPDATE u SET id = 2")


def test_whole_partitions_are_deleted_unread(sql, forage):
    sql(create("parquet"))
    file = next((sql.warehouse / "t/p=x").iterdir())
    file.write_bytes(bytes(file.stat().st_size))
    assert report(sql, "DELETE FROM t WHERE upper(p) = 'X'") == "Deleted 2 rows"
    assert sql.lines("SHOW PARTITIONS t") == ["p=y"]
    forage.run("restore", "t")
    assert file.exists()


def test_a_merge_reads_only_the_partitions_that_can_match(sql):
    sql(create("text"))
    merge = "EXPLAIN MERGE INTO t USING (SELECT 1 id) s ON t.id = s.id AND p = 'x' WHEN NOT MATCHED"
    assert "1 partition," in sql(f"{merge} THEN INSERT (id) VALUES (1)")
    assert "2 partitions," in sql(f"{merge} BY SOURCE THEN DELETE")


@pytest.mark.parametrize("storage", ["text", "parquet", "orc"])
def test_positions_count_through_a_large_file(sql, storage):
    totals = sql.lines(
        f"""CREATE TABLE t {FOLDER_FORMATS[storage]} AS SELECT a * 400 + b AS id, concat(uuid(), uuid(), uuid(), uuid()) AS v
            FROM (SELECT posexplode(split(space(399), ' ')) AS (a, x)) l
            CROSS JOIN (SELECT posexplode(split(space(399), ' ')) AS (b, y)) r;
            SELECT max(ROW__POSITION), count(DISTINCT ROW__POSITION) FROM t;
            DELETE FROM t WHERE id % 1000 = 7;
            SELECT count(*), sum(if(id % 1000 = 7, 1, 0)) FROM t"""
    )
    assert totals == ["159999\t160000", "159840\t0"]


def test_a_folder_that_another_program_lists_is_refused(sql):
    sql(create("parquet", is_partitioned=False))
    (sql.warehouse / "t/_delta_log").mkdir()
    for statement in ["DELETE FROM t", "DELETE FROM t WHERE id = 1"]:
        assert "_delta_log" in sql.error(statement)


@pytest.mark.parametrize("storage", ["text", "iceberg"])
def test_the_bookmark_stays(forage, sql, orders, storage):
    sync(forage, orders, *BY_ID, "--format", storage)
    sql("DELETE FROM t WHERE id = 1; UPDATE t SET note = 'mine' WHERE id = 2")
    orders.sql("INSERT INTO t (id, note) VALUES (5, 'five')")
    sync(forage, orders, *BY_ID)
    assert sql.lines(NOTES) == ["mine", "three", "four", "five"]
    sql("DELETE FROM t")
    orders.sql("INSERT INTO t (id, note) VALUES (6, 'six')")
    sync(forage, orders, *BY_ID)
    assert sql.lines(NOTES) == ["six"]


@pytest.mark.release_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("storage", "fault"), [("text", "kill"), ("parquet", "full"), ("iceberg", "kill")]
)
def test_a_fault_at_each_step_leaves_the_old_rows_or_the_new(sql, forage, storage, fault):
    sql(create(storage))
    allowed = {0: [MERGED], 1: [BEFORE], 3: [BEFORE, MERGED], -signal.SIGKILL: [BEFORE, MERGED]}
    seen = []
    for result in faulty_runs(forage, fault, ("sql", "-e", MERGE)):
        seen.append(rows(sql))
        assert seen[-1] in allowed[result.returncode], result.stderr
        assert forage.leftovers() == []
    assert BEFORE in seen and MERGED in seen


def test_text_that_is_not_utf8_is_never_written_as_something_else(sql):
    sql(f"CREATE TABLE t (id INT, v STRING) {COMMAS}")
    (sql.warehouse / "t/a").write_bytes(b"1,a\n2,\xba\xfe\n")
    assert "not UTF-8" in sql.error("UPDATE t SET id = 3 WHERE id = 2")
    sql("UPDATE t SET id = 0 WHERE id = 1")
    assert contents(sql) == [b"0,a\n", b"2,\xba\xfe\n"]
