"""The manual's examples run, and its tables and links are whole."""

import re
import shlex
import shutil

import pytest
from click.testing import CliRunner

from egm_core.cli.main import COMMANDS, main
from egm_core.sessions.features import FEATURES
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "sample_data", tmp_path / "here" / "sample_data").parent)
    monkeypatch.setenv("EGM_WORKSPACE", str(demo.path))
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("egm "):
                outcome = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
                assert outcome.exit_code == 0, f"{line}\n{outcome.output}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_feature_is_described_as_the_product_describes_it():
    text = (ROOT / "docs" / "features.md").read_text(encoding="utf-8")
    assert [n for n, f in FEATURES.items() if f"| `{n}` | {f.title} | {f.explanation} |" not in text] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(name):
    assert CliRunner().invoke(main, [name, "--help"]).exit_code == 0
    assert f"`egm {name}" in (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
