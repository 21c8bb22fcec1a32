"""The rows of the open corpus that `default` is trained and calibrated on."""

from collections import defaultdict
from collections.abc import Iterable

from calibrate.data.examples import seeded_share
from calibrate.data.turns import in_turn
from recipes.open_data import LANGUAGES, Row, cropped, take
from recipes.translation import translated

POSTS = ("social", "civic", "forum", "review", "message", "comment", "chat", "opinion", "blog")

# The share of groups that is kept from training. Human text is scarce in some languages.
_HELD_GENERATED, _HELD_HUMAN, _HELD_SCARCE = 0.12, 0.25, 0.42
_SCARCE = ("pt", "eu")
# From, to, and the rows of each label.
_TRANSLATIONS = (("es", "gl", 400), ("pt", "gl", 200), ("es", "ca", 500), ("es", "pt", 400))
_TRANSLATIONS_TO_CALIBRATE = (("es", "gl", 250), ("pt", "gl", 150), ("es", "ca", 250))
_TRANSLATIONS_TO_CALIBRATE += (("es", "pt", 400), ("pt", "es", 250))

_CROPS = (90, 140, 260, 110, 170, 120, 100, 200, 130, 340)  # characters
_LONG, _LONG_ENGLISH = 680, 1080  # characters: more than one segment


def is_kept_for_accounts(author: str) -> bool:
    """Accounts are calibrated on authors whom no part was trained on."""
    return seeded_share(0, "author", author) < 0.5


def split(corpus: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows to train on and those held from it, by group, and less the accounts' authors."""
    shares: dict[str, float] = defaultdict(lambda: _HELD_GENERATED)
    for row in corpus:
        if row["label"] == "human":
            own = _HELD_SCARCE if row["language"] in _SCARCE else _HELD_HUMAN
            shares[row["group"]] = max(shares[row["group"]], own)
    training, held = [], []
    for row in corpus:
        if not (row.get("author") and is_kept_for_accounts(row["author"])):
            is_held = seeded_share(0, "held", row["group"]) < shares[row["group"]]
            (held if is_held else training).append(row)
    return training, held


def _translations(rows: list[Row], label: str, plan: Iterable[tuple[str, str, int]]) -> list[Row]:
    made = []
    for source, target, count in plan:
        own = [
            row
            for row in rows
            if (row["language"], row["label"]) == (source, label)
            and row["domain"] in (*POSTS, "article", "advice")
        ]
        own.sort(key=lambda row: seeded_share(0, target, row["text"]))
        chosen = take(own, count, lambda row: row["source"])
        made += translated([cropped(row, 400) for row in chosen], source, target)
    return made


def training_rows(rows: list[Row]) -> list[Row]:
    """A rewrite keeps a person's content, so it would teach that people's text is generated."""
    own = [row for row in rows if row["label"] == "human" or row["task"] == "generate"]
    to_translate = [row for row in own if row["source"] != "written"]  # it is in all six already
    for label in ("human", "machine"):
        own += _translations(to_translate, label, _TRANSLATIONS)
    return own


def _at_post_length(row: Row) -> Row:
    return cropped(row, _CROPS[int(seeded_share(0, "crop", row["text"]) * len(_CROPS))])


def generated_rows(held: list[Row], count: int) -> list[Row]:
    own = [row for row in held if row["label"] == "machine" and row["task"] == "generate"]
    chosen = take(own, count, lambda row: (row["source"], row["language"]))
    return list(map(_at_post_length, chosen))


def human_rows(held: list[Row]) -> dict[str, list[Row]]:
    """For each language, at the length of posts, and in an order that mixes the sources evenly."""
    humans = [row for row in held if row["label"] == "human"]
    humans += _translations(humans, "human", _TRANSLATIONS_TO_CALIBRATE)

    def kind(row: Row) -> tuple[str, int]:
        # Posts count three times: they are the most like what the profile will judge.
        turns = 3 if row["domain"] in POSTS else 1
        return row["source"], int(turns * seeded_share(0, "kind", row["text"]))

    by_language = {name: [row for row in humans if row["language"] == name] for name in LANGUAGES}
    return {
        name: [_at_post_length(row) for row in in_turn(own, kind)]
        for name, own in by_language.items()
    }


def long_human_rows(held: list[Row], count: int) -> list[Row]:
    """So many of each language. The passages of one group are joined until they are long."""
    passages: dict[tuple[str, str, str], str] = defaultdict(str)
    found: dict[str, list[Row]] = defaultdict(list)
    for row in held:
        if row["label"] == "human":
            key = row["source"], row["language"], row["group"]
            passages[key] = f"{passages[key]} {row['text']}".strip()
            length = _LONG_ENGLISH if row["language"] == "en" else _LONG
            if len(passages[key]) >= length:
                found[row["language"]].append(cropped(row | {"text": passages.pop(key)}, length))
    return [row for own in found.values() for row in take(own, count, lambda row: row["source"])]
