"""The shell of a long-running command: its log, signals, probes, drain and exit status.

SIGTERM and SIGINT start a drain, and the exit status is 0. SIGHUP reloads. A UserError passes
through, to be printed with status 2. Any other error is logged, and the status is 1.
"""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import structlog
from prometheus_client import CollectorRegistry

from consumer.observability.health import Health
from consumer.observability.logs import configure_logs
from consumer.runtime.host import DetectorFailedError
from consumer.runtime.listening import listen
from consumer.runtime.probes import serving_probes
from consumer.settings import ProcessSettings
from telescope.errors import UserError

log = structlog.get_logger()

CLOSE_SECONDS = 5
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Process:
    """What a command's body gets from `running`. The shell closes `parts` when the body ends."""

    def __init__(self, settings: ProcessSettings) -> None:
        self._settings = settings
        self._on_stop: Callable[[], object] = lambda: None
        self._on_reload: Callable[[], object] = lambda: None
        self._reload_missed = False
        self._drain_ends_at = math.inf
        self.started = False
        self.health = Health(settings.stall_seconds)
        self.parts = ExitStack()

    def serve_probes(self, registry: CollectorRegistry) -> int:
        """Serves /healthz, /readyz and /metrics until the end. Returns the port."""
        listener = self.parts.enter_context(listen(self._settings))
        self.parts.enter_context(serving_probes(listener, self.health, registry))
        return int(listener.getsockname()[1])

    def start(
        self,
        on_reload: Callable[[], object] = lambda: None,
        on_stop: Callable[[], object] = lambda: None,
    ) -> None:
        """Call it just before taking work: until then, a signal to stop exits at once.

        Both functions are called on the signals' own thread, and must not block.
        """
        self._on_reload, self._on_stop = on_reload, on_stop
        self.started = self.health.started = True
        if self._reload_missed:  # the profile may have changed after it was read
            on_reload()

    @property
    def stopping(self) -> bool:
        return self.health.stopping

    @property
    def drain_timed_out(self) -> bool:
        """Then give up the work in hand: the exit is forced CLOSE_SECONDS later."""
        return time.monotonic() > self._drain_ends_at

    def take_signal(self, number: int) -> None:
        if number == signal.SIGHUP:
            self._reload_missed = not self.started
            self._on_reload()
        elif number in _STOP_SIGNALS:
            self._stop()

    def _stop(self) -> None:
        if not self.started:
            os._exit(0)
        if self.stopping:
            _exit_now(0)
        self._drain_ends_at = time.monotonic() + self._settings.drain_seconds
        self.health.stopping = True
        _exit_within(self._settings.drain_seconds + CLOSE_SECONDS, 0)
        self._on_stop()
        log.info("draining")


@contextmanager
def running(settings: ProcessSettings, failure_event: str = "failed") -> Iterator[Process]:
    """Call it on the main thread. An unexpected error is logged as `failure_event`."""
    configure_logs(settings.log_level)
    # A producer that is dropped with messages unsent raises as it is collected. The default hook
    # would write that straight to standard error, which may be blocked.
    sys.unraisablehook = lambda ignored: log.debug("ignored_error", error=repr(ignored.exc_value))
    process = Process(settings)
    _hand_signals_to(process.take_signal)
    with process.parts:
        try:
            yield process
        except UserError:
            raise
        except Exception as error:
            if not process.started:
                raise
            if not isinstance(error, DetectorFailedError):
                log.exception(failure_event)
            _exit_within(CLOSE_SECONDS, 1)
            sys.exit(1)
    log.info("stopped")


def _hand_signals_to(take: Callable[[int], None]) -> None:
    """On a thread, because a handler waits for the main thread, which may be in a long C call."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    for number in (*_STOP_SIGNALS, signal.SIGHUP):
        signal.signal(number, lambda *_: None)

    def take_each() -> None:
        while numbers := os.read(reading, 1):
            try:
                take(numbers[0])
            except Exception:  # or no later signal would be heard
                log.exception("signal_failed")

    threading.Thread(target=take_each, name="signals", daemon=True).start()


def _exit_within(seconds: float, status: int) -> None:
    """Neither a hung detector nor a client that waits for its broker can be interrupted."""
    deadline = threading.Timer(seconds, _exit_now, [status])
    deadline.daemon = True
    deadline.start()


def _exit_now(status: int) -> None:
    try:
        log.warning("exit_forced")
    finally:
        os._exit(status)
