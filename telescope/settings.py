"""The `TELESCOPE_*` settings that every command shares, and the check for misspelt ones."""

import os
import re
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from pydantic import BeforeValidator, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from telescope.errors import UserError
from telescope.post import Markup
from telescope.verdict import SummaryLanguage

PREFIX = "TELESCOPE_"
ENV_FILE = ".env"
_ENV_ENCODING = "utf-8-sig"  # Windows editors start a file with a byte-order mark

_CPU_BATCH_TOKENS = 1024  # by `telescope bench`; a GPU learns its own
_SHORTEST_POST_TOKENS = 16

# Kubernetes injects these for each Service whose name starts with "telescope".
_INJECTED = re.compile(r"(.*_)?SERVICE_(HOST|PORT).*|SERVICE_.*|PORT.*|.*_PORT_\d+_.*")


@dataclass(frozen=True)
class BatchLimits:
    """The most texts in a batch, and the most tokens, padding included."""

    texts: int
    tokens: int

    @classmethod
    def of(cls, texts: int | None = None, tokens: int | None = None) -> "BatchLimits":
        """By default a batch holds as many texts as its tokens allow."""
        tokens = tokens or _CPU_BATCH_TOKENS
        return cls(texts or max(1, tokens // _SHORTEST_POST_TOKENS), tokens)


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]
_AnyCase = BeforeValidator(lambda value: str(value).strip().lower())


class Settings(BaseSettings):
    """Packages that add settings subclass this, and register under `telescope.settings`."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=ENV_FILE,
        env_file_encoding=_ENV_ENCODING,
        env_ignore_empty=True,
        env_nested_delimiter="__",
        extra="ignore",
    )

    profile: str = "default"
    max_fpr: float | None = None
    cascade: bool = False
    device: str = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    batch_size: PositiveInt | None = None
    batch_tokens: PositiveInt | None = None
    gpu_options: CommaList = []
    text_field: str = "text"
    id_field: str = "id"
    language_field: str | None = None
    keep_fields: CommaList = []
    author_field: str | None = None
    time_field: str | None = None
    filter: str | None = None
    delete_when: str | None = None
    edit_when: str | None = None
    erase_when: str | None = None
    summary_language: Annotated[SummaryLanguage, _AnyCase] = "en"
    markup: Markup = "auto"
    cache_dir: Path = Path("~/.cache/telescope")

    @property
    def batch_limits(self) -> BatchLimits:
        """For work that has no warm-up to learn them from."""
        return BatchLimits.of(self.batch_size, self.batch_tokens)

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """Read the environment and `.env`. An override that is not None wins over both."""
        _refuse_unknown_names()
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]  # its input is left out: it may be a secret
            name = PREFIX + str(problem["loc"][0]).upper() if problem["loc"] else "A setting"
            raise UserError(f"{name} is not valid: {problem['msg']}.") from None


def known_names() -> set[str]:
    """Every setting of every installed package, without the prefix."""
    classes = [entry.load() for entry in entry_points(group="telescope.settings")]
    return {name.upper() for settings in classes for name in settings.model_fields}


def _env_file() -> dict[str, str | None]:
    try:
        return dotenv_values(ENV_FILE, encoding=_ENV_ENCODING)
    except UnicodeError:
        raise UserError(f"The file {ENV_FILE} is not in UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read the file {ENV_FILE}: {error.strerror}.") from None


def _refuse_unknown_names() -> None:
    given = {name.upper(): value for name, value in (_env_file() | os.environ).items()}
    if not any(name.startswith(PREFIX) for name in given):
        return  # which spares importing every package's settings
    known = known_names()
    for variable, value in sorted(given.items()):
        name = variable.removeprefix(PREFIX)
        injected = _INJECTED.fullmatch(name) or (value or "").startswith("tcp://")
        if name == variable or name.split("__")[0] in known or injected:
            continue
        nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
        raise UserError(f"{variable} is not a setting. Did you mean {PREFIX}{nearest}?")
