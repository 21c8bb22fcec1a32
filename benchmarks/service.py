"""Times the service on Apache Kafka.

python -m benchmarks.service loop
python -m benchmarks.service models DATA... [--profile NAME]
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import typer

from telescope.files import read_posts
from tests.support.instance import Instance
from tests.support.kafka_broker import running_kafka
from tests.support.stream import Stream, post

TOLERANCE = 1e-4  # the two form different batches
WARM_UP = post("warm-up", "This post is sent first, so that loading the models is not timed. " * 2)

app = typer.Typer(add_completion=False)


@contextmanager
def service(
    stream: Stream, command: list[str] | None = None, **settings: Any
) -> Iterator[Instance]:
    """Warm, and with its partitions."""
    with tempfile.TemporaryDirectory() as folder:
        environment = stream.environment(log_level="debug", **settings)
        instance = Instance(Path(folder, "service"), environment, command=command)
        try:
            stream.send([WARM_UP])
            committed_at(instance, 1)
            yield instance
        finally:
            instance.kill()


def committed_at(instance: Instance, records: int) -> float:
    """Waits until the service has committed so many records in all, and says when that was."""
    while sum(each["records"] for each in instance.events("window_committed")) < records:
        if instance.process.poll() is not None:
            raise RuntimeError(f"The service ended:\n{instance.log}")
        time.sleep(1)
    return datetime.fromisoformat(instance.events("window_committed")[-1]["timestamp"]).timestamp()


@app.command()
def loop(posts: int = 50_000) -> None:
    """The loop alone, pinned to one core, with a detector that does nothing. Linux only."""
    values = [post(number, "x" * 280) for number in range(posts)]
    with running_kafka() as broker:
        for delivery in ("at-least-once", "exactly-once"):
            stream = Stream(broker, partitions=6)
            with service(stream, delivery=delivery) as instance:
                core = {max(os.sched_getaffinity(0))}
                for thread in Path(f"/proc/{instance.process.pid}/task").iterdir():
                    os.sched_setaffinity(int(thread.name), core)
                instance.set("hold")
                stream.send(values)
                instance.clear("hold")
                started = time.time()
                seconds = committed_at(instance, 1 + posts) - started
            assert len(set(stream.verdict_ids())) == 1 + posts
            print(f"{delivery}: {posts / seconds:,.0f} posts a second, every verdict published")


@app.command()
def models(
    data: list[Path],
    profile: str = "smollm2-135m",
    posts: int = 300,
    max_characters: int = 160,
    half_load_seconds: float = 30,
    seed: int = 0,
) -> None:
    """The service beside `telescope score` on the same posts, then its delay at half load."""
    chance = random.Random(seed)
    texts = sorted({each.text for file in data for each in read_posts(file)})
    texts = [text for text in texts if len(text) < max_characters]
    chance.shuffle(texts)  # and all differ, because the detector remembers recent results
    values = [post(number, text) for number, text in enumerate(texts)]
    backlog, later = values[:posts], values[posts:]

    with running_kafka() as broker:
        expected, score_seconds = time_score(backlog, profile)
        stream = Stream(broker, verdicts={"message.timestamp.type": "LogAppendTime"})
        with service(stream, ["telescope", "consume"], profile=profile) as instance:
            started = time.time()
            stream.send(backlog)
            service_seconds = committed_at(instance, 1 + len(backlog)) - started
            verdicts = stream.verdicts()[1:]

            rate = len(backlog) / service_seconds / 2
            later = later[: round(rate * half_load_seconds)]
            sent_at = send_at_random(stream, later, rate, chance)
            committed_at(instance, 1 + len(backlog) + len(later))
        records = stream.read(stream.output)[1 + len(backlog) :]

    verdicts.sort(key=lambda verdict: int(verdict["id"]))
    equal = sum(map(same, expected, verdicts))
    tokens = sum(verdict["tokens"] for verdict in expected if verdict["binoculars"])
    delays = [each.timestamp / 1000 - sent_at[json.loads(each.value)["id"]] for each in records]
    print(f"{expected[0]['profile']}: {len(backlog)} posts, {tokens:,} tokens scored")
    print(f"verdicts on the topic: {len(verdicts)}; equal to those of score: {equal}")
    print(f"score:   {score_seconds:.1f} s, {tokens / score_seconds:.0f} tokens a second")
    print(f"service: {service_seconds:.1f} s, {score_seconds / service_seconds:.1%} of its speed")
    print(
        f"delay of {len(delays)} posts at {rate:.1f} a second: median {median(delays):.2f} s,"
        f" 99th percentile {quantiles(delays, n=100, method='inclusive')[98]:.2f} s"
    )
    raise typer.Exit(0 if equal == len(verdicts) == len(backlog) else 1)


def time_score(values: list[bytes], profile: str) -> tuple[list[dict[str, Any]], float]:
    command = [sys.executable, "-m", "telescope", "score", "-", "--profile", profile]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as score:

        def feed(lines: list[bytes]) -> None:
            score.stdin.write(b"\n".join(lines) + b"\n")
            score.stdin.flush()

        feed([WARM_UP])
        score.stdout.readline()
        started = time.time()
        threading.Thread(target=feed, args=[values]).start()
        verdicts = [json.loads(score.stdout.readline()) for _ in values]
        seconds = time.time() - started
        score.stdin.close()
        score.wait()
    return verdicts, seconds


def send_at_random(
    stream: Stream, values: list[bytes], rate: float, chance: random.Random
) -> dict[str, float]:
    """Poisson arrivals. Returns when each id was due, so that a slow sender hides no delay."""
    due, sent_at = time.time(), {}
    for value in values:
        due += chance.expovariate(rate)
        time.sleep(max(0, due - time.time()))
        stream.send([value], partition=chance.randrange(len(stream.partitions)))
        sent_at[json.loads(value)["id"]] = due
    return sent_at


def same(scored: dict[str, Any], served: dict[str, Any]) -> bool:
    return all(
        math.isclose(value, served[name], abs_tol=TOLERANCE)
        if isinstance(value, float) and served[name] is not None
        else value == served[name]
        for name, value in scored.items()
        if name not in ("source", "time")  # both come from the Kafka record
    )


if __name__ == "__main__":
    app()
