"""The steps before the models, on seeded mixtures of every sign that they act on."""

import subprocess
import sys
from pathlib import Path

import pytest

FUZZ = """
import random, resource, sys
from typing import get_args

from telescope.post import Markup
from telescope.text.cleaning import clean_traced
from telescope.text.markup import shown_text
from tests.support.hostile import FRAGMENTS

resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
chance = random.Random(int(sys.argv[1]))
for size in [5, 20, 100] * 60 + [30_000]:
    parts = chance.sample(FRAGMENTS, chance.randint(2, 12))
    text = "".join(chance.choices(parts, k=size))
    for markup in get_args(Markup):
        print(markup, size, ascii(parts), flush=True)
        used = round(resource.getrusage(resource.RUSAGE_SELF).ru_utime)
        resource.setrlimit(resource.RLIMIT_CPU, (used + 30, resource.RLIM_INFINITY))
        shown = shown_text(text, markup)
        assert 0 <= shown.quoted <= 1
        for part in (shown.own, shown.left_out):
            if cleaned := (found := clean_traced(part, "standard-3", 2000)).text:
                start, end = found.original_span(0, len(cleaned))
                assert cleaned.encode() and 0 <= start <= end <= len(text)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 10))]
)
def test_no_post_takes_2_gb_or_30_seconds_or_raises(seed):
    command = [sys.executable, "-c", FUZZ, str(seed)]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout.splitlines()[-1:], done.stderr)
