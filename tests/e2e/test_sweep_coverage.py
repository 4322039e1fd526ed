"""The benchmarks' sweep must time every function."""

import re

from harness import ROOT


def test_every_function_is_in_the_sweep(sql):
    areas = ROOT / "bench/sweep/areas"
    paths = [*areas.glob("functions.*"), *areas.glob("windows.*")]
    words = {word for path in paths for word in re.findall(r"\w+", path.read_text())}
    assert [name for name in sql.lines("SHOW FUNCTIONS") if name not in words] == []
