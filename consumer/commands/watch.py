"""`telescope watch`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from consumer.watch.settings import WatchSettings
from telescope.accounts import AccountReset
from telescope.cli.options import ProfileOption
from telescope.cli.terminal import note
from telescope.errors import UserError


def watch(
    profile: ProfileOption = None,
    clear: Annotated[
        list[str] | None,
        typer.Option(metavar="AUTHOR", help="Stop counting their posts so far, and exit."),
    ] = None,
    days: Annotated[
        int, typer.Option(min=0, max=36_500, help="With --clear: the next days' posts too.")
    ] = 0,
    erase: Annotated[
        list[str] | None,
        typer.Option(metavar="AUTHOR", help="Forget them, withdraw their verdict, and exit."),
    ] = None,
) -> None:
    """Judge accounts live: read every verdict, and publish when an account's label changes.

    It reads TELESCOPE_EVIDENCE_TOPIC, publishes to TELESCOPE_ACCOUNT_TOPIC, and keeps its state in
    TELESCOPE_STATE_DIR. With TELESCOPE_REVIEW_TOPIC and TELESCOPE_REVIEWS_PER_DAY it also publishes
    cases for review. It shares the service's settings for Kafka and logs, and loads no model. See
    docs/accounts.md.
    """
    if days and not clear:
        raise UserError("--days has no meaning without --clear. Name the author with --clear.")
    settings, now = WatchSettings.load(profile=profile), datetime.now(UTC)
    resets = [
        AccountReset(author=author, reset="clear", until=now + timedelta(days=days))
        for author in clear or []
    ] + [AccountReset(author=author, reset="erase", until=now) for author in erase or []]
    if not resets:
        from consumer.watch.process import run

        run(settings)
        return

    from consumer.watch.resets import send_resets

    if not all(reset.author for reset in resets):
        raise UserError("An author's name is empty. Give it as the verdicts do.")
    send_resets(settings, resets)
    for reset in resets:
        note(f"Asked `watch` to {reset.reset} {reset.author}, up to {reset.until:%F %R} UTC.")
