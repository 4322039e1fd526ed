"""The lint check of src/'s layers, on small trees with one fault each."""

import subprocess
import sys

import pytest

from harness import ROOT

CMAKE = """
forage_folder(base fmt::fmt)
forage_folder(catalog forage_base)
forage_folder(net forage_base)
forage_folder(connectors/interface
              forage_catalog)
forage_connector(files)
forage_connector(pg forage_net)
forage_folder(connectors/registry ${connectors})
forage_folder(session forage_connectors_registry)
forage_folder(compat forage_session)
"""
CONNECTORS = {
    "connectors/files/a.h": "namespace forage::files {}",
    "connectors/pg/wal/a.h": "namespace forage::wal {}",
}


def check(root):
    command = [sys.executable, ROOT / "scripts/check_layers.py", root]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode != 0) == bool(result.stderr)
    return result.stderr.splitlines()


def check_tree(root, path, code, cmake=CMAKE):
    (root / "CMakeLists.txt").write_text(cmake)
    for name, text in {**CONNECTORS, path: f"// A first line.\n{code}\n"}.items():
        (root / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "src" / name).write_text(text)
    return check(root)


def test_the_project_keeps_its_layers():
    assert check(ROOT) == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("session/x.cc", '#include "base/a.h"\n#include "connectors/registry/a.h"'),
        ("connectors/registry/x.cc", '#include "connectors/pg/wal/a.h"\nwal::Open();'),
        ("connectors/pg/x.cc", '#include "net/a.h"\n#include "catalog/a.h"'),
        ("compat/sqoop/x.cc", '#include "connectors/pg/a.h"\nIsHBaseTable(wal::Find());'),
        ("session/x.cc", 'files.List();  // Not wal::Open(), nor HBase.\nSay("HBase, wal::x");'),
        ("session/x.cc", 'Run(R"(a " wal::b)", profiles::Find());'),
        ("base/x.cc", 'settings.hbase = Find("hbase");'),
    ],
)
def test_what_is_allowed(tmp_path, path, code):
    assert check_tree(tmp_path, path, code) == []


@pytest.mark.parametrize(
    ("path", "code", "fault"),
    [
        ("base/x.h", '#include "catalog/a.h"', "base does not link catalog"),
        ("net/x.h", "#include <catalog/a.h>", "net does not link catalog"),
        ("base/x.h", '#include "../catalog/a.h"', "from src/"),
        ("connectors/pg/x.cc", '#include "connectors/files/a.h"', "does not link connectors/files"),
        ("session/x.cc", '#include "connectors/pg/a.h"', "through connectors/registry"),
        ("session/x.cc", "Wait(1'000, '\"', wal::Open(), \"\", '1');", "wal::Open names"),
        ("session/x.cc", "using namespace files;", "connector's namespace"),
        ("session/x.cc", "namespace log = forage::wal;", "connector's namespace"),
        ("catalog/x.cc", "if (IsHBaseTable(table)) return;", "IsHBaseTable singles out"),
        ("session/x.cc", 'if (handler->name == "HBase") return;', "singles out HBase"),
        ("session/x.cc", 'serde.ends_with(".HBaseSerDe");', "singles out HBase"),
    ],
)
def test_what_is_refused(tmp_path, path, code, fault):
    [found] = check_tree(tmp_path, path, code)
    assert found.startswith(f"src/{path}:2: ") and fault in found


def test_a_folder_must_be_declared(tmp_path):
    assert check_tree(tmp_path, "new/x.cc", "") == [
        "src/new/x.cc: its folder is not in CMakeLists.txt"
    ]


def test_a_folder_links_only_those_above_it(tmp_path):
    cmake = CMAKE.replace("(net forage_base)", "(net forage_connectors_pg)")
    [found] = check_tree(tmp_path, "net/x.cc", "", cmake)
    assert "net links forage_connectors_pg" in found
