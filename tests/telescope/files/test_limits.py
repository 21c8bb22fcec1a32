import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from telescope import UserError
from telescope.files import InputFile
from telescope.files.formats import allowance
from tests.support.hostile_files import BOMBS, capped

ROOT = Path(__file__).parents[3]
QUICK = {"huge-value.parquet", "far-cell.xlsx", "tabs.gz", "line-ends.gz", "parquet.gz"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=pytest.mark.slow if n in QUICK else pytest.mark.long) for n in BOMBS],
)
def test_a_small_file_that_unpacks_to_gigabytes_is_refused_within_the_caps(tmp_path, name):
    (tmp_path / name).write_bytes(BOMBS[name]())
    command = [sys.executable, "-m", "telescope", "split", name, "--out", "out"]

    result = subprocess.run(command, cwd=tmp_path, capture_output=True, preexec_fn=capped)

    assert result.returncode == 2, result.stderr[-2000:]
    cause = "has too many unclosed quotes" if "quotes" in name else "unpacks to too much"
    assert result.stderr.splitlines()[-1].startswith(f"Error: {name} {cause}".encode())


@pytest.mark.parametrize(
    "count",
    [pytest.param(300, marks=pytest.mark.slow), pytest.param(10_000, marks=pytest.mark.long)],
)
def test_a_damaged_file_gives_posts_or_a_one_line_error_within_the_caps(count):
    command = [sys.executable, "-m", "tests.support.hostile_files", "0", str(count)]
    read = int(subprocess.check_output(command, cwd=ROOT))
    assert 0.2 * count < read < 0.8 * count


@pytest.mark.parametrize("unit", allowance.LIMITS)
def test_the_allowance_grows_with_the_file(tmp_path, monkeypatch, unit):
    monkeypatch.setitem(allowance.LIMITS, unit, (100, allowance.LIMITS[unit][1]))

    def rows_read(texts, pack=gzip.compress):
        lines = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in texts)
        (tmp_path / "a").write_bytes(pack(lines.encode()))
        return len(list(InputFile(tmp_path / "a").rows("text")))

    assert rows_read(f"Post number {number}" for number in range(2000)) == 2000
    assert rows_read(["a, a, a"] * 2000, pack=bytes) == 2000
    with pytest.raises(UserError, match=f"unpacks to too much: over 100 {unit}"):
        rows_read(["a, a, a"] * 2000)
