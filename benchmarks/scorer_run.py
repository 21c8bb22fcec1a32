"""One timed run for `benchmarks.scorer`: posts on standard input, figures on standard output.

It uses only what every release has, so that it can time another checkout.
"""

import json
import sys
import time

from telescope import Detector
from telescope.cli.allocator import keep_freed_memory
from telescope.cli.batch_trials import peak_memory

POSTS_A_CALL = 100


def main() -> None:
    job = json.load(sys.stdin)
    keep_freed_memory()  # as the `telescope` command does
    detector = Detector.load(job["profile"], device="cpu", cascade=job["cascade"])
    verdicts, peaks, started = [], [], time.perf_counter()
    for start in range(0, len(job["stream"]), POSTS_A_CALL):
        verdicts += detector.detect(job["stream"][start : start + POSTS_A_CALL])
        peaks.append(peak_memory())
    seconds = time.perf_counter() - started
    figures = {
        "speed": sum(each.tokens for each in verdicts if each.score is not None) / seconds,
        "peaks": peaks,
        "flags": [each.label == "machine" for each in verdicts + detector.detect(job["extra"])],
    }
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main()
