"""A private HDFS: one NameNode, or two that share their edit log, and some DataNodes."""

import getpass
import json
import re
import shutil
import time
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Self

from harness.java_server import JavaServer, maven_jars, write_site_file
from harness.kdc import Kdc
from harness.mysql_server import free_port

SERVER = "org.apache.hadoop.hdfs.server"
BLOCK_REPORT = re.compile(r"Successfully sent block report|Sent \d+ blockreports")
OLD_JARS = ("hdfs-2.6", "hdfs-3.1")  # These need Java 8.
LOG_SETTINGS = """
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
log4j.logger.org.apache.hadoop=WARN
log4j.logger.datanode.webhdfs=WARN
log4j.logger.org.apache.hadoop.hdfs.server.datanode.DataNode=INFO
log4j.logger.org.apache.hadoop.hdfs.server.datanode.DataNode.clienttrace=WARN
"""


class HadoopDaemon(JavaServer):
    """`port` is its HTTP port. `jars` names a file of environments/."""

    def __init__(
        self, folder: Path, main_class: str, jars: str, java_options: tuple[str, ...] = ()
    ) -> None:
        java = "8" if jars in OLD_JARS else "17"
        super().__init__(folder, maven_jars(jars), java_options, java=java)
        self.main_class = main_class
        self.rpc_port = free_port()
        (self.conf / "log4j.properties").write_text(LOG_SETTINGS)
        for pages in ("hdfs", "datanode", "static"):  # Their pages are not in the jars.
            (self.conf / "webapps" / pages).mkdir(parents=True)

    def main(self) -> list[str]:
        return [self.main_class]

    def run(self, *main: str) -> None:
        if self.launch(list(main)).wait() != 0:
            raise RuntimeError(f"{main} failed: {self.log.read_text()[-4000:]}")


class HttpFs(HadoopDaemon):
    """The gateway that speaks WebHDFS's protocol on behalf of a whole cluster."""

    def __init__(self, folder: Path, properties: dict[str, str]) -> None:
        folders = {"home": folder, "config": folder / "conf", "log": folder, "temp": folder}
        options = tuple(f"-Dhttpfs.{name}.dir={path}" for name, path in folders.items())
        super().__init__(
            folder, "org.apache.hadoop.fs.http.server.HttpFSServerWebServer", "httpfs", options
        )
        own = {
            "httpfs.http.hostname": "127.0.0.1",
            "httpfs.http.port": str(self.port),
            "hadoop.tmp.dir": str(folder),
        }
        write_site_file(self.conf / "httpfs-site.xml", own)
        write_site_file(self.conf / "core-site.xml", properties)


