"""What the tests of incremental imports share."""

import pytest
from table_reader import read_table

BY_ID = ("--incremental", "id")
BY_TIME = ("--incremental", "changed")
MERGE = (*BY_TIME, "--key", "id")


def sync(forage, db, *flags, table="t"):
    return forage.json("import", db.url(table), "t", *flags)


def pairs(forage):
    return sorted(row[:2] for row in read_table(forage, "t"))


@pytest.fixture
def orders(db):
    db.sql(
        """CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(20), changed DATETIME NULL, city CHAR(1));
           INSERT INTO t VALUES (1, 'one', '2021-03-01 10:00:00', 'a'), (2, 'two', '2021-03-02 10:00:00', 'b'),
                                (3, 'three', '2021-03-03 10:00:00', 'c'), (4, 'four', NULL, 'c')"""
    )
    return db
