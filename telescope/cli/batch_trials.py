"""Times a profile under several batch limits, on this machine."""

import random
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from statistics import median
from typing import TYPE_CHECKING

from telescope.errors import UserError
from telescope.monitor import BatchReport, Monitor
from telescope.post import Post
from telescope.scoring.runner import BatchRunner
from telescope.settings import BatchLimits

if TYPE_CHECKING:
    from telescope.scoring.pipeline import Pipeline

_CPU_TOKENS = (128, 256, 512, 1024, 2048, 4096)
_GPU_TOKENS = (1024, 2048, 4096, 8192, 16_384, 32_768)
_BATCHES_A_WINDOW = 2
_AS_GOOD_AS_THE_BEST = 0.97

# Model-written.
_SENTENCES = (
    "The ferry was late again this morning, and nobody at the desk could say why.",
    "My neighbour has started keeping bees on the roof.",
    "If the council wants people to cycle, it could begin by mending the lane on the bridge.",
    "We waited forty minutes for a table, but the soup was worth it.",
    "Does anyone know whether the pool opens on Mondays in winter?",
    "I still think the second half was the best football we have played all year.",
)


@dataclass(frozen=True)
class Trial:
    limits: BatchLimits
    tokens_per_second: float
    batch_seconds: float  # the median of the longer half: a post waits for full batches
    memory_bytes: int  # the peak so far, which is why the limits are tried in rising order


class _Reports(Monitor):
    def __init__(self) -> None:
        self.batches: list[BatchReport] = []

    def scored(self, batch: BatchReport) -> None:
        self.batches.append(batch)


def sample_posts(language: str, count: int) -> list[Post]:
    """Distinct posts of two to six sentences."""
    chance = random.Random(0)
    texts = (" ".join(chance.sample(_SENTENCES, chance.randint(2, 6))) for _ in range(count))
    return [Post(f"{number}. {text}", language=language) for number, text in enumerate(texts)]


def trials(pipeline: "Pipeline", posts: Sequence[Post], seconds: float) -> Iterator[Trial]:
    """Each takes about `seconds`, and at least one window."""
    prepared = [(post, pipeline.prepare(post)) for post in posts]
    tokens_of = [(post, each.unscored.tokens) for post, each in prepared if each.segments]
    if not tokens_of:
        raise UserError("None of these posts can be scored. Give longer ones, in a known language.")
    pipeline.measure([post for post, _ in tokens_of[:4]])  # the first run is slower
    mean_tokens = sum(tokens for _, tokens in tokens_of) / len(tokens_of)

    for budget in _GPU_TOKENS if pipeline.models.on_gpu else _CPU_TOKENS:
        limits, reports = BatchLimits.of(tokens=budget), _Reports()
        runner = BatchRunner.uncached(limits, reports)
        size = max(8, round(_BATCHES_A_WINDOW * budget / mean_tokens))
        stream, done, started = cycle(tokens_of), 0, time.perf_counter()
        while not done or time.perf_counter() - started < seconds:
            # A repeated text is scored once, so it counts once.
            window = {post.text: (post, tokens) for post, tokens in islice(stream, size)}.values()
            pipeline.measure([post for post, _ in window], runner=runner)
            done += sum(tokens for _, tokens in window)
        speed = done / (time.perf_counter() - started)
        times = sorted(batch.seconds for batch in reports.batches)
        on_device = max(batch.device_memory_bytes for batch in reports.batches)
        yield Trial(limits, speed, median(times[len(times) // 2 :]), on_device or peak_memory())


def recommended(tried: Sequence[Trial]) -> Trial:
    """The smallest batch that is about as fast as any, since larger ones only add delay."""
    enough = _AS_GOOD_AS_THE_BEST * max(trial.tokens_per_second for trial in tried)
    return next(trial for trial in tried if trial.tokens_per_second >= enough)


def peak_memory() -> int:
    """Of this process, in bytes."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
