"""Every view of every page runs on every kind of workspace."""

import time
from dataclasses import dataclass, field

import pytest
from streamlit.testing.v1 import AppTest

from egm_core.jobs import job as jobs
from egm_core.steps.clustering import cluster
from egm_core.store import kinds
from egm_core.ui.sitemap import PAGES, script
from tests.support import ROOT, egm, egm_error, shared

ROULETTE = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
BUSTABIT = ["player_id=Username", "timestamp=PlayDate", "amount=Bet", "net=Profit", "game_id="]


@dataclass
class RealLog:
    mapping: list[str]
    plays: int
    sessions: int
    players: int
    refusals: dict[str, str] = field(default_factory=dict)  # the cause that a stage names; every other one succeeds
    untrainable: str = ""  # why training ends with no classifier


REAL_LOGS = {
    "roulette/bets.csv": RealLog(ROULETTE, 11_688, 1_308, 1_295),
    "bustabit/bets.csv": RealLog(BUSTABIT, 50_000, 48_998, 4_149),
    "sas/events.jsonl": RealLog(
        [], 405, 1, 0,
        refusals={"prototypes": "1 session cannot give 6 prototypes", "risk markers": "no carded play"},
        untrainable="All sessions have the same persona",
    ),
}  # fmt: skip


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
    log = REAL_LOGS[name]
    assert egm(workspace, "ingest", shared(name), *mapped(log.mapping))["plays"] == log.plays
    assert egm(workspace, "sessionize", "--no-mostly-idle", "--no-unfinished")["kept"] == log.sessions
    done = {}
    for stage in ("cluster", "personae accept", "personae publish", "prototypes", "train", "risk markers"):
        if stage in log.refusals:
            before = workspace.results()
            assert log.refusals[stage] in egm_error(workspace, *stage.split())
            assert workspace.results() == before
        else:
            done[stage] = egm(workspace, *stage.split())

    assert done["cluster"]["sessions"] == log.sessions
    assert (done["cluster"]["clusters"] > 1) == (log.sessions > 1)
    assert sum(persona["playstyle"] for persona in done["personae publish"]["personae"]) == done["cluster"]["clusters"]
    assert len(workspace.results(kinds.PROTOTYPES)) == ("prototypes" in done)
    assert done.get("risk markers", {"players": 0})["players"] == log.players
    assert len(done["train"]["results"]) == 16
    baseline = {row["transactions"]: row["macro_f1"] for row in done["train"]["baseline"]}
    for row in done["train"]["results"]:
        if log.untrainable:
            assert row["macro_f1"] is None and log.untrainable in row["reason"]
        else:
            assert row["macro_f1"] > baseline[row["transactions"]] + 0.1
    assert open_every_view(workspace, monkeypatch) > 2 * len(PAGES)


def test_egm_run_on_real_roulette_bets(workspace):
    found = egm(workspace, "run", shared("roulette/bets.csv"), *mapped(ROULETTE))
    assert [found[key] for key in ("rows_accepted", "players", "wagered", "won")] == [11_688, 1_295, 6_011.30, 5_707.70]
    assert found["clusters"] > 1
    assert len(found["results"]) == 16
    assert all(row["macro_f1_in_play"] is None for row in found["results"] if row["transactions"] == 80)
