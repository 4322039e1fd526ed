"""What an import from InnoDB's files refuses, and how it holds its lock."""

import contextlib
import json
import os
import shutil
import signal
import socket
import threading
import time

import pymysql
import pytest
from conftest import Database
from physical_support import allow_export, compare, export, folder_of
from relay import Relay
from table_reader import read_table

from harness.mysql_server import MysqlServer

PAGE = 16384


@pytest.fixture
def copy(forage, db):
    """An exported table, whose page 4 is the root and page 5 a leaf."""
    db.server.fill_sessions(db.name, 2000, 90)
    return export(db, "t_swmx_sl", forage.folder / "copy")


def tamper(copy, content):
    """Changes the file, and keeps its .cfg from looking older."""
    copy.write_bytes(content)
    copy.with_suffix(".cfg").touch()


def refusal(forage, *arguments, code=1):
    """The last line. The lock may have been announced before it."""
    line = forage.run("import", *arguments, "t", code=code).stderr.splitlines()[-1]
    assert forage.run("tables").stdout.count("default.t") == 0
    assert not forage.leftovers()
    return line


def test_a_copy_needs_its_cfg_or_the_users_word(forage, db, copy):
    note = copy.with_suffix(".cfg")
    old_note = note.read_bytes()
    for change in ("ADD n INT, ALGORITHM = INSTANT", "FORCE"):
        db.sql(f"ALTER TABLE t_swmx_sl {change}")
        export(db, "t_swmx_sl", copy.parent)
        note.write_bytes(old_note)
        assert "written for another table" in refusal(forage, copy)
    note.unlink()
    assert "there is no t_swmx_sl.cfg" in refusal(forage, copy)
    assert forage.json("import", copy, "t", "--assume-consistent")["rows"] == 2000


def test_a_cfg_that_is_older_than_its_file_is_refused(forage, copy):
    def age(seconds):
        moment = copy.stat().st_mtime - seconds
        os.utime(copy.with_suffix(".cfg"), (moment, moment))

    age(5)
    assert "5.0 s older than t_swmx_sl.ibd" in refusal(forage, copy)
    age(0.1)  # As after 'cp t.*', which copies the .cfg first.
    assert forage.json("import", copy, "t")["rows"] == 2000


@pytest.mark.parametrize(
    ("kind", "last"), [("INT", 5), ("TINYINT", 127), ("BIGINT UNSIGNED", 2**63)]
)
def test_a_cfg_from_before_the_last_row_is_refused(forage, db, kind, last):
    db.sql(f"CREATE TABLE a (id {kind} AUTO_INCREMENT PRIMARY KEY); INSERT INTO a VALUES (4)")
    note = export(db, "a", forage.folder / "copy").with_suffix(".cfg")
    old_note = note.read_bytes()
    db.sql(f"INSERT INTO a VALUES ({last})")
    copy = export(db, "a", note.parent)
    assert forage.json("import", copy, "whole")["rows"] == 2
    note.write_bytes(old_note)
    assert f"the row with id = {last} was added after" in refusal(forage, copy)


def test_damage_is_named_with_its_page(forage, copy):
    whole = copy.read_bytes()

    def with_page(number, page):
        return whole[: number * PAGE] + page + whole[(number + 1) * PAGE :]

    for number in (0, 3, 4, 6):
        page = bytearray(whole[number * PAGE : (number + 1) * PAGE])
        page[9000] ^= 1
        tamper(copy, with_page(number, page))
        assert f"{copy}, page {number}: the file is damaged" in refusal(forage, copy)
    for content, message in [
        (with_page(6, bytes(PAGE)), "page 6: the file is damaged"),
        (
            with_page(6, whole[5 * PAGE : 6 * PAGE]),
            "page 6: the file is damaged: this page belongs",
        ),
        (whole[: 7 * PAGE + 100], "page 7: the file is damaged: it ends here"),
        (b"", "not the start of an InnoDB file"),
        (b"id,name\n" * 9000, "not the start of an InnoDB file"),
    ]:
        tamper(copy, content)
        assert message in refusal(forage, copy)
    assert "no such file" in refusal(forage, copy.with_name("other.ibd"))


