"""Hive's own HiveServer2, with the Metastore and the ZooKeeper of the same release."""

import subprocess
from pathlib import Path

from harness.java_server import JavaServer, main_class, maven_jars, write_site_file
from harness.kdc import Kdc

KERBEROS_LOGIN = """Server {{
  com.sun.security.auth.module.Krb5LoginModule required
  useKeyTab=true storeKey=true keyTab="{}" principal="{}";
}};
"""


class HiveProcess(JavaServer):
    def __init__(self, folder: Path, version: str, java_options: tuple[str, ...] = ()) -> None:
        # Derby parses the long INSERTs of Hive 4 by recursion.
        options = ("-Xss16m", f"-Dhive.log.dir={folder}", *java_options)
        super().__init__(folder, maven_jars(f"hiveserver-{version}"), options, java="8")
        self.version = version

    def run_program(self, source: Path, *arguments: str) -> None:
        """Runs a Java program with this server's jars and settings."""
        main = main_class(source, self.conf, maven_jars(f"hiveserver-{self.version}"), java="8")
        subprocess.run([*self._java[:-1], main, *arguments], cwd=self.folder, check=True)


class HiveMetastore(HiveProcess):
    """Unlike a standalone Metastore, it can evaluate HiveServer2's filters on partitions."""

    def __init__(self, folder: Path, version: str, properties: dict[str, str] | None = None):
        super().__init__(folder, version)
        self.url = f"thrift://127.0.0.1:{self.port}"
        settings = {
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/derby;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": f"file:{folder}/warehouse",
            "hive.metastore.event.db.notification.api.auth": "false",
        }
        write_site_file(self.conf / "hive-site.xml", settings | (properties or {}))

    def make_transaction_tables(self) -> None:
        """For Hive 3, before it starts."""
        self.run_program(Path(__file__).with_name("LockTables.java"), self.version)

    def main(self) -> list[str]:
        return ["org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", str(self.port)]


class HiveServer(HiveProcess):
    """Runs MapReduce in its own process. `properties` are Hadoop's and Hive's."""

    def __init__(
        self,
        folder: Path,
        metastore: HiveMetastore,
        properties: dict[str, str] | None = None,
        java_options: tuple[str, ...] = (),
    ) -> None:
        super().__init__(folder, metastore.version, java_options)
        self.url = f"hive2://127.0.0.1:{self.port}"
        settings = {
            "hive.metastore.uris": metastore.url,
            "hive.metastore.warehouse.dir": f"file:{metastore.folder}/warehouse",
            "hive.exec.scratchdir": f"file:{folder}/scratch",
            "hadoop.tmp.dir": str(folder / "hadoop"),
            "mapreduce.jobtracker.staging.root.dir": str(folder / "staging"),
            "hive.query.results.cache.directory": f"file:{folder}/results",
            # There is no `hadoop` command to start a child with.
            "hive.exec.submit.local.task.via.child": "false",
            "hive.server2.webui.port": "0",
            "hive.server2.thrift.bind.host": "localhost",
            "hive.server2.thrift.port": str(self.port),
            "hive.server2.thrift.http.port": str(self.port),
        } | (properties or {})
        write_site_file(self.conf / "hive-site.xml", settings)
        write_site_file(self.conf / "core-site.xml", properties or {})

    def main(self) -> list[str]:
        return ["org.apache.hive.service.server.HiveServer2"]


class ZooKeeper(HiveProcess):
    """With a `kdc`, it takes the Kerberos logins that a secured HiveServer2 insists on."""

    def __init__(self, folder: Path, version: str, kdc: Kdc | None = None) -> None:
        options = ["-Dzookeeper.forceSync=no", "-Dzookeeper.admin.enableServer=false"]
        if kdc:
            login = kdc.folder / "zookeeper.jaas"
            principal = "zookeeper/localhost"
            login.write_text(KERBEROS_LOGIN.format(kdc.keytab(principal), principal))
            provider = "org.apache.zookeeper.server.auth.SASLAuthenticationProvider"
            options += (
                *kdc.java_options,
                f"-Djava.security.auth.login.config={login}",
                f"-Dzookeeper.authProvider.1={provider}",
            )
        super().__init__(folder, version, tuple(options))
        self.address = f"localhost:{self.port}"

    def main(self) -> list[str]:
        return ["org.apache.zookeeper.server.ZooKeeperServerMain", str(self.port), str(self.folder)]
