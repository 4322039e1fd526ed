"""--rejects for files and web APIs."""

import gzip
import json
import random

import pyarrow as pa
import pyarrow.parquet
import pytest
from records_support import Reply, stored_rows, web_server, write

KEEP = ("--rejects", "bad")


def rejects(forage, *columns):
    return [tuple(row[name] for name in columns) for row in stored_rows(forage, "bad")]


def ids(forage):
    return [row["id"] for row in stored_rows(forage)]


def test_each_kind_of_bad_line_is_kept_with_its_place(forage, sql):
    sql("CREATE TABLE t (id INT, note STRING) STORED AS PARQUET")
    lines = [b"9,a,b,c", b'1,"two\r\nlines"', b"2", b'3,"a"b', b"x,y", b"4,\xff", b"", b"5,ok"]
    write(forage, "a.csv", b"\r\n".join([b"id,note", *lines, b""]))
    assert "a.csv, line" in forage.refuses("import", "a.csv", "t")
    result = forage.run("import", "a.csv", "t", *KEEP)
    assert "Kept 5 rejected records in default.bad." in result.stderr
    assert ids(forage) == [1, 5]
    assert rejects(forage, "source", "line", "record", "value") == [
        ("a.csv", 2, 1, b"9,a,b,c"),
        ("a.csv", 5, 3, b"2"),
        ("a.csv", 6, 4, b'3,"a"b'),
        ("a.csv", 7, 5, b"x,y"),
        ("a.csv", 8, 6, b"4,\xff"),
    ]
    causes = ["4 fields", "1 field", "closing quote", "column id", "encoding"]
    for cause, (error,) in zip(causes, rejects(forage, "error"), strict=True):
        assert cause in error
    assert "rejected" not in forage.json("import", write(forage, "b.csv", "id\n1\n"), "u")


def test_a_bad_first_row_does_not_set_the_width(forage):
    write(forage, "a.csv", "1\n2,a\n3,b\n")
    assert forage.json("import", "a.csv", "t", "--no-header", *KEEP)["rejected"] == 1
    assert stored_rows(forage) == [{"c1": 2, "c2": "a"}, {"c1": 3, "c2": "b"}]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_a_bad_line_of_json_takes_no_neighbour_with_it(forage, sql, name):
    sql("CREATE TABLE t (id INT, tags ARRAY<INT>) STORED AS PARQUET")
    bad = ["oops", '{"id": 7, "tags": [1', '{"id": 8, "tags": [1, "x"]}', '{"id": 9, "new": 1}']
    lines = [line for n, text in enumerate(bad) for line in (text, f'{{"id":{n},"tags":[{n}]}}')]
    forage.run("import", write(forage, name, "\n".join(lines)), "t", *KEEP)
    assert stored_rows(forage) == [{"id": n, "tags": [n]} for n in range(4)]
    assert rejects(forage, "line", "value") == [(2 * n + 1, bad[n].encode()) for n in range(4)]


def test_what_the_table_cannot_hold_is_kept_too(forage, sql):
    write(forage, "in/dt=1/a.csv", f"id,p\n1,a\n2\n3,{'x' * 300}\n,b\n5,b\n")
    write(forage, "in/dt=2/a.csv", "id,p\n6,a,a\n7,a\n")
    flags = ("--partition-by", "p", "--key", "id", "--file-column", "file")
    assert forage.json("import", "in", "t", *flags, *KEEP)["rows"] == 3
    assert sql.lines("SELECT id, dt, file, p FROM t ORDER BY id") == [
        "1\t1\tdt=1/a.csv\ta",
        "5\t1\tdt=1/a.csv\tb",
        "7\t2\tdt=2/a.csv\ta",
    ]
    places = [("in/dt=1/a.csv", line) for line in (3, 4, 5)] + [("in/dt=2/a.csv", 2)]
    assert rejects(forage, "source", "line") == places


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'id,note\n1,a\n2,"b\n3,c\n', "never closed"),
        ("a.csv", 'id,note\n1,a\n2,"b\n3,"c\n4,d"\n', "closing quote"),
        ("a.csv", "id,note,more\n1,a,b\n2,a", "cut off"),
        ("a.csv", "id,note\n1,a\nid,note\n2,b\n", "repeats the header"),
        ("a.csv", "id,note\n1\n", "no record is well formed"),
        ("a.csv.gz", gzip.compress(b"id\n" + b"1\n" * 9000)[:-9], "a.csv.gz"),
        ("a.jsonl", '{"id": 1}\n{"id": 2', "cut off"),
        ("a.json", '[{"id": 1}, {"id": 2}', "cut off"),
        ("a.json", '{\n"id": 1,\n"x": [{"id": 2}\n{"id": 3}\n]\n}\n', "malformed"),
    ],
    ids=range(9),
)
def test_a_fault_that_leaves_the_rest_in_doubt_stops_the_import(forage, sql, name, content, cause):
    assert cause in forage.refuses("import", write(forage, name, content), "t", *KEEP)
    assert sql("SHOW TABLES") == ""


