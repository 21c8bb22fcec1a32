"""Times the scorer beside the plain baseline: python -m benchmarks.scorer CORPUS_FOLDER

Each row runs in a fresh process, and imports only what it needs, so that its peak memory is its
own.
"""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from telescope import Detector
from telescope.cli.allocator import keep_freed_memory
from telescope.cli.batch_trials import peak_memory
from telescope.profiles.profile import Profile

REFERENCE = Profile.load("smollm2-135m").spec
GENERATED_SHARE = 0.05
POST_CHARACTERS = 500
BASELINE_STEP = 5  # the baseline is slow, so it scores every fifth post


class Row(StrEnum):
    REFERENCE = "smollm2-135m"
    WHOLE = "whole"
    CASCADE = "cascade"


class Run(NamedTuple):
    tokens_per_second: float
    memory_bytes: int
    scores: list[float | None]
    remark: str


def post_mix(corpus: Path, count: int) -> list[str]:
    """Six languages in equal parts, from groups that no built-in profile has seen."""
    from recipes.open_data import part_of, read_corpus, take

    rows = [row for row in read_corpus(corpus) if part_of(row) == "test"]
    rows = [row for row in rows if len(row["text"]) <= POST_CHARACTERS]
    generated = round(GENERATED_SHARE * count)
    humans = [row for row in rows if row["label"] == "human"]
    humans = take(humans, len(humans), lambda row: (row["language"], row["source"]))
    written = [row for row in rows if row["source"] == "written"]
    chosen = [
        *take(humans, count - generated, lambda row: row["language"]),
        *take(written, generated, lambda row: row["language"]),
    ]
    return [row["text"] for row in sorted(chosen, key=lambda row: row["id"][::-1])]


def run_baseline(posts: list[str]) -> Run:
    import torch
    from transformers import AutoModelForCausalLM

    from telescope.models.loading import load_model
    from telescope.models.tokenizer import load_tokenizer
    from tests.support import baseline

    pair = REFERENCE.scorers[0].causal_models
    models = [load_model(AutoModelForCausalLM, spec, dtype=torch.float32) for spec in pair]
    tokenizer = load_tokenizer(pair[0])
    texts = [tuple(tokenizer.encode(post).ids[: REFERENCE.max_tokens]) for post in posts]
    size = baseline.best_batch_size(models, texts[:8])
    speed, scores = baseline.timed(models, texts, size)
    return Run(speed, peak_memory(), list(scores), f"best batch size {size}")


def run_detector(posts: list[str], profile: str, options: dict[str, Any]) -> Run:
    keep_freed_memory()  # as the `telescope` command does
    detector = Detector.load(profile, device="cpu", batch_size=100_000, **options)

    detector.detect(["Warm up: " + posts[0]])
    started = time.perf_counter()
    verdicts = detector.detect(posts)
    tokens = sum(verdict.tokens for verdict in verdicts if verdict.score is not None)
    speed = tokens / (time.perf_counter() - started)
    flags = sum(verdict.label == "machine" for verdict in verdicts)
    cleared = sum(verdict.cleared_by_cascade for verdict in verdicts)
    remark = f"{flags} flagged, {cleared} cleared by the cascade"
    return Run(speed, peak_memory(), [verdict.binoculars for verdict in verdicts], remark)


def multiplication_limit() -> float:
    """The tokens a second of the reference pair, if it did nothing but large products."""
    import torch

    from telescope.models.loading import load_config
    from telescope.models.projection import Projection
    from telescope.models.runtime import Runtime

    config = load_config(REFERENCE.scorers[0].pairs[0].observer)
    width, inner = config.hidden_size, config.intermediate_size
    attention = 2 * config.head_dim * (config.num_attention_heads + config.num_key_value_heads)
    weights = width * (config.num_hidden_layers * (attention + 3 * inner) + config.vocab_size)
    states, weight = torch.randn(2048, width), torch.randn(inner, width)
    project = Projection(weight, None, Runtime.choose("cpu", "float32"))
    seconds = []
    for _ in range(50):
        started = time.perf_counter()
        project(states)
        seconds.append(time.perf_counter() - started)
    return float(len(states) * weight.numel() / min(seconds) / (2 * weights))


def apart(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(job, *arguments).result()


def compare_reference(plain: Run, reference: Run) -> None:
    both = zip(plain.scores, reference.scores[::BASELINE_STEP], strict=True)
    difference = max(abs(theirs - ours) for theirs, ours in both if ours)
    limit = apart(multiplication_limit)
    print(
        f"  It is within {difference:.6f} of the baseline's scores, and reaches"
        f" {reference.tokens_per_second / limit:.0%} of the limit of {limit:,.0f} tokens/s."
    )


def main(
    corpus: Path,
    posts: Annotated[int, typer.Option(min=20)] = 200,
    rows: Annotated[
        list[Row] | None, typer.Option("--row", help="Time only this row. Repeat it for several.")
    ] = None,
    profile: Annotated[str, typer.Option(help="For the rows whole and cascade.")] = "default",
    dtype: Annotated[str, typer.Option(help="Of that profile.")] = "float32",
) -> None:
    mix = apart(post_mix, corpus, posts)  # a child's peak memory starts at its parent's
    plain = apart(run_baseline, mix[::BASELINE_STEP])

    def show(name: str, run: Run) -> None:
        speed = run.tokens_per_second
        figures = f"{speed / plain.tokens_per_second:5.2f} times {run.memory_bytes / 1e9:5.2f} GB"
        print(f"{name:18}{speed:6,.0f} tokens/s {figures}  {run.remark}", flush=True)

    show("plain baseline", plain)
    for row in rows or Row:
        if row is Row.REFERENCE:
            reference = apart(run_detector, mix, row.value, {})
            show(row, reference)
            compare_reference(plain, reference)
        else:
            options = {"dtype": dtype, "cascade": row is Row.CASCADE}
            show(f"{Path(profile).name}, {row}", apart(run_detector, mix, profile, options))


if __name__ == "__main__":
    typer.run(main)
