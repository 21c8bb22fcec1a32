"""Binoculars done plainly: two whole forward passes, padded batches and whole logits."""

import time
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from telescope.models.batch_model import TokenIds


@torch.inference_mode()
def plain_scores(observer: Any, performer: Any, batch: Sequence[TokenIds]) -> list[float]:
    ids = pad_sequence([torch.tensor(text) for text in batch], True, -1).to(observer.device)
    mask, ids = ids >= 0, ids.clamp(min=0)
    observed = observer(input_ids=ids, attention_mask=mask.long()).logits
    performed = performer(input_ids=ids, attention_mask=mask.long()).logits

    before = performed[:, :-1].contiguous().transpose(1, 2)
    surprise = cross_entropy(before, ids[:, 1:], reduction="none")
    expected = observed.softmax(-1).flatten(0, 1)
    crossed = cross_entropy(performed.flatten(0, 1), expected, reduction="none").view(ids.shape)
    perplexity = (surprise * mask[:, 1:]).sum(1) / mask[:, 1:].sum(1)
    return (perplexity / ((crossed * mask).sum(1) / mask.sum(1))).float().tolist()


def timed(
    models: Sequence[Any], texts: Sequence[TokenIds], batch_size: int
) -> tuple[float, list[float]]:
    """Tokens a second, and the scores."""
    plain_scores(*models, texts[:1])
    started, scores = time.perf_counter(), []
    for start in range(0, len(texts), batch_size):
        scores += plain_scores(*models, texts[start : start + batch_size])
    return sum(map(len, texts)) / (time.perf_counter() - started), scores


def best_batch_size(models: Sequence[Any], texts: Sequence[TokenIds], smallest: int = 1) -> int:
    """Doubles it until that no longer helps, or no longer fits."""
    size, best = smallest, timed(models, texts, smallest)[0]
    while 2 * size <= len(texts):
        try:
            speed = timed(models, texts, 2 * size)[0]
        except torch.OutOfMemoryError:
            break
        if speed < best:
            break
        size, best = 2 * size, speed
    return size
