"""What `campaigns` works from: the posts, their verdicts and their embeddings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from telescope.accounts import AccountReset
from telescope.cli.accounts.reading import events_in
from telescope.cli.accounts.thresholds import note_cautious
from telescope.cli.terminal import loading_models, note, progress
from telescope.detector import Detector
from telescope.errors import UserError
from telescope.files import EventRules, InputFile, PostFields, posts_and_deletions
from telescope.post import Post
from telescope.profiles.profile import built_in_that_gave
from telescope.settings import Settings
from telescope.verdict import Deletion, Verdict

if TYPE_CHECKING:
    from telescope.campaigns.linkage import Vectors

_POSTS_AT_ONCE = 256
_NO_EVIDENCE = (
    "No post has evidence, so only copies can be found. The posts are too short or in another"
    " language, or the profile needs `telescope calibrate`."
)


def read_posts(file: InputFile, settings: Settings) -> dict[str, Post]:
    """By id, the posts that have an author, as they stand after every edit and deletion."""
    posts: dict[str, Post] = {}
    erased = set()
    fields, rules = PostFields.from_settings(settings), EventRules.from_settings(settings)
    for event in posts_and_deletions(file, fields, rules):
        if isinstance(event, Deletion):
            posts.pop(event.id, None)
        elif isinstance(event, AccountReset):
            erased.add(event.author)
        elif earlier := posts.get(event.id or ""):  # an edit may name neither author nor time
            author, time = event.author or earlier.author, earlier.time or event.time
            posts[event.id or ""] = Post(
                event.text, event.id, event.language, author=author, time=time
            )
        else:
            posts[event.id or ""] = event
    if file.unreadable and not posts:
        raise UserError(f"No row of {file.name} holds a post. Check --text-column.")
    if anonymous := sum(not post.author for post in posts.values()):
        if anonymous == len(posts):
            raise UserError(f"No post in {file.name} has an author. Check --author-column.")
        note(f"Left out {anonymous:,} posts that have no author.")
    posts = {key: post for key, post in posts.items() if post.author and post.author not in erased}
    if untimed := sum(post.time is None for post in posts.values()):
        advice = "" if settings.time_field else " Name their column with --time-column."
        note(f"{untimed:,} posts have no time, and are grouped as if posted together.{advice}")
    return posts


def verdicts_in(file: InputFile, posts: Mapping[str, Post], has_profile: bool) -> Iterator[Verdict]:
    """Once it has read them, it says what they lack."""
    missing, profiles, has_evidence = set(posts), set(), False
    for event in events_in(file):
        if isinstance(event, Verdict) and event.id in posts:
            missing.discard(event.id)
            profiles.add(event.profile)
            has_evidence |= event.evidence is not None
            yield event
    if not profiles:
        return
    if missing:
        note(f"{len(missing):,} posts have no verdict in {file.name}.")
    if not has_evidence:
        note(_NO_EVIDENCE)
    elif not has_profile and not built_in_that_gave(profiles):
        note_cautious(profiles, "campaign")


def scored(settings: Settings, posts: list[Post]) -> Iterator[Verdict]:
    with loading_models(settings.profile):
        detector = Detector.from_settings(settings)
    has_evidence = False
    with progress("Scoring", len(posts)) as bar:
        for start in range(0, len(posts), _POSTS_AT_ONCE):
            verdicts = detector.detect(posts[start : start + _POSTS_AT_ONCE])
            bar.advance(len(verdicts))
            has_evidence |= any(verdict.evidence is not None for verdict in verdicts)
            yield from verdicts
    if not has_evidence:
        note(_NO_EVIDENCE)


def embedded(settings: Settings, texts: Sequence[str]) -> "Vectors":
    from telescope.campaigns.embedding import embed

    with progress("Embedding", len(texts)) as bar:
        return embed(texts, settings.device, bar.advance)
