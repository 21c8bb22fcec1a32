"""Translates the `TELESCOPE_KAFKA__*` options, which have kafka-python's names, for librdkafka."""

import uuid
from typing import Any

from confluent_kafka import KafkaException, Producer
from kafka import KafkaConsumer

from consumer.kafka.client_options import client_options
from consumer.watch.settings import WatchSettings
from telescope.errors import UserError

_CONNECTION_NAMES = {
    "client_id": "client.id",
    "security_protocol": "security.protocol",
    "sasl_mechanism": "sasl.mechanism",
    "sasl_plain_username": "sasl.username",
    "sasl_plain_password": "sasl.password",
    "sasl_kerberos_service_name": "sasl.kerberos.service.name",
    "ssl_cafile": "ssl.ca.location",
    "ssl_certfile": "ssl.certificate.location",
    "ssl_keyfile": "ssl.key.location",
    "ssl_password": "ssl.key.password",
    "ssl_crlfile": "ssl.crl.location",
    "ssl_ciphers": "ssl.cipher.suites",
}
_CONSUMER_OPTIONS = (
    "client_rack",
    "group_instance_id",
    "heartbeat_interval_ms",
    "max_poll_interval_ms",
    "session_timeout_ms",
)
_PRODUCER_OPTIONS = ("compression_type", "transaction_timeout_ms")


def connection_options(settings: WatchSettings) -> dict[str, str]:
    """They hold secrets: never log them."""
    given = {name: value.get_secret_value() for name, value in settings.kafka.items()}
    if given.get("sasl_mechanism") == "AWS_MSK_IAM":
        raise UserError("`watch` cannot log in with AWS_MSK_IAM. Give it a SCRAM or TLS login.")
    if "ssl_certfile" in given:
        given.setdefault("ssl_keyfile", given["ssl_certfile"])
    options = {"bootstrap.servers": ",".join(settings.bootstrap_servers), "client.id": "telescope"}
    options |= {_CONNECTION_NAMES[name]: given[name] for name in given.keys() & _CONNECTION_NAMES}
    if given.get("sasl_mechanism") == "GSSAPI":
        _require_kerberos()
        # As the service does, it uses the ticket that it finds, and never runs kinit.
        options["sasl.kerberos.min.time.before.relogin"] = "0"
    if oauth := [name for name in given if name.startswith("sasl_oauthbearer_")]:
        options |= {name.replace("_", "."): given[name] for name in oauth}
        options["sasl.oauthbearer.method"] = "oidc"
    if not client_options(KafkaConsumer, settings).get("ssl_check_hostname", True):
        options["ssl.endpoint.identification.algorithm"] = "none"
    return options


def _require_kerberos() -> None:
    try:
        Producer({"builtin.features": "sasl_gssapi", "log_level": 0})
    except KafkaException:
        raise UserError(
            "`watch` cannot log in with Kerberos (GSSAPI) through this confluent-kafka: PyPI's"
            " wheels for Linux lack it. Install conda-forge's python-confluent-kafka, or build it"
            " on your system's librdkafka: pip install --force-reinstall --no-binary"
            " confluent-kafka 'confluent-kafka<2.13'"
        ) from None


def consumer_options(settings: WatchSettings) -> dict[str, Any]:
    defaults = {"fetch.wait.max.ms": 100, "queued.max.messages.kbytes": 16 * 1024}
    return defaults | _given(settings, _CONSUMER_OPTIONS)


def producer_options(settings: WatchSettings) -> dict[str, Any]:
    # A transaction that a crash left open holds up the readers of its partitions this long.
    defaults = {"compression.type": "lz4", "transaction.timeout.ms": 30_000, "linger.ms": 20}
    transactional = {"transactional.id": f"{settings.watch_group}-{uuid.uuid4()}"}
    return defaults | transactional | _given(settings, _PRODUCER_OPTIONS)


def _given(settings: WatchSettings, names: tuple[str, ...]) -> dict[str, Any]:
    texts = {
        name: settings.kafka[name].get_secret_value() for name in settings.kafka.keys() & names
    }
    return {
        name.replace("_", "."): int(float(text)) if name.endswith("_ms") else text
        for name, text in texts.items()
    }
