"""Tables made from files and replies, and a web server to fetch them from."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pyarrow.parquet


def write(forage, name, content):
    path = forage.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def stored_rows(forage, table="t"):
    """As another reader sees an unpartitioned Parquet table."""
    files = sorted((forage.warehouse / table).glob("0*"))
    return [
        row
        for file in files
        for row in pyarrow.parquet.ParquetFile(file, coerce_int96_timestamp_unit="us")
        .read()
        .to_pylist()
    ]


def sorted_rows(forage):
    """For rows of several batches, which keep their order only if one thread writes them."""
    return sorted(stored_rows(forage), key=lambda row: next(iter(row.values())))


def column_types(forage, table="t"):
    lines = forage.run("sql", "-S", "-e", f"DESCRIBE {table}").stdout.splitlines()
    return {name.strip(): kind.strip() for name, kind, *_ in (line.split("\t") for line in lines)}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes


@dataclass
class Reply:
    body: object = b""  # Bytes, or what to send as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)
    missing_bytes: int = 0  # Promised, and never sent.


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        self.server.requests.append(request)
        reply = self.server.answer(request)
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        for name, value in (
            {"Content-Length": len(body) + reply.missing_bytes} | reply.headers
        ).items():
            self.send_header(name, value)
        self.close_connection = reply.missing_bytes > 0
        with contextlib.suppress(OSError):  # The client may have given up.
            self.end_headers()
            self.wfile.write(body)

    def do_POST(self):
        self.do_GET()


@contextlib.contextmanager
def web_server(answer, tls=None):
    """`answer` takes a Request, and gives a Reply or just its body."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answer = answer
        server.requests = []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
