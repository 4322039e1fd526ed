"""forage copy, and the tables that it and export create."""

import json
import time

import pytest
from conftest import Database
from every_type import create_every_type
from export_support import Target
from kafka_support import stop
from records_support import write

USERS = """CREATE TABLE users (
    id INT UNSIGNED NOT NULL COMMENT '编号', Email VARCHAR(40) COLLATE utf8mb4_general_ci NOT NULL,
    kind ENUM('a', 'it''s') NOT NULL, bio TEXT, at TIMESTAMP(3) NULL,
    PRIMARY KEY (id), UNIQUE KEY by_email (Email), KEY by_bio (bio(8), kind)) COMMENT '用户';
    INSERT INTO users VALUES (1, 'a@x', 'a', 'hi', '2024-01-01'), (2, 'b@x', 'it''s', NULL, NULL)"""


class Pair:
    """Two databases. `old` and `new` run SQL in them."""

    def __init__(self, forage, server):
        self.forage = forage
        self.source = Database(server)
        self.target = Target(forage, Database(server))
        self.target.grant("CREATE, ALTER, DROP, INDEX")

    def old(self, sql):
        self.source.sql(f"USE {self.source.name}")
        return tuple(self.source.sql(sql))

    def new(self, sql):
        self.source.sql(f"USE {self.target.db.name}")
        return tuple(self.source.sql(sql))

    def command(self, table, *flags, to=None):
        return [
            "copy",
            self.source.url(table),
            self.target.url(table if to is None else to),
            *flags,
        ]

    def copy(self, table, *flags, **options):
        return self.forage.json(*self.command(table, *flags, **options))

    def agree(self, table):
        sql = f"SELECT * FROM {table} ORDER BY 1"
        return self.old(sql) == self.new(sql) and len(self.old(sql)) > 0


@pytest.fixture
def pair(forage, mysql_server):
    return Pair(forage, mysql_server)


def definition(run, table):
    columns = [(*row[:4], row[8]) for row in run(f"SHOW FULL COLUMNS FROM {table}")]
    comment = run(f"SHOW TABLE STATUS LIKE '{table}'")[0][17]
    return columns, keys(run, table), comment


def keys(run, table):
    """Whether it allows duplicates, its name, its column and its prefix, for each part."""
    return [(row[1], row[2], row[4], row[7]) for row in run(f"SHOW INDEX FROM {table}")]


@pytest.mark.every_server
@pytest.mark.parametrize("flags", [(), ("--mode=append", "--once=k")])
def test_a_new_table_is_like_its_source(pair, flags):
    pair.old(USERS)
    assert pair.copy("users", *flags)["created"]
    assert definition(pair.new, "users") == definition(pair.old, "users")
    assert pair.agree("users")


@pytest.mark.every_server
def test_every_type_keeps_its_values(pair, either_path):
    pair.old("DO 1")
    create_every_type(pair.source)
    assert pair.copy("every_type")["notes"] == []
    assert definition(pair.new, "every_type") == definition(pair.old, "every_type")
    assert pair.agree("every_type")


def test_an_imported_table_is_exported_like_its_source(forage, pair):
    pair.old(USERS)
    forage.run("import", pair.source.url("users"), "t")
    assert forage.json("export", "t", pair.target.url("users"))["notes"] == []
    assert definition(pair.new, "users") == definition(pair.old, "users")
    assert pair.agree("users")


@pytest.mark.parametrize(
    ("row", "note", "id_column"),
    [
        ("1, 'c@x', 'a'", "no unique key", ("int unsigned", "NO")),
        ("3, NULL, 'a'", "allows NULL", ("int unsigned", "YES")),
        ("-3, 'c@x', 'other'", "plain types", ("bigint", "YES")),
    ],
)
def test_rows_that_have_outgrown_their_source_are_still_exported(
    forage, sql, pair, row, note, id_column
):
    pair.old(USERS)
    forage.run("import", pair.source.url("users"), "t")
    sql(f"INSERT INTO t VALUES ({row}, NULL, NULL)")
    report = forage.json("export", "t", pair.target.url("users"))
    assert report["rows"] == 3 and note in report["notes"][0]
    assert pair.new("SHOW COLUMNS FROM users")[0][1:3] == id_column
    assert pair.new("SHOW TABLES") == (("users",),)


