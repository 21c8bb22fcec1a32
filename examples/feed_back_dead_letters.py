"""Sends the records in a dead-letter topic back to the topics they came from.

python examples/feed_back_dead_letters.py localhost:9092 mgt-dead-letters CAUSE...

It stops at what the topic held when it started. Each run sends all of those causes again.
"""

import json
import sys
from base64 import b64decode

from kafka import KafkaConsumer, KafkaProducer, TopicPartition

servers, topic, *causes = sys.argv[1:]
producer = KafkaProducer(bootstrap_servers=servers)
consumer = KafkaConsumer(
    bootstrap_servers=servers, auto_offset_reset="earliest", isolation_level="read_committed"
)
partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]

sent = 0
for partition, end in consumer.end_offsets(partitions).items():
    consumer.assign([partition])
    while consumer.position(partition) < end:
        for record in consumer.poll(timeout_ms=1000).get(partition, []):
            letter = json.loads(record.value)
            if record.offset >= end or letter["cause"] not in causes:
                continue
            if letter["truncated"]:
                print(f"Cut, so not sent. The whole is at {letter['source']}", file=sys.stderr)
                continue
            value = b64decode(letter["value_base64"])  # mend it here, if it was at fault
            producer.send(letter["source"]["topic"], value, record.key, record.headers).get()
            sent += 1
print(f"Sent back: {sent}")
