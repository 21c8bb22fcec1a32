"""`telescope mirror`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from calibrate.commands.options import DataArgument, LimitOption, SeedOption, with_data_options
from calibrate.data.examples import DataOptions, read_examples, sample
from calibrate.data.own_words import in_own_words
from calibrate.mirroring.journal import KEPT, Journal
from calibrate.mirroring.mirror import mirror_all, originals_among
from calibrate.mirroring.writer import Writer
from telescope.cli.options import MarkupOption
from telescope.cli.terminal import loading_models, note
from telescope.errors import UserError
from telescope.settings import Settings
from telescope.writing import refuse_to_overwrite


@with_data_options
def mirror(
    data: DataArgument,
    out: Annotated[Path, typer.Option(help="The JSON Lines file to write, or to go on with.")],
    model: Annotated[
        str, typer.Option(help="A chat model: its hub id or folder, or its name at --endpoint.")
    ],
    options: DataOptions,
    endpoint: Annotated[
        str | None, typer.Option(help="An OpenAI-compatible URL. Your texts are sent to it.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(help="The environment variable that holds the endpoint's key.")
    ] = None,
    parallel: Annotated[int, typer.Option(min=1, max=256, help="Texts to write at once.")] = 8,
    limit: LimitOption = 200,
    seed: SeedOption = 0,
    overwrite: Annotated[
        bool, typer.Option(help="Replace --out, instead of going on with it.")
    ] = False,
    markup: MarkupOption = None,
) -> None:
    """Have a model write a counterpart for each human text, to train on."""
    if out.suffix.lower() not in (".jsonl", ".ndjson"):
        raise UserError(f"The output is JSON Lines. Give an --out that ends in .jsonl, not {out}.")
    refuse_to_overwrite([out], data)
    settings = Settings.load(markup=markup)
    examples = in_own_words(read_examples(data, options), settings.markup)
    originals = sample(originals_among(examples), limit, seed)
    if not originals:
        raise UserError("The data has no human text to mirror. Check its labels.")
    journal = Journal(out, overwrite)
    if overwrite:
        note(f"Starting {out} afresh. To go on after an interruption, leave out --overwrite.")
    waiting = [human for human in originals if not journal.holds(human)]
    note(f"Mirroring {len(waiting):,} texts; {len(originals) - len(waiting):,} are done already.")
    if waiting:
        writer = _writer(model, endpoint, api_key_env, parallel, settings, seed)
        # A batch is as slow as its longest text.
        waiting.sort(key=lambda human: len(human.text))
        mirror_all(waiting, writer, model, journal, parallel)

    outcomes = journal.outcomes
    dropped = ", ".join(f"{why} {count:,}" for why, count in outcomes.most_common() if why != KEPT)
    if not outcomes[KEPT]:
        raise UserError(f"No reply was usable ({dropped}). Try another --model, with --overwrite.")
    note(
        f"{out} holds {outcomes.total():,} human texts and {outcomes[KEPT]:,} counterparts."
        f" Replies dropped: {dropped or 'none'}."
    )
    if settings.markup not in ("auto", "plain"):
        note("Its texts have no markup, so train on it with --markup plain.")


def _writer(
    model: str,
    endpoint: str | None,
    api_key_env: str | None,
    parallel: int,
    settings: Settings,
    seed: int,
) -> Writer:
    if endpoint is None:
        from calibrate.mirroring.local_model import LocalWriter

        with loading_models(model):
            return LocalWriter(model, settings, seed)
    from calibrate.mirroring.endpoint import EndpointWriter

    api_key = os.environ.get(api_key_env, "").strip() if api_key_env else None
    if api_key is not None and not (api_key and api_key.isascii() and api_key.isprintable()):
        # It is not echoed: it may be the key itself.
        raise UserError("--api-key-env names no variable that holds a key. Give the name alone.")
    return EndpointWriter(endpoint, model, api_key, parallel)
