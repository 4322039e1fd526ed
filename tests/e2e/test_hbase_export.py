"""`forage export` into a real HBase, read back with HBase's own client."""

import itertools
import os
import random
import shlex
import shutil
import signal
import struct
import subprocess
import time

import pytest
from sql_support import write

from harness import ROOT

PEOPLE = """CREATE TABLE people (name string, idcard string, age int, photo binary) STORED AS PARQUET;
            INSERT INTO people VALUES ('甲', '42', 30, unhex('00FF')), ('', '11', NULL, NULL),
                                      (NULL, '湖', -1, NULL)"""


def text_table(sql, name, rows, columns="k string, v string"):
    """NULL is None."""
    lines = (",".join("\\N" if value is None else str(value) for value in row) for row in rows)
    write(sql.files / name / "rows", "".join(line + "\n" for line in lines))
    sql(f"""CREATE EXTERNAL TABLE {name} ({columns})
            ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '/{name}'""")


def values(hbase, table="t"):
    return {
        key.decode(): row[b"f:v"].decode()
        for key, row in hbase.oracle.rows(hbase.table(table)).items()
    }


def staged(forage):
    return list((forage.home / "hfiles").glob("*/*"))


def test_columns_become_cells_under_their_names(forage, sql, hbase):
    sql(PEOPLE)
    before = time.time() * 1000
    result = forage.run("export", "people", hbase.url(), "--key", "IDCARD", "--regions", 2)
    assert f"Exported 3 rows to {hbase.url()} in " in result.stderr
    assert "2 regions, 2 HFiles" in result.stderr
    assert hbase.oracle.rows(hbase.table()) == {
        b"11": {b"f:name": b""},
        b"42": {b"f:name": "甲".encode(), b"f:age": b"30", b"f:photo": b"\0\xff"},
        "湖".encode(): {b"f:age": b"-1"},
    }
    (stamp,) = {cell.timestamp for cell in hbase.oracle.scan(hbase.table())}
    assert before <= stamp <= time.time() * 1000
    family = hbase.oracle.describe(hbase.table())["f"]
    assert (family["COMPRESSION"], family["BLOOMFILTER"]) == ("NONE", "ROW")
    assert staged(forage) == []


@pytest.mark.parametrize("codec", ["none", "snappy", "gz"])
def test_every_cell_survives_scans_gets_and_a_compaction(forage, sql, hbase, codec):
    """Keys of every length and sign of byte, since a Bloom filter that errs loses only Gets."""
    chance = random.Random(codec)
    rows = {chance.randbytes(chance.randint(1, 9)): chance.randbytes(40).hex() for _ in range(3000)}
    rows[b"large"] = chance.randbytes(200_000).hex()
    text_table(sql, "t", ((key.hex(), value) for key, value in rows.items()))
    flags = ["--key", "unhex(k)", "--columns", "v", "--regions", 3, "--compression", codec]
    summary = forage.json("export", "t", hbase.url(), *flags)
    assert hbase.oracle.count(hbase.table()) == summary["region_rows"]
    assert max(summary["region_rows"]) - min(summary["region_rows"]) <= 1
    expected = {key: {b"f:v": value.encode()} for key, value in rows.items()}
    assert hbase.oracle.rows(hbase.table()) == expected
    for key in [min(rows), max(rows), b"large", *list(rows)[:80]]:
        assert hbase.oracle.get(hbase.table(), key) == expected[key]
    assert hbase.oracle.get(hbase.table(), b"no such key") == {}
    hbase.oracle.compact(hbase.table())
    assert hbase.oracle.rows(hbase.table()) == expected


def index_levels(file):
    """Field 8 of the trailer, which comes after seven other numbers."""
    numbers, shift = [0], 0
    for byte in file.read_bytes()[-4096 + 8 :][:80]:
        numbers[-1] |= (byte & 127) << shift
        shift = shift + 7 if byte > 127 else 0
        numbers += [] if shift else [0]
    assert numbers[15] == 8 << 3
    return numbers[16]


