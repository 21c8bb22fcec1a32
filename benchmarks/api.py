"""`telescope serve` beside `telescope score` on the same posts, with callers who send one each.

    python -m benchmarks.api DATA/open/*.jsonl.gz

It exits 1 if a verdict differs from that of `score`.
"""

import http
import json
import math
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import typer

from telescope.files import read_posts
from tests.support.api_server import ApiServer

Row = dict[str, Any]

TOLERANCE = 1e-3  # the two form different batches
WARM_UP = {"text": "This post is sent first, so that loading the models is not timed. " * 2}


def main(
    data: list[Path],
    profile: str = "default",
    posts: int = 256,
    callers: int = 32,
    max_characters: int = 160,
    seed: int = 0,
) -> None:
    texts = sorted({each.text for file in data for each in read_posts(file)})
    texts = [text for text in texts if len(text) < max_characters]
    random.Random(seed).shuffle(texts)  # and all differ, because the detector remembers results
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts[:posts])]

    expected, score_seconds = time_score(rows, profile)
    served, delays, serve_seconds = time_serve(rows, profile, callers)
    equal = sum(map(same, expected, served))
    tokens = sum(verdict["tokens"] for verdict in expected if verdict["score"] is not None)
    print(f"{expected[0]['profile']}: {len(rows)} posts, {tokens:,} tokens scored")
    print(f"verdicts equal to those of score: {equal}")
    print(f"score: {score_seconds:.1f} s, {len(rows) / score_seconds:.1f} posts a second")
    print(f"serve: {serve_seconds:.1f} s, {score_seconds / serve_seconds:.1%} of its speed")
    print(
        f"delay with {callers} callers: median {median(delays):.2f} s,"
        f" 99th percentile {quantiles(delays, n=100, method='inclusive')[98]:.2f} s"
    )
    raise typer.Exit(0 if equal == len(rows) else 1)


def time_score(rows: list[Row], profile: str) -> tuple[list[Row], float]:
    command = [sys.executable, "-m", "telescope", "score", "-", "--profile", profile]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as score:

        def feed(rows: list[Row]) -> None:
            print(*map(json.dumps, rows), sep="\n", file=score.stdin, flush=True)

        feed([WARM_UP])
        score.stdout.readline()
        started = time.perf_counter()
        threading.Thread(target=feed, args=[rows]).start()
        verdicts = [json.loads(score.stdout.readline()) for _ in rows]
        return verdicts, time.perf_counter() - started


def time_serve(rows: list[Row], profile: str, callers: int) -> tuple[list[Row], list[float], float]:
    """Each caller keeps its connection, and sends its next post when it has a verdict."""
    own = threading.local()

    def connect() -> None:
        own.connection = server.connect()

    def ask(row: Row) -> tuple[Row, float]:
        started = time.perf_counter()
        body = json.dumps({"posts": [row]}).encode()
        own.connection.request("POST", "/v1/score", body, {"Content-Type": "application/json"})
        response = own.connection.getresponse()
        if response.status != http.HTTPStatus.OK:
            raise RuntimeError(response.read().decode())
        return json.load(response)["verdicts"][0], time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        found = Path(profile).resolve() if Path(profile).is_dir() else profile
        server = ApiServer(Path(folder, "server"), command=["telescope", "serve"], profile=found)
        try:
            server.wait_until_ready().post({"posts": [WARM_UP]})
            started = time.perf_counter()
            with ThreadPoolExecutor(callers, initializer=connect) as pool:
                verdicts, delays = zip(*pool.map(ask, rows), strict=True)
            return list(verdicts), list(delays), time.perf_counter() - started
        finally:
            server.kill()


def same(scored: Row, served: Row) -> bool:
    exact = "id", "label", "reason", "language", "tokens", "threshold", "profile", "text_digest"
    return all(scored[name] == served[name] for name in exact) and math.isclose(
        scored["score"] or 0, served["score"] or 0, abs_tol=TOLERANCE
    )


if __name__ == "__main__":
    typer.run(main)
