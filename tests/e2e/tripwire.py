"""Passes HTTP on to a server, and calls back before each request that changes something."""

import contextlib
import socket
import threading


class Tripwire:
    def __init__(self, port, listen_on=("127.0.0.1", 0)):
        self.target = ("127.0.0.1", port)
        self.listener = socket.create_server(listen_on)
        self.port = self.listener.getsockname()[1]
        self.on_change = lambda request_line: True  # False drops the request.
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.socket()
                if server.connect_ex(self.target) != 0:
                    client.close()
                    server.close()
                    continue
                for ends in [(client, server), (server, client)]:
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink):
        with source, contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                line = data.split(b"\r", 1)[0].decode("latin-1")
                is_change = line.startswith(("PUT /", "POST /", "DELETE /"))
                if is_change and not self.on_change(line):
                    break
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
