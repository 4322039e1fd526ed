"""Which statements a sync follows, and which make it reload a table."""

import contextlib
import shutil
import subprocess
import time

import pymysql
import pytest
from binlog_support import VERSION, Source, T, on, server_with_binlog
from live_support import copies

from harness import ROOT

pytestmark = pytest.mark.every_server

U = "CREATE TABLE u (id INT PRIMARY KEY, v INT); INSERT INTO u VALUES (5, 5)"
STATEMENTS = "binlog_format = STATEMENT"


def test_a_truncation_empties_the_copy(source):
    source.start(f"{T}; {U}")
    source.follows("INSERT INTO t VALUES (2, 2); TRUNCATE /* u */ `t`; INSERT INTO t VALUES (3, 3)")
    assert (source.rows(), source.rows("u")) == ([(3, 3)], [(5, 5)])


def test_values_keep_their_names_when_columns_move(source):
    source.start_iceberg(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, e ENUM('x', 'y'), old INT)"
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
    source.start_iceberg("CREATE TABLE t (id INT PRIMARY KEY)")
    with source.session("SET NAMES gbk, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'") as run:
        run(
            f"""USE mysql; ALTER TABLE "{source.name}"."t" ADD "e" ENUM('昞', 'a\\')""".encode(
                "gbk"
            )
        )
    source.follows("INSERT INTO t VALUES (1, 1), (2, 2)")
    source.assert_verified()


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
    assert "was emptied" in source.follows("ALTER TABLE t TRUNCATE PARTITION a", ["t"])
    assert source.rows() == []


@pytest.mark.slow
def test_an_imported_tablespace_reloads_its_table(source, tmp_path):
    source.start(f"{T}; {U}")
    folder = source.server.folder / "data" / source.name
    with source.session("FLUSH TABLES u FOR EXPORT"):
        shutil.copy(folder / "u.ibd", tmp_path)
    source.sql("ALTER TABLE t DISCARD TABLESPACE")
    shutil.copy(tmp_path / "u.ibd", folder / "t.ibd")
    source.follows("ALTER TABLE t IMPORT TABLESPACE", ["t"])
    assert source.rows() == [(5, 5)]


MIGRATIONS = {
    "rails": """
        ALTER TABLE `t` ADD `nickname` varchar(255) COMMENT 'shown' AFTER `v` /*application='Shop'*/;
        ALTER TABLE `t` ADD `u_id` int; CREATE INDEX `index_t_on_u_id` ON `t` (`u_id`);
        ALTER TABLE `t` ADD CONSTRAINT `fk_rails_1` FOREIGN KEY (`u_id`) REFERENCES `u` (`id`) ON DELETE CASCADE;
        UPDATE `t` SET `nickname` = 'none' WHERE `nickname` IS NULL;
        ALTER TABLE `t` CHANGE `nickname` `nickname` varchar(255) DEFAULT 'none' NOT NULL;
        ALTER TABLE `t` CHANGE `id` `id` bigint NOT NULL; ALTER TABLE `t` COMMENT 'People'""",
    "django": """
        ALTER TABLE `t` ADD COLUMN `u_id` integer NULL , ADD CONSTRAINT `t_u_id_fk` FOREIGN KEY (`u_id`) REFERENCES `u`(`id`);
        ALTER TABLE `t` ADD COLUMN `n` integer UNSIGNED NULL CHECK (`n` >= 0);
        ALTER TABLE `t` ALTER COLUMN `v` SET DEFAULT 0; UPDATE `t` SET `v` = 0 WHERE `v` IS NULL;
        ALTER TABLE `t` MODIFY `v` integer UNSIGNED NOT NULL; ALTER TABLE `t` ALTER COLUMN `v` DROP DEFAULT;
        ALTER TABLE `t` ADD CONSTRAINT `t_v_uniq` UNIQUE (`v`); ALTER TABLE `t` DROP INDEX `t_v_uniq`""",
    "flyway": """
        -- V2: it's for the new page
        alter table t add column (seen timestamp, note text), algorithm = inplace, lock = none;
        CREATE TABLE IF NOT EXISTS t (id INT); CREATE OR REPLACE VIEW shown AS SELECT 1;
        CREATE TRIGGER noted BEFORE INSERT ON t FOR EACH ROW BEGIN SET NEW.note = 'new'; DELETE FROM u; END;
        ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin; ANALYZE TABLE t""",
}


