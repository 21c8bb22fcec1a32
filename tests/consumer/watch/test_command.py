import pytest

from consumer.settings import ServiceSettings
from consumer.watch.settings import WatchSettings


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["--erase", "u-1"], {}, "Set TELESCOPE_EVIDENCE_TOPIC"),
        (["--clear", ""], {"EVIDENCE_TOPIC": "e"}, "name is empty"),
        (["--days", "3"], {}, "without --clear"),
        ([], {"EVIDENCE_TOPIC": "e", "ACCOUNT_TOPIC": "e"}, "a topic of its own"),
        ([], {"REVIEW_TOPIC": "mgt-accounts", "REVIEWS_PER_DAY": "9"}, "a topic of its own"),
        ([], {"EVIDENCE_TOPIC": "e", "REVIEW_TOPIC": "r"}, "set both"),
        ([], {"EVIDENCE_TOPIC": "e", "REVIEWS_PER_DAY": "9"}, "set both"),
        ([], {"REVIEW_TOPIC": "r", "REVIEWS_PER_DAY": "0"}, "REVIEWS_PER_DAY is not valid"),
    ],
)
def test_a_mistake_gets_one_line(invoke, monkeypatch, arguments, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(f"TELESCOPE_{name}", value)
    done = invoke("watch", *arguments)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert cause in line


def test_it_runs_beside_the_service_with_no_setting():
    assert (ServiceSettings.load().http_port, WatchSettings.load().http_port) == (9464, 9465)
