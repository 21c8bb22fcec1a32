"""Gathers a stream of posts into chunks, without making a slow stream's posts wait."""

import queue
import threading
from collections.abc import Iterator
from typing import TypeVar

from telescope.post import Post

_Item = TypeVar("_Item")

# Large chunks sort into full batches, and small ones at first show results early.
_FIRST_CHUNK, _LARGEST_CHUNK = 8, 256
_MOST_CHARACTERS = 1_000_000
_PATIENCE_SECONDS = 0.02


def chunks_of(posts: Iterator[_Item]) -> Iterator[list[_Item]]:
    """In order. An error in `posts` is raised after the posts that came before it."""
    arrived: queue.Queue[_Item | Exception | None] = queue.Queue(maxsize=8)

    def read() -> None:
        try:
            for post in posts:
                arrived.put(post)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    chunk: list[_Item] = []
    size, characters = _FIRST_CHUNK, 0
    while True:
        try:
            item = arrived.get(timeout=_PATIENCE_SECONDS if chunk else None)
        except queue.Empty:
            pass
        else:
            if item is None or isinstance(item, Exception):
                break
            chunk.append(item)
            characters += len(item.text) if isinstance(item, Post) else 0
            if len(chunk) < size and characters < _MOST_CHARACTERS:
                continue
        yield chunk
        chunk, size, characters = [], min(2 * size, _LARGEST_CHUNK), 0
    if chunk:
        yield chunk
    if item is not None:
        raise item
