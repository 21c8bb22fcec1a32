"""Finds a model's files, and reads single tensors and single rows from its weights."""

import json
import os
import weakref
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from torch import Tensor

from telescope.profiles.regular_files import MOST_BYTES, read_whole, regular_size
from telescope.profiles.spec import ModelSpec

WEIGHTS_FILE = "model.safetensors"

_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


def is_folder(spec: ModelSpec) -> bool:
    return Path(spec.model).is_absolute() or Path(spec.model).is_dir()


def model_file(spec: ModelSpec, name: str) -> Path:
    """Downloads it if it is on the hub."""
    if is_folder(spec):
        return Path(spec.model, name)
    return Path(hf_hub_download(spec.model, name, revision=spec.revision))


def optional_file(spec: ModelSpec, name: str) -> Path | None:
    try:
        file = model_file(spec, name)
    except EntryNotFoundError:
        return None
    if not file.exists():
        return None
    regular_size(file)
    return file


def stored_json(spec: ModelSpec, name: str) -> dict[str, Any]:
    """Empty if the model has no such file."""
    file = optional_file(spec, name)
    return dict(json.loads(read_whole(file))) if file else {}


class Checkpoint:
    """It reads, where the safetensors library maps: mapped pages stay in the process's memory."""

    def __init__(self, config: dict[str, Any], file: Path) -> None:
        self.config = config
        self._file = os.open(file, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        size = int.from_bytes(os.pread(self._file, 8, 0), "little")
        if not 0 < size < min(os.fstat(self._file).st_size, MOST_BYTES):
            raise OSError(f"{file.name} is not a safetensors file")
        self.entries: dict[str, Any] = json.loads(os.pread(self._file, size, 8))
        self._data_start = 8 + size

    def tensor(self, name: str) -> Tensor:
        entry = self.entries[name]
        tensor = torch.empty(entry["shape"], dtype=_DTYPES[entry["dtype"]])
        self._fill(tensor.view(torch.uint8).numpy(), entry["data_offsets"][0])
        return tensor

    def rows(self, name: str, ids: Tensor) -> Tensor:
        """Of a table too large to hold, of which a text needs little."""
        entry = self.entries[name]
        distinct, places = ids.unique(return_inverse=True)
        if distinct[-1] >= entry["shape"][0]:
            raise IndexError(f"{name} has no row {distinct[-1]}")
        rows = torch.empty(len(distinct), entry["shape"][1], dtype=_DTYPES[entry["dtype"]])
        for row, number in zip(rows.view(torch.uint8).numpy(), distinct.tolist(), strict=True):
            self._fill(row, entry["data_offsets"][0] + number * row.nbytes)
        return rows[places]

    def _fill(self, buffer: Any, offset: int) -> None:
        unread, offset = memoryview(buffer).cast("B"), self._data_start + offset
        while unread:  # one call reads at most 2 GB
            if not (size := os.preadv(self._file, [unread], offset)):
                raise OSError("the safetensors file is cut short")
            unread, offset = unread[size:], offset + size
