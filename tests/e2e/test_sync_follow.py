"""`forage sync --follow`, beside writers, readers and other commands."""

import contextlib
import itertools
import os
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from live_support import GTIDS, Live, copies, private_server
from pipeline_support import Pipeline
from site_support import eventually

from harness import ROOT

ORDERS = """CREATE TABLE orders (id INT PRIMARY KEY, items INT);
            CREATE TABLE items (order_id INT, line INT, PRIMARY KEY (order_id, line))"""


@contextlib.contextmanager
def writing(live, statements_of):
    """Runs `statements_of(1)`, `statements_of(2)` and so on, until the block ends."""
    stop = threading.Event()
    failures = []

    def write():
        with live.server.connect() as connection, connection.cursor() as cursor:
            cursor.execute(f"USE {live.name}")
            for number in itertools.count(1):
                try:
                    cursor.execute(statements_of(number))
                    while cursor.nextset():
                        pass
                except Exception as error:
                    failures.append(error)
                if failures or stop.wait(0.002):
                    return

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert failures == []


def order_with_items(number):
    return f"""BEGIN; INSERT INTO orders VALUES ({number}, 2); INSERT INTO items VALUES ({number}, 1), ({number}, 2);
               DELETE FROM items WHERE order_id = {number - 50}; DELETE FROM orders WHERE id = {number - 50}; COMMIT"""


def test_a_signal_commits_what_has_arrived(shop):
    shop.sync()
    follower = shop.follow(every="1h")
    eventually(lambda: shop.status()["state"] == "following")
    shop.sql("INSERT INTO refunds VALUES (1); INSERT INTO refunds VALUES (2)")
    assert shop.stop(follower)["inserts"] == 2
    shop.assert_equal("refunds")
    assert shop.status()["state"] == "stopped"


@pytest.mark.slow
def test_a_follower_takes_new_tables_reloads_and_repairs(shop):
    follower = shop.follow()
    shop.await_follower()
    assert "a follower is syncing it already" in shop.refuses()
    assert "a follower is syncing it already" in shop.refuses("--follow")
    assert "other options" in shop.refuses("--catch-up", "--tables", "orders")

    shop.sql(
        """CREATE TABLE later (id INT PRIMARY KEY); INSERT INTO later VALUES (1);
           ALTER TABLE orders ADD rate INT DEFAULT 5; INSERT INTO refunds VALUES (1)"""
    )
    shop.await_follower()
    shop.assert_equal()
    assert "ods.orders: it will be reloaded, as " in shop.log()

    shop.sql("SET sql_log_bin = 0; INSERT INTO later VALUES (2); SET sql_log_bin = 1")
    assert shop.forage.json("verify", shop.url(), "ods", "--repair")["repaired"] == ["later"]
    assert copies(shop.sync("--catch-up", "--reload", "vis*"))["visits"] == 2
    status = shop.forage.json("syncs", "ods")
    assert (status["state"], set(shop.states().values())) == ("following", {"live"})
    assert status["position"] in shop.forage.run("syncs").stdout
    assert copies(shop.stop(follower)) == {"later": 2, "orders": 2, "refunds": 1, "visits": 2}


def test_catching_up_has_the_follower_try_a_failed_table_again(shop):
    shop.sql("CREATE TABLE dates (id INT PRIMARY KEY, day DATE)")
    shop.sql(
        "SET sql_mode = ''; INSERT INTO dates VALUES (1, '2024-02-00'); SET sql_mode = DEFAULT"
    )
    shop.follow()
    eventually(lambda: shop.states().get("dates") == "failed")
    assert "table dates" in shop.refuses("--catch-up")
    shop.sql("UPDATE dates SET day = '2024-02-01'")
    assert copies(shop.sync("--catch-up"))["dates"] == 1
    shop.assert_equal()


@pytest.mark.slow
def test_a_follower_spaces_out_reloads_unless_it_is_asked(live):
    live.sql("CREATE TABLE t (id INT PRIMARY KEY)")
    live.sql("INSERT INTO t VALUES " + ", ".join(f"({number})" for number in range(12)))
    live.sync("--max-rate", "1")
    live.follow("--max-rate", "1m")
    live.sql("ALTER TABLE t ADD rate INT DEFAULT 5")
    eventually(lambda: "ods.t: to spare the source, its reload waits" in live.log())
    assert live.states() == {"t": "waiting"}
    assert copies(live.sync("--catch-up")) == {"t": 2}
    live.assert_equal()


def test_repair_has_the_follower_take_a_table_that_the_log_lacks(shop):
    shop.follow()
    shop.await_follower()
    shop.sql("SET sql_log_bin = 0; CREATE TABLE later SELECT 1 AS id; SET sql_log_bin = 1")
    assert shop.forage.json("verify", shop.url(), "ods", "--repair")["agrees"]
    shop.assert_equal("later")


def test_other_tables_go_on_and_readers_keep_the_old_rows_during_a_reload(shop):
    shop.sql("INSERT INTO visits SELECT a.page, b.n FROM visits a, visits b, visits c, visits d")
    shop.sync()
    old = shop.copy("visits")
    shop.follow("--max-rate", "1")
    shop.sql("ALTER TABLE visits ADD rate INT DEFAULT 5")
    eventually(lambda: shop.states()["visits"] == "reloading")
    shop.sql("INSERT INTO refunds VALUES (1)")
    eventually(lambda: shop.copy("refunds"))
    assert (shop.copy("visits"), shop.states()["visits"]) == (old, "reloading")


