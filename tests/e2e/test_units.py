"""Runs the C++ unit tests, so that one report covers everything."""

import subprocess

import pytest
from conftest import PROGRAM

from harness import ROOT

FOLDERS = sorted(path.name for path in (ROOT / "tests/unit").iterdir() if path.name != "support")


@pytest.mark.parametrize("folder", FOLDERS)
def test_units(folder):
    subprocess.run([PROGRAM.parent / f"unit/{folder}_test", "--gtest_brief=1"], check=True)
