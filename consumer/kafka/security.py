"""TLS and SASL for the Kafka clients, from the `TELESCOPE_KAFKA__*` options."""

import ssl
from importlib import import_module
from typing import Any

from consumer.settings import KafkaSettings
from telescope.errors import UserError, needs_extra

# kafka-python has no options for OAuth, so these have librdkafka's names.
OAUTH_OPTIONS = [
    f"sasl_oauthbearer_{name}"
    for name in ("token_endpoint_url", "client_id", "client_secret", "scope", "extensions")
]
_PASSWORD_OPTIONS = ["sasl_plain_username", "sasl_plain_password"]
_OPTIONS_OF_MECHANISM = {
    "PLAIN": _PASSWORD_OPTIONS,
    "SCRAM-SHA-256": _PASSWORD_OPTIONS,
    "SCRAM-SHA-512": _PASSWORD_OPTIONS,
    "OAUTHBEARER": OAUTH_OPTIONS[:3],
}
_MODULE_AND_EXTRA = {
    "OAUTHBEARER": ("authlib.integrations.httpx_client", "oauth"),
    "AWS_MSK_IAM": ("botocore.session", "msk"),
    "GSSAPI": ("gssapi", "kerberos"),
}


def variable(option: str) -> str:
    return f"TELESCOPE_KAFKA__{option.upper()}"


def security_options(given: dict[str, Any], settings: KafkaSettings) -> dict[str, Any]:
    """Checks the options in `given`, and returns the objects that a client needs beside them."""
    protocol = given.get("security_protocol", "PLAINTEXT")
    for layer in ("SSL", "SASL"):
        unused = [name for name in given if name.startswith(f"{layer.lower()}_")]
        if unused and layer not in protocol:
            raise UserError(
                f"{variable(unused[0])} has no effect over {protocol}."
                f" Set {variable('security_protocol')} to a protocol with {layer}."
            )
    options: dict[str, Any] = {}
    if protocol.startswith("SASL"):
        _check_login(protocol, given)
    if given.get("sasl_mechanism") == "OAUTHBEARER":
        from consumer.kafka.oauth import token_provider

        options["sasl_oauth_token_provider"] = token_provider(*map(given.get, OAUTH_OPTIONS))
    if protocol.endswith("SSL"):
        options["ssl_context"] = context = _tls_context(given)
        settings.apply_certificate_rules(context)
    return options


def _check_login(protocol: str, given: dict[str, Any]) -> None:
    mechanism = given.get("sasl_mechanism", "")
    for name in ["sasl_mechanism", *_OPTIONS_OF_MECHANISM.get(mechanism, [])]:
        if name not in given:
            raise UserError(f"{protocol} needs a login. Set {variable(name)}.")
    if mechanism == "AWS_MSK_IAM" and protocol != "SASL_SSL":
        raise UserError(f"AWS_MSK_IAM needs TLS. Set {variable('security_protocol')}=SASL_SSL.")
    if mechanism in _MODULE_AND_EXTRA:
        module, extra = _MODULE_AND_EXTRA[mechanism]
        try:
            import_module(module)
        except (ImportError, OSError):  # gssapi raises OSError without the system's Kerberos
            raise UserError(needs_extra(mechanism, extra)) from None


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
            f"{variable(reading)} cannot be used: {error}. Files must be readable and in PEM"
            " format, and a certificate needs its key and the key's password."
        ) from None
    return context
