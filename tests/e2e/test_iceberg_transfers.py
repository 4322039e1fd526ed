"""Iceberg tables in Sqoop's commands, exports, reruns and pipelines."""

import pytest
from every_type import create_every_type
from iceberg_support import metadata_location
from physical_support import allow_export
from pipeline_support import Pipeline
from records_support import write
from sqoop_support import PEOPLE_ROWS, sqoop_fixture  # noqa: F401
from table_reader import read_table
from test_import_faults import faulty_runs

from harness.iceberg_readers import duckdb_rows, pyiceberg_rows

ICEBERG = ("--format", "iceberg")


@pytest.mark.parametrize("flags", [(), ("--physical",)])
def test_every_type_arrives_exactly(forage, db, flags):
    rows = create_every_type(db)
    allow_export(db)
    forage.run("import", db.url("every_type"), "t", *ICEBERG, *flags)
    assert read_table(forage, "t") == rows
    forage.run("verify", db.url("every_type"), "t")


def test_sqoop_fills_and_exports_a_table_but_not_its_folder(sqoop, db):
    sqoop.hive(
        """CREATE TABLE people (id INT, dt STRING, name STRING, born DATE)
           PARTITIONED BY SPEC (bucket(2, id), dt) STORED BY ICEBERG"""
    )
    load = "--table people --hive-import --hive-partition-key dt --hive-partition-value"
    for day in ("d1", "d2", "d2 --hive-overwrite --where id=2"):
        sqoop("import", f"{load} {day}")
    rows = sqoop.hive("SELECT id, name, born FROM people ORDER BY dt, id")
    assert rows == PEOPLE_ROWS + PEOPLE_ROWS[1:2]

    db.sql("CREATE TABLE back LIKE people")
    day = "--hcatalog-partition-keys dt --hcatalog-partition-values d1"
    sqoop("export", f"--table back --hcatalog-table people {day}")
    assert db.sql("SELECT * FROM back") == db.sql("SELECT * FROM people")

    folder = "/user/hive/warehouse/people"
    for tool, flags in [
        ("export", f"--table back --export-dir {folder}"),
        ("export", f"--table back --export-dir {folder}/data/*"),
        ("export", "--table back --export-dir /user/hive/warehouse"),
        ("import", f"--table people --target-dir {folder} --append"),
        ("import", f"--table people --target-dir {folder} --delete-target-dir"),
    ]:
        assert "folder of an Iceberg table" in sqoop.refuses(tool, flags)


def test_hcatalog_creates_and_recreates_a_table(sqoop, forage):
    stanza = ("--hcatalog-storage-stanza", "STORED BY ICEBERG")
    sqoop("import", "--table people --hcatalog-table p --create-hcatalog-table", *stanza)
    sqoop("import", "--table people --hcatalog-table p")
    assert sqoop.hive("SELECT * FROM p") == PEOPLE_ROWS * 2
    again = "--table people --hcatalog-table p --drop-and-create-hcatalog-table --columns name"
    sqoop("import", again, *stanza)
    assert forage.json("describe", "p")["format"] == "iceberg"
    assert sqoop.hive("SELECT * FROM p") == ["Ann", "李雷", "NULL"]


@pytest.mark.slow
def test_a_recreated_table_may_retype_its_partition_columns(sqoop, forage, db, spark):
    sqoop.hive(
        """CREATE TABLE p (id STRING, name INT, born TIMESTAMP)
           PARTITIONED BY SPEC (name, month(born)) STORED BY ICEBERG;
           INSERT INTO p VALUES ('old', 7, NULL)"""
    )
    again = "--table people --hcatalog-table p --drop-and-create-hcatalog-table"
    sqoop("import", again, "--hcatalog-storage-stanza", "STORED BY ICEBERG")
    location = metadata_location(forage, "p")
    for rows in (spark("SELECT * FROM p"), duckdb_rows(location), pyiceberg_rows(location)):
        assert sorted(row[:2] for row in rows) == db.sql("SELECT id, name FROM people ORDER BY id")
    forage.run("restore", "p")
    assert spark("SELECT * FROM p WHERE name = 7") == [("old", 7, None)]


def test_an_export_sees_only_the_present_rows(forage, sql, orders, target):
    forage.run("import", orders.url("t"), "t", *ICEBERG, "--partition-by", "month(changed)")
    sql("DELETE FROM t WHERE id = 2; UPDATE t SET note = 'new' WHERE id = 3")
    target.grant("CREATE, ALTER, DROP")
    forage.run("export", "t", target.url("back"), "--where", "changed >= '2021-03-02'")
    assert target.sql("SELECT id, note FROM back") == [(3, "new")]
    forage.run("verify", target.url("back"), "t", "--table-where", "id = 3")


@pytest.mark.slow
@pytest.mark.release_only
def test_a_killed_append_is_never_doubled(forage):
    append = ("import", write(forage, "rows.csv", "id\n1\n"), "t", *ICEBERG, "--mode", "append")
    forage.run(*append)
    for _ in faulty_runs(forage, "kill", append):
        rerun = forage.run(*append, code=None)
        assert rerun.returncode in (0, 3), rerun.stderr
        assert read_table(forage, "t") == [(1,), (1,)]


@pytest.mark.slow
def test_a_rest_catalog_gets_iceberg_tables_unasked(forage, sql, orders, rest_catalog):
    forage.env["FORAGE_CATALOG"] = rest_catalog.url
    table = f"{orders.name}.t"
    flags = ("--incremental", "changed", "--deletes", "--partition-by", "month(changed)")
    assert forage.json("import", orders.url("t"), table, *flags)["format"] == "iceberg"
    orders.sql("UPDATE t SET changed = '2021-04-01' WHERE id = 1; DELETE FROM t WHERE id = 2")
    report = forage.json("import", orders.url("t"), table, *flags)
    assert (report["rows"], report["replaced"], report["deleted"]) == (1, 1, 1)
    forage.run("verify", orders.url("t"), table)


def test_a_pipeline_imports_and_checks_a_table(forage, orders):
    pipeline = Pipeline(forage)
    pipeline.write(
        f"""
        name: nightly
        steps:
          load:
            import: {{from: "{orders.url("t")}", to: t, format: iceberg, mode: append,
                      partition_by: ["bucket(2, id)", "month(changed)"]}}
          clean:
            depends: [load]
            sql: DELETE FROM t WHERE changed IS NULL
          count:
            depends: [clean]
            check: SELECT count(*) = 3 FROM t
        """
    )
    pipeline.run()
    assert pipeline.steps("rows")["load"] == 4 and len(read_table(forage, "t")) == 3
