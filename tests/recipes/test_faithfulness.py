from dataclasses import replace
from statistics import fmean

import pytest

from recipes.faithfulness import TARGET, outcomes
from telescope import Detector, Post
from tests.support.synthetic import text_rows


class Backwards:
    """A detector whose explanations rank the sentences the wrong way round."""

    def __init__(self, detector):
        self.detect, self._explain = detector.detect, detector.explain

    def explain(self, post):
        found = self._explain(post)
        return replace(found, sentences=[s._replace(effect=-s.effect) for s in found.sentences])


@pytest.mark.slow
def test_the_check_passes_real_explanations_and_fails_wrong_ones(tiny_profile):
    detector = Detector.load(tiny_profile)
    sentences = [f"{row['text'][:80].strip().capitalize()}!" for row in text_rows(120)]
    posts = [Post(" ".join(sentences[at : at + 4]), language="en") for at in range(0, 120, 4)]
    real, wrong = (list(outcomes(each, posts)) for each in (detector, Backwards(detector)))
    assert len(real) == len(wrong) >= 5
    assert fmean(each.beats_all for each in real) >= TARGET
    assert not any(each.beats_another for each in wrong)
