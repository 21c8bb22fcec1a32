"""Embeddings whose subjects are known."""

import numpy as np

WIDTH = 384


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def subject(chance):
    return unit(chance.standard_normal(WIDTH, np.float32))


def around(centre, count, cosine, chance):
    """Vectors whose pairs have about that cosine."""
    noise = unit(chance.standard_normal((count, WIDTH), np.float32))
    return unit(cosine**0.5 * centre + (1 - cosine) ** 0.5 * noise)
