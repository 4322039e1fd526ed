"""Sqoop's imports into Hive and HCatalog tables."""

import pytest
from sqoop_support import PEOPLE_ROWS, sqoop_fixture  # noqa: F401

HIVE = "--table people --hive-import"
WAREHOUSE = "/user/hive/warehouse"
TYPED = """CREATE TABLE t (a TINYINT, b TINYINT UNSIGNED, c MEDIUMINT UNSIGNED, d BIGINT UNSIGNED,
             e TINYINT(1), f DECIMAL(30,10), g FLOAT, h DATETIME, i CHAR(3), j VARCHAR(9), k BIT(9));
           INSERT INTO t VALUES (-5, 200, 7, 18446744073709551615, 1, 12345678901234567890.0123456789,
             1.1, '2024-01-02 03:04:05', 'abc', '湖北', 300)"""
TYPED_ROW = (
    "-5\t200\t7\t18446744073709551615\ttrue\t12345678901234567890.0123456789\t1.1\t"
    "2024-01-02 03:04:05.0\tabc\t湖北\t300"
)


def test_appends_and_overwrites(sqoop):
    sqoop("import", HIVE)
    assert sqoop.text(f"{WAREHOUSE}/people").startswith(
        "1\x01Ann\x011990-01-02\n2\x01李雷\x01\\N\n"
    )
    sqoop("import", HIVE)
    assert sqoop.hive("SELECT * FROM people") == PEOPLE_ROWS * 2
    assert "already exists" in sqoop.refuses("import", f"{HIVE} --create-hive-table")
    sqoop("import", f"{HIVE} --hive-overwrite --where id=2")
    assert sqoop.hive("SELECT * FROM people") == PEOPLE_ROWS[1:2]
    own_folder = f"{HIVE} --target-dir {WAREHOUSE}/people"
    assert "already exists" in sqoop.refuses("import", own_folder)
    sqoop("import", f"{own_folder} --delete-target-dir")
    assert sqoop.hive("SELECT * FROM people") == PEOPLE_ROWS
    sqoop("import", f"{HIVE} --hive-overwrite --where id=0")
    assert sqoop.hive("SELECT * FROM people") == []


@pytest.mark.every_server
def test_types_are_sqoops_where_they_are_exact(sqoop, db):
    db.sql(TYPED)
    sqoop("import", "--table t -m 1 --hive-import --hive-table ods.h")
    assert " ".join(sqoop.types("ods.h").values()) == (
        "tinyint int bigint decimal(20,0) boolean decimal(30,10) double string string string bigint"
    )
    sqoop("import", "--table t -m 1 --hcatalog-table c --create-hcatalog-table")
    assert " ".join(sqoop.types("c").values()) == (
        "int int bigint decimal(20,0) boolean decimal(30,10) float string char(3) varchar(9) bigint"
    )
    assert sqoop.hive("SELECT * FROM ods.h; SELECT * FROM c") == [TYPED_ROW] * 2
    flags = "--table t -m 1 --hive-import --columns a,b,e,h --map-column-hive"
    assert "exactly" in sqoop.refuses("import", flags, "b=TINYINT")
    sqoop("import", flags, "a=DECIMAL(9,2),b=DECIMAL(9%2C1),e=INT,h=TIMESTAMP")
    assert sqoop.hive("SELECT * FROM t") == ["-5.00\t200.0\t1\t2024-01-02 03:04:05"]


def test_one_partition_is_replaced(sqoop):
    def load(value, more=""):
        flags = f"""--fields-terminated-by \\001 --delete-target-dir --num-mappers 1 {more}
                    --target-dir /stage --hive-import --hive-database default --hive-table p
                    --hive-partition-key month --hive-partition-value"""
        query = "SELECT id FROM people WHERE id < 3 and $CONDITIONS "
        sqoop("import", flags, value, "--query", query)

    load("202110", "--hive-overwrite")
    load("it's")
    load("it's")
    load("202110", "--hive-overwrite")
    counts = "SELECT month, COUNT(*) FROM p GROUP BY month ORDER BY month"
    assert sqoop.hive(counts) == ["202110\t2", "it's\t4"]
    load("it's", "--hive-overwrite")
    assert sqoop.hive(counts) == ["202110\t2", "it's\t2"]
    assert not (sqoop.files / "stage").exists()
    assert "partitioned by month" in sqoop.refuses("import", f"{HIVE} --hive-table p --columns id")
    flags = f"{HIVE} --hive-partition-key born --hive-partition-value x"
    assert "also an imported column" in sqoop.refuses("import", flags)


