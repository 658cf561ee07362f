"""Fixtures that are built once a run, however many processes the tests are spread over."""

import inspect
import os
import pickle
import shutil

import pytest
from filelock import FileLock

from egm_core.store.workspace import Workspace


def built_once(build):
    """Use in place of `pytest.fixture`. The first process to need it builds it, and the others read what it returned.

    So it must return something that pickles, such as a workspace, a result, a path or a frame, and no test may
    change that: give each its own with `copy_of`.
    """
    wanted = list(inspect.signature(build).parameters)

    def fixture(request, tmp_path_factory):
        own = tmp_path_factory.getbasetemp()
        kept = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"{build.__module__}.{build.__name__}"
        with FileLock(f"{kept}.lock"):
            if not kept.exists():
                kept.write_bytes(pickle.dumps(build(*map(request.getfixturevalue, wanted))))
        return pickle.loads(kept.read_bytes())

    fixture.__doc__ = build.__doc__
    return pytest.fixture(fixture, scope="session", name=build.__name__)


def copy_of(template, folder):
    """A workspace in that new folder, which holds what the template does."""
    return Workspace(shutil.copytree(template.path, folder))
