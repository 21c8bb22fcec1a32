"""Cuts texts to the length of a post, so that long documents can calibrate short bands too."""

from dataclasses import replace

from calibrate.data.examples import Example, seeded_share

SHORTEST, LONGEST = 60, 280  # characters


def cut_at_word(text: str, characters: int) -> str:
    """The opening words of `text` that fit in so many characters."""
    return text if len(text) <= characters else text[: characters + 1].rsplit(" ", 1)[0]


def cropped(example: Example, share: float, seed: int) -> Example:
    """That share of all texts ends early, at a word. None is copied, so each still counts once."""
    text = example.text
    if seeded_share(seed, "crop", text) >= share:
        return example
    length = round(SHORTEST * (LONGEST / SHORTEST) ** seeded_share(seed, "crop length", text))
    return replace(example, text=cut_at_word(text, length))
