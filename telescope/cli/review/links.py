"""A post's address on its platform."""

import re
from urllib.parse import quote

from telescope.errors import UserError

_PLACEHOLDER = re.compile(r"\{(id|author)\}")
_FIXED_HOST = re.compile(r"https?://[^/?#{}\\\s]+[/?#]", re.IGNORECASE)


class LinkTemplate:
    """Posters choose their names, so a name can change neither the host nor the rest of a path."""

    def __init__(self, template: str) -> None:
        self._template = template.strip()
        if not _FIXED_HOST.match(self._template):
            raise UserError("--link must start with https://, or http://, a fixed host and a /.")
        if "{id}" not in template or "{" in _PLACEHOLDER.sub("", template):
            raise UserError(
                "--link needs {id}, and may also have {author}: 'https://example.org/posts/{id}'."
            )

    def of(self, post: str, author: str | None) -> str | None:
        values = {"id": post, "author": author or ""}
        # A browser resolves these as folders, however they are escaped.
        if any(values[name] in ("", ".", "..") for name in _PLACEHOLDER.findall(self._template)):
            return None
        return _PLACEHOLDER.sub(lambda name: quote(values[name[1]], safe=""), self._template)
