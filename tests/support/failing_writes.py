"""Runs something that writes many times, with each of its writes and renames failing in turn."""

import errno
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_CHANGES = {"os.rename", "os.mkdir", "os.link", "shutil.copyfile"}
_watchers = []


def full_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


FAULTS = [full_disk, ctrl_c]


def _audit(event, arguments):
    if _watchers and (event in _CHANGES or (event == "open" and arguments[2] & _WRITING)):
        _watchers[0](str(arguments[0]), str(arguments[1]))


sys.addaudithook(_audit)  # sees every library's writes, except those of native code


def contents(folder):
    """Every file and folder under it, hidden ones too."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
    }


def fail_each_write(folder, write, fault):
    """Calls `write` once for each change that it makes under `folder`, with `fault` striking there.

    Asserts that the folder is then as it was, or as a run with no fault leaves it. Returns what
    each call that the fault struck returned or raised. The folder ends as it was at first.
    """
    folder = Path(folder).resolve()
    before, outcomes = contents(folder), []
    write()
    after = contents(folder)
    assert after != before, "it wrote nothing new"
    for turn in count(1):
        _restore(folder, before)
        struck, outcome = _run(folder, write, fault, turn)
        if not struck:
            break
        assert contents(folder) in (before, after), f"half written after a fault at {struck}"
        outcomes.append(outcome)
    _restore(folder, before)
    assert outcomes
    return outcomes


def assert_one_plain_line(results):
    """Of `invoke`. A fault that could be worked round may end well."""
    failed = [result for result in results if result.returncode]
    assert failed
    for result in failed:
        last = result.stderr.splitlines()[-1]
        assert (result.returncode, last) == (130, "Interrupted.") or (
            result.returncode == 2 and last.startswith("Error: ") and "No space left" in last
        ), result.stderr


def _run(folder, write, fault, turn):
    changes = []

    def watch(*paths):
        if any(Path(path).is_relative_to(folder) for path in paths):
            changes.append(paths)
            if len(changes) == turn:
                fault()

    _watchers.append(watch)
    # A suite that is started in the background ignores the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        outcome = write()
    except (Exception, KeyboardInterrupt) as error:
        if len(changes) < turn:
            raise
        outcome = error
    finally:
        _watchers.clear()
        signal.signal(signal.SIGINT, handler)
    return changes[turn - 1 : turn], outcome


def _restore(folder, entries):
    shutil.rmtree(folder)
    folder.mkdir()
    for name, content in sorted(entries.items()):
        (folder / name).mkdir() if content is None else (folder / name).write_bytes(content)
