import random

import numpy as np
import pytest

from recipes.campaign_groups import Texts, fit_threads
from telescope.campaigns import embedding
from telescope.scoring.judging import Judgement

pytestmark = pytest.mark.slow

THREADS, PEOPLE = 200, 8


def test_the_threshold_holds_on_real_threads_that_the_simulation_does_not_foresee(monkeypatch):
    chance = random.Random(0)
    rows = [
        {
            "text": " ".join([str(thread), *map(str, chance.sample(range(10**6), 8))]),
            "source": "forum",
            "language": "en",
            "label": "human",
            # Four threads are on a subject about which people write like a model.
            "given": chance.gauss(3 + thread / 4, 0.1) if thread < 4 else chance.gauss(0, 0.8),
        }
        for thread in range(THREADS)
        for _ in range(PEOPLE)
    ]

    subjects = np.random.default_rng(0).choice([-1, 1], (THREADS, 256)) / 16

    def embed(words, store):
        return subjects[[int(each.split()[0]) for each in words]]

    judgements = [Judgement("human", evidence=row["given"]) for row in rows]
    monkeypatch.setattr(embedding, "embed", embed)
    fitted = fit_threads(rows, judgements)
    known, simulated = Texts(rows, judgements), fitted.model_copy(update={"threshold": 3.3})
    assert len(known.flagged(rows, simulated, chance)) == 4
    assert len(known.flagged(rows, fitted, chance)) <= THREADS // 100
