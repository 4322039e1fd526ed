"""forage fs: Hadoop's verbs, output and exit codes."""

import bz2
import gzip
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest


class Fs:
    def __init__(self, forage):
        self.forage = forage
        self.root = forage.home / "fs"
        self.local = forage.folder
        forage.env["HADOOP_USER_NAME"] = "ann"

    def __call__(self, *arguments, **options):
        return self.forage.run("fs", *arguments, **options).stdout

    def refuses(self, *arguments, **options):
        return self.forage.refuses("fs", *arguments, **options)

    def tree(self, folder):
        """The text of every file below a folder of forage's file system, or of the machine."""
        top = folder if isinstance(folder, Path) else self.root / folder
        return {str(p.relative_to(top)): p.read_text() for p in top.rglob("*") if p.is_file()}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


DATA = {"a.txt": "one\n", "b.txt": "x" * 1535 + "\n", "sub/中.txt": "three\n"}


@pytest.fixture
def fs(forage):
    shell = Fs(forage)
    fill(shell.root / "data", DATA)
    for path in shell.root.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)
    return shell


def test_ls_has_hadoops_shape(fs):
    for name in ("a.txt", "b.txt", "sub"):
        os.utime(fs.root / "data" / name, (0, 1615770123))
    assert fs("-ls", "/data") == (
        "Found 3 items\n"
        "-rw-r--r--   1 ann supergroup          4 2021-03-15 01:02 /data/a.txt\n"
        "-rw-r--r--   1 ann supergroup       1536 2021-03-15 01:02 /data/b.txt\n"
        "drwxr-xr-x   - ann supergroup          0 2021-03-15 01:02 /data/sub\n"
    )
    assert " 1.5 K 2021" in fs("-ls", "-h", "/data/b.txt")
    assert [line.split()[7] for line in fs("-ls", "-R", "-S", "/data").splitlines()] == [
        "/data/b.txt",
        "/data/a.txt",
        "/data/sub",
        "/data/sub/中.txt",
    ]
    assert fs("-stat", "%n %b %F %y", "/data/a.txt") == "a.txt 4 regular file 2021-03-15 01:02:03\n"


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("/data/*.txt", "/data/a.txt /data/b.txt"),
        ("/d?ta/[^a].txt", "/data/b.txt"),
        ("/data/{sub/?.txt,{a,z}.*}", "/data/a.txt /data/sub/中.txt"),
        ("/*/s[t-v]b", "/data/sub"),
        (r"/data/\a.txt", "/data/a.txt"),
    ],
)
def test_globs(fs, pattern, names):
    assert fs("-ls", "-C", "-d", pattern).split() == names.split()


def test_sizes_and_counts(fs):
    assert fs("-du", "/data") == (
        "4     4     /data/a.txt\n1536  1536  /data/b.txt\n6     6     /data/sub\n"
    )
    assert fs("-du", "-s", "-h", "/data") == "1.5 K  1.5 K  /data\n"
    assert fs("-count", "/data") == f"{2:12} {3:12} {1546:18} /data\n"


@pytest.mark.parametrize(
    ("flag", "path", "code"),
    [
        ("-e", "/data/*.txt", 0),
        ("-e", "/none", 1),
        ("-d", "/data", 0),
        ("-d", "/data/a.txt", 1),
        ("-f", "/data/a.txt", 0),
        ("-f", "/data", 1),
        ("-s", "/data/a.txt", 0),
        ("-z", "/data/a.txt", 1),
    ],
)
def test_test_answers_by_its_exit_code_alone(fs, flag, path, code):
    done = fs.forage.run("fs", "-test", flag, path, code=code)
    assert done.stdout + done.stderr == ""


def test_a_failing_path_does_not_stop_the_others(fs):
    done = fs.forage.run("fs", "-cat", "/none", "/data/sub", "/data/a.txt", code=1)
    assert done.stdout == "one\n"
    assert done.stderr == (
        "cat: `/none': No such file or directory\ncat: `/data/sub': Is a directory\n"
    )


def test_text_tail_and_head(fs):
    (fs.root / "x.bz2").write_bytes(bz2.compress(b"bz\n"))
    (fs.root / "x").write_bytes(gzip.compress(b"gz\n"))
    (fs.root / "cut.gz").write_bytes(gzip.compress(b"gz\n")[:-1])
    assert fs("-text", "/x*", "/data/a.txt") == "gz\nbz\none\n"
    assert "`/cut.gz': the compressed file is damaged" in fs.refuses("-text", "/cut.gz")
    assert fs("-tail", "/data/b.txt") == "x" * 1023 + "\n"
    assert fs("-head", "/data/b.txt") == "x" * 1024


