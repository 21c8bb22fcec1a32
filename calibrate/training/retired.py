"""Released code that training no longer calls. `telescope.moves` leads old imports here."""

from collections.abc import Sequence

import numpy as np

from calibrate.training.excerpts import Excerpt
from calibrate.training.head import STATISTICS, fit_linear
from telescope.retired.head import Evidence, Head
from telescope.scoring.combiners.linear import TAIL_SCALE
from telescope.scoring.parts import LOGIT
from telescope.scoring.parts.ngrams import Ngrams
from telescope.scoring.parts.pair import pair_numbers


def fit_head(
    excerpts: Sequence[Excerpt],
    evidence: Sequence[Evidence],
    ngrams: Ngrams | None,
    languages: Sequence[str],
) -> Head:
    numbers = [
        {STATISTICS: pair_numbers(each.statistics[0]), "encoder": {LOGIT: each.encoder_logit}}
        | ({"ngrams": {LOGIT: ngrams.logit(excerpt.text)}} if ngrams else {})
        for excerpt, each in zip(excerpts, evidence, strict=True)
    ]
    fitted = fit_linear(excerpts, numbers, languages)
    arrays = {name: each.astype(np.float32) for name, each in fitted.items()}
    return Head(
        {name: arrays[f"{STATISTICS}.{name}"] for name in languages},
        arrays["encoder"],
        ngrams and Ngrams(ngrams.idf, arrays["ngrams"][0] * ngrams.weights),
        arrays[TAIL_SCALE].item(),
    )
