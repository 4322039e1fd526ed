"""What holds between any source and any target."""

import itertools
import re

import pytest
from connector_ends import (
    EDGE_ROWS,
    SOURCES,
    TARGETS,
    FileSource,
    MysqlSource,
    MysqlTarget,
    TableSource,
    TableTarget,
    command,
    plain_rows,
)

PAIRS = [
    (source, target)
    for source, target in itertools.product(SOURCES, TARGETS)
    if not (issubclass(source, TableSource) and issubclass(target, TableTarget))
]
WITH_CHECKPOINTS = [
    (source, target)
    for source, target in PAIRS
    if source.checkpoint_flags is not None and target.append_flags is not None
]


def over(pairs, quick=None):
    """Those that are not `quick` run only in make test-all."""
    cases = [
        pytest.param(
            pair,
            id=f"{pair[0].__name__}-{pair[1].__name__}",
            marks=() if quick is None or pair in quick else pytest.mark.slow,
        )
        for pair in pairs
    ]
    return pytest.mark.parametrize("ends", cases, indirect=True)


@pytest.fixture
def ends(request):
    return [kind(request) for kind in request.param]


def kill_at(forage, step, arguments):
    """Returns whether the command came as far as that change to the disk."""
    mark = forage.folder / "struck"
    mark.unlink(missing_ok=True)
    injection = {
        "LD_PRELOAD": str(forage.program.parent / "libfault_injector.so"),
        "FAULT": "kill",
        "FAULT_AT": str(step),
        "FAULT_MARK": str(mark),
    }
    result = forage.run(*arguments, code=None, env=injection)
    assert mark.exists() or result.returncode == 0, result.stderr
    return mark.exists()


def test_every_connector_is_under_contract(forage):
    arguments = forage.run("copy", "--help").stdout.split("OPTIONS:")[0]
    sources, targets = re.split(r"\n\s+target ", arguments)
    for text, kinds in ((sources, SOURCES), (targets, TARGETS)):
        assert set(re.findall(r"(\w+)://", text)) == {kind.scheme for kind in kinds} - {""}


@over(PAIRS)
def test_each_type_arrives_unchanged(forage, ends):
    source, target = ends
    source.add(EDGE_ROWS)
    assert forage.json(*command(source, target))["rows"] == len(EDGE_ROWS)
    assert target.rows() == EDGE_ROWS


@over(PAIRS)
def test_a_rerun_with_its_key_adds_nothing(forage, ends):
    source, target = ends
    source.add(plain_rows([1]))
    arguments = command(source, target, "--once", "day 1", *(target.append_flags or ()))
    forage.run(*arguments)
    source.add(plain_rows([2]))
    assert forage.json(*arguments) == {"rows": 0, "skipped": True}
    assert target.rows() == plain_rows([1])


@over(PAIRS, quick=[(source, MysqlTarget) for source in SOURCES])
def test_a_source_that_is_cut_off_changes_nothing(forage, ends):
    source, target = ends
    source.add(plain_rows(range(20_000)))
    source.cut_off()
    forage.run(*command(source, target), code=1)
    assert target.rows() == []
    assert forage.leftovers() == []


@over(WITH_CHECKPOINTS)
def test_a_checkpoint_brings_each_row_once(forage, ends):
    source, target = ends
    for ids in ([1, 2], [], [3]):
        if ids:
            source.add(plain_rows(ids))
        assert forage.json(*command(source, target, *source.checkpoint_flags))["rows"] == len(ids)
    assert target.rows() == plain_rows([1, 2, 3])


@pytest.mark.release_only
@over(WITH_CHECKPOINTS, quick=[(MysqlSource, MysqlTarget)])
def test_a_kill_at_any_step_neither_loses_nor_doubles_new_rows(forage, ends):
    source, target = ends
    arguments = command(source, target, *source.checkpoint_flags)
    source.add(plain_rows([0]))
    forage.run(*arguments)
    for step in itertools.count():
        source.add(plain_rows([step + 1]))
        was_killed = kill_at(forage, step, arguments)
        assert target.rows() in (plain_rows(range(step + 1)), plain_rows(range(step + 2))), step
        forage.run(*arguments)
        assert target.rows() == plain_rows(range(step + 2)), step
        if not was_killed:
            break
    assert step > 10


@pytest.mark.release_only
@over([(FileSource, target) for target in TARGETS], quick=[])
def test_a_kill_at_any_step_leaves_all_rows_or_none(forage, ends):
    source, target = ends
    flags = ("--mode", "overwrite") if target.append_flags is None else target.append_flags
    rows = []
    for step in itertools.count():
        source.rows = []
        added = plain_rows([2 * step, 2 * step + 1])
        source.add(added)
        old, rows = rows, added if target.append_flags is None else rows + added
        arguments = command(source, target, "--once", f"run {step}", *flags)
        was_killed = kill_at(forage, step, arguments)
        assert target.rows() in (old, rows), step
        forage.run(*arguments)
        assert target.rows() == rows, step
        if not was_killed:
            break
    assert step > 3
