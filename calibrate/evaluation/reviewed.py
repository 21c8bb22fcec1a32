"""The figures of all posts, from the few that moderators decided.

Flagged and other posts are scaled up apart. Among each, a post that was drawn at random stands for
those that nobody read. One that a case showed was chosen for being suspect, and stands for itself.
"""

from functools import partial

import numpy as np

from calibrate.data.scores import Mask, Numbers
from calibrate.evaluation.intervals import Estimate, Estimates, binomial, derived
from calibrate.evaluation.metrics import share_of, with_precision
from calibrate.evaluation.run import Run
from calibrate.fitting.roc import macro_f1


def review_figures(run: Run, rows: Mask) -> Estimates:
    """Those of `decision_figures`, how many generated posts were missed, and their share of all."""
    flagged, others = rows & run.flagged, rows & ~run.flagged
    # Any share of nothing is nothing.
    right = right_flags(run, flagged) if flagged.any() else Estimate(0.5, 0, 1)
    missed = _generated_share(run, others, undrawn=None)
    shares = share_of(run.flagged, rows, run.scores), right, missed
    names = "macro_f1", "fpr", "recall", "generated"
    figures = {name: derived(partial(_figure, name), *shares) for name in names}
    figures["missed"] = derived(lambda share: share * others.sum(), missed)
    figures["undecided"] = share_of(np.isinf(run.scores.score), rows, run.scores)
    return with_precision(figures)


def right_flags(run: Run, flagged: Mask) -> Estimate | None:
    """The share of them that is generated. With none drawn, the unread ones could be anything."""
    read = share_of(run.scores.is_machine, flagged & run.labelled, run.scores)
    return _generated_share(run, flagged, undrawn=read and Estimate(read.value, 0, 1))


def _generated_share(run: Run, rows: Mask, undrawn: Estimate | None) -> Estimate | None:
    """`undrawn` is the share among the unread posts if none of `rows` was drawn at random."""
    scores, weight = run.scores, np.ones(len(rows)) if run.weight is None else run.weight
    drawn, chosen = rows & (weight > 0), rows & (weight == 0)
    if (chosen == rows).all():
        return share_of(scores.is_machine, rows, scores)
    unread = undrawn
    if drawn.any():
        own = weight[drawn]
        # Kish's effective size: unequal weights tell less, and so do posts of one group.
        trials = own.sum() ** 2 / (own**2).sum() * len(np.unique(scores.group[drawn])) / len(own)
        unread = binomial(float(np.average(scores.is_machine[drawn], weights=own)), trials)
    known, rest = scores.is_machine[chosen].sum(), rows.sum() - chosen.sum()
    return derived(lambda share: (known + rest * share) / rows.sum(), unread)


def _figure(name: str, flags: Numbers, right: Numbers, missed: Numbers) -> Numbers:
    true_positives, false_positives = flags * right, flags * (1 - right)
    machine = true_positives + (1 - flags) * missed
    human = false_positives + (1 - flags) * (1 - missed)
    f1 = macro_f1(true_positives, false_positives, machine, human)
    return {
        "macro_f1": np.where(machine * human, f1, np.nan),
        "fpr": false_positives / human,
        "recall": true_positives / machine,
        "generated": machine,
    }[name]
