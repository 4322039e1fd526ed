"""SQL on a real Spark Thrift Server, which shares a Metastore with forage."""

import signal
import socket
import threading

import pytest
import test_serve_panels as panels
from metastore_support import Hive
from pipeline_support import Pipeline, wait_until
from relay import Relay
from site_support import one_page, panel
from sql_support import Sql

from harness.metastore import Metastore
from harness.mysql_server import free_port
from harness.thrift_server import SparkThriftServer

ENDLESS = "SELECT max(xxhash64(id)) n FROM range(1000000000000000)"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with (
        Metastore(tmp_path_factory.mktemp("metastore")) as metastore,
        SparkThriftServer(tmp_path_factory.mktemp("spark"), metastore.url) as spark,
    ):
        yield metastore, spark


@pytest.fixture
def hive(servers):
    return Hive(servers[0])


@pytest.fixture
def spark(servers):
    return servers[1]


@pytest.fixture
def sql(forage, hive, spark):
    forage.env |= {"FORAGE_CATALOG": hive.server.url, "FORAGE_ENGINE": f"{spark.url}/{hive.name}"}
    return Sql(forage)


@pytest.fixture
def embedded(sql, hive):
    def run(script, code=0):
        arguments = ("sql", "-S", "--database", hive.name, "-e", script)
        return sql.forage.run(*arguments, env={"FORAGE_ENGINE": "embedded"}, code=code)

    return run


@pytest.fixture
def backend(sql, hive):
    return panels.Backend(sql, {"database": hive.name})


def test_values_print_as_forages_own_do(sql, embedded):
    values = """true, 1Y, -2S, 3, -9223372036854775807L, CAST(0.1 AS FLOAT), 1e300D, '湖北',
        CAST('-0.00000001' AS DECIMAL(38,8)), CAST('a' AS BINARY), DATE '2020-02-29',
        TIMESTAMP '1960-05-05 01:02:03.25', array(1, 2), map('k', 'v'), CAST(NULL AS INT), NULL"""
    assert sql(f"SELECT {values}") == embedded(f"SELECT {values}").stdout


def test_every_row_of_a_long_result_arrives(sql):
    rows = sql.lines("SELECT id, IF(id % 1000 = 3, NULL, 'x') FROM range(25000)")
    assert rows == [f"{i}\t{'NULL' if i % 1000 == 3 else 'x'}" for i in range(25000)]


def test_settings_variables_and_errors(sql):
    script = """SET hivevar:b=${a}2; SET spark.sql.session.timeZone=Asia/Shanghai;
        SET hive.cli.print.header=true; CREATE TEMPORARY VIEW v AS SELECT ${b} AS n;
        SELECT n, current_timezone() z FROM v; SET hive.orderby.position.alias; QUIT; SELECT 0"""
    output = sql(script, "--hivevar", "a=1", "--hiveconf", "hive.orderby.position.alias=false")
    assert output == "n\tz\n12\tAsia/Shanghai\nkey\tvalue\nhive.orderby.position.alias\tfalse\n"
    error = sql.error("SELECT 1;\nSELECT * FROM nowhere")
    assert "line 2" in error and "`nowhere` cannot be found" in error and "\tat " not in error


def test_each_reads_what_the_other_wrote(sql, embedded):
    row = "1, '湖北', 1.50, TIMESTAMP '2020-01-01 03:04:05'"
    columns = "id INT, s STRING, d DECIMAL(5,2), t TIMESTAMP"
    embedded(
        "".join(
            f"""CREATE TABLE {name} ({columns}) PARTITIONED BY (p STRING) STORED AS {name};
                INSERT INTO {name} PARTITION (p='a/b') VALUES ({row});"""
            for name in ("parquet", "orc", "textfile")
        )
        + """CREATE VIEW everything AS SELECT * FROM parquet UNION ALL SELECT * FROM orc
             UNION ALL SELECT * FROM textfile"""
    )
    shown = "1\t湖北\t1.50\t2020-01-01 03:04:05\ta/b\n"
    made = """CREATE TABLE theirs USING parquet PARTITIONED BY (p) AS SELECT * FROM everything;
              CREATE VIEW their_view AS SELECT * FROM theirs;
              CREATE TABLE csv (a INT) USING csv;
              CREATE TABLE buckets (a INT) USING parquet CLUSTERED BY (a) INTO 2 BUCKETS"""
    assert sql(f"SELECT * FROM everything; {made}") == shown * 3
    assert embedded("SELECT * FROM their_view").stdout == shown * 3
    assert "USING csv" in embedded("SELECT * FROM csv", code=1).stderr
    assert "bucketed" in embedded("INSERT INTO buckets VALUES (1)", code=1).stderr

    embedded(
        f"INSERT INTO theirs PARTITION (p='a/b') VALUES ({row}); ALTER TABLE theirs RENAME TO a"
    )
    assert sql("SELECT * FROM a") == shown * 4
    embedded("ALTER TABLE a ADD COLUMNS (more INT); ALTER TABLE a RENAME TO b")
    assert sql("SELECT count(*), count(more) FROM b") == "4\t0\n"


def test_ctrl_c_frees_the_server(sql):
    with sql.start("-e", f"SELECT 1; {ENDLESS}") as process:
        assert process.stderr.readline().startswith("1 row")
        threading.Timer(2, process.send_signal, [signal.SIGINT]).start()
        assert "interrupted" in process.communicate()[1]
    assert process.returncode == 1
    assert sql("SELECT count(*) FROM range(5)") == "5\n"  # Spark has one core.


