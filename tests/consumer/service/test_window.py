from hypothesis import given
from hypothesis import strategies as st
from kafka import TopicPartition

from consumer.records.record import Record
from consumer.service.back_pressure import BackPressure
from consumer.service.window import (
    BACKLOG_BYTES,
    MOST_PAUSED_SINGLY,
    WINDOW_BYTES,
    Backlog,
    Lease,
)


def add(backlog, partition, offsets, now=0, value=b"x"):
    records = [Record("posts", partition, offset, 0, None, value, []) for offset in offsets]
    backlog.add(TopicPartition("posts", partition), records, now)


def take(backlog, most, kept=None):
    records = list(backlog.next_records(most))[:kept]
    return records, backlog.take(Lease(), records, 0)


@given(st.lists(st.sets(st.integers(0, 200)), max_size=5), *[st.integers(1, 40)] * 2)
def test_windows_hold_each_record_once_and_commit_nothing_ahead(partitions, size, kept):
    backlog = Backlog(size, wait_seconds=0)
    left = {number: sorted(offsets) for number, offsets in enumerate(partitions)}
    for number, offsets in left.items():
        add(backlog, number, offsets)
    while backlog.seconds_until_due(0) is not None:
        records, window = take(backlog, size, kept)
        assert 0 < window.size == len(records) <= size
        for record in records:
            assert left[record.partition].pop(0) == record.offset
        last = {record.partition: record.offset for record in records}
        assert {each.partition: offset - 1 for each, offset in window.offsets.items()} == last
    assert not any(left.values())


def test_a_quiet_partition_gets_into_the_next_window_beside_a_busy_one():
    backlog = Backlog(8, wait_seconds=0)
    add(backlog, 0, range(100))
    add(backlog, 1, [0])
    assert backlog.full_partitions() == {TopicPartition("posts", 0)}
    assert [record.partition for record in backlog.next_records(8)].count(1) == 1


def test_a_window_is_due_when_full_or_old():
    backlog = Backlog(3, wait_seconds=2)
    add(backlog, 0, [0], now=10)
    add(backlog, 1, [0], now=11)
    assert [backlog.seconds_until_due(now) for now in (11, 13)] == [1, 0]
    add(backlog, 0, [1], now=11)
    assert backlog.seconds_until_due(11) == 0


def test_large_records_fill_a_window_by_their_bytes():
    backlog = Backlog(100, wait_seconds=1)
    add(backlog, 0, range(5), value=bytes(WINDOW_BYTES // 2))
    assert backlog.full_partitions()
    assert len(list(backlog.next_records(100))) == 2


def test_the_first_record_that_a_window_leaves_leads_the_next():
    backlog = Backlog(8, wait_seconds=0)
    for partition in range(3):
        add(backlog, partition, range(2))
    (first, window), (second, _) = take(backlog, 8, kept=2), take(backlog, 8)
    assert [record.partition for record in first + second] == [0, 1, 2] * 2
    assert list(window.offsets.values()) == [1, 1]


def test_only_a_few_busy_partitions_are_paused_singly_and_all_at_the_cap():
    assigned = [TopicPartition("posts", number) for number in range(300)]
    backlog = Backlog(2, wait_seconds=0)
    for partition in range(100, 200):
        add(backlog, partition, range(2))
    paused = backlog.to_pause(assigned)
    assert len(paused) == MOST_PAUSED_SINGLY
    add(backlog, 0, range(2))
    assert backlog.to_pause(assigned) == paused
    add(backlog, 1, [0], value=bytes(BACKLOG_BYTES))
    assert backlog.to_pause(assigned) == set(assigned)


def test_back_pressure_shrinks_windows_and_lengthens_the_timeout_until_kafka_is_quick_again():
    pressure, steps = BackPressure(window_size=256, timeout_seconds=10), []
    for _ in range(5):
        pressure.failed(pressure.records)
        steps.append((pressure.records, pressure.timeout_seconds))
    assert steps == [(64, 20), (16, 40), (4, 80), (1, 80), (1, 80)]
    for _ in range(25):
        pressure.delivered(pressure.records, seconds=0.1)
    assert (pressure.records, pressure.timeout_seconds) == (256, 10)
    pressure.delivered(100, seconds=6)
    assert pressure.records == 50
