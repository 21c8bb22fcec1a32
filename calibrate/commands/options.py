"""Options that every command on labelled data shares."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from calibrate.data.examples import DataOptions
from telescope.cli.file_options import (
    EncodingOption,
    FilterOption,
    FormatOption,
    HumanLabelOption,
    IdColumnOption,
    MachineLabelOption,
    RowsOption,
    TextColumnOption,
    column_option,
)

DEFAULT_LIMIT = 800  # six languages of posts take under an hour on two cores

DataArgument = Annotated[
    list[Path], typer.Argument(help="CSV, TSV, JSON Lines or plain text; gzip of these; or -.")
]
LimitOption = Annotated[
    int, typer.Option("--limit", min=0, help="The most rows to use of each language; 0 is all.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**32 - 1, help="The same seed gives the same result.")
]


_DATA_OPTIONS: dict[str, Any] = {
    "text_column": TextColumnOption,
    "label_column": Annotated[str | None, column_option("--label-column", "the label", "label")],
    "language_column": Annotated[
        str | None, column_option("--language-column", "the language", "language")
    ],
    "group_column": Annotated[
        str | None, column_option("--group-column", "what ties rows together", "group")
    ],
    "id_column": IdColumnOption,
    "machine_labels": MachineLabelOption,
    "human_labels": HumanLabelOption,
    "row_filter": FilterOption,
    "file_format": FormatOption,
    "encoding": EncodingOption,
    "rows": RowsOption,
}


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the column options, and hands them to its `options: DataOptions`."""
    signature = inspect.signature(command)
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _DATA_OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = DataOptions(**{name: arguments.pop(name, None) for name in _DATA_OPTIONS})
        command(options=options, **arguments)

    run.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run
