"""The scoring thread around the real detector, on tiny models."""

import gc
import json
import weakref
from contextlib import closing

import pytest

from consumer.commands.consume import load_detector
from consumer.observability.health import Health
from consumer.observability.metrics import Metrics
from consumer.records.reader import Record
from consumer.service.scoring_thread import ScoringThread
from consumer.service.window import Lease, Window
from consumer.settings import ServiceSettings
from telescope.models.causal.pair import Pair
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.slow


@pytest.fixture
def metrics():
    return Metrics(ServiceSettings.model_construct())


@pytest.fixture
def scoring(tiny_profile, metrics):
    settings = ServiceSettings(profile=str(tiny_profile))
    with closing(ScoringThread(settings, load_detector, Health(60), metrics)) as thread:
        yield thread


def judge(scoring, lease):
    value = json.dumps({"text": sample_texts()[0]}).encode()
    scoring.start(Window(lease, [Record("posts", 0, 0, 0, None, value, [])], {}))
    return scoring.collect(120)


def test_a_reload_frees_the_old_models(scoring, monkeypatch):
    run, used = Pair.run, weakref.WeakValueDictionary()

    def noting_the_pair(self, batch):
        used[id(self)] = self
        return run(self, batch)

    with monkeypatch.context() as patched:
        patched.setattr(Pair, "run", noting_the_pair)
        judge(scoring, Lease())
    assert len(used) == 1
    cycle = list(used.values())  # only the collector frees it, as with a model that has hooks
    cycle.append(cycle)
    gc.disable()
    del cycle
    try:
        scoring.start_reload()
        scoring.collect(120)
        assert (scoring.busy, len(used)) == (False, 0)
    finally:
        gc.enable()


def test_a_window_whose_lease_has_ended_runs_no_batch(scoring, metrics):
    before = metrics.registry.get_sample_value("telescope_tokens_total")
    assert judge(scoring, Lease(ended=True)) is None
    assert not scoring.busy
    assert metrics.registry.get_sample_value("telescope_tokens_total") == before


def test_a_post_that_does_not_fit_in_memory_alone_is_counted(scoring, metrics, monkeypatch):
    def no_memory(self, batch):
        raise MemoryError

    monkeypatch.setattr(Pair, "run", no_memory)
    [(_, verdict)] = judge(scoring, Lease()).outcomes
    assert verdict.reason == "unscorable"
    assert metrics.registry.get_sample_value("telescope_out_of_memory_total") == 1
