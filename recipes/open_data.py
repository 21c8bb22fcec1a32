"""The open corpus that the built-in profiles are made from."""

import gzip
import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from calibrate.data.cropping import cut_at_word
from calibrate.data.examples import seeded_share
from calibrate.data.turns import in_turn
from telescope.post import Post
from telescope.profiles.profile import Profile
from telescope.scoring.judging import Judgement, judge
from telescope.settings import Settings

Row = dict[str, Any]
Judge = Callable[[Sequence[Row]], list[Judgement]]
Cascade = Annotated[bool, typer.Option(help="Score with the cascade, which is faster.")]

LANGUAGES = ("es", "ca", "gl", "eu", "pt", "en")
BUILT_IN = Path(__file__).parents[1] / "telescope" / "profiles"


def read_corpus(folder: Path) -> list[Row]:
    rows = []
    for language in LANGUAGES:
        with gzip.open(folder / f"{language}.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows += map(json.loads, lines)
    return sorted(rows, key=lambda row: seeded_share(0, "order", row["text"]))


def take(rows: Iterable[Row], count: int, kind: Callable[[Row], Any]) -> list[Row]:
    """The first `count` rows, taking each kind in turn for as long as it lasts."""
    return in_turn(rows, kind)[:count]


def post_of(row: Row) -> Post:
    return Post(row["text"], language=row["language"])


def origin(row: Row) -> str:
    """Its source, or that of the row which it translates."""
    return row.get("origin", row["source"])


def cropped(row: Row, characters: int) -> Row:
    return row | {"text": cut_at_word(row["text"], characters)}


def write_rows(file: Path, rows: Iterable[Row]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return file


def telescope(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "telescope", *map(str, arguments)], check=True)


def judge_with(profile: Profile, cascade: bool = False) -> Judge:
    from calibrate.data.scoring import CachedScoring  # it loads torch

    table = profile.thresholds
    assert table, "the profile is not calibrated"
    scoring = CachedScoring(profile, Settings.load(), table.cascade_cut if cascade else None)
    return lambda rows: [judge(each, table) for each in scoring.measure(list(map(post_of, rows)))]
