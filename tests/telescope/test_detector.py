import asyncio
import gc
import json
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope import Detector, Post, UserError
from telescope.monitor import Monitor
from tests.support.tiny_models import sample_texts, write_model

TEXTS = sample_texts()


class Batches(Monitor):
    def __init__(self):
        self.reports = []

    def scored(self, batch):
        self.reports.append(batch)


def scores(verdicts):
    return [verdict.score for verdict in verdicts]


@pytest.fixture
def copied(tiny_profile, tmp_path):
    return shutil.copytree(tiny_profile, tmp_path / "copy")


def edit_json(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


@given(st.lists(st.text(st.characters(), max_size=200) | st.sampled_from(TEXTS), max_size=4))
def test_any_text_gets_a_consistent_verdict_in_strict_json(tiny, texts):
    verdicts = tiny.detect(texts)
    assert [verdict.id for verdict in verdicts] == [str(n + 1) for n in range(len(texts))]
    for verdict in verdicts:
        found = json.loads(verdict.to_json(), parse_constant=pytest.fail)
        undecided = found["label"] == "undecided"
        assert undecided == bool(found["reason"]) == (found["score"] is None)
        assert undecided or (found["label"] == "machine") == (found["score"] < found["threshold"])


@pytest.mark.slow
def test_a_score_does_not_depend_on_how_many_posts_come_with_it(tiny_profile, tiny):
    posts = [Post(f"{n} {TEXTS[n % 5][:120]}", language="es") for n in range(600)]
    together = Detector.load(tiny_profile).detect(posts)
    alone = [tiny.detect([post])[0] for post in posts[::50]]
    assert scores(together[::50]) == pytest.approx(scores(alone), abs=1e-4)


def test_a_repeated_text_is_scored_once(tiny_profile):
    monitor = Batches()
    detector = Detector.load(tiny_profile, monitor=monitor)
    first, again = detector.detect([TEXTS[0]] * 2)
    [later] = detector.detect([TEXTS[0]])
    assert first.score == again.score == later.score
    assert [report.texts for report in monitor.reports] == [1]


def test_a_huge_post_is_cut_and_says_so(tiny):
    [verdict] = tiny.detect([TEXTS[1] * 3000])
    assert (verdict.tokens, verdict.truncated) == (512, True)


@pytest.mark.slow
def test_threads_get_their_own_verdicts(tiny_profile, tiny):
    detector = Detector.load(tiny_profile)
    with ThreadPoolExecutor(8) as pool:
        found = [verdict for [verdict] in pool.map(detector.detect, ([text] for text in TEXTS))]
    assert scores(found) == pytest.approx(scores(tiny.detect(TEXTS)), abs=1e-4)


def test_callers_that_wait_together_share_batches(tiny_profile, tiny):
    monitor = Batches()
    detector = Detector.load(tiny_profile, monitor=monitor)

    async def ask():
        return await asyncio.gather(*(detector.detect_async([text]) for text in TEXTS))

    found = [verdict for [verdict] in asyncio.run(ask())]
    assert scores(found) == pytest.approx(scores(tiny.detect(TEXTS)), abs=1e-4)
    assert max(report.texts for report in monitor.reports) > 1


@pytest.mark.parametrize("wrong", ["one text", [None], [b"bytes"]])
def test_what_is_not_a_list_of_texts_is_refused(tiny, wrong):
    with pytest.raises(TypeError):
        tiny.detect(wrong)


def test_max_fpr_moves_the_threshold_and_agrees_with_the_p_value(tiny_profile, tiny):
    strict = Detector.load(tiny_profile, max_fpr=0.2)
    assert strict.name != tiny.name
    decided = [verdict for verdict in strict.detect(TEXTS) if verdict.score]
    flagged = [verdict for verdict in decided if verdict.label == "machine"]
    assert 0 < len(flagged) <= 0.2 * (len(decided) + 1)
    assert all(verdict.p_value <= 0.2 for verdict in flagged)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_fpr": 0.001}, "needs 999 human texts"),
        ({"max_fpr": 5}, "between 0 and 1"),
        ({"cascade": True}, "no calibrated part"),
        ({"device": "cuda:99"}, "no device"),
        ({"dtype": "int3"}, "not a float type"),
        ({"gpu_options": ["turbo"]}, "not a GPU option"),
        ({"batch_size": -1}, "batch_size"),
    ],
)
def test_an_option_that_cannot_be_met_names_its_cause(tiny_profile, options, cause):
    with pytest.raises(UserError, match=cause):
        Detector.load(tiny_profile, **options)


def test_a_moved_profile_keeps_its_thresholds(copied, tiny):
    assert scores(Detector.load(copied).detect(TEXTS[:2])) == pytest.approx(
        scores(tiny.detect(TEXTS[:2])), abs=1e-4
    )


def test_thresholds_of_other_weights_are_refused_with_the_command_to_run(copied):
    write_model(copied / "performer", seed=9)
    with pytest.raises(UserError, match=r"other models.*telescope calibrate"):
        Detector.load(copied)


def test_a_stored_score_that_this_device_does_not_reproduce_is_refused(copied):
    probe = {"text": TEXTS[0], "language": "es", "score": 7.0}
    edit_json(copied / "thresholds.json", lambda table: table.update(probes=[probe]))
    with pytest.raises(UserError, match="do not hold"):
        Detector.load(copied)


def test_a_table_from_a_later_format_asks_for_an_upgrade(copied):
    edit_json(copied / "thresholds.json", lambda table: table.update(format=2))
    with pytest.raises(UserError, match="Upgrade"):
        Detector.load(copied)


def test_without_thresholds_nothing_is_flagged(copied):
    (copied / "thresholds.json").unlink()
    [verdict] = Detector.load(copied).detect(TEXTS[:1])
    assert (verdict.reason, verdict.score) == ("uncalibrated", None)
    assert verdict.binoculars > 0


@pytest.mark.slow
def test_embedding_it_changes_nothing_in_the_host(tiny_profile):
    host = f"""
import logging, sys, telescope
assert not {{"torch", "kafka", "consumer", "calibrate"}} & set(sys.modules)
import torch
state = lambda: (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_default_dtype(),
                 torch.get_float32_matmul_precision(), list(logging.root.handlers))
before = state()
telescope.Detector.load({str(tiny_profile)!r}).detect([{TEXTS[0]!r}])
assert state() == before and not {{"kafka", "confluent_kafka"}} & set(sys.modules)
"""
    finished = subprocess.run([sys.executable, "-c", host], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_a_detector_that_is_dropped_frees_its_models_without_the_cycle_collector(tiny_profile):
    detector = Detector.load(tiny_profile)
    asyncio.run(detector.detect_async(TEXTS[:1]))
    models = weakref.ref(detector._pipeline.models)
    gc.disable()
    try:
        del detector
        assert models() is None
    finally:
        gc.enable()


def test_a_bad_time_is_refused_before_it_can_fail_another_callers_posts(tiny):
    async def ask():
        posts = [Post(TEXTS[0], time=time) for time in ("2026-03-01T12:00+01:00", "at noon")]
        calls = (tiny.detect_async([post]) for post in posts)
        return await asyncio.gather(*calls, return_exceptions=True)

    [verdict], error = asyncio.run(ask())
    assert verdict.time.isoformat() == "2026-03-01T11:00:00+00:00"
    assert str(error) == "The time of post 1 is not a datetime or ISO 8601."