def test_an_index_of_three_levels_finds_rows_and_a_middle(forage, sql, hbase):
    hbase.oracle.create(hbase.table(), BLOCKSIZE="1024", COMPRESSION="GZ")
    text_table(sql, "t", ((f"{i:04}", i) for i in range(400)))
    forage.run("export", "t", hbase.url(), "--key", "rpad(k, 9000, 'x')", "--columns", "v")
    (file,) = (hbase.home / "root/data" / hbase.name / "t").glob("*/f/[0-9a-f]*")
    assert index_levels(file) == 3
    expected = {f"{i:04}".ljust(9000, "x"): str(i) for i in range(400)}
    for key in list(expected)[::7]:
        assert hbase.oracle.get(hbase.table(), key) == {b"f:v": expected[key].encode()}
    hbase.oracle.split(hbase.table(), "0123")
    assert values(hbase) == expected


def test_gets_pass_a_bloom_filter_of_several_chunks(forage, sql, hbase):
    text_table(sql, "t", ((f"{i:06}", 1) for i in range(200_001)))
    forage.run("export", "t", hbase.url(), "--key", "k")
    for i in (0, 1, 99_999, 100_000, 100_001, 199_999, 200_000):
        assert hbase.oracle.get(hbase.table(), f"{i:06}") == {b"f:v": b"1"}


def test_a_mapping_gives_families_binary_values_maps_and_timestamps(forage, sql, hbase):
    query = """SELECT 1.5D AS a, 258 AS id, map('y', 1S, 'x', NULL) AS m, array('p', 'q') AS l,
                      1234L AS at, DATE '2021-03-04' AS d"""
    mapping = "_a:q2#b,:key#b,m:#s:b,_a:q10,:timestamp,z:d"
    assert forage.json("export", "--query", query, hbase.url(), "--mapping", mapping)["files"] == 3
    key = struct.pack(">i", 258)
    assert hbase.oracle.scan(hbase.table()) == [
        (key, b"_a:q10", 1234, b"p\2q"),
        (key, b"_a:q2", 1234, struct.pack(">d", 1.5)),
        (key, b"m:y", 1234, b"\0\1"),
        (key, b"z:d", 1234, b"2021-03-04"),
    ]


def test_a_table_that_has_rows_keeps_them_and_its_regions(forage, sql, hbase):
    sql(PEOPLE)
    hbase.oracle.create(hbase.table(), ["d", "other"], splits=["2", "3"])
    old = [("11", "d:name", "old"), ("11", "d:age", "7"), ("25", "other:x", "kept")]
    hbase.oracle.put(hbase.table(), old)
    export = ["export", "people", hbase.url(), "--key", "idcard", "--columns", "name,age"]
    assert "no family 'f'" in forage.refuses(*export)
    flags = ("--family", "d", "--keep-old-cells", "--regions", 9)
    summary = forage.json(*export, *flags, "--where", "idcard < '5'")
    assert (summary["region_rows"], summary["created"]) == ([1, 0, 1], False)
    assert summary["notes"] == ["The table exists, so it keeps its 3 regions."]
    assert hbase.oracle.rows(hbase.table()) == {
        b"11": {b"d:name": b"", b"d:age": b"7"},
        b"25": {b"other:x": b"kept"},
        b"42": {b"d:name": "甲".encode(), b"d:age": b"30"},
    }
    forage.run(*export, "--family", "d", "--where", "idcard < '5'")
    assert hbase.oracle.get(hbase.table(), "11") == {b"d:name": b""}
    hbase.oracle.compact(hbase.table())
    assert hbase.oracle.get(hbase.table(), "11") == {b"d:name": b""}
    nulls = "SELECT '11' AS k, CAST(NULL AS STRING) AS name"
    export = ["export", "--query", nulls, hbase.url(), "--key", "k", "--family", "d"]
    assert "--skip-empty-rows" in forage.refuses(*export)
    forage.run(*export, "--delete-nulls")
    assert b"11" not in hbase.oracle.rows(hbase.table())


