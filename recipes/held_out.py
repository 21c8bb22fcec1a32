"""The texts that accuracy is measured on. No built-in profile was trained or calibrated on them."""

import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from recipes.open_data import Row, cropped, read_corpus, take
from recipes.sources import LEFT_OUT

POST_CHARACTERS = 320
GENERATED_TEXTS = 64  # of each outside source, language and task


def read_research(data: Path, language: str, part: str) -> list[Row]:
    file = data / "research" / f"{language}-{part}.tsv.gz"
    with gzip.open(file, "rt", encoding="utf-8", newline="") as lines:
        return [
            {
                "id": f"{language}-{row['id']}",
                "text": row["text"],
                "label": "human" if row["label"] == "human" else "machine",
                "language": language,
            }
            for row in csv.DictReader(lines, delimiter="\t")
        ]


def outside_sample(data: Path, sources: Collection[str], human_texts: int) -> list[Row]:
    """At most `human_texts` of each source, in all its languages."""
    cells = defaultdict(list)
    for row in read_corpus(data / "unseen"):
        if row["source"] in sources:
            kind = () if row["label"] == "human" else (row["language"], row["task"])
            cells[row["source"], kind].append(cropped(row, POST_CHARACTERS))
    return [
        row
        for (_, kind), rows in sorted(cells.items())
        for row in take(rows, GENERATED_TEXTS if kind else human_texts, lambda row: row["language"])
    ]


def left_out_sample(data: Path) -> list[Row]:
    """Of the open sources that only the trial profile has not read."""
    cells = defaultdict(list)
    for row in read_corpus(data / "open"):
        if row["source"] in LEFT_OUT:
            cells[row["source"], row["language"], row["label"]].append(row)
    return [
        cropped(row, POST_CHARACTERS)
        for (_, _, label), rows in sorted(cells.items())
        for row in rows[: 80 if label == "human" else 50]
    ]


def continuations(data: Path, part: str) -> list[Row]:
    """Texts that base models continued, and as many human ones."""
    return [
        cropped(row, POST_CHARACTERS) | {"source": "autextification", "task": "continue"}
        for language in ("es", "en")
        for row in take(read_research(data, language, part), 300, lambda row: row["label"])
    ]


def real_posts(data: Path, count: int) -> list[Row]:
    """People's posts in Catalan, Galician and Basque."""
    with gzip.open(data / "research" / "human-posts.jsonl.gz", "rt", encoding="utf-8") as lines:
        posts = [cropped(json.loads(line), POST_CHARACTERS) for line in lines]
    return take(posts, count, lambda row: row["language"])
