"""The paper's recipe: for each language, an adapter tuned on generated text, beside its base."""

import math
from collections.abc import Callable, Sequence

from sklearn.metrics import roc_auc_score

from calibrate.data.examples import Example
from calibrate.data.scoring import CachedScoring
from calibrate.training.causal import CausalTuning, tune_causal
from calibrate.training.pair import PairOptions
from calibrate.training.run import AdapterShape, TrainingRun
from calibrate.training.training_set import by_language, hold_out
from telescope.cli.terminal import note
from telescope.models.loading import pinned
from telescope.profiles.profile import Profile
from telescope.profiles.spec import ModelSpec, PartSpec, ProfileSpec, ScorerSpec
from telescope.settings import Settings

_HELD_OUT_SHARE = 0.15


def _tuning(options: PairOptions, language: str, max_tokens: int) -> CausalTuning:
    """What the options leave open follows the paper."""
    steps, texts_per_step = (500, 4) if language == "eu" else (250, 16)
    return CausalTuning(
        AdapterShape(options.rank or 64, alpha=16, dropout=0.1, top_layers=options.top_layers),
        options.steps or steps,
        options.texts_per_step or texts_per_step,
        options.learning_rate or 2e-4,
        max_tokens,
    )


def train_paper(
    examples: Sequence[Example],
    template: ProfileSpec,
    base_for: Callable[[str], ModelSpec],
    options: PairOptions,
    held_out: int | None,
    settings: Settings,
    seed: int,
) -> ProfileSpec:
    run = TrainingRun.from_settings(settings, seed)
    languages = by_language(examples, ["machine"])
    bases = {language: base_for(language) for language in languages}
    # A trained combiner's segments and cleaning suit only itself.
    if any(scorer.head for scorer in template.scorers):
        template = ProfileSpec(format=2, identifier=template.identifier, scorers=template.scorers)

    def spec_of(scorers: list[ScorerSpec]) -> ProfileSpec:
        return template.model_copy(update={"scorers": scorers})

    scorers = []
    for language, rows in languages.items():
        training, held = hold_out(rows, _HELD_OUT_SHARE, held_out or 200, seed)
        texts = [row.text for row in training if row.label == "machine"]
        tuning = _tuning(options, language, template.max_tokens)
        base = pinned(bases[language])
        tuned = tune_causal(f"the adapter for {language}", base, texts, tuning, run)
        orders = [
            PartSpec(kind="pair", observer=base, performer=tuned),
            PartSpec(kind="pair", observer=tuned, performer=base),
        ]
        candidates = [ScorerSpec(languages=[language], parts=[pair]) for pair in orders]
        if len({row.label for row in held}) < 2:
            note(f"{language}: no human rows to compare the roles on; the tuned model performs.")
            scorers.append(candidates[0])
            continue
        performing, observing = (_auroc(spec_of([each]), held, settings) for each in candidates)
        scorers.append(candidates[observing > performing])
        note(
            f"{language}: AUROC on {len(held)} held-out rows is {performing:.3f} with the tuned"
            f" model as performer, and {observing:.3f} as observer. Kept the better."
        )
    return spec_of(scorers)


def _auroc(spec: ProfileSpec, rows: Sequence[Example], settings: Settings) -> float:
    scoring = CachedScoring(Profile("candidate", spec), settings)
    scores = [each.score for each in scoring.measure([row.to_post() for row in rows])]
    most_human = math.ceil(max(filter(None, scores), default=0)) + 1
    ranked = [most_human if score is None else score for score in scores]
    return float(roc_auc_score([row.label == "human" for row in rows], ranked))
