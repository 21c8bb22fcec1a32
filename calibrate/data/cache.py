"""Keeps what the models made of each text on disk, so that no model reads a text twice."""

import hashlib
import sqlite3
from pathlib import Path

import numpy as np

from telescope.errors import UserError
from telescope.models.batch_model import Floats, TokenIds


class DiskResults:
    """Holds digests and numbers, never a text. Each batch is committed, so a run can resume."""

    def __init__(self, folder: Path) -> None:
        folder = folder.expanduser()
        file = folder / "results-1.sqlite"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(file, timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS results (digest BLOB PRIMARY KEY, rows INT, data BLOB)"
            )
        except (OSError, sqlite3.Error) as error:
            raise UserError(
                f"Cannot use the cache {file} ({error}). Delete it, or set TELESCOPE_CACHE_DIR."
            ) from None

    def get(self, key: str, ids: TokenIds) -> Floats | None:
        found = self._database.execute(
            "SELECT rows, data FROM results WHERE digest = ?", [_digest(key, ids)]
        ).fetchone()
        return found and np.frombuffer(found[1], dtype="<f4").reshape(found[0], -1)

    def put(self, key: str, results: dict[TokenIds, Floats]) -> None:
        with self._database:
            self._database.executemany(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?)",
                [
                    (_digest(key, ids), len(result), result.astype("<f4").tobytes())
                    for ids, result in results.items()
                ],
            )


def _digest(key: str, ids: TokenIds) -> bytes:
    return hashlib.sha256(key.encode() + np.array(ids, dtype="<i4").tobytes()).digest()
