"""Hides some rare tokens in training. They tell a text's subject, and the common ones its style."""

import random
from collections import Counter
from collections.abc import Callable, Iterable

from tokenizers import Tokenizer

from telescope.models.batch_model import TokenIds

_COMMON_TOKENS = 1500
_MASKED_SHARE = 0.25  # of the other tokens
_MASK_TOKENS = ("<mask>", "[MASK]")


def masker(
    tokenizer: Tokenizer, texts: Iterable[TokenIds], seed: int
) -> Callable[[TokenIds], TokenIds]:
    """`texts` say which tokens are common. With no mask token, nothing is hidden."""
    masks = [each for each in map(tokenizer.token_to_id, _MASK_TOKENS) if each is not None]
    if not masks:
        return lambda ids: ids
    counts = Counter(token for ids in texts for token in ids)
    common, chance = dict(counts.most_common(_COMMON_TOKENS)), random.Random(seed)
    return lambda ids: tuple(
        masks[0] if each not in common and chance.random() < _MASKED_SHARE else each for each in ids
    )
