"""Sends numbered posts through three instances while they and the broker are killed and stalled.

    python -m benchmarks.soak [--delivery exactly-once] [--seed 0] [--commit-first]

It then counts from the topics, and exits 1 if the delivery guarantee was broken.
"""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from tests.support.kafka_broker import running_kafka
from tests.support.soak import FAULTS, Soak


def main(
    delivery: Literal["at-least-once", "exactly-once"] = "at-least-once",
    posts: int = 20_000,
    seed: int = 0,
    commit_first: Annotated[
        bool, typer.Option(help="Commit before publishing, to see that loss is reported.")
    ] = False,
) -> None:
    with running_kafka() as broker, tempfile.TemporaryDirectory() as folder:
        tally = Soak(broker, Path(folder), delivery, commit_first).run(posts, FAULTS, seed)
    print(f"{delivery}, {posts} posts, {len(FAULTS)} faults, seed {seed}: {tally}")
    raise typer.Exit(0 if tally.keeps(delivery) else 1)


if __name__ == "__main__":
    typer.run(main)
