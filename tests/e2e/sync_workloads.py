"""Seeded writers for the random test of `forage sync`. They outlast a crash of the server."""

import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pymysql

# MODIFY takes only these, so that no value comes about which the two sides print differently.
PLAIN_TYPES = ["SMALLINT", "INT", "BIGINT", "VARCHAR(30)", "DECIMAL(12,2)"]
TYPES = [
    *PLAIN_TYPES,
    *("TINYINT", "INT UNSIGNED", "BIGINT UNSIGNED", "DOUBLE", "CHAR(8) CHARSET gbk", "TEXT"),
    *("DATE", "DATETIME", "TIMESTAMP NULL", "ENUM('x','y')", "SET('x','y')", "JSON"),
]
NAMES = ["a", "b", "c", "d", "e", "f"]
TABLES = ["t1", "t2", "t3", "t4"]
KEYS = [
    *("id INT PRIMARY KEY", "id VARCHAR(9) PRIMARY KEY", "id INT", "id INT NOT NULL UNIQUE"),
    "id INT, k INT, PRIMARY KEY (k, id)",
]
SESSION_SETTINGS = [
    *["binlog_row_image = FULL"] * 12,
    *("binlog_row_image = MINIMAL", "binlog_row_image = NOBLOB"),
    *("binlog_transaction_compression = ON", "binlog_row_value_options = PARTIAL_JSON"),
]


class Writer:
    """It may try what the server refuses, such as a duplicate key."""

    def __init__(self, live, seed):
        self.live = live
        self.random = random.Random(seed)
        self.connection = None
        self.done = 0

    def sql(self, statements):
        if self.connection is None:
            self.connection = self.live.server.connect()
            self.connection.select_db(self.live.name)
            self.recover()
        with self.connection.cursor() as cursor:
            cursor.execute(statements)
            rows = cursor.fetchall()
            while cursor.nextset():
                pass
            return rows

    def recover(self):
        pass

    def step(self):
        raise NotImplementedError

    def try_step(self):
        try:
            self.step()
            self.done += 1
        except (pymysql.MySQLError, OSError):
            self.disconnect()

    def disconnect(self):
        """That ends its transaction and its settings."""
        if self.connection is not None and self.connection.open:
            self.connection.close()
        self.connection = None

    @contextlib.contextmanager
    def running(self):
        stop = threading.Event()

        def write():
            while not stop.wait(self.random.random() / 25):
                self.try_step()

        with ThreadPoolExecutor() as threads:
            writing = threads.submit(write)
            try:
                yield
            finally:
                stop.set()
        writing.result()


class Ledger(Writer):
    """Changes that the log holds in full, so that no reload can hide one that is lost or doubled.

    The balances add up to the entries, and each change of an account raises its version by one.
    """

    def __init__(self, live, seed):
        super().__init__(live, seed)
        accounts = ", ".join(f"({number}, 0, 0, 0)" for number in range(20))
        self.sql(
            f"""CREATE TABLE accounts (id INT PRIMARY KEY, version INT, tier INT, balance BIGINT);
                CREATE TABLE entries (account INT, amount INT); INSERT INTO accounts VALUES {accounts}"""
        )

    def recover(self):
        if self.sql("XA RECOVER"):
            self.sql(f"XA {self.random.choice(['COMMIT', 'ROLLBACK'])} 'x'")

    def posting(self, account):
        amount = self.random.randrange(1, 4)
        return f"""UPDATE accounts SET version = version + 1, tier = version % 3, balance = balance + {amount}
                   WHERE id = {account}; INSERT INTO entries VALUES ({account}, {amount})"""

    def step(self):
        pick = self.random
        first, second = pick.sample(range(20), 2)
        work = self.posting(first) + pick.choice(
            [
                "",
                f"; {self.posting(second)}",
                f"; SAVEPOINT s; {self.posting(second)}; ROLLBACK TO s",
                f"; DELETE FROM entries WHERE account = {second} AND amount = 1 LIMIT 1"
                f"; INSERT INTO entries SELECT {first}, 1 FROM DUAL WHERE ROW_COUNT() > 0",
            ]
        )
        end = pick.choice(["COMMIT"] * 5 + ["ROLLBACK"])
        if pick.random() < 0.1:
            self.sql(f"XA START 'x'; {work}; XA END 'x'; XA PREPARE 'x'; DO SLEEP(0.02)")
            self.sql(f"XA {end} 'x'")
        else:
            self.sql(f"BEGIN; {work}; {end}")


