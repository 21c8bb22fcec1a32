"""Stops a small file that unpacks to far more than any file of posts does."""

from collections import Counter
from collections.abc import Callable
from typing import Literal

from telescope.errors import UserError

Unit = Literal["bytes", "lines", "rows", "values"]

# What any file may hold, and what a large one may for each of its bytes.
LIMITS: dict[Unit, tuple[int, int]] = {
    "bytes": (128_000_000, 100),
    "lines": (1_500_000, 2),
    "rows": (500_000, 1),
    "values": (10_000_000, 20),
}
_BEFORE_A_VALUE = b",;\t|[{"


class Allowance:
    """Grows as the file is read, so a file that is not packed never uses it up."""

    def __init__(self, name: str, packed_bytes: Callable[[], int]) -> None:
        self._name, self._packed_bytes = name, packed_bytes
        self._spent: Counter[Unit] = Counter()

    def spend(self, unit: Unit, amount: int = 1) -> None:
        """Raises UserError."""
        self._spent[unit] += amount
        free, per_byte = LIMITS[unit]
        if self._spent[unit] > max(free, per_byte * self._packed_bytes()):
            raise UserError(
                f"{self._name} unpacks to too much: over {free:,} {unit} from only"
                f" {self._packed_bytes():,} bytes. If it does hold posts, unpack it first, or"
                " export it as CSV."
            )

    def spend_on_text(self, unpacked: bytes) -> None:
        self.spend("bytes", len(unpacked))
        self.spend("lines", max(unpacked.count(b"\n"), unpacked.count(b"\r")))
        self.spend("values", len(unpacked) - len(unpacked.translate(None, _BEFORE_A_VALUE)))
