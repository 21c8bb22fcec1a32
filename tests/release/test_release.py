"""What was written against a release, or stored with it, keeps working.

Each folder here is a record made with that release's own code. Never edit one.
"""

import inspect
import json
import os
import subprocess
import sys
from importlib import import_module

import pytest

from telescope import Detector, Post, Verdict
from tests.release import surface
from tests.support.release import RELEASE

# Some of the recorded posts give a wrong language, which those releases trusted.
pytestmark = pytest.mark.usefixtures("trusted_languages")

ROOT = RELEASE.parents[2]
SURFACE = json.loads((RELEASE / "surface.json").read_bytes())
# The manual's own names: these never move, and keep every member and argument name.
DOCUMENTED = {
    "telescope.detector": ["Detector"],
    "telescope.errors": ["UserError"],
    "telescope.monitor": ["BatchReport", "Monitor"],
    "telescope.post": ["Post"],
    "telescope.settings": ["Settings"],
    "telescope.verdict": ["Source", "Verdict"],
}


def lines(name):
    return [json.loads(line) for line in (RELEASE / name).read_bytes().splitlines()]


def test_every_command_takes_its_old_arguments_and_needs_no_new_one():
    now = surface.commands()
    for command, old in SURFACE["commands"].items():
        flags = {flag for _, _, *names in now[command] for flag in names}
        assert {flag for _, _, *names in old for flag in names} <= flags, command
        assert [each for each in now[command] if each[1] and each not in old] == [], command


def test_every_setting_keeps_its_default_but_those_with_an_upgrade_step():
    now = surface.settings()
    changed = {name for name, default in SURFACE["settings"].items() if now[name] != default}
    assert changed == {"forward_tombstones", "publish", "http_port"}  # the last only for `watch`


def test_every_metric_keeps_its_labels():
    now = surface.metrics()
    assert {name: now[name] for name in SURFACE["metrics"]} == SURFACE["metrics"]


def assert_takes(function, parameters, by_name=False):
    """Both the shortest and the longest call that the release took."""
    for given in ([each for each in parameters if not each.endswith("=")], parameters):
        keywords = {each.strip("*="): None for each in given if by_name or each.startswith("*")}
        positional = [None] * (len(given) - len(keywords))
        signature = inspect.signature(function)
        for name, each in signature.parameters.items():
            if each.kind is each.VAR_POSITIONAL:  # the record marks it as it does a keyword
                keywords.pop(name, None)
        signature.bind(*positional, **keywords)


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names_keep_their_paths_members_and_argument_names(module):
    for name in DOCUMENTED[module]:
        found = getattr(import_module(module), name)
        recorded = SURFACE["python_names"][module][name]
        assert recorded.keys() <= surface.members(found).keys()
        for member, parameters in recorded.items():
            if parameters:
                assert_takes(getattr(found, member), parameters, by_name=True)


def assert_scores_as_recorded(detector, name):
    return assert_scores(detector, lines(f"verdicts/{name}.jsonl"))


def assert_scores(detector, recorded):
    verdicts = detector.detect(Post(**post) for post in lines("posts.jsonl"))
    for old, verdict in zip(recorded, verdicts, strict=True):
        new = json.loads(verdict.to_json())
        for field in old.keys() - {"source", "fields", "profile"}:
            if field == "binoculars" and old["tokens"] > 2 * 192 and old[field] != old["score"]:
                continue  # corrected: it is now that of the stretch which gave the score
            close = isinstance(old[field], float)
            assert new[field] == (pytest.approx(old[field], abs=1e-3) if close else old[field])
    return recorded[0]["profile"]


@pytest.mark.parametrize(
    "name",
    [
        "fused",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("zero-shot", "ensemble", "paper", "fused-no-ngrams")
        ),
    ],
)
def test_a_stored_profile_keeps_its_scores_and_its_id(name):
    detector = Detector.load(RELEASE / name, markup="plain")
    assert assert_scores_as_recorded(detector, name) == detector.name


def test_a_stored_profile_keeps_its_scores_under_the_cascade_with_an_id_of_their_own():
    detector = Detector.load(RELEASE / "fused", cascade=True, markup="plain")
    assert assert_scores_as_recorded(detector, "fused-cascade") != detector.name


@pytest.mark.parametrize("name", ["ensemble", "paper", "fused", "fused-no-ngrams"])
@pytest.mark.slow
def test_a_stored_profile_written_in_todays_format_keeps_its_scores_and_its_id(name, tmp_path):
    from telescope.profiles.profile import Profile

    profile = Profile.load(RELEASE / name)
    profile.save(tmp_path / name, profile.thresholds)
    detector = Detector.load(tmp_path / name, markup="plain")
    assert "format = 2" in (tmp_path / name / "profile.toml").read_text()
    assert assert_scores_as_recorded(detector, name) == detector.name


def default_of(commit, folder):
    """Takes the release out of git, as CHANGELOG.md says, and loads its `default`."""
    archive = subprocess.run(["git", "archive", commit, "telescope"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy lacks the commit {commit}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return Detector.load(folder / "telescope/profiles/default", markup="plain")


@pytest.mark.models
def test_the_first_default_keeps_its_scores_and_its_id(tmp_path):
    detector = default_of(RELEASE.name, tmp_path)
    assert assert_scores_as_recorded(detector, "default") == detector.name


@pytest.mark.models
def test_a_default_in_8_bits_keeps_its_scores_and_its_id(tmp_path):
    """Its sums round another way on another CPU, so the release's own code scores on this one."""
    detector = default_of("fbd9f0e", tmp_path)
    script = (
        "import json, sys; from telescope import Detector, Post\n"
        "posts = [Post(**json.loads(line)) for line in sys.stdin.buffer]\n"
        "for verdict in Detector.load('default').detect(posts): print(verdict.to_json())"
    )
    then = subprocess.check_output(
        [sys.executable, "-c", script],
        input=(RELEASE / "posts.jsonl").read_bytes(),
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )
    recorded = lines(RELEASE.parent / "fbd9f0e/verdicts/default.jsonl")
    name = assert_scores(detector, list(map(json.loads, then.splitlines())))
    assert name == detector.name == recorded[0]["profile"]


@pytest.mark.parametrize(
    "file", sorted(RELEASE.parent.glob("*/verdicts/*")), ids=lambda file: file.stem
)
def test_a_stored_verdict_opens_whole(file):
    for old in lines(file):
        new = json.loads(Verdict.model_validate(old).to_json())
        assert {field: new[field] for field in old} == old


def test_the_commands_read_stored_verdicts(invoke):
    files = [RELEASE / "verdicts" / f"{name}.jsonl" for name in ("fused", "paper")]
    compared = json.loads(invoke("compare", *files, "--json").stdout)
    [result] = json.loads(invoke("evaluate", files[0], "--json").stdout)["results"]
    assert compared["overall"]["posts"] == result["overall"]["texts"] == len(lines(files[0]))


def test_a_stored_dead_letter_opens_whole():
    from consumer.records.dead_letter import DeadLetter

    [old] = lines("dead-letter.json")
    letter = DeadLetter.model_validate(old)
    assert letter.value == b'{"a": "\xff"}'
    assert old.items() <= json.loads(letter.to_json(10_000)).items()
