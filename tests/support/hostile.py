"""Posts and records that are built to make the work before the models slow, or to break it."""

import random
from itertools import count, product
from string import ascii_lowercase

# What cleaning and the parsers of markup give a meaning to.
FRAGMENTS = [
    *"a aá word the de la 1 . , - _ ' \" @ # / \\ | * ** ` ``` ~~ > < [ ] ( ) ! & ; = :".split(),  # noqa: SIM905
    *[" ", "  ", "\n", "\n\n", "\r", "\t", "\0", "\x1b", "\x85", "\xa0", "\u3164", "\u200b"],
    *["\u0301", "\u0336", "\u0f73", "\ud83d", "\ufe0f", "\u200d", "😂", "🇪", "İ", "а", "ａ", "ⓐ"],
    *["Ã", "Â", "Ã©", "â€", "&amp;", "&#101;", "&#0;", "&#xd800;", "&#99999999999;", "&gt;", "%20"],
    *["www.", "http://", "a.com/", "a@b.c", "ja ", "- ", "1. ", "> ", ">!", "](", "![", "[a]: b"],
    *["<p>", "</p>", "<b>", "</b>", "<div>", "<li>", "<table>", "<td>", "<q>", "<pre>", "<br>"],
    *["<blockquote>", "<a href='", "<!--", "<svg>", "<select>", "<template>", "<?", "<![CDATA["],
    *["[quote]", "[/quote]", "[quote=", "[code]", "[/code]", "[img]", "[/img]", "[*]"],
    *["<@12345>", "<:a:12345>", ":ab:", "a.dev", "a.be/b", "u/abc", "<http://a|", "\ufeff", ">>> "],
    *["\nFrom: a@b.c", "\nSubject: ", "\nOn 1:30 a wrote:\n", "--Original Message--", "\n-- \n"],
]

_REPEATED = [
    *[
        "a",
        "a ",
        "a\n",
        "@a ",
        "é ",
        "а",
        "aа ",
        "ａ ",
        "😂",
        "a😂",
        "字",
        "\u0f73",
        "\u0301\u0316",
    ],
    *["\u0301`\u0316", "\u200b ", "\u3164a", "\U0001f1ea", "\\", " ", "\n", "Ã© ", "ÃƒÂ", "\x81 "],
    *["a-", "a.", "a-/", "a_", "a@", "the_", "@the @of ", "&#101;", "&amp;", "&a", ". 1 ", "ja "],
    *["<", "<div>", "<ul>", "<q>a", "<q></p>", "<q></x>", "<table><td>", "<a ", "<!--", "<p>a"],
    *["[", "![", "[a](", "[a](<", "*a ", "*a_ ", "`", "> ", "- ", "- a\n", "|a\n-|\n", ">!", "<?"],
    *[">>>>>>>>>>>>>>>>a\n\n", "- - - - - - - - a\n+ + + + + + + + a\n", "[a]: b\n", "[a]: '\n"],
    *["[quote]", "[quote]a[/quote]b", '[quote="', "[b]a[/b]", "[b ", '[b="', "a<b>c</b>&amp;"],
    *[
        ":ab",
        ":ab: ",
        "a.com ",
        "a.be/b ",
        "<@12345>",
        "\ufeff",
        "a\u200b ",
        "> a\n",
        "<a b=",
        "**a ",
    ],
    *["From: a\n", "From: a@b.c\nTo: a\n", "1:30 a wrote:\n", "\n--", "--Original Message--"],
    *[
        "\n\n    a",
        "<b>a</b><!-- the end of it is in a box, and that is that -->",
        "<http://a|",
        ">!a",
    ],
]


def _names():
    return ("".join(name) for size in count(1) for name in product(ascii_lowercase, repeat=size))


def _filled(parts, size):
    """The parts for 130,000 characters, and then the same again."""
    text = ""
    while len(text) < min(size, 130_000):
        text += next(parts)
    return _repeated(text, size)


def _repeated(unit, size):
    return unit * (size // len(unit.encode(errors="replace")) or 1)


def hostile_posts(size, mixtures=0):
    """Names and texts, each of about `size` bytes."""
    for unit in _REPEATED:
        yield ascii(unit), _repeated(unit, size)
    for form in ["{} ", "é{} ", "@{} ", "{}_", "{}\u0430 ", "<{}>", "[{0}]a[/{0}]", "Ã©{} "]:
        yield f"{form!a} with new names", _filled(map(form.format, _names()), size)
    yield "attributes", "<p " + _filled(map("{} ".format, _names()), min(size, 110_000)) + ">a"
    yield (
        "formatting left open",
        ("<p>" + _filled(map("<b {}>".format, _names()), size // 200) + _repeated("<p>a", size)),
    )
    for unit in ".,! \t\n\\-":
        yield f"{unit!a} between two words", f"a{unit * min(size, 110_000)}b"
    yield "brackets in a comment", f"<p></p><!-- {_repeated('(a', min(size, 110_000))} -->"
    yield "emotes with no end", f"{_repeated(':a-', min(size, 110_000))}:a"
    yield "lazy quotation", ">" * 16 + _repeated("a\n", size)
    yield (
        "a link's title, used again",
        f"[a]: b '{'c' * (size // 200)}'\n\n" + _repeated("[a] ", size),
    )
    chance = random.Random(0)
    for _ in range(mixtures):
        parts = chance.sample(FRAGMENTS, chance.randint(2, 6))
        yield f"a mixture of {parts!a}", _filled(iter(lambda: chance.choice(parts), None), size)  # noqa: B023


def hostile_records(size):
    """Names and records, each of up to `size` bytes."""
    for unit in [
        "0,",
        "[],",
        "{},",
        '"",',
        '"\\ud800",',
        "1e999,",
        '{"a":0},',
        "[[[[[[[[]]]]]]]],",
    ]:
        items = _repeated(unit, size - 40)
        yield f"a list of {unit}", f'{{"text": "a", "more": [{items}0]}}'.encode()
    yield "nesting", b"[" * size
    yield "a number", b'{"text": "a", "id": ' + b"1" * (size - 40) + b"}"
    yield "escapes", f'{{"text": "{_repeated(chr(92) + "ud800", size - 40)}"}}'.encode()
    yield "half emoji", b'{"text": "' + b"\xed\xa0\x80" * (size // 3 - 20) + b'"}'
