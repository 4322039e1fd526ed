"""Checks that the folders of src/ keep to their layers, which CMakeLists.txt states.

A folder may include its own headers and those of the folders that it links, directly or not.
Outside connectors/ and compat/, nothing may name a connector's namespace or ask whether a table is
HBase's.

    python scripts/check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MAY_KNOW_CONNECTORS = ("connectors/", "compat/")
REGISTRY = "connectors/registry"

DECLARATION = re.compile(r"^forage_(folder|connector)\(([^\s)]+)([^)]*)\)", re.MULTILINE)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(?:"([^"]+)"|<([^>]+)>)', re.MULTILINE)
TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
      | (?P<text>R"(?P<mark>\w*)\(.*?\)(?P=mark)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')
      | (?P<number>\d[\w']*)
      | (?P<name>\w+(?:::\w+)*)""",
    re.DOTALL | re.VERBOSE,
)
# Messages may mention HBase. These texts would serve only to recognise one of its tables.
HBASE_MARK = re.compile(r'^"hbase"$|HBaseSerDe|HBaseStorageHandler|^"hbase\.', re.IGNORECASE)


@dataclass
class Layers:
    # For each folder, all the folders that it links, and itself.
    reachable: dict[str, set[str]] = field(default_factory=dict)
    connectors: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def folder_of(self, path: str) -> str | None:
        return next((folder for folder in self.reachable if path.startswith(folder + "/")), None)


def read_layers(cmake: str) -> Layers:
    layers = Layers()
    by_target: dict[str, str] = {}
    for kind, name, libraries in DECLARATION.findall(cmake):
        folder, targets = name, libraries.split()
        if kind == "connector":
            folder, targets = f"connectors/{name}", ["forage_connectors_interface", *targets]
            layers.connectors.append(folder)
        linked = list(layers.connectors) if "${connectors}" in targets else []
        for target in targets:
            if target in by_target:
                linked.append(by_target[target])
            elif target.startswith("forage_"):
                layers.faults.append(f"CMakeLists.txt: {folder} links {target}, not above it")
        layers.reachable[folder] = {folder}.union(*(layers.reachable[each] for each in linked))
        by_target["forage_" + folder.replace("/", "_")] = folder
    return layers


def include_faults(layers: Layers, folder: str, code: str) -> Iterator[tuple[int, str]]:
    for match in INCLUDE.finditer(code):
        header = match[1] or match[2]
        other = layers.folder_of(header)
        if ".." in header.split("/"):
            yield match.start(), f"write the path of {header} from src/"
        elif other is None:
            continue
        elif other not in layers.reachable[folder]:
            yield match.start(), f"{folder} does not link {other}, so it may not include {header}"
        elif other in layers.connectors and not f"{folder}/".startswith(MAY_KNOW_CONNECTORS):
            yield match.start(), f"reach {other} through {REGISTRY}, not by including {header}"


def name_faults(namespaces: set[str], folder: str, code: str) -> Iterator[tuple[int, str]]:
    # base reads HBase's site file and its setting, and lies below all tables.
    may_name_hbase = folder == "base"
    previous = ""
    for token in TOKEN.finditer(code):
        name = token["name"] or ""
        parts = name.split("::")
        # A lone word, such as `files`, is a namespace only where it is declared or used as one.
        scopes = parts if previous == "namespace" or parts[0] == "forage" else parts[:-1]
        if namespaces.intersection(scopes):
            yield token.start(), f"{name} names a connector's namespace; use connectors/interface"
        elif not may_name_hbase and (
            "hbase" in name.lower() or HBASE_MARK.search(token["text"] or "")
        ):
            yield token.start(), f"{token[0]} singles out HBase; ask the table's TableStore"
        previous = name


def find_faults(root: Path) -> list[str]:
    layers = read_layers((root / "CMakeLists.txt").read_text())
    sources = {
        path.relative_to(root / "src").as_posix(): path.read_text()
        for path in sorted((root / "src").glob("*/**/*"))
        if path.suffix in (".h", ".cc")
    }
    namespaces = {
        namespace
        for path, code in sources.items()
        if layers.folder_of(path) in layers.connectors
        for namespace in re.findall(r"^namespace forage::(\w+)", code, re.MULTILINE)
    }
    faults = layers.faults
    for path, code in sources.items():
        folder = layers.folder_of(path)
        if folder is None:
            faults.append(f"src/{path}: its folder is not in CMakeLists.txt")
            continue
        found = list(include_faults(layers, folder, code))
        if not path.startswith(MAY_KNOW_CONNECTORS):
            found += name_faults(namespaces, folder, code)
        for offset, fault in sorted(found):
            line = code.count("\n", 0, offset) + 1
            faults.append(f"src/{path}:{line}: {fault}")
    return faults


def main() -> None:
    faults = find_faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
