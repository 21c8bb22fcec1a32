"""Sends numbered posts through three instances while faults strike, and counts the outcome."""

import random
import signal
import sys
import time
from base64 import b64decode
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from tests.support.instance import SHORT_SESSION, Instance
from tests.support.kafka_broker import KafkaBroker, wait_for
from tests.support.kafka_cluster import KafkaCluster
from tests.support.rigged_service import POINTS
from tests.support.stream import Stream, post

INSTANCES, PARTITIONS = 3, 6
BAD_EVERY = 100
BROKER_AWAY_SECONDS = 20  # long enough for the others to take its place
STALL_SECONDS = 6  # twice the group's session
FAULTS = [
    *["kill", "terminate", "stall"] * 2,
    *(f"kill {point}" for point in POINTS),
    *(f"stall {point}" for point in POINTS),
    "kill broker",
    "terminate broker",
]
CLUSTER_FAULTS = [*FAULTS, "stall broker", "kill broker"]


@dataclass(frozen=True)
class Tally:
    judged: int
    dead_lettered: int
    lost: int
    duplicated: int

    def keeps(self, delivery: str) -> bool:
        return not self.lost and not (delivery == "exactly-once" and self.duplicated)


class Soak:
    def __init__(
        self, broker: KafkaBroker | KafkaCluster, folder: Path, delivery: str, commit_first: bool
    ):
        self.stream = Stream(broker, PARTITIONS)
        self._folders = (folder / str(number) for number in count())
        self._controls = ["commit_first"] * commit_first
        self._environment = self.stream.environment(
            delivery=delivery, window_size=32, drain_seconds=10, **SHORT_SESSION
        )
        self._instances = [self._start() for _ in range(INSTANCES)]
        self._sent = 0

    def run(self, posts: int, faults: list[str], seed: int) -> Tally:
        chance = random.Random(seed)
        try:
            for step, fault in enumerate(chance.sample(faults, len(faults)), 1):
                victim = chance.randrange(INSTANCES)
                print(f"{self._sent:>6} sent; {fault} (instance {victim})", file=sys.stderr)
                wait_for(self._whole, "all instances to have partitions")
                self._strike(fault, victim, up_to=posts * step // len(faults))
            self.stream.wait_until_committed(seconds=300)
        finally:
            for instance in self._instances:
                instance.kill()
        return self._tally(posts)

    def _strike(self, fault: str, victim: int, up_to: int) -> None:
        """Each fault meets a fresh burst of posts."""
        action, _, where = fault.partition(" ")
        instance, broker = self._instances[victim], self.stream.broker
        if where in POINTS:
            instance.set(armed := f"{where}.{'SIGKILL' if action == 'kill' else 'SIGSTOP'}")
            self._send(up_to)
            wait_for(lambda: not instance.has(armed) or self.stream.caught_up())
            if instance.has(armed):
                print("  its partitions had moved, so this one did not strike", file=sys.stderr)
                instance.clear(armed)
        else:
            for each in self._instances:
                each.set("hold")
            self._send(up_to)
            for each in self._instances:
                each.clear("hold")
            time.sleep(0.05)

        if where == "broker" and isinstance(broker, KafkaCluster):
            self._strike_one_of(broker, action, victim)
        elif where == "broker":
            broker.stop(kill=action == "kill")
            broker.start()
        elif action == "stall":
            instance.process.send_signal(signal.SIGSTOP)
            time.sleep(STALL_SECONDS)
            instance.process.send_signal(signal.SIGCONT)
        else:
            instance.kill() if action == "kill" else instance.stop()
            self._instances[victim] = self._start()

    def _strike_one_of(self, cluster: KafkaCluster, action: str, victim: int) -> None:
        """The victim is the leader of the verdicts, or one of the two coordinators."""
        topics = [self.stream.output, "__consumer_offsets", "__transaction_state"]
        known = cluster.admin.list_topics()
        broker = cluster.leader_of(topics[victim] if topics[victim] in known else self.stream.input)
        cluster.disconnect()
        broker.freeze() if action == "stall" else broker.stop(kill=action == "kill")
        time.sleep(BROKER_AWAY_SECONDS)
        broker.thaw() if action == "stall" else broker.launch()
        cluster.wait_until_whole()

    def _start(self) -> Instance:
        return Instance(next(self._folders), self._environment, self._controls)

    def _whole(self) -> bool:
        for instance in self._instances:
            if instance.process.poll() is not None:
                raise RuntimeError(f"An instance ended by itself:\n{instance.log}")
        held = [instance.partitions() for instance in self._instances]
        return all(held) and sorted(map(len, held)) == [PARTITIONS // INSTANCES] * INSTANCES

    def _send(self, up_to: int) -> None:
        numbers = range(self._sent, up_to)
        self.stream.send([post(n) if n % BAD_EVERY else b"bad %d" % n for n in numbers])
        self._sent = up_to

    def _tally(self, posts: int) -> Tally:
        judged = Counter(map(int, self.stream.verdict_ids()))
        dead = Counter(
            int(b64decode(letter["value_base64"]).removeprefix(b"bad "))
            for letter in self.stream.dead_letters()
        )
        seen = judged + dead
        lost = set(range(posts)) - seen.keys()
        return Tally(len(judged), len(dead), len(lost), seen.total() - len(seen))
