"""Accuracy on outside sources, each of which weighs the same.

A row has its `score`, its `tokens`, and whether it was `flagged`.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from recipes.open_data import Row

_LENGTH_BANDS = (32, 64)  # tokens
_REWRITES = ("rewrite", "humanise")
_OWN_ROW_TEXTS = 200  # a smaller human source is pooled with the others of its language


@dataclass(frozen=True)
class Found:
    texts: int
    auroc: float
    recall: float


def grouped(rows: Iterable[Row], key: Callable[[Row], object]) -> dict:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(sorted(groups.items()))


def _stratum(row: Row) -> tuple[str, int]:
    return row["language"], bisect(_LENGTH_BANDS, row["tokens"])


def generated_sources(rows: Sequence[Row], rewrites: bool = False) -> dict[str, Found]:
    """Each text is ranked among the human ones of its language and length.

    A text with no score counts as missed, and is left out of the AUROC.
    """
    humans = [row for row in rows if row["label"] == "human" and row["score"] is not None]
    sizes = Counter((row["source"], row["language"]) for row in humans)
    strata = {
        stratum: np.array([[row["score"], 1 / sizes[row["source"], stratum[0]]] for row in own]).T
        for stratum, own in grouped(humans, _stratum).items()
    }

    def share_above(row: Row) -> float:
        scores, weights = strata[_stratum(row)]
        return float(np.average((np.sign(scores - row["score"]) + 1) / 2, weights=weights))

    wanted = (r for r in rows if r["label"] == "machine" and (r["task"] in _REWRITES) == rewrites)
    return {
        source: Found(
            len(own),
            fmean(share_above(r) for r in own if r["score"] is not None and _stratum(r) in strata),
            fmean(row["flagged"] for row in own),
        )
        for source, own in grouped(wanted, lambda row: row["source"]).items()
    }


def false_positives(rows: Sequence[Row], sizes: Counter[str]) -> dict[str, tuple[int, float]]:
    """The texts and the rate of each human source. `sizes` are the sources' whole sizes."""

    def name(row: Row) -> str:
        is_large = sizes[row["source"]] >= _OWN_ROW_TEXTS
        return row["source"] if is_large else f"small sources in {row['language']}"

    sources = grouped((row for row in rows if row["label"] == "human"), name)
    return {each: (len(own), fmean(row["flagged"] for row in own)) for each, own in sources.items()}


def mean_of(sources: dict[str, Found]) -> Found:
    found = sources.values()
    return Found(
        sum(each.texts for each in found),
        fmean(each.auroc for each in found),
        fmean(each.recall for each in found),
    )
