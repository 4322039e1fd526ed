"""Avro messages from Confluent's serializer. The registry is a stand-in for its REST API."""

import base64
import json
import ssl
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import unquote

import pytest
from avro_support import avro_client, enum, logical, record
from kafka_support import following, ids_in, stop, types_of
from records_support import Reply, web_server
from site_support import eventually
from test_import_server import make_certificate

FIRST = record(id="int", price=logical("bytes", "decimal", precision=5, scale=1), name="string")
SECOND = record(
    title=("string", {"aliases": ["name"]}),
    id="long",
    price=logical("bytes", "decimal", precision=6, scale=3),
    at=["null", logical("long", "timestamp-micros")],
    user=["null", record("user", level=enum("level", "LOW", "HIGH"))],
)
ACCOUNT = "Basic " + base64.b64encode(b"reader:s3,cret").decode()


class Registry:
    def __init__(self):
        self.schemas = []  # With ids from 1.
        self.subjects = {}
        self.fault = lambda request: None

    def __call__(self, request):
        if fault := self.fault(request):
            return fault
        _, kind, name, *rest = map(unquote, request.path.split("/"))
        if request.method == "POST":
            self.schemas.append(json.loads(request.body))
            self.subjects.setdefault(name, []).append(self.schemas[-1])
            return {"id": len(self.schemas)}
        listed = self.schemas if kind == "schemas" else self.subjects.get(name, [])
        if 1 <= int(rest[-1]) <= len(listed):
            return listed[int(rest[-1]) - 1]
        return Reply({"error_code": 40403, "message": "Schema not found"}, 404)

    def serializer(self, schema, subject="t", references=()):
        api = avro_client("confluent_kafka.schema_registry")
        references = [api.SchemaReference(name, name + "-value", 1) for name in references]
        serialize = avro_client("confluent_kafka.schema_registry.avro").AvroSerializer(
            api.SchemaRegistryClient({"url": self.url}),
            api.Schema(json.dumps(schema), "AVRO", references),
            conf={"subject.name.strategy": api.topic_subject_name_strategy},
        )
        context = avro_client("confluent_kafka.serialization").SerializationContext
        return lambda **fields: serialize(fields, context(subject, "value"))


@pytest.fixture
def registry():
    registry = Registry()
    with web_server(registry) as server:
        registry.url = server.url
        registry.flags = ["--schema-registry", server.url]
        yield registry


@pytest.mark.parametrize("stored_as", ["parquet", "avro"])
def test_the_table_follows_the_schemas(forage, sql, topic, registry, stored_as):
    first, second = registry.serializer(FIRST), registry.serializer(SECOND)
    topic.send([first(id=1, price=Decimal("1234.5"), name="湖北"), None])
    command = ["import", topic.url, "t", *registry.flags]
    forage.run(*command, "--metadata", "offset", "--format", stored_as)
    at = datetime(2024, 3, 1, 8, 0, 0, 5000, UTC)
    topic.send(
        [
            second(id=2**40, price=Decimal("-0.125"), title="b", at=at, user={"level": "HIGH"}),
            first(id=3, price=Decimal(1), name="c"),
        ]
    )
    forage.run(*command)
    assert types_of(forage) == {
        "id": "bigint",
        "price": "decimal(7,3)",
        "name": "string",
        "kafka_offset": "bigint",
        "at": "timestamp",
        "user": "struct<level:string>",
    }
    assert sql.lines("SELECT * FROM t ORDER BY kafka_offset") == [
        "1\t1234.500\t湖北\t0\tNULL\tNULL",
        f'{2**40}\t-0.125\tb\t2\t2024-03-01 08:00:00.005\t{{"level":"HIGH"}}',
        "3\t1.000\tc\t3\tNULL\tNULL",
    ]
    assert "--source-format avro" in forage.refuses("import", topic.url, "t")


def test_references_and_unions_of_records(forage, sql, topic, registry):
    registry.serializer(record("shop.Place", city="string"), "shop.Place")(city="")
    order = record("shop.Order", id="int", origin="Place", goal="shop.Place")
    serialize = registry.serializer(order, "shop.Order", ["shop.Place"])
    topic.send([serialize(id=1, origin={"city": "a"}, goal={"city": "b"})])
    references = [{"name": "shop.Order", "subject": "shop.Order-value", "version": 1}]
    events = ["shop.Order", record("Refund", id="int", why="string")]
    registry.schemas.append({"schema": json.dumps(events), "references": references})
    topic.send([b"\0" + len(registry.schemas).to_bytes(4) + b"\x02\x04\x02x"])
    forage.run("import", topic.url, "t", *registry.flags)
    assert sql.lines("SELECT id, goal.city, why FROM t ORDER BY id") == ["1\tb\tNULL", "2\tNULL\tx"]


