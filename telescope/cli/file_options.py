"""Options of every command that reads a user's file."""

from typing import Annotated

import typer

from telescope.files import FileFormat

PANEL = "Input file"


def column_option(flag: str, holds: str, default: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        flag, help=f"The column of {holds}.", show_default=default, rich_help_panel=PANEL
    )
    return option


TextColumnOption = Annotated[str | None, column_option("--text-column", "the text", "text")]
IdColumnOption = Annotated[str | None, column_option("--id-column", "the id", "id")]
FormatOption = Annotated[
    FileFormat | None,
    typer.Option(
        "--format",
        help="The file's format, where its name and first line do not tell.",
        case_sensitive=False,
        rich_help_panel=PANEL,
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", help="Such as cp1252 or utf-16.", show_default="utf-8", rich_help_panel=PANEL
    ),
]
