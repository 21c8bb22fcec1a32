"""Cuts texts to the length of a post, so that long documents can calibrate short bands too."""

from dataclasses import replace

from calibrate.data import Example, seeded_share

SHORTEST, LONGEST = 60, 280  # characters


def cropped(example: Example, share: float, seed: int) -> Example:
    """That share of all texts ends early, at a word. None is copied, so each still counts once."""
    text = example.text
    if seeded_share(seed, "crop", text) >= share:
        return example
    length = round(SHORTEST * (LONGEST / SHORTEST) ** seeded_share(seed, "crop length", text))
    end = text.find(" ", length)
    return replace(example, text=text[:end]) if end > 0 else example
