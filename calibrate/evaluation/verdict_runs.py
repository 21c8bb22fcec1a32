"""Runs from files of verdicts, whose truth is in `fields`. Loads no model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from calibrate.data.examples import UNKNOWN, DataOptions, refuse_if_mostly_unreadable
from calibrate.data.scores import Scores, numbered, ranked
from calibrate.data.verdict_files import read_verdicts
from calibrate.evaluation.columns import grouping_columns
from calibrate.evaluation.run import Run
from telescope.cli.terminal import note
from telescope.errors import UserError
from telescope.files import InputFile
from telescope.files.rows import string_in
from telescope.verdict import Verdict

_HOW_TO_KEEP = "Keep it with `score --keep {0}` or TELESCOPE_KEEP_FIELDS={0}."


def verdict_runs(
    files: Sequence[InputFile], options: DataOptions, by: Sequence[str], all_human: bool
) -> list[Run]:
    """One run for each profile that the verdicts name."""
    by_profile: dict[str, list[tuple[Verdict, str]]] = defaultdict(list)
    for file in files:
        for verdict, label in _labelled(file, options.label_column or "label", all_human):
            by_profile[verdict.profile].append((verdict, label))
    return [_run(name, rows, options, by) for name, rows in by_profile.items()]


def _labelled(file: InputFile, column: str, all_human: bool) -> list[tuple[Verdict, str]]:
    labelled, unlabelled = [], []
    for row, verdict in read_verdicts(file):
        if label := string_in(verdict.fields, column) or (all_human and "human"):
            labelled.append((verdict, label))
        else:
            unlabelled.append(row)
    if unlabelled and not labelled:
        raise UserError(
            f"The verdicts of {file.name} have no truth in fields.{column}."
            f" {_HOW_TO_KEEP.format(column)} If people wrote every post, give --all-human."
        )
    for row in unlabelled:
        file.reject(row, f"it has no fields.{column}")
    refuse_if_mostly_unreadable(file, len(labelled))
    return labelled


def _run(
    name: str, rows: list[tuple[Verdict, str]], options: DataOptions, by: Sequence[str]
) -> Run:
    verdicts = [verdict for verdict, _ in rows]
    meanings = options.meanings(label for _, label in rows)
    flagged = np.array([verdict.label == "machine" for verdict in verdicts])
    if flagged.all():
        note(f"Warning: {name} flags every post here. Were they written with PUBLISH=flagged?")
    group = options.group_column or "group"
    scores = Scores(
        score=ranked([None if v.label == "undecided" else v.score for v in verdicts]),
        is_machine=np.array([meanings[label] == "machine" for _, label in rows]),
        language=np.array([verdict.language or UNKNOWN for verdict in verdicts]),
        tokens=np.array([verdict.tokens for verdict in verdicts], np.int64),
        group=numbered([string_in(v.fields, group) or row for row, v in enumerate(verdicts)]),
    )
    ratios = ranked([verdict.binoculars for verdict in verdicts])
    return Run(
        name=name,
        scores=scores,
        flagged=flagged,
        threshold=ranked([verdict.threshold for verdict in verdicts]),
        ids=[verdict.id for verdict in verdicts],
        parts={} if np.array_equal(ratios, scores.score) else {"binoculars": ratios},
        columns=grouping_columns([v.fields for v in verdicts], by, _HOW_TO_KEEP.format("NAME")),
    )
