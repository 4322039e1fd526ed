"""EXPORT TABLE, IMPORT and EXCHANGE PARTITION, which copy or move whole folders."""

import json
import random
import shutil

import pytest
from bucket_support import declared, names
from sql_support import write
from test_import_faults import faulty_runs

COLUMNS = "(k INT COMMENT '键', v STRING)"
PARTITIONED = f"{COLUMNS} PARTITIONED BY (a STRING, b INT)"
SOURCE = f"""CREATE TABLE s {PARTITIONED};
             INSERT INTO s VALUES (1, 'x', 'u/v', 1), (2, 'y', 'u/v', 2), (3, 'z', NULL, 1)"""
ROWS = ["1\tx\tu/v\t1", "2\ty\tu/v\t2", "3\tz\t__HIVE_DEFAULT_PARTITION__\t1"]
EXCHANGE = "ALTER TABLE t EXCHANGE PARTITION (a='u/v') WITH TABLE s"


def rows(sql, table):
    return sql.lines(f"SELECT * FROM {table} ORDER BY k")


def edit_metadata(sql, edit):
    """`edit` changes the table and its partitions, which are in Thrift's JSON."""
    file = sql.files / "out/_metadata"
    document = json.loads(file.read_text())
    table, partitions = json.loads(document["table"]), list(map(json.loads, document["partitions"]))
    edit(table, partitions)
    document |= {"table": json.dumps(table), "partitions": list(map(json.dumps, partitions))}
    file.unlink()
    file.write_text(json.dumps(document))


@pytest.mark.parametrize("stored_as", ["TEXTFILE", "PARQUET", "ORC"])
def test_a_table_comes_back_with_its_definition(sql, forage, stored_as):
    sql(
        f"""CREATE TABLE s (k INT COMMENT '键', at TIMESTAMP) COMMENT 'a "b"' CLUSTERED BY (k) INTO 2 BUCKETS
            STORED AS {stored_as} TBLPROPERTIES ('owner'='me');
            INSERT INTO s VALUES (1, '2020-01-02 03:04:05'), (2, NULL);
            EXPORT TABLE s TO '/out'; CREATE DATABASE d; USE d; IMPORT FROM '/out'"""
    )
    assert names(sql.files / "out") == ["_metadata", "data"]
    shown = [
        [line for line in sql.lines(f"USE {name}; SHOW CREATE TABLE s") if "DdlTime" not in line]
        for name in ("default", "d")
    ]
    assert shown[0] == [line.replace("/d.db", "") for line in shown[1]]
    shutil.rmtree(sql.files / "out")
    assert rows(sql, "d.s") == rows(sql, "s") != [] and declared(sql, "d.s") == 2
    assert forage.leftovers() == []


def test_partitions_are_exported_and_imported_whole_or_singly(sql):
    sql(f"{SOURCE}; EXPORT TABLE s TO '/out'; EXPORT TABLE s PARTITION (b=1) TO '/some'")
    assert (sql.files / "out/a=u%2Fv/b=2/000000_0").exists()
    sql("IMPORT TABLE t FROM '/some'; IMPORT TABLE u FROM '/out' LOCATION '/elsewhere'")
    assert rows(sql, "t") == ROWS[::2] and rows(sql, "u") == ROWS
    assert (sql.files / "elsewhere/a=u%2Fv/b=2").exists()
    assert "already has the partition" in sql.error("IMPORT TABLE t FROM '/out'")
    assert "no such partition" in sql.error("IMPORT TABLE t PARTITION (a='w', b=2) FROM '/out'")
    sql("IMPORT TABLE t PARTITION (a='u/v', b=2) FROM '/out'")
    assert rows(sql, "t") == ROWS


def test_an_external_import_reads_the_export_in_place(sql):
    sql(
        f"""{SOURCE}; EXPORT TABLE s TO '/out'; CREATE TABLE flat AS SELECT k FROM s; EXPORT TABLE flat TO '/flat';
            IMPORT EXTERNAL TABLE t FROM '/out'; IMPORT EXTERNAL TABLE u FROM '/flat'"""
    )
    assert rows(sql, "t") == ROWS and rows(sql, "u") == ["1", "2", "3"]
    assert names(sql.warehouse / "t") == [] and not (sql.warehouse / "u").exists()
    sql("DROP TABLE t; DROP TABLE u; IMPORT TABLE t FROM '/out'; IMPORT TABLE u FROM '/flat'")
    assert rows(sql, "t") == ROWS and len(rows(sql, "u")) == 3


