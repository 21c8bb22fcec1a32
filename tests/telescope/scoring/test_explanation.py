import json

import pytest
from rich.console import Console

from telescope import Detector, Post
from telescope.cli.explanation import print_explanations, render
from telescope.monitor import Monitor
from telescope.scoring.combiners import Combiner, Tier
from telescope.scoring.explanation import MOST_SENTENCES, Explanation
from telescope.scoring.parts import LOGIT
from tests.support.release import RELEASE
from tests.support.synthetic import text_rows

SENTENCES = [
    "The library opens at nine on weekdays.",
    "Its reading room stays open until eight, and the café until six.",
    "Bring your card, because the doors need it.",
]
TEXT = " ".join(SENTENCES)
JUMBLED = [f"{row['text'].capitalize()}." for row in text_rows(40)]


def english(text):
    return Post(text, language="en")


@pytest.fixture(scope="module")
def fused():
    return Detector.load(RELEASE / "fused")


@pytest.mark.parametrize("profile", ["zero-shot", "ensemble", "fused"])
def test_an_effect_is_what_really_happens_to_the_score_without_the_sentence(profile):
    detector = Detector.load(RELEASE / profile)
    explanation = detector.explain(english(TEXT))
    shorter = [" ".join(SENTENCES[:at] + SENTENCES[at + 1 :]) for at in range(len(SENTENCES))]
    without = detector.detect(map(english, shorter))
    assert [sentence.text for sentence in explanation.sentences] == SENTENCES
    assert [sentence.effect for sentence in explanation.sentences] == pytest.approx(
        [verdict.score - explanation.verdict.score for verdict in without], abs=1e-3
    )


def test_spans_are_in_the_original_text_whatever_cleaning_took_out(fused):
    written = [f"😀 **{SENTENCES[0]}", SENTENCES[1].replace("e", "е\u200b", 1), SENTENCES[2]]
    text = f"@reader  {written[0]}**\n\n{written[1]} https://example.com/a {written[2]}"
    sentences = fused.explain(english(text)).sentences
    assert [text[slice(*sentence.span)] for sentence in sentences] == written
    assert sentences[1].text == SENTENCES[1]


def test_in_markup_a_quotation_is_in_no_sentence():
    first, second = SENTENCES[0].rstrip("."), SENTENCES[1].replace("é", "&eacute;")
    text = f"<p>{first}<blockquote>{SENTENCES[2]}</blockquote><b>{second}</b></p>"
    sentences = Detector.load(RELEASE / "fused", markup="html").explain(english(text)).sentences
    assert [text[slice(*sentence.span)] for sentence in sentences] == [first, second]


def test_a_text_with_no_score_has_no_sentences_and_a_lone_sentence_no_effect(fused):
    assert fused.explain("Too short.").sentences == []
    assert (
        fused.explain(
            "Kirjasto avataan arkisin yhdeksältä, ja lukusali on auki kahdeksaan."
        ).sentences
        == []
    )
    [sentence] = fused.explain(english(SENTENCES[1])).sentences
    assert sentence.effect is None


@pytest.mark.parametrize("cascade", [False, True])
def test_the_verdict_is_that_of_detect_and_the_parts_sum_to_its_score(cascade):
    detector = Detector.load(RELEASE / "fused", cascade=cascade)
    posts = [
        Post(**json.loads(line)) for line in (RELEASE / "posts.jsonl").read_bytes().splitlines()
    ]
    verdicts = detector.detect(posts)
    assert any(verdict.cleared_by_cascade for verdict in verdicts) == cascade
    for post, verdict in zip(posts, verdicts, strict=True):
        explanation = detector.explain(post)
        assert explanation.verdict == verdict
        if verdict.score is not None:
            assert sum(explanation.parts.values()) == pytest.approx(verdict.score)
            assert explanation.sentences


class Counts:
    """A part whose number is known: minus the count of a word."""

    def __init__(self, word):
        self._word = word

    def measure(self, texts, runner):
        return [{LOGIT: -float(text.count(self._word))} for text in texts]


class EitherDecides(Combiner):
    tail_scale = 0.1

    def __init__(self):
        self.parts = ["cheap", "dear", "pair"]
        self.tiers = [
            Tier(["cheap"], lambda segment: 1000 + segment.parts["cheap"][LOGIT]),
            Tier(["dear"], lambda segment: 2000 + 10 * segment.parts["dear"][LOGIT]),
        ]

    def score(self, segment):
        return min(segment.parts[name][LOGIT] for name in ("cheap", "dear")), {}


