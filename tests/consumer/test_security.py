"""Strict certificates, and the SASL mechanisms that need more than a password."""

import json
import socket
import ssl
import sys
import time
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import parse_qs

import pytest
from kafka import KafkaConsumer

from consumer.kafka.client_errors import explained
from consumer.kafka.client_options import client_options
from consumer.kafka.oauth import TokenProvider
from consumer.kafka.topics import Topics
from consumer.settings import ServiceSettings
from telescope import UserError
from tests.support.http_stub import json_server
from tests.support.kafka_broker import USER, write_lax_ca
from tests.support.stream import numbers

SECRET = "client-secret"


@pytest.fixture
def lax_server(tmp_path):
    """Only its handshake matters. Yields its address, and the options that trust its CA."""
    authority, *certificate_and_key = write_lax_ca(tmp_path)
    with json_server(None, certificate_and_key) as url:
        options = {"security_protocol": "SSL", "ssl_cafile": str(authority)}
        yield url.removeprefix("https://"), options


@pytest.mark.slow
def test_a_ca_that_strict_checks_refuse_gets_the_cause_and_the_setting(lax_server):
    address, options = lax_server
    strict = None if sys.version_info >= (3, 13) else True
    options |= {"bootstrap_timeout_ms": "2000"}
    settings = ServiceSettings(bootstrap_servers=address, kafka=options, strict_certificates=strict)
    advice = "key usage extension.*TELESCOPE_STRICT_CERTIFICATES=false"
    with pytest.raises(UserError, match=advice), explained(settings):
        Topics(settings)


def test_without_strict_checks_that_ca_is_taken_and_the_host_is_still_verified(lax_server):
    address, options = lax_server
    settings = ServiceSettings(kafka=options, strict_certificates=False)
    context = client_options(KafkaConsumer, settings)["ssl_context"]

    def shake_hands(host):
        with socket.create_connection(address.split(":")) as plain:
            context.wrap_socket(plain, server_hostname=host).close()

    shake_hands("127.0.0.1")
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        shake_hands("other.example")


@pytest.mark.parametrize(
    ("mechanism", "module", "extra"),
    [("AWS_MSK_IAM", "botocore.session", "msk"), ("GSSAPI", "gssapi", "kerberos")],
)
def test_a_mechanism_without_its_package_names_its_extra(monkeypatch, mechanism, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    settings = ServiceSettings(kafka={"security_protocol": "SASL_SSL", "sasl_mechanism": mechanism})
    with pytest.raises(UserError, match=rf"{mechanism} needs the {extra} extra.*\.\[{extra}\]"):
        client_options(KafkaConsumer, settings)


class TokenEndpoint:
    def __init__(self, lifetime=3600):
        self.lifetime, self.forms = lifetime, []

    def answer(self, path, headers, body):
        if headers["Authorization"] != f"Basic {b64encode(f'{USER}:{SECRET}'.encode()).decode()}":
            return 401, {"error": "invalid_client"}
        self.forms.append(parse_qs(body.decode()))
        claims = {"sub": USER, "iat": int(time.time()) - 5, "exp": int(time.time()) + 3600}
        parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims)]
        token = b".".join(urlsafe_b64encode(part).rstrip(b"=") for part in parts).decode() + "."
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}


@pytest.mark.parametrize(("lifetime", "requests"), [(3600, 1), (0, 2)])
def test_a_token_is_kept_while_it_has_time_left(lifetime, requests):
    endpoint = TokenEndpoint(lifetime)
    with json_server(endpoint.answer) as url:
        provider = TokenProvider(url, USER, SECRET, "kafka", "logicalCluster=a, identityPoolId=b")
        assert provider.token() and provider.token()
    assert endpoint.forms == [{"grant_type": ["client_credentials"], "scope": ["kafka"]}] * requests
    assert provider.extensions() == {"logicalCluster": "a", "identityPoolId": "b"}


def test_oauthbearer_delivers_and_a_wrong_secret_is_named(kafka, stream, start):
    stream.send_posts(4)
    endpoint = TokenEndpoint()
    with json_server(endpoint.answer) as url:
        login = {
            "bootstrap_servers": kafka.addresses["SASL_SSL"],
            "kafka__security_protocol": "SASL_SSL",
            "kafka__ssl_cafile": kafka.certificate,
            "kafka__sasl_mechanism": "OAUTHBEARER",
            "kafka__sasl_oauthbearer_token_endpoint_url": url,
            "kafka__sasl_oauthbearer_client_id": USER,
            "log_level": "debug",
        }
        denied = start(stream, **login, kafka__sasl_oauthbearer_client_secret="wrong-secret")
        instance = start(stream, **login, kafka__sasl_oauthbearer_client_secret=SECRET)
        instance.wait_for(stream.caught_up, "the commit")
        assert denied.exit_status() == 2
    assert stream.verdict_ids() == numbers(4)
    assert len(endpoint.forms) == 1
    assert "invalid_client. Check the TELESCOPE_KAFKA__SASL_OAUTHBEARER_" in denied.log
    assert SECRET not in instance.log
    assert "wrong-secret" not in denied.log
