"""Runs from files of verdicts. Their truth is in `fields`, or in moderators' decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from calibrate.data.examples import UNKNOWN, DataOptions
from calibrate.data.scores import Mask, Scores, numbered
from calibrate.data.verdict_columns import Strings, VerdictColumns, read_columns
from calibrate.evaluation.columns import columns_to_read, grouped_values
from calibrate.evaluation.run import Review, Run
from telescope.cli.terminal import note
from telescope.errors import UserError, listed
from telescope.files import InputFile
from telescope.files.decisions import Decisions
from telescope.files.input_file import refuse_if_mostly_unreadable
from telescope.files.labels import Truth

_HOW_TO_KEEP = "Keep it with `score --keep {0}` or TELESCOPE_KEEP_FIELDS={0}."
_LONGEST_LANGUAGE = 16  # characters: in an array, every string takes the room of the longest


def verdict_runs(
    files: Sequence[InputFile], options: DataOptions, by: Sequence[str], all_human: bool
) -> list[Run]:
    """One run for each profile that the verdicts name."""
    column = options.label_column or "label"
    fields = [column, *_fields(options, by)]
    verdicts = VerdictColumns.joined([_labelled(file, fields, all_human) for file in files])
    meanings = options.meanings({label or "human" for label in verdicts.fields[column]})
    runs = []
    for name in dict.fromkeys(verdicts.profile):
        own = verdicts[verdicts.profile == name]
        is_machine = np.array(
            [meanings[label or "human"] == "machine" for label in own.fields[column]]
        )
        runs.append(_run(own, is_machine, options, by))
        if runs[-1].flagged.all():
            note(f"Warning: {name} flags every post here. Were they written with PUBLISH=flagged?")
    return runs


def reviewed_runs(
    files: Sequence[InputFile],
    read: Decisions,
    options: DataOptions,
    by: Sequence[str],
) -> list[Run]:
    """One run for each profile that judged a decided post."""
    parts, deleted = zip(*(read_columns(file, _fields(options, by)) for file in files), strict=True)
    verdicts = VerdictColumns.joined(parts)
    found = read.for_posts(chain(verdicts.id, *deleted))
    decisions = {post: decision.truth for post, decision in found.items()}
    _report_deleted(decisions, verdicts.id, np.concatenate(deleted))
    runs = []
    for name in dict.fromkeys(verdicts.profile):
        own = _one_for_each_post(verdicts[verdicts.profile == name])
        truths = np.array([decisions.get(post) for post in own.id], object)
        reviewed, is_machine = truths.astype(bool), truths == "machine"
        review = Review.of(own.label == "machine", reviewed)
        if not reviewed.any():
            note(f"Left out {name}: no post that it judged has a decision.")
        elif review.is_even:
            runs.append(
                replace(_run(own[reviewed], is_machine[reviewed], options, by), review=review)
            )
        else:
            runs.append(
                replace(_run(own, is_machine, options, by), review=review, reviewed=reviewed)
            )
    return runs


def _fields(options: DataOptions, by: Sequence[str]) -> list[str]:
    return [options.group_column or "group", *columns_to_read(by)]


def _labelled(file: InputFile, fields: Sequence[str], all_human: bool) -> VerdictColumns:
    """The first of `fields` holds the truth."""
    verdicts, column = read_columns(file, fields)[0], fields[0]
    labelled = verdicts.fields[column].astype(bool) | all_human
    if not labelled.any():
        raise UserError(
            f"The verdicts of {file.name} have no truth in fields.{column}."
            f" {_HOW_TO_KEEP.format(column)} If people wrote every post, give --all-human; if"
            " moderators decided some, --decisions."
        )
    if len(others := verdicts.id[~labelled]):
        note(
            f"Left out {len(others):,} verdicts of {file.name} that have no fields.{column}:"
            f" {listed(others[:6], 5)}."
        )
        file.unreadable += len(others)
        refuse_if_mostly_unreadable(file, int(labelled.sum()))
    return verdicts[labelled]


def _report_deleted(decisions: Mapping[str, Truth], posts: Strings, deleted: Strings) -> None:
    unmatched = dict.fromkeys(decisions)
    for post in posts:
        unmatched.pop(post, None)
    if withdrawn := unmatched.keys() & set(deleted):
        note(
            f"Warning: {len(withdrawn):,} decided posts were deleted, so their verdicts are"
            " withdrawn. If moderators delete generated posts, precision comes out too low: take"
            " the deletion lines out of the file to count them."
        )


def _one_for_each_post(verdicts: VerdictColumns) -> VerdictColumns:
    """An edited post was reviewed for its last flagged verdict, or else for its last verdict."""
    post = numbered(verdicts.id.tolist())
    order = np.lexsort((verdicts.label == "machine", post))
    chosen = np.zeros(len(verdicts), bool)
    chosen[order[np.diff(post[order], append=-1) != 0]] = True
    return verdicts[chosen]


def _run(
    verdicts: VerdictColumns, is_machine: Mask, options: DataOptions, by: Sequence[str]
) -> Run:
    undecided = (verdicts.label == "undecided") | np.isnan(verdicts.score)
    cleared = verdicts.cleared == 1
    groups = verdicts.fields[options.group_column or "group"]
    scores = Scores(
        score=np.select([undecided, cleared], [np.inf, np.nan], verdicts.score),
        is_machine=is_machine,
        language=np.array([(code or UNKNOWN)[:_LONGEST_LANGUAGE] for code in verdicts.language]),
        tokens=verdicts.tokens.clip(0, 2**31).astype(np.int64),
        group=np.where(groups.astype(bool), numbered(groups.tolist()), -1 - np.arange(len(groups))),
    )
    ratios = np.where(undecided & np.isnan(verdicts.binoculars), np.inf, verdicts.binoculars)
    is_whole_score = np.array_equal(ratios, scores.score)
    values = {name: verdicts.fields[name].tolist() for name in columns_to_read(by)}
    return Run(
        name=verdicts.profile[0],
        scores=scores,
        flagged=verdicts.label == "machine",
        threshold=np.where(cleared, np.nan, verdicts.threshold),
        ids=verdicts.id.tolist(),
        parts={} if is_whole_score else {"binoculars": ratios},
        columns=grouped_values(values, by, verdicts.field_names, _HOW_TO_KEEP.format("NAME")),
    )
