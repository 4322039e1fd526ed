"""Avro as other programs read and write it: fastavro, and Confluent's serializer."""

import functools
import importlib
import json
import subprocess
import sys
import warnings

from harness import ROOT


@functools.cache
def avro_client(module="fastavro"):
    folder = subprocess.check_output([ROOT / "scripts/wheels", "avro-clients"], text=True)
    sys.path.append(folder.strip())
    # pytest's main process could not import the class of a warning from these packages.
    with warnings.catch_warnings(record=True):
        return importlib.import_module(module)


def record(name="r", /, **fields):
    """A field is given by its type, or by a pair of its type and its other attributes."""
    pairs = {key: kind if isinstance(kind, tuple) else (kind, {}) for key, kind in fields.items()}
    listed = [{"name": key, "type": kind} | more for key, (kind, more) in pairs.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(base, name, /, **attributes):
    return {"type": base, "logicalType": name} | attributes


def enum(name, *symbols, **attributes):
    return {"type": "enum", "name": name, "symbols": list(symbols)} | attributes


def literal(schema):
    return f"TBLPROPERTIES ('avro.schema.literal'='{json.dumps(schema)}')"


def write_avro(path, schema, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        avro_client().writer(file, schema, rows, **options)
    return path


def read_avro(*paths):
    """The first file's header, and the records of all."""
    headers, rows = [], []
    for path in paths:
        with path.open("rb") as file:
            reader = avro_client().reader(file)
            headers.append(reader.metadata)
            rows += reader
    return headers[0], rows
