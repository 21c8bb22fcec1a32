"""Notices that posts which are read as plain text hold markup."""

import logging
import re
from collections import Counter

_log = logging.getLogger(__name__)

_TAG = re.compile(
    r"(?P<html></(?:p|a|b|i|em|strong|span|div|li|blockquote|code)>|<(?:p|br ?/?)>)"
    r"|(?P<bbcode>\[/(?:quote|b|i|u|url|img|code|list|color|size)[\]:])"
    r"|(?P<markdown>\]\(https?://|^```)",
    re.IGNORECASE | re.MULTILINE,
)
_SAMPLE = 2000
_MANY_POSTS = 5
_MANY_AS_SHARE = 0.2


class StrayMarkup:
    """Warns once, when many of the posts that it was shown hold tags."""

    def __init__(self) -> None:
        self._posts = 0
        self._tagged: Counter[str] = Counter()
        self._warned = False

    def notice(self, text: str) -> None:
        self._posts += 1
        if self._warned or not (tag := _TAG.search(text, 0, _SAMPLE)):
            return
        self._tagged[str(tag.lastgroup)] += 1
        if self._tagged.total() >= max(_MANY_POSTS, _MANY_AS_SHARE * self._posts):
            self._warned = True
            [(markup, _)] = self._tagged.most_common(1)
            _log.warning(
                "Many posts hold %s tags, which are scored as if they were words. Set"
                " TELESCOPE_MARKUP=%s, or give --markup %s.",
                *[markup] * 3,
            )
