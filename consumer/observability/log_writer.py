"""Writes log lines so that a blocked or full standard error cannot stop the process."""

import json
import logging
import os
import threading
from datetime import UTC, datetime
from queue import SimpleQueue

MOST_WAITING_LINES = 1000
_WAIT_SECONDS = 0.25


class LogWriter(logging.Handler):
    """Hands each line to a thread. Lines that cannot be written are dropped, and counted.

    While the file takes its lines, `emit` waits for each, so nothing is left to flush at exit.
    """

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        # A SimpleQueue and bare locks, because a signal handler may log in the middle of `emit`.
        self._lines: SimpleQueue[tuple[str, threading.Lock] | None] = SimpleQueue()
        self._queued = self._finished = 0
        self._overflowed = self._failed = self._reported = 0
        threading.Thread(target=self._write_lines, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        waiting = self._queued - self._finished
        if waiting >= MOST_WAITING_LINES:
            self._overflowed += 1
            return
        try:
            line = self.format(record)
        except Exception:  # as in every handler: a library's faulty log call must not raise
            self._overflowed += 1
            return
        written = threading.Lock()
        written.acquire()
        self._queued += 1
        self._lines.put((line, written))
        if not waiting:
            written.acquire(timeout=_WAIT_SECONDS)

    def close(self) -> None:
        self._lines.put(None)
        super().close()

    def _write_lines(self) -> None:
        while entry := self._lines.get():
            line, written = entry
            try:
                self._report_dropped()
                self._write(f"{line}\n")
            except OSError:
                self._failed += 1
            self._finished += 1
            written.release()

    def _report_dropped(self) -> None:
        if dropped := self._overflowed + self._failed - self._reported:
            now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
            event = {"event": "log_lines_dropped", "lines": dropped, "level": "warning"}
            unfinished = "\n" if self._failed else ""  # a full disk may have cut the last line
            self._write(f"{unfinished}{json.dumps(event | {'timestamp': now})}\n")
            self._reported += dropped

    def _write(self, text: str) -> None:
        """Not through `sys.stderr`, whose lock the interpreter needs in order to exit."""
        data = text.encode()
        while data:
            data = data[os.write(self._descriptor, data) :]
