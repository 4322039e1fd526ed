"""Transactional tables in every state, as a real Hive 3 writes them. Run as a program, it records
them in tests/stored/acid.tar.gz, with the rows that Hive reads from them."""

import contextlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from metastore_support import Hive, Long

from harness import ROOT
from harness.hive_server import HiveMetastore, HiveServer

RECORDED = ROOT / "tests/stored/acid.tar.gz"
TRANSACTIONS = {
    "hive.support.concurrency": "true",
    "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
    "hive.exec.dynamic.partition.mode": "nonstrict",
    "hive.auto.convert.join": "false",
    "hive.stats.column.autogather": "false",
    "hive.exec.counters.pull.interval": "50",
    "hive.server2.enable.doAs": "false",
}
FULL = "STORED AS ORC TBLPROPERTIES ('transactional'='true')"
INSERT_ONLY = "TBLPROPERTIES ('transactional'='true', 'transactional_properties'='insert_only')"
COLUMNS = {
    "changed": "(id INT, name STRING, seen TIMESTAMP, tags ARRAY<STRING>, price DECIMAL(6,2))",
    "converted": "(id INT, name STRING)",
    "minor": "(id INT, name STRING)",
    "major": "(id INT, name STRING)",
    "overwritten": "(id BIGINT, name STRING, added INT)",
    "streamed": "(id INT)",
    "appended": "(id INT, name STRING)",
    "appended_parquet": "(id INT, name STRING)",
}


@contextlib.contextmanager
def hive_with_transactions(folder):
    """Its compactor runs, but not its cleaner, so compacted folders stay beside their sources."""
    compactor = {
        "hive.compactor.worker.threads": "1",
        "hadoop.tmp.dir": str(folder / "hadoop"),
        "mapreduce.jobtracker.staging.root.dir": str(folder / "staging"),
        "mapreduce.client.completion.pollinterval": "100",
    }
    metastore = HiveMetastore(folder / "metastore", "3.1", TRANSACTIONS | compactor)
    metastore.make_transaction_tables()
    with metastore, HiveServer(folder / "hive", metastore, TRANSACTIONS) as server:
        yield metastore, server


def begin_write(hive, table):
    """Opens a transaction, and gives it the table's next write id. Returns both ids."""
    (transaction,) = map(Long, hive.call("open_txns", {1: 1, 2: "them", 3: "localhost"})[1])
    answer = hive.call("allocate_table_write_ids", {1: hive.name, 2: table, 3: [transaction]})
    return transaction, answer[1][0][2]


def end_write(hive, transaction, outcome):
    if outcome != "open":
        hive.call(f"{outcome}_txn", {1: transaction})


def compact(run, hive, table, kind):
    # The compactor needs the table of statistics, which Derby gets only when they are asked for.
    run(f"DESCRIBE FORMATTED {table} id; ALTER TABLE {table} COMPACT '{kind}'")
    while True:
        entries = hive.call("show_compact", {1: 0})[1]
        states = {entry[5] for entry in entries if entry[1] == hive.name}
        assert "failed" not in states
        if not states & {"initiated", "working"}:
            return
        time.sleep(0.5)


def write_changed(run):
    row = "SELECT {0}, '行{0}', timestamp '2021-0{0}-01 12:00:00.5', array('a', NULL), {0}.5, {1}"
    rows = " UNION ALL ".join(row.format(number, number % 2) for number in range(1, 7))
    run(
        f"""CREATE TABLE changed {COLUMNS["changed"]} PARTITIONED BY (p INT)
              CLUSTERED BY (id) INTO 2 BUCKETS {FULL};
            INSERT INTO changed PARTITION (p) {rows};
            UPDATE changed SET name = 'new' WHERE id < 3;
            MERGE INTO changed USING (SELECT explode(array(1, 3, 7)) k) s ON id = k
              WHEN MATCHED AND k = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET price = 0
              WHEN NOT MATCHED THEN INSERT VALUES (k, NULL, NULL, array('b'), 7, 2)"""
    )


def write_converted(run, hive):
    """A row of a file from before the conversion is known by the count of the rows before it."""
    run(
        f"""CREATE TABLE converted {COLUMNS["converted"]} STORED AS ORC;
            INSERT INTO converted VALUES (1, 'a'), (2, 'b');
            INSERT INTO converted VALUES (3, 'c'), (4, 'd'), (5, 'e')"""
    )
    folder, loaded = hive.folder / "converted", hive.server.folder / "loaded" / hive.name
    loaded.mkdir(parents=True)
    for target in (loaded / "x", loaded / "y", folder / "000000_0_copy_10", folder / "000001_0"):
        shutil.copy(folder / "000000_0", target)
    (folder / "000000_0_copy_1").rename(folder / "000000_0_copy_2")
    run(
        f"""ALTER TABLE converted SET TBLPROPERTIES ('transactional'='true');
            LOAD DATA LOCAL INPATH '{loaded}' INTO TABLE converted;
            DELETE FROM converted WHERE id IN (1, 4)"""
    )


