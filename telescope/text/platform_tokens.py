"""Removes what a platform puts among an author's words: mentions, emotes, links and blanks.

Cleaning removes links with a scheme, and `@` handles. Stored profiles keep it from taking more.
"""

import re
from collections.abc import Iterator

from linkify_it.tlds import TLDS

from telescope.text.separators import false_hosts, is_prose
from telescope.text.tracing import Edit, TracedText

# Each pattern takes the space before it along, since a wider gap would count as evasion.
_MENTION = re.compile(
    r" ?(?:<(?:[@#][!&]?(?:\d{5,20}|[A-Z][A-Z0-9]{6,14})|![a-z]{4,8}(?:\^\w{1,14})?)"  # and Slack
    r"(?:\|[^<>\n]{0,80})?>"
    r"|<(?:t:\d{1,12}(?::\w)?|/[\w -]{1,32}:\d{5,20})>"  # Discord's times and commands
    r"|(?<!\S)(?:/?u/[\w-]{3,20}+(?!/)|@[\w.=-]{1,64}+:[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,4}+:?"
    r"|nostr:n\w{20,400}+))"
)
_SLACK_LINK = re.compile(r"<((?:https?://|mailto:)[^\s<>|]{1,2000}+)(?:\|([^<>]{1,2000}+))?>")
_EMOTES = re.compile(
    r" ?(?:<a?:(\w{1,32}+):\d{5,20}>"
    r"|(?<![\w:]):((?:(?:[^\W\d][\w+-]{1,39}+|[+-]1|100)::?){1,30})(?<!::)(?![\w:]))"
)
_LINK = re.compile(
    r" ?(?<![\w@#./:=-])(?!www\.)"
    r"(?P<host>(?:[a-zA-Z0-9][\w-]{0,62}+\.){1,5}(?P<ending>[a-z]{2,18}))"
    r"(?:(?::\d{2,5})?(?:/|\?(?=\w+=))(?P<path>[!-~\xc0-\u024f…]+)|/?(?![\w@/-]|\.\w))"
)
_MAYBE_HOST = re.compile(r"\.[a-z]{2}")  # which is far quicker to rule out
_ENDINGS = frozenset(map(str.lower, TLDS))
# Most other endings are words too, as in "vale.es que", or those of files, as in "main.py".
_ONLY_IN_LINKS = frozenset(
    ["com", "org", "net", "edu", "gov", "io", "dev", "app", "info", "eus", "gal", "xyz", "uk", "br"]
)
_AFTER_A_SENTENCE = re.compile(r"(?<![^\W\d_])\s(?<!,\s)")
_END_OF_LINE = re.compile(r"[ \r]*+(?:\n|\Z)")

_BLANK = "[\ufeff\u200b\u2060\u2063]"
_BLANKS_AT_A_LINES_END = re.compile(rf"^{_BLANK}++|(?<!{_BLANK}){_BLANK}++(?= ?\r?$)", re.MULTILINE)
_BLANKS_BETWEEN_WORDS = re.compile(
    rf"(?<!\w|{_BLANK}){_BLANK}++|(?<!{_BLANK}){_BLANK}++(?!\w)|\ufeff"
)
_BLANKS_BY_ACCIDENT = 2
_WORDS_TO_EACH_ACCIDENT = 5


def without_platform_tokens(text: TracedText) -> TracedText:
    if not text.text.isascii():
        text = _without_blanks(text)
    if "<" in text.text:
        text = text.sub(_SLACK_LINK, lambda link: link[2] or link[1])
    if any(sign in text.text for sign in ("<", "@", "u/", "nostr:")):
        text = text.sub(_MENTION, "")
    if ":" in text.text:
        emotes = [(each, each[1] or each[2][:-1]) for each in _EMOTES.finditer(text.text)]
        text = text.edited(_removals(text.text, emotes))
    links = [(link, _lone_word(link["path"] or "")) for link in _links(text.text)]
    return text.edited(_removals(text.text, links))


def _without_blanks(text: TracedText) -> TracedText:
    """Editors leave a few behind. Many of them, or any inside a word, are left to be named."""
    text = text.sub(_BLANKS_AT_A_LINES_END, "")
    most = max(_BLANKS_BY_ACCIDENT, text.text.count(" ") / _WORDS_TO_EACH_ACCIDENT)
    is_few = len(_BLANKS_BETWEEN_WORDS.findall(text.text)) <= most
    return text.sub(_BLANKS_BETWEEN_WORDS, "") if is_few else text


def _links(text: str) -> Iterator[re.Match[str]]:
    for link in _LINK.finditer(text) if _MAYBE_HOST.search(text) else ():
        if link["ending"] not in _ENDINGS:
            continue
        if link["path"]:
            is_link = not any(false_hosts(link[0]))  # cleaning gives back such a path's words
        else:  # with a capital it is a name in a sentence, as Booking.com is
            stands_apart = _AFTER_A_SENTENCE.match(text, max(0, link.start("host") - 1))
            is_last = stands_apart and _END_OF_LINE.match(text, link.end())
            is_link = link["host"].islower() and bool(link["ending"] in _ONLY_IN_LINKS or is_last)
        if is_link:
            yield link


def _lone_word(path: str) -> str:
    return path if path.rstrip(".,;:!?").isalpha() else ""


def _removals(text: str, tokens: list[tuple[re.Match[str], str]]) -> Iterator[Edit]:
    """Each token comes with its name. Names that spell out most of a post are its words."""
    names = " ".join(name for _, name in tokens)
    are_words = bool(tokens) and 2 * len(tokens) > len(text.split()) and is_prose(names)
    return (Edit(*token.span(), f" {name}" if are_words else "") for token, name in tokens)
