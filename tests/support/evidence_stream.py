"""An evidence topic, an account topic and a group: what a test or benchmark of `watch` works on."""

import json
import uuid
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from tests.support.kafka_broker import wait_for
from tests.support.made_up_accounts import post_verdict

WATCH = ["telescope", "watch"]
# It has no account thresholds of its own, so the cautious ones hold.
PROFILE = "smollm2-135m"
_MARKER = "marker-"


class EvidenceStream:
    def __init__(self, broker, partitions=2):
        self.broker = broker
        self.group = name = uuid.uuid4().hex[:12]
        self.evidence, self.accounts = f"{name}-evidence", f"{name}-accounts"
        self.cases = f"{name}-cases"
        topics = {
            self.evidence: {"num_partitions": partitions},
            self.accounts: {"num_partitions": 1},
            self.cases: {"num_partitions": 1},
        }
        broker.admin.create_topics(topics, wait_for_metadata=True)
        self._partitions = [TopicPartition(self.evidence, n) for n in range(partitions)]
        self._reader = KafkaConsumer(
            bootstrap_servers=broker.address,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            fetch_max_wait_ms=50,
        )
        self._reader.assign([TopicPartition(self.accounts, 0), TopicPartition(self.cases, 0)])
        self._published = {self.accounts: [], self.cases: []}

    def close(self):
        self._reader.close()

    def environment(self, **settings):
        defaults = {
            "bootstrap_servers": self.broker.address,
            "evidence_topic": self.evidence,
            "account_topic": self.accounts,
            "group_id": self.group,
            "state_dir": "state",
            "http_port": 0,
        }
        return {f"TELESCOPE_{name.upper()}": str(to) for name, to in (defaults | settings).items()}

    def send(self, events, **options):
        """As the service does: keyed by post id."""
        self.send_records(
            ((each.id.encode(), each.to_json().encode()) for each in events), **options
        )

    def send_records(self, records, **options):
        send = self.broker.producer.send
        for sent in [send(self.evidence, value, key, **options) for key, value in records]:
            sent.get(timeout=120)

    def unread(self):
        """The records of the evidence topic that the group has not committed."""
        group = f"{self.group}-watch"
        committed = self.broker.admin.list_group_offsets({group: None})[group]
        ends = self.broker.admin.list_partition_offsets(dict.fromkeys(self._partitions, -1))
        return sum(
            ends[each].offset - max(0, committed[each].offset if each in committed else 0)
            for each in self._partitions
        )

    def settle(self, wait=wait_for):
        """Waits for both steps. New authors' verdicts come out behind all that was sent before."""
        wait(lambda: not self.unread(), "the evidence to be committed")
        markers = {f"{_MARKER}{uuid.uuid4()}" for _ in range(15 * len(self._partitions))}
        self.send(post_verdict(marker, 0, 0.0) for marker in markers)
        wait(lambda: markers <= {author for author, _ in self._read()}, "the markers")

    def published(self):
        """Each (author, account verdict) so far, in order. A tombstone's verdict is None."""
        return [each for each in self._read() if not each[0].startswith(_MARKER)]

    def labels(self):
        latest = dict(self.published())
        return {author: verdict["label"] for author, verdict in latest.items() if verdict}

    def published_cases(self):
        self._read()
        assert all(key == case["id"] for key, case in self._published[self.cases])
        return [case for _, case in self._published[self.cases]]

    def own_topics(self):
        """Those that `watch` made."""
        return [each for each in self.broker.admin.list_topics() if f"__{self.group}-watch" in each]

    def records(self, topic):
        """Every committed record that a topic holds."""
        options = {"isolation_level": "read_committed", "fetch_max_wait_ms": 50}
        with closing(KafkaConsumer(bootstrap_servers=self.broker.address, **options)) as reader:
            partitions = [TopicPartition(topic, n) for n in reader.partitions_for_topic(topic)]
            reader.assign(partitions)
            reader.seek_to_beginning()
            ends, found = reader.end_offsets(partitions), []
            while any(reader.position(each) < ends[each] for each in partitions):
                found += [each for batch in reader.poll(100).values() for each in batch]
        return found

    def _read(self):
        while batches := self._reader.poll(100, max_records=10_000):
            for partition, batch in batches.items():
                self._published[partition.topic] += [
                    (each.key.decode(), each.value and json.loads(each.value)) for each in batch
                ]
        return self._published[self.accounts]
