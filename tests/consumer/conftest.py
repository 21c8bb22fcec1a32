import logging
import os
import signal
from functools import partial

import pytest
import structlog

from tests.support.instance import Instance
from tests.support.kafka_broker import missing_tools, running_kafka
from tests.support.stream import Stream


@pytest.fixture(scope="session")
def kafka():
    if missing := missing_tools():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"Apache Kafka needs Java 17, Maven and OpenSSL. Not found: {', '.join(missing)}")
    with running_kafka() as broker:
        yield broker


@pytest.fixture(autouse=True)
def process_put_back(monkeypatch):
    """A command that runs in this process sets its log and its handling of Ctrl-C."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(logging.root, "handlers", [])
    yield
    signal.signal(signal.SIGINT, on_interrupt)
    logging.captureWarnings(False)
    structlog.reset_defaults()


@pytest.fixture
def new_stream(kafka):
    return partial(Stream, kafka)


@pytest.fixture
def stream(new_stream):
    return new_stream()


@pytest.fixture(params=["at-least-once", "exactly-once"])
def delivery(request):
    return request.param


@pytest.fixture
def start(tmp_path):
    """Starts an instance on a stream. Its log is shown if the test fails."""
    started = []

    def start(stream, *controls, command=None, stderr=None, **settings):
        environment = stream.environment(**{"kafka__heartbeat_interval_ms": 300} | settings)
        folder = tmp_path / f"instance-{len(started)}"
        started.append(Instance(folder, environment, controls, command, stderr))
        return started[-1]

    yield start
    for instance in started:
        instance.kill()
        print(f"--- {instance.folder.name}\n{instance.log[-6000:]}")
