import json
import re
from statistics import fmean

import pytest

from recipes.corpus_rows import split
from telescope import Detector, Post
from telescope.profiles.profile import BUILT_IN, Profile
from tests.support.shared_data import needs_shared, open_rows
from tests.support.tiny_models import LANGUAGES, data_rows
from tests.support.tricks import TRICKS

pytestmark = pytest.mark.models

# Model-written.
GENERATED = (
    "In today's fast-paced world, community gardens offer far more than fresh produce. They foster"
    " meaningful connections, promote sustainable living, and empower residents to take an active"
    " role in shaping their neighbourhoods. By working together, we can cultivate not only"
    " vegetables, but also a stronger, more resilient community for generations to come."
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


@pytest.mark.parametrize("trick", [*TRICKS.values(), str.upper], ids=[*TRICKS, "capitals"])
def test_a_flag_outlasts_a_trick(default, trick):
    assert default.detect([trick(GENERATED)])[0].label == "machine"


def test_a_score_does_not_depend_on_its_batch(default):
    texts = [row["text"] for row in data_rows("golden.jsonl") if len(row["text"]) < 300][:6]
    together = Detector.load("default").detect(texts)
    alone = [default.detect([text])[0] for text in texts]
    assert [each.score for each in together] == pytest.approx(
        [each.score for each in alone], abs=1e-3
    )


@pytest.mark.gpu
def test_a_card_scores_as_a_cpu_does():
    texts = [GENERATED, *(row["text"] for row in data_rows("golden.jsonl"))]
    cpu, card = (Detector.load("default", device=each).detect(texts) for each in ("cpu", "cuda"))
    assert [each.score for each in card] == pytest.approx([each.score for each in cpu], abs=0.25)
    assert card[0].label == "machine"


def test_links_and_handles_change_no_score(default):
    plain, found = default.detect([GENERATED, f"@vecinos_sur {GENERATED} https://example.com/hola"])
    assert (found.score, found.language) == (plain.score, "en")


def test_repetition_is_undecided(default):
    [verdict] = default.detect(["Vote for the red list on Sunday, friends! " * 12])
    assert (verdict.label, verdict.reason) == ("undecided", "unscorable")


@pytest.fixture(scope="module")
def opened(default):
    """A human opening, and the verdicts of each flagged body without it and with it.

    The bodies are the first long answers of one source, whatever they score.
    """
    _, rows = split(open_rows("en"))
    opening = " ".join([row["text"] for row in rows if row["source"] == "goemotions"][:8])
    answers = [row["text"] for row in rows if row["source"] == "omgeval"]
    bodies = [answer for answer in answers if len(answer) > 900][:24]
    verdicts = zip(bodies, default.detect(bodies), strict=True)
    flagged = {body: each for body, each in verdicts if each.label == "machine"}
    return opening, list(flagged.values()), default.detect(f"{opening} {body}" for body in flagged)


@needs_shared
def test_a_human_opening_dilutes_a_body_less_than_a_mean_would(default, opened):
    opening, bodies, both = opened
    [alone] = default.detect([opening])
    kept = [verdict for verdict in both if verdict.label == "machine"]
    assert alone.label == "human"
    assert kept
    assert all(verdict.spans[-1][1] > len(opening) for verdict in kept)
    for body, verdict in zip(bodies, both, strict=True):
        assert verdict.score < fmean([alone.score, body.score], [alone.tokens, body.tokens])


@needs_shared
@pytest.mark.xfail(
    strict=True, raises=AssertionError, reason="a known miss: see Long texts in docs/text.md"
)
def test_a_human_opening_hides_few_generated_bodies(opened):
    _, bodies, both = opened
    assert sum(verdict.label == "machine" for verdict in both) >= 0.75 * len(bodies)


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


def test_its_thresholds_rest_on_thousands_of_texts_and_reach_a_rate_of_one_in_a_thousand():
    table = Profile.load("default").thresholds
    for language, bands in table.languages.items():
        fewest = 3000 if language in ("es", "pt", "en") else 800
        assert sum(band.texts for band in bands) >= fewest, language
        assert bands[-1].min_tokens >= 192
        strict = table.at_fpr(0.001).band(language, 40)
        assert strict.threshold < table.band(language, 40).threshold


@needs_shared
def test_its_model_card_credits_every_source():
    card = (BUILT_IN / "default" / "README.md").read_text("utf-8")
    sources = {row["source"] for language in LANGUAGES for row in open_rows(language)}
    assert sources <= set(re.findall(r"\w+", card))


def test_its_own_weights_are_under_40_megabytes():
    files = [file for file in (BUILT_IN / "default").rglob("*") if file.is_file()]
    assert 1e6 < sum(file.stat().st_size for file in files) < 40e6
