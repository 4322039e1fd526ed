"""A private Kafka broker, in KRaft mode, and its topics."""

import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from confluent_kafka import KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from harness.java_server import JavaServer, maven_jars
from harness.kdc import Kdc
from harness.mysql_server import free_port

USER = "reader"
PASSWORD = "open;sesame 7"
CLUSTER_ID = "Zm9yYWdlLWthZmthLXRlcw"
QUIET = {"log_level": 0, "error_cb": lambda _: None}


class KafkaBroker(JavaServer):
    """`port` asks for nothing. `ports` has one for each security protocol; SSL wants `certificate`
    from its clients too, with `key`. With a KDC, SASL_PLAINTEXT takes Kerberos."""

    def __init__(self, folder: Path, kdc: Kdc | None = None) -> None:
        super().__init__(folder, maven_jars("kafka"), kdc.java_options if kdc else ())
        self.address = f"127.0.0.1:{self.port}"
        self.ports = {"PLAINTEXT": self.port}
        for name in ("SSL", "SASL_PLAINTEXT", "SASL_SSL", "CONTROLLER"):
            self.ports[name] = free_port()
        self.certificate = folder / "certificate.pem"
        self.key = folder / "key.pem"
        self._settings = self.conf / "server.properties"
        self._write_settings(self._make_key_store())
        if kdc:
            self._take_kerberos(kdc)
        storage = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", str(self._settings)]
        if self.launch(storage).wait() != 0:
            raise RuntimeError(f"cannot format Kafka's storage: {self.log.read_text()[-4000:]}")

    def _make_key_store(self) -> Path:
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker "
            "-addext subjectAltName=IP:127.0.0.1"
        )
        openssl = str(Path(sys.prefix) / "bin/openssl")
        files = ["-keyout", str(self.key), "-out", str(self.certificate)]
        subprocess.run([openssl, *request.split(), *files], check=True, capture_output=True)
        store = self.conf / "store.pem"
        store.write_text(self.key.read_text() + self.certificate.read_text())
        return store

    def _write_settings(self, key_store: Path) -> None:
        listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items())
        protocols = (f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.ports)
        accounts = (
            "org.apache.kafka.common.security.plain.PlainLoginModule required "
            f'user_{USER}="{PASSWORD}";'
        )
        self._settings.write_text(
            f"""process.roles=broker,controller
            node.id=1
            controller.quorum.voters=1@127.0.0.1:{self.ports["CONTROLLER"]}
            controller.listener.names=CONTROLLER
            listeners={listeners}
            advertised.listeners={listeners}
            listener.security.protocol.map={",".join(protocols)}
            log.dirs={self.folder}/data
            auto.create.topics.enable=false
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            log.cleaner.dedupe.buffer.size=4194304
            log.index.size.max.bytes=1048576
            log.retention.ms=-1
            num.network.threads=1
            broker.heartbeat.interval.ms=500
            broker.session.timeout.ms=6000
            sasl.enabled.mechanisms=PLAIN
            listener.name.sasl_plaintext.plain.sasl.jaas.config={accounts}
            listener.name.sasl_ssl.plain.sasl.jaas.config={accounts}
            listener.name.ssl.ssl.client.auth=required
            ssl.keystore.type=PEM
            ssl.keystore.location={key_store}
            ssl.truststore.type=PEM
            ssl.truststore.location={self.certificate}
            """
        )

    def _take_kerberos(self, kdc: Kdc) -> None:
        service = "kafka/127.0.0.1"
        with self._settings.open("a") as settings:
            settings.write(
                f"""sasl.kerberos.service.name=kafka
                listener.name.sasl_plaintext.sasl.enabled.mechanisms=GSSAPI
                listener.name.sasl_plaintext.gssapi.sasl.jaas.config=\\
                  com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true \\
                  storeKey=true keyTab="{kdc.keytab(service)}" principal="{service}@{kdc.realm}";
                """
            )

    def main(self) -> list[str]:
        return ["kafka.Kafka", str(self._settings)]


class Topic:
    def __init__(self, address: str, name: str, partitions: int = 1) -> None:
        self.address = address
        self.name = name
        self.url = f"kafka://{address}/{name}"
        self.admin = AdminClient({"bootstrap.servers": address} | QUIET)
        self.create(partitions)

    def create(self, partitions: int) -> None:
        self.admin.create_topics([NewTopic(self.name, partitions)])[self.name].result()
        self._await_leaders(partitions)

    def delete(self) -> None:
        self.admin.delete_topics([self.name])[self.name].result()

    def grow(self, partitions: int) -> None:
        self.admin.create_partitions([NewPartitions(self.name, partitions)])[self.name].result()
        self._await_leaders(partitions)

    def _await_leaders(self, partitions: int) -> None:
        self.partitions = partitions
        deadline = time.monotonic() + 60
        while len(self.admin.list_topics(self.name, 60).topics[self.name].partitions) < partitions:
            assert time.monotonic() < deadline
            time.sleep(0.02)
        self.ends()
        self._producer = self.producer()

    def ends(self) -> list[int]:
        asked = {TopicPartition(self.name, i): OffsetSpec.latest() for i in range(self.partitions)}
        deadline = time.monotonic() + 60
        while True:
            try:
                answers = self.admin.list_offsets(asked)
                return [answers[each].result().offset for each in asked]
            except KafkaException:  # A leader is new, or not yet chosen.
                assert time.monotonic() < deadline
                self.admin.list_topics(self.name, 60)
                time.sleep(0.02)

    def expire(self, partition: int, offset: int) -> None:
        """Deletes the messages below the offset, as retention does."""
        place = TopicPartition(self.name, partition, offset)
        for answer in self.admin.delete_records([place]).values():
            answer.result()

    def producer(self, properties: dict[str, Any] | None = None) -> Producer:
        own = {"bootstrap.servers": self.address, "reconnect.backoff.max.ms": 500}
        return Producer(own | QUIET | (properties or {}))

    def send(self, values: Iterable[str | bytes | None], **fields: Any) -> None:
        """To the partitions in turn, unless `fields` names one. None is a tombstone."""
        for number, value in enumerate(values):
            message = {"partition": number % self.partitions} | fields
            while True:
                try:
                    self._producer.produce(self.name, value, **message)
                    break
                except BufferError:
                    self._producer.poll(0.02)
        assert self._producer.flush(120) == 0
