"""Times `telescope score` on one post, and takes its peak memory: python -m benchmarks.start_up

The measure is the time to import torch and transformers, taken in turn with it.
"""

import os
import subprocess
import sys
import time
from statistics import median
from typing import Annotated, NamedTuple

import typer

# Model-written.
POST = (
    "La biblioteca del barrio abre los sábados por la mañana, y esta semana han puesto una mesa con"
    " libros de segunda mano para quien quiera llevárselos.\n"
)


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory_bytes: int


def run_python(*arguments: str) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as process:
        process.stdin.write(POST.encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed.")
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, memory)


def main(profile: str = "default", repeats: Annotated[int, typer.Option(min=1)] = 3) -> None:
    commands = {
        "import torch, transformers": ["-c", "import torch, transformers"],
        "telescope score": ["-m", "telescope", "score", "-", "--profile", profile],
    }
    # The first round downloads the models, and fills the system's file cache.
    _, *rounds = [[run_python(*each) for each in commands.values()] for _ in range(1 + repeats)]
    medians = [Run(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    for name, run in zip(commands, medians, strict=True):
        times = run.seconds / medians[0].seconds
        print(
            f"{name:28}{run.seconds:6.1f} s {times:5.2f} times {run.cpu_seconds:6.1f} s of CPU"
            f" {run.memory_bytes / 1e9:5.2f} GB"
        )


if __name__ == "__main__":
    typer.run(main)
