"""Rows that come from the binlog have the values of a plain import."""

import json
import random

import pytest
from binlog_support import IS_MARIADB, NEW_MYSQL, Source, T, on, server_with_binlog
from every_type import COLUMNS, ROW_COUNT, cell
from random_tables import RandomTable, literal

pytestmark = pytest.mark.every_server


def test_every_type_has_the_value_of_a_plain_import(source):
    definitions = ", ".join(f"c{i} {column[0]}" for i, column in enumerate(COLUMNS))
    source.start(f"SET sql_mode = ''; CREATE TABLE t (id INT, {definitions})")
    for row in range(ROW_COUNT):
        source.sql(f"INSERT INTO t VALUES ({row}, {', '.join(cell(c, row)[0] for c in COLUMNS)})")
    source.follows()
    assert source.rows() == [(row, *(cell(c, row)[1] for c in COLUMNS)) for row in range(ROW_COUNT)]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
)
def test_random_rows_of_the_log_and_of_a_snapshot_are_the_same(source, seed):
    """The table has no key, so a copied row goes only if every value of its old image matches."""
    statements = []
    RandomTable(seed).create(statements.append, "t", 60)
    source.start(";".join(["SET sql_mode = ''", *statements[:30]]))
    changes = ["DELETE FROM t WHERE id % 3 = 0", "UPDATE t SET id = id + 100 WHERE id % 3 = 1"]
    source.follows(";".join(statements[30:] + changes))
    source.assert_as_imported("t")


@pytest.mark.slow
def test_text_of_every_character_set_is_as_imported(source):
    """A character that a set lacks becomes a question mark."""
    names = [row[0] for row in source.sql("SHOW CHARACTER SET") if row[0] != "filename"]
    kinds = ("CHAR(30)", "VARCHAR(30)", "TINYTEXT", "ENUM('a', 'bc')")
    columns = [
        f"c{i}_{name} {kind} CHARSET {name}" for name in names for i, kind in enumerate(kinds)
    ]
    source.start(f"CREATE TABLE t ({', '.join(columns)})")
    texts = ["aé€ßЖΩא湖昞あｱ한ก😀\\~ ", " ", ""]
    for text in texts:
        values = [f"CONVERT({literal(text)} USING {name}), " * 3 + "2" for name in names]
        source.sql(f"SET sql_mode = ''; INSERT INTO t VALUES ({', '.join(values)})")
    source.follows()
    source.assert_as_imported("t")


def test_a_timestamp_is_in_the_chosen_zone_and_a_zero_date_is_null(source):
    zone = ("--time-zone", "-03:30")
    source.start("CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP(2) NULL, day DATE)", *zone)
    notes = source.follows(
        "INSERT INTO t VALUES (1, '2024-01-01 11:30:00.25', '0000-00-00'), (2, 0, NULL)",
        session="sql_mode = ''",
    )
    assert "1 zero date in column t.day became NULL" in notes
    assert str(source.rows()[0][1]) == "2024-01-01 00:00:00.250000"
    source.assert_as_imported("t", flags=zone)


@pytest.mark.parametrize(
    ("column", "value"), [("DATE", "'2024-02-00'"), ("VARCHAR(5) CHARSET cp1250", "X'81'")]
)
def test_a_value_that_hive_cannot_hold_is_refused_until_it_is_corrected(source, column, value):
    source.start(f"CREATE TABLE t (id INT PRIMARY KEY, v {column})")
    source.sql(f"SET sql_mode = ''; INSERT INTO t VALUES (1, {value})")
    assert "column v" in source.forage.run("sync", source.url(), "ods", code=1).stderr
    assert source.rows() == []
    source.follows("UPDATE t SET v = NULL", reloaded=["t"])
    assert source.rows() == [(1, None)]


def test_keys_change_and_rows_are_counted(source):
    source.start(T + "; CREATE TABLE bag (a INT, b BINARY(4))")
    source.follows(
        """UPDATE t SET id = 2; BEGIN; INSERT INTO t VALUES (3, 1); UPDATE t SET v = 5 WHERE id = 3; COMMIT;
           INSERT INTO bag VALUES (1, x'01'), (1, x'01'); DELETE FROM bag LIMIT 1"""
    )
    assert (source.rows(), source.rows("bag")) == ([(2, 1), (3, 5)], [(1, b"\1\0\0\0")])


def test_a_table_without_transactions_is_followed(source):
    source.start("CREATE TABLE t (id INT, v BIT(3)) ENGINE=MyISAM; INSERT INTO t VALUES (1, 1)")
    source.follows("INSERT INTO t VALUES (2, 5); UPDATE t SET v = 7 WHERE id = 1")
    assert source.rows() == [(1, 7), (2, 5)]


