"""Builds the service from its parts, and runs it as a process."""

from contextlib import closing

import structlog

from consumer.kafka.client_errors import explained
from consumer.kafka.connecting import through_failover
from consumer.kafka.topics import Topics
from consumer.runtime.host import DetectorHost, LoadDetector
from consumer.runtime.process import Process, running
from consumer.service.broker_probe import BrokerProbe
from consumer.service.delivery import Delivery
from consumer.service.intake import Intake
from consumer.service.loop import Service
from consumer.service.metrics import Metrics
from consumer.settings import ServiceSettings
from consumer.windows.forward_pass import ForwardPass

log = structlog.get_logger()


def run_service(settings: ServiceSettings, load: LoadDetector) -> None:
    """Until SIGTERM or SIGINT. Call it on the main thread."""
    with running(settings) as process:
        service = assembled(settings, load, process)
        process.start(on_reload=service.host.reload)
        service.run()


def assembled(settings: ServiceSettings, load: LoadDetector, process: Process) -> Service:
    """Checks Kafka before it loads the models, so that a mistake shows in seconds."""
    parts, health, metrics = process.parts, process.health, Metrics(settings)
    window_seconds = settings.drain_seconds / 4
    forward = ForwardPass(
        settings, window_seconds, lambda advice: log.warning("check_setting", advice=advice)
    )
    metrics.broker_up.set_function(lambda: health.broker_reached)
    metrics.registry_up.set_function(lambda: health.registry_reached)
    metrics.wrong_format.set_function(lambda: forward.guard.problem is not None)
    with explained(settings):
        port = process.serve_probes(metrics.registry)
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
    host = parts.enter_context(closing(DetectorHost(load, health, metrics)))
    host.load().result()
    return Service(settings, process, intake, forward, host, delivery, metrics)
