"""What thresholds are to achieve, and each language's bands for that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from calibrate.data.scores import Scores
from calibrate.fitting.conformal import conformal_bands, texts_needed
from calibrate.fitting.roc import FEWEST_IN_LANGUAGE, roc_bands
from telescope.errors import UserError
from telescope.profiles.thresholds import Band
from telescope.text.printable import note


@dataclass(frozen=True)
class Goal:
    """`fpr` is the false positive rate to keep to, or None for the best macro-F1."""

    fpr: float | None
    seed: int = 0

    @property
    def objective(self) -> Literal["fpr", "f1"]:
        return "fpr" if self.fpr else "f1"

    def shortage(self, human: int, machine: int) -> str | None:
        """Why so few texts are not enough for a language."""
        if self.fpr and human < texts_needed(self.fpr):
            return (
                f"a false positive rate of {self.fpr:g} needs {texts_needed(self.fpr):,} human"
                f" texts a language, and there are {human:,}"
            )
        if not self.fpr and min(human, machine) < FEWEST_IN_LANGUAGE:
            return (
                f"macro-F1 needs {FEWEST_IN_LANGUAGE} human and {FEWEST_IN_LANGUAGE} generated"
                f" texts a language, and there are {human:,} and {machine:,}"
            )
        return None

    def refusal(self, shortage: str) -> UserError:
        other = "raise --fpr" if self.fpr else "use --objective fpr, which needs only human text"
        return UserError(f"Too little data: {shortage}. Add texts, raise --limit, or {other}.")


def fit_languages(
    scores: Scores, goal: Goal, languages: Sequence[str], kept: Collection[str] = ()
) -> dict[str, list[Band]]:
    """Names the `languages` that are neither fitted nor `kept`. Raises UserError if none fits."""
    present = dict(scores.decided().by_language())
    shortages = {
        language: shortage
        for language, own in sorted(present.items(), key=lambda item: -len(item[1]))
        if (shortage := goal.shortage(int((~own.is_machine).sum()), int(own.is_machine.sum())))
    }
    if len(shortages) == len(present):
        nearest = (f"{shortage} with a score in {name}" for name, shortage in shortages.items())
        raise goal.refusal(next(nearest, "no text has a score"))
    for language, shortage in shortages.items():
        outcome = "keeps its thresholds" if language in kept else "stays uncalibrated"
        note(f"Warning: {language} {outcome}: {shortage}.")
    if absent := [name for name in languages if name not in present and name not in kept]:
        note(f"There are no texts in {', '.join(absent)}: their posts will be undecided.")
    enough = {language: own for language, own in present.items() if language not in shortages}
    if goal.fpr:
        return {language: conformal_bands(own, goal.fpr) for language, own in enough.items()}

    from calibrate.fitting.band_search import search_starts

    starts = search_starts(scores, goal.seed)
    return {language: roc_bands(own, starts) for language, own in enough.items()}
