"""Runs from files of verdicts. Their truth is in `fields`, or in moderators' decisions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from calibrate.data.examples import DataOptions
from calibrate.data.scores import Mask, Numbers, Scores, numbered
from calibrate.data.seen import SeenTexts
from calibrate.data.verdict_columns import VerdictColumns, read_columns
from calibrate.data.verdict_origin import origin_of
from calibrate.evaluation.columns import columns_to_read, grouped_values
from calibrate.evaluation.run import Review, Run
from telescope.cli.terminal import note
from telescope.errors import UserError, listed
from telescope.files import InputFile
from telescope.files.decisions import Decisions
from telescope.files.input_file import refuse_if_mostly_unreadable
from telescope.profiles.profile import Profile
from telescope.review.formats import Decision

_HOW_TO_KEEP = "Keep it with `score --keep {0}` or TELESCOPE_KEEP_FIELDS={0}."
_RANKED_KINDS = ("account", "post", "campaign")


def verdict_runs(
    files: Sequence[InputFile],
    options: DataOptions,
    by: Sequence[str],
    *,
    all_human: bool = False,
    decisions: Decisions | None = None,
    profiles: Sequence[Profile] = (),
) -> list[Run]:
    """One run for each profile that the verdicts name.

    A built-in profile, or one of `profiles`, has the texts that it has seen left out.
    """
    column, fields = options.label_column or "label", _fields(options, by)
    if decisions is None:
        verdicts = VerdictColumns.joined(
            [_labelled(f, [column, *fields], all_human) for f in files]
        )
        meanings = options.meanings({label or "human" for label in verdicts.fields[column]})
    else:
        verdicts = VerdictColumns.joined([read_columns(file, fields, decisions) for file in files])
        decided = decisions.for_posts(verdicts.id, "verdict")
        verdicts = verdicts.one_for_each_post()
    runs = []
    for own in verdicts.by_profile():
        only_flags = own.are_only_flags
        own, left_out = _unseen(own[own.label == "machine"] if only_flags else own, profiles)
        if decisions is None:
            truths = np.array([meanings[label or "human"] for label in own.fields[column]])
            run = _run(own, truths == "machine", options, by)
            if only_flags:
                run = replace(
                    run, review=Review(len(own), len(own), 0, 0), weight=np.ones(len(own))
                )
        elif decided.keys().isdisjoint(own.id):
            note(f"Left out {own.profile[0]}: no post that it judged has a decision.")
            continue
        else:
            run = _reviewed_run(own, decided, options, by)
        runs.append(replace(run, left_out=left_out))
    if not runs:
        raise UserError("No decided post is left to measure. Give the verdicts of all posts.")
    return runs


def _unseen(
    verdicts: VerdictColumns, profiles: Sequence[Profile]
) -> tuple[VerdictColumns, Mapping[str, int]]:
    if (profile := origin_of(verdicts, profiles)) is None:
        return verdicts, {}
    seen = SeenTexts([profile], calibration=True)
    verdicts = verdicts[np.array([seen.admits(digest) for digest in verdicts.digest.tolist()])]
    seen.report(len(verdicts))
    return verdicts, seen.left_out


def _reviewed_run(
    verdicts: VerdictColumns,
    decided: Mapping[str, Decision],
    options: DataOptions,
    by: Sequence[str],
) -> Run:
    is_from_queue = any(each.chance or each.kind in _RANKED_KINDS for each in decided.values())
    if is_from_queue:  # an audit draws only from the posts that have a score
        is_decided = np.array([post in decided for post in verdicts.id])
        verdicts = verdicts[is_decided | (verdicts.label != "undecided")]
    decisions = [decided.get(post) for post in verdicts.id]
    is_machine = np.array([each is not None and each.truth == "machine" for each in decisions])
    weight: Numbers = np.array([_weight(each, is_from_queue) for each in decisions])
    review = Review.of(verdicts.label == "machine", weight, is_from_queue)
    if review.is_even:
        reviewed = ~np.isnan(weight)
        return replace(_run(verdicts[reviewed], is_machine[reviewed], options, by), review=review)
    return replace(_run(verdicts, is_machine, options, by), review=review, weight=weight)


def _weight(decision: Decision | None, is_from_queue: bool) -> float:
    """Another tool's export does not say how posts were chosen, and is taken as random."""
    if decision is None:
        return math.nan
    return 1 / decision.chance if decision.chance else float(not is_from_queue)


def _fields(options: DataOptions, by: Sequence[str]) -> list[str]:
    return [options.group_column or "group", *columns_to_read(by)]


def _labelled(file: InputFile, fields: Sequence[str], all_human: bool) -> VerdictColumns:
    """The first of `fields` holds the truth."""
    verdicts, column = read_columns(file, fields).one_for_each_post(), fields[0]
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


def _run(
    verdicts: VerdictColumns, is_machine: Mask, options: DataOptions, by: Sequence[str]
) -> Run:
    undecided = (verdicts.label == "undecided") | np.isnan(verdicts.score)
    cleared = verdicts.cleared == 1
    groups = verdicts.fields[options.group_column or "group"]
    scores = Scores(
        score=np.select([undecided, cleared], [np.inf, np.nan], verdicts.score),
        is_machine=is_machine,
        language=verdicts.language_codes,
        tokens=verdicts.token_counts,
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
