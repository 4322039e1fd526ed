"""Rewrites the types and values in cases.tsv with Spark's answers. Run it in the test environment."""

import itertools
import sys
import tempfile
from pathlib import Path
from typing import Any

from pyspark.errors import PySparkException

FOLDER = Path(__file__).parent
sys.path.insert(0, str(FOLDER.parent.parent / "scripts"))

from harness.spark import start_spark  # noqa: E402


def answers(spark: Any, source: str, expressions: list[str]) -> list[str]:
    """Halves the list until each expression that fails is alone."""
    items = ", ".join(f"typeof({each}), to_json(array({each}))" for each in expressions)
    try:
        row = spark.sql(f"SELECT {items} FROM {source}").collect()[0]
        return [f"{row[i]}\t{row[i + 1]}" for i in range(0, len(row), 2)]
    except Exception as error:
        if len(expressions) == 1:
            cause = error.getErrorClass() if isinstance(error, PySparkException) else None
            return [f"error\t{cause or 'at run time'}"]
    half = len(expressions) // 2
    return answers(spark, source, expressions[:half]) + answers(spark, source, expressions[half:])


def record(spark: Any, lines: list[str]) -> list[str]:
    recorded = []
    source = "VALUES (1)"
    for is_source, group in itertools.groupby(lines, lambda line: line.startswith("FROM ")):
        if is_source:
            recorded += group
            source = recorded[-1].removeprefix("FROM ")
            continue
        expressions = [line.split("\t")[0] for line in group]
        for first in range(0, len(expressions), 8):
            some = expressions[first : first + 8]
            recorded += map("\t".join, zip(some, answers(spark, source, some), strict=True))
    return recorded


def main() -> None:
    settings = {
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        # Otherwise a time that only the lenient parser of Spark 2 reads is an error, not NULL.
        "spark.sql.legacy.timeParserPolicy": "CORRECTED",
        "spark.log.level": "OFF",
    }
    with tempfile.TemporaryDirectory() as scratch:
        spark = start_spark(Path(scratch), settings=settings)
        for path in map(Path, sys.argv[1:] or [FOLDER / "cases.tsv"]):
            path.write_text("\n".join(record(spark, path.read_text().splitlines())) + "\n")


if __name__ == "__main__":
    main()
