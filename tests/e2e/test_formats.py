"""Files from other writers, read through forage sql."""

import datetime
import decimal
import gzip
import json
import shutil

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from harness import ROOT

OPENX = "row format serde 'org.openx.data.jsonserde.JsonSerDe'"
HCATALOG = "row format serde 'org.apache.hive.hcatalog.data.JsonSerDe'"
OPENCSV = "row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"


def sql(forage, script):
    return forage.run("sql", "-S", "-e", script).stdout


def external(forage, columns, storage):
    """Creates the table t, and returns its folder."""
    folder = forage.folder / "t"
    folder.mkdir()
    sql(forage, f"create external table t ({columns}) {storage} location 'file://{folder}'")
    return folder


COLUMNS = "id bigint, s string, m decimal(12,2), d date, ts timestamp, tags array<struct<k:int>>"
NOON = datetime.datetime(2021, 3, 15, 12, 0, 0, 250000)
ARROW_ROWS = pa.table(
    {
        "ID": pa.array([1, 2], pa.int32()),
        "s": ["上海", None],
        "m": pa.array([decimal.Decimal("-1.5"), None], pa.decimal128(9, 1)),
        "d": [NOON.date(), None],
        "ts": [NOON, None],
        "tags": [[{"k": 1}, None], []],
    }
)
PRINTED_ROWS = (
    '1\t上海\t-1.50\t2021-03-15\t2021-03-15 12:00:00.25\t[{"k":1},null]\n'
    "2\tNULL\tNULL\tNULL\tNULL\t[]\n"
)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "gzip", "use_deprecated_int96_timestamps": True, "row_group_size": 1},
        {"compression": "zstd", "data_page_version": "2.0", "store_decimal_as_integer": True},
        {"use_dictionary": False, "column_encoding": {"s": "DELTA_BYTE_ARRAY"}},
    ],
)
def test_parquet_from_arrow(forage, options):
    pq.write_table(ARROW_ROWS, external(forage, COLUMNS, "stored as parquet") / "part", **options)
    assert sql(forage, "select * from t") == PRINTED_ROWS


def test_orc_from_arrow(forage):
    pyarrow.orc.write_table(ARROW_ROWS, external(forage, COLUMNS, "stored as orc") / "part")
    assert sql(forage, "select * from t") == PRINTED_ROWS


@pytest.mark.parametrize("storage", ["stored as parquet", "stored as orc", OPENX])
def test_a_cut_off_file_fails_the_query(forage, storage):
    folder = external(forage, "id int", storage)
    sql(forage, "insert into t values (1), (2)")
    [part] = folder.iterdir()
    part.write_bytes(part.read_bytes()[:-3])
    assert part.name in forage.run("sql", "-e", "select count(*) from t", code=1).stderr


@pytest.mark.parametrize("serde", [OPENX, HCATALOG])
def test_inserted_json_is_json(forage, serde):
    folder = external(forage, "id int, s string, m map<string,array<int>>", serde)
    sql(forage, r"""insert into t select 1, 'a"\n\\中', map('k', array(1, null))""")
    [part] = folder.iterdir()
    assert json.loads(part.read_text()) == {"id": 1, "s": 'a"\n\\中', "m": {"k": [1, None]}}


def test_csv_refuses_a_line_break_and_keeps_a_backslash(forage):
    external(forage, "s string", OPENCSV)
    done = forage.run("sql", "-e", r"insert into t select 'a\nb'", code=1)
    assert "line break" in done.stderr
    assert sql(forage, r"""insert into t select 'c:\\"x"'; select * from t""") == 'c:\\"x"\n'


def test_gbk_is_pointed_out_and_then_read(forage):
    folder = external(forage, "city string", "")
    (folder / "part.gz").write_bytes(gzip.compress("武汉\r\n".encode("gbk")))
    assert "serialization.encoding" in forage.run("sql", "-e", "select * from t").stderr
    sql(forage, "alter table t set serdeproperties ('serialization.encoding'='GBK')")
    assert sql(forage, "select * from t") == "武汉\n"


def test_columns_added_to_a_partitioned_table(forage):
    assert sql(
        forage,
        """create table p (id int) partitioned by (k string);
           insert into p partition (k='a') values (1);
           alter table p add columns (note string);
           insert into p partition (k='a') values (2, 'kept');
           select * from p order by id""",
    ) == ("1\tNULL\ta\n2\tkept\ta\n")


def test_a_table_whose_folder_was_removed_is_empty_and_takes_rows(forage):
    sql(forage, "create table t (id int); insert into t values (1)")
    forage.run("fs", "-rm", "-r", "/user/hive/warehouse/t")
    assert (
        sql(forage, "select count(*) from t; insert into t values (2); select * from t") == "0\n2\n"
    )


def test_orc_written_in_a_zone_that_only_java_names(forage):
    """Spark wrote the file with -Duser.timezone=GMT+08:00."""
    folder = external(forage, "ts timestamp", "stored as orc")
    shutil.copy(ROOT / "tests/unit/formats/data/java_gmt8.orc", folder)
    assert sql(forage, "select ts from t") == "2021-03-15 03:04:05.25\n"
