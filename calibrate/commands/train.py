"""`telescope train`"""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from calibrate.commands.options import DataArgument, LimitOption, SeedOption, with_data_options
from calibrate.data.examples import DataOptions, read_examples, sample
from telescope.cli.options import ProfileOption
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.profiles.profile import SPEC_FILE, THRESHOLDS_FILE, Profile
from telescope.profiles.sources import named_model
from telescope.profiles.spec import ModelSpec, base_of
from telescope.settings import Settings
from telescope.text.sameness import text_digest


class Recipe(StrEnum):
    PAPER = "paper"
    FUSED = "fused"


def _option(meaning: str, default: str, **limits: Any) -> Any:
    return typer.Option(help=meaning, show_default=default, rich_help_panel="Recipe", **limits)


def _switch(flag: str, meaning: str) -> Any:
    return typer.Option(f"{flag}/--no-{flag[2:]}", help=meaning, rich_help_panel="Recipe")


@with_data_options
def train(
    data: DataArgument,
    options: DataOptions,
    out: Annotated[Path, typer.Option(help="The folder for the new profile.")],
    recipe: Annotated[Recipe, typer.Option(case_sensitive=False)] = Recipe.FUSED,
    profile: ProfileOption = None,
    base: Annotated[
        str | None, _option("A causal model: a folder, ID or ID@REVISION.", "the profile's")
    ] = None,
    encoder: Annotated[str | None, _option("fused: an encoder, likewise.", "the profile's")] = None,
    steps: Annotated[
        int | None, _option("Of each causal adapter.", "paper 250; fused up to 100", min=1)
    ] = None,
    texts_per_step: Annotated[int | None, _option("Its batch.", "paper 16; fused 8", min=1)] = None,
    rank: Annotated[int | None, _option("Its rank.", "paper 64; fused 16", min=1)] = None,
    top_layers: Annotated[
        int | None, _option("The layers it changes.", "paper all; fused a tenth", min=1)
    ] = None,
    learning_rate: Annotated[
        float | None, _option("Its peak rate.", "paper 0.0002; fused 0.001", min=1e-9)
    ] = None,
    held_out: Annotated[
        int | None, _option("The most rows to hold out.", "paper 200 a language; fused 1200", min=8)
    ] = None,
    encoder_texts: Annotated[
        int | None, _option("fused: the excerpts that the encoder reads.", "1.5 a row", min=2)
    ] = None,
    ngrams: Annotated[bool, _switch("--ngrams", "fused: add word n-grams.")] = True,
    vary: Annotated[
        bool, _switch("--vary", "fused: crop and retype texts, unless both labels came one way.")
    ] = True,
    limit: LimitOption = 2000,
    seed: SeedOption = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the profile in --out, and its thresholds.")
    ] = False,
) -> None:
    """Train a profile's adapters and weights on labelled texts. Run it again to resume."""
    settings = Settings.load(profile=profile)
    template = Profile.load(settings.profile).spec
    examples = read_examples(data, options, need_labels=True)
    _check_writable(out)
    if not overwrite and (out / THRESHOLDS_FILE).exists():
        raise _occupied(out, "a calibrated profile")

    from calibrate.training.fused import XLM_ROBERTA, FusedRecipe, plan_for, train_fused
    from calibrate.training.pair import PairOptions
    from calibrate.training.paper import train_paper
    from calibrate.training.training_set import with_languages

    def base_for(language: str) -> ModelSpec:
        if base:
            return named_model(base)
        if scorer := template.scorer_of(language):
            return base_of(scorer.pairs[0].observer)
        raise UserError(f"{settings.profile} has no model for {language!r}. Name one with --base.")

    examples = with_languages(examples, template.identifier, template.languages)
    examples = sample(examples, limit, seed)
    pair = PairOptions(steps, texts_per_step, rank, top_layers, learning_rate)
    if recipe is Recipe.PAPER:
        spec = train_paper(examples, template, base_for, pair, held_out, settings, seed)
    else:
        reader = (
            named_model(encoder) if encoder else base_of(template.scorers[0].encoder or XLM_ROBERTA)
        )
        fused = FusedRecipe(base_for(template.languages[0]), reader, pair, ngrams, vary)
        spec = train_fused(plan_for(examples, encoder_texts, held_out, seed), fused, settings, seed)
    digests = frozenset(text_digest(example.text) for example in examples)
    trained = Profile(out.name, spec, training_digests=digests)
    # The same command may be run again, to resume, and then writes the same profile.
    is_taken = not overwrite and (out / SPEC_FILE).exists()
    if is_taken and Profile.load(out).fingerprint != trained.fingerprint:
        raise _occupied(out, "another profile (this training is kept in the cache)")
    trained.save(out)
    folder = shlex.quote(str(out))
    command = f"telescope calibrate DATA --profile {folder} --out {folder}"
    note(f"Wrote {out}. Next, on other texts: {command}")


def _occupied(out: Path, holds: str) -> UserError:
    return UserError(f"{out} holds {holds}. Choose another --out, or give --overwrite.")


def _check_writable(out: Path) -> None:
    """Before the training, not after it."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None
