"""A private Spark Thrift Server."""

from pathlib import Path

from harness.java_server import JavaServer, spark_jars, write_site_file


class SparkThriftServer(JavaServer):
    """`properties` are Spark's, Hadoop's and Hive's."""

    def __init__(
        self,
        folder: Path,
        metastore_url: str,
        properties: dict[str, str] | None = None,
        java_options: tuple[str, ...] = (),
    ) -> None:
        settings = {
            "spark.master": "local[1]",
            "spark.ui.enabled": "false",
            "spark.local.dir": str(folder),
            "spark.sql.shuffle.partitions": "1",
            "hive.metastore.uris": metastore_url,
            "hive.exec.scratchdir": f"file:{folder}/scratch",
            "hive.exec.dynamic.partition.mode": "nonstrict",
            "hive.server2.thrift.bind.host": "127.0.0.1",
        } | (properties or {})
        of_spark = {name: value for name, value in settings.items() if name.startswith("spark.")}
        options = tuple(f"-D{name}={value}" for name, value in of_spark.items())
        super().__init__(folder, spark_jars(), options + java_options)
        self.url = f"hive2://127.0.0.1:{self.port}"
        others = {name: value for name, value in settings.items() if name not in of_spark}
        write_site_file(
            self.conf / "hive-site.xml", others | {"hive.server2.thrift.port": str(self.port)}
        )
        write_site_file(self.conf / "core-site.xml", others)

    def main(self) -> list[str]:
        return ["org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"]
