"""Leaves out the texts that a profile has learned from: it does better on them than on new ones."""

from collections.abc import Iterable, Sequence
from itertools import chain

from calibrate.data.examples import Example
from telescope.errors import UserError
from telescope.profiles.profile import Profile
from telescope.text.printable import note
from telescope.text.sameness import text_digest

_VERBS = {"training": "trained", "calibration": "calibrated"}


def stored_digest(hex_digest: str | None) -> int | None:
    """A verdict's `text_digest`, as a profile stores it."""
    try:
        return int.from_bytes(bytes.fromhex(hex_digest), signed=True) if hex_digest else None
    except ValueError:
        return None


class SeenTexts:
    """Counts in `left_out`, by kind, each text that it turns away."""

    def __init__(self, profiles: Sequence[Profile], *, calibration: bool) -> None:
        """With `calibration`, the texts that set a profile's thresholds count as seen too."""
        self._names = " or ".join(dict.fromkeys(profile.name for profile in profiles))
        self._digests = {"training": set(chain(*(each.training_digests for each in profiles)))}
        if calibration:
            languages = (own for each in profiles for own in each.calibration_digests.values())
            self._digests["calibration"] = set(chain(*languages))
        self.left_out = dict.fromkeys(self._digests, 0)

    def new_among(self, examples: Iterable[Example]) -> list[Example]:
        return [example for example in examples if self.admits(text_digest(example.text))]

    def admits(self, *digests: int | None) -> bool:
        """Whether a text is new, by each digest that it goes by."""
        for kind, seen in self._digests.items():
            if not seen.isdisjoint(digests):
                self.left_out[kind] += 1
                return False
        return True

    def report(self, kept: int) -> None:
        """Says what was left out. Raises UserError if that was everything."""
        for kind, count in self.left_out.items():
            if count:
                note(f"Left out {count:,} texts that {self._names} was {_VERBS[kind]} on.")
        if any(self.left_out.values()) and not kept:
            raise UserError(
                f"No text is left: {self._names} has seen them all. Use other texts, as"
                " `telescope split` gives."
            )
