"""Iceberg tables in forage's own catalog: sharing it, killed commits, and moving the home."""

import shutil
import signal
from pathlib import Path

import pyarrow
import pytest
from iceberg_support import metadata_location
from test_import_faults import faulty_runs

from harness import iceberg_readers
from harness.iceberg_readers import duckdb_rows, pyiceberg_rows, pyiceberg_table

IDS = pyarrow.schema([("id", "int32")])
WITH_DELETES = """CREATE TABLE t (id INT, p INT) PARTITIONED BY SPEC (p) STORED BY ICEBERG;
                  INSERT INTO t VALUES (1, 1), (2, 1), (3, 2), (4, 2);
                  DELETE FROM t WHERE id = 2; UPDATE t SET id = 5 WHERE id = 4"""
LIVE_ROWS = [(1, 1), (3, 2), (5, 2)]


def append(catalog, name, *ids):
    catalog.load_table(name).append(pyarrow.table([ids], schema=IDS))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def use_home(forage, home):
    forage.env["FORAGE_HOME"] = str(home)


def test_each_side_sees_what_the_other_does(sql, forage, pyiceberg):
    sql("CREATE DATABASE ours; CREATE TABLE ours.t STORED BY ICEBERG AS SELECT 1 id")
    assert sorted(pyiceberg.list_namespaces()) == [("default",), ("ours",)]
    append(pyiceberg, "ours.t", 2)
    pyiceberg.create_namespace("Theirs")
    pyiceberg.create_table("Theirs.T", IDS)
    pyiceberg.rename_table("ours.t", "ours.u")
    sql("INSERT INTO theirs.t SELECT * FROM ours.u; ALTER TABLE theirs.t RENAME TO theirs.v")
    assert sorted(pyiceberg.load_table("Theirs.v").scan().to_arrow()["id"].to_pylist()) == [1, 2]
    assert sql("SHOW DATABASES; SHOW TABLES IN ours") == "default\nours\ntheirs\nu\n"

    sql("DROP TABLE ours.u; DROP DATABASE theirs CASCADE")
    assert not (forage.warehouse / "ours.db/t").exists()
    assert list((forage.warehouse / "Theirs").rglob("*.parquet"))
    pyiceberg.drop_namespace("ours")
    assert sql("SHOW DATABASES") == "default\n"


def test_a_table_that_another_program_makes_anew_is_not_ours(sql, forage, pyiceberg):
    sql("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 id")
    pyiceberg.drop_table("default.t")
    assert sql("SHOW TABLES") == ""
    pyiceberg.create_table("default.t", IDS, location=f"file://{forage.warehouse}/t")
    sql("DROP TABLE t")
    assert list((forage.warehouse / "t").rglob("*.parquet"))


def test_other_programs_cannot_take_a_hive_tables_name_or_database(sql, pyiceberg):
    sql("CREATE DATABASE d; CREATE TABLE d.h AS SELECT 1 id")
    pyiceberg.create_table("default.t", IDS)
    for attempt in (
        lambda: pyiceberg.create_table("d.H", IDS),
        lambda: pyiceberg.rename_table("default.t", "d.h"),
        lambda: pyiceberg.drop_namespace("d"),
    ):
        with pytest.raises(Exception, match=r"already exists|forage has"):
            attempt()
    assert sql("SELECT * FROM d.h") == "1\n"


def test_damaged_metadata_stops_only_the_use_of_its_table(sql, forage, pyiceberg):
    sql("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 id; CREATE TABLE h (id INT)")
    sql("CREATE TABLE u STORED BY ICEBERG AS SELECT 1 id")
    append(pyiceberg, "default.u", 2)
    for name in "tu":
        Path(metadata_location(forage, name).removeprefix("file://")).write_text("{")
    assert len(forage.json("tables")) == 3
    for name in "tu":
        for use in ("SELECT * FROM {}", "INSERT INTO {} VALUES (3)"):
            assert ".metadata.json" in sql.error(use.format(name))
    assert ".metadata.json" in sql.error("DESCRIBE u")
    assert sql("DROP TABLE t; DROP TABLE u; SHOW TABLES") == "h\n"
    assert not (forage.warehouse / "u").exists()


def test_a_restore_displaces_a_newer_table_only_by_force(sql, forage):
    create = "CREATE TABLE t STORED BY ICEBERG AS SELECT {} id"
    sql(f"{create.format(1)}; DROP TABLE t; {create.format(2)}")
    item = forage.json("restore")[0]["id"]
    assert "--force" in forage.refuses("restore", item)
    assert sql("SELECT * FROM t") == "2\n"
    forage.run("restore", item, "--force")
    assert sql("SELECT * FROM t") == "1\n"


@pytest.mark.parametrize("keeps_original", [False, True])
def test_a_copied_home_stands_alone(sql, forage, keeps_original):
    sql(f"{WITH_DELETES}; CREATE TABLE d STORED BY ICEBERG AS SELECT 7 id; DROP TABLE d")
    copy = shutil.copytree(forage.home, forage.folder / "a copy with a longer name")
    if not keeps_original:
        shutil.rmtree(forage.home)
    original = contents(forage.home)
    use_home(forage, copy)
    location = metadata_location(forage, "t")
    forage.run("restore", "d")
    table = pyiceberg_table(location)
    assert sorted(pyiceberg_rows(location)) == sorted(duckdb_rows(location)) == LIVE_ROWS
    for snapshot, count in zip(table.snapshots(), [4, 3, 3], strict=True):
        scan = table.scan(snapshot_id=snapshot.snapshot_id)
        assert len(scan.to_arrow()) == count
        assert all(str(copy) in task.file.file_path for task in scan.plan_files())
    restored = iceberg_readers.pyiceberg_catalog(copy / "catalog.db", copy).load_table("default.d")
    assert str(copy) in restored.location() and len(restored.scan().to_arrow()) == 1
    assert not any(
        str(forage.home).encode() in data
        for path, data in contents(copy / "fs/user/hive/warehouse/t").items()
    )

    sql("""DELETE FROM t WHERE id = 1; ALTER TABLE t COMPACT 'major';
           ALTER TABLE t EXECUTE expire_snapshots('2200-01-01 00:00:00')""")
    assert sql("SELECT id FROM t ORDER BY 1; DROP TABLE t PURGE") == "3\n5\n"
    assert contents(forage.home) == original


