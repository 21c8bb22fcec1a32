"""Chooses the length bands that all languages share, by cross-validated macro-F1."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import optuna

from calibrate.data.scores import Integers, Scores
from calibrate.fitting.roc import FEWEST_IN_BAND, best_threshold, can_fit, macro_f1, usable_starts

MOST_BANDS = 10
FOLDS = 5
TRIALS = 100
_CANDIDATES = 40
_COST_OF_A_BAND = 0.0005  # in macro-F1: of two layouts that do equally well, the simpler wins


class _HeldOut:
    """Flags each text of one language by a threshold that was fitted on the other folds."""

    def __init__(self, decided: Scores, seed: int) -> None:
        self.scores = decided[np.argsort(decided.score, kind="stable")]
        self._fold = self.scores.folds(FOLDS, seed)
        self._known: dict[tuple[float, float], Integers] = {}

    def flags(self, starts: Sequence[int]) -> Integers:
        """How many human texts are flagged, and how many generated ones."""
        total = np.zeros(2, np.int64)
        for band in pairwise([*usable_starts(self.scores, starts), math.inf]):
            if band not in self._known:
                self._known[band] = self._flags_in(*band)
            total += self._known[band]
        return total

    def _flags_in(self, start: float, end: float) -> Integers:
        inside = (start <= self.scores.tokens) & (self.scores.tokens < end)
        score, is_machine = self.scores.score[inside], self.scores.is_machine[inside]
        flagged = np.zeros(len(score), bool)
        for held in self._fold[inside] == np.arange(FOLDS)[:, None]:
            if 0 < is_machine[~held].sum() < (~held).sum():
                flagged[held] = score[held] < best_threshold(score[~held], is_machine[~held])
        return np.bincount(is_machine[flagged], minlength=2)


def search_starts(scores: Scores, seed: int) -> list[int]:
    """Where each band starts, in tokens."""
    decided = scores.decided()
    languages = [_HeldOut(own, seed) for _, own in decided.by_language() if can_fit(own)]
    largest = max((len(language.scores) for language in languages), default=0)
    most = min(MOST_BANDS, largest // (2 * FEWEST_IN_BAND))
    if most < 2:
        return [0]
    shares = np.linspace(0, 1, _CANDIDATES + 1)[1:-1]
    candidates = np.quantile(decided.tokens, shares, method="higher").tolist()
    machine = sum(language.scores.is_machine.sum() for language in languages)
    human = sum(len(language.scores) for language in languages) - machine

    def objective(trial: optuna.Trial) -> float:
        cuts = [
            candidates[trial.suggest_int(f"cut {index}", 0, len(candidates) - 1)]
            for index in range(1, trial.suggest_int("bands", 1, most))
        ]
        starts = sorted({0, *cuts})
        trial.set_user_attr("starts", starts)
        false_positives, true_positives = sum(
            (language.flags(starts) for language in languages), np.zeros(2)
        )
        return float(
            macro_f1(true_positives, false_positives, machine, human)
        ) - _COST_OF_A_BAND * len(starts)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({"bands": 1})
    study.optimize(objective, n_trials=TRIALS)
    return list(study.best_trial.user_attrs["starts"])
