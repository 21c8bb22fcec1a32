"""Tells a model's folder from its id on the hub."""

import re
from difflib import get_close_matches
from pathlib import Path

from telescope.errors import UserError
from telescope.profiles.spec import ModelSpec

_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def model_source(name: str, folder: Path = Path()) -> str:
    """An absolute path or a hub id. Raises UserError for a misspelt folder."""
    path = folder / Path(name).expanduser()
    if path.is_dir():
        return str(path.resolve())
    beside = [file.parent.name for file in path.parent.glob("*/config.json")]
    nearest = get_close_matches(path.name, beside, n=1, cutoff=0.8)
    if _HUB_ID.fullmatch(name) and not nearest:
        return name
    advice = f"Did you mean {path.with_name(nearest[0])}?" if nearest else "Check the path."
    raise UserError(f"There is no model folder {path}. {advice}")


def named_model(name: str) -> ModelSpec:
    """As typed in a command: a folder, ID or ID@REVISION."""
    model, _, revision = (name, "", "") if Path(name).is_dir() else name.partition("@")
    return ModelSpec(model=model_source(model), revision=revision or None)
