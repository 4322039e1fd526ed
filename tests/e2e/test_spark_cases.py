"""The answers recorded from Spark, for the functions that come from it."""

import pytest

from harness import ROOT

CASES_PER_QUERY = 60


def read_cases():
    """Each FROM clause, with the expression, type and value of each case under it."""
    groups = [("", [])]
    for line in (ROOT / "tests/spark-cases/cases.tsv").read_text().splitlines():
        if line.startswith("FROM "):
            groups.append((line, []))
        else:
            groups[-1][1].append(line.split("\t"))
    return groups


GROUPS = read_cases()
ANSWERED = [(source, [case for case in cases if case[1] != "error"]) for source, cases in GROUPS]
QUERIES = [
    (source, cases[first : first + CASES_PER_QUERY])
    for source, cases in ANSWERED
    for first in range(0, len(cases), CASES_PER_QUERY)
]


@pytest.mark.parametrize(("source", "cases"), QUERIES, ids=range(len(QUERIES)))
def test_gives_sparks_type_and_value(sql, source, cases):
    items = ", ".join(f"typeof({case[0]}), to_json(array({case[0]}))" for case in cases)
    row = sql(f"SELECT {items} {source}").removesuffix("\n").split("\t")
    answers = zip(cases, row[::2], row[1::2], strict=True)
    assert [(case, answer) for case, *answer in answers if case[1:] != answer] == []


def test_fails_where_spark_does(sql):
    failing = [case[0] for case in GROUPS[0][1] if case[1] == "error"]
    assert len(failing) > 15
    for expression in failing:
        assert "DuckDB" not in sql.error(f"SELECT {expression}"), expression
