"""Finds the texts that earlier passes got most wrong, for the next pass to learn from."""

from collections import Counter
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
