"""Builds a jar of Hive functions, as their author would."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.java_server import java_home, spark_jars


def build_function_jar(source: Path, jar: Path) -> Path:
    """For Java 8, against Hive 2.3."""
    libraries = [*spark_jars().glob("hive-*.jar"), *spark_jars().glob("hadoop-client-api-*.jar")]
    compiler = [str(java_home("17") / "bin/javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none"]
    options = ["--release", "8", "-nowarn", "-encoding", "UTF-8"]
    with tempfile.TemporaryDirectory() as scratch:
        classes = Path(scratch, "classes")
        paths = ["-cp", ":".join(map(str, libraries)), "-d", str(classes)]
        subprocess.run([*compiler, *options, *paths, source], check=True)
        shutil.move(shutil.make_archive(str(classes), "zip", classes), jar)
    return jar
