"""Sqoop's incremental imports, merges and saved jobs."""

import os
import pty
import stat

import pyarrow.parquet as pq
import pytest
from sqoop_support import last_value, sqoop_fixture  # noqa: F401

APPEND = "--table people --columns id -m 1 --target-dir /d --incremental append --check-column id"
CHANGES = "--table t -m 1 --target-dir /d --incremental lastmodified --check-column seen"
CHANGED = """CREATE TABLE t (id INT PRIMARY KEY, v TEXT, seen DATETIME);
             INSERT INTO t VALUES (2, 'a', '2020-01-01'), (10, 'b', '2020-01-02')"""
RECORD = "-Dsqoop.metastore.client.record.password=true"


def create(sqoop, flags, *words, generic=(RECORD,), **options):
    command = ["import", *sqoop.login, *flags.split(), *words]
    return sqoop.plain("job", *generic, "--create", "j", "--", *command, **options)


def run(sqoop, *words, **options):
    return sqoop.plain("job", "--exec", "j", *words, **options)


def test_append_has_sqoops_bounds(sqoop, db):
    assert last_value(sqoop("import", APPEND, "--last-value", "1")) == "3"
    assert sqoop.stored("/d") == {"part-m-00000": b"2\n3\n"}
    assert last_value(sqoop("import", APPEND, "--last-value", "3")) == "3"
    assert last_value(sqoop("import", APPEND, "--last-value", "9")) == "9"
    db.sql("INSERT INTO people (id) VALUES (4)")
    assert last_value(sqoop("import", APPEND, "--last-value", "3")) == "4"
    assert sqoop.stored("/d") == {"part-m-00000": b"2\n3\n", "part-m-00001": b"4\n"}
    assert "not a number" in sqoop.refuses("import", APPEND, "--last-value", "1 OR 1")
    assert "of type string" in sqoop.refuses("import", APPEND.removesuffix("id"), "name")
    flags = "-m 1 --target-dir /q --incremental append --check-column born --merge-key id --query"
    query = "SELECT id, born FROM people WHERE $CONDITIONS"
    assert "`born` IS NOT NULL" in sqoop.refuses("import", flags, query)
    result = sqoop("import", flags, f"{query} AND born IS NOT NULL")
    assert (last_value(result), sqoop.text("/q")) == ("1990-01-02", "1,1990-01-02\n")
    assert "--merge-key has no effect" in result.stderr


def test_lastmodified_appends_or_merges(sqoop, db):
    db.sql(CHANGED)
    assert last_value(sqoop("import", CHANGES)).endswith(".0")
    db.sql("UPDATE t SET v = 'c', seen = '2020-01-03' WHERE id = 2")
    db.sql("INSERT INTO t VALUES (3, 'future', '2999-01-01')")
    since = ["--last-value", "2020-01-03 00:00:00.0"]
    assert "--merge-key" in sqoop.refuses("import", CHANGES, *since)
    sqoop("import", CHANGES, *since, "--merge-key", "id")
    assert sqoop.stored("/d") == {
        "_SUCCESS": b"",
        "part-r-00000": b"10,b,2020-01-02 00:00:00.0\n2,c,2020-01-03 00:00:00.0\n",
    }
    sqoop("import", CHANGES, *since, "--append")
    assert sqoop.stored("/d")["part-m-00001"] == b"2,c,2020-01-03 00:00:00.0\n"
    assert "a unique key" in sqoop.refuses("import", CHANGES, *since, "--merge-key", "id")
    db.sql("UPDATE t SET v = NULL")
    assert "is NULL" in sqoop.refuses("import", CHANGES, *since, "--merge-key", "v")


