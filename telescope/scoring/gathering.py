"""Joins the posts of callers that wait at the same time, so that they share batches."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from telescope.post import Post
from telescope.verdict import Verdict


class Gatherer:
    """Adds no wait: whatever arrives while one call runs goes into the next."""

    def __init__(self, detect: Callable[[list[Post]], list[Verdict]]) -> None:
        self._detect = detect
        self._waiting: list[tuple[list[Post], Future[list[Verdict]]]] = []
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="telescope")

    def submit(self, posts: list[Post]) -> Future[list[Verdict]]:
        future: Future[list[Verdict]] = Future()
        with self._lock:
            self._waiting.append((posts, future))
        self._worker.submit(self._serve)
        return future

    def _serve(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, []
        calls = [call for call in waiting if call[1].set_running_or_notify_cancel()]
        if not calls:
            return
        try:
            verdicts = iter(self._detect([post for posts, _ in calls for post in posts]))
        except Exception as error:
            for _, future in calls:
                future.set_exception(error)
        else:
            for posts, future in calls:
                future.set_result(list(islice(verdicts, len(posts))))
