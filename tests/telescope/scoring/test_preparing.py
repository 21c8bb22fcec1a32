from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer

from telescope import Detector
from telescope.errors import BadRecordError
from telescope.events.decoding import decode_json, decode_text
from telescope.events.reader import EventReader
from telescope.files import EventRules, PostFields
from telescope.post import Markup, Post
from telescope.profiles.profile import Profile
from telescope.scoring.preparing import Preparer
from telescope.text.cleaning import Cleaning
from telescope.text.markup import shown_text
from tests.support.hostile import FRAGMENTS, hostile_posts, hostile_records
from tests.support.tiny_models import data_rows, sample_texts
from tests.support.tricks import TRICKS

MARKUPS, CLEANINGS = get_args(Markup), get_args(Cleaning)
GENERATED = (
    "In today's fast-paced world, a well-designed workspace is essential. It not only boosts"
    " productivity but also fosters creativity, balance and long-term well-being."
)
REPLY = "no idea what that is supposed to mean tbh, my desk is a door on two boxes and it works"
WRAPPINGS = [
    ("html", "<blockquote>{}</blockquote>"),
    ("html", "<pre><code>{}</code></pre>"),
    ("html", "<q>{}</q>"),
    ("markdown", "> {}\n\n"),
    ("markdown", "```\n{}\n```\n"),
    ("markdown", "    {}\n\n"),
    ("markdown", "`{}` "),
    ("bbcode", "[quote]{}[/quote]"),
    ("bbcode", "[code]{}[/code]"),
]
WRAPPINGS += [("auto", wrapping) for _, wrapping in WRAPPINGS if not wrapping.startswith(" ")]
TRAILERS = [
    "-----Original Message-----\nFrom: Ana <ana@example.com>\nSubject: desks\n\n{}",
    "On Mon, 25 Mar 2024 at 18:30, Ana <ana@example.com> wrote:\n> {}",
    "\n-- \n{}",
]


@pytest.fixture(scope="module")
def preparer():
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(sample_texts(), 1500, show_progress=False)
    spec = Profile.load("smollm2-135m").spec

    def made(markup="plain", cleaning="standard-2"):
        settings = {"cleaning": cleaning, "max_tokens": 192, "max_windows": 16}
        return Preparer(spec.model_copy(update=settings), lambda _: tokenizer, markup)

    return made


def texts_of(prepared):
    return [segment.text for segment in prepared.segments]


@pytest.mark.parametrize("row", data_rows("platform-posts.jsonl"), ids=lambda row: row["kind"])
def test_a_platforms_post_is_scored_as_its_plain_text(preparer, row):
    for cleaning in ["standard-2"] if row["markup"] == "plain" else CLEANINGS:
        marked = preparer(row["markup"], cleaning).prepare(Post(row["text"]))
        plain = preparer("plain", cleaning).prepare(Post(row["plain"]))
        assert texts_of(marked) == texts_of(plain) != []
        assert marked.unscored.text_digest == plain.unscored.text_digest
        assert (marked.unscored.evasion, marked.unscored.quoted_only) == ((), False)


@pytest.mark.parametrize(
    "row",
    data_rows("platform-posts.jsonl") + data_rows("unlabelled-markup.jsonl"),
    ids=lambda row: row["kind"],
)
def test_with_no_markup_named_a_post_is_scored_as_its_plain_text(preparer, row):
    marked = preparer("auto").prepare(Post(row["text"]))
    assert texts_of(marked) == texts_of(preparer("plain").prepare(Post(row["plain"]))) != []
    assert (marked.unscored.evasion, marked.unscored.quoted_only) == ((), False)


@pytest.mark.parametrize("trick", TRICKS)
def test_guessing_the_markup_lets_no_disguise_through(preparer, trick):
    post = Post(TRICKS[trick](GENERATED))
    guessed, plain = preparer("auto").prepare(post), preparer("plain").prepare(post)
    assert (texts_of(guessed), guessed.unscored) == (texts_of(plain), plain.unscored)