def write_compacted(run, hive):
    for kind in ("minor", "major"):
        run(
            f"""CREATE TABLE {kind} {COLUMNS[kind]} {FULL};
                INSERT INTO {kind} VALUES (1, 'a'), (2, 'b'), (3, 'c');
                UPDATE {kind} SET name = 'new' WHERE id = 1"""
        )
        compact(run, hive, kind, kind)
        run(f"DELETE FROM {kind} WHERE id = 2")


def write_overwritten(run):
    run(
        f"""CREATE TABLE overwritten (id INT, name STRING) {FULL};
            INSERT INTO overwritten VALUES (1, 'a');
            INSERT OVERWRITE TABLE overwritten VALUES (2, 'b');
            ALTER TABLE overwritten REPLACE COLUMNS {COLUMNS["overwritten"]};
            INSERT INTO overwritten VALUES (3, 'c', 30)"""
    )


def write_streamed(run, hive, write_events):
    """Returns how its writes ended. Each that did not commit would add a row or delete one."""
    run(f"CREATE TABLE streamed (id INT) {FULL}; INSERT INTO streamed VALUES (1), (2), (3)")
    outcomes = ["commit", "abort", "open", "abort", "open"]
    transactions = [begin_write(hive, "streamed")[0] for _ in outcomes]
    write_events(ROOT / "scripts/harness/AcidEvents.java", str(hive.folder / "streamed"))
    for transaction, outcome in zip(transactions, outcomes, strict=True):
        end_write(hive, transaction, outcome)
    return ["commit", *outcomes]


def write_appended(run, hive):
    run(
        f"""CREATE TABLE appended_parquet {COLUMNS["appended"]} STORED AS PARQUET {INSERT_ONLY};
            INSERT INTO appended_parquet VALUES (1, 'a');
            INSERT OVERWRITE TABLE appended_parquet VALUES (2, 'b');
            INSERT INTO appended_parquet SELECT 3, 'c' UNION ALL SELECT 4, 'd';
            CREATE TABLE appended {COLUMNS["appended"]} {INSERT_ONLY};
            INSERT OVERWRITE TABLE appended VALUES (1, 'a')"""
    )
    folders = {"delta_{0:07}_{0:07}_0000": ["abort", "open", "commit"], "base_{:07}": ["abort"]}
    for name, outcomes in folders.items():
        for outcome in outcomes:
            transaction, write = begin_write(hive, "appended")
            folder = hive.folder / "appended" / name.format(write)
            folder.mkdir()
            (folder / "000000_0").write_text(f"{write}\1{outcome}\n")
            end_write(hive, transaction, outcome)
    return ["commit", *(outcome for outcomes in folders.values() for outcome in outcomes)]


def write_tables(run, hive, write_events):
    """`run` sends a script to Hive, and returns its lines. Returns each table's rows as Hive reads
    them, and how its writes ended, from the first on."""
    write_changed(run)
    write_converted(run, hive)
    write_compacted(run, hive)
    write_overwritten(run)
    outcomes = {"appended": write_appended(run, hive)}
    outcomes["streamed"] = write_streamed(run, hive, write_events)
    return {
        table: {
            "rows": sorted(run(f"SELECT * FROM {table}")),
            "writes": outcomes.get(table, ["commit"] * 3),
        }
        for table in COLUMNS
    }


def record(metastore, server, home):
    hive = Hive(metastore)

    def run(script):
        settings = {"HOME": home, "CATALOG": metastore.url, "ENGINE": f"{server.url}/{hive.name}"}
        env = {f"FORAGE_{name}": str(value) for name, value in settings.items()}
        command = [ROOT / "build/forage", "sql", "-S", "-e", script]
        return subprocess.check_output(command, env=env, text=True).splitlines()

    def without_owner(entry):
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        return None if entry.name.endswith(".crc") else entry

    tables = write_tables(run, hive, server.run_program)
    (hive.folder / "tables.json").write_text(json.dumps(tables, indent=1, ensure_ascii=False))
    with tarfile.open(RECORDED, "w:gz") as archive:
        archive.add(hive.folder, ".", filter=without_owner)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, hive_with_transactions(Path(scratch)) as servers:
        sys.exit(record(*servers, Path(scratch) / "home"))
