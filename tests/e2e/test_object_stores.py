"""The settings of Hadoop's object-store connectors. Every request goes to a relay on loopback."""

import base64
import itertools
import json
import os
import random
import subprocess
from contextlib import closing

import pytest
from metastore_support import Hive
from s3_relay import CUSTOMER_KEY, ENCRYPTION, KMS_KEY, SOURCE_KEY, S3Relay

from harness.java_server import java_command, maven_jars, write_site_file
from harness.metastore import Metastore
from harness.s3 import ACCESS_KEY, SECRET_KEY, S3Server

TABLE = """CREATE TABLE t (id INT) PARTITIONED BY (p STRING);
           INSERT INTO t PARTITION (p) VALUES (1, '10:30 a+b'), (2, '湖北');
           INSERT OVERWRITE TABLE t PARTITION (p) VALUES (3, '湖北'); SELECT * FROM t ORDER BY id"""
ROWS = "1\t10:30 a+b\n3\t湖北\n"
SSE_C_KEY = base64.b64encode(bytes(range(32))).decode()
PROVIDERS = "org.apache.hadoop.fs.s3a."
ENCRYPTIONS = {
    "SSE-S3": ({"server-side-encryption-algorithm": "AES256"}, {ENCRYPTION: "AES256"}),
    "SSE-KMS": (
        {"server-side-encryption-algorithm": "SSE-KMS", "server-side-encryption.key": "alias/k"},
        {ENCRYPTION: "aws:kms", KMS_KEY: "alias/k"},
    ),
    "DSSE-KMS": (
        {
            "encryption.algorithm": "AES256",
            "bucket.lake.server-side-encryption-algorithm": "DSSE-KMS",
            "bucket.lake.encryption.key": "alias/d",
            "bucket.lake.other.encryption.algorithm": "CSE-KMS",
        },
        {ENCRYPTION: "aws:kms:dsse", KMS_KEY: "alias/d"},
    ),
    "SSE-C": (
        {"encryption.algorithm": "SSE-C", "encryption.key": SSE_C_KEY},
        {CUSTOMER_KEY: SSE_C_KEY},
    ),
}


class Store:
    """A folder of its own in the bucket, and the site file that forage reads."""

    numbers = itertools.count()

    def __init__(self, relay, forage):
        self.relay, self.forage = relay, forage
        self.root = f"/s{next(self.numbers)}"
        self.endpoint = f"http://{relay.host}:{relay.port}"
        self.conf = forage.folder / "conf"
        self.conf.mkdir()
        forage.env |= {
            "HADOOP_CONF_DIR": str(self.conf),
            "FORAGE_WAREHOUSE": self.root,
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": "*",
        }

    def site(self, scheme, properties, bucket="lake", **others):
        named = {f"fs.{scheme}.{name}": value for name, value in properties.items() if value}
        default = {"fs.defaultFS": f"{scheme}://{bucket}"}
        write_site_file(self.conf / "core-site.xml", default | named | others)
        self.relay.requests.clear()

    def s3a(self, properties=(), **others):
        usual = {"endpoint": self.endpoint, "access.key": ACCESS_KEY, "secret.key": SECRET_KEY}
        self.site("s3a", usual | dict(properties), **others)

    def fs(self, *arguments, **options):
        return self.forage.run("fs", *arguments, **options).stdout

    def put(self, name, text):
        self.fs("-mkdir", "-p", self.root)
        self.fs("-put", "-f", "-", f"{self.root}/{name}", input=text)

    def refusal(self, *arguments):
        return self.forage.refuses("fs", *(arguments or ("-ls", self.root)))

    def values(self, of):
        return {of(request) for request in self.relay.requests}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture
def store(server, forage):
    with closing(S3Relay(server)) as relay:
        yield Store(relay, forage)


