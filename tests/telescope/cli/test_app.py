import subprocess
import sys
from importlib.metadata import entry_points, version
from pathlib import Path

import pytest


def test_version_prints_the_installed_one(invoke):
    assert invoke("--version").stdout == f"telescope {version('telescope-mgt')}\n"


@pytest.mark.parametrize("command", sorted(entry_points(group="telescope.commands").names))
def test_help_shows_no_placeholder(invoke, command):
    shown = invoke(command, "--help").stdout
    assert f"{command} [OPTIONS]" in shown
    assert "<bool>" not in shown
    assert "(default)" not in shown


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_to_a_full_disk_ends_with_one_line():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "telescope", "split", "--help"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert result.stderr == "Error: Cannot write the output: No space left on device.\n"
