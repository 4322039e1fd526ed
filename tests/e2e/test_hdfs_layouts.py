"""HDFS as sites set it up. Each test starts its own servers."""

import contextlib
import filecmp
import json
import random
import socket
import subprocess

import pytest
from test_cluster_files import NEW, OVERWRITE, ROWS, SETUP
from tripwire import Tripwire

from harness.hdfs import Hdfs
from harness.java_server import JAVA_HOME, write_site_file

pytestmark = pytest.mark.slow

WAREHOUSE = "/user/hive/warehouse"


def check_writing(forage, sql):
    """A commit, a file of several pieces, and an addition to it."""
    assert sql(f"{SETUP}; {OVERWRITE}; {ROWS}") == NEW
    large, more, back = (forage.folder / name for name in ["large", "more", "back"])
    # The length is prime, so that bytes which land in the wrong place differ.
    large.write_bytes(random.Random(1).randbytes(1_000_003) * 140)
    more.write_bytes(b"more")
    forage.run("fs", "-put", large, WAREHOUSE)
    forage.run("fs", "-appendToFile", more, WAREHOUSE + "/large")
    forage.run("fs", "-get", WAREHOUSE + "/large", back)
    with large.open("ab") as file:
        file.write(b"more")
    assert filecmp.cmp(large, back, shallow=False)


def status(hdfs, path):
    return json.loads(hdfs.ask(path, "GETFILESTATUS"))["FileStatus"]


def test_an_erasure_coded_folder_and_then_a_data_node_that_is_down(forage, sql, tmp_path):
    with Hdfs(tmp_path / "hdfs", data_node_count=3) as hdfs:
        forage.env["FORAGE_FILESYSTEM"] = hdfs.url()
        policy = "XOR-2-1-1024k"
        hdfs.ask("/", f"ENABLEECPOLICY&ecpolicy={policy}", "PUT")
        hdfs.ask(WAREHOUSE, "MKDIRS", "PUT")
        hdfs.ask(WAREHOUSE, f"SETECPOLICY&ecpolicy={policy}", "PUT")
        check_writing(forage, sql)
        for file in ["/large", "/t/p=c/000000_0"]:
            assert status(hdfs, WAREHOUSE + file)["ecPolicy"] == policy

        # The NameNode goes on naming it for ten minutes.
        hdfs.data_nodes[2].kill()
        forage.env |= {"FORAGE_WAREHOUSE": "/replicated", "FORAGE_HOME": str(tmp_path / "other")}
        assert sql(f"{SETUP}; {OVERWRITE}; {ROWS}") == NEW


def test_an_encryption_zone(forage, sql, tmp_path):
    keys = {"hadoop.security.key.provider.path": f"jceks://file{tmp_path}/keys.jceks"}
    hdfs = Hdfs(tmp_path / "hdfs", changed=keys)
    hdfs.name_nodes[0].run("org.apache.hadoop.crypto.key.KeyShell", "create", "lake")
    with hdfs:
        forage.env["FORAGE_FILESYSTEM"] = hdfs.url()
        hdfs.ask(WAREHOUSE, "MKDIRS", "PUT")
        hdfs.run_tool("CryptoAdmin", "-createZone", "-keyName", "lake", "-path", WAREHOUSE)
        check_writing(forage, sql)
        assert status(hdfs, WAREHOUSE + "/large")["encBit"]


@pytest.mark.release_only
def test_many_partitions_that_outgrow_the_local_disk_get_one_file_of_few_blocks(
    forage, sql, tmp_path
):
    with Hdfs(tmp_path / "hdfs") as hdfs:
        forage.env["FORAGE_FILESYSTEM"] = hdfs.url()
        sql("""CREATE TABLE t (id INT, filling STRING) PARTITIONED BY (p INT);
               INSERT INTO t PARTITION (p) SELECT id, repeat('x', 2000), id % 300
               FROM (SELECT posexplode(split(space(899999), ' ')) AS (id, blank)) numbers""")
        totals = "SELECT count(*), sum(id), sum(length(filling)) FROM t WHERE id % 300 = p"
        assert sql(totals) == f"900000\t{sum(range(900000))}\t1800000000\n"
        files = [path for path in hdfs.files(WAREHOUSE + "/t") if path.count("/") == 6]
        assert len(files) == 300
        for file in files:
            blocks = json.loads(hdfs.ask(file, "GET_BLOCK_LOCATIONS"))["LocatedBlocks"]
            assert len(blocks["locatedBlocks"]) <= 2


def test_an_observer_is_not_taken_for_the_active_name_node(forage, tmp_path):
    with Hdfs(tmp_path / "hdfs", has_standby=True) as hdfs:
        hdfs.run_tool("DFSHAAdmin", "-transitionToStandby", "nn0")
        hdfs.activate(1)
        hdfs.run_tool("DFSHAAdmin", "-transitionToObserver", "nn0")
        forage.env["FORAGE_FILESYSTEM"] = hdfs.url()
        forage.run("fs", "-mkdir", "/fresh")
        assert hdfs.files("/") == []  # The Observer is minutes behind.
        forage.run("fs", "-test", "-d", "/fresh")


def test_a_host_with_no_port_is_also_tried_on_that_of_hadoop_2(forage, sql, tmp_path):
    host = "127.0.50.70"
    with (
        Hdfs(tmp_path / "hdfs", jars="hdfs-2.6") as hdfs,
        socket.socket() as refusing,
        contextlib.closing(Tripwire(hdfs.port, listen_on=(host, 50070))),
    ):
        refusing.bind((host, 9870))
        forage.env["HADOOP_CONF_DIR"] = str(forage.folder)
        write_site_file(forage.folder / "core-site.xml", {"fs.defaultFS": f"hdfs://{host}:8020"})
        assert sql(f"{SETUP}; {OVERWRITE}; {ROWS}") == NEW


def test_tls(forage, sql, tmp_path):
    store, certificate = tmp_path / "server.p12", tmp_path / "server.pem"
    keytool = [JAVA_HOME / "bin/keytool", "-keystore", store, "-storepass", "secret"]
    names = ["-dname", "CN=localhost", "-ext", "san=ip:127.0.0.1"]
    subprocess.run([*keytool, "-genkeypair", "-keyalg", "RSA", *names], check=True)
    subprocess.run([*keytool, "-exportcert", "-rfc", "-file", certificate], check=True)
    hdfs = Hdfs(tmp_path / "hdfs", changed={"dfs.http.policy": "HTTPS_ONLY"})
    for daemon in hdfs.daemons:
        keys = {"location": str(store), "password": "secret", "keypassword": "secret"}
        write_site_file(
            daemon.conf / "ssl-server.xml",
            {f"ssl.server.keystore.{name}": value for name, value in keys.items()},
        )
    with hdfs:
        forage.env["HADOOP_CONF_DIR"] = str(hdfs.conf)
        assert "SSL_CERT_FILE" in forage.refuses("tables")
        forage.env["SSL_CERT_FILE"] = str(certificate)
        check_writing(forage, sql)
