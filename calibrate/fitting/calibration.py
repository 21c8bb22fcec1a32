"""From texts, or from verdicts, to a profile with new thresholds."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibrate.data.cropping import cropped
from calibrate.data.examples import Example, sample
from calibrate.data.samples import Sample
from calibrate.data.seen import SeenTexts, stored_digest
from calibrate.data.stream_verdicts import StreamVerdicts
from calibrate.fitting.accounts import TooFewAuthorsError, author_sample, fit_accounts
from calibrate.fitting.cascade import cascade_margins
from calibrate.fitting.contamination import Contamination, contamination
from calibrate.fitting.goal import Goal, fit_languages
from telescope.files.labels import Truth
from telescope.profiles.profile import Profile
from telescope.profiles.thresholds import Tail, ThresholdTable
from telescope.scoring.judging import judge
from telescope.scoring.measurement import Measurement
from telescope.settings import Settings
from telescope.text.printable import note
from telescope.text.sameness import text_key

__all__ = ["Calibration", "Goal", "calibrated", "calibrated_on_sample", "calibrated_on_verdicts"]

# With so many unlabelled posts flagged, and that share of them, an author may be no person.
_SUSPECT_FLAGS, _SUSPECT_SHARE = 3, 0.3
_MOST_EARLIER_IDS = 20

Authored = tuple[str | None, Truth | None, Measurement]


@dataclass(frozen=True)
class Calibration:
    """`table` holds the thresholds that were fitted, and the profile's own for other languages."""

    profile: Profile  # with `table`, and the digests of the texts that set it
    table: ThresholdTable
    earlier: ThresholdTable | None  # the profile's own, if they were for its models
    changed: list[str]  # the languages that were fitted
    sample: Sample  # in which the texts that were set aside count as generated
    # Of each language that has unlabelled texts. Each `order` holds rows of `sample`.
    contamination: Mapping[str, Contamination]

    def flagged(self, table: ThresholdTable | None, language: str) -> tuple[int, int]:
        """How many of the human texts `table` flags, and how many it judges."""
        scores = self.sample.scores
        own = scores[(scores.language == language) & ~scores.is_machine].decided()
        bands = (table.band(language, n) if table else None for n in own.tokens.tolist())
        flags = [s < band.threshold for s, band in zip(own.score, bands, strict=True) if band]
        return int(sum(flags)), len(flags)

    def with_table(self, **changes: object) -> "Calibration":
        table = self.table.model_copy(update=changes)
        return replace(self, table=table, profile=replace(self.profile, thresholds=table))


def calibrated(
    profile: Profile,
    examples: Sequence[Example],
    goal: Goal,
    settings: Settings,
    *,
    limit: int = 0,
    crop: float = 0.0,
    authors: int | None = None,
    decided: Mapping[str, Truth] | None = None,
) -> Calibration:
    """An example with no label may be generated. `decided` says who wrote some, by their ids.

    With `authors`, account thresholds are fitted too, on so many authors at most; 0 is all.
    """
    decided = decided or {}
    generating = {e.author for e in examples if decided.get(e.id, e.label) == "machine"}
    seen = SeenTexts([profile], calibration=False)
    usable = seen.new_among(_usable(examples, goal, decided))
    seen.report(len(usable))
    whole = sample(usable, limit, goal.seed)
    machine = sum(example.label == "machine" for example in whole)
    if shortage := goal.shortage(len(whole) - machine, machine):
        raise goal.refusal(shortage)

    from calibrate.data.scoring import CachedScoring, report_unscored

    earlier = _own_table(profile)
    cut = earlier.cascade_cut if earlier and settings.cascade and goal.fpr else None
    scoring = CachedScoring(profile, settings, cut)

    def measured(some: Sequence[Example]) -> list[Measurement]:
        return scoring.measure([cropped(each, crop, goal.seed).to_post() for each in some])

    def peoples_posts() -> Iterable[Authored]:
        people = [example for example in usable if example.author not in generating]
        own = author_sample(people, authors or 0, goal.seed)
        return ((e.author, e.label, m) for e, m in zip(own, measured(own), strict=True))

    whole, measurements = _usable_as_read(profile, whole, measured(whole))
    report_unscored(measurements, profile, "Left out")
    result = calibrated_on_sample(profile, Sample.of_examples(whole, measurements), goal)
    margins = cascade_margins([each for each in measurements if each.language in result.changed])
    # The posts that a cascade let through say nothing of its margin.
    stored = result.table.cascade_margins
    margins = margins | stored if cut else stored | margins
    result = result.with_table(probes=scoring.probes(), cascade_margins=margins)
    return result if authors is None else _with_accounts(result, peoples_posts, goal.seed)


def calibrated_on_verdicts(
    profile: Profile,
    stream: StreamVerdicts,
    goal: Goal,
    *,
    limit: int = 0,
    authors: int | None = None,
) -> Calibration:
    """As `calibrated`, with no model loaded. The probes and the cascade's margins stay."""
    verdicts, truths, is_decided = stream.verdicts, stream.truths, stream.decided.astype(bool)
    wanted = is_decided | (truths != "machine") if goal.fpr else truths.astype(bool)
    rows = stream.sampled(wanted, limit, goal.seed)
    result = calibrated_on_sample(profile, Sample.of_verdicts(verdicts[rows], truths[rows]), goal)
    names = dict.fromkeys([*result.table.calibrated_from, *verdicts.profile])
    result = result.with_table(calibrated_from=list(names)[-_MOST_EARLIER_IDS:])

    def peoples_posts() -> Iterable[Authored]:
        for row in stream.rows_of_people(authors or 0, goal.seed):
            language, tokens = verdicts.language[row], int(verdicts.tokens[row])
            measurement = Measurement(language, tokens, score=float(verdicts.score[row]))
            yield stream.authors[row], truths[row], measurement

    return result if authors is None else _with_accounts(result, peoples_posts, goal.seed)


