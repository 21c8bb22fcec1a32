"""Times the grouping of embedded posts: python -m benchmarks.campaigns --posts 100000

The posts are made up, and all of one day: threads of every size, and a campaign of 20 accounts in
each 2,000 posts.
"""

import argparse
import resource
import time

import numpy as np

from telescope.campaigns.grouping import EmbeddedPosts
from telescope.campaigns.linkage import Points
from telescope.campaigns.score import CAUTIOUS
from tests.support.made_up_threads import WIDTH, around, subject

DAY_SECONDS = 86_400
CAMPAIGN, POSTS_TO_A_CAMPAIGN, LARGEST_THREAD = 20, 2000, 1000


def made_up_day(count: int) -> tuple[EmbeddedPosts, np.ndarray]:
    """And which of its posts are generated."""
    chance = np.random.default_rng(0)
    vectors, evidence = np.empty((count, WIDTH), np.float16), np.empty(count)
    places, is_generated = chance.permutation(count), np.zeros(count, bool)
    campaigns = count // POSTS_TO_A_CAMPAIGN
    is_generated[places[: CAMPAIGN * campaigns]] = True
    while len(places):
        size = CAMPAIGN if campaigns > 0 else min(LARGEST_THREAD, chance.zipf(1.7))
        own, places = places[:size], places[size:]
        vectors[own] = around(subject(chance), len(own), 0.6, chance)
        evidence[own] = chance.normal(
            2.8 if campaigns > 0 else chance.normal(0, 0.5), 0.85, len(own)
        )
        campaigns -= 1
    points = Points(vectors, np.linspace(0, DAY_SECONDS - 1, count), DAY_SECONDS)
    return EmbeddedPosts(points, evidence, range(count), range(count)), is_generated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=100_000)
    parser.add_argument("--human", action="store_true", help="group people's threads too")
    options = parser.parse_args()
    posts, is_generated = made_up_day(options.posts)

    started, cpu = time.perf_counter(), time.process_time()
    campaigns = list(posts.campaigns(CAUTIOUS))
    threads = list(posts.people(campaigns, CAUTIOUS)) if options.human else []
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    named = is_generated[[place for campaign in campaigns for place in campaign.places]]
    print(
        f"{options.posts:,} posts: {seconds:.1f} s ({cpu:.1f} s of CPU),"
        f" {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB at most."
        f" {len(campaigns):,} campaigns name {named.sum():,} of {is_generated.sum():,} generated"
        f" posts and {(~named).sum():,} of people's. {len(threads):,} threads."
    )


if __name__ == "__main__":
    main()
