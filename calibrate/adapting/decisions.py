"""Checks that decided posts can teach a profile, and says what is doubtful in them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

import regex

from calibrate.data.examples import Example
from telescope.errors import UserError, listed
from telescope.text.printable import note
from telescope.text.sameness import text_key

FEWEST = {"machine": 20, "human": 50}
FEWEST_GROUPS = 4  # of each label

_CONTENT_WORD = regex.compile(r"\p{L}{5,}")
_LEAST_OVERLAP = 0.5
_MOST_LENGTH_RATIO = 2


def group_of(example: Example) -> str:
    """Posts of one group are never on both sides of a comparison."""
    return example.author or example.group or text_key(example.text)


def distinct(examples: Sequence[Example]) -> list[Example]:
    """Each text once. Raises UserError if one has both labels."""
    copies = defaultdict(list)
    for example in examples:
        copies[text_key(example.text)].append(example)
    if torn := [own for own in copies.values() if len({each.label for each in own}) > 1]:
        raise UserError(
            f"The labels contradict each other: the rows {listed(each.id for each in torn[0])} hold"
            f" one text, as both human and machine ({len(torn):,} such texts in all). Keep only the"
            " final decision on each."
        )
    return [own[0] for own in copies.values()]


def check_enough(examples: Sequence[Example]) -> None:
    counts = Counter(str(example.label) for example in examples)
    if len(counts) == 1:
        raise UserError(
            f"Every post is labelled {next(iter(counts))}, and learning needs both labels. Export"
            " the posts that moderators found generated, and those that they found human."
        )
    if any(counts[label] < fewest for label, fewest in FEWEST.items()):
        raise UserError(
            f"There are {counts['machine']} generated and {counts['human']} human posts that can be"
            f" scored, and at least {FEWEST['machine']} and {FEWEST['human']} are needed. About 100"
            " and 400 work well."
        )
    for label in FEWEST:
        groups = {group_of(example) for example in examples if example.label == label}
        if len(groups) < FEWEST_GROUPS:
            raise UserError(
                f"The {label} posts are by {len(groups)} authors or groups, and {FEWEST_GROUPS} are"
                " needed in order to hold some out. Add posts by other accounts."
            )


def warn_if_unlike(machine: Sequence[str], human: Sequence[str]) -> None:
    """Whatever sets the two apart can be learned, the subject as well as the writer."""
    lengths = sorted(median(map(len, texts)) for texts in (machine, human))
    differences = {
        "their subjects or languages": word_overlap(machine, human) < _LEAST_OVERLAP,
        "their lengths": lengths[1] > _MOST_LENGTH_RATIO * lengths[0],
    }
    if found := [name for name, differs in differences.items() if differs]:
        note(
            f"Warning: the human posts are unlike the generated ones in {' and in '.join(found)}."
            " The profile may learn that, and not the writer, and these figures cannot tell. Add"
            " human posts from the same threads."
        )


def word_overlap(first: Sequence[str], second: Sequence[str]) -> float:
    """1 if two sets of posts share their words as much as two halves of one set do."""
    halves = [[_word_counts(texts[0::2]), _word_counts(texts[1::2])] for texts in (first, second)]
    across = sum(_cosine(one, other) for one in halves[0] for other in halves[1]) / 4
    within = math.sqrt(_cosine(*halves[0]) * _cosine(*halves[1]))
    return across / within if within else 0.0


def _word_counts(texts: Sequence[str]) -> Counter[str]:
    return Counter(word for text in texts for word in set(_CONTENT_WORD.findall(text.casefold())))


def _cosine(first: Counter[str], second: Counter[str]) -> float:
    norms = math.hypot(*first.values()) * math.hypot(*second.values())
    return sum(count * second[word] for word, count in first.items()) / norms if norms else 0.0