def test_a_site_files_endpoint_takes_virtual_hosts_and_the_urls_takes_paths(store, sql):
    store.s3a({"endpoint": "127.0.0.1:1", "bucket.lake.endpoint": store.endpoint})
    assert sql(TABLE) == ROWS
    assert store.values(lambda request: request.is_virtual_host) == {True}
    bare = {"endpoint": store.endpoint.removeprefix("http://"), "connection.ssl.enabled": "false"}
    for properties, env in [
        (bare | {"path.style.access": "true"}, {}),
        ({"endpoint": f"http://127.0.0.1:{store.relay.port}"}, {}),
        ({"endpoint": ""}, {"AWS_ENDPOINT_URL": store.endpoint}),
        (
            {"endpoint": "127.0.0.1:1"},
            {"FORAGE_FILESYSTEM": "s3://lake?endpoint=" + store.endpoint},
        ),
    ]:
        store.s3a(properties)
        assert store.fs("-cat", store.root + "/t/p=湖北/*", env=env) == "3\n"
        assert store.values(lambda request: request.is_virtual_host) == {False}


@pytest.mark.parametrize(
    "kind",
    [*(pytest.param(kind, marks=pytest.mark.slow) for kind in list(ENCRYPTIONS)[:3]), "SSE-C"],
)
def test_every_new_object_is_encrypted_shared_and_stored_as_asked(store, sql, kind):
    properties, headers = ENCRYPTIONS[kind]
    others = {
        "acl.default": "BucketOwnerFullControl",
        "create.storage.class": "standard_ia",
        "requester.pays.enabled": "true",
    }
    store.s3a(properties | others)
    assert sql(TABLE) == ROWS
    text = random.Random(1).randbytes(9 << 20).hex()
    store.put("big", text)
    assert store.fs("-cat", store.root + "/big") == text
    headers = headers | {"x-amz-acl": "bucket-owner-full-control"}
    for request_kind in ["put", "begin", "copy"]:
        assert store.relay.sent(request_kind)
        for request in store.relay.sent(request_kind):
            assert headers.items() <= request.headers.items(), request
            storage_class = None if request.path.endswith("/") else "STANDARD_IA"
            assert request.headers.get("x-amz-storage-class") == storage_class
    for request in store.relay.sent("part") + store.relay.sent("get"):
        assert request.headers.get(CUSTOMER_KEY) == headers.get(CUSTOMER_KEY)
        assert ENCRYPTION not in request.headers
    assert store.values(lambda request: request.headers["x-amz-request-payer"]) == {"requester"}


def test_sse_c_needs_its_key_and_still_reads_plain_objects(store):
    store.s3a()
    store.put("plain", "before")
    store.s3a(ENCRYPTIONS["SSE-C"][0])
    store.fs("-mv", store.root + "/plain", store.root + "/secret")
    assert store.fs("-cat", store.root + "/secret") == "before"
    store.s3a()
    assert "InvalidRequest" in store.refusal("-cat", store.root + "/secret")


