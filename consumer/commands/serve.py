"""`telescope serve`."""

from functools import partial
from typing import Annotated

import typer

from consumer.api.settings import ApiSettings
from telescope.cli.options import CascadeOption, MarkupOption, ProfileOption
from telescope.detector import Detector


def serve(
    profile: ProfileOption = None,
    host: Annotated[
        str | None,
        typer.Option(
            help="The address to listen on. Without it: TELESCOPE_HTTP_HOST, or loopback."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port. Without it: TELESCOPE_HTTP_PORT, or 9464.")
    ] = None,
    cascade: CascadeOption = None,
    markup: MarkupOption = None,
) -> None:
    """Judge posts over HTTP, and serve a page for trying a text.

    It is configured by the TELESCOPE_* variables, which docs/api.md lists.
    """
    from consumer.api.process import run_api
    from consumer.demo.samples import sample_posts

    settings = ApiSettings.load(
        profile=profile, http_host=host, http_port=port, cascade=cascade, markup=markup
    )
    run_api(settings, partial(Detector.from_settings, settings), sample_posts())
