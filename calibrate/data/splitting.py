"""Divides examples into parts that share no group and no text."""

from collections import Counter
from collections.abc import Mapping, Sequence

from calibrate.data.examples import Example, likely_language, seeded_share
from telescope.text.sameness import text_key


def split_examples(
    examples: Sequence[Example], shares: Mapping[str, float], seed: int = 0
) -> dict[str, list[Example]]:
    """Each part gets about its share of every language and label, in the order given."""
    strata = [(likely_language(example), example.label) for example in examples]
    filled: dict[str, Counter[object]] = {part: Counter() for part in shares if shares[part] > 0}
    part_of: dict[int, str] = {}

    def turn(rows: list[int]) -> tuple[int, float]:
        # Large families first, so that the small ones can even out what they leave.
        return -len(rows), min(seeded_share(seed, "split", examples[row].text) for row in rows)

    for rows in sorted(_families(examples), key=turn):
        own = Counter(strata[row] for row in rows)
        fullness = {
            part: sum(count * (held[stratum] + count / 2) for stratum, count in own.items())
            / shares[part]
            for part, held in filled.items()
        }
        emptiest = min(fullness, key=fullness.__getitem__)
        filled[emptiest].update(own)
        part_of |= dict.fromkeys(rows, emptiest)
    return {
        part: [example for row, example in enumerate(examples) if part_of[row] == part]
        for part in shares
    }


def _families(examples: Sequence[Example]) -> list[list[int]]:
    """The rows that a chain of equal groups and equal texts ties together."""
    from scipy.cluster.hierarchy import DisjointSet

    families = DisjointSet(range(len(examples)))
    first_with: dict[tuple[str, str], int] = {}
    for row, example in enumerate(examples):
        for kind, tie in (("text", text_key(example.text)), ("group", example.group)):
            if tie is not None:
                families.merge(row, first_with.setdefault((kind, tie), row))
    return [sorted(rows) for rows in families.subsets()]
