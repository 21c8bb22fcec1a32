"""The texts that accuracy is measured on. No built-in profile was trained or calibrated on them."""

import csv
import gzip
import json
from collections import defaultdict
from pathlib import Path

from recipes.default import QUOTAS
from recipes.open_data import LANGUAGES, Row, cropped, part_of, read_corpus, take

POST_CHARACTERS = 500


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


def held_out_sets(data: Path) -> dict[str, list[Row]]:
    corpus = read_corpus(data / "open")
    unseen = [row for row in corpus if row["source"] in QUOTAS and part_of(row) == "test"]
    humans = _of_each_language([row for row in unseen if row["label"] == "human"], 200)
    written = [row for row in unseen if row["source"] == "written"]
    others = [row for row in unseen if row["label"] == "machine" and row["source"] != "written"]
    reviews = [row for row in corpus if row["source"] == "maide_up"]
    with gzip.open(data / "research" / "human-posts.jsonl.gz", "rt", encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    sets = {
        "written": humans + written,
        "other-known": humans + take(others, 360, lambda row: (row["source"], row["language"])),
        "maide-up": take(reviews, 800, lambda row: (row["language"], row["label"])),
        "autextification": [
            row
            for language in ("es", "en")
            for row in take(read_research(data, language, "test"), 300, lambda row: row["label"])
        ],
        "human-posts": posts,
    }
    short = {name: [cropped(row, POST_CHARACTERS) for row in rows] for name, rows in sets.items()}
    return short | {"long": _long_texts(unseen)}


def _of_each_language(rows: list[Row], count: int) -> list[Row]:
    by_language = ([row for row in rows if row["language"] == name] for name in LANGUAGES)
    return [row for own in by_language for row in take(own, count, lambda row: row["source"])]


def _long_texts(rows: list[Row]) -> list[Row]:
    """Human articles, and generated texts both alone and after one of those articles."""
    articles = _of_each_language(_documents(rows), 15)
    generated = [row for row in rows if row["label"] == "machine" and len(row["text"]) > 1000]
    texts = [row | {"task": "article"} for row in articles]
    for at, row in enumerate(take(generated, 60, lambda row: (row["source"], row["language"]))):
        openings = [each["text"] for each in articles if each["language"] == row["language"]]
        body = cropped(row, 2000)
        joined = f"{openings[at % len(openings)]} {body['text']}"
        texts.append(body | {"task": "alone"})
        texts.append(body | {"id": f"{row['id']}+", "text": joined, "task": "after an article"})
    return texts


def _documents(rows: list[Row]) -> list[Row]:
    """News and Wikipedia articles of several windows, joined from their paragraphs."""
    paragraphs = defaultdict(list)
    for row in rows:
        if row["source"] in ("ntrex", "xquad"):
            paragraphs[row["language"], row["group"]].append(row)
    joined = [
        own[0] | {"text": " ".join(row["text"] for row in own)} for own in paragraphs.values()
    ]
    return [cropped(row, 2000) for row in joined if len(row["text"]) > 1200]
