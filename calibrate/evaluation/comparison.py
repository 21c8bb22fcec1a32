"""How two sets of verdicts on the same posts differ. Needs no labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from calibrate.data.examples import UNKNOWN
from calibrate.data.scores import Integers, numbered
from calibrate.data.verdict_columns import Strings, VerdictColumns


class Outcome(NamedTuple):
    """What a comparison shows of a verdict."""

    id: str
    label: str
    reason: str | None
    language: str | None
    score: float | None
    threshold: float | None


Pair = tuple[Outcome, Outcome]


@dataclass(frozen=True)
class Tally:
    """Rates are shares of the posts that both sides judged."""

    posts: int
    flag_rate_a: float
    flag_rate_b: float
    undecided_rate_a: float
    undecided_rate_b: float
    flagged_only_by_a: int
    flagged_only_by_b: int

    @classmethod
    def of(cls, a: Strings, b: Strings) -> "Tally":
        by_a, by_b = a == "machine", b == "machine"
        return cls(
            posts=len(a),
            flag_rate_a=float(by_a.mean()),
            flag_rate_b=float(by_b.mean()),
            undecided_rate_a=float((a == "undecided").mean()),
            undecided_rate_b=float((b == "undecided").mean()),
            flagged_only_by_a=int((by_a & ~by_b).sum()),
            flagged_only_by_b=int((by_b & ~by_a).sum()),
        )


@dataclass(frozen=True)
class Flips:
    """Makes each pair when it is asked for: every one of a million verdicts may flip."""

    a: VerdictColumns
    b: VerdictColumns
    rows: Integers  # of each pair, in `a` and in `b`

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Pair]:
        return ((_outcome(self.a, a), _outcome(self.b, b)) for a, b in self.rows)


@dataclass(frozen=True)
class Comparison:
    """`flips` are the pairs whose labels differ: those that gain or lose a flag come first."""

    profiles_a: list[str]
    profiles_b: list[str]
    only_in_a: int
    only_in_b: int
    overall: Tally
    by_language: dict[str, Tally]
    flips: Flips

    def summary_json(self) -> dict[str, Any]:
        """With an empty list of flips, last."""
        return vars(self) | {
            "overall": vars(self.overall),
            "by_language": {language: vars(tally) for language, tally in self.by_language.items()},
            "flips": [],
        }


def flip_json(pair: Pair) -> dict[str, Any]:
    shown = "label", "reason", "score", "threshold"
    a, b = ({name: getattr(side, name) for name in shown} for side in pair)
    language = pair[0].language or pair[1].language or UNKNOWN
    return {"id": pair[0].id, "language": language, "a": a, "b": b}


def compare_columns(a: VerdictColumns, b: VerdictColumns) -> Comparison | None:
    """None if they have no post in common."""
    in_a, in_b = _matched_rows(a, b)
    if not len(in_a):
        return None
    labels_a, labels_b = a.label[in_a], b.label[in_b]
    languages = [x or y or UNKNOWN for x, y in zip(a.language[in_a], b.language[in_b], strict=True)]
    place = numbered(languages)
    by_language = {
        language: Tally.of(labels_a[place == number], labels_b[place == number])
        for number, language in enumerate(dict.fromkeys(languages))
    }
    flips = np.flatnonzero(labels_a != labels_b)
    has_no_flag = (labels_a[flips] != "machine") & (labels_b[flips] != "machine")
    flips = flips[np.argsort(has_no_flag, kind="stable")]
    return Comparison(
        profiles_a=sorted(set(a.profile)),
        profiles_b=sorted(set(b.profile)),
        only_in_a=len(a) - len(in_a),
        only_in_b=len(b) - len(in_b),
        overall=Tally.of(labels_a, labels_b),
        by_language=dict(sorted(by_language.items())),
        flips=Flips(a, b, np.column_stack([in_a[flips], in_b[flips]])),
    )


def _matched_rows(a: VerdictColumns, b: VerdictColumns) -> tuple[Integers, Integers]:
    """Posts that share an id, as edits do, are told apart by their order in the topic or file."""
    posts = numbered([*a.id, *b.id])
    order_a, order_b = _in_topic_order(a), _in_topic_order(b)
    keys = [
        post * len(posts) + _earlier_copies(post)
        for post in (posts[: len(a)][order_a], posts[len(a) :][order_b])
    ]
    _, at_a, at_b = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    as_in_a = np.argsort(at_a)
    return order_a[at_a[as_in_a]], order_b[at_b[as_in_a]]


def _in_topic_order(verdicts: VerdictColumns) -> Integers:
    ranks = {topic: rank for rank, topic in enumerate(sorted(set(verdicts.topic)))}
    topics = np.array([ranks[topic] for topic in verdicts.topic], np.float64)
    return np.lexsort((verdicts.offset, verdicts.partition, topics))


def _earlier_copies(values: Integers) -> Integers:
    order = np.argsort(values, kind="stable")
    copies = np.empty_like(values)
    copies[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return copies


def _outcome(verdicts: VerdictColumns, row: int) -> Outcome:
    numbers = float(verdicts.score[row]), float(verdicts.threshold[row])
    score, threshold = (None if math.isnan(number) else number for number in numbers)
    label, reason, language = verdicts.label[row], verdicts.reason[row], verdicts.language[row]
    return Outcome(verdicts.id[row], label, reason, language, score, threshold)
