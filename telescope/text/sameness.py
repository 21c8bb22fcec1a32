"""The one rule for when two texts are the same."""

import hashlib

from telescope.text.accents import normalized


def text_key(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing, or how accents are coded."""
    return " ".join(normalized("NFC", text).casefold().split())


def text_digest(text: str) -> int:
    """Recognises a text again without keeping it. Profiles store these."""
    return int.from_bytes(_hashed(text), "big", signed=True)


def hex_digest(text: str) -> str:
    """The same, as a verdict gives it."""
    return _hashed(text).hex()


def _hashed(text: str) -> bytes:
    return hashlib.sha256(text_key(text).encode(errors="replace")).digest()[:8]
