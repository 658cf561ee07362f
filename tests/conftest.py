import gc
import os
import shutil
import sys
from contextlib import chdir
from functools import cache

import pytest
import streamlit
from hypothesis import HealthCheck, settings
from streamlit.components.v2 import manifest_scanner

from egm_core.steps.demo import build_demo
from egm_core.store.workspace import Workspace
from tests.sharing import built_once, copy_of
from tests.support import ROOT, SAMPLE_LOG, egm

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

# Streamlit reads its config once, from the folder of that moment, and some tests change folder.
with chdir(ROOT):
    streamlit.get_option("server.address")

# A server searches every installed package for components once. AppTest would do it for each visit.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)


MEMORY_DISK, ROOM = "/dev/shm", 4_000_000_000


def pytest_configure():
    """Keep the tests' files in memory where there is room. On a disk, a small step spends half its time flushing."""
    usable = os.access(MEMORY_DISK, os.W_OK) and not os.statvfs(MEMORY_DISK).f_flag & os.ST_NOEXEC
    if usable and shutil.disk_usage(MEMORY_DISK).free > ROOM:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_DISK)


def pytest_collection_finish():
    """The libraries are never garbage, so the collector need not search them."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session, exitstatus):
    """Give the memory back, unless there is a failure to look into."""
    if exitstatus == pytest.ExitCode.OK and not session.config.option.basetemp:
        shutil.rmtree(session.config._tmp_path_factory.getbasetemp(), ignore_errors=True)


@pytest.fixture(autouse=True)
def _away_from_real_work(tmp_path, monkeypatch):
    monkeypatch.setenv("EGM_WORKSPACE", str(tmp_path / "default-workspace"))


@pytest.fixture(autouse=True)
def _main_module_restored(monkeypatch):
    """AppTest leaves its script as __main__, which every process spawned later would run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@built_once
def sample_template(tmp_path_factory):
    """The sample log, ingested and sessionized once. Copy it; do not write to it."""
    template = Workspace(tmp_path_factory.mktemp("sample") / "workspace")
    egm(template, "ingest", SAMPLE_LOG)
    egm(template, "sessionize")
    return template


@pytest.fixture
def sessionized(sample_template, tmp_path):
    """A workspace of this test's own that holds the sample log's sessions."""
    return copy_of(sample_template, tmp_path / "sessionized")


@built_once
def demo_template(tmp_path_factory):
    """The demo, built once for all test processes. Copy it; do not write to it."""
    template = Workspace(tmp_path_factory.mktemp("demo") / "demo")
    build_demo(template)
    return template


@pytest.fixture
def demo(demo_template, tmp_path):
    """A workspace of this test's own with every stage done."""
    return copy_of(demo_template, tmp_path / "filled")
