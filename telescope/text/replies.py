"""Finds what a reply quotes, by the conventions of chats and mail programs in the six languages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from telescope.text.tracing import Span

_LINE = r"^[ \t]*+"
_SIGN = r"(?:>|&(?:amp;)?gt;)"
# Not a smiley such as >_< or >:( , a comparison such as >5 or >=, or a post's number in >>123.
_QUOTED_LINE = re.compile(
    rf"{_LINE}({_SIGN}(?: ?{_SIGN})*+(?:[ \t]++|(?=[^\W\d_][^<\n]|[\"'“«¿¡(\[*@]|\r?$)))(.*+)",
    re.MULTILINE,
)
_ALL_THAT_FOLLOWS = ">>> "  # in Discord

_SEPARATOR = (
    r"(?<!-)-{2,80}+ ?(?:original message|forwarded message|mensa(?:je|gem|xe) ori[gx]inal"
    r"|mensa(?:je|gem|xe) (?:reenviad[oa]|(?:re)?encaminhada)|missatge (?:original|reenviat)"
    r"|(?:jatorrizko|birbidalitako) mezua) ?-{2,80}"
    rf"|{_LINE}(?:begin forwarded message|inicio del mensaje reenviado|inici del missatge reenviat"
    r"|início da mensagem (?:reenviada|(?:re)?encaminhada)):"
)
_FROM = r"from|de|des de|nork|nondik|igorlea"
_SUBJECT = r"subject|asunto|assunto|assumpte|tema|gaia"
_FIELD = (
    rf"{_FROM}|{_SUBJECT}|sent|date|to|b?cc|reply-to|enviad[oa](?: el| em| o)?|enviat(?: el)?"
    r"|fecha|data|para|per a|a|bidali(?:ta|a)|nori"
)
_FIELDS = rf"(?:\s{{1,40}}+(?:{_FIELD}) ?:.{{0,300}}+$){{1,8}}+"
_HEADER = re.compile(
    rf"(?P<separator>{_SEPARATOR})(?:{_FIELDS})?"
    rf"|{_LINE}(?:_{{8,100}}+\s{{1,40}}+)?(?:{_FROM}) ?:.{{0,300}}+${_FIELDS}",
    re.IGNORECASE | re.MULTILINE,
)
_HAS_SUBJECT = re.compile(rf"{_LINE}(?:{_SUBJECT}) ?:", re.IGNORECASE | re.MULTILINE)

# "On Monday at 6:30, Ana <ana@example.com> wrote:", which mail programs may wrap once.
_LINE_THAT_INTRODUCES = re.compile(
    r"^(?: ?(?:On|El|Em|O|A|Le) (?=.{0,40}\d)[^\r\n]{1,120}+(?<![:.!?])\r?\n"
    r"(?= ?\S{0,80}@|(?: ?\S{1,20}){1,2}:\s))?[^\n]{1,250}:[ \t\r]*+$",
    re.MULTILINE,
)
_WROTE = re.compile(
    r"\b(?:wrote|writes|said|escrib(?:ió|e|iu)|escreveu|va escriure|ha escrit|idatzi (?:du|zuen)"
    r"|a écrit|schrieb|del dia)\b"
)
_ADDRESS = re.compile(r"\w@[\w-]{1,63}+\.\w")
_ADDRESS_OR_DATE = re.compile(
    rf"{_ADDRESS.pattern}|\d:\d\d\b|\d[/.-]\d\d?[/.-]\d\d|\b\d\d?,? (?:\S+ ){{0,3}}20\d\d\b"
)
_VISIBLE = re.compile(r"\S")

# Archives strip the space from `-- `. Then only a few short lines can be a signature.
_SIGNATURE = re.compile(r"\n ?--(?: \r?\n|(?=(?:\r?\n.{0,72}+){1,6}+\s*+\Z)\r?\n)")
_SENT_FROM = re.compile(
    rf"{_LINE}(?:(?:Sent from my|Get Outlook for|Enviad[oa] (?:desde|do) (?:mi|o meu|meu)"
    r"|Enviat des del meu)(?: [\w-]{1,12}+){1,3}+\.?|Nire \S{1,20} bidali(?:ta|a))[ \r]*+$",
    re.MULTILINE,
)


class Quotation(NamedTuple):
    """`frame` is what software wrote to introduce it, which is nobody's words."""

    frame: Span
    words: Span


def quoted_lines(text: str) -> Iterator[Quotation]:
    """A `>` quotes its own line, and not the next one as it would in Markdown."""
    lines = list(_QUOTED_LINE.finditer(text))
    if len(lines) == 1 and lines[0][1] == _ALL_THAT_FOLLOWS:
        yield Quotation(lines[0].span(1), (lines[0].end(1), len(text)))
    else:
        yield from (Quotation(line.span(1), line.span(2)) for line in lines)


def mail_trailers(text: str, is_quoted: bytes) -> Iterator[Quotation]:
    """Earlier messages and signatures. `is_quoted` marks the characters already known to be."""
    if "\n" not in text and "--" not in text:
        return
    for header in _HEADER.finditer(text):
        # A journey has a From, a To and a Date too.
        is_mail = (
            header["separator"] or _HAS_SUBJECT.search(header[0]) or _ADDRESS.search(header[0])
        )
        if is_mail:
            yield _introduced_by(header, len(text), is_quoted[header.start()])
    for line in _LINE_THAT_INTRODUCES.finditer(text):
        if _WROTE.search(line[0]):
            following = _VISIBLE.search(text, line.end())
            is_marked = is_quoted[following.start() if following else 0] or is_quoted[line.start()]
            if _ADDRESS_OR_DATE.search(line[0]) or (is_marked and len(line[0].split()) <= 4):
                yield _introduced_by(line, len(text), is_marked)
    for line in _SENT_FROM.finditer(text):
        yield _introduced_by(line, len(text), is_marked=True)
    if signature := _SIGNATURE.search(text):
        yield _introduced_by(signature, len(text), is_quoted[signature.start() + 1])


def _introduced_by(frame: re.Match[str], end: int, is_marked: int) -> Quotation:
    """A message with no marks of its own runs to the end. Below marked lines, the reply goes on."""
    return Quotation(frame.span(), (frame.end(), frame.end() if is_marked else end))
