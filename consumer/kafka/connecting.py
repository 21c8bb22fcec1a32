"""Makes Kafka clients that get past a frozen broker, which accepts connections and is silent."""

import time
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from kafka import errors
from kafka.net.compat import KafkaNetClient

from consumer.kafka.client_options import client_options
from consumer.settings import KafkaSettings

T = TypeVar("T")

# Long enough for a cluster to notice that a broker has gone, and to replace it.
FAILOVER_SECONDS = 60


class _Network(KafkaNetClient):  # type: ignore[misc]
    """Hangs up on a broker that has left the cluster: a join would wait five minutes for it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._brokers: set[int] = set()
        self.cluster.add_listener(self._hang_up_on_departed)

    def _hang_up_on_departed(self, cluster: Any) -> None:
        before, self._brokers = self._brokers, {broker.node_id for broker in cluster.brokers()}
        for departed in before - self._brokers:
            self.close(departed)
            self.close(f"coordinator-{departed}")


def connect(client: Any, settings: KafkaSettings, **overrides: Any) -> Any:
    """An instance of the class `client`. Raises KafkaError if no bootstrap server answers.

    Given several servers, the client picks one at random, and may spend all of its time on it.
    """
    options = client_options(client, settings) | overrides
    if options.get("api_version"):  # with a pinned version, most clients connect only later
        return _connected(client, options)
    servers = _in_order_of_trial(*settings.bootstrap_servers)
    if len(servers) > 1:
        options["bootstrap_timeout_ms"] /= 2
    *others, last = list(servers)
    for server in others:
        try:
            return _connected(client, options | {"bootstrap_servers": [server]})
        except errors.KafkaTimeoutError:
            servers.rotate(-1)
    return _connected(client, options | {"bootstrap_servers": [last]})


def through_failover(action: Callable[[], T]) -> T:
    """Tries `action` again for as long as a cluster may take to replace a broker."""
    deadline = time.monotonic() + FAILOVER_SECONDS
    while True:
        try:
            return action()
        except errors.RetriableError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


@cache
def _in_order_of_trial(*servers: str) -> deque[str]:
    """Shared by the clients of a process, so that only the first waits for a dead server."""
    return deque(servers)


def _connected(client: Any, options: dict[str, Any]) -> Any:
    networks: list[_Network] = []

    def network(**configs: Any) -> _Network:
        networks.append(_Network(**configs))
        return networks[-1]

    try:
        return client(**options, kafka_client=network)
    except errors.KafkaError:
        for each in networks:
            each.close()  # a client that fails to connect leaves its thread and sockets behind
        raise
