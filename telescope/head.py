"""A linear head that fuses a pair's token statistics with an encoder's opinion."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from telescope.binoculars import Floats, TokenStatistics, binoculars
from telescope.errors import UserError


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
    """Its score is the sum of its parts: log-odds that a window is human, up to a constant."""

    centres: dict[str, Floats]  # by language: the mean features
    weights: Floats
    encoder_weight: float
    # Human scores fall off exponentially, at this scale. So adding it times log(k) to the lowest
    # of k windows leaves each window a k-th of the false positive rate.
    tail_scale: float

    def parts(self, language: str, features: Floats, encoder_logit: float) -> dict[str, float]:
        return {
            "statistics": float((features - self.centres[language]) @ self.weights),
            "encoder": self.encoder_weight * encoder_logit,
        }

    def window_penalty(self, windows: int) -> float:
        return self.tail_scale * math.log(windows)

    def save(self, file: Path) -> None:
        scalars = {"encoder_weight": self.encoder_weight, "tail_scale": self.tail_scale}
        tensors = {f"centre.{language}": centre for language, centre in self.centres.items()}
        save_file(tensors | {"weights": self.weights}, file, {"scalars": json.dumps(scalars)})

    @classmethod
    def load(cls, file: str, languages: list[str]) -> "Head":
        try:
            with safe_open(file, "numpy") as stored:
                return cls(
                    {language: stored.get_tensor(f"centre.{language}") for language in languages},
                    stored.get_tensor("weights"),
                    **json.loads(stored.metadata()["scalars"]),
                )
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise UserError(f"{file} is not a head for this profile ({error}). Train again.") from None
