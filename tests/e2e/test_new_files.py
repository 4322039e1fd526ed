"""--new-files and --file-column, and files that lie on a cluster."""

import os
import shutil

import pytest
from records_support import write

from harness.hdfs import Hdfs
from harness.s3 import S3Server

TAKE = ("import", "in", "t", "--new-files")


class Inbox:
    def __init__(self, forage, sql):
        self.forage, self.sql = forage, sql
        self.folder = forage.folder / "in"
        self.folder.mkdir()

    def put(self, name, *ids):
        write(self.forage, f"in/{name}", "id,note\n" + "".join(f"{n},x\n" for n in ids))

    def take(self, *flags):
        return self.forage.json(*TAKE, *flags)["rows"]

    def ids(self, table="t"):
        return [int(n) for n in self.sql.lines(f"SELECT id FROM {table} ORDER BY id")]


@pytest.fixture
def inbox(forage, sql):
    return Inbox(forage, sql)


def test_each_file_is_taken_once(forage, inbox):
    assert "No new files for default.t." in forage.run(*TAKE).stderr
    assert "no file" in forage.refuses("import", "inn/*.csv", "t", "--new-files")
    inbox.put("a.csv", 1, 2)
    inbox.put("b.csv")
    inbox.put("c.csv.tmp", 4)
    assert inbox.take() == 2
    assert "No new files for default.t." in forage.run(*TAKE).stderr

    inbox.put("b.csv", 3)
    (inbox.folder / "c.csv.tmp").rename(inbox.folder / "c.csv")
    (inbox.folder / "a.csv").touch()
    report = forage.json("import", "*.csv", "t", "--new-files", cwd=inbox.folder)
    assert (report["new_files"], inbox.ids()) == (2, [1, 2, 3, 4])

    (inbox.folder / "a.csv").unlink()
    assert inbox.take() == 0
    inbox.put("a.csv", 1, 2)
    assert inbox.take() == 0
    paths = [f"file:{inbox.folder / name}.csv" for name in "abc"]
    assert forage.run("bookmark", "t").stdout.splitlines()[0] == f"{paths[0]}\t16"
    assert [file["path"] for file in forage.json("bookmark", "t")["files"]] == paths


def test_a_name_that_is_not_text_is_remembered(inbox):
    (inbox.folder / os.fsdecode(b"\xff\t\n.csv")).write_text("id\n1\n")
    assert [inbox.take("--file-column", "file") for _ in range(2)] == [1, 0]


def test_a_failed_run_remembers_nothing(forage, inbox):
    inbox.put("a.csv", 1)
    inbox.take()
    inbox.put("b.csv", 2)
    inbox.put("c.csv", "x", 3)
    assert "c.csv" in forage.refuses(*TAKE)
    assert [inbox.take("--rejects", "bad") for _ in range(2)] == [2, 0]
    assert inbox.sql("SELECT count(*) FROM bad") == "1\n"


