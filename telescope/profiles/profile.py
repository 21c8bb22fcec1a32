"""A profile: the one thing that calibration hands to serving."""

import os
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from pydantic import ValidationError
from safetensors.numpy import load_file, save_file

from telescope.errors import UserError
from telescope.profiles.fingerprint import content_digest, digest, profile_digest
from telescope.profiles.sources import model_source
from telescope.profiles.spec import ProfileSpec
from telescope.profiles.thresholds import ThresholdTable
from telescope.text.sameness import text_digest

BUILT_IN = Path(__file__).parent
SPEC_FILE = "profile.toml"
THRESHOLDS_FILE = "thresholds.json"
TRAINED_FILE = "training-digests.safetensors"
CALIBRATED_FILE = "calibration-digests.safetensors"


def built_in_names() -> list[str]:
    return sorted(file.parent.name for file in BUILT_IN.glob(f"*/{SPEC_FILE}"))


@dataclass(frozen=True)
class Profile:
    """Every path in `spec` is absolute. `thresholds` may be stale: the detector checks."""

    name: str
    spec: ProfileSpec
    thresholds: ThresholdTable | None = None
    training_digests: frozenset[int] = frozenset()
    folder: Path | None = None
    # By language: the texts that set its thresholds.
    calibration_digests: Mapping[str, frozenset[int]] = field(default_factory=dict)

    @classmethod
    def load(cls, name_or_folder: str | os.PathLike[str]) -> "Profile":
        """A built-in name wins over a folder of that name: write `./default` for the folder."""
        built_in = name_or_folder in built_in_names()
        folder = (BUILT_IN if built_in else Path()) / Path(name_or_folder).expanduser()
        folder = folder.resolve()
        if not (folder / SPEC_FILE).is_file():
            raise UserError(
                f"There is no profile {os.fspath(name_or_folder)!r}. Give a folder that holds"
                f" {SPEC_FILE}, or one of: {', '.join(built_in_names())}."
            )
        with _reading(folder / SPEC_FILE) as file:
            spec = ProfileSpec.model_validate(tomllib.loads(file.read_text("utf-8-sig")))
        thresholds, trained = None, []
        if (folder / THRESHOLDS_FILE).exists():
            with _reading(folder / THRESHOLDS_FILE) as file:
                thresholds = ThresholdTable.model_validate_json(file.read_text("utf-8-sig"))
        if (folder / TRAINED_FILE).exists():
            with _reading(folder / TRAINED_FILE) as file:
                trained = load_file(file)["digests"].tolist()
        calibrated = {}
        if (folder / CALIBRATED_FILE).exists():
            with _reading(folder / CALIBRATED_FILE) as file:
                calibrated = {key: frozenset(own.tolist()) for key, own in load_file(file).items()}

        def absolute(key: str, path: str) -> str:
            return model_source(path, folder) if key == "model" else str((folder / path).resolve())

        spec = _map_paths(spec, absolute)
        return cls(folder.name, spec, thresholds, frozenset(trained), folder, calibrated)

    @cached_property
    def fingerprint(self) -> str:
        return profile_digest(self.spec)

    def id(self, thresholds: ThresholdTable | None, cascade: bool) -> str:
        """What its verdicts give as `profile`. It changes with whatever could change a label."""
        cuts = {
            language: [(band.min_tokens, band.threshold) for band in bands]
            for language, bands in (thresholds.languages if thresholds else {}).items()
        }
        rules = [self.fingerprint, self.spec.identifier, self.spec.min_tokens, cuts]
        if thresholds and cascade:
            rules.append(thresholds.cascade_margins)
        return f"{self.name}@{digest(rules)[:8]}"

    def trained_on(self, text: str) -> bool:
        return text_digest(text) in self.training_digests

    def save(self, folder: Path, thresholds: ThresholdTable | None = None) -> None:
        """Write the profile, with `thresholds` or none, and copies of its adapters and weights.

        Each file arrives by a rename, weights under a name that their content decides, and
        `profile.toml` last. So a reader never sees part of a file, or weights of another run.
        """
        folder = folder.resolve()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
                if thresholds:
                    table = thresholds.model_dump_json(indent=1) + "\n"
                    Path(staging, THRESHOLDS_FILE).write_text(table, "utf-8")
                if thresholds and self.calibration_digests:
                    arrays = {
                        language: np.array(sorted(own), dtype=np.int64)
                        for language, own in self.calibration_digests.items()
                    }
                    save_file(arrays, Path(staging, CALIBRATED_FILE))
                if folder != self.folder:
                    self._stage(Path(staging), folder)
                for entry in sorted(Path(staging).iterdir(), key=lambda e: e.name == SPEC_FILE):
                    entry.replace(folder / entry.name)
            if not thresholds:
                (folder / THRESHOLDS_FILE).unlink(missing_ok=True)
            if not (thresholds and self.calibration_digests):
                (folder / CALIBRATED_FILE).unlink(missing_ok=True)
            if not self.training_digests:
                (folder / TRAINED_FILE).unlink(missing_ok=True)
        except OSError as error:
            raise UserError(
                f"Cannot write the profile to {folder}: {error.strerror}. Choose another --out."
            ) from None

    def _stage(self, staging: Path, folder: Path) -> None:
        def copied(key: str, path: str) -> str:
            if key == "model":
                return path
            source = Path(path)
            name = f"{key}-{content_digest(source)[:12]}{'' if source.is_dir() else source.suffix}"
            if not (folder / name).exists() and not (staging / name).exists():
                (shutil.copytree if source.is_dir() else shutil.copyfile)(source, staging / name)
            return name

        spec = _map_paths(self.spec, copied).model_dump(exclude_none=True)
        (staging / SPEC_FILE).write_text(tomli_w.dumps(spec), "utf-8")
        if self.training_digests:
            digests = np.array(sorted(self.training_digests), dtype=np.int64)
            save_file({"digests": digests}, staging / TRAINED_FILE)


def _map_paths(spec: ProfileSpec, change: Callable[[str, str], str]) -> ProfileSpec:
    def visit(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: visit(name, item) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(key, item) for item in value]
        return change(key, value) if key in ("model", "adapter", "weights") else value

    return ProfileSpec.model_validate(visit("", spec.model_dump(exclude_none=True)))


@contextmanager
def _reading(file: Path) -> Iterator[Path]:
    try:
        yield file
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "content"
        advice = (
            "Upgrade Telescope" if place == "format" else "Correct it, or write the profile again"
        )
        raise UserError(f"{file} is not valid ({place}: {problem['msg']}). {advice}.") from None
    except Exception as error:
        raise UserError(f"Cannot read {file} ({error}). Correct it, or write it again.") from None
