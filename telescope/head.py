"""A linear head that fuses a pair's token statistics, an encoder and character n-grams."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from telescope.binoculars import Floats, TokenStatistics, binoculars
from telescope.errors import UserError
from telescope.ngrams import Ngrams

STATISTICS = "statistics"


def pair_features(statistics: TokenStatistics) -> Floats:
    """A stored head has one weight for each of these, in this order."""
    performer, observer = statistics.performer_surprise[:-1], statistics.observer_surprise[:-1]
    preference = performer - observer  # above zero where the observer's kind of text is likelier
    root_length = math.sqrt(len(performer))
    return np.array(
        [
            binoculars(statistics),
            preference.mean(),
            preference.mean() * root_length,
            np.tanh(preference).mean() * root_length,  # no single token can outvote the rest
            (performer - statistics.performer_entropy[:-1]).mean(),
            (observer - statistics.observer_entropy[:-1]).mean(),
            (statistics.performer_entropy - statistics.observer_entropy).mean(),
            (statistics.cross_entropy - statistics.observer_entropy).mean(),
            observer.mean(),
            observer.std(),
        ],
        dtype=np.float32,
    )


@dataclass(frozen=True)
class Head:
    """Its score is the sum of its parts: roughly the log-odds that a window is human."""

    statistics: dict[str, Floats]  # by language: a weight for each feature, then a bias
    encoder: Floats  # a weight, then a bias
    ngrams: Ngrams | None
    tail_scale: float  # at which the lowest human scores fall off, exponentially

    def cheap_parts(self, text: str, encoder_logit: float) -> dict[str, float]:
        """The parts that need no causal model."""
        parts = {"encoder": float(self.encoder[0]) * encoder_logit + float(self.encoder[1])}
        return parts | ({"ngrams": self.ngrams.logit(text)} if self.ngrams else {})

    def statistics_part(self, language: str, statistics: TokenStatistics) -> float:
        weights = self.statistics[language].astype(np.float64)
        return float(pair_features(statistics) @ weights[:-1] + weights[-1])

    def save(self, file: Path) -> None:
        tensors = {f"{STATISTICS}.{name}": weights for name, weights in self.statistics.items()}
        tensors |= {"encoder": self.encoder, "tail_scale": np.array([self.tail_scale], np.float32)}
        if self.ngrams:
            tensors |= {"ngrams.rarity": self.ngrams.rarity, "ngrams.weights": self.ngrams.weights}
        save_file({name: value.astype(np.float32) for name, value in tensors.items()}, file)

    @classmethod
    def load(cls, file: str, languages: list[str]) -> "Head":
        try:
            stored = load_file(file)
            ngrams = None
            if "ngrams.weights" in stored:
                ngrams = Ngrams(stored["ngrams.rarity"], stored["ngrams.weights"])
            statistics = {name: stored[f"{STATISTICS}.{name}"] for name in languages}
            return cls(statistics, stored["encoder"], ngrams, stored["tail_scale"].item())
        except (OSError, SafetensorError, KeyError) as error:
            raise UserError(
                f"{file} is not a head for this profile ({error}). Train again."
            ) from None
