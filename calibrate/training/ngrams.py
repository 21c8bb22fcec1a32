"""Fits the character n-gram model."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from calibrate.training.excerpts import Excerpt, balancing_weights
from telescope.scoring.parts.ngrams import BUCKET_BITS, Ngrams, buckets, unit_values

_INVERSE_PENALTY = 3.0


def fit_ngrams(excerpts: Sequence[Excerpt]) -> Ngrams:
    present = [buckets(excerpt.text) for excerpt in excerpts]
    columns = np.concatenate(present)
    counts = np.bincount(columns, minlength=2**BUCKET_BITS)
    idf = (np.log((1 + len(present)) / (1 + counts)) + 1).astype(np.float32)
    values = np.concatenate([unit_values(each, idf) for each in present])
    starts = np.cumsum([0, *map(len, present)])
    model = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", dual=True, random_state=0)
    model.set_params(fit_intercept=False).fit(
        csr_matrix((values, columns, starts), shape=(len(present), len(idf))),
        [excerpt.is_human for excerpt in excerpts],
        balancing_weights(excerpts),
    )
    return Ngrams(idf, model.coef_[0].astype(np.float32))
