"""Packs build/forage, its libraries and their licences into dist/forage-VERSION-linux-ARCH.tar.gz."""

import json
import platform
import re
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "build/forage"
TOOLCHAIN = Path((ROOT / "build/toolchain").read_text().strip())
BUNDLE = ROOT / "build/lib"
STAGE = ROOT / "build/package/forage"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def bundled_libraries() -> list[Path]:
    """The plugins in the bundle, and all that they or the program load from it."""
    plugins = [*BUNDLE.glob("mariadb/plugin/*"), *BUNDLE.glob("sasl2/*")]
    found = re.findall(r"\s(/.*) \(0x", output_of("ldd", PROGRAM, *plugins))
    linked = {Path(path).resolve() for path in found}
    return plugins + sorted(path for path in linked if path.is_relative_to(BUNDLE))


def copy_binary(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    target.chmod(0o755)
    up = "../" * len(target.parent.relative_to(STAGE).parts)
    search_path = f"$ORIGIN/{up}lib:$ORIGIN/{up}lib/mariadb"
    patchelf = TOOLCHAIN / "bin/patchelf"
    # An RPATH, unlike a RUNPATH, wins over a Hadoop machine's LD_LIBRARY_PATH.
    subprocess.run([patchelf, "--force-rpath", "--set-rpath", search_path, target], check=True)


def copy_licences(shipped: list[Path]) -> None:
    """Of each package that gives a shipped file, or code that is in the program."""
    originals = [(TOOLCHAIN / path.relative_to(BUNDLE.parent)).resolve() for path in shipped]
    files = {str(path.relative_to(TOOLCHAIN.resolve())) for path in originals}
    also = {"cli11", "cpp-httplib", "nlohmann_json", "sqlitecpp", "tzdata"}
    packages: list[Any] = [
        json.loads(file.read_text()) for file in TOOLCHAIN.glob("conda-meta/*.json")
    ]
    index = []
    for package in sorted(packages, key=lambda package: package["name"]):
        if package["name"] not in also and files.isdisjoint(package["files"]):
            continue
        index.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["extracted_package_dir"]) / "info/licenses"
        if not texts.parent.is_dir():
            raise SystemExit(f"{texts.parent} is gone: remove {TOOLCHAIN} and run this again")
        if texts.is_dir():
            shutil.copytree(texts, STAGE / "licenses" / package["name"])
        for name in package["files"]:  # Where GCC's runtime keeps its own.
            if name.startswith("share/licenses/"):
                (STAGE / "licenses" / package["name"]).mkdir(exist_ok=True)
                shutil.copy(TOOLCHAIN / name, STAGE / "licenses" / package["name"])
    front_end = PROGRAM.with_name("web") / "licenses"
    shutil.copytree(front_end, STAGE / "licenses", dirs_exist_ok=True)
    index.append((front_end / "INDEX").read_text())
    (STAGE / "licenses/INDEX").write_text("".join(index))


def glibc_floor(binaries: list[Path]) -> str:
    (objdump,) = TOOLCHAIN.glob("bin/*-conda-linux-gnu-objdump")
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", output_of(objdump, "-p", *binaries))
    return ".".join(max(versions, key=lambda version: tuple(map(int, version))))


def main() -> None:
    shutil.rmtree(STAGE, ignore_errors=True)
    libraries = bundled_libraries()
    copy_binary(PROGRAM, STAGE / "bin/forage")
    for library in libraries:
        copy_binary(library, STAGE / library.relative_to(BUNDLE.parent))
    shutil.copytree(PROGRAM.with_name("zoneinfo"), STAGE / "bin/zoneinfo")
    shutil.copytree(ROOT / "docs", STAGE / "docs")
    for file in (ROOT / "README.md", ROOT / "packaging/install"):
        shutil.copy(file, STAGE)
    copy_licences(libraries)

    name = "-".join(
        [*output_of(STAGE / "bin/forage", "--version").split(), "linux", platform.machine()]
    )
    archive = ROOT / f"dist/{name}.tar.gz"
    archive.parent.mkdir(exist_ok=True)
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(
            STAGE,
            name,
            filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False),
        )
    floor = glibc_floor([PROGRAM, *libraries])
    print(
        f"{archive.relative_to(ROOT)}: {archive.stat().st_size / 1e6:.0f} MB, needs glibc {floor}"
    )


if __name__ == "__main__":
    main()
