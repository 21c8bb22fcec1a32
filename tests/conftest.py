import os
import shutil
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import settings

from telescope.cli.app import main
from telescope.text.language import identify
from tests.support.tiny_models import write_tiny_profile

# UMAP's numba would give torch a thread for each core, and beside other tests they only spin.
os.environ["NUMBA_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch, tmp_path_factory):
    for name in [name for name in os.environ if name.startswith("TELESCOPE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TELESCOPE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def tiny_profile(tmp_path_factory):
    return write_tiny_profile(tmp_path_factory.mktemp("profiles") / "tiny")


@pytest.fixture(scope="module")
def trusted_languages():
    """For made-up words, and for posts that give a wrong language on purpose."""
    with patch("telescope.scoring.preparing.identify", lambda *given: given[2] or identify(*given)):
        yield


@pytest.fixture
def run_cli(tmp_path):
    """The command, in a process of its own."""

    def run(*arguments, stdin=None, env=None, cwd=None):
        return subprocess.run(
            [sys.executable, "-m", "telescope", *map(str, arguments)],
            input=stdin or "",
            env=os.environ | (env or {}),
            cwd=cwd or tmp_path,
            capture_output=True,
            encoding="utf-8",
        )

    return run


@pytest.fixture
def invoke(monkeypatch, capsys):
    """The command, in this process, where torch is already imported."""

    def run(*arguments):
        command = ["telescope", *map(str, arguments)]
        monkeypatch.setattr(sys, "argv", command)
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(command, stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("there is no CUDA device")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks tests by what they use, so that `make quick` can leave them out."""
    marks = {"kafka": "kafka", "default": "models", "run_cli": "slow"}
    for item in items:
        for fixture in marks.keys() & set(item.fixturenames):
            item.add_marker(marks[fixture])
        if item.get_closest_marker("kafka"):  # one worker, and so one broker, for all of them
            item.add_marker(pytest.mark.xdist_group("kafka"))
