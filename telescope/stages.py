"""Runs texts through one set of models: remembered results first, then batches by length."""

import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from telescope.batching import BatchLimits, plan_batches
from telescope.binoculars import Floats
from telescope.monitor import BatchReport, Monitor

TokenIds = tuple[int, ...]


class Stage(Protocol):
    """A model pair or an encoder. Stages with one `key` give one result for the same tokens."""

    key: str

    def tokenise(self, text: str) -> TokenIds: ...

    def run(self, batch: Sequence[TokenIds]) -> list[Floats]:
        """One two-dimensional array for each text. Raises MemoryError if they do not fit."""

    def padding(self, batch: Sequence[TokenIds]) -> int: ...

    def device_memory_bytes(self) -> int: ...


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
        plan = plan_batches([len(ids) for ids in unseen], self.limits)
        waiting = [[unseen[index] for index in batch] for batch in reversed(plan)]
        while waiting:
            batch = waiting.pop()
            try:
                results.update(self._run_batch(stage, batch))
            except MemoryError:
                if half := len(batch) // 2:
                    waiting += [batch[half:], batch[:half]]
        return [results[ids] for ids in sequences]

    def _run_batch(self, stage: Stage, batch: list[TokenIds]) -> dict[TokenIds, Floats]:
        started = time.perf_counter()
        results = dict(zip(batch, stage.run(batch), strict=True))
        seconds = time.perf_counter() - started
        self.store.put(stage.key, results)
        tokens, memory = sum(map(len, batch)), stage.device_memory_bytes()
        self.monitor.scored(BatchReport(len(batch), tokens, stage.padding(batch), seconds, memory))
        return results
