"""Folders as a source, their name=value parts as columns, and files in forage's file system."""

import io

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from records_support import column_types, write

FOLDERS = {
    "dt=2024-01-01/city=a%2Fb%3A 汉": [1, 2],
    "dt=2024-01-01/city=none": [],
    "dt=2024-01-02/city=__HIVE_DEFAULT_PARTITION__": [3],
}
LINES = ["1\t2024-01-01\ta/b: 汉", "2\t2024-01-01\ta/b: 汉", "3\t2024-01-02\tNULL"]
QUERY = "SELECT id, dt, city FROM t ORDER BY id"


def content(suffix, ids):
    if suffix == "csv":
        return "".join(f"{line}\n" for line in ["id", *ids])
    if suffix == "jsonl":
        return "".join(f'{{"id":{n}}}\n' for n in ids)
    out = io.BytesIO()
    table = pa.table({"id": pa.array(ids, pa.int64())})
    (pyarrow.orc if suffix == "orc" else pyarrow.parquet).write_table(table, out)
    return out.getvalue()


def write_folders(forage, suffix="csv"):
    for folder, ids in FOLDERS.items():
        write(forage, f"in/{folder}/part.{suffix}", content(suffix, ids))
    write(forage, "in/_SUCCESS", "")
    write(forage, f"in/_temporary/0/part.{suffix}", content(suffix, [9]))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "orc"])
@pytest.mark.parametrize("source", ["in", "in/*", "in/*/*/part.*"])
def test_folders_become_columns(forage, sql, suffix, source):
    write_folders(forage, suffix)
    forage.run("import", source, "t")
    assert column_types(forage) == {"id": "bigint", "dt": "date", "city": "string"}
    assert sql.lines(QUERY) == LINES


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_into_a_table_that_exists(forage, sql, suffix):
    write_folders(forage, suffix)
    sql("CREATE TABLE t (city STRING, id INT) PARTITIONED BY (dt STRING); CREATE TABLE u (id INT)")
    forage.run("import", "in/dt=2024-01-01", "t")
    (last,) = (forage.folder / "in/dt=2024-01-02").rglob("part.*")
    forage.run("import", last, "t", "--mode", "append")
    assert sql.lines(QUERY) == LINES
    assert "no column 'dt'" in forage.refuses("import", "in", "u")
    assert forage.json("import", "in", "u", "--columns", "id")["rows"] == 3
    assert forage.json("import", last, "u", "--mode", "append")["rows"] == 1
    forage.run("import", "in", "v", "--columns", "dt", "--type", "dt=string")
    assert sql.lines("SELECT * FROM v") == ["2024-01-01", "2024-01-01", "2024-01-02"]


def test_files_with_no_header_hold_the_other_columns(forage, sql):
    write(forage, "in/dt=a/000000_0", "1\x01\\N\n")
    sql("CREATE TABLE t (dt STRING, id INT, name STRING)")
    forage.run("import", "in", "t", "--no-header", "--delimiter", "\\001", "--null", "\\N")
    assert sql.lines("SELECT * FROM t") == ["a\t1\tNULL"]


def test_a_column_that_the_files_have_too(forage, sql):
    write(forage, "in/month=01/a.csv", "id,month\n1,1\n2,\n")
    write(forage, "in/b.csv", "id,month\n3,7\n")
    forage.run("import", "in", "t")
    assert sql.lines("SELECT * FROM t ORDER BY id") == ["1\t1", "2\t1", "3\t7"]
    write(forage, "in/month=02/a.csv", "id,month\n4,3\n")
    assert "month=02/a.csv, column month" in forage.refuses("import", "in", "u")
    forage.run("import", "in", "u", "--ignore-folders")
    assert sql("SELECT sum(month) FROM u") == "11\n"


def test_a_folder_that_the_command_names_may_be_its_constant_partition(forage, sql):
    write(forage, "run=5/in/dt=1/a.csv", "id\n1\n")
    forage.run("import", "run=5/in/dt=1/*.csv", "t", "--partition-by", "dt='one'")
    assert sql.lines("SELECT * FROM t") == ["1\tone"]


def test_a_hidden_name_on_a_file_of_rows(forage):
    for name in ("a.csv", "_b.csv", "._a.csv"):
        write(forage, f"in/{name}", "id\n1\n")
    for source in ("in", "in/*.csv"):
        assert "_b.csv" in forage.refuses("import", source, "t")
    assert forage.json("import", "in/[^_]*", "t")["rows"] == 1


def test_a_delta_table_is_no_folder_of_rows(forage):
    write(forage, "in/a.parquet", content("parquet", [1]))
    write(forage, "in/_delta_log/0.json", "{}")
    assert "Delta Lake" in forage.refuses("import", "in", "t")


def test_files_in_forages_own_file_system(forage, sql):
    write_folders(forage)
    forage.run("fs", "-put", "in", "/in")
    forage.run("import", "hdfs:///in/dt=*", "t")
    assert sql.lines(QUERY) == LINES
    forage.run("fs", "-put", write(forage, "x.csv", "id;name\n1;a,b\n"), "/x.csv")
    forage.run("import", "hdfs:///x.csv", "u", "--delimiter", ";")
    assert sql.lines("SELECT * FROM u") == ["1\ta,b"]
    assert "forage's file system" in forage.refuses("import", "hdfs:///y.csv", "v")
    other = forage.refuses("import", "ftp://127.0.0.1/x.csv", "v", "--delimiter", ";", code=2)
    assert "does not apply" not in other
