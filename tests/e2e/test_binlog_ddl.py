"""Which statements a sync follows, and which make it reload a table."""

import subprocess
import time

import pytest
from binlog_support import VERSION, Source, on, server_with_binlog

from harness import ROOT

pytestmark = pytest.mark.every_server

T = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1)"
U = "CREATE TABLE u (id INT PRIMARY KEY, v INT); INSERT INTO u VALUES (5, 5)"
STATEMENTS = "binlog_format = STATEMENT"


def start_iceberg(source, statements):
    """Only Iceberg's tables take new columns without a reload."""
    source.sql(statements)
    source.copies = {table["name"]: 1 for table in source.sync()["tables"]}


def test_a_truncation_empties_the_copy(source):
    source.start(f"{T}; {U}")
    source.follows("INSERT INTO t VALUES (2, 2); TRUNCATE /* u */ `t`; INSERT INTO t VALUES (3, 3)")
    assert (source.rows(), source.rows("u")) == ([(3, 3)], [(5, 5)])


def test_values_keep_their_names_when_columns_move(source):
    start_iceberg(
        source, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, e ENUM('x', 'y'), old INT)"
    )
    source.follows(
        """INSERT INTO t VALUES (1, 2, 3, 'y', 0); ALTER TABLE t MODIFY b INT FIRST, DROP old;
           INSERT INTO t VALUES (30, 10, 20, 'x');
           ALTER TABLE t CHANGE a `a2` BIGINT, ADD /*!50100 c VARCHAR(3) CHARSET latin1 */ /*!99999 NOT NULL */ AFTER id,
             MODIFY e ENUM('w', 'x', 'y'), ADD INDEX (b) -- , DROP b
           ; CREATE INDEX by_c ON t (c); INSERT INTO t VALUES (300, 100, 'é', 5000000000, 'x')"""
    )
    source.assert_equal()


def test_a_statement_is_read_in_its_own_character_set_and_mode(source):
    start_iceberg(source, "CREATE TABLE t (id INT PRIMARY KEY)")
    with source.session("SET NAMES gbk, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'") as run:
        run(
            f"""USE mysql; ALTER TABLE "{source.name}"."t" ADD "e" ENUM('昞', 'a\\')""".encode(
                "gbk"
            )
        )
    source.follows("INSERT INTO t VALUES (1, 1), (2, 2)")
    assert source.forage.json("verify", source.url(), "ods")["agrees"]


def test_changes_that_are_not_logged_reload_only_their_tables(source):
    changes = {
        "defaulted": "ADD c INT DEFAULT 5",
        "rounded": "MODIFY price DECIMAL(5,1)",
        "filled": "MODIFY v INT NOT NULL",
        "rekeyed": "DROP PRIMARY KEY, ADD PRIMARY KEY (price)",
    }
    columns = "(id INT PRIMARY KEY, v INT, price DECIMAL(5,2))"
    source.start(
        T
        + "".join(
            f"; CREATE TABLE {t} {columns}; INSERT INTO {t} VALUES (1, NULL, 1.26)" for t in changes
        )
    )
    notes = source.follows(
        "; ".join(f"ALTER TABLE {table} {change}" for table, change in changes.items()),
        session="sql_mode = ''",
        reloaded=changes,
    )
    assert "its new column 'c' gave the old rows values" in notes
    source.assert_equal()


def test_partitions_that_leave_reload_their_tables(source):
    source.start(
        f"""{U}; CREATE TABLE t (id INT PRIMARY KEY, v INT) PARTITION BY RANGE (id)
              (PARTITION a VALUES LESS THAN (9), PARTITION b VALUES LESS THAN (20));
            INSERT INTO t VALUES (1, 1), (11, 11)"""
    )
    source.follows(
        "ALTER TABLE t ADD PARTITION (PARTITION c VALUES LESS THAN (30)); OPTIMIZE TABLE u"
    )
    source.follows("ALTER TABLE t EXCHANGE PARTITION a WITH TABLE u", reloaded=["t", "u"])
    assert "a partition was dropped" in source.follows("ALTER TABLE t DROP PARTITION b", ["t"])
    assert (source.rows(), source.rows("u")) == ([(5, 5)], [(1, 1)])


