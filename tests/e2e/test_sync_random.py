"""Random DML and DDL on a real server, while forage and the server are killed at random."""

import contextlib
import os
import random
import time

import pymysql
import pytest
from live_support import GTIDS, Live, private_server

TYPES = ["SMALLINT", "INT", "BIGINT", "VARCHAR(30)", "DECIMAL(12,2)", "DATETIME", "ENUM('x','y')"]
NAMES = ["a", "b", "c", "d", "e", "f"]
TABLES = ["t1", "t2", "t3", "t4"]
KEYS = ["id INT PRIMARY KEY", "id VARCHAR(9) PRIMARY KEY", "id INT", "id INT NOT NULL UNIQUE"]


class Workload:
    """It may try what the server refuses, such as a duplicate key."""

    def __init__(self, live, seed):
        self.live = live
        self.random = random.Random(seed)
        self.done = 0
        live.sql(
            """CREATE TABLE parent (id INT PRIMARY KEY, a INT);
               CREATE TABLE child (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES parent (id) ON DELETE CASCADE)"""
        )
        for table in TABLES[:3]:
            live.sql(self.creation(table))

    def run(self, statements):
        try:
            self.live.sql(statements)
            self.done += 1
        except pymysql.MySQLError:
            self.live.sql("ROLLBACK; SET binlog_format = ROW")

    def columns(self, table):
        return self.live.sql(
            f"""SELECT column_name, data_type FROM information_schema.columns
                WHERE table_schema = DATABASE() AND table_name = '{table}' ORDER BY ordinal_position"""
        )

    def value(self, name, kind):
        pick = self.random
        if name == "id":
            return f"'{pick.randrange(60)}'"
        if pick.random() < 0.1:
            return "NULL"
        if kind == "datetime":
            return f"'2024-{pick.randint(1, 12):02}-01 10:00:{pick.randrange(60):02}'"
        if kind == "enum":
            return pick.choice(["'x'", "'y'"])
        if kind == "varchar":
            return pick.choice(["''", "'武汉'", "'it''s'", f"'{pick.randrange(99)}'"])
        return f"{pick.randrange(99)}.25" if kind == "decimal" else str(pick.randrange(60))

    def creation(self, table):
        pick = self.random
        columns = [f"{name} {pick.choice(TYPES)}" for name in pick.sample(NAMES, 2)]
        return f"CREATE TABLE {table} ({pick.choice(KEYS)}, {', '.join(columns)})"

    def change(self):
        pick = self.random
        table = pick.choice([*TABLES, *TABLES, "parent", "child"])
        columns = self.columns(table) or [("id", "int")]
        rows = [
            "(" + ", ".join(self.value(*column) for column in columns) + ")"
            for _ in range(pick.randint(1, 8))
        ]
        name, kind = pick.choice(columns)
        where = f"WHERE id {pick.choice(['=', '=', '>'])} {self.value('id', '')} LIMIT 5"
        return pick.choice(
            [
                f"INSERT IGNORE INTO {table} VALUES {', '.join(rows)}",
                f"INSERT IGNORE INTO {table} VALUES {', '.join(rows)}",
                f"UPDATE IGNORE {table} SET {name} = {self.value(name, kind)} {where}",
                f"REPLACE INTO {table} VALUES {rows[0]}",
                f"DELETE FROM {table} {where}",
            ]
        )

    def definition(self):
        pick = self.random
        table, other = pick.sample(TABLES, 2)
        name, second = pick.sample(NAMES, 2)
        alter = f"ALTER TABLE {table}"
        return pick.choice(
            [
                self.creation(table),
                self.creation(other),
                f"CREATE TABLE {table} AS SELECT * FROM {other}",
                f"DROP TABLE {table}",
                f"TRUNCATE {table}",
                f"RENAME TABLE {table} TO {other}",
                f"RENAME TABLE {table} TO spare, {other} TO {table}, spare TO {other}",
                f"{alter} ADD {name} {pick.choice(TYPES)} {pick.choice(['', 'FIRST'])}",
                f"{alter} ADD {name} {pick.choice(TYPES)}",
                f"{alter} ADD {name} INT DEFAULT 5",
                f"{alter} DROP {name}",
                f"{alter} DROP {name}, ADD {name} INT",
                f"{alter} RENAME COLUMN {name} TO {second}",
                f"{alter} RENAME COLUMN {name} TO {second}, RENAME COLUMN {second} TO {name}",
                f"{alter} MODIFY {name} {pick.choice(TYPES[:5])} {pick.choice(['', 'FIRST'])}",
                f"{alter} ADD INDEX (id)",
                f"{alter} ADD PRIMARY KEY (id)",
                f"{alter} DROP PRIMARY KEY",
                f"SET binlog_format = STATEMENT; DELETE FROM {table} WHERE id = '7'; SET binlog_format = ROW",
                *[f"{alter} ADD {name} {pick.choice(TYPES)}", f"{alter} DROP {name}"] * 3,
                *[f"{alter} RENAME COLUMN {name} TO {second}", f"{alter} MODIFY {name} BIGINT"] * 3,
                "FLUSH BINARY LOGS",
            ]
        )

    def step(self):
        pick = self.random
        if pick.random() < 0.1:
            self.run(self.definition())
            return
        image = pick.choice(["FULL"] * 9 + ["MINIMAL"])
        changes = "; ".join(self.change() for _ in range(pick.randint(1, 4)))
        end = pick.choice(["COMMIT"] * 9 + ["ROLLBACK"])
        self.run(f"SET binlog_row_image = {image}; BEGIN; {changes}; {end}")


