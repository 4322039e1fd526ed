"""A reader holds up no commit, and reads the files that its tables had when it began."""

import os
import resource
import shutil
import threading
import time

import pytest
from snapshot_support import FOLDER, IMPATIENT, create, overwrite, rows_of, stalled, start_and_kill
from sql_support import write

LAST_FILE = FOLDER + "/p=9/000000_0"


def statement(text):
    return ("sql", "-e", text)


def kept_for_readers(forage):
    """With the trash emptied, all that is left is what readers have left."""
    forage.run("restore", "--purge")
    return [
        *forage.leftovers(),
        *forage.warehouse.glob(".forage/*/trash/*"),
        *forage.warehouse.glob(".forage/*/locks/readers/*"),
        *forage.home.glob("spill/*"),
    ]


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))


CHANGES = {
    "append": [statement("INSERT INTO t PARTITION (p) " + rows_of("b", partitions=13))],
    "overwrite": [statement(overwrite("b")), statement(overwrite("c"))],
    "compact": [statement("INSERT INTO t PARTITION (p) " + rows_of("b")), ("compact", "t")],
    "truncate": [statement("TRUNCATE TABLE t; " + overwrite("b"))],
    "drop": [statement("DROP TABLE t PURGE; " + create("b"))],
    "rename": [statement(f"ALTER TABLE t RENAME TO u; {create('b')}; DROP TABLE u PURGE")],
    "restore": [statement(overwrite("b")), ("restore", "t"), statement("DROP TABLE t PURGE")],
    "purge": [statement(overwrite("b")), ("restore", "--purge"), ("fs", "-expunge", "-immediate")],
    "load": [statement(f"CREATE TABLE u (s STRING); LOAD DATA INPATH '{LAST_FILE}' INTO TABLE u")]
    + [statement("DROP TABLE u PURGE")],
    "fs -rm": [
        ("fs", "-rm", "-r", FOLDER),
        ("restore", FOLDER),
        ("fs", "-rm", "-skipTrash", LAST_FILE),
    ],
    "fs -mv": [("fs", "-mv", LAST_FILE, "/x"), ("fs", "-put", "-f", "new", "/x")]
    + [("fs", "-put", "new", LAST_FILE)],
    "fs -put": [("fs", "-put", "-f", "new", LAST_FILE)],
    "fs -appendToFile": [("fs", "-appendToFile", "new", LAST_FILE)],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_stalled_query_reads_what_it_began_with(sql, forage, change):
    sql(create("a"))
    write(forage.folder / "new", "1\1new\n")
    with stalled(forage):
        for command in CHANGES[change]:
            forage.run(*command, env=IMPATIENT)
    assert kept_for_readers(forage) == []


def test_fs_changes_a_file_alike_while_it_is_read(sql, forage):
    sql(create("a"))
    write(forage.folder / "new", "1\1new\n")
    with stalled(forage):
        forage.run("fs", "-put", "-f", "new", LAST_FILE)
        forage.run("fs", "-chmod", "600", LAST_FILE)
        forage.run("fs", "-appendToFile", "new", LAST_FILE)
        assert forage.run("fs", "-ls", LAST_FILE).stdout.startswith("-rw-------")
        forage.run("fs", "-mv", LAST_FILE, LAST_FILE + "_moved")
        assert sql("SELECT s FROM t WHERE p = 9") == "new\nnew\n"
        assert forage.json("restore") == []
    assert [file.name for file in (sql.warehouse / "t/p=9").iterdir()] == ["000000_0_moved"]


@pytest.mark.parametrize(
    ("stored_as", "options"),
    [("PARQUET", {}), ("PARQUET", {"preexec_fn": few_descriptors}), ("ORC", {})],
    ids=["parquet by descriptors", "parquet by links", "orc"],
)
def test_columnar_files_stay_with_no_trash(sql, forage, stored_as, options):
    forage.env["FORAGE_TRASH_HOURS"] = "0"
    sql(create("a", stored_as))
    plan = forage.run(*statement("EXPLAIN SELECT * FROM t"), **options).stdout
    assert ("DuckDB's Parquet reader" in plan) == (stored_as == "PARQUET")
    with stalled(forage, **options):
        assert bool(list(forage.home.glob("spill/*/file-*"))) == bool(options)
        forage.run(*statement(overwrite("b")), env=IMPATIENT)
        assert sql("SELECT DISTINCT substr(s, 1, 1) FROM t") == "b\n"
    assert not list(forage.warehouse.glob(".forage/*/trash/*"))
    assert kept_for_readers(forage) == []


@pytest.mark.parametrize(
    "command",
    [
        ("fs", "-cat", FOLDER + "/*/*"),
        ("fs", "-getmerge", FOLDER + "/p=*", "/dev/stdout"),
        ("sql", "-S", "-e", "SELECT * FROM window"),
        ("sql", "-S", "-e", "SELECT * FROM v"),
    ],
    ids=lambda command: " ".join(command),
)
def test_other_readers_keep_their_files_too(sql, forage, command):
    link = forage.folder / "link"
    link.symlink_to(sql.warehouse / "t")
    sql(f"""{create("a")}; CREATE VIEW v AS SELECT * FROM t;
            CREATE EXTERNAL TABLE `window` (id INT, s STRING) LOCATION 'file://{link}'""")
    command = [word.replace("window", "`window`") for word in command]
    with stalled(forage, *command):
        forage.run(*statement(overwrite("b")), env=IMPATIENT | {"FORAGE_TRASH_HOURS": "0"})
    assert kept_for_readers(forage) == []


@pytest.mark.slow
@pytest.mark.parametrize("front", ["export", "sqoop"])
def test_an_export_that_waits_for_mysql_keeps_its_files(sql, forage, target, front):
    wide = "SELECT id, repeat(s, 40), p FROM ({}) r"  # More than an export reads ahead.
    sql(
        f"{create('a', rows=1)}; INSERT OVERWRITE TABLE t PARTITION (p) {wide.format(rows_of('a'))}"
    )
    target.sql("CREATE TABLE t (id INT, s TEXT, p INT)")
    db = target.db
    jdbc = f"jdbc:mysql://127.0.0.1:{db.server.port}/{db.name}"
    login = ("--connect", jdbc, "--username", db.name, "--password", "s3cret")
    command = {
        "export": ("export", "t", target.url("t")),
        "sqoop": ("sqoop", "export", *login, "--table", "t", "--export-dir", FOLDER),
    }[front]
    with db.server.connect() as other, other.cursor() as cursor:
        cursor.execute(f"BEGIN; SELECT * FROM {db.name}.t FOR UPDATE")
        cursor.nextset()
        export = forage.start(*command)
        while export.poll() is None and not list(forage.warehouse.rglob("*.reads.*")):
            time.sleep(0.01)
        forage.run(*statement(overwrite("b")), env=IMPATIENT | {"FORAGE_TRASH_HOURS": "0"})
        assert export.poll() is None
    assert export.wait() == 0, export.stderr.read()
    assert target.sql("SELECT left(s, 1), count(*) FROM t GROUP BY 1") == [("a", 180_000)]
    assert kept_for_readers(forage) == []


def test_a_killed_query_leaves_nothing_for_good(sql, forage):
    sql(create("a"))
    start_and_kill(forage, lambda: sql("DROP TABLE t PURGE"))
    assert list(forage.warehouse.glob(".forage/*/trash/*/0/p=9/000000_0"))
    sql("CREATE TABLE other (id INT)")
    assert not list(forage.warehouse.rglob("000000_0"))
    assert not list(forage.warehouse.glob(".forage/*/locks/readers/*"))


def test_a_query_whose_old_files_are_removed_by_hand_fails(sql, forage):
    sql(create("a"))
    with forage.start("sql", "-S", "-e", "SELECT * FROM t") as query:
        query.stdout.readline()
        sql(overwrite("b"))
        shutil.rmtree(next(forage.warehouse.glob(".forage/*/trash")))
        assert "b" not in query.stdout.read()
        assert query.wait() == 1 and "cannot open" in query.stderr.read()


@pytest.mark.parametrize("stored_as", ["TEXTFILE", "PARQUET"])
def test_queries_amid_commits_each_see_one_commit(sql, forage, stored_as):
    forage.env["FORAGE_TRASH_HOURS"] = "0"
    shape = {"partitions": 40, "rows": 400}
    sql(create("a", stored_as, **shape))
    query = "SELECT count(*), count(DISTINCT substr(x.s, 1, 1)) FROM t x JOIN t y ON x.s = y.s;"
    answers = []
    with sql.start("-S", "-e", ";".join(overwrite(c, **shape) for c in "bcdefghijk")) as writer:

        def ask():
            while writer.poll() is None:
                result = sql.command("-S", "-e", query * 3)
                answers.append(result.stdout + result.stderr)

        readers = [threading.Thread(target=ask) for _ in range(2)]
        for reader in readers:
            reader.start()
        for reader in readers:
            reader.join()
    assert writer.returncode == 0 and set(answers) == {"400\t1\n" * 3}
    assert kept_for_readers(forage) == []


def test_the_readers_folder_is_as_open_as_the_locks(sql, forage):
    sql("CREATE TABLE t (id INT)")
    locks = next(forage.warehouse.glob(".forage/*/locks"))
    locks.chmod(0o777)
    forage.run(*statement("SELECT * FROM t"), preexec_fn=lambda: os.umask(0o077))
    assert (locks / "readers").stat().st_mode & 0o777 == 0o777
