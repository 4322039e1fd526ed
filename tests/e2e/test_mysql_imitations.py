"""ProxySQL, TiDB, Doris and unknown servers, as a relay in front of MySQL imitates them."""

import re
from datetime import date, datetime
from decimal import Decimal

import pytest
from export_support import values
from imitated_servers import Doris, Imitation, ProxySql, Session, Tidb, rejecting, running_first
from table_reader import read_table

TWO_ROWS = values("id", "1", "2")


@pytest.fixture
def imitate(db):
    """Gives a relay, whose url() names a table."""
    relays = []

    def start(session_type):
        relay = Imitation(db.server.port, session_type)
        relay.url = lambda table="t": db.url(table, port=relay.port) + "?ssl-mode=DISABLED"
        relays.append(relay)
        return relay

    db.sql("SET GLOBAL local_infile = 1")
    yield start
    db.sql("SET GLOBAL local_infile = DEFAULT")
    for relay in relays:
        relay.close()


@pytest.fixture
def old_row(target):
    target.sql("CREATE TABLE t (id INT, CHECK (id < 9)); INSERT INTO t VALUES (7)")
    return target


def test_mysql_is_set_up_in_four_statements(forage, old_row, imitate):
    relay = imitate(Session)
    forage.run("import", relay.url(), "t")
    assert "COLLATIONS" in relay.statements[4]


@pytest.mark.parametrize("setting", ["max_execution_time", "sql_buffer_result", "sql_auto_is_null"])
def test_a_rejected_setting_that_cannot_change_rows_is_ignored(forage, old_row, imitate, setting):
    forage.run("import", imitate(rejecting(setting)).url(), "t")
    assert read_table(forage, "t") == [(7,)]


@pytest.mark.parametrize("setting", ["group_concat_max_len", "sql_mode", "character_set_results"])
def test_a_rejected_setting_that_guards_rows_stops_the_import(forage, old_row, imitate, setting):
    message = forage.refuses("import", imitate(rejecting(setting)).url(), "t")
    assert f"the server rejects {setting} = " in message
    assert forage.json("tables") == []


def test_a_row_limit_that_cannot_be_lifted_stops_the_import(forage, old_row, imitate):
    url = imitate(rejecting("sql_select_limit")).url()
    forage.run("import", url, "t")
    old_row.sql("SET GLOBAL sql_select_limit = 1")
    try:
        assert "rejects sql_select_limit" in forage.refuses("import", url, "cut")
    finally:
        old_row.sql("SET GLOBAL sql_select_limit = DEFAULT")


@pytest.mark.parametrize("server", [Tidb, ProxySql])
def test_imports(forage, db, imitate, server):
    db.sql(f"""CREATE TABLE t (name VARCHAR(9) PRIMARY KEY, id INT);
               INSERT INTO t VALUES ('a', 1), ('湖', 2);
               GRANT LOCK TABLES ON {db.name}.* TO {db.name}@'127.0.0.1'""")
    url = imitate(server).url()
    notes = forage.json("import", url, "whole", "--jobs", "2")["notes"]
    assert any("cannot share a snapshot" in note for note in notes) == (server is Tidb)
    forage.run("import", "--query", "SELECT * FROM t", url.replace("/t?", "?"), "queried")
    for table in ("whole", "queried"):
        assert sorted(read_table(forage, table)) == [("a", 1), ("湖", 2)]
    for change in ("DO 0", "UPDATE t SET name = 'A', id = 3 WHERE id = 1"):
        db.sql(change)
        forage.run("import", url, "t", "--incremental", "id", "--key", "name")
    assert sorted(read_table(forage, "t")) == [("A", 3), ("湖", 2)]


@pytest.mark.parametrize("server", [Tidb, ProxySql])
def test_an_export_is_all_or_nothing(forage, old_row, imitate, server):
    url = imitate(server).url()
    overwrite = ["export", url, "--mode", "overwrite", "--query"]
    assert "row 2" in forage.refuses(*overwrite, values("id", "1", "9"))
    assert old_row.rows() == [(7,)]
    forage.run(*overwrite, "SELECT 3 AS id")
    for _ in range(2):
        forage.run("export", url, "--once", "monday", "--query", TWO_ROWS)
    assert old_row.rows() == [(1,), (2,), (3,)]


@pytest.mark.parametrize("second_row", ["2", "9"])
@pytest.mark.parametrize("unasked", [["COMMIT"], ["COMMIT", "START TRANSACTION"]])
def test_an_overwrite_that_was_committed_unasked_says_so(
    forage, old_row, imitate, unasked, second_row
):
    url = imitate(running_first("LOAD DATA", *unasked)).url()
    rows = values("id", "1", second_row)
    message = forage.refuses("export", url, "--mode", "overwrite", "--query", rows, code=3)
    assert "ended the transaction unasked" in message
    assert "export again with --mode overwrite" in message
    assert (7,) not in old_row.rows()


