import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import Post
from telescope.scoring.sentences import joined_down_to, sentences_of

FILLER = "The council will publish the new timetable for the northern bus lines later this month."


def split(detector, text):
    """With a sentence before it, so that it is long enough to be scored."""
    text = f"{FILLER}\n\n{text}"
    segments = detector._pipeline.prepare_probe(text, "en").segments
    return text, segments, sentences_of(segments, text)


@pytest.mark.parametrize(
    "marked",
    [
        "It rains. |Does it? |Yes!!",
        "hola. |que tal? |bien",
        "Llegó el Sr. García con la Dra. Ruiz. |¿Y tú? |¡Yo no!",
        "J. K. Rowling lives in the U.K. and pays 3.5% more, e.g. on tea.",
        "Pens, ink, etc. are here. |Paper, etc. |Nothing else.",
        "XX. mendean eta 1936. urtean gertatu zen. |Ez dakit.",
        "Well... maybe not... |Fine.",
        "She said “Stop.” |He asked “why?” and left.",
        "Great day! 🎉 🎉 |See you soon.",
        "Tips:\n|1. Sleep well\n|2. Eat well\n|- Walk",
        "A line that was\nwrapped by a mail program\r\n\r\n|and a paragraph",
        "Me encanta!😍 |Volveré pronto.👍🏽|¿Vienes? |Sí",
        "<p>One thing</p>|<p>another.</p> |<p>a third<br>|a fourth<BR/><br>|and a fifth</p>",
        "Read this . |Then that .",
    ],
)
def test_a_text_is_split_where_a_reader_would(tiny, marked):
    text, _, sentences = split(tiny, marked.replace("|", ""))
    found = [text[own[0].span[0] : own[-1].span[1]] for own in sentences[1:]]
    assert found == [each.strip() for each in marked.split("|")]


def test_tags_that_were_read_as_markup_end_sentences_too(tiny):
    text = f"<p>{FILLER}</p><p>no full stop here</p><p>nor here<br>nor here!😍 the last</p>"
    sentences = sentences_of(tiny._pipeline.prepare(Post(text)).segments, text)
    found = [text[own[0].span[0] : own[-1].span[1]] for own in sentences]
    assert found == [FILLER, "no full stop here", "nor here", "nor here!😍", "the last"]


PIECES = [
    "<br>",
    "Word",
    "word",
    ". ",
    " ",
    " ",
    "\n",
    "?",
    "😀",
    "\u200b",
    "@user",
    "https://a.com/b",
    "…",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=60), st.integers(1, 5))
def test_every_word_is_in_one_sentence_and_spans_never_overlap(tiny, pieces, most):
    text, segments, sentences = split(tiny, "".join(pieces))
    for found in (sentences, joined_down_to(most, sentences)):
        words = "".join(word.text for own in found for word in own)
        assert "".join(words.split()) == "".join(" ".join(each.text for each in segments).split())
        edges = [0, *(at for own in found for at in (own[0].span[0], own[-1].span[1])), len(text)]
        assert edges == sorted(edges)
    assert len(joined_down_to(most, sentences)) == min(most, len(sentences))
