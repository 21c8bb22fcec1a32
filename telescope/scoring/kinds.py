"""Finds the code of a part or a combiner: the module that is named as its kind."""

import pkgutil
from importlib import import_module
from typing import Any

from telescope.errors import UserError


def implementation(package: str, kind: str, version: int) -> Any:
    """The class that the module's `VERSIONS` gives for `version`."""
    kinds = [module.name for module in pkgutil.iter_modules(import_module(package).__path__)]
    versions = import_module(f"{package}.{kind}").VERSIONS if kind in kinds else {}
    if version not in versions:
        raise UserError(
            f"The profile needs version {version} of {kind!r}, which this release lacks. Its"
            f" {package.rpartition('.')[2]} are: {', '.join(kinds)}. Check the name, or upgrade"
            " Telescope."
        )
    return versions[version]
