"""Verdicts over days, for the review queue, and a queue that is fed as they come."""

from collections import defaultdict

from telescope.accounts.entry import DAY_MS, Entry, milliseconds
from telescope.accounts.history import History
from telescope.review.live import LiveQueue
from telescope.review.suspects import suspect_account
from tests.support.made_up_accounts import post_verdict

MINUTE = 60_000
STEP = 10 * MINUTE


def posts_by(author, evidence, *, day=0, first=0):
    """An hour apart, or less if they are many, from the start of that day."""
    step = 1 / max(24, len(evidence) + 1)
    return [
        post_verdict(author, first + n, value, day=day + (n + 1) * step)
        for n, value in enumerate(evidence)
    ]


def lone_post(post, evidence, *, day=0.5):
    """It has no author."""
    return post_verdict(None, post, evidence, day=day, id=post)


def random_day(accounts, chance, *, day=0):
    """`accounts` maps each author to the evidence of their posts, which get random times."""
    verdicts = [
        post_verdict(author, f"{day}-{n}", float(value), day=day + chance.random())
        for author, evidence in accounts.items()
        for n, value in enumerate(evidence)
    ]
    return sorted(verdicts, key=lambda verdict: verdict.time)


def as_they_are_written(verdicts):
    """The clock and what has come, every ten minutes of one day."""
    midnight = milliseconds(verdicts[0].time) // DAY_MS * DAY_MS
    steps = {now: [] for now in range(midnight + STEP, midnight + DAY_MS + 1, STEP)}
    for verdict in verdicts:
        steps[(milliseconds(verdict.time) // STEP + 1) * STEP].append(verdict)
    return steps.items()


def as_replayed(verdicts):
    """The same, days later: four partitions, each read whole before the next, and then silence."""
    start = milliseconds(verdicts[0].time) + 3 * DAY_MS
    return [(start + 5000 * n, verdicts[n::4] if n < 4 else []) for n in range(16)]


def published_live(steps, per_day, people):
    queue, histories, cases = LiveQueue(per_day, "en", {}), defaultdict(History), []
    for now, verdicts in steps:
        for verdict in verdicts:
            histories[verdict.author].add(Entry.of(verdict, now))
        for author in dict.fromkeys(verdict.author for verdict in verdicts):
            queue.withdraw("account", author)
            if suspect := suspect_account(author, histories[author], people):
                queue.offer(suspect, now)
        cases += queue.release(now)
    return cases
