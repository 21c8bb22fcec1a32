"""Data that lies beside the checkout. A test that needs it skips where it is absent."""

import gzip
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3] / "shared" / "data"

# As a mark, it skips before any fixture loads a model.
needs_shared = pytest.mark.skipif(not ROOT.exists(), reason="../shared/data is absent")


def shared_path(name):
    if not (ROOT / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return ROOT / name


def open_rows(language):
    with gzip.open(shared_path(f"open/{language}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