def survive(forage, seed, rounds, flags, options):
    # With these, a kill of the server loses no transaction that a reader has seen.
    durable = ("--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1")
    pick = random.Random(seed)
    with (
        private_server(*durable, *options) as server,
        contextlib.closing(Live(forage, server)) as live,
    ):
        workload = Workload(live, seed)
        crashes = set(pick.sample(range(1, rounds), 1 + rounds // 20))
        follower = None
        for number in range(rounds):
            follower = follower or live.follow(*flags, every="100ms")
            for _ in range(40):
                workload.step()
                time.sleep(pick.random() / 100)
            assert follower.poll() is None, live.log()
            if number in crashes:
                live.await_follower()  # A follower that cannot make its first connection ends.
                workload.step()
                server.kill()
                server.restart()
                live.sql(f"USE {live.name}")
            elif pick.random() < 0.6:
                follower.kill()
                follower.wait()
                follower = None
            if pick.random() < 0.5:  # Before a reload can hide a change that went wrong.
                live.await_follower() if follower else live.sync(*flags)
                live.assert_equal()
        if follower:
            live.await_follower()
            live.stop(follower)
        live.sync(*flags)
        assert workload.done > rounds * 10
        live.assert_equal()
        assert live.forage.json("verify", live.url(), "ods")["agrees"]
        if "--keep" in flags:
            for (table,) in live.sql("SHOW TABLES"):
                names = ", ".join(name for name, _ in workload.columns(table))
                versions = f"SELECT {names} FROM ods.{table}_history WHERE closed_by IS NULL"
                assert sorted(live.query(versions)) == live.copy(table, names), table
        for sign in (
            "another command",
            "rolled back",
            "the copy lacks",
            "out of step",
            "only some",
        ):
            assert sign not in live.log()


def test_every_value_is_equal_after_a_short_workload(forage):
    survive(forage, 1, 4, (), ())


@pytest.mark.slow
@pytest.mark.parametrize("seed", map(int, os.environ.get("SEEDS", "2 3 4 5").split()))
def test_every_value_is_equal_after_a_long_workload(forage, seed):
    flags = [(), ("--keep", "history,changes"), ("--format", "parquet"), ("--jobs", "2")][seed % 4]
    survive(forage, seed, 40, flags, GTIDS if seed % 3 else ())
