"""A failed statement changes nothing, and none deletes more than it is about."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sql_support import write

STATE = "show databases; show tables; show partitions p; select * from t; select * from p"
FAILING = "select if(assert_true(a < 2) is null, a, 0) from t"


@pytest.mark.parametrize(
    "statement",
    [
        f"insert overwrite table t {FAILING}",
        f"insert overwrite table p partition (k = 'new') {FAILING}",
        f"insert overwrite directory '/out' {FAILING}",
        f"create table made as {FAILING}",
        "from t insert overwrite table p partition (k = 'x') select 9 "
        "insert overwrite table t select if(assert_true(a < 2) is null, a, 0)",
        "alter table p add partition (k = 'new') partition (k = 'x')",
        "alter table p rename to t",
        "load data inpath '/out/none*' overwrite into table t",
        "create table made location '/out' as select 1 as a",
    ],
)
def test_a_failed_statement_changes_nothing(sql, statement):
    sql("""create table t (a int); insert into t values (1), (2);
        create table p (a int) partitioned by (k string); insert into p values (3, 'x');
        insert overwrite directory '/out' select 4""")
    before = sql(STATE), sql.stored()
    assert "line 1" in sql.error(statement)
    assert (sql(STATE), sql.stored()) == before


@pytest.mark.parametrize(
    "folder",
    [
        "/",
        "/user/hive/warehouse",
        "/user/hive/warehouse/d.db",
        "/data",
        "/user/hive/warehouse/t/..",
    ],
)
def test_folders_that_hold_others_are_never_wiped(sql, folder):
    sql(f"""create database d; create table d.t as select 1 a; create table t as select 2 a;
        create external table e (a int) location '/data/e'; insert into e values (3);
        create table wide (a int) location '{folder}'""")
    before = sql.stored()
    for statement in [
        f"insert overwrite directory '{folder}' select 1",
        "insert overwrite table wide select 1",
        "truncate table wide",
        "drop table wide",
    ]:
        assert "would wipe" in sql.error(statement)
    sql("alter table wide set tblproperties ('EXTERNAL' = 'TRUE'); drop table wide")
    assert sql.stored() == before


def test_local_directory_spares_homes_and_the_working_directory(sql):
    kept = [write(sql.user_home / "notes", "a"), write(sql.work / "notes", "b")]
    (sql.work / "link").symlink_to(sql.user_home)
    sql("create table t as select 1 a")
    for folder in [sql.user_home, sql.home, sql.warehouse / "t", ".", "link"]:
        assert "would wipe" in sql.error(f"insert overwrite local directory '{folder}' select 1")
    assert "is a file" in sql.error("insert overwrite local directory 'notes' select 1")
    assert all(path.exists() for path in kept)
    assert sql("select * from t") == "1\n"


def test_drop_spares_a_folder_that_was_another_tables_first(sql):
    sql("""create external table e (a int) location '/data/e'; insert into e values (1);
        create table m like e location '/data/e';
        create table p (a int) partitioned by (k string);
        alter table p add partition (k = 'x') location '/data/e'""")
    for statement in ["drop table m", "drop table p", "alter table p drop partition (k = 'x')"]:
        assert "files of default.e" in sql.error(statement)
    assert sql("select * from e") == "1\n"


def test_drop_spares_the_folder_of_a_renamed_external_table(sql):
    sql("""create external table t (a int); insert into t values (1);
        alter table t rename to old; create table t (a int)""")
    assert "files of default.old" in sql.error("drop table t")


def test_drop_removes_own_files_that_an_external_table_looks_at(sql):
    assert sql("""create table m location '/m' as select 1 a;
        create external table e (a int) location '/m'; drop table m; select count(*) from e""") == (
        "0\n"
    )


def test_drop_database_keeps_external_tables_files(sql):
    sql("""create database d; create table d.m as select 1 a;
        create external table d.e (a int); insert into d.e values (2);
        create database gone; create table gone.m as select 1 a;
        drop database d cascade; drop database gone cascade""")
    assert list(sql.stored().values()) == [b"2\n"]
    assert not (sql.warehouse / "gone.db").exists()


def test_temporary_tables_are_private_and_do_not_outlive_a_kill(sql):
    write(sql.work / "wait.sh", 'echo ready; while kill -0 "$PPID"; do sleep 0.1; done')
    sql("create table t as select 'permanent' a")
    with sql.start(
        "-S", "-e", "create temporary table t as select 'temporary' a; !sh wait.sh"
    ) as process:
        assert process.stdout.readline() == "ready\n"
        assert sql("select * from t; show databases") == "permanent\ndefault\n"
        scratch = next(sql.warehouse.glob(".forage/*/temporary"))
        assert [path.read_text() for path in scratch.rglob("0*_0")] == ["temporary\n"]
        process.kill()
    assert sql("select * from t") == "permanent\n"
    assert list(scratch.iterdir()) == []


def test_sessions_that_rewrite_one_table_lose_no_update(sql):
    sql("create table counter as select 0 as n")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(sql, ["insert overwrite table counter select n + 1 from counter;" * 4] * 3))
    assert sql("select * from counter") == "12\n"


def test_an_overwritten_partition_keeps_its_permissions(sql):
    overwrite = "insert overwrite table secrets partition (k = 'x') values (1)"
    sql(f"create table secrets (a int) partitioned by (k string); {overwrite}")
    folder = sql.warehouse / "secrets/k=x"
    folder.chmod(0o700)
    sql(overwrite)
    assert folder.stat().st_mode & 0o777 == 0o700