def test_pages_of_different_moments_are_noticed(forage, db):
    db.sql("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(2000))")
    rows = "INSERT INTO t VALUES " + ", ".join(f"({i}0{{0}}, REPEAT('x', 2000))" for i in range(30))
    db.sql(rows.format(0))
    before = export(db, "t", forage.folder / "copy").read_bytes()
    db.sql(rows.format(1))
    copy = export(db, "t", forage.folder / "copy")
    after = copy.read_bytes()
    tamper(copy, after[: 6 * PAGE] + before[6 * PAGE : 7 * PAGE] + after[7 * PAGE :])
    assert "page 6: the file is damaged: the page and the index disagree" in refusal(forage, copy)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ("ROW_FORMAT = COMPRESSED", "compressed tables"),
        ("ROW_FORMAT = REDUNDANT", "ROW_FORMAT=REDUNDANT"),
        ("COMPRESSION = 'zlib'", "compressed pages"),
    ],
)
def test_other_formats_are_refused_by_name(forage, db, options, name):
    db.sql(f"CREATE TABLE t (id INT) {options}; INSERT INTO t VALUES (1)")
    for source in ([db.url("t"), "--physical"], [export(db, "t", forage.folder / "copy")]):
        message = refusal(forage, *source)
        assert name in message
        assert "use the plain import" in message


def test_an_encrypted_file_is_refused_by_name(forage, copy):
    content = bytearray(copy.read_bytes())
    content[56] |= 0x20
    tamper(copy, content)
    assert "encrypted tables" in refusal(forage, copy)


def test_tables_with_no_file_of_their_own(forage, db):
    db.sql(
        f"""CREATE TABLE m (id INT) ENGINE = MyISAM; CREATE VIEW v AS SELECT * FROM m;
            CREATE TABLESPACE {db.name} ADD DATAFILE '{db.name}.ibd';
            CREATE TABLE s (id INT) TABLESPACE {db.name};
            SET GLOBAL innodb_file_per_table = 0; CREATE TABLE old (id INT);
            SET GLOBAL innodb_file_per_table = 1"""
    )
    for table, name in [("m", "MyISAM tables"), ("v", "views"), ("s", "a shared tablespace")]:
        assert name in refusal(forage, db.url(table), "--physical")
    assert "a shared tablespace" in refusal(forage, db.url("old"), "--physical")
    shared = folder_of(db).with_suffix(".ibd")
    while shared.read_bytes()[24:26] == b"\0\0":  # The first page's type, until it is flushed.
        time.sleep(0.1)
    assert "a shared tablespace" in refusal(forage, shared)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("DATE", "'2020-00-15'"),
        ("DATETIME", "'0000-01-01 03:04:05'"),
        ("TEXT", "CONVERT(X'D800' USING ucs2)"),
        ("TEXT CHARSET gbk", "X'A140'"),
    ],
)
def test_unfit_values_stop_it_as_they_stop_the_plain_import(forage, db, column, value):
    db.sql(f"CREATE TABLE t (c {column}); INSERT INTO t VALUES (NULL), ({value})")
    allow_export(db)
    plain = refusal(forage, db.url("t")).split("row 2, ")[1]
    assert f"t.ibd, page 4, {plain}" in refusal(forage, db.url("t"), "--physical")
    db.sql("INSERT INTO t VALUES (NULL)")  # The lock is gone.


def test_options_that_do_not_apply(forage):
    url = "mysql://nobody@127.0.0.1:1/db/"
    for source in ([url + "t", "--physical"], ["t.ibd"]):
        for flag in ("--query", "--where", "--incremental", "--jobs", "--max-rate", "--encoding"):
            assert f"{flag} does not apply" in forage.refuses(
                "import", *source, "t", flag, "2", code=2
            )
    for arguments, message in [
        ([url, "--physical"], "not shards or a whole database"),
        ([url + "t*", "--physical"], "not shards or a whole database"),
        ([url + "t", "--assume-consistent"], "--assume-consistent does not apply"),
        (["t.csv", "--physical"], "--physical does not apply"),
        (["t.ibd", "--socket", "s"], "--socket does not apply"),
    ]:
        assert message in forage.refuses("import", *arguments, "t", code=2)


def test_the_files_must_be_the_servers_own(forage, db, copy):
    allow_export(db)
    source = [db.url("t_swmx_sl"), "--physical", "--data-dir"]
    other = forage.folder / "other"
    assert "there is no .ibd file" in refusal(forage, *source, other)
    shutil.copytree(copy.parent, other / db.name)
    assert "may not be the server's own" in refusal(forage, *source, other)
    (other / "auto.cnf").write_text("[auto]\nserver-uuid=1\n")
    assert "of another server" in refusal(forage, *source, other)
    (forage.folder / "mounted").symlink_to(folder_of(db).parent)
    assert forage.json("import", *source, "mounted", "t")["rows"] == 2000


def test_the_lock_needs_privileges_and_gives_up_soon(forage, db):
    db.sql(
        """CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);
           CREATE TABLE t (id INT, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
           INSERT INTO t VALUES (1)"""
    )
    assert "needs the RELOAD" in refusal(forage, db.url("t"), "--physical")
    allow_export(db)
    with db.server.connect() as other:
        other.query("BEGIN")
        other.query(f"DELETE FROM {db.name}.parent")
        assert "so forage gave up" in refusal(forage, db.url("t"), "--physical")
        other.rollback()
        other.query(f"FLUSH TABLES {db.name}.t FOR EXPORT")
        assert "so forage gave up" in refusal(forage, db.url("t"), "--physical")
        assert forage.json("import", folder_of(db) / "t.ibd", "exported")["rows"] == 1
        other.query("UNLOCK TABLES")
    assert "a running server has" in refusal(forage, folder_of(db) / "t.ibd", "--assume-consistent")
    assert "Writers to" in forage.run("import", db.url("t"), "t", "--physical").stderr
    assert read_table(forage, "t") == [(1,)]


