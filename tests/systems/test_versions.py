"""The supported Pythons are the same wherever they are named."""

import re
import tomllib

from packaging.specifiers import SpecifierSet

from tests.support import ROOT


def test_make_ci_and_the_manual_name_the_pythons_that_the_package_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    minors = [minor for minor in range(30) if f"3.{minor}" in SpecifierSet(project["requires-python"])]
    assert re.findall(r"Python :: 3\.(\d+)", str(project["classifiers"])) == list(map(str, minors))
    oldest, newest = minors[0], minors[-1]
    for file, words in [
        ("Makefile", f"(3, {oldest}) <= sys.version_info < (3, {newest + 1})"),
        (".ci/run", f"OLDEST=3.{oldest} NEWEST=3.{newest}"),
        *((file, f"3.{oldest} to 3.{newest}") for file in ("Makefile", "README.md", "docs/limits.md")),
    ]:
        assert words in (ROOT / file).read_text(encoding="utf-8"), file
