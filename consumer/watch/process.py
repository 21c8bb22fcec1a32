"""`watch` as a process: its checks, its log, its signals and its exit status."""

import logging
import os
import signal
import sys
import tempfile
import threading
from contextlib import closing

import structlog
from confluent_kafka import KafkaException
from quixstreams.exceptions import QuixException

from consumer.kafka.client_errors import explained
from consumer.kafka.topics import Topics
from consumer.observability.endpoints import serving
from consumer.observability.health import Health
from consumer.observability.logs import configure_logs
from consumer.watch.librdkafka_options import connection_options
from consumer.watch.metrics import WatchMetrics
from consumer.watch.settings import WatchSettings
from consumer.watch.steps import Steps
from consumer.watch.stream import AccountStream
from telescope.accounts import Accounts
from telescope.errors import UserError

log = structlog.get_logger()


def run(settings: WatchSettings) -> None:
    """Runs until SIGTERM or SIGINT. Call it on the main thread."""
    configure_logs(settings.log_level)
    # At its debug level, Quix Streams would log authors.
    logging.getLogger("quixstreams").setLevel(max(logging.INFO, _level(settings)))
    health = Health(settings.stall_seconds)
    metrics = WatchMetrics(health)
    steps = Steps(Accounts.load(settings.profile).thresholds, metrics)

    def reload(*_: object) -> None:
        try:
            steps.thresholds = Accounts.load(settings.profile).thresholds
            log.info("profile_reloaded", threshold=steps.thresholds.threshold)
        except UserError as error:
            log.error("profile_refused", error=str(error))

    def stopping() -> None:
        """A client that waits for its broker cannot be interrupted."""
        health.stopping = True
        deadline = threading.Timer(settings.drain_seconds, os._exit, [1 if sys.exception() else 0])
        deadline.daemon = True
        deadline.start()

    signal.signal(signal.SIGHUP, reload)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: os._exit(0))  # until the stream runs, nothing has been read
    _check(settings)
    with serving(settings.http_host, settings.http_port, health, metrics.registry) as port:
        try:
            stream = AccountStream(settings, steps, metrics, stopping)
        except (KafkaException, QuixException) as error:
            raise UserError(
                f"Cannot set up the topics of `watch`: {str(error).rstrip('.')}. docs/accounts.md"
                " lists them, and the rights that it needs."
            ) from None
        health.probed_broker(reached=True)
        health.loop_turned()
        log.info("connected", http_port=port, group=settings.watch_group)
        try:
            stream.run(collect=False)
        except Exception:
            log.exception("watch_failed")
            sys.exit(1)
    log.info("stopped")


def _level(settings: WatchSettings) -> int:
    return logging.getLevelNamesMapping()[settings.log_level.upper()]


def _check(settings: WatchSettings) -> None:
    """With the service's own client, so that a mistake gets the same one-line error."""
    topics = [settings.watched_topic, settings.account_topic]
    connection_options(settings)
    folder = settings.state_dir.expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(
            f"Cannot keep state in {folder}: {error.strerror}. Set TELESCOPE_STATE_DIR."
        ) from None
    with explained(settings), closing(Topics(settings)) as cluster:
        cluster.describe(topics)
