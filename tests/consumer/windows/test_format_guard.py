import pytest

from consumer.records.reader import RecordReader
from consumer.records.record import Record
from consumer.settings import ServiceSettings
from consumer.windows.format_guard import FormatGuard, format_digest
from telescope import Post, UserError
from telescope.events.reader import Edit, PassedOver
from telescope.verdict import Deletion

GOOD = Post("Hello.")
BAD = RecordReader(ServiceSettings.model_construct()).read(
    Record("posts", 0, 7, 0, None, b"{}", [])
)


def test_the_guard_stops_settings_that_have_read_no_posts():
    FormatGuard().check([BAD] * 19)
    with pytest.raises(UserError, match=r"31 of the last 32 .* TELESCOPE_TEXT_FIELD"):
        FormatGuard().check([BAD] * 31 + [None, GOOD])


def test_the_guard_only_reports_once_the_settings_have_read_posts():
    guard = FormatGuard()
    guard.check([GOOD] * 2)
    guard.check([BAD] * 1000)
    assert "1000 of the last 1000" in guard.problem
    guard.check([GOOD] * 51)
    assert guard.problem is None


def test_other_events_neither_trip_the_guard_nor_prove_the_settings():
    guard = FormatGuard()
    guard.check([PassedOver(), Deletion(id="1"), Edit(""), None] * 100)
    assert (guard.proven, guard.problem) == (False, None)


def test_the_digest_follows_the_settings_that_read_a_record_and_no_other():
    def digest(**settings):
        return format_digest(ServiceSettings(_env_file=None, **settings))

    reading = [{"text_field": "a"}, {"filter": "a"}, {"input_topic": "a"}, {"input_format": "text"}]
    assert len({digest(**each) for each in [{}, *reading]}) == 1 + len(reading)
    assert digest(profile="other", publish="all", keep_fields="a") == digest()
