"""Other versions of HDFS, and HttpFS, under the tests of today's and a few of their own."""

# ruff: noqa: F401, F811
import itertools
import json

import pytest
from sql_support import write
from test_cluster_files import (
    NEW,
    OVERWRITE,
    ROWS,
    SETUP,
    cluster,
    kill,
    test_a_file_of_several_pieces_arrives_whole,
    test_files_are_put_loaded_and_removed,
    test_tables_are_imported_kept_in_step_queried_and_restored,
    test_the_file_system_contract,
    test_the_next_command_finishes_a_killed_commit,
)

from harness.hdfs import Hdfs
from harness.java_server import write_site_file

pytestmark = pytest.mark.slow

SERVERS = {
    "2.6": {"jars": "hdfs-2.6"},
    "3.1": {"jars": "hdfs-3.1"},
    "3.4": {},
    "httpfs": {"has_httpfs": True},
}


@pytest.fixture(scope="module", params=SERVERS)
def server(request, tmp_path_factory):
    acls = {"dfs.namenode.acls.enabled": "true"}  # The default since 3.3.
    with Hdfs(tmp_path_factory.mktemp("hdfs"), changed=acls, **SERVERS[request.param]) as hdfs:
        yield hdfs


def status(server, path):
    return json.loads(server.ask(path, "GETFILESTATUS"))["FileStatus"]


def test_partitions_with_signs_that_urls_use_keep_their_names_and_rows(cluster, sql):
    values = ["10:30", "a+b", "100%", "%41", "a;b", "a,b", "省:+", "a ", "a"]
    rows = ", ".join(f"({i}, '{value}')" for i, value in enumerate(values))
    insert = f"INSERT INTO t PARTITION (p) VALUES {rows}"
    sql(f"CREATE TABLE t (id INT) PARTITIONED BY (p STRING); {insert}; {insert}")
    assert sql("SELECT p, count(*) FROM t GROUP BY p, id ORDER BY id") == "".join(
        f"{value}\t2\n" for value in values
    )
    folders = {path.split("/p=")[1] for path in cluster.paths() if path.endswith("/000000_0")}
    names = ["10%3A30", "a+b", "100%25", "%2541", "a;b", "a,b", "省%3A+", "a ", "a"]
    assert folders == {f"{name}/000000_0" for name in names}


def test_hive_may_write_what_forage_makes_under_a_default_acl(cluster, server, sql):
    root = cluster.root
    server.ask(root, "MKDIRS&permission=750", "PUT")
    server.ask(root, "SETOWNER&group=analysts", "PUT")
    server.ask(root, "MODIFYACLENTRIES&aclspec=user:hive:rwx,default:user:hive:rwx", "PUT")
    sql("""CREATE DATABASE d; CREATE TABLE d.t (id INT) PARTITIONED BY (p STRING, q STRING);
           INSERT INTO d.t PARTITION (p, q) VALUES (1, 'a', 'x'), (2, 'b', 'x');
           INSERT OVERWRITE TABLE d.t PARTITION (p, q) VALUES (3, 'b', 'x'), (4, 'c', 'x');
           INSERT INTO d.t PARTITION (p, q) VALUES (5, 'a', 'x'), (6, 'a', 'y');
           CREATE TABLE d.whole AS SELECT 1 AS id""")
    paths = server.files(root + "/d.db")
    assert len(paths) == 15
    for path in paths:
        found = status(server, path)
        is_folder = found["type"] == "DIRECTORY"
        assert (found["group"], found["permission"]) == ("analysts", "770" if is_folder else "660")
        server.ask(path, "CHECKACCESS&fsaction=" + ("rwx" if is_folder else "rw-"), user="hive")


