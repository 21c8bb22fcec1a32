import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telescope.errors import CancelledError
from telescope.models.warm_up import learn_token_budget
from telescope.monitor import Monitor
from telescope.scoring.batching import plan_batches
from telescope.scoring.runner import BatchRunner, RecentResults
from telescope.settings import BatchLimits


class CountingModel:
    """Its result is a text's length. Like a GPU, it may hand results back later."""

    key, pads = "counting", True

    def __init__(self, room=10**9, is_late=False):
        self.room, self.is_late, self.events = room, is_late, []

    def tokenise(self, text):
        return tuple(text.encode())

    def run(self, batch):
        if len(batch) * max(map(len, batch)) > self.room:
            raise MemoryError
        self.events.append("start")

        def results():
            self.events.append("wait")
            return [np.array([[len(ids)]]) for ids in batch]

        return results if self.is_late else results()

    def device_memory_bytes(self):
        return 0


def run(model, texts, limits):
    results = BatchRunner(limits, RecentResults(), Monitor()).run(model, texts)
    return [result if result is None else result.item() for result in results]


@given(st.lists(st.integers(2, 600)), st.integers(1, 40), st.integers(1, 2000), st.booleans())
def test_every_text_is_in_one_batch_within_the_limits(lengths, texts, tokens, pads):
    plan = plan_batches(lengths, BatchLimits(texts, tokens), pads)
    assert sorted(at for batch in plan for at in batch) == list(range(len(lengths)))
    for batch in plan:
        own = [lengths[at] for at in batch]
        assert len(own) <= texts
        assert len(own) == 1 or (len(own) * max(own) if pads else sum(own)) <= tokens


def test_a_short_text_is_not_padded_to_a_long_one():
    assert plan_batches([20, 500], BatchLimits(8, 1024), pads=True) == [[1], [0]]
    assert plan_batches([20, 500], BatchLimits(8, 1024), pads=False) == [[1, 0]]


@given(st.lists(st.integers(2, 60)), st.booleans())
def test_a_batch_that_does_not_fit_is_split_and_only_an_oversized_text_fails(lengths, is_late):
    found = run(CountingModel(50, is_late), ["x" * n for n in lengths], BatchLimits(32, 1024))
    assert found == [n if n <= 50 else None for n in lengths]


def test_a_gpu_gets_its_next_batch_before_it_is_waited_for():
    model = CountingModel(is_late=True)
    assert run(model, ["aa", "bbb", "cccc"], BatchLimits(1, 100)) == [2, 3, 4]
    assert model.events == ["start", "start", "wait", "start", "wait", "wait"]


def test_the_learned_budget_leaves_room_for_a_second_batch_of_the_tightest_stage():
    assert learn_token_budget([CountingModel(), CountingModel(room=5000)], 512) == 2048
    assert learn_token_budget([CountingModel(room=10)], 512) == 512


def test_the_warm_up_gives_back_the_memory_of_its_largest_batch(monkeypatch):
    steps, model = [], CountingModel()
    monkeypatch.setattr(model, "run", lambda _batch: steps.append("run") or [])
    monkeypatch.setattr("torch.cuda.empty_cache", lambda: steps.append("release"))
    learn_token_budget([model], 512)
    assert steps[-2:] == ["run", "release"]


def test_recent_results_forget_the_least_recently_used():
    store = RecentResults(max_tokens=4)
    store.put("key", {(1, 1): np.array(1), (2, 2): np.array(2)})
    store.get("key", (1, 1))
    store.put("key", {(3, 3): np.array(3)})
    assert [store.get("key", (n, n)) for n in (1, 2, 3)] == [1, None, 3]


def test_one_models_large_results_do_not_push_out_anothers():
    store = RecentResults(max_tokens=1000)
    store.put("pair", {(1, 1): np.array(1)})
    store.put("encoder", {(n, n): np.zeros(10_000, np.float32) for n in range(100)})
    assert store.get("pair", (1, 1)) == 1
    assert sum(store.get("encoder", (n, n)) is not None for n in range(100)) == 3


class Watching(Monitor):
    def __init__(self, stop_after=None):
        self.stop_after, self.batches, self.too_large = stop_after, 0, []

    def scored(self, batch):
        self.batches += 1

    def out_of_memory(self, tokens):
        self.too_large.append(tokens)

    def should_stop(self):
        return self.batches == self.stop_after


def test_a_text_that_does_not_fit_alone_is_logged_and_reported(caplog):
    monitor = Watching()
    BatchRunner.uncached(BatchLimits(8, 1024), monitor).run(CountingModel(50), ["x" * 60, "fits"])
    assert monitor.too_large == [60]
    assert "60 tokens does not fit in memory" in caplog.text


def test_work_stops_between_two_batches_when_the_monitor_says_so():
    model, runner = CountingModel(), BatchRunner.uncached(BatchLimits(1, 100), Watching(2))
    with pytest.raises(CancelledError):
        runner.run(model, ["aa", "bbb", "cccc", "ddddd"])
    assert model.events.count("start") == 2