def rigged(cascade=False, first_slack=0.0):
    detector = Detector.load(RELEASE / "fused", cascade=cascade)
    [scorer] = detector._pipeline.scorers
    [pair] = [name for name, part in scorer.spec.named_parts.items() if part.pair]
    scorer.parts = {"cheap": Counts("delve"), "dear": Counts("foster"), "pair": scorer.parts[pair]}
    scorer.combiner = EitherDecides()
    scorer.combiner.tiers[0] = scorer.combiner.tiers[0]._replace(slack=first_slack)
    return detector


RIGGED = f"{SENTENCES[0]} We delve here. They foster, foster and foster."


@pytest.mark.parametrize(
    ("options", "effects", "parts"),
    [
        ({}, [0, 0, 2], {}),
        ({"cascade": True}, [0, 1, 0], {"cheap": 999}),
        ({"cascade": True, "first_slack": 5000}, [0, 0, 30], {"dear": 1970}),
    ],
    ids=["the combiner", "the first tier", "the second tier"],
)
def test_effects_come_from_the_score_that_decided(options, effects, parts):
    explanation = rigged(**options).explain(english(RIGGED))
    assert [sentence.effect for sentence in explanation.sentences] == effects
    assert explanation.parts == parts


def test_on_a_long_text_the_reasons_are_those_of_the_stretch_that_gave_the_score():
    planted = "We delve, delve and delve."
    text = " ".join([*JUMBLED[:12], planted, *JUMBLED[12:20]])
    detector = rigged()
    explanation = detector.explain(english(text))
    [measurement] = detector._pipeline.measure([english(text)])
    [deciding] = [measurement.segments[at].span for at in measurement.stretch]
    sentences = explanation.sentences

    assert len(measurement.segments) > 4
    assert (sentences[0].span[0], sentences[-1].span[1]) == deciding
    assert {each.text: each.effect for each in sentences if each.effect} == {planted: 3}
    [alone] = detector.detect([english(text[slice(*deciding)])])
    assert explanation.verdict.binoculars == pytest.approx(alone.binoculars, abs=1e-4)


def test_a_long_texts_parts_include_the_length_penalty(fused):
    explanation = fused.explain(english(" ".join(JUMBLED[:20])))
    assert explanation.parts["length_penalty"] > 0
    assert sum(explanation.parts.values()) == pytest.approx(explanation.verdict.score)


@pytest.mark.slow
def test_the_cost_is_bounded_for_a_text_of_many_sentences(tiny_profile):
    class Texts(Monitor):
        count = 0

        def scored(self, batch):
            self.count += batch.texts

    monitor = Texts()
    detector = Detector.load(tiny_profile, monitor=monitor)
    words = " ".join(JUMBLED).replace(".", "").split()
    explanation = detector.explain(english(" ".join(f"{word}!" for word in words)))
    assert len(explanation.sentences) == MOST_SENTENCES
    assert sum(each.text.count("!") for each in explanation.sentences) > 4 * MOST_SENTENCES
    assert explanation.verdict.truncated and all(each.effect for each in explanation.sentences)
    assert monitor.count == 1 + MOST_SENTENCES


def printed(explanation):
    console = Console(width=200, color_system=None)
    with console.capture() as captured:
        console.print(render(explanation))
    return captured.get()


def test_the_terminal_shows_each_sentence_with_its_effect_and_as_plain_text(fused):
    explanation = fused.explain(english(f"[red]{TEXT}"))
    first = explanation.sentences[0]
    assert f"{first.effect:+.3f}  [red]{SENTENCES[0]}" in printed(explanation)
    without_sentences = Explanation(explanation.verdict, explanation.parts, explanation.tokens)
    assert TEXT in printed(without_sentences)


def test_the_json_keeps_its_keys_and_gains_the_sentences(fused, capsys):
    print_explanations([fused.explain(english(TEXT))], Console(), as_json=True)
    why = json.loads(capsys.readouterr().out)["explanation"]
    assert list(why) == ["parts", "tokens", "sentences"]
    assert why["sentences"][0] | {"effect": 0} == {
        "text": SENTENCES[0],
        "span": [0, 38],
        "effect": 0,
    }
