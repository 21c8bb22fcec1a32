"""Time and peak memory of `compare` and `evaluate` on made-up verdicts.

python benchmarks/verdict_files.py [--verdicts N] [--only compare]

At the full million, each command takes a minute or two.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from telescope.verdict import Verdict

LANGUAGES = ["es", "ca", "gl", "eu", "pt", "en"]
THRESHOLD = -2.3
COMMANDS = {
    "compare": "compare a.jsonl b.jsonl --json",
    "evaluate": "evaluate a.jsonl --report report.html",
    "decisions": "evaluate a.jsonl --decisions decisions.csv",
}


def write_files(folder: Path, count: int) -> None:
    """As a topic holds them: long ids, every field, a few deletions. The flags are reviewed."""
    chance = random.Random(0)
    usual = Verdict(id="", label="human", profile="", threshold=THRESHOLD).model_dump(mode="json")
    with (
        (folder / "a.jsonl").open("w") as a,
        (folder / "b.jsonl").open("w") as b,
        (folder / "decisions.csv").open("w") as decisions,
    ):
        decisions.write("id,decision\n")
        for number in range(count):
            post = f"https://social.example/users/{number % 50_000}/statuses/{10**17 + number}"
            truth = "machine" if chance.random() < 0.05 else "human"
            score = chance.gauss(-3 * (truth == "machine"), 1)
            verdict = usual | {
                "id": post,
                "language": chance.choice(LANGUAGES),
                "tokens": min(16 + int(chance.lognormvariate(3.8, 0.9)), 1024),
                "binoculars": chance.gauss(1 + score / 30, 0.1),
                "source": {"topic": "posts", "partition": number % 12, "offset": number // 12},
                "fields": {"label": truth, "domain": f"forum {number % 5}"},
                "author": f"u-{number % 50_000}",
                "time": "2026-03-01T12:00:00Z",
                "text_digest": f"{chance.getrandbits(64):016x}",
            }
            for file, profile, own in ((a, "a@1", score), (b, "b@2", chance.gauss(score, 0.5))):
                label = "machine" if own < THRESHOLD else "human"
                verdict |= {"profile": profile, "label": label, "score": own, "evidence": -own}
                print(json.dumps(verdict), file=file)
                if number % 1000 == 0:
                    print(json.dumps({"schema": 1, "id": post, "deleted": True}), file=file)
            if score < THRESHOLD:
                decisions.write(f"{post},{truth}\n")


def measure(command: str, folder: Path) -> str:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "telescope", *command.split()]
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"telescope {command} failed.")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return (
        f"{time.perf_counter() - started:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU),"
        f" {megabytes:,.0f} MB at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verdicts", type=int, default=1_000_000, help="in each file")
    parser.add_argument("--only", choices=COMMANDS, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_files(Path(name), options.verdicts)
        for command in map(COMMANDS.__getitem__, options.only or COMMANDS):
            print(f"{command}: {measure(command, Path(name))}", flush=True)


if __name__ == "__main__":
    main()
