"""Runs texts through a model: remembered results first, then batches by length."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from cachetools import LRUCache

from telescope.errors import CancelledError
from telescope.models.batch_model import BatchModel, Floats, Results, TokenIds, awaited
from telescope.models.heap import trim_if_grown
from telescope.monitor import BatchReport, Monitor
from telescope.scoring.batching import plan_batches
from telescope.settings import BatchLimits

_log = logging.getLogger(__name__)

_BYTES_AS_A_TOKEN = 128  # so that an encoder's large results count for more than their tokens


class ResultStore(Protocol):
    def get(self, key: str, ids: TokenIds) -> Floats | None: ...

    def put(self, key: str, results: dict[TokenIds, Floats]) -> None: ...


class RecentResults:
    """Spam repeats, so each model's results for its latest `max_tokens` tokens are kept."""

    def __init__(self, max_tokens: int = 250_000) -> None:
        self._results: dict[str, LRUCache[TokenIds, tuple[int, Floats]]] = defaultdict(
            lambda: LRUCache(max_tokens, getsizeof=lambda entry: entry[0])
        )

    def get(self, key: str, ids: TokenIds) -> Floats | None:
        entry = self._results[key].get(ids)
        return None if entry is None else entry[1]

    def put(self, key: str, results: dict[TokenIds, Floats]) -> None:
        for ids, result in results.items():
            size = len(ids) + result.nbytes // _BYTES_AS_A_TOKEN
            if size <= self._results[key].maxsize:
                self._results[key][ids] = size, result


@dataclass(frozen=True)
class BatchRunner:
    limits: BatchLimits
    store: ResultStore
    monitor: Monitor

    @classmethod
    def uncached(cls, limits: BatchLimits, monitor: Monitor | None = None) -> "BatchRunner":
        return cls(limits, RecentResults(max_tokens=0), monitor or Monitor())

    def run(self, model: BatchModel, texts: Sequence[str]) -> list[Floats | None]:
        """A result for each text, or None for one that does not fit in memory even alone.

        Raises CancelledError, between two batches, once the monitor says to stop.
        """
        sequences = [model.tokenise(text) for text in texts]
        results = {ids: self.store.get(model.key, ids) for ids in dict.fromkeys(sequences)}
        unseen = [ids for ids, result in results.items() if result is None and len(ids) > 1]
        plan = plan_batches([len(ids) for ids in unseen], self.limits, model.pads)
        last = time.perf_counter()
        for batch, found in self._run_batches(model, [[unseen[at] for at in own] for own in plan]):
            fresh = dict(zip(batch, awaited(found), strict=True))
            self._report(model, batch, time.perf_counter() - last)
            self.store.put(model.key, fresh)
            results.update(fresh)
            trim_if_grown()
            last = time.perf_counter()
        return [results[ids] for ids in sequences]

    def _report(self, model: BatchModel, batch: list[TokenIds], seconds: float) -> None:
        tokens, memory = sum(map(len, batch)), model.device_memory_bytes()
        padding = len(batch) * max(map(len, batch)) - tokens if model.pads else 0
        report = BatchReport(len(batch), tokens, padding, seconds, memory, self.limits)
        self.monitor.scored(report)

    def _run_batches(
        self, model: BatchModel, batches: list[list[TokenIds]]
    ) -> Iterator[tuple[list[TokenIds], Results]]:
        """Halves a batch that does not fit. A GPU gets its next batch before it is waited for."""
        waiting = batches[::-1]
        in_flight: list[tuple[list[TokenIds], Results]] = []
        while waiting:
            if self.monitor.should_stop():
                raise CancelledError
            batch = waiting.pop()
            try:
                results = model.run(batch)
            except MemoryError:
                if half := len(batch) // 2:
                    waiting += [batch[half:], batch[:half]]
                else:
                    self._report_unscorable(len(batch[0]))
                continue
            in_flight.append((batch, results))
            while len(in_flight) > (1 if callable(results) else 0):
                yield in_flight.pop(0)
        yield from in_flight

    def _report_unscorable(self, tokens: int) -> None:
        _log.warning(
            "A text of %d tokens does not fit in memory even alone, so its post is unscorable."
            " Free some memory, or set TELESCOPE_DTYPE=bfloat16.",
            tokens,
        )
        self.monitor.out_of_memory(tokens)
