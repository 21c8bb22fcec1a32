"""What a history keeps of a verdict."""

import hashlib
from datetime import datetime
from typing import NamedTuple, Self

from telescope.accounts.score import limited
from telescope.post import CLOCK_SKEW, replace_surrogates
from telescope.verdict import Verdict

DAY_MS = 86_400_000
NO_TIME = -(2**62)  # before every time
NO_EVIDENCE = -(2**62)  # below all evidence
EVIDENCE_UNIT = 10_000
LONGEST_NAME = 256

# A time in 1970 is a zero, or seconds that were taken for milliseconds.
_UNSET_BEFORE = 365 * DAY_MS
_CLOCK_SKEW_MS = round(CLOCK_SKEW.total_seconds() * 1000)


def milliseconds(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def known_time(time: int, now: int) -> int:
    """NO_TIME for one that nobody set, or that is in the future."""
    return time if _UNSET_BEFORE <= time <= now + _CLOCK_SKEW_MS else NO_TIME


def digest(name: str) -> int:
    """Never 0. Stored histories hold these, so it must not change."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True) | 1


def shortened(name: str) -> str:
    """Bounds the size of a history. Names that differ stay different."""
    if not name.isascii():
        name = replace_surrogates(name)
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 17]}#{digest(name) % 2**64:016x}"


def author_key(author: str) -> str:
    """Stands for an author wherever the name must not outlast an erase. It must not change."""
    return hashlib.sha256(shortened(author).encode()).hexdigest()[:32]


class Entry(NamedTuple):
    """One version of a post."""

    time: int  # in milliseconds
    post: int  # the digest of its id
    text: int = 0  # a digest, or 0 if it has no words of its own
    evidence: int = NO_EVIDENCE  # in 1 / EVIDENCE_UNIT
    flagged: int = 0
    id: str = ""
    profile: str = ""

    @classmethod
    def of(cls, verdict: Verdict, now: int) -> Self:
        time = known_time(milliseconds(verdict.time), now) if verdict.time else NO_TIME
        name = replace_surrogates(verdict.id)
        if verdict.numbered or not name:  # other posts have the same id
            name += f" {verdict.time} {verdict.text_digest or verdict.evidence}"
        post = digest(name)
        if verdict.reason == "quoted_only":
            return cls(time, post)
        text = digest(verdict.text_digest) if verdict.text_digest else 0
        if verdict.evidence is None:
            return cls(time, post, text)
        return cls(
            time,
            post,
            text or post,
            round(limited(verdict.evidence) * EVIDENCE_UNIT),
            int(verdict.label == "machine"),
            shortened(verdict.id),
            shortened(verdict.profile),
        )
