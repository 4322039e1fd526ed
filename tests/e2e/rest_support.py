"""A relay before the REST catalog, for what other servers and networks do."""

import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class RestRelay:
    """`handle(request, forward)` gives a status and a document, or None to close the connection.
    A request has method, path, headers and body, and `forward()` asks the real server."""

    def __init__(self, server, handle):
        self.requests = []
        relay = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                self.method = self.command
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                relay.requests.append(self)
                if answer := handle(self, self.forward):
                    status, document = answer
                    data = b"" if document is None else json.dumps(document).encode()
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(data)))
                    self.end_headers()
                    self.wfile.write(data)

            do_GET = do_POST = do_DELETE = serve  # noqa: N815

            def forward(self):
                connection = http.client.HTTPConnection("127.0.0.1", server.port)
                connection.request(self.method, self.path, self.body)
                with connection.getresponse() as response:
                    data = response.read()
                connection.close()
                return response.status, json.loads(data) if data else None

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()


def is_commit(request):
    return request.method == "POST" and b'"requirements"' in request.body


def failure(status, message="not today"):
    return status, {"error": {"message": message, "type": "Exception", "code": status}}
