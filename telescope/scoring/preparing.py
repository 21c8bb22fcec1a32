"""From a post to the segments that the models read: cleaning, language and length."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tokenizers import Tokenizer

from telescope.post import Markup, Post
from telescope.profiles.spec import ModelSpec, ProfileSpec
from telescope.scoring.measurement import Measurement
from telescope.text.cleaning import CleanText, clean, without_short_runs
from telescope.text.language import identify, language_code, prose_of
from telescope.text.sameness import hex_digest
from telescope.verdict import Reason

# Several times what real text needs, so that a huge post is cut before it is tokenised.
_CHARACTERS_PER_TOKEN = 32
_LANGUAGE_SAMPLE = 4000
_WORD_TOKENS = 8
_PHRASE_TOKENS = 6
_MIN_DISTINCT_PHRASES = 0.6


@dataclass(frozen=True)
class Segment:
    text: str
    span: tuple[int, int]  # in the original text


@dataclass(frozen=True)
class PreparedPost:
    """There are no segments when `unscored` already has a reason."""

    unscored: Measurement
    segments: tuple[Segment, ...] = ()


@dataclass(frozen=True)
class Preparer:
    spec: ProfileSpec
    tokenizer_of: Callable[[ModelSpec], Tokenizer]
    markup: Markup = "plain"

    def prepare(self, post: Post) -> PreparedPost:
        return prepare(post, self.spec, self.tokenizer_of)


def prepare(
    post: Post, spec: ProfileSpec, tokenizer_of: Callable[[ModelSpec], Tokenizer]
) -> PreparedPost:
    cleaned = clean(post.text, spec.cleaning, _token_limit(spec) * _CHARACTERS_PER_TOKEN)
    prepared = _prepare_clean(cleaned, post, spec, tokenizer_of)
    if prepared.unscored.reason == "unscorable" and spec.cleaning == "standard-2":
        # Ten emoji are enough tokens to make a short post count as a repetition.
        shorter = _prepare_clean(without_short_runs(cleaned), post, spec, tokenizer_of)
        return shorter if shorter.segments else prepared
    return prepared


def _token_limit(spec: ProfileSpec) -> int:
    return spec.max_tokens * spec.max_windows


def _prepare_clean(
    cleaned: CleanText,
    post: Post,
    spec: ProfileSpec,
    tokenizer_of: Callable[[ModelSpec], Tokenizer],
) -> PreparedPost:
    token_limit = _token_limit(spec)
    prose = prose_of(cleaned.text[:_LANGUAGE_SAMPLE]) or prose_of(cleaned.text[_LANGUAGE_SAMPLE:])
    language = language_code(post.language) or (prose and identify(prose, spec.identifier))
    scorer = spec.scorer_of(language)

    encoding = tokenizer_of((scorer or spec.scorers[0]).pairs[0].observer).encode(cleaned.text)
    ids = encoding.ids[:token_limit]
    truncated = cleaned.truncated or len(encoding) > token_limit
    unscored = Measurement(
        language,
        len(ids),
        truncated,
        evasion=cleaned.evasion,
        text_digest=hex_digest(cleaned.text) if cleaned.text else None,
    )

    reason: Reason
    if len(ids) < spec.min_tokens:
        reason = "too_short"
    elif prose and scorer is None:
        reason = "unsupported_language"
    elif not prose or (spec.cleaning != "none" and _is_repetition(ids)):
        reason = "unscorable"
    else:
        return PreparedPost(
            unscored, _segments(cleaned, encoding.offsets[:token_limit], spec.max_tokens)
        )
    return PreparedPost(replace(unscored, reason=reason))


def _is_repetition(ids: Sequence[int]) -> bool:
    """A repeat is perfectly predictable whoever typed it, so its score would be an accusation."""
    phrases = [tuple(ids[at : at + _PHRASE_TOKENS]) for at in range(len(ids) - _PHRASE_TOKENS + 1)]
    return len(set(phrases)) < _MIN_DISTINCT_PHRASES * len(phrases)


def _segments(
    cleaned: CleanText, offsets: Sequence[tuple[int, int]], max_tokens: int
) -> tuple[Segment, ...]:
    """Equal parts that start at a word, so that none is a scrap too short to judge."""
    text = cleaned.text

    def word_start(token: int) -> int:
        nearby = (offsets[at][0] for at in range(token, max(0, token - _WORD_TOKENS), -1))
        return next((at for at in nearby if " " in text[at - 1 : at + 1]), offsets[token][0])

    count = math.ceil(len(offsets) / max_tokens)
    starts = [word_start(part * len(offsets) // count) for part in range(1, count)]
    cuts = sorted({0, *starts, max(end for _, end in offsets)})
    return tuple(
        Segment(text[start:end].strip() if starts else text, cleaned.original_span(start, end))
        for start, end in pairwise(cuts)
    )
