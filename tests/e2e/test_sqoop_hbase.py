"""Sqoop's imports into HBase, checked with HBase's own client."""

import pytest
from sqoop_support import last_value, run_explained, sqoop_fixture  # noqa: F401

RECORD = "-Dsqoop.metastore.client.record.password=true"


def into(hbase, family="f"):
    return f"--hbase-table {hbase.table()} --column-family {family}"


def rows(hbase):
    return {
        key.decode(): {column.decode(): value.decode() for column, value in cells.items()}
        for key, cells in hbase.oracle.rows(hbase.table()).items()
    }


def test_cells_have_sqoops_text(sqoop, db, hbase):
    db.sql(r"""CREATE TABLE t (Id BIGINT PRIMARY KEY, `a:b,c` TEXT, flag TINYINT(1), f DOUBLE,
                 price DECIMAL(12,8), at DATETIME, day DATE, clock TIME, raw VARBINARY(4));
               INSERT INTO t VALUES (-5, '李\n,', 1, 1e7, 1e-8, '2020-01-02 03:04:05', '2020-01-02',
                 '03:04:05', x'00ff'), (6, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
               INSERT INTO t (Id) VALUES (7)""")
    assert "--hbase-create-table" in sqoop.refuses("import", f"--table t {into(hbase)}")
    flags = "--hbase-create-table --hbase-bulkload --hive-drop-import-delims --null-string x"
    assert "add.row.key" in sqoop.refuses("import", f"--table t {into(hbase)} {flags}")
    log = sqoop("import", f"--table t {into(hbase)} {flags} --where Id<7").stderr
    assert "Retrieved 2 records." in log
    assert rows(hbase) == {
        "-5": {
            "f:a:b,c": "李\n,",
            "f:flag": "true",
            "f:f": "1.0E7",
            "f:price": "0.00000001",
            "f:at": "2020-01-02 03:04:05.0",
            "f:day": "2020-01-02",
            "f:clock": "03:04:05",
            "f:raw": "00 ff",
        },
        "6": {"f:a:b,c": ""},
    }
    assert sqoop.stored() == {}
    assert hbase.oracle.describe(hbase.table())["f"].get("COMPRESSION", "NONE") == "NONE"


def test_row_keys_join_columns_and_may_not_collide(sqoop, db, hbase):
    db.sql("""CREATE TABLE t (a INT, b VARCHAR(5), v INT, PRIMARY KEY (a, b));
              INSERT INTO t VALUES (1, 'x', 10), (1, 'y', NULL)""")
    hbase.oracle.create(hbase.table(), ["other"])
    flags = f"--table t {into(hbase)}"
    assert "no column family 'f'" in sqoop.refuses("import", flags)
    flags += " --hbase-create-table"
    assert "--hbase-row-key" in sqoop.refuses("import", flags)
    assert "row 2, column v" in sqoop.refuses("import", flags, "--hbase-row-key", "a,v")
    assert "not among" in sqoop.refuses("import", flags, "--columns", "b,v")
    assert "add.row.key" in sqoop.refuses("import", flags, "--hbase-row-key", "a,b,v")
    assert "not unique" in sqoop.refuses("import", f"{flags} --incremental append --check-column a")
    assert rows(hbase) == {}

    generic = ["import", "-Dsqoop.hbase.add.row.key=true", *sqoop.login]
    sqoop.plain(*generic, *flags.split(), "--hbase-row-key", "b, a")
    query = "SELECT v, b AS name FROM t WHERE v > 0 AND $CONDITIONS"
    sqoop("import", f"{into(hbase, 'other')} --split-by v --query", query)
    assert rows(hbase) == {
        "10": {"other:name": "x"},
        "x_1": {"f:a": "1", "f:b": "x", "f:v": "10"},
        "y_1": {"f:a": "1", "f:b": "y"},
    }


def test_increments_follow_changes_and_a_null_deletes_its_cell(sqoop, db, hbase):
    db.sql("""CREATE TABLE t (id INT PRIMARY KEY, v TEXT, seen DATE);
              INSERT INTO t VALUES (1, 'a', '2020-01-01'), (2, 'b', '2020-01-02')""")
    flags = f"--table t {into(hbase)} --hbase-create-table --incremental"
    assert last_value(sqoop("import", f"{flags} append --check-column id --last-value 1")) == "2"
    assert list(rows(hbase)) == ["2"]

    changes = [*sqoop.login, *flags.split(), "lastmodified", "--check-column", "seen"]
    sqoop.plain("job", RECORD, "--create", "j", "--", "import", *changes)
    assert "Retrieved 2 records." in sqoop.plain("job", "--exec", "j").stderr
    assert "Retrieved 0 records." in sqoop.plain("job", "--exec", "j").stderr
    db.sql("UPDATE t SET v = NULL, seen = '2020-02-01' WHERE id = 1")
    sqoop.plain("import", *changes, "--hbase-null-incremental-mode", "ignore")
    sqoop.plain("import", *changes, "--hbase-bulkload")
    assert rows(hbase)["1"] == {"f:v": "a", "f:seen": "2020-02-01"}

    sqoop.plain("job", "--exec", "j", "--", "--hbase-row-key", "v", code=1)
    assert "Retrieved 1 records." in sqoop.plain("job", "--exec", "j").stderr
    assert rows(hbase) == {"1": {"f:seen": "2020-02-01"}, "2": {"f:v": "b", "f:seen": "2020-01-02"}}
    assert not sqoop.forage.leftovers()


def test_explain_gives_commands_that_write_the_same_cells(sqoop, hbase):
    flags = f"--table people --where id<3 {into(hbase)} --hbase-create-table --hbase-row-key id"
    run_explained(sqoop, sqoop("import", flags, "--explain"))
    explained = rows(hbase)
    hbase.oracle.drop(hbase.table())

    del sqoop.forage.env["FORAGE_HBASE"]
    port = hbase.properties["hbase.zookeeper.property.clientPort"]
    sqoop.plain(
        "import", f"-Dhbase.zookeeper.quorum=127.0.0.1:{port}", *sqoop.login, *flags.split()
    )
    assert rows(hbase) == explained != {}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--column-family f", "--hbase-table"),
        ("--hbase-bulkload", "--hbase-table"),
        ("--hbase-table h --column-family f --hive-import", "--hive-import"),
        ("--hbase-table h --column-family a:b", "'a:b'"),
        ("--hbase-table h --column-family f --hbase-null-incremental-mode keep", "delete or"),
    ],
)
def test_wrong_flags_are_refused_before_any_server_is_called(forage, flags, message):
    words = ["import", "--connect", "jdbc:mysql://127.0.0.1:1/d", "--table", "t", *flags.split()]
    assert message in forage.run("sqoop", *words, code=1).stderr