def test_put_and_get(fs):
    fill(fs.local / "in", DATA)
    fs("-put", "in", "/tmp")
    fs("-copyFromLocal", "in/a.txt")
    fs("-put", "-", "piped", input="from a pipe")
    assert fs.tree("tmp/in") == DATA
    assert fs.tree("user/ann") == {"a.txt": "one\n", "piped": "from a pipe"}
    assert fs("-ls", "-C") == "a.txt\npiped\n"

    assert fs.refuses("-put", "in/b.txt", "a.txt") == "put: `a.txt': File exists"
    assert "No such file" in fs.refuses("-put", "in/b.txt", "/none/b.txt")
    assert "No such file" in fs.refuses("-put", "in/b.txt", "/none/")
    assert "Is not a directory" in fs.refuses("-put", "in/*.txt", "a.txt")
    fs("-put", "-f", "in/b.txt", "a.txt")
    assert fs("-cat", "a.txt") == DATA["b.txt"]

    os.utime(fs.root / "data/a.txt", (0, 1000))
    fs("-get", "-p", "/data", "out")
    assert fs.tree(fs.local / "out") == DATA
    assert (fs.local / "out/a.txt").stat().st_mtime == 1000
    fs("-moveFromLocal", "out", "/moved")
    assert fs.tree("moved") == DATA
    assert not (fs.local / "out").exists()


def test_getmerge_and_append(fs):
    fill(fs.root / "parts", {"0": "a", "1": "", ".0.crc": "sum", "2": "b"})
    fs("-getmerge", "/parts", "all")
    assert (fs.local / "all").read_text() == "ab"
    assert fs("-getmerge", "-nl", "-skip-empty-file", "/parts/*", "/dev/stdout") == "a\nb\n"
    assert "No such file" in fs.refuses("-getmerge", "/data/a.txt", "/none", "all")
    fill(fs.root / "days", {"_logs/0": "log", "dt=1/0": "a", "rest": "b"})
    assert "would be left out" in fs.refuses("-getmerge", "/days", "none")
    assert not (fs.local / "none").exists()
    assert fs("-getmerge", "/days/[!_]*", "/dev/stdout") == "ab"
    fs("-appendToFile", "all", "-", "/data/a.txt", input="!")
    assert fs("-cat", "/data/a.txt") == "one\nab!"


def test_mkdir_touchz_mv_cp_and_rm(fs):
    assert "No such file" in fs.refuses("-mkdir", "/x/y")
    fs("-mkdir", "-p", "/x/y", "/data")
    assert fs.refuses("-mkdir", "/x") == "mkdir: `/x': File exists"
    fs("-touchz", "/x/_SUCCESS")
    assert "Not a zero-length file" in fs.refuses("-touchz", "/data/a.txt")

    fs("-cp", "/data/*", "/x/y")
    assert fs.tree("x/y") == DATA
    assert "File exists" in fs.refuses("-mv", "/data/a.txt", "/x/y")
    assert "lies inside it" in fs.refuses("-cp", "/data", "/data/sub")
    assert "the same" in fs.refuses("-put", "-f", fs.root / "data/a.txt", "/data")
    fs("-mv", "/x/y", "/z")
    assert fs.tree("z") == DATA

    assert "Is a directory" in fs.refuses("-rm", "/z")
    assert "not empty" in fs.refuses("-rmdir", "/z")
    assert fs("-rm", "-f", "-skipTrash", "/z/*.txt", "/none") == (
        "Deleted /z/a.txt\nDeleted /z/b.txt\n"
    )
    fs("-rmr", "/z/sub")
    fs("-rmdir", "/z")
    assert not (fs.root / "z").exists()
    assert "root" in fs.refuses("-rm", "-r", "/data/..")
    assert fs.tree("data") == DATA


def test_the_machine_is_reached_only_through_file_urls(fs):
    fill(fs.local, {"mine": "mine"})
    mine = fs.local / "mine"
    for path in ("/../../mine", "../../../../mine", "/{..,x}/{..,x}/mine", mine):
        assert "No such file" in fs.refuses("-rm", path)
    assert f"write file://{mine}" in fs.refuses("-cat", mine)
    assert fs("-cat", f"file://{mine}") == "mine"
    assert "Does not match" in fs.refuses("-mv", f"file://{mine}", "/data")