def test_a_file_of_nothing_but_bad_lines_can_be_added_to_a_table(forage):
    forage.run("import", write(forage, "a.jsonl", '{"id": 1}\n'), "t")
    write(forage, "b.jsonl", '{"id": }\n')
    report = forage.json("import", "b.jsonl", "t", "--mode", "append", *KEEP)
    assert (report["rows"], report["rejected"], ids(forage)) == (0, 1, [1])


def test_every_line_becomes_a_row_or_a_reject(forage, sql):
    sql("CREATE TABLE t (id INT, note STRING) STORED AS PARQUET")
    dice = random.Random(17)
    spoilers = ["{},a,b", "{}", "x{},a", '{},"a"b']
    spoiled = {n: dice.choice(spoilers).format(n) for n in dice.sample(range(40_000), 900)}
    lines = [spoiled.get(n, f"{n},{'长' * 30}") for n in range(40_000)]
    forage.run("import", write(forage, "a.csv", "\n".join(["id,note", *lines, ""])), "t", *KEEP)
    assert ids(forage) == [n for n in range(40_000) if n not in spoiled]
    assert rejects(forage, "line", "record", "value") == [
        (n + 2, n + 1, spoiled[n].encode()) for n in sorted(spoiled)
    ]


def test_a_row_of_parquet_is_kept_as_json(forage, sql):
    sql("CREATE TABLE t (id TINYINT) PARTITIONED BY (p STRING) STORED AS PARQUET")
    rows = pa.table({"id": [1, 300, 3, 4], "p": ["a", "b", "x" * 300, "c"]})
    pyarrow.parquet.write_table(rows, forage.folder / "a.parquet")
    forage.run("import", "a.parquet", "t", *KEEP)
    assert sql.lines("SELECT * FROM t ORDER BY id") == ["1\ta", "4\tc"]
    assert [
        (line, record, json.loads(value))
        for line, record, value in rejects(forage, "line", "record", "value")
    ] == [(None, 2, {"id": 300, "p": "b"}), (None, 3, {"id": 3, "p": "x" * 300})]


def test_a_rejected_record_of_an_api_counts_for_the_paging(forage):
    items = ['{"id": 0}', "null", '{"id": "x"}', '{"id": tru}', '{"id": 4}']

    def answer(request):
        page = ",".join(items[int(request.query["offset"]) :][:2])
        return Reply(f'{{"total": 5, "data": [{page}]}}'.encode())

    with web_server(answer) as server:
        flags = ("--records", "data", "--paging", "offset", "--type", "id=int")
        forage.run("import", f"{server.url}/x?key=s3cret-key", "t", *flags, *KEEP)
    assert ids(forage) == [0, 4]
    assert rejects(forage, "source", "record", "value") == [
        (f"{server.url}/x", 2, b"null"),
        (f"{server.url}/x, page 2", 1, b'{"id": "x"}'),
        (f"{server.url}/x, page 2", 2, b'{"id": tru}'),
    ]
