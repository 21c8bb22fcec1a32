"""Runs the commands of the manual as they are written, with tiny models in place of real ones."""

import csv
import json
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from calibrate.data.examples import read_examples
from telescope import Detector
from tests.support.synthetic import read_rows
from tests.support.tiny_models import write_model

DOCS = Path(__file__).parents[2] / "docs"
HUMAN_WORDS = "we they got went back home with the kids and had a really good laugh about it all"
MACHINE_WORDS = "this would provide an experience which is both memorable as well as unique for you"


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def jumbled(words, count, seed):
    chance = random.Random(seed)
    return [" ".join(chance.sample(words.split(), 14)) for _ in range(count)]


def write_csv(name, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture
def run_as_written(invoke, server, tiny_profile, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TELESCOPE_PROFILE", str(tiny_profile))
    stand_ins = {
        "smollm2-135m": tiny_profile,
        "http://localhost:8000/v1": f"http://127.0.0.1:{server.server_port}/v1",
    }
    small = {
        "paper": ["--steps", 2],
        "fused": ["--steps", 2, "--encoder", write_model(tmp_path / "encoder", "xlm-roberta")],
    }

    def run(line):
        command, _, output = line.partition(" > ")
        program, *words = shlex.split(command)
        recipe = small[words[words.index("--recipe") + 1]] if "--recipe" in words else []
        finished = invoke(*(stand_ins.get(word, word) for word in words), *recipe)
        assert (program, finished.returncode) == ("telescope", 0), f"{line}\n{finished.stderr}"
        if output:
            Path(output).write_text(finished.stdout, "utf-8")
        return finished

    return run


@pytest.mark.slow
def test_the_pages_on_calibration_and_mirror_run_as_written(run_as_written, server, tiny_profile):
    labelled = [(text, "human", "en") for text in jumbled(HUMAN_WORDS, 50, seed=0)]
    labelled += [(text, "machine", "en") for text in jumbled(MACHINE_WORDS, 50, seed=1)]
    write_csv("labelled.csv", [("text", "label", "language"), *labelled])
    decisions = [(row, "approved" if row <= 50 else "removed") for row in range(1, 101)]
    write_csv("decisions.csv", [("post_id", "decision"), *decisions])
    write_csv("history.csv", [["text"], *([text] for text in jumbled(HUMAN_WORDS, 240, seed=2))])
    write_csv("posts.csv", [["text"], *([text] for text in jumbled(HUMAN_WORDS, 130, seed=4))])
    server.answers = jumbled(MACHINE_WORDS, 120, seed=3)
    models = iter(["observer", "performer", "performer", "observer"])
    [ensemble] = blocks("calibration.md", "toml")
    Path("ensemble").mkdir()
    Path("ensemble/profile.toml").write_text(
        re.sub(r'HuggingFaceTB/[^"]+', lambda _: (tiny_profile / next(models)).as_posix(), ensemble)
    )

    lines = "".join(blocks("calibration.md", "sh") + blocks("mirror.md", "sh")).splitlines()
    runs = [run_as_written(line) for line in lines]

    assert not any("was trained on" in run.stderr for run in runs)
    assert any("looks generated" in run.stdout for run in runs)
    assert any("Precision of the reviewed flags" in run.stdout for run in runs)
    assert any("A day of 50,000 posts, 2%" in run.stdout for run in runs)
    assert "Worst false positives of mine" in Path("report.html").read_text("utf-8")
    [result] = json.loads(Path("figures.json").read_text())["results"]
    assert (result["overall"]["human"], result["overall"]["machine"]) == (10, 10)
    assert sum(row["label"] == "machine" for row in read_rows(Path("mirrored.jsonl"))) > 100
    for profile in ("mine", "recalibrated", "ours", "ensemble"):
        [verdict] = Detector.load(profile).detect([HUMAN_WORDS])
        assert verdict.threshold is not None, profile


def test_the_sample_file_is_read(tmp_path):
    [sample] = blocks("data-files.md", "csv")
    (tmp_path / "sample.csv").write_text(sample, "utf-8")

    examples = read_examples([tmp_path / "sample.csv"], need_labels=True)

    assert [(each.id, each.label, each.language, each.group) for each in examples] == [
        ("007", "human", "es", "hotel-1"),
        ("008", "machine", "es", "hotel-1"),
    ]


@pytest.mark.slow
def test_the_guide_adds_french_to_the_languages_of_a_profile(run_as_written, tiny_profile):
    human = "nous sommes rentrés à la maison avec les enfants et on a bien ri de tout ça hier soir"
    machine = (
        "cela offre une expérience qui est à la fois mémorable et unique pour vous et vos amis"
    )
    labelled = [(text, "human", "fr") for text in jumbled(human, 500, seed=0)]
    labelled += [(text, "machine", "fr") for text in jumbled(machine, 40, seed=1)]
    write_csv("french.csv", [("text", "label", "language"), *labelled])
    stream = jumbled(human, 130, seed=2) + jumbled(HUMAN_WORDS, 130, seed=3)
    write_csv("stream.csv", [["text"], *([text] for text in stream)])
    shutil.copytree(tiny_profile, "telescope/profiles/default")

    for line in "".join(blocks("languages.md", "sh")).splitlines():
        if line.startswith("telescope "):
            run_as_written(line)
        else:
            subprocess.run(line, shell=True, check=True)

    [before] = Detector.load(tiny_profile).detect([human])
    assert before.reason == "unsupported_language"
    after = Detector.load("seven").detect([human, HUMAN_WORDS])
    assert [(each.language, each.reason) for each in after] == [("fr", None), ("en", None)]
