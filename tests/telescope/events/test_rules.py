import json

import pytest

from telescope import Post, UserError
from telescope.errors import BadRecordError
from telescope.events.reader import Edit
from telescope.files import EventKind, EventRules, InputFile, PostFields, posts_and_deletions
from telescope.verdict import Deletion

RULES = EventRules("kind == 'post'", "op == 'delete'", "op == 'edit'")
EVENTS = [
    {"kind": "like", "op": "delete", "id": "z"},
    {"kind": "post", "op": "delete", "id": "y"},
    {"kind": "post", "id": "a", "text": "uno"},
    {"kind": "post", "op": "edit", "id": "a", "text": "dos"},
    {"kind": "post", "op": "edit", "id": "a"},
    {"kind": "post", "op": "delete"},
]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(event) + "\n" for event in EVENTS))
    return InputFile(tmp_path / "a.jsonl")


@pytest.mark.parametrize("value", [None, False, "", [], {}, 0, 0.0, True, "false", [None]])
def test_a_condition_is_true_as_jmespath_has_it(value):
    jmespath_agrees = EventRules("(x && `true`) == `true`").kind_of({"x": value})
    assert EventRules("x").kind_of({"x": value}) is jmespath_agrees


def test_a_broken_payload_is_not_passed_over_in_silence():
    rules = EventRules("from_json(payload).text")
    assert rules.kind_of({}) is EventKind.PASSED_OVER
    with pytest.raises(BadRecordError):
        rules.kind_of({"payload": '{"text": "cut sho'})


def test_a_wrong_condition_names_its_setting():
    with pytest.raises(UserError, match="TELESCOPE_EDIT_WHEN"):
        EventRules(edit_when="op = 'edit'")


def test_a_file_of_events_gives_posts_and_deletions_in_order(file, capsys):
    assert list(posts_and_deletions(file, PostFields(), RULES)) == [
        Deletion(id="y"),
        Post("uno", "a"),
        *[Edit(text, "a") for text in ("dos", "")],
    ]
    assert (file.passed_over, file.unreadable) == (1, 1)
    assert "row 6 (line 6) was left out: it is a deletion with no 'id'" in capsys.readouterr().err


def test_rows_are_only_the_events_that_have_a_text(file):
    assert [row.number for row in file.rows("text", rules=RULES)] == [3, 4]


def test_a_filter_that_matches_nothing_gets_a_warning(file, capsys):
    assert list(file.rows("text", rules=EventRules('kind == "post" && kind'))) == []
    assert "the filter matches no row" in capsys.readouterr().err


def test_a_wrong_column_is_refused_though_deletions_need_none(file):
    with pytest.raises(UserError, match="no column 'body'"):
        list(file.events("body", rules=RULES))