def test_a_bad_message_stops_the_import_or_is_kept(forage, sql, topic, registry):
    sql("CREATE TABLE t (id TINYINT, note VARCHAR(3), seen TIMESTAMP) STORED AS ORC")
    good = registry.serializer(record(id="long", note="string", extra=["null", "int"]))
    whole = good(id=0, note="abc", extra=None)
    registry.schemas.append({"schema": "message M {}", "schemaType": "PROTOBUF"})
    bad = {
        good(id=300, note="", extra=None): "column id: the column's type tinyint cannot hold",
        good(id=1, note="abcd", extra=None): "column note",
        good(id=1, note="", extra=5): "column extra: the table has no place",
        registry.serializer(record(seen="long"))(seen=5): "long cannot be read as timestamp",
        whole[:-2]: "damaged or cut off",
        whole + b"x": "longer than its schema says",
        whole.replace(b"abc", b"a\xffc"): "is not UTF-8",
        b'{"id": 1}': "does not start with a schema's id",
        b"\0\0\0\0\x02x": "its type 'PROTOBUF' is not supported",
        b"\0\0\0\1\0x": "no schema of the id 256",
    }
    topic.send(m for i, each in enumerate(bad) for m in (good(id=i, note="", extra=None), each))
    command = ["import", topic.url, "t", *registry.flags]
    assert "partition 0, offset 1, column id" in forage.refuses(*command)
    assert forage.json(*command, "--rejects", "bad")["rejected"] == len(bad)
    assert ids_in(sql) == list(range(len(bad)))
    kept = sql.lines("SELECT hex(value), error FROM bad ORDER BY kafka_offset")
    for line, (value, message) in zip(kept, bad.items(), strict=True):
        assert line.startswith(value.hex().upper() + "\t") and message in line


def test_a_follower_meets_a_new_schema(forage, sql, topic, registry):
    topic.send([registry.serializer(record(id="int"))(id=1)])
    with following(forage, topic, *registry.flags, "--type", "id=string") as follower:
        eventually(lambda: "t" in sql.lines("SHOW TABLES"))
        topic.send([registry.serializer(record(id="int", more="boolean"))(id=2, more=True)])
        eventually(lambda: ids_in(sql) == [1, 2])
        stop(follower)
    assert types_of(forage) == {"id": "string", "more": "boolean"}


def test_the_registry_needs_trust_and_an_account_and_may_be_busy(forage, sql, topic, registry):
    topic.send([registry.serializer(record(id="int"))(id=1)])
    assert "--schema-registry URL" in forage.refuses("import", topic.url, "t")
    certificate = make_certificate(forage.folder)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, forage.folder / "key.pem")
    busy = [Reply(status=503), Reply(status=429)]
    registry.fault = lambda request: (
        Reply(status=401) if request.headers["Authorization"] != ACCOUNT else busy and busy.pop()
    )
    trust = ["--property", f"schema.registry.ssl.truststore.location={certificate}"]
    command = ["import", topic.url, "t", "--rejects", "bad"]
    with web_server(registry, tls) as server:
        wrong = ["--schema-registry", server.url.replace("//", "//reader:wr0ng@")]
        errors = [forage.refuses(*command, *wrong), forage.refuses(*command, *wrong, *trust)]
        assert "truststore.location" in errors[0] and "status 401" in errors[1]
        assert "wr0ng" not in "".join(errors) and sql.lines("SHOW TABLES") == []
        (forage.folder / "client.properties").write_text(
            f"schema.registry.url={server.url}\nbasic.auth.credentials.source=USER_INFO\n"
        )
        account = ["--property", "basic.auth.user.info=reader:s3,cret", *trust]
        forage.run(
            *command, "--source-format=avro", "--properties-file=client.properties", *account
        )
    assert ids_in(sql) == [1] and not busy
    stored = b"".join(path.read_bytes() for path in forage.home.rglob("*") if path.is_file())
    assert b"s3,cret" not in stored and b"wr0ng" not in stored