def test_views_empty_tables_and_temporary_tables(sql):
    sql(
        f"""{SOURCE}; CREATE VIEW v AS SELECT k FROM s; EXPORT TABLE v TO '/v'; IMPORT TABLE w FROM '/v';
            CREATE TEMPORARY TABLE e (k INT); EXPORT TABLE e TO '/e'"""
    )
    assert rows(sql, "w") == ["1", "2", "3"]
    assert sql("IMPORT FROM '/e'; SELECT count(*) FROM e") == "0\n"


@pytest.mark.parametrize(
    ("definition", "statement", "message"),
    [
        ("(k INT)", "IMPORT TABLE", "in its columns"),
        (f"{COLUMNS} PARTITIONED BY (p INT)", "IMPORT TABLE", "partition columns"),
        (f"{COLUMNS} STORED AS ORC", "IMPORT TABLE", "file format"),
        (f"{COLUMNS} ROW FORMAT DELIMITED FIELDS TERMINATED BY ','", "IMPORT TABLE", "delimiter"),
        (f"{COLUMNS} CLUSTERED BY (k) INTO 2 BUCKETS", "IMPORT TABLE", "bucket"),
        (f"{COLUMNS} TBLPROPERTIES ('skip.header.line.count'='1')", "IMPORT TABLE", "other rows"),
        (f"{COLUMNS} STORED BY ICEBERG", "IMPORT TABLE", "Iceberg"),
        (f"{COLUMNS}; INSERT INTO t VALUES (9, 'old')", "IMPORT TABLE", "already holds files"),
        (COLUMNS, "IMPORT EXTERNAL TABLE", "only adds partitions"),
    ],
)
def test_an_existing_table_must_match(sql, definition, statement, message):
    sql(
        f"""CREATE TABLE s {COLUMNS}; INSERT INTO s VALUES (1, 'x'); EXPORT TABLE s TO '/out';
            CREATE TABLE t {definition}"""
    )
    before = sql.stored()
    assert message in sql.error(f"{statement} t FROM '/out'")
    assert sql.stored() == before
    sql(f"CREATE TABLE u {COLUMNS} TBLPROPERTIES ('a'='b'); IMPORT TABLE u FROM '/out'")
    assert rows(sql, "u") == ["1\tx"]


def test_what_export_refuses(sql):
    write(sql.files / "full/a", "a")
    sql(f"{SOURCE}; CREATE TABLE i (k INT) STORED BY ICEBERG")
    for statement, message in {
        "s TO '/full'": "not an empty folder",
        "s TO '/user/hive/warehouse/s/inner'": "/user/hive/warehouse/s",
        "s PARTITION (a='w') TO '/out'": "no such partition",
        "s TO '/out' FOR REPLICATION ('1')": "REPLICATION",
        "i TO '/out'": "Iceberg",
    }.items():
        assert message in sql.error(f"EXPORT TABLE {statement}")
    assert not (sql.files / "out").exists()


def test_no_secret_goes_into_an_export(sql):
    properties = "'db.password'='hunter22', 'from'='mysql://u:hunter22@h/d', 'join_key'='k'"
    done = sql.command(
        "-e",
        f"CREATE TABLE s (k INT) TBLPROPERTIES ({properties}); EXPORT TABLE s TO '/out'",
        code=0,
    )
    text = (sql.files / "out/_metadata").read_text()
    assert "hunter22" not in text and "join_key" in text
    assert "leaves out the property db.password" in done.stderr


