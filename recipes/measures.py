"""Measures the built-in profiles on held-out texts: python -m recipes.measures DATA_FOLDER"""

import random
from collections.abc import Callable
from pathlib import Path

import typer

from calibrate.data.scoring import CachedScoring
from recipes.held_out import held_out_sets
from recipes.open_data import Row, telescope, write_rows
from telescope.post import Post
from telescope.profiles.profile import Profile
from telescope.scoring.judging import judge
from telescope.settings import Settings

BESIDE_ZERO_SHOT = ("written", "maide-up")
_CYRILLIC = dict(zip("aceopxyACEOPT", "асеорхуАСЕОРТ", strict=True))


def _swapped(share: float, change: Callable[[str], str]) -> Callable[[str], str]:
    def disguise(text: str) -> str:
        chance = random.Random(text)
        return "".join(change(each) if chance.random() < share else each for each in text)

    return disguise


DISGUISES = {
    "some look-alike letters": _swapped(0.3, lambda each: _CYRILLIC.get(each, each)),
    "all look-alike letters": _swapped(1, lambda each: _CYRILLIC.get(each, each)),
    "zero-width characters": _swapped(0.2, lambda each: each + "\u200b"),
    "changed spacing": _swapped(0.5, lambda each: " \u2009\n" if each == " " else each),
}


def measure_stability(rows: list[Row], profile: Profile) -> None:
    """How many verdicts outlast a disguise, and how many flags the cascade."""
    pipeline = CachedScoring(profile, Settings.load()).pipeline
    table = profile.thresholds
    assert table

    def labels(change: Callable[[str], str], cascade: bool = False) -> list[str]:
        posts = [Post(change(row["text"])) for row in rows]
        measurements = pipeline.measure(posts, table.cascade_cut if cascade else None)
        return [judge(measurement, table).label for measurement in measurements]

    plain = labels(str)
    for name, disguise in DISGUISES.items():
        same = sum(before == after for before, after in zip(plain, labels(disguise), strict=True))
        print(f"{name}: the same verdict on {same:,} of {len(rows):,} posts")
    kept = labels(str, cascade=True).count("machine")
    print(f"cascade: {kept} of {plain.count('machine')} flags stay")


def main(data: Path, profile: str = "default", work: Path = Path("build/measures")) -> None:
    sets = held_out_sets(data)
    for name, rows in sets.items():
        print(f"\n{name}", flush=True)
        options = ["--profile", profile, "--limit=0", "--no-schemes"]
        options += ["--profile=smollm2-135m"] if name in BESIDE_ZERO_SHOT else []
        options += [f"--by={column}" for column in ("source", "task") if rows[-1].get(column)]
        telescope("evaluate", write_rows(work / f"{name}.jsonl", rows), *options)
    measure_stability(sets["written"], Profile.load(profile))


if __name__ == "__main__":
    typer.run(main)
