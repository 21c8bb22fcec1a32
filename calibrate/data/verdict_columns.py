"""Verdicts as columns, which take a small part of the memory that their objects would."""

import math
import sys
from array import array
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from calibrate.data.examples import UNKNOWN
from calibrate.data.scores import Integers, Mask, Numbers, numbered
from calibrate.data.seen import stored_digest
from telescope.cli.terminal import note, progress
from telescope.errors import UserError
from telescope.files import InputFile
from telescope.files.input_file import refuse_if_mostly_unreadable
from telescope.files.rows import column_key, string_in
from telescope.files.verdicts import VerdictReader
from telescope.verdict import Source, Verdict

Strings = NDArray[np.object_]

_STRINGS = ("id", "profile", "label", "reason", "language", "topic", "author")
_MEASURED = ("score", "threshold", "binoculars", "evidence", "tokens")
_NUMBERS = (*_MEASURED, "cleared", "partition", "offset")
_COLUMNS = (*_STRINGS, *_NUMBERS, "digest")
_NO_SOURCE = Source(topic="", partition=0, offset=0)
_ROWS_BETWEEN_UPDATES = 4096
_LONGEST_LANGUAGE = 16  # characters: in an array, every string takes the room of the longest


@dataclass(frozen=True)
class VerdictColumns:
    """A null is NaN among numbers, and None among strings.

    `fields` holds the kept fields that were asked for. `field_names` are the first verdict's.
    """

    id: Strings
    profile: Strings
    label: Strings
    reason: Strings
    language: Strings
    topic: Strings
    author: Strings
    score: Numbers
    threshold: Numbers
    binoculars: Numbers
    evidence: Numbers
    tokens: Numbers
    cleared: Numbers
    partition: Numbers
    offset: Numbers
    digest: Integers  # of the text, as a profile stores it, or 0
    fields: Mapping[str, Strings]
    field_names: Sequence[str]

    @classmethod
    def of(cls, verdicts: Iterable[Verdict], fields: Sequence[str] = ()) -> Self:
        strings: list[str | None] = []
        numbers, digests = array("d"), array("q")
        field_names = None
        for verdict in verdicts:
            source = verdict.source or _NO_SOURCE
            if field_names is None:
                field_names = list(verdict.fields)
            shared = [verdict.profile, verdict.label, verdict.reason, verdict.language]
            shared += [source.topic, verdict.author, *_field_values(verdict.fields, fields)]
            strings.append(verdict.id)
            strings += [each and sys.intern(each) for each in shared]
            own = verdict.score, verdict.threshold, verdict.binoculars, verdict.evidence
            place = verdict.tokens, verdict.cleared_by_cascade, source.partition, source.offset
            numbers.extend([math.nan if each is None else each for each in own + place])
            digests.append(stored_digest(verdict.text_digest) or 0)
        by_string = np.array(strings, object).reshape(-1, len(_STRINGS) + len(fields)).T
        by_number = np.frombuffer(numbers).reshape(-1, len(_NUMBERS)).T
        columns: dict[str, Any] = dict(zip(_STRINGS, by_string, strict=False))
        columns.update(zip(_NUMBERS, by_number, strict=True))
        return cls(
            **columns,
            digest=np.frombuffer(digests, np.int64),
            fields=dict(zip(fields, by_string[len(_STRINGS) :], strict=True)),
            field_names=field_names or [],
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        first, *others = parts
        if not others:
            return first
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS
        }
        fields = {name: np.concatenate([p.fields[name] for p in parts]) for name in first.fields}
        return replace(first, fields=fields, **columns)

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, rows: Mask | Integers) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        fields = {name: column[rows] for name, column in self.fields.items()}
        return replace(self, fields=fields, **columns)

    @property
    def language_codes(self) -> NDArray[np.str_]:
        return np.array([(code or UNKNOWN)[:_LONGEST_LANGUAGE] for code in self.language], str)

    @property
    def token_counts(self) -> Integers:
        return self.tokens.clip(0, 2**31).astype(np.int64)

    @property
    def are_only_flags(self) -> bool:
        """As on the output topic, which by default gets no verdict of `human`."""
        return bool((self.label == "machine").any() and not (self.label == "human").any())

    def by_profile(self) -> Iterator[Self]:
        return (self[self.profile == name] for name in dict.fromkeys(self.profile))

    def one_for_each_post(self) -> Self:
        """An edited post counts by its last flagged verdict, or else by its last verdict."""
        post = numbered(self.id) + len(self) * numbered(self.profile)
        order = np.lexsort((self.label == "machine", post))
        chosen = np.zeros(len(self), bool)
        chosen[order[np.diff(post[order], append=-1) != 0]] = True
        if edits := len(self) - chosen.sum():
            note(f"Left out {edits:,} other verdicts of edited posts: each id counts once.")
        return self[chosen]


def read_columns(
    file: InputFile, fields: Sequence[str] = (), decided: Container[str] = ()
) -> VerdictColumns:
    """The verdicts that stand. So do those of `decided` posts, which moderators often delete."""
    reader = VerdictReader(file, decided)

    def verdicts() -> Iterator[Verdict]:
        with progress("Reading verdicts", 1) as bar:
            for row, verdict in reader:
                if row.number % _ROWS_BETWEEN_UPDATES == 0:
                    bar.update(file.share_read)
                yield verdict

    columns = VerdictColumns.of(verdicts(), fields)
    stands = np.frombuffer(reader.stands, bool)
    if not stands.any() and not file.unreadable:
        raise UserError(f"Every post in {file.name} was deleted, so no verdict is left.")
    refuse_if_mostly_unreadable(file, int(stands.sum()))
    return columns[stands]


def _field_values(kept: Mapping[str, Any], names: Sequence[str]) -> list[str | None]:
    keys = tuple(kept)
    return [string_in(kept, name) if _may_be_among(name, keys) else None for name in names]


@lru_cache(maxsize=1024)
def _may_be_among(name: str, keys: tuple[str, ...]) -> bool:
    """Searching for an absent field is slow, and most verdicts have the same fields."""
    return not name.isidentifier() or column_key(name) in map(column_key, keys)
