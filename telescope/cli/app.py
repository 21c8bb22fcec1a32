"""The `telescope` command. Subcommands register under the entry point `telescope.commands`.

A subcommand's module is imported for `--help`, so it imports heavy libraries inside its function.
"""

import errno
import io
import os
import sys
from contextlib import suppress
from importlib.metadata import entry_points, version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from telescope.cli.allocator import keep_freed_memory
from telescope.cli.terminal import note
from telescope.errors import UserError, needs_extra

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MODULES_OF_EXTRA = {
    "calibrate": ["jinja2", "matplotlib", "openai", "optuna", "scipy", "sklearn"],
    "clusters": ["umap"],
    "demo": ["confluent_kafka"],
    "files": ["pyarrow", "python_calamine"],
    "serve": ["fastapi", "fastapi_offline", "h11", "starlette", "uvicorn"],
    "watch": ["quixstreams"],
}


def _without_flag_types(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` after each flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_flag_types(super().get_params(ctx))

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Typer turns it into exit status 130, and says nothing
            note("Interrupted.")
            raise


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_flag_types(super().get_params(ctx))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"telescope {version('telescope-mgt')}")
        raise typer.Exit


def build_app(only: str | None = None) -> typer.Typer:
    """If `only` names a subcommand, the others are not imported."""
    app = typer.Typer(
        cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    version_option = typer.Option(
        "--version", help="Print the version, and exit.", callback=_print_version, is_eager=True
    )

    @app.callback()
    def telescope(_version: Annotated[bool, version_option] = False) -> None:
        """Detect machine-generated text in Spanish, Catalan, Galician, Basque, Portuguese and
        English."""

    entries = entry_points(group="telescope.commands")
    for entry in entries.select(name=only or "") or entries:
        app.command(entry.name, cls=_Command)(entry.load())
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
        try:
            build_app(*sys.argv[1:2])()
        finally:
            with suppress(BrokenPipeError):
                sys.stdout.flush()  # a full disk must be found here, not at exit
    except UserError as error:
        note(f"Error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:  # while the commands were being imported
        note("Interrupted.")
        sys.exit(130)
    except MemoryError:
        note("Error: there is not enough memory for this. Give it fewer rows at a time.")
        sys.exit(2)
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        note(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
        try:
            sys.stdout.flush()
        except OSError:  # at exit, Python would try again and print a traceback
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(2)
    except ModuleNotFoundError as error:
        for extra, modules in _MODULES_OF_EXTRA.items():
            if (error.name or "").partition(".")[0] in modules:
                note(f"Error: {needs_extra('this', extra)}")
                sys.exit(2)
        raise
