import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from telescope.errors import UserError
from telescope.writing import staged, write_file
from tests.support.failing_writes import FAULTS, contents, fail_each_write, full_disk


def fill(folder, version, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(version)


def rewrite(folder):
    with staged(folder, last="a", remove=["stale", "absent"]) as staging:
        fill(staging, "new", "a", "b", "added", "inner/one", "more/one")


@pytest.fixture
def folder(tmp_path):
    fill(tmp_path, "old", "a", "b", "stale", "notes", "inner/one", "inner/two")
    return tmp_path


def test_entries_are_replaced_added_and_removed_and_the_rest_stay(folder):
    rewrite(folder)
    new = dict.fromkeys(["a", "b", "added", "inner/one", "more/one"], b"new")
    assert contents(folder) == new | {"notes": b"old", "inner": None, "more": None}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("under", [".", "new/place"])
def test_any_failed_write_or_rename_leaves_the_old_or_the_new(folder, fault, under):
    outcomes = fail_each_write(folder, lambda: rewrite(folder / under), fault)
    assert len(outcomes) > 10
    assert set(map(type, filter(None, outcomes))) == {
        UserError if fault is full_disk else KeyboardInterrupt
    }


def test_a_reader_meanwhile_misses_no_file_and_finds_the_last_one_last(folder, monkeypatch):
    seen, replace = [], os.replace

    def watched(source, target):
        replace(source, target)
        seen.append(((folder / "a").read_text(), (folder / "b").read_text()))

    monkeypatch.setattr(os, "replace", watched)
    rewrite(folder)
    assert seen.index(("new", "new")) == len(seen) - 1


def test_old_files_that_cannot_be_put_back_are_kept_and_named(folder, monkeypatch):
    replace = os.replace

    def fails_from_the_last_on(source, target):
        full_disk() if Path(target).name == "a" or "/old/" in str(source) else None
        replace(source, target)

    monkeypatch.setattr(os, "replace", fails_from_the_last_on)
    with pytest.raises(UserError, match="Move the files in") as refused:
        rewrite(folder)
    assert Path(str(refused.value).split()[-2], "b").read_text() == "old"


def save_weights(path):
    with staged(path.parent) as staging:
        save_file({"w": np.zeros(10_000)}, staging / path.name)


@pytest.mark.parametrize("write", [save_weights, lambda path: write_file(path, ["x" * 80_000])])
def test_a_write_that_is_cut_short_leaves_the_old_file(folder, write):
    before, limits = contents(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) is signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(UserError, match=r"Cannot write .*File too large"):
            write(folder / "a")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(folder) == before


def test_a_file_keeps_its_mode_and_a_link_to_it(folder):
    (folder / "a").chmod(0o600)
    (folder / "link").symlink_to("a")
    write_file(folder / "link", ["new"])
    assert ((folder / "a").read_text(), (folder / "a").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_file_never_replaces_a_folder(folder):
    before = contents(folder)
    with pytest.raises(UserError, match="is a folder"):
        write_file(folder / "inner", ["new"])
    assert contents(folder) == before
