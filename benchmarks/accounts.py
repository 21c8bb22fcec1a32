"""Times `accounts` and `watch` on made-up verdicts: python -m benchmarks.accounts --help"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import typer

from telescope.verdict import Source, Verdict
from tests.support.evidence_stream import WATCH, EvidenceStream
from tests.support.instance import Instance
from tests.support.kafka_broker import running_kafka, wait_for
from tests.support.made_up_accounts import post_verdict

app = typer.Typer(add_completion=False)


def made_up(verdicts: int, authors: int) -> Iterator[Verdict]:
    """With the fields that the service fills. The authors take turns, which no cache can help."""
    for number, evidence in enumerate(np.random.default_rng(0).normal(size=verdicts).round(4)):
        yield post_verdict(
            f"user-{number % authors:08}",
            number,
            float(evidence),
            day=30 * number / verdicts,
            id=str(10**17 + number),
            text_digest=f"{number * 0x9E3779B97F4A7C15 % 2**64:016x}",
            profile="default@3f9a1c2e",
            source=Source(topic="posts", partition=number % 6, offset=number),
            **dict.fromkeys(["score", "threshold", "binoculars", "p_value"], 0.123456),
        )


@app.command()
def file(verdicts: int = 1_000_000, authors: int = 100_000) -> None:
    """The time and peak memory of `telescope accounts --json`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "verdicts.jsonl")
        with path.open("w") as lines:
            lines.writelines(each.to_json() + "\n" for each in made_up(verdicts, authors))
        started = time.perf_counter()
        command = [sys.executable, "-m", "telescope", "accounts", path, "--json"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(
        f"{verdicts:,} verdicts of {authors:,} authors: {time.perf_counter() - started:.1f} s"
        f" ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB"
    )


@app.command()
def watch(verdicts: int = 100_000, authors: int = 10_000, partitions: int = 4) -> None:
    """One `telescope watch` through a backlog on Apache Kafka, and its memory on the way."""
    with (
        running_kafka() as kafka,
        closing(EvidenceStream(kafka, partitions)) as stream,
        tempfile.TemporaryDirectory() as folder,
    ):
        stream.send(made_up(verdicts, authors))
        instance = Instance(Path(folder, "watch"), stream.environment(), command=WATCH)
        try:
            wait_for(lambda: instance.metric("telescope_watch_records_total"), "the first verdict")
            started, cpu = time.perf_counter(), instance.metric("process_cpu_seconds_total")
            timed = verdicts - instance.metric("telescope_watch_records_total")
            megabytes = {}
            while (done := instance.metric("telescope_watch_changes_total")) < verdicts:
                quarter = int(4 * done / verdicts)
                resident = round(instance.metric("process_resident_memory_bytes") / 2**20)
                megabytes[quarter] = max(resident, megabytes.get(quarter, 0))
                time.sleep(0.25)
            seconds = time.perf_counter() - started
            cpu = instance.metric("process_cpu_seconds_total") - cpu
        finally:
            instance.kill()
    print(
        f"{verdicts:,} verdicts of {authors:,} authors: {timed / seconds:,.0f} a second"
        f" ({timed / cpu:,.0f} a second of CPU). Peak MB in each quarter: {[*megabytes.values()]}"
    )


if __name__ == "__main__":
    app()
