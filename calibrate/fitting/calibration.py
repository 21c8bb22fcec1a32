"""From examples to a profile's threshold table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from calibrate.data.cropping import cropped
from calibrate.data.examples import Example, sample
from calibrate.data.scores import Scores
from calibrate.data.seen import SeenTexts, stored_digest
from calibrate.fitting.accounts import TooFewAuthorsError, author_sample, fit_accounts
from calibrate.fitting.cascade import cascade_margins
from calibrate.fitting.conformal import conformal_bands, texts_needed
from calibrate.fitting.roc import FEWEST_IN_LANGUAGE, roc_bands
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Band, Tail, ThresholdTable
from telescope.scoring.judging import judge
from telescope.scoring.measurement import Measurement
from telescope.settings import Settings
from telescope.text.sameness import text_digest, text_key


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


@dataclass(frozen=True)
class Calibration:
    """`table` holds the thresholds that were fitted, and the profile's own for other languages."""

    profile: Profile  # with `table`, and the digests of the texts that set it
    table: ThresholdTable
    earlier: ThresholdTable | None  # the profile's own, if they were for its models
    changed: list[str]  # the languages that were fitted
    human: list[Measurement] = field(repr=False)

    def flagged(self, table: ThresholdTable | None, language: str) -> tuple[int, int]:
        """How many of the human texts `table` flags, and how many it judges."""
        own = (each for each in self.human if each.language == language)
        labels = Counter(judge(each, table).label for each in own)
        return labels["machine"], labels["machine"] + labels["human"]


def calibrated(
    profile: Profile,
    examples: Sequence[Example],
    goal: Goal,
    settings: Settings,
    *,
    limit: int = 0,
    crop: float = 0.0,
    authors: int | None = None,
) -> Calibration:
    """With `authors`, account thresholds are fitted too, on so many authors at most; 0 is all."""
    generating = {example.author for example in examples if example.label == "machine"}
    seen = SeenTexts([profile], calibration=False)
    usable = seen.new_among(_usable(examples, goal))
    seen.report(len(usable))
    examples = sample(usable, limit, goal.seed)
    machine = sum(example.label == "machine" for example in examples)
    if shortage := goal.shortage(len(examples) - machine, machine):
        raise goal.refusal(shortage)
    whole = [text_digest(example.text) for example in examples]
    examples = [cropped(example, crop, goal.seed) for example in examples]

    from calibrate.data.scoring import CachedScoring

    scoring = CachedScoring(profile, settings)
    measurements = scoring.measure([example.to_post() for example in examples])
    if reasons := Counter(filter(None, (measurement.reason for measurement in measurements))):
        counts = ", ".join(f"{reason} {count:,}" for reason, count in reasons.most_common())
        note(f"Left out, as they have no score: {counts}.")
    earlier = profile.thresholds
    if earlier and earlier.fingerprint != profile.fingerprint:
        earlier = None
    kept = {name: bands for name, bands in earlier.languages.items() if bands} if earlier else {}
    fitted = fit_languages(Scores.of(examples, measurements), goal, profile.spec.languages, kept)
    margins = cascade_margins([each for each in measurements if each.language in fitted])
    table = ThresholdTable(
        fingerprint=profile.fingerprint,
        objective=goal.objective,
        fpr=goal.fpr,
        probes=scoring.probes(),
        languages=kept | fitted,
        cascade_margins=(earlier.cascade_margins if earlier else {}) | margins,
        accounts=earlier.accounts if earlier else None,
        tail=_larger(Tail.of((kept | fitted).values()), earlier.tail if earlier else None),
    )
    if authors is not None:
        try:
            people = [example for example in usable if example.author not in generating]
            own = author_sample(people, authors, goal.seed)
            own = [cropped(example, crop, goal.seed) for example in own]
            scored = scoring.measure([example.to_post() for example in own])
            evidence = [judge(measurement, table).evidence for measurement in scored]
            accounts = fit_accounts(zip((e.author for e in own), evidence, strict=True), goal.seed)
            table = table.model_copy(update={"accounts": accounts})
        except TooFewAuthorsError as error:
            note(f"Warning: the account thresholds stay as they were. {error}")
    labelled = zip(examples, measurements, strict=True)
    human = [measurement for example, measurement in labelled if example.label != "machine"]
    digests = {name: own for name, own in profile.calibration_digests.items() if name in kept}
    for language in fitted:
        digests[language] = frozenset(
            digest
            for given, each in zip(whole, measurements, strict=True)
            for digest in (given, stored_digest(each.text_digest))
            if each.language == language and digest is not None
        )
    profile = replace(profile, thresholds=table, calibration_digests=digests)
    return Calibration(profile, table, earlier, list(fitted), human)


def _larger(*tails: Tail | None) -> Tail | None:
    return max(tails, key=lambda tail: tail.texts if tail else 0)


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


def _usable(examples: Sequence[Example], goal: Goal) -> list[Example]:
    if unlabelled := sum(example.label is None for example in examples):
        note(f"{unlabelled:,} texts have no label, and are taken as human.")
    wanted = [example for example in examples if not goal.fpr or example.label != "machine"]
    if generated := len(examples) - len(wanted):
        note(f"Left out {generated:,} generated texts: a false positive rate needs none.")
    distinct: dict[tuple[str | None, str | None, str], Example] = {}
    for example in wanted:
        distinct.setdefault((example.language, example.label, text_key(example.text)), example)
    if repeats := len(wanted) - len(distinct):
        note(f"Left out {repeats:,} repeats of a text.")
    return list(distinct.values())
