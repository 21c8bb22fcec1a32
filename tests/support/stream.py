"""An input topic, its output topics and a group: what one test or benchmark works on."""

import json
import uuid

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from tests.support.kafka_broker import wait_for

COMPACTED = {"cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0"}
KEPT = {"retention.ms": "-1"}  # or the broker deletes records that a test dates in the past


def post(number, text="A post.", **fields):
    return json.dumps({"id": str(number), "text": text, **fields}).encode()


def numbers(stop, start=0):
    """The ids of these posts, sorted as `Stream.verdict_ids` sorts them."""
    return sorted(map(str, range(start, stop)))


class Stream:
    def __init__(self, broker, partitions=2, posts=None, verdicts=None, dead_letters=None):
        """`posts`, `verdicts` and `dead_letters` are the topics' configurations."""
        self.broker = broker
        self.group = name = uuid.uuid4().hex[:12]
        self.input, self.output, self.dead = f"{name}-posts", f"{name}-verdicts", f"{name}-dead"
        self.evidence = f"{name}-evidence"
        self.partitions = [TopicPartition(self.input, number) for number in range(partitions)]
        self._ends = {}
        topics = {
            self.input: {"num_partitions": partitions, "configs": KEPT | (posts or {})},
            self.output: {"num_partitions": 1, "configs": verdicts or {}},
            self.dead: {"num_partitions": 1, "configs": dead_letters or {}},
            self.evidence: {"num_partitions": 1},
        }
        broker.admin.create_topics(topics, wait_for_metadata=True)

    def environment(self, **settings):
        """`kafka__client_id=x` gives TELESCOPE_KAFKA__CLIENT_ID."""
        defaults = {
            "bootstrap_servers": self.broker.address,
            "input_topic": self.input,
            "output_topic": self.output,
            "dead_letter_topic": self.dead,
            "group_id": self.group,
            "publish": "all",
            "http_port": 0,
        }
        return {f"TELESCOPE_{name.upper()}": str(to) for name, to in (defaults | settings).items()}

    def send(self, values, partition=None, producer=None, **options):
        """To the partitions in turn, unless one is named. Returns once all are acknowledged."""
        producer = producer or self.broker.producer
        sends = []
        for index, value in enumerate(values):
            number = index % len(self.partitions) if partition is None else partition
            sends.append(producer.send(self.input, value, partition=number, **options))
        for send in sends:
            written = send.get(timeout=120)
            self._ends[written.partition] = written.offset + 1

    def send_posts(self, stop, start=0, **options):
        self.send([post(number) for number in range(start, stop)], **options)

    def committed(self):
        offsets = self.broker.admin.list_group_offsets({self.group: None})[self.group]
        return {each.partition: at.offset for each, at in offsets.items() if at.offset > 0}

    def caught_up(self):
        committed = self.committed()
        return all(committed.get(partition, 0) >= end for partition, end in self._ends.items())

    def wait_until_committed(self, seconds=120):
        wait_for(self.caught_up, "every post to be committed", seconds)

    def read(self, topic, isolation="read_committed"):
        """All that a topic of one partition holds. Waits for open transactions to end."""
        partition = TopicPartition(topic, 0)
        end = self.broker.admin.list_partition_offsets({partition: -1})[partition].offset
        records = []
        if end:
            with KafkaConsumer(
                bootstrap_servers=self.broker.address,
                isolation_level=isolation,
                auto_offset_reset="earliest",
                fetch_max_wait_ms=50,
            ) as reader:
                reader.assign([partition])
                while reader.position(partition) < end:
                    records += reader.poll(100, max_records=10_000).get(partition, [])
        return records

    def verdicts(self, isolation="read_committed"):
        return [json.loads(each.value) for each in self.read(self.output, isolation) if each.value]

    def verdict_ids(self, isolation="read_committed"):
        return sorted(verdict["id"] for verdict in self.verdicts(isolation))

    def latest_by_key(self, topic):
        """What compaction would leave of a topic."""
        latest = {record.key.decode(): record.value for record in self.read(topic)}
        return {key: json.loads(value) for key, value in latest.items() if value}

    def dead_letters(self):
        return [json.loads(record.value) for record in self.read(self.dead)]

    def send_in_transactions(self, committed, aborted):
        """To partition 0. The aborted values lie between two halves of the committed ones."""
        half = len(committed) // 2
        options = {"bootstrap_servers": self.broker.address, "transactional_id": self.group}
        with KafkaProducer(**options) as producer:
            producer.init_transactions()
            for values in (committed[:half], aborted, committed[half:]):
                producer.begin_transaction()
                self.send(values, partition=0, producer=producer)
                producer.abort_transaction() if values is aborted else producer.commit_transaction()
        self._ends[0] += 1  # the last marker
        latest = {self.partitions[0]: -1}
        list_ends = self.broker.admin.list_partition_offsets
        wait_for(lambda: list_ends(latest, 1)[self.partitions[0]].offset == self._ends[0])

    def send_and_compact(self, keys):
        """Post `n` gets the key `keys[n]`. The topic needs COMPACTED, and one partition."""
        for number, key in enumerate(keys):
            # A record this much later than its segment's first starts a new segment.
            self.send([post(number)], key=key, timestamp_ms=1_000_000 * (number + 1))
        wait_for(lambda: len(self.read(self.input)) == len(set(keys)), "compaction")
