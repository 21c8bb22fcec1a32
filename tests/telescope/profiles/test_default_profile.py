import json

import pytest

from telescope import Detector, Post
from telescope.profiles.profile import BUILT_IN
from tests.support.shared_data import needs_shared, open_rows
from tests.support.tiny_models import data_rows

# Model-written.
GENERATED = (
    "In today's fast-paced world, community gardens offer far more than fresh produce. They foster"
    " meaningful connections, promote sustainable living, and empower residents to take an active"
    " role in shaping their neighbourhoods. By working together, we can cultivate not only"
    " vegetables, but also a stronger, more resilient community for generations to come."
)
GENERATED_SEQUEL = (
    "Beyond their social benefits, these shared spaces play a vital role in addressing pressing"
    " environmental challenges. They enhance biodiversity, improve air quality, and help mitigate"
    " the effects of urban heat. Moreover, they provide invaluable opportunities for hands-on"
    " learning, allowing children and adults alike to develop a deeper appreciation for the natural"
    " world. Of course, establishing a thriving garden requires careful planning and sustained"
    " commitment. It is essential to engage local stakeholders, secure reliable funding, and create"
    " an inclusive environment where everyone feels welcome. Clear guidelines and open"
    " communication can help navigate potential conflicts, ensuring that resources are shared"
    " fairly. Additionally, partnerships with schools and local businesses can unlock new"
    " possibilities and broaden the impact of these initiatives. Ultimately, community gardens"
    " serve as a powerful reminder that small actions can lead to lasting change. Whether you are"
    " a seasoned gardener or a curious beginner, there has never been a better time to get"
    " involved and discover the joy of growing something together."
)


@pytest.mark.parametrize("row", data_rows("hard-posts.jsonl"), ids=lambda row: row["kind"])
def test_a_hard_post_has_its_right_outcome(default, row):
    [verdict] = default.detect([row["text"]])
    found = json.loads(verdict.to_json())
    assert {name: found[name] for name in row["expect"]} == row["expect"]


def test_plain_assistant_prose_is_flagged_with_its_evidence(default):
    [verdict] = default.detect([GENERATED])
    assert verdict.label == "machine"
    assert verdict.p_value <= 0.01
    assert verdict.spans == [(0, len(GENERATED))]
    assert 0.5 < verdict.binoculars < 1.5


@pytest.mark.parametrize(
    ("disguised", "trick"),
    [
        (GENERATED.translate(str.maketrans("aeop", "аеор")), "look_alike_letters"),
        (GENERATED.replace("e", "e\u200b"), "invisible_characters"),
        (GENERATED.replace(" ", "  "), "unusual_spacing"),
    ],
    ids=["letters", "invisible", "spacing"],
)
def test_a_disguise_is_named_and_changes_no_score(default, disguised, trick):
    plain, found = default.detect([GENERATED, disguised])
    assert (found.score, found.evasion, plain.evasion) == (plain.score, [trick], [])


def test_links_and_handles_change_no_score(default):
    plain, found = default.detect([GENERATED, f"@vecinos_sur {GENERATED} https://example.com/hola"])
    assert (found.score, found.language) == (plain.score, "en")


def test_repetition_is_undecided(default):
    [verdict] = default.detect(["Vote for the red list on Sunday, friends! " * 12])
    assert (verdict.label, verdict.reason) == ("undecided", "unscorable")


def human_opening():
    return " ".join([row["text"] for row in open_rows("en") if row["source"] == "goemotions"][:25])


@needs_shared
def test_a_human_opening_does_not_hide_a_generated_body(default):
    opening = human_opening()
    [verdict] = default.detect([f"{opening} {GENERATED} {GENERATED_SEQUEL}"])
    assert verdict.tokens > 512
    assert (verdict.label, verdict.truncated) == ("machine", False)
    assert verdict.spans[0][0] > len(opening) / 2
    assert verdict.spans[-1][1] > len(opening)


@needs_shared
def test_a_body_too_weak_to_flag_alone_still_decides_the_score(default):
    opening = human_opening()
    answers = [row["text"] for row in open_rows("en") if row["source"] == "omgeval"]
    body = " ".join([answer for answer in answers if len(answer) > 900][:2])
    alone, joined = default.detect([opening, f"{opening} {body}"])
    assert joined.p_value < 0.05 < 0.5 < alone.p_value


@needs_shared
def test_the_cascade_clears_human_posts_and_leaves_flags_to_the_whole_detector(default):
    humans = [row["text"] for row in open_rows("pt") if row["source"] == "told_br"][:12]
    posts = [GENERATED, *(Post(text, language="pt") for text in humans)]
    flagged, *rest = Detector.load("default", cascade=True).detect(posts)
    assert (flagged.label, flagged.cleared_by_cascade) == ("machine", False)
    assert flagged.score == pytest.approx(default.detect([GENERATED])[0].score, abs=0.01)
    cleared = [verdict for verdict in rest if verdict.cleared_by_cascade]
    assert len(cleared) > len(humans) / 2
    for verdict in cleared:
        assert (verdict.label, verdict.binoculars) == ("human", None)
        assert verdict.score >= verdict.threshold


def test_an_explanation_spells_the_text_and_its_parts_sum_to_the_score(default):
    explanation = default.explain(GENERATED)
    assert "".join(piece for piece, _ in explanation.tokens) == GENERATED
    assert sum(explanation.parts.values()) == pytest.approx(explanation.verdict.score)


def test_its_own_weights_are_under_25_megabytes():
    files = [file for file in (BUILT_IN / "default").rglob("*") if file.is_file()]
    assert 1e6 < sum(file.stat().st_size for file in files) < 25e6
