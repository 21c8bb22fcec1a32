"""After an erase, what `watch` owns gives up the name."""

from datetime import UTC, datetime, timedelta

from kafka.admin import ConfigResource

from telescope.accounts.entry import DAY_MS
from tests.support.made_up_accounts import account_verdicts, post_verdict

# RocksDB's compression finds nothing to shorten in it, so a search of the files would find it.
NAME = "Qz7-wKx9-Jv3m-Hp8r"


def files_holding(name, folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    try:
        return [file for file in files if name.encode() in file.read_bytes()]
    except FileNotFoundError:  # a compaction is under way
        return files


def test_the_state_gives_up_the_name_and_the_topics_do_within_a_day(watch, evidence, kafka):
    first = watch()
    ahead = datetime.now(UTC) + timedelta(minutes=4)
    evidence.send(account_verdicts(NAME, [4] * 3, time=ahead))
    evidence.send([post_verdict(NAME, 3, 4.0, time="2971-01-01T00:00:00Z")])
    evidence.settle(first.wait_for)
    assert first.stop() == 0
    second = watch(state_dir=(state := first.folder / "state"))
    evidence.send([post_verdict(NAME, 4, 4.0)])
    evidence.settle(second.wait_for)
    assert {file.suffix for file in files_holding(NAME, state)} == {".sst", ".log"}

    assert watch("--erase", NAME).exit_status() == 0

    second.wait_for(lambda: evidence.published()[-1] == (NAME, None), "the tombstone")
    second.wait_for(lambda: not files_holding(NAME, state), "the state's files to be compacted")
    resources = [ConfigResource("topic", topic) for topic in evidence.own_topics()]
    described = kafka.admin.describe_configs(resources, config_filter="all")["topic"]
    assert len(described) == 2
    for topic, config in described.items():
        if topic.startswith("changelog"):
            assert int(config["max.compaction.lag.ms"]["value"]) == DAY_MS
            compacted = {each.key: each.value or b"" for each in evidence.records(topic)}
            assert NAME.encode() not in b"".join([*compacted, *compacted.values()])
        else:
            assert int(config["retention.ms"]["value"]) == DAY_MS