def calibrated_on_sample(profile: Profile, scored: Sample, goal: Goal) -> Calibration:
    earlier = _own_table(profile)
    base = earlier or ThresholdTable(fingerprint=profile.fingerprint, objective="fpr", languages={})
    kept = {name: bands for name, bands in base.languages.items() if bands}
    base = base.model_copy(update={"tail": base.tail or Tail.of(kept.values())})
    scored, found = _with_generated_set_aside(scored, base)
    fitted = fit_languages(scored.scores, goal, profile.spec.languages, kept)
    # Scores that the tail helped to choose are no reason to change it.
    tails = [base.tail] if found and base.tail else [Tail.of((kept | fitted).values()), base.tail]
    changes = {
        "objective": goal.objective,
        "fpr": goal.fpr,
        "languages": kept | fitted,
        "tail": max(tails, key=lambda tail: tail.texts if tail else 0),
    }
    table = base.model_copy(update=changes)
    digests = {name: own for name, own in profile.calibration_digests.items() if name in kept}
    digests |= {name: scored.digests_of(name) for name in fitted}
    profile = replace(profile, thresholds=table, calibration_digests=digests)
    found = {name: found[name] for name in fitted if name in found}
    return Calibration(profile, table, earlier, list(fitted), scored, found)


def _own_table(profile: Profile) -> ThresholdTable | None:
    table = profile.thresholds
    return table if table and table.fingerprint == profile.fingerprint else None


def _with_generated_set_aside(
    scored: Sample, table: ThresholdTable
) -> tuple[Sample, dict[str, Contamination]]:
    scores, found = scored.scores, {}
    has_score, is_machine = np.isfinite(scores.score), scores.is_machine.copy()
    for language in np.unique(scores.language[has_score & ~scored.known]).tolist():
        rows = np.flatnonzero(has_score & (scores.language == language))
        own, is_machine[rows] = contamination(scores[rows], scored.known[rows], table)
        found[language] = replace(own, order=rows[own.order])
    return replace(scored, scores=replace(scores, is_machine=is_machine)), found


def _with_accounts(
    result: Calibration, posts: Callable[[], Iterable[Authored]], seed: int
) -> Calibration:
    try:
        judged = [(author, truth, judge(each, result.table)) for author, truth, each in posts()]
        written = Counter(author for author, _, _ in judged)
        flags = Counter(a for a, truth, each in judged if not truth and each.label == "machine")
        suspect = {
            a for a, n in flags.items() if n >= max(_SUSPECT_FLAGS, _SUSPECT_SHARE * written[a])
        }
        if suspect:
            note(f"Left out {len(suspect):,} authors whose posts look generated.")
        evidence = ((author, each.evidence) for author, _, each in judged if author not in suspect)
        return result.with_table(accounts=fit_accounts(evidence, seed))
    except TooFewAuthorsError as error:
        note(f"Warning: the account thresholds stay as they were. {error}")
        return result


def _usable(examples: Sequence[Example], goal: Goal, decided: Mapping[str, Truth]) -> list[Example]:
    """Texts that moderators found generated stay: they show what else in the sample may be."""
    wanted = [replace(each, label=decided[each.id]) for each in examples if each.id in decided]
    others = [each for each in examples if each.id not in decided]
    wanted += [each for each in others if (each.label != "machine" if goal.fpr else each.label)]
    if left_out := len(examples) - len(wanted):
        why = (
            "generated texts: a false positive rate needs none" if goal.fpr else "unlabelled texts"
        )
        note(f"Left out {left_out:,} {why}.")
    distinct: dict[tuple[str | None, str | None, str], Example] = {}
    for example in wanted:
        label = None if goal.fpr else example.label
        distinct.setdefault((example.language, label, text_key(example.text)), example)
    if repeats := len(wanted) - len(distinct):
        note(f"Left out {repeats:,} repeats of a text.")
    return list(distinct.values())


def _usable_as_read(
    profile: Profile, examples: Sequence[Example], measurements: Sequence[Measurement]
) -> tuple[list[Example], list[Measurement]]:
    """Markup, or a language tag that was overruled, can hide a repeat or a training text."""
    first: dict[object, int] = {}
    for row, (example, each) in enumerate(zip(examples, measurements, strict=True)):
        first.setdefault((each.language, example.label, each.text_digest or row), row)
    if repeats := len(examples) - len(first):
        note(f"Left out {repeats:,} more repeats, which differ only in markup or language tag.")
    seen = SeenTexts([profile], calibration=False)
    rows = [n for n in first.values() if seen.admits(stored_digest(measurements[n].text_digest))]
    seen.report(len(rows))
    return [examples[row] for row in rows], [measurements[row] for row in rows]