@pytest.mark.parametrize("kind", ["iceberg", pytest.param("parquet", marks=pytest.mark.slow)])
def test_a_join_never_sees_an_order_without_its_items(live, kind):
    live.sql(ORDERS)
    check = """SELECT count(*), max(o.id), sum(if(o.items <=> i.lines, 0, 1)) FROM ods.orders o FULL JOIN
               (SELECT order_id, count(*) AS `lines` FROM ods.items GROUP BY order_id) i ON o.id = i.order_id"""
    with writing(live, order_with_items):
        live.sync("--format", kind)
        live.follow(every="50ms")
        moments = set()
        while len(moments) < 10:
            ((orders, newest, torn),) = live.query(check.replace("i.lines", "i.`lines`"))
            assert orders == "0" or torn == "0"
            moments.add(newest)
        assert live.forage.json("verify", live.url(), "ods")["agrees"]
    live.await_follower()
    live.assert_equal()


@pytest.mark.parametrize("image", ["FULL", pytest.param("MINIMAL", marks=pytest.mark.slow)])
def test_a_copy_of_a_busy_table_is_exact(live, image):
    live.sql(
        """CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT);
           INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99)
           SELECT i, 0, 0 FROM n"""
    )

    def transfer(number):
        return f"""SET binlog_row_image = {image}; BEGIN; UPDATE t SET a = a + 1 WHERE id = {number % 100};
                   UPDATE t SET b = b + 1 WHERE id = {number * 7 % 100}; COMMIT"""

    with writing(live, transfer):
        for number in range(3):
            live.forage.run("sync", live.url(), f"ods{number or ''}")
    assert copies(live.sync()) == {"t": 1}
    live.assert_equal()


def test_a_pipeline_step_catches_up_and_serve_keeps_its_follower(shop, serve):
    pipeline = Pipeline(shop.forage)
    pipeline.write(
        f"""
        connections:
          shop: {shop.url()}
        steps:
          live:
            sync: {{from: shop, to: ods, exclude_tables: [visits], follow: true, commit_every: 200ms}}
          proof:
            depends: live
            verify: {{from: shop, to: ods, tables: "*", repair: true}}
          count:
            depends: live
            sql: CREATE TABLE IF NOT EXISTS counts (n BIGINT); INSERT INTO counts SELECT count(*) FROM ods.refunds
        """
    )
    pipeline.run()
    site = serve(None, pipeline.file)

    def follower():
        (status,) = site.json("/api/syncs")
        children = []
        for task in Path(f"/proc/{site.process.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):  # Its thread has just ended.
                children += map(int, (task / "children").read_text().split())
        return status["state"] == "following" and children and children[0]

    first = eventually(follower)
    os.kill(first, signal.SIGKILL)
    shop.sql("INSERT INTO refunds VALUES (1)")
    eventually(lambda: follower() not in (first, False, []))
    pipeline.run()
    assert sorted(shop.query("SELECT n FROM counts")) == [("0",), ("1",)]
    (status,) = site.json("/api/syncs")
    assert [table["name"] for table in status["tables"]] == ["orders", "refunds"]
    assert "the follower has ended, and starts again" in site.log.read_text()
    assert "s3cret" not in site.log.read_text() + str(status)


@pytest.mark.slow
def test_it_follows_a_fail_over_and_refuses_a_replica_that_is_behind(forage):
    with (
        private_server(*GTIDS) as primary,
        private_server(*GTIDS, "--server-id=2") as replica,
        private_server(*GTIDS, "--server-id=3") as laggard,
        contextlib.closing(Live(forage, primary)) as live,
    ):
        for each in (replica, laggard):
            each.sql(
                f"""CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {primary.port},
                    SOURCE_USER = '{live.name}', SOURCE_PASSWORD = 's3cret', SOURCE_AUTO_POSITION = 1,
                    GET_SOURCE_PUBLIC_KEY = 1; START REPLICA"""
            )

        def promote(server):
            ((executed,),) = primary.sql("SELECT @@gtid_executed")
            assert server.sql(f"SELECT WAIT_FOR_EXECUTED_GTID_SET('{executed}', 60)") == [(0,)]
            server.sql(f"STOP REPLICA; RESET REPLICA ALL; USE {live.name}")

        live.sql(ORDERS)
        promote(laggard)
        live.sql(order_with_items(1))
        live.sync()
        live.sql(order_with_items(2))
        promote(replica)
        primary.kill()

        live.server = laggard
        assert "lacks" in live.refuses()

        live.server = replica
        follower = live.follow()
        live.sql(order_with_items(3))
        live.await_follower()
        report = live.stop(follower)
        assert (report["inserts"], copies(report)) == (6, {"items": 1, "orders": 1})
        live.assert_equal()


@pytest.mark.slow
def test_the_example_runs(forage):
    env = os.environ | {"FORAGE": str(forage.program), "EXAMPLE_HOME": str(forage.home)}
    shown = subprocess.check_output([ROOT / "examples/sync/run"], env=env, text=True)
    assert "a gift" in shown
    items = forage.run("sql", "-S", "-e", "SELECT product FROM ods.items ORDER BY product").stdout
    assert items.split() == ["kettle", "tea", "tea"]
    secrets = {"MYSQL_HOST": "127.0.0.1", "MYSQL_PASSWORD": "unused"}
    forage.run("run", ROOT / "examples/sync/pipeline.yaml", "--dry-run", env=secrets)
