"""Every view of every page runs on every kind of workspace."""

import time

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

from egm_core.cli.main import main
from egm_core.jobs import job as jobs
from egm_core.steps.clustering import cluster
from egm_core.ui.sitemap import PAGES, script
from tests.support import ROOT, egm, shared

ROULETTE = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
REAL_LOGS = {
    "roulette/bets.csv": ROULETTE,
    "bustabit/bets.csv": ["player_id=Username", "timestamp=PlayDate", "amount=Bet", "net=Profit", "game_id="],
    "sas/events.jsonl": [],
}


def mapped(pairs):
    return [word for pair in pairs for word in ("--map", pair)]


def open_every_view(workspace, monkeypatch):
    monkeypatch.setenv("EGM_WORKSPACE", str(workspace.path))
    # One visit for all, so that no page takes up what another has left.
    app, opened = AppTest.from_file(ROOT / "app.py", default_timeout=300).run(), 0
    for name in PAGES:
        app.switch_page(script(name)).run()
        views = next((group.options for group in app.segmented_control if group.label == "View"), [None])
        for view in views:
            if view != views[0]:
                app.segmented_control[0].set_value(view).run()
            assert not app.exception, (name, view)
            assert app.title[0].value.endswith("?"), (name, view)
            opened += 1
    return opened


def test_an_empty_workspace(workspace, monkeypatch):
    assert open_every_view(workspace, monkeypatch) >= len(PAGES)
    assert not workspace.results()


def test_a_failure_goes_when_it_is_dismissed_or_a_newer_result_comes(sessionized, monkeypatch):
    monkeypatch.setenv("EGM_WORKSPACE", str(sessionized.path))

    def opened():
        return AppTest.from_file(ROOT / "app.py", default_timeout=300).switch_page(script("cluster")).run()

    for clear in (lambda app: app.button[0].click().run(), lambda app: cluster(sessionized, k=2, resamples=0)):
        job = jobs.start(sessionized, "clustering", "Clustering", cluster, {"k": 0})
        while jobs.read(job.folder).status == "running":
            time.sleep(0.1)
        app = opened()
        assert "Clustering failed" in app.error[0].value
        clear(app)
        assert not opened().error


def test_the_demo(demo, monkeypatch):
    assert open_every_view(demo, monkeypatch) > 3 * len(PAGES)


def test_results_whose_log_was_removed(demo, monkeypatch):
    egm(demo, "imports", "remove", 1)
    assert open_every_view(demo, monkeypatch) > 2 * len(PAGES)


@pytest.mark.parametrize("name", REAL_LOGS)
def test_a_real_log_taken_as_far_as_it_goes(workspace, monkeypatch, name):
    egm(workspace, "ingest", shared(name), *mapped(REAL_LOGS[name]))
    egm(workspace, "sessionize", "--no-mostly-idle", "--no-unfinished")
    for words in ("cluster", "personae accept", "personae publish", "prototypes", "train", "risk markers"):
        # A stage may refuse so little data, with a message; an exception fails the test.
        CliRunner().invoke(main, ["--workspace", str(workspace.path), *words.split()], catch_exceptions=False)
    assert open_every_view(workspace, monkeypatch) > len(PAGES)


def test_egm_run_on_real_roulette_bets(workspace):
    found = egm(workspace, "run", shared("roulette/bets.csv"), *mapped(ROULETTE))
    assert [found[key] for key in ("rows_accepted", "players", "wagered", "won")] == [11_688, 1_295, 6_011.30, 5_707.70]
    assert found["clusters"] > 1
    assert len(found["results"]) == 16
    assert all(row["macro_f1_in_play"] is None for row in found["results"] if row["transactions"] == 80)
