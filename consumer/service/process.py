"""The service as a process: its log, its signals and its exit status."""

import os
import signal
import sys
import time

import structlog

from consumer.observability.logs import configure_logs
from consumer.records.reader import LoadDetector
from consumer.service.assembly import assembled
from consumer.service.loop import Requests
from consumer.service.scoring_thread import DetectorFailedError
from consumer.settings import ServiceSettings

log = structlog.get_logger()

CLOSE_SECONDS = 5


def serve(settings: ServiceSettings, load: LoadDetector) -> None:
    """Runs until SIGTERM or SIGINT. Call it on the main thread."""
    configure_logs(settings.log_level)
    # A producer that is dropped with messages unsent raises as it is collected. The default hook
    # would write that straight to standard error, which may be blocked.
    sys.unraisablehook = lambda ignored: log.debug("ignored_error", error=repr(ignored.exc_value))
    requests = Requests()

    def reload(*_: object) -> None:
        requests.reload = True

    def drain(*_: object) -> None:
        if requests.stop_by is not None:
            _exit_now(0)
        requests.stop_by = time.monotonic() + settings.drain_seconds
        _exit_within(settings.drain_seconds + CLOSE_SECONDS, 0)

    signal.signal(signal.SIGHUP, reload)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: os._exit(0))  # nothing has been read yet
    with assembled(settings, load, requests) as service:
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, drain)
        try:
            service.run()
        except DetectorFailedError as error:
            log.error("scorer_failed", exc_info=error.__cause__)
            _exit_within(CLOSE_SECONDS, 1)
            sys.exit(1)
    log.info("stopped")


def _exit_within(seconds: float, status: int) -> None:
    """Neither a hung detector nor a client that waits for its broker can be interrupted."""
    signal.signal(signal.SIGALRM, lambda *_: _exit_now(status))
    signal.setitimer(signal.ITIMER_REAL, seconds)


def _exit_now(status: int) -> None:
    try:
        log.warning("exit_forced")
    finally:
        os._exit(status)