@pytest.mark.parametrize("tool", MIGRATIONS)
def test_the_usual_migrations_reload_nothing(source, tool):
    source.start_iceberg(f"{T}; {U}")
    source.follows(
        MIGRATIONS[tool] + "; INSERT INTO t (id, v) VALUES (2, 2)",
        session="explicit_defaults_for_timestamp = ON",
    )
    source.assert_equal("t", "u")


@pytest.mark.slow
def test_a_new_timestamp_may_have_a_default_that_nobody_gave(source):
    source.start_iceberg(T)
    session = "explicit_defaults_for_timestamp = OFF"
    source.follows("ALTER TABLE t ADD seen TIMESTAMP", ["t"], session)
    source.assert_equal()


FAMILIES = [
    (["TINYINT", "INT", "INT UNSIGNED", "BIGINT", "BIT(8)", "YEAR"], ["-1", "100", "300"]),
    (["DECIMAL(5,2)", "DECIMAL(7,2) UNSIGNED", "DECIMAL(50,2)", "FLOAT", "FLOAT(5,1)"], ["-1.26"]),
    (["DATE", "DATETIME", "DATETIME(3)", "TIMESTAMP(3) NULL"], ["'2024-02-29 01:02:03.567'"]),
    (
        ["CHAR(4)", "VARCHAR(2)", "VARCHAR(4) CHARSET latin1", "BINARY(4)", "TEXT", "BLOB"],
        ["'é'", "'a   '"],
    ),
    (
        ["ENUM('a','é')", "ENUM('é','b','a')", "ENUM('A','é') CHARSET latin1", "SET('é','a')"],
        ["'a'", "'é'"],
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["", "STRICT_TRANS_TABLES"])
@pytest.mark.parametrize("engine", ["InnoDB", "MyISAM"])
def test_any_change_of_a_type_ends_with_the_servers_values(source, mode, engine):
    """Each table gets one ALTER, which the server may refuse."""
    changes = []
    source.sql("SET sql_mode = ''")
    for kinds, values in FAMILIES:
        rows = ", ".join(f"({i}, {value})" for i, value in enumerate([*values, "NULL"]))
        for before in kinds:
            afters = [kind for kind in kinds if kind != before]
            afters.append(before.removesuffix(" NULL") + " NOT NULL")
            for change in [
                *(f"MODIFY v {after}" for after in afters),
                "CONVERT TO CHARSET utf8mb4",
            ]:
                table = f"t{len(changes)}"
                changes.append(f"ALTER TABLE {table} {change}")
                source.sql(
                    f"""CREATE TABLE {table} (id INT PRIMARY KEY, v {before}) ENGINE={engine};
                        INSERT INTO {table} VALUES {rows}"""
                )
    source.sync()
    with source.session(f"SET sql_mode = '{mode}'") as run:
        for change in changes:
            with contextlib.suppress(pymysql.MySQLError):
                run(change)
    assert 1 in copies(source.sync()).values()
    source.assert_verified()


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


@pytest.mark.slow
def test_a_new_foreign_key_reloads_only_once_it_cascades(source):
    source.start_iceberg(
        f"""{T}; {U}; CREATE TABLE top (id INT PRIMARY KEY); INSERT INTO top VALUES (5), (6);
            INSERT INTO u VALUES (1, 6); ALTER TABLE u ADD FOREIGN KEY (v) REFERENCES top (id) ON DELETE CASCADE;
            CREATE TABLE low (t INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE SET NULL); INSERT INTO low VALUES (1)"""
    )
    source.follows(
        """ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES u (id) ON DELETE CASCADE ON UPDATE CASCADE;
           ALTER TABLE u ADD c INT AFTER id; UPDATE u SET c = 3"""
    )
    source.follows("DELETE FROM top WHERE id = 6", unless_logged("u", "t", "low"))
    source.assert_equal()


@pytest.mark.slow
def test_a_parent_that_comes_back_may_have_other_columns(source):
    source.start(
        f"{U}; CREATE TABLE t (u INT, FOREIGN KEY (u) REFERENCES u (id) ON UPDATE CASCADE); INSERT INTO t VALUES (5)"
    )
    source.follows(
        """SET foreign_key_checks = 0; DROP TABLE u; CREATE TABLE IF NOT EXISTS u (v INT, id INT PRIMARY KEY);
           SET foreign_key_checks = 1; INSERT INTO u VALUES (0, 5); UPDATE u SET id = 6""",
        ["t", "u"],
    )
    assert source.rows() == [(6,)]


def test_a_parent_that_the_user_cannot_see_is_named(source):
    """It could hide a table that cascades to it in turn."""
    other = f"other_{source.name}"
    source.sql(
        f"""CREATE DATABASE {other}; CREATE TABLE {other}.top (id INT PRIMARY KEY);
            CREATE TABLE t (top INT, FOREIGN KEY (top) REFERENCES {other}.top (id) ON DELETE CASCADE);
            INSERT INTO {other}.top VALUES (1), (2); INSERT INTO t VALUES (1), (2)"""
    )
    grant = f"GRANT REFERENCES ON `{other}`.`top` TO"
    assert (
        grant in source.forage.run("sync", source.url(), "ods", "--format=parquet", code=1).stderr
    )
    source.start(f"{grant} {source.name}@'127.0.0.1'")
    source.follows(f"DELETE FROM {other}.top WHERE id = 1", unless_logged("t"))
    assert source.rows() == [(2,)]


@on("5.7", "8.0", "8.4", "9")
@pytest.mark.slow
def test_rows_that_an_engine_keeps_elsewhere_or_nowhere_are_right(source):
    source.start(
        """CREATE TABLE t (id INT) ENGINE=MyISAM; CREATE TABLE u LIKE t; CREATE TABLE hole (id INT) ENGINE=BLACKHOLE;
           CREATE TABLE whole (id INT) ENGINE=MERGE UNION=(t) INSERT_METHOD=LAST"""
    )
    source.follows("INSERT INTO whole VALUES (1); INSERT INTO hole VALUES (1)", ["t", "hole"])
    source.follows("ALTER TABLE whole UNION=(t, u); INSERT INTO whole VALUES (2)", ["t", "u"])
    assert [source.rows(table) for table in ("t", "u", "hole")] == [[(1,)], [(2,)], []]
    source.follows("TRUNCATE whole", ["t", "u"])
    assert source.rows() == []


@pytest.mark.slow
@on("8.0", "8.4", "9")
def test_a_follower_is_right_after_a_dump_is_restored(source):
    source.sql(
        f"""{T}; CREATE TABLE u (t INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);
            INSERT INTO t VALUES (2, 2); INSERT INTO u VALUES (1), (2);
            CREATE TRIGGER noted AFTER INSERT ON t FOR EACH ROW INSERT INTO u VALUES (NEW.id)"""
    )
    prefix = subprocess.check_output([ROOT / "scripts/environment", "mysql-8.4"], text=True).strip()
    server = ["--no-defaults", "--user=root", f"--socket={source.server.socket}", source.name]
    dump = subprocess.check_output([f"{prefix}/bin/mysqldump", *server, "--set-gtid-purged=OFF"])
    source.sql("INSERT INTO t VALUES (3, 3); ALTER TABLE t ADD c INT FIRST")
    follower = source.follow()
    source.await_follower()
    subprocess.run([f"{prefix}/bin/mysql", *server], input=dump, check=True)
    source.sql("INSERT INTO t VALUES (4, 4); DELETE FROM t WHERE id = 1")
    source.await_follower()
    source.stop(follower)
    assert source.copy("u") == [("2",), ("4",)]
    source.assert_equal()


@pytest.mark.slow
def test_a_statement_reloads_what_it_may_have_changed(source):
    source.start(
        f"""{T}; {U}; CREATE TABLE quiet (id INT PRIMARY KEY); CREATE TABLE audit (v INT);
            CREATE TRIGGER noted AFTER UPDATE ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.v);
            CREATE VIEW shown AS SELECT * FROM u;
            CREATE DATABASE IF NOT EXISTS percona; CREATE TABLE IF NOT EXISTS percona.checksums (db CHAR(64));
            CREATE DATABASE other_{source.name}; CREATE TABLE other_{source.name}.sums (n INT);
            CREATE TRIGGER other_{source.name}.noted AFTER INSERT ON other_{source.name}.sums
              FOR EACH ROW INSERT INTO {source.name}.audit VALUES (NEW.n)"""
    )
    source.follows("INSERT INTO percona.checksums (db) SELECT SUM(v) FROM t", session=STATEMENTS)
    time.sleep(1)  # The server dates a table's changes to the second.
    source.sql("UPDATE u SET v = 6")
    source.follows(
        "UPDATE t SET v = 9; UPDATE shown SET v = 8", ["t", "u", "audit"], session=STATEMENTS
    )
    source.assert_equal("t", "u", "audit")
    with source.session(f"SET {STATEMENTS}") as run:
        run(f"INSERT INTO other_{source.name}.sums SELECT SUM(v) FROM t")
    source.sync()
    source.assert_equal("audit")


def test_tables_come_go_and_swap(source):
    source.start(f"{T}; {U}; CREATE TABLE gone (id INT); INSERT INTO gone VALUES (1)")
    # MySQL 5.7 refuses CREATE TABLE ... SELECT where it has GTIDs.
    fill = "LIKE t; INSERT INTO filled" if VERSION == "5.7" else ""
    notes = source.follows(
        f"""RENAME TABLE t TO spare, u TO t, spare TO u; INSERT INTO gone VALUES (2); DROP TABLE gone;
           CREATE TABLE filled {fill} SELECT * FROM t; CREATE VIEW shown AS SELECT 1;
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
def test_a_table_goes_on_after_an_online_change(source, tool):
    source.start_iceberg(T + ", (2, 2)")
    source.follows(tool[0].format("ADD c INT, ADD UNIQUE (v)"))
    source.follows(tool[1] + "; INSERT INTO t VALUES (3, 3, 3)")
    source.assert_equal("t")


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        "ADD UNIQUE (v)",
        "MODIFY v INT NOT NULL",
        "PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (2))",
    ],
)
def test_an_online_change_that_may_leave_out_or_change_rows_reloads(source, change):
    source.start(T + ", (2, 1), (3, 9), (4, NULL)")
    source.follows("; ".join(GH_OST).format(change), ["t"])
    source.assert_equal("t")


def test_an_online_change_that_copies_only_some_rows_reloads(source):
    """As pt-online-schema-change does with --where."""
    source.start(T + ", (2, 2)")
    source.follows(PT_OSC[0].format("ENGINE=InnoDB") + " WHERE id = 2")
    assert "online change left it with 1 row" in source.follows(PT_OSC[1], ["t"])
    assert source.rows() == [(2, 2)]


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
    source.start_iceberg(T + ", (2, 1)")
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
    source.start_iceberg(T + "; DROP DATABASE IF EXISTS percona")
    server = f"u=root,S={source.server.socket}"
    common = ["--recursion-method=none", "--no-version-check"]
    change = ["--alter=ADD c INT", "--execute", f"{server},D={source.name},t=t"]
    subprocess.run(["pt-online-schema-change", *common, *change], check=True)
    subprocess.run(["pt-table-checksum", *common, f"--databases={source.name}", server], check=True)
    source.follows("INSERT INTO t VALUES (2, 2, 2)")
    source.assert_equal()
