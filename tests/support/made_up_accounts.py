"""Simulated authors, and verdicts of their posts."""

import math
from datetime import UTC, datetime, timedelta

import numpy as np

from telescope.verdict import Verdict

START = datetime(2026, 1, 1, tzinfo=UTC)
FLAGGED_ABOVE = 2.5


def people(count, posts, *, mean=0.0, between=0.54, within=0.84, seed=0):
    """A row of evidence for each person. By default they vary as real accounts were measured to.

    Their means have heavy tails, their deviations differ, and their posts are skewed towards the
    machine's side.
    """
    chance = np.random.default_rng(seed)
    means = mean + between * math.sqrt(6 / 8) * chance.standard_t(8, (count, 1))
    deviations = within * chance.lognormal(-0.04, 0.2, (count, 1))
    return means + deviations * (chance.gamma(16, size=(count, posts)) - 16) / 4


def with_generated(evidence, one_in, *, mean=3.5, seed=0):
    """Every `one_in`-th post is replaced by a generated one."""
    mixed = evidence.copy()
    generated = mixed[:, one_in - 1 :: one_in]
    generated[:] = np.random.default_rng(seed).normal(mean, 1, generated.shape)
    return mixed


def post_verdict(author, number, evidence, *, day=None, **others):
    """Post `number` of an author, with a text of its own, written `day` days after START."""
    label = "machine" if (evidence or 0) > FLAGGED_ABOVE else "human"
    usual = {
        "id": f"{author}-{number}",
        "label": "undecided" if evidence is None else label,
        "profile": "default@1",
        "author": author,
        "time": None if day is None else START + timedelta(days=day),
        "evidence": evidence,
        "text_digest": f"{author}:{number}",
    }
    return Verdict(**usual | others)


def account_verdicts(author, evidence, *, first=0, **others):
    return [post_verdict(author, n, value, **others) for n, value in enumerate(evidence, first)]
