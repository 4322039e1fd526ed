"""Tables that are STORED BY HBase, against a real one and checked with its own client."""

import random
import re
import struct

import pytest
from shim_support import Shims
from site_support import eventually, one_page, panel
from sql_support import write

HANDLER = "org.apache.hadoop.hive.hbase.HBaseStorageHandler"


def stored_by(name, mapping=None, **properties):
    properties = {"hbase.table.name": name} | properties
    listed = ", ".join(f"'{key}'='{value}'" for key, value in properties.items())
    serde = f"WITH SERDEPROPERTIES ('hbase.columns.mapping'='{mapping}')" if mapping else ""
    return f"STORED BY '{HANDLER}' {serde} TBLPROPERTIES ({listed})"


def external(hbase, columns, mapping, cells, splits=()):
    """Fills HBase's table through HBase's client, and returns the statement that maps it."""
    hbase.oracle.create(hbase.table(), ["f", "g"], splits)
    hbase.oracle.put(hbase.table(), cells)
    return f"CREATE EXTERNAL TABLE t ({columns}) {stored_by(hbase.table(), mapping)};"


def test_the_recipe_of_sample_ntile_split_keys_and_bulk_load(sql, hbase):
    numbers = random.Random(3).sample(range(10**17, 10**18), 4850)
    members = [
        (f"会员{i}", "女男"[i % 2], str(card), str(19700101 + i), f"{i} 号")
        for i, card in enumerate(numbers)
    ]
    write(sql.files / "raw/members/part", "".join(",".join(row) + "\n" for row in members))
    shims = Shims(sql.forage)
    splits = shims.run(
        "hive",
        "-S",
        "-e",
        r"""create external table members (who string, sex STRING, card STRING, born STRING,
              street STRING) ROW FORMAT delimited fields TERMINATED BY ',' location '/raw/members/';
            create table picked (card STRING) ROW FORMAT delimited FIELDS TERMINATED BY ','
              COLLECTION ITEMS TERMINATED BY '\001' LINES TERMINATED BY '\n' STORED AS TEXTFILE;
            INSERT INTO TABLE picked SELECT sample(10,card) FROM members;
            select edge from (select max(k) as edge from (
              select card k, ntile(5) over (order by card) tile from picked ) group by tile
            ) order by edge LIMIT 4;""",
    ).stdout.split()
    assert splits == [str(card) for card in sorted(numbers)[969:-1:970]]

    script = rf"""
        DROP TABLE by_card;
        CREATE TABLE by_card (key STRING, who STRING, sex STRING, born BIGINT, street STRING)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' COLLECTION ITEMS TERMINATED BY '\001'
        MAP KEYS TERMINATED BY '\003' LINES TERMINATED BY '\N'
        STORED by {HANDLER}
        TBLPROPERTIES('hbase.table.splitkey'='{",".join(splits)}', 'COMPRESSION'='SNAPPY',
          'hbase.table.name'='{hbase.table()}');
        insert into table by_card select /*+USE_BULKLOAD*/
        card key, who STRING, sex STRING, born BIGINT, street STRING from members order by key;"""
    shims.run("hive", "-e", script)
    shims.run("beeline", "-u", "jdbc:hive2://localhost:10000", "-e", script)

    assert hbase.oracle.count(hbase.table()) == [969, 970, 970, 970, 971]
    assert hbase.oracle.describe(hbase.table())["f"]["COMPRESSION"] == "SNAPPY"
    assert hbase.oracle.rows(hbase.table()) == {
        card.encode(): {b"f:q%d" % (i + 1): value.encode() for i, value in enumerate(values)}
        for who, sex, card, born, street in members
        for values in [(who, sex, born, street)]
    }
    assert sql.lines("SELECT who, sex, key, born, street FROM by_card") == [
        "\t".join(row) for row in sorted(members, key=lambda row: row[2])
    ]
    assert not sql.forage.leftovers()


def test_sample_takes_every_nth_row_in_sorted_order(sql):
    sql("CREATE TABLE t AS SELECT pos n, -pos m FROM (SELECT posexplode(split(space(9), ' '))) x")
    assert sql.lines("SELECT sample(4, m, n + 1) FROM t ORDER BY m") == ["-6\t7", "-2\t3"]
    inner = "SELECT sample(2, t.n) AS k FROM t WHERE n > 2"
    assert sql.lines(f"SELECT k FROM ({inner}) WHERE k > 4 ORDER BY k") == ["6", "8"]
    assert sql.lines("SELECT count(*) FROM (SELECT sample(3, *) FROM t) s") == ["3"]
    for wrong in ("0, n", "n, n", "2", "2.5, n", "NULL, n"):
        assert "takes a rate" in sql.error(f"SELECT sample({wrong}) FROM t")
    assert "alone" in sql.error("SELECT n, sample(2, n) FROM t")
    assert "alone" in sql.error("SELECT * FROM t LATERAL VIEW sample(2, n) s")


