"""Asks for the counterparts, vets them, and writes them beside their originals."""

from collections.abc import Sequence
from dataclasses import replace

from calibrate.data.examples import UNKNOWN, Example, likely_language
from calibrate.mirroring.journal import KEPT, Journal
from calibrate.mirroring.vetting import fault_of, is_refusal, trimmed
from calibrate.mirroring.writer import Rejection, Request, Writer
from telescope.cli.terminal import note, progress
from telescope.errors import UserError
from telescope.profiles.fingerprint import digest
from telescope.text.sameness import text_key

_MOST_REJECTIONS_IN_A_ROW = 20


def originals_among(examples: Sequence[Example]) -> list[Example]:
    """Each human text once, with a label, a language and a group for its counterpart to share."""
    originals: dict[str, Example] = {}
    for example in examples:
        key = text_key(example.text)
        if example.label != "machine" and (language := likely_language(example)) != UNKNOWN:
            group = example.group or digest(key)[:16]
            originals.setdefault(
                key, replace(example, label="human", language=language, group=group)
            )
    if left_out := len(examples) - len(originals):
        note(f"Left out {left_out:,} texts that are generated, repeated or almost without words.")
    return list(originals.values())


def mirror_all(
    originals: Sequence[Example], writer: Writer, generator: str, journal: Journal, parallel: int
) -> None:
    """A text that the server rejects is not written, so that the next run asks for it again."""
    problem, rejected, in_a_row = "", 0, 0
    with progress("Writing", len(originals), resumable=True) as bar:
        for start in range(0, len(originals), parallel):
            batch = originals[start : start + parallel]
            requests = [Request.to_mirror(human) for human in batch]
            for human, request, reply in zip(batch, requests, writer.write(requests), strict=True):
                if isinstance(reply, Rejection):
                    problem, rejected, in_a_row = reply.problem, rejected + 1, in_a_row + 1
                else:
                    in_a_row = 0
                    journal.add(human, *_outcome(human, request.sample, reply, generator))
            bar.advance(len(batch))
            if in_a_row >= _MOST_REJECTIONS_IN_A_ROW:
                break
    if in_a_row >= _MOST_REJECTIONS_IN_A_ROW or (rejected and not journal.outcomes):
        raise UserError(
            f"The last {in_a_row:,} texts were all rejected: {problem}. Check --endpoint and"
            " --model. What was written so far is kept."
        )
    if rejected:
        note(f"Left out {rejected:,} texts, which the next run asks for again: {problem}.")


def _outcome(
    human: Example, sample: str, reply: str | None, generator: str
) -> tuple[str, Example | None]:
    if reply is None or is_refusal(reply, sample):
        return "refusal", None
    text = trimmed(reply, sample)
    if fault := fault_of(text, sample, human.language):
        return fault, None
    columns = {**human.columns, "generator": generator}
    return KEPT, replace(
        human, id=f"{human.id}-mirror", text=text, label="machine", columns=columns
    )
