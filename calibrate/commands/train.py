"""`telescope train`"""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from calibrate.commands.options import DataArgument, LimitOption, SeedOption, with_data_options
from calibrate.data import DataOptions, read_examples, sample
from telescope.commands.options import ProfileOption
from telescope.errors import UserError
from telescope.fingerprint import text_digest
from telescope.profile import Profile
from telescope.settings import Settings
from telescope.spec import ModelSpec
from telescope.terminal import note


class Recipe(StrEnum):
    PAPER = "paper"
    FUSED = "fused"


def _option(meaning: str, default: str, **limits: Any) -> Any:
    return typer.Option(help=meaning, show_default=default, rich_help_panel="Recipe", **limits)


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
        int | None, _option("The layers it changes.", "paper all; fused a fifth", min=1)
    ] = None,
    learning_rate: Annotated[
        float | None, _option("Its peak rate.", "paper 0.0002; fused 0.001", min=1e-9)
    ] = None,
    held_out: Annotated[
        int | None, _option("The most rows to hold out.", "paper 200 a language; fused 1200", min=8)
    ] = None,
    encoder_texts: Annotated[
        int | None, _option("fused: the excerpts that the encoder reads.", "one a row", min=2)
    ] = None,
    ngrams: Annotated[bool, _option("fused: add character n-grams.", "on")] = True,
    vary: Annotated[
        bool, _option("fused: crop and retype texts, unless both labels came one way.", "on")
    ] = True,
    limit: LimitOption = 2000,
    seed: SeedOption = 0,
) -> None:
    """Train a profile's adapters and head on labelled texts. Run it again to resume."""
    settings = Settings.load(profile=profile)
    template = Profile.load(settings.profile).spec
    examples = read_examples(data, options, need_labels=True)
    _check_writable(out)

    from calibrate.training.fused import XLM_ROBERTA, FusedRecipe, train_fused
    from calibrate.training.material import with_languages
    from calibrate.training.paper import PaperRecipe, train_paper
    from telescope.models.residents import base_of

    def base_for(language: str) -> ModelSpec:
        if base:
            return _model(base)
        if scorer := template.scorer_of(language):
            return base_of(scorer.pairs[0].observer)
        raise UserError(f"{settings.profile} has no model for {language!r}. Name one with --base.")

    examples = with_languages(examples, template.identifier, template.languages)
    examples = sample(examples, limit, seed)
    shared = steps, texts_per_step, rank, top_layers, learning_rate, held_out
    if recipe is Recipe.PAPER:
        spec = train_paper(examples, template, base_for, PaperRecipe(*shared), settings, seed)
    else:
        reader = _model(encoder) if encoder else base_of(template.scorers[0].encoder or XLM_ROBERTA)
        fused = FusedRecipe(*shared, reader, encoder_texts, ngrams, vary)
        spec = train_fused(examples, base_for(template.languages[0]), fused, settings, seed)
    digests = frozenset(text_digest(example.text) for example in examples)
    Profile(out.name, spec, training_digests=digests).save(out)
    folder = shlex.quote(str(out))
    command = f"telescope calibrate DATA --profile {folder} --out {folder}"
    note(f"Wrote {out}. Next, on other texts: {command}")


def _model(name: str) -> ModelSpec:
    if Path(name).is_dir():
        return ModelSpec(model=str(Path(name).resolve()))
    model, _, revision = name.partition("@")
    return ModelSpec(model=model, revision=revision or None)


def _check_writable(out: Path) -> None:
    """Before the training, not after it."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from None
