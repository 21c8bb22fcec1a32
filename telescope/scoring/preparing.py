"""From a post to the segments that the models read: markup, cleaning, language and length."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from tokenizers import Tokenizer

from telescope.post import Markup, Post
from telescope.profiles.spec import ModelSpec, ProfileSpec
from telescope.scoring.measurement import Measurement
from telescope.text.cleaning import SEE_THROUGH, CleanText, clean_traced, without_short_runs
from telescope.text.language import identify, is_known, language_code, prose_of
from telescope.text.markup import ShownText, shown_text
from telescope.text.sameness import hex_digest
from telescope.text.tracing import Origin, TracedText, same_span
from telescope.verdict import Reason

# Several times what real text needs, so that a huge post is cut before it is tokenised.
_CHARACTERS_PER_TOKEN = 32
_LANGUAGE_SAMPLE = 4000
_WORD_TOKENS = 8
_PHRASE_TOKENS = 6
_MIN_DISTINCT_PHRASES = 0.6
_DISTINCT_CHARACTERS_IN_A_SENTENCE = 15

_LanguageOf = Callable[[str | None], str | None]  # from a text's prose, if it has any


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
    markup: Markup = "auto"

    def prepare(self, post: Post) -> PreparedPost:
        shown = shown_text(post.text, self.markup)
        identified = partial(self._identified, hint=language_code(post.language))
        prepared = own = self._prepare(shown.own, identified)
        # Otherwise a generated post would vanish by being wrapped in a quotation.
        if shown.left_out.text and _is_too_little(own, shown):
            left_out = self._prepare(shown.left_out, identified)
            if left_out.unscored.reason == own.unscored.reason == "too_short":
                left_out = self._prepare(shown.whole, identified)
            prepared = left_out if left_out.segments else own

        evasion = set(prepared.unscored.evasion)
        if self.spec.cleaning in SEE_THROUGH and shown.has_encoded_letters:
            evasion.add("encoded_letters")
        unscored = replace(
            prepared.unscored,
            truncated=prepared.unscored.truncated or shown.truncated,
            evasion=tuple(sorted(evasion)),
            quoted=shown.quoted,
            quoted_only=prepared is not own,
        )
        return PreparedPost(unscored, prepared.segments)

    def prepare_probe(self, text: str, language: str) -> PreparedPost:
        """As plain text in that language, whatever it looks like: so its stored score was made."""
        return self._prepare(TracedText(text), lambda _: language)

    def _identified(self, prose: str | None, hint: str | None) -> str | None:
        if not prose or (self.spec.scorer_of(hint) and not is_known(hint, self.spec.identifier)):
            return hint
        return identify(prose, self.spec.identifier, hint)

    @property
    def _token_limit(self) -> int:
        return self.spec.max_tokens * self.spec.max_windows

    def _prepare(self, text: TracedText, language_of: _LanguageOf) -> PreparedPost:
        cleaned = clean_traced(text, self.spec.cleaning, self._token_limit * _CHARACTERS_PER_TOKEN)
        prepared = self._prepare_clean(cleaned, language_of)
        if prepared.unscored.reason == "unscorable" and self.spec.cleaning in SEE_THROUGH:
            # Ten emoji are enough tokens to make a short post count as a repetition.
            shorter = without_short_runs(cleaned)
            if shorter.text != cleaned.text:
                again = self._prepare_clean(shorter, language_of)
                return again if again.segments else prepared
        return prepared

    def _prepare_clean(self, cleaned: CleanText, language_of: _LanguageOf) -> PreparedPost:
        spec, text, token_limit = self.spec, cleaned.text, self._token_limit
        prose = prose_of(text[:_LANGUAGE_SAMPLE]) or prose_of(text[_LANGUAGE_SAMPLE:])
        language = language_of(prose)
        scorer = spec.scorer_of(language)

        encoding = self.tokenizer_of((scorer or spec.scorers[0]).pairs[0].observer).encode(text)
        ids = encoding.ids[:token_limit]
        unscored = Measurement(
            language,
            len(ids),
            truncated=cleaned.truncated or len(encoding) > token_limit,
            evasion=cleaned.evasion,
            text_digest=hex_digest(text) if text else None,
        )

        reason: Reason
        if len(ids) < spec.min_tokens:
            reason = "too_short"
        elif prose and scorer is None:
            reason = "unsupported_language"
        elif not prose or (spec.cleaning != "none" and _is_repetition(ids)):
            reason = "unscorable"
        else:
            segments = _segments(cleaned, encoding.offsets[:token_limit], spec.max_tokens)
            return PreparedPost(unscored, segments)
        return PreparedPost(replace(unscored, reason=reason))


def _is_too_little(own: PreparedPost, shown: ShownText) -> bool:
    if own.unscored.reason != "unsupported_language":
        return not own.segments
    # Laughter or a few stray words pass for some other language too.
    return shown.quoted > 0.5 or len(set(shown.own.text)) < _DISTINCT_CHARACTERS_IN_A_SENTENCE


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
