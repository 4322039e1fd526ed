"""A Metastore's own objects, read and written apart from forage, and a relay that knows calls."""

import contextlib
import io
import secrets
import socket
import struct
import threading

FIXED = {2: ">?", 3: ">b", 4: ">d", 6: ">h", 8: ">i", 10: ">q"}
STRING, STRUCT, MAP, LIST = 11, 12, 13, 15


class Long(int):
    """Is sent as an i64."""


def unpack(stream, layout):
    return struct.unpack(layout, stream.read(struct.calcsize(layout)))


def decode(stream, kind):
    """A struct becomes a dict by field id."""
    if kind in FIXED:
        return unpack(stream, FIXED[kind])[0]
    if kind == STRING:
        return stream.read(*unpack(stream, ">i")).decode(errors="surrogateescape")
    if kind == STRUCT:
        fields = {}
        while kind := unpack(stream, "b")[0]:
            (field_id,) = unpack(stream, ">h")
            fields[field_id] = decode(stream, kind)
        return fields
    if kind == MAP:
        key, item, count = unpack(stream, ">bbi")
        return {decode(stream, key): decode(stream, item) for _ in range(count)}
    item, count = unpack(stream, ">bi")
    return [decode(stream, item) for _ in range(count)]


def encode(value):
    """The kind and the bytes."""
    if isinstance(value, int):
        kind = {bool: 2, Long: 10}.get(type(value), 8)
        return kind, struct.pack(FIXED[kind], value)
    if isinstance(value, str):
        return STRING, struct.pack(">i", len(value.encode())) + value.encode()
    if isinstance(value, list):
        items = [encode(item) for item in value]
        head = struct.pack(">bi", items[0][0] if items else STRUCT, len(items))
        return LIST, head + b"".join(data for _, data in items)
    if all(isinstance(key, str) for key in value):
        entries = b"".join(encode(text)[1] for pair in value.items() for text in pair)
        return MAP, struct.pack(">bbi", STRING, STRING, len(value)) + entries
    fields = ((field_id, *encode(field)) for field_id, field in value.items())
    return STRUCT, b"".join(struct.pack(">bh", kind, i) + data for i, kind, data in fields) + b"\0"


def message(kind, method, sequence, body):
    head = struct.pack(">HH", 0x8001, kind) + encode(method)[1] + struct.pack(">i", sequence)
    return head + (encode(body)[1] if body else b"\0")


class Recorded(io.BytesIO):
    """Reads from another stream, and keeps the bytes."""

    def __init__(self, stream):
        super().__init__()
        self.stream = stream

    def read(self, size):
        data = self.stream.read(size)
        self.write(data)
        return data


def read_message(stream):
    """The method, the sequence number, the body and the bytes."""
    stream = Recorded(stream)
    unpack(stream, ">i")
    return decode(stream, STRING), decode(stream, 8), decode(stream, STRUCT), stream.getvalue()


class Hive:
    """A new database, as another program sees it."""

    def __init__(self, server):
        self.server = server
        self.name = f"db{secrets.token_hex(4)}"
        self.folder = server.folder / f"warehouse/{self.name}.db"
        self.call("create_database", {1: self.name, 3: f"file:{self.folder}"})

    def call(self, method, *arguments):
        with socket.create_connection(("127.0.0.1", self.server.port)) as connection:
            connection.sendall(message(1, method, 1, dict(enumerate(arguments, 1))))
            answer = read_message(connection.makefile("rb"))[2]
        assert set(answer) <= {0}, answer
        return answer.get(0)

    def table(self, name):
        if self.server.version < "2.3":
            return self.call("get_table", self.name, name)
        return self.call("get_table_req", {1: self.name, 2: name})[1]

    def tables(self):
        return sorted(self.call("get_all_tables", self.name))

    def partitions(self, table, *names):
        return self.call("get_partitions_by_names", self.name, table, list(names))

    def create(self, name, parameters=(), storage=(), fields=()):
        """An external text table with the column `id`."""
        storage = {
            1: [{1: "id", 2: "int"}],
            2: f"file:{self.folder}/{name}",
            3: "org.apache.hadoop.mapred.TextInputFormat",
            4: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
            6: -1,
            7: {2: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", 3: {}},
        } | dict(storage)
        parameters = {"EXTERNAL": "TRUE"} | dict(parameters)
        table = {1: name, 2: self.name, 3: "them", 7: storage, 8: [], 9: parameters}
        table |= {12: "EXTERNAL_TABLE"} | dict(fields)
        if self.server.version == "4.0" and "transactional" in parameters:
            self.call("create_table_req", {1: table, 9: ["HIVEMANAGEDINSERTWRITE"], 10: "test"})
        else:
            self.call("create_table", table)


def connected(sql, hive):
    sql.forage.env["FORAGE_CATALOG"] = hive.server.url
    (sql.user_home / ".hiverc").write_text(f"USE {hive.name}")
    return sql


class CallRelay:
    """Passes calls on to a Metastore, and lists them. `fault(method)` may answer with "refuse",
    "fail afterwards", "lose call", "lose answer" or "hang"."""

    def __init__(self, server, fault=lambda method: None):
        self.server = server
        self.fault = fault
        self.calls = []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"thrift://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while client := self.listener.accept()[0]:
                threading.Thread(target=self.serve, args=(client,), daemon=True).start()

    def serve(self, client):
        with (
            contextlib.suppress(OSError, struct.error),
            client,
            socket.create_connection(("127.0.0.1", self.server.port)) as server,
            client.makefile("rb") as calls,
            server.makefile("rb") as answers,
        ):
            while True:
                method, sequence, body, data = read_message(calls)
                self.calls.append((method, body))
                fault = self.fault(method)
                if fault == "lose call":
                    return
                if fault in ("lose answer", "fail afterwards") or not fault:
                    server.sendall(data)
                    answer = read_message(answers)[3]
                if fault == "lose answer":
                    return
                if fault in ("refuse", "fail afterwards"):
                    answer = message(2, method, sequence, {2: {1: "not today"}})
                if fault != "hang":
                    client.sendall(answer)

    def methods(self):
        return [method for method, _ in self.calls]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
