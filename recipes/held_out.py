"""The texts that accuracy is measured on. No built-in profile was trained or calibrated on them."""

import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from recipes.open_data import Row, cropped, part_of, read_corpus, take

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


def open_test_part(data: Path) -> list[Row]:
    return [row for row in read_corpus(data / "open") if part_of(row) == "test"]


def long_texts(rows: list[Row], count: int) -> list[tuple[Row, Row]]:
    """Generated texts of over 1,000 characters, each alone and after a human article."""
    articles = defaultdict(list)
    for row in rows:
        if row["label"] == "human" and row["domain"] in ("news", "wiki") and len(row["text"]) > 600:
            articles[row["language"]].append(cropped(row, 800)["text"])
    generated = [
        cropped(row, 1100)
        for row in rows
        if row["label"] == "machine" and row["task"] == "generate" and len(row["text"]) > 1000
        if articles[row["language"]]
    ]
    return [
        (row, row | {"text": f"{articles[row['language']].pop()} {row['text']}"})
        for row in take(generated, count, lambda row: (row["source"], row["language"]))
    ]
