"""An encoder, cut to its lowest layers, as a model that gives each text its pooled states."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

import torch
from tokenizers import Tokenizer
from torch import Tensor

from telescope.models.any_encoder import AnyEncoder
from telescope.models.batch import TokenBatch
from telescope.models.batch_model import Results, TokenIds
from telescope.models.loading import loading, pinned
from telescope.models.lora import Lora
from telescope.models.packed_encoder import PackedEncoder, packable_checkpoint
from telescope.models.runtime import Runtime, attention_kernels, out_of_memory_as_memory_error
from telescope.models.tokenizer import check_tokenizer_fits, load_tokenizer
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.spec import EncoderSpec, ModelSpec, base_of

LAST_MEAN = -2  # among a text's pooled states

_SENTENCE_TOKENS = 128  # what the MiniLM sentence models were trained on
_MOST_CHARACTERS = 256  # for each token that is read, so that a huge text is cut beforehand


class Layers(Protocol):
    depth: int
    max_tokens: int
    vocabulary: int
    pads: bool

    def states(self, batch: TokenBatch, depth: int) -> Iterator[Tensor]:
        """After each of the lowest layers: [tokens, width], in float32."""


@dataclass
class Encoder:
    """Gives a text [depth + 1, width]: each layer's mean state, then the last one's deviation."""

    key: str
    tokenizer: Tokenizer
    layers: Layers
    depth: int
    runtime: Runtime
    pads: bool
    rows: slice | None = None  # of that result, if not all are wanted

    def tokenise(self, text: str) -> TokenIds:
        return tuple(self.tokenizer.encode(text[: _MOST_CHARACTERS * self.layers.max_tokens]).ids)

    @torch.no_grad()
    @attention_kernels()
    @out_of_memory_as_memory_error()
    def run(self, batch: Sequence[TokenIds]) -> Results:
        tokens = TokenBatch.of(batch, self.runtime.device)
        counts = tokens.mask.sum(1, keepdim=True)
        text_of = tokens.slots // tokens.padded.shape[1]

        def mean(values: Tensor) -> Tensor:
            sums = values.new_zeros(len(batch), values.shape[1]).index_add_(0, text_of, values)
            return sums / counts

        rows = []
        for states in self.layers.states(tokens, self.depth):
            rows.append(mean(states))
        rows.append(mean((states - rows[-1][text_of]).square_()).sqrt_())
        return self.runtime.download(torch.stack(rows[self.rows or slice(None)], 1), torch.unbind)

    def device_memory_bytes(self) -> int:
        return self.runtime.memory_bytes()


def load_encoders(specs: Iterable[EncoderSpec], runtime: Runtime) -> dict[EncoderSpec, Encoder]:
    """Those that differ only in depth share their layers, and those of one model its tokenizer."""
    tokenizer_of = cache(load_tokenizer)
    deepest: dict[ModelSpec, Encoder] = {}
    encoders = {}
    for spec in sorted(specs, key=lambda spec: -spec.layers):
        exact = pinned(spec).model_copy(update={"states": spec.states or "float"})
        key = f"{model_digest(exact)}:{runtime.dtype}"
        if (family := exact.model_copy(update={"layers": 1})) not in deepest:
            tokenizer = tokenizer_of(base_of(spec))
            deepest[family] = _load(
                key, spec, tokenizer, runtime, spec.layers, spec.states == "int8"
            )
        depth = min(spec.layers, deepest[family].depth)
        encoders[spec] = replace(deepest[family], key=key, depth=depth)
    return encoders


def sentence_encoder(spec: ModelSpec, runtime: Runtime) -> Encoder:
    """A text's result is [1, width]: the mean of its last states, after all the layers."""
    key = f"sentence:{model_digest(pinned(spec))}:{runtime.dtype}"
    encoder = _load(key, spec, load_tokenizer(spec), runtime)
    encoder.tokenizer.enable_truncation(min(_SENTENCE_TOKENS, encoder.layers.max_tokens))
    return replace(encoder, rows=slice(LAST_MEAN, LAST_MEAN + 1))


def _load(
    key: str,
    spec: ModelSpec,
    tokenizer: Tokenizer,
    runtime: Runtime,
    depth: int | None = None,
    int8: bool = False,
) -> Encoder:
    lora = Lora.read(spec.adapter)
    layers: Layers
    with loading(spec.model):
        if checkpoint := packable_checkpoint(spec):
            layers = PackedEncoder(checkpoint, lora, depth, runtime, int8)
        else:
            layers = AnyEncoder(spec, lora, depth, runtime)
    check_tokenizer_fits(spec, tokenizer, layers.vocabulary)
    tokenizer.enable_truncation(layers.max_tokens)
    return Encoder(key, tokenizer, layers, layers.depth, runtime, layers.pads)
