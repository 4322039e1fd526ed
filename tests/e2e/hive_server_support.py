"""Java's key stores, and a stand-in for servers that speak HiveServer2's protocol."""

import http.server
import io
import socketserver
import subprocess
import threading

from metastore_support import message, read_message

from harness.java_server import java_home

STORE_PASSWORD = "st0re-pässword"
SUCCESS, STILL_EXECUTING = {1: 0}, {1: 2}
FINISHED = 2


class KeyStores:
    """A server's key for the name `localhost`, and its certificate in each kind of trust store."""

    def __init__(self, folder):
        self.folder = folder
        self.key = folder / "key.jks"
        self.pem = folder / "trust.pem"
        own = ("-alias", "server", "-keystore", self.key, "-storepass", "changeit")
        subject = ("-dname", "CN=hive", "-ext", "SAN=dns:localhost", "-keyalg", "RSA")
        self.keytool("-genkeypair", *own, *subject, "-storetype", "JKS", "-keypass", "changeit")
        self.keytool("-exportcert", *own, "-rfc", "-file", self.pem)
        self.jks = self.trust_store("trust.jks", "JKS", STORE_PASSWORD)
        self.pkcs12 = self.trust_store("trust.p12", "PKCS12", "changeit")

    def trust_store(self, name, kind, password, *options):
        store = ("-keystore", self.folder / name, "-storetype", kind, "-storepass", password)
        self.keytool("-importcert", "-noprompt", "-file", self.pem, *store, *options)
        return self.folder / name

    @staticmethod
    def keytool(*arguments):
        command = [java_home("17") / "bin/keytool", "-J-XX:TieredStopAtLevel=1", *arguments]
        subprocess.run(command, check=True, capture_output=True, env={"LC_ALL": "C.UTF-8"})


def fetched(values, has_more):
    """The answer to FetchResults, with one column of strings."""
    return {1: SUCCESS, 2: has_more, 3: {2: [], 3: [{7: {1: values, 2: ""}}]}}


class StandIn:
    """Every statement gives `fetches` in turn, and over HTTP `drops(method)` may close the
    connection in place of an answer."""

    def __init__(self, fetches, uses_http=False, drops=lambda method: False):
        self.fetches = iter(fetches)
        self.methods = []
        self.headers = []
        stand_in = self

        class OnSocket(socketserver.StreamRequestHandler):
            def handle(self):
                while self.rfile.peek(1):
                    self.wfile.write(stand_in.answer(self.rfile))

        class OnHttp(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self):
                stand_in.headers.append(self.headers)
                call = self.rfile.read(int(self.headers["Content-Length"]))
                answer = stand_in.answer(io.BytesIO(call))
                self.close_connection = drops(stand_in.methods[-1])
                if not self.close_connection:
                    self.send_response(200)
                    self.send_header("Set-Cookie", "hive.server2.auth=signed")
                    self.send_header("Content-Length", str(len(answer)))
                    self.end_headers()
                    self.wfile.write(answer)

        self.server = socketserver.ThreadingTCPServer(
            ("127.0.0.1", 0), OnHttp if uses_http else OnSocket
        )
        kind = "transportMode=http" if uses_http else "auth=noSasl"
        self.url = f"hive2://127.0.0.1:{self.server.server_address[1]}/;{kind}"

    def answer(self, stream):
        method, sequence, _, _ = read_message(stream)
        self.methods.append(method)
        handle = {1: {1: "id", 2: "secret"}}
        string_column = {1: "s", 2: {1: [{1: {1: 7}}]}, 3: 1}
        fields = {
            "OpenSession": {3: handle},
            "ExecuteStatement": {2: handle | {2: 0, 3: True}},
            "GetOperationStatus": {2: FINISHED},
            "GetResultSetMetadata": {2: {1: [string_column]}},
        }.get(method, {})
        if method == "FetchResults":
            fields = next(self.fetches)
        return message(2, method, sequence, {0: {1: SUCCESS} | fields})

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
