"""A stream's verdicts, as scored posts to calibrate on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from calibrate.data.examples import DataOptions, seeded_share
from calibrate.data.scores import Integers, Mask
from calibrate.data.seen import SeenTexts
from calibrate.data.verdict_columns import Strings, VerdictColumns, read_columns
from calibrate.data.verdict_origin import origin_of
from telescope.accounts.score import FEWEST_POSTS
from telescope.errors import UserError, listed
from telescope.files import InputFile
from telescope.files.decisions import Decisions
from telescope.profiles.profile import Profile
from telescope.text.printable import note


@dataclass(frozen=True)
class StreamVerdicts:
    """One for each post. `labels` are from their fields, `decided` from moderators, or None."""

    verdicts: VerdictColumns
    labels: Strings
    decided: Strings
    authors: Strings

    @classmethod
    def read(
        cls,
        files: Sequence[InputFile],
        options: DataOptions,
        profile: Profile,
        decisions: Decisions | None = None,
    ) -> Self:
        """Those that have a score from the models of `profile`, on texts that are new to it."""
        label, author = options.label_column or "label", options.author_column or "author"
        parts = [read_columns(file, [label, author], decisions or ()) for file in files]
        # Another file's row numbers are no edits of this one's.
        verdicts = VerdictColumns.joined([part.one_for_each_post() for part in parts])
        found = {} if decisions is None else decisions.for_posts(verdicts.id, "verdict")
        verdicts = _scored_by(profile, verdicts)
        if unscored := np.isnan(verdicts.score).sum():
            note(f"Left out {unscored:,} verdicts that have no score.")
        verdicts = verdicts[np.isfinite(verdicts.score)]
        seen = SeenTexts([profile], calibration=False)
        verdicts = verdicts[np.array([seen.admits(d) for d in verdicts.digest.tolist()], bool)]
        seen.report(len(verdicts))
        labels, authors = verdicts.fields[label], verdicts.fields[author]
        meanings = options.meanings(set(filter(None, labels)))
        return cls(
            verdicts,
            np.array([meanings.get(each) for each in labels], object),
            np.array(
                [found[post].truth if post in found else None for post in verdicts.id], object
            ),
            np.where(authors.astype(bool), authors, verdicts.author),
        )

    @property
    def truths(self) -> Strings:
        return np.where(self.decided.astype(bool), self.decided, self.labels)

    def taken_as_human(self) -> Self:
        """Those with no label."""
        return replace(self, labels=np.where(self.labels.astype(bool), self.labels, "human"))

    def sampled(self, among: Mask, limit: int, seed: int) -> Integers:
        """Rows of distinct texts, at most `limit` a language; 0 is all."""
        verdicts, rows = self.verdicts, np.flatnonzero(among)
        rows = rows[np.argsort(~self.decided[rows].astype(bool), kind="stable")]
        # Of several copies, a decided one stays. A verdict with no digest is like no other.
        texts = np.where(verdicts.digest[rows] == 0, rows, verdicts.digest[rows])
        texts, first = np.unique(texts, return_index=True)
        if repeats := len(rows) - len(first):
            note(f"Left out {repeats:,} repeats of a text.")
        rows = rows[first][np.argsort([seeded_share(seed, "sample", str(t)) for t in texts])]
        codes = verdicts.language_codes[rows]
        languages = [rows[codes == code][: limit or None] for code in np.unique(codes)]
        chosen = np.concatenate([rows[:0], *languages])
        if len(chosen) < len(rows):
            note(
                f"Using {limit:,} verdicts a language (--limit; 0 is all), of {len(rows):,} in all."
            )
        return chosen

    def rows_of_people(self, most: int, seed: int) -> list[int]:
        """The distinct posts of `most` authors, of whom no post is known to be generated."""
        generating = set(self.authors[self.truths == "machine"])
        accounts: dict[str, dict[int, int]] = defaultdict(dict)
        for row in np.flatnonzero(np.isfinite(self.verdicts.evidence)).tolist():
            if (author := self.authors[row]) and author not in generating:
                accounts[author].setdefault(self.verdicts.digest[row] or row, row)
        people = [author for author, own in accounts.items() if len(own) >= FEWEST_POSTS]
        people.sort(key=lambda author: seeded_share(seed, "author", author))
        return [row for author in people[: most or None] for row in accounts[author].values()]


def _scored_by(profile: Profile, verdicts: VerdictColumns) -> VerdictColumns:
    """Other models' scores are on another scale."""
    accepted = profile.thresholds.calibrated_from if profile.thresholds else []
    own, others = [], []
    for part in verdicts.by_profile():
        name, origin = part.profile[0], origin_of(part, [profile])
        is_own = name in accepted or (origin and origin.fingerprint == profile.fingerprint)
        if is_own and part.are_only_flags:
            raise UserError(
                f"The verdicts of {name} are all flags, as on the output topic, and thresholds need"
                " all posts. Give a copy of the evidence topic, or the output of `score`."
            )
        if is_own:
            own.append(part)
        else:
            others.append(name)
    if not own:
        raise UserError(
            f"The verdicts are those of {listed(others)}, and their scores are not known to be"
            f" {profile.name}'s. Name the profile that gave them with --profile, or give the texts."
        )
    if others:
        note(f"Left out the verdicts of {listed(others)}, whose scores are not {profile.name}'s.")
    return VerdictColumns.joined(own)