class PausingRelay(Relay):
    """Holds back the statement with which forage confirms its lock."""

    def __init__(self, server_port):
        self.paused, self.resumed = threading.Event(), threading.Event()
        super().__init__(server_port, 0, drops=False)

    def copy(self, source, target, _limit):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if data.endswith(b"DO 0"):
                    self.paused.set()
                    self.resumed.wait()
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def paused(forage, db, copy):
    """An import that holds the lock, and a function that lets it end and gives its messages."""
    allow_export(db)
    with PausingRelay(db.server.port) as relay:
        url = db.url("t_swmx_sl", port=relay.port)
        with forage.start("import", url, "t", "--physical", "--ssl-mode=DISABLED") as process:

            def finish():
                relay.resumed.set()
                return process.communicate(timeout=60)[1]

            try:
                assert relay.paused.wait(60)
                yield process, finish
            finally:
                process.kill()


def write_a_row(db):
    with db.server.connect() as writer:
        writer.query("SET lock_wait_timeout = 1")
        writer.query(f"INSERT INTO {db.name}.t_swmx_sl () VALUES ()")


def test_writers_wait_and_readers_do_not(db, paused):
    _, finish = paused
    assert db.sql("SELECT COUNT(*) FROM t_swmx_sl") == [(2000,)]
    with pytest.raises(pymysql.OperationalError, match="Lock wait timeout"):
        write_a_row(db)
    assert "Imported 2,000 rows" in finish()
    write_a_row(db)


def test_a_lock_that_is_lost_by_the_end_fails_the_import(forage, db, paused):
    process, finish = paused
    [(session,)] = db.sql(f"SELECT ID FROM information_schema.PROCESSLIST WHERE USER = '{db.name}'")
    db.sql(f"KILL {session}")
    write_a_row(db)
    assert "the export lock was lost" in finish()
    assert process.returncode == 1
    assert not forage.leftovers()
    assert compare(forage, db, "t_swmx_sl")["rows"].total() == 2001


def test_ctrl_c_under_the_lock(forage, paused):
    process, _ = paused
    process.send_signal(signal.SIGINT)
    assert "interrupted; nothing was changed" in process.communicate(timeout=60)[1]
    assert not forage.leftovers()


@pytest.mark.slow
def test_the_server_ends_the_lock_of_a_silent_process(db, paused):
    _, finish = paused
    time.sleep(32)
    write_a_row(db)
    assert "the export lock was lost" in finish()


@pytest.mark.slow
@pytest.mark.parametrize("partitions", ["", "PARTITION BY HASH (p) PARTITIONS 2"])
def test_after_a_crash(forage, tmp_path, partitions):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    options = ["--skip-name-resolve", f"--innodb-directories={elsewhere}"]
    with MysqlServer(tmp_path / "mysql", "8.4", *options) as server:
        db = Database(server)
        allow_export(db)
        db.sql(
            f"""CREATE TABLE far (id INT) DATA DIRECTORY = '{elsewhere}'; INSERT INTO far VALUES (1);
                CREATE TABLE t (p INT, s CHAR(32), KEY (s)) {partitions}; INSERT INTO t VALUES (1, '')"""
        )
        writer = server.connect()
        writer.query("BEGIN")
        for _ in range(18):
            writer.query(f"INSERT INTO {db.name}.t SELECT 1, MD5(RAND()) FROM {db.name}.t")
        db.sql("FLUSH ENGINE LOGS; FLUSH TABLES far FOR EXPORT")
        os.kill(int((server.folder / "mysql.pid").read_text()), signal.SIGKILL)
    with MysqlServer(tmp_path / "mysql", "8.4", *options) as server:
        db.server, db.sql = server, server.sql
        source = [db.url("t"), "t", "--physical", "--json"]
        while (result := forage.run("import", *source, code=None)).returncode != 0:
            assert "rolling back" in result.stderr or "a rollback" in result.stderr
        assert json.loads(result.stdout)["rows"] == 1

        db.sql(f"SELECT * FROM {db.name}.far")
        far = elsewhere / db.name / "far.ibd"
        assert far.with_suffix(".cfg").exists()
        assert "a running server has this file open" in forage.refuses("import", far, "far")
        assert compare(forage, db, "far")["rows"].total() == 1
