"""Sentence embeddings for the topic map, through the cache."""

from collections.abc import Sequence

import numpy as np

from calibrate.data.cache import DiskResults
from calibrate.data.scores import Numbers
from calibrate.data.scoring import batch_progress
from telescope.errors import UserError
from telescope.models.encoder import sentence_encoder
from telescope.models.loading import pinned
from telescope.models.runtime import Runtime
from telescope.profiles.sources import named_model
from telescope.scoring.runner import BatchRunner
from telescope.settings import Settings


def embed(texts: Sequence[str], model: str, settings: Settings) -> Numbers:
    """`model` is a hub id or a folder."""
    spec = pinned(named_model(model))
    embedder = sentence_encoder(spec, Runtime.choose(settings.device, settings.dtype))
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
