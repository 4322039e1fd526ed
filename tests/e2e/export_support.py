"""What the tests of exports share. PYTEST_DONT_REWRITE"""

import contextlib
import socket
import threading

import pytest

NUMBERS = "SELECT pos AS id FROM (SELECT posexplode(split(space({} - 1), ' ')) AS (pos, x)) t"


class Target:
    """A database, and a user who may change its rows and do nothing else."""

    def __init__(self, forage, db):
        self.forage = forage
        self.db = db
        self.sql = db.sql
        self.url = db.url
        self.grant("INSERT, UPDATE, DELETE")

    def grant(self, rights):
        self.sql(f"GRANT {rights} ON {self.db.name}.* TO {self.db.name}@'127.0.0.1'")

    def export(self, query, *flags, table="t"):
        return self.forage.json("export", "--query", query, self.url(table), *flags)

    def refuses(self, query, *flags, table="t", code=1):
        return self.forage.refuses("export", "--query", query, self.url(table), *flags, code=code)

    def rows(self, table="t"):
        return self.sql(f"SELECT * FROM {table} ORDER BY 1")

    def undone_attempts(self):
        """It grows when an export has to send rows again in a slower way."""
        return self.sql("SHOW GLOBAL STATUS LIKE 'Com_rollback_to_savepoint'")

    def tables(self):
        return [row[0] for row in self.sql("SHOW TABLES")]


@pytest.fixture
def target(forage, db):
    return Target(forage, db)


@pytest.fixture(params=["load", "insert"])
def either_path(request, mysql_server):
    """Runs the test with LOAD DATA LOCAL allowed, and without."""
    before = mysql_server.sql("SELECT @@local_infile")[0][0]
    mysql_server.sql("SET GLOBAL local_infile = %s", (int(request.param == "load"),))
    yield request.param
    mysql_server.sql("SET GLOBAL local_infile = %s", (before,))


def values(names, *rows):
    """HiveQL for literal rows, given as text."""
    return f"SELECT stack({len(rows)}, {', '.join(rows)}) AS ({names})"


class Tap:
    """A loopback relay for plain connections, whose two hooks see and may change what passes.

    A hook that returns None closes the connection.
    """

    def __init__(self, server_port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.to_server = self.to_client = lambda data: data
        threading.Thread(target=self.serve, args=(server_port,), daemon=True).start()

    def serve(self, server_port):
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", server_port))
                for ends in ((client, server, "to_server"), (server, client, "to_client")):
                    threading.Thread(target=self.copy, args=ends, daemon=True).start()

    def copy(self, source, target, hook):
        with source, contextlib.suppress(OSError):
            while (data := source.recv(1 << 16)) and (data := getattr(self, hook)(data)):
                target.sendall(data)
            source.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)

    def cut_at(self, statement, reaches_server, stays_down=False):
        """Once, loses the statement or else its reply. If it stays down, it does until mend()."""

        def lose_reply(_):
            if not stays_down:
                self.mend()

        def watch(data):
            if not data[5:].startswith(statement):
                return data
            self.to_server = lambda data: data
            if reaches_server or stays_down:
                self.to_client = lose_reply
            return data if reaches_server else None

        self.to_server = watch

    def mend(self):
        self.to_client = lambda data: data


@pytest.fixture
def tap(mysql_server):
    relay = Tap(mysql_server.port)
    yield relay
    relay.listener.shutdown(socket.SHUT_RDWR)
    relay.listener.close()
