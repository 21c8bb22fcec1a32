"""Where the scorer's time goes: python -m benchmarks.time_shares CORPUS_FOLDER"""

import time
from collections import Counter
from pathlib import Path

import typer
from torch.profiler import profile as profiling

from benchmarks.scorer import post_mix
from telescope import Detector
from telescope.cli.allocator import keep_freed_memory

KINDS = {
    "matrix products": ("_linear_pointwise", "::mm", "::addmm"),
    "attention": ("attention",),
}


def kind_of(operation: str) -> str:
    kinds = (kind for kind, marks in KINDS.items() if any(mark in operation for mark in marks))
    return next(kinds, "other tensor operations")


def main(corpus: Path, profile: str = "default", posts: int = 60) -> None:
    keep_freed_memory()
    first, *mix = post_mix(corpus, posts + 1)
    detector = Detector.load(profile, device="cpu")
    detector.detect([first])
    with profiling() as recorded:
        started = time.perf_counter()
        detector.detect(mix)
        total = time.perf_counter() - started
    seconds: Counter[str] = Counter()
    for event in recorded.key_averages():
        seconds[kind_of(event.key)] += event.self_cpu_time_total / 1e6
    seconds["outside torch"] = total - seconds.total()
    for kind, own in seconds.most_common():
        print(f"{kind:24}{own / total:4.0%}")


if __name__ == "__main__":
    typer.run(main)
