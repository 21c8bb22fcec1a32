"""Times the fitting of bands and thresholds on made-up scores: python benchmarks/fitting.py"""

import argparse
import time

import numpy as np

from calibrate.data.scores import Scores
from calibrate.fitting.goal import Goal, fit_languages

LANGUAGES = ["es", "ca", "gl", "eu", "pt", "en"]


def made_up_scores(count: int) -> Scores:
    """Like real ones: lower and less spread in long texts, and different in each language."""
    generator = np.random.default_rng(0)
    tokens = np.clip(generator.lognormal(4.4, 0.8, count), 16, 512).astype(np.int64)
    language = generator.integers(len(LANGUAGES), size=count)
    is_machine = generator.random(count) < 0.5
    centre = 1.2 + 0.02 * language - 0.05 * np.log(tokens) - 0.1 * is_machine
    score = generator.normal(centre, 0.6 / np.sqrt(tokens))
    return Scores(score, is_machine, np.array(LANGUAGES)[language], tokens, np.arange(count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=int, default=100_000)
    scores = made_up_scores(parser.parse_args().scores)
    for goal in (Goal(fpr=0.01), Goal(fpr=None)):
        started = time.perf_counter()
        languages = fit_languages(scores, goal, LANGUAGES)
        seconds = time.perf_counter() - started
        starts = [band.min_tokens for band in languages["es"]]
        print(
            f"{goal.objective}: {len(scores):,} scores in {seconds:.2f} s; es bands from {starts}"
        )


if __name__ == "__main__":
    main()
