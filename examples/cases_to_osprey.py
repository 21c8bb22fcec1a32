"""Hands the cases of the review topic to Osprey's rules engine, as actions.

python examples/cases_to_osprey.py localhost:9092 mgt-cases [osprey.actions_input]

The envelope is the one that roostorg/osprey reads at 699ff64. This was not run against Osprey.
"""

import hashlib
import json
import sys
from datetime import UTC, datetime

from kafka import KafkaConsumer, KafkaProducer

servers, cases_topic, actions_topic, *_ = *sys.argv[1:], "osprey.actions_input"
producer = KafkaProducer(bootstrap_servers=servers)
consumer = KafkaConsumer(
    cases_topic,
    bootstrap_servers=servers,
    group_id="cases-to-osprey",
    auto_offset_reset="earliest",
    enable_auto_commit=False,
    isolation_level="read_committed",  # `watch` publishes in transactions
)

while True:
    records = [record for batch in consumer.poll(timeout_ms=1000).values() for record in batch]
    for record in records:
        if record.value is None:  # a tombstone: the case's author was erased
            continue
        case = json.loads(record.value)
        # Osprey's ids are whole numbers. A case that is sent again keeps its number.
        number = int.from_bytes(hashlib.sha256(case["id"].encode()).digest()[:6])
        action = {"action_id": number, "action_name": "telescope_case", "data": case}
        sent = datetime.fromtimestamp(record.timestamp / 1000, UTC)
        envelope = {"send_time": f"{sent:%Y-%m-%dT%H:%M:%S.%fZ}", "data": action}
        producer.send(actions_topic, json.dumps(envelope).encode()).get()
    if records:
        consumer.commit()  # only now, so that a crash repeats cases and never skips them
