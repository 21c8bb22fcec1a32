"""Turns a reply into a counterpart, so that a detector learns the writing and not its wrapping."""

import re
from typing import Literal

from calibrate.data.cropping import cut_at_word
from calibrate.data.examples import identified_language
from telescope.post import replace_surrogates

Fault = Literal["refusal", "copy", "too_short", "other_language", "unfinished"]

_SHORTEST, _LONGEST = 0.5, 1.25  # times the sample's length
_PHRASE_WORDS = 4
_MOST_COPIED = 1 / 3

_WORD = re.compile(r"\w+")
# Many chat templates put the opening tag in the prompt, so a reply has only the closing one.
_THINKING = re.compile(r"\A(.*</think>|\s*<think>.*)", re.DOTALL)
_OPENING_REMARK = re.compile(r"\A[^\n]{0,120}:\**[ \t]*\n")
_MARKDOWN = re.compile(r"\*\*|^#{1,6} |^-{3,}$", re.MULTILINE)
_QUOTED = re.compile(r'["“«]([^"“”«»]*)["”»]?')
_SENTENCE_END = re.compile(r'[.!?…]["”»]?(?=\s)')
_MID_SENTENCE = re.compile(r"[\w,;:]\Z")
# An apology alone is no refusal: posts apologise too.
_REFUSAL = re.compile(
    r"\b(as an ai|language model|i(['’]m| am) (unable|not able) to (help|assist|write|provide)"
    r"|i (can['’]?t|cannot|won['’]t) (help (you )?with|assist|write|create|provide|fulfill?|comply)"
    r"|no puedo (ayudar|escribir|crear|generar|cumplir|proporcionar)|modelo de (lenguaje|lingua)"
    r"|no (et )?puc (ajudar|escriure|crear|generar|complir)|model de llenguatge"
    r"|non podo (axudar|escribir|crear|xerar|cumprir)"
    r"|não posso (te )?(ajudar|escrever|criar|gerar|atender|cumprir)"
    r"|ezin (dut|dizut|zaitut) (\w+ ){0,3}(lagundu|idatzi|sortu|bete))",
    re.IGNORECASE,
)


def trimmed(reply: str, sample: str) -> str:
    """Without the remarks and markup that `sample` lacks, and about as long as it."""
    text = _THINKING.sub("", replace_surrogates(reply)).strip()
    for wrapping in (_OPENING_REMARK, _MARKDOWN):
        if not wrapping.search(sample):
            text = wrapping.sub("", text).strip()
    if "\n" not in sample:
        text = " ".join(text.split())
    text = _shortened(text, sample)
    if (quoted := _QUOTED.fullmatch(text)) and not _QUOTED.fullmatch(sample):
        return quoted[1].strip()
    return text


def _shortened(text: str, sample: str) -> str:
    longest = int(_LONGEST * len(sample))
    if len(text) <= longest:
        return text
    ends = [end.end() for end in _SENTENCE_END.finditer(text, 0, longest + 1)]
    if ends := [end for end in ends if end >= _SHORTEST * len(sample)]:
        return text[: min(ends, key=lambda end: abs(end - len(sample)))]
    return cut_at_word(text, len(sample))


def is_refusal(reply: str, sample: str) -> bool:
    opening = _THINKING.sub("", reply).lstrip()[:200]
    return any(found[0].lower() not in sample.lower() for found in _REFUSAL.finditer(opening))


def fault_of(text: str, sample: str, language: str | None) -> Fault | None:
    if len(text) < _SHORTEST * len(sample):
        return "too_short"
    if _copied_share(text, sample) > _MOST_COPIED:
        return "copy"
    if identified_language(text) not in (language, identified_language(sample)):
        return "other_language"
    if sample.endswith(tuple(".!?…")) and _MID_SENTENCE.search(text):
        return "unfinished"  # or a detector would learn that generated text stops short
    return None


def _copied_share(text: str, sample: str) -> float:
    """The share of the words of `text` that stand in a phrase of `sample`."""
    words, known = _WORD.findall(text.casefold()), set(_phrases(_WORD.findall(sample.casefold())))
    copied = {
        start + place
        for start, phrase in enumerate(_phrases(words))
        if phrase in known
        for place in range(len(phrase))
    }
    return len(copied) / max(1, len(words))


def _phrases(words: list[str]) -> list[tuple[str, ...]]:
    starts = range(max(1, len(words) - _PHRASE_WORDS + 1))
    return [tuple(words[start : start + _PHRASE_WORDS]) for start in starts]
