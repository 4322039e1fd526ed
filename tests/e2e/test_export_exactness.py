"""Children that the exporting user cannot see, and numbers that MySQL's JSON holds as DECIMAL."""

import json
import random
from decimal import Decimal

import pytest
from export_support import NUMBERS, values

OVERWRITE = ("--mode", "overwrite")


@pytest.mark.parametrize("rule", ["CASCADE", "SET NULL", "RESTRICT"])
@pytest.mark.parametrize(
    ("definition", "has_listed_child"),
    [
        ("k INT PRIMARY KEY, v INT NOT NULL UNIQUE", False),
        ("v INT PRIMARY KEY, k INT NOT NULL UNIQUE", False),
        ("k INT UNIQUE, v INT", False),
        ("k INT, v INT, KEY (k)", False),
        ("v INT PRIMARY KEY, k INT, KEY (k, v)", False),
        ("k INT PRIMARY KEY, v INT", True),
    ],
)
def test_an_overwrite_orphans_no_hidden_child(target, definition, has_listed_child, rule):
    name = target.db.name
    target.sql(f"""SET autocommit = 1 /*!80400 , restrict_fk_on_non_standard_key = OFF */;
        CREATE DATABASE {name}_other; CREATE TABLE t ({definition});
        CREATE TABLE {name}_other.child (p INT, FOREIGN KEY (p) REFERENCES {name}.t (k) ON DELETE {rule});
        INSERT INTO t (k, v) VALUES (1, 11), (2, 12), (3, 13); INSERT INTO {name}_other.child VALUES (2)""")
    if has_listed_child:
        target.sql("CREATE TABLE listed (p INT, FOREIGN KEY (p) REFERENCES t (k))")
    for flags in (OVERWRITE, (*OVERWRITE, "--force"), ("--replace-where", "k > 0")):
        assert "orphan" in target.refuses(values("k, v", "3, 13", "4, 14"), *flags)
    assert target.sql("SELECT k FROM t ORDER BY k") == [(1,), (2,), (3,)]
    target.export(values("k, v", "2, 12", "5, 15"), *OVERWRITE)
    assert target.sql("SELECT k FROM t ORDER BY k") == [(2,), (5,)]
    assert target.rows(f"{name}_other.child") == [(2,)]


def test_a_table_that_nothing_refers_to_needs_no_trial_for_each_key(target):
    target.sql("CREATE TABLE t (k INT PRIMARY KEY, v INT NOT NULL UNIQUE, w INT, KEY (w))")
    query = "SELECT id + {0} AS k, id + {0} AS v, {0} AS w FROM ({1}) n"
    target.export(query.format(1, NUMBERS.format(100)))
    before = int(target.undone_attempts()[0][1])
    target.export(query.format(1000, NUMBERS.format(100)), *OVERWRITE)
    assert int(target.undone_attempts()[0][1]) == before + 1


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_long_decimals_in_json_go_back_exactly(forage, target, either_path, mode):
    chance = random.Random(19)
    empty_key = [] if target.db.server.version == "5.7" else [""]  # Its paths cannot name one.

    def value(depth):
        kind = chance.randrange(6 if depth < 3 else 4)
        if kind == 0:
            whole, scale = chance.randint(19, 35), chance.randint(0, 30)
            digits = f"{chance.randrange(10 ** (whole + scale - 1), 10 ** (whole + scale))}"
            return f"{chance.choice(['', '-'])}{digits[:whole]}.{digits[whole:]}".rstrip(".")
        if kind < 4:
            return chance.choice(["7", "0.25e0", "'1.5?'", "NULL", "1234567890.123456789"])
        if kind == 4:
            return f"JSON_ARRAY({value(depth + 1)}, {value(depth + 1)})"
        keys = chance.sample(["a", *empty_key, "b.c", '"', "\\\\", "\\n", "*", "键", "1"], 2)
        return "JSON_OBJECT({})".format(", ".join(f"'{key}', {value(depth + 1)}" for key in keys))

    rows = [f"({row}, JSON_EXTRACT(JSON_ARRAY({value(0)}), '$[0]'))" for row in range(200)]
    target.sql(f"""CREATE TABLE s (id INT PRIMARY KEY, j JSON); CREATE TABLE t LIKE s;
                   INSERT INTO s VALUES {", ".join(rows)}""")
    if mode == "upsert":
        target.sql("INSERT INTO t SELECT id, '{}' FROM s WHERE id % 2 = 0")
    forage.run("import", target.url("s"), "s")
    forage.run("export", "s", target.url("t"), "--mode", mode)

    def documents(table):
        return [json.loads(row[1], parse_float=Decimal) for row in target.rows(table)]

    assert documents("t") == documents("s")
    assert any("1234567890.123456789" in row[1] for row in target.rows("t"))


def test_a_number_too_long_for_a_decimal_is_refused(target):
    target.sql("CREATE TABLE t (j JSON)")
    assert "LONGTEXT" in target.refuses(f"SELECT '[0.{'123' * 11}]' AS j")
