import pytest

from telescope.text.language import language_code, unsupported_advice


@pytest.mark.parametrize(
    ("given", "code"),
    [
        *[(tag, "pt") for tag in ("pt", "PT", " pt-BR ", "pt_BR", "por", "pt_BR.UTF-8")],
        *[(tag, "eu") for tag in ("eus", "baq", "eu-ES")],
        *[(name, "es") for name in ("Spanish", "ESPAÑOL", "espanol", "castellano", "Castellà")],
        *[(name, "eu") for name in ("Basque", "euskara", "euskera")],
        *[(name, "en") for name in ("English", "Inglés", "anglès", "Ｅnglish")],
        *[(name, "pt") for name in ("português", "Portuguese (Brazil)")],
        *[(name, "ca") for name in ("català", "Catalán", "valencià")],
        *[(name, "gl") for name in ("galego", "gallego", "Galician")],
        *[(name, "fr") for name in ("French", "français", "francés")],
        ("es-419", "es"),
        ("ca-ES-valencia", "ca"),
        ("en-EN", "en"),
        ("zh-Hant-TW", "zh"),
        ("iw", "he"),
        ("ast", "ast"),
        (["gl"], "gl"),
        (("es", "es-MX", "spa"), "es"),
        (["und", "es", None], "es"),
    ],
)
def test_a_tag_gives_its_language(given, code):
    assert language_code(given) == code


@pytest.mark.parametrize(
    "given",
    [
        *[
            "",
            " ",
            "und",
            "zxx",
            "qme",
            "qam",
            "qht",
            "art",
            "mul",
            "mis",
            "un",
            "xx",
            "N/A",
            "nan",
        ],
        *["unknown", "x-private", "es,en", "es en", "\ud800"],
        *[None, 7, True, [], [[]], {"code": "es"}, ["es", "en"]],
    ],
)
def test_what_names_no_one_language_gives_none(given):
    assert language_code(given) is None


def test_the_advice_on_an_unsupported_language_names_it():
    advice = unsupported_advice({"it": 2, "fr": 1200}, ["es", "en"])
    assert "French (fr) 1,200, Italian (it) 2. It scores en, es." in advice
