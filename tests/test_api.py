"""`import egm_core as egm` is all that a notebook needs."""

import pkgutil
import re
import subprocess
import sys

import egm_core as egm
from tests.support import ROOT


def test_importing_loads_no_library():
    program = "import sys, egm_core; dir(egm_core); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, cwd=ROOT)
    assert not {"numpy", "pandas", "duckdb", "pyarrow", "egm_core.steps"}.intersection(loaded.stdout.split())


def test_every_name_is_real_and_hides_no_module():
    assert [getattr(egm, name).__name__ for name in egm.__all__] == dir(egm)
    assert not {module.name for module in pkgutil.iter_modules(egm.__path__)}.intersection(egm.__all__)
    assert not hasattr(egm, "missing")


def test_the_manual_lists_every_name_and_uses_no_other():
    listed = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in egm.__all__ if not re.search(rf"`(egm\.)?{name}\b", listed)] == []
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert set(re.findall(r"(?<![\w./-])egm\.(\w+)\(", manual)) <= set(egm.__all__)
