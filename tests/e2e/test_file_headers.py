"""No data row becomes a header, and no header a row."""

import gzip

import pytest
from records_support import column_types, stored_rows, write

NGINX = (
    '10.0.0.{0} - - [31/Jan/2024:08:30:0{0} +0800] "GET /a?b=1,2 HTTP/1.1" 200 512 "-" '
    '"Mozilla/5.0 (KHTML, like Gecko)"\n'
)
HEADERLESS = {
    "nginx": "".join(NGINX.format(n) for n in range(3)),
    "syslog": "Jan 31 08:30:01 web cron[1]: started\nJan 31 08:30:02 web cron[1]: done\n",
    "banner": "Starting server\n2024-01-31 08:30:00 ready\n2024-01-31 08:30:01 busy\n",
    "brackets": "[2024-01-31 08:30:00] ready\n[2024-01-31 08:30:01] busy\n",
    "levels": "INFO|ready\nWARN|slow\nINFO|done\n",
    "words": "ann,wuhan\nbob,beijing\n",
    "roles": "ann,user\nbob,admin\n",
    "cities": "Kansas City,USA\nParis,France\n",
    "dates": "ann,2024-01-31\nbob,2024-02-01\n",
    "years": "ann,1990\nbob,35\n",
    "null first": "ann,NA\nbob,5\ncat,6\n",
    "empty first": "ann,ulm,\nbob,rom,5\n",
    "code first": "C536379,lamp\n536380,mug\n",
    "mail": "ann@example.com\nbob@example.com\n",
    "hosts": "localhost\n10.0.0.1\n",
    "keys and values": "name,Ann\ncity,Wuhan\n",
    "repeats": "GET,/a,OK\nGET,/b,200\n",
    "unsplit": "id#n\n1#2\n",
    "one column": "apple\npear\n",
    "letters": "a\nb\nc\n",
    "one row": "ann,wuhan\n",
    "chinese": "张三,武汉\n李四,北京\n",
}


@pytest.mark.parametrize("name", HEADERLESS)
def test_a_first_row_in_doubt_is_refused_and_lines_takes_all(forage, name):
    write(forage, "in", HEADERLESS[name])
    message = forage.refuses("import", "in", "t")
    assert "--no-header" in message
    assert "--source-format lines" in message
    forage.run("import", "in", "t", "--source-format", "lines")
    assert [row["line"] for row in stored_rows(forage)] == HEADERLESS[name].splitlines()


@pytest.mark.parametrize(
    "text",
    [
        "name,city\nAnn,Wuhan\n",
        "First Name,Last Name\nAnn,Li\n",
        "productCode,blurb\nab,nice\n",
        "姓名,籍贯\n张三,武汉\n",
        "email\nann@example.com\n",
        "stadt,einwohner\nBonn,330000\nUlm,\n",
        "wer,wann\nAnn,2024-01-31\n",
        "country,2019,2020\nPeru,1.5,2.5\n",
        "Province,Lat,1/22/20\nHubei,30.9,444\n",
        ",height\n0,1.5\n",
        "a,b\nx,y\n",
    ],
)
def test_a_plain_header_needs_no_flag(forage, text):
    assert forage.json("import", write(forage, "a.csv", text), "t")["rows"] == text.count("\n") - 1


def test_the_flags_and_the_table_settle_a_doubt(forage):
    write(forage, "a.csv", "fruit,farbe\napple,rot\n")
    forage.run("import", "a.csv", "t", "--has-header")
    forage.run("import", "a.csv", "t", "--mode", "append")
    assert stored_rows(forage) == [{"fruit": "apple", "farbe": "rot"}] * 2
    assert forage.json("import", "a.csv", "u", "--no-header")["rows"] == 2
    assert forage.json("import", "a.csv", "v", "--columns", "farbe")["rows"] == 1
    assert "--skip-lines 1" in forage.refuses(
        "import", "a.csv", "t", "--mode=append", "--no-header"
    )


@pytest.mark.parametrize("flags", ["", "--has-header", "--columns id"])
def test_only_the_first_part_of_a_split_file_has_the_header(forage, flags):
    write(forage, "in/1.csv", "id,name\nx,Ann\n")
    write(forage, "in/2.csv", "y,Bob\nz,Cat\n")
    assert "in/2.csv, line 1" in forage.refuses("import", "in/*", "t", *flags.split())


def test_lines_are_kept_as_they_are(forage, sql):
    lines = ["007", "", ' a,"b\t', "{x", "one\rtwo", "\\N", "last"]
    write(forage, "in/1.log", "\r\n".join(lines))
    write(forage, "in/2.log.gz", gzip.compress(b"<html>\n"))
    forage.run("import", "in/*", "t", "--source-format", "lines")
    assert [row["line"] for row in stored_rows(forage)] == [*lines, "<html>"]
    forage.run("import", "-", "u", "--source-format", "lines", "--columns", "n", input="1\n2\n")
    assert column_types(forage, "u") == {"n": "string"}
    forage.run("import", "-", "u", "--source-format", "lines", "--mode", "append", input="3\n")
    assert sql("SELECT count(n) FROM u") == "3\n"
    write(forage, "raw", b"a\n\xff\n")
    assert "line 2" in forage.refuses("import", "raw", "v", "--source-format", "lines")
    forage.run("import", "raw", "v", "--source-format", "lines", "--type", "line=binary")
    assert stored_rows(forage, "v") == [{"line": b"a"}, {"line": b"\xff"}]


def test_an_empty_row_among_the_data_may_be_nulls(forage):
    write(forage, "a.csv", "id,name\n1,Ann\n,\n2,Bob\n")
    assert "line 3" in forage.refuses("import", "a.csv", "t")
    assert forage.json("import", "a.csv", "t", "--keep-empty-rows")["rows"] == 3
    assert forage.json("import", "a.csv", "u", "--skip-empty-rows")["rows"] == 2


def test_empty_quotes_are_text_only_in_a_column_of_text(forage):
    forage.run("import", "-", "t", input='n,name\n1,Ann\n"",""\n')
    assert stored_rows(forage) == [{"n": 1, "name": "Ann"}, {"n": None, "name": ""}]
