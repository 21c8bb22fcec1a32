"""Posts as vectors that are close where their meanings are, in whatever language."""

from collections.abc import Callable, Sequence

import numpy as np

from telescope.campaigns.linkage import Vectors
from telescope.models.encoder import sentence_encoder
from telescope.models.runtime import Runtime
from telescope.monitor import Monitor
from telescope.profiles.spec import ModelSpec
from telescope.scoring.runner import BatchRunner, RecentResults, ResultStore
from telescope.settings import BatchLimits
from telescope.text.cleaning import clean

MODEL = ModelSpec(
    model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)

_WIDTH = 384
_CHARACTERS_READ = 1000  # more than the model's 128 tokens
_TEXTS_AT_ONCE = 256


def embed(
    texts: Sequence[str],
    device: str = "auto",
    advance: Callable[[int], None] = lambda texts: None,
    store: ResultStore | None = None,
) -> Vectors:
    """A vector of length 1 for each text, in 16 bits. The first call downloads the model."""
    model = sentence_encoder(MODEL, Runtime.choose(device, "auto"))
    runner = BatchRunner(BatchLimits.of(), store or RecentResults(0), Monitor())
    vectors = np.zeros((len(texts), _WIDTH), np.float16)
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        chunk = texts[start : start + _TEXTS_AT_ONCE]
        cleaned = [clean(text, "standard-2", _CHARACTERS_READ).text for text in chunk]
        for place, state in enumerate(runner.run(model, cleaned), start):
            if state is None:
                raise MemoryError
            vectors[place] = state[0] / np.linalg.norm(state)
        advance(len(chunk))
    return vectors
