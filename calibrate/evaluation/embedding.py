"""Sentence embeddings for the topic map, through the cache."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel

from calibrate.cache import DiskResults
from calibrate.scores import Numbers
from telescope.binoculars import Floats
from telescope.errors import UserError
from telescope.fingerprint import model_digest
from telescope.models.loading import load_model, load_tokenizer
from telescope.models.runtime import Runtime, out_of_memory_as_memory_error
from telescope.monitor import Monitor
from telescope.settings import Settings
from telescope.spec import ModelSpec
from telescope.stages import StageRunner, TokenIds
from telescope.terminal import progress_bar

_MAX_TOKENS = 128  # what the MiniLM sentence models were trained on
_TEXTS_AT_ONCE = 256


class _MeanState:
    """The stage whose result is the mean of a text's last hidden states."""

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
    spec = ModelSpec(model=str(Path(model).resolve()) if Path(model).is_dir() else model)
    stage = _MeanState(spec, Runtime.choose(settings.device, settings.dtype))
    runner = StageRunner(settings.batch_limits, DiskResults(settings.cache_dir), Monitor())
    with progress_bar() as progress:
        starts = progress.track(range(0, len(texts), _TEXTS_AT_ONCE), description="Embedding")
        chunks = (runner.run(stage, texts[start : start + _TEXTS_AT_ONCE]) for start in starts)
        results = list(chain.from_iterable(chunks))
    known = [result for result in results if result is not None]
    if not known:
        raise UserError(f"{model} could embed none of the texts. Give another --embedding-model.")
    middle = np.mean(known, axis=0)  # for a text of one token, which no stage is given
    return np.concatenate([middle if row is None else row for row in results], dtype=np.float64)
