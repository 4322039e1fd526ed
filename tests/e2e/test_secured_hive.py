"""Real HiveServer2s behind ZooKeeper, HTTP, TLS and Kerberos, and a Metastore behind TLS."""

import pytest
from hive_server_support import STORE_PASSWORD, KeyStores
from pipeline_support import wait_until

from harness.hive_server import HiveMetastore, HiveServer, ZooKeeper
from harness.java_server import write_site_file
from harness.kdc import Kdc
from harness.mysql_server import free_port

pytestmark = pytest.mark.slow

# Larger than a TLS record and than the buffers, both ways.
LONG = "湖" * 30_000
HTTP = {"hive.server2.transport.mode": "http"}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    return KeyStores(tmp_path_factory.mktemp("keys"))


@pytest.fixture(scope="module")
def tls(stores):
    return {
        "hive.server2.use.SSL": "true",
        "hive.server2.keystore.path": str(stores.key),
        "hive.server2.keystore.password": "changeit",
    }


@pytest.fixture(scope="module")
def metastore(request, tmp_path_factory):
    with HiveMetastore(tmp_path_factory.mktemp("metastore"), request.param) as server:
        yield server


def on_hive(*versions):
    return pytest.mark.parametrize("metastore", versions, indirect=True)


@pytest.fixture
def zookeeper(tmp_path, metastore):
    with ZooKeeper(tmp_path / "zookeeper", metastore.version) as server:
        yield server


def listed_in(zookeeper):
    return {
        "hive.server2.support.dynamic.service.discovery": "true",
        "hive.zookeeper.quorum": zookeeper.address,
    }


def ask(forage, url, query="SELECT 1", code=0):
    return forage.run("sql", "-S", input=query, env={"FORAGE_ENGINE": url}, code=code)


def refusal(forage, url):
    return ask(forage, url, code=1).stderr


def wait_for_answer(forage, url):
    """A server opens its port before it tells ZooKeeper."""
    wait_until(lambda: ask(forage, url, code=None).returncode == 0)


@on_hive("2.1", "4.0")
@pytest.mark.parametrize("transport", ["binary", "http"])
def test_tls_is_verified(forage, tmp_path, metastore, stores, tls, transport):
    properties = tls | {"hive.server2.transport.mode": transport}
    with HiveServer(tmp_path / "hive", metastore, properties) as server:
        plain = f"jdbc:hive2://localhost:{server.port}/;transportMode={transport}"
        url = f"{plain};ssl=true;sslTrustStore="
        for store in (
            stores.pem,
            stores.key,
            f"{stores.jks};trustStorePassword={STORE_PASSWORD}",
            f"{stores.pkcs12};trustStorePassword=changeit",
        ):
            assert ask(forage, f"{url}{store}", f"SELECT '{LONG}'").stdout == LONG + "\n"

        assert "not trusted" in refusal(forage, url) and "sslTrustStore=" in refusal(forage, url)
        misnamed = refusal(forage, f"{url}{stores.pem}".replace("localhost", "127.0.0.1"))
        assert "certificate" in misnamed and "'127.0.0.1'" in misnamed
        assert "ssl=true" in refusal(forage, plain)
        forage.env["SSL_CERT_FILE"] = str(stores.pem)
        assert ask(forage, url).stdout == "1\n"


def test_a_trust_store_that_cannot_be_read_is_named_with_the_fix(forage, stores):
    retired = stores.trust_store("rc2.p12", "PKCS12", "changeit", "-J-Dkeystore.pkcs12.legacy")
    cut = stores.folder / "cut.jks"
    cut.write_bytes(stores.jks.read_bytes()[:200])
    url = f"hive2://localhost:{free_port()}/;ssl=true;sslTrustStore="
    for store, cause in {
        f"{stores.jks};trustStorePassword=hunter2": "password is missing or wrong",
        f"{stores.pkcs12};trustStorePassword=hunter2": "password is missing or wrong",
        f"{stores.pkcs12}": "password is missing or wrong",
        f"{retired};trustStorePassword=changeit": "retired cipher",
        f"{cut}": "cut off",
        __file__: "not a PEM, JKS or PKCS12 file",
    }.items():
        error = refusal(forage, url + store)
        assert cause in error and "keytool -list -rfc" in error and "hunter2" not in error
    assert "No such file" in refusal(forage, url + "missing.jks")


@on_hive("1.2", "2.1", "3.1", "4.0")
def test_zookeeper_leads_to_a_server_that_runs(forage, tmp_path, metastore, zookeeper):
    quorum = f"127.0.0.1:{free_port()},{zookeeper.address}"
    url = f"jdbc:hive2://{quorum}/default;serviceDiscoveryMode=zooKeeper"
    wait_until(lambda: "no HiveServer2 is listed under '/hiveserver2'" in refusal(forage, url))
    with HiveServer(tmp_path / "first", metastore, listed_in(zookeeper)):
        wait_for_answer(forage, url)
    # ZooKeeper goes on listing the killed server until its session ends.
    with HiveServer(tmp_path / "second", metastore, listed_in(zookeeper)):
        wait_for_answer(forage, url)
        for _ in range(6):
            assert ask(forage, url).stdout == "1\n"
        beeline = ("beeline", "--outputformat=csv2", "-e", "SELECT 1 a", "-u")
        assert forage.run(*beeline, url).stdout == "a\n1\n"
        assert "zooKeeperNamespace" in refusal(forage, f"{url};zooKeeperNamespace=other")


