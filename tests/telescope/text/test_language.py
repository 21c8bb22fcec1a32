import pytest

from telescope.text.language import language_code


@pytest.mark.parametrize(
    ("given", "code"),
    [
        *[(tag, "pt") for tag in ("pt", "PT", " pt-BR ", "pt_BR", "por", "pt_BR.UTF-8")],
        *[(tag, "eu") for tag in ("eus", "baq", "eu-ES")],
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
