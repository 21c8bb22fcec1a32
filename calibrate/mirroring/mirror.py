"""Asks for the counterparts, vets them, and writes them beside their originals."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from calibrate.data import UNKNOWN, Example, likely_language, text_key
from calibrate.mirroring.journal import KEPT, Journal
from calibrate.mirroring.vetting import fault_of, is_refusal, trimmed
from calibrate.mirroring.writer import Request, Writer
from telescope.fingerprint import digest
from telescope.terminal import note, progress_bar

_SECONDS_BEFORE_ESTIMATE = 10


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
        note(f"Left out {left_out:,} texts that are generated, repeated or next to wordless.")
    return list(originals.values())


def mirror_all(
    originals: Sequence[Example], writer: Writer, generator: str, journal: Journal, parallel: int
) -> None:
    started, has_estimated = time.monotonic(), False
    with progress_bar() as progress:
        task = progress.add_task("Writing", total=len(originals))
        for start in range(0, len(originals), parallel):
            batch = originals[start : start + parallel]
            requests = [Request.to_mirror(human) for human in batch]
            for human, request, reply in zip(batch, requests, writer.write(requests), strict=True):
                journal.add(human, *_outcome(human, request.sample, reply, generator))
            done, seconds = start + len(batch), time.monotonic() - started
            progress.update(task, completed=done)
            if not has_estimated and seconds > _SECONDS_BEFORE_ESTIMATE and done < len(originals):
                left = timedelta(seconds=round(seconds / done * (len(originals) - done)))
                note(f"About {left} to go. If you interrupt it, the same command goes on.")
                has_estimated = True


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