def test_bad_rows_stop_the_load_before_a_table_exists(forage, sql, hbase):
    text_table(
        sql,
        "t",
        [("a", 1), (None, 2), ("", 3), ("b", None), *((f"k{i % 7}", 5) for i in range(15))],
    )
    for flags, message in [
        (["--where", "v <= 2"], "row 2, column k: the row key is NULL"),
        (["--where", "v = 3"], "the row key is empty"),
        (["--where", "k = 'b'"], "the row with key 'b': it has no value beside its key"),
        (
            ["--where", "v = 5"],
            "7 keys would hold more than one row, such as 'k0' (3 rows), 'k1' (",
        ),
    ]:
        assert message in forage.refuses("export", "t", hbase.url(), "--key", "k", *flags)
    too_long = ["--key", "repeat(k, 32768)", "--where", "v = 1"]
    assert "has 32,768 bytes" in forage.refuses("export", "t", hbase.url(), *too_long)
    assert hbase.table() not in hbase.oracle.tables()
    assert staged(forage) == []


def test_the_user_says_which_row_wins(forage, sql, hbase):
    rows = [("a", "a1", None), ("b", "b1", 5), ("a", "a2", -3), ("a", "a3", 10), ("b", "b2", 5),
            ("a", "a4", 9), ("c", "c1", 1), ("c", None, 2)]  # fmt: skip
    text_table(sql, "t", rows, "k string, v string, n int")
    hbase.oracle.create(hbase.table())
    for number, (rule, winners) in enumerate(
        {
            "first": "a1 b1 c1",
            "last": "a4 b2",
            "max:n": "a3 b2",
            "min:n": "a2 b2 c1",
            "max:-n / 2": "a2 b2 c1",
            "max:cast(n AS string)": "a4 b2",
        }.items()
    ):
        flags = ["--key", f"concat({number}, k)", "--columns", "v", "--skip-empty-rows"]
        summary = forage.json("export", "t", hbase.url(), *flags, "--keep", rule)
        found = [value for key, value in values(hbase).items() if key[0] == str(number)]
        assert found == winners.split(), rule
        assert summary["dropped_rows"] == len(rows) - len(found)


def test_files_alone_need_no_hbase_and_either_loader_takes_them(forage, sql, hbase, tmp_path):
    rows = {f"{i:03}": str(i) for i in range(100)}
    text_table(sql, "t", rows.items())
    export = ["export", "t", "--key", "k", "--regions", 4, "--hfiles"]
    (tmp_path / "theirs").mkdir()
    for name in "ours", "theirs":
        forage.run(*export, name, env={"FORAGE_HBASE": ""})
        assert sorted(path.name for path in (tmp_path / name).iterdir()) == [
            "_cells",
            "_splits",
            "f",
        ]
    assert (tmp_path / "ours/_splits").read_text() == "025\n050\n075\n"
    assert "it is not empty" in forage.refuses(*export, "ours")

    forage.run("export", "--from-hfiles", "ours", hbase.url("ours"))
    assert hbase.oracle.regions(hbase.table("ours")) == [b"", b"025", b"050", b"075"]
    assert forage.json("export", "--from-hfiles", "ours", hbase.url("ours"))["files"] == 0
    assert "only the rest" in forage.refuses("export", "--from-hfiles", "ours", hbase.url("new"))
    next(shutil.copytree(tmp_path / "theirs", tmp_path / "part").glob("f/*")).unlink()
    assert "lacks some" in forage.refuses("export", "--from-hfiles", "part", hbase.url("new"))
    hbase.oracle.create(hbase.table("theirs"), splits=["033"])
    hbase.oracle.bulk_load(hbase.table("theirs"), tmp_path / "theirs")
    assert values(hbase, "ours") == values(hbase, "theirs") == rows
    hbase.oracle.drop(hbase.table("ours"))
    forage.refuses("export", "--from-hfiles", "ours", hbase.url("ours"))
    assert hbase.table("ours") not in hbase.oracle.tables()


