"""Everything that forage 0.2.0 stored goes on. tests/stored/record.py made the home."""

import json
import sqlite3
import tarfile
import time

import pytest
from conftest import Forage

from harness import ROOT
from harness.kafka import Topic

PIPELINE = """name: p
steps:
  first: {sql: "CREATE TABLE made AS SELECT 1 AS a"}
  second: {depends: [first], shell: "test -e mended"}
"""


def fill_source(server):
    """Returns the URL of the database."""
    server.sql(
        """DROP DATABASE IF EXISTS stored_shop; CREATE DATABASE stored_shop; USE stored_shop;
           CREATE USER IF NOT EXISTS stored_reader@'127.0.0.1';
           GRANT SELECT ON stored_shop.* TO stored_reader@'127.0.0.1';
           CREATE TABLE logs (id INT, line TEXT); INSERT INTO logs VALUES (1, 'a'), (3, 'c');
           CREATE TABLE users (id INT PRIMARY KEY, at DATETIME);
           INSERT INTO users VALUES (1, '2024-01-01'), (2, '2024-01-02')"""
    )
    return f"mysql://stored_reader@127.0.0.1:{server.port}/stored_shop"


def sqoop_job(url):
    connect = "jdbc:" + url.replace("stored_reader@", "")
    return f"""sqoop job --create nightly -- import --connect {connect} --username stored_reader
        --table logs --target-dir /logs -m 1 --incremental append --check-column id""".split()


def offsets_identity(forage):
    [file] = forage.home.rglob("offsets-*")
    return json.loads(file.read_text())["topics"]["stored_clicks"]["identity"]


def replace_in_files(folder, replacements):
    for file in folder.rglob("*"):
        if file.is_file():
            content = file.read_bytes()
            for old, new in replacements.items():
                content = content.replace(old.encode(), new.encode())
            file.write_bytes(content)


@pytest.fixture
def open_home(forage):
    def unpack(**values):
        with tarfile.open(ROOT / "tests/stored/0.2.0.tar.gz") as tar:
            tar.extractall(forage.folder, filter="data")
        values["FOLDER"] = str(forage.folder)
        replace_in_files(forage.home, {f"@{name}@": value for name, value in values.items()})
        for dump in forage.home.rglob("*.dump"):
            with sqlite3.connect(dump.with_suffix(".db")) as database:
                database.executescript(dump.read_text())
        # An item of the trash is named by the time at which it expires.
        [item] = forage.warehouse.glob(".forage/*/trash/*")
        item.rename(item.with_stem(str(int(time.time()) + 3600)))

    return unpack


@pytest.fixture
def url(open_home, mysql_server):
    open_home(MYSQL=f"127.0.0.1:{mysql_server.port}")
    return fill_source(mysql_server)


def test_bookmarks(forage, sql, url, mysql_server):
    mysql_server.sql("INSERT INTO logs VALUES (2, 'late'), (4, 'd')")
    assert forage.json("import", f"{url}/logs", "logs", "--incremental", "id")["rows"] == 2
    assert sql.lines("SELECT id FROM logs ORDER BY id") == ["1", "2", "3", "4"]

    mysql_server.sql("UPDATE users SET at = '2024-02-01' WHERE id = 1")
    report = forage.json("import", f"{url}/users", "users", "--incremental", "at", "--key", "id")
    assert (report["rows"], report["replaced"]) == (1, 1)


def test_once_keys(forage, url):
    command = ["import", f"{url}/logs", "daily", "--mode", "append", "--once"]
    assert forage.json(*command, "day 1")["skipped"]
    assert forage.json(*command, "day 2")["rows"] == 2


def test_a_sqoop_job(forage, url, mysql_server):
    mysql_server.sql("INSERT INTO logs VALUES (4, 'd')")
    forage.run("sqoop", "job", "--exec", "nightly")
    assert forage.run("fs", "-cat", "/logs/part*").stdout == "1,a\n3,c\n4,d\n"


def test_offsets(forage, sql, open_home, kafka_broker):
    topic = Topic(kafka_broker.address, "stored_clicks")
    topic.send(json.dumps({"id": i}) for i in (1, 2, 3))
    (forage.folder / "other").mkdir()
    other = Forage(forage.folder / "other")
    other.run("import", topic.url, "t")
    open_home(TOPIC=offsets_identity(other))
    assert forage.json("import", topic.url, "clicks")["rows"] == 1
    assert sql.lines("SELECT id FROM clicks ORDER BY id") == ["1", "2", "3"]


def test_the_trash(forage, sql, open_home):
    open_home()
    forage.run("restore", "dropped")
    assert sql.lines("SELECT a FROM dropped") == ["7"]


def test_a_failed_run(forage, open_home):
    """Its first step would fail if it ran again."""
    open_home()
    (forage.folder / "p.yaml").write_text(PIPELINE)
    (forage.folder / "mended").touch()
    forage.run("run", "p.yaml", "--resume")
