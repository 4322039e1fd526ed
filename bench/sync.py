"""A database's binlog into Iceberg: forage beside mysqlbinlog, Debezium and Flink CDC."""

import bisect
import json
import random
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from imports import FORAGE
from measure import Measurement, Work, medians, print_ratios, print_table, run
from programs import mysql_program

from harness import ROOT
from harness.java_server import JAVA_HOME, maven_jars
from harness.mysql_server import MysqlServer

FULL_ROWS = 20_000_000  # The other sizes shrink with the table.
ORDERS = """(id BIGINT PRIMARY KEY, customer INT, status VARCHAR(12), amount DECIMAL(10, 2),
    quantity INT, note VARCHAR(40), created DATETIME, updated DATETIME)"""
# The rows for the numbers n of the table `numbers`, from the id @first on.
NEW_ORDERS = """SELECT @first + n, CRC32(@first + n) % 1000000, ELT(1 + n % 3, 'new', 'paid', 'sent'),
    CRC32(n - @first) % 100000 / 100, 1 + n % 7, LEFT(MD5(@first + n), 8 + n % 16),
    FROM_UNIXTIME(1600000000 + 3 * (@first + n)), FROM_UNIXTIME(1600000900 + 3 * (@first + n))
    FROM fill.numbers"""
NUMBERS = 100_000
FOLLOWED_RATE = 20_000  # Changes a second.
UPDATE = "UPDATE orders SET status = 'changed', amount = amount + 1, updated = NOW() WHERE id IN"
QUERY = "SELECT status, count(*), sum(amount), max(updated) FROM ods.orders GROUP BY status"


@contextmanager
def logging_server(version: str) -> Iterator[MysqlServer]:
    """Its folder keeps the large tables for later runs."""
    options = ["--log-bin=binlog", "--sync-binlog=0", "--innodb-buffer-pool-size=4G"]
    options += ["--innodb-redo-log-capacity=2G", "--default-time-zone=+00:00"]
    with MysqlServer(ROOT / f"build/bench/binlog-{version}", version, *options) as server:
        server.sql(f"""
            CREATE DATABASE IF NOT EXISTS fill; SET cte_max_recursion_depth = {NUMBERS};
            CREATE TABLE IF NOT EXISTS fill.numbers (n INT PRIMARY KEY) WITH RECURSIVE c (n) AS
              (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n + 1 < {NUMBERS}) SELECT n FROM c""")
        yield server
        server.sql("RESET MASTER" if version == "8.0" else "RESET BINARY LOGS AND GTIDS")


@dataclass(frozen=True)
class Logged:
    """Changes that start a file of the binlog."""

    file: str
    changes: int
    new_versions: int  # Inserts and updates.


class Synced:
    """A database, and a home with its copy."""

    def __init__(self, server: MysqlServer, database: str, scratch: Path) -> None:
        self.server, self.database, self.scratch = server, database, scratch
        self.home = scratch / database
        self.forage: list[str | Path] = ["env", f"FORAGE_HOME={self.home}", FORAGE]
        url = f"mysql://root:@127.0.0.1:{server.port}/{database}"
        self.command = [*self.forage, "sync", url, "ods", "--quiet", "--json"]

    def sync(self, changes: int = 0) -> Measurement:
        result = run(*self.command)
        assert json.loads(result.output)["changes"] == changes, result.output
        return result

    def first_copy(self) -> Measurement:
        shutil.rmtree(self.home, ignore_errors=True)
        return self.sync()

    def query(self, text: str) -> Measurement:
        return run(*self.forage, "sql", "-S", "-e", text)

    def repeatable_sync(self, changes: int) -> Work:
        """Each run starts from the home as it is now."""
        saved = self.scratch / "saved"
        shutil.rmtree(saved, ignore_errors=True)
        self.home.rename(saved)

        def work() -> Measurement:
            shutil.rmtree(self.home, ignore_errors=True)
            subprocess.run(["cp", "-a", saved, self.home], check=True)
            subprocess.run(["sync"], check=True)
            return self.sync(changes)

        return work


