"""A table that is too large for a pipe, and a client that stops reading it."""

import contextlib
import subprocess

FOLDER = "/user/hive/warehouse/t"
IMPATIENT = {"FORAGE_LOCK_TIMEOUT": "0"}


def rows_of(letter, partitions=12, rows=180_000):
    """A query for rows of (id, s, p), of which every letter gives files of equal sizes.

    A query runs about 60,000 rows ahead of its client, so a stalled one has most files yet to open.
    """
    return f"""SELECT pos AS id, concat(repeat('{letter}', 10), pos) AS s, pos % {partitions} AS p
               FROM (SELECT posexplode(split(space({rows - 1}), ' '))) n"""


def overwrite(letter, table="t", **shape):
    return f"INSERT OVERWRITE TABLE {table} PARTITION (p) {rows_of(letter, **shape)}"


def create(letter, stored_as="TEXTFILE", **shape):
    return f"""CREATE TABLE t (id INT, s STRING) PARTITIONED BY (p INT) STORED AS {stored_as};
               {overwrite(letter, **shape)}"""


@contextlib.contextmanager
def stalled(forage, *command, **options):
    """Runs the block while nobody reads the command, whose output must then be as before."""
    command = command or ("sql", "-S", "-e", "SELECT * FROM t")
    expected = forage.run(*command, **options).stdout
    with forage.start(*command, **options) as process:
        try:
            first = process.stdout.readline()
            yield process
            assert process.poll() is None
            output = first + process.stdout.read()
            assert process.wait(60) == 0, process.stderr.read()
        except BaseException:
            process.kill()
            raise
    is_same = output == expected  # A diff of megabytes would take minutes.
    assert is_same, {
        line[-20:] for line in set(output.split("\n")) ^ set(expected.split("\n"))
    }.pop()


def start_and_kill(forage, between):
    command = ("sql", "-S", "-e", "SELECT * FROM t")
    with forage.start(*command, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        try:
            between()
        finally:
            process.kill()