def test_a_lost_server_never_passes_for_the_end(sql, spark, hive):
    def run(script, after_bytes):
        with Relay(spark.port, after_bytes, drops=True) as relay:
            env = {"FORAGE_ENGINE": f"hive2://127.0.0.1:{relay.port}"}
            return sql.forage.run("sql", "-e", script, env=env, code=None)

    read = run("SELECT * FROM range(50000)", 100_000)
    assert read.returncode == 1 and "connection was lost" in read.stderr
    write = run(f"CREATE TABLE {hive.name}.t (a INT)", 200)
    assert write.returncode == 3 and "may or may not" in write.stderr


def test_beeline_goes_to_the_server_of_its_url(forage, spark, hive):
    url = f"jdbc:hive2://127.0.0.1:{free_port()},127.0.0.1:{spark.port}/{hive.name}?a.b=1#x=2"
    query = "SELECT current_database() d, current_user() u, '${hiveconf:a.b}${x}' v"
    wanted = f"d,u,v\n{hive.name},etl,12\n"
    options = ("beeline", "--outputformat=csv2")
    assert forage.run(*options, "-u", url, "-n", "etl", "-p", "x", "-e", query).stdout == wanted
    assert forage.run(*options, input=f"!connect {url}\netl\nx\n{query};").stdout == wanted


def test_a_server_that_is_not_one_is_named(forage):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].sendall(b"HTTP/1.1 400\r\n")).start()
        env = {"FORAGE_ENGINE": f"hive2://u:hunter2@127.0.0.1:{listener.getsockname()[1]}"}
        error = forage.run("sql", "-e", "SELECT 1", env=env, code=1).stderr
    assert "auth=noSasl" in error and "hunter2" not in error


def test_a_pipeline_binds_values_and_resumes(sql, hive):
    pipeline = Pipeline(sql.forage)
    pipeline.write(f"""
        database: {hive.name}
        steps:
          fill:
            sql:
              params: {{value: "${{VALUE}}"}}
              text: |
                CREATE TABLE t (s STRING) USING parquet PARTITIONED BY (day STRING);
                INSERT INTO t PARTITION (day=:date) VALUES (:value);
                INSERT INTO t SELECT s, :date FROM late
          full:
            depends: [fill]
            check: SELECT count(*) = 1 FROM t WHERE day = :date""")
    env = {"VALUE": "\\'); DROP TABLE t; -- ${env:HOME} \\u0041 \\% 湖"}
    pipeline.run("--date", "2020-03-20", env=env, code=1)
    sql("CREATE TABLE late (s STRING)")
    pipeline.run("--resume", env=env)
    assert sql("SELECT * FROM t") == env["VALUE"] + "\t2020-03-20\n"


@pytest.mark.slow
def test_a_pipeline_does_not_repeat_a_change_whose_end_it_missed(sql, hive):
    sql("CREATE TABLE t (a BIGINT)")
    pipeline = Pipeline(sql.forage)
    pipeline.write(f"{{database: {hive.name}, steps: {{fill: {{sql: INSERT INTO t {ENDLESS}}}}}}}")
    with pipeline.start() as process:
        wait_until(lambda: any((hive.folder / "t").iterdir()))
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert "did not see how it ended" in pipeline.run("--resume", code=3).stderr


def test_a_dashboard_pages_and_stops_a_slow_query(backend, serve):
    backend.cities()
    query = "WITH c AS (SELECT *, map(1, 2) m FROM cities) SELECT * FROM c ORDER BY cases DESC"
    table = {"type": "table", "sql": query, "page_size": 2}
    sums = "SELECT min(id), count(*), count(*) FROM cities GROUP BY province ORDER BY 1 DESC"
    site = serve(one_page(table, {"type": "table", "sql": sums}, **backend.keys))
    assert panels.ids(site.json(panel(2))) == [5, 3, 1]
    assert panels.ids(site.json(panel(), _page=2)) == [3, 5]
    assert panels.ids(site.json(panel(), _search="'")) == [5]
    assert panels.ids(site.json(panel(), _sort="cases")) == [5, 2]

    backend.run(f"CREATE VIEW endless AS {ENDLESS}")
    slow = {"type": "number", "sql": "SELECT * FROM endless"}
    site = serve(one_page(slow, limits={"timeout": "3s"}, **backend.keys))
    assert "raise 'timeout'" in site.error(panel(), 504)
    assert backend.run("SELECT count(*) FROM range(5)") == "5\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "check",
    [
        panels.test_filters_are_values_and_never_sql,
        panels.test_top_keeps_the_largest_and_a_pie_adds_up_the_rest,
    ],
)
def test_panels_answer_as_on_the_warehouse(backend, serve, check):
    check(backend, serve)


@pytest.mark.slow
def test_servers_with_other_framing(forage, tmp_path):
    framed = {"hive.metastore.thrift.framed.transport.enabled": "true"}
    bare = framed | {"hive.server2.authentication": "NOSASL"}
    with (
        Metastore(tmp_path / "hive", properties=framed) as metastore,
        SparkThriftServer(tmp_path / "spark", metastore.url, bare) as spark,
    ):
        forage.env["FORAGE_CATALOG"] = f"{metastore.url};framed=true"
        forage.run("sql", "-e", "CREATE TABLE t AS SELECT 7 a")
        env = {"FORAGE_ENGINE": f"{spark.url}/;auth=noSasl"}
        assert forage.run("sql", "-e", "SELECT * FROM t", env=env).stdout == "7\n"
