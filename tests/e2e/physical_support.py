"""Random tables with a past, and the comparison of the imports that read InnoDB's files."""

import contextlib
import itertools
import shutil
from collections import Counter
from pathlib import Path

import pymysql
from random_tables import RandomTable, literal
from table_reader import data_files, read_file

table_numbers = itertools.count()


def folder_of(db):
    return db.server.folder / "data" / db.name


def allow_export(db):
    user = f"{db.name}@'127.0.0.1'"
    db.sql(f"GRANT RELOAD, PROCESS ON *.* TO {user}; GRANT LOCK TABLES ON {db.name}.* TO {user}")


def export(db, table, folder):
    """Copies the table's files as the manual says to, and returns the path to import."""
    folder.mkdir(exist_ok=True)
    db.sql(f"FLUSH TABLES {table} FOR EXPORT")
    for pattern in (f"{table}.*", f"{table}#p#*"):
        for file in folder_of(db).glob(pattern):
            shutil.copy2(file, folder)
    db.sql("UNLOCK TABLES")
    return folder / f"{table}.ibd"


def imported(forage, source, *flags):
    """All that an import leaves of its source. Rows are counted, as their order is not kept."""
    name = f"t{next(table_numbers)}"
    summary = forage.json("import", source, name, *flags)
    table = forage.json("describe", name)
    files = data_files(Path(table["path"]))
    return {
        "columns": table["columns"],
        "comment": table["properties"].get("comment"),
        "notes": [note for note in summary["notes"] if "zero date" in note],
        "zero_dates": summary["zero_dates"],
        "rows": Counter(repr(row) for file in files for row in read_file(file, table)),
    }


def assert_same(actual, expected):
    for key in ("columns", "comment", "notes", "zero_dates"):
        assert actual[key] == expected[key]
    extra, missing = actual["rows"] - expected["rows"], expected["rows"] - actual["rows"]
    if extra or missing:
        pairs = zip(*(min(rows, default="").split(", ") for rows in (extra, missing)), strict=False)
        first = next((str(pair)[:500] for pair in pairs if pair[0] != pair[1]), "")
        raise AssertionError(f"{extra.total()} extra, {missing.total()} missing: {first}")


def compare(forage, db, table, *flags):
    """Requires --physical to give what the plain import does, and returns that."""
    allow_export(db)
    expected = imported(forage, db.url(table), *flags)
    assert_same(imported(forage, db.url(table), "--physical", *flags), expected)
    return expected


# A definition, and the value of the column k, if it has one.
KEYS = [
    ("", None),
    (", PRIMARY KEY (id)", None),
    (", UNIQUE (id)", None),
    (
        ", k VARCHAR(700) CHARSET latin1 NOT NULL, PRIMARY KEY (k, id DESC)",
        "REPEAT(LEFT(SHA2({0}, 256), 32), {0} % 20)",
    ),
    (", k TEXT NOT NULL, PRIMARY KEY (k(190), id)", "REPEAT(LEFT(SHA2({0}, 256), 32), {0} % 400)"),
    (", k CHAR(200) CHARSET latin1 NOT NULL, PRIMARY KEY (k(150), id)", "LEFT(SHA2({0}, 256), 32)"),
    (", k CHAR(100) NOT NULL, PRIMARY KEY (k(3), id)", "CONCAT('湖', LEFT(SHA2({0}, 256), 32))"),
    (", k DATETIME(3) NOT NULL, PRIMARY KEY (k, id)", "FROM_UNIXTIME(CRC32({0}) / 7)"),
]

ER_TOO_BIG_ROWSIZE = 1118
# Also a default that its column cannot take, a row too large for an instant change, too many of those.
REFUSED_CHANGES = (ER_TOO_BIG_ROWSIZE, 1067, 4092, 4157, 4080)