def test_seaweedfs_garbled_sse_c_copy_is_noticed(store, sql):
    store.s3a()
    sql("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
    store.relay.plays_encryption = False
    store.s3a(ENCRYPTIONS["SSE-C"][0])
    assert "copy of it has other bytes" in sql.error("INSERT OVERWRITE TABLE t VALUES (2)")
    assert sql("SELECT * FROM t") == "1\n"


def test_a_moved_object_keeps_its_kms_key_and_storage_class(store):
    context = {"encryption.context": "team = a,\n job=b", "create.storage.class": "onezone_ia"}
    store.s3a(ENCRYPTIONS["SSE-KMS"][0] | context)
    store.put("a", "x")
    sent = store.relay.sent("put")[-1].headers[ENCRYPTION + "-context"]
    assert json.loads(base64.b64decode(sent)) == {"team": "a", "job": "b"}
    store.s3a()
    store.fs("-mv", store.root + "/a", store.root + "/b")
    assert store.relay.remembered[f"/lake{store.root}/b"] == {
        ENCRYPTION: "aws:kms",
        KMS_KEY: "alias/k",
        "x-amz-storage-class": "ONEZONE_IA",
    }


def test_a_huge_object_is_copied_in_encrypted_parts(store):
    store.s3a(ENCRYPTIONS["SSE-C"][0])
    store.put("a", "x" * 256)  # As much as forage reads back.
    store.relay.claimed_sizes[f"/lake{store.root}/a"] = 5 << 30
    store.fs("-mv", store.root + "/a", store.root + "/b")
    parts = [request.headers for request in store.relay.sent("copy part")]
    assert [part["x-amz-copy-source-range"] for part in parts] == [
        f"bytes={first << 30}-{(last << 30) - 1}" for first, last in [(0, 2), (2, 4), (4, 5)]
    ]
    assert {(part[CUSTOMER_KEY], part[SOURCE_KEY]) for part in parts} == {(SSE_C_KEY, SSE_C_KEY)}
    assert store.relay.sent("begin")[0].headers[CUSTOMER_KEY] == SSE_C_KEY


def test_a_server_that_ignores_encryption_keeps_no_rows(store, sql):
    store.s3a()
    sql("CREATE TABLE t (id INT)")
    store.s3a(ENCRYPTIONS["SSE-KMS"][0])
    store.relay.ignored = (ENCRYPTION,)
    assert "did not encrypt it with SSE-KMS" in sql.error("INSERT INTO t VALUES (1)")
    store.s3a()
    assert sql("SELECT count(*) FROM t") == "0\n"
    assert "000000_0" not in store.fs("-ls", "-R", store.root)


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"encryption.algorithm": "CSE-KMS"}, "client-side encryption with 'CSE-KMS'"),
        ({"bucket.lake.encryption.algorithm": "ROT13"}, "'ROT13' is not supported"),
        ({"encryption.key": "hunter2", "encryption.algorithm": "SSE-C"}, "32 bytes"),
        ({"encryption.key": "hunter2", "encryption.algorithm": "AES256"}, "takes no key"),
        ({"encryption.quantum": "hunter2"}, "not supported"),
        ({"acl.default": "Friends"}, "not a canned ACL"),
        ({"create.storage.class": "glacier"}, "cannot be read or copied"),
        ({"bucket.lake.accesspoint.arn": "arn:x"}, "an access point"),
        ({"security.credential.provider.path": "jceks://file/k"}, "a Java key store"),
        ({"signing-algorithm": "MySigner"}, "to sign requests"),
        ({"aws.credentials.provider": "com.example.SimpleAWSCredentialsProvider"}, "com.example"),
        ({"aws.credentials.provider": PROVIDERS + "TemporaryAWSCredentialsProvider"}, "none of"),
        ({"secret.key": ""}, "has no secret"),
        ({"proxy.port": "3128"}, "no proxy's host"),
    ],
)
def test_a_setting_that_cannot_be_obeyed_is_refused_by_name(store, properties, words):
    store.s3a(properties)
    refusal = store.refusal()
    assert f"fs.s3a.{next(iter(properties))}" in refusal and words in refusal
    assert "hunter2" not in refusal and store.relay.requests == []


def test_a_script_cannot_ask_for_other_encryption(store, forage, sql):
    store.s3a(ENCRYPTIONS["SSE-S3"][0])
    assert (
        sql("SET fs.s3a.encryption.algorithm=AES256; SET fs.s3a.threads.max=9; SELECT 1") == "1\n"
    )
    setting = "fs.s3a.bucket.lake.encryption.algorithm=SSE-KMS"
    for error in [
        sql.error("SET " + setting),
        forage.run("fs", "-D", setting, "-ls", "/", code=1).stderr,
        forage.run("sqoop", "import", "-D" + setting, "--table", "t", code=1).stderr,
    ]:
        assert "a script cannot change how objects are encrypted" in error


