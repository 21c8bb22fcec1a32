"""Sends numbered posts through three instances while they and three brokers are killed and stalled.

    python -m benchmarks.soak [--delivery exactly-once] [--brokers 1] [--seed 0] [--commit-first]

It then counts from the topics, and exits 1 if the delivery guarantee was broken.
"""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from tests.support.kafka_broker import running_kafka
from tests.support.kafka_cluster import running_cluster
from tests.support.soak import CLUSTER_FAULTS, FAULTS, Soak


def main(
    delivery: Literal["at-least-once", "exactly-once"] = "at-least-once",
    brokers: Literal["1", "3"] = "3",
    posts: int = 20_000,
    seed: int = 0,
    commit_first: Annotated[
        bool, typer.Option(help="Commit before publishing, to see that loss is reported.")
    ] = False,
) -> None:
    running, faults = (
        (running_kafka, FAULTS) if brokers == "1" else (running_cluster, CLUSTER_FAULTS)
    )
    with running() as broker, tempfile.TemporaryDirectory() as folder:
        tally = Soak(broker, Path(folder), delivery, commit_first).run(posts, faults, seed)
    print(f"{delivery}, {posts} posts, {len(faults)} faults, seed {seed}: {tally}")
    raise typer.Exit(0 if tally.keeps(delivery) else 1)


if __name__ == "__main__":
    typer.run(main)
