"""A MySQL table with the edges of every column type, and what each value must become."""

from datetime import date, datetime
from decimal import Decimal

from table_reader import as_float

POINT = bytes.fromhex("000000000101000000000000000000f03f0000000000000040")
WIDE = "9" * 35 + "." + "9" * 30
AWKWARD = "a\x01b\nc\r\\N\\\x00"

# MySQL's type, Hive's type, then (SQL, value) for each row.
COLUMNS = [
    ("TINYINT(1)", "tinyint", ("2", 2), ("-128", -128)),
    ("TINYINT UNSIGNED", "smallint", ("255", 255)),
    ("SMALLINT", "smallint", ("-32768", -32768)),
    ("SMALLINT UNSIGNED", "int", ("65535", 65535)),
    ("MEDIUMINT", "int", ("-8388608", -8388608)),
    ("MEDIUMINT UNSIGNED", "int", ("16777215", 16777215)),
    ("INT", "int", ("-2147483648", -(2**31))),
    ("INT UNSIGNED ZEROFILL", "bigint", ("4294967295", 2**32 - 1), ("7", 7)),
    ("BIGINT", "bigint", ("-9223372036854775808", -(2**63)), ("9223372036854775807", 2**63 - 1)),
    ("BIGINT UNSIGNED", "decimal(20,0)", ("18446744073709551615", Decimal(2**64 - 1))),
    ("DECIMAL(5,2)", "decimal(5,2)", ("-999.99", Decimal("-999.99")), ("0.1", Decimal("0.1"))),
    ("DECIMAL(3,3) UNSIGNED", "decimal(3,3)", ("0.001", Decimal("0.001"))),
    ("DECIMAL(38,0)", "decimal(38,0)", ("-" + "9" * 38, Decimal("-" + "9" * 38))),
    ("DECIMAL(38,30)", "decimal(38,30)", ("0." + "0" * 29 + "1", Decimal("1e-30"))),
    ("DECIMAL(65,30)", "string", ("-" + WIDE, "-" + WIDE)),
    ("FLOAT", "float", ("1.2345678", as_float(1.2345678)), ("3.4e38", as_float(3.4e38))),
    ("DOUBLE", "double", ("0.1e0 + 0.2e0", 0.1 + 0.2), ("-1.7976931348623157e308", -1.7976931348623157e308), ("5e-324", 5e-324)),
    ("BIT(1)", "boolean", ("1", True), ("0", False)),
    ("BIT(9)", "bigint", ("b'100110001'", 305), ("49", 49)),
    ("BIT(64)", "decimal(20,0)", ("18446744073709551615", Decimal(2**64 - 1))),
    ("YEAR", "smallint", ("2155", 2155), ("0", 0)),
    ("TIME", "string", ("'838:59:59'", "838:59:59"), ("'-00:00:01'", "-00:00:01"), ("0", "00:00:00")),
    ("TIME(3)", "string", ("'-25:00:00.05'", "-25:00:00.050")),
    ("DATE", "date", ("'9999-12-31'", date(9999, 12, 31)), ("'1600-02-29'", date(1600, 2, 29))),
    (
        "DATETIME(6)",
        "timestamp",
        ("'2021-03-15 03:04:05.000001'", datetime(2021, 3, 15, 3, 4, 5, 1)),
        ("'1960-05-05 01:02:03.25'", datetime(1960, 5, 5, 1, 2, 3, 250000)),
        ("'1900-01-01 00:00:00'", datetime(1900, 1, 1)),
    ),
    ("TIMESTAMP(3) NULL", "timestamp", ("'2038-01-19 11:14:07.5'", datetime(2038, 1, 19, 11, 14, 7, 500000))),
    ("CHAR(10)", "string", ("'ab'", "ab"), ("''", "")),
    ("VARCHAR(20)", "string", ("'湖北 😀 '", "湖北 😀 "), (f"X'{AWKWARD.encode().hex()}'", AWKWARD), (r"'\\N'", r"\N")),
    ("VARCHAR(20) CHARSET gbk", "string", ("'湖北·—镕'", "湖北·—镕"), ("X'955C'", "昞")),
    ("VARCHAR(20) CHARSET latin1", "string", ("X'80E981FF'", "€é\x81ÿ")),
    ("VARCHAR(20) CHARSET utf16", "string", ("'a😀'", "a😀")),
    ("VARCHAR(20) CHARSET ujis", "string", ("'aｱ日丂'", "aｱ日丂")),
    ("MEDIUMTEXT", "string", ("REPEAT('长', 30000)", "长" * 30000)),
    ("ENUM('甲','b') CHARSET gbk", "string", ("1", "甲")),
    ("SET('a','b','c')", "string", ("5", "a,c"), ("0", "")),
    ("JSON", "string", ("""'{"k": [1, "湖"]}'""", '{"k": [1, "湖"]}')),
    ("BINARY(3)", "binary", ("X'FF'", b"\xff\0\0")),
    ("BLOB", "binary", ("REPEAT(X'000A01FF', 100)", b"\0\n\1\xff" * 100), ("''", b"")),
    ("POINT", "binary", ("ST_GeomFromText('POINT(1 2)')", POINT)),
]  # fmt: skip

ROW_COUNT = 4


def cell(column, row):
    return column[2 + row] if 2 + row < len(column) else ("NULL", None)


def create_every_type(db):
    """Creates the table `every_type`, and returns its rows."""
    definitions = ", ".join(f"c{i} {column[0]}" for i, column in enumerate(COLUMNS))
    db.sql(f"CREATE TABLE every_type (id INT, {definitions})")
    for row in range(ROW_COUNT):
        values = ", ".join(cell(column, row)[0] for column in COLUMNS)
        db.sql(f"INSERT INTO every_type VALUES ({row}, {values})")
    return [(row, *(cell(column, row)[1] for column in COLUMNS)) for row in range(ROW_COUNT)]