@pytest.mark.parametrize(
    "wrapping",
    [
        *TRAILERS,
        *(wrapping for markup, wrapping in WRAPPINGS if markup == "auto"),
        "@ana 👍\n> {}",
        "<span hidden>{}</span>",
        "<p></p><!-- {} -->",
        "<script>{}</script>",
        '<a title="{}"></a>',
        "![{}](https://example.com/a.png)",
        "-----Original Message-----\nFrom: a\nSubject: {}",
    ],
)
def test_a_post_that_is_wrapped_whole_is_scored_and_has_no_word_of_its_own(preparer, wrapping):
    prepared = preparer("auto").prepare(Post(wrapping.format(GENERATED)))
    assert texts_of(prepared)[0].removeprefix("Subject: ").endswith(GENERATED)
    assert (prepared.unscored.quoted_only, prepared.unscored.quoted) == (True, 1)


@pytest.mark.parametrize("trailer", TRAILERS)
def test_thanks_above_a_message_of_any_length_is_a_word_of_ones_own(preparer, trailer):
    text = "Thanks!\n\n" + trailer.format(" ".join(f"{GENERATED} {at}" for at in range(700)))
    assert 0.99 < shown_text(text, "auto").quoted < 1


@pytest.mark.parametrize(
    ("text", "given", "language"),
    [
        (GENERATED, "fr", "en"),
        (GENERATED, "es", "en"),
        (GENERATED, "tlh", "en"),  # which the identifier does not know
        ("Le bus de huit heures est encore passé plein et nous a laissés attendre.", "es", "fr"),
        ("El autobús de las ocho ha vuelto a pasar lleno", "fr", "es"),
        ("a casa da praia está fechada", "Galego", "gl"),
        ("a casa da praia está fechada", "Portuguese", "pt"),
        ("😂😂😂", "euskara", "eu"),
    ],
)
def test_a_given_language_settles_only_close_calls(preparer, text, given, language):
    assert preparer().prepare(Post(text, language=given)).unscored.language == language


@pytest.mark.parametrize("cleaning", CLEANINGS)
@pytest.mark.parametrize(("markup", "wrapping"), WRAPPINGS)
def test_a_reply_is_scored_without_what_it_quotes(preparer, cleaning, markup, wrapping):
    text = wrapping.format(GENERATED) + REPLY
    prepared = preparer(markup, cleaning).prepare(Post(text))
    [segment] = prepared.segments
    assert segment.text == text[slice(*segment.span)] == REPLY
    assert (round(prepared.unscored.quoted, 1), prepared.unscored.quoted_only) == (0.7, False)


@pytest.mark.parametrize("after", ["", "this", "😂" * 30, "ha " * 100])
@pytest.mark.parametrize(("markup", "wrapping"), WRAPPINGS)
def test_a_post_does_not_vanish_in_a_quotation(preparer, markup, wrapping, after):
    text = wrapping.format(GENERATED) + after
    prepared = preparer(markup).prepare(Post(text))
    [segment] = prepared.segments
    assert segment.text == text[slice(*segment.span)] == GENERATED
    assert prepared.unscored.quoted_only


def test_a_reply_in_another_language_is_not_judged_by_what_it_quotes(preparer):
    reply = "Le bus de huit heures est encore passé plein et nous a laissés attendre sous la pluie."
    prepared = preparer("html").prepare(Post(f"<q>{GENERATED[:68]}</q>{reply}"))
    assert (prepared.unscored.reason, prepared.unscored.language) == ("unsupported_language", "fr")


def test_two_parts_that_are_each_too_short_are_scored_together(preparer):
    own, quoted = "the desk is a door", "and the chair is a box"
    prepared = preparer("bbcode").prepare(Post(f"{own}[quote]{quoted}[/quote]", language="en"))
    assert (texts_of(prepared), prepared.unscored.quoted_only) == ([f"{own} {quoted}"], True)


@pytest.mark.slow
def test_a_quotation_that_would_be_flagged_is_undecided(tiny, tiny_profile):
    texts = [text for text in sample_texts() if "<" not in text and text == " ".join(text.split())]
    plain = tiny.detect(texts)
    quoted = Detector.load(tiny_profile, markup="html").detect([f"<q>{t}</q>" for t in texts])
    outcomes = {(old.label, new.label, new.reason) for old, new in zip(plain, quoted, strict=True)}
    assert {each for each in outcomes if each[0] != "undecided"} == {
        ("machine", "undecided", "quoted_only"),
        ("human", "human", None),
    }
    assert {verdict.quoted for verdict in quoted if verdict.tokens} == {1.0}


def test_a_stored_probe_keeps_its_language_and_is_read_as_plain_text(preparer):
    probe = preparer("auto", "none").prepare_probe(f"> {GENERATED}", "eu")
    assert (texts_of(probe), probe.unscored.language) == ([f"> {GENERATED}"], "eu")


