"""The consumer's loop: poll, score a window, publish it, commit it."""

import time
from dataclasses import dataclass, field

import structlog
from kafka.errors import KafkaError

from consumer.kafka.client_errors import lasting
from consumer.observability.health import Health
from consumer.observability.metrics import Metrics
from consumer.records.dead_letter import DeadLetter
from consumer.records.format_guard import FormatGuard, format_digest
from consumer.records.reader import Content, RecordReader, place
from consumer.service.delivery import Delivery
from consumer.service.intake import Intake
from consumer.service.scoring_thread import Judged, ScoringThread
from consumer.service.selection import Selection
from consumer.settings import ServiceSettings

log = structlog.get_logger()

BUSY_POLL_SECONDS = 0.1
RETRY_SECONDS = 1


@dataclass
class Requests:
    """What is asked of the loop from outside. Plain values, so a signal handler can set them."""

    reload: bool = False
    stop_by: float | None = None


@dataclass
class Service:
    settings: ServiceSettings
    requests: Requests
    intake: Intake
    scoring: ScoringThread
    delivery: Delivery
    health: Health
    metrics: Metrics
    guard: FormatGuard = field(default_factory=FormatGuard)
    reader: RecordReader | None = None

    def __post_init__(self) -> None:
        self._reader = self.reader or RecordReader(self.settings)
        self._digest = format_digest(self.settings)

    def run(self) -> None:
        """Until asked to stop. May raise UserError or DetectorFailedError; no post is lost."""
        while not self._finished():
            self.health.loop_turned()
            try:
                self._turn()
            except KafkaError as error:
                self._start_over(error)

    def _turn(self) -> None:
        self.delivery.connect()
        self.intake.poll(wait=not self.scoring.busy)
        judged = self.scoring.collect(BUSY_POLL_SECONDS if self.intake.settled else 0)
        # The next window is scored while this one is published.
        if not self.scoring.busy and self.requests.stop_by is None:
            if self.requests.reload:
                self.requests.reload = False
                self.scoring.start_reload()
            else:
                self._start_window()
        if judged and not judged.window.lease.ended:
            self._deliver(judged)

    def _start_window(self) -> None:
        selection = Selection(self._reader, self.scoring.pace.tokens)
        window = self.intake.take_window(self.delivery.back_pressure.records, selection.admit)
        if selection.registry_problem and self.health.registry_reached:
            log.error("registry_unreachable", advice=selection.registry_problem)
        self.health.registry_reached = not selection.registry_problem
        if window:
            self._check_format(selection.contents)
            self.scoring.start(window, selection.contents)
        elif selection.registry_problem:
            time.sleep(BUSY_POLL_SECONDS)  # the poll does not wait, because records are due

    def _check_format(self, contents: list[Content]) -> None:
        guard, before = self.guard, self.guard.problem
        guard.proven = guard.proven or self.intake.format_proven
        guard.check(contents, stop=self.settings.stop_on_wrong_format)
        self.metrics.wrong_format.set(guard.problem is not None)
        if guard.problem and not before:
            log.error("wrong_format", problem=guard.problem)

    def _deliver(self, judged: Judged) -> None:
        window, outcomes = judged
        with self.metrics.stage.labels("publishing").time():
            self.delivery.deliver(window, outcomes, self._digest if self.guard.proven else "")
        self.metrics.count_committed(outcomes)
        log.debug("window_committed", records=len(outcomes))
        for _, result in outcomes:
            if isinstance(result, DeadLetter):
                source = place(result.source)
                log.warning("dead_letter", source=source, cause=result.cause, detail=result.detail)

    def _start_over(self, error: KafkaError) -> None:
        """Whatever was not committed is read and judged again."""
        if refusal := lasting(error, self.settings):
            raise refusal from None
        log.warning("retrying", error=str(error))
        self.metrics.retries.inc()
        self.intake.start_over()
        self.delivery.disconnect()
        time.sleep(RETRY_SECONDS)

    def _finished(self) -> bool:
        if self.requests.stop_by is None:
            return False
        if not self.health.stopping:
            self.health.stopping = True
            log.info("draining")
        if self.scoring.busy and time.monotonic() > self.requests.stop_by:
            log.warning("drain_timed_out")
            return True
        return not self.scoring.busy
