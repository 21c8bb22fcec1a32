import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.profiles.thresholds import Band, ThresholdTable
from telescope.scoring.judging import judge
from telescope.scoring.measurement import Measurement, SegmentScore
from telescope.text.language import identify
from telescope.verdict import Verdict

SEGMENT = SegmentScore((0, 90), 2.5)
FLAGGED = Measurement("es", 40, score=2.5, segments=(SEGMENT,))


def table(humans=999, threshold=10):
    scores = list(map(float, range(1, humans + 1)))
    band = Band(min_tokens=0, threshold=threshold, texts=humans, human_scores=scores)
    return ThresholdTable(fingerprint="", objective="fpr", languages={"es": [band], "fi": [band]})


def test_a_flag_says_how_rarely_people_score_so_low():
    assert judge(FLAGGED, table()).summary == (
        "This post scores like generated text: about 1 in 330 posts of similar length that people"
        " write in Spanish would score this low."
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"segments": (SEGMENT, SEGMENT)}, "Part of this post scores"),
        ({"truncated": True}, "Part of this post scores"),
        ({"quoted": 0.4}, "Part of this post scores"),
        ({"language": "fi"}, "write in Finnish"),
        ({"score": -50.0}, "about 1 in 1,000 posts"),
    ],
)
def test_the_summary_claims_no_more_than_was_measured(changes, words):
    assert words in judge(replace(FLAGGED, **changes), table()).summary


@pytest.mark.parametrize(
    ("reader", "name"),
    [
        ("es", "español"),
        ("ca", "espanyol"),
        ("gl", "español"),
        ("eu", "gaztelania"),
        ("pt", "espanhol"),
    ],
)
def test_a_summary_comes_in_each_language_with_its_way_of_writing_numbers(reader, name):
    summary = judge(replace(FLAGGED, score=-50.0), table(), reader).summary
    assert (name in summary, "1.000" in summary, identify(summary, "py3langid")) == (
        True,
        True,
        reader,
    )


def test_every_field_of_a_verdict_is_described():
    assert [name for name, each in Verdict.model_fields.items() if not each.description] == []


def test_without_human_scores_the_summary_gives_no_figure():
    summary = judge(FLAGGED, table(humans=0)).summary
    assert "below the threshold" in summary
    assert not re.search(r"\d", summary)


@pytest.mark.parametrize(
    "changes",
    [
        {"score": 10.0},
        {"cleared": True},
        {"quoted_only": True},
        {"language": "en"},
        {"score": None, "reason": "too_short"},
    ],
)
def test_only_a_flag_has_a_summary(changes):
    judgement = judge(replace(FLAGGED, **changes), table())
    assert (judgement.label == "machine", judgement.summary) == (False, None)


@given(st.integers(1, 3000), st.floats(0, 1))
def test_the_figure_is_close_and_never_makes_a_score_look_rarer_than_it_is(humans, rank):
    judgement = judge(replace(FLAGGED, score=rank * humans), table(humans, threshold=10_000))
    some, among = re.search(r"about (\d+) in ([\d,]+) ", judgement.summary).groups()
    stated = int(some) / int(among.replace(",", ""))
    assert judgement.p_value - 1e-9 <= stated <= 1.1 * judgement.p_value + 1e-9
    assert not re.search("probab|likel|chance|%", judgement.summary)
