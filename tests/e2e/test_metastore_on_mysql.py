"""A Metastore on MySQL, whose tables Hive's own script makes latin1."""

import secrets

import pytest
from metastore_support import CallRelay, Hive, connected

from harness.metastore import metastore_on_mysql

pytestmark = pytest.mark.slow


# Over a UTF-8 connection MySQL refuses Chinese. Over a latin1 one, the driver sends a ? for it.
@pytest.fixture(scope="module", params=["UTF-8", "latin1"])
def metastore(request, mysql_server, tmp_path_factory):
    database = f"metastore{secrets.token_hex(4)}"
    folder = tmp_path_factory.mktemp("metastore")
    with metastore_on_mysql(folder, mysql_server, database, request.param) as server:
        server.database, server.encoding = database, request.param
        yield server


@pytest.fixture
def hive(metastore, sql):
    hive = Hive(metastore)
    connected(sql, hive)
    return hive


def test_chinese_comments_are_kept_as_escapes(sql, hive, db):
    db.sql("""CREATE TABLE 订单 (id INT COMMENT '编号', p INT COMMENT '月') COMMENT '订单';
              INSERT INTO 订单 VALUES (1, 1)""")
    command = ("import", db.url("订单"), f"{hive.name}.t", "--partition-by", "p")
    sql.forage.run(*command)
    db.sql("ALTER TABLE 订单 ADD note INT COMMENT '备注'; UPDATE 订单 SET p = 2")
    sql.forage.run(*command, "--mode", "append")
    table = hive.table("t")
    assert [column[3] for column in table[7][1]] == [r"\u7f16\u53f7", r"\u5907\u6ce8"]
    assert table[9]["comment"] == r"\u8ba2\u5355"
    shown = sql("SHOW CREATE TABLE t")
    assert all(f"'{comment}'" in shown for comment in ("编号", "备注", "月", "订单"))
    assert sql.lines("SELECT count(*) FROM t") == ["2"]


def test_comments_of_statements_are_kept_too(sql, hive):
    sql(f"""CREATE TABLE t (id INT COMMENT 'plain'); INSERT INTO t VALUES (1);
            ALTER TABLE t CHANGE id id INT COMMENT '编号😀';
            CREATE DATABASE {hive.name}x COMMENT '仓库'""")
    assert "编号😀" in sql("DESCRIBE t")
    assert "仓库" in sql(f"DESCRIBE DATABASE {hive.name}x")
    assert sql.lines("SELECT id FROM t") == ["1"]


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE u (`编号` INT)",
        "CREATE VIEW u AS SELECT * FROM t WHERE p = '湖北'",
        "ALTER TABLE t SET SERDEPROPERTIES ('serialization.null.format'='空')",
        "ALTER TABLE t ADD PARTITION (p='湖北')",
    ],
)
def test_other_chinese_text_is_refused_and_changes_nothing(sql, hive, script):
    sql("CREATE TABLE t (id INT) PARTITIONED BY (p STRING)")
    before = sql("SHOW CREATE TABLE t")
    assert "Metastore" in sql.error(script)
    assert (hive.tables(), sql("SHOW CREATE TABLE t; SHOW PARTITIONS t")) == (["t"], before)


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE u AS SELECT assert_true(id < 0) IS NULL `编号` FROM s",
        "INSERT INTO t PARTITION (p='湖北') SELECT id FROM s WHERE assert_true(id < 0) IS NULL",
        "INSERT INTO t PARTITION (p) SELECT id, '湖北' FROM s",
    ],
)
def test_a_write_is_refused_before_its_commit(sql, hive, script):
    sql("CREATE TABLE t (id INT) PARTITIONED BY (p STRING); CREATE TABLE s AS SELECT 1 id")
    with CallRelay(hive.server) as relay:
        sql.forage.env["FORAGE_CATALOG"] = relay.url
        assert "converted to UTF-8" in sql.error(script)
    assert not [method for method in relay.methods() if method.startswith("alter_")]
    assert hive.tables() == ["s", "t"]


def test_a_database_that_was_converted_gets_the_text_itself(sql, hive, mysql_server):
    server = hive.server
    sql("CREATE TABLE t (id INT COMMENT '编号') PARTITIONED BY (p STRING)")
    widths = {"COLUMNS_V2 COMMENT": 256, "PARTITIONS PART_NAME": 767, "SDS LOCATION": 4000}
    for place, width in (widths | {"PARTITION_KEY_VALS PART_KEY_VAL": 256}).items():
        table, column = place.split()
        mysql_server.sql(
            f"ALTER TABLE {server.database}.{table} MODIFY {column} VARCHAR({width}) CHARSET utf8mb3"
        )
    sql("ALTER TABLE t UNSET TBLPROPERTIES ('forage.escaped')")
    script = "INSERT INTO t PARTITION (p) VALUES (1, '湖北'); SELECT p FROM t"
    if server.encoding == "latin1":  # The connection still loses it.
        assert hive.table("t")[7][1][0][3] == r"\u7f16\u53f7"
        assert "cannot hold" in sql.error(script)
    else:
        assert hive.table("t")[7][1][0][3] == "编号"
        assert sql.lines(script) == ["湖北"]
