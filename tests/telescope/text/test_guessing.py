"""`MARKUP=auto`: each post is read as what it is."""

import pytest

from telescope.text.markup import shown_text
from tests.support.tiny_models import data_rows


def parted(text, markup="auto"):
    shown = shown_text(text, markup)
    return " ".join(shown.own.text.split()), " ".join(shown.left_out.text.split())


@pytest.mark.parametrize(
    "text",
    [
        "if a < b and c > d then i <3 you [sic], 2*3*4 is 24, at 12:30:45",
        "use the <b> tag, or List<String>, or x<y and y>z <sarcasm>",
        "*sigh* my list:\n- eggs\n- milk\n1. first\n#1 fan #tag",
        ">_< no\n>:( no\n>5 people\n>= 3\n>>123456 this\n>o< too",
        "    An indented paragraph.\n\n    And   another one.\r\n",
        "don`t and can`t, ``so'' they ``said''",
        "no vino.Es raro, vale.es que no.me gusta",
        "open main.py and README.md in node.js, and/or at 5 km/h",
        "I booked on Booking.com, see std::vector::size and a:b:c :) :D :-P",
        "From: Madrid\nTo: Lisbon\nDate: 3 May\ntwo seats left",
        "In 1605 Cervantes wrote:\nsomething long",
        "my mum said:\nnever mind\n--\n" + "a long line of my own that goes on and on " * 3,
        "@ana@social.example ana@example.com https://a.dev/b www.a.dev/b @ana.bsky.social r/spain",
        "a fa\u200bke word, and 👩\u200d👧",
        *(row["text"] for row in data_rows("hard-posts.jsonl")),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_plain_text_that_only_looks_like_markup_stays_as_it_is(text):
    shown = shown_text(text, "auto")
    assert (shown.own.text, shown.left_out.text, shown.quoted) == (text, "", 0)


@pytest.mark.parametrize(
    ("text", "own", "left_out"),
    [
        ("> theirs\nmine\n>and theirs\n2*3*4", "mine 2*3*4", "theirs and theirs"),
        ("> **theirs**\nmine, 2*3*4 a<b and c>d", "mine, 2*3*4 a<b and c>d", "theirs"),
        ("mine\n>>> theirs\nand theirs", "mine", "theirs and theirs"),
        ("<p>&gt; theirs</p><p>mine</p>", "mine", "theirs"),
        ("<b>mine</b> x<y and more\n> theirs", "mine x<y and more", "theirs"),
        ("see:\n```html\n<p>code</p>\n```\nmine", "see: mine", "<p>code</p>"),
        ("it fails:\n\n    x = f(1)\n    g(x)\n\nwhy", "it fails: why", "x = f(1) g(x)"),
        ("**mine**\n\n    and mine\n-- \nAna", "mine and mine", "Ana"),
        ("mine\n--\nAna Ruiz\nSales", "mine", "Ana Ruiz Sales"),
        ("mine\n\nSent from my iPhone", "mine", ""),
        ("Ana wrote:\n> theirs\nmine", "mine", "theirs"),
        ("> -----Original Message-----\n> theirs\nmine", "mine", "theirs"),
        (
            "<div>mine</div><hr><b>From:</b> A<br><b>Subject:</b> b<br><p>theirs</p>",
            "mine",
            "theirs",
        ),
    ],
)
def test_a_reply_is_parted_from_what_it_quotes(text, own, left_out):
    assert parted(text) == (own, left_out)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("sign", ["", "> "])
@pytest.mark.parametrize(
    "header",
    [
        "On Mon, Mar 25, 2024 at 6:30 PM Ana <ana@example.com> wrote:",
        "On Mon, Mar 25, 2024 at 6:30 PM Ana Ruiz <\nana@example.com> wrote:",
        "On Mon, Mar 25, 2024 at 6:30 PM Ana Ruiz <ana@example.com>\nwrote:",
        "On March 25, 2024, Ana wrote:",
        "El lun, 25 mar 2024 a las 18:30, Ana (<ana@example.com>) escribió:",
        "El 25/3/24, Ana va escriure:",
        "Missatge de Ana <ana@example.com> del dia dl., 25 de març 2024 a les 18:30:",
        "O luns, 25 de mar. de 2024 ás 18:30, Ana escribiu:",
        "Em seg., 25 de mar. de 2024 às 18:30, Ana <ana@example.com> escreveu:",
        "Ana (ana@example.com) erabiltzaileak hau idatzi du (2024 mar. 25, al. (18:30)):",
        "-----Mensaje original-----\nDe: Ana\nEnviado el: lunes\nPara: Luis\nAsunto: mesas",
        "---------- Forwarded message ---------\nFrom: Ana <ana@example.com>\nDate: Monday",
        "-------- Jatorrizko mezua --------",
        "________________________________\nFrom: Ana\nSent: Monday\nTo: Luis\nSubject: desks",
        "De: Ana <ana@example.com>\nEnviada em: segunda-feira\nAssunto: mesas",
        "Begin forwarded message:\n\nFrom: Ana <ana@example.com>\nSubject: desks",
    ],
)
def test_an_earlier_message_is_not_the_authors(header, sign, newline):
    text = f"On 2 counts, mine\n\n{header}\n\n{sign}theirs\n{sign}\n{sign}too"
    assert parted(text.replace("\n", newline)) == ("On 2 counts, mine", "theirs too")


@pytest.mark.parametrize("markup", ["auto", "markdown"])
@pytest.mark.parametrize(
    "token",
    [
        *["<@709700000000000011>", "<@!70970000>", "<@&70970000>", "<#812345678901234000>"],
        *["<@U024BE7LH>", "<#C024BE7LR|general>", "<!here>", "<t:1711391400:R>", "/u/desk_fan"],
        *["@ana:matrix.org", "<a:leafy:812345678901234567>", ":blobcat:", ":+1::skin-tone-2:"],
        *["youtu.be/x7Kq2LmZ0aB", "elpais.es/espana/2024-03...", "blog.example.dev", "a.tv?v=1"],
        *["\ufeff", "\u200b", "\n\n&amp;#x200B;\n\n", "\n\u2063\n\u2063\n\u2063\n"],
    ],
)
def test_what_a_platform_adds_is_no_word(token, markup):
    text = shown_text(f"{token} one {token} two, three and four.", markup).own.text
    assert (text.split(), "  " in text) == (["one", "two,", "three", "and", "four."], False)


def test_a_host_with_a_words_ending_is_a_link_where_it_follows_the_last_sentence():
    assert parted("Leedlo entero. eldiario.es") == ("Leedlo entero.", "")


@pytest.mark.parametrize("form", [":{}:", "<:{}:812345678901234567>", "a.dev/{}"])
def test_words_that_are_dressed_as_emotes_or_links_stay_the_authors(form):
    words = "the garden is more than just green space for all of us"
    assert parted(" ".join(map(form.format, words.split()))) == (words, "")


def test_a_link_ends_at_a_blank_that_stands_for_a_space():
    assert parted("a.dev/b\u3164the\u3164text") == ("\u3164the\u3164text", "")


def test_a_blank_after_every_word_is_left_for_cleaning_to_name():
    text = "the garden is more than a space".replace(" ", "\u200b ")
    assert shown_text(text, "auto").own.text == text
