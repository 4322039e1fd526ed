"""SQL on Hive's own HiveServer2, with its default settings."""

import signal

import pytest
import test_serve_panels as panels
from metastore_support import Hive
from pipeline_support import wait_until
from sql_support import Sql

from harness.hive_server import HiveMetastore, HiveServer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["1.2", "2.1", "3.1", "4.0"])
def servers(request, tmp_path_factory):
    with (
        HiveMetastore(tmp_path_factory.mktemp("metastore"), request.param) as metastore,
        HiveServer(tmp_path_factory.mktemp("hive"), metastore) as server,
    ):
        yield metastore, server


@pytest.fixture
def hive(servers):
    return Hive(servers[0])


@pytest.fixture
def sql(forage, hive, servers):
    url = f"{servers[1].url}/{hive.name}"
    forage.env |= {"FORAGE_CATALOG": hive.server.url, "FORAGE_ENGINE": url}
    return Sql(forage)


def test_every_type_arrives(sql):
    same = """true, 1Y, -2S, 3, -9223372036854775807L, CAST(0.1 AS FLOAT), 1e300, '湖北\\n', '',
        CAST('NaN' AS DOUBLE), CAST('-0.00000001' AS DECIMAL(38,8)), CAST(1.5 AS DECIMAL(5,2)),
        unhex('00ff80'), CAST('abc' AS VARCHAR(2)), DATE '0001-01-01',
        TIMESTAMP '9999-12-31 23:59:59.999999999', array(1, 2), map('k', 'v'),
        named_struct('a', 1, 'b', 'x"'), CAST(NULL AS INT), NULL"""
    own = sql.forage.run("sql", "-e", f"SELECT {same}", env={"FORAGE_ENGINE": "embedded"})
    assert sql(f"SELECT {same}") == own.stdout
    others = "CAST('a' AS CHAR(3)), create_union(0, 1, 'a'), INTERVAL '1-2' YEAR TO MONTH"
    assert sql(f"SELECT {others}") == "a  \t{0:1}\t1-2\n"


def test_every_row_of_a_long_result_arrives(sql):
    numbers = "(SELECT posexplode(split(space(24999), ' ')) AS (i, s)) numbers"
    rows = sql.lines(f"SELECT i, IF(i % 1000 = 3, NULL, 'x') FROM {numbers}")
    assert rows == [f"{i}\t{'NULL' if i % 1000 == 3 else 'x'}" for i in range(25000)]


def test_errors_name_their_cause_at_every_stage(sql):
    sql("CREATE TABLE t AS SELECT 2 a")
    for script, cause in {
        "SELECT * FROM nowhere": "Table not found 'nowhere'",
        "SET hive.nonsense=1": "hive.nonsense does not exist",
        "SELECT assert_true(a = 1) FROM t": "assertion failed",
        "INSERT INTO t SELECT a FROM t WHERE assert_true(a = 1) IS NULL": "return code 2",
    }.items():
        error = sql.error(f"SELECT 1;\n{script}")
        assert "line 2" in error and cause in error and "\tat " not in error
    assert sql("SELECT * FROM t") == "2\n"


def test_an_error_while_files_move_leaves_the_outcome_unknown(sql):
    """The Metastore refuses so long a name only after Hive has moved the partition's files."""
    sql("CREATE TABLE t (n INT) PARTITIONED BY (a STRING, b STRING, c STRING, d STRING)")
    partition = ", ".join(f"{name}='{'x' * 200}'" for name in "abcd")
    error = sql.command("-e", f"INSERT INTO t PARTITION ({partition}) VALUES (7)", code=3).stderr
    assert "MoveTask" in error and "may have been written" in error


def test_ctrl_c_stops_the_job(sql, hive):
    sql("CREATE TABLE one AS SELECT 600000L a; CREATE TABLE t (s STRING)")
    slow = "INSERT INTO t SELECT reflect('java.lang.Thread', 'sleep', a) FROM one"
    with sql.start("-e", slow) as process:
        wait_until(lambda: any((hive.folder / "t").iterdir()))
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[1]
    assert process.returncode == 3
    wait_until(lambda: not any((hive.folder / "t").iterdir()))  # Hive removes its staging folder.


def test_hive_sees_each_import(sql, hive, db):
    db.sql("""CREATE TABLE t (id INT, s VARCHAR(9), d DECIMAL(5,2), at DATETIME);
              INSERT INTO t VALUES (1, '湖北', 1.25, '2020-01-01 03:04:05')""")
    for kind in ("text", "parquet", "orc"):
        command = ("import", db.url("t"), f"{hive.name}.{kind}_t", "--format", kind)
        sql.forage.run(*command, "--partition-by", "month=date_format(at,'yyyyMM')")
        shown = sql(f"SELECT * FROM {kind}_t WHERE month = '202001'")
        assert shown == "1\t湖北\t1.25\t2020-01-01 03:04:05\t202001\n"

    sql("CREATE TABLE counted AS SELECT id, s, d, at FROM text_t")
    sql.forage.run("import", db.url("t"), f"{hive.name}.counted", "--mode", "append")
    assert sql("SET hive.compute.query.using.stats=true; SELECT count(*) FROM counted") == "2\n"


def test_beeline_prints_hives_own_headings(sql, servers, hive):
    url = f"jdbc:{servers[1].url}/{hive.name}?a.b=1#x=2"
    script = "CREATE TABLE t AS SELECT '${hiveconf:a.b}${x}' v; SELECT *, current_user() u FROM t"
    done = sql.forage.run("beeline", "--outputformat=csv2", "-u", url, "-n", "etl", "-e", script)
    assert done.stdout == "t.v,u\n12,etl\n"


def test_a_dashboard_sorts_and_searches(sql, hive, serve):
    backend = panels.Backend(sql, {"database": hive.name})
    backend.cities()
    query = "SELECT * FROM cities WHERE cases > 0 ORDER BY cases DESC"
    table = {"type": "table", "sql": query, "page_size": 2}
    sums = "SELECT min(id) m, count(*) FROM cities GROUP BY province ORDER BY m DESC"
    site = serve(panels.one_page(table, {"type": "table", "sql": sums}, **backend.keys))
    assert panels.ids(site.json(panels.panel(2))) == [5, 3, 1]
    assert panels.ids(site.json(panels.panel(), _page=2)) == [3, 5]
    assert panels.ids(site.json(panels.panel(), _search="'")) == [5]
    assert panels.ids(site.json(panels.panel(), _sort="cases")) == [5, 2]
