"""Runs texts through one set of models: remembered results first, then batches by length."""

import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from telescope.batching import BatchLimits, plan_batches
from telescope.binoculars import Floats
from telescope.monitor import BatchReport, Monitor

TokenIds = tuple[int, ...]
# One two-dimensional array for each text or, while a GPU works, a call that waits for them.
Results = list[Floats] | Callable[[], list[Floats]]


class Stage(Protocol):
    """A model pair or an encoder. Stages with one `key` give one result for the same tokens."""

    key: str
    pads: bool

    def tokenise(self, text: str) -> TokenIds: ...

    def run(self, batch: Sequence[TokenIds]) -> Results:
        """Raises MemoryError if the texts do not fit."""

    def device_memory_bytes(self) -> int: ...


def awaited(results: Results) -> list[Floats]:
    return results() if callable(results) else results


class ResultStore(Protocol):
    def get(self, key: str, ids: TokenIds) -> Floats | None: ...

    def put(self, key: str, results: dict[TokenIds, Floats]) -> None: ...


class RecentResults:
    """Spam repeats, so the results of the latest `max_tokens` tokens are kept."""

    def __init__(self, max_tokens: int = 250_000) -> None:
        self._results: OrderedDict[tuple[str, TokenIds], Floats] = OrderedDict()
        self._room = max_tokens

    def get(self, key: str, ids: TokenIds) -> Floats | None:
        if (key, ids) in self._results:
            self._results.move_to_end((key, ids))
        return self._results.get((key, ids))

    def put(self, key: str, results: dict[TokenIds, Floats]) -> None:
        for ids, result in results.items():
            if (key, ids) not in self._results:
                self._results[key, ids] = result
                self._room -= len(ids)
        while self._room < 0:
            (_, forgotten), _ = self._results.popitem(last=False)
            self._room += len(forgotten)


@dataclass(frozen=True)
class StageRunner:
    limits: BatchLimits
    store: ResultStore
    monitor: Monitor

    def run(self, stage: Stage, texts: Sequence[str]) -> list[Floats | None]:
        """A result for each text, or None for one that does not fit in memory even alone."""
        sequences = [stage.tokenise(text) for text in texts]
        results = {ids: self.store.get(stage.key, ids) for ids in dict.fromkeys(sequences)}
        unseen = [ids for ids, result in results.items() if result is None and len(ids) > 1]
        plan = plan_batches([len(ids) for ids in unseen], self.limits, stage.pads)
        last = time.perf_counter()
        for batch, found in _run_batches(stage, [[unseen[at] for at in batch] for batch in plan]):
            fresh = dict(zip(batch, awaited(found), strict=True))
            self._report(stage, batch, time.perf_counter() - last)
            self.store.put(stage.key, fresh)
            results.update(fresh)
            last = time.perf_counter()
        return [results[ids] for ids in sequences]

    def _report(self, stage: Stage, batch: list[TokenIds], seconds: float) -> None:
        tokens, memory = sum(map(len, batch)), stage.device_memory_bytes()
        padding = len(batch) * max(map(len, batch)) - tokens if stage.pads else 0
        report = BatchReport(len(batch), tokens, padding, seconds, memory, self.limits)
        self.monitor.scored(report)


def _run_batches(
    stage: Stage, batches: list[list[TokenIds]]
) -> Iterator[tuple[list[TokenIds], Results]]:
    """Halves a batch that does not fit. A GPU is handed its next batch before it is waited for."""
    waiting = batches[::-1]
    in_flight: list[tuple[list[TokenIds], Results]] = []
    while waiting:
        batch = waiting.pop()
        try:
            results = stage.run(batch)
        except MemoryError:
            if half := len(batch) // 2:
                waiting += [batch[half:], batch[:half]]
            continue
        in_flight.append((batch, results))
        while len(in_flight) > (1 if callable(results) else 0):
            yield in_flight.pop(0)
    yield from in_flight