def test_a_changed_or_moved_file_needs_a_decision(forage, inbox):
    inbox.put("a.csv", 1)
    inbox.take()
    path = inbox.folder / "a.csv"
    before = path.stat()
    inbox.put("a.csv", 2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "a.csv: it has changed since default.t took it" in forage.refuses(*TAKE)
    assert "Skipped 1 file" in forage.run(*TAKE, "--changed-files", "skip").stderr
    assert (inbox.take(), inbox.ids()) == (0, [1])

    inbox.put("a.csv", 1, 3)
    inbox.take("--changed-files", "take", "--key", "id")
    assert (inbox.take(), inbox.ids()) == (0, [1, 3])

    shutil.copy2(path, inbox.folder / "copy.csv")
    assert inbox.take() == 2
    path.rename(inbox.folder / "b.csv")
    assert "a.csv, moved since" in forage.refuses(*TAKE)
    assert [inbox.take("--changed-files", "skip"), inbox.take()] == [0, 0]


def test_the_list_follows_its_table(forage, inbox, sql):
    inbox.put("a.csv", 1)
    inbox.take()
    sql("INSERT OVERWRITE TABLE t SELECT id + 10, note FROM t; ALTER TABLE t RENAME TO u")
    assert forage.json("import", "in", "u", "--new-files")["rows"] == 0
    sql("ALTER TABLE u RENAME TO t; DROP TABLE t")
    forage.run("restore", "t")
    assert (inbox.take(), inbox.ids()) == (0, [11])

    inbox.put("b.csv", 2)
    assert (inbox.take("--mode", "overwrite"), inbox.ids()) == (2, [1, 2])
    forage.run("restore", "t")
    assert (inbox.take(), inbox.ids()) == (1, [2, 11])

    inbox.put("c.csv", 2)
    inbox.take("--key", "id")
    forage.run("restore", "t")
    assert (inbox.take(), inbox.ids()) == (1, [2, 2, 11])

    for statement in ["TRUNCATE TABLE t", "DROP TABLE t"]:
        sql(statement)
        assert inbox.take() == 3
    sql("INSERT OVERWRITE TABLE t SELECT * FROM t WHERE id < 0")
    assert inbox.take() == 0


def test_rows_that_the_list_does_not_explain_stop_the_import(forage, inbox):
    inbox.put("a.csv", 1)
    forage.run("import", "in", "t")
    assert "has no list of the files" in forage.refuses(*TAKE)
    assert inbox.take("--force") == 1
    for file in (forage.warehouse / "t").glob("0*"):
        file.unlink()
    assert "another program has emptied it" in forage.refuses(*TAKE)
    assert inbox.take("--mode", "overwrite") == 1


def test_what_cannot_be_remembered_is_refused(forage, inbox):
    assert "pipe" in forage.refuses("import", "-", "t", "--new-files", code=2, input="id\n1\n")
    assert "earlier files" in forage.refuses(*TAKE, "--replace-where", "id > 0", code=2)
    assert "--new-files" in forage.refuses("copy", "in", "all.csv", "--new-files", code=2)


def test_a_copy_remembers_its_files(forage, inbox, db, target):
    db.sql("CREATE TABLE t (id INT, note TEXT, file TEXT)")
    target.grant("CREATE, DROP")
    command = ("copy", "in", target.url("t"), "--new-files", "--file-column", "file")
    inbox.put("a.csv", 1)
    assert [forage.json(*command)["rows"] for _ in range(2)] == [1, 0]
    inbox.put("b.csv", 2)
    forage.run(*command)
    assert [tuple(row) for row in db.sql("SELECT file FROM t ORDER BY id")] == [
        ("a.csv",),
        ("b.csv",),
    ]
    assert len(forage.json("bookmark", target.url("t"))["files"]) == 2
    assert forage.json(*command, "--mode", "overwrite")["rows"] == 2


def test_the_name_of_a_file_can_be_a_column(forage, inbox, sql):
    inbox.put("a.csv", 1)
    inbox.put("more/b.csv", 2)
    for table, source in enumerate(["in", "in/*/*.csv", inbox.folder / "more/b.csv"]):
        forage.run("import", source, f"t{table}", "--file-column", "File", "--partition-by", "file")
    names = [sql.lines(f"SELECT file FROM t{table} ORDER BY id") for table in range(3)]
    assert names == [["a.csv", "more/b.csv"], ["more/b.csv"], ["b.csv"]]
    forage.run("verify", "./in", "t0", "--file-column", "file")
    write(forage, "bare.csv", "3,x\n")
    flags = ("--no-header", "--mode", "append", "--file-column", "file")
    forage.run("import", "bare.csv", "t2", *flags)
    assert sql("SELECT * FROM t2 WHERE id = 3") == "3\tx\tbare.csv\n"
    assert "already gives" in forage.refuses("import", "in", "u", "--file-column", "note")


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Hdfs, S3Server])
def test_files_are_read_from_a_cluster(forage, inbox, sql, kind, tmp_path):
    with kind(tmp_path / "server") as server:
        forage.env |= getattr(server, "env", {})
        on_cluster = {"FORAGE_FILESYSTEM": server.url(), "FORAGE_HOME": str(tmp_path / "other")}
        root, mark, options = server.url().partition("?")

        def url(path):
            return f"{root.rstrip('/')}/{path}{mark}{options}"

        def upload(name, *ids):
            inbox.put("a.csv", *ids)
            forage.run("fs", "-mkdir", "-p", os.path.dirname(name), env=on_cluster)
            forage.run("fs", "-put", "-f", "in/a.csv", name, env=on_cluster)

        upload("/in/dt=1/a b.csv", 1)
        upload("/in/dt=2/湖.csv", 2)
        upload("/in/dt=2/b.csv._COPYING_", 9)
        forage.run("import", url("in/dt=?/*.csv"), "globbed", "--file-column", "file")
        assert sql.lines("SELECT id, dt, file FROM globbed ORDER BY id") == [
            "1\t1\tdt=1/a b.csv",
            "2\t2\tdt=2/湖.csv",
        ]
        assert "no file" in forage.refuses("import", url("out/*.csv"), "t")

        command = ("import", url("in"), "t", "--new-files")
        assert [forage.json(*command)["rows"] for _ in range(2)] == [2, 0]
        upload("/in/dt=3/a.csv", 3)
        assert forage.json(*command)["rows"] == 1
        forage.run("verify", url("in"), "t")

        own = ("import", f"{root.rstrip('/')}/in", "t", "--new-files")
        assert [forage.json(*own, env=on_cluster)["rows"] for _ in range(2)] == [3, 0]
        upload("/in/dt=3/a.csv", 4)
        assert "has changed" in forage.refuses(*command)
