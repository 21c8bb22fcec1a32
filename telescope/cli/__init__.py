"""The `telescope` command, its output on a terminal, and the commands that need only a detector."""

from telescope.cli.app import build_app, main

__all__ = ["build_app", "main"]
