"""The service around the real detector, on Apache Kafka and tiny models."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

from consumer.commands.consume import load_detector
from consumer.runtime.process import Process
from consumer.service.assembly import assembled
from consumer.settings import ServiceSettings
from telescope import Detector, UserError
from telescope.models.causal.pair import Pair
from tests.support.kafka_broker import wait_for
from tests.support.stream import post
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.kafka


@contextmanager
def in_process(stream, monkeypatch, **settings):
    for name, value in stream.environment(**settings).items():
        monkeypatch.setenv(name, value)
    loaded = ServiceSettings.load()
    process = Process(loaded)
    with process.parts, ThreadPoolExecutor(1) as thread:
        service = assembled(loaded, partial(load_detector, loaded), process)
        running = thread.submit(service.run)
        try:
            yield service
        finally:
            process.health.stopping = True
            running.result()


def send_samples(stream):
    stream.send([post(number, text) for number, text in enumerate(sample_texts())])


def assert_scores_match(stream, profile):
    verdicts = sorted(stream.verdicts(), key=lambda verdict: int(verdict["id"]))
    expected = [verdict.score for verdict in Detector.load(profile).detect(sample_texts())]
    assert [verdict["score"] for verdict in verdicts] == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def own_profile(tiny_profile, tmp_path):
    return shutil.copytree(tiny_profile, tmp_path / "profile")


def test_consume_gives_the_detectors_verdicts_after_a_refused_reload(
    stream, start, own_profile, tiny_profile
):
    instance = start(stream, command=["telescope", "consume", "--profile", own_profile])
    instance.wait_for(lambda: instance.get("/readyz")[0] == 200, "readiness")
    assert instance.events("profile_loaded")
    (own_profile / "thresholds.json").write_text("{")
    instance.process.send_signal(signal.SIGHUP)
    assert "thresholds.json" in instance.wait_for_event("profile_refused")["error"]
    send_samples(stream)
    instance.wait_for(
        lambda: instance.metric("telescope_posts_total") == len(sample_texts()), "all"
    )

    assert_scores_match(stream, tiny_profile)
    scored = [verdict for verdict in stream.verdicts() if verdict["score"] is not None]
    assert instance.metric("telescope_tokens_total") == sum(each["tokens"] for each in scored)
    assert instance.metric("telescope_score_count") == len(scored)
    for stage in ("waiting", "tokenising", "scoring", "publishing"):
        assert instance.metric("telescope_stage_seconds_sum", stage=stage) > 0
    assert instance.stop() == 0
    assert all(line.startswith("{") for line in instance.log.splitlines())


def test_a_profile_that_could_flag_nothing_drains_nothing(stream, monkeypatch, own_profile):
    (own_profile / "thresholds.json").unlink()
    send_samples(stream)
    with (
        pytest.raises(UserError, match="has no thresholds"),
        in_process(stream, monkeypatch, profile=own_profile, publish="flagged"),
    ):
        pass
    assert stream.committed() == {}

    with in_process(stream, monkeypatch, profile=own_profile, publish="all"):
        stream.wait_until_committed()
    assert "uncalibrated" in {verdict["reason"] for verdict in stream.verdicts()}


def test_out_of_memory_splits_the_batch(stream, monkeypatch, tiny_profile):
    run, refused = Pair.run, []

    def run_on_a_small_device(self, batch):
        if len(batch) > 1:
            refused.append(len(batch))
            raise MemoryError
        return run(self, batch)

    send_samples(stream)
    monkeypatch.setattr(Pair, "run", run_on_a_small_device)
    with in_process(stream, monkeypatch, profile=tiny_profile):
        stream.wait_until_committed()
    assert refused
    assert_scores_match(stream, tiny_profile)
    assert stream.dead_letters() == []


def test_a_megabyte_post_costs_the_models_no_more_than_the_token_limit(
    stream, monkeypatch, tiny_profile
):
    prose = " ".join(sample_texts())
    stream.send([post(0, prose * (900_000 // len(post(0, prose))), lang="es")])
    with in_process(stream, monkeypatch, profile=tiny_profile, language_field="lang") as service:
        [verdict] = wait_for(stream.verdicts)
        tokens = service.metrics.registry.get_sample_value("telescope_tokens_total")
    assert verdict["truncated"]
    assert 0 < tokens <= verdict["tokens"] <= 512
