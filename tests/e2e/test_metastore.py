"""The catalog as a real Hive Metastore."""

import os
import signal
import subprocess
import threading

import pytest
from conftest import PROGRAM, Forage
from metastore_support import CallRelay, Hive, connected
from sql_support import Sql

from harness.metastore import Metastore
from harness.mysql_server import free_port

OTHER_VERSIONS = ("1.2", "2.1", "3.1", "3.1 strict", "4.0")
VERSIONS = ["2.3", *(pytest.param(version, marks=pytest.mark.slow) for version in OTHER_VERSIONS)]
CHANGES = ("create_", "alter_", "add_", "drop_")
PARTITIONED = """CREATE TABLE t (id INT) PARTITIONED BY (p INT);
                 INSERT INTO t PARTITION (p) VALUES (1, 1), (2, 2)"""


@pytest.fixture(scope="module", params=VERSIONS)
def metastore(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("metastore")
    properties = {"fs.viewfs.mounttable.default.link./far": f"file:{folder}"}
    if request.param == "4.0":  # As it is deployed, with ACID tables apart.
        properties["hive.metastore.warehouse.dir"] = f"file:{folder}/managed"
        properties["hive.metastore.warehouse.external.dir"] = f"file:{folder}/warehouse"
    version, _, strict = request.param.partition(" ")
    if strict:  # As in HDP 3.
        properties["hive.strict.managed.tables"] = "true"
    with Metastore(folder, version, properties) as server:
        server.wants_acid = bool(strict) or version == "4.0"
        yield server


@pytest.fixture
def hive(metastore):
    return Hive(metastore)


@pytest.fixture
def sql(forage, hive):
    return connected(Sql(forage), hive)


def rows_in(hive, parameters):
    """Hive 1 resets numRows at each change, and leaves forage's own count."""
    if hive.server.version == "1.2":
        return parameters["forage.statistics"].partition(",")[0]
    return parameters["numRows"]


def through(relay, sql, script, code=0):
    env = {"FORAGE_CATALOG": relay.url}
    return sql.forage.run("sql", "-S", "-e", script, env=env, code=code)


def test_the_catalog_contract_holds(metastore):
    subprocess.run(
        [PROGRAM.parent / "unit/catalog_test", "--gtest_filter=CatalogContract.*"],
        env=os.environ | {"CONTRACT_CATALOG": metastore.url},
        check=True,
    )


def test_an_import_is_a_table_of_hives_with_true_statistics(sql, hive, db):
    db.sql(
        f"""CREATE TABLE o (id INT COMMENT '{"长" * 300}', city VARCHAR(9));
            INSERT INTO o VALUES (1, '湖北'), (2, 'a/b'), (3, NULL), (4, 'a/b')"""
    )
    sql.forage.run("import", db.url("o"), f"{hive.name}.o", "--partition-by", "c=city")
    table = hive.table("o")
    assert table[7][2] == f"file:{hive.folder}/o"
    assert table[7][7][2].endswith(".ParquetHiveSerDe")
    assert table[7][1][0][3] == "长" * 256
    (partition,) = hive.partitions("o", "c=a%2Fb")
    (file,) = (hive.folder / "o/c=a%2Fb").iterdir()
    assert (partition[7]["numRows"], partition[7]["totalSize"]) == ("2", str(file.stat().st_size))
    assert sql.lines("SELECT id FROM o WHERE c = '湖北'") == ["1"]
    assert "cannot name a table" in sql.forage.refuses("import", db.url("o"), f"{hive.name}.表")


def test_statements_work_as_on_forages_own_catalog(sql, hive):
    sql(f"""{PARTITIONED}; ALTER TABLE t ADD COLUMNS (s STRING); ALTER TABLE t RENAME TO u;
            CREATE VIEW v AS SELECT * FROM u WHERE p > 1; ALTER TABLE u DROP PARTITION (p=1);
            CREATE TABLE c STORED AS ORC AS SELECT * FROM v; TRUNCATE TABLE u""")
    assert sql.lines("SELECT * FROM c; SELECT count(*) FROM v") == ["2\tNULL\t2", "0"]
    assert hive.tables() == ["c", "u", "v"]
    sql("DROP TABLE c")
    assert not (hive.folder / "c").exists()
    sql.forage.run("restore", f"{hive.name}.c")
    assert sql.lines("SELECT id FROM c") == ["2"]

    sql(f"CREATE DATABASE {hive.name}x; CREATE TABLE {hive.name}x.t AS SELECT 1 a")
    folder = hive.folder.with_name(f"{hive.name}x.db")
    assert (folder / "t").is_dir()
    sql(f"DROP DATABASE {hive.name}x CASCADE")
    assert not folder.exists()
    assert f"{hive.name}x" not in hive.call("get_all_databases")


def test_the_collection_delimiter_is_stored_under_both_names(sql, hive):
    names = ("colelction.delim", "collection.delim")
    sql("""CREATE TABLE t (a ARRAY<INT>) PARTITIONED BY (p INT)
             ROW FORMAT DELIMITED COLLECTION ITEMS TERMINATED BY ',';
           INSERT INTO t PARTITION (p=1) SELECT array(1, 2);
           INSERT INTO t PARTITION (p=1) SELECT array(3, 4)""")
    assert [hive.partitions("t", "p=1")[0][6][7][3][name] for name in names] == [",", ","]
    sql(f"ALTER TABLE t SET SERDEPROPERTIES ('{names[hive.server.version >= '3']}'=';')")
    assert [hive.table("t")[7][7][3][name] for name in names] == [";", ";"]


def test_columns_take_types_that_the_metastore_would_refuse(sql, hive, db):
    db.sql("CREATE TABLE o (day DATE, p INT); INSERT INTO o VALUES ('2021-03-15', 1)")
    command = ("import", db.url("o"), f"{hive.name}.o", "--partition-by", "p")
    sql.forage.run(*command)
    db.sql("ALTER TABLE o MODIFY day DATETIME, MODIFY p BIGINT; UPDATE o SET p = 2")
    with CallRelay(
        hive.server, lambda method: method == "add_partitions_req" and "refuse"
    ) as relay:
        sql.forage.refuses(*command, "--mode", "append", env={"FORAGE_CATALOG": relay.url})
    assert sql.lines("SELECT * FROM o") == ["2021-03-15\t1"]
    sql.forage.run(*command, "--mode", "append")
    assert sql.lines("SELECT * FROM o") == [f"2021-03-15 00:00:00\t{p}" for p in (1, 2)]

    change = "ALTER TABLE t CHANGE s s STRUCT<a:INT,b:INT>"
    sql("CREATE TABLE t AS SELECT 1 id, named_struct('a', 2) s, 3 last")
    assert "would change" in sql.error(change)
    sql(f"SET hive.metastore.disallow.incompatible.col.type.changes=false; {change}")
    assert sql.lines("SELECT * FROM t") == ['1\t{"a":2,"b":null}\t3']


def test_a_wide_table_remembers_all_its_sources_columns(sql, hive, db):
    names = [f"column_with_a_long_name_{number}" for number in range(200)]
    db.sql(f"CREATE TABLE o ({' INT, '.join(names)} INT); INSERT INTO o () VALUES ()")
    command = ("import", db.url("o"), f"{hive.name}.o", "--mode", "append")
    sql.forage.run(*command)
    db.sql(f"ALTER TABLE o DROP {names[-1]}")
    assert f"dropped the column {names[-1]}" in sql.forage.refuses(*command)


@pytest.mark.parametrize(("fields", "name"), [(300, "c"), (1, "c" * 800)], ids=["type", "name"])
def test_what_is_too_long_is_refused_before_any_row_is_read(sql, hive, fields, name):
    value = f"named_struct({', '.join(f'{f"field_{i}"!r}, id' for i in range(fields))}) {name}"
    sql("CREATE TABLE s AS SELECT 1 id")
    message = sql.error(
        f"CREATE TABLE t AS SELECT {value} FROM s WHERE assert_true(id < 0) IS NULL"
    )
    is_held = name == "c" and hive.server.version >= "2.3"
    assert ("make it shorter" in message) != is_held, message
    assert hive.tables() == ["s"]


def test_a_write_ends_others_statistics_and_keeps_the_rest(sql, hive):
    accurate = '{"BASIC_STATS":"true","COLUMN_STATS":{"id":"true"}}'
    stale = {"COLUMN_STATS_ACCURATE": accurate, "numRows": "9", "spark.sql.statistics.numRows": "9"}
    hive.create("t", stale | {"theirs": "1"}, storage={10: {"a": "b"}}, fields={6: 30})
    (hive.folder / "t/theirs").write_text("1\n")
    sql("INSERT INTO t VALUES (2)")
    table = hive.table("t")
    unknown = {("numRows", "-1"), ("COLUMN_STATS_ACCURATE", "false")}  # As Hive 1 puts it.
    assert {(name, table[9][name]) for name in stale.keys() & table[9].keys()} <= unknown
    assert (table[3], table[6], table[7][10], table[9]["theirs"]) == ("them", 30, {"a": "b"}, "1")
    sql("INSERT OVERWRITE TABLE t VALUES (3); ALTER TABLE t RENAME TO u")
    table = hive.table("u")
    assert (table[3], rows_in(hive, table[9]), table[12]) == ("them", "1", "EXTERNAL_TABLE")
    assert "true" not in table[9].get("COLUMN_STATS_ACCURATE", "")


def test_tables_that_forage_would_damage_or_misread_are_refused_by_name(sql, hive):
    orc = {3: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", 6: 2, 8: ["id"]}
    orc |= {4: "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"}
    acid = {"EXTERNAL": "FALSE", "transactional": "true"}
    if hive.server.version >= "3":
        acid["transactional_properties"] = "insert_only"
    if hive.server.version == "4.0":
        orc[2] = f"file:{hive.server.folder}/managed/{hive.name}.db/acid"
    hive.create("acid", acid, orc, {12: "MANAGED_TABLE"})
    hive.create("buckets", {"spark.sql.sources.schema.numBuckets": "4"}, {6: 4, 8: ["id"]})
    hive.create("handled", {"storage_handler": "org.example.Handler"})
    hive.create("iceberg", {"table_type": "ICEBERG"})
    hive.create("csv", {"spark.sql.sources.provider": "csv"})
    hive.create("odd", storage={1: [{1: "u", 2: "uniontype<int,string>"}]})
    reasons = {"handled": "org.example.Handler", "iceberg": "ICEBERG", "csv": "USING csv"}
    reasons |= {"odd": "uniontype"} | ({"acid": "ACID"} if hive.server.version < "3" else {})
    before = sorted(hive.folder.rglob("*"))
    for table, reason in reasons.items():
        assert reason in sql.error(f"SELECT * FROM {table}")
    for table, reason in (reasons | {"acid": "ACID", "buckets": "bucketed"}).items():
        assert reason in sql.error(f"INSERT INTO {table} VALUES (1)")
        assert reason in sql.error(f"DROP TABLE {table}")
    assert sorted(hive.folder.rglob("*")) == before

    assert sql.lines("SELECT count(*) FROM buckets") == ["0"]
    assert len(sql.forage.json("tables", hive.name)) == 6
    assert "would wipe" in sql.error(
        f"INSERT OVERWRITE DIRECTORY 'file:{hive.folder}/acid/..' SELECT 1"
    )


def test_rows_change_but_no_table_becomes_transactional(sql, hive):
    sql("CREATE TABLE t (id INT) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    for statement in [
        "CREATE TRANSACTIONAL TABLE u (id INT) STORED AS ORC",
        "ALTER TABLE t SET TBLPROPERTIES ('transactional'='true')",
        "SHOW COMPACTIONS",
    ]:
        assert "shared catalog" in sql.error(statement)
    sql("UPDATE t SET p = 3 WHERE id = 1; DELETE FROM t WHERE p = 2")
    assert sql.lines("SELECT * FROM t; SHOW PARTITIONS t") == ["1\t3", "p=3"]


def test_a_table_on_another_file_system_stops_only_its_own_readers(sql, hive):
    hive.create("far", storage={2: "viewfs:/far/t"})
    assert "viewfs:/far" in sql.error("SELECT * FROM far")
    assert sql.lines("CREATE TABLE t AS SELECT 1 a; DROP TABLE t; SHOW TABLES") == ["far"]
    assert len(sql.forage.json("tables", hive.name)) == 1


def test_temporary_tables_stay_out_of_the_metastore(sql, hive):
    script = """CREATE TEMPORARY TABLE s AS SELECT 1 a; INSERT INTO s VALUES (2);
                SELECT sum(a) FROM s; SHOW TABLES"""
    with CallRelay(hive.server) as relay:
        assert through(relay, sql, script).stdout == "3\ns\n"
    assert not [
        call for call in relay.calls if call[0].startswith(CHANGES) or "_session" in str(call)
    ]


@pytest.mark.parametrize("count", [600, pytest.param(10_000, marks=pytest.mark.slow)])
def test_partitions_travel_in_batches_and_a_query_fetches_only_its_own(sql, hive, count):
    rows = f"SELECT p, p FROM (SELECT posexplode(split(space({count - 1}), ' ')) AS (p, x)) n"
    batches = -(-count // 500)
    sql("CREATE TABLE t (id INT) PARTITIONED BY (p INT)")
    with CallRelay(hive.server) as relay:
        through(relay, sql, f"INSERT INTO t PARTITION (p) {rows}")
        assert relay.methods().count("add_partitions_req") == batches
        assert len(relay.calls) < 30 + 5 * batches

        relay.calls.clear()
        assert through(relay, sql, "SELECT sum(id) FROM t WHERE p IN (7, 70)").stdout == "77\n"
        fetches = [body[3] for method, body in relay.calls if method.startswith("get_partitions")]
        assert fetches == [["p=7", "p=70"]]

        relay.calls.clear()
        added = " ".join(f"PARTITION (p=-{number})" for number in range(1, 200))
        through(relay, sql, f"ALTER TABLE t ADD {added}; ALTER TABLE t DROP PARTITION (p<100)")
        assert sum("partition" in method for method in relay.methods()) < 20 + 3 * batches
    assert len(sql.lines("SHOW PARTITIONS t")) == count - 100


@pytest.mark.slow
def test_hundreds_of_tables_are_listed_in_one_call(sql, hive):
    for number in range(201):
        hive.create(f"t{number}")
    with CallRelay(hive.server) as relay:
        listed = sql.forage.json("tables", hive.name, env={"FORAGE_CATALOG": relay.url})
    assert [table["rows"] for table in listed] == [None] * 201
    older = ["get_table_objects_by_name"] if hive.server.version < "2.3" else []
    assert [method for method in relay.methods() if "table" in method] == [
        "get_all_tables",
        "get_table_objects_by_name_req",
        *older,
    ]


def test_the_next_server_takes_over_at_any_call(sql, hive):
    sql(PARTITIONED)
    seen = set()

    def once_each(method):
        if method not in seen and not seen.add(method):
            return "lose answer"

    with CallRelay(hive.server, once_each) as first, CallRelay(hive.server, once_each) as second:
        seen.add("set_ugi")
        if hive.server.version == "1.2":  # It lacks this call, and a commit has four tries.
            seen.add("alter_partitions_with_environment_context")
        first.url = f"thrift://127.0.0.1:{free_port()},{first.url},{second.url}"
        through(first, sql, "INSERT INTO t PARTITION (p) VALUES (3, 2), (4, 3)")
    assert second.calls
    assert sql.lines("SELECT id FROM t ORDER BY id") == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("call", "fault"), [("alter_partitions", "refuse"), ("add_partitions", "fail afterwards")]
)
def test_a_refusal_midway_changes_nothing(sql, hive, call, fault):
    sql(PARTITIONED)
    before = hive.partitions("t", "p=1", "p=2", "p=3"), sorted(hive.folder.rglob("*"))
    with CallRelay(hive.server, lambda method: method.startswith(call) and fault) as relay:
        script = "INSERT OVERWRITE TABLE t PARTITION (p) VALUES (3, 2), (4, 3)"
        assert "not today" in through(relay, sql, script, code=1).stderr
    assert "drop_partitions_req" in relay.methods()
    assert (hive.partitions("t", "p=1", "p=2", "p=3"), sorted(hive.folder.rglob("*"))) == before


@pytest.mark.parametrize(
    ("script", "call", "fault"),
    [
        ("DROP DATABASE {} CASCADE", "drop_database", "refuse"),
        ("DROP TABLE t", "drop_table", "fail afterwards"),
        ("ALTER TABLE t DROP PARTITION (p=1)", "drop_partitions_req", "fail afterwards"),
    ],
)
def test_a_drop_that_is_undone_keeps_its_rows(sql, hive, script, call, fault):
    sql(PARTITIONED)
    with CallRelay(hive.server, lambda method: method == call and fault) as relay:
        through(relay, sql, script.format(hive.name), code=1)
    assert sql.lines("SELECT id FROM t ORDER BY id") == ["1", "2"]


def test_a_commit_does_not_undo_what_hive_did_meanwhile(sql, hive):
    hive.create("t")

    def alters_once_staged(_):
        if any((hive.folder / "t").glob(".forage*")) and len(hive.table("t")[7][1]) == 1:
            table = hive.table("t")
            storage = {key: table[7][key] for key in (2, 3, 4, 7)}
            storage[1] = [{1: "id", 2: "int"}, {1: "more", 2: "int"}]
            table = {1: "t", 2: hive.name, 7: storage, 8: [], 9: table[9], 12: table[12]}
            hive.call("alter_table", hive.name, "t", table)

    with CallRelay(hive.server, alters_once_staged) as relay:
        assert "meanwhile" in through(relay, sql, "INSERT INTO t VALUES (1)", code=1).stderr
    assert sql.lines("SELECT count(more) FROM t; SELECT count(*) FROM t") == ["0", "0"]


def test_turning_purge_off_keeps_the_files_where_managed_tables_are_acid(sql, hive):
    sql("""CREATE TABLE t AS SELECT 1 a;
           ALTER TABLE t SET TBLPROPERTIES ('external.table.purge'='false'); DROP TABLE t""")
    assert (hive.folder / "t").exists() == hive.server.wants_acid


def test_sparks_marks_on_a_table_are_heeded(sql, hive):
    sql("""CREATE TABLE t (seen TIMESTAMP) STORED AS PARQUET;
           ALTER TABLE t SET TBLPROPERTIES ('spark.sql.sources.provider'='parquet');
           CREATE TABLE u AS SELECT 'b' b, 'a' a""")
    (hive.folder / "t/_spark_metadata").mkdir()
    assert "streams" in sql.error("SELECT * FROM t")

    storage = {1: [{1: name, 2: "string"} for name in "ab"], 7: {3: {}}}
    names = {"view.query.out.col.0": "a", "view.query.out.col.1": "b"}
    view = {1: "v", 2: hive.name, 7: storage, 8: [], 9: names, 11: "SELECT * FROM u"}
    hive.call("create_table", view | {12: "VIRTUAL_VIEW"})
    assert sql.lines("SELECT a, b FROM v") == ["a\tb"]


def test_another_machine_finishes_a_commit_that_lost_its_metastore(sql, hive, tmp_path):
    sql(PARTITIONED)
    down = threading.Event()

    def dies_adding(method):
        if method == "add_partitions_req":
            down.set()
        return down.is_set() and "lose call"

    with CallRelay(hive.server, dies_adding) as relay:
        script = "INSERT INTO t PARTITION (p) VALUES (3, 2), (4, 3)"
        assert "stopped midway" in through(relay, sql, script, code=3).stderr
    (tmp_path / "other").mkdir()
    other = connected(Sql(Forage(tmp_path / "other")), hive)
    assert other.lines("SELECT id FROM t ORDER BY id") == ["1", "2", "3", "4"]
    assert rows_in(hive, hive.partitions("t", "p=2")[0][7]) == "2"


def test_a_silent_server_times_out_or_yields_to_ctrl_c(sql, hive):
    asked = threading.Event()
    with CallRelay(hive.server, lambda _: asked.set() or "hang") as relay:
        with sql.forage.start("tables", env={"FORAGE_CATALOG": relay.url}) as process:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            assert "interrupted" in process.communicate()[1]
        env = {"FORAGE_CATALOG": relay.url + ";timeout=1s"}
        assert "no answer came in 1 s" in sql.forage.refuses("tables", env=env)


@pytest.mark.parametrize(
    ("ending", "message"),
    [("", "cannot connect"), (";tls=true", "'tls' is not a parameter"), (";timeout=x", "600s")],
)
def test_a_wrong_url_is_named(forage, ending, message):
    env = {"FORAGE_CATALOG": f"thrift://127.0.0.1:{free_port()}{ending}"}
    assert message in forage.refuses("tables", env=env)


def test_compacting_keeps_the_counts_and_refuses_sparks_buckets(sql, hive):
    sql(f"{PARTITIONED}; INSERT INTO t PARTITION (p) VALUES (3, 1)")
    assert sql.forage.json("compact", f"{hive.name}.t")["files_merged"] == 2
    parameters = hive.partitions("t", "p=1")[0][7]
    assert (rows_in(hive, parameters), parameters["numFiles"]) == ("2", "1")
    assert sql.lines("SELECT id FROM t ORDER BY id") == ["1", "2", "3"]
    hive.create("buckets", {"spark.sql.sources.schema.numBuckets": "4"}, {6: 4, 8: ["id"]})
    assert "bucketed" in sql.forage.refuses("compact", f"{hive.name}.buckets", "--force")


def test_buckets_are_kept_in_the_storage_descriptor(sql, hive):
    hive.create("theirs", storage={6: 4, 8: ["id"]})
    sql(
        """INSERT INTO theirs VALUES (6); CREATE TABLE t (id INT) PARTITIONED BY (p INT)
           CLUSTERED BY (id) SORTED BY (id DESC) INTO 2 BUCKETS;
           INSERT INTO t VALUES (1, 1); ALTER TABLE t NOT CLUSTERED"""
    )
    assert (hive.folder / "theirs/000002_0").read_text() == "6\n"
    table, storage = hive.table("t"), hive.partitions("t", "p=1")[0][6]
    assert (storage[6], storage[8], storage[9]) == (2, ["id"], [{1: "id", 2: 0}])
    assert (table[7][6], table[7][8], hive.table("theirs")[7][6]) == (-1, [], 4)
    assert table[9].get("bucketing_version") == ("2" if hive.server.version >= "3" else None)


def test_tables_in_hbase_are_stored_and_read_as_hives_are(sql, hive, hbase):
    handler = "org.apache.hadoop.hive.hbase.HBaseStorageHandler"
    serde = {2: "org.apache.hadoop.hive.hbase.HBaseSerDe"}
    serde[3] = {"hbase.columns.mapping": ":key,f:q1"}
    sql(f"""CREATE TABLE ours (k STRING, v INT) STORED BY '{handler}'
              TBLPROPERTIES ('hbase.table.name'='{hbase.table()}');
            INSERT INTO ours VALUES ('a', 1)""")
    table = hive.table("ours")
    assert (table[9]["storage_handler"], table[7][7][2], table[7][7][3]) == (
        handler,
        *serde.values(),
    )
    assert not {3, 4} & table[7].keys()

    columns = [{1: "k", 2: "string"}, {1: "v", 2: "int"}]
    parameters = {"storage_handler": handler, "hbase.table.name": hbase.table()}
    hive.create("theirs", parameters, {1: columns, 2: "viewfs:/far/theirs", 7: serde})
    assert sql.lines(
        """INSERT INTO theirs VALUES ('b', 2); ALTER TABLE theirs SET TBLPROPERTIES ('a'='b');
           SELECT * FROM theirs"""
    ) == ["a\t1", "b\t2"]
    assert hive.table("theirs")[7][2] == "viewfs:/far/theirs"
    sql("DROP TABLE theirs")
    assert hbase.table() in hbase.oracle.tables()
    sql("DROP TABLE ours")
    assert hbase.table() not in hbase.oracle.tables()
    assert hive.tables() == []
    assert not (hive.folder / "ours").exists()


@pytest.mark.parametrize(
    ("how", "cause"), [("truncate", "files have been removed"), ("re-create", "earlier table")]
)
def test_a_bookmark_notices_what_hive_did_to_its_table(forage, sql, hive, orders, how, cause):
    command = ("import", orders.url("t"), f"{hive.name}.t", "--incremental", "changed")
    forage.run(*command)
    orders.sql("UPDATE t SET note = 'new', changed = '2021-04-01' WHERE id = 1")
    assert forage.json(*command)["replaced"] == 1
    table = hive.table("t")
    if how == "truncate":
        for file in (hive.folder / "t").iterdir():
            file.unlink()
        table[9] |= {"numRows": "0", "numFiles": "0", "totalSize": "0"}
        hive.call("alter_table", hive.name, "t", table)
    else:
        hive.call("drop_table", hive.name, "t", True)
        hive.create("t")
    assert cause in forage.refuses(*command)
