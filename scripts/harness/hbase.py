"""A private HBase, with its master, a region server and ZooKeeper in one process, and HBase's
own Java client as an oracle."""

import json
import shlex
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from harness.java_server import JavaServer, java_command, maven_jars, write_site_file
from harness.mysql_server import free_port

JAVA_OPTIONS = (
    "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
    "--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED",
    "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED",
)
LOG_SETTINGS = """
log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
log4j.logger.org.apache.hadoop.hbase.master.HMaster=INFO
"""
SERVER_PROPERTIES = {
    "hbase.master.hostname": "localhost",
    "hbase.unsafe.regionserver.hostname": "localhost",
    "hbase.master.ipc.address": "127.0.0.1",
    "hbase.regionserver.ipc.address": "127.0.0.1",
    "hbase.master.info.port": "-1",
    "hbase.regionserver.info.port": "-1",
    "hbase.unsafe.stream.capability.enforce": "false",
    "hbase.wal.provider": "filesystem",
    # These make it start, and create tables, quickly.
    "hbase.master.wait.on.regionservers.mintostart": "1",
    "hbase.master.wait.on.regionservers.maxtostart": "1",
    "hbase.procedure.remote.dispatcher.delay.msec": "5",
    "hbase.regionserver.msginterval": "500",
    "hbase.client.pause": "20",
    "zookeeper.session.timeout.localHBaseCluster": "120000",  # Outlives a busy machine's stalls.
    "hbase.zookeeper.property.tickTime": "6000",
    "hbase.zookeeper.property.maxSessionTimeout": "120000",
}


def jars() -> Path:
    return maven_jars("hbase")


class Cell(NamedTuple):
    row: bytes
    column: bytes  # b"family:qualifier"
    timestamp: int
    value: bytes


def _text(value: str | bytes) -> str:
    """Bytes travel as the characters 0 to 255."""
    return (value.encode() if isinstance(value, str) else value).decode("latin-1")


def _cells(answer: list[list[Any]]) -> list[Cell]:
    return [
        Cell(row.encode("latin-1"), column.encode("latin-1"), stamp, value.encode("latin-1"))
        for row, column, stamp, value in answer
    ]


