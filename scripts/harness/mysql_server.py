"""A private MySQL, MariaDB, Galera or OceanBase server."""

import socket
import subprocess
import time
from pathlib import Path
from typing import Any, Self

import pymysql

from harness import ROOT


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class MysqlServer:
    def __init__(self, folder: Path, version: str = "8.4", *options: str) -> None:
        self.folder = folder
        self.version = version
        self.port = free_port()
        self.socket = folder / "mysql.sock"
        self._process = subprocess.Popen(
            [str(ROOT / "scripts/mysql-server"), version, str(folder)]
            + ["--skip-networking=0", f"--port={self.port}", *options]
        )

    def __enter__(self) -> Self:
        while self._process.poll() is None:
            try:
                self.connection = self.connect()
                return self
            except pymysql.OperationalError:
                time.sleep(0.1)
        log = self.folder / "error.log"
        raise RuntimeError(f"MySQL did not start: {log.read_text() if log.exists() else ''}")

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def restart(self) -> None:
        """After kill(), with the same files and port."""
        self._process = subprocess.Popen(self._process.args)
        self.__enter__()

    def connect(self, *, over_tls: bool = False) -> Any:
        """Through the socket, or as forage does by default."""
        route: dict[str, Any] = (
            {"host": "127.0.0.1", "port": self.port, "ssl": {"verify_mode": False}}
            if over_tls
            else {"unix_socket": str(self.socket)}
        )
        return pymysql.connect(
            **route,
            user="root",
            autocommit=True,
            local_infile=True,
            charset="utf8mb4",
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
            max_allowed_packet=1 << 30,
        )

    def sql(self, statements: str, parameters: Any = None) -> list[tuple[Any, ...]]:
        """Runs statements as root, and returns the last one's rows."""
        with self.connection.cursor() as cursor:
            cursor.execute(statements, parameters)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    def fill_sessions(self, database: str, rows: int, days: int) -> None:
        """Creates `database`.t_swmx_sl, the demo's table."""
        self.sql(f"CREATE DATABASE IF NOT EXISTS {database}; USE {database}")
        self.sql(f"SET @rows = {rows}, @days = {days}")
        self.sql((ROOT / "examples/demo/sessions.sql").read_text())


class GaleraNode(MysqlServer):
    """A MariaDB Galera cluster of one node."""

    def __init__(self, folder: Path) -> None:
        subprocess.run([ROOT / "scripts/debian-package", "galera-4"], check=True)
        super().__init__(
            folder,
            "mariadb",
            "--skip-name-resolve",
            "--binlog-format=ROW",
            "--innodb-autoinc-lock-mode=2",
            "--wsrep-on",
            "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
            "--wsrep-cluster-address=gcomm://",
            "--wsrep-node-address=127.0.0.1",
            f"--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{free_port()}",
        )


class OceanBaseServer(MysqlServer):
    """It has a socket, and no port."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.version = "oceanbase"
        self.socket = folder / "run/sql.sock"
        self._process = subprocess.Popen([ROOT / "scripts/oceanbase-server", folder])

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
