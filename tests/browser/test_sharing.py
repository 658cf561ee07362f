"""Many people and programs on one workspace at once, and a server that dies."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from egm_core.jobs import job as jobs
from egm_core.results.persona_draft import load_draft
from egm_core.steps.clustering import cluster
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.browser import wire
from tests.browser.driving import dashboard, visit
from tests.store.test_crashes import fingerprint, kill_worker
from tests.store.test_jobs import wait
from tests.support import EGM, egm

pytestmark = pytest.mark.usefixtures("no_charts")

READ = ["partners", "explore", "sessions", "quality", "personae", "cluster", "classifiers", "risk", "prototypes", ""]


def test_ten_readers_an_editor_a_worker_an_import_and_a_backup_at_once(served, tab, demo, tmp_path):
    new = simulate(tmp_path / "new.csv", machines=200, days=3, seed=5)
    run = demo.latest(kinds.CLUSTERING).id
    with served(demo) as url, ThreadPoolExecutor(len(READ)) as readers:
        editor = tab
        visit(editor, f"{url}/personae?run={run}")
        editor.get_by_test_id("stButton").get_by_role("button", name="Open").first.click()

        job = jobs.start(demo, "cluster", "Clustering", cluster, {"seed": 1})
        shells = [
            subprocess.Popen([*EGM, "--workspace", demo.path, *words])
            for words in (["ingest", *new.logs], ["backup", tmp_path / "copy"])
        ]
        for turn in range(2):
            reading = readers.map(wire.read, [f"{url}/{name}" for name in READ])
            editor.get_by_role("textbox", name="Name", exact=True).fill(f"Edit {turn}")
            editor.get_by_role("button", name="Save", exact=True).click()
            expect(editor.get_by_text(f"“Edit {turn}”").first).to_be_visible()
            for name, sent in zip(READ, reading, strict=True):
                assert (sent.page, len(sent.titles), sent.errors) == (name, 1, [])
        assert [shell.wait() for shell in shells] == [0, 0]
        assert wait(job).status == "done"

    assert "Edit 1" in [persona.name for persona in load_draft(demo, run).personae]
    assert len(egm(demo, "imports", "list")["imports"]) == 2
    assert len(demo.results(kinds.CLUSTERING)) == 3
    assert egm(Workspace(tmp_path / "copy"), "export", "sessions", tmp_path / "sessions.csv")["rows"] > 3000


def test_after_server_and_worker_are_killed_the_job_shows_as_interrupted(served, own_port, tab, demo):
    before = fingerprint(demo.path)
    with dashboard(demo.path, port=own_port) as url:
        visit(tab, f"{url}/cluster")
        tab.get_by_role("button", name="Find clusters").click()
        tab.get_by_role("button", name="Cancel", exact=True).wait_for()
        kill_worker(jobs.history(demo)[0])
    with served(demo) as url:  # by another server, since leaving the block above killed that one
        visit(tab, f"{url}/cluster")
        expect(tab.get_by_text("was interrupted")).to_be_visible()
        expect(tab.get_by_role("button", name="Find clusters")).to_be_enabled()
    assert fingerprint(demo.path) == before
