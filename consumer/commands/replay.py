"""`telescope replay`."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

import typer

from consumer.replay.bounds import Bound, milliseconds_of
from consumer.settings import ServiceSettings, checked_topic
from telescope.cli.options import CascadeOption, MarkupOption, ProfileOption
from telescope.detector import Detector
from telescope.errors import UserError


def _range_option(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=text, rich_help_panel="Range")
    return option


def replay(
    topic: Annotated[
        str | None, typer.Option(help="The topic to read.", show_default="TELESCOPE_INPUT_TOPIC")
    ] = None,
    profile: ProfileOption = None,
    output_topic: Annotated[
        str | None,
        typer.Option(help="Also write there, and to the evidence topic, as the service does."),
    ] = None,
    texts: Annotated[
        bool, typer.Option("--texts", help="Print the posts themselves, and load no model.")
    ] = False,
    since: Annotated[
        str | None, _range_option("Start at this time: ISO 8601, or an age such as 2h.")
    ] = None,
    until: Annotated[str | None, _range_option("Stop before this time.")] = None,
    from_offset: Annotated[int | None, _range_option("Start at this offset.")] = None,
    to_offset: Annotated[int | None, _range_option("Stop before this offset.")] = None,
    partition: Annotated[list[int] | None, _range_option("Only this one. Repeatable.")] = None,
    cascade: CascadeOption = None,
    markup: MarkupOption = None,
) -> None:
    """Score a range of a topic, by default all that it holds now, and print JSON Lines.

    It joins no group and commits nothing, so it cannot disturb the service.
    """
    from consumer.observability.logs import configure_logs
    from consumer.replay.assembly import assembled
    from consumer.runtime.host import DetectorFailedError

    settings = ServiceSettings.load(profile=profile, cascade=cascade, markup=markup)
    if topic is not None:
        settings.input_topic = [_topic("--topic", topic)]
    if output_topic is not None and _topic("--output-topic", output_topic) in settings.input_topic:
        raise UserError("--output-topic is the topic being read. Name another.")
    if texts and output_topic:
        raise UserError("--texts makes no verdicts for --output-topic. Leave one of them out.")
    if output_topic and output_topic == settings.evidence_topic:
        raise UserError("--output-topic is the evidence topic, which is written too. Name another.")
    now = datetime.now(UTC)
    start = _bound("--from-offset", from_offset, "--since", since, now)
    stop = _bound("--to-offset", to_offset, "--until", until, now)
    for first, last in zip(start, stop, strict=True):
        if first is not None and last is not None and first > last:
            raise UserError("The range ends before it starts. Swap its two ends.")

    configure_logs("warning" if settings.log_level == "info" else settings.log_level)
    with assembled(settings, partition or [], start, stop, output_topic) as run:
        if texts:
            run.print_texts()
            return
        try:
            run.print_verdicts(partial(Detector.from_settings, settings))
        except DetectorFailedError:  # the host has logged it
            raise typer.Exit(1) from None


def _topic(option: str, name: str) -> str:
    try:
        return checked_topic(name)
    except ValueError as error:
        raise UserError(f"{option} is not valid: {error}.") from None


def _bound(
    offset_option: str, offset: int | None, time_option: str, moment: str | None, now: datetime
) -> Bound:
    if offset is not None and moment is not None:
        raise UserError(f"{offset_option} and {time_option} set the same end. Give only one.")
    if offset is not None and offset < 0:
        raise UserError(f"{offset_option} is negative. Offsets count from 0.")
    return Bound(offset, None if moment is None else milliseconds_of(moment, now))