def test_credential_providers_are_tried_in_their_order(store, forage):
    variables, profile, temporary = (store.relay.new_keys() for _ in range(3))
    names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
    forage.env |= dict(zip(names, variables, strict=True))
    (forage.folder / ".aws").mkdir()
    lines = [f"{name.lower()}={value}\n" for name, value in zip(names, profile, strict=True)]
    (forage.folder / ".aws/credentials").write_text("[default]\n" + "".join(lines))
    in_site = dict(zip(["access.key", "secret.key", "session.token"], temporary, strict=True))
    simple = PROVIDERS + "SimpleAWSCredentialsProvider"
    for providers, properties, expected in [
        ("", {}, ACCESS_KEY),
        ("", in_site, temporary[0]),
        ("", {"access.key": "", "secret.key": ""}, variables[0]),
        (f"{PROVIDERS}TemporaryAWSCredentialsProvider,\n {simple}, a.Other", {}, ACCESS_KEY),
        (f"com.amazonaws.auth.EnvironmentVariableCredentialsProvider,{simple}", {}, variables[0]),
        ("com.amazonaws.auth.profile.ProfileCredentialsProvider", {}, profile[0]),
        ("a.Mine", {"aws.credentials.provider.mapping": "a.Mine=" + simple}, ACCESS_KEY),
    ]:
        store.s3a({"aws.credentials.provider": providers} | properties)
        store.fs("-ls", "/")
        assert store.values(lambda request: request.access_key) == {expected}, providers
    store.s3a({"aws.credentials.provider": PROVIDERS + "AnonymousAWSCredentialsProvider"})
    assert "the request had no keys" in store.refusal()


@pytest.mark.parametrize("provider", ["", PROVIDERS + "auth.IAMInstanceCredentialsProvider"])
def test_keys_that_are_renewed_at_each_use_stay_with_their_token(store, forage, provider):
    forage.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"http://127.0.0.1:{store.relay.port}/keys"
    store.s3a({"access.key": "", "secret.key": "", "aws.credentials.provider": provider})
    store.put("a", "x")
    assert len(store.values(lambda request: request.access_key)) > 5


def test_a_role_is_assumed_once_with_its_policy(store):
    role = {
        "arn": "arn:aws:iam::1:role/etl",
        "sts.endpoint": store.endpoint,
        "sts.endpoint.region": "eu-west-1",
        "external.id": "x y",
        "policy": '{"Statement": []}',
        "session.duration": "1h",
    }
    provider = {"aws.credentials.provider": PROVIDERS + "auth.AssumedRoleCredentialProvider"}
    store.s3a(provider | {"assumed.role." + name: value for name, value in role.items()})
    store.fs("-mkdir", "-p", store.root)
    first, *others = store.relay.requests
    assert (first.access_key, first.region) == (ACCESS_KEY, "eu-west-1")
    asked = [first.query[name] for name in ["RoleArn", "ExternalId", "Policy", "DurationSeconds"]]
    assert asked == [role["arn"], "x y", role["policy"], "3600"]
    assert {request.access_key for request in others} == {"key1"}
    store.relay.keys.clear()
    assert "STS did not grant the role" in store.refusal()


def test_requests_go_through_the_proxy(store):
    proxy = {"host": "127.0.0.1", "port": str(store.relay.port), "username": "u", "password": "p:@"}
    store.s3a(
        {"endpoint": f"http://{store.relay.host}:1"}
        | {"proxy." + name: value for name, value in proxy.items()}
    )
    store.put("a", "x")
    login = "Basic " + base64.b64encode(b"u:p:@").decode()
    assert store.values(lambda request: request.headers["proxy-authorization"]) == {login}


def test_the_buckets_region_is_followed(store):
    store.relay.region = "eu-west-1"
    store.s3a({"endpoint.region": "us-west-2"})
    store.fs("-mkdir", "-p", store.root)
    first, *others = (request.region for request in store.relay.requests)
    assert (first, set(others)) == ("us-west-2", {"eu-west-1"})
    store.s3a({"endpoint.region": "us-west-2", "cross.region.access.enabled": "false"})
    assert "set fs.s3a.endpoint.region to eu-west-1" in store.refusal()


