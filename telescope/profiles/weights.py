"""The arrays that a part or a combiner keeps in a safetensors file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from telescope.errors import UserError
from telescope.profiles.regular_files import array_names


class Weights(dict[str, NDArray[np.float32]]):
    """Raises UserError for a file that cannot be read, and for an array that it lacks."""

    def __init__(self, file: str | None) -> None:
        self._file = file
        if file is None:
            raise UserError("A part or a combiner in profile.toml lacks its `weights`. Add them.")
        array_names(Path(file))
        super().__init__(load_file(file))

    def __missing__(self, name: str) -> NDArray[np.float32]:
        raise UserError(f"{self._file} has no weights for {name!r}. Train the profile again.")


def save_weights(arrays: Mapping[str, Any], file: Path) -> None:
    """In float32, but for an array that is in float16."""

    def stored(array: NDArray[Any]) -> NDArray[Any]:
        return np.array(array, np.float16 if array.dtype == np.float16 else np.float32, order="C")

    save_file({name: stored(np.asarray(each)) for name, each in arrays.items()}, file)
