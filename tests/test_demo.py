"""The demo's build, stopped and carried on."""

from collections import Counter
from contextlib import nullcontext
from shutil import copytree

import pytest

from egm_core.errors import UserError
from egm_core.results.persona_draft import load_draft, runs
from egm_core.steps import demo as step
from egm_core.steps import demo_floor, risk_demo
from egm_core.steps.clustering import cluster
from egm_core.steps.personae_edits import name_persona
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


class Stopped(Exception):
    pass


def test_a_build_that_is_stopped_after_every_commit_doubles_nothing_and_keeps_the_users_work(
    workspace, monkeypatch, tmp_path
):
    commit_all, stops = Workspace.commit_all, []
    # Once, for all the restarts.
    screened = risk_demo.simulate_screened(tmp_path / "screened", suffix=".parquet")
    (floor := tmp_path / "floor").mkdir()
    with demo_floor.simulating(floor):
        pass

    def commit_and_stop(self, drafts):
        commit_all(self, drafts)
        raise Stopped(drafts[-1].kind)

    def build_until(done):
        with monkeypatch.context() as patch:
            patch.setattr(Workspace, "commit_all", commit_and_stop)
            while not done() and len(stops) < 30:
                try:
                    step.build_demo(workspace)
                except Stopped as stop:
                    stops.append(stop.args[0])

    monkeypatch.setattr(risk_demo, "simulate_screened", lambda *given, **named: screened)
    monkeypatch.setattr(demo_floor, "simulating", lambda to: nullcontext(copytree(floor, to, dirs_exist_ok=True)))
    monkeypatch.setattr(demo_floor, "rehearse", lambda *given: None)
    build_until(lambda: step.is_open(workspace))
    pages = ("home", "sessions", "explore", "personae", "partners", "classifiers", "risk")
    assert [page for page in pages if not step.is_filled(workspace, page)] == ["classifiers", "risk"]

    published = load_draft(workspace)
    name_persona(workspace, published.personae[0].id, "Mine")
    own = cluster(workspace, algorithm="kmeans", k=3, resamples=0)
    build_until(lambda: step.is_built(workspace))

    assert all(step.is_filled(workspace, page) for page in pages)
    made = Counter(result.kind for result in workspace.results())
    assert made == dict.fromkeys(made, 1) | {kinds.CLUSTERING: 3}
    assert {part.kind for part in step.PARTS} <= {*stops} <= {*made}
    assert runs(workspace)[-1] == own
    assert load_draft(workspace, published.run).personae[0].name == "Mine"
    assert workspace.get(kinds.CLASSIFIERS).source(kinds.CLUSTERING) == published.run


def test_a_fault_of_the_second_process_is_put_into_words(tmp_path):
    with pytest.raises(UserError, match="folder"), demo_floor.simulating(tmp_path / "missing"):
        pass


def test_a_rehearsal_gets_as_far_as_a_session(tmp_path):
    demo_floor.rehearse(tmp_path)
    assert Workspace(tmp_path / "rehearsal").get(kinds.SESSIONS).summary["kept"] == 1
