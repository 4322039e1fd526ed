"""Each version of Hive reads the files that forage wrote for its Metastore, and the reverse."""

import json
from decimal import Decimal

import pytest
from metastore_support import Hive, connected

from harness.hive_oracle import HiveOracle
from harness.metastore import Metastore

pytestmark = pytest.mark.slow

COLUMNS = {
    "day": "date",
    "seen": "timestamp",
    "id": "bigint",
    "name": "string",
    "price": "decimal(10,2)",
    "wide": "decimal(38,10)",
    "tags": "array<string>",
    "days": "map<string,date>",
    "visit": "struct<day:date,sizes:array<int>>",
}
FORMATS = {
    "text": "ROW FORMAT DELIMITED COLLECTION ITEMS TERMINATED BY ',' MAP KEYS TERMINATED BY '='",
    "orc": "STORED AS ORC",
    "parquet": "STORED AS PARQUET",
}
FIRST = "0001-01-01 00:00:00"
TIMES = [
    FIRST,
    "0001-01-02 00:00:00",
    "1500-06-15 12:00:00",
    "1900-01-01 00:00:00",
    "1969-12-31 12:00:00.5",
    "1988-07-01 12:00:00",
    "2021-03-15 12:00:00.123456789",
    "9999-12-31 23:59:59",
]
WIDE = "-1234567890123456789012345678.0123456789"
ZONES = ["UTC", "Asia/Shanghai", "America/Los_Angeles"]


@pytest.fixture(scope="module", params=["1.2", "2.1", "3.1", "4.0"])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def metastore(version, tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("metastore"), version) as server:
        yield server


@pytest.fixture(scope="module")
def oracle(version, tmp_path_factory):
    return HiveOracle(tmp_path_factory.mktemp("oracle"), version)


@pytest.fixture
def hive(metastore, sql):
    hive = Hive(metastore)
    connected(sql, hive)
    return hive


def row_at(time):
    day = time[:10]
    values = [day, time, 7, "湖北", Decimal("-1.5"), Decimal(WIDE), ["a", None, "b"], {"k": day}]
    return dict(zip(COLUMNS, [*values, {"day": day, "sizes": [1, 2]}], strict=True))


def rows_at(times):
    return [*map(row_at, times), dict.fromkeys(COLUMNS)]


def insert(table, times):
    rows = [
        f"""SELECT {number} n, date '{time[:10]}' day, timestamp '{time}' seen, 7L id, '湖北' name,
              -1.5BD price, {WIDE}BD wide, array('a', NULL, 'b') tags,
              map('k', date '{time[:10]}') days,
              named_struct('day', date '{time[:10]}', 'sizes', array(1, 2)) visit"""
        for number, time in enumerate(times)
    ]
    rows.append(f"SELECT 99{', NULL' * len(COLUMNS)}")
    return f"""INSERT INTO {table} SELECT {", ".join(COLUMNS)}
               FROM (SELECT * FROM ({" UNION ALL ".join(rows)}) a ORDER BY n) b"""


def create(table, clause):
    columns = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    return f"CREATE TABLE {table} ({columns}) {clause}"


def default_text(times):
    """The rows of `rows_at`, in Hive's default delimiters."""
    lines = [
        f"{time[:10]}\1{time}\0017\1湖北\1-1.5\1{WIDE}\1a\2\\N\2b\1k\3{time[:10]}\1{time[:10]}\0021\0032"
        for time in times
    ]
    return "\n".join([*lines, "\1".join(["\\N"] * len(COLUMNS))])


def properties_of(hive, name):
    """As Hive makes them from the Metastore's table."""
    storage = hive.table(name)[7]
    return storage[7][3] | {
        "columns": ",".join(column[1] for column in storage[1]),
        "columns.types": ":".join(column[2] for column in storage[1]),
        "location": storage[2],
        "file.inputformat": storage[3],
        "file.outputformat": storage[4],
        "serialization.lib": storage[7][2],
    }


def parsed(lines):
    assert not [line for line in lines if line.startswith("!")]
    return [json.loads(line, parse_float=Decimal) for line in lines]


def read_by_forage(sql, table):
    def value(kind, text):
        if text == "NULL" or kind in ("date", "timestamp", "string"):
            return None if text == "NULL" else text
        return json.loads(text, parse_float=Decimal)

    return [
        dict(zip(COLUMNS, map(value, COLUMNS.values(), line.split("\t")), strict=True))
        for line in sql.lines(f"SELECT * FROM {table}")
    ]


def times_for(version, file_format, zone):
    """Hive 1 and 3 lose the era of a Parquet instant before the year 1."""
    is_lost = version in ("1.2", "3.1") and (file_format, zone) == ("parquet", "Asia/Shanghai")
    return TIMES[1:] if is_lost else TIMES


