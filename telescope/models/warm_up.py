"""Learns how many tokens a batch may hold on a GPU, from the worst batch of each size."""

from collections.abc import Sequence

import torch

from telescope.models.batch_model import BatchModel, awaited

_MOST_TOKENS = 32_768  # enough to fill any card's cores; more would only add delay


def learn_token_budget(models: Sequence[BatchModel], longest_text: int) -> int:
    """Half of what fits, since the next batch is queued while this one runs."""
    texts, budget = 1, longest_text
    while (tokens := texts * longest_text) <= _MOST_TOKENS:
        try:
            for model in models:
                longest = model.tokenise(" a" * longest_text)[:longest_text]
                awaited(model.run([longest] * 2 * texts))
        except MemoryError:
            break
        texts, budget = 2 * texts, tokens
    torch.cuda.empty_cache()  # else the worst batch's memory stays reserved for good
    return budget
