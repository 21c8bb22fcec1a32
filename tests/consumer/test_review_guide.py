"""Runs docs/review.md from top to bottom, on Apache Kafka and with a tiny model."""

import json
import os
import random
import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from telescope import Detector
from telescope.files.decisions import read_decisions
from telescope.review import Case
from tests.support.instance import ROOT

pytestmark = pytest.mark.slow

WORDS = "we they got went back home with the kids and had a really good laugh about it all"


def blocks(kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / "docs/review.md").read_text("utf-8"), re.S)


def decide_as_the_page_would(page, path):
    """tests/telescope/cli/test_review_page.py does this in a browser."""
    rows = json.loads(re.search(r'id="rows">(.*?)</script>', page)[1])
    truths = {"audit": "human", "account": "machine", "post": "machine"}
    lines = [f"{r['id']},{truths[r['kind']]},{r['kind']},{r['chance'] or ''}" for r in rows]
    path.write_text("\n".join(["post_id,decision,kind,chance", *lines]))


def test_a_team_gets_from_its_stream_to_its_own_thresholds(
    stream, invoke, tiny_profile, tmp_path, monkeypatch
):
    chance, created = random.Random(0), (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    texts = [" ".join(chance.sample(WORDS.split(), 14)) for _ in range(300)]
    posts = [
        {"id": f"p-{n}", "text": text, "author": f"u-{n % 50}" if n % 2 else None}
        for n, text in enumerate(texts)
    ]
    stream.send([json.dumps(post | {"created": created}).encode() for post in posts])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TELESCOPE_BOOTSTRAP_SERVERS", stream.broker.address)
    monkeypatch.setenv("TELESCOPE_PROFILE", str(tiny_profile))

    for line in "".join(blocks("sh")).splitlines():
        command, *redirection = re.split(" (>>?) ", line)
        program, *words = shlex.split(command)
        if program == "export":
            for word in words:
                monkeypatch.setenv(*word.split("="))
            continue
        finished = invoke(*(stream.input if word == "posts" else word for word in words))
        assert (program, finished.returncode) == ("telescope", 0), f"{line}\n{finished.stderr}"
        if redirection:
            with Path(redirection[1]).open("a" if redirection[0] == ">>" else "w") as file:
                file.write(finished.stdout)
        if "--report" in words:
            page = Path("queue.html").read_text("utf-8")
            assert 0 < page.count('class="case"') <= 20
            assert any(text in page for text in texts)
            decide_as_the_page_would(page, Path("decisions.csv"))

    [verdict] = Detector.load(os.environ["TELESCOPE_PROFILE"]).detect([WORDS])
    assert verdict.profile.startswith("ours@")
    assert verdict.threshold is not None


def test_the_pages_samples_are_read(tmp_path):
    [case], [decisions] = blocks("json"), blocks("csv")
    (tmp_path / "d.csv").write_text(decisions)

    assert json.loads(Case.model_validate_json(case).to_json()) == json.loads(case)
    assert read_decisions(tmp_path / "d.csv")["p-93"].chance == 0.0004
