"""What an import reads, and what it does to its target."""

import os
import pty
import re
from datetime import date
from decimal import Decimal

import pytest
from table_reader import data_files, read_table

BY_MONTH = "up_mouth=date_format(srun_uptime,'yyyyMM')"
DEFAULT = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture
def people(db):
    db.sql("""CREATE TABLE people (id INT, name VARCHAR(300), born DATE);
              INSERT INTO people VALUES (1, '张三', '1990-01-31'), (2, NULL, NULL)""")
    return db.url("people")


@pytest.mark.parametrize("file_format", ["text", "parquet", "orc"])
def test_a_table_by_month(forage, db, file_format):
    db.server.fill_sessions(db.name, rows=30_000, days=90)
    result = forage.run(
        "import", db.url("t_swmx_sl"), "t", "--partition-by", BY_MONTH, "--format", file_format
    )
    assert result.stdout == ""
    assert re.match(
        r"Imported 30,000 rows into default.t in .*: 3 partitions, 3 files", result.stderr
    )
    expected = db.sql("SELECT *, DATE_FORMAT(srun_uptime, '%Y%m') FROM t_swmx_sl")
    assert sorted(read_table(forage, "t")) == sorted(expected)
    assert re.search(rf"default.t +{file_format} +3 +30,000", forage.run("tables").stdout)
    assert "up_mouth=201702" in forage.run("describe", "T").stdout


@pytest.mark.parametrize("file_format", ["text", "parquet"])
def test_more_partitions_than_open_files(forage, db, file_format):
    db.server.fill_sessions(db.name, rows=20_000, days=400)
    by_day = "day=date_format(srun_uptime,'yyyy-MM-dd')"
    limited = ["bash", "-c", 'ulimit -n 64; exec "$@"', "-"]
    summary = forage.json(
        "import",
        db.url("t_swmx_sl"),
        "t",
        "--partition-by",
        by_day,
        "--format",
        file_format,
        prefix=limited,
    )
    assert (summary["partitions"], summary["files"]) == (400, 400)
    assert len(read_table(forage, "t")) == 20_000


def test_partition_values_land_where_hive_puts_them(forage, db):
    values = [None, "a/b=c%d:e", "湖北 省", "..", "a\nb"]
    db.sql("CREATE TABLE t (id INT, City VARCHAR(20), d DATE)")
    for number, value in enumerate(values):
        db.sql("INSERT INTO t VALUES (%s, %s, '2021-03-15')", (number, value))
    forage.run("import", db.url("t"), "t", "--partition-by", "CITY", "--partition-by", "d")
    table = forage.warehouse / "t"
    assert [str(file.parent.relative_to(table)) for file in data_files(table)] == [
        f"city={name}/d=2021-03-15"
        for name in ["..", DEFAULT, "a%0Ab", "a%2Fb%3Dc%25d%3Ae", "湖北 省"]
    ]
    assert [row[1] for row in read_table(forage, "t")] == [value or DEFAULT for value in values]


def test_any_hiveql_expression_partitions(forage, people):
    specs = ["initial=substr(name, 1, 1)", "bucket=pmod(id * 7, 4)", "y=year(born)"]
    forage.run("import", people, "t", *(f"--partition-by={spec}" for spec in specs))
    forage.run("import", people, "t", "--mode", "append", "--where", "id = 1")
    first = ("张", "3", "1990")
    assert [row[3:] for row in read_table(forage, "t")] == [first, first, (DEFAULT, "2", DEFAULT)]
    types = [column["type"] for column in forage.json("describe", "t")["partition_columns"]]
    assert types == ["string", "int", "int"]


def test_a_constant_partition_must_be_named_each_time(forage, people):
    append = ("import", people, "t", "--mode", "append", "--where", "id = 1")
    forage.run(*append, "--partition-by", "dt='20210314'")
    assert "--partition-by" in forage.refuses(*append)
    forage.run(*append, "--partition-by", "dt='20210315'")
    assert [row[3] for row in read_table(forage, "t")] == ["20210314", "20210315"]


def test_a_partition_value_too_long_for_a_folder(forage, db, people):
    db.sql("UPDATE people SET name = REPEAT('x', 300) WHERE id = 2")
    assert "row 2, column name" in forage.refuses("import", people, "t", "--partition-by", "name")
    assert forage.leftovers() == []