def unless_logged(*children):
    return () if VERSION == "9" else children


def test_a_cascade_reloads_the_children_only_when_it_can_have_happened(source):
    source.start(
        """CREATE TABLE top (name CHAR(3), id INT PRIMARY KEY); INSERT INTO top VALUES ('a', 1), ('b', 2);
           CREATE TABLE mid (id INT PRIMARY KEY, top INT,
                             FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE);
           CREATE TABLE low (id INT PRIMARY KEY, mid INT, FOREIGN KEY (mid) REFERENCES mid (id) ON DELETE SET NULL);
           INSERT INTO mid VALUES (1, 1), (2, 2); INSERT INTO low VALUES (1, 1), (2, 2)""",
        "--exclude-tables",
        "top",
    )
    source.follows(
        "UPDATE top SET name = 'c'; INSERT INTO top VALUES ('d', 3); DELETE FROM top WHERE id = 9"
    )
    source.follows("UPDATE top SET id = 7 WHERE id = 1", unless_logged("mid"))
    source.follows("DELETE FROM top WHERE id = 2", unless_logged("mid", "low"))
    source.follows(
        "ALTER TABLE top MODIFY id INT FIRST; UPDATE top SET id = 8 WHERE id = 7",
        unless_logged("mid"),
    )
    assert (source.rows("mid"), source.rows("low")) == ([(1, 8)], [(1, 1), (2, None)])


def test_a_statement_reloads_what_it_may_have_changed(source):
    source.start(
        f"""{T}; {U}; CREATE TABLE quiet (id INT PRIMARY KEY); CREATE TABLE audit (v INT);
            CREATE TRIGGER noted AFTER UPDATE ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.v);
            CREATE VIEW shown AS SELECT * FROM u;
            CREATE DATABASE other_{source.name}; CREATE TABLE other_{source.name}.sums (n INT)"""
    )
    source.follows(f"INSERT INTO other_{source.name}.sums SELECT SUM(v) FROM t", session=STATEMENTS)
    time.sleep(1)  # The server dates a table's changes to the second.
    source.sql("UPDATE u SET v = 6")
    source.follows(
        "UPDATE t SET v = 9; UPDATE shown SET v = 8", ["t", "u", "audit"], session=STATEMENTS
    )
    source.assert_equal("t", "u", "audit")


def test_tables_come_go_and_swap(source):
    source.start(f"{T}; {U}; CREATE TABLE gone (id INT); INSERT INTO gone VALUES (1)")
    notes = source.follows(
        """RENAME TABLE t TO spare, u TO t, spare TO u; INSERT INTO gone VALUES (2); DROP TABLE gone;
           CREATE TABLE filled SELECT * FROM t; CREATE VIEW shown AS SELECT 1;
           CREATE TEMPORARY TABLE filled (id INT); TRUNCATE filled; DROP TABLE filled""",
        reloaded=["t", "u", "filled"],
    )
    assert "ods.gone: it is kept" in notes
    assert source.rows("gone") == [(1,), (2,)]
    source.assert_equal("t", "u", "filled")


def test_an_alter_that_was_not_logged_is_noticed(source):
    source.start(T)
    notes = source.follows(
        "SET sql_log_bin = 0; ALTER TABLE t MODIFY v CHAR(4); SET sql_log_bin = 1; UPDATE t SET v = 'abcd'",
        reloaded=["t"],
    )
    assert "the log shows its column 'v' in another form" in notes
    assert source.rows() == [(1, "abcd")]


