"""The files that `review` reads: verdicts, campaigns and the texts of posts."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from pydantic import ValidationError

from telescope.accounts.entry import shortened
from telescope.campaigns import Campaign
from telescope.cli.accounts.reading import Contents, events_in
from telescope.cli.terminal import note
from telescope.errors import UserError, listed
from telescope.files import EventRules, FileFormat, InputFile, PostFields, posts_and_deletions
from telescope.post import Post
from telescope.review import Case, Review
from telescope.settings import Settings
from telescope.verdict import Deletion, Verdict

_MOST_VERSIONS = 4


def read_verdicts(file: InputFile, queue: Review, complete: bool) -> set[str]:
    """Adds them to the queue. Returns the ids of the profiles that gave them."""
    contents, events = Contents(), events_in(file)
    first = list(islice(events, 20))
    queue.add(contents.counted(chain(first, events)))
    # `score` writes every verdict. Only a topic may hold the flagged ones alone.
    is_from_topic = any(isinstance(each, Verdict) and each.source for each in first)
    if contents.with_author:
        contents.check_evidence(file.name, complete or not is_from_topic)
    if file.unreadable:
        note(f"Lines left out: {file.unreadable:,}.")
    return contents.profiles


def read_campaigns(path: Path) -> list[Campaign]:
    """A day with no campaign leaves an empty file."""
    campaigns = []
    for row in InputFile(path, FileFormat.JSONL).rows("schema"):
        try:
            campaigns.append(Campaign.model_validate(row.values))
        except ValidationError as error:
            problem = error.errors()[0]
            raise UserError(
                f"{row.place} is not a campaign ({problem['loc'][0]}: {problem['msg']}). Give"
                " --campaigns the output of `telescope campaigns --json`."
            ) from None
    return campaigns


def read_texts(file: InputFile, settings: Settings, cases: Sequence[Case]) -> dict[str, list[str]]:
    """The versions of each case's posts, the latest first. A deleted post has none."""
    wanted = dict.fromkeys(post for case in cases for post in case.posts)
    texts: dict[str, list[str]] = {}
    others: list[str] = []
    fields = PostFields(settings.text_field, settings.id_field)
    for event in posts_and_deletions(file, fields, EventRules.from_settings(settings)):
        if not isinstance(event, Post | Deletion):
            continue
        if (post := shortened(event.id or "")) not in wanted:
            others = [*others[:2], post]
        elif isinstance(event, Deletion):
            texts[post] = []
        else:  # an account is judged by each post's most suspect version, which may be an old one
            earlier = [text for text in texts.get(post, []) if text != event.text]
            texts[post] = [event.text, *earlier[-(_MOST_VERSIONS - 1) :]]
    if wanted and not texts:
        raise UserError(
            f"No post of a case is in {file.name}. The cases have {listed(wanted, 3)}, and the file"
            f" {listed(others) or 'no post'}. Name the column of ids with --id-column."
        )
    if missing := [post for post in wanted if post not in texts]:
        note(f"Warning: {len(missing):,} posts are not in {file.name}: {listed(missing, 3)}.")
    return texts
