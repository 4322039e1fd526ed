"""The cases recorded from Apache Hive, each checked by tests/hive-cases/run's own rules."""

import runpy

import pytest
from conftest import PROGRAM

from harness import ROOT

CASES = ROOT / "tests/hive-cases"
CHECKS = list(runpy.run_path(str(CASES / "run"))["checks"](PROGRAM, CASES))


@pytest.mark.parametrize("check", [pytest.param(check, id=name) for name, check in CHECKS])
def test_gives_hives_answer(check):
    assert check() == ""
