"""The host around the real detector, on tiny models."""

import gc
import weakref
from concurrent.futures import wait
from contextlib import closing

import pytest

from consumer.observability.detector_metrics import DetectorMetrics
from consumer.runtime.host import DetectorHost
from telescope import Detector, Post
from telescope.models.causal.pair import Pair
from tests.support.tiny_models import sample_texts

pytestmark = pytest.mark.slow
SHORT, *OTHERS = dict.fromkeys(sample_texts())


@pytest.fixture
def metrics():
    return DetectorMetrics()


@pytest.fixture
def host(tiny_profile, metrics):
    def load(monitor):
        return Detector.load(tiny_profile, batch_tokens=128, monitor=monitor)

    with closing(DetectorHost(load, metrics=metrics)) as host:
        host.load().result()
        yield host


def counted(metrics, name):
    return metrics.registry.get_sample_value(f"telescope_{name}_total")


def test_an_explanation_lets_a_post_pass_and_loses_no_work(host, metrics):
    text, batches, passing = " ".join(OTHERS[:4]), [], []

    def after_batch(batch):
        batches.append(batch)
        if not passing:
            passing.append(host.detect([Post(SHORT)]))
            passing[0].add_done_callback(lambda _: passing.append(len(batches)))

    paused = host.run(lambda detector: detector.explain(text), on_batch=after_batch).result()
    tokens = counted(metrics, "tokens")
    assert passing[1] == 1 < len(batches)

    host.reload()  # which forgets the results
    assert host.run(lambda detector: detector.explain(text)).result().verdict == paused.verdict
    assert host.detect([Post(SHORT)]).result() == passing[0].result()
    assert counted(metrics, "tokens") == 2 * tokens


def test_a_reload_frees_the_old_models(host, monkeypatch):
    run, used = Pair.run, weakref.WeakValueDictionary()

    def noting_the_pair(self, batch):
        used[id(self)] = self
        return run(self, batch)

    with monkeypatch.context() as patched:
        patched.setattr(Pair, "run", noting_the_pair)
        host.detect([Post(SHORT)]).result()
    assert len(used) == 1
    cycle = list(used.values())  # only the collector frees it, as with a model that has hooks
    cycle.append(cycle)
    gc.disable()
    del cycle
    try:
        host.reload().result()
        assert len(used) == 0
    finally:
        gc.enable()


def test_a_job_that_is_no_longer_wanted_runs_no_more_batches(host):
    batches = []
    job = host.run(lambda detector: detector.detect(OTHERS), lambda: not batches, batches.append)
    wait([job])
    assert (job.cancelled(), len(batches)) == (True, 1)


def test_a_post_that_does_not_fit_in_memory_alone_is_counted(host, metrics, monkeypatch):
    def no_memory(self, batch):
        raise MemoryError

    monkeypatch.setattr(Pair, "run", no_memory)
    [verdict] = host.detect([Post(SHORT)]).result()
    assert (verdict.reason, counted(metrics, "out_of_memory")) == ("unscorable", 1)
