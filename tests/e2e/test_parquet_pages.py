"""forage's Parquet pages and statistics, beside what Arrow's writer makes of the same rows."""

import io
import math
import random
import struct
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

ROWS = 20_000
FLOATS = (0.0, -0.0, math.nan, math.inf, -math.inf)


def decimal(draw, digits, scale):
    return Decimal(f"{draw.randrange(1 - 10**digits, 10**digits)}E-{scale}")


# Each gives one value. Text shares long starts, and has every length around those of short keys.
KINDS = {
    pyarrow.bool_(): lambda draw: draw.random() < 0.5,
    pyarrow.int8(): lambda draw: draw.randrange(-128, 128),
    pyarrow.int32(): lambda draw: draw.randrange(-(2**31), 2**31),
    pyarrow.int64(): lambda draw: draw.randrange(-(2**63), 2**63) >> draw.randrange(64),
    pyarrow.float32(): lambda draw: draw.choice(FLOATS[:3]),
    pyarrow.float64(): lambda draw: draw.choice((*FLOATS, *[draw.gauss(0, 9)] * 99)),
    pyarrow.decimal128(5, 2): lambda draw: decimal(draw, 5, 2),
    pyarrow.decimal128(38, 9): lambda draw: decimal(draw, draw.randrange(1, 39), 9),
    pyarrow.date32(): lambda draw: date(1, 1, 1) + timedelta(draw.randrange(3_000_000)),
    pyarrow.timestamp("us"): lambda draw: (
        datetime(1969, 12, 1) + timedelta(seconds=draw.randrange(5_000_000))
    ),
    pyarrow.string(): lambda draw: (
        "x" * draw.randrange(19) + draw.choice(("", "\0", "é", "a", "中"))
    ),
    pyarrow.binary(): lambda draw: draw.randbytes(draw.randrange(24)),
    pyarrow.list_(pyarrow.int64()): lambda draw: [None, draw.randrange(9)][: draw.randrange(3)],
}


def values(draw, make, distinct, null_share, longest_run):
    pool = [make(draw) for _ in range(distinct)]
    column = []
    while len(column) < ROWS:
        value = None if draw.random() < null_share else draw.choice(pool)
        column += [value] * draw.randint(1, longest_run)
    return column[:ROWS]


def comparable(column):
    """NaN equals itself, and the two zeros differ."""
    if not pyarrow.types.is_floating(column.type):
        return column
    return [None if value is None else struct.pack("d", value) for value in column.to_pylist()]


def statistics(chunk):
    found = chunk.statistics
    return chunk.num_values, found.null_count, found.has_min_max and repr((found.min, found.max))


def written(forage, table, *, codec="snappy"):
    source = forage.folder / "source.parquet"
    pyarrow.parquet.write_table(table, source)
    forage.run("import", source, "t")
    properties = f"TBLPROPERTIES ('parquet.compression'='{codec}')"
    forage.run("sql", "-e", f"CREATE TABLE u STORED AS PARQUET {properties} AS SELECT * FROM t")
    (file,) = (forage.warehouse / "u").iterdir()
    return pyarrow.parquet.ParquetFile(file, page_checksum_verification=True)


def check_like_arrows(file, table):
    assert file.num_row_groups > 0
    for index in range(file.num_row_groups):
        theirs = io.BytesIO()
        pyarrow.parquet.write_table(file.read_row_group(index), theirs)
        expected = pyarrow.parquet.read_metadata(theirs).row_group(0)
        for leaf in range(expected.num_columns):
            chunk = file.metadata.row_group(index).column(leaf)
            assert statistics(chunk) == statistics(expected.column(leaf)), chunk.path_in_schema
    read = file.read()
    if "n" in read.column_names:
        read = read.sort_by("n")
    for name in table.column_names:
        assert comparable(read[name]) == comparable(table[name]), name


@pytest.mark.parametrize(
    ("seed", "distinct", "null_share", "longest_run", "codec"),
    [
        (1, ROWS, 0, 1, "snappy"),
        (2, 300, 0.3, 1, "zstd"),
        (3, 3, 0.5, 40, "gzip"),
        (4, 1, 0.999, 700, "uncompressed"),
    ],
)
def test_values_and_statistics_are_arrows(forage, seed, distinct, null_share, longest_run, codec):
    draw = random.Random(seed)
    columns = {"n": pyarrow.array(range(ROWS))}
    for number, (kind, make) in enumerate(KINDS.items()):
        column = values(draw, make, distinct, null_share, longest_run)
        columns[f"c{number}"] = pyarrow.array(column, kind)
    table = pyarrow.table(columns)
    file = written(forage, table, codec=codec)
    check_like_arrows(file, table)
    group = file.metadata.row_group(0)
    assert group.column(0).compression == codec.upper()
    assert not group.column(0).has_dictionary_page
    if distinct in (3, 300):
        assert group.column(4).has_dictionary_page


def test_a_dictionary_that_outgrows_its_sample_and_long_values_are_stored_plain(forage):
    # The sample meets only the short value.
    texts = ["a" if n % 4 < 3 else f"{n:5000}" for n in range(2_000)]
    table = pyarrow.table({"n": range(len(texts)), "text": texts})
    file = written(forage, table)
    chunk = file.metadata.row_group(0).column(1)
    assert not chunk.has_dictionary_page
    assert not chunk.statistics.has_min_max
    assert file.read().sort_by("n").equals(table)


def test_numbers_that_do_not_compress_are_stored_as_they_are_and_merge(forage):
    draw = random.Random(5)
    noise = [draw.getrandbits(63) for _ in range(ROWS)]
    table = pyarrow.table({"noise": noise, "n": range(ROWS)})
    pyarrow.parquet.write_table(table, forage.folder / "source.parquet")
    forage.run("import", "source.parquet", "t")
    forage.run("import", "source.parquet", "t", "--mode", "append")

    def codecs():
        files = sorted((forage.warehouse / "t").iterdir())
        groups = [pyarrow.parquet.read_metadata(file).row_group(0) for file in files]
        return [(group.column(0).compression, group.column(1).compression) for group in groups]

    assert codecs() == [("UNCOMPRESSED", "SNAPPY")] * 2
    forage.run("compact", "t")
    assert codecs() == [("UNCOMPRESSED", "SNAPPY")]
    (merged,) = (forage.warehouse / "t").iterdir()
    assert pyarrow.parquet.read_table(merged).equals(pyarrow.concat_tables([table, table]))