def test_a_link_or_a_relative_name_is_no_move(sql, forage):
    (forage.folder / "link").symlink_to(forage.home)
    forage.home.mkdir()
    use_home(forage, forage.folder / "link")
    sql(WITH_DELETES)
    location = metadata_location(forage, "t")
    for name in (forage.home, "forage", "./work/../link/"):
        use_home(forage, name)
        assert metadata_location(forage, "t") == location

    (forage.folder / "link").unlink()
    (forage.folder / "link").symlink_to(forage.home.rename(forage.folder / "moved"))
    assert sorted(pyiceberg_rows(metadata_location(forage, "t"))) == LIVE_ROWS
    use_home(forage, (forage.folder / "moved").rename(forage.home))
    assert sorted(pyiceberg_rows(metadata_location(forage, "t"))) == LIVE_ROWS


@pytest.mark.slow
def test_spark_reads_every_format_of_a_moved_home(sql, forage, spark, iceberg_spark):
    for version in (1, 2, 3):
        mode = "copy-on-write" if version == 1 else "merge-on-read"
        spark(
            f"""CREATE TABLE v{version} (id INT, p INT) USING iceberg PARTITIONED BY (p)
                TBLPROPERTIES ('format-version'='{version}', 'write.delete.mode'='{mode}')""",
            f"INSERT INTO v{version} VALUES (1, 1), (2, 1), (3, 2), (4, 2), (5, 2)",
            f"DELETE FROM v{version} WHERE id = 2",
            f"DELETE FROM v{version} WHERE id = 4",
        )
    sql(WITH_DELETES)
    moved = forage.home.rename(forage.folder / "moved")
    use_home(forage, moved)
    assert forage.run("tables").stderr == ""
    spark = iceberg_spark.sql_catalog(moved / "catalog.db", moved)
    for name in ("v1", "v2", "v3", "t"):
        assert spark(f"SELECT * FROM {name} ORDER BY id") == LIVE_ROWS
        assert sorted(pyiceberg_rows(metadata_location(forage, name))) == LIVE_ROWS
        spark(f"DELETE FROM {name} WHERE id = 5")
        assert sql(f"SELECT id FROM {name} ORDER BY 1") == "1\n3\n"
    assert not forage.home.exists()


@pytest.mark.slow
def test_a_kill_at_each_step_of_following_a_move(sql, forage):
    use_home(forage, forage.folder / "old")
    sql(WITH_DELETES)
    use_home(forage, (forage.folder / "old").rename(forage.home))
    for result in faulty_runs(forage, "kill", ["tables"]):
        assert result.returncode == -signal.SIGKILL
        assert sorted(pyiceberg_rows(metadata_location(forage, "t"))) == LIVE_ROWS
        assert len(list((forage.warehouse / "t/metadata").glob("*/"))) == 1
        assert forage.leftovers() == []


@pytest.mark.slow
def test_a_killed_append_that_is_overtaken_lands_once(sql, forage):
    sql("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 id")
    (forage.folder / "rows.csv").write_text("id\n3\n")
    command = ("import", "rows.csv", "t", "--mode", "append")
    codes = set()
    for _ in faulty_runs(forage, "kill", command):
        other = iceberg_readers.pyiceberg_catalog(forage.home / "catalog.db", forage.warehouse)
        append(other, "default.t", 2)
        other.engine.dispose()
        codes.add(forage.run(*command, code=None).returncode)
        assert sql("SELECT id FROM t ORDER BY 1") == "1\n2\n3\n"
        assert len(list((forage.warehouse / "t/data").rglob("*.parquet"))) == 3
    assert codes == {0, 3}


@pytest.mark.slow
def test_a_killed_create_can_be_run_again(sql, forage):
    sql("SHOW TABLES")
    create = "CREATE TABLE IF NOT EXISTS t STORED BY ICEBERG AS SELECT 1 id"
    for _ in faulty_runs(forage, "kill", ("sql", "-e", create)):
        assert sql(f"{create}; SELECT * FROM t") == "1\n"
        assert [path.name for path in forage.warehouse.glob("[!.]*")] == ["t"]


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("INSERT INTO t VALUES (9)", 3),
        ("ALTER TABLE t COMPACT 'major'", 3),
        ("TRUNCATE TABLE t; INSERT INTO t VALUES (9)", 0),
        ("INSERT OVERWRITE TABLE t VALUES (9)", 0),
        ("DROP TABLE t; CREATE TABLE t STORED BY ICEBERG AS SELECT 9 id", 0),
    ],
)
def test_a_receipt_lapses_with_its_rows(sql, statement, code):
    sql("CREATE TABLE t STORED BY ICEBERG AS SELECT 1 id")
    script = sql.work / "append.hql"
    script.write_text("INSERT INTO t VALUES (2); SELECT * FROM later")
    sql.command("-f", script, code=1)
    sql(f"{statement}; CREATE TABLE later (id INT)")
    sql.command("-f", script, code=code)
    assert sql("SELECT count(*) FROM t WHERE id = 2") == "1\n"