def test_a_table_keeps_its_format_and_its_order(sqoop):
    sqoop.hive("CREATE TABLE people (id BIGINT, who VARCHAR(5), born DATE) STORED AS ORC")
    log = sqoop("import", f"{HIVE} --fields-terminated-by | --null-string NA").stderr
    assert "name fills who" in log
    assert sqoop.hive("SELECT * FROM people") == PEOPLE_ROWS
    assert "--columns" in sqoop.refuses("import", f"{HIVE} --columns born,name,id")
    sqoop.hive("CREATE TABLE short (id INT)")
    assert "--columns" in sqoop.refuses("import", f"{HIVE} --hive-table short")


def test_delimiters_in_values(sqoop, db):
    sqoop("import", rf"{HIVE} --lines-terminated-by \n")
    assert sqoop.text(f"{WAREHOUSE}/people").startswith("1,Ann,")
    db.sql("UPDATE people SET name = 'a\nb'")
    assert "--hive-drop-import-delims" in sqoop.refuses("import", HIVE)
    sqoop("import", f"{HIVE} --hive-drop-import-delims --hive-table dropped")
    sqoop("import", f"{HIVE} --hive-table whole")
    sqoop("import", f"{HIVE} --hive-table outer_one --external-table-dir /x --escaped-by \\")
    script = "".join(
        f"SELECT DISTINCT hex(name) FROM {t};" for t in ("dropped", "whole", "outer_one")
    )
    assert sqoop.hive(script + "DROP TABLE outer_one") == ["6162", "610A62", "610A62"]
    assert sqoop.stored("/x")


def test_parquet_and_all_tables(sqoop):
    sqoop("import-all-tables", "--hive-import --hive-database ods --as-parquetfile")
    assert sqoop.stored(f"{WAREHOUSE}/ods.db/people")["000000_0"][:4] == b"PAR1"
    assert sqoop.hive("SELECT * FROM ods.people") == PEOPLE_ROWS


def test_create_hive_table(sqoop):
    flags = "--table people --hive-table e --hive-partition-key dt --fields-terminated-by ,"
    sqoop("create-hive-table", flags)
    sqoop("create-hive-table", flags)
    assert sqoop.types("e") == {"id": "int", "name": "string", "born": "string", "dt": "string"}
    assert sqoop.hive("SELECT * FROM e; SHOW PARTITIONS e") == []
    assert "already exists" in sqoop.refuses("create-hive-table", f"{flags} --create-hive-table")


def test_hcatalog_matches_names_and_partitions(sqoop):
    flags = "--table people --hcatalog-database default --hcatalog-table h"
    assert "no table" in sqoop.refuses("import", flags)
    sqoop.hive(
        """CREATE TABLE h (born DATE, id TINYINT, extra INT)
           PARTITIONED BY (src STRING, name STRING) STORED AS ORC"""
    )
    flags += " --hcatalog-partition-keys src --hcatalog-partition-values web"
    assert "partition key is NULL" in sqoop.refuses("import", flags)
    sqoop("import", flags, "--where", "id < 3")
    assert sqoop.hive("SELECT * FROM h ORDER BY id") == [
        "1990-01-02\t1\tNULL\tweb\tAnn",
        "NULL\t2\tNULL\tweb\t李雷",
    ]
    sqoop.hive("CREATE TABLE narrow (id INT, name VARCHAR(2), born STRING)")
    assert "widen" in sqoop.refuses("import", "--table people --hcatalog-table narrow")


def test_hcatalog_recreates_on_success_only(sqoop):
    sqoop.hive("CREATE TABLE h AS SELECT 'old' AS x")
    flags = "--table people --hcatalog-table h --drop-and-create-hcatalog-table"
    stanza = ["--hcatalog-storage-stanza", 'stored as orc tblproperties ("orc.compress"="ZLIB")']
    assert "'mine'" in sqoop.refuses("import", flags, stanza[0], "stored as mine")
    assert "exactly" in sqoop.refuses("import", flags, *stanza, "--map-column-hive", "name=INT")
    assert sqoop.hive("SELECT * FROM h") == ["old"]
    for storage in ("stored as rcfile", "stored as sequencefile", stanza[1]):
        sqoop("import", flags, stanza[0], storage)
        assert sqoop.hive("SELECT * FROM h") == PEOPLE_ROWS
    assert sqoop.hive("SHOW TBLPROPERTIES h ('orc.compress')")[0].strip() == "ZLIB"


def test_a_number_is_not_taken_for_a_time(sqoop, db):
    db.sql("CREATE TABLE t (seen BIGINT); INSERT INTO t VALUES (1700000000)")
    flags = "--table t -m 1 --hive-import --map-column-hive seen=TIMESTAMP"
    assert "cannot hold the source's bigint" in sqoop.refuses("import", flags)
