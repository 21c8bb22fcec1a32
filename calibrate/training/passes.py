"""Chooses what each pass of the encoder reads."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from calibrate.data.examples import Example
from calibrate.training.encoder import Pass, Reading
from calibrate.training.excerpts import Excerpt, excerpts_of
from calibrate.training.mining import hardest_humans
from calibrate.training.ngrams import fit_ngrams
from calibrate.training.probes import Array
from calibrate.training.run import TrainingRun
from calibrate.training.training_set import drawn
from telescope.scoring.parts.ngrams import Ngrams

_MINED_FILE = "rows.json"


class Draw(NamedTuple):
    """One reading takes so many excerpts of these rows."""

    rows: Sequence[Example]
    excerpts: int


class _Stage(NamedTuple):
    learning_rate: float
    mined_share: float  # are the human texts that earlier passes found hardest


# One for each pass.
_STAGES = _Stage(6e-5, 0), _Stage(5e-5, 0.03)
_COPIED_SHARE = 0.25


@dataclass(frozen=True)
class Curriculum:
    vary: bool
    run: TrainingRun
    base: str  # the digest of the encoder before any pass
    logits_after: Callable[[Sequence[Pass], Sequence[str]], Array]

    def passes(self, plan: Sequence[Sequence[Draw]]) -> list[Pass]:
        passes: list[Pass] = []
        earlier: list[Example] = []
        every: list[Excerpt] = []
        seed = self.run.seed
        for draws, stage in zip(plan, _STAGES[: len(plan)], strict=True):
            ngrams = fit_ngrams(every) if every else None
            readings, taken = [], []
            for draw in draws:
                mined = self._mined(draw, stage, passes, ngrams) if ngrams else []
                rows = drawn(draw.rows, draw.excerpts - len(mined), seed, earlier)
                excerpts = excerpts_of(rows, self.vary, seed)
                readings.append(Reading(excerpts + mined, stage.learning_rate, _COPIED_SHARE))
                taken += rows
                every += excerpts
                seed += 1
            passes.append(readings)
            earlier += taken
        return passes

    def _mined(
        self, draw: Draw, stage: _Stage, earlier: Sequence[Pass], ngrams: Ngrams
    ) -> list[Excerpt]:
        if not (count := round(stage.mined_share * draw.excerpts)):
            return []
        humans = [row for row in draw.rows if row.label == "human"]

        def excerpts(row: int) -> list[Excerpt]:
            return excerpts_of([humans[row]], self.vary, self.run.seed - len(earlier))

        def mine(folder: Path) -> None:
            rows = {each: row for row in range(len(humans)) for each in excerpts(row)}
            found = hardest_humans(list(rows), count, ngrams, partial(self.logits_after, earlier))
            (folder / _MINED_FILE).write_text(json.dumps([rows[each] for each in found]))

        learned = [self.base, [own.excerpts for readings in earlier for own in readings]]
        folder = self.run.once(["mined", learned, [row.text for row in humans], count], mine)
        mined = json.loads((folder / _MINED_FILE).read_bytes())
        return [each for row in mined for each in excerpts(row)]