@pytest.mark.parametrize(
    ("rules", "properties", "words"),
    [
        (
            {"path_style_error": "SecondLevelDomainForbidden"},
            {"path.style.access": "true"},
            "set fs.s3a.path.style.access to false",
        ),
        ({"has_virtual_hosts": False}, {}, "set fs.s3a.path.style.access to true"),
        ({}, {"endpoint": "http://store.localhost:1"}, "set fs.s3a.path.style.access to true"),
        ({"clock_minutes_ahead": 60.5}, {}, "clock, which is 60 minutes behind the server's"),
        ({}, {"secret.key": "wrong"}, "check the key from fs.s3a.access.key"),
        ({}, {"session.token": "old"}, "renew the keys and the session token"),
        ({}, {"access.key": "", "secret.key": ""}, "no keys: set AWS_ACCESS_KEY_ID"),
    ],
)
def test_an_error_blames_the_true_cause(store, rules, properties, words):
    vars(store.relay).update(rules)
    store.s3a(properties)
    assert words in store.refusal()


def test_a_server_with_only_the_first_listing_is_read_to_the_end(store):
    store.s3a()
    paths = [f"{store.root}/{name}" for name in "abcde"]
    store.fs("-mkdir", "-p", *paths[::2])
    store.fs("-touchz", *paths[1::2])
    store.relay.page_size = 2
    for ignored in [(), ("list-type",)]:
        store.relay.ignored = ignored
        assert store.fs("-ls", "-C", store.root).split() == paths
    store.relay.ignored = ("list-type", "marker")
    assert "cut the listing short" in store.refusal()


def test_parts_can_be_equal(store, forage):
    store.s3a()
    text = random.Random(2).randbytes(9 << 20).hex()
    store.put("big", "old")
    forage.env["FORAGE_FILESYSTEM"] = "s3://lake?parts=equal"
    store.fs("-appendToFile", "-", store.root + "/big", input=text)
    # The input goes to a scratch object first, and is then added to the old one.
    sizes = [part.size for part in store.relay.sent("part")]
    assert sizes == [8 << 20, 8 << 20, 2 << 20, 8 << 20, 8 << 20, (2 << 20) + 3]
    assert store.fs("-cat", store.root + "/big") == "old" + text


def other_cloud(store, scheme):
    """Sets up the site file and the relay as for that cloud."""
    host = store.endpoint.removeprefix("http://")
    store.relay.path_style_error, properties = {
        "oss": (
            "SecondLevelDomainForbidden",
            {"endpoint": host, "connection.secure.enabled": "false"}
            | {"accessKeyId": ACCESS_KEY, "accessKeySecret": SECRET_KEY}
            | {"server-side-encryption-algorithm": "AES256"},
        ),
        "cosn": (
            "PathStyleDomainForbidden",
            {"bucket.endpoint_suffix": host, "bucket.region": "ap-beijing", "useHttps": "false"}
            | {"userinfo.secretId": ACCESS_KEY, "userinfo.secretKey": SECRET_KEY}
            | {"server-side-encryption.algorithm": "SSE-COS"},
        ),
        "obs": (
            "VirtualHostDomainRequired",
            {"endpoint": store.endpoint, "access.key": ACCESS_KEY, "secret.key": SECRET_KEY}
            | {"server-side-encryption-type": "sse-kms"},
        ),
    }[scheme]
    store.site(scheme, properties)


@pytest.mark.parametrize("scheme", ["oss", "cosn", "obs"])
def test_other_clouds_locations(store, forage, sql, scheme):
    other_cloud(store, scheme)
    assert sql(TABLE) == ROWS
    store.put("in.csv", "id\n7\n")
    forage.run("import", f"{scheme}://lake{store.root}/in.csv", "u")
    assert sql("SELECT * FROM u") == "7\n"
    assert all(ENCRYPTION in request.headers for request in store.relay.sent("put"))
    versions = {request.query.get("list-type") for request in store.relay.sent("list")}
    assert ("2" in versions) == (scheme == "oss")
    assert "is not the file system" in store.refusal("-ls", "s3a://lake/")


