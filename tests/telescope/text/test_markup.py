import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.text.markup import shown_text
from tests.support.tiny_models import data_rows

MARKED_UP = [row for row in data_rows("platform-posts.jsonl") if row["markup"] != "plain"]


@pytest.mark.parametrize("row", MARKED_UP, ids=lambda row: row["kind"])
def test_a_platforms_post_shows_its_plain_text(row):
    assert shown_text(row["text"], row["markup"]).own.text == row["plain"]


@pytest.mark.parametrize(
    ("markup", "text", "own", "left_out"),
    [
        ("html", "<ul><li>one<li>two</ul><table><tr><td>a<td>b</table>", "one two a b", ""),
        (
            "html",
            "un<b>bro</b>ken<!-- note --><script>x()</script><style>p{}</style>",
            "unbroken",
            "",
        ),
        ("html", "a <span hidden>b</span><i style='display: none'>c</i><img alt='d'> e", "a e", ""),
        ("html", "3 < 4 & 5 > 2, &lt;b&gt;", "3 < 4 & 5 > 2, <b>", ""),
        ("html", "a<BLOCKQUOTE>b<blockquote>c</blockquote>d</BLOCKQUOTE>e", "a e", "b c d"),
        (
            "html",
            "run <code>ls -l</code> as <q>he said</q><pre>x = 1</pre>",
            "run as",
            "ls -l he said x = 1",
        ),
        ("html", '<aside class="onebox"><h3>Title</h3></aside><p>look</p>', "look", "Title"),
        ("html", '<p class="quote-inline">RE: there</p><p>no</p>', "no", "RE: there"),
        ("html", "<frameset>still here", "still here", ""),
        ("html", "<blockquote>" * 500 + "deep", "", "deep"),
        (
            "markdown",
            "# Title\n\n* *one*\n* __two__ ~~three~~\n\n---\n1\\. a\\_b",
            "Title one two three 1. a_b",
            "",
        ),
        (
            "markdown",
            "![alt](a.png) [text][1] <https://a.es>\n\n[1]: https://b.es",
            "text https://a.es",
            "",
        ),
        ("markdown", "a | b\n--|--\nc | d", "a b c d", ""),
        ("markdown", "> a\r\nlazy\r\n\r\nmine\r\n\r\n    code", "mine", "a lazy code"),
        ("markdown", "&gt;&gt; a\n\n&gt; b\n\n3 &gt; 2", "3 > 2", "a b"),
        ("markdown", ">!the end!< and &gt;!more!&lt;", "the end and more", ""),
        ("markdown", "[quote]a[quote=b]c[/quote]d[/quote]mine [b]too[/b]", "mine too", "a c d"),
        ("markdown", "~~~\n> a\n~~~\nuse `a<b>` here\n```\nopen", "use here", "> a a<b> open"),
        ("markdown", "> " * 500 + "deep", "", "deep"),
        (
            "markdown",
            "a `the` b `of` c `and` d `it` e `in` f `is`",
            "a the b of c and d it e in f is",
            "",
        ),
        ("bbcode", "[QUOTE=O'Neill]a[/QUOTE]it's mine [sic]", "it's mine [sic]", "a"),
        ("bbcode", '[quote:1a2b="[x] y"]a[quote]b[/quote]c[/quote:1a2b]d', "d", "a b c"),
        ("bbcode", "[code]a[/quote][b]x[/b][/code]mine", "mine", "a[/quote][b]x[/b]"),
        (
            "bbcode",
            "[url=https://a.es]see[/url] [img]a.png[/img][list][*]a[*]b[/list]",
            "see a b",
            "",
        ),
        ("bbcode", "[/quote]a <b> [img]some words[/img]", "a <b> some words", ""),
        ("plain", "> a <b>c</b>", "> a <b>c</b>", ""),
    ],
    ids=lambda value: value[:30],
)
def test_own_words_are_parted_from_quotations_and_code(markup, text, own, left_out):
    shown = shown_text(text, markup)
    assert (shown.own.text.split(), shown.left_out.text.split()) == (own.split(), left_out.split())


@pytest.mark.parametrize(
    "text",
    [
        "- " * 500 + "the body",
        "".join("  " * depth + "- a\n" for depth in range(200)) + "  " * 200 + "- the body",
        "*a " * 5000 + "the body" + " a*" * 5000,
        "a\n" * 5000 + "the body" + "\na" * 5000,
    ],
    ids=["markers", "indentation", "signs", "lines"],
)
def test_markdown_past_the_parsers_limits_loses_no_text(text):
    assert "the body" in shown_text(text, "markdown").whole.text


def test_html_past_the_parsers_limits_loses_no_text():
    attributes = " ".join(f"a{at}='>'" for at in range(100))
    text = "<ul>" * 5000 + "the body" + "<ul>" * 5000 + f"<q {attributes}>a quotation</q>"
    shown = shown_text(text, "html")
    assert (shown.own.text, shown.left_out.text) == ("the body", "a quotation")


def test_quoted_is_the_share_of_visible_characters():
    assert shown_text("<blockquote>abc def</blockquote><p>g h</p>", "html").quoted == 0.75


FORMS = {
    "html": ["<p>{}</p>", "<b class='k'>{}</b> ", "{} &amp; <br>", "<blockquote>{}</blockquote>"],
    "markdown": ["{}\n\n", "**{}** ", "[{}](http://a.es) \\* ", "\n\n> {}\n\n", "`&amp; {}` "],
    "bbcode": ["{}\r\n", "[b]{}[/b] ", "[quote=a]{}[/quote]", "[code]{}[/code]"],
}


@given(st.sampled_from(list(FORMS)), st.data())
def test_every_word_is_traced_to_itself(markup, data):
    forms = data.draw(st.lists(st.sampled_from(FORMS[markup]), max_size=12))
    text = "".join(form.format(f"😀 word{at}é") for at, form in enumerate(forms))
    shown = shown_text(text, markup)
    for at in range(len(forms)):
        word = f"word{at}é"
        [part] = [each for each in (shown.own, shown.left_out) if word in each.text]
        start, end = part.origin(part.text.index(word), part.text.index(word) + len(word))
        assert word in text[start:end]
        assert text[start:end].count("word") == 1
