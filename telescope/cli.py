"""The `telescope` command. Subcommands register under the entry point `telescope.commands`.

A subcommand's module is imported for `--help`, so it imports heavy libraries inside its function.
"""

import io
import os
import sys
from importlib.metadata import entry_points

import typer

from telescope.allocator import keep_freed_memory
from telescope.errors import UserError
from telescope.terminal import note

_EXTRA_OF_MODULE = {
    "confluent_kafka": "demo",
    "umap": "clusters",
    **dict.fromkeys(["jinja2", "matplotlib", "optuna", "scipy", "sklearn", "urllib3"], "calibrate"),
}


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def telescope() -> None:
        """Detect machine-generated text in Spanish, Catalan, Galician, Basque, Portuguese and
        English."""

    for entry in entry_points(group="telescope.commands"):
        app.command(entry.name)(entry.load())
    return app


def main() -> None:
    # Model libraries write bars and advice to standard error, which holds the service's JSON logs.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal's encoding may lack a post's letters
    keep_freed_memory()
    try:
        build_app()()
    except UserError as error:
        note(f"Error: {error}")
        sys.exit(2)
    except ModuleNotFoundError as error:
        if (extra := _EXTRA_OF_MODULE.get(error.name or "")) is None:
            raise
        note(f'Error: this needs the {extra} extra. In a clone, run: pip install ".[{extra}]"')
        sys.exit(2)
