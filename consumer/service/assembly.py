"""Builds the service from its parts, and takes them down again."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import structlog

from consumer.kafka.client_errors import explained
from consumer.kafka.connecting import through_failover
from consumer.kafka.topics import Topics
from consumer.observability.endpoints import serving
from consumer.observability.health import Health
from consumer.observability.metrics import Metrics
from consumer.records.reader import LoadDetector, RecordReader
from consumer.service.broker_probe import BrokerProbe
from consumer.service.delivery import Delivery
from consumer.service.intake import Intake
from consumer.service.loop import Requests, Service
from consumer.service.scoring_thread import ScoringThread
from consumer.settings import ServiceSettings

log = structlog.get_logger()


@contextmanager
def assembled(
    settings: ServiceSettings, load: LoadDetector, requests: Requests
) -> Iterator[Service]:
    """Checks Kafka before it loads the models, so that a mistake shows in seconds."""
    settings.check_output_key()
    reader = RecordReader(settings, lambda advice: log.warning("check_setting", advice=advice))
    health, metrics = Health(settings.stall_seconds), Metrics(settings)
    metrics.stalled.set_function(health.scorer_stalled_seconds)
    metrics.broker_up.set_function(lambda: health.broker_reached)
    metrics.registry_up.set_function(lambda: health.registry_reached)
    with ExitStack() as parts, explained(settings):
        host, port = settings.http_host, settings.http_port
        port = parts.enter_context(serving(host, port, health, metrics.registry))
        topics = parts.enter_context(closing(Topics(settings)))
        found = through_failover(
            lambda: topics.describe(settings.input_topic + settings.output_topics)
        )
        inputs = [each for name in settings.input_topic for each in found[name].partitions]
        intake = parts.enter_context(closing(Intake(settings, metrics)))
        parts.enter_context(closing(BrokerProbe(settings, inputs, intake, health, metrics))).start()
        delivery = Delivery(settings, intake, topics)
        metrics.window_limit.set_function(lambda: delivery.back_pressure.records)
        parts.callback(delivery.disconnect)
        through_failover(delivery.connect)
        log.info("connected", http_port=port, group=settings.group_id, delivery=settings.delivery)
        scoring = parts.enter_context(closing(ScoringThread(settings, load, health, metrics)))
        yield Service(settings, requests, intake, scoring, delivery, health, metrics, reader=reader)