class Churn(Writer):
    """DML and DDL of every kind. With `is_lossy`, also what makes the ledger's tables reload."""

    def __init__(self, live, seed, is_lossy):
        super().__init__(live, seed)
        self.is_lossy = is_lossy
        self.sql(
            """CREATE TABLE parent (id INT PRIMARY KEY, a INT);
               CREATE TABLE child (id INT PRIMARY KEY, a INT, FOREIGN KEY (a) REFERENCES parent (id) ON DELETE CASCADE);
               CREATE TABLE parts (id INT PRIMARY KEY, a INT) PARTITION BY HASH (id) PARTITIONS 2"""
        )
        for table in TABLES[:3]:
            self.sql(self.creation(table))

    def columns(self, table):
        return self.sql(
            f"""SELECT column_name, data_type FROM information_schema.columns
                WHERE table_schema = DATABASE() AND table_name = '{table}' ORDER BY ordinal_position"""
        )

    def value(self, name, kind):
        pick = self.random
        if name in ("id", "k"):
            return f"'{pick.randrange(60)}'"
        if pick.random() < 0.1:
            return "NULL"
        day = f"2024-{pick.randint(1, 12):02}-01"
        if kind in ("datetime", "timestamp"):
            return f"'{day} 10:00:{pick.randrange(60):02}'"
        if kind in ("varchar", "char", "text"):
            return pick.choice(["''", "'武汉'", "'it''s'", f"'{pick.randrange(99)}'"])
        return {
            "date": f"'{day}'",
            "enum": pick.choice(["'x'", "'y'"]),
            "set": pick.choice(["''", "'y'", "'x,y'"]),
            "json": f"JSON_OBJECT('n', {pick.randrange(99)}, 'list', JSON_ARRAY('武汉', NULL))",
            "decimal": f"{pick.randrange(99)}.25",
            "double": f"{pick.randrange(99)}.5",
        }.get(kind, str(pick.randrange(60)))

    def creation(self, table):
        pick = self.random
        columns = [f"{name} {pick.choice(TYPES)}" for name in pick.sample(NAMES, 2)]
        return f"CREATE TABLE {table} ({pick.choice(KEYS)}, {', '.join(columns)})"

    def change(self):
        pick = self.random
        table = pick.choice([*TABLES, *TABLES, "parent", "child", "parts"])
        columns = self.columns(table) or [("id", "int")]
        rows = [
            "(" + ", ".join(self.value(*column) for column in columns) + ")"
            for _ in range(pick.randint(1, 8))
        ]
        name, kind = pick.choice(columns)
        value = f"JSON_SET({name}, '$.n', 7)" if kind == "json" else self.value(name, kind)
        where = f"WHERE id {pick.choice(['=', '=', '>'])} {self.value('id', '')} LIMIT 5"
        return pick.choice(
            [
                f"INSERT IGNORE INTO {table} VALUES {', '.join(rows)}",
                f"INSERT IGNORE INTO {table} VALUES {', '.join(rows)}",
                f"UPDATE IGNORE {table} SET {name} = {value} {pick.choice([where] * 3 + [''])}",
                f"REPLACE INTO {table} VALUES {rows[0]}",
                f"DELETE FROM {table} {where}",
            ]
        )

    def definition(self):
        pick = self.random
        table, other = pick.sample(TABLES, 2)
        name, second = pick.sample(NAMES, 2)
        alter = f"ALTER TABLE {table}"
        statement = f"DELETE FROM {table} WHERE id = '7'"
        return pick.choice(
            [
                self.creation(table),
                self.creation(other),
                f"CREATE TABLE {table} AS SELECT * FROM {other}",
                f"CREATE TABLE {table} LIKE {other}",
                f"DROP TABLE {table}",
                f"TRUNCATE {table}",
                f"RENAME TABLE {table} TO {other}",
                f"RENAME TABLE {table} TO spare, {other} TO {table}, spare TO {other}",
                f"{alter} ADD {name} {pick.choice(TYPES)} {pick.choice(['', 'FIRST'])}",
                f"{alter} ADD {name} INT DEFAULT 5",
                f"{alter} DROP {name}, ADD {name} INT",
                f"{alter} RENAME COLUMN {name} TO {second}, RENAME COLUMN {second} TO {name}",
                f"{alter} MODIFY {name} {pick.choice(PLAIN_TYPES)} {pick.choice(['', 'FIRST'])}",
                f"{alter} ADD INDEX (id)",
                f"{alter} ADD PRIMARY KEY (id)",
                f"{alter} DROP PRIMARY KEY",
                "ALTER TABLE parts TRUNCATE PARTITION p0",
                *[f"{alter} ADD {name} {pick.choice(TYPES)}", f"{alter} DROP {name}"] * 4,
                *[f"{alter} RENAME COLUMN {name} TO {second}", f"{alter} MODIFY {name} BIGINT"] * 4,
                "FLUSH BINARY LOGS",
                *[
                    f"SET binlog_format = STATEMENT; {statement}; SET binlog_format = ROW",
                    "FLUSH BINARY LOGS; PURGE BINARY LOGS BEFORE NOW()",
                ]
                * self.is_lossy,
            ]
        )

    def step(self):
        pick = self.random
        if pick.random() < 0.1:
            self.sql(self.definition())
            return
        setting = pick.choice(SESSION_SETTINGS)
        changes = "; ".join(self.change() for _ in range(pick.randint(1, 4)))
        end = pick.choice(["COMMIT"] * 9 + ["ROLLBACK"])
        self.sql(f"SET {setting}; BEGIN; {changes}; {end}; SET {setting.split()[0]} = DEFAULT")
