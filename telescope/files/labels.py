"""Turns the labels that a data set uses into `human` and `machine`."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from telescope.errors import UserError, listed
from telescope.files.rows import folded
from telescope.text.printable import note

Truth = Literal["human", "machine"]

_UNDERSTOOD: dict[str, Truth] = {"human": "human", "machine": "machine", "generated": "machine"}
_PAIRS = [{"0", "1"}, {"false", "true"}, {"no", "yes"}]
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


def label_meanings(
    labels: Iterable[str], machine_labels: Sequence[str] = (), human_labels: Sequence[str] = ()
) -> dict[str, Truth]:
    """What each of `labels` means. Raises UserError rather than guess."""
    keys = {label: _key(label) for label in labels}
    machine, human = set(map(_key, machine_labels)), set(map(_key, human_labels))
    if both := machine & human:
        raise UserError(f"{listed(both)} is both a --machine-label and a --human-label. Drop one.")
    meanings = dict(_UNDERSTOOD)
    meanings.update(dict.fromkeys(machine, "machine"))
    meanings.update(dict.fromkeys(human, "human"))
    unknown = sorted(set(keys.values()) - set(meanings))
    known = {meanings[key] for key in keys.values() if key in meanings}
    is_other_of_two = known == {"machine"} or (not known and machine | set(unknown) in _PAIRS)
    if machine and len(unknown) == 1 and not human and is_other_of_two:
        note(f"Taking the label {listed(unknown)} as human.")
        meanings[unknown.pop()] = "human"
    if unknown:
        raise UserError(
            f"Cannot tell whether these labels mean human or machine: {listed(unknown)}. Name each"
            " that means machine with --machine-label and, if several are left, the rest with"
            " --human-label."
        )
    return {label: meanings[key] for label, key in keys.items()}


def _key(label: str) -> str:
    key = folded(label)
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(key)) else key
