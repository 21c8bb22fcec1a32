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


def _condition_option(flag: str, effect: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        flag, help=f"{effect} for which this JMESPath is true.", rich_help_panel=PANEL
    )
    return option


def _label_option(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        f"--{meaning}-label",
        help=f"A label that means {meaning}. Repeatable.",
        rich_help_panel=PANEL,
    )
    return option


TextColumnOption = Annotated[str | None, column_option("--text-column", "the text", "text")]
IdColumnOption = Annotated[str | None, column_option("--id-column", "the id", "id")]
AuthorColumnOption = Annotated[str | None, column_option("--author-column", "the author", "none")]
TimeColumnOption = Annotated[str | None, column_option("--time-column", "the time", "none")]
MachineLabelOption = Annotated[list[str] | None, _label_option("machine")]
HumanLabelOption = Annotated[list[str] | None, _label_option("human")]
FilterOption = Annotated[str | None, _condition_option("--filter", "Read only the rows")]
DeleteWhenOption = Annotated[
    str | None, _condition_option("--delete-when", "Take as deletions the rows")
]
EditWhenOption = Annotated[str | None, _condition_option("--edit-when", "Take as edits the rows")]
EraseWhenOption = Annotated[
    str | None, _condition_option("--erase-when", "Take as deletions of accounts the rows")
]
FormatOption = Annotated[
    FileFormat | None,
    typer.Option(
        "--format",
        help="A text file's format, where its name and first lines do not tell.",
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
RowsOption = Annotated[
    str | None,
    typer.Option(
        "--rows",
        help="The list of posts inside a JSON object, such as messages.",
        metavar="PATH",
        rich_help_panel=PANEL,
    ),
]
OverwriteReportOption = Annotated[
    bool, typer.Option(help="Let --report replace a file that is not such a report.")
]
