"""How two sets of verdicts on the same posts differ. Needs no labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from calibrate.data.examples import UNKNOWN
from telescope.verdict import Verdict

Pair = tuple[Verdict, Verdict]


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
    def of(cls, pairs: Sequence[Pair]) -> "Tally":
        in_a, in_b = Counter(a.label for a, _ in pairs), Counter(b.label for _, b in pairs)
        by_both = sum(a.label == b.label == "machine" for a, b in pairs)
        return cls(
            posts=len(pairs),
            flag_rate_a=in_a["machine"] / len(pairs),
            flag_rate_b=in_b["machine"] / len(pairs),
            undecided_rate_a=in_a["undecided"] / len(pairs),
            undecided_rate_b=in_b["undecided"] / len(pairs),
            flagged_only_by_a=in_a["machine"] - by_both,
            flagged_only_by_b=in_b["machine"] - by_both,
        )


@dataclass(frozen=True)
class Comparison:
    """`flips` are the pairs whose labels differ: those that gain or lose a flag come first."""

    profiles_a: list[str]
    profiles_b: list[str]
    only_in_a: int
    only_in_b: int
    overall: Tally
    by_language: dict[str, Tally]
    flips: list[Pair]

    def to_json(self) -> dict[str, Any]:
        shown = {"label", "reason", "score", "threshold"}
        return vars(self) | {
            "overall": vars(self.overall),
            "by_language": {language: vars(tally) for language, tally in self.by_language.items()},
            "flips": [
                {
                    "id": a.id,
                    "language": _language((a, b)),
                    "a": a.model_dump(include=shown),
                    "b": b.model_dump(include=shown),
                }
                for a, b in self.flips
            ],
        }


def compare_verdicts(side_a: Sequence[Verdict], side_b: Sequence[Verdict]) -> Comparison | None:
    """None if they have no post in common."""
    in_a, in_b = _by_post(side_a), _by_post(side_b)
    pairs = [(verdict, in_b[post]) for post, verdict in in_a.items() if post in in_b]
    if not pairs:
        return None
    by_language = defaultdict(list)
    for pair in pairs:
        by_language[_language(pair)].append(pair)
    flips = [(a, b) for a, b in pairs if a.label != b.label]
    return Comparison(
        profiles_a=sorted({verdict.profile for verdict in side_a}),
        profiles_b=sorted({verdict.profile for verdict in side_b}),
        only_in_a=len(in_a) - len(pairs),
        only_in_b=len(in_b) - len(pairs),
        overall=Tally.of(pairs),
        by_language={language: Tally.of(own) for language, own in sorted(by_language.items())},
        flips=sorted(flips, key=lambda pair: all(side.label != "machine" for side in pair)),
    )


def _by_post(verdicts: Sequence[Verdict]) -> dict[tuple[str, int], Verdict]:
    """Posts that share an id, as edits do, are told apart by their order in the topic or file."""

    def position(verdict: Verdict) -> tuple[str, int, int]:
        source = verdict.source
        return (source.topic, source.partition, source.offset) if source else ("", 0, 0)

    seen: Counter[str] = Counter()
    posts = {}
    for verdict in sorted(verdicts, key=position):
        seen[verdict.id] += 1
        posts[verdict.id, seen[verdict.id]] = verdict
    return posts


def _language(pair: Pair) -> str:
    return pair[0].language or pair[1].language or UNKNOWN
