"""One of three brokers stops or freezes. These take minutes: `make long` runs them."""

import signal
import time
from contextlib import contextmanager, suppress

import pytest
from kafka.errors import KafkaError

from tests.support.kafka_broker import wait_for
from tests.support.kafka_cluster import running_cluster
from tests.support.stream import Stream, numbers

pytestmark = [pytest.mark.kafka, pytest.mark.long, pytest.mark.timeout(900)]

MODES = ["at-least-once", "exactly-once"]
PROMISED_SECONDS = 60


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as running:
        yield running


@contextmanager
def struck(cluster, victim, fault):
    """The broker is back, and has caught up, when the block ends."""
    cluster.disconnect()
    victim.freeze() if fault == "freezes" else victim.stop(kill=fault != "restarts")
    if fault == "restarts":
        victim.launch()
    try:
        yield time.monotonic()
    finally:
        if fault == "freezes":
            victim.thaw()
        elif fault == "stops":
            victim.launch()
        cluster.wait_until_whole()


def seconds_until_committed(streams, since):
    def caught_up():
        with suppress(KafkaError):
            return all(stream.caught_up() for stream in streams)

    wait_for(caught_up, "every post to be committed")
    print(f"verdicts went on after {time.monotonic() - since:.0f} seconds")
    return time.monotonic() - since


def assert_delivered(stream, count, mode):
    ids = stream.verdict_ids()
    assert (ids if mode == "exactly-once" else sorted(set(ids))) == numbers(count)


@pytest.mark.parametrize(
    ("role", "fault"),
    [
        ("transaction coordinator", "stops"),
        ("transaction coordinator", "freezes"),
        ("transaction coordinator", "restarts"),
        ("group coordinator", "stops"),
        ("group coordinator", "freezes"),
        ("leader", "freezes"),
    ],
)
def test_verdicts_go_on_within_a_minute_whether_it_runs_or_starts(cluster, start, role, fault):
    """The input has a partition on each broker, so the victim is always a leader of one."""
    running, starting = ({mode: Stream(cluster, 3) for mode in MODES} for _ in range(2))
    instances = [start(stream, delivery=mode) for mode, stream in running.items()]
    for stream in [*running.values(), *starting.values()]:
        stream.send_posts(6)
    for instance, stream in zip(instances, running.values(), strict=True):
        instance.wait_for(lambda each=instance: each.metric("telescope_posts_total") == 6, "posts")
        instance.set("hold")
        stream.send_posts(12, start=6)
        instance.wait_until_holding()
    topic = {
        "transaction coordinator": "__transaction_state",
        "group coordinator": "__consumer_offsets",
        "leader": running["exactly-once"].output,
    }[role]
    victim = cluster.leader_of(topic)
    others = [broker.address for broker in cluster.brokers if broker is not victim]

    with struck(cluster, victim, fault) as since:
        for instance in instances:
            instance.clear("hold")
        for mode, stream in starting.items():
            start(stream, delivery=mode, bootstrap_servers=",".join([victim.address, *others]))
        cluster.connect(without=None if fault == "restarts" else victim)
        for stream in running.values():
            stream.send_posts(18, start=12)
        seconds = seconds_until_committed([*running.values(), *starting.values()], since)

    assert seconds < PROMISED_SECONDS
    for mode in MODES:
        assert_delivered(running[mode], 18, mode)
        assert_delivered(starting[mode], 6, mode)


def test_a_join_that_waits_on_a_frozen_coordinator_goes_to_the_next(cluster, start):
    stream = Stream(cluster, 4)
    late = start(stream)
    late.wait_for_event("reading")
    late.process.send_signal(signal.SIGSTOP)  # so that the next member's join has to wait
    start(stream)

    def rebalancing():
        return len(cluster.admin.describe_groups([stream.group])[stream.group]["members"]) == 2

    wait_for(rebalancing, "the second member's join")
    stream.send_posts(8)
    victim = cluster.leader_of("__consumer_offsets")
    with struck(cluster, victim, "freezes") as since:
        late.kill()  # so that only the member whose join was waiting can do the work
        cluster.connect(without=victim)
        seconds_until_committed([stream], since)  # the group also waits out the dead one's session
    assert_delivered(stream, 8, "at-least-once")
