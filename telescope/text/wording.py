"""Sentences for a moderator, in each of the six languages."""

from dataclasses import asdict, dataclass
from string import Formatter

from telescope.verdict import SummaryLanguage


@dataclass(frozen=True, kw_only=True)
class Wording:
    """One sentence or phrase, with the same `{placeholders}` in every language."""

    en: str
    es: str
    ca: str
    gl: str
    eu: str
    pt: str

    def __post_init__(self) -> None:
        if len({_placeholders(template) for template in asdict(self).values()}) > 1:
            raise ValueError(f"The translations of {self.en!r} differ in their placeholders.")

    def say(self, language: SummaryLanguage, /, **values: str | float) -> str:
        template: str = getattr(self, language)
        return template.format_map(
            {
                name: value if isinstance(value, str) else number(value, language)
                for name, value in values.items()
            }
        )


def number(value: float, language: SummaryLanguage) -> str:
    """1,200.5 in English, and 1.200,5 in the others."""
    written = f"{value:,}"
    return written if language == "en" else written.translate(str.maketrans(",.", ".,"))


def _placeholders(template: str) -> frozenset[str]:
    return frozenset(name for _, name, _, _ in Formatter().parse(template) if name)
