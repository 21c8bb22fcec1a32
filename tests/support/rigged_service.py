"""The service with a detector that costs nothing, and with faults that can be asked for.

Run as `python -m tests.support.rigged_service FOLDER`. Files in FOLDER steer it:

- `hold`: while it exists, scoring blocks, and `holding` appears.
- `slow`: scoring takes the seconds that it holds for each token, in batches of one post.
- `broken`: scoring raises, as a failed device does.
- `profile`: the profile's name. An empty one does not load.
- `POINT.SIGNAL`, such as `before_send.SIGKILL`: the process sends itself that signal there, once.
- `commit_first`, at start: offsets are committed before publishing, which is wrong.
"""

import os
import signal
import sys
import time
from pathlib import Path

from kafka import KafkaConsumer

from consumer.kafka.publisher import Publisher
from consumer.service.assembly import run_service
from consumer.service.delivery import Delivery
from consumer.settings import ServiceSettings
from telescope import UserError, Verdict
from telescope.errors import CancelledError
from telescope.monitor import BatchReport, Monitor
from telescope.settings import BatchLimits

POINTS = ["before_send", "after_acknowledgement", "before_commit"]


class CheapDetector:
    """Flags a post that has the word "delve"."""

    def __init__(self, folder, monitor=None):
        self._folder = folder
        self._monitor = monitor or Monitor()
        profile = folder / "profile"
        self.name = profile.read_text() if profile.exists() else "cheap"
        if not self.name:
            raise UserError("The profile is empty.")

    def detect(self, posts):
        while (self._folder / "hold").exists():
            (self._folder / "holding").touch()
            time.sleep(0.05)
        if (self._folder / "broken").exists():
            raise RuntimeError(f"CUDA error while scoring {posts[0].text}")
        verdicts = [self._verdict(post) for post in posts]
        slow = self._folder / "slow"
        seconds_a_token = float(slow.read_text() or 0) if slow.exists() else 0
        for batch in [[each] for each in verdicts] if seconds_a_token else [verdicts]:
            if self._monitor.should_stop():
                raise CancelledError
            tokens = sum(verdict.tokens for verdict in batch)
            time.sleep(seconds := tokens * seconds_a_token)
            self._monitor.scored(BatchReport(len(batch), tokens, 0, seconds, 0, BatchLimits.of()))
        return verdicts

    def _verdict(self, post):
        flagged = "delve" in post.text
        return Verdict(
            id=post.id,
            label="machine" if flagged else "human",
            language=post.language or "en",
            tokens=len(post.text) // 3,
            score=0.5 if flagged else 1.0,
            threshold=0.75,
            profile=self.name,
            source=post.source,
            fields=dict(post.fields),
            author=post.author,
            time=post.time,
        )


def rig(folder):
    def reach(point):
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            if (armed := folder / f"{point}.{fault.name}").exists():
                armed.unlink()
                os.kill(os.getpid(), fault)

    publish, deliver = Publisher.publish, Delivery.deliver
    commit, commit_transaction = KafkaConsumer.commit, Publisher.commit_transaction

    def rigged_publish(self, messages):
        reach("before_send")
        publish(self, messages)
        reach("after_acknowledgement")

    def rigged_commit(self, offsets):
        if any(each.offset for each in offsets.values()):  # not a new group's starting point
            reach("before_commit")
        commit(self, offsets)

    def rigged_commit_transaction(self):
        reach("before_commit")
        commit_transaction(self)

    def deliver_after_commit(self, window, *rest):
        self._intake.commit(window.offsets)
        deliver(self, window, *rest)

    Publisher.publish = rigged_publish
    KafkaConsumer.commit = rigged_commit
    Publisher.commit_transaction = rigged_commit_transaction
    if (folder / "commit_first").exists():
        Delivery.deliver = deliver_after_commit


if __name__ == "__main__":
    controls = Path(sys.argv[1])
    rig(controls)
    try:
        run_service(ServiceSettings.load(), lambda monitor: CheapDetector(controls, monitor))
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