def test_an_append_that_was_committed_unasked_stops_every_rerun(forage, old_row, imitate):
    url = imitate(running_first("LOAD DATA", "COMMIT")).url()
    command = ["export", url, "--query", TWO_ROWS]
    message = forage.refuses(*command, code=3)
    assert "added nothing" in forage.refuses(*command, code=3)
    forage.run("settle", re.search(r"forage settle (\w+)", message)[1], "--skip")
    forage.run(*command)
    assert old_row.rows() == [(1,), (2,), (7,)]


def test_a_server_that_opens_no_transaction_is_refused(forage, old_row, imitate):
    class NoTransactions(Session):
        def answer(self, sql, is_prepared):
            return "DO 0" if sql == "START TRANSACTION" else sql

    url = imitate(NoTransactions).url()
    message = forage.refuses("export", url, "--mode", "overwrite", "--query", TWO_ROWS)
    assert "opened no transaction" in message
    assert old_row.rows() == [(7,)]


def test_without_named_locks_only_exports_that_may_overlap_run(forage, old_row, imitate):
    relay = imitate(rejecting("GET_LOCK"))
    export = ["export", "--query", TWO_ROWS]
    assert "--force" in forage.refuses(*export, relay.url(), "--mode", "overwrite")
    assert "--force" in forage.refuses(*export, relay.url("missing"))
    assert "--once" in forage.refuses(*export, relay.url(), "--once", "monday", "--force")
    forage.run(*export, relay.url())
    assert old_row.rows() == [(1,), (2,), (7,)]
    forage.run(*export, relay.url(), "--mode", "overwrite", "--force")
    assert old_row.rows() == [(1,), (2,)]


def test_doris_is_read_exactly_as_text(forage, db, imitate):
    db.sql("""CREATE TABLE 表_1 (s LONGTEXT, b TINYINT, i BIGINT, m DECIMAL(38, 9), x DOUBLE, d DATE,
                                ts DATETIME(6));
              INSERT INTO 表_1 VALUES
                ('', -128, -9223372036854775808, -0.000000001, 0.1e0 + 0.2e0, '0001-01-01',
                 '9999-12-31 23:59:59.999999'),
                (REPEAT('x', 1 << 24), 0, 0, 0, 5e-324, '2020-02-29', '1969-12-31 23:59:59.5'),
                ('y', NULL, NULL, NULL, NULL, NULL, NULL), ('湖 😀', 1, 1, 1, 1, 0, 0)""")
    relay = imitate(Doris)
    forage.run("import", relay.url("表_*"), "t", "--time-zone", "UTC")
    assert read_table(forage, "t") == [
        ("", -128, -(2**63), Decimal("-1e-9"), 0.1 + 0.2, date.min, datetime.max),
        ("x" * (1 << 24), 0, 0, 0, 5e-324, date(2020, 2, 29), datetime(1969, 12, 31, 23, 59, 59, 500000)),
        ("y", None, None, None, None, None, None),
        ("湖 😀", 1, 1, 1, 1, None, None),
    ]  # fmt: skip
    assert any("query_timeout = 259200" in sql for sql in relay.statements)
    forage.run("import", relay.url(""), "q", "--query", "SELECT MAX(b) AS most FROM 表_1;")
    assert read_table(forage, "q") == [(1,)]


def test_sqoop_reads_doris(forage, old_row, imitate):
    db = old_row.db
    url = f"jdbc:mysql://127.0.0.1:{imitate(Doris).port}/{db.name}?useSSL=false"
    account = ["--connect", url, "--username", db.name, "--password", "s3cret"]
    forage.run("sqoop", "import", *account, "--table", "t", "-m", "1", "--target-dir", "/out")
    assert forage.run("fs", "-cat", "/out/part*").stdout == "7\n"


def test_what_doris_cannot_do_exactly_is_refused(forage, old_row, imitate):
    class WithBitmap(Doris):
        def answer(self, sql, is_prepared):
            if sql.startswith("SHOW FULL COLUMNS") and sql.endswith("`t`"):
                rest = ", ''" * 7
                return f"SELECT 'id', 'INT'{rest} UNION ALL SELECT 'users', 'BITMAP'{rest}"
            return super().answer(sql, is_prepared)

    old_row.sql("CREATE TABLE t2 (id FLOAT)")  # MySQL too prints a FLOAT with too few digits.
    url = imitate(WithBitmap).url
    assert "column id: the server rounds the FLOAT" in forage.refuses("import", url("t2"), "t")
    assert "several tables at one moment" in forage.refuses("import", url("t*"), "t")
    assert "column users" in forage.refuses("import", url(), "t")
    forage.run("import", url(), "t", "--columns", "id")
    assert "Stream Load" in forage.refuses("export", url(), "--force", "--query", TWO_ROWS)
    assert old_row.rows() == [(7,)]