class Hdfs:
    """`properties` are what its clients need, and `conf` is a HADOOP_CONF_DIR with them.

    Settings are Hadoop's defaults, but for addresses and a few waits, and for `changed`.
    """

    def __init__(
        self,
        folder: Path,
        *,
        jars: str = "hdfs",
        has_standby: bool = False,
        has_httpfs: bool = False,
        data_node_count: int = 1,
        kdc: Kdc | None = None,
        changed: dict[str, str] | None = None,
    ) -> None:
        options = kdc.java_options if kdc else ()
        self.name_nodes = [
            HadoopDaemon(folder / f"nn{i}", f"{SERVER}.namenode.NameNode", jars, options)
            for i in range(2 if has_standby else 1)
        ]
        self.data_nodes = [
            HadoopDaemon(folder / f"dn{i}", f"{SERVER}.datanode.DataNode", jars, options)
            for i in range(data_node_count)
        ]
        self.jars = jars
        self.data_node = self.data_nodes[0]
        self.daemons = [*self.name_nodes, *self.data_nodes]
        self.host = "localhost" if kdc else "127.0.0.1"
        self.properties = self._addresses(folder) | (self._security(kdc) if kdc else {})
        self.properties |= changed or {}
        self.conf = folder / "conf"
        self.conf.mkdir()
        write_site_file(self.conf / "core-site.xml", self.properties)
        for i, daemon in enumerate(self.daemons):
            own = {
                "hadoop.tmp.dir": str(daemon.folder / "data"),
                "dfs.ha.namenode.id": f"nn{i}",
                "dfs.datanode.address": f"127.0.0.1:{free_port()}",
                "dfs.datanode.ipc.address": f"127.0.0.1:{daemon.rpc_port}",
                "dfs.datanode.http.address": f"127.0.0.1:{daemon.port}",
                "dfs.datanode.https.address": f"127.0.0.1:{daemon.port}",
            }
            write_site_file(daemon.conf / "core-site.xml", self.properties | own)
            write_site_file(daemon.conf / "hdfs-site.xml", self.properties | own)
        # Those that forage is pointed at.
        self.fronts = self.name_nodes
        if has_httpfs:
            self.fronts = [HttpFs(folder / "httpfs", self.properties)]
            self.daemons += self.fronts
        self.port = self.fronts[0].port

    def _addresses(self, folder: Path) -> dict[str, str]:
        properties = {
            "fs.defaultFS": f"hdfs://{self.host}:{self.name_nodes[0].rpc_port}",
            "dfs.namenode.safemode.extension": "0",
            "dfs.heartbeat.interval": "1",
            "ipc.client.connect.retry.interval": "200",
            "hadoop.proxyuser." + getpass.getuser() + ".hosts": "*",
            "hadoop.proxyuser." + getpass.getuser() + ".groups": "*",
            "dfs.datanode.hostname": self.host,
        }
        has_standby = len(self.name_nodes) > 1
        for i, node in enumerate(self.name_nodes):
            suffix = f".pair.nn{i}" if has_standby else ""
            properties[f"dfs.namenode.rpc-address{suffix}"] = f"{self.host}:{node.rpc_port}"
            for scheme in ("http", "https"):  # dfs.http.policy picks one of them.
                properties[f"dfs.namenode.{scheme}-address{suffix}"] = f"{self.host}:{node.port}"
        if has_standby:
            (folder / "edits").mkdir()
            properties |= {
                "fs.defaultFS": "hdfs://pair",
                "dfs.nameservices": "pair",
                "dfs.ha.namenodes.pair": "nn0,nn1",
                "dfs.namenode.shared.edits.dir": f"file:{folder}/edits",
                "dfs.client.failover.proxy.provider.pair": f"{SERVER}.namenode.ha.ConfiguredFailoverProxyProvider",
            }
        return properties

    @staticmethod
    def _security(kdc: Kdc) -> dict[str, str]:
        keytab = str(kdc.keytab("hdfs/localhost", "HTTP/localhost"))
        return {
            "hadoop.security.authentication": "kerberos",
            "hadoop.security.auth_to_local": "DEFAULT",
            "dfs.block.access.token.enable": "true",
            "ignore.secure.ports.for.testing": "true",
            "dfs.permissions.enabled": "false",
            "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.kerberos.principal": f"HTTP/localhost@{kdc.realm}",
            "hadoop.http.authentication.kerberos.keytab": keytab,
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{kdc.realm}",
            "dfs.web.authentication.kerberos.keytab": keytab,
            **{
                f"dfs.{node}.kerberos.principal": f"hdfs/localhost@{kdc.realm}"
                for node in ("namenode", "datanode")
            },
            **{f"dfs.{node}.keytab.file": keytab for node in ("namenode", "datanode")},
        }

    def url(self, port: int | None = None) -> str:
        return "webhdfs://" + ",".join(f"{self.host}:{port or node.port}" for node in self.fronts)

    def ask(self, path: str, operation: str, method: str = "GET", user: str = "") -> bytes:
        """With no Kerberos, of the first NameNode."""
        node = self.name_nodes[0]
        query = f"op={operation}&user.name={user or getpass.getuser()}"
        path = urllib.parse.quote(path)
        if self.jars == "hdfs-3.1" and method == "GET":
            # This version decodes such a path twice, and its redirect does not allow for that.
            path = urllib.parse.quote(path)
            if operation == "OPEN":
                query += f"&namenoderpcaddress={self.host}:{node.rpc_port}"
                node = self.data_node
        request = urllib.request.Request(
            f"http://{self.host}:{node.port}/webhdfs/v1{path}?{query}", method=method
        )
        with urllib.request.urlopen(request) as reply:
            return bytes(reply.read())

    def files(self, folder: str) -> list[str]:
        """The paths of all the files and folders below it."""
        paths = []
        for entry in json.loads(self.ask(folder, "LISTSTATUS"))["FileStatuses"]["FileStatus"]:
            paths.append(f"{folder}/{entry['pathSuffix']}")
            paths += self.files(paths[-1]) if entry["type"] == "DIRECTORY" else []
        return paths

    def run_tool(self, name: str, *arguments: str) -> None:
        """One of Hadoop's own, such as ECAdmin."""
        self.name_nodes[0].run(f"org.apache.hadoop.hdfs.tools.{name}", *arguments)

    def activate(self, index: int) -> None:
        self.run_tool("DFSHAAdmin", "-transitionToActive", f"nn{index}", "--forceactive")

    def restart(self, daemon: HadoopDaemon) -> None:
        """Starts a daemon that was killed, and waits for the DataNode's report."""
        reports = self._block_reports()
        daemon.start()
        self._await_block_reports(reports + 1)

    def _block_reports(self) -> int:
        return sum(len(BLOCK_REPORT.findall(node.log.read_text())) for node in self.data_nodes)

    def _await_block_reports(self, count: int) -> None:
        deadline = time.monotonic() + 180
        while self._block_reports() < count:
            if time.monotonic() > deadline or self.data_node.process.poll() is not None:
                raise RuntimeError(
                    f"The DataNode did not join: {self.data_node.log.read_text()[-4000:]}"
                )
            time.sleep(0.1)

    def __enter__(self) -> Self:
        first = self.name_nodes[0]
        first.run(first.main_class, "-format", "-force")
        try:
            for standby in self.name_nodes[1:]:
                shutil.copytree(first.folder / "data", standby.folder / "data")
            for daemon in self.daemons:
                daemon.start()
            self._await_block_reports(len(self.name_nodes) * len(self.data_nodes))
            if len(self.name_nodes) > 1:
                self.activate(0)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for daemon in self.daemons:
            if hasattr(daemon, "process"):
                daemon.kill()
