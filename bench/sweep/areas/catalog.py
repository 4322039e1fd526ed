"""Many tables, partitions, items of the trash, columns and commits."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from measure import Measurement, run
from programs import mysql_program

from sweep.lab import Case, Lab

REPEATS = 10

# {t} is a new name each time, and {n} a new number. Each runs among 5,000 and 50,000 tables.
AMONG_TABLES = {
    "CREATE and DROP": "CREATE TABLE {t} (a INT); DROP TABLE {t}",
    "ALTER and RENAME": """CREATE TABLE {t} (a INT); ALTER TABLE {t} ADD COLUMNS (b INT);
        ALTER TABLE {t} RENAME TO {t}_new""",
    "DESCRIBE and SHOW": "DESCRIBE FORMATTED seed; SHOW TABLES LIKE 'seed'; SHOW VIEWS; SHOW DATABASES",
    "INSERT, SELECT and TRUNCATE": """INSERT OVERWRITE TABLE seed VALUES (1); SELECT * FROM seed;
        TRUNCATE TABLE seed""",
    "views": "CREATE VIEW {t} AS SELECT * FROM seed; DROP VIEW {t}",
    "fs verbs": "dfs -mkdir /{t}; dfs -touchz /{t}/a; dfs -mv /{t}/a /{t}/b; dfs -rm -r /{t}",
}
AMONG_PARTITIONS = {
    "ADD and DROP PARTITION": """ALTER TABLE parts ADD PARTITION (p=-{n});
        ALTER TABLE parts DROP PARTITION (p=-{n})""",
    "a static INSERT and TRUNCATE": """INSERT INTO parts PARTITION (p=-{n}) VALUES (1);
        TRUNCATE TABLE parts PARTITION (p=-{n})""",
    "a dynamic OVERWRITE": "INSERT OVERWRITE TABLE parts PARTITION (p) VALUES (1, -{n})",
    "SELECT of one partition": "SELECT * FROM parts WHERE p = 0",
}
# {all} lists 1,000 or 10,000 columns, and {typed} gives them types.
WITH_COLUMNS = {
    "CREATE, DESCRIBE and ALTER": """CREATE TABLE {t} ({typed}); DESCRIBE {t};
        ALTER TABLE {t} REPLACE COLUMNS ({typed}, more INT)""",
    "INSERT and SELECT": """CREATE TABLE {t} ({typed}); INSERT INTO {t} (c0) VALUES (1);
        INSERT INTO {t} ({all}) SELECT {all} FROM {t}; SELECT * FROM {t}""",
    "the same on Parquet": """CREATE TABLE {t} ({typed}) STORED AS PARQUET;
        INSERT INTO {t} (c0) VALUES (1); SELECT {all} FROM {t}""",
}
# {url} is a database of 20 or 200 tiny tables.
OF_A_DATABASE = {
    "import": "import {url} {t} -q",
    "overwrite": "import {url} whole --mode overwrite -q",
    "import into Iceberg": "import {url} {t} --format iceberg -q",
    "verify": "verify {url} whole -q",
    "the first copy of a sync": "sync {url} {t} -q",
    "sqoop import-all-tables": "sqoop import-all-tables --connect jdbc:{server} --username root -m 1"
    " --warehouse-dir /{t}",
}
NUMBERS = "WITH RECURSIVE numbers(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers LIMIT ?)"


def fill_catalog(lab: Lab) -> None:
    """Copies one table, one partition and one item of the trash, without a commit for each."""
    count = 5000 * lab.scale
    lab.sql(
        """CREATE TABLE seed (a INT); CREATE TABLE gone (a INT); DROP TABLE gone;
           CREATE TABLE parts (a INT) PARTITIONED BY (p INT); INSERT INTO parts PARTITION (p=0) VALUES (1)"""
    )
    with closing(sqlite3.connect(lab.home / "catalog.db")) as catalog, catalog:
        catalog.execute(
            f"""INSERT INTO tables {NUMBERS} SELECT database, 't' || i, replace(document, 'seed', 't' || i)
                FROM tables, numbers WHERE name = 'seed'""",
            [count],
        )
        catalog.execute(
            f"""INSERT INTO partitions {NUMBERS} SELECT database, table_name, json_array('' || i),
                replace(replace(document, 'p=0', 'p=' || i), '["0"]', json_array('' || i))
                FROM partitions, numbers""",
            [count],
        )
    [item] = lab.warehouse.glob(".forage/*/trash/*")
    for i in range(1, count + 1):
        for folder in (f"t{i}", f"parts/p={i}", item.with_suffix(f".{i}")):
            (lab.warehouse / folder).mkdir()
    shutil.rmtree(item)
    lab.sql("INSERT OVERWRITE TABLE parts PARTITION (p=0) VALUES (1)")  # It indexes the copies.


def repeated(lab: Lab, script: str) -> Measurement:
    lab.once("catalog", partial(fill_catalog, lab))
    names = [lab.new_name() for _ in range(REPEATS)]
    return lab.sql(";".join(script.format(t=t, n="1" + t.removeprefix("made")) for t in names))


def restore(lab: Lab) -> Measurement:
    lab.once("catalog", partial(fill_catalog, lab))
    name = lab.new_name()
    lab.sql(f"CREATE TABLE {name} (a INT); DROP TABLE {name}")
    return lab.forage("restore", name)


def with_columns(lab: Lab, script: str) -> Measurement:
    names = [f"c{i}" for i in range(1000 * lab.scale)]
    typed = ", ".join(f"{name} INT" for name in names)
    return lab.sql(script.format(t=lab.new_name(), all=", ".join(names), typed=typed))


def tiny_database(lab: Lab) -> str:
    name = f"tiny{lab.scale}"
    lab.servers.mysql.sql(
        f"DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name}; USE {name};"
        + "".join(
            f"""CREATE TABLE t{i} (id INT PRIMARY KEY, name VARCHAR(20), at DATETIME);
                INSERT INTO t{i} VALUES (1, 'a', NOW()), (2, 'b', NOW());"""
            for i in range(20 * lab.scale)
        )
    )
    lab.forage("import", f"mysql://root@127.0.0.1:{lab.servers.mysql.port}/{name}", "whole", "-q")
    return name


def of_a_database(lab: Lab, command: str) -> Measurement:
    place = f"127.0.0.1:{lab.servers.mysql.port}/{lab.once('tiny', partial(tiny_database, lab))}"
    urls = {"url": f"mysql://root@{place}", "server": f"mysql://{place}"}
    return lab.forage(*command.format(t=lab.new_name(), **urls).split())


def mysqldump(lab: Lab) -> Measurement:
    server = ["-h127.0.0.1", f"-P{lab.servers.mysql.port}", "-uroot", "--single-transaction"]
    database = lab.once("tiny", partial(tiny_database, lab))
    return run(mysql_program("mysqldump"), *server, database)


def inserts(lab: Lab, run_script: Callable[[str], Measurement], first: str = "") -> Measurement:
    name = lab.new_name()
    rows = "".join(f"INSERT INTO {name} VALUES ({i});" for i in range(50 * lab.scale))
    return run_script(f"{first}CREATE TABLE {name} (a INT); {rows} SELECT sum(a) FROM {name}")


def cases(lab: Lab) -> Iterator[Case]:
    yield Case(
        "single-row INSERTs",
        partial(inserts, lab, lab.sql),
        "DuckDB",
        partial(inserts, lab, lab.duckdb, f"ATTACH '{lab.folder}/peer.db'; USE peer;"),
        same_output=True,
    )
    for name, script in WITH_COLUMNS.items():
        yield Case(f"many columns: {name}", partial(with_columns, lab, script))
    for name, command in OF_A_DATABASE.items():
        work = partial(of_a_database, lab, command)
        yield Case(f"tiny tables: {name}", work, "mysqldump", partial(mysqldump, lab))
    for name, script in (AMONG_TABLES | AMONG_PARTITIONS).items():
        yield Case(f"a large catalog: {name}", partial(repeated, lab, script), is_flat=True)
    yield Case("a large catalog: restore", partial(restore, lab), is_flat=True)