@on_hive("4.0")
def test_zookeeper_leads_to_the_active_server(forage, tmp_path, metastore, zookeeper):
    properties = listed_in(zookeeper) | {"hive.server2.active.passive.ha.enable": "true"}
    url = f"hive2://{zookeeper.address}/;serviceDiscoveryMode=zooKeeperHA"
    with (
        HiveServer(tmp_path / "active", metastore, properties),
        HiveServer(tmp_path / "passive", metastore, properties) as passive,
    ):
        wait_for_answer(forage, url)
        assert "inactive" in refusal(forage, passive.url)
        for _ in range(6):
            assert ask(forage, url).stdout == "1\n"


@on_hive("1.2", "4.0")
def test_http_with_a_password(forage, tmp_path, metastore):
    properties = HTTP | {"hive.server2.thrift.http.path": "sql"}
    with HiveServer(tmp_path / "hive", metastore, properties) as server:
        url = f"jdbc:{server.url}/;transportMode=http"
        beeline = ("beeline", "--outputformat=csv2", "-e", "SELECT current_user() u", "-n", "etl")
        assert forage.run(*beeline, "-p", "x", "-u", f"{url};httpPath=sql").stdout == "u\netl\n"
        assert "httpPath" in refusal(forage, url)
        assert "transportMode=http" in refusal(forage, server.url)
        assert "ssl=true" in refusal(forage, f"{url};httpPath=sql;ssl=true")


@on_hive("2.1", "4.0")
@pytest.mark.parametrize("transport", ["binary", "http"])
def test_a_gateway_needs_only_its_files_and_a_ticket(
    forage, tmp_path, metastore, stores, tls, transport
):
    with (
        Kdc(tmp_path / "kdc") as kdc,
        ZooKeeper(tmp_path / "zookeeper", metastore.version, kdc) as zookeeper,
    ):
        kdc.kinit("alice")
        properties = listed_in(zookeeper) | tls
        properties |= {
            "hadoop.security.authentication": "kerberos",
            "hive.server2.authentication": "KERBEROS",
            "hive.server2.authentication.kerberos.principal": f"hive/localhost@{kdc.realm}",
            "hive.server2.authentication.kerberos.keytab": str(kdc.keytab("hive/localhost")),
            "hive.server2.enable.doAs": "false",
            "hive.server2.transport.mode": transport,
        }
        with HiveServer(tmp_path / "hive", metastore, properties, kdc.java_options) as server:
            forage.env |= kdc.env | {"SSL_CERT_FILE": str(stores.pem)}
            url = f"hive2://{zookeeper.address}/;serviceDiscoveryMode=zooKeeper"
            wait_for_answer(forage, url)
            assert "refused the login" in refusal(forage, f"{url};auth=ldap")

            forage.env["HIVE_CONF_DIR"] = str(server.conf)
            assert forage.run("hive", "-e", "SELECT 1").stdout == "1\n"
            no_ticket = {"KRB5CCNAME": f"{tmp_path}/none"}
            assert "run kinit" in forage.run("hive", "-e", "SELECT 1", env=no_ticket, code=1).stderr


def test_a_metastore_over_tls(forage, tmp_path, stores):
    properties = {
        "hive.metastore.use.SSL": "true",
        "hive.metastore.keystore.path": str(stores.key),
        "hive.metastore.keystore.password": "changeit",
    }
    with HiveMetastore(tmp_path / "hive", "4.0", properties) as server:
        url = f"thrift://localhost:{server.port}"
        assert "ssl=true" in forage.refuses("tables", env={"FORAGE_CATALOG": url})
        assert "not trusted" in forage.refuses("tables", env={"FORAGE_CATALOG": f"{url};ssl=true"})
        trusting = {"FORAGE_CATALOG": f"{url};ssl=true;sslTrustStore={stores.jks}"}
        forage.run("sql", input=f"CREATE TABLE t AS SELECT '{LONG}' s", env=trusting)

        gateway = {
            "hive.metastore.uris": url,
            "metastore.use.SSL": "true",
            "metastore.truststore.path": str(stores.pkcs12),
            "metastore.truststore.password": "changeit",
        }
        write_site_file(tmp_path / "hive-site.xml", gateway)
        done = forage.run("sql", "-e", "SELECT * FROM t", env={"HIVE_CONF_DIR": str(tmp_path)})
        assert done.stdout == LONG + "\n"
