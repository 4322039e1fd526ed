import csv
import datetime
import gzip
import io
import json
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
from records_support import column_types, sorted_rows, write

CSV = 'id,name,day,amount\n1,"武汉, 湖北",2020-01-24,1234.50\n2,Ann,2020-03-05,-3.25\n'
ROWS = [
    {"id": 1, "name": "武汉, 湖北", "day": datetime.date(2020, 1, 24), "amount": Decimal("1234.5")},
    {"id": 2, "name": "Ann", "day": datetime.date(2020, 3, 5), "amount": Decimal("-3.25")},
]
LINES = (
    '{"id":1,"name":"武汉, 湖北","day":"2020-01-24","amount":1234.50}\n'
    '{"amount":-325e-2,"ID":2,"name":"\\u0041nn","day":"2020-03-05"}\n'
)
ARRAY = "[" + LINES.replace("}\n{", "},{") + "]"


def parted(text, delimiter):
    return text.replace(",", delimiter).replace(f"汉{delimiter} ", "汉, ")


SAVED = {
    "plain.csv": (CSV, ""),
    "windows.CSV": ("\ufeff" + CSV.replace("\n", "\r\n") + ",,,\r\n\r\n", ""),
    "mac.csv": (CSV.replace("\n", "\r").strip(), ""),
    "semicolons.csv": (parted(CSV, ";"), ""),
    "sep.csv": ("sep=^\n" + parted(CSV, "^"), ""),
    "spaces.csv": (parted(CSV, ", "), ""),
    "trailing.csv": (CSV.replace("\n", ",\n").replace("id,name", "ID ,Name"), ""),
    "tabs.tsv": (parted(CSV, "\t").replace('"', ""), ""),
    "000000_0": (parted(CSV, "\t"), ""),
    "german.csv": (parted(CSV, ";").replace(".", ",").replace("1234", "1.234"), "--decimal-mark ,"),
    "dates.csv": (CSV.replace("2020-01-24", "24/01/2020").replace("2020-03-05", "5/3/2020"), ""),
    "title.csv": ("Report,,,\n\n" + CSV, "--skip-lines 2"),
    "footer.csv": (CSV + "合计,,,1231.25\n(2 rows)\n\n", "--skip-footer 2"),
    "bare.csv": (CSV.split("\n", 1)[1], "--no-header --columns id,name,day,amount"),
    "gbk.csv.gz": (gzip.compress(CSV.encode("gbk")), "--encoding gbk"),
    "excel.txt": (parted(CSV, "\t").encode("utf-16"), "--encoding utf-16"),
    "unnamed-gzip.csv": (gzip.compress(CSV.encode()), ""),
    "a[1].jsonl": (LINES, ""),
    "lines.json": ("\ufeff\n" + LINES.replace("\n", "\r\n\r\n"), ""),
    "indented.json": (LINES.replace(',"', ',\n  "').replace("}", "\n}"), ""),
    "array.json.gz": (gzip.compress(ARRAY.encode()), ""),
    "gbk.json": (f'{{"data":{ARRAY}}}'.encode("gbk"), "--encoding GB18030 --records data"),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(forage, name):
    content, flags = SAVED[name]
    forage.run("import", write(forage, name, content), "t", *flags.split())
    assert sorted_rows(forage) == ROWS


BROKEN = {
    "short.csv": (CSV + "3,Bob", "line 4: the row '3,Bob' has 2 fields"),
    "open.csv": (CSV + '3,"Bob\n', "line 4: a quoted field is never closed"),
    "stray.csv": ('a,b\n"x\ny",1\n"5" disk,2\n', "line 4: text follows the closing quote"),
    "title.csv": ("Report,,,\n" + CSV, "line 1: it leaves 3 columns unnamed"),
    "title2.csv": ("Report\n" + parted(CSV, ";"), "--skip-lines"),
    "bare.csv": (CSV.split("\n", 1)[1], "--no-header"),
    "total.csv": (CSV + "Total,,,1231.25\n\n", "line 4: the last row looks like a total"),
    "joined.csv": (CSV + CSV, "line 4: it repeats the header"),
    "wide.csv": ("a,b\n1,2\n".encode("utf-16-le"), "--encoding UTF-16"),
    "gbk.csv": (CSV.encode("gbk"), "line 2: the bytes are not text"),
    "gbk.jsonl": (LINES.encode("gbk"), "--encoding GBK"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "ends too early"),
    "sheet.xlsx": (b"PK\3\4", "spreadsheet"),
    "empty.csv": ("", "no records"),
    "header.csv": ("a,b\n", "no records"),
    "cut.jsonl": (LINES + '{"id":3,"na', "line 3: the JSON is malformed"),
    "middle.jsonl": (LINES + '{"id":3\n' + LINES, "line 3: the JSON is malformed"),
    "glued.jsonl": ('{"a":1}{"a":2}\n', "more text follows"),
    "junk.jsonl": (LINES + "done\n", "line 3: a JSON object or array should start here"),
    "comma.json": ('[{"a":1},]', "malformed"),
    "word.json": ('[{"a":tru}]', "'tru'"),
    "twice.json": ('[{"a":{"b":1,"b":2}}]', "column a.b: one object has the key 'b' twice"),
    "deep.json": ('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "nests over"),
    "wide.json": (json.dumps(dict.fromkeys(range(5000), 1)), "4,096 different fields"),
    "cut.parquet": (b"PAR1 and no more", "cannot be read as parquet"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_files_are_refused_by_cause(forage, name):
    content, cause = BROKEN[name]
    message = forage.refuses("import", write(forage, name, content), "t")
    assert message.startswith(f"forage: {name}")
    assert cause in message
    assert not (forage.warehouse / "t").exists()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json"])
def test_random_text_arrives_whole_across_many_chunks(forage, suffix):
    chance = random.Random(7)
    pieces = ['"', "\\", ",", "\n", "\r\n", "}\n{", "]", "汉", "😷", " ", "x" * 90, "\0"]
    rows = [
        {"id": n, "text": "".join(chance.choices(pieces, k=chance.randrange(1, 30)))}
        for n in range(9000)
    ]
    rows[4000]["text"] *= 5000
    if suffix == "csv":
        out = io.StringIO()
        csv.writer(out).writerows([["id", "text"], *(row.values() for row in rows)])
        text = out.getvalue()
    else:
        text = json.dumps(rows, indent=1) if suffix == "json" else "\n".join(map(json.dumps, rows))
    forage.run("import", write(forage, f"a.{suffix}", text), "t")
    assert sorted_rows(forage) == rows


def test_the_last_record_counts_as_much_as_the_first(forage):
    lines = '{"a":1,"b":null,"c":{"x":1}}\n' * 50_000 + '{"a":0.5,"b":true,"c":{"y":"z"},"d":[]}'
    forage.run("import", write(forage, "a.jsonl", lines), "t")
    assert column_types(forage) == {
        "a": "decimal(18,1)",
        "b": "boolean",
        "c": "struct<x:bigint,y:string>",
        "d": "array<string>",
    }
    write(forage, "a.jsonl", lines + '\n{"a":0.25}')
    message = forage.refuses("import", "a.jsonl", "t", "--mode", "append")
    assert "line 50,002, column a" in message
    assert "CHANGE `a` `a` decimal(19,2)" in message


def test_a_later_import_that_lacks_a_field(forage):
    forage.run("import", "-", "t", input='{"id":1,"rate":2,"rate%":3}')
    flags = ("--mode", "overwrite", "--columns", "id,rate,rate_2")
    done = forage.run("import", "-", "t", *flags, input='{"id":2,"rate%":4}')
    assert "No record has a field for rate." in done.stderr
    assert sorted_rows(forage) == [{"id": 2, "rate": None, "rate_2": 4}]


def test_a_lone_row_is_no_total(forage):
    forage.run("import", "-", "t", input="kind,n\ntotal,5\n")
    assert sorted_rows(forage) == [{"kind": "total", "n": 5}]


def test_one_column_with_no_header_may_start_with_null(forage):
    flags = ("--no-header", "--columns", "a")
    assert forage.json("import", write(forage, "a.csv", "\nx\n"), "t", *flags)["rows"] == 2


def test_an_existing_table_is_matched_by_name(forage, sql):
    sql("CREATE TABLE t (Amount DOUBLE, name VARCHAR(6), other INT, id TINYINT, day STRING)")
    name = str(forage.folder / write(forage, "a.csv", CSV))
    assert "No record has a field for other" in forage.run("import", name, "t").stderr
    assert sql.lines("SELECT * FROM t") == [
        "1234.5\t武汉, 湖北\tNULL\t1\t2020-01-24",
        "-3.25\tAnn\tNULL\t2\t2020-03-05",
    ]
    append = ("import", "a.csv", "t", "--mode", "append")
    write(forage, "a.csv", "id,extra\n3,x\n")
    assert "extra" in forage.refuses(*append)
    assert "did you mean 'extra'" in forage.refuses(*append, "--columns", "id,extre")
    assert forage.json(*append, "--columns", "ID")["rows"] == 1
    write(forage, "a.csv", "id,name\n4,x\n300,y\n")
    assert "line 3, column id: the type tinyint cannot hold" in forage.refuses(*append)
    assert sql("SELECT sum(id) FROM t") == "6\n"


def test_partitions_and_other_table_formats(forage, sql):
    flags = ("--partition-by", "month=date_format(day,'yyyyMM')", "--format", "orc")
    forage.run("import", write(forage, "a.jsonl", LINES), "t", *flags)
    forage.run("import", write(forage, "a.csv", CSV), "t", "--mode", "append")
    assert sql.lines("SELECT month, sum(id) FROM t GROUP BY month ORDER BY month") == [
        "202001\t2",
        "202003\t4",
    ]
    write(forage, "a.jsonl", "")
    forage.run("import", "a.jsonl", "t", *flags, "--mode", "overwrite", "--force")
    assert sql("SELECT count(*) FROM t") == "0\n"


def test_a_glob_joins_files_by_column_name(forage):
    write(forage, "in/1.csv", "a,b\n1,x\n")
    write(forage, "in/2.csv.gz", gzip.compress(b"c;A\ntrue;2\n"))
    write(forage, "in/3.jsonl", '{"a": 3}')
    write(forage, "in/4.csv", "")
    write(forage, "in/_SUCCESS", "not records")
    assert "No records were in in/4.csv" in forage.run("import", "in/*", "t").stderr
    assert [list(row.values()) for row in sorted_rows(forage)] == [
        [1, "x", None],
        [2, None, True],
        [3, None, None],
    ]
    assert "no file" in forage.refuses("import", "in/*.tsv", "u")
    assert "does not apply to csv" in forage.refuses(
        "import", "in/*", "u", "--records", "a", code=2
    )


def test_standard_input(forage):
    forage.run("import", "-", "t", input=LINES)
    assert sorted_rows(forage) == ROWS


def test_a_file_that_changes_between_the_passes(forage):
    write(forage, "1.csv", "a\n1\n")
    os.mkfifo(forage.folder / "2.csv")
    with forage.start("import", "*.csv", "t") as process:
        with open(forage.folder / "2.csv", "w") as pipe:  # Opens once the first has been read.
            write(forage, "1.csv", "a\n10\n")
            pipe.write("a\n2\n")
        assert "1.csv: the file changed" in process.communicate()[1]
    assert process.returncode == 1


@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [(b'{"a":"', b"x", "larger than 64 MB"), (b"[", b" ", "unpacks to over 500 times")],
)
def test_a_gzip_bomb(forage, start, filler, cause):
    bomb = gzip.compress(start) + gzip.compress(filler * (1 << 20)) * 300
    assert cause in forage.refuses("import", write(forage, "a.json.gz", bomb), "t")


@pytest.mark.parametrize("suffix", ["parquet", "orc", "parquet.gz"])
def test_columnar_files_keep_their_types(forage, sql, suffix):
    table = pa.table(
        {
            "Tiny": pa.array([-128, None], pa.int8()),
            "first name": ["汉", ""],
            "raw": [b"\xff", None],
            "amount": pa.array([Decimal("1.50"), None], pa.decimal128(30, 2)),
            "seen": pa.array([1_600_000_000_123_456_789, None], pa.timestamp("ns", "UTC")),
            "nested": [[{"A.b": 1, "s": "x"}], []],
            "e": [1.5, 2.5],
            "E": [True, False],
        }
    )
    out = io.BytesIO()
    (pyarrow.orc if suffix == "orc" else pyarrow.parquet).write_table(table, out)
    content = gzip.compress(out.getvalue()) if suffix.endswith("gz") else out.getvalue()
    forage.run("import", write(forage, f"a.{suffix}", content), "t", env={"TZ": "Asia/Shanghai"})
    assert column_types(forage) == {
        "tiny": "tinyint",
        "first_name": "string",
        "raw": "binary",
        "amount": "decimal(30,2)",
        "seen": "timestamp",
        "nested": "array<struct<a_b:bigint,s:string>>",
        "e": "double",
        "e_2": "boolean",
    }
    assert sql.lines("SELECT tiny, first_name, hex(raw), amount, seen, nested, e, e_2 FROM t")[
        0
    ] == ('-128\t汉\tFF\t1.50\t2020-09-13 20:26:40.123456789\t[{"a_b":1,"s":"x"}]\t1.5\ttrue')


def test_columnar_files_that_differ(forage):
    def put(name, **columns):
        pyarrow.parquet.write_table(pa.table(columns), forage.folder / name)

    put("1.parquet", a=pa.array([1], pa.int32()), b=pa.nulls(1))
    put("2.parquet", c=[0.5], B=["x"], a=[2**40])
    forage.run("import", "*.parquet", "t")
    assert sorted_rows(forage) == [{"a": 1, "b": None, "c": None}, {"a": 2**40, "b": "x", "c": 0.5}]
    assert "row 1, column a" in forage.refuses("import", "*.parquet", "u", "--type", "a=int")
    put("3.parquet", a=["x"])
    assert "3.parquet, column a" in forage.refuses("import", "*.parquet", "u")
    put("3.parquet", day=pa.array([2**31 - 1], pa.date32()))
    assert "beyond the range" in forage.refuses("import", "3.parquet", "u")
