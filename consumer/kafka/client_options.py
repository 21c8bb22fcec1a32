"""Turns the settings, `TELESCOPE_KAFKA__*` among them, into options for each Kafka client."""

import re
import ssl
from difflib import get_close_matches
from typing import Any, Literal

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from pydantic import TypeAdapter, ValidationError

from consumer.settings import ServiceSettings
from telescope.errors import UserError

_CLIENT_DEFAULTS: dict[str, Any] = (
    KafkaAdminClient.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
)

_OUR_DEFAULTS = {
    "client_id": "telescope",
    "bootstrap_timeout_ms": 10_000,
    "reconnect_backoff_max_ms": 2_000,
    "metrics_enabled": False,
    # A partition that was paused is not fetched until the fetch of the idle ones returns.
    "fetch_max_wait_ms": 100,
    "fetch_max_bytes": 16 * 1024 * 1024,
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
    "sasl_mechanism": Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "AWS_MSK_IAM"],
    "compression_type": Literal["gzip", "snappy", "lz4", "zstd"],
    "api_version": tuple[int, ...],
    "receive_buffer_bytes": int,
    "send_buffer_bytes": int,
}


def client_options(client: Any, settings: ServiceSettings) -> dict[str, Any]:
    """The options that the class `client` knows. They hold secrets: never log them."""
    given = {name: _parse(name, text.get_secret_value()) for name, text in settings.kafka.items()}
    options = _OUR_DEFAULTS | given | _FIXED | {"bootstrap_servers": settings.bootstrap_servers}
    protocol = given.get("security_protocol", "PLAINTEXT")
    _check_security(protocol, given)
    if protocol.endswith("SSL"):
        options["ssl_context"] = _tls_context(given)
    return {name: value for name, value in options.items() if name in client.DEFAULT_CONFIG}


def _variable(option: str) -> str:
    return f"TELESCOPE_KAFKA__{option.upper()}"


def _parse(name: str, text: str) -> Any:
    if name not in _CLIENT_DEFAULTS:
        nearest = get_close_matches(name, _CLIENT_DEFAULTS, n=1, cutoff=0)[0]
        raise UserError(f"{_variable(name)} is not an option. Did you mean {_variable(nearest)}?")
    if name in _SETTING_INSTEAD:
        raise UserError(f"{_variable(name)} is not used. Set TELESCOPE_{_SETTING_INSTEAD[name]}.")
    if name in _FIXED or _PYTHON_OBJECT.fullmatch(name):
        raise UserError(f"{_variable(name)} cannot be changed. Remove it.")
    default = _CLIENT_DEFAULTS[name]
    expected = _TYPE_OF.get(name, str if default is None else type(default))
    try:
        return TypeAdapter(expected).validate_python(
            text.split(".") if name == "api_version" else text
        )
    except ValidationError as error:
        raise UserError(f"{_variable(name)} is not valid: {error.errors()[0]['msg']}.") from None


def _check_security(protocol: str, given: dict[str, Any]) -> None:
    for layer in ("SSL", "SASL"):
        unused = [name for name in given if name.startswith(f"{layer.lower()}_")]
        if unused and layer not in protocol:
            raise UserError(
                f"{_variable(unused[0])} has no effect over {protocol}."
                f" Set {_variable('security_protocol')} to a protocol with {layer}."
            )
    if protocol.startswith("SASL"):
        needed = ["sasl_mechanism"]
        if given.get("sasl_mechanism", "").startswith(("PLAIN", "SCRAM")):
            needed += ["sasl_plain_username", "sasl_plain_password"]
        for name in needed:
            if name not in given:
                raise UserError(f"{protocol} needs a login. Set {_variable(name)}.")


def _tls_context(given: dict[str, Any]) -> ssl.SSLContext:
    """Built here because the client's own fails on `ssl_crlfile` and ignores `ssl_ciphers`."""
    reading = "ssl_cafile"
    try:
        context = ssl.create_default_context(cafile=given.get(reading))
        context.check_hostname = given.get("ssl_check_hostname", True)
        if (reading := "ssl_crlfile") in given:
            context.load_verify_locations(given[reading])
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_LEAF
        if (reading := "ssl_ciphers") in given:
            context.set_ciphers(given[reading])
        if (reading := "ssl_certfile") in given:
            # With no password at all, OpenSSL would ask for one on the terminal.
            password = given.get("ssl_password", "")
            context.load_cert_chain(given[reading], given.get("ssl_keyfile"), password)
    except OSError as error:
        raise UserError(
            f"{_variable(reading)} cannot be used: {error}. Files must be readable and in PEM"
            " format, and a certificate needs its key and the key's password."
        ) from None
    return context