class Oracle:
    """One JVM, for the HBase that the folder `conf` describes. It takes str or bytes, and gives
    bytes."""

    def __init__(self, conf: Path, java_options: tuple[str, ...] = ()) -> None:
        self.process = subprocess.Popen(
            [
                *java_command(conf, jars(), JAVA_OPTIONS + java_options),
                Path(__file__).with_name("HbaseOracle.java"),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="utf-8",
        )

    def ask(self, verb: str, table: str = "", **arguments: Any) -> Any:
        assert self.process.stdin is not None and self.process.stdout is not None
        print(json.dumps({"verb": verb, "table": table} | arguments), file=self.process.stdin)
        self.process.stdin.flush()
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply.get("answer")

    def tables(self) -> list[str]:
        return list(self.ask("tables"))

    def create(
        self,
        table: str,
        families: Iterable[str] = ("f",),
        splits: Sequence[str | bytes] = (),
        **attributes: str,
    ) -> None:
        """Creates the namespace too. Attributes are each family's, as COMPRESSION="GZ"."""
        keys = [_text(key) for key in splits]
        self.ask("create", table, families=list(families), splits=keys, attributes=attributes)

    def describe(self, table: str) -> dict[str, dict[str, str]]:
        """Each family's attributes."""
        return dict(self.ask("describe", table))

    def regions(self, table: str) -> list[bytes]:
        """Their start keys, of which the first is empty."""
        return [key.encode("latin-1") for key in self.ask("regions", table)]

    def put(self, table: str, cells: Iterable[Sequence[str | bytes]]) -> None:
        """Each is (row, "family:qualifier", value)."""
        self.ask("put", table, cells=[[_text(part) for part in cell] for cell in cells])

    def scan(self, table: str, versions: int = 1) -> list[Cell]:
        return _cells(self.ask("scan", table, versions=versions))

    def rows(self, table: str) -> dict[bytes, dict[bytes, bytes]]:
        rows: dict[bytes, dict[bytes, bytes]] = {}
        for cell in self.scan(table):
            rows.setdefault(cell.row, {})[cell.column] = cell.value
        return rows

    def get(self, table: str, row: str | bytes) -> dict[bytes, bytes]:
        return {cell.column: cell.value for cell in _cells(self.ask("get", table, row=_text(row)))}

    def count(self, table: str) -> list[int]:
        """The rows of each region."""
        return list(self.ask("count", table))

    def split(self, table: str, key: str | bytes) -> None:
        self.ask("split", table, row=_text(key))

    def reopen(self, table: str) -> None:
        """Closes and opens each region, as a move does."""
        self.ask("reopen", table)

    def compact(self, table: str) -> None:
        """Flushes, and returns once a major compaction has rewritten every file."""
        self.ask("compact", table)

    def bulk_load(self, table: str, folder: Path) -> None:
        """HBase's own completebulkload."""
        self.ask("bulk_load", table, folder=folder.as_uri())

    def disable(self, table: str) -> None:
        self.ask("disable", table)

    def enable(self, table: str) -> None:
        self.ask("enable", table)

    def drop(self, table: str) -> None:
        self.ask("drop", table)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.kill()


class Hbase(JavaServer):
    """`port` is its master's, `conf` is an HBASE_CONF_DIR, and `folder` an HBASE_HOME."""

    def __init__(
        self,
        folder: Path,
        properties: dict[str, str] | None = None,
        java_options: tuple[str, ...] = (),
    ) -> None:
        super().__init__(folder, jars(), JAVA_OPTIONS + java_options)
        self.zookeeper_port = free_port()
        self.region_server_port = free_port()
        self.url = f"hbase://127.0.0.1:{self.port}"
        self.properties = SERVER_PROPERTIES | {
            "hbase.rootdir": f"file:{folder}/root",
            "hbase.tmp.dir": f"{folder}/tmp",
            "hbase.master.port": str(self.port),
            "hbase.regionserver.port": str(self.region_server_port),
            "hbase.zookeeper.quorum": "127.0.0.1",
            "hbase.zookeeper.property.clientPort": str(self.zookeeper_port),
            **(properties or {}),
        }
        for name in ("hbase-site.xml", "core-site.xml"):
            write_site_file(self.conf / name, self.properties)
        (self.conf / "log4j.properties").write_text(LOG_SETTINGS)
        self._write_launcher(java_command(self.conf, jars(), JAVA_OPTIONS + java_options))

    def _write_launcher(self, java: list[str]) -> None:
        """The jars come without bin/hbase. Like that, this runs a class or completebulkload."""
        launcher = self.folder / "bin/hbase"
        launcher.parent.mkdir(exist_ok=True)
        launcher.write_text(
            '#!/bin/sh\nclass=$1\nshift\n[ "$class" != completebulkload ] ||\n'
            "  class=org.apache.hadoop.hbase.tool.BulkLoadHFilesTool\n"
            f'exec {shlex.join(java)} "$class" "$@"\n'
        )
        launcher.chmod(0o755)

    def main(self) -> list[str]:
        return ["org.apache.hadoop.hbase.master.HMaster", "start"]

    def start(self) -> None:
        starts = self._starts()
        super().start()
        deadline = time.monotonic() + 600
        while self._starts() == starts:
            if time.monotonic() > deadline or self.process.poll() is not None:
                self.kill()
                raise RuntimeError(f"HBase did not start: {self.log.read_text()[-4000:]}")
            time.sleep(0.1)

    def _starts(self) -> int:
        log = self.log.read_text(errors="replace") if self.log.exists() else ""
        return log.count("Master has completed initialization")
