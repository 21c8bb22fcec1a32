"""`watch` in the process shell, after the checks that give a mistake a one-line error."""

import gc
import logging
import tempfile
from contextlib import closing

import structlog
from confluent_kafka import KafkaException
from quixstreams.exceptions import QuixException

from consumer.kafka.client_errors import explained
from consumer.kafka.topics import Topics
from consumer.runtime.process import running
from consumer.watch.librdkafka_options import connection_options
from consumer.watch.metrics import WatchMetrics
from consumer.watch.settings import WatchSettings
from consumer.watch.steps import Steps
from consumer.watch.stream import Stream
from telescope.accounts import Accounts
from telescope.errors import UserError

log = structlog.get_logger()


def run(settings: WatchSettings) -> None:
    """Runs until SIGTERM or SIGINT. Call it on the main thread."""
    with running(settings, failure_event="watch_failed") as process:
        # At its debug level, Quix Streams would log authors.
        level = logging.getLevelNamesMapping()[settings.log_level.upper()]
        logging.getLogger("quixstreams").setLevel(max(logging.INFO, level))
        thresholds = Accounts.load(settings.profile).thresholds
        _check(settings)
        metrics = WatchMetrics(process.health)
        port = process.serve_probes(metrics.registry)
        try:
            stream = Stream(settings, metrics)
            steps = Steps(settings, stream, thresholds, metrics)
        except (KafkaException, QuixException) as error:
            raise UserError(
                f"Cannot set up the topics of `watch`: {str(error).rstrip('.')}. docs/accounts.md"
                " lists them, and the rights that it needs."
            ) from None
        process.health.probed_broker(reached=True)
        process.health.loop_turned()
        process.start(on_reload=lambda: _reload(settings, steps), on_stop=stream.stop)
        log.info("connected", http_port=port, group=settings.watch_group)
        # A batch is many small objects, which the collector would walk again and again.
        gc.freeze()
        gc.set_threshold(50_000)
        stream.run_with(steps.tick)


def _reload(settings: WatchSettings, steps: Steps) -> None:
    try:
        steps.authors.thresholds = thresholds = Accounts.load(settings.profile).thresholds
        log.info("profile_reloaded", threshold=thresholds.threshold)
    except UserError as error:
        log.error("profile_refused", error=str(error))


def _check(settings: WatchSettings) -> None:
    """With the service's own client, so that a mistake gets the same error."""
    topics = [settings.watched_topic, settings.account_topic, settings.review_topic]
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
        cluster.describe([topic for topic in topics if topic])
