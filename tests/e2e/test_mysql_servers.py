"""Real OceanBase and Galera."""

import itertools
import tempfile
from pathlib import Path

import pytest
from every_type import COLUMNS, ROW_COUNT, cell
from export_support import NUMBERS, values
from table_reader import read_table

from harness.mysql_server import GaleraNode, OceanBaseServer

pytestmark = pytest.mark.slow

numbers = itertools.count()


@pytest.fixture(scope="module", params=[OceanBaseServer, GaleraNode])
def running(request):
    with tempfile.TemporaryDirectory() as folder, request.param(Path(folder)) as server:
        yield server


@pytest.fixture
def server(running):
    name = f"db{next(numbers)}"
    running.sql(f"CREATE DATABASE {name} DEFAULT CHARSET utf8mb4")
    running.sql(f"USE {name}")
    running.url = lambda table="t": f"mysql://root@localhost/{name}/{table}?socket={running.socket}"
    running.rows = lambda table="t": running.sql(f"SELECT * FROM {table} ORDER BY 1")
    return running


def test_every_type_goes_out_and_comes_back(forage, server):
    # This build of OceanBase has only utf8mb4, and MariaDB's JSON is text.
    columns = [column for column in COLUMNS if "CHARSET" not in column[0]]
    definitions = ", ".join(f"c{i} {column[0]}" for i, column in enumerate(columns))
    server.sql("SET sql_mode = '', time_zone = '+08:00'")
    server.sql(f"CREATE TABLE t (id INT PRIMARY KEY, {definitions})")
    server.sql("CREATE TABLE copy LIKE t")
    for row in range(ROW_COUNT):
        server.sql(f"INSERT INTO t VALUES ({row}, {', '.join(cell(c, row)[0] for c in columns)})")
    zone = ("--time-zone", "+08:00")
    forage.run("import", server.url(), "t", *zone)
    types = [column["type"] for column in forage.json("describe", "t")["columns"]]
    assert types == ["int", *(column[1] for column in columns)]
    expected = [(row, *(cell(column, row)[1] for column in columns)) for row in range(ROW_COUNT)]
    assert read_table(forage, "t") == expected
    for mode in ("append", "overwrite", "upsert"):
        forage.run("export", "t", server.url("copy"), "--mode", mode, *zone)
        assert server.rows("copy") == server.rows()
    forage.run("verify", server.url("copy"), "t", *zone)


def test_the_servers_limits_do_not_cut_a_scan(forage, server):
    server.sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2), (3)")
    is_oceanbase = server.version == "oceanbase"
    limit, second = ("ob_query_timeout", 10**6) if is_oceanbase else ("max_statement_time", 1)
    before = server.sql(f"SELECT @@GLOBAL.{limit}, @@GLOBAL.sql_select_limit")[0]
    server.sql(f"SET GLOBAL {limit} = {second}, GLOBAL sql_select_limit = 1")
    try:
        forage.run("import", server.url(), "t", "--where", "SLEEP(0.6 + id * 0) = 0")
    finally:
        server.sql(f"SET GLOBAL {limit} = %s, GLOBAL sql_select_limit = %s", before)
    assert read_table(forage, "t") == [(1,), (2,), (3,)]


def test_shards_and_jobs_are_read_on_one_connection(forage, server):
    for number in (1, 2):
        server.sql(f"CREATE TABLE t_{number} (id INT PRIMARY KEY)")
        server.sql(f"INSERT INTO t_{number} VALUES ({number})")
    forage.run("import", server.url("t_*"), "t")
    assert read_table(forage, "t") == [(1,), (2,)]
    notes = forage.json("import", server.url("t_1"), "one", "--jobs", "2")["notes"]
    assert "cannot share a snapshot" in notes[0]


@pytest.mark.parametrize("column", ["id", "changed"])
def test_incremental_imports(forage, server, column):
    server.sql("""CREATE TABLE t (name VARCHAR(9) COLLATE utf8mb4_general_ci UNIQUE NOT NULL,
                                  id INT PRIMARY KEY AUTO_INCREMENT, changed DATETIME)""")
    for change in (
        "INSERT INTO t VALUES ('a', 1, '2021-03-01'), ('b', 2, '2021-03-02')",
        "INSERT INTO t VALUES ('湖', 3, '2021-03-03')",
        "UPDATE t SET name = 'A', id = 4, changed = '2021-03-04' WHERE id = 1",
    ):
        server.sql(change)
        forage.run("import", server.url(), "t", "--incremental", column, "--key", "name")
        assert read_table(forage, "t") == sorted(server.rows())


@pytest.mark.parametrize("splits_loads", [False, True])
def test_a_failed_overwrite_changes_nothing(forage, server, splits_loads):
    if server.version == "mariadb":
        server.sql("SET GLOBAL wsrep_load_data_splitting = %s", (int(splits_loads),))
    server.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (-1)")
    repeated = f"SELECT id % 25000 AS id FROM ({NUMBERS.format(25001)}) n"
    overwrite = ["export", server.url(), "--mode", "overwrite", "--query"]
    assert "row 25,001" in forage.refuses(*overwrite, repeated)
    assert server.rows() == [(-1,)]
    assert forage.json(*overwrite, NUMBERS.format(25000))["replaced_rows"] == 1
    assert server.rows() == [(number,) for number in range(25000)]


def test_a_new_table_and_an_append_commit_once(forage, server):
    for key, rows in (("monday", values("id", "1", "2")), ("tuesday", "SELECT 3 AS id")) * 2:
        forage.run("export", server.url(), "--once", key, "--query", rows)
    assert server.rows() == [(1,), (2,), (3,)]
    assert server.sql("SHOW TABLES") == [("t",)]


def test_an_upsert_does_not_change_a_row_by_another_key(forage, server):
    server.sql("CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE)")
    server.sql("INSERT INTO t VALUES (1, 10), (2, 20)")
    upsert = ["export", server.url(), "--mode", "upsert", "--query"]
    assert "row 2" in forage.refuses(*upsert, values("id, code", "1, 11", "3, 20"))
    assert server.rows() == [(1, 10), (2, 20)]
    forage.run(*upsert, values("id, code", "1, 11", "2, 20", "3, 30"))
    assert server.rows() == [(1, 11), (2, 20), (3, 30)]


def test_an_overwrite_orphans_no_row(forage, server):
    server.sql("""CREATE TABLE t (id INT PRIMARY KEY);
                  CREATE TABLE child (id INT PRIMARY KEY,
                                      FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE)""")
    server.sql("INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)")
    overwrite = ["export", server.url(), "--mode", "overwrite", "--query"]
    assert "orphan" in forage.refuses(*overwrite, "SELECT 2 AS id")
    forage.run(*overwrite, values("id", "1", "2"))
    assert (server.rows(), server.rows("child")) == ([(1,), (2,)], [(1,)])
