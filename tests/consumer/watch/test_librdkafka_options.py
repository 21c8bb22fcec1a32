import pytest
from confluent_kafka import KafkaException, Producer
from quixstreams.kafka import ConnectionConfig

from consumer.watch.librdkafka_options import connection_options, consumer_options
from consumer.watch.settings import WatchSettings
from telescope.errors import UserError
from tests.support.kafka_broker import write_certificate


def test_a_client_certificate_and_the_groups_options_are_translated(tmp_path):
    certificate, key = write_certificate(tmp_path)
    (both := tmp_path / "both.pem").write_text(key.read_text() + certificate.read_text())
    given = {
        "security_protocol": "SSL",
        "ssl_certfile": str(both),
        "ssl_check_hostname": "false",
        "session_timeout_ms": "9000",
    }
    settings = WatchSettings(kafka=given, bootstrap_servers="a:1,b:2")

    connection = ConnectionConfig.from_librdkafka_dict(connection_options(settings))

    assert connection.as_librdkafka_dict() == {
        "bootstrap.servers": "a:1,b:2",
        "client.id": "telescope",
        "security.protocol": "ssl",
        "ssl.certificate.location": str(both),
        "ssl.key.location": str(both),
        "ssl.endpoint.identification.algorithm": "none",
    }
    assert consumer_options(settings)["session.timeout.ms"] == 9000


def test_a_login_that_librdkafka_lacks_is_refused():
    with pytest.raises(UserError, match="cannot log in with AWS_MSK_IAM"):
        connection_options(WatchSettings(kafka={"sasl_mechanism": "AWS_MSK_IAM"}))


def test_kerberos_uses_the_ticket_that_it_finds_or_says_what_to_install():
    login = {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "GSSAPI"}
    settings = WatchSettings(kafka=login | {"sasl_kerberos_service_name": "brokers"})
    try:
        Producer({"security.protocol": "sasl_plaintext", "sasl.kerberos.kinit.cmd": "true"})
    except KafkaException:
        with pytest.raises(UserError, match="--no-binary confluent-kafka"):
            connection_options(settings)
    else:
        options = ConnectionConfig.from_librdkafka_dict(connection_options(settings))
        assert options.sasl_kerberos_service_name == "brokers"
        assert options.sasl_kerberos_min_time_before_relogin == 0
