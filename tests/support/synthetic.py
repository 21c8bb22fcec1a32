"""Made-up texts, scores and verdicts whose right answers are known."""

import json
import random

import numpy as np

from calibrate.data.scores import Scores
from telescope.verdict import Verdict
from tests.support.tiny_models import data_rows, sample_texts


def scores_of(score, is_machine, tokens=100, language="es", group=None):
    count = len(score)
    return Scores(
        score=np.array(score, float),
        is_machine=np.broadcast_to(np.array(is_machine, bool), count),
        language=np.broadcast_to(np.array(language), count),
        tokens=np.broadcast_to(np.array(tokens), count),
        group=np.arange(count) if group is None else np.array(group),
    )


def text_rows(count, language="en", seed=0):
    """Jumbled words of that language, human and machine in turn."""
    texts = [row["text"] for row in data_rows("golden.jsonl") if row["language"] == language]
    chance, words = random.Random(seed), " ".join(texts or sample_texts()).split()
    words = [word for word in words if word.isalpha() and word.isascii()]
    return [
        {
            "id": f"{language}{number}",
            "text": " ".join(chance.choices(words, k=chance.randint(18, 40))),
            "label": ("human", "machine")[number % 2],
            "language": language,
        }
        for number in range(count)
    ]


def verdict_row(name, score, truth=None, **others):
    """Flagged below 0.5, and undecided with no score."""
    outcome = {"label": "undecided", "reason": "too_short"}
    if score is not None:
        label = "machine" if score < 0.5 else "human"
        outcome = {"label": label, "score": score, "binoculars": score, "threshold": 0.5}
    fields = {"label": truth} if truth else {}
    usual = {"id": str(name), "profile": "p@1", "language": "es", "tokens": 50}
    fields |= others.pop("fields", {})
    return Verdict(**(usual | outcome | others), fields=fields).model_dump(mode="json")


def write_rows(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return file


def read_rows(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]
