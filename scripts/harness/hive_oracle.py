"""One version of Hive's own SerDes, readers and writers, with no server."""

import subprocess
from pathlib import Path

from harness.java_server import LOG_SETTINGS, java_command, main_class, maven_jars


def _escaped(text: str) -> str:
    """As a file of Java's properties spells it."""
    return "".join(f"\\u{ord(c):04x}" if c <= " " or c in "\\:=" else c for c in text)


class HiveOracle:
    def __init__(self, folder: Path, version: str) -> None:
        self.conf = folder / "conf"
        self.conf.mkdir(parents=True)
        (self.conf / "log4j2.properties").write_text(LOG_SETTINGS)
        self.jars = maven_jars(f"hiveserver-{version}")
        source = Path(__file__).with_name("HiveOracle.java")
        self.main = main_class(source, self.conf, self.jars, java="8")

    def run(self, tables: list[dict[str, str]], zone: str) -> list[list[str]]:
        """Each table's lines of output, from one JVM. HiveOracle.java describes both."""
        jobs = [self.conf.parent / f"job{number}" for number in range(len(tables))]
        for job, table in zip(jobs, tables, strict=True):
            job.write_text("".join(f"{name}={_escaped(value)}\n" for name, value in table.items()))
        java = java_command(self.conf, self.jars, (f"-Duser.timezone={zone}",), java="8")
        with (self.conf.parent / "oracle.log").open("ab") as log:
            subprocess.run(
                [*java, self.main, *jobs], cwd=self.conf.parent, stdout=log, stderr=log, check=True
            )
        return [job.with_suffix(".out").read_text().splitlines() for job in jobs]
