"""Times the work before the models on hostile posts: python -m benchmarks.hostile_posts

It fails if a post or a record takes longer than the limit.
"""

import argparse
import logging
import time
from contextlib import suppress
from functools import cache
from itertools import product
from typing import get_args

from telescope.errors import BadRecordError
from telescope.events.decoding import MAX_RECORD_BYTES, decode_json, decode_text
from telescope.events.reader import EventReader
from telescope.files import EventRules, PostFields
from telescope.models.tokenizer import load_tokenizer
from telescope.post import Markup, Post
from telescope.profiles.profile import Profile
from telescope.scoring.preparing import Preparer
from telescope.text.cleaning import Cleaning
from tests.support.hostile import hostile_posts, hostile_records


def seconds_of(work, argument) -> float:
    started = time.process_time()
    work(argument)
    return time.process_time() - started


def parse(record: bytes) -> None:
    with suppress(BadRecordError):
        EventReader(PostFields(), EventRules()).read(decode_json(decode_text(record)), "0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="default", help="gives the tokenizer and the limits")
    parser.add_argument("--cleaning", nargs="+", default=["standard-3"], choices=get_args(Cleaning))
    parser.add_argument("--markup", nargs="*", default=get_args(Markup), choices=get_args(Markup))
    parser.add_argument("--bytes", type=int, default=MAX_RECORD_BYTES)
    parser.add_argument("--mixtures", type=int, default=10, help="random posts to add")
    parser.add_argument("--limit", type=float, default=2.5, help="in seconds of CPU time")
    parser.add_argument("--show", type=int, default=3, help="how many of the slowest to list")
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    spec, tokenizer_of = Profile.load(options.profile).spec, cache(load_tokenizer)
    slowest = 0.0

    def report(title, work, cases) -> None:
        nonlocal slowest
        times = sorted(((seconds_of(work, case), name) for name, case in cases), reverse=True)
        slowest = max(slowest, times[0][0])
        print(f"{title}: {len(times)} cases, median {times[len(times) // 2][0]:.2f} s")
        for seconds, name in times[: options.show]:
            print(f"  {seconds:5.2f} s  {name}", flush=True)

    for cleaning, markup in product(options.cleaning, options.markup):
        preparer = Preparer(spec.model_copy(update={"cleaning": cleaning}), tokenizer_of, markup)
        preparer.prepare(Post("A first post loads the tokenizer, the identifier and the tаbles."))
        posts = hostile_posts(options.bytes, options.mixtures)
        report(f"{cleaning}, {markup}", preparer.prepare, ((n, Post(text)) for n, text in posts))
    report("records", parse, hostile_records(options.bytes))
    if slowest > options.limit:
        raise SystemExit(f"The slowest took {slowest:.2f} s, over the limit of {options.limit} s.")


if __name__ == "__main__":
    main()
