"""A team's own moderation consumer: one rule of its own, and the detector beside it.

python examples/moderation_consumer.py localhost:9092 posts [PROFILE]
"""

import json
import sys

from kafka import KafkaConsumer

from telescope import Detector

servers, topic, *profile = sys.argv[1:]
detector = Detector.load(*profile)
consumer = KafkaConsumer(
    topic,
    bootstrap_servers=servers,
    group_id="moderation",
    auto_offset_reset="earliest",
    enable_auto_commit=False,
    max_poll_records=32,
)

while True:
    batches = consumer.poll(timeout_ms=1000).values()
    posts = [json.loads(record.value) for batch in batches for record in batch]
    verdicts = detector.detect([post["text"] for post in posts])  # one call, so they share batches
    for post, verdict in zip(posts, verdicts, strict=True):
        reasons = ["many_links"] if post["text"].count("://") >= 3 else []
        if verdict.label == "machine":
            reasons.append("machine_generated")
        if reasons:
            print(json.dumps({"review": post["id"], "reasons": reasons}), flush=True)
    if posts:
        consumer.commit()  # only now, so that a crash repeats posts and never skips them
