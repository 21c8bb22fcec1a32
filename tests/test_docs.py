"""The manual's examples work as written. The calibration and replay pages have their own tests."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from telescope import Verdict
from telescope.profiles.profile import BUILT_IN, Profile, built_in_names

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "recipes" / "README.md"]
PAGES += [BUILT_IN / "default" / "README.md"]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


@pytest.mark.models
def test_the_plugin_page_runs_from_top_to_bottom(capsys):
    exec("".join(blocks("docs/plugin.md", "python")), {})
    printed = capsys.readouterr().out
    assert printed.startswith("1 undecided too_short\np-17 undecided too_short\n")
    assert "'encoder':" in printed


@pytest.mark.models
def test_the_readmes_pipe_gives_a_verdict():
    [line] = [each for each in "".join(blocks("README.md", "sh")).splitlines() if "|" in each]
    line = line.replace(".venv/bin/", "")
    printed = subprocess.check_output(line, shell=True, env=with_this_install())
    assert json.loads(printed)["label"] == "machine"


def with_this_install():
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def test_the_sample_verdict_has_every_field():
    [sample] = blocks("docs/formats.md", "json")
    assert json.loads(Verdict.model_validate_json(sample).to_json()) == json.loads(sample)


def test_the_sample_profile_loads(tmp_path):
    [sample] = blocks("docs/formats.md", "toml")
    (tmp_path / "profile.toml").write_text(sample, "utf-8")
    assert Profile.load(tmp_path).spec.languages == ["es", "en"]


def test_every_built_in_profile_is_described():
    page = (ROOT / "docs" / "formats.md").read_text("utf-8")
    assert [name for name in built_in_names() if f"`{name}`" not in page] == []