def test_modes(forage, db, people):
    forage.run(
        "import",
        people,
        "crm.people",
        "--format",
        "orc",
        "--partition-by",
        "y=date_format(born,'yyyy')",
    )
    first = [(1, "张三", date(1990, 1, 31), "1990"), (2, None, None, DEFAULT)]
    assert "--mode append" in forage.refuses("import", people, "crm.people")
    assert read_table(forage, "crm.people") == first

    forage.run("import", people, "crm.people", "--mode", "append", "--where", "id = 1")
    assert read_table(forage, "crm.people") == [first[0], *first]

    overwrite = ("import", people, "crm.people", "--mode", "overwrite")
    assert "--force" in forage.refuses(*overwrite, "--where", "id = 2", code=2)
    db.sql("DELETE FROM people WHERE id = 1")
    forage.run(*overwrite)
    assert read_table(forage, "crm.people") == first[1:]

    db.sql("DELETE FROM people")
    assert "--force" in forage.refuses(*overwrite)
    assert read_table(forage, "crm.people") == first[1:]
    forage.run(*overwrite, "--force")
    assert read_table(forage, "crm.people") == []
    forage.run("import", people, "crm.people")
    assert forage.leftovers() == []


def test_append_matches_columns_by_name_and_converts_exactly(forage, db):
    db.sql(
        "CREATE TABLE t (id SMALLINT, price DECIMAL(4,1), d DATE); INSERT INTO t VALUES (1, 1, NULL)"
    )
    forage.run("import", db.url("t"), "t")
    append = ("import", db.url(), "t", "--mode", "append", "--query")
    forage.run(*append, "SELECT TIMESTAMP '2021-01-01 00:00:00' D, 2.500 Price, 2 id")
    forage.run(*append, "SELECT '3' id")
    rows = [(1, 1, None), (2, Decimal("2.5"), date(2021, 1, 1)), (3, None, None)]
    for query, message in [
        (
            "SELECT 40000 id",
            "row 1, column id: the column's type smallint cannot hold the value '40000'",
        ),
        ("SELECT 2.55 price", "'2.55'"),
        ("SELECT '007' id", "'007'"),
        ("SELECT TIMESTAMP '2021-01-01 00:00:01' d", "column d"),
        ("SELECT 5 d", "cannot hold the source's"),
        ("SELECT 4 id, 1 extra", "no column 'extra'"),
    ]:
        assert message in forage.refuses(*append, query)
    db.sql("ALTER TABLE t DROP price")
    assert "'price'" in forage.refuses("import", db.url("t"), "t", "--mode", "append")
    assert read_table(forage, "t") == rows


def test_flags_that_contradict_the_table_are_refused(forage, people):
    forage.run("import", people, "t")
    append = ("import", people, "t", "--mode", "append")
    assert "format is parquet" in forage.refuses(*append, "--format", "text")
    assert "no partitions" in forage.refuses(*append, "--partition-by", "born")


def test_an_append_keeps_the_partition_expression(forage, people):
    append = ("import", people, "t", "--mode", "append", "--partition-by")
    forage.run(*append, "m=date_format(born,'yyyyMM')")
    forage.run(*append, "m = date_format(born, 'yyyyMM')")
    assert "--force" in forage.refuses(*append, "m=date_format(born,'yyyymm')")
    forage.run(*append, "m=date_format(born,'yyyy')", "--force")


def test_an_import_leaves_files_that_are_not_the_tables(forage, people):
    (forage.folder / "data/id=1").mkdir(parents=True)
    (forage.folder / "data/id=1/old").write_text("x\n")
    forage.run(
        "sql",
        "-e",
        f"""
        create external table home (id int, name string, born date) location 'file://{forage.folder}';
        create external table late (name string, born date) partitioned by (id int) location 'file://{forage.folder}/data'""",
    )
    assert "would wipe" in forage.refuses("import", people, "home", "--mode", "overwrite")
    assert "MSCK" in forage.refuses("import", people, "late")
    assert data_files(forage.folder / "data") == [forage.folder / "data/id=1/old"]


def test_an_lzo_table_gets_files_that_its_input_format_reads(forage, people):
    forage.run(
        "sql",
        "-e",
        """create table t (id int, name string, born date) stored as
        inputformat 'com.hadoop.mapred.DeprecatedLzoTextInputFormat'
        outputformat 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'""",
    )
    for _ in range(2):
        forage.run("import", people, "t", "--mode", "append")
    assert [file.name for file in data_files(forage.warehouse / "t")] == [
        "000000_0.lzo",
        "000000_0_copy_1.lzo",
    ]
    assert forage.run("sql", "-e", "select name from t where id = 1").stdout == "张三\n" * 2


