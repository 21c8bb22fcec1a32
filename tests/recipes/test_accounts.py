import gzip
import json
import re

import pytest

from calibrate.data.examples import Example
from calibrate.fitting.calibration import Goal, calibrated
from recipes import accounts
from recipes.open_data import judge_with
from telescope.profiles.profile import Profile
from telescope.settings import Settings
from tests.support.synthetic import text_rows


def write_accounts(file, sources, posts):
    authors = [
        {"source": source, "label": label, "author": f"{source}{number}"}
        for source, label, count in sources
        for number in range(count)
    ] * posts
    rows = [row | author for row, author in zip(text_rows(len(authors)), authors, strict=True)]
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode()))


@pytest.mark.slow
def test_it_fits_and_then_measures_on_halves_that_do_not_overlap(tiny_profile, tmp_path, capsys):
    tiny, mine = Profile.load(tiny_profile), tmp_path / "mine"
    examples = [Example(row["text"], "human") for row in text_rows(60)]
    tiny.save(mine, calibrated(tiny, examples, Goal(0.1), Settings()).table)
    write_accounts(
        tmp_path / "accounts/open.jsonl.gz", [("a", "human", 40), ("b", "machine", 5)], 5
    )
    unseen = [("stackexchange", "human", 3), ("tweepfake_humans", "human", 2), ("c", "machine", 8)]
    write_accounts(tmp_path / "accounts/unseen.jsonl.gz", unseen, 10)

    fitted = accounts.fit(tmp_path, profile := Profile.load(mine), judge_with(profile))
    profile.save(mine, profile.thresholds.model_copy(update={"accounts": fitted}))
    people, generated = [], []
    for half in accounts.Half:
        capsys.readouterr()
        accounts.measure(tmp_path, half, str(mine))
        printed = capsys.readouterr().out
        people.append(int(re.search(r"People at 10 posts: \d+ of (\d+)", printed)[1]))
        generated.append(int(re.search(r"(?s)c \(generated.*?10 posts: \d+ of (\d+)", printed)[1]))

    assert 30 <= Profile.load(mine).thresholds.accounts.authors <= 40
    assert (people, sum(generated)) == ([2, 5], 8)


def test_each_source_weighs_the_same():
    assert accounts.mean_of_shares([[True], [False] * 99]).startswith("50.0%")
