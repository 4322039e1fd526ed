"""Settings, and the stored format."""

import shutil
import sqlite3

import pytest

from harness import ROOT


def test_variables_beat_the_file(forage):
    forage.home.mkdir()
    (forage.home / "config.yaml").write_text("\ufeff# ours\r\nWarehouse: /from/file\r\n\r\n")
    forage.run("sql", "-e", "create table a (n int)")
    elsewhere = {"FORAGE_WAREHOUSE": f"{forage.folder}/w", "FORAGE_FILESYSTEM": "file:///"}
    forage.run("sql", "-e", "create table b (n int)", env=elsewhere)
    assert (forage.home / "fs/from/file/a").is_dir()
    assert (forage.folder / "w/b").is_dir()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("warehose: /x", "line 1: there is no setting 'warehose'; did you mean 'warehouse'?"),
        ("warehouse=/x", "not a list of settings"),
        ("timezone: UTC\ntimezone: UTC", "line 2: timezone is set twice"),
        ("catalog: thrift://127.0.0.1:9083", "not supported"),
        ("lock_timeout: soon", "'soon'"),
    ],
)
def test_a_wrong_setting_is_named(forage, text, message):
    forage.home.mkdir()
    (forage.home / "config.yaml").write_text(text)
    assert message in forage.refuses("tables")


def test_a_home_of_format_1_opens_whole(forage):
    """tests/stored/1 was killed in mid-commit, so it has a journal record too."""
    shutil.copytree(ROOT / "tests/stored/1", forage.home)
    with sqlite3.connect(forage.home / "catalog.db") as catalog:
        catalog.executescript((forage.home / "catalog.sql").read_text())
    result = forage.run("sql", "-e", "select * from sales.big order by id")
    assert "Finished the commit" in result.stderr
    assert result.stdout == '2\t["b"]\t湖/北\n3\t["c"]\tnew\n'
    assert forage.leftovers() == []
