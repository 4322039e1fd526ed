"""Sqoop's command line, its small tools, and --explain."""

import pytest
from sqoop_support import PEOPLE_TEXT, run_explained, sqoop_fixture  # noqa: F401


def test_spellings_and_tuning(sqoop):
    flags = """-Dmapreduce.job.queuename=q -D mapreduce.output.basename=rows -libjars a.jar -jt x
               -table people --m 1 -m 2 --target-dir=/d --outdir o --bindir b --class-name C
               --package-name p --mapreduce-job-name n --fetch-size -1 --verbose --skip-dist-cache
               --temporary-rootdir /t --hive-home h --connection-manager M --inline-lob-limit 0
               --hive-overwrite --direct -- --default-character-set=utf8"""
    log = sqoop("import", flags).stderr
    assert sqoop.stored("/d")["rows-m-00000"].decode() == PEOPLE_TEXT
    assert "the first counts" in log
    assert "--hive-overwrite has no effect without --hive-import" in log


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--table t --tabel x", "did you mean '--table'"),
        ("--table --direct", "--table has no value"),
        ("--table t -ps3cret", "Unrecognized argument"),
        ("--table t -m many", "not a count"),
        ("--table t --export-dir /d", "Unrecognized argument: --export-dir"),
        ("--table t --hbase-table h", "--column-family"),
        ("--table t --as-avrodatafile --hive-import", "put a table STORED AS AVRO on it"),
        ("--table t --as-avrodatafile --compression-codec lz4", "not supported for Avro"),
        ("--table t --password-alias a", "--password-file"),
        ("--table t --password-file f", "cannot be used together"),
        ("--table t --compression-codec rar", "codec rar"),
        ("--table t -- --where=x", "--where after '--'"),
        ("--table t --target-dir /a --warehouse-dir /b", "cannot be used together"),
        ("--table t --append --delete-target-dir", "cannot be used together"),
        ("--table t --split-by a --autoreset-to-one-mapper", "cannot be used together"),
        ("--table t --hive-import --append", "--hive-import appends"),
        ("--table t --hive-import --hcatalog-table h", "cannot be used together"),
        ("--table t --hive-import --create-hive-table --as-parquetfile", "cannot be used together"),
        ("--table t --external-table-dir /d", "needs --hive-import"),
        (
            "--table t --hive-import --hive-overwrite --incremental append --check-column c",
            "new rows",
        ),
        ("--table t --hive-import --incremental lastmodified --check-column c", "lastmodified"),
        ("--query SELECT -m 1 --target-dir /d", "$CONDITIONS"),
        ("--query $CONDITIONS -m 1", "needs --target-dir"),
        ("--query $CONDITIONS --target-dir /d", "needs --split-by"),
        ("--query $CONDITIONS -m 1 --target-dir /d --hive-import", "needs --hive-table"),
        ("--query $CONDITIONS -m 1 --target-dir /d --where x", "move the condition into the query"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_opened(forage, mysql_server, words, message):
    url = f"jdbc:mysql://127.0.0.1:{mysql_server.port}/none"
    login = ["--connect", url, "--password", "s3cret"]
    error = forage.run("sqoop", "import", *login, *words.split(), code=1).stderr
    assert message in error
    assert "s3cret" not in error
    assert not forage.warehouse.exists()


def test_help(forage):
    assert "import-all-tables" in forage.run("sqoop", "help").stdout
    assert "--update-key" in forage.run("sqoop", "export", "--help").stdout
    assert forage.run("sqoop", "version").stdout.startswith("Sqoop 1.4.7\n")
    assert "did you mean 'import'" in forage.run("sqoop", "imprt", code=1).stderr


def test_options_files(sqoop, forage):
    (forage.folder / "login").write_text("# The tool\nimport\n\n" + "\n".join(sqoop.login))
    rest = "\ufeff--query\r\n  SELECT id \\\r\nFROM people WHERE $CONDITIONS\r\n"
    (forage.folder / "rest").write_text(rest + "--lines-terminated-by\r\n' '\r\n")
    words = ["--options-file", "login", "-m", "1", "--options-file", "rest", "--target-dir", "/d"]
    sqoop.plain(*words)
    assert sqoop.text("/d") == "1 2 3 "
    (forage.folder / "rest").write_text("--password\n's3cret\n")
    assert "rest, argument 2" in sqoop.plain(*words, code=1).stderr


def test_passwords(sqoop, db, forage):
    def tables(*words, url=sqoop.url, **options):
        return sqoop.plain(
            "list-tables", "--connect", url, "--username", db.name, *words, **options
        )

    sqoop.put("/user/etl/.pw", "s3cret\n")
    (forage.folder / "jdbc").write_text("# Signing in\npassword : s3cret\n")
    for result in (
        tables("--password-file", ".pw"),
        tables("--password-file", f"file://{sqoop.files}/user/etl/.pw"),
        tables("-P", input="s3cret\n"),
        tables("--connection-param-file", "jdbc"),
        tables(url=sqoop.url + "?useSSL=true&password=s3cret"),
    ):
        assert result.stdout == "people\n"
    assert "Access denied" in tables(code=1).stderr
    assert "file://" in tables("--password-file", forage.folder / "jdbc", code=1).stderr


@pytest.mark.every_server
def test_eval_and_lists(sqoop, db):
    assert sqoop("eval", "-e", "SELECT * FROM people WHERE id <> 2").stdout == (
        f"{'-' * 51}\n"
        "| id          | name                 | born       | \n"
        f"{'-' * 51}\n"
        "| 1           | Ann                  | 1990-01-02 | \n"
        "| 3           | (null)               | (null)     | \n"
        f"{'-' * 51}\n"
    )
    assert "3 row(s) updated." in sqoop("eval", "-e", "UPDATE people SET name = 'Ann'").stderr
    assert "too long" in sqoop.refuses("eval", "-e", "UPDATE people SET name = REPEAT('x', 21)")
    script = "DELETE FROM people WHERE id = @n; CREATE VIEW v AS SELECT 1"
    assert "syntax" in sqoop.refuses("eval", "-e", script)
    sqoop.parameters = "?allowMultiQueries=true&sessionVariables=sql_mode='',@n=3"
    assert "nothing" in sqoop.refuses("eval", "-e", "DELETE FROM people; DELETE FROM nothing")
    sqoop("eval", "--query", script)
    assert db.sql("SELECT id, name FROM people") == [(1, "Ann"), (2, "Ann")]
    assert sqoop("list-tables").stdout == "people\nv\n"
    assert db.name in sqoop("list-databases").stdout.splitlines()


def test_session_parameters_reach_the_import(sqoop):
    sqoop.parameters = "?sessionVariables=time_zone='%2B01:00'&netTimeoutForStreamingResults=77"
    query = "SELECT @@time_zone, @@net_write_timeout FROM DUAL WHERE $CONDITIONS"
    assert sqoop.imported("--query", query) == "+01:00,77\n"


@pytest.mark.parametrize(
    "words",
    [
        ["--hive-import", "--hive-table", "t", "--where", "name <> 'it''s $HOME'"],
        ["--hive-import", "--hive-table", "t", "--hive-overwrite", "--columns", "id, born"]
        + ["--hive-partition-key", "dt", "--hive-partition-value", "a b"],
        ["--hive-import", "--hive-table", "t", "--incremental", "append"]
        + ["--check-column", "id", "--last-value", "1"],
        ["--hcatalog-table", "t", "--create-hcatalog-table"],
    ],
)
def test_an_explained_import_gives_the_same_rows(sqoop, words):
    explained = sqoop("import", "--table people --explain", *words)
    assert explained.stdout.splitlines()[-1].startswith("forage import mysql://")
    assert sqoop.hive("SHOW TABLES") == []
    run_explained(sqoop, explained)
    native = sqoop.hive("SELECT * FROM t ORDER BY id; DROP TABLE t")
    sqoop("import", "--table people", *words)
    assert sqoop.hive("SELECT * FROM t ORDER BY id") == native != []


def test_an_explained_folder_names_the_difference(sqoop, db):
    explained = sqoop("import", "--table people --target-dir /raw/my-rows --explain")
    assert "# Differs: it writes a table" in explained.stdout
    run_explained(sqoop, explained)
    assert sqoop.hive("SELECT COUNT(*) FROM my_rows") == ["3"]
    sqoop("import", "--table people --target-dir /in -m 1")
    db.sql("CREATE TABLE copy LIKE people")
    flags = "--table copy --export-dir /in --columns id,name,born --explain"
    run_explained(sqoop, sqoop("export", flags))
    assert db.sql("SELECT * FROM copy") == db.sql("SELECT * FROM people")


@pytest.mark.parametrize(
    "flags",
    [
        "--export-dir /user/hive/warehouse/t",
        "--export-dir /user/hive/warehouse/t/name=a --columns id",
        "--hcatalog-table t --update-key id --update-mode allowinsert",
    ],
)
def test_an_explained_export_gives_the_same_rows(sqoop, db, flags):
    sqoop.hive(
        """CREATE TABLE t (id INT) PARTITIONED BY (name STRING);
           INSERT INTO t PARTITION (name) VALUES (1, 'a'), (2, 'b')"""
    )
    db.sql("CREATE TABLE copy (id INT PRIMARY KEY, name TEXT)")
    explained = sqoop("export", f"--table copy {flags} --explain")
    assert db.sql("SELECT * FROM copy") == []
    run_explained(sqoop, explained)
    native = db.sql("SELECT * FROM copy")
    db.sql("DELETE FROM copy")
    sqoop("export", f"--table copy {flags}")
    assert db.sql("SELECT * FROM copy") == native != []


def test_paths_lie_on_the_file_system_that_is_named(sqoop, forage):
    flags = "--table people -m 1 --target-dir out -fs"
    assert "another host" in sqoop.refuses("import", flags, "hdfs://elsewhere.invalid")
    sqoop("import", flags, "file:///")
    assert (forage.folder / "out/part-m-00000").read_text() == PEOPLE_TEXT