GH_OST = (
    """create /* gh-ost */ table _t_ghc (id INT); create /* gh-ost */ table _t_gho like t;
       alter /* gh-ost */ table _t_gho {}; INSERT IGNORE INTO _t_gho (id, v) SELECT id, v FROM t""",
    "rename /* gh-ost */ table t to _t_del, _t_gho to t",
)
PT_OSC = (
    """CREATE TABLE `_t_new` (`id` int NOT NULL, `v` int DEFAULT NULL, PRIMARY KEY (`id`)) DEFAULT CHARSET=utf8mb4;
       ALTER TABLE `_t_new` {};
       CREATE TRIGGER `pt_osc_t_ins` AFTER INSERT ON t FOR EACH ROW REPLACE INTO `_t_new` (id, v) VALUES (NEW.id, NEW.v);
       INSERT IGNORE INTO _t_new (id, v) SELECT id, v FROM t""",
    "RENAME TABLE t TO _t_old, _t_new TO t; DROP TABLE _t_old",
)


@pytest.mark.parametrize("tool", [GH_OST, PT_OSC], ids=["gh-ost", "pt-osc"])
@pytest.mark.parametrize(
    ("change", "reloaded"), [("ADD c INT", []), ("ADD c INT, ADD UNIQUE (v)", ["t"])]
)
def test_a_table_goes_on_after_an_online_change(source, tool, change, reloaded):
    start_iceberg(source, T + ", (2, 1)")
    source.follows(tool[0].format(change))
    source.follows(tool[1] + "; INSERT INTO t VALUES (3, 3, 3)", reloaded)
    source.assert_equal("t")


def test_shards_gain_columns_and_members_one_by_one(source):
    source.sql(f"{T.replace(' t ', ' t_1 ')}; {T.replace(' t ', ' t_2 ')}")
    command = ("sync", source.url(f"{source.name}/t_*"), "ods.t", "--shard-column", "shard")
    source.forage.json(*command)
    source.sql(
        """CREATE TABLE t_3 LIKE t_1; INSERT INTO t_3 VALUES (1, 3); ALTER TABLE t_2 ADD c INT;
           UPDATE t_2 SET c = 7; UPDATE t_1 SET v = 4"""
    )
    assert source.forage.json(*command)["copied_rows"] == 0
    assert source.copy("t", "substr(shard, -1), v, c") == [
        ("1", "4", "NULL"),
        ("2", "1", "7"),
        ("3", "3", "NULL"),
    ]


@on("mariadb")
def test_an_alter_in_two_phases_counts_once(source):
    start_iceberg(source, T + ", (2, 1)")
    with source.session("SET binlog_alter_two_phase = ON") as run:
        with pytest.raises(Exception, match="Duplicate"):
            run("ALTER TABLE t ADD failed INT, ADD UNIQUE (v)")
        run(
            "SET STATEMENT max_statement_time = 99 FOR ALTER TABLE t ADD c INT, ADD IF NOT EXISTS v INT"
        )
    source.follows("INSERT INTO t VALUES (3, 3, 3)")
    source.assert_equal()


@pytest.mark.slow
def test_names_match_in_any_case_where_the_server_says_so(forage):
    with server_with_binlog("--lower-case-table-names=1") as server:
        source = Source(forage, server)
        source.start(f"{T}; {U}")
        source.follows(f"TRUNCATE {source.name.upper()}.T; INSERT INTO T VALUES (2, 2)")
        source.follows(
            "ALTER TABLE U ADD c INT DEFAULT 1; CREATE TABLE Later (id INT)", ["u", "later"]
        )
        source.assert_equal()


@on("8.0", "8.4")
@pytest.mark.slow
def test_perconas_own_tools_reload_nothing(source):
    subprocess.run([ROOT / "scripts/debian-package", "percona-toolkit"], check=True)
    start_iceberg(source, T)
    server = f"u=root,S={source.server.socket}"
    common = ["--recursion-method=none", "--no-version-check"]
    change = ["--alter=ADD c INT", "--execute", f"{server},D={source.name},t=t"]
    subprocess.run(["pt-online-schema-change", *common, *change], check=True)
    subprocess.run(["pt-table-checksum", *common, f"--databases={source.name}", server], check=True)
    source.follows("INSERT INTO t VALUES (2, 2, 2)")
    source.assert_equal()
