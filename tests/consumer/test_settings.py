from datetime import UTC, datetime

import pytest
from kafka import KafkaConsumer, KafkaProducer

from consumer.kafka.client_options import client_options
from consumer.replay.bounds import milliseconds_of
from consumer.settings import ServiceSettings
from telescope import UserError, Verdict


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def load(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"TELESCOPE_{name}", value)
        return ServiceSettings.load()

    return load


def test_each_client_gets_the_options_that_it_knows_in_their_types(load):
    settings = load(KAFKA__API_VERSION="2.1", KAFKA__LINGER_MS="5", KAFKA__CHECK_CRCS="false")
    consumer, producer = (client_options(each, settings) for each in (KafkaConsumer, KafkaProducer))
    assert consumer["api_version"] == producer["api_version"] == (2, 1)
    assert (producer["linger_ms"], consumer["check_crcs"]) == (5, False)
    assert "linger_ms" not in consumer


@pytest.mark.parametrize("password", ["007", "null", '{"a": 1}'])
def test_a_password_stays_as_typed_and_is_not_shown(load, password):
    settings = load(
        KAFKA__SECURITY_PROTOCOL="SASL_PLAINTEXT",
        KAFKA__SASL_MECHANISM="PLAIN",
        KAFKA__SASL_PLAIN_USERNAME="moderator",
        KAFKA__SASL_PLAIN_PASSWORD=password,
    )
    assert client_options(KafkaConsumer, settings)["sasl_plain_password"] == password
    assert password not in repr(settings.kafka)


@pytest.mark.parametrize(
    ("word", "labels"),
    [
        ("flagged", {"machine"}),
        ("all", {"machine", "human", "undecided"}),
        ("machine, undecided", {"machine", "undecided"}),
        ("flagged,quoted_only", {"machine", "quoted_only"}),
    ],
)
def test_publish_takes_a_word_or_labels(load, word, labels):
    assert load(PUBLISH=word).publish == labels


def test_publish_can_name_one_reason_without_the_others(load):
    settings = load(PUBLISH="quoted_only")
    reasons = ["quoted_only", "too_short"]
    verdicts = [Verdict(id="", label="undecided", reason=each, profile="p") for each in reasons]
    assert list(map(settings.publishes, verdicts)) == [True, False]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [({}, [1]), ({"PUBLISH": "flagged"}, []), ({"PUBLISH": "quoted_only"}, [0.99, 1])],
)
def test_by_default_a_quotation_is_published_only_with_no_word_of_its_own(
    load, variables, expected
):
    settings = load(**variables)
    verdicts = [
        Verdict(id="", label="undecided", reason="quoted_only", quoted=share, profile="p")
        for share in (0.99, 1)
    ]
    assert [verdict.quoted for verdict in verdicts if settings.publishes(verdict)] == expected


@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"PUBLISH": "robots"}, "write flagged, all"),
        ({"DELIVERY": "twice"}, "exactly-once"),
        ({"BOOTSTRAP_SERVERS": "a:99999"}, "write host:port"),
        ({"OUTPUT_TOPIC": "posts"}, "its own output"),
        ({"INPUT_TOPIC": "mgt-verdicts"}, "its own output"),
        ({"EVIDENCE_TOPIC": "mgt-verdicts"}, "a topic of its own"),
        (
            {"KAFKA__SECURITY_PROTOCOL": "SASL_SSL", "KAFKA__SASL_MECHANISM": "OAUTHBEARER"},
            "Set TELESCOPE_KAFKA__SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL",
        ),
        ({"KAFKA__SASL_MECHANSIM": "PLAIN"}, "Did you mean TELESCOPE_KAFKA__SASL_MECHANISM"),
        ({"KAFKA__GROUP_ID": "g"}, "Set TELESCOPE_GROUP_ID"),
        ({"KAFKA__ACKS": "0"}, "cannot be changed"),
        ({"KAFKA__LINGER_MS": "soon"}, "valid integer"),
        ({"KAFKA__SASL_PLAIN_PASSWORD": "secret"}, "no effect over PLAINTEXT"),
        ({"KAFKA__SECURITY_PROTOCOL": "SASL_SSL"}, "needs a login"),
        ({"KAFKA__SECURITY_PROTOCOL": "SSL", "KAFKA__SSL_CAFILE": "absent.pem"}, "in PEM"),
    ],
)
def test_a_wrong_setting_says_how_to_fix_it(load, variables, advice):
    with pytest.raises(UserError, match=advice) as refused:
        client_options(KafkaProducer, load(**variables))
    assert "secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("moment", "seconds"),
    [
        ("1h30m", 86_400 - 5400),
        ("0.5d", 43_200),
        ("9w", 0),
        ("1970-01-02", 86_400),
        ("1970-01-01T02:00:00+01:00", 3600),
    ],
)
def test_a_moment_is_an_age_or_iso_8601(moment, seconds):
    assert milliseconds_of(moment, now=datetime(1970, 1, 2, tzinfo=UTC)) == 1000 * seconds
