from itertools import compress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.files import InputFile
from telescope.files.verdicts import VerdictReader, holds_verdicts
from tests.support.synthetic import verdict_row, write_rows


def deletion(post):
    return {"schema": 1, "id": post, "deleted": True}


def at(offset, post, **more):
    return verdict_row(post, 0.1, source={"topic": "t", "partition": 0, "offset": offset}) | more


def standing(path, lines):
    file = InputFile(write_rows(path, lines))
    assert holds_verdicts(file)
    reader = VerdictReader(file)
    read = [(verdict.id, verdict.source.offset) for _, verdict in reader]
    return list(compress(read, reader.stands)), file.unreadable


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([at(0, "a"), at(1, "b"), at(2, "a"), deletion("a")], [("b", 1)]),
        ([*map(deletion, map(str, range(1500))), at(0, "a")], [("a", 0)]),
        ([at(0, "a"), deletion("a"), at(2, "a")], [("a", 2)]),
        ([at(0, "a"), at(1, "a"), at(0, "a")], [("a", 0), ("a", 1)]),
        ([at(0, "a"), at(0, "a", profile="other")], [("a", 0), ("a", 0)]),
        ([deletion("a")], []),
    ],
    ids=["deleted", "deletions first", "restored", "edit and repeat", "two profiles", "no verdict"],
)
def test_a_verdict_stands_until_its_post_is_deleted(lines, expected, tmp_path):
    assert standing(tmp_path / "verdicts", lines) == (expected, 0)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans()), min_size=1), st.data())
def test_delivering_the_end_of_a_topic_again_changes_nothing(tmp_path_factory, events, data):
    path = tmp_path_factory.getbasetemp() / "redelivered.jsonl"
    lines = [deletion(post) if gone else at(n, post) for n, (post, gone) in enumerate(events)]
    again = lines[data.draw(st.integers(0, len(lines))) :]

    assert sorted(standing(path, lines + again)[0]) == sorted(standing(path, lines)[0])


def test_a_line_that_is_no_verdict_is_named_and_counted(tmp_path, capsys):
    lines = [at(0, "a"), at(1, "b", label="spam"), {"schema": 1, "deleted": True}]
    lines.append({"schema": 1, "author": "u", "reset": "erase", "until": "2024-03-25T00:00:00Z"})

    assert standing(tmp_path / "verdicts.jsonl", lines) == ([("a", 0)], 2)
    assert "(line 2) was left out: it is not a verdict (label" in capsys.readouterr().err


def test_posts_are_not_taken_for_verdicts(tmp_path):
    posts = write_rows(tmp_path / "posts.jsonl", [{"id": "a", "text": "hi", "deleted": True}])

    assert not holds_verdicts(InputFile(posts))
