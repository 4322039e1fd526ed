"""Looks at an Iceberg table's files without forage's help."""

import json
import os
import time
import zlib
from pathlib import Path

import pyarrow.parquet
from iceberg_support import metadata_location

from harness import iceberg_readers

DAY = 86_400
NO_TIDYING = "TBLPROPERTIES ('forage.auto-compact'='false')"


def numbers(first, count):
    return f"SELECT pos + {first} AS id FROM (SELECT posexplode(split(space({count - 1}), ' '))) n"


def local(uri):
    return Path(uri.removeprefix("file:"))


def metadata(forage, table="t"):
    return json.loads(local(metadata_location(forage, table)).read_text())


def snapshot_ids(forage, table="t"):
    return [snapshot["snapshot-id"] for snapshot in metadata(forage, table)["snapshots"]]


def summary(forage, table="t"):
    document = metadata(forage, table)
    by_id = {snapshot["snapshot-id"]: snapshot for snapshot in document["snapshots"]}
    return by_id[document["current-snapshot-id"]]["summary"]


def file_counts(forage, table="t"):
    totals = summary(forage, table)
    return int(totals["total-data-files"]), int(totals["total-delete-files"])


def ids(sql, table="t"):
    return [int(line) for line in sql.lines(f"SELECT id FROM {table} ORDER BY id")]


def others_read(forage, table="t"):
    """The rows, on which PyIceberg and DuckDB must agree."""
    location = metadata_location(forage, table)
    rows = sorted(iceberg_readers.pyiceberg_rows(location), key=lambda row: row[0])
    assert sorted(iceberg_readers.duckdb_rows(location), key=lambda row: row[0]) == rows
    return rows


def needed_files(forage, table="t"):
    """All that PyIceberg reaches from the table's snapshots."""
    loaded = iceberg_readers.pyiceberg_table(metadata_location(forage, table))
    uris = set()
    for snapshot in loaded.snapshots():
        uris.add(snapshot.manifest_list)
        for manifest in snapshot.manifests(loaded.io):
            uris.add(manifest.manifest_path)
            uris |= {e.data_file.file_path for e in manifest.fetch_manifest_entry(loaded.io)}
    return set(map(local, uris))


def stored_files(folder):
    return {*folder.rglob("*.parquet"), *folder.rglob("*.avro")}


def make_old(*paths, days=4):
    then = time.time() - days * DAY
    for path in paths:
        os.utime(path, (then, then))


def shift_history(forage, days, table="t"):
    """Makes every commit so far that much older."""
    file = local(metadata_location(forage, table))
    document = json.loads(file.read_text())
    for entry in document["snapshots"] + document["snapshot-log"] + document["metadata-log"]:
        entry["timestamp-ms"] -= int(days * DAY * 1000)
    file.unlink()  # With forage's checksum of it.
    file.write_text(json.dumps(document))


def inflated_blocks(content):
    """An Avro container's header, and its blocks once inflated. A marker ends each."""
    header, *blocks = content.split(content[-16:])[:-1]
    yield header
    for block in blocks:
        start = 0
        for _ in range(2):  # Its rows and its size, as varints.
            start += next(i for i, byte in enumerate(block[start:]) if byte < 0x80) + 1
        yield zlib.decompress(block[start:], -15) if b"deflate" in header else block[start:]


def files_holding(folder, text):
    found = [path for path in folder.rglob("*") if text in path.name]
    for file in (path for path in folder.rglob("*") if path.is_file()):
        forms = [file.read_bytes()]
        if forms[0].startswith(b"Obj\x01"):
            forms += inflated_blocks(forms[0])
        elif forms[0].startswith(b"PAR1") and forms[0].endswith(b"PAR1"):
            forms.append(str(pyarrow.parquet.ParquetFile(file).read().to_pylist()).encode())
        if any(text.encode() in form for form in forms):
            found.append(file)
    return found
