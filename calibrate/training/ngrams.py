"""Fits the model of word n-grams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from calibrate.data.examples import Example
from calibrate.training.combiner import NGRAMS
from calibrate.training.excerpts import Excerpt, balancing_weights, excerpts_of
from calibrate.training.run import TrainingRun
from calibrate.training.training_set import drawn
from telescope.profiles.spec import PartSpec
from telescope.scoring.parts.ngrams import WORD_BITS, Ngrams, unit_values, word_buckets

_INVERSE_PENALTY = 5.0
_MOST_ROWS, _CUTS = 70_000, 4


def ngram_excerpts(rows: Sequence[Example], vary: bool, seed: int) -> list[Excerpt]:
    """The n-grams are cheap to fit, and still gain from a row's fourth cut."""
    seeds = range(seed, seed + (_CUTS if vary else 1))
    read = [row for each in seeds for row in drawn(rows, min(_MOST_ROWS, len(rows)), each)]
    return excerpts_of(read, vary, seed)


def ngrams_part(excerpts: Sequence[Excerpt], run: TrainingRun) -> PartSpec:
    job = ["word n-grams", WORD_BITS, _INVERSE_PENALTY, list(excerpts)]
    weights = run.fitted(job, lambda: fit_ngrams(excerpts).arrays())
    return PartSpec(kind=NGRAMS, version=2, weights=weights)


def fit_ngrams(excerpts: Sequence[Excerpt]) -> Ngrams:
    present = [word_buckets(excerpt.text) for excerpt in excerpts]
    columns = np.concatenate(present)
    counts = np.bincount(columns, minlength=2**WORD_BITS)
    # In 16 bits, which halves the file.
    idf: NDArray[Any] = (np.log((1 + len(present)) / (1 + counts)) + 1).astype(np.float16)
    values = np.concatenate([unit_values(each, idf) for each in present])
    starts = np.cumsum([0, *map(len, present)])
    model = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", dual=True, random_state=0)
    model.set_params(fit_intercept=False).fit(
        csr_matrix((values, columns, starts), shape=(len(present), len(idf))),
        [excerpt.is_human for excerpt in excerpts],
        balancing_weights(excerpts),
    )
    return Ngrams(idf, model.coef_[0].astype(np.float16))
