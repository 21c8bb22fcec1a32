from importlib.metadata import entry_points, version

import pytest


def test_version_prints_the_installed_one(invoke):
    assert invoke("--version").stdout == f"telescope {version('telescope-mgt')}\n"


@pytest.mark.parametrize("command", sorted(entry_points(group="telescope.commands").names))
def test_help_shows_no_placeholder(invoke, command):
    shown = invoke(command, "--help").stdout
    assert f"{command} [OPTIONS]" in shown
    assert "<bool>" not in shown
    assert "(default)" not in shown
