"""A private Iceberg REST catalog: the project's own reference server, over SQLite."""

from pathlib import Path

from harness.java_server import JavaServer, java_command, maven_jars, spark_jars


class RestCatalog(JavaServer):
    def __init__(self, folder: Path) -> None:
        jars = maven_jars("iceberg-rest")
        super().__init__(folder, jars, ())
        # It binds to 127.0.0.1 itself.
        self._java = java_command(self.conf, jars, ())
        self.add_jars(spark_jars())
        self.url = f"http://127.0.0.1:{self.port}"
        self.warehouse = folder / "warehouse"

    def main(self) -> list[str]:
        source = Path(__file__).with_name("RestCatalog.java")
        database = self.folder / "catalog.db"
        return [str(source), str(self.port), str(database), f"file://{self.warehouse}"]
