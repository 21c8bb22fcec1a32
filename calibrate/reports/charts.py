"""The report's pictures. They are PNG, so that no name from the data can become markup."""

import base64
import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.metrics import roc_curve

from calibrate.evaluation.results import Result, auroc
from calibrate.evaluation.run import Run
from telescope.cli.terminal import plain

if TYPE_CHECKING:
    from calibrate.evaluation.topics import TopicMap

_STEP_TOKENS = 25
_FEWEST_IN_STEP = 5  # texts of each label
_HUMAN, _MACHINE = "#0072b2", "#d55e00"
_CLUSTER_COLOURS = [
    f"tab:{name}"  # those that look like a label's come last
    for name in (
        "green",
        "purple",
        "olive",
        "pink",
        "brown",
        "cyan",
        "gray",
        "red",
        "orange",
        "blue",
    )
]


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    png_base64: str


def charts_of(results: Sequence[Result], topics: "TopicMap | None", seed: int) -> list[Chart]:
    runs = [result.run for result in results if result.run.weight is None]
    ranked = [result.run for result in results if result.overall.figures["auroc"]]
    with _style():
        charts = [_roc(ranked), _auroc_by_length(ranked, seed)] if ranked else []
        charts += [_distributions(run) for run in runs]
        charts += [_topics(topics, results[0])] if topics else []
    return [chart for chart in charts if chart]


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcParams["text.parse_math"] = False
        matplotlib.rcParams["axes.spines.top"] = matplotlib.rcParams["axes.spines.right"] = False
        matplotlib.rcParams["legend.frameon"] = False
        warnings.filterwarnings("ignore", "Glyph")
        yield


def _panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    across = min(count, 3)
    down = math.ceil(count / across)
    figure = Figure(figsize=(10, height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _chart(title: str, caption: str, figure: Figure) -> Chart:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150, metadata={"Software": None})
    return Chart(title, caption, base64.b64encode(picture.getvalue()).decode())


def _label(name: str) -> str:
    return plain(name[:50]).plain.lstrip("_")  # matplotlib hides a label that starts with one


def _roc(runs: Sequence[Run]) -> Chart:
    figure, (whole, strict) = _panels(2, 4.2)
    for run in runs:
        is_machine = run.scores.is_machine
        rank = np.unique(run.scores.score, return_inverse=True)[1]
        fpr, recall, _ = roc_curve(is_machine, -rank)
        point = run.flagged[~is_machine].mean(), run.flagged[is_machine].mean()
        for axes in (whole, strict):
            [line] = axes.plot(fpr, recall, label=_label(run.name))
            axes.plot(*point, "o", color=line.get_color())
    for axes, reach in ((whole, 1.0), (strict, 0.1)):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.set(xlim=(-reach / 100, reach), xlabel="False positive rate", ylabel="Recall")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    whole.legend(loc="lower right")
    caption = (
        "A curve moves one threshold for all texts. A dot is what the profile's own thresholds"
        " give. On the right, the part that matters in moderation."
    )
    return _chart("ROC curves", caption, figure)


def _auroc_by_length(runs: Sequence[Run], seed: int) -> Chart | None:
    figure, [axes] = _panels(1, 3.5)
    for run in runs:
        steps, points = run.scores.tokens // _STEP_TOKENS, []
        for step in np.unique(steps):
            rows = steps == step
            enough = np.bincount(run.scores.is_machine[rows], minlength=2).min() >= _FEWEST_IN_STEP
            if enough and (found := auroc(run, run.scores.score, rows, seed)):
                points.append(((step + 0.5) * _STEP_TOKENS, found.value, found.low, found.high))
        if points:
            middle, value, low, high = np.array(points).T
            axes.plot(middle, value, "o-", markersize=4, label=_label(run.name))
            axes.fill_between(middle, low, high, alpha=0.15)
    if not axes.lines:
        return None
    axes.axhline(0.5, linestyle=":", color="grey")
    axes.set(xlabel="Tokens", ylabel="AUROC", xlim=(0, None))
    axes.legend()
    caption = (
        f"With 95% intervals; 0.5 is chance. Lengths with fewer than {_FEWEST_IN_STEP} texts of"
        " either label are left out."
    )
    return _chart(f"AUROC for each {_STEP_TOKENS} tokens", caption, figure)


def _distributions(run: Run) -> Chart | None:
    languages = dict(run.scores.decided().by_language())
    if not languages:
        return None
    figure, panels = _panels(len(languages), 2.8)
    for axes, (language, own) in zip(panels, languages.items(), strict=True):
        bins = np.histogram_bin_edges(own.score, min(50, 5 + math.isqrt(len(own)))).tolist()
        axes.hist(own.score[~own.is_machine], bins, color=_HUMAN, alpha=0.6, label="human")
        axes.hist(own.score[own.is_machine], bins, color=_MACHINE, alpha=0.6, label="generated")
        thresholds = np.unique(run.threshold[run.scores.language == language])
        for threshold in thresholds[np.isfinite(thresholds)]:
            axes.axvline(threshold, color="black", linestyle="--", linewidth=0.8)
        axes.set(title=_label(language), xlabel="Score", ylabel="Texts")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    caption = "A dashed line is the threshold of one length band: texts to its left are flagged."
    if np.isnan(run.scores.score).any():
        caption += " The texts that the cascade cleared are left out."
    return _chart(f"Scores of {run.name}", caption, figure)


def _topics(topics: "TopicMap", result: Result) -> Chart:
    figure, (by_cluster, by_label) = _panels(2, 5)
    by_cluster.set_prop_cycle(color=_CLUSTER_COLOURS)
    for name, part in result.by["cluster"].items():
        found = part.figures["auroc"]
        label = _label(name) + (f" (AUROC {found.value:.2f})" if found else "")
        points = topics.points[np.array(topics.clusters) == name]
        by_cluster.scatter(points[:, 0], points[:, 1], s=8, label=label)
    is_machine = result.run.scores.is_machine
    for rows, colour, label in (
        (~is_machine, _HUMAN, "human"),
        (is_machine, _MACHINE, "generated"),
    ):
        points = topics.points[rows]
        by_label.scatter(points[:, 0], points[:, 1], s=8, color=colour, alpha=0.5, label=label)
    for axes, title in ((by_cluster, "By cluster"), (by_label, "By label")):
        axes.set(title=title, xticks=[], yticks=[], facecolor="#f5f6f8")
        axes.spines[:].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(0, 0), markerscale=2)
    caption = f"Texts on similar topics lie close together. The AUROCs are of {result.run.name}."
    return _chart("Topic map", caption, figure)
