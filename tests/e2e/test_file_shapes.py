"""Files whose records are sparse, wide, large or many, and so cross chunks and batches."""

import csv
import json
import random

import pytest
from records_support import column_types, sorted_rows, write

MEGABYTE = 1 << 20


def import_rows(forage, name, *options):
    forage.run("import", name, "t", "--format", "parquet", *options)
    return sorted_rows(forage)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_quotes_and_delimiters_at_every_offset(forage, line_end):
    chance = random.Random(1)
    pieces = ['"', ",", "\n", "\r\n", "湖", "a", "\\", "x" * 29]
    rows = [
        {"id": i} | {k: "." + "".join(chance.choices(pieces, k=chance.randrange(9))) for k in "ab"}
        for i in range(30_000)
    ]
    with (forage.folder / "a.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator=line_end)
        writer.writeheader()
        writer.writerows(rows)
    assert import_rows(forage, "a.csv") == rows
    forage.run("export", "t", "b.csv")
    with (forage.folder / "b.csv").open(newline="", encoding="utf-8") as file:
        exported = [row | {"id": int(row["id"])} for row in csv.DictReader(file)]
    assert sorted(exported, key=lambda row: row["id"]) == rows
    forage.run("export", "t", "b.json")
    assert json.loads((forage.folder / "b.json").read_bytes()) == exported


def test_absent_fields_of_every_kind_are_null(forage):
    chance = random.Random(2)
    kinds = [
        lambda i: i,
        lambda i: i % 3 == 0,
        lambda i: f"w{i}",
        lambda i: [i, None][: i % 3],
        lambda i: {"n": i, "s": [f"w{i}"] if i % 2 else None},
    ]
    fields = {
        f"k{len(kinds) * n + k}": (kind, share)
        for n, share in enumerate([0.99, 0.5, 0.02, 0.0005])
        for k, kind in enumerate(kinds)
    }
    records = [
        {"id": i}
        | {
            key: kind(i)
            for key, (kind, share) in fields.items()
            if i == 1 or chance.random() < share
        }
        for i in range(15_000)
    ]
    rows = import_rows(forage, write(forage, "a.jsonl", json_lines(records)))
    assert rows == [dict.fromkeys(fields) | record for record in records]


def test_a_chunk_that_fills_several_batches_keeps_its_rows_and_rejects(forage):
    full = {f"k{k}": k for k in range(40)}
    records = [{"id": "x" if i % 25 == 24 else i, "a": [{}] * 500 + [full]} for i in range(75)]
    write(forage, "a.jsonl", json_lines(records))
    forage.run("import", "a.jsonl", "t", "--type", "id=int", "--rejects", "bad")
    query = "SELECT count(DISTINCT id), sum(size(a)), sum(a[500].k39) FROM t; SELECT line FROM bad"
    expected = f"72\t{72 * 501}\t{72 * 39}\n25\n50\n75\n"
    assert forage.run("sql", "-S", "-e", query).stdout == expected


def test_a_stored_line_is_read_whatever_its_number_of_values(forage, sql):
    sql("CREATE TABLE t (a ARRAY<INT>) ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'")
    (forage.warehouse / "t/rows").write_text(json.dumps({"a": [0] * 5_000_001}))
    assert sql("SELECT size(a) FROM t") == "5000001\n"


def test_a_record_of_too_many_values_is_refused(forage):
    record = {"a": [{}] * 130_000 + [{f"k{k}": k for k in range(40)}]}
    write(forage, "a.jsonl", json_lines([{}, record]))
    error = forage.refuses("import", "a.jsonl", "t")
    assert "line 2, column a: one record has over 5,000,000 values" in error
    forage.run("import", "a.jsonl", "t", "--type", "a=string")


def test_columns_of_very_many_parts_stay_json(forage):
    group = {f"g{g}": {f"k{k}": k for k in range(100)} for g in range(45)}
    tree = {f"t{t}": group for t in range(12)}
    matrix = {f"r{r}": {f"k{k}": k for k in range(120)} for r in range(501)}
    write(forage, "a.jsonl", json_lines([{"tree": tree, "matrix": matrix}]))
    forage.run("import", "a.jsonl", "t")
    types = column_types(forage)
    assert types["tree"] == "string"
    assert types["matrix"].startswith("map<string,struct<k0:bigint,")


def test_wide_maps_of_structs_are_not_taken_for_intricate(forage):
    # Until its 501st key, each looks like a struct of too many parts.
    item = {f"{k:x}": 0 for k in range(40)}
    records = [{name: {f"u{i}": item}} for name in "abc" for i in range(1100)]
    forage.run("import", write(forage, "a.jsonl", json_lines(records).replace(" ", "")), "t")
    assert {kind[:18] for kind in column_types(forage).values()} == {"map<string,struct<"}


def test_an_export_of_many_parts_keeps_its_order_and_numbers_its_rows(forage):
    rows = [f"{i},{'x' * 100}\n" for i in range(1, 60_001)]
    write(forage, "a.csv", "".join(["id,note\n", *rows]))
    forage.run("copy", "a.csv", "b.csv")
    assert (forage.folder / "b.csv").read_bytes() == (forage.folder / "a.csv").read_bytes()

    rows[41_999], rows[58_999] = "0,=湖\n", "0,=北\n"
    write(forage, "a.csv", "".join(["id,note\n", *rows]))
    for options in [], ["--formulas", "keep", "--target-encoding", "latin1"]:
        assert "row 42,000, column note" in forage.refuses("copy", "a.csv", "c.csv", *options)
    assert not (forage.folder / "c.csv").exists()


@pytest.mark.release_only
@pytest.mark.parametrize(
    "records",
    [
        lambda: [{"a": [0] * 1_350_000}] * 6,
        lambda: [{f"k{k}": "x" for k in range(4000)}, *[{"k0": "y"}] * 60_000],
    ],
    ids=["many values", "many NULLs"],
)
def test_small_values_take_bounded_memory(forage, records):
    write(forage, "a.jsonl", json_lines(records()))
    assert forage.run_measured("copy", "a.jsonl", "b.csv").peak_bytes < 320 * MEGABYTE


@pytest.mark.release_only
@pytest.mark.parametrize(
    ("name", "head", "row"),
    [("a.csv", "id,note\n", '1,"""{}"\n'), ("a.jsonl", "", '{{"id":1,"note":"\\"{}"}}\n')],
)
def test_large_values_take_bounded_memory(forage, name, head, row):
    size = 60 * MEGABYTE
    with (forage.folder / name).open("w") as file:
        file.writelines([head, *[row.format("x" * (size - 1))] * 3])
    assert forage.run_measured("copy", name, "b.csv").peak_bytes < 512 * MEGABYTE + 3 * size
    assert (forage.folder / "b.csv").stat().st_size == len("id,note\n") + 3 * (size + 6)