def test_a_recorded_type_is_never_taken_for_sql(forage, sql, pair):
    recorded = json.dumps(["mysql", [["a", "int", "int, added int", "x; y", True]], []])
    sql(f"CREATE TABLE t (a INT) TBLPROPERTIES ('forage.source.definition' = '{recorded}')")
    forage.run("export", "t", pair.target.url("t"))
    assert [row[:2] for row in pair.new("SHOW COLUMNS FROM t")] == [("a", "int")]


def test_zero_dates_cost_only_the_dates_their_not_null(pair):
    pair.old("CREATE TABLE t (id INT PRIMARY KEY, day DATE NOT NULL); INSERT INTO t VALUES (1, 0)")
    assert len(pair.copy("t")["notes"]) == 2
    assert [row[2:4] for row in pair.new("SHOW COLUMNS FROM t")] == [("NO", "PRI"), ("YES", "")]


def test_modes(forage, pair):
    pair.old("CREATE TABLE t (id INT, v INT); INSERT INTO t VALUES (1, 1), (2, 2)")
    pair.copy("t")
    assert "holds rows" in forage.refuses(*pair.command("t"))
    pair.copy("t", "--mode=append", "--where=id = 1")
    assert pair.copy("t", "--replace-where=id = 1", "--where=id = 1")["replaced_rows"] == 2
    assert pair.agree("t")
    pair.old("UPDATE t SET v = 9")
    assert "--replace-where" in forage.refuses(
        *pair.command("t", "--mode=overwrite", "--where=v"), code=2
    )
    pair.copy("t", "--mode=overwrite")
    assert pair.agree("t")

    pair.copy("t", "--key=id", to="keyed")
    pair.old("UPDATE t SET v = 5 WHERE id = 1")
    pair.copy("t", "--key=id", to="keyed")
    assert pair.new("SELECT * FROM keyed") == ((1, 5), (2, 9))


def test_an_incremental_copy_merges_changed_rows(forage, pair):
    pair.old(f"{USERS}; UPDATE users SET at = '2024-01-01'")
    pair.copy("users", "--incremental=at")
    # The deleted row stays in the target, and must not keep the new one out.
    pair.old("""DELETE FROM users WHERE id = 2; UPDATE users SET bio = 'new', at = '2024-02-01';
                INSERT INTO users VALUES (3, 'b@x', 'a', NULL, '2024-02-02')""")
    assert pair.copy("users", "--incremental=at")["rows"] == 2
    assert pair.new("SELECT id, bio FROM users ORDER BY id") == ((1, "new"), (2, None), (3, None))
    assert forage.json("bookmark", pair.target.url("users"))["value"] == "2024-02-01 16:00:00"
    assert "--deletes is not supported" in forage.refuses(
        *pair.command("users", "--incremental=at", "--deletes"), code=2
    )
    assert list(forage.home.glob("**/once/*/*")) == []


def test_an_incremental_copy_notices_what_became_of_its_target(forage, pair):
    pair.old("CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (2)")
    incremental = pair.command("t", "--incremental=id")
    forage.run(*incremental)
    pair.new("DROP TABLE t")
    assert forage.json(*incremental)["rows"] == 2
    pair.new("DELETE FROM t")
    assert "has been emptied" in forage.refuses(*incremental)
    forage.run(*incremental, "--mode=overwrite")

    pair.old("INSERT INTO t VALUES (3)")
    pair.copy("t", "--mode=overwrite")
    assert "has no bookmark" in forage.refuses(*incremental)
    forage.run("bookmark", pair.target.url("t"), "--set=3")
    pair.old("INSERT INTO t VALUES (4)")
    forage.run(*incremental)
    assert pair.agree("t")


def test_shards_become_one_table(pair):
    for shard in ("o_0", "o_1"):
        pair.old(f"CREATE TABLE {shard} (id INT PRIMARY KEY); INSERT INTO {shard} VALUES (1)")
    assert pair.copy("o_*", to="plain")["rows"] == 2
    assert [part[0] for part in keys(pair.new, "plain")] == [1]
    pair.copy("o_*", "--shard-column=shard", to="named")
    assert keys(pair.new, "named") == [(0, "PRIMARY", "id", None), (0, "PRIMARY", "shard", None)]


