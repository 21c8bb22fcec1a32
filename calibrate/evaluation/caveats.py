"""Why a figure is not given, or what it rests on."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from calibrate.evaluation.metrics import RANKING_FIGURES, groups_by_label
from calibrate.evaluation.run import Review, Run
from calibrate.evaluation.workload import Workload


class Caveat(NamedTuple):
    """`figures` are named as in the JSON."""

    figures: Sequence[str]
    reason: str


_FROM_RECALL = ("recall", "macro_f1", "precision_at_1pct_generated")
_FROM_RANKING = (*RANKING_FIGURES, "part_auroc", "schemes", "workload")

NO_GENERATED = Caveat(
    (*_FROM_RECALL, *_FROM_RANKING),
    "Where a row has no generated text, there is no recall, nor any figure made from it.",
)
NO_HUMAN = Caveat(
    ("fpr", *_FROM_RECALL[1:], *_FROM_RANKING),
    "Where a row has no human text, there is no false positive rate, nor any figure made from it.",
)
NO_FLAG = Caveat(
    ("precision", "precision_at_1pct_generated"), "Where nothing is flagged, there is no precision."
)
NO_SCHEMES = Caveat(
    ("schemes",), "There are too few texts of one label to compare threshold schemes."
)


def review_caveat(review: Review) -> Caveat:
    """Of a review that was not even."""
    unknown = (*_FROM_RECALL, "fpr", *_FROM_RANKING)
    flagged = f"{review.flagged_reviewed:,} of {review.flagged:,}"
    if not review.unflagged:
        return Caveat(
            unknown,
            "The file holds only flagged posts, as the output topic does, so recall cannot be"
            " known, nor the false positive rate or the posts a day. Give the verdicts of all"
            " posts, as the evidence topic has them, or the labelled texts.",
        )
    if review.audited == 0:
        return Caveat(
            unknown,
            "Moderators decided only the posts of ranked cases, so recall cannot be known, nor the"
            " false positive rate. To learn them, decide the posts of `review --audit` too.",
        )
    if review.audited:
        return Caveat(
            unknown,
            f"The posts of ranked cases count once each. The {review.audited:,} of the audit stand"
            " for all other posts that have a score, each by 1/chance. If the audit drew no flagged"
            " post, the unread flags are taken to be like the read ones, with an interval that"
            " allows for anything. Such a sample gives no AUROC, and no figure at another"
            " threshold.",
        )
    if not review.unflagged_reviewed:
        return Caveat(
            unknown,
            f"Only flagged posts were reviewed ({flagged}), so recall cannot be known, nor the"
            " false positive rate. To learn them, review a random sample of the others too.",
        )
    return Caveat(
        unknown,
        f"Moderators reviewed {flagged} flagged posts, and {review.unflagged_reviewed:,} of"
        f" {review.unflagged:,} others. Recall and the false positive rate are scaled up from"
        " those, in rows that have both kinds, and hold only if they were picked at random. Such a"
        " sample gives no AUROC, and no figure at another threshold.",
    )


def scale_caveats(run: Run) -> Iterator[Caveat]:
    if cleared := np.isnan(run.scores.score).sum():
        yield Caveat(
            _FROM_RANKING,
            f"The cascade cleared {cleared:,} posts, whose scores are on another scale. A row that"
            " holds one has no AUROC, and no figure at another threshold. For those, score the"
            " posts with --no-cascade.",
        )
    for part, values in run.parts.items():
        if lacking := np.isnan(values).sum():
            yield Caveat(
                ("part_auroc",),
                f"{lacking:,} scored posts have no `{part}`, so it has no AUROC in a length band"
                " that holds one.",
            )


def workload_caveats(run: Run, workload: Workload) -> Iterator[Caveat]:
    if rates := [rate for rate, row in workload.rows.items() if rate and not row["fpr"]]:
        yield Caveat(
            ("workload",),
            f"A false positive rate of {100 * max(rates):g}% takes {1 / max(rates):,.0f}"
            " independent human texts to measure, and there are"
            f" {groups_by_label(run.scores)[0]:,}.",
        )
