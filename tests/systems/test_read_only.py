"""An install that its user cannot write, with no home to write in either."""

import os
import shutil
import subprocess
import sys

import pytest

from egm_core.caches import PREFIX, VARIABLES, private_folder
from tests.support import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows gives every account a folder for caches")

KERNEL = """
import {first}, egm_core, os, pyarrow as pa
from egm_core.ledger import ids
ids.numbers("machine_id", pa.array(["a"]))
print(egm_core.__file__, os.environ.get("KERAS_HOME"))
"""


@pytest.fixture
def run(tmp_path):
    """Run a kernel from a read-only copy of the package. Root first gives up its right to write anywhere."""
    site = tmp_path / "site"
    shutil.copytree(ROOT / "egm_core", site / "egm_core", ignore=shutil.ignore_patterns("__pycache__"))
    folders = [site, *(path for path in site.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    (tmp_path / "temp").mkdir()
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    plain = {name: value for name, value in os.environ.items() if name not in {*VARIABLES, "XDG_CACHE_HOME"}}

    def run(home, first="sys", **named):
        environment = plain | {"HOME": str(home), "TMPDIR": str(tmp_path / "temp"), "PYTHONPATH": str(site)} | named
        command = [*unprivileged, sys.executable, "-c", KERNEL.format(first=first)]
        done = subprocess.run(command, cwd=site, env=environment, capture_output=True, encoding="utf-8")
        assert (done.returncode, done.stderr) == (0, "")
        assert str(site) in done.stdout
        return done.stdout

    yield run
    for folder in folders:
        folder.chmod(0o755)


def test_kernels_are_compiled_once_into_a_private_folder(run, tmp_path):
    printed = run(tmp_path / "site" / "no-home", first="numba")
    [folder] = (tmp_path / "temp").iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert list(folder.rglob("*.nbc"))
    assert str(folder / "keras") in printed
    assert "data loaded" in run(tmp_path / "site" / "no-home", NUMBA_DEBUG_CACHE="1")
    assert list((tmp_path / "temp").iterdir()) == [folder]


def test_a_folder_that_others_could_write_is_never_used(tmp_path):
    for name in ("open", "foreign", "target"):
        (tmp_path / f"{PREFIX}{name}").mkdir(mode=0o700)
    (tmp_path / f"{PREFIX}open").chmod(0o777)
    (tmp_path / f"{PREFIX}link").symlink_to((tmp_path / f"{PREFIX}target").rename(tmp_path / "target"))
    if os.geteuid() == 0:
        os.chown(tmp_path / f"{PREFIX}foreign", 65534, 65534)
    else:
        (tmp_path / f"{PREFIX}foreign").rmdir()
    planted = set(tmp_path.iterdir())
    folder = private_folder(tmp_path)
    assert folder not in planted
    assert private_folder(tmp_path) == folder