def test_merge_tool(sqoop, db):
    flags = r"--table people --fields-terminated-by \t --columns name,id --target-dir"
    sqoop("import", flags, "/old", "--where", "id < 3")
    db.sql("UPDATE people SET name = 'new'")
    sqoop("import", flags, "/new", "--where", "id > 1")
    merge = ["merge", "--new-data", "/new", "--onto", "/old", "--merge-key", "id"]
    merge += ["--jar-file", "x.jar", "--target-dir"]
    sqoop.plain(*merge, "/a", "--class-name", "people")
    assert sqoop.stored("/a") == {"_SUCCESS": b"", "part-r-00000": b"Ann\t1\nnew\t2\nnew\t3\n"}
    assert "codegen" in sqoop.plain(*merge, "/b", "--class-name", "Foo", code=1).stderr
    sqoop("codegen", flags.removesuffix("--target-dir"), "--class-name", "Foo")
    sqoop.plain(*merge, "/b", "--class-name", "Foo")
    assert sqoop.stored("/b") == sqoop.stored("/a")


def test_a_jobs_life(sqoop, db):
    create(sqoop, APPEND, "--last-value", "1")
    assert "already exists" in create(sqoop, APPEND, code=1).stderr
    assert sqoop.plain("job", "--list").stdout == "Available jobs:\n  j\n"
    assert stat.S_IMODE((sqoop.forage.home / "sqoop/jobs/j.json").stat().st_mode) == 0o600
    run(sqoop)
    run(sqoop)
    db.sql("INSERT INTO people (id) VALUES (5)")
    run(sqoop, "--", "--null-non-string", "5", code=1)
    run(sqoop)
    db.sql("INSERT INTO people (id) VALUES (4)")  # As a late commit would.
    assert "Retrieved 1 records." in run(sqoop).stderr
    assert list(sqoop.stored("/d").values()) == [b"2\n3\n", b"5\n", b"4\n"]
    shown = sqoop.plain("job", "--show", "j").stdout
    assert shown.startswith("Job: j\nTool: import\n")
    assert "\nincremental.last.value = 5\n" in shown
    run(sqoop, "--", "--last-value", "4", "--target-dir", "/again")
    assert sqoop.text("/again") == "5\n"
    sqoop.plain("job", "--delete", "j")
    assert "missing job" in run(sqoop, code=1).stderr
    create(sqoop, APPEND)
    assert "Retrieved 5 records." in run(sqoop).stderr


def test_a_job_into_hive(sqoop, db):
    create(sqoop, "--table people --hive-import --incremental append --check-column id")
    run(sqoop)
    db.sql("INSERT INTO people (id) VALUES (4)")
    run(sqoop)
    run(sqoop)
    assert sqoop.hive("SELECT id FROM people ORDER BY id") == ["1", "2", "3", "4"]


@pytest.mark.parametrize("layout", ["--as-textfile", "--as-parquetfile"])
def test_a_job_that_merges(sqoop, db, layout):
    db.sql(CHANGED)
    create(sqoop, f"{CHANGES} --merge-key id {layout} --last-value 2020-01-01")
    run(sqoop)
    db.sql("UPDATE t SET v = 'c', seen = '2020-01-03' WHERE id = 2")
    run(sqoop)
    run(sqoop)
    if layout == "--as-textfile":
        assert [line[:4] for line in sqoop.text("/d").splitlines()] == ["10,b", "2,c,"]
    else:
        assert pq.read_table(sqoop.files / "d")["v"].to_pylist() == ["b", "c"]


def test_a_password_is_recorded_only_on_request(sqoop, forage):
    create(sqoop, APPEND, generic=())
    assert not any(b"s3cret" in f.read_bytes() for f in forage.home.rglob("*") if f.is_file())
    assert "no terminal" in run(sqoop, code=1).stderr
    run(sqoop, env={"MYSQL_PWD": "s3cret"})
    run(sqoop, "--", "--password", "s3cret")
    keyboard, terminal = pty.openpty()
    with forage.start("sqoop", "job", "--exec", "j", stdin=terminal) as process:
        assert process.stderr.read(16) == "Enter password: "
        os.write(keyboard, b"s3cret\n")
        assert process.wait(60) == 0
    os.close(keyboard)
    os.close(terminal)

    sqoop.plain("job", "--delete", "j")
    (forage.folder / "sqoop-site.xml").write_text(
        """<configuration><property><name>sqoop.metastore.client.record.password</name>
           <value>true</value></property></configuration>"""
    )
    create(sqoop, APPEND, generic=(), env={"SQOOP_CONF_DIR": str(forage.folder)})
    run(sqoop)
