"""`bench`, and what all commands share."""

import subprocess
import sys
from pathlib import Path

import pytest

from telescope.cli.batch_trials import Trial, recommended
from telescope.settings import BatchLimits, Settings
from tests.support.tiny_models import DATA

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("file", [[], [DATA / "golden.jsonl"]])
def test_bench_prints_lines_that_work_as_settings(
    invoke, tiny_profile, tmp_path, monkeypatch, file
):
    finished = invoke("bench", *file, "--profile", tiny_profile, "--seconds=0")
    assert "Tokens/s" in finished.stderr
    monkeypatch.chdir(tmp_path)
    Path(".env").write_text(finished.stdout)
    settings = Settings.load()
    assert settings.batch_tokens >= 128
    assert f"TELESCOPE_BATCH_SIZE={settings.batch_size}\n" in finished.stdout


def test_bench_refuses_a_file_with_nothing_to_score(invoke, tiny_profile, tmp_path):
    (tmp_path / "short.txt").write_text("hi\n")
    finished = invoke("bench", tmp_path / "short.txt", "--profile", tiny_profile)
    assert (finished.returncode, "can be scored" in finished.stderr) == (2, True)


def test_the_smallest_batch_that_is_about_as_fast_as_any_is_recommended():
    speeds = {256: 80, 512: 99, 1024: 100, 2048: 95}
    tried = [Trial(BatchLimits.of(tokens=tokens), speed, 0, 0) for tokens, speed in speeds.items()]
    assert recommended(tried).limits.tokens == 512


def test_help_imports_no_model_library():
    command = [sys.executable, "-X", "importtime", "-m", "telescope", "--help"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert "consume" in finished.stdout
    assert " torch\n" not in finished.stderr


def test_a_misspelt_setting_is_reported_with_the_nearest_name(invoke, monkeypatch):
    monkeypatch.setenv("TELESCOPE_BATCH_SISE", "8")
    finished = invoke("fetch")
    assert (finished.returncode, "TELESCOPE_BATCH_SIZE?" in finished.stderr) == (2, True)
