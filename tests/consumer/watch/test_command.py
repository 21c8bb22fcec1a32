import pytest


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["--erase", "u-1"], {}, "Set TELESCOPE_EVIDENCE_TOPIC"),
        (["--clear", ""], {"EVIDENCE_TOPIC": "e"}, "name is empty"),
        (["--days", "3"], {}, "without --clear"),
        ([], {"EVIDENCE_TOPIC": "e", "ACCOUNT_TOPIC": "e"}, "a topic of its own"),
    ],
)
def test_a_mistake_gets_one_line(invoke, monkeypatch, arguments, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(f"TELESCOPE_{name}", value)
    done = invoke("watch", *arguments)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert cause in line
