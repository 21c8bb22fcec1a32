"""A Schema Registry client from the `TELESCOPE_SCHEMA_REGISTRY*` settings, and its errors."""

from difflib import get_close_matches
from http import HTTPStatus
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError

from consumer.settings import ServiceSettings, strict_certificate_advice
from telescope.errors import UserError

_PREFIX = "TELESCOPE_SCHEMA_REGISTRY__"
# The client's own options, with _ for its dots.
OPTIONS = [
    "basic_auth_user_info",
    "bearer_auth_client_id",
    "bearer_auth_client_secret",
    "bearer_auth_credentials_source",
    "bearer_auth_identity_pool_id",
    "bearer_auth_issuer_endpoint_url",
    "bearer_auth_logical_cluster",
    "bearer_auth_scope",
    "bearer_auth_token",
    "proxy",
    "ssl_ca_location",
    "ssl_certificate_location",
    "ssl_key_location",
    "ssl_key_password",
    "timeout",
]
# The caller tries again, and goes on polling Kafka in between.
_OUR_DEFAULTS = {"timeout": 5, "max.retries": 0}


def registry_client(settings: ServiceSettings) -> SchemaRegistryClient:
    """Makes no request. Raises UserError."""
    url = settings.schema_registry_url.get_secret_value() if settings.schema_registry_url else ""
    if not all(each.strip().startswith(("http://", "https://")) for each in url.split(",")):
        raise UserError(
            "TELESCOPE_INPUT_FORMAT=registry needs the registry's address. Set"
            " TELESCOPE_SCHEMA_REGISTRY_URL, such as https://registry:8081."
        )
    given = {
        name.replace("_", "."): _parse(name, text.get_secret_value())
        for name, text in settings.schema_registry.items()
    }
    try:
        client = SchemaRegistryClient(_OUR_DEFAULTS | given | {"url": url})
    except OSError as error:
        raise UserError(
            f"A file in the {_PREFIX}SSL_ options cannot be used: {error}. Files must be readable"
            " and in PEM format, and a certificate needs its key and the key's password."
        ) from None
    except ValueError as error:
        cause = "it is not a URL" if "proxy" in str(error).lower() else error  # it may hold a login
        raise UserError(f"A {_PREFIX} option is not valid: {cause}.") from None
    if settings.strict_certificates is not None:
        settings.apply_certificate_rules(client._rest_client.verify)  # no option reaches it
    return client


def registry_problem(error: Exception) -> str:
    """What went wrong, and what to check. Raises UserError where waiting would not help."""
    if isinstance(error, SchemaRegistryError):
        status = error.http_status_code
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise UserError(
                f"The Schema Registry denied the login (HTTP {status}). Check"
                f" {_PREFIX}BASIC_AUTH_USER_INFO or the BEARER_AUTH_ options, and their rights."
            ) from None
        return f"The Schema Registry answered HTTP {status}. Check TELESCOPE_SCHEMA_REGISTRY_URL."
    advice = "Check TELESCOPE_SCHEMA_REGISTRY_URL."
    if "SSL" in str(error):
        advice = strict_certificate_advice(error) or f"Check the {_PREFIX}SSL_ options."
    return f"Cannot reach the Schema Registry ({type(error).__name__}: {error}). {advice}"


def _parse(name: str, text: str) -> Any:
    if name not in OPTIONS:
        nearest = get_close_matches(name, OPTIONS, n=1, cutoff=0)[0].upper()
        raise UserError(
            f"{_PREFIX}{name.upper()} is not an option. Did you mean {_PREFIX}{nearest}?"
        )
    if name != "timeout":
        return text
    try:
        return float(text)
    except ValueError:
        raise UserError(f"{_PREFIX}TIMEOUT is not valid: write a number of seconds.") from None
