"""One HTML page in which a moderator reads the cases and decides their posts."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from telescope.cli.pages import templates
from telescope.cli.review.links import LinkTemplate
from telescope.files.decisions import Decisions, guarded
from telescope.review import Case

_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Report:
    cases: Sequence[Case]
    texts: Mapping[str, Sequence[str]] | None  # each post's versions
    authors: Mapping[str, str | None]  # of the posts of campaigns
    links: LinkTemplate | None
    decisions: Decisions
    language: str  # of the summaries

    def html(self) -> str:
        script = (_FOLDER / "report.js").read_text("utf-8")
        rows = self._rows()
        days = [(day, list(cases)) for day, cases in groupby(self.cases, lambda case: case.day)]
        return (
            templates(_FOLDER)
            .get_template("report.html.jinja")
            .render(
                report=self,
                days=days[::-1],
                rows=list(rows.values()),
                row_of={post: number for number, post in enumerate(rows)},
                script=script,
                script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            )
        )

    def author(self, case: Case, post: str) -> str | None:
        return case.author or self.authors.get(post)

    def link(self, case: Case, post: str) -> str | None:
        return self.links.of(post, self.author(case, post)) if self.links else None

    def _rows(self) -> dict[str, dict[str, Any]]:
        """The rows of the CSV, one a post. Earlier decisions are among them, so that a team
        keeps one file. `key` is what the browser stores a decision under."""
        rows: dict[str, dict[str, Any]] = {}
        for post, decision in self.decisions.items():
            rows[post] = _row(post, *decision)
        # A post that an audit drew stays in the audit, though a later case shows it too.
        for case in sorted(self.cases, key=lambda case: case.kind != "audit"):
            for post in case.posts:
                if "key" in rows.get(post, {}):
                    continue
                truth, kind, chance = self.decisions.get(post) or ("", None, None)
                row = _row(post, truth, kind or case.kind, chance if kind else case.chance)
                # Two streams may share ids, and a decision that is in the file needs no storing.
                known_by = [post, (self.texts or {}).get(post, [])[-1:] or case.id, truth]
                key = hashlib.sha256(json.dumps(known_by).encode()).hexdigest()[:24]
                rows[post] = row | {"key": key}
        return rows


def _row(post: str, decision: str, kind: str | None, chance: float | None) -> dict[str, Any]:
    return {
        "id": guarded(post),
        "decision": decision,
        "kind": guarded(kind or ""),
        "chance": chance,
    }
