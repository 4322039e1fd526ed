"""Many MySQL tables into one, and a whole database into many."""

import itertools
import json
import time

import pymysql
import pytest
from scan_support import numbers, watching_scans, writing
from table_reader import read_table


def make_shards(db, databases=2, tables=3, rows=2):
    """Returns the URL of all of them, and each shard's name."""
    names = []
    for number in range(databases):
        database = f"{db.name}_s{number}"
        db.sql(f"CREATE DATABASE {database}; GRANT SELECT ON {database}.* TO {db.name}@'127.0.0.1'")
        for table in range(tables):
            name = f"{database}.order_{table}"
            db.sql(
                f"""CREATE TABLE {name} (id INT PRIMARY KEY, note VARCHAR(9) CHARSET utf8mb4);
                    INSERT INTO {name} SELECT {len(names) * rows} + n, '湖' FROM {numbers(rows)}"""
            )
            names.append(name)
    return db.url().removesuffix("/") + "_s*/order_*", names


def ids(forage, table="t"):
    return sorted(row[0] for row in read_table(forage, table))


def table_names(forage):
    return [line.split()[0] for line in forage.run("tables").stdout.splitlines()[1:]]


@pytest.mark.every_server
def test_shards_go_into_one_table_that_names_them(forage, db):
    url, names = make_shards(db)
    db.sql(
        f"""CREATE TABLE {db.name}_s0.orderx1 (id INT); INSERT INTO {db.name}_s0.orderx1 VALUES (99);
            CREATE VIEW {db.name}_s0.order_all AS SELECT * FROM {names[0]}"""
    )
    result = forage.run("import", url, "t", "--shard-column", "shard", "--partition-by", "shard")
    assert sorted(read_table(forage, "t")) == [(i, "湖", names[i // 2]) for i in range(12)]
    assert f"Left out {db.name}_s0.order_all" in result.stderr
    assert "at one moment: the user lacks the LOCK TABLES privilege" in result.stderr
    forage.run("verify", url, "t", "--shard-column", "shard")
    db.sql(f"UPDATE {names[4]} SET note = 'x' WHERE id = 8")
    report = forage.json("verify", url, "t", "--shard-column", "shard", code=4)
    assert [each["partition"] for each in report["differing_partitions"]] == [f"shard={names[4]}"]


@pytest.mark.parametrize("tables", [12, pytest.param(1000, marks=pytest.mark.slow)])
def test_many_shards_share_a_few_connections(forage, db, tables):
    url, _ = make_shards(db, tables=tables)
    db.sql(f"GRANT LOCK TABLES ON *.* TO {db.name}@'127.0.0.1'")
    with watching_scans(db) as scans:
        forage.run("import", url, "t", "--where", "id % 2 = 0", "--columns", "id")
    assert ids(forage) == list(range(0, 4 * tables, 2))
    assert len({sql for _, sql in scans}) == 2 * tables
    assert 1 < len({connection for connection, _ in scans}) <= 4


@pytest.mark.every_server
@pytest.mark.parametrize(("privilege", "jobs"), [("LOCK TABLES", 3), ("USAGE", 1), ("USAGE", 3)])
def test_a_row_that_moves_between_shards_comes_once(forage, db, privilege, jobs):
    url, names = make_shards(db, rows=500)
    db.sql(f"GRANT {privilege} ON *.* TO {db.name}@'127.0.0.1'")
    steps = itertools.count()

    def move_a_row():
        lap, row = divmod(next(steps), 500)
        giver, taker = (names[0], names[-1])[:: -1 if lap % 2 else 1]
        return f"""INSERT INTO {taker} SELECT * FROM {giver} WHERE id = {row};
                   DELETE FROM {giver} WHERE id = {row}"""

    with writing(db, move_a_row) as commits:
        summary = forage.json("import", url, "t", "--jobs", jobs, "--max-rate", 8000)
    assert commits[0] > 5 and len(summary["notes"]) == (privilege == "USAGE" and jobs > 1)
    assert ids(forage) == list(range(3000))


@pytest.mark.every_server
def test_shards_with_no_snapshots_are_locked(forage, db):
    url, names = make_shards(db, databases=1, rows=1000)
    db.sql(f"ALTER TABLE {names[1]} ENGINE MyISAM; ALTER TABLE {names[2]} ENGINE MyISAM")
    assert "grant the user LOCK TABLES" in forage.refuses("import", url, "t")
    assert table_names(forage) == []
    db.sql(f"GRANT LOCK TABLES ON *.* TO {db.name}@'127.0.0.1'")
    with watching_scans(db), forage.start("import", url, "t", "--max-rate", 1500) as run:
        while not db.sql("SELECT 1 FROM mysql.general_log WHERE command_type = 'Execute'"):
            assert run.poll() is None
            time.sleep(0.02)
        db.sql(f"INSERT INTO {names[2]} SELECT * FROM {names[0]} WHERE id = 0")
        db.sql(f"DELETE FROM {names[2]} WHERE id = 2999")
        assert run.wait(60) == 0
    assert ids(forage) == list(range(3000))


def test_a_user_with_column_grants_is_told_of_columns(forage, db):
    user = f"{db.name}@'127.0.0.1'"
    db.sql(
        f"""CREATE TABLE t (id INT PRIMARY KEY, pay INT); INSERT INTO t VALUES (1, 2);
            REVOKE SELECT ON {db.name}.* FROM {user}; GRANT SELECT (id) ON t TO {user}"""
    )
    assert "--columns" in forage.refuses("import", db.url("t"), "t")
    forage.run("import", db.url("t"), "t", "--columns", "id")
    assert read_table(forage, "t") == [(1,)]
    assert "--columns" in forage.refuses("verify", db.url("t"), "t")
    forage.run("verify", db.url("t"), "t", "--columns", "id")


@pytest.mark.every_server
def test_a_shard_cannot_be_swapped_under_the_snapshot(forage, db):
    url, names = make_shards(db, databases=1, rows=1000)
    db.sql(f"CREATE TABLE fresh AS SELECT * FROM {names[2]}")
    with watching_scans(db), forage.start("import", url, "t", "--jobs", 1, "--max-rate", 10) as run:
        while not db.sql("SELECT 1 FROM mysql.general_log WHERE command_type = 'Execute'"):
            assert run.poll() is None
            time.sleep(0.05)
        swap = f"USE {db.name}; SET lock_wait_timeout = 1; RENAME TABLE {names[2]} TO old, fresh TO {names[2]}"
        with (
            db.server.connect() as other,
            pytest.raises(pymysql.OperationalError, match="Lock wait"),
        ):
            for statement in swap.split(";"):
                other.cursor().execute(statement)
        run.terminate()


@pytest.mark.every_server
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ADD extra INT", "one more column, 'extra'"),
        ("DROP note", "lacks the column 'note'"),
        ("MODIFY note BLOB", "column 'note' is binary, not string"),
    ],
)
def test_the_odd_shard_is_named_before_any_work(forage, db, change, cause):
    url, names = make_shards(db)
    db.sql(f"ALTER TABLE {names[0]} {change}")
    with watching_scans(db) as scans:
        message = forage.refuses("import", url, "t")
    assert f"shard {names[0]}:" in message and cause in message
    assert scans == [] and forage.json("tables") == []
    assert forage.json("import", url, "t", "--columns", "id")["rows"] == 12


def test_shards_may_differ_where_hive_does_not(forage, db):
    url, names = make_shards(db)
    db.sql(f"ALTER TABLE {names[3]} MODIFY note VARCHAR(50) CHARSET gbk FIRST")
    assert names[3] in forage.run("import", url, "t").stderr
    assert sorted(read_table(forage, "t")) == [(i, "湖") for i in range(12)]


def test_only_a_star_is_a_wildcard(forage, db):
    for number, name in enumerate(["a*", "ab", "a_c", "abc", "a%c", "a!"]):
        db.sql(f"CREATE TABLE `{name}` AS SELECT {number} AS id")
    for name, wanted in {"a%2A": [0], "a_*": [2], "a%25*": [4], "*c": [2, 3, 4], "*!": [5]}.items():
        forage.run("import", db.url(name), "t", "--mode", "overwrite")
        assert ids(forage) == wanted


def test_what_shards_refuse(forage, db):
    url, names = make_shards(db, databases=1)
    assert "no table matches" in forage.refuses("import", url + "x", "t")
    assert "already has a column" in forage.refuses("import", url, "t", "--shard-column", "ID")
    assert "--query" in forage.refuses("import", url, "t", "--query", "SELECT 1", code=2)
    db.sql(
        f"ALTER TABLE {names[2]} MODIFY note TEXT CHARSET gbk; UPDATE {names[2]} SET note = X'A140'"
    )
    assert f"shard {names[2]}, row 1, column note" in forage.refuses("import", url, "t")


@pytest.fixture
def shop(db):
    db.sql(
        """CREATE TABLE Customers (id INT); INSERT INTO Customers VALUES (1), (2);
           CREATE TABLE orders (id INT, day DATE); INSERT INTO orders VALUES (3, '2021-03-15');
           CREATE TABLE tmp_1 (id INT); CREATE VIEW recent AS SELECT id FROM orders"""
    )
    return db


@pytest.mark.every_server
def test_a_whole_database(forage, shop):
    result = forage.run("import", shop.url().removesuffix("/"), "Shop", "--json", "--format", "orc")
    summary = json.loads(result.stdout)
    assert summary["rows"] == 3 and "recent" in result.stderr
    assert {each["table"]: each["rows"] for each in summary["tables"]} == {
        "shop.customers": 2,
        "shop.orders": 1,
        "shop.tmp_1": 0,
    }
    assert ids(forage, "shop.customers") == [1, 2]
    forage.run("import", shop.url(), "shop", "--mode", "overwrite")
    assert ids(forage, "shop.customers") == [1, 2]


def test_choosing_tables(forage, shop):
    forage.run("import", shop.url(), "a", "--exclude-tables", "tmp_*,Customers")
    forage.run("import", shop.url(), "b", "--tables", "recent, C*")
    assert table_names(forage) == ["a.orders", "b.customers", "b.recent"]
    assert "'orders'?" in forage.refuses("import", shop.url(), "c", "--exclude-tables", "order")
    assert "no table is left" in forage.refuses("import", shop.url(), "c", "--exclude-tables", "*")
    assert "names no table" in forage.refuses("import", shop.url(), "c.orders", code=2)
    assert "whole" in forage.refuses("import", shop.url("orders"), "c", "--tables", "x", code=2)


def test_sharded_databases_merge_table_by_table(forage, db):
    url, _ = make_shards(db, tables=2)
    forage.run("import", url.removesuffix("/order_*"), "all_shops")
    assert ids(forage, "all_shops.order_1") == [2, 3, 6, 7]


def test_a_view_over_sharded_databases_doubles_nothing(forage, db):
    url, names = make_shards(db, tables=1)
    whole = f"{db.name}_sum"
    db.sql(
        f"""CREATE DATABASE {whole}; GRANT SELECT ON {whole}.* TO {db.name}@'127.0.0.1';
            CREATE VIEW {whole}.order_0 AS
            SELECT * FROM {names[0]} UNION ALL SELECT * FROM {names[1]}"""
    )
    result = forage.run("import", url.removesuffix("*") + "0", "t")
    assert f"Left out {whole}.order_0" in result.stderr
    forage.run("import", url.removesuffix("/order_*"), "shops")
    assert ids(forage) == ids(forage, "shops.order_0") == [0, 1, 2, 3]


def test_shards_are_read_where_a_rollback_ends_the_session(forage, db):
    url, _ = make_shards(db)
    db.sql("SET GLOBAL completion_type = 'RELEASE'")
    try:
        forage.run("import", url, "t")
    finally:
        db.sql("SET GLOBAL completion_type = DEFAULT")
    assert ids(forage) == list(range(12))


def test_every_table_is_checked_before_rows_move(forage, shop):
    shop.sql("CREATE TABLE `x-y` (id INT); CREATE TABLE customers (id INT)")
    forage.run("import", shop.url("orders"), "shop.orders")
    message = forage.refuses("import", shop.url(), "shop")
    assert "--exclude-tables customers,orders,x-y" in message
    assert table_names(forage) == ["shop.orders"]
    forage.run("import", shop.url(), "shop", "--exclude-tables", "customers,orders,x-y")


def test_a_failure_midway_says_what_remains(forage, shop):
    shop.sql("UPDATE orders SET day = '2021-00-15'")
    flags = ("--mode", "append", "--once", "monday", "-q")
    message = forage.run("import", shop.url(), "shop", *flags, code=3).stderr
    assert "1 of 3 tables" in message and "--tables orders,tmp_1" in message
    assert table_names(forage) == ["shop.customers"]
    assert "table orders" in forage.run("import", shop.url(), "shop", *flags, code=1).stderr
    shop.sql("UPDATE orders SET day = NULL")
    forage.run("import", shop.url(), "shop", *flags)
    assert ids(forage, "shop.customers") == [1, 2] and ids(forage, "shop.orders") == [3]