def test_no_path_in_the_metadata_leads_outside(sql):
    private = write(sql.work / "private/rows", "7\x01private\n").parent
    sql(f"{SOURCE}; EXPORT TABLE s TO '/out'")

    def point_outside(table, partitions):
        for storage in [table["7"], *(partition["6"] for partition in partitions)]:
            storage["rec"]["2"] = {"str": f"file:{private}"}
        partitions[0]["1"] = {"lst": ["str", 2, f"../../../../{private}", "1"]}
        partitions[0]["7"] = {"map": ["str", "str", 0, {}]}

    edit_metadata(sql, point_outside)
    sql("IMPORT EXTERNAL TABLE t FROM '/out'; IMPORT TABLE u FROM '/out'")
    assert rows(sql, "t") == rows(sql, "u") == ROWS[:2]

    edit_metadata(sql, lambda table, _: table.update({"1": {"str": "../../x"}}))
    assert "cannot name" in sql.error("IMPORT FROM '/out'")
    schema = {"map": ["str", "str", 1, {"avro.schema.url": f"file:{private}/rows"}]}
    edit_metadata(sql, lambda table, _: table.update({"9": schema}))
    assert "avro.schema.url" in sql.error("IMPORT TABLE v FROM '/out'")


def test_a_damaged_export_is_refused(sql):
    sql(f"{SOURCE}; EXPORT TABLE s TO '/out'")
    file = sql.files / "out/_metadata"
    text = file.read_text()
    shutil.rmtree(sql.files / "out/a=u%2Fv/b=2")
    assert "missing" in sql.error("IMPORT TABLE t FROM '/out'")
    rng = random.Random(1)
    for damaged in [text[: rng.randrange(len(text))] for _ in range(3)] + ["[]", "[" * 100_000]:
        file.unlink()
        file.write_text(damaged)
        assert "export the table again" in sql.error("IMPORT TABLE t FROM '/out'")
    file.unlink()
    file.write_text(text.replace('"0.2"', '"1.0"'))
    assert "version '1.0'" in sql.error("IMPORT TABLE t FROM '/out'")
    file.unlink()
    assert "not a complete export" in sql.error("IMPORT TABLE t FROM '/out'")
    assert sql.lines("SHOW TABLES") == ["s"]


def test_an_exchange_moves_the_partitions_and_their_folders(sql):
    sql(f"{SOURCE}; CREATE TABLE t {PARTITIONED} STORED AS ORC; {EXCHANGE}")
    assert rows(sql, "t") == ROWS[:2] and rows(sql, "s") == ROWS[2:]
    assert names(sql.warehouse / "s") == ["a=__HIVE_DEFAULT_PARTITION__"]
    sql("ALTER TABLE s EXCHANGE PARTITION (b=2, a='u/v') WITH TABLE t; DROP TABLE t")
    assert rows(sql, "s") == ROWS[1:]


@pytest.mark.parametrize(
    ("definition", "spec", "message"),
    [
        (PARTITIONED, "b=1", "last partition columns"),
        (PARTITIONED, "a", "needs a value"),
        (PARTITIONED, "a='w'", "no such partition"),
        (f"{PARTITIONED}; ALTER TABLE t ADD PARTITION (a='u/v', b=9)", "a='u/v'", "already has"),
        (PARTITIONED.replace("v STRING", "v INT"), "a='u/v'", "differ in their columns"),
        (COLUMNS, "a='u/v'", "not a partitioned table"),
        (f"{PARTITIONED} TBLPROPERTIES ('skip.header.line.count'='1')", "a='u/v'", "other rows"),
    ],
)
def test_what_an_exchange_refuses(sql, definition, spec, message):
    sql(f"{SOURCE}; CREATE TABLE t {definition}")
    assert message in sql.error(f"ALTER TABLE t EXCHANGE PARTITION ({spec}) WITH TABLE s")
    assert rows(sql, "s") == ROWS


@pytest.mark.release_only
@pytest.mark.slow
@pytest.mark.parametrize("statement", [EXCHANGE, "IMPORT TABLE t FROM '/out'"])
def test_a_kill_at_each_step_leaves_all_partitions_or_none(sql, forage, statement):
    sql(f"{SOURCE}; EXPORT TABLE s PARTITION (a='u/v') TO '/out'; CREATE TABLE t {PARTITIONED}")
    for _ in faulty_runs(forage, "kill", ("sql", "-e", statement)):
        taken = rows(sql, "t")
        assert taken in ([], ROWS[:2]) and forage.leftovers() == []
        assert rows(sql, "s") == (ROWS[2:] if taken and statement == EXCHANGE else ROWS)
