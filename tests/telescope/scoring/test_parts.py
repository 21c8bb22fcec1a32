import shutil
import sys
import tomllib

import pytest
import tomli_w

from telescope import Detector, Post, UserError
from telescope.profiles.profile import Profile
from telescope.scoring import parts
from telescope.scoring.parts.ngrams import word_buckets
from tests.support.release import RELEASE
from tests.support.tiny_models import sample_texts

POST = Post(sample_texts()[0], language="es")
NEW_PART = """
from telescope.scoring.parts import LOGIT, Part

class Commas(Part):
    def measure(self, texts, runner):
        return [{LOGIT: text.count(",")} for text in texts]

VERSIONS = {1: Commas}
"""


@pytest.fixture
def changed(tmp_path):
    """A fused profile with no thresholds, after a change to its scorer's table."""

    def write(change):
        shutil.rmtree(tmp_path / "profile", ignore_errors=True)
        Profile.load(RELEASE / "fused").save(tmp_path / "profile")
        file = tmp_path / "profile" / "profile.toml"
        spec = tomllib.loads(file.read_text())
        change(spec["scorers"][0])
        file.write_text(tomli_w.dumps(spec))
        return file.parent

    return write


def test_a_new_signal_is_one_file_and_one_line(changed, tmp_path, monkeypatch):
    (tmp_path / "commas.py").write_text(NEW_PART)
    monkeypatch.setattr(parts, "__path__", [*parts.__path__, str(tmp_path)])
    folder = changed(lambda scorer: scorer["parts"].append({"kind": "commas"}))
    before, after = (
        Detector.load(each).explain(POST).parts for each in (RELEASE / "fused", folder)
    )
    del sys.modules[f"{parts.__name__}.commas"]
    assert after == pytest.approx({**before, "commas": POST.text.count(",")})
    assert after["commas"] > 0
    assert Profile.load(folder).fingerprint != Profile.load(RELEASE / "fused").fingerprint


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda scorer: scorer["parts"].append({"kind": "os"}), "'os', which this release lacks"),
        (lambda scorer: scorer["parts"][0].update(version=9), "version 9 of 'pair'"),
        (lambda scorer: scorer["combiner"].update(version=9), "version 9 of 'linear'"),
        (lambda scorer: scorer["parts"].append(scorer["parts"][0]), "the same name"),
        (lambda scorer: scorer["parts"].pop(0), "needs a pair"),
        (lambda scorer: scorer["parts"][0].update(name="other"), "no weights for 'other'"),
    ],
)
def test_a_profile_that_cannot_be_scored_names_the_cause(changed, change, cause):
    with pytest.raises(UserError, match=cause):
        Detector.load(changed(change)).detect([POST])


def test_the_fingerprint_covers_the_version_of_a_part_and_of_the_combiner(changed):
    changes = [
        lambda scorer: None,
        lambda scorer: scorer["parts"][1].update(version=2),
        lambda scorer: scorer["combiner"].update(version=2),
    ]
    assert len({Profile.load(changed(change)).fingerprint for change in changes}) == 3


def test_word_ngrams_ignore_case_and_accents_but_not_order():
    plain = set(word_buckets("mas alla, si"))
    assert set(word_buckets("MÁS  allá , Sí")) == plain
    assert len(plain) == 6 + 5  # four words and marks, and the two ends
    assert len(plain & set(word_buckets("alla mas, si"))) == 6 + 2


def test_word_ngrams_keep_the_buckets_that_stored_weights_are_for():
    assert word_buckets("Hola!").tolist() == [0, 72115, 88708, 214715, 214734, 272375, 447795]


def test_ngrams_of_another_version_are_refused(changed):
    with pytest.raises(UserError, match="not for version 2 of the n-grams"):
        Detector.load(changed(lambda scorer: scorer["parts"][-1].update(version=2)))