def test_values_have_hives_bytes_and_come_back(sql, hbase):
    columns = (
        "a INT, id INT, b DOUBLE, c DECIMAL(5,2), d TIMESTAMP, e ARRAY<INT>, m MAP<STRING,INT>"
    )
    mapping = "f:a, :key#b, f:b#b, f:c#s, f:d#s, f:e, g:"
    sql(f"""CREATE TABLE t ({columns}) {stored_by(hbase.table(), mapping)};
            INSERT INTO t SELECT 7, 258, 1.5, 2.25, '2020-01-02 03:04:05.5', array(1, 2),
              map('x', 1, 'y', 2);
            INSERT INTO t (id, c) VALUES (-1, 3.5)""")
    assert hbase.oracle.rows(hbase.table()) == {
        b"\0\0\1\2": {
            b"f:a": b"7",
            b"f:b": struct.pack(">d", 1.5),
            b"f:c": b"2.25",
            b"f:d": b"2020-01-02 03:04:05.5",
            b"f:e": b"1\x022",
            b"g:x": b"1",
            b"g:y": b"2",
        },
        b"\xff\xff\xff\xff": {b"f:c": b"3.50"},
    }
    assert sql.lines("SELECT * FROM t; SELECT c FROM t WHERE id IN (258, 3); SELECT m FROM t") == [
        '7\t258\t1.5\t2.25\t2020-01-02 03:04:05.5\t[1,2]\t{"x":1,"y":2}',
        "NULL\t-1\tNULL\t3.50\tNULL\tNULL\t{}",
        "2.25",
        '{"x":1,"y":2}',
        "{}",
    ]


def test_the_columns_that_a_query_reads_do_not_choose_its_rows(sql, hbase):
    cells = [("1", "f:a", "x"), ("2", "f:b", "5"), ("3", "g:c", "y"), ("3", "f:b", "five")]
    cells += [("4", "f:unmapped", "z")]
    create = external(hbase, "k INT, a STRING, b INT, c STRING", ":key,f:a,f:b,g:c", cells, ["2"])
    del sql.forage.env["FORAGE_HBASE"]
    port = hbase.properties["hbase.zookeeper.property.clientPort"]
    assert sql.lines(
        f"""ADD JAR /opt/hive/lib/hive-hbase-handler-2.3.9.jar;
            SET hbase.zookeeper.quorum=127.0.0.1; SET hbase.zookeeper.property.clientPort={port};
            {create} SELECT count(*) FROM t; SELECT k, a FROM t; SELECT c FROM t;
            SELECT k FROM t WHERE b IS NULL;
            CREATE TABLE names AS SELECT 2 id, 'two' name;
            SELECT name, b FROM t JOIN names ON k = id"""
    ) == ["3", "1\tx", "2\tNULL", "3\tNULL", "NULL", "NULL", "y", "1", "3", "two\t5"]


def test_a_narrowed_scan_gives_the_rows_of_a_whole_one(sql, hbase):
    keys = ["7", "07", "+7", "7.5", "70", "-7", "a", "a'b", "ab", "b", "é", "中", "中文", "😀"]
    cells = [(key, "f:v", "1") for key in [*keys, b"a\x80", b"\xff", b"a\0"]]
    sql(f"""{external(hbase, "k STRING, v INT", ":key,f:v", cells, ["7", "ab"])}
            CREATE EXTERNAL TABLE n (k BIGINT, v INT) {stored_by(hbase.table(), ":key,f:v")};
            CREATE VIEW t_copy AS SELECT concat(k) AS k, v FROM t;
            CREATE TABLE n_copy AS SELECT * FROM n""")
    narrow = ["= 'a'", "IN ('b', '中', 'a\\'b')", "> 'aé'", "<= '7'", "BETWEEN '7' AND 'ab'"]
    narrow += ["LIKE '中%'", "LIKE 'a_'", "= 'a\ufffd'", "< 'a' OR k >= 'b'", "= 'a' AND k = 'b'"]
    whole = ["< '😀'", "!= 'a'", "= 7", "NOT IN ('a')", "= 'a' OR v = 1", "LIKE '%b'"]
    cases = [("t", test, test in narrow) for test in narrow + whole]
    cases += [
        ("n", "= 7", True),
        ("n", "IN (0, 70)", True),
        ("n", "= -7", True),
        ("n", "> 8", False),
    ]

    def answers(suffix):
        return sql(
            ";".join(
                f"SELECT {i}, k FROM {table}{suffix} WHERE k {test} ORDER BY k"
                for i, (table, test, _) in enumerate(cases)
            )
        )

    assert "not UTF-8" in sql.command("-e", "SELECT max(k) FROM t", code=0).stderr
    assert answers("") == answers("_copy")
    plans = sql(
        ";".join(f"EXPLAIN SELECT v FROM {table} WHERE k {test}" for table, test, _ in cases)
    )
    narrowed = [found != "all keys" for found in re.findall(r"all keys|key range", plans)]
    assert narrowed == [is_narrow for _, _, is_narrow in cases]