def test_a_table_that_is_partitioned_by_an_expression_is_followed(source):
    source.start(
        """CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(9) DEFAULT 'a'',b' COMMENT 'AS (', KEY (note(2) DESC))
           COMMENT 'SELECT' PARTITION BY HASH (id DIV 10) PARTITIONS 2"""
    )
    source.follows("INSERT INTO t (id) VALUES (1); UPDATE t SET id = 11")
    assert source.rows() == [(11, "a',b")]


def test_generated_columns_are_followed(source):
    source.start(
        """CREATE TABLE t (id INT, a INT AS (id + 1) VIRTUAL, b INT AS (id * 2) STORED,
                           c TEXT AS (REPEAT('x', id)) VIRTUAL, KEY (a));
           INSERT INTO t (id) VALUES (1), (2)"""
    )
    source.follows("UPDATE t SET id = 5 WHERE id = 1; DELETE FROM t WHERE id = 2")
    assert source.rows() == [(5, 6, 10, "xxxxx")]


@on(*NEW_MYSQL)
def test_invisible_and_hidden_columns_are_followed(source):
    source.start(
        """SET sql_generate_invisible_primary_key = ON; CREATE TABLE t (v INT, w INT INVISIBLE, KEY ((v + 1)));
           SET sql_generate_invisible_primary_key = OFF; INSERT INTO t VALUES (7)"""
    )
    source.follows("INSERT INTO t (v, w) VALUES (8, 9); UPDATE t SET v = 0 WHERE v = 7")
    assert source.rows() == [(1, 0, None), (2, 8, 9)]


@on(*NEW_MYSQL)
def test_a_generated_key_that_the_server_hides_is_left_out(source):
    shows = "SET GLOBAL show_gipk_in_create_table_and_information_schema = {0}, show_gipk_in_create_table_and_information_schema = {0}"
    try:
        source.start(
            f"""{shows.format("OFF")}; SET SESSION sql_generate_invisible_primary_key = ON; CREATE TABLE t (v INT);
                SET sql_generate_invisible_primary_key = OFF; INSERT INTO t VALUES (7), (7)"""
        )
        source.follows("INSERT INTO t VALUES (8); UPDATE t SET v = 0 LIMIT 1")
        source.assert_as_imported("t")
    finally:
        source.sql(shows.format("ON"))


