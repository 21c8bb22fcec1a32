"""Gives back words that were dressed as links or handles, or parted by other than a space."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import regex

from telescope.text.lookalikes import restore_lookalikes
from telescope.text.tracing import Edit, TracedText
from telescope.verdict import Evasion

# Sentences hold these words, and lists of names, tags or things do not.
_FUNCTION_WORDS = frozenset(
    """
    a an and are as at be but by can for from has have i in is it my not of on or that the this to
    was we were will with you your
    al como con de del el en es está ha la las lo los me mi muy más no para pero por que se si sin
    son su sus un una y
    amb com dels els hi les molt més per però què són va és
    ao com da das do dos e em foi mais mas moi muito na nas non nos não o os ou um uma unha é
    bai baina baino bat batzuk behar beste bere da dago daiteke daude dira ditu dituzte du dut dute
    edo egin egiten ere esan eta ez gabe gehiago hau hori izan oso zen ziren zuen zuten
    """.split()  # noqa: SIM905
)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’·]\p{L}+)*")
_LETTER_WORD = regex.compile(rf"(?=\p{{L}}){_WORD.pattern}")
_CHUNK = re.compile(r"\S+")
_SENTENCE_END = re.compile(r"[.!?]\W{0,3}\Z")
_MIN_WORDS = 6
_PROSE_SAMPLE = 20_000

_DRESSED = re.compile(
    r"(?<!\S)(?:((?:https?://)?www\.|https?://|[@#])(\S+)"
    r"|([^\s@/]{1,64}?)(@[\w.-]{1,64}|\.[a-z]{2,3}/)(?!\S))",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:https?://)?(?:[a-z0-9-]{1,63}+\.){1,8}[a-z]{2,12}(?::\d+)?[/?#]", re.I)
_LINK_START = re.compile(rf"https?://|www\.|^[@#]|{_HOST.pattern}", re.IGNORECASE)
_PUNCTUATED_PATH = re.compile(r"[^\W\d_]{2}[,.;:!?](?:[-_+/]|%20)[^\W\d_]|\A[A-Z¿¡].*[.!?]\Z")
_WORDS_IN_A_NAME = 4
_WORDS_IN_A_TITLE = 12
_WORDS_IN_A_SLUG = 40
_LONG_CHUNK = re.compile(r"\S{60,}")

# Not an apostrophe, nor punctuation where it belongs, before a space.
_SYMBOL = regex.compile(r"%20|(?![.,;:!?]{1,8}+(?!\S))[^\p{L}\p{N}\p{M}\s'’]")
_TAKE_TURNS = frozenset("-_+=~*^|/\\·•–—")
_SHARE_TAKING_TURNS = 0.15
_SHARE_OF_ALL_SEPARATORS = 0.7

_LETTER_GAP = regex.compile(r"(?<=(?<!\p{L})\p{L})[^\p{L}\p{N}\p{M}](?=\p{L}(?!\p{L}))")
_LETTERS = regex.compile(r"\p{L}")
_MIN_SPELLED_LETTERS = 20


def restore_words(text: TracedText, evasion: set[Evasion]) -> TracedText:
    steps: Sequence[tuple[Evasion, Callable[[str], Iterable[Edit]]]] = (
        ("fake_links", false_hosts),
        ("fake_links", _false_marks),
        ("unusual_spacing", _letter_gaps),
        ("unusual_spacing", _word_separators),
    )
    for name, edits_of in steps:
        if (restored := text.edited(edits_of(text.text))) is not text:
            evasion.add(name)
            text = restored
    return text


def is_prose(text: str, signs: int = 2) -> bool:
    """Each distinct function word is a sign, and so is a full stop at the end."""
    words = _WORD.findall(text[:_PROSE_SAMPLE].replace("%20", " "))
    if len(words) < _MIN_WORDS:
        return False
    found = _FUNCTION_WORDS.intersection(map(str.lower, restore_lookalikes(words)))
    return len(found) + bool(_SENTENCE_END.search(text[-4:])) >= signs


def false_hosts(text: str) -> Iterator[Edit]:
    """The host of a link whose path is a text: longer than any slug, or punctuated."""
    for chunk in _LONG_CHUNK.finditer(text):
        if host := _HOST.match(chunk[0]):
            path = chunk[0][host.end() :]
            least = _WORDS_IN_A_TITLE if _PUNCTUATED_PATH.search(path) else _WORDS_IN_A_SLUG
            words = _WORD.findall(path.replace("%20", " "))
            if len(words) >= least and _separators_of(path):
                yield Edit(chunk.start(), chunk.start() + host.end(), "")


def _false_marks(text: str) -> list[Edit]:
    """Every `@`, `#`, `www.` and the like, if the words that it marks make sentences."""
    marked: defaultdict[str, list[tuple[str, Edit]]] = defaultdict(list)
    for match in _DRESSED.finditer(text):
        mark, body = (1, 2) if match[1] else (4, 3)
        if mark == 4 or not _HOST.match(match[body]):
            marked[match[mark].lower()].append((match[body], Edit(*match.span(mark), "")))
    edits = []
    chunks = len(text.split()) if marked else 0
    for found in marked.values():
        # A real name such as @casa_de_la_cultura holds function words too.
        bodies = [body for body, _ in found if not 1 < len(_WORD.findall(body)) <= _WORDS_IN_A_NAME]
        if is_prose(" ".join(bodies), signs=2 if len(found) > 0.8 * chunks else 4):
            edits += [edit for _, edit in found]
    return sorted(edits)


def _letter_gaps(text: str) -> Iterator[Edit]:
    """What parts the letters of a text that is s p e l l e d or s.p.e.l.l.e.d out."""
    gaps = _LETTER_GAP.findall(text)
    if len(gaps) < _MIN_SPELLED_LETTERS:
        return
    [(gap, count)] = Counter(gaps).most_common(1)
    if count > len(_LETTERS.findall(text)) / 2:
        between = re.compile(rf"(?<=\S){re.escape(gap)}(?=\S)")
        if is_prose(between.sub("", text)):
            yield from (Edit(*match.span(), "") for match in between.finditer(text))


def _word_separators(text: str) -> Iterator[Edit]:
    """Symbols that stand between nearly all words of the text, or of one long run of it."""
    if len(_SYMBOL.findall(text)) < _MIN_WORDS:
        return
    chunks = [chunk for chunk in _CHUNK.finditer(text) if not _is_link(chunk[0])]
    everywhere = _separators_of(" ".join(chunk[0] for chunk in chunks))
    for chunk in chunks:
        separators = everywhere or (_LONG_CHUNK.match(chunk[0]) and _separators_of(chunk[0]))
        if not separators:
            continue
        for symbol in _SYMBOL.finditer(chunk[0]):
            start, end = chunk.start() + symbol.start(), chunk.start() + symbol.end()
            # Of the two dots in `one.sentence..Another`, the first is the author's.
            own = symbol[0] in ".,;:!?" and text.startswith(symbol[0], end)
            if symbol[0] in separators and not own:
                yield Edit(start, end, " ")


def _is_link(chunk: str) -> bool:
    return bool(_LINK_START.match(chunk.lstrip("([<\"'")) or "://" in chunk[:100])


def _separators_of(text: str) -> set[str]:
    gaps = Counter(_LETTER_WORD.split(text.replace("%20", "\0"))[1:-1])
    symbols = {gap: set(_SYMBOL.findall(gap.replace("\0", "%20") + "x")) for gap in gaps}
    counts = Counter(symbol for gap in gaps.elements() for symbol in symbols[gap])
    total = gaps.total()
    # Separators may take turns. Punctuation and emoji beside them are the author's.
    common = {
        symbol
        for symbol, count in counts.items()
        if count >= (_SHARE_TAKING_TURNS if symbol in _TAKE_TURNS else 0.5) * total
    }
    parted = sum(count for gap, count in gaps.items() if common & symbols[gap])
    return common if parted >= _SHARE_OF_ALL_SEPARATORS * total and is_prose(text) else set()
