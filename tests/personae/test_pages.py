"""Every view of both pages, on the workspaces that are most likely to break them."""

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from egm_core import access
from egm_core.steps.clustering import cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.personae_edits import accept_suggestions, name_persona
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import sessionize
from egm_core.ui import login
from tests.support import ROOT

VIEWS = {
    "personae": [
        "All personae",
        "Which matter",
        "One persona",
        "Course of play",
        "Statistics",
        "Where and when",
        "Newer sessions",
        "Comments",
        "History",
    ],
    "partners": ["Personae", "Side by side", "Where and when", "Returning players"],
}


@pytest.fixture
def texts(monkeypatch):
    """Open each view of a page in a role, and return all that it says."""

    def open_views(workspace, name, role=access.RESEARCHER):
        monkeypatch.setenv("EGM_WORKSPACE", str(workspace.path))
        monkeypatch.setattr(login, "visitor", lambda: access.Visitor("someone@example.org", role))
        said = []
        for view in VIEWS[name]:
            app = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(f"pages/{name}.py")
            app.query_params.update(view=view, persona="nonsense", run="999")
            app.run()
            assert not app.exception, view
            assert not app.error, view
            said += [str(element.proto) for element in app.main if not hasattr(element, "children")]
        return " ".join(said)

    return open_views


def test_an_empty_workspace_says_what_comes_next(workspace, texts):
    assert "nothing is clustered yet" in texts(workspace, "personae")
    assert "once you publish" in texts(workspace, "partners")
    assert "Nothing is published yet" in texts(workspace, "partners", access.PARTNER)


def test_partners_see_the_published_names_and_no_draft(clustered, texts):
    name_persona(clustered, 0, "Public")
    name_persona(clustered, 3, "Faults", playstyle=False)
    publish(clustered)
    name_persona(clustered, 0, "Secret")
    said = texts(clustered, "partners", access.PARTNER)
    assert "Public" in said
    assert not any(word in said for word in ("Secret", "Faults", "SIM-P", "luster", "edian"))


@pytest.mark.parametrize(("players", "expected"), [(1, "No persona has 10"), (12, "only one persona")])
def test_identical_single_bets_make_one_persona(workspace, tmp_path, texts, players, expected):
    log = pd.DataFrame({"player_id": range(1, players + 1), "timestamp": "2025-01-06 12:00:00", "amount": 1})
    log.to_csv(tmp_path / "log.csv", index=False)
    ingest(workspace, [tmp_path / "log.csv"], answers={"same:timestamp": "keep"})
    sessionize(workspace)
    cluster(workspace, resamples=0)
    assert accept_suggestions(workspace) is None
    publish(workspace)
    assert "no other sessions" in texts(workspace, "personae")
    assert expected in texts(workspace, "partners", access.PARTNER)


def test_many_tiny_clusters_among_outliers(sessionized, texts):
    run = cluster(
        sessionized, algorithm="dbscan", features=["bets", "mean_stake"], eps=0.08, min_samples=3, resamples=0
    )
    assert run.summary["clusters"] > 15
    name_persona(sessionized, -1, "Wild cards", playstyle=True)
    publish(sessionized)
    assert "The 15 largest" in texts(sessionized, "personae")
    said = texts(sessionized, "partners", access.PARTNER)
    assert "Wild cards" in said
    assert "Too few sessions or people to show" in said
