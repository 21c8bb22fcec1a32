"""The examples to train on: each with a language, and some groups held out."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from itertools import accumulate, cycle, islice, pairwise

from calibrate.data.examples import Example, seeded_share
from calibrate.data.turns import in_turn
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.files.labels import Truth
from telescope.files.rows import column_key
from telescope.text.language import Identifier, identify, prose_of
from telescope.text.sameness import text_key

MIN_ROWS = 8
_COMMON_SHARE = 0.05
_LARGE_KIND = 200  # examples


def with_languages(
    examples: Sequence[Example], identifier: Identifier, known: Collection[str]
) -> list[Example]:
    """A language column is trusted. Without one, a text's language must be `known` or common.

    A rare one is mostly the identifier's mistake.
    """

    def identified(example: Example) -> Example:
        prose = None if example.language else prose_of(example.text[:4000])
        return replace(example, language=identify(prose, identifier)) if prose else example

    found = list(map(identified, examples))
    counts = Counter(example.language for example in found)
    common = {name for name in counts if name and counts[name] >= _COMMON_SHARE * len(found)}
    wanted = {*known, *common}
    kept = [
        each
        for each, given in zip(found, examples, strict=True)
        if given.language or each.language in wanted
    ]
    if left_out := len(examples) - len(kept):
        note(
            f"Left out {left_out:,} rows that are in none of {', '.join(sorted(wanted))}. A"
            " language column keeps them."
        )
    return kept


def by_language(examples: Sequence[Example], needed: Sequence[Truth]) -> dict[str, list[Example]]:
    """The languages that have enough rows of each `needed` label."""
    languages = defaultdict(list)
    for example in examples:
        languages[example.language or ""].append(example)
    need = f"{MIN_ROWS} {' and as many '.join(needed)} rows"
    for name, rows in list(languages.items()):
        counts = Counter(row.label for row in rows)
        if any(counts[label] < MIN_ROWS for label in needed):
            found = f"{counts['human']} human and {counts['machine']} machine"
            note(f"Left out {name}: it has {found} rows, and needs {need}.")
            del languages[name]
    if not languages:
        raise UserError(
            f"No language has {need}. Give more data; `telescope mirror` writes machine rows."
        )
    return dict(languages)


def group_of(example: Example) -> str:
    return example.group or text_key(example.text)


def source_of(example: Example) -> str:
    """Its `source` column, if it has one."""
    return next((str(v) for k, v in example.columns.items() if column_key(k) == "source"), "")


def drawn(examples: Sequence[Example], count: int, seed: int) -> list[Example]:
    """From each source, language and label in turn, since more kinds teach more than more rows.

    If `count` is more than there are, the examples come again, and a large kind's share grows only
    with the root of its size.
    """

    def kind(example: Example) -> Hashable:
        return source_of(example), example.language, example.label

    shuffled = sorted(examples, key=lambda example: seeded_share(seed, "drawn", example.text))
    if count <= len(examples):
        return in_turn(shuffled, kind)[:count]
    kinds = defaultdict(list)
    for example in shuffled:
        kinds[kind(example)].append(example)
    sizes = [min(len(own), math.sqrt(_LARGE_KIND * len(own))) for own in kinds.values()]
    ends = [round(count * end / sum(sizes)) for end in accumulate(sizes, initial=0.0)]
    return [
        example
        for own, (start, end) in zip(kinds.values(), pairwise(ends), strict=True)
        for example in islice(cycle(own), end - start)
    ]


def hold_out(
    examples: Sequence[Example], share: float, most: int, seed: int
) -> tuple[list[Example], list[Example]]:
    """The rows to train on, and whole groups of about `share` of each label to keep from it."""
    groups = defaultdict(list)
    for example in examples:
        groups[group_of(example)].append(example)
    totals = Counter(example.label for example in examples)
    share = min(share, most / len(examples))
    wanted = {label: max(MIN_ROWS // 2, share * total) for label, total in totals.items()}
    held: list[Example] = []
    counts: Counter[Truth | None] = Counter()
    for group in sorted(groups, key=lambda group: seeded_share(seed, "held out", group)):
        labels = Counter(row.label for row in groups[group])
        is_wanted = any(counts[label] < wanted[label] for label in labels)
        if is_wanted and all(counts[label] + n <= totals[label] / 2 for label, n in labels.items()):
            held += groups.pop(group)
            counts += labels
    held_texts = {text_key(row.text) for row in held}
    rest = [row for rows in groups.values() for row in rows]
    return [row for row in rest if text_key(row.text) not in held_texts], held
