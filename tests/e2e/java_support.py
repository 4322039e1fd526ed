"""`forage sql` with a Java, Hive's jars and the functions of Functions.java."""

import re
from pathlib import Path

import pytest

from harness.function_jar import build_function_jar
from harness.java_server import java_home, maven_jars, spark_jars

HIVES_OWN = "org.apache.hadoop.hive.ql.udf.generic."
CLASSES = {
    re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower(): f"Functions${name}"
    for name in re.findall(
        r"public static class (\w+) extends", Path(__file__).with_name("Functions.java").read_text()
    )
} | {"java_sum": HIVES_OWN + "GenericUDAFSum", "java_avg": HIVES_OWN + "GenericUDAFAverage"}
CLASSES |= {"java_count": HIVES_OWN + "GenericUDAFCount", "java_map": HIVES_OWN + "GenericUDFMap"}
CLASSES |= {"java_set": HIVES_OWN + "GenericUDAFCollectSet"}


@pytest.fixture(scope="session")
def jar(tmp_path_factory):
    folder = tmp_path_factory.mktemp("functions")
    return build_function_jar(Path(__file__).with_name("Functions.java"), folder / "functions.jar")


def with_java(sql, java="17", hive="2.3"):
    jars = spark_jars().parent if hive == "2.3" else maven_jars(f"hiveserver-{hive}")
    sql.forage.env |= {"JAVA_HOME": str(java_home(java)), "HIVE_HOME": str(jars)}
    sql.forage.env |= {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}  # It starts sooner.
    return sql


def declaring(jar, script):
    """The script, after a temporary function for each of CLASSES that it calls."""
    called = [name for name in CLASSES if re.search(rf"\b{name}\(", script)]
    created = "".join(f"CREATE TEMPORARY FUNCTION {name} AS '{CLASSES[name]}';" for name in called)
    return f"ADD JAR {jar};{created}\n{script}"


def failures(sql, script):
    """The output and the messages of a script that goes on after each error."""
    result = sql.command("-S", "-e", "SET hive.cli.errors.ignore=true;" + script)
    return result.stdout.splitlines(), result.stderr