def test_a_pipeline_loads_once(forage, sql, hbase, tmp_path):
    text_table(sql, "t", [("a", 1)])
    step = f"{{from: t, to: '{hbase.url()}', key: upper(k), columns: [v], regions: 1}}"
    write(tmp_path / "pipeline.yaml", f"steps:\n  load:\n    export: {step}\n")
    forage.run("run", "pipeline.yaml")
    assert values(hbase) == {"A": "1"}
    once = ["export", "t", hbase.url(), "--key", "k", "--once", "day 1"]
    assert forage.json(*once)["rows"] == 1
    assert forage.json(*once)["skipped"]
    once[2] = hbase.url().replace("127.0.0.1", "localhost")
    assert forage.json(*once)["skipped"]
    once[2] = hbase.url("other")
    assert forage.json(*once)["rows"] == 1


@pytest.mark.parametrize("order", ["sorted", "skewed", "repeated"])
def test_regions_are_equal_in_little_memory(forage, sql, order):
    keys = [f"{i:06}" for i in range(30_000)]
    if order == "skewed":
        keys = [key if int(key) % 10 == 0 else "0123" * 6 + key for key in keys]
    if order == "repeated":
        keys += keys[:100] * 300
    text_table(sql, "t", ((key, "v" * 200) for key in keys))
    flags = ["--key", "k", "--regions", 5, *(["--keep", "last"] if order == "repeated" else [])]
    summary = forage.json(
        "export", "t", "--hfiles", "out", *flags, env={"FORAGE_MEMORY_LIMIT": "64MB"}
    )
    assert summary["region_rows"] == [6000] * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t hbase:///t", "needs a row key"),
        ("t hbase:///t --key k --mode overwrite", "does not apply to HBase"),
        ("t hbase:///t --key k --keep newest", "names no rule"),
        ("t hbase:///t --key k --split-keys a,a", "stands twice"),
        ("t out.csv --regions 2", "--regions does not apply to a file"),
        ("t out.csv --key k", "--key does not apply to a file"),
        ("t hbase:///t --from-hfiles x", "takes a target, and no table"),
        ("t --hfiles out --key k,v", "as in concat("),
    ],
)
def test_wrong_usage(forage, sql, arguments, message):
    text_table(sql, "t", [])
    assert message in forage.refuses("export", *shlex.split(arguments), code=2)


@pytest.mark.parametrize("fault", ["once", pytest.param("kill", marks=pytest.mark.slow)])
@pytest.mark.release_only
def test_a_fault_at_any_step_loads_nothing_or_can_be_finished(forage, sql, hbase, fault):
    text_table(sql, "t", [("a", 1), ("z", 2)])
    hbase.oracle.create(hbase.table(), splits=["m"])
    mark = forage.folder / "struck"
    injector = forage.program.parent / "libfault_injector.so"
    injection = {"LD_PRELOAD": str(injector), "FAULT_MARK": str(mark), "FAULT": fault}
    codes = set()
    for step in itertools.count(0, 1 if fault == "kill" else 3):
        query = f"SELECT k, '{step}' AS v FROM t"
        export = ["export", "--query", query, hbase.url() + "?znode=/hbase", "--key", "k"]
        result = forage.run(*export, code=None, env=injection | {"FAULT_AT": str(step)})
        codes.add(result.returncode)
        if result.returncode == 1:
            assert str(step) not in values(hbase).values(), result.stderr
            assert staged(forage) == []
        else:
            if result.returncode != 0 and fault == "kill":
                result = forage.run(*export)
                assert "--from-hfiles" in result.stderr or not list(
                    forage.home.glob("hfiles/*/f/*")
                )
            if "--from-hfiles" in result.stderr:
                forage.run(*shlex.split(result.stderr.split(": forage ")[-1].splitlines()[0]))
                assert staged(forage) == []
            assert values(hbase) == {"a": str(step), "z": str(step)}
        shutil.rmtree(forage.home / "hfiles", ignore_errors=True)
        if not mark.exists():
            break
        mark.unlink()
    assert codes == ({0, 1, 3} if fault == "once" else {0, -signal.SIGKILL})


@pytest.mark.slow
def test_the_example(forage):
    env = os.environ | {"FORAGE": str(forage.program), "THOUSANDS": "20"}
    shown = subprocess.check_output([ROOT / "examples/hbase/run"], env=env, text=True)
    assert '"region_rows":[4000,4000,4000,4000,4000]' in shown
    assert "用户1 " in shown