def test_encoded_letters_are_named_though_the_parser_decodes_them(preparer):
    prepared = preparer("html").prepare(Post(GENERATED.replace("e", "&#101;")))
    assert (texts_of(prepared), prepared.unscored.evasion) == ([GENERATED], ("encoded_letters",))


@pytest.mark.parametrize("cleaning", CLEANINGS)
def test_each_word_of_each_segment_is_traced_to_the_original(preparer, cleaning):
    text = "<p>" + "</p><p>".join(f"<b>word{at}</b> and thing{at * 7}" for at in range(100))
    prepared = preparer("html", cleaning).prepare(Post(text, language="en"))
    assert len(prepared.segments) > 2
    for segment in prepared.segments:
        end = 0
        for word in segment.text.split():
            start = segment.text.index(word, end)
            end = start + len(word)
            assert text[slice(*segment.original_span(start, end))] == word


def test_a_text_pasted_twice_is_scored_once_and_a_chant_is_not_scored(preparer):
    assert texts_of(preparer().prepare(Post(f"{GENERATED} {GENERATED}"))) == [GENERATED]
    assert preparer().prepare(Post("we want it now " * 30)).unscored.reason == "unscorable"


def test_a_few_emoji_do_not_make_a_short_post_a_repetition(preparer):
    post = Post(f"{GENERATED[:68]} {'😂' * 11}")
    assert preparer(cleaning="standard").prepare(post).unscored.reason == "unscorable"
    prepared = preparer().prepare(post)
    assert (texts_of(prepared), prepared.unscored.evasion) == ([GENERATED[:68]], ())


@pytest.mark.slow
@pytest.mark.parametrize("cleaning", ["standard", "standard-2"])
def test_a_body_after_a_megabyte_of_filler_is_read(preparer, cleaning):
    text = "@a " * 350_000 + GENERATED
    prepared = preparer(cleaning=cleaning).prepare(Post(text))
    [segment] = prepared.segments
    assert segment.text == text[slice(*segment.span)] == GENERATED
    assert prepared.unscored.truncated


def check(prepared, text):
    assert bool(prepared.segments) == (prepared.unscored.reason is None)
    assert 0 <= prepared.unscored.quoted <= 1
    for segment in prepared.segments:
        assert segment.text.encode()
        assert 0 <= segment.span[0] <= segment.span[1] <= len(text)


@pytest.mark.parametrize("markup", MARKUPS)
@given(
    cleaning=st.sampled_from(CLEANINGS),
    parts=st.lists(st.sampled_from([*FRAGMENTS, REPLY, GENERATED]) | st.text(), max_size=40),
)
def test_any_text_is_prepared(preparer, markup, cleaning, parts):
    text = "".join(parts)
    check(preparer(markup, cleaning).prepare(Post(text)), text)


@pytest.mark.slow
@pytest.mark.parametrize("markup", MARKUPS)
def test_hostile_posts_are_prepared(preparer, markup):
    prepare = preparer(markup).prepare
    for _, text in hostile_posts(1000, mixtures=50):
        check(prepare(Post(text + GENERATED)), text + GENERATED)


JSON_FRAGMENTS = [
    *[b'{"text":', b'"lang":', b'"id":', b'"a"', b'"\\ud83d"', b'"es"', b"1e999", b"NaN", b"null"],
    *[b"[", b"]", b"{", b"}", b",", b'"', b"\\", b"\xff", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"\0"],
]
JSON_VALUES = st.sampled_from(JSON_FRAGMENTS[3:9]) | st.sampled_from([b'["es"]', b"{}", b"[[1]]"])


@given(
    st.lists(st.sampled_from(JSON_FRAGMENTS) | st.binary(max_size=3)).map(b"".join)
    | st.tuples(*[JSON_VALUES] * 3).map(lambda values: b'{"text":%b,"id":%b,"lang":%b}' % values)
    | st.sampled_from([record for _, record in hostile_records(6000)])
)
def test_any_record_is_a_post_or_a_bad_record(preparer, record):
    try:
        post = EventReader(PostFields(language="lang"), EventRules()).read(
            decode_json(decode_text(record)), "0"
        )
    except BadRecordError as error:
        assert str(error).encode()
    else:
        assert post.id.encode()
        check(preparer().prepare(post), post.text)