def test_forages_own_entries_are_protected(fs):
    staged = {"sub/.forage-staging-1/0": "staged"}
    fill(fs.root / "data", staged)
    assert ".forage" not in fs("-ls", "-R", "/")
    for verb in ("-rmr", "-touchz", "-cat"):
        assert "Permission denied" in fs.refuses(verb, "/data/sub/.forage-staging-1/0")
    assert "No such file" in fs.refuses("-rm", "/data/sub/.*/0")
    assert "forage's own" in fs.refuses("-mv", "/data", "/elsewhere")
    fs("-cp", "/data", "/copy")
    assert fs.tree("copy") == DATA
    fs("-rm", "-r", "/data")
    assert fs.tree("data") == staged


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_put_is_never_seen_half_written(fs, ending):
    with fs.forage.start("fs", "-put", "-f", "-", "/data/a.txt", stdin=subprocess.PIPE) as put:
        put.stdin.write("x" * (3 << 20))
        put.stdin.flush()
        assert fs("-cat", "/data/*.txt") == DATA["a.txt"] + DATA["b.txt"]
        put.send_signal(ending)
        while put.poll() is None:
            try:
                os.write(put.stdin.fileno(), b"x" * 65536)
            except BrokenPipeError:
                break
        assert put.wait() != 0
    left = fs.tree("data")
    assert {name: text for name, text in left.items() if not name.startswith(".")} == DATA
    assert ending == signal.SIGKILL or left == DATA


def test_chmod_agrees_with_the_machines_own(fs):
    chance = random.Random(1)
    fill(fs.local, {"twin": ""})
    for _ in range(15):
        clauses = [
            chance.choice(["g", "o", "go"])
            + chance.choice("+-=")
            + chance.choice(["r", "wx", "rw"])
            for _ in range(chance.randint(1, 3))
        ]
        for mode in (f"6{chance.randrange(64):02o}", ",".join(clauses)):
            subprocess.run(["chmod", mode, fs.local / "twin"], check=True)
            fs("-chmod", mode, "/data/a.txt")
        assert (fs.root / "data/a.txt").stat().st_mode == (fs.local / "twin").stat().st_mode


def test_chmod_leaves_the_owner_a_way_in_and_follows_no_link(fs):
    fill(fs.local, {"outside": ""})
    (fs.local / "outside").chmod(0o600)
    (fs.root / "data/link").symlink_to(fs.local / "outside")
    fs("-chmod", "-R", "040", "/data")
    fs("-chmod", "-R", "o+rX", "/data")
    assert fs("-stat", "%a %A", "/data/sub", "/data/sub/*") == "745 rwxr--r-x\n444 r--r--r--\n"
    assert (fs.local / "outside").stat().st_mode & 0o777 == 0o600
    fs("-chmod", "1777", "/tmp")
    assert fs("-ls", "-d", "/tmp").startswith("drwxrwxrwt ")
    assert "is not a mode" in fs.refuses("-chmod", "999", "/data", code=2)


def test_owners_and_copies_are_accepted_with_a_message(fs):
    for words in (["-chown", "-R", "hive:hive"], ["-chgrp", "etl"], ["-setrep", "-w", "3"]):
        assert "changes nothing" in fs.refuses(*words, "/data", code=0)
        assert "No such file" in fs.refuses(*words, "/missing")


def test_find_touch_and_df(fs):
    assert (
        fs("-find", "/data", "-iname", "[A中].TXT", "-print") == "/data/a.txt\n/data/sub/中.txt\n"
    )
    assert "'-size'" in fs.refuses("-find", "/data", "-size", "1", code=2)
    os.utime(fs.root / "data/a.txt", (0, 0))
    fs("-touch", "/data/a.txt", "/data/new")
    fs("-touch", "-c", "/data/none")
    assert fs.tree("data") == DATA | {"new": ""}
    assert fs("-stat", "%Y", "/data/a.txt") != "0\n"
    assert int(fs("-df").split()[6]) == shutil.disk_usage(fs.root).total


def test_options_that_tune_hadoop_are_accepted(fs):
    fs("-libjars", "a.jar", "-Ddfs.replication=1", "-cp", "-t", "4", "/data", "/copy")
    assert fs.tree("copy") == DATA


def test_expunge_empties_the_trash(fs):
    fs("-rm", "-r", "/data/sub")
    fs("-expunge")
    assert "/data/sub" in fs.forage.run("restore").stdout
    fs("-expunge", "-immediate")
    assert "/data/sub" not in fs.forage.run("restore").stdout


def test_wrong_usage_exits_with_2(fs):
    assert "did you mean '-mkdir'" in fs.refuses("-mkdr", "/x", code=2)
    assert "-setfacl is not supported" in fs.refuses("-setfacl", "-b", "/data", code=2)
    assert "usage: -rm [-f]" in fs.refuses("-rm", "-x", "/data", code=2)
    assert "missing" in fs.refuses("-mv", "/data", code=2)
    assert "unset variable" in fs.refuses("-rm", "-r", "")
    assert re.search(r"^  -getmerge ", fs("-help"), re.MULTILINE)
