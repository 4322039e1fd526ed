"""Checks a table's files against the buckets that it declares."""

import re

NUMBERS = "(SELECT posexplode(split(space({} - 1), ' ')) AS (i, s)) numbers"


def numbers(count):
    """For FROM: a column i, from 0."""
    return NUMBERS.format(count)


def names(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))


def declared(sql, target="t"):
    """The number of buckets, or -1."""
    return int(re.search(r"Num Buckets:\s+(\S+)", sql(f"DESCRIBE FORMATTED {target}"))[1])


def rows_by_file(sql, columns, where="TRUE"):
    files = {}
    query = f"SELECT input__file__name, row__position, {columns} FROM t WHERE {where} ORDER BY 1, 2"
    for line in sql.lines(query):
        file, _, *values = line.split("\t")
        files.setdefault(file, []).append(values)
    return files


def bucket_of(file):
    return int(re.match(r"\d+", file.rsplit("/", 1)[1])[0])


def assert_in_buckets(sql, count, where="TRUE", descending=None):
    """For a table t that is clustered by the INT k, whose hash is its value."""
    files = rows_by_file(sql, "k", where)
    assert files
    for file, rows in files.items():
        keys = [int(key) for (key,) in rows]
        assert {(key & 0x7FFFFFFF) % count for key in keys} == {bucket_of(file)}, file
        assert descending is None or keys == sorted(keys, reverse=descending), file
