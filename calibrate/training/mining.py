"""Finds the texts that earlier passes got most wrong, for the next pass to learn from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from calibrate.training.excerpts import Excerpt
from calibrate.training.probes import Array
from telescope.scoring.parts.ngrams import Ngrams

_CANDIDATES_EACH = 3
_MOST_OF_ONE_SOURCE = 0.06  # of the candidates, where there are enough sources


def hardest_humans(
    humans: Sequence[Excerpt],
    count: int,
    ngrams: Ngrams,
    logits_of: Callable[[Sequence[str]], Array],
) -> list[Excerpt]:
    """The n-grams read them all, and the encoder's `logits_of` only the most suspect."""
    wanted = _CANDIDATES_EACH * count
    taken: Counter[str] = Counter()

    def is_over_its_share(excerpt: Excerpt) -> bool:
        taken[excerpt.source] += 1
        return taken[excerpt.source] > _MOST_OF_ONE_SOURCE * wanted

    suspects = sorted(humans, key=lambda excerpt: ngrams.logit(excerpt.text))
    candidates = sorted(suspects, key=is_over_its_share)[:wanted]
    order = logits_of([excerpt.text for excerpt in candidates]).argsort(kind="stable")
    return [candidates[at] for at in order[:count]]


def less_the_easiest(excerpts: Sequence[Excerpt], count: int, ngrams: Ngrams) -> list[Excerpt]:
    """`count` of them. Each language and label loses the share that the n-grams are surest of.

    Those teach the encoder little but their sources' subjects.
    """
    cells = defaultdict(list)
    for at, each in enumerate(excerpts):
        sureness = ngrams.logit(each.text) * (1 if each.is_human else -1)
        cells[each.language, each.is_human].append((sureness, at))
    ranked = sorted(
        (place / len(cell), at)
        for cell in cells.values()
        for place, (_, at) in enumerate(sorted(cell))
    )
    return [excerpts[at] for at in sorted(at for _, at in ranked[:count])]
