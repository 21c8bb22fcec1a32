"""What an operator sees and does: logins, mistakes, probes and reloads, on Apache Kafka."""

import signal
import socket

import pytest
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from tests.support.kafka_broker import PASSWORD, USER, wait_for, write_certificate
from tests.support.stream import numbers

pytestmark = pytest.mark.kafka

CONSUME = ["telescope", "consume"]


def login(kafka, mechanism="PLAIN", password=PASSWORD):
    return {
        "bootstrap_servers": kafka.addresses["SASL_SSL"],
        "kafka__security_protocol": "SASL_SSL",
        "kafka__ssl_cafile": kafka.certificate,
        "kafka__sasl_mechanism": mechanism,
        "kafka__sasl_plain_username": USER,
        "kafka__sasl_plain_password": password,
    }


def tls(kafka, certificate):
    return {
        "bootstrap_servers": kafka.addresses["SSL"],
        "kafka__security_protocol": "SSL",
        "kafka__ssl_cafile": certificate,
    }


def allow(kafka, kind, name, *operations):
    """Once a resource has a rule, all that no rule allows is denied."""
    resource = ResourcePattern(ResourceType[kind], name, ACLResourcePatternType.PREFIXED)
    rules = [
        ACL(f"User:{USER}", "*", ACLOperation[operation], ACLPermissionType.ALLOW, resource)
        for operation in operations
    ]
    assert not kafka.admin.create_acls(rules)["failed"]


def only_line(instance):
    assert instance.exit_status() == 2
    [line] = instance.log.splitlines()
    return line


@pytest.mark.parametrize("mechanism", [None, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_tls_and_sasl_deliver_and_keep_the_password_out_of_sight(kafka, stream, start, mechanism):
    stream.send_posts(4)
    security = login(kafka, mechanism) if mechanism else tls(kafka, kafka.certificate)
    instance = start(stream, **security, delivery="exactly-once", log_level="debug")
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(4)
    assert PASSWORD not in instance.log + instance.get("/metrics")[1]


def test_the_documented_rights_are_enough_and_a_missing_one_is_named(kafka, stream, start):
    allow(kafka, "TOPIC", stream.input, "READ")
    allow(kafka, "GROUP", stream.group, "READ")
    allow(kafka, "TOPIC", stream.dead, "WRITE", "DESCRIBE_CONFIGS")
    allow(kafka, "TOPIC", stream.output, "DESCRIBE_CONFIGS", "DESCRIBE")
    stream.send_posts(4)
    denied = start(stream, **login(kafka))
    assert denied.exit_status() == 2
    assert f"{stream.output}. Grant this login" in denied.log.splitlines()[-1]
    assert stream.committed() == {}

    allow(kafka, "TOPIC", stream.output, "WRITE")
    allow(kafka, "TRANSACTIONAL_ID", stream.group, "WRITE")
    start(stream, **login(kafka), delivery="exactly-once")
    stream.wait_until_committed()
    assert stream.verdict_ids() == numbers(4)


def test_each_mistake_gives_one_line_that_says_how_to_fix_it(kafka, stream, start, tmp_path):
    """They run side by side, because most wait for the same timeout."""
    stranger, _ = write_certificate(tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        mistakes = {
            f"Cannot reach Kafka at {nowhere}": {"bootstrap_servers": nowhere},
            "The topic absent does not exist": {"output_topic": "absent"},
            "The topic psots does not exist": {"input_topic": "psots"},
            "denied the login": login(kafka, "PLAIN", "wrong-secret"),
            "KAFKA__SASL_PLAIN_PASSWORD": login(kafka, "SCRAM-SHA-512", "wrong-secret"),
            "Check TELESCOPE_KAFKA__SSL_CAFILE": tls(kafka, stranger),
            "KAFKA__SECURITY_PROTOCOL": {"bootstrap_servers": kafka.addresses["SSL"]},
            "Did you mean TELESCOPE_INPUT_TOPIC?": {"input_topics": "posts"},
        }
        started = {
            advice: start(stream, command=CONSUME, **how) for advice, how in mistakes.items()
        }
        for advice, instance in started.items():
            line = only_line(instance)
            assert advice in line
            assert "wrong-secret" not in line


def test_sighup_reloads_the_profile_and_a_bad_one_is_refused(stream, start):
    instance = start(stream)
    instance.wait_for_event("reading")

    def reload_and_send(number, profile, event, count):
        instance.set("profile", profile)
        instance.process.send_signal(signal.SIGHUP)
        instance.wait_for_event(event, count)
        stream.send_posts(number + 1, start=number)
        stream.wait_until_committed()

    reload_and_send(0, "", "profile_refused", 1)
    reload_and_send(1, "newer", "profile_loaded", 2)
    assert [verdict["profile"] for verdict in stream.verdicts()] == ["cheap", "newer"]
    assert instance.metric("telescope_profile_reloads_total", outcome="refused") == 1
    assert instance.metric("telescope_profile_info", profile="newer") == 1


def test_lag_counts_what_is_not_committed(stream, start):
    stream.send_posts(30)
    instance = start(stream, "hold")
    wait_for(lambda: instance.metric("telescope_lag", partition="1") == 15)
    instance.clear("hold")
    wait_for(lambda: instance.metric("telescope_lag") == 0)
    assert instance.metric("telescope_posts_total", language="en", label="human") == 30
    assert instance.get("/other")[0] == 404
