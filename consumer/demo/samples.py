"""The demo's own posts, whose authors are known, and how the detector did on them."""

from collections.abc import Sequence
from pathlib import Path

from telescope.files import PostFields, read_posts
from telescope.post import Post
from telescope.verdict import Verdict

_FILE = Path(__file__).with_name("samples.jsonl")


def sample_posts() -> list[Post]:
    return list(read_posts(_FILE, PostFields(keep=["label", "author"], author="author")))


def scorecard(verdicts: Sequence[Verdict]) -> list[str]:
    """Names every mistake."""
    by_model = [verdict for verdict in verdicts if verdict.fields["label"] == "machine"]
    classics = [verdict for verdict in verdicts if verdict.fields["label"] == "human"]
    missed = [verdict.id for verdict in by_model if verdict.label != "machine"]
    false_positives = [verdict.id for verdict in classics if verdict.label == "machine"]
    return [
        f"Written by a language model: {len(by_model) - len(missed)} of {len(by_model)} flagged."
        + (f" Missed: {', '.join(missed)}." if missed else ""),
        f"Public-domain classics: {len(false_positives)} of {len(classics)} wrongly flagged"
        + (f" ({', '.join(false_positives)})." if false_positives else "."),
        *(f"  {verdict.id}: {verdict.fields['author']}" for verdict in classics),
    ]
