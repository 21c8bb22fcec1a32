"""Options that mean the same in every command."""

from typing import Annotated

import typer

ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile", help="A built-in profile's name, or a folder.", show_default="default"
    ),
]
