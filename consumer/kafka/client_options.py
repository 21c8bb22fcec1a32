"""Turns the settings, `TELESCOPE_KAFKA__*` among them, into options for each Kafka client."""

import re
from difflib import get_close_matches
from typing import Any, Literal

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from pydantic import TypeAdapter, ValidationError

from consumer.kafka.security import OAUTH_OPTIONS, security_options, variable
from consumer.settings import KafkaSettings
from telescope.errors import UserError

_CLIENT_DEFAULTS: dict[str, Any] = (
    KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
) | dict.fromkeys(OAUTH_OPTIONS)

_OUR_DEFAULTS = {
    "client_id": "telescope",
    "bootstrap_timeout_ms": 10_000,
    "reconnect_backoff_max_ms": 2_000,
    # A client notices a frozen broker only when a request times out, or the metadata drops it.
    "request_timeout_ms": 10_000,
    "max_block_ms": 10_000,
    "metadata_max_age_ms": 5_000,
    "metrics_enabled": False,
    # A partition that was paused is not fetched until the fetch of the idle ones returns.
    "fetch_max_wait_ms": 100,
    "fetch_max_bytes": 4 * 1024 * 1024,
    # A transaction spans only the publishing. One left open by a crash holds up its partitions.
    "transaction_timeout_ms": 10_000,
}

# The delivery guarantees rest on these.
_FIXED = {
    "acks": -1,
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "auto_offset_reset": "none",
}
_SETTING_INSTEAD = {
    "auto_offset_reset": "OFFSET_RESET",
    "bootstrap_servers": "BOOTSTRAP_SERVERS",
    "group_id": "GROUP_ID",
    "max_poll_records": "WINDOW_SIZE",
    "transactional_id": "DELIVERY",
}
_PYTHON_OBJECT = re.compile(
    r".*(serializer|callback|provider|strategy|reporters)"
    r"|partitioner|selector|kafka_client|ssl_context|socket_options"
)
_TYPE_OF: dict[str, Any] = {
    "security_protocol": Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
    "sasl_mechanism": Literal[
        "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM"
    ],
    "compression_type": Literal["gzip", "snappy", "lz4", "zstd"],
    "api_version": tuple[int, ...],
    "receive_buffer_bytes": int,
    "send_buffer_bytes": int,
}


def client_options(client: Any, settings: KafkaSettings) -> dict[str, Any]:
    """The options that the class `client` knows. They hold secrets: never log them."""
    given = {name: _parse(name, text.get_secret_value()) for name, text in settings.kafka.items()}
    options = _OUR_DEFAULTS | given | _FIXED | security_options(given, settings)
    options["bootstrap_servers"] = settings.bootstrap_servers
    return {name: value for name, value in options.items() if name in client.DEFAULT_CONFIG}


def option_value(name: str, settings: KafkaSettings) -> Any:
    """What the clients will use for one option."""
    if name in settings.kafka:
        return _parse(name, settings.kafka[name].get_secret_value())
    return _OUR_DEFAULTS.get(name, _CLIENT_DEFAULTS[name])


def _parse(name: str, text: str) -> Any:
    if name not in _CLIENT_DEFAULTS:
        nearest = get_close_matches(name, _CLIENT_DEFAULTS, n=1, cutoff=0)[0]
        raise UserError(f"{variable(name)} is not an option. Did you mean {variable(nearest)}?")
    if name in _SETTING_INSTEAD:
        raise UserError(f"{variable(name)} is not used. Set TELESCOPE_{_SETTING_INSTEAD[name]}.")
    if name in _FIXED or _PYTHON_OBJECT.fullmatch(name):
        raise UserError(f"{variable(name)} cannot be changed. Remove it.")
    default = _CLIENT_DEFAULTS[name]
    expected = _TYPE_OF.get(name, str if default is None else type(default))
    try:
        return TypeAdapter(expected).validate_python(
            text.split(".") if name == "api_version" else text
        )
    except ValidationError as error:
        raise UserError(f"{variable(name)} is not valid: {error.errors()[0]['msg']}.") from None
