"""What thresholds are fitted on: a sample of scored texts, from a file of texts or of verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from calibrate.data.examples import Example
from calibrate.data.scores import Integers, Mask, Scores
from calibrate.data.seen import stored_digest
from calibrate.data.verdict_columns import Strings, VerdictColumns
from telescope.scoring.measurement import Measurement
from telescope.text.sameness import text_digest


@dataclass(frozen=True)
class Sample:
    """`scores.is_machine` holds for the `known` rows. Verdicts have no `texts`."""

    scores: Scores
    known: Mask
    ids: Sequence[str]
    digests: Integers  # in each row, those that a text goes by, or 0
    texts: Sequence[str] | None = None

    @classmethod
    def of_examples(cls, examples: Sequence[Example], measured: Sequence[Measurement]) -> Self:
        digests = [
            (text_digest(example.text), stored_digest(measurement.text_digest) or 0)
            for example, measurement in zip(examples, measured, strict=True)
        ]
        return cls(
            scores=Scores.of(examples, measured),
            known=np.array([example.label is not None for example in examples]),
            ids=[example.id for example in examples],
            digests=np.array(digests, np.int64),
            texts=[example.text for example in examples],
        )

    @classmethod
    def of_verdicts(cls, verdicts: VerdictColumns, truths: Strings) -> Self:
        scores = Scores(
            score=verdicts.score,
            is_machine=truths == "machine",
            language=verdicts.language_codes,
            tokens=verdicts.token_counts,
            group=np.arange(len(verdicts)),
        )
        return cls(scores, truths.astype(bool), verdicts.id.tolist(), verdicts.digest[:, None])

    def digests_of(self, language: str) -> frozenset[int]:
        return frozenset(self.digests[self.scores.language == language].ravel().tolist()) - {0}
