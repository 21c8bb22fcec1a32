"""Data that lies beside the checkout. A test that needs it skips where it is absent."""

import gzip
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3] / "shared" / "data"


def shared_path(name):
    if not (ROOT / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return ROOT / name


def open_rows(language):
    with gzip.open(shared_path(f"open/{language}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
