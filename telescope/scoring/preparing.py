"""From a post to the segments that the models read: markup, cleaning, language and length."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from tokenizers import Tokenizer

from telescope.post import Markup, Post
from telescope.profiles.spec import ModelSpec, ProfileSpec
from telescope.scoring.measurement import Measurement
from telescope.text.cleaning import CleanText, clean_traced, without_short_runs
from telescope.text.language import identify, language_code, prose_of
from telescope.text.markup import ShownText, shown_text
from telescope.text.sameness import hex_digest
from telescope.text.stray_markup import StrayMarkup
from telescope.text.tracing import Origin, TracedText, same_span
from telescope.verdict import Reason

# Several times what real text needs, so that a huge post is cut before it is tokenised.
_CHARACTERS_PER_TOKEN = 32
_LANGUAGE_SAMPLE = 4000
_WORD_TOKENS = 8
_PHRASE_TOKENS = 6
_MIN_DISTINCT_PHRASES = 0.6
_DISTINCT_CHARACTERS_IN_A_SENTENCE = 15


@dataclass(frozen=True)
class Segment:
    text: str
    span: tuple[int, int]  # in the original text
    origin: Origin = field(default=same_span, compare=False, repr=False)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """The characters of the original text that `text[start:end]` came from."""
        return self.origin(start, end)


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
    _stray_markup: StrayMarkup = field(default_factory=StrayMarkup, init=False, compare=False)

    def prepare(self, post: Post) -> PreparedPost:
        if self.markup == "plain":
            self._stray_markup.notice(post.text)
            return prepare(post, self.spec, self.tokenizer_of)

        shown = shown_text(post.text, self.markup)
        prepared = own = self._prepare(shown.own, post)
        # Otherwise a generated post would vanish by being wrapped in a quotation.
        if shown.left_out.text and _is_too_little(own, shown):
            left_out = self._prepare(shown.left_out, post)
            if left_out.unscored.reason == own.unscored.reason == "too_short":
                left_out = self._prepare(shown.whole, post)
            prepared = left_out if left_out.segments else own

        evasion = set(prepared.unscored.evasion)
        if self.spec.cleaning == "standard-2" and shown.has_encoded_letters:
            evasion.add("encoded_letters")
        unscored = replace(
            prepared.unscored,
            truncated=prepared.unscored.truncated or shown.truncated,
            evasion=tuple(sorted(evasion)),
            quoted=shown.quoted,
            quoted_only=prepared is not own,
        )
        return PreparedPost(unscored, prepared.segments)

    def _prepare(self, text: TracedText, post: Post) -> PreparedPost:
        return _prepare_text(text, post, self.spec, self.tokenizer_of)


def _is_too_little(own: PreparedPost, shown: ShownText) -> bool:
    if own.unscored.reason != "unsupported_language":
        return not own.segments
    # Laughter or a few stray words pass for some other language too.
    return shown.quoted > 0.5 or len(set(shown.own.text)) < _DISTINCT_CHARACTERS_IN_A_SENTENCE


def prepare(
    post: Post, spec: ProfileSpec, tokenizer_of: Callable[[ModelSpec], Tokenizer]
) -> PreparedPost:
    """A post in plain text."""
    return _prepare_text(TracedText(post.text), post, spec, tokenizer_of)


def _prepare_text(
    text: TracedText, post: Post, spec: ProfileSpec, tokenizer_of: Callable[[ModelSpec], Tokenizer]
) -> PreparedPost:
    cleaned = clean_traced(text, spec.cleaning, _token_limit(spec) * _CHARACTERS_PER_TOKEN)
    prepared = _prepare_clean(cleaned, post, spec, tokenizer_of)
    if prepared.unscored.reason == "unscorable" and spec.cleaning == "standard-2":
        # Ten emoji are enough tokens to make a short post count as a repetition.
        shorter = without_short_runs(cleaned)
        if shorter.text != cleaned.text:
            again = _prepare_clean(shorter, post, spec, tokenizer_of)
            return again if again.segments else prepared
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

    def segment(start: int, end: int) -> Segment:
        part = text[start:end]
        offset = end - len(part.lstrip()) if starts else 0
        return Segment(
            part.strip() if starts else text,
            cleaned.original_span(start, end),
            lambda first, last: cleaned.original_span(offset + first, offset + last),
        )

    count = math.ceil(len(offsets) / max_tokens)
    starts = [word_start(part * len(offsets) // count) for part in range(1, count)]
    cuts = sorted({0, *starts, max(end for _, end in offsets)})
    return tuple(segment(start, end) for start, end in pairwise(cuts))
