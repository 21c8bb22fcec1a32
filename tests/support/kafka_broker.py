"""Apache Kafka on loopback, from its Maven artifacts, with TLS, SASL and access control."""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from base64 import urlsafe_b64encode
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError

POM = Path(__file__).with_name("pom.xml")
USER, PASSWORD = "moderator", "correct-horse-battery"

# Quick to start and small, rather than fast once warm.
_JAVA_OPTIONS = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto"]
_JAAS = "org.apache.kafka.common.security.{} required{};"
_OAUTH_SUBJECT = ' unsecuredLoginStringClaim_sub="broker"'
_PROPERTIES = """
process.roles=broker,controller
node.id={node}
log.dirs={folder}/log
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
listeners={listeners}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
ssl.keystore.type=PEM
ssl.keystore.location={folder}/key-and-certificate.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config={oauth}
listener.name.sasl_ssl.plain.sasl.jaas.config={plain}
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config={scram}
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={scram}
auto.create.topics.enable=false
default.replication.factor={replicas}
min.insync.replicas={in_sync}
auto.leader.rebalance.enable=false
offsets.topic.replication.factor={replicas}
offsets.topic.num.partitions=1
transaction.state.log.replication.factor={replicas}
transaction.state.log.min.isr={in_sync}
transaction.state.log.num.partitions=1
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.backoff.ms=200
log.cleaner.dedupe.buffer.size=4194304
log.index.size.max.bytes=65536
"""


def missing_tools():
    return [tool for tool in ("java", "mvn", "openssl") if not shutil.which(tool)]


def wait_for(condition, what="the condition", seconds=120):
    """Returns the first true value. The limit is only there to end a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.1)
    return value


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def write_certificate(folder, *options, name="broker"):
    """For 127.0.0.1, and self-signed unless `options` name a CA. Returns it and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    _run(*request.split(), *subject, *options, "-keyout", key, "-out", certificate)
    return certificate, key


def write_lax_ca(folder):
    """A CA with no key usage, as older Strimzi made them. Returns it, a certificate and its key."""
    (folder / "ca").mkdir()
    authority, authority_key = write_certificate(folder / "ca", name="authority")
    signed = ["-CA", authority, "-CAkey", authority_key, "-addext", "basicConstraints=CA:FALSE"]
    return authority, *write_certificate(folder, *signed)


@dataclass(frozen=True)
class Quorum:
    """What the brokers of one cluster share. Each is a controller too."""

    controller_ports: list[int]
    cluster_id: str = field(
        default_factory=lambda: urlsafe_b64encode(b"a" + uuid.uuid4().bytes[1:]).decode()[:22]
    )


class KafkaBroker:
    def __init__(self, folder, quorum=None, node=1):
        self.folder, self.node = folder, node
        self._process = None
        quorum = quorum or Quorum(free_ports(1))
        names = ["PLAINTEXT", "SSL", "SASL_SSL"]
        spare = [port for port in free_ports(6) if port not in quorum.controller_ports]
        ports = dict(zip(names, spare, strict=False))
        ports["CONTROLLER"] = quorum.controller_ports[node - 1]
        voters = [f"{n}@127.0.0.1:{port}" for n, port in enumerate(quorum.controller_ports, 1)]
        self.addresses = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        self.address = self.addresses["PLAINTEXT"]
        self.certificate, key = write_certificate(folder)
        keystore = key.read_text() + self.certificate.read_text()
        (folder / "key-and-certificate.pem").write_text(keystore)
        self._properties = folder / "server.properties"
        self._properties.write_text(
            _PROPERTIES.format(
                folder=folder,
                listeners=",".join(f"{name}://{at}" for name, at in self.addresses.items()),
                plain=_JAAS.format("plain.PlainLoginModule", f' user_{USER}="{PASSWORD}"'),
                scram=_JAAS.format("scram.ScramLoginModule", ""),
                # Kafka's own validator for tests, which takes any unsigned token that is in date.
                oauth=_JAAS.format("oauthbearer.OAuthBearerLoginModule", _OAUTH_SUBJECT),
                node=node,
                voters=",".join(voters),
                replicas=len(voters),
                in_sync=len(voters) // 2 + 1,
            )
        )
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        self._java = ["java", *_JAVA_OPTIONS, quiet, "-cp", f"{_jars()}/*"]
        login = f"[name={USER},password={PASSWORD}]"
        logins = [f"--add-scram=SCRAM-SHA-{bits}={login}" for bits in (256, 512)]
        storage = ["kafka.tools.StorageTool", "format", "-t", quorum.cluster_id]
        _run(*self._java, *storage, "-c", self._properties, *logins)

    def launch(self):
        """Does not wait."""
        with (self.folder / "broker.log").open("a") as log:
            command = [*self._java, "kafka.Kafka", self._properties]
            self._process = subprocess.Popen(command, stdout=log, stderr=log)

    def wait_until_listening(self):
        wait_for(self._listening, "Kafka to start", seconds=300)

    def start(self):
        """Also makes `admin` and `producer` anew."""
        self.launch()
        self.wait_until_listening()
        self.connect()

    def connect(self):
        options = {"bootstrap_servers": self.address, "bootstrap_timeout_ms": 120_000}
        self.admin = KafkaAdminClient(**options)
        self.producer = KafkaProducer(**options, max_request_size=2**24, linger_ms=5)
        wait_for(self._serves_groups, "the group coordinator")

    def stop(self, kill=False):
        if self._process and self._process.poll() is None:
            with suppress(KafkaError, AttributeError):  # it may have failed to start
                self.admin.close()
                self.producer.close(timeout=10)
            self._process.kill() if kill else self._process.terminate()
            self._process.wait()

    def limit_producer(self, client_id, bytes_a_second):
        client = ["--entity-type", "clients", "--entity-name", client_id]
        quota = ["--alter", "--add-config", f"producer_byte_rate={bytes_a_second}"]
        tool = ["kafka.admin.ConfigCommand", "--bootstrap-server", self.address]
        _run(*self._java, *tool, *client, *quota)

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _serves_groups(self):
        with suppress(KafkaError):
            return self.admin.list_group_offsets("any")

    def _listening(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"Kafka stopped: {(self.folder / 'broker.log').read_text()[-3000:]}")
        host, port = self.address.split(":")
        with socket.socket() as client:
            return client.connect_ex((host, int(port))) == 0


@contextmanager
def running_kafka():
    with tempfile.TemporaryDirectory(prefix="kafka-") as folder:
        broker = KafkaBroker(Path(folder))
        try:
            broker.start()
            yield broker
        finally:
            broker.stop(kill=True)


def _jars():
    """Resolved once for each version of the POM."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "telescope-tests"
    jars = cache / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    if not jars.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = tempfile.mkdtemp(dir=cache)
        copy = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        _run("mvn", "--quiet", "--batch-mode", "--file", POM, *copy)
        Path(partial).rename(jars)
    return jars


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stdout[-3000:]}{done.stderr[-3000:]}")
