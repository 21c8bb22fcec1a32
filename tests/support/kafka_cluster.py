"""Three brokers of Apache Kafka on loopback, with every partition on all three."""

import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import KafkaError

from tests.support.kafka_broker import KafkaBroker, Quorum, free_ports, wait_for


class KafkaCluster:
    """`Stream` takes it in place of one broker."""

    def __init__(self, folder):
        quorum = Quorum(free_ports(3))
        self.brokers = []
        for node in (1, 2, 3):
            (folder / str(node)).mkdir()
            self.brokers.append(KafkaBroker(folder / str(node), quorum, node))
        self.address = ",".join(broker.address for broker in self.brokers)
        self.admin = self.producer = None

    def start(self):
        for broker in self.brokers:
            broker.launch()
        for broker in self.brokers:
            broker.wait_until_listening()
        self.connect()

    def connect(self, without=None):
        """Makes `admin` and `producer` anew, once the cluster consists of the expected brokers."""
        self.disconnect()
        live = [broker for broker in self.brokers if broker is not without]
        options = {"bootstrap_servers": live[0].address, "request_timeout_ms": 15_000}

        def settled():
            with suppress(KafkaError), KafkaAdminClient(**options) as admin:
                known = admin.describe_cluster()["brokers"]
                return sum(not each.get("is_fenced") for each in known) == len(live)

        wait_for(settled, "the cluster to settle", seconds=300)
        self.admin = KafkaAdminClient(**options)
        self.producer = KafkaProducer(**options, linger_ms=5)

    def disconnect(self):
        if self.admin:
            with suppress(KafkaError):
                self.admin.close()
                self.producer.close(timeout=5)
        self.admin = self.producer = None

    def leader_of(self, topic):
        """Of its first partition. The coordinators' own topics have only one here."""
        [found] = self.admin.describe_topics([topic])
        first = min(found["partitions"], key=lambda each: each["partition_index"])
        return self.brokers[first["leader_id"] - 1]

    def wait_until_whole(self):
        """Until every replica has caught up, so that any one broker can go."""
        self.connect()

        def in_sync():
            with suppress(KafkaError):
                topics = self.admin.describe_topics()
                return all(len(p["isr_nodes"]) == 3 for each in topics for p in each["partitions"])

        wait_for(in_sync, "the replicas to catch up", seconds=300)


@contextmanager
def running_cluster():
    with tempfile.TemporaryDirectory(prefix="kafka-") as folder:
        cluster = KafkaCluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.disconnect()
            for broker in cluster.brokers:
                broker.stop(kill=True)
