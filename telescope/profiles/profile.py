"""A profile: the one thing that calibration hands to serving."""

import os
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import tomli_w
from pydantic import ValidationError
from safetensors.numpy import load, save

from telescope.errors import UserError
from telescope.profiles.adapter import Adapter
from telescope.profiles.fingerprint import digest, files_digest, profile_digest
from telescope.profiles.regular_files import array_names, chunks_of, read_whole
from telescope.profiles.sources import model_source
from telescope.profiles.spec import ProfileSpec
from telescope.profiles.thresholds import ThresholdTable
from telescope.text.sameness import text_digest
from telescope.writing import staged, write_text

BUILT_IN = Path(__file__).parent
SPEC_FILE = "profile.toml"
THRESHOLDS_FILE = "thresholds.json"
TRAINED_FILE = "training-digests.safetensors"
CALIBRATED_FILE = "calibration-digests.safetensors"

Content = TypeVar("Content")


def built_in_names() -> list[str]:
    return sorted(file.parent.name for file in BUILT_IN.glob(f"*/{SPEC_FILE}"))


def built_in_that_gave(profile_ids: Collection[str]) -> "Profile | None":
    """The built-in profile that gave all the verdicts with these ids, if one did.

    A name is not enough: a folder, or another release's profile, may be called `default` too.
    """
    for name in {each.rpartition("@")[0] for each in profile_ids}.intersection(built_in_names()):
        profile = Profile.load(name)
        own = {profile.id(profile.thresholds, cascade) for cascade in (False, True)}
        if own.issuperset(profile_ids):
            return profile
    return None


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
        spec = _parsed(folder / SPEC_FILE, _spec_in)
        thresholds, trained, calibrated = None, frozenset[int](), {}
        if (folder / THRESHOLDS_FILE).exists():
            thresholds = _parsed(folder / THRESHOLDS_FILE, _thresholds_in)
        if (folder / TRAINED_FILE).exists():
            trained = _parsed(folder / TRAINED_FILE, lambda data: _digests_in(data)["digests"])
        if (folder / CALIBRATED_FILE).exists():
            calibrated = _parsed(folder / CALIBRATED_FILE, _digests_in)

        def absolute(key: str, path: str) -> str:
            if key == "model":
                return model_source(path, folder)
            target = Path(os.path.realpath(folder / path))
            # The hub's cache links to files with no suffix, which a fingerprint would pass over.
            return str(target if target.suffix or key == "adapter" else folder / path)

        return cls(folder.name, _map_paths(spec, absolute), thresholds, trained, folder, calibrated)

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

        The folder ends with the whole of it, or as it was. Weights arrive under a name that their
        content decides, and `profile.toml` last, so a reader never sees weights of another run.
        """
        folder = folder.resolve()
        optional = [THRESHOLDS_FILE, CALIBRATED_FILE, TRAINED_FILE]
        with staged(folder, last=SPEC_FILE, remove=optional) as staging:
            if folder != self.folder:
                copy = _stage_spec(self.spec, staging, folder)
                # They differ if an adapter's folder held other files, which were left behind.
                if thresholds and thresholds.fingerprint == self.fingerprint:
                    thresholds = thresholds.model_copy(update={"fingerprint": profile_digest(copy)})
            if thresholds:
                write_text(staging / THRESHOLDS_FILE, [thresholds.model_dump_json(indent=1), "\n"])
            if thresholds and self.calibration_digests:
                _write_digests(staging / CALIBRATED_FILE, self.calibration_digests)
            if self.training_digests:
                _write_digests(staging / TRAINED_FILE, {"digests": self.training_digests})


def _stage_spec(spec: ProfileSpec, staging: Path, folder: Path) -> ProfileSpec:
    """Writes `profile.toml`, and the weights that `folder` lacks. Returns the copy's spec."""

    @cache
    def copied(key: str, path: str) -> str:
        if key == "model":
            return path
        if key == "adapter":
            sources = sorted(Adapter.read(Path(path)).files)
            name = f"adapter-{files_digest(sources)[:12]}"
            targets = [Path(name, source.name) for source in sources]
        else:
            array_names(Path(path))
            sources = [Path(path)]
            name = f"weights-{files_digest(sources)[:12]}.safetensors"
            targets = [Path(name)]
        there = [folder / target for target in targets]
        if all(map(Path.is_file, there)) and files_digest(there) == files_digest(sources):
            return str(folder / name)
        for source, target in zip(sources, targets, strict=True):
            (staging / target).parent.mkdir(exist_ok=True)
            with (staging / target).open("wb") as file:
                file.writelines(chunks_of(source))
        return str(staging / name)

    copy = _map_paths(spec, copied)
    relative = _map_paths(copy, lambda key, path: path if key == "model" else Path(path).name)
    write_text(staging / SPEC_FILE, [tomli_w.dumps(relative.model_dump(exclude_none=True))])
    return copy


def _map_paths(spec: ProfileSpec, change: Callable[[str, str], str]) -> ProfileSpec:
    def visit(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: visit(name, item) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(key, item) for item in value]
        return change(key, value) if key in ("model", "adapter", "weights") else value

    return ProfileSpec.model_validate(visit("", spec.model_dump(exclude_none=True)))


def _spec_in(data: bytes) -> ProfileSpec:
    return ProfileSpec.model_validate(tomllib.loads(data.decode("utf-8-sig")))


def _thresholds_in(data: bytes) -> ThresholdTable:
    return ThresholdTable.model_validate_json(data.decode("utf-8-sig"))


def _digests_in(data: bytes) -> dict[str, frozenset[int]]:
    arrays = {name: each.astype(np.int64, casting="no") for name, each in load(data).items()}
    return {name: frozenset(each.tolist()) for name, each in arrays.items()}


def _write_digests(file: Path, digests: Mapping[str, frozenset[int]]) -> None:
    file.write_bytes(save({name: np.array(sorted(own), np.int64) for name, own in digests.items()}))


def _parsed(file: Path, parse: Callable[[bytes], Content]) -> Content:
    data = read_whole(file)
    try:
        return parse(data)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "content"
        advice = (
            "Upgrade Telescope" if place == "format" else "Correct it, or write the profile again"
        )
        raise UserError(f"{file} is not valid ({place}: {problem['msg']}). {advice}.") from None
    except Exception as error:
        raise UserError(f"Cannot read {file} ({error}). Correct it, or write it again.") from None
