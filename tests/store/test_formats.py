"""Every released format opens whole, and work goes on in it."""

import shutil

import pandas as pd
import pytest

from egm_core.steps.personae_feedback import feedback
from egm_core.store.migrations import MIGRATIONS
from egm_core.store.workspace import Workspace
from tests.store.make_fixture import FORMATS, answers
from tests.support import egm
from tests.test_pages import open_every_view


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_stored_workspace_gives_the_same_answers(version, tmp_path, monkeypatch):
    shutil.unpack_archive(FORMATS / f"{version}.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    workspace = Workspace("workspace")
    for file, found in answers(workspace):
        stored = pd.read_parquet(file)
        pd.testing.assert_frame_equal(found[stored.columns], stored, check_dtype=False, rtol=1e-4, obj=file)
    assert [entry.payload["comment"] for entry in feedback(workspace)] == ["Seen mostly on Fridays"]
    assert open_every_view(workspace, monkeypatch) > 30

    before = egm(workspace, "imports", "list")
    after = egm(workspace, "ingest", "later.csv")
    assert after["transactions"] == before["transactions"] + after["rows_accepted"]
    assert after["machines"] == before["machines"]  # ids still hash to the same numbers
    assert egm(workspace, "sessionize")["rows"] == after["transactions"]