def test_a_symbolic_umask(cluster, server, forage, sql):
    forage.env["HADOOP_CONF_DIR"] = str(forage.folder)
    site = forage.folder / "core-site.xml"
    write_site_file(site, {"fs.permissions.umask-mode": "u=rwx,g=rwx,o="})
    sql("CREATE TABLE t AS SELECT 1 AS id")
    modes = [status(server, cluster.root + path)["permission"] for path in ["/t", "/t/000000_0"]]
    assert modes == ["770", "660"]
    write_site_file(site, {"fs.permissions.umask-mode": "private"})
    assert "is not a umask" in forage.refuses("tables")


def test_a_file_that_is_added_to_keeps_its_owner_and_permissions(cluster, server, forage, sql):
    rows, file = write(sql.work / "rows", "1\n"), cluster.root + "/rows"
    forage.run("fs", "-appendToFile", rows, file)
    server.ask(file, "SETOWNER&owner=ann&group=analysts", "PUT")
    server.ask(file, "SETACL&aclspec=user::rw-,user:hive:rw-,group::r--,other::---", "PUT")
    before = server.ask(file, "GETACLSTATUS"), status(server, file)["permission"]
    writers = [forage.start("fs", "-appendToFile", rows, file) for _ in range(3)]
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 3
    assert cluster.read("/rows") == b"1\n" * 4
    assert (server.ask(file, "GETACLSTATUS"), status(server, file)["permission"]) == before
    assert [path for path in cluster.paths() if "_COPYING_" in path] == []

    forage.env["HADOOP_USER_NAME"] = "stranger"
    for folder in [cluster.root, *(path for path in cluster.paths() if "/.forage" in path)]:
        server.ask(folder, "SETPERMISSION&permission=777", "PUT")
    assert "Permission denied" in forage.refuses("fs", "-appendToFile", rows, file)
    assert cluster.read("/rows") == b"1\n" * 4


@pytest.mark.parametrize("look", ["cat", "query"])
def test_a_file_that_is_replaced_is_old_or_new_after_a_kill(cluster, forage, sql, look):
    sql("CREATE TABLE t (word STRING)")
    old, new = write(sql.work / "old", "old\n"), write(sql.work / "new", "new\n")
    file = cluster.root + "/t/words"
    seen = set()
    for step in itertools.count():
        forage.run("fs", "-put", old, file)
        count = itertools.count()
        process, is_struck = cluster.interrupt(
            lambda line, count=count, step=step: "words" in line and next(count) == step,
            kill,
            *("fs", "-put", "-f", new, file),
        )
        process.communicate()
        seen.add(forage.run("fs", "-cat", file).stdout if look == "cat" else sql("SELECT * FROM t"))
        forage.run("fs", "-rm", "-skipTrash", file)
        assert sql("SELECT * FROM t") == "", step
        if not is_struck:
            break
    assert seen == {"old\n", "new\n"}


def test_a_kill_while_the_list_of_staging_folders_grows_leaves_nothing(cluster, sql):
    sql("CREATE TABLE a (id INT); CREATE TABLE b (id INT)")
    both = "FROM (SELECT 1 AS id) one INSERT INTO a SELECT id INSERT INTO b SELECT id"
    process, is_struck = cluster.interrupt(lambda line: "CONCAT" in line, kill, "sql", "-e", both)
    process.communicate()
    assert is_struck and any("/journal/._COPYING_" in path for path in cluster.paths())
    assert sql("SELECT * FROM a UNION ALL SELECT * FROM b") == ""
    assert cluster.leftovers() == []


def test_an_overwritten_partition_keeps_its_permissions(cluster, server, sql):
    sql(SETUP)
    folder = cluster.root + "/t/p=b"
    server.ask(folder, "SETOWNER&owner=hive&group=auditors", "PUT")
    server.ask(folder, "SETPERMISSION&permission=1770", "PUT")
    server.ask(folder, "MODIFYACLENTRIES&aclspec=default:user:ann:r-x", "PUT")
    before = server.ask(folder, "GETACLSTATUS"), status(server, folder)["permission"]
    assert sql(f"{OVERWRITE}; {ROWS}") == NEW
    assert (server.ask(folder, "GETACLSTATUS"), status(server, folder)["permission"]) == before
