"""What is asked of a generator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from calibrate.data.examples import Example

_LONGEST_SAMPLE = 4000  # characters
_LANGUAGE_NAMES = {
    "ca": "Catalan",
    "en": "English",
    "es": "Spanish",
    "eu": "Basque",
    "gl": "Galician",
    "pt": "Portuguese",
}


@dataclass(frozen=True)
class Request:
    """`sample` is the text in `prompt` that the reply should match in length."""

    prompt: str
    sample: str

    @classmethod
    def to_mirror(cls, human: Example) -> "Request":
        sample = human.text.strip()[:_LONGEST_SAMPLE]
        language = _LANGUAGE_NAMES.get(human.language or "", "the same language")
        prompt = (
            f"Here is a text:\n\n{sample}\n\nWrite a different text in {language}, of the same"
            f" genre, subject and tone, about {len(sample.split())} words long. Write as another"
            " author would: do not copy, paraphrase, answer or describe the text above. Reply with"
            " the new text only."
        )
        return cls(prompt, sample)


@dataclass(frozen=True)
class Rejection:
    """The server did not take this request, though it may take others, or this one later."""

    problem: str


Reply = str | Rejection | None  # None: the model declined to write


class Writer(Protocol):
    def write(self, requests: Sequence[Request]) -> Sequence[Reply]:
        """A reply to each. Raises UserError where no other request would do better."""