def test_a_hidden_last_column_of_a_table_with_no_key_is_left_out(source):
    """As on Aliyun's RDS, the log has a column that the definition lacks."""
    source.start("CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
    source.follows(
        """SET sql_log_bin = 0; ALTER TABLE t ADD row_id BIGINT NOT NULL AUTO_INCREMENT UNIQUE;
           SET sql_log_bin = 1; INSERT INTO t (v) VALUES (2); DELETE FROM t WHERE v = 1"""
    )
    assert source.rows() == [(2,)]


@on(*NEW_MYSQL)
def test_members_that_the_definition_hides_are_learnt_from_rows(source):
    source.start(
        """CREATE TABLE t (id INT PRIMARY KEY, e ENUM('😀', '?', '😎'), s SET('a', '😀'));
           INSERT INTO t VALUES (1, 1, 3), (2, 2, 0)"""
    )
    source.follows("INSERT INTO t VALUES (3, 1, 2), (4, 2, 3)")
    source.assert_as_imported("t")
    source.sql("INSERT INTO t VALUES (5, 3, 0)")
    source.sync()
    source.assert_as_imported("t")


@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_partial_images_keep_the_other_values(source, image):
    source.start(
        """CREATE TABLE t (id INT PRIMARY KEY, n INT DEFAULT -5, price DECIMAL(5,2) DEFAULT 1.5, note TEXT,
                           name VARCHAR(9) DEFAULT '湖', kind ENUM('a', 'b') DEFAULT 'b', flag BIT DEFAULT b'1');
           INSERT INTO t (id, note) VALUES (1, 'one'), (2, 'two'), (3, 'three');
           CREATE TABLE bag (n INT, note TEXT); INSERT INTO bag VALUES (1, 'one');
           CREATE TABLE clock (id INT PRIMARY KEY, day DATE DEFAULT '2024-01-01')"""
    )
    source.follows(
        """INSERT INTO t (id) VALUES (4); UPDATE t SET n = 9 WHERE id = 1; UPDATE t SET id = 7 WHERE id = 2;
           DELETE FROM t WHERE id = 3; UPDATE bag SET n = 2; INSERT INTO clock (id) VALUES (1)""",
        session=f"binlog_row_image = {image}",
        reloaded=["clock"] if image == "MINIMAL" else [],
    )
    source.assert_as_imported("t", "bag", "clock")


@on(*NEW_MYSQL)
def test_partial_json_updates_give_whole_documents(source):
    chance = random.Random(4)
    padding = "x" * 300  # The server logs the changes only where they are shorter.
    document = {"a": [1, {"b": 2}, [], "]"], "b c": {}, 'q"': "x,y", "湖": 1.5, "pad": padding}
    paths = [
        "$.a[0]",
        "$.a[1].b",
        "$.a[2][0]",
        "$.a[9]",
        "$.a[last]",
        '$."q\\""',
        '$."湖"',
        "$.zz",
        "$.a",
        "$.a[1]",
    ]
    paths += ['$."b c".k', '$."b c"']
    values = ["7", "'s\"t'", "JSON_OBJECT('b', 1)", "JSON_ARRAY()", "NULL", "1.50", "1e300"]
    rows = ", ".join(f"({i}, '[1]', {literal(json.dumps(document))})" for i in range(40))
    source.start(
        f"CREATE TABLE t (id INT PRIMARY KEY, i JSON, j JSON); INSERT INTO t VALUES {rows}"
    )
    updates = []
    for _ in range(200):
        text = "j"
        for _ in range(chance.randint(1, 3)):
            function = chance.choice(["SET", "SET", "REPLACE", "REMOVE"])
            value = "" if function == "REMOVE" else ", " + chance.choice(values)
            text = f"JSON_{function}({text}, {literal(chance.choice(paths))}{value})"
        updates.append(f"UPDATE t SET j = {text} WHERE id = {chance.randrange(40)}")
    source.follows(";".join(updates), session="binlog_row_value_options = PARTIAL_JSON")
    source.assert_as_imported("t")


def test_compressed_events_are_read(source):
    source.start("CREATE TABLE t (id INT PRIMARY KEY, v LONGTEXT)")
    changes = f"""BEGIN; INSERT INTO t VALUES (1, REPEAT('ab', 900000)), (2, 'b'); SAVEPOINT s; DELETE FROM t;
                  ROLLBACK TO s; UPDATE t SET id = 3 WHERE id = 1; COMMIT;
                  ALTER TABLE t COMMENT '{"c" * 400}'; DELETE FROM t WHERE id = 2"""
    if IS_MARIADB:
        source.sql(
            f"SET GLOBAL log_bin_compress = ON; {changes}; SET GLOBAL log_bin_compress = OFF"
        )
    else:
        with source.session("/*!80020 SET binlog_transaction_compression = ON */") as run:
            run(changes)
    source.follows()
    assert source.rows() == [(3, "ab" * 900000)]


@on("mariadb")
def test_the_types_of_mariadb_are_followed(source):
    source.start(
        """CREATE TABLE t (u UUID, a INET6, b INET4, note TEXT, n INT INVISIBLE DEFAULT 3, UNIQUE (note));
           CREATE TABLE packed (id INT PRIMARY KEY, note TEXT COMPRESSED);
           CREATE TABLE versioned (id INT PRIMARY KEY) WITH SYSTEM VERSIONING; INSERT INTO versioned VALUES (1)"""
    )
    addresses = ["::", "::1", "1::", "1:0:2:3:4:5:6:7", "1:0:0:2::3", "::ffff:1.2.3.4", "::1.2.3.0"]
    rows = ", ".join(f"(UUID(), '{address}', '10.0.0.0', NULL)" for address in addresses)
    source.follows(
        f"""INSERT INTO t VALUES {rows}, ('123e4567-e89b-72d3-a456-426655440000', NULL, NULL, 'a');
            INSERT INTO packed VALUES (1, REPEAT('a', 999)); DELETE FROM versioned""",
        reloaded=["packed", "versioned"],
    )
    source.assert_as_imported("t", "packed", "versioned")


@pytest.mark.slow
def test_a_timestamp_follows_the_summer_time_of_the_servers_own_zone(forage, monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    with server_with_binlog("--default-time-zone=SYSTEM") as server:
        source = Source(forage, server)
        source.start(
            """CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL);
               CREATE TABLE readings (at TIMESTAMP NOT NULL DEFAULT NOW() PRIMARY KEY, v INT)"""
        )
        source.follows(
            "INSERT INTO t VALUES (1, '2024-03-10 06:59:59'), (2, '2024-03-10 07:00:00')",
            session="time_zone = '+00:00'",
        )
        assert [str(at) for _, at in source.rows()] == [
            "2024-03-10 01:59:59",
            "2024-03-10 03:00:00",
        ]
        source.assert_as_imported("t")

        # The last two show the same time, and are two rows.
        insert = "INSERT INTO readings VALUES ('2024-11-03 {}', 1), ('2024-11-03 {}', 2)"
        utc = "time_zone = '+00:00'"
        source.follows(insert.format("04:59:59", "07:00:00"), session=utc)
        source.follows(insert.format("05:00:00", "06:00:00"), ["readings"], session=utc)
        source.follows("DELETE FROM readings WHERE v = 2", ["readings"])
        assert len(source.rows("readings")) == 2
        source.assert_as_imported("readings")
