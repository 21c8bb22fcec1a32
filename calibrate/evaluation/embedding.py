"""Sentence embeddings for the topic map, through the cache."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from calibrate.data.cache import DiskResults
from calibrate.data.scores import Numbers
from calibrate.data.scoring import batch_progress
from telescope.errors import UserError
from telescope.models.batch_model import Floats, TokenIds
from telescope.models.loading import load_model, load_tokenizer, pinned
from telescope.models.runtime import Runtime, out_of_memory_as_memory_error
from telescope.profiles.fingerprint import model_digest
from telescope.profiles.sources import named_model
from telescope.profiles.spec import ModelSpec
from telescope.scoring.runner import BatchRunner
from telescope.settings import Settings

_MAX_TOKENS = 128  # what the MiniLM sentence models were trained on


class _MeanState:
    """The model whose result is the mean of a text's last hidden states."""

    pads = True

    def __init__(self, spec: ModelSpec, runtime: Runtime) -> None:
        self.key = f"embedding:{model_digest(spec)}"
        self._runtime = runtime
        self._tokenizer = load_tokenizer(spec)
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._model = load_model(AutoModel, spec, dtype=runtime.dtype).to(runtime.device)

    def tokenise(self, text: str) -> TokenIds:
        return tuple(self._tokenizer.encode(text[: 32 * _MAX_TOKENS]).ids)

    def run(self, batch: Sequence[TokenIds]) -> list[Floats]:
        with torch.inference_mode(), out_of_memory_as_memory_error():
            padded = pad_sequence([torch.tensor(ids) for ids in batch], True, padding_value=-1)
            padded = padded.to(self._runtime.device)
            states = self._model(padded.clamp(min=0), attention_mask=padded >= 0).last_hidden_state
            return [
                state[: len(ids)].float().mean(dim=0, keepdim=True).cpu().numpy()
                for state, ids in zip(states, batch, strict=True)
            ]

    def device_memory_bytes(self) -> int:
        return self._runtime.memory_bytes()


def embed(texts: Sequence[str], model: str, settings: Settings) -> Numbers:
    """`model` is a hub id or a folder."""
    spec = pinned(named_model(model))
    embedder = _MeanState(spec, Runtime.choose(settings.device, settings.dtype))
    with batch_progress(
        "Embedding", sum(len(embedder.tokenise(text)) for text in texts)
    ) as monitor:
        runner = BatchRunner(settings.batch_limits, DiskResults(settings.cache_dir), monitor)
        results = runner.run(embedder, texts)
    known = [result for result in results if result is not None]
    if not known:
        raise UserError(f"{model} could embed none of the texts. Give another --embedding-model.")
    middle = np.mean(known, axis=0)  # for a text of one token, which no model is given
    return np.concatenate([middle if row is None else row for row in results], dtype=np.float64)
