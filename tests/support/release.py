"""The record of the last release: its small stored profiles serve other tests too."""

from pathlib import Path

RELEASE = Path(__file__).parents[1] / "release" / "65f3a5d"
