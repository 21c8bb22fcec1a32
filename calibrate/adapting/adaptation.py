"""Adds a campaign's probe to a profile, as one more test that can flag by itself.

The profile's own tests and thresholds stay as they are, so it loses none of its flags.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from calibrate.adapting.campaign import fit_campaign
from calibrate.adapting.decisions import check_enough, group_of, warn_if_unlike
from calibrate.data.examples import Example
from calibrate.data.scoring import CachedScoring
from calibrate.training.background import Background
from calibrate.training.probes import Array
from calibrate.training.run import TrainingRun
from telescope.errors import UserError
from telescope.models.batch_model import Floats
from telescope.profiles.profile import Profile
from telescope.profiles.spec import CombinerSpec, PartSpec
from telescope.profiles.weights import Weights
from telescope.scoring.judging import judge
from telescope.scoring.parts.probe import ProbePart
from telescope.settings import Settings
from telescope.text.printable import note
from telescope.text.sameness import text_digest

_HELD_OUT_FOLDS = 3  # a third of the groups
_NEVER_LOWEST = 100.0
_SLOPE = 2.0  # of the test: steep, so that it leaves the score of a plainly human post alone


@dataclass(frozen=True)
class Flags:
    """Of the held-out posts of one label."""

    posts: int
    before: int
    after: int


@dataclass(frozen=True)
class Adaptation:
    """`profile` has learned from every post. The figures are of one that was spared some."""

    profile: Profile
    machine: Flags
    human: Flags

    @property
    def is_better(self) -> bool:
        """It finds more, by over one post in twenty and by more than it adds in false flags."""
        gained = (self.machine.after - self.machine.before) / self.machine.posts
        added = (self.human.after - self.human.before) / self.human.posts
        return gained > 0.05 and gained > 5 * added


class CampaignLearner:
    def __init__(self, base: Profile, settings: Settings, seed: int) -> None:
        """Raises UserError, before any model loads, for a profile that cannot be adapted."""
        self._base, self._settings, self._seed = base, settings, seed
        scorer = base.spec.scorers[0]
        found = [
            (name, background)
            for name, part in scorer.named_parts.items()
            if part.kind == "probe" and (background := Background.among(Weights(part.weights)))
        ]
        if not (found and base.thresholds and scorer.combiner.kind == "minimum"):
            raise UserError(
                f"{base.name} cannot be adapted: it needs thresholds and a probe's description of"
                " human text. Give `default`, or a calibrated profile from `train --recipe fused`."
            )
        self._thresholds = base.thresholds
        self._probe_name, self._background = found[0]

    def adapted(self, examples: Sequence[Example], sample: Sequence[Example]) -> Adaptation:
        scoring = CachedScoring(self._base, self._settings)
        examples, texts, states = self._read(examples, scoring)
        check_enough(examples)
        sampled = self._read(sample, scoring)[2] if sample else None
        if sampled is not None and len(sampled) < 2:
            raise UserError("The posts of --sample cannot be scored. Give longer ones.")
        is_human = np.array([example.label == "human" for example in examples])
        groups = np.array([group_of(example) for example in examples])
        warn_if_unlike(*(np.array(texts)[rows].tolist() for rows in (~is_human, is_human)))

        languages = {example.language for example in examples if example.label == "machine"}

        def learned_from(rows: Sequence[int]) -> Profile:
            own = states[rows], is_human[rows], groups[rows].tolist()
            return self._with(fit_campaign(*own, self._background, sampled), languages)

        folds = StratifiedGroupKFold(_HELD_OUT_FOLDS, shuffle=True, random_state=self._seed)
        seen, held = next(folds.split(states, is_human, groups))
        if len(set(is_human[held])) < 2 or len(set(is_human[seen])) < 2:
            raise UserError("A few authors wrote nearly all of one label. Add posts by others.")
        held_out = [examples[row] for row in held]
        before = _flagged(scoring, self._base, held_out)
        del scoring  # one set of models at a time
        trial = learned_from(seen)
        after = _flagged(CachedScoring(trial, self._settings), trial, held_out)
        machine, human = (
            Flags(int(rows.sum()), int(before[rows].sum()), int(after[rows].sum()))
            for rows in (~is_human[held], is_human[held])
        )
        digests = self._base.training_digests | {text_digest(each.text) for each in examples}
        final = replace(
            learned_from(list(range(len(examples)))),
            training_digests=digests,
            calibration_digests=self._base.calibration_digests,
        )
        # The texts that a serving device must reproduce may score lower under the new test.
        checks = {"probes": CachedScoring(final, self._settings).probes()}
        table = (final.thresholds or self._thresholds).model_copy(update=checks)
        return Adaptation(replace(final, thresholds=table), machine, human)

    def _read(
        self, examples: Sequence[Example], scoring: CachedScoring
    ) -> tuple[list[Example], list[str], Floats]:
        """Those that can be scored, with the text and the states of each one's first segment."""
        prepared = [(each, scoring.pipeline.prepare(each.to_post())) for each in examples]
        usable = [
            (replace(example, language=post.unscored.language), post.segments[0].text)
            for example, post in prepared
            if post.segments and not post.unscored.quoted_only
        ]
        if left_out := len(examples) - len(usable):
            note(f"Left out {left_out:,} posts that are too short, or otherwise cannot be scored.")
        probe = scoring.pipeline.scorers[0].parts[self._probe_name]
        assert isinstance(probe, ProbePart)
        texts = [text for _, text in usable]
        return [example for example, _ in usable], texts, np.array(scoring.states(probe, texts))

    def _with(self, probe: Array, languages: Collection[str | None]) -> Profile:
        """The new test applies only to the campaign's languages."""
        run = TrainingRun.from_settings(self._settings, self._seed)
        scorer = self._base.spec.scorers[0]
        name = f"campaign{sum(each.startswith('campaign') for each in scorer.named_parts) + 1}"
        # An early tier of the cascade knows nothing of the campaign, and would clear its posts.
        arrays: dict[str, Array | Floats] = {
            key: array for key, array in Weights(scorer.head).items() if not key.startswith("tier/")
        }
        for language in scorer.languages:
            bands = self._thresholds.languages.get(language, [])
            highest = max((band.threshold for band in bands), default=0.0)
            weights = [_SLOPE, highest] if language in languages else [0, _NEVER_LOWEST]
            arrays[f"test/{name}/{name}.{language}"] = np.array(weights)
        encoder = scorer.named_parts[self._probe_name].encoder
        part = PartSpec(kind="probe", name=name, encoder=encoder, weights=run.stored({name: probe}))
        combiner = CombinerSpec(kind="minimum", weights=run.stored(arrays))
        scorer = scorer.model_copy(update={"parts": [*scorer.parts, part], "combiner": combiner})
        profile = Profile(self._base.name, self._base.spec.model_copy(update={"scorers": [scorer]}))
        changes = {"fingerprint": profile.fingerprint, "calibrated_from": []}
        table = self._thresholds.model_copy(update=changes)
        return replace(profile, thresholds=table)


def _flagged(scoring: CachedScoring, profile: Profile, examples: Sequence[Example]) -> np.ndarray:
    measurements = scoring.measure([example.to_post() for example in examples])
    return np.array([judge(each, profile.thresholds).label == "machine" for each in measurements])