class RandomHistory(RandomTable):
    """A table, and the writes, rollbacks and DDL that make its file what it is."""

    def __init__(self, seed, name):
        super().__init__(seed)
        self.name = name
        self.makers = {}
        self.names = (f"c{i}" for i in itertools.count())
        self.next_id = 0
        self.is_partitioned = self.random.random() < 0.3

    def long_text(self, name, size, charset):
        def value():
            return f"LEFT(REPEAT({literal(self.words(charset))}, {size}), {self.between(0, size)})"

        return f"{name} CHARSET {charset}", value

    def columns(self):
        return [
            *super().columns(),
            self.long_text("MEDIUMTEXT", 30000, self.random.choice(["utf8mb4", "gbk"])),
            self.long_text("VARCHAR(255)", 255, "latin1"),
            self.long_text("VARCHAR(1000)", 1000, "utf8mb4"),
            self.long_text("CHAR(100)", 100, "utf8"),
            self.long_text("TINYTEXT", 255, "latin1"),
            ("CHAR(255) CHARSET utf32", lambda: literal(self.words() * 12)),
            ("CHAR(20) CHARSET ucs2", lambda: literal(self.words("utf8"))),
            ("CHAR(0)", lambda: "''"),
            ("DECIMAL(45,2) ZEROFILL", lambda: self.between(0, 10**20)),
            ("DATETIME", lambda: self.random.choice([0, 20240229235959])),
            ("TIMESTAMP NULL", lambda: self.random.choice([0, 20240229235959])),
            ("DATE", lambda: self.random.choice([0, 20240229])),
            ("ENUM('甲', 'b') CHARSET utf16", lambda: self.between(0, 2)),
            ("SET('甲', 'b') CHARSET gbk", lambda: self.between(0, 3)),
            (f"ENUM({', '.join(repr(f'm{i}') for i in range(300))})", lambda: self.between(1, 300)),
            (f"SET({', '.join(repr(f'm{i}') for i in range(35))})", lambda: self.between(0, 2**35)),
        ]

    def new_column(self, db, may_have_default=False):
        barred = ("POINT", "GEOMETRY") if self.is_partitioned else ()
        kind, make = self.random.choice([each for each in self.columns() if each[0] not in barred])
        name = next(self.names)
        is_nullable = self.random.random() < 0.7 or kind in ("POINT", "GEOMETRY")
        if not is_nullable:
            kind = kind.removesuffix(" NULL") + " NOT NULL"
        if may_have_default and not any(
            word in kind for word in ("TEXT", "BLOB", "JSON", "POINT", "GEOM")
        ):
            db.sql(f"CREATE TEMPORARY TABLE one (c {kind}); INSERT INTO one VALUES ({make()})")
            shown = (
                "c + 0"
                if kind.startswith("BIT")
                else "c"
                if "BINARY" in kind
                else "CONVERT(c USING utf8mb4)"
            )
            [(value,)] = db.sql(f"SELECT {shown} FROM one")
            db.sql("DROP TEMPORARY TABLE one")
            if value is not None and "FLOAT" not in kind and "DOUBLE" not in kind:
                kind += f" DEFAULT {db.server.connection.escape(value)}"
        self.makers[name] = lambda: "NULL" if is_nullable and self.random.random() < 0.2 else make()
        return f"{name} {kind}{self.random.choice(['', '', '', ' INVISIBLE'])} COMMENT '{name}湖'"

    def create(self, db):
        key, self.key_value = self.random.choice(KEYS)
        columns = ", ".join(self.new_column(db) for _ in range(self.between(1, 12)))
        db.sql(
            f"""CREATE TABLE {self.name} (id INT NOT NULL, doc JSON, {columns} {key}, KEY (id))
                ROW_FORMAT = {self.random.choice(["DYNAMIC", "COMPACT"])} COMMENT 'of {self.name}'
                {"PARTITION BY HASH (id) PARTITIONS 3" if self.is_partitioned else ""}"""
        )

    def some_rows(self):
        first = self.random.randint(0, self.next_id)
        return self.random.choice(
            [f"id % {self.random.randint(3, 9)} = 1", f"id BETWEEN {first} AND {first + 100}"]
        )

    def long_document(self):
        sizes = [self.random.choice([5, 300, 9000, 30000]) for _ in range(4)]
        members = (f"'m{i}', REPEAT('{i}湖', {size})" for i, size in enumerate(sizes))
        return f"JSON_OBJECT({', '.join(members)})"

    def insert(self, db):
        makers = self.makers | {
            "id": lambda: self.next_id,
            "doc": lambda: self.long_document() if self.random.random() < 0.05 else "NULL",
        }
        if self.key_value:
            makers["k"] = lambda: self.key_value.format(self.next_id)
        rows = []
        for _ in range(self.random.randint(1, 150)):
            self.next_id += 1
            rows.append(f"({', '.join(str(make()) for make in makers.values())})")
        self.random.shuffle(rows)
        db.sql(f"INSERT IGNORE INTO {self.name} ({', '.join(makers)}) VALUES {', '.join(rows)}")

    def update(self, db):
        name, make = self.random.choice(list(self.makers.items()))
        db.sql(f"UPDATE {self.name} SET {name} = {make()} WHERE {self.some_rows()}")

    def update_in_place(self, db):
        path = f"'$.m{self.random.randint(0, 3)}'"
        size = self.random.choice([3, 200, 8000, 25000])
        change = self.random.choice(
            [f"JSON_REMOVE(doc, {path})", *[f"JSON_REPLACE(doc, {path}, REPEAT('é', {size}))"] * 4]
        )
        db.sql(f"UPDATE {self.name} SET doc = {change} WHERE doc IS NOT NULL")

    def delete(self, db):
        db.sql(f"DELETE FROM {self.name} WHERE {self.some_rows()}")

    def write(self, db):
        writes = [self.insert, self.insert, self.update, self.update_in_place, self.delete]
        self.random.choice(writes)(db)

    def roll_back(self, db):
        db.sql("BEGIN")
        for _ in range(3):
            self.write(db)
        db.sql("ROLLBACK")

    def alter(self, db):
        """Before 8.0.29 a column can only be added instantly, and only at the end."""
        version = tuple(map(int, db.sql("SELECT VERSION()")[0][0].split(".")))
        has_versions = version >= (8, 0, 29)
        if has_versions and version < (8, 4):
            return  # FOR EXPORT could then crash the server.
        before = dict(self.makers)
        other = self.random.choice(list(self.makers))
        changes = []
        if has_versions and len(self.makers) > 1 and self.random.random() < 0.5:
            changes.append(f"DROP COLUMN {other}")
            del self.makers[other]
        for _ in range(self.random.randint(0 if changes else 1, 3)):
            place = self.random.choice(["", "FIRST", "AFTER id"]) if has_versions else ""
            changes.append(f"ADD COLUMN {self.new_column(db, may_have_default=True)} {place}")
        if not self.tries(db, f"ALTER TABLE {self.name} {', '.join(changes)}, ALGORITHM = INSTANT"):
            self.makers = before

    def tries(self, db, statement):
        try:
            db.sql(statement)
        except pymysql.MySQLError as error:
            if error.args[0] not in REFUSED_CHANGES:
                raise
            return False
        return True

    def reshape(self, db):
        changes = ["ADD KEY (id DESC)", "ADD KEY ((id + 1))", "FORCE"]
        if self.is_partitioned:
            changes += ["TRUNCATE PARTITION p0", "TRUNCATE PARTITION p1", "REBUILD PARTITION p0"]
        self.tries(db, f"ALTER TABLE {self.name} {self.random.choice(changes)}")

    def live(self, db, steps):
        for _ in range(steps):
            step = self.random.choices(
                [self.write, self.roll_back, self.alter, self.reshape], [12, 2, 4, 0.5]
            )[0]
            try:
                step(db)
            except pymysql.MySQLError as error:
                if error.args[0] != ER_TOO_BIG_ROWSIZE:
                    raise
                db.sql("ROLLBACK")
        self.insert(db)


@contextlib.contextmanager
def purge_held_back(db):
    """Deleted rows and old versions of long values stay in the file meanwhile."""
    with db.server.connect() as other:
        other.query("START TRANSACTION WITH CONSISTENT SNAPSHOT")
        yield


def check_history(forage, db, history):
    history.live(db, 15)
    with purge_held_back(db):
        history.live(db, 10)
        history.delete(db)
        expected = compare(forage, db, history.name)
        copy = export(db, history.name, forage.folder / history.name)
    assert_same(imported(forage, copy, "--time-zone", "+08:00"), expected)
    shutil.rmtree(copy.parent)
