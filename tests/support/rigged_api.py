"""The HTTP API with a detector that costs nothing, and with faults that can be asked for.

Run as `python -m tests.support.rigged_api FOLDER`. Files in FOLDER steer it:

- `hold`: while it exists, scoring goes on for ever, and `holding` appears.
- `hang`: the same, but the detector never asks whether to stop.
- `hold_loading`: while it exists, the profile does not finish loading.
- `profile`: the profile's name. An empty one does not load.

A verdict lists each kind of evasion that its post names. A post with the word "poison" makes the
detector raise. Each call adds its ids to the file `detected`, and one that is told to stop makes
`stopped` appear.
"""

import json
import re
import sys
import time
from pathlib import Path
from typing import get_args

from consumer.api.process import run_api
from consumer.api.settings import ApiSettings
from consumer.demo.samples import sample_posts
from telescope import UserError, Verdict
from telescope.errors import CancelledError
from telescope.scoring.explanation import Explanation, Sentence
from telescope.verdict import Evasion

SUMMARY = "This post scores like generated text."


class CheapDetector:
    """Flags a post that has the word "delve"."""

    def __init__(self, folder, monitor):
        self._folder, self._monitor = folder, monitor
        while (folder / "hold_loading").exists():
            time.sleep(0.02)
        profile = folder / "profile"
        self.name = profile.read_text() if profile.exists() else "cheap"
        if not self.name:
            raise UserError("The profile is empty.")

    def detect(self, posts):
        while (hung := (self._folder / "hang").exists()) or (self._folder / "hold").exists():
            (self._folder / "holding").touch()
            if not hung and self._monitor.should_stop():
                (self._folder / "stopped").touch()
                raise CancelledError
            time.sleep(0.02)
        for post in posts:
            if "poison" in post.text:
                raise KeyError(post.text)
        with (self._folder / "detected").open("a") as calls:
            print(json.dumps([post.id for post in posts]), file=calls)
        return [self._verdict(post) for post in posts]

    def explain(self, post):
        [verdict] = self.detect([post])
        sentences = [
            Sentence(match[0], match.span(), 1.0 if re.search("delve|tapestry", match[0]) else -0.3)
            for match in re.finditer(r"[^\s.][^.]*\.?", post.text)
        ]
        return Explanation(verdict, {"delving": verdict.score or 0.0}, [], sentences)

    def _verdict(self, post):
        known = {"id": post.id, "profile": self.name, "author": post.author, "time": post.time}
        if len(post.text.split()) < 4:
            return Verdict(label="undecided", reason="too_short", **known)
        if "Bonjour" in post.text:
            return Verdict(label="undecided", reason="unsupported_language", language="fr", **known)
        flagged = "delve" in post.text
        return Verdict(
            label="machine" if flagged else "human",
            language=post.language or "en",
            score=0.5 if flagged else 1.0,
            threshold=0.75,
            evasion=[kind for kind in get_args(Evasion) if kind in post.text],
            summary=SUMMARY if flagged else None,
            **known,
        )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    run_api(ApiSettings.load(), lambda monitor: CheapDetector(folder, monitor), sample_posts())
