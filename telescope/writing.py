"""Writes results so that the old or the new stands whole, and never over a user's work."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError

from telescope.errors import UserError

_STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Refuses what even --overwrite may not replace: an input, a folder or a device."""
    for output in filter(os.path.exists, outputs):
        if not output.is_file():
            raise UserError(f"{output} is a folder or a device. Name a file to write.")
        if any(path.exists() and path.samefile(output) for path in inputs):
            raise UserError(f"{output} is an input, and would be overwritten. Write elsewhere.")


def refuse_to_lose(path: Path, is_no_loss: Callable[[bytes], bool], most_bytes: int) -> None:
    """`is_no_loss` is shown the first `most_bytes` of a file that exists and is not empty."""
    if not path.is_file():
        return
    try:
        with path.open("rb") as file:
            start = file.read(most_bytes)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Choose another place.") from None
    if start and not is_no_loss(start):
        raise UserError(f"{path} holds something else. Write elsewhere, or give --overwrite.")


def check_report(report: Path, title: str, inputs: Iterable[Path | None], overwrite: bool) -> None:
    """Without `overwrite`, a report replaces only an earlier one that has its `title`."""
    refuse_to_overwrite([report], list(filter(None, inputs)))
    if not overwrite:
        refuse_to_lose(report, lambda start: f"<title>{title}</title>".encode() in start, 1000)


def write_file(path: Path, pieces: Iterable[str]) -> None:
    """Replaces the file, or the one that it links to, in one step. Raises UserError."""
    target = Path(os.path.realpath(path))
    with staged(target.parent, what=str(path)) as staging:
        write_text(staging / target.name, pieces)


def write_text(path: Path, pieces: Iterable[str]) -> None:
    """For a file in the folder that `staged` gives."""
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.writelines(pieces)


@contextmanager
def staged(
    folder: Path, *, last: str | None = None, remove: Iterable[str] = (), what: str | None = None
) -> Iterator[Path]:
    """Gives an empty folder. What the block puts there then moves into `folder`: all, or none.

    Entries of `folder` with other names stay, except those in `remove`. The entry named `last`
    arrives after the others, for a reader that starts from it. A failed write raises UserError,
    which names `what` or else the folder.
    """
    try:
        with ExitStack() as cleanup:
            for each in reversed([folder, *folder.parents]):
                if not each.exists():
                    each.mkdir(exist_ok=True)
                    cleanup.callback(_remove_if_empty, each)
            # On the same file system, so that a rename can move what it holds.
            work = Path(tempfile.mkdtemp(dir=folder, prefix=".writing-"))
            cleanup.callback(shutil.rmtree, work, ignore_errors=True)
            (new := work / "new").mkdir()
            (old := work / "old").mkdir()
            yield new
            _flush(new)
            changed = {entry.name for entry in new.iterdir()}.union(remove)
            names = sorted(changed, key=lambda name: (name == last, name))
            with _signals_put_off():
                _swap(names, new, folder, old, keep_work=cleanup.pop_all)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise UserError(
            f"Cannot write {what or folder}: {cause}. What was there is unchanged."
        ) from None


def _swap(
    names: list[str], new: Path, folder: Path, old: Path, keep_work: Callable[[], object]
) -> None:
    begun = []
    try:
        for name in names:
            source, target = new / name, folder / name
            if source.is_file() and target.is_dir():
                raise UserError(f"{target} is a folder. Move it, or write elsewhere.")
            begun.append((name, os.path.lexists(target)))
            if source.is_file() and target.is_file():
                with suppress(OSError):  # not every file system has modes
                    shutil.copymode(target, source)
                _keep_copy(target, old / name)  # a reader never finds the name missing
            elif os.path.lexists(target):
                target.replace(old / name)
            if source.exists():
                source.replace(target)
    except BaseException:
        try:
            for name, existed in reversed(begun):
                _put_back(new / name, folder / name, old / name, existed)
        except OSError as error:
            keep_work()
            raise UserError(
                f"Cannot write to {folder}, nor undo the change: {error.strerror}. Move the files"
                f" in {old} back."
            ) from None
        raise


def _keep_copy(file: Path, copy: Path) -> None:
    try:
        os.link(file, copy, follow_symlinks=False)
    except OSError:  # FAT and some network drives have no hard links
        shutil.copy2(file, copy, follow_symlinks=False)


def _put_back(source: Path, target: Path, kept: Path, existed: bool) -> None:
    if source.exists() and os.path.lexists(target):  # nothing has moved
        return
    if existed and not os.path.lexists(kept):
        return
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    elif not existed or kept.is_dir():
        target.unlink(missing_ok=True)
    if existed:
        kept.replace(target)


def _flush(folder: Path) -> None:
    """A network drive reports a full disk only now, and a power cut would leave empty files."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Ctrl-C, a kill or a closed terminal takes effect after the block."""
    with ExitStack() as after:
        if threading.current_thread() is threading.main_thread():
            raised = after.enter_context(ExitStack())  # once the handlers are back
            for number in _STOPPING:
                before = signal.signal(number, lambda n, _: raised.callback(signal.raise_signal, n))
                after.callback(signal.signal, number, before)
        yield
