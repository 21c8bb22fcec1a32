"""Digests of what decides a score. Stored tables hold them, so they must never change."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from telescope.profiles.regular_files import chunks_of, regular_size
from telescope.profiles.spec import (
    EncoderSpec,
    ModelSpec,
    PairSpec,
    ProfileSpec,
    ScorerSpec,
    format_1_scorer,
)

MODEL_FILE_SUFFIXES = (".safetensors", ".json", ".model", ".txt")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of a model's or adapter's folder: the same wherever it is moved."""
    if not path.is_dir():
        regular_size(path)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return files_digest([file for file in files if file.suffix in MODEL_FILE_SUFFIXES])


def files_digest(files: list[Path]) -> str:
    return digest(
        [_file_digest(each, regular_size(each), each.stat().st_mtime_ns) for each in files]
    )


@lru_cache(maxsize=256)
def _file_digest(file: Path, _size: int, _modified_ns: int) -> str:
    hashed = hashlib.sha256()
    for chunk in chunks_of(file):
        hashed.update(chunk)
    return hashed.hexdigest()


def model_digest(spec: ModelSpec) -> str:
    """`spec` has absolute paths, as in a loaded profile."""
    is_folder = Path(spec.model).is_absolute()
    return digest(
        [
            content_digest(Path(spec.model)) if is_folder else [spec.model, spec.revision],
            spec.adapter and content_digest(Path(spec.adapter)),
            spec.layers if isinstance(spec, EncoderSpec) else None,
            *([spec.states] if isinstance(spec, EncoderSpec) and spec.states else []),
        ]
    )


def pair_digest(pair: PairSpec) -> str:
    products = [pair.products] if pair.products else []
    return digest([model_digest(pair.observer), model_digest(pair.performer), *products])


def profile_digest(spec: ProfileSpec) -> str:
    scorers = {
        language: _scorer_digests(scorer)
        for scorer in spec.scorers
        for language in scorer.languages
    }
    return digest([scorers, spec.cleaning, spec.max_tokens, spec.max_windows])


def _scorer_digests(scorer: ScorerSpec) -> Any:
    """One that format 1 could hold keeps the digest that it had there."""
    head = scorer.head and content_digest(Path(scorer.head))
    if bool(scorer.encoder) == bool(head) and not (scorer.encoder and scorer.encoder.states):
        in_format_1 = format_1_scorer(scorer.pairs, scorer.encoder, scorer.head)
        if in_format_1 == {"parts": scorer.parts, "combiner": scorer.combiner}:
            encoder = scorer.encoder and model_digest(scorer.encoder)
            return [[pair_digest(pair) for pair in scorer.pairs], encoder, head]
    parts = {
        name: [
            part.kind,
            part.version,
            part.pair and pair_digest(part.pair),
            part.encoder and model_digest(part.encoder),
            part.weights and content_digest(Path(part.weights)),
        ]
        for name, part in scorer.named_parts.items()
    }
    return {"parts": parts, "combiner": [scorer.combiner.kind, scorer.combiner.version, head]}
