"""A relay in front of real MySQL that answers as another server's source says that it does.

It stands in for servers that cannot be installed. It imitates only the differences listed here.
"""

import contextlib
import queue
import re
import socket
import threading

COM_QUERY = 3
COM_STMT_PREPARE = 22


class Refusal(Exception):
    """An error number and its message."""


class Session:
    """One connection to a plain MySQL."""

    # What SHOW VARIABLES lists besides MySQL's own, and which of those it lists, if not all.
    own_variables = {}
    shared_variables = None

    def __init__(self, run_unseen):
        self.run_unseen = run_unseen

    def answer(self, sql, is_prepared):
        """Returns the statement that MySQL gets, or raises a Refusal."""
        if sql.startswith("SHOW VARIABLES WHERE") and self.own_variables:
            return self.list_variables(sql.removeprefix("SHOW VARIABLES"))
        if sql.startswith("SET SESSION") and self.own_variables:
            kept = [each for each in assignments(sql) if each.split()[0] not in self.own_variables]
            return "SET SESSION " + ", ".join(kept)
        return sql

    def list_variables(self, where):
        rows = "SELECT * FROM performance_schema.session_variables"
        if self.shared_variables:
            rows += f" WHERE Variable_name IN {self.shared_variables}"
        for name, value in self.own_variables.items():
            rows += f" UNION ALL SELECT '{name}', '{value}'"
        return f"SELECT * FROM ({rows}) AS listed {where}"


def assignments(sql):
    return sql.removeprefix("SET SESSION ").split(", ")


def rejecting(text):
    """A server that refuses every statement with this text."""

    class Rejecting(Session):
        def answer(self, sql, is_prepared):
            if text in sql and not sql.startswith("SHOW VARIABLES"):
                raise Refusal(1235, "not allowed here")
            return sql

    return Rejecting


def running_first(statement, *unasked):
    """A server that is not known to differ, and runs statements of its own before this one."""

    class RunningFirst(Session):
        def answer(self, sql, is_prepared):
            for each in unasked if sql.startswith(statement) else ():
                self.run_unseen(each)
            return sql

    return RunningFirst


class Tidb(Session):
    """Version 7.5."""

    own_variables = {"tidb_txn_mode": "pessimistic", "tidb_batch_commit": "OFF"}

    def answer(self, sql, is_prepared):
        if "READ ONLY" in sql:
            raise Refusal(1235, "function READ ONLY has only noop implementation in tidb now")
        if "READ UNCOMMITTED" in sql:
            raise Refusal(8048, "The isolation level 'READ-UNCOMMITTED' is not supported")
        if sql.startswith("XA ") or "CHARSET(" in sql:
            raise Refusal(1064, "You have an error in your SQL syntax")
        if sql.startswith("LOAD DATA"):
            self.run_unseen("COMMIT")
        return "DO 0" if sql.startswith("LOCK TABLES") else super().answer(sql, is_prepared)


class Doris(Session):
    """Version 2.0. StarRocks before 3.2 differs from MySQL in the same ways."""

    own_variables = {"query_timeout": "300", "default_order_by_limit": "-1"}
    shared_variables = (
        "autocommit",
        "character_set_results",
        "max_execution_time",
        "net_write_timeout",
        "sql_mode",
        "sql_select_limit",
        "time_zone",
        "wait_timeout",
    )

    def answer(self, sql, is_prepared):
        if is_prepared:
            raise Refusal(1047, "Unsupported command(COM_STMT_PREPARE)")
        if re.search(r"_utf8mb4 X'| ESCAPE |18446744073709551615", sql):
            raise Refusal(1105, "Syntax error")
        if sql.startswith("SET SESSION"):
            for name, _, value in (each.partition(" = ") for each in assignments(sql)):
                if name not in (*self.own_variables, *self.shared_variables):
                    raise Refusal(1193, f"Unknown system variable '{name}'")
                if (name, value) == ("max_execution_time", "0"):
                    self.run_unseen("KILL CONNECTION_ID()")  # No query has any time left.
        return super().answer(sql, is_prepared)


class ProxySql(Session):
    """Version 2.7, with the writer in hostgroup 10 and a rule that sends each SELECT to 20."""

    is_locked = False

    def answer(self, sql, is_prepared):
        if sql.startswith("LOAD DATA LOCAL INFILE"):
            raise Refusal(1047, "Unsupported 'LOAD DATA LOCAL INFILE' command")
        if self.is_locked and sql.startswith("SELECT") and sql != "SELECT CONNECTION_ID()":
            if is_prepared:
                text = "Session trying to reach HG 20 while locked on HG 10 . Rejecting query: "
                raise Refusal(9005, text + sql[:250])
            text = "connection is locked to hostgroup 10 but trying to reach hostgroup 20"
            raise Refusal(9006, "ProxySQL Error: " + text)
        if re.match(r"/\* hostgroup=(?!10 )", sql):
            raise Refusal(9001, "Max connect timeout reached while reaching hostgroup")
        self.is_locked |= sql.startswith("SET") and "sql_buffer_result" in sql
        return sql


def packet(number, payload):
    return len(payload).to_bytes(3, "little") + bytes([number]) + payload


def packets(connection):
    with contextlib.suppress(OSError), connection.makefile("rb") as stream:
        while len(header := stream.read(4)) == 4:
            yield header[3], stream.read(int.from_bytes(header[:3], "little"))


class Imitation:
    """Listens on loopback, for connections without TLS."""

    def __init__(self, server_port, session_type):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.statements = []
        threading.Thread(target=self.serve, args=(server_port, session_type), daemon=True).start()

    def serve(self, server_port, session_type):
        with contextlib.suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", server_port))
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ends = (client, server, queue.Queue())
                threading.Thread(target=self.ask, args=(*ends, session_type), daemon=True).start()
                threading.Thread(target=self.reply, args=ends, daemon=True).start()

    def ask(self, client, server, unseen, session_type):
        def run_unseen(sql):
            unseen.put(sql)
            server.sendall(packet(0, bytes([COM_QUERY]) + sql.encode()))
            unseen.join()

        session = session_type(run_unseen)
        with server, contextlib.suppress(OSError):
            for number, payload in packets(client):
                if number == 0 and payload[0] in (COM_QUERY, COM_STMT_PREPARE):
                    sql = payload[1:].decode()
                    self.statements.append(sql)
                    try:
                        sql = session.answer(sql, payload[0] == COM_STMT_PREPARE)
                    except Refusal as refusal:
                        code, message = refusal.args
                        error = b"\xff" + code.to_bytes(2, "little") + b"#HY000" + message.encode()
                        client.sendall(packet(1, error))
                        continue
                    payload = payload[:1] + sql.encode()
                server.sendall(packet(number, payload))
            server.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def reply(client, server, unseen):
        with client, contextlib.suppress(OSError):
            for number, payload in packets(server):
                if unseen.empty():
                    client.sendall(packet(number, payload))
                else:
                    unseen.get()
                    unseen.task_done()
            client.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
