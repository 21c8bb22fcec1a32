import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.text.cleaning import clean
from tests.support.tiny_models import sample_texts


def cleaned(text):
    return clean(text, "standard", 10_000)


@pytest.mark.parametrize(
    "text",
    [
        "La paraula col·legi porta ela geminada, i aquí van els accents: à é ï ò ú ç ñ ã.",
        "Dijo Привет, как дела, а потом se fue.",
        "The word λόγος is Greek, and 5 μm is small, as is an α-helix.",
        "Family 👨‍👩‍👧 and flags 🏳️‍🌈 🇪🇸 and ❤️ and 1️⃣ stay.",
    ],
)
def test_honest_text_is_left_alone(text):
    assert (cleaned(text).text, cleaned(text).evasion) == (text, ())


@given(st.sampled_from(sample_texts()), st.randoms(), st.sampled_from("\u200b\u200d\u2060\u00ad"))
@pytest.mark.slow
def test_invisible_characters_and_spacing_change_nothing(text, chance, invisible):
    def disguised(letter):
        if letter == " ":
            return chance.choice([" ", "  ", "\n", "\u00a0", "\u2003"])
        return letter + invisible if letter.isalpha() and chance.random() < 0.2 else letter

    assert cleaned("".join(map(disguised, text))).text == cleaned(text).text


@pytest.mark.parametrize("twins", ["аеосір", "аеοсіρ"])
def test_look_alike_letters_are_restored(twins):
    text = "A copy of the paper is on the piano, o algo así."
    found = cleaned(text.translate(str.maketrans("aeocip", twins)))
    assert (found.text, found.evasion) == (text, ("look_alike_letters",))


def test_a_span_points_into_the_original_text():
    text = "@amiga  Hola\u200b mundo https://example.com   adiós amigos"
    found = cleaned(text)
    start, end = found.original_span(found.text.index("mundo"), found.text.index(" amigos"))
    assert text[start:end] == "mundo https://example.com   adiós"


def test_filler_cannot_push_the_body_out_of_reach():
    assert clean("\u200b " * 5000 + "the body", "standard", 100).text == "the body"


def test_a_run_of_combining_marks_is_cut():
    assert cleaned("x" + "\u0316" * 5000 + " y").text == "x" + "\u0316" * 30 + " y"


@given(st.text(st.characters()), st.sampled_from(["none", "standard", "standard-2", "standard-3"]))
def test_clean_text_can_always_be_encoded(text, cleaning):
    assert clean(text, cleaning, 50).text.encode().decode() == clean(text, cleaning, 50).text


def test_capitals_are_undone_and_still_traced_to_the_original():
    typed = "@ANA  İZMİR IS FAR. ¿WHO GOES THERE?"
    found = clean(typed, "standard-3", 999)
    assert found.text.endswith(" is far. ¿Who goes there?")
    start, end = found.original_span(found.text.index("goes"), len(found.text))
    assert typed[start:end] == "GOES THERE?"
    assert clean("The NATO summit is far away.", "standard-3", 999).text.startswith("The NATO")
    assert clean(typed, "standard-2", 999).text.isupper()
