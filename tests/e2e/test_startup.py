"""What the program loads before it starts."""

import re
import subprocess

import pytest

from harness import environment


@pytest.mark.release_only
def test_only_the_bundled_libraries_are_loaded_and_few_symbols_are_sought(forage):
    report = forage.run("--version", env={"LD_DEBUG": "files,statistics"}).stderr
    loaded = re.findall(r"calling init: (.*)", report)
    assert any("lib/libarrow" in path for path in loaded)
    assert not [path for path in loaded if str(environment("build")) in path]
    assert not [path for path in loaded if re.search("azure|google_cloud|opentelemetry", path)]
    assert int(re.search(r"final number of relocations: (\d+)", report)[1]) < 20_000


@pytest.mark.release_only
def test_nothing_calls_the_parts_of_arrow_that_the_bundle_lacks(forage):
    (nm,) = environment("build").glob("bin/*-conda-linux-gnu-nm")
    imported = subprocess.check_output([nm, "-DCu", forage.program], text=True)
    assert "arrow::io::" in imported
    assert not re.findall(r"arrow::(?:fs|telemetry)::.*", imported)
    script = "create table t stored as parquet as select 1 as n; select n from t"
    assert forage.run("sql", "-e", script, env={"ARROW_TRACING_BACKEND": "ostream"}).stdout == "1\n"


def test_every_listed_command_starts_by_itself(forage):
    listed = forage.run("--help").stdout.split("SUBCOMMANDS:")[1]
    names = re.findall(r"^  (\w+) ", listed, re.MULTILINE)
    assert {"import", "runs", "shims"} <= set(names)
    for name in names:
        assert "there is no command" not in forage.run(name, "--help", code=None).stderr
