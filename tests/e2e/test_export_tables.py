"""What an export does to its target table."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from export_support import NUMBERS, values

pytestmark = pytest.mark.every_server

PARTITIONED = """
    CREATE TABLE dept (no INT, name STRING) PARTITIONED BY (month STRING);
    INSERT INTO dept PARTITION (month='2019-10') VALUES (10, '会计'), (20, NULL);
    INSERT INTO dept PARTITION (month='2019-11') VALUES (30, 'sales')"""


def test_partition_columns_go_as_columns_and_match_by_name(forage, target, either_path):
    forage.run("sql", "-e", PARTITIONED)
    target.sql("CREATE TABLE t (Month CHAR(7), extra INT DEFAULT 7, NO INT, name VARCHAR(9))")
    loads = "SHOW GLOBAL STATUS LIKE 'Com_load'"
    before = int(target.sql(loads)[0][1])
    assert "Exported 3 rows" in forage.run("export", "dept", target.url("t")).stderr
    assert int(target.sql(loads)[0][1]) - before == (either_path == "load")
    forage.run("export", "dept", target.url("t"), "--where", "month>'2019-10'", "--columns", "no")
    assert target.sql("SELECT * FROM t ORDER BY no, month") == [
        ("2019-10", 7, 10, "会计"),
        ("2019-10", 7, 20, None),
        (None, 7, 30, None),
        ("2019-11", 7, 30, "sales"),
    ]


def test_where_reads_only_its_partitions(forage, target):
    forage.run("sql", "-e", PARTITIONED.replace("(month STRING)", "(month STRING) STORED AS ORC"))
    next((forage.warehouse / "dept/month=2019-10").iterdir()).write_text("not ORC")
    target.sql("CREATE TABLE t (no INT, name TEXT, month TEXT)")
    assert forage.json("export", "dept", target.url("t"), "--where", "month='2019-11'")["rows"] == 1


def test_a_missing_table_is_created(target):
    target.grant("CREATE, ALTER, DROP")
    summary = target.export(
        """SELECT true AS b, 1Y AS i, 1.50BD AS d, CAST(0.1 AS FLOAT) AS f, DATE '2021-03-15' AS day,
                  CAST('2021-03-15 03:04:05.000001' AS TIMESTAMP) AS at, 'a😀' AS s,
                  CAST('v' AS VARCHAR(5)) AS v, unhex('00FF') AS bytes, NULL AS nothing,
                  array(1, NULL) AS a, map('k', 0.9999999999999999) AS m, named_struct('x', '"') AS o"""
    )
    assert summary["created"]
    *plain, a, m, o = target.rows()[0]
    at = datetime(2021, 3, 15, 3, 4, 5, 1)
    assert plain == [1, 1, Decimal("1.5"), 0.1, date(2021, 3, 15), at, "a😀", "v", b"\0\xff", None]
    assert [*map(json.loads, (a, m, o))] == [[1, None], {"k": 0.9999999999999999}, {"x": '"'}]
    assert target.sql("SELECT s = 'A😀', s = 'a😀', CHARSET(s) FROM t") == [(0, 1, "utf8mb4")]
    assert target.tables() == ["t"]


def test_a_decimal_finer_than_mysqls_is_created_as_text(target):
    target.grant("CREATE, ALTER, DROP")
    number = "-0." + "1" * 35
    target.export(f"SELECT CAST('{number}' AS DECIMAL(35,35)) AS d")
    assert target.rows() == [(number,)]


def test_a_new_table_has_the_comments(forage, target):
    target.grant("CREATE, ALTER, DROP")
    forage.run("sql", "-e", r"""CREATE TABLE h (a INT COMMENT "it's 湖\\", b INT)""")
    forage.run("export", "h", target.url("t"))
    assert [row[8] for row in target.sql("SHOW FULL COLUMNS FROM t")] == ["it's 湖\\", ""]


def test_a_file_as_the_target(forage):
    forage.run("sql", "-e", PARTITIONED)
    command = ["export", "dept", "out.csv", "--where", "no > 10", "--once", "key"]
    assert forage.json(*command)["rows"] == 2
    assert forage.json(*command)["skipped"]
    lines = (forage.folder / "out.csv").read_text().splitlines()
    assert lines == ["no,name,month", "20,,2019-10", "30,sales,2019-11"]


def test_a_failed_export_leaves_no_table(target):
    assert "CREATE, ALTER and DROP" in target.refuses("SELECT 1 AS a")
    target.grant("CREATE, DROP")
    assert "CREATE, ALTER and DROP" in target.refuses("SELECT 1 AS a")
    target.grant("ALTER")
    assert "row 1, column a" in target.refuses("SELECT CAST('NaN' AS DOUBLE) AS a")
    assert "--key" in target.refuses("SELECT 1 AS a", "--mode", "upsert")
    assert "does not match 1" in target.refuses("SELECT 1 AS a", "--replace-where", "a = 2")
    assert target.tables() == []


def test_wide_rows_fit_a_new_table(target):
    target.grant("CREATE, ALTER, DROP")
    columns = [f"CAST(repeat('长', 9000) AS VARCHAR(9000)) AS v{i}" for i in range(5)]
    columns += [f"repeat('x', 500) AS s{i}" for i in range(150)]
    target.export("SELECT " + ", ".join(columns))
    assert target.rows() == [("长" * 9000,) * 5 + ("x" * 500,) * 150]


def test_columns_that_the_server_fills(target, either_path):
    target.sql("""CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a INT, twice INT AS (a * 2));
                  CREATE TABLE u (id INT AUTO_INCREMENT PRIMARY KEY, needed INT NOT NULL)""")
    summary = target.export("SELECT 0 AS id, 4 AS a, 8 AS twice")
    assert summary["notes"] == ["Left out the column twice, which MySQL generates."]
    assert target.rows() == [(0, 4, 8)]
    target.export(f"SELECT id AS a FROM ({NUMBERS.format(70_000)}) n")
    assert target.sql("SELECT COUNT(*), MAX(id) FROM t WHERE id = a + 1") == [(70_000, 70_000)]
    assert "'needed' doesn't have a default" in target.refuses("SELECT 1 AS id", table="u")
    if target.db.server.version != "5.7":
        target.sql("CREATE TABLE v (a INT, unseen INT INVISIBLE)")
        target.export("SELECT 1 AS unseen, 2 AS a", table="v")
        assert target.sql("SELECT a, unseen FROM v") == [(2, 1)]


def test_columns_that_do_not_match(target):
    target.sql("CREATE TABLE t (amount INT)")
    assert "did you mean 'amount'" in target.refuses("SELECT 1 AS amont")
    assert "two columns" in target.refuses("SELECT 1 AS amount, 2 AS amount")


def test_overwrite_keeps_the_table_and_the_readers_rows(target, either_path):
    target.sql("""CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY by_v (v)); INSERT INTO t VALUES (1, 1);
                  CREATE TRIGGER add_one BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v + 1""")
    definition = target.sql("SHOW CREATE TABLE t")
    with target.db.server.connect() as reader, reader.cursor() as cursor:
        cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        assert target.export("SELECT 2 AS id, 5 AS v", "--mode", "overwrite")["replaced_rows"] == 1
        cursor.execute(f"SELECT * FROM {target.db.name}.t")
        assert cursor.fetchall() == ((1, 1),)
    assert "row 2" in target.refuses(values("id", "3", "3"), "--mode", "overwrite")
    assert (target.rows(), target.sql("SHOW CREATE TABLE t")) == ([(2, 6)], definition)


def test_what_needs_force(forage, target):
    forage.run("sql", "-e", PARTITIONED)
    target.sql("CREATE TABLE t (no INT); INSERT INTO t VALUES (1)")
    part = ["export", "dept", target.url("t"), "--columns", "no", "--where", "no = 10"]
    assert "--force" in forage.refuses(*part, "--mode", "overwrite", code=2)
    none = "SELECT no FROM dept WHERE no < 0"
    assert "--force" in target.refuses(none, "--mode", "overwrite")
    assert "--force" in target.refuses(none, "--replace-where", "no = 1")
    assert target.export(none, "--replace-where", "no = 2")["rows"] == 0
    assert target.rows() == [(1,)]
    forage.run(*part, "--mode", "overwrite", "--force")
    assert target.rows() == [(10,)]
    target.export(none, "--mode", "overwrite", "--force")
    assert target.rows() == []


def test_a_table_that_cannot_roll_back(target, either_path):
    target.sql("CREATE TABLE t (id TINYINT PRIMARY KEY) ENGINE = MyISAM")
    assert "--force" in target.refuses("SELECT 1 AS id")
    target.export("SELECT 1 AS id", "--force")
    assert "out of the range" in target.refuses("SELECT 300 AS id", "--force", "--mode=overwrite")
    assert "part of the rows" in target.refuses(values("id", "2", "1"), "--force", code=3)


def test_a_block_on_its_way_counts_as_half_written(target):
    target.sql("CREATE TABLE t (id SMALLINT UNSIGNED PRIMARY KEY) ENGINE = MyISAM")
    line = target.refuses(NUMBERS.format(65_537), "--force", "--mode=upsert", code=3)
    assert "row 65,537" in line and "part of the rows" in line


def test_replace_where_reloads_one_day(target, either_path):
    target.sql("""CREATE TABLE t (day DATE, n INT);
                  INSERT INTO t VALUES ('2021-03-01', 1), ('2021-03-02', 2), ('2021-03-02', 3)""")
    flags = ["--replace-where", "day = '2021-03-02' -- one day"]
    line = target.refuses(values("day, n", "'2021-03-02', 4", "'2021-03-03', 5"), *flags)
    assert "1 of the 2 incoming rows, such as row 2 with day = '2021-03-03'" in line
    assert "1 of the 1" in target.refuses("SELECT 1 AS n", *flags)
    assert "Unknown column 'dya'" in target.refuses("SELECT 1 AS n", "--replace-where", "dya = 1")
    assert len(target.rows()) == 3
    for replaced in (2, 1):
        assert (
            target.export("SELECT '20210302' AS day, 9 AS n", *flags)["replaced_rows"] == replaced
        )
        assert target.rows() == [(date(2021, 3, 1), 1), (date(2021, 3, 2), 9)]


@pytest.mark.parametrize("rule", ["CASCADE", "RESTRICT"])
@pytest.mark.parametrize("is_hidden", [False, True])
def test_overwrite_neither_cascades_nor_orphans(target, rule, is_hidden):
    name = target.db.name
    child = f"{name}_other.child" if is_hidden else "child"
    target.sql(f"""CREATE DATABASE {name}_other; CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL);
        CREATE TABLE {child} (p INT, FOREIGN KEY (p) REFERENCES {name}.t (id) ON DELETE {rule});
        INSERT INTO t VALUES (1, 0), (2, 0); INSERT INTO {child} VALUES (1), (NULL);
        SET foreign_key_checks = 0; INSERT INTO {child} VALUES (99); SET foreign_key_checks = 1""")
    target.export(values("id, v", "1, 1", "2, 1", "3, 1"), "--mode", "overwrite")
    assert "orphan" in target.refuses(values("id, v", "2, 2", "3, 2"), "--mode", "overwrite")
    assert target.rows() == [(1, 1), (2, 1), (3, 1)]
    # MariaDB cannot prove that no hidden child refers to the rows that go.
    force = ["--force"] if target.db.server.version == "mariadb" else []
    target.export("SELECT 1 AS id, 3 AS v", "--mode", "overwrite", *force)
    assert target.rows() == [(1, 3)]
    assert target.rows(child) == [(None,), (1,), (99,)]


def test_a_hidden_child_is_found_far_into_a_key_of_two_columns(target):
    name = target.db.name
    key = "k ENUM('b', 'a'), id INT"
    rows = ", ".join(f"('b', {number})" for number in range(500))
    target.sql(f"""CREATE DATABASE {name}_other; CREATE TABLE t ({key}, PRIMARY KEY (k, id));
        CREATE TABLE {name}_other.child ({key}, FOREIGN KEY (k, id) REFERENCES {name}.t (k, id));
        INSERT INTO t VALUES {rows}, ('a', 0); INSERT INTO {name}_other.child VALUES ('a', 0)""")
    query = f"SELECT 'b' AS k, id FROM ({NUMBERS.format(500)}) n"
    assert "orphan" in target.refuses(query, "--mode", "overwrite")
    assert len(target.rows()) == 501


def test_a_listed_child_that_cannot_be_read_stops_an_overwrite(target):
    name = target.db.name
    target.sql(f"""CREATE DATABASE {name}_other; CREATE TABLE t (id INT PRIMARY KEY, v INT UNIQUE);
        CREATE TABLE {name}_other.child (p INT, FOREIGN KEY (p) REFERENCES {name}.t (id));
        INSERT INTO t VALUES (1, 1); INSERT INTO {name}_other.child VALUES (1);
        GRANT INSERT ON {name}_other.* TO {name}@'127.0.0.1'""")
    assert f"orphan rows of {name}_other.child" in target.refuses(
        "SELECT 2 AS id", "--mode=overwrite"
    )
    assert target.rows() == [(1, 1)]


def test_new_rows_need_their_parents(target, either_path):
    target.sql("""CREATE TABLE tree (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id));
                  CREATE TABLE t (leaf INT, FOREIGN KEY (leaf) REFERENCES tree (id))""")
    target.export(values("id, up", "1, 2", "2, 2"), table="tree")
    assert "up = '7'" in target.refuses("SELECT 3 AS id, 7 AS up", table="tree")
    line = target.refuses(values("leaf", "1", "5"), "--mode", "overwrite")
    assert "row 2" in line and "leaf = '5'" in line
    assert (target.rows("tree"), target.rows()) == ([(1, 2), (2, 2)], [])


@pytest.mark.parametrize("other", ["DEFAULT 'new'", "NOT NULL"])
def test_upsert_leaves_other_columns_alone(target, other):
    target.sql(f"""CREATE TABLE t (id BIGINT PRIMARY KEY, v INT, other VARCHAR(5) {other});
                   INSERT INTO t VALUES (9007199254740992, 1, 'a'), (9007199254740993, 2, 'b'), (1, 3, 'c')""")
    target.export(values("id, v", "9007199254740993L, 5", "1L, 3"), "--mode", "upsert")
    assert target.rows() == [(1, 3, "c"), (2**53, 1, "a"), (2**53 + 1, 5, "b")]
    if other == "NOT NULL":
        assert "'other'" in target.refuses("SELECT 2 AS id, 0 AS v", "--mode", "upsert")
    else:
        target.export(f"SELECT id, 0 AS v FROM ({NUMBERS.format(999)}) n", "--mode", "upsert")
        assert target.rows()[:3] == [(0, 0, "new"), (1, 0, "c"), (2, 0, "new")]


def test_upsert_rolls_back_on_another_key(target):
    target.sql("""CREATE TABLE t (id INT PRIMARY KEY, mail VARCHAR(9) NOT NULL UNIQUE, v INT);
                  INSERT INTO t VALUES (1, 'a', 0), (2, 'b', 0)""")
    for second in ("3, 'b', 1", "2, 'a', 1"):
        line = target.refuses(values("id, mail, v", "1, 'a', 1", second), "--mode", "upsert")
        assert "row 2" in line and "Duplicate entry" in line
    assert target.rows() == [(1, "a", 0), (2, "b", 0)]
    before = target.undone_attempts()
    target.export(values("id, mail, v", "7, 'b', 1", "8, 'c', 1"), "--mode=upsert", "--key=MAIL")
    assert target.rows() == [(1, "a", 0), (7, "b", 1), (8, "c", 1)]
    assert target.undone_attempts() == before


@pytest.mark.parametrize(
    ("collation", "first", "second", "collide"),
    [
        ("utf8mb4_general_ci", "a", "A ", True),
        ("utf8mb4_unicode_ci", "strasse e", "straße é", True),
        ("utf8mb4_bin", "a", "a ", True),
        ("utf8mb4_bin", "a", "A", False),
        ("gbk_chinese_ci", "湖a", "湖A", True),
        ("gbk_chinese_ci", "湖", "北", False),
    ],
)
def test_upsert_refuses_a_key_that_the_source_repeats(target, collation, first, second, collide):
    target.sql(f"CREATE TABLE t (k VARCHAR(9) COLLATE {collation} PRIMARY KEY)")
    query = values("k", f"'{first}'", "'z'", f"'{second}'")
    if collide:
        line = target.refuses(query, "--mode", "upsert")
        assert f"row 3: duplicate key: MySQL takes k = '{second}' for the key of row 1" in line
    else:
        target.export(query, "--mode", "upsert")
    assert len(target.rows()) == (0 if collide else 3)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("KEY (a)", "the table has none"),
        ("UNIQUE (n)", "allows NULL in n"),
        ("UNIQUE (b(2))", "only part"),
        ("PRIMARY KEY (a, c)", "c, which is not exported"),
        ("UNIQUE (a), UNIQUE (b)", "--key a"),
    ],
)
def test_upsert_needs_one_key(target, keys, said):
    target.sql(
        f"CREATE TABLE t (a INT NOT NULL, b CHAR(5) NOT NULL, c INT DEFAULT 0, n INT, {keys})"
    )
    assert said in target.refuses("SELECT 1 AS a, 'b' AS b, 1 AS n", "--mode", "upsert")


def test_upsert_creates_a_table_with_its_key(target):
    target.grant("CREATE, ALTER, DROP")
    for v in (1, 2):
        target.export(values("k, v", f"'a', {v}", "'A', 0"), "--mode", "upsert", "--key", "k")
    assert target.rows() == [("A", 0), ("a", 2)]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mysql://h/d/t"], "forage export TABLE TARGET"),
        (["mysql://h/d/t", "t"], "forage export TABLE TARGET"),
        (["t", "mysql://h/d/t_*"], "one table"),
        (["t", "oracle://h/t"], "not supported"),
        (["t", "mysql://h/d/t", "--mode=upsert", "--replace-where=a"], "does not go with"),
        (["t", "mysql://h/d/t", "--key=a"], "--mode upsert"),
        (["t", "mysql://h/d/t", "--bom"], "does not apply to MySQL"),
        (["t", "t.csv", "--mode=append"], "does not apply to a file"),
        (["t", "t.csv", "--replace-where=a"], "does not apply to a file"),
    ],
)
def test_wrong_usage(forage, arguments, said):
    arguments = [word.replace("//h/", "//127.0.0.1/") for word in arguments]
    assert said in forage.refuses("export", *arguments, code=2)
    assert not forage.home.exists()


def test_a_table_is_not_exported_to_a_database(sql, forage):
    sql("CREATE TABLE t (a INT)")
    assert "names no table" in forage.refuses("export", "t", "mysql://127.0.0.1:1/d", code=2)