@pytest.mark.parametrize("zone", ZONES)
def test_hive_reads_what_forage_wrote(sql, hive, oracle, version, zone):
    sql.forage.env["TZ"] = zone
    times = {name: times_for(version, name, zone) for name in FORMATS}
    sql(";".join(f"{create(n, clause)}; {insert(n, times[n])}" for n, clause in FORMATS.items()))
    if FIRST not in times["parquet"]:
        assert "before the year 1" in sql.error(insert("parquet", [FIRST]))
    answers = oracle.run([properties_of(hive, name) for name in FORMATS], zone)
    for name, lines in zip(FORMATS, answers, strict=True):
        assert parsed(lines) == rows_at(times[name]), name
        assert read_by_forage(sql, name) == rows_at(times[name]), name


@pytest.mark.parametrize("zone", ZONES)
def test_forage_reads_what_hive_wrote(sql, hive, oracle, version, zone):
    sql.forage.env["TZ"] = zone
    tables = {name: (name, {}) for name in FORMATS}
    if version == "4.0":
        tables["orc2"] = "orc", {"orc.proleptic.gregorian": "true"}
        tables["parquet2"] = "parquet", {"hive.parquet.date.proleptic.gregorian": "true"}
        legacy = {"hive.parquet.timestamp.write.legacy.conversion.enabled": "true"}
        tables["parquet3"] = "parquet", legacy
    sql(";".join(create(name, FORMATS[kind]) for name, (kind, _) in tables.items()))
    times = {name: times_for(version, kind, zone) for name, (kind, _) in tables.items()}
    if version == "4.0":  # Its legacy conversion loses the era as it writes.
        times["parquet3"] = TIMES[1:]
    jobs = [
        properties_of(hive, name) | settings | {"oracle.rows": default_text(times[name])}
        for name, (_, settings) in tables.items()
    ]
    assert not any(oracle.run(jobs, zone))
    for name in tables:
        assert read_by_forage(sql, name) == rows_at(times[name]), name


def test_hives_conditions_find_their_rows_also_in_merged_files(sql, hive, oracle, version):
    # Outside UTC, Hive 3.1 misses timestamps in its own ORC files too.
    zone = sql.forage.env["TZ"] = "UTC" if version == "3.1" else "Asia/Shanghai"
    times, names = TIMES[-2:], ["orc", "parquet", "merged_orc", "merged_parquet"]
    for name in names:
        sql(f"{create(name, FORMATS[name.removeprefix('merged_')])}; {insert(name, times)}")
    for name in names[2:]:
        sql(insert(name, times))
        assert sql.forage.json("compact", f"{hive.name}.{name}")["files_merged"] == 2
    jobs = [properties_of(hive, name) | {"oracle.lookups": ""} for name in names]
    answers = [parsed(lines) for lines in oracle.run(jobs, zone)]
    assert answers == [rows_at(times) * copies for copies in (1, 1, 2, 2)]


def test_merged_orc_keeps_its_calendar(sql, hive, oracle):
    sql(f"{create('t', FORMATS['orc'])}; {insert('t', TIMES)}; {insert('t', TIMES)}")
    assert sql.forage.json("compact", f"{hive.name}.t")["files_merged"] == 2
    assert parsed(*oracle.run([properties_of(hive, "t")], "UTC")) == rows_at(TIMES) * 2


@pytest.mark.parametrize("codec", ["SNAPPY", "NONE"])
def test_any_hive_reads_orc_from_forages_own_catalog(sql, hive, oracle, version, codec):
    sql(create("t", FORMATS["orc"]))
    table = properties_of(hive, "t") | {"oracle.lookups": ""}
    del sql.forage.env["FORAGE_CATALOG"]
    (sql.user_home / ".hiverc").unlink()
    clause = (
        f"STORED AS ORC LOCATION '{table['location']}' TBLPROPERTIES ('orc.compress'='{codec}')"
    )
    # Hive 4 follows the file's calendar. The others know only their own.
    times = TIMES if version == "4.0" else TIMES[-2:]
    sql(f"{create('t', clause)}; {insert('t', times)}")
    assert parsed(*oracle.run([table], "Asia/Shanghai")) == rows_at(times)


@pytest.mark.parametrize("file_format", ["orc", "parquet"])
def test_nested_timestamps_read_back_or_are_refused(sql, hive, oracle, version, file_format):
    script = f"CREATE TABLE t {FORMATS[file_format]} AS SELECT array(timestamp '{TIMES[2]}') a"
    if (version, file_format) == ("1.2", "parquet"):
        assert "cannot read a timestamp in an array" in sql.error(script)
    else:
        sql(script)
        assert parsed(*oracle.run([properties_of(hive, "t")], "UTC")) == [{"a": [TIMES[2]]}]


def test_escaped_text_reads_back_or_is_refused(sql, hive, oracle, version):
    values = ["a\1b", "\\N", "a\\b", "a\nb\r"]
    script = r"""CREATE TABLE t AS SELECT explode(array('a\001b', '\\N', 'a\\b'{})) s"""
    if version == "1.2":
        assert "holds a line break" in sql.error(script.format(r", 'a\nb\r'"))
        values.pop()
    sql(script.format("" if version == "1.2" else r", 'a\nb\r'"))
    assert parsed(*oracle.run([properties_of(hive, "t")], "UTC")) == [{"s": s} for s in values]
