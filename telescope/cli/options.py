"""Options that mean the same in every command."""

from typing import Annotated

import typer

from telescope.post import Markup

ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        help="A built-in profile's name, or a folder. Without it: TELESCOPE_PROFILE, or default.",
        show_default=False,
    ),
]
CascadeOption = Annotated[
    bool | None,
    typer.Option(
        "--cascade/--no-cascade",
        help="Let the cheap parts clear plainly human posts by themselves.",
        show_default=False,
    ),
]
MarkupOption = Annotated[
    Markup | None,
    typer.Option(
        "--markup",
        help="What the posts are written in. Without it: TELESCOPE_MARKUP, or auto.",
        case_sensitive=False,
        show_default=False,
    ),
]
