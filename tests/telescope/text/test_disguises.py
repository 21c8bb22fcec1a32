"""The cleaning `standard-2`: a disguised post cleans to the text of the plain one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from telescope.text.cleaning import clean
from tests.support.shared_data import open_rows
from tests.support.tiny_models import LANGUAGES, data_rows
from tests.support.tricks import TRICKS, TRICKS_BY_EVASION

POSTS = [
    "Descubre el encanto de la sierra con una escapada que combina naturaleza, gastronomía y"
    " tradición. ¿Te lo vas a perder?",
    "L'autobús de les vuit ha tornat a passar ple davant del col·legi i ens ha deixat mitja hora"
    " més esperant sota la pluja.",
    "O autobús das oito volveu pasar cheo e deixounos a vinte persoas agardando baixo a choiva"
    " outra media hora. Xa vai sendo hora.",
    "Zortzietako autobusa beteta pasatu da berriro, eta hogei lagun utzi gaitu euripean beste ordu"
    " erdiz zain. Ez da lehen aldia.",
    "Não sei se vocês viram, mas o ônibus da estação já não passa há três dias e ninguém dá uma"
    " explicação.",
    "In today's fast-paced world, a well-designed workspace is essential. It not only boosts"
    " productivity but also fosters creativity.",
]
POST = POSTS[0]
EVASION_OF = {name: kind for kind, tricks in TRICKS_BY_EVASION.items() for name in tricks}


def cleaned(text, cleaning="standard-2"):
    return clean(text, cleaning, 98_304)


@pytest.mark.parametrize("name", TRICKS)
def test_a_trick_is_undone_and_named(name):
    for post in POSTS:
        found = cleaned(TRICKS[name](post))
        assert found.text == post
        assert EVASION_OF[name] in found.evasion


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(POSTS),
    st.sampled_from(["pasted twice", "30 emoji after", "ja 100 times", "2,000 dashes before"]),
    st.sampled_from(["@ before each word", "U+3164 for spaces", "&nbsp; for spaces"]),
    st.sampled_from(["Cyrillic letters", "&#101; for e"]),
)
def test_tricks_on_top_of_each_other_are_undone(post, padding, spacing, letters):
    if spacing.startswith("&"):
        disguised = TRICKS[spacing](TRICKS[letters](TRICKS[padding](post)))
    else:
        disguised = TRICKS[letters](TRICKS[padding](TRICKS[spacing](post)))
    assert cleaned(disguised).text == post


@pytest.mark.parametrize("name", TRICKS)
def test_a_span_of_a_disguised_post_holds_the_disguised_word(name):
    disguised = TRICKS[name](POST)
    start, end = cleaned(disguised).original_span(POST.index("sierra"), POST.index(" con"))
    assert 0 < start < end < len(disguised)
    assert end - start <= len(TRICKS[name]("sierra"))
    if "sierra" in disguised:
        assert "sierra" in disguised[start:end]


@pytest.mark.parametrize(
    "text",
    [
        f"{POST} jajajajajajaja",
        f"ja ja ja ja ja ja {POST} kkkkkkkkkkkkkkkkkkkk",
        f"{POST} 😂😂😂😂😂😂 👨‍👩‍👧‍👦👨‍👩‍👧‍👦👨‍👩‍👧‍👦",
        f"{POST} no no no no no, goooooooooool!!!!!!!!!!!!",
        f"@ana @luis @el_pais @casa_de_la_cultura @pepe @marta @juan @eva @la_ser {POST}",
        "@ana @luis @marta @pepe @juan @eva @sara @leo @noa @hugo mirad esto.",
        f"{POST} #viajes #sierra #turismo #naturaleza #rural #escapada #comida #finde",
        "https://example.com/2024/05/the-mayor-of-the-city-says-that-the-bus-will-not-be-back-in-may",
        "Mira www.casa-de-la-cultura-de-la-sierra.es y escribe a ana@example.com.",
        "Set max_poll_interval_ms and session_timeout_ms in the file, as a state-of-the-art fix.",
        "Los resultados: 12, 15, 18, 21, 33, 45, 1.250, 2.300 y el teléfono +34 000 000 000.",
        "AT&T, R&D and &notes; stay, as do x² and mᵃ, and NÃO, IRMÃ and SÃO PAULO.",
        *(row["text"] for row in data_rows("hard-posts.jsonl")),
    ],
)
def test_ordinary_text_cleans_as_under_standard(text):
    old, new = cleaned(text, "standard"), cleaned(text)
    assert (new.text, new.evasion) == (old.text, old.evasion)


@pytest.mark.parametrize("tail", ["😂" * 15, "ja" * 30, "ja " * 25, "-" * 70])
def test_a_long_laugh_is_removed_but_not_called_evasion(tail):
    assert (cleaned(f"{POST} {tail}").text, cleaned(f"{POST} {tail}").evasion) == (POST, ())


@pytest.mark.parametrize(
    "chant", ["ja ", "vamos equipo ", "el pueblo unido jamás será vencido, y aquí seguimos todos. "]
)
def test_a_chant_stays_whole(chant):
    assert (cleaned(chant * 30).text, cleaned(chant * 30).evasion) == ((chant * 30).strip(), ())


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.encode().decode("latin-1"),
        lambda text: text.encode().decode("latin-1").encode().decode("latin-1"),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode().replace("'", "&#x27;"),
    ],
)
def test_what_software_breaks_is_repaired_and_not_called_evasion(damage):
    for post in POSTS:
        assert (cleaned(damage(post)).text, cleaned(damage(post)).evasion) == (post, ())


@pytest.mark.slow
def test_real_posts_clean_as_under_standard():
    texts = [row["text"] for language in LANGUAGES for row in open_rows(language)[:200]]
    same = sum(cleaned(text).text == cleaned(text, "standard").text for text in texts)
    assert same >= 0.995 * len(texts)


@pytest.mark.parametrize("end", ["", ".", " #sun", "!"])
def test_lines_of_dots_neither_add_a_final_stop_nor_take_one(end):
    text = f"This is a fine day to go out and walk in the park{end}"
    assert clean(text + "\n." * 200, "standard-2", 999).text == text