def test_escaping_turns_on_only_when_a_value_needs_it(forage, db):
    db.sql(r"CREATE TABLE t (id INT, s TEXT); INSERT INTO t VALUES (1, 'C:\\new\\\\'), (2, NULL)")
    forage.run("import", db.url("t"), "t", "--format", "text")
    assert (forage.warehouse / "t/000000_0").read_bytes() == b"1\x01C:\\new\\\\\n2\x01\\N\n"

    db.sql(r"INSERT INTO t VALUES (3, 'two\nlines')")
    message = forage.refuses("import", db.url("t"), "t", "--mode", "append")
    assert "row 3, column s" in message and "escape.delim" in message

    assert (
        "Turned on Hive's escaping"
        in forage.run("import", db.url("t"), "t", "--mode", "overwrite").stderr
    )
    forage.run("import", db.url("t"), "t", "--mode", "append", "--where", "id = 3")
    assert [row[1] for row in read_table(forage, "t")] == ["C:\\new\\\\", None, *["two\nlines"] * 2]


@pytest.mark.every_server
def test_views_reserved_words_and_chinese_names(forage, db):
    db.sql("""CREATE TABLE `order` (`select` INT, `省 份` VARCHAR(9), `a``b` INT);
              INSERT INTO `order` VALUES (1, '湖北', 2); CREATE VIEW `视 图` AS SELECT * FROM `order`""")
    forage.run(
        "import",
        db.url("order"),
        "order",
        "--columns",
        "省 份, SELECT",
        "--where",
        "`a``b` = 2 -- two",
    )
    assert read_table(forage, "order") == [("湖北", 1)]
    forage.run("import", db.url("视%20图"), "订单", "--partition-by", "省 份")
    assert read_table(forage, "订单") == [(1, 2, "湖北")]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--partition-by", "m=date_format(bron,'yyyy')"], 1, "born"),
        (["--partition-by", "m=date_format(born,'yyyy-qq')"], 1, "'q' is not a pattern letter"),
        (["--partition-by", "date_format(born,'yyyy')"], 2, "NAME=EXPRESSION"),
        (["--partition-by", "born=date_format(born,'yyyy')"], 1, "would be lost"),
        (["--partition-by", "m=substr(name,"], 1, "partition column m"),
        (["--partition-by", "dt=2021-03-15"], 2, "\"dt='2021-03-15'\""),
        (["--partition-by", "m=count(id)"], 1, "partition column m"),
        (["--partition-by", "m=array(id)"], 1, "array<int>"),
        (["--partition-by", "id", "--partition-by", "id"], 1, "twice"),
        (["--columns", "id", "--partition-by", "id"], 1, "not a partition column"),
        (["--columns", "id,nmae"], 1, "did you mean 'name'?"),
        (["--where", ""], 2, "--where: the value is empty"),
        (["--where", "id = 1; DROP TABLE people"], 1, "SQL syntax"),
        (["--query", "SELECT id, id FROM people"], 1, "two columns"),
        (["--query", "SET @a = 1"], 1, "SELECT"),
        (["--format", "xml"], 2, "xml"),
        (["--max-rate", "fast"], 2, "--max-rate"),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(forage, people, arguments, code, message):
    assert message in forage.refuses("import", people, "t", *arguments, code=code)
    assert forage.json("tables") == []
    assert forage.leftovers() == []


def test_a_missing_table_and_a_bad_target(forage, db, people):
    assert "nope' doesn't exist" in forage.refuses("import", db.url("nope"), "t")
    assert "cannot name" in forage.refuses("import", people, "a/b", code=2)
    (forage.warehouse / "t").mkdir(parents=True)
    (forage.warehouse / "t/old").write_text("1\n")
    assert "already holds files" in forage.refuses("import", people, "t")


def test_row_counts_are_true_or_absent(forage, people):
    forage.run("import", people, "t", "--format", "text")
    (forage.warehouse / "t/added").write_text("3\n")
    assert forage.json("describe", "t")["rows"] is None


def test_a_terminal_shows_a_bar_with_rate_and_time_left(forage, db):
    db.server.fill_sessions(db.name, rows=3000, days=9)
    db.sql("ANALYZE TABLE t_swmx_sl")
    screen, terminal = pty.openpty()
    forage.run("import", db.url("t_swmx_sl"), "t", "--max-rate", "3000", stderr=terminal)
    assert re.search(
        r"█.*% [\d,]+ rows, [\d,]+ rows/s, 0:0\d left", os.read(screen, 1 << 16).decode()
    )
