"""What the Java servers that tests start have in common."""

import importlib.util
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Self
from xml.sax.saxutils import escape

from harness import ROOT, environment
from harness.mysql_server import free_port

JAVA_HOME = Path(sys.prefix) / "lib/jvm"
OPENED_PACKAGES = (
    "java.io java.lang java.lang.invoke java.lang.reflect java.net java.nio java.util "
    "java.util.concurrent java.util.concurrent.atomic java.util.regex sun.nio.ch sun.nio.cs "
    "sun.security.action sun.util.calendar"
)
LOG_SETTINGS = """
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %p %c{1}: %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


def spark_jars() -> Path:
    package = importlib.util.find_spec("pyspark")
    assert package is not None and package.origin is not None
    return Path(package.origin).parent / "jars"


def maven_jars(name: str) -> Path:
    """The folder of the dependencies in environments/`name`.pom.xml, fetched on first use."""
    return Path(subprocess.check_output([ROOT / "scripts/jars", name], text=True).strip())


def write_site_file(file: Path, properties: dict[str, str]) -> None:
    entries = "".join(
        f"<property><name>{name}</name><value>{escape(value)}</value></property>\n"
        for name, value in properties.items()
    )
    file.write_text(f"<configuration>\n{entries}</configuration>\n")


def java_home(java: str) -> Path:
    """Java 17 is part of the tests' own environment, and Java 8 has one to itself."""
    return JAVA_HOME if java == "17" else environment(f"java-{java}")


def java_command(
    conf: Path, jars: Path, java_options: tuple[str, ...], *, java: str = "17"
) -> list[str]:
    """Up to the main class. Scratch files lie beside `conf`."""
    opened = [f"java.base/{name}" for name in OPENED_PACKAGES.split()]
    opened.append("java.security.jgss/sun.security.krb5")
    return [
        str(java_home(java) / "bin/java"),
        *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto", "-Xmx1g"),
        *(f"--add-opens={name}=ALL-UNNAMED" for name in opened if java != "8"),
        "-Djava.net.preferIPv4Stack=true",
        "-Dfile.encoding=UTF-8",
        "-Duser.timezone=UTC",
        "-Dderby.system.durability=test",
        f"-Djava.io.tmpdir={conf.parent}",
        f"-Dlog4j.configurationFile={conf}/log4j2.properties",
        *java_options,
        *("-cp", f"{conf}:{jars}/*"),
    ]


def main_class(source: Path, conf: Path, jars: Path, *, java: str = "17") -> str:
    """What follows `java_command` to run `source`. Java 8 needs it compiled, into `conf`."""
    if java != "8":
        return str(source)
    compiler = [str(java_home(java) / "bin/javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none"]
    options = ["-nowarn", "-encoding", "UTF-8", "-cp", f"{jars}/*", "-d", str(conf)]
    subprocess.run([*compiler, *options, source], check=True)
    return source.stem


class JavaServer:
    """Listens on 127.0.0.1 only. Its files and its log lie in `folder`."""

    def __init__(
        self, folder: Path, jars: Path, java_options: tuple[str, ...], *, java: str = "17"
    ) -> None:
        self.folder = folder
        self.port = free_port()
        self.log = folder / "server.log"
        self.conf = folder / "conf"
        self.conf.mkdir(parents=True, exist_ok=True)
        (self.conf / "log4j2.properties").write_text(LOG_SETTINGS)
        loopback = main_class(Path(__file__).with_name("Loopback.java"), self.conf, jars, java=java)
        self._java = [*java_command(self.conf, jars, java_options, java=java), loopback]

    def add_jars(self, folder: Path) -> None:
        self._java[self._java.index("-cp") + 1] += f":{folder}/*"

    def main(self) -> list[str]:
        """The main class and its arguments."""
        raise NotImplementedError

    def launch(self, main: list[str]) -> "subprocess.Popen[bytes]":
        with self.log.open("ab") as log:
            return subprocess.Popen(
                self._java + main,
                cwd=self.folder,
                env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "LC_ALL": "C.UTF-8"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self) -> None:
        """Also after kill(): on the same port, with the same data."""
        self.process = self.launch(self.main())
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.1)
        raise RuntimeError(f"{type(self).__name__} did not start: {self.log.read_text()[-4000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
