"""A cut-down encoder with its adapter merged in, run as one model."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from telescope.errors import UserError
from telescope.models.batch import TokenBatch
from telescope.models.batch_model import BatchModel, Results, TokenIds
from telescope.models.checkpoint import Checkpoint
from telescope.models.loading import (
    check_tokenizer_fits,
    load_model,
    load_tokenizer,
    loading,
    pinned,
)
from telescope.models.lora import Lora
from telescope.models.packed_encoder import PackedEncoder, PooledStates, max_tokens_of
from telescope.models.projection import Projection
from telescope.models.runtime import Runtime, attention_kernels, out_of_memory_as_memory_error
from telescope.models.tokenizer import load_encoder_tokenizer
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.spec import EncoderSpec, ModelSpec

CLASSIFIER_FILE = "classifier.safetensors"


def load_encoder(spec: ModelSpec, layers: int, **options: Any) -> tuple[Any, Tokenizer]:
    """The lowest `layers` of an encoder, and a tokenizer that keeps to its positions."""
    from transformers import AutoModel  # it takes seconds, and a probe does without it

    log = logging.getLogger("transformers.modeling_utils")
    log.addFilter(_is_news)
    try:
        model = load_model(AutoModel, spec, num_hidden_layers=layers, **options)
    finally:
        log.removeFilter(_is_news)
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    tokenizer = load_tokenizer(spec)
    check_tokenizer_fits(spec, tokenizer, model.config.vocab_size)
    # RoBERTa's positions start at 2.
    tokenizer.enable_truncation(model.config.max_position_embeddings - 2)
    return model, tokenizer


def _is_news(record: logging.LogRecord) -> bool:
    """A host need not be warned that the layers which we cut off went unused."""
    message = record.getMessage()
    return "UNEXPECTED" not in message or "MISSING" in message


def mean_states(model: Any, batch: Sequence[TokenIds], device: torch.device) -> Tensor:
    """[texts, width], in float32"""
    tokens = TokenBatch.of(batch, device, model.config.pad_token_id or 0)
    output = model(input_ids=tokens.padded, attention_mask=tokens.mask.long())
    states: Tensor = output.last_hidden_state.float() * tokens.mask[..., None]
    return states.sum(1) / tokens.mask.sum(1, keepdim=True)


class Encoder:
    """Gives each text the log-odds that it is human."""

    pads = True

    def __init__(self, key: str, spec: EncoderSpec, runtime: Runtime) -> None:
        self.key = key
        self._runtime = runtime
        lora = _plain_lora(spec)
        model, self._tokenizer = load_encoder(spec, spec.layers, dtype=torch.float32)
        with loading(spec.adapter):
            for name, module in list(model.named_modules()):
                if isinstance(module, nn.Linear):
                    merged = Projection(lora.merged(name, module.weight), module.bias, runtime)
                    model.set_submodule(name, merged)
            self._model = model.to(runtime.device, runtime.dtype)
            self._classifier = load_file(Path(spec.adapter, CLASSIFIER_FILE), str(runtime.device))

    def tokenise(self, text: str) -> TokenIds:
        return tuple(self._tokenizer.encode(text).ids)

    @torch.no_grad()
    @attention_kernels()
    @out_of_memory_as_memory_error()
    def run(self, batch: Sequence[TokenIds]) -> Results:
        states = mean_states(self._model, batch, self._runtime.device)
        logits = nn.functional.linear(states, self._classifier["weight"], self._classifier["bias"])
        return self._runtime.download(logits, lambda rows: rows.split(1))

    def device_memory_bytes(self) -> int:
        return self._runtime.memory_bytes()


def load_encoders(specs: Iterable[EncoderSpec], runtime: Runtime) -> dict[EncoderSpec, BatchModel]:
    models: dict[EncoderSpec, BatchModel] = {}
    shared: dict[EncoderSpec, tuple[PackedEncoder, Callable[[str], TokenIds]]] = {}
    for spec in sorted(specs, key=lambda spec: -spec.layers):
        key = f"{model_digest(pinned(spec))}:{runtime.dtype}"
        if spec.states is None:
            models[spec] = Encoder(key, spec, runtime)
            continue
        if (family := spec.model_copy(update={"layers": 1})) not in shared:
            with loading(spec.model):
                # The tokenizer first: reading it takes memory for a moment.
                tokenise = load_encoder_tokenizer(spec, max_tokens_of(Checkpoint.of(spec).config))
                shared[family] = PackedEncoder(spec, _plain_lora(spec), runtime), tokenise
        models[spec] = PooledStates(key, *shared[family], spec.layers)
    return models


def _plain_lora(spec: EncoderSpec) -> Lora:
    if (lora := Lora.read(spec.adapter)) is None:
        raise UserError(f"{spec.adapter} is not a plain LoRA adapter. Train the profile again.")
    return lora