def test_inserts_merge_cells_and_refuse_what_would_lose_a_row(sql, hbase):
    sql(f"""CREATE TABLE t (k STRING, a INT, b INT) {stored_by(hbase.table())};
            CREATE TABLE plain (k STRING); INSERT INTO t VALUES ('x', 1, 1), ('y', 2, 2)""")
    overwrite = sql.command("-e", "INSERT OVERWRITE TABLE t VALUES ('x', 3, NULL)", code=0)
    assert "removes no rows" in overwrite.stderr
    twice = "(SELECT 'z' k, 1 n UNION ALL SELECT 'z', 2) s"
    assert "forage.hbase.duplicates" in sql.error(
        f"FROM {twice} INSERT INTO plain SELECT k INSERT INTO t SELECT k, n, n"
    )
    assert "UNION ALL" in sql.error(
        "FROM plain INSERT INTO t SELECT k, 1, 1 INSERT INTO t SELECT k, 2, 2"
    )
    assert "key" in sql.error("INSERT INTO t VALUES (NULL, 1, 1)")
    assert "NULL" in sql.error("INSERT INTO t VALUES ('z', NULL, NULL)")
    assert "nothing" in sql.error("INSERT INTO t SELECT * FROM t ORDER BY nothing")
    assert sql.lines("SELECT * FROM t; SELECT * FROM plain") == ["x\t3\t1", "y\t2\t2"]

    assert sql.lines(
        f"""SET forage.hbase.duplicates=last;
            INSERT INTO t SELECT k, n, n FROM {twice} ORDER BY n DESC; RESET;
            FROM t INSERT INTO plain SELECT k WHERE a = 1 INSERT INTO t SELECT k, a * 10, b;
            INSERT INTO t SELECT * FROM t WHERE false;
            SELECT * FROM t; SELECT * FROM plain"""
    ) == ["x\t30\t1", "y\t20\t2", "z\t10\t1", "z"]


def test_only_a_table_that_forage_created_for_a_definition_goes_with_it(sql, hbase):
    name = hbase.table()
    columns = "(k STRING, v STRING)"
    assert "has no table" in sql.error(f"CREATE EXTERNAL TABLE e {columns} {stored_by(name)}")
    sql(f"CREATE DATABASE d; CREATE TABLE d.t {columns} {stored_by(name)}")
    assert "already has" in sql.error(f"CREATE TABLE u {columns} {stored_by(name)}")
    assert "no column family 'g'" in sql.error(
        f"CREATE EXTERNAL TABLE e {columns} {stored_by(name, ':key,g:v')}"
    )
    sql(f"""CREATE EXTERNAL TABLE e {columns} {stored_by(name)}; DROP TABLE e;
            CREATE EXTERNAL TABLE e {columns} {stored_by(name)};
            ALTER TABLE e SET TBLPROPERTIES ('EXTERNAL'='FALSE')""")
    assert "stays" in sql.command("-e", "DROP TABLE e", code=0).stderr
    assert name in hbase.oracle.tables()
    sql("ALTER TABLE d.t RENAME TO d.u; DROP DATABASE d CASCADE")
    assert name not in hbase.oracle.tables()

    purged = stored_by(name, **{"external.table.purge": "true"})
    sql(f"CREATE EXTERNAL TABLE t {columns} {purged}")
    hbase.oracle.drop(name)
    assert name in sql.error("SELECT * FROM t")
    hbase.oracle.create(name)
    assert "stays" in sql.command("-e", "DROP TABLE t", code=0).stderr
    assert name in hbase.oracle.tables()


