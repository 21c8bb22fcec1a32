"""What a record holds, and what becomes of it."""

from typing import NamedTuple

from consumer.records.dead_letter import DeadLetter
from consumer.records.record import Record
from telescope.accounts import AccountReset
from telescope.events.reader import PassedOver
from telescope.post import Post
from telescope.verdict import Deletion, Verdict

NoPost = Deletion | AccountReset | PassedOver | DeadLetter | None  # None is a tombstone
Content = Post | NoPost


class Reading(NamedTuple):
    record: Record
    content: Content


class Outcome(NamedTuple):
    """An edit's verdict replaces the earlier one."""

    record: Record
    result: Verdict | NoPost
    is_edit: bool = False
