"""The general path: any Hugging Face encoder, in floats. Training tunes the same model."""

import logging
from collections.abc import Iterator
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from telescope.models.batch import TokenBatch
from telescope.models.loading import load_model
from telescope.models.lora import Lora
from telescope.models.packed_encoder import max_tokens_of
from telescope.models.runtime import Runtime
from telescope.models.tokenizer import check_tokenizer_fits, load_tokenizer
from telescope.profiles.spec import ModelSpec


class AnyEncoder:
    pads = True

    def __init__(self, spec: ModelSpec, lora: Lora, depth: int | None, runtime: Runtime) -> None:
        model = _lowest_layers(spec, depth, dtype=torch.float32)
        for name, module in model.named_modules():
            if isinstance(module, nn.Linear):
                module.weight.data = lora.merged(name, module.weight.data)
        self._model = model.to(runtime.device, runtime.dtype)
        self.depth: int = model.config.num_hidden_layers
        self.vocabulary: int = model.config.vocab_size
        self.max_tokens = max_tokens_of(model.config.to_dict())

    def states(self, batch: TokenBatch, depth: int) -> Iterator[Tensor]:
        output = self._model(
            input_ids=batch.padded, attention_mask=batch.mask.long(), output_hidden_states=True
        )
        # Some models norm their last states once more.
        after_each = [*output.hidden_states[1:-1], output.last_hidden_state]
        return (batch.pack(states).float() for states in after_each[:depth])


def load_encoder(spec: ModelSpec, layers: int, **options: Any) -> tuple[Any, Tokenizer]:
    """To be tuned: the lowest `layers`, and a tokenizer that keeps to their positions."""
    model, tokenizer = _lowest_layers(spec, layers, **options), load_tokenizer(spec)
    check_tokenizer_fits(spec, tokenizer, model.config.vocab_size)
    tokenizer.enable_truncation(max_tokens_of(model.config.to_dict()))
    return model, tokenizer


def _lowest_layers(spec: ModelSpec, layers: int | None, **options: Any) -> Any:
    from transformers import AutoModel

    log = logging.getLogger("transformers.modeling_utils")
    log.addFilter(_is_news)
    try:
        cut = {"num_hidden_layers": layers} if layers else {}
        model = load_model(AutoModel, spec, **cut, **options)
    finally:
        log.removeFilter(_is_news)
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return model


def _is_news(record: logging.LogRecord) -> bool:
    """A host need not be warned that the layers which we cut off went unused."""
    message = record.getMessage()
    return "UNEXPECTED" not in message or "MISSING" in message