def test_a_whole_database_is_copied_and_exported(forage, pair):
    pair.old(f"""{USERS}; CREATE TABLE Logs (id INT); INSERT INTO Logs VALUES (1);
                 CREATE TABLE skipped (id INT); CREATE VIEW v AS SELECT 1 AS one""")
    report = pair.copy("", "--exclude-tables=skip*")
    assert (report["rows"], len(report["tables"])) == (3, 2) and "1 view" in report["notes"][0]
    assert pair.agree("users") and pair.agree("Logs")

    pair.new("DROP TABLE Logs")
    assert "nothing was copied" in forage.refuses(*pair.command(""))
    assert pair.new("SHOW TABLES") == (("users",),)

    pair.new("DROP TABLE users")
    forage.run("import", pair.source.url(), "shop")
    assert forage.json("export", "shop", pair.target.url(), "--tables=users,logs")["rows"] == 3
    assert pair.new("SHOW TABLES") == (("logs",), ("users",))
    assert definition(pair.new, "users") == definition(pair.old, "users")


def test_text_takes_the_types_of_its_target(forage, pair):
    pair.new("CREATE TABLE t (version VARCHAR(9), n INT, twice INT AS (2 * n))")
    forage.run("copy", write(forage, "a.csv", "version,n\n1.5,1\n1.25,2\n"), pair.target.url("t"))
    assert pair.new("SELECT * FROM t") == (("1.5", 1, 2), ("1.25", 2, 4))


def test_each_end_has_its_own_options(forage, pair):
    write(forage, "a.csv", "a;b\n1;NA\n")
    flags = ["--delimiter=;", "--null=NA", "--target-delimiter=|", "--target-null=nil"]
    forage.run("copy", "a.csv", "b.csv", *flags)
    assert (forage.folder / "b.csv").read_text().splitlines() == ["a|b", "1|nil"]

    url = pair.target.url("t", password="")
    forage.run("copy", "a.csv", url, "--target-password-file", write(forage, "secret", "s3cret"))
    assert pair.new("SELECT a FROM t") == ((1,),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv mysql://h/d/t --password-file f", "--password-file does not apply to a file"),
        ("a.csv mysql://h/d/t --target-delimiter ;", "--target-delimiter does not apply to MySQL"),
        ("a.csv mysql://h/d", "it names no table"),
        ("mysql://h/d b.csv", "it names no table"),
        ("mysql://h/d/t b.csv --incremental id", "--incremental does not apply to a file"),
        ("kafka://h/t b.csv --follow", "--follow does not apply to a file"),
        ("a.csv kafka://h/t", "kafka:// is not supported"),
        ("hbase://h/t b.csv", "hbase:// is not supported"),
    ],
)
def test_wrong_usage(forage, arguments, message):
    assert message in forage.refuses("copy", *arguments.split(), code=2)


def test_a_follower_keeps_the_last_message_of_each_key(forage, pair, topic):
    topic.send(json.dumps({"id": i % 2, "v": i}) for i in range(4))
    arguments = ["copy", topic.url, pair.target.url("t"), "--key=id"]
    forage.run(*arguments)
    with forage.start(*arguments, "--follow", "--commit-every=100ms", "--json") as follower:
        follower.log = follower.stderr.read
        try:
            topic.send(['{"id": 0, "v": 9}'])
            deadline = time.monotonic() + 60
            while pair.new("SELECT * FROM t ORDER BY id") != ((0, 9), (1, 3)):
                assert time.monotonic() < deadline and follower.poll() is None
                time.sleep(0.05)
            assert stop(follower)["rows"] == 1
        finally:
            follower.kill()


def test_a_pipeline_copies_between_two_connections(forage, pair):
    pair.old(USERS)
    write(forage, "secret", "s3cret")
    write(
        forage,
        "p.yaml",
        f"""name: p
connections:
  old: {pair.source.url()}
  new: {{url: "{pair.target.url(password="")}", password_file: secret}}
steps:
  users:
    copy: {{from: old/users, to: new/users, mode: overwrite}}
""",
    )
    assert "s3cret" not in str(forage.run("run", "p.yaml"))
    assert pair.agree("users")
