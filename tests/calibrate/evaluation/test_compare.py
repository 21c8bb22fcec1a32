import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrate.data.verdict_columns import VerdictColumns
from calibrate.evaluation.comparison import compare_columns
from telescope.verdict import Verdict
from tests.support.synthetic import verdict_row, write_rows


@pytest.fixture
def compare(invoke, tmp_path):
    def run(a, b, *options):
        files = write_rows(tmp_path / "a.jsonl", a), write_rows(tmp_path / "b.jsonl", b)
        return invoke("compare", *files, *options)

    return run


def test_posts_are_matched_by_id_in_any_order(compare):
    a = [verdict_row(1, 0.9), verdict_row(2, 0.1), verdict_row(3, 0.1, language="eu")]
    b = [verdict_row(3, 0.2, language="eu"), verdict_row(2, 0.8), verdict_row(1, None)]

    found = json.loads(compare([*a, verdict_row(4, 0.1)], b, "--json").stdout)

    assert (found["only_in_a"], found["only_in_b"]) == (1, 0)
    assert found["by_language"]["es"] == {
        "posts": 2,
        "flag_rate_a": 0.5,
        "flag_rate_b": 0,
        "undecided_rate_a": 0,
        "undecided_rate_b": 0.5,
        "flagged_only_by_a": 1,
        "flagged_only_by_b": 0,
    }
    assert [(flip["id"], flip["b"]["label"]) for flip in found["flips"]] == [
        ("2", "human"),
        ("1", "undecided"),
    ]


def test_an_edit_under_the_same_id_and_a_redelivery_are_no_flips(compare):
    post, edit = (
        verdict_row("p", score, source={"topic": "t", "partition": 0, "offset": offset})
        for offset, score in enumerate([0.1, 0.9])
    )

    found = json.loads(compare([post, post, edit], [edit, post], "--json").stdout)

    assert (found["overall"]["posts"], found["flips"]) == (2, [])


def test_the_table_shows_an_id_as_text(compare):
    shown = compare([verdict_row("[/x]\x1b", 0.1)], [verdict_row("[/x]\x1b", 0.9)]).stdout

    assert "[/x]" in shown
    assert "\x1b" not in shown
    assert "machine (0.100 < 0.500)" in shown


@pytest.mark.parametrize(
    ("other", "cause"),
    [([verdict_row(2, 0.1)], "no id in common"), ([{"text": "a post"}], "holds no verdicts")],
)
def test_files_that_cannot_be_compared_are_refused(compare, other, cause):
    result = compare([verdict_row(1, 0.1)], other)

    assert result.returncode == 2
    assert cause in result.stderr


def test_a_deleted_post_is_not_compared(compare):
    deletions = [{"schema": 1, "id": str(post), "deleted": True} for post in range(2, 40)]
    a = [verdict_row(1, 0.1), verdict_row(2, 0.1)]

    found = json.loads(compare(deletions + a + deletions, a, "--json").stdout)

    assert (found["overall"]["posts"], found["only_in_b"]) == (1, 1)
    assert "was deleted" in compare(deletions, a).stderr


VERDICTS = st.lists(
    st.builds(verdict_row, st.sampled_from("abc"), st.sampled_from([None, 0.1, 0.9])).map(
        Verdict.model_validate
    )
)


@given(VERDICTS, VERDICTS)
def test_the_nth_verdict_of_a_post_meets_its_nth_on_the_other_side(a, b):
    pairs = [
        pair
        for post in "abc"
        for pair in zip(*([v for v in side if v.id == post] for side in (a, b)), strict=False)
    ]

    found = compare_columns(VerdictColumns.of(a), VerdictColumns.of(b))

    assert (found.overall.posts if found else 0) == len(pairs)
    flips = [(x.id, x.label, y.label) for x, y in pairs if x.label != y.label]
    listed = [(x.id, x.label, y.label) for x, y in (found.flips if found else [])]
    assert sorted(listed) == sorted(flips)
