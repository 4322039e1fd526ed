"""A private Hive Metastore, on Derby or on MySQL."""

import subprocess
import tarfile
from pathlib import Path

from harness.java_server import JavaServer, maven_jars, spark_jars, write_site_file
from harness.mysql_server import MysqlServer


def metastore_jars(version: str) -> Path:
    if version == "2.3":
        return spark_jars()
    # Before Hive 3, the Metastore does not come apart from the rest.
    return maven_jars(f"metastore-{version}" if version >= "3" else f"hiveserver-{version}")


def schema_script(jars: str, kind: str) -> str:
    """From the archive of a Metastore's release, which is among these jars."""
    with tarfile.open(next(maven_jars(jars).glob("*.tar.gz"))) as archive:
        entry = next(entry for entry in archive if entry.name.endswith(f"schema-{kind}.sql"))
        script = archive.extractfile(entry)
        assert script is not None
        return script.read().decode()


class Metastore(JavaServer):
    """`properties` are Hadoop's and Hive's, and `warehouse` is a URI. Locks need tables that a
    Metastore does not make by itself, so they come only with `has_locks`, from 2.3 on."""

    def __init__(
        self,
        folder: Path,
        version: str = "2.3",
        properties: dict[str, str] | None = None,
        warehouse: str | None = None,
        java_options: tuple[str, ...] = (),
        has_locks: bool = False,
    ) -> None:
        # Derby parses the long INSERTs of Hive 4 by recursion.
        options = ("-Xss16m", *java_options)
        java = "8" if version < "2.3" else "17"
        super().__init__(folder, metastore_jars(version), options, java=java)
        self.version = version
        self.url = f"thrift://127.0.0.1:{self.port}"
        self.warehouse = warehouse or f"file:{folder}/warehouse"
        settings = {
            "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/derby;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": self.warehouse,
        }
        if version >= "3":  # The defaults need the whole of Hive.
            package = "org.apache.hadoop.hive.metastore"
            settings["metastore.expression.proxy"] = f"{package}.DefaultPartitionExpressionProxy"
            settings["metastore.task.threads.always"] = f"{package}.events.EventCleanerTask"
        write_site_file(self.conf / "hive-site.xml", settings | (properties or {}))
        write_site_file(self.conf / "core-site.xml", properties or {})
        if has_locks:
            tool = [*self._java[:-1], str(Path(__file__).with_name("LockTables.java")), version]
            if version >= "4":
                script = folder / "schema.sql"
                script.write_text(schema_script("metastore-4.0-schema", "4.0.0.derby"))
                tool.append(str(script))
            subprocess.run(tool, cwd=folder, check=True)

    def main(self) -> list[str]:
        return ["org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", str(self.port)]


def metastore_on_mysql(folder: Path, mysql: MysqlServer, database: str, encoding: str) -> Metastore:
    """Hive 3.1's, in a new database that its own script fills. `encoding` is the connection's."""
    mysql.sql(f"CREATE DATABASE {database} DEFAULT CHARSET latin1; USE {database}")
    mysql.sql(schema_script("metastore-mysql", "3.1.0.mysql"))
    mysql.sql(
        f"""CREATE USER {database}@'127.0.0.1' IDENTIFIED BY 'hive';
            GRANT ALL ON {database}.* TO {database}@'127.0.0.1'"""
    )
    url = f"jdbc:mysql://127.0.0.1:{mysql.port}/{database}?characterEncoding={encoding}"
    properties = {
        "javax.jdo.option.ConnectionURL": url,
        "javax.jdo.option.ConnectionDriverName": "com.mysql.cj.jdbc.Driver",
        "javax.jdo.option.ConnectionUserName": database,
        "javax.jdo.option.ConnectionPassword": "hive",
        "datanucleus.schema.autoCreateAll": "false",
        "hive.metastore.schema.verification": "true",
    }
    server = Metastore(folder, "3.1", properties)
    server.add_jars(maven_jars("metastore-mysql"))
    return server
