"""Speed, memory and start-up on a CPU: python -m benchmarks.scorer UNSEEN [--beside CHECKOUT]

Each run has a fresh process, so that its peak memory is its own.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer

from calibrate.data.examples import seeded_share
from calibrate.data.turns import in_turn
from recipes.open_data import Row, cropped, read_corpus, take
from recipes.sources import TEST, is_by_base_model
from telescope.profiles.profile import Profile

HERE = Path(__file__).resolve().parents[1]
GENERATED_SHARE = 0.05
BASELINE_POSTS = 32
START_UP_ROUNDS = 3


def post_stream(rows: list[Row], count: int) -> list[Row]:
    """Each language and source in turn, for as long as it lasts."""
    generated = round(GENERATED_SHARE * count)
    chosen = []
    for label, wanted in (("human", count - generated), ("machine", generated)):
        own = in_turn((row for row in rows if row["label"] == label), lambda row: row["source"])
        chosen += take(own, wanted, lambda row: row["language"])
    return sorted(chosen, key=lambda row: seeded_share(0, "stream", row["text"]))


def baseline_speed(posts: list[str]) -> float:
    """Tokens a second of plain Binoculars on the pair of `smollm2-135m`, at its best batch size."""
    import torch
    from transformers import AutoModelForCausalLM

    from telescope.models.loading import load_model
    from telescope.models.tokenizer import load_tokenizer
    from tests.support import baseline

    pair = Profile.load("smollm2-135m").spec.scorers[0].causal_models
    models = [load_model(AutoModelForCausalLM, spec, dtype=torch.float32) for spec in pair]
    tokenizer = load_tokenizer(pair[0])
    texts = [tuple(tokenizer.encode(post).ids) for post in posts]
    return baseline.timed(models, texts, baseline.best_batch_size(models, texts[:8]))[0]


def run_python(checkout: Path, given: Any, *arguments: str) -> tuple[bytes, float]:
    """Its output, and its seconds."""
    started = time.perf_counter()
    output = subprocess.check_output(
        [sys.executable, *arguments],
        input=json.dumps(given).encode(),
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
    )
    return output, time.perf_counter() - started


def kept(whole: list[bool], cascade: list[bool]) -> str:
    return f"{sum(a and b for a, b in zip(whole, cascade, strict=True))} of {sum(whole)}"


def report_stream(checkout: Path, job: dict[str, Any], rows: list[Row], baseline: float) -> None:
    script, flags = str(HERE / "benchmarks" / "scorer_run.py"), []
    for name, cascade in (("whole", False), ("with the cascade", True)):
        run = json.loads(run_python(checkout, job | {"cascade": cascade}, script)[0])
        peaks = run["peaks"]
        print(
            f"  {name}: {run['speed']:,.0f} tokens/s, {run['speed'] / baseline:.1f} times the"
            f" baseline; peak memory {peaks[len(peaks) // 2] / 1e9:.2f} GB half way,"
            f" {peaks[-1] / 1e9:.2f} GB after {len(rows):,} posts",
            flush=True,
        )
        flags.append(run["flags"])
    generated = [at for at, row in enumerate(rows) if row["label"] == "machine"]
    of_stream = kept(*([each[at] for at in generated] for each in flags))
    of_extra = kept(*(each[len(rows) :] for each in flags))
    print(f"  flags that the cascade keeps: {of_stream}; on base models' text, {of_extra}")


def report_start_up(checkouts: list[Path], profile: str, post: str) -> None:
    score = "-m", "telescope", "score", "-", "--profile", profile
    commands = [(HERE, ("-c", "import torch, transformers")), *((at, score) for at in checkouts)]
    rounds = [
        [run_python(checkout, {"text": post}, *arguments)[1] for checkout, arguments in commands]
        for _ in range(START_UP_ROUNDS)
    ]
    imports, *others = map(median, zip(*rounds, strict=True))
    print(f"Importing torch and transformers: {imports:.1f} s")
    for checkout, seconds in zip(checkouts, others, strict=True):
        print(f"  start-up of {checkout}: {seconds:.1f} s, {seconds / imports:.2f} times")


def main(
    corpus: Path,
    beside: Annotated[Path | None, typer.Option(help="Another checkout, to time too.")] = None,
    posts: Annotated[int, typer.Option(min=20)] = 3000,
    characters: Annotated[int, typer.Option(min=80, help="The most of a post.")] = 140,
    profile: Annotated[str, typer.Option(help="A name, or an absolute path.")] = "default",
) -> None:
    tested = [cropped(row, characters) for row in read_corpus(corpus) if row["source"] in TEST]
    rows = post_stream(tested, posts)
    stream = [row["text"] for row in rows]
    others = [row["text"] for row in tested if is_by_base_model(row)][: posts // 30]
    # Apart, since a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        baseline = process.submit(baseline_speed, stream[:BASELINE_POSTS]).result()
    print(f"Plain baseline: {baseline:,.0f} tokens/s", flush=True)
    checkouts = [HERE, beside.resolve()] if beside else [HERE]
    for checkout in checkouts:
        print(checkout)
        job = {"profile": profile, "stream": stream, "extra": others}
        report_stream(checkout, job, rows, baseline)
    report_start_up(checkouts, profile, stream[0])


if __name__ == "__main__":
    typer.run(main)
