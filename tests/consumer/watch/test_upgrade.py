"""`watch` goes on from the state that the `watch` of fbd9f0e, as git holds it, leaves."""

import io
import subprocess
import tarfile
import time
from contextlib import closing

import pytest
from kafka.admin import ConfigResource

from telescope.accounts import AccountReset, Accounts
from telescope.accounts.entry import DAY_MS
from telescope.verdict import Deletion
from tests.support.evidence_stream import PROFILE, WATCH, EvidenceStream
from tests.support.instance import ROOT, SHORT_SESSION, Instance
from tests.support.made_up_accounts import START, account_verdicts, post_verdict

FAR_AHEAD = "2971-01-01T00:00:00Z"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    paths = ["telescope", "consumer", "calibrate", ":(exclude)telescope/profiles/default*"]
    done = subprocess.run(["git", "archive", "fbd9f0e", *paths], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip("this clone does not hold the release fbd9f0e")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("fbd9f0e"), filter="data")
    return folder


def send_reset(stream, author, kind):
    reset = AccountReset(author=author, reset=kind, until=START)
    stream.send_records([(reset.key, reset.to_json().encode())])


# With one partition there is no repartition topic, and the state has another name.
@pytest.mark.parametrize(
    ("partitions", "keeps_folder"), [pytest.param(1, True, marks=pytest.mark.long), (2, False)]
)
def test_it_opens_the_last_releases_state(
    watch, kafka, released, tmp_path, partitions, keeps_folder
):
    bot = [*account_verdicts("bot", [3.5, 4], day=-9), post_verdict("bot", 2, None, day=-8)]
    with closing(EvidenceStream(kafka, partitions)) as stream:
        kafka.admin.alter_configs(
            [ConfigResource("topic", stream.evidence, {"retention.ms": "-1"})]
        )
        environment = stream.environment(profile=PROFILE, **SHORT_SESSION)
        old = Instance(tmp_path / "old", environment | {"PYTHONPATH": str(released)}, (), WATCH)
        try:
            almost_expired = int(time.time() * 1000) - 179 * DAY_MS
            stream.send(account_verdicts("idle", [4] * 3), timestamp_ms=almost_expired)
            stream.send([*bot, Deletion(id="bot-2")])
            for author in ("misdated", "cleared", "erased"):
                stream.send(account_verdicts(author, [4] * 4, day=-1))
            stream.send(
                post_verdict(each, 9, 4.0, time=FAR_AHEAD) for each in ("misdated", "erased")
            )
            stream.settle(old.wait_for)
            send_reset(stream, "cleared", "clear")
            send_reset(stream, "erased", "erase")
            stream.settle(old.wait_for)
            assert old.stop() == 0
        finally:
            old.kill()
        assert stream.labels() == {"idle": "machine"} | dict.fromkeys(
            ["bot", "misdated", "cleared", "erased"], "undecided"
        )
        before = len(stream.published())
        for topic in (each for each in stream.own_topics() if each.startswith("repartition")):
            for each in stream.records(topic):  # as if it had stopped before reading these
                if b'"idle"' not in each.value and b'"erased"' not in each.value:
                    kafka.producer.send(topic, each.value, each.key, partition=each.partition).get()

        new = watch(stream=stream, state_dir=old.folder / "state" if keeps_folder else "state")
        stream.send(account_verdicts("cleared", [4] * 4, day=-1))  # delivered again
        stream.send([last := post_verdict("bot", 3, 3.0, day=0)])
        new.wait_for(lambda: len(stream.published()) >= before + 3, "the old authors")
        stream.settle(new.wait_for)

        since = dict(stream.published()[before:])
        accounts = Accounts.load(PROFILE)
        accounts.add([*bot, last])
        assert since.pop("bot") == accounts.verdict("bot").model_dump()
        assert since.pop("misdated")["label"] == "machine"
        assert since == {"erased": None}
        assert new.stop() == 0
        assert not new.events("retention_not_set")
        [changelog] = [each for each in stream.own_topics() if each.endswith("author--default")]
        config = kafka.admin.describe_configs([ConfigResource("topic", changelog)])["topic"]
        assert int(config[changelog]["max.compaction.lag.ms"]["value"]) == DAY_MS