class Shop(Synced):
    """One table of eight columns."""

    def __init__(self, server: MysqlServer, rows: int, scratch: Path) -> None:
        super().__init__(server, f"shop{rows}", scratch)
        self.rows = rows
        server.sql(f"CREATE DATABASE IF NOT EXISTS {self.database}; USE {self.database}")
        server.sql(f"CREATE TABLE IF NOT EXISTS orders {ORDERS}; SET sql_log_bin = 0")
        self.last_id = int(server.sql("SELECT COALESCE(MAX(id), 0) FROM orders")[0][0])
        while self.last_id < rows:
            server.sql(self.insert(min(NUMBERS, rows - self.last_id)))
        server.sql("SET sql_log_bin = 1; SELECT COUNT(note) FROM orders")  # Warms the caches.
        self.chance = random.Random(self.last_id)

    def insert(self, count: int) -> str:
        first, self.last_id = self.last_id + 1, self.last_id + count
        return f"SET @first = {first}; INSERT INTO orders {NEW_ORDERS} WHERE n < {count};"

    def start_file(self) -> str:
        self.server.sql(f"USE {self.database}; FLUSH BINARY LOGS")
        return str(self.server.sql("SHOW BINARY LOGS")[-1][0])

    def live_ids(self, count: int) -> list[int]:
        """Scattered over the table."""
        found: dict[int, None] = {}
        while len(found) < count:
            tried = self.chance.sample(range(1, self.last_id + 1), min(count - len(found), 5000))
            rows = self.server.sql("SELECT id FROM orders WHERE id IN %s", (tried,))
            found.update(dict.fromkeys(row[0] for row in rows))
        return self.chance.sample(list(found), count)

    def mixed_transactions(self, changes: int, size: int = 1000) -> Iterator[str]:
        """Of up to `size` changes: 50% inserts, 40% updates and 10% deletes."""
        ids = [str(each) for each in self.live_ids(changes // 2)]
        for start in range(0, len(ids), size // 2):
            old = ids[start : start + size // 2]
            deleted, updated = old[: len(old) // 5], old[len(old) // 5 :]
            yield (
                f"BEGIN; {self.insert(len(old))} {UPDATE} ({','.join(updated)});"
                f"DELETE FROM orders WHERE id IN ({','.join(deleted)}); COMMIT"
            )

    def change(self, changes: int) -> Logged:
        file = self.start_file()
        for transaction in self.mixed_transactions(changes):
            self.server.sql(transaction)
        return Logged(file, changes, changes * 9 // 10)

    def change_singly(self, changes: int) -> Logged:
        """60% are updates, and the others inserts."""
        file = self.start_file()
        ids = self.live_ids(changes * 3 // 5)
        for start in range(0, len(ids), 3):
            updates = "".join(f"{UPDATE} ({each});" for each in ids[start : start + 3])
            self.server.sql(updates + self.insert(1) + self.insert(1))
        return Logged(file, changes, changes)

    def mysqlbinlog(self, logged: Logged) -> Measurement:
        program = mysql_program("mysqlbinlog")
        file = self.server.folder / "data" / logged.file
        return run(program, "-v", "--result-file=/dev/null", file)

    def java_peer(self, jars: str, source: str, file: str, count: int) -> Measurement:
        """The time is the peer's own, which leaves out starting the JVM."""
        folder = self.scratch / "peer"
        folder.mkdir()
        opened = [f"--add-opens=java.base/java.{n}=ALL-UNNAMED" for n in ("util", "lang", "nio")]
        java = [str(JAVA_HOME / "bin/java"), *opened, "-Duser.timezone=UTC"]
        java += [f"-Djava.io.tmpdir={folder}", "-cp", f"{maven_jars(jars)}/*"]
        where = [str(self.server.port), self.database, file, "4"]
        result = run(*java, Path(__file__).with_name(source), *where, str(count), folder)
        shutil.rmtree(folder)
        return replace(result, seconds=float(result.output.split()[-1]))

    def debezium(self, logged: Logged) -> Measurement:
        return self.java_peer("debezium", "DebeziumDrain.java", logged.file, logged.changes)

    def flink(self, logged: Logged) -> Measurement:
        return self.java_peer("flink-cdc", "FlinkUpserts.java", logged.file, logged.new_versions)

    def verify(self) -> None:
        totals = "SELECT count(*), sum(id), sum(amount) FROM "
        expected = [str(value) for value in self.server.sql(f"{totals} {self.database}.orders")[0]]
        assert self.query(totals + "ods.orders").output.split()[-3:] == expected


def race(
    shop: Shop,
    title: str,
    logged: Logged,
    peers: Mapping[str, Callable[[Logged], Measurement]],
    rounds: int,
) -> None:
    works: dict[str, Work] = {name: partial(peer, logged) for name, peer in peers.items()}
    works["forage"] = shop.repeatable_sync(logged.changes)
    print_ratios(f"{logged.changes:,} {title} into {shop.rows:,} rows", medians(works, rounds))
    shop.verify()


def few_changes(shop: Shop, rounds: int) -> None:
    works = {
        "the first copy": shop.first_copy,
        "100 changes": lambda: shop.sync(shop.change(100).changes),
    }
    print_ratios(f"A table of {shop.rows:,} rows", medians(works, rounds))


def follow(shop: Shop, seconds: int) -> None:
    """A change counts as visible once a query that shows it has ended."""
    shop.start_file()
    planned = [(text, shop.last_id) for text in shop.mixed_transactions(FOLLOWED_RATE * seconds)]
    committed: list[float] = []

    def write() -> None:
        start = time.perf_counter()
        for number, (text, _) in enumerate(planned):
            time.sleep(max(0, start + number * 1000 / FOLLOWED_RATE - time.perf_counter()))
            shop.server.sql(text)
            committed.append(time.perf_counter())

    last_ids = [last_id for _, last_id in planned]
    newest = f"SELECT max(id) FROM ods.orders WHERE id >= {last_ids[0] - 500}"
    seen: list[float] = []
    command = [*shop.command, "--follow", "--commit-every", "2s"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as follower:
        writer = threading.Thread(target=write)
        writer.start()
        while len(seen) < len(planned) and follower.poll() is None:
            time.sleep(0.3)
            shown = shop.query(newest).output.split()[-1]
            count = bisect.bisect(last_ids, int(shown) if shown.isdigit() else 0)
            seen += [time.perf_counter()] * (count - len(seen))
        writer.join()
        follower.terminate()
    delays = sorted(end - start for start, end in zip(committed, seen, strict=True))
    reached = 1000 * (len(committed) - 1) / (committed[-1] - committed[0])
    shares = [f"{delays[int(share * (len(delays) - 1))]:.2f}" for share in (0.5, 0.99, 1)]
    header = ["changes a second", "median delay in seconds", "99%", "longest"]
    print_table(f"Following for {seconds} s", header, [[f"{reached:,.0f}", *shares]])
    shop.verify()


def aged_query(shop: Shop, commits: int, rounds: int) -> None:
    """Each commit changes as large a share of the table as two seconds of `follow` do."""
    size = 2 * FOLLOWED_RATE * shop.rows // FULL_ROWS
    shop.start_file()
    command = [*shop.command, "--follow", "--commit-rows", str(size)]
    command.remove("--quiet")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as follower:
        assert follower.stderr is not None
        for _ in range(commits):
            shop.server.sql(next(shop.mixed_transactions(size, size)))
            assert b"Committed" in (line := follower.stderr.readline()), line
        follower.terminate()
    fresh = Synced(shop.server, shop.database, shop.scratch / "fresh")
    fresh.first_copy()
    works: dict[str, Work] = {
        "a fresh copy": lambda: fresh.query(QUERY),
        f"after {commits:,} commits": lambda: shop.query(QUERY),
    }
    print_ratios(f"A query of what were {shop.rows:,} rows", medians(works, 3 * rounds))
    shop.verify()


def memory(server: MysqlServer, scale: float, scratch: Path) -> None:
    def measure(tables: int, rows: int, statement: str) -> Measurement:
        server.sql("DROP DATABASE IF EXISTS many; CREATE DATABASE many; USE many; SET @first = 1")
        for table in range(tables):
            server.sql(f"CREATE TABLE t{table} {ORDERS.replace('(40)', '(1000)')}")
        synced = Synced(server, "many", scratch)
        synced.first_copy()
        for table in range(tables):
            server.sql(f"INSERT INTO t{table} {statement}")
        result = synced.sync(tables * rows)
        server.sql("DROP DATABASE many")
        shutil.rmtree(synced.home)
        return result

    each, thousands = int(4000 * scale), int(5000 * scale)
    wide = f"""SELECT a.n * 1000 + b.n, 1, 'new', 1, 1, REPEAT(MD5(a.n * 1000 + b.n), 30), NOW(),
        NOW() FROM fill.numbers a, fill.numbers b WHERE a.n < {thousands} AND b.n < 1000"""
    results = {
        f"500 tables, {each:,} rows each": measure(500, each, f"{NEW_ORDERS} WHERE n < {each}"),
        f"one transaction of {thousands:,} MB": measure(1, thousands * 1000, wide),
    }
    rows = [
        [name, f"{result.seconds:.3g}", f"{(result.peak_bytes or 0) / 1e6:.0f}"]
        for name, result in results.items()
    ]
    print_table("Memory", ["changes", "seconds", "peak MB"], rows)


def catch_up(rows: int, scratch: Path, rounds: int, with_debezium: bool) -> None:
    with logging_server("8.4") as server:
        few_changes(Shop(server, rows // 10, scratch), rounds)
        shop = Shop(server, rows, scratch)
        few_changes(shop, rounds)
        peers = {"mysqlbinlog -v": shop.mysqlbinlog}
        if with_debezium:
            peers["Debezium, with no sink"] = shop.debezium
        race(shop, "changes", shop.change(rows // 20), peers, rounds)
        singles = shop.change_singly(rows * 300_000 // FULL_ROWS)
        race(shop, "one-row transactions", singles, peers, rounds)
        follow(shop, max(5, 60 * rows // FULL_ROWS))


def endure(rows: int, scratch: Path, rounds: int) -> None:
    with logging_server("8.4") as server:
        memory(server, rows / FULL_ROWS, scratch)
        shop = Shop(server, rows // 10, scratch)
        shop.first_copy()
        aged_query(shop, 2000 * rows // FULL_ROWS, rounds)
        server.sql(f"DROP DATABASE {shop.database}")  # It has grown.


def beside_flink(rows: int, scratch: Path) -> None:
    """On MySQL 8.0, since Flink CDC 3.5 fails on 8.4. Flink only writes, into an empty table."""
    with logging_server("8.0") as server:
        shop = Shop(server, rows, scratch)
        shop.first_copy()
        race(shop, "changes", shop.change(rows // 20), {"Flink CDC": shop.flink}, 1)
