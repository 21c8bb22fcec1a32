"""Everything that the steps of `watch` publish, or send on to the review desk."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic_core import to_json

from consumer.watch.metrics import WatchMetrics
from telescope.accounts import AccountVerdict
from telescope.review.formats import Case, Kind
from telescope.review.suspects import Suspect


@dataclass(frozen=True)
class ReviewTopics:
    desk: str
    cases: str


@dataclass(frozen=True)
class Outbox:
    """What `send` is given commits with the state and the offsets, or not at all."""

    send: Callable[[str, str, str | bytes | None], None]  # a topic, a key and a value
    metrics: WatchMetrics
    account_topic: str
    review: ReviewTopics | None = None

    def publish_verdict(self, verdict: AccountVerdict) -> None:
        self.send(self.account_topic, verdict.author, verdict.to_json())
        self.metrics.published[verdict.label].inc()

    def withdraw_verdict(self, author: str, cause: Literal["erased", "forgotten"]) -> None:
        self.send(self.account_topic, author, None)
        self.metrics.published[cause].inc()
        if cause == "erased":
            self._tell_desk("erase", author)

    def offer(self, suspect: Suspect) -> None:
        self._tell_desk("offer", suspect)

    def withdraw_suspect(self, kind: Kind, name: str) -> None:
        self._tell_desk("withdraw", kind, name)

    def publish_case(self, case: Case) -> None:
        if self.review:
            self.send(self.review.cases, case.id, case.to_json())
            self.metrics.cases[case.kind].inc()

    def withdraw_case(self, case_id: str) -> None:
        if self.review:
            self.send(self.review.cases, case_id, None)

    def _tell_desk(self, *message: object) -> None:
        if self.review:
            self.send(self.review.desk, "desk", to_json(message))
