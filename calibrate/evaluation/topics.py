"""Groups texts by topic: sentence embeddings, UMAP, then K-Means."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from umap.umap_ import UMAP

from calibrate.data.scores import Integers, Numbers

_WORDS_IN_NAME = 3


@dataclass(frozen=True)
class TopicMap:
    """Each text's place on the map, and the name of its cluster."""

    points: Numbers
    clusters: list[str]


def topic_map(texts: Sequence[str], embeddings: Numbers, count: int, seed: int) -> TopicMap:
    neighbours = min(15, len(texts) - 1)
    reducer = UMAP(
        neighbours, metric="cosine", random_state=seed, n_jobs=1, compatibility_layout=True
    )
    points = reducer.fit_transform(embeddings)
    cluster_of = KMeans(count, n_init=10, random_state=seed).fit_predict(points)
    names = _names(texts, cluster_of, count)
    return TopicMap(points, [names[cluster] for cluster in cluster_of])


def _names(texts: Sequence[str], cluster_of: Integers, count: int) -> list[str]:
    """A number, and the words that are commoner in the cluster than outside it."""
    counter = CountVectorizer(binary=True, token_pattern=r"\b[^\W\d_]{5,20}\b", max_features=20_000)
    try:
        has_word = counter.fit_transform(texts)
    except ValueError:  # no text has a word
        return [str(cluster + 1) for cluster in range(count)]
    words, overall = counter.get_feature_names_out(), np.asarray(has_word.mean(axis=0)).ravel()
    names = []
    for cluster in range(count):
        inside = np.asarray(has_word[cluster_of == cluster].mean(axis=0)).ravel()
        typical = np.argsort(-inside * (inside / overall - 1), kind="stable")[:_WORDS_IN_NAME]
        names.append(f"{cluster + 1}: {', '.join(words[typical])}")
    return names
