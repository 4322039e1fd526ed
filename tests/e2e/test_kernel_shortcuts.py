"""The quick paths of the kernels, on seeded rows with NULLs, against Python."""

import decimal
import json
import math
import random
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

from sql_support import write

ROWS = 2200  # More than one of DuckDB's vectors, and no multiple of a block.


def check(sql, columns, rows, expected):
    """`expected` gives each expression's function of a row. A row of None is all NULL."""
    rows = [None if i % 67 == 0 else row for i, row in enumerate(rows)]
    lines = ("\x01".join(map(str, row or ["\\N"])) + "\n" for row in rows)
    write(sql.warehouse / "t/rows", "".join(lines))
    printed = sql(f"CREATE TABLE t ({columns}); SELECT {', '.join(expected)} FROM t")
    for row, line in zip(rows, printed.splitlines(), strict=True):
        for (expression, function), got in zip(expected.items(), line.split("\t"), strict=True):
            wanted = function(*row) if row else None
            assert (None if got == "NULL" else type(wanted)(got)) == wanted, (expression, row)


def rounded(value, places, mode=ROUND_HALF_UP):
    return Decimal(str(value)).quantize(Decimal(1).scaleb(-places), mode)


def test_numbers(sql):
    rng = random.Random(1)

    def number(digits):
        return rng.randrange(1, 10 ** rng.randint(1, digits)) * rng.choice([1, -1])

    rows = [
        (number(16) / 10 ** rng.randrange(6), Decimal(number(18)) / 100, number(18))
        for _ in range(ROWS)
    ]
    expected = {
        "round(x, 2)": lambda x, a, k: float(rounded(x, 2)),
        "bround(x, -1)": lambda x, a, k: float(rounded(x, -1, ROUND_HALF_EVEN)),
        "trunc(x, 1)": lambda x, a, k: float(rounded(x, 1, ROUND_DOWN)),
        "cast(x AS decimal(20, 3))": lambda x, a, k: rounded(x, 3),
        "floor(x)": lambda x, a, k: math.floor(x),
        "ceil(x)": lambda x, a, k: math.ceil(x),
        "cbrt(k % 1000 * (k % 1000) * (k % 1000))": lambda x, a, k: float(Decimal(k) % 1000),
        "a * a": lambda x, a, k: a * a,
        "a - 0.125": lambda x, a, k: a - Decimal("0.125"),
        "a / 7": lambda x, a, k: rounded(a / 7, 6),
        "bround(a, 1)": lambda x, a, k: rounded(a, 1, ROUND_HALF_EVEN),
        "k * k": lambda x, a, k: (k * k + 2**63) % 2**64 - 2**63,
    }
    with decimal.localcontext(prec=60):
        check(sql, "x double, a decimal(18, 2), k bigint", rows, expected)


def test_a_tiny_double_is_no_decimal_as_in_hive(sql):
    casts = [f"cast({x} AS decimal(3, 1))" for x in ("0e0", "1e-99", "9.9e-100", "-5e-324")]
    assert sql(f"SELECT {', '.join(casts)}").split() == ["0.0", "0.0", "NULL", "NULL"]


def test_text(sql):
    rng = random.Random(2)
    alphabets = ["abZ @[`{|", "abZ |ßé中😀"]
    rows = [
        ("".join(rng.choices(rng.choice(alphabets), k=rng.randrange(50))), rng.randint(1, 30))
        for _ in range(ROWS)
    ]
    expected = {
        "upper(s)": lambda s, n: s.upper(),
        "lower(s)": lambda s, n: s.lower(),
        "reverse(s)": lambda s, n: s[::-1],
        "substr(s, n, 11)": lambda s, n: s[n - 1 : n + 10],
        "substr(s, -n)": lambda s, n: s[-n:] if n <= len(s) else "",
        "right(s, n)": lambda s, n: s[-n:],
        "locate(substr(s, n), s)": lambda s, n: s.find(s[n - 1 :]) + 1,
        "translate(s, 'a中a|', 'éx')": lambda s, n: s.translate(str.maketrans("a中", "éx", "|")),
        r"array_size(split(s, '\\|'))": lambda s, n: s.count("|") + 1,
        "array_join(array_distinct(split(s, '')), '')": lambda s, n: "".join(dict.fromkeys(s)),
    }
    check(sql, "s string, n int", rows, expected)


def test_calls_that_share_parsed_documents(sql):
    """Two columns take turns, one call sees only some rows, and the first batch is too large."""
    rng = random.Random(3)

    def document(padding):
        return json.dumps({"a": rng.randrange(100), "b": [0, rng.randrange(100)], "c": padding})

    rows = [(document("x" * 90_000 * (i < 110)), document("")) for i in range(ROWS)]
    expected = {
        "get_json_object(p, '$.a')": lambda p, q: json.loads(p)["a"],
        "get_json_object(p, '$.b[1]')": lambda p, q: json.loads(p)["b"][1],
        "get_json_object(q, '$.a')": lambda p, q: json.loads(q)["a"],
        "if(q LIKE '%1%', get_json_object(q, '$.b[1]'), NULL)": lambda p, q: (
            json.loads(q)["b"][1] if "1" in q else None
        ),
    }
    check(sql, "p string, q string", rows, expected)
