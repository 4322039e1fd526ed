"""Byte order marks, long delimiters, and the text of MySQL's INTO OUTFILE."""

import json
import random
import tempfile
from pathlib import Path

import pytest
from records_support import sorted_rows, stored_rows, write

from harness.mysql_server import MysqlServer

ROWS = [{"id": 1, "name": "武汉"}, {"id": 2, "name": "Ann 😷"}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding(forage, encoding):
    write(forage, "in/1.txt", "\ufeffid\tname\r\n1\t武汉\r\n".encode(encoding))
    write(forage, "in/2", ("\ufeff" + json.dumps(ROWS[1], ensure_ascii=False)).encode(encoding))
    forage.run("import", "in/*", "t")
    forage.run("import", "in/*", "u", "--encoding", "GBK")
    assert stored_rows(forage) == stored_rows(forage, "u") == ROWS


@pytest.mark.parametrize("delimiter", ["|+|", "~|~", "@@", "::", "§", "，", "^", "\x01"])
def test_an_unusual_delimiter_is_named_and_then_read(forage, delimiter):
    text = "id,name\n1,武汉\n2,Ann 😷\n".replace(",", delimiter)
    shown = delimiter.replace("\x01", "\\x01")
    write(forage, "a.csv", text)
    write(forage, "b.csv", text.split("\n", 1)[1])
    assert f"--delimiter '{shown}'" in forage.refuses("import", "a.csv", "t")
    assert f"--delimiter '{shown}'" in forage.refuses("import", "b.csv", "t", "--no-header")
    forage.run("import", "a.csv", "t", "--delimiter", shown)
    assert stored_rows(forage) == ROWS


def random_rows(pieces, count=400):
    chance = random.Random(3)

    def text():
        size = chance.randrange(-1, 6)
        return None if size < 0 else "".join(chance.choices(pieces, k=size))

    return [{"a": text(), "id": n, "b": text()} for n in range(count)]


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


@pytest.mark.parametrize("delimiter", [",", "|+|", "||", "，", "<SEP>"])
def test_any_text_comes_back_from_an_export(forage, delimiter):
    rows = random_rows([*delimiter, delimiter, '"', "\n", "\r", "\\N", " ", "！", "x"])
    forage.run("import", write(forage, "a.json", json.dumps(rows)), "t")
    forage.run("export", "t", "a.csv", "--delimiter", delimiter, "--formulas", "keep")
    assert (forage.folder / "a.csv").read_text().startswith(delimiter.join(["a", "id", "b\n"]))
    forage.run("import", "a.csv", "u", "--delimiter", delimiter)
    assert by_id(stored_rows(forage, "u")) == rows


@pytest.fixture(scope="module")
def mysql_server():
    """A server that may write files, into its own folder."""
    with (
        tempfile.TemporaryDirectory() as folder,
        MysqlServer(Path(folder), "8.4", f"--secure-file-priv={folder}") as server,
    ):
        yield server


def dumped(db, clause):
    path = db.server.folder / f"{db.name}.txt"
    db.sql(f"SELECT * FROM t INTO OUTFILE '{path}' {clause}")
    return path


@pytest.mark.parametrize(
    ("clause", "flags"),
    [
        ("", "--no-quotes --line-end lf"),
        ("FIELDS TERMINATED BY '|+|'", "--no-quotes --delimiter |+|"),
        (r"LINES TERMINATED BY '\r\n'", "--no-quotes --line-end crlf"),
        ("FIELDS ENCLOSED BY '\"'", "--quotes"),
        (
            "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' LINES TERMINATED BY '\\r\\n'",
            "--quotes --delimiter ,",
        ),
    ],
)
def test_any_text_comes_back_from_mysqls_outfile(forage, db, clause, flags):
    rows = random_rows([*'\t\n\r\\\0\x1a",|+Nn汉 ', "\\N", "NULL", "\r\n", "|+|"])

    def literal(text):
        return "NULL" if text is None else f"x'{text.encode().hex()}'"

    values = ",".join(f"({literal(r['a'])},{r['id']},{literal(r['b'])})" for r in rows)
    db.sql(f"CREATE TABLE t (a TEXT, id INT, b TEXT); INSERT INTO t VALUES {values}")
    name = dumped(db, clause)
    forage.run("import", name, "t", "--source-format=mysql", "--columns=a,id,b", *flags.split())
    assert by_id(stored_rows(forage)) == rows


def test_an_outfile_with_binary_values_fills_a_table(forage, db, sql):
    db.sql(
        r"""CREATE TABLE t (id INT, name TEXT, raw BLOB, day DATE);
            INSERT INTO t VALUES (1, 'a\\b', x'FF000A5C', '2024-01-31'), (2, '', 'abcd', NULL)"""
    )
    name = dumped(db, "")
    sql("CREATE TABLE t (id INT, name STRING, raw BINARY, day DATE) STORED AS PARQUET")
    forage.run("import", name, "t", "--source-format", "mysql")
    assert [list(map(str, row.values())) for row in sorted_rows(forage)] == [
        ["1", "a\\b", str(b"\xff\0\n\\"), "2024-01-31"],
        ["2", "", str(b"abcd"), "None"],
    ]


@pytest.mark.parametrize(
    ("text", "flags", "advice"),
    [
        ("1\ta\n2\t\\N\n", "--no-header", "--source-format mysql"),
        ("1\ta\n2\tb\\\tc\n", "--no-header", "--source-format mysql"),
        ("1\ta\\\\b\n", "--no-header", "--source-format mysql"),
        ('1\t"a"\n', "--source-format mysql", "--quotes"),
        ("1\ta\r\n", "--source-format mysql", "--line-end crlf"),
        ("1\ta\n2\tb\\\n", "--source-format mysql", "no line end"),
    ],
)
def test_an_outfile_in_doubt_is_refused(forage, text, flags, advice):
    assert advice in forage.refuses("import", write(forage, "a.txt", text), "t", *flags.split())