def test_another_cloud_never_sees_the_keys_for_aws(store, forage):
    forage.env |= store.relay.target.env | {"FORAGE_FILESYSTEM": "oss://lake"}
    store.site("s3a", {"access.key": ACCESS_KEY, "secret.key": SECRET_KEY})
    assert "needs an endpoint" in store.refusal()
    forage.env["FORAGE_FILESYSTEM"] += "?endpoint=" + store.endpoint
    assert "no keys: set OSS_ACCESS_KEY_ID" in store.refusal()
    forage.env |= {"OSS_ACCESS_KEY_ID": ACCESS_KEY, "OSS_ACCESS_KEY_SECRET": SECRET_KEY}
    store.put("a", "x")


@pytest.mark.slow
def test_a_metastore_gets_locations_in_the_clouds_own_scheme(store, forage, sql, tmp_path_factory):
    folder = tmp_path_factory.mktemp("metastore")
    # The Metastore makes a table's folder itself, so it gets a local folder for the bucket.
    properties = {
        "fs.oss.impl": "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme",
        "fs.viewfs.mounttable.lake.linkFallback": f"file://{folder}",
    }
    with Metastore(folder, properties=properties, warehouse="oss://lake/hive") as metastore:
        forage.env["FORAGE_CATALOG"] = metastore.url
        other_cloud(store, "oss")
        del forage.env["FORAGE_WAREHOUSE"]
        assert sql(TABLE) == ROWS
        storage, location = 7, 2
        table = Hive(metastore).call("get_table", "default", "t")
        assert table[storage][location] == "oss://lake/hive/t"
        assert store.fs("-cat", "/hive/t/p=湖北/*") == "3\n"


def s3a_shell(store, *arguments):
    jars = maven_jars("s3a")
    command = [*java_command(store.conf, jars, ()), "org.apache.hadoop.fs.FsShell", *arguments]
    env = {"PATH": os.environ["PATH"], "AWS_EC2_METADATA_DISABLED": "true"}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def what_settings_decide(requests):
    """By kind of request: its addressing, its signer and the headers that come from settings."""
    decided = ("x-amz-server", "x-amz-copy-source-server", "x-amz-acl", "x-amz-storage-class")
    decided += ("x-amz-request-payer", "x-amz-security-token")
    return {
        (request.kind, request.is_virtual_host, request.access_key, request.region)
        + tuple(sorted(item for item in request.headers.items() if item[0].startswith(decided)))
        for request in requests
        if request.kind in ("put", "begin", "part", "copy", "head", "get", "list")
    }


@pytest.mark.slow
@pytest.mark.parametrize("kind", ENCRYPTIONS)
def test_hadoops_own_client_sends_the_same_and_reads_the_same(store, forage, kind):
    keys = zip(["access.key", "secret.key", "session.token"], store.relay.new_keys(), strict=True)
    store.s3a(
        ENCRYPTIONS[kind][0]
        | {"bucket.lake." + name: value for name, value in keys}
        | {"path.style.access": str(kind == "SSE-C"), "endpoint.region": "eu-west-1"}
        # Through a proxy, Java need not resolve the bucket's host name.
        | {"proxy.host": "127.0.0.1", "proxy.port": str(store.relay.port)}
        | {"acl.default": "BucketOwnerFullControl", "create.storage.class": "standard_ia"}
        | {"requester.pays.enabled": "true", "multipart.size": "16M"}
    )
    (forage.folder / "in").mkdir()
    texts = {"big": "0123456789" * (2 << 20), "small": "x"}
    for name, text in texts.items():
        (forage.folder / "in" / name).write_text(text)
    clients = [store.fs, lambda *arguments: s3a_shell(store, *arguments)]
    sent = []
    for number, (writer, reader) in enumerate([clients, clients[::-1]]):
        store.relay.requests.clear()
        writer("-put", forage.folder / "in", f"{store.root}-{number}")
        sent.append(store.relay.requests[:])
        store.relay.requests.clear()
        assert reader("-cat", f"{store.root}-{number}/*") == "".join(texts.values())
        sent.append(store.relay.requests[:])
    assert what_settings_decide(sent[0] + sent[3]) == what_settings_decide(sent[1] + sent[2])
