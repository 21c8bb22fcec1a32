"""Digests of what decides a score. Stored tables hold them, so their recipe must never change."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from telescope.errors import UserError
from telescope.spec import EncoderSpec, ModelSpec, PairSpec, ProfileSpec

MODEL_FILE_SUFFIXES = (".safetensors", ".json", ".model", ".txt")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of a model's or adapter's folder: the same wherever it is moved."""
    if not path.exists():
        raise UserError(f"{path} is missing, and the profile needs it. Restore it, or train again.")
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return digest(
        [
            _file_digest(file, file.stat().st_size, file.stat().st_mtime_ns)
            for file in files
            if file.suffix in MODEL_FILE_SUFFIXES
        ]
    )


@lru_cache(maxsize=256)
def _file_digest(file: Path, _size: int, _modified_ns: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def model_digest(spec: ModelSpec) -> str:
    """`spec` has absolute paths, as in a loaded profile."""
    is_folder = Path(spec.model).is_absolute()
    return digest(
        [
            content_digest(Path(spec.model)) if is_folder else [spec.model, spec.revision],
            spec.adapter and content_digest(Path(spec.adapter)),
            spec.layers if isinstance(spec, EncoderSpec) else None,
        ]
    )


def pair_digest(pair: PairSpec) -> str:
    return digest([model_digest(pair.observer), model_digest(pair.performer)])


def profile_digest(spec: ProfileSpec) -> str:
    scorers = {
        language: [
            [pair_digest(pair) for pair in scorer.pairs],
            scorer.encoder and model_digest(scorer.encoder),
            scorer.head and content_digest(Path(scorer.head)),
        ]
        for scorer in spec.scorers
        for language in scorer.languages
    }
    return digest([scorers, spec.cleaning, spec.max_tokens, spec.max_windows])


def text_digest(text: str) -> int:
    """Recognises a text again, whatever its spacing and case, without keeping it."""
    folded = " ".join(text.casefold().split()).encode(errors="replace")
    return int.from_bytes(hashlib.sha256(folded).digest()[:8], "big", signed=True)
