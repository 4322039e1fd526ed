"""One long-lived Spark with Iceberg, in a process of its own, that serves any number of catalogs.

In its rows a struct and a map are dicts, and an instant is its wall-clock time in TIME_ZONE.
"""

import itertools
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from datetime import date, datetime
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, Self

from harness import ROOT
from harness.iceberg_readers import TIME_ZONE
from harness.java_server import maven_jars

CATALOG = "forage"


class SparkError(Exception):
    pass


class IcebergSpark:
    def __init__(self, folder: Path, cores: str = "1", memory: str = "1g") -> None:
        self._connection, theirs = Pipe()
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self.log = folder / "spark.log"
        jars = f"{maven_jars('iceberg-spark')}/*"
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, str(theirs.fileno()), folder, cores, memory, jars],
                cwd=folder,
                env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        theirs.close()

    def catalog(self, properties: dict[str, str]) -> "SparkCatalog":
        """A session whose current database is `default` of this Iceberg catalog."""
        number = next(self._numbers)
        self.call(open_session, number, properties)
        return SparkCatalog(self, number)

    def sql_catalog(self, database_file: Path, warehouse: Path) -> "SparkCatalog":
        uri = f"jdbc:sqlite:{database_file}?busy_timeout=30000"
        properties = {"type": "jdbc", "uri": uri, "warehouse": f"file://{warehouse}"}
        # Iceberg's look for its tables leaves a result open, which keeps all other writers out.
        return self.catalog(properties | {"jdbc.init-catalog-tables": "false"})

    def metastore(self, url: str) -> "SparkCatalog":
        return self.catalog({"type": "hive", "uri": url})

    def rest(self, url: str) -> "SparkCatalog":
        return self.catalog({"type": "rest", "uri": url})

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Runs a function of this module in Spark's process. Safe from any thread."""
        with self._lock:
            self._connection.send((function.__name__, arguments))
            try:
                error, result = self._connection.recv()
            except (EOFError, ConnectionError):
                raise RuntimeError(f"Spark ended: {self.log.read_text()[-4000:]}") from None
        if error:
            raise SparkError(error)
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        self._process.wait()


class SparkCatalog:
    def __init__(self, spark: IcebergSpark, number: int) -> None:
        self._spark = spark
        self._number = number

    def __call__(self, *statements: str) -> list[tuple[Any, ...]]:
        """Runs the statements, and returns the last one's rows."""
        rows: list[tuple[Any, ...]] = self._spark.call(run_sql, self._number, statements)
        return rows

    def python(self, code: str) -> Any:
        """For Iceberg's Java API. The code sees `spark`, `jvm`, `iceberg` (the package),
        `table(name)` and `array(type, items)`, and may set `result`."""
        return self._spark.call(run_python, self._number, code)


# The rest runs in Spark's process.
root_session: Any = None
sessions: dict[int, Any] = {}


def open_session(number: int, properties: dict[str, str]) -> None:
    session = sessions[number] = root_session.newSession()
    prefix = f"spark.sql.catalog.{CATALOG}"
    session.conf.set(prefix, "org.apache.iceberg.spark.SparkCatalog")
    defaults = {"cache-enabled": "false", "default-namespace": "default"}
    for name, value in (defaults | properties).items():
        session.conf.set(f"{prefix}.{name}", value)
    session.conf.set("spark.sql.defaultCatalog", CATALOG)


def activate(number: int) -> Any:
    session = sessions[number]
    session._jvm.SparkSession.setActiveSession(session._jsparkSession)
    return session


TIMES: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "timestamp_ntz": datetime.fromisoformat,
}


def with_text_times(kind: Any) -> Any:
    """Collecting times would pass them through Python's own zone rules."""
    from pyspark.sql import types

    match kind.typeName():
        case "array":
            return types.ArrayType(with_text_times(kind.elementType))
        case "map":
            return types.MapType(with_text_times(kind.keyType), with_text_times(kind.valueType))
        case "struct":
            fields = [types.StructField(f.name, with_text_times(f.dataType)) for f in kind]
            return types.StructType(fields)
    return types.StringType() if kind.typeName() in TIMES else kind


def restored(value: Any, kind: Any) -> Any:
    match None if value is None else kind.typeName():
        case "array":
            return [restored(item, kind.elementType) for item in value]
        case "map":
            return {
                restored(k, kind.keyType): restored(v, kind.valueType) for k, v in value.items()
            }
        case "struct":
            return {f.name: restored(v, f.dataType) for v, f in zip(value, kind, strict=True)}
        case "binary":
            return bytes(value)
        case name if name in TIMES:
            return TIMES[name](value)
    return value


def run_sql(number: int, statements: list[str]) -> list[tuple[Any, ...]]:
    session = activate(number)
    for statement in statements:
        frame = session.sql(statement)
    kinds = [field.dataType for field in frame.schema]
    if not kinds:
        return []
    frame = frame.toDF(*(f"c{i}" for i in range(len(kinds))))
    shown = frame.select([frame[i].cast(with_text_times(kind)) for i, kind in enumerate(kinds)])
    return [tuple(map(restored, row, kinds)) for row in shown.collect()]


def run_python(number: int, code: str) -> Any:
    session = activate(number)
    iceberg = session._jvm.org.apache.iceberg

    def table(name: str) -> Any:
        return iceberg.spark.Spark3Util.loadIcebergTable(session._jsparkSession, name)

    def array(kind: Any, items: list[Any]) -> Any:
        result = session.sparkContext._gateway.new_array(kind, len(items))
        for i, item in enumerate(items):
            result[i] = item
        return result

    names = {"spark": session, "jvm": session._jvm, "iceberg": iceberg}
    names |= {"table": table, "array": array}
    exec(code, names)
    return names.get("result")


def serve(descriptor: str, folder: str, cores: str, memory: str, jars: str) -> None:
    from harness.spark import start_spark

    global root_session
    extensions = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
    settings = {"spark.sql.extensions": extensions, "spark.sql.shuffle.partitions": cores}
    root_session = start_spark(Path(folder), TIME_ZONE, cores, memory, jars, settings=settings)
    connection = Connection(int(descriptor))
    while True:
        try:
            name, arguments = connection.recv()
        except EOFError:
            root_session.stop()
            return
        try:
            connection.send((None, globals()[name](*arguments)))
        except Exception as error:
            connection.send((f"{type(error).__name__}: {error}"[:4000], None))


if __name__ == "__main__":
    serve(*sys.argv[1:])
