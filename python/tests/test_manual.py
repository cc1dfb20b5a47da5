"""The manual's examples run."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "page", [page for page in sorted(ROOT.glob("docs/*.md")) if blocks(page, "sh")], ids=os.path.basename
)
def test_the_manuals_commands_run(page):
    script = f'heatbath() {{ "{sys.executable}" -m heatbath "$@"; }}\n{blocks(page, "sh")}'
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout


@pytest.mark.usefixtures("folder")
def test_the_manuals_python_runs():
    names = {}
    exec(blocks(ROOT / "docs" / "python.md", "python"), names)
    assert names["result"].spins.shape == (16, 32, 32)
    assert names["found"].first.energy == -2
