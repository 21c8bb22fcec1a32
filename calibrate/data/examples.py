"""Labelled examples, read from users' files and sampled."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any

from telescope.cli.terminal import note
from telescope.errors import UserError, listed
from telescope.files import EventRules, FileFormat, InputFile
from telescope.files.decisions import DecisionOptions
from telescope.files.input_file import refuse_if_mostly_unreadable
from telescope.files.labels import Truth, label_meanings
from telescope.files.rows import LanguageColumn, column_key
from telescope.post import Post
from telescope.settings import Settings
from telescope.text.language import identify, prose_of

UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Example:
    """`label` is None in a file with no label column. `columns` holds the row's other columns."""

    text: str
    label: Truth | None = None
    language: str | None = None
    group: str | None = None
    id: str = ""
    columns: Mapping[str, Any] = field(default_factory=dict)
    author: str | None = None  # its column stays in `columns` too

    def to_post(self) -> Post:
        return Post(text=self.text, id=self.id, language=self.language)

    def to_record(self) -> dict[str, Any]:
        """A row that reads back as this example, with no option."""
        named = {"label": self.label, "language": self.language, "group": self.group}
        record = {"id": self.id, "text": self.text}
        record |= {name: value for name, value in named.items() if value is not None}
        for name, value in self.columns.items():
            taken = column_key(name) in ("id", "text", *named)
            record[f"original_{name}" if taken else name] = value
        return record


@dataclass(frozen=True)
class DataOptions:
    """How to read labelled files. A column left as None has its usual name, and may be absent."""

    text_column: str | None = None
    label_column: str | None = None
    language_column: str | None = None
    group_column: str | None = None
    id_column: str | None = None
    machine_labels: Sequence[str] | None = None
    human_labels: Sequence[str] | None = None
    file_format: FileFormat | None = None
    encoding: str | None = None
    author_column: str | None = None
    row_filter: str | None = None
    rows: str | None = None

    def open(self, path: Path) -> InputFile:
        return InputFile(path, self.file_format, self.encoding, self.rows)

    @property
    def for_decisions(self) -> DecisionOptions:
        names = [each.name for each in fields(DecisionOptions)]
        return DecisionOptions(**{name: getattr(self, name) for name in names})

    def meanings(self, labels: Iterable[str]) -> dict[str, Truth]:
        return label_meanings(labels, self.machine_labels or (), self.human_labels or ())


def read_examples(
    paths: Sequence[Path], options: DataOptions | None = None, *, need_labels: bool = False
) -> list[Example]:
    """Every readable row of every file, in order. The others are reported."""
    options = options or DataOptions()
    return examples_in([options.open(path) for path in paths], options, need_labels=need_labels)


def examples_in(
    files: Sequence[InputFile], options: DataOptions, *, need_labels: bool
) -> list[Example]:
    examples = []
    for file in files:
        id_prefix = f"{Path(file.name).name}:" if len(files) > 1 else ""
        examples += _examples_of(file, options, need_labels, id_prefix)
    return examples


def _examples_of(
    file: InputFile, options: DataOptions, need_labels: bool, id_prefix: str
) -> list[Example]:
    rules = EventRules.from_settings(Settings.load(filter=options.row_filter))
    rows = list(file.rows(options.text_column or "text", rules=rules))
    if not rows and file.passed_over:
        raise UserError(f"No row of {file.name} passes the filter. Check --filter.")
    if not rows:
        raise UserError(f"{file.name} has no rows. Give a file of texts.")
    given = {
        "text": options.text_column,
        "label": options.label_column,
        "language": options.language_column,
        "group": options.group_column,
        "id": options.id_column,
        "author": options.author_column,
    }
    names = {part: column or part for part, column in given.items()}
    for part, column in names.items():
        needed = given[part] or (part == "label" and need_labels)
        if needed and all(row.get(column) is None for row in rows):
            raise UserError(
                f"{file.name} has no column {column!r}; it has {listed(rows[0].values)}. Name the"
                f" right one with --{part}-column."
            )
    labels = [row.get_string(names["label"]) for row in rows]
    meanings = options.meanings(filter(None, labels))
    used = {column_key(column) for part, column in names.items() if part != "author"}
    language = LanguageColumn(names["language"])
    examples = []
    for row, label in zip(rows, labels, strict=True):
        text = row.get_text(names["text"])
        if not isinstance(text, str) or not text.strip():
            file.reject(row, f"its {names['text']!r} holds no text")
        elif label is None and (meanings or need_labels):
            file.reject(row, "it has no label")
        else:
            others = {k: v for k, v in row.values.items() if column_key(k) not in used}
            examples.append(
                Example(
                    text=text,
                    label=meanings[label] if label else None,
                    language=language.code_in(row),
                    group=row.get_string(names["group"]),
                    id=row.get_string(names["id"]) or f"{id_prefix}{row.number}",
                    columns=others,
                    author=row.get_string(names["author"]),
                )
            )
    refuse_if_mostly_unreadable(file, len(examples))
    return examples


def seeded_share(seed: int, purpose: str, text: str) -> float:
    """A number in [0, 1) that depends on nothing else, so other rows never change a row's lot."""
    digest = hashlib.blake2b(f"{seed}:{purpose}:{text}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def sample(examples: Iterable[Example], limit: int | None, seed: int = 0) -> list[Example]:
    """At most `limit` rows a language, shuffled; 0 or None is all. Says what it left out.

    Within a language, a smaller limit gives a prefix of a larger one.
    """
    shuffled = sorted(examples, key=lambda example: seeded_share(seed, "sample", example.text))
    by_language: dict[str, list[Example]] = defaultdict(list)
    for example in shuffled:
        by_language[likely_language(example)].append(example)
    cut = {language: rows for language, rows in by_language.items() if 0 < (limit or 0) < len(rows)}
    if cut:
        counts = ", ".join(f"{name} {len(cut[name]) - (limit or 0):,}" for name in sorted(cut))
        note(f"Using {limit:,} rows a language (--limit; 0 is all). Left out: {counts}.")
    return [row for name in sorted(by_language) for row in by_language[name][: limit or None]]


def likely_language(example: Example) -> str:
    """To sample and stratify by. A verdict's language is the profile's to decide."""
    return example.language or identified_language(example.text)


@cache
def identified_language(text: str) -> str:
    prose = prose_of(text[:1000])
    return identify(prose, "py3langid") if prose else UNKNOWN
