"""A loopback TCP relay that can go silent, or drop its connection, partway through."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, server_port, after_bytes, drops):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.reached = threading.Event()
        threading.Thread(
            target=self.serve, args=(server_port, after_bytes, drops), daemon=True
        ).start()

    def serve(self, server_port, after_bytes, drops):
        self.client = self.listener.accept()[0]
        self.server = socket.create_connection(("127.0.0.1", server_port))
        threading.Thread(
            target=self.copy, args=(self.client, self.server, 1 << 40), daemon=True
        ).start()
        self.copy(self.server, self.client, after_bytes)
        self.reached.set()
        if drops:
            self.client.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def copy(source, target, limit):
        with contextlib.suppress(OSError):
            while limit > 0 and (data := source.recv(min(limit, 65536))):
                target.sendall(data)
                limit -= len(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for connection in (self.listener, self.client, self.server):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()
