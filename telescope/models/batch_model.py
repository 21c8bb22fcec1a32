"""What the rest of the detector needs of a pair or an encoder. Importing this loads no torch."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
TokenIds = tuple[int, ...]
# One two-dimensional array for each text or, while a GPU works, a call that waits for them.
Results = list[Floats] | Callable[[], list[Floats]]


class BatchModel(Protocol):
    """Models with the same `key` give the same result for the same tokens."""

    key: str
    pads: bool

    def tokenise(self, text: str, /) -> TokenIds: ...

    def run(self, batch: Sequence[TokenIds]) -> Results:
        """Raises MemoryError if the texts do not fit."""

    def device_memory_bytes(self) -> int: ...


def awaited(results: Results) -> list[Floats]:
    return results() if callable(results) else results
