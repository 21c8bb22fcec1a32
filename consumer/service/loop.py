"""The consumer's loop: poll, take a window through the forward pass, publish it, commit it."""

import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import structlog
from kafka.errors import KafkaError

from consumer.kafka.client_errors import lasting
from consumer.records.dead_letter import DeadLetter
from consumer.records.outcome import Outcome, Reading
from consumer.records.record import place
from consumer.records.wire_format import RegistryUnavailableError
from consumer.runtime.host import DetectorHost
from consumer.runtime.process import Process
from consumer.service.delivery import Delivery
from consumer.service.intake import Intake
from consumer.service.metrics import Metrics
from consumer.service.window import Window
from consumer.settings import ServiceSettings
from consumer.windows.format_guard import format_digest
from consumer.windows.forward_pass import ForwardPass

log = structlog.get_logger()

BUSY_POLL_SECONDS = 0.1
RETRY_SECONDS = 1


class _Judging(NamedTuple):
    window: Window
    outcomes: Future[list[Outcome]]  # cancelled if the window's lease ends


@dataclass
class Service:
    settings: ServiceSettings
    process: Process
    intake: Intake
    forward: ForwardPass
    host: DetectorHost
    delivery: Delivery
    metrics: Metrics
    _judging: _Judging | None = None

    def run(self) -> None:
        """Until the process stops. May raise UserError or DetectorFailedError; no post is lost."""
        while self._judging or not self.process.stopping:
            if self.process.drain_timed_out:
                log.warning("drain_timed_out")
                return
            self.process.health.loop_turned()
            try:
                self._turn()
            except KafkaError as error:
                self._start_over(error)

    def _turn(self) -> None:
        self.delivery.connect()
        self.intake.poll(wait=not self._judging)
        judged = self._collect()
        # The next window is judged while this one is published.
        if not self._judging and not self.process.stopping:
            self._start_judging(self._read())
        if judged and not judged.window.lease.ended:
            self._deliver(judged.window, judged.outcomes.result())

    def _read(self) -> list[Reading]:
        guard, health = self.forward.guard, self.process.health
        guard.proven |= self.intake.format_proven
        was_wrong = guard.problem
        try:
            records = self.intake.due_records(self.delivery.back_pressure.records)
            readings = self.forward.read(records)
        except RegistryUnavailableError as error:
            if health.registry_reached:
                log.error("registry_unreachable", advice=str(error))
            health.registry_reached = False
            time.sleep(BUSY_POLL_SECONDS)  # the poll does not wait, because records are due
            return []
        health.registry_reached = True
        if guard.problem and not was_wrong:
            log.error("wrong_format", problem=guard.problem)
        return readings

    def _start_judging(self, readings: list[Reading]) -> None:
        if window := self.intake.take([record for record, _ in readings]):
            self.metrics.stage.labels("waiting").observe(window.waited_seconds)
            outcomes = self.host.run(
                partial(self.forward.judge, readings),
                is_wanted=lambda: not window.lease.ended,
                on_batch=self.forward.pace.count_batch,
            )
            self._judging = _Judging(window, outcomes)

    def _collect(self) -> _Judging | None:
        """The window in hand, if the detector is done with it within a short wait."""
        seconds = BUSY_POLL_SECONDS if self.intake.settled else 0
        if not self._judging or not wait([self._judging.outcomes], seconds).done:
            return None
        judged, self._judging = self._judging, None
        return judged

    def _deliver(self, window: Window, outcomes: list[Outcome]) -> None:
        proof = format_digest(self.settings) if self.forward.guard.proven else ""
        with self.metrics.stage.labels("publishing").time():
            messages = list(self.forward.route(outcomes, self.delivery.outputs))
            self.delivery.deliver(window, messages, proof)
        self.metrics.count_committed(outcomes)
        log.debug("window_committed", records=window.size)
        for _, result, _ in outcomes:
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