def test_create_as_like_and_from_its_own_text(sql, hbase):
    failed = f"CREATE TABLE t {stored_by(hbase.table('bad'))} AS SELECT CAST(NULL AS INT) k, 1 v"
    assert "key" in sql.error(failed)
    assert hbase.table("bad") not in hbase.oracle.tables()

    binary = stored_by(hbase.table(), **{"hbase.table.default.storage.type": "binary"})
    own = hbase.name  # With no hbase.table.name, HBase's table is named after this one.
    sql(f"""CREATE TABLE t {binary} AS SELECT 'a' k, 1S v;
            CREATE TABLE {own} LIKE t; CREATE TABLE files LIKE t STORED AS ORC;
            FROM t INSERT INTO {own} SELECT * INSERT INTO files SELECT *;
            ALTER TABLE {own} RENAME TO renamed""")
    for name in (hbase.table(), own):
        assert hbase.oracle.rows(name) == {b"a": {b"f:q1": b"\0\1"}}
    assert list((sql.warehouse / "files").iterdir())
    text = sql("SHOW CREATE TABLE renamed")
    assert "':key,f:q1'" in text
    assert sql.lines(
        text.replace("CREATE TABLE `renamed`", "CREATE EXTERNAL TABLE again")
        + "; SELECT * FROM again; DROP TABLE renamed"
    ) == ["a\t1"]
    assert own not in hbase.oracle.tables()


def test_other_commands_read_it_or_refuse_it_by_name(sql, hbase, db, serve):
    forage = sql.forage
    sql(external(hbase, "id INT, v STRING", ":key,f:v", [("1", "f:v", "one")]))
    listed = forage.json("tables")
    assert listed == [{"table": "default.t", "format": "hbase", "rows": None}]
    assert forage.json("describe", "t")["hbase_table"] == hbase.table()
    assert HANDLER in sql("DESCRIBE FORMATTED t; SHOW TABLE EXTENDED LIKE 't'; MSCK REPAIR TABLE t")
    db.sql(f"""CREATE TABLE t (id INT PRIMARY KEY, v TEXT);
               GRANT ALL ON {db.name}.* TO {db.name}@'127.0.0.1'""")
    forage.run("export", "t", db.url("t"))
    assert db.sql("SELECT * FROM t WHERE id = 1 AND v = 'one'")
    forage.run("verify", db.url("t"), "t")

    file = write(sql.work / "rows.csv", "id,v\n2,two\n")
    for statement in (
        f"LOAD DATA LOCAL INPATH '{file}' OVERWRITE INTO TABLE t",
        "TRUNCATE TABLE t",
        "DELETE FROM t",
        "UPDATE t SET v = NULL",
        "ANALYZE TABLE t COMPUTE STATISTICS",
        "ALTER TABLE t ADD COLUMNS (w INT)",
        "ALTER TABLE t SET LOCATION '/elsewhere'",
        "ALTER TABLE t SET FILEFORMAT ORC",
        "ALTER TABLE t UNSET TBLPROPERTIES ('storage_handler')",
        "ALTER TABLE t SET TBLPROPERTIES ('hbase.table.splitkey'='5')",
        "SELECT input__file__name FROM t",
    ):
        assert "stored in HBase" in sql.error(statement)
    assert "stored in HBase" in forage.refuses("import", file, "t", "--mode", "overwrite")
    assert sql.stored() == {}

    site = serve(one_page({"type": "table", "sql": "SELECT v FROM t"}, refresh=1))
    assert site.json(panel())["rows"] == [["one"]]
    hbase.oracle.put(hbase.table(), [("2", "f:v", "two")])
    eventually(lambda: site.json(panel())["rows"] == [["one"], ["two"]])


@pytest.mark.parametrize(
    ("clauses", "message"),
    [
        (f"PARTITIONED BY (p INT) {stored_by('t')}", "PARTITIONED"),
        (f"STORED BY '{HANDLER}' LOCATION '/t'", "LOCATION"),
        (f"ROW FORMAT SERDE 'a.B' STORED BY '{HANDLER}'", "its own SerDe"),
        ("ROW FORMAT SERDE 'org.apache.hadoop.hive.hbase.HBaseSerDe'", "STORED BY"),
        (r"ROW FORMAT DELIMITED LINES TERMINATED BY '\N'", "lines can only"),
        (stored_by("t", ":key,f:a,f:b"), "hbase.columns.mapping"),
        (stored_by("t", COMPRESSION="LZO"), "NONE, SNAPPY or GZ"),
        (stored_by("t", **{"hbase.table.splitkey": "a,,b"}), "hbase.table.splitkey"),
        (stored_by("t", **{"hbase.zookeeper.quorum": "other.invalid"}), "not the HBase in use"),
        (stored_by("a b"), "'a b'"),
        (stored_by("t"), "FORAGE_HBASE"),
    ],
)
def test_a_wrong_definition_is_refused_before_hbase_is_called(sql, clauses, message):
    assert message in sql.error(f"CREATE TABLE t (k STRING, v STRING) {clauses}")
    assert sql.lines("SHOW TABLES") == []
