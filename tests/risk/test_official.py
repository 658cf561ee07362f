"""Risk work follows what is published, says when its play was taken back, and keeps a stored model's answers."""

import duckdb
import pandas as pd
import pytest

from egm_core.errors import UserError
from egm_core.results.risk import is_behind
from egm_core.steps.nightly import update
from egm_core.steps.risk_markers import compute_markers, load_markers
from egm_core.steps.risk_scoring import load_scores, score_players
from egm_core.steps.risk_training import train_risk_model
from egm_core.store import format2_risk, kinds
from egm_core.store.workspace import Workspace
from tests.risk.building import written
from tests.sharing import built_once, copy_of
from tests.support import SAMPLE_LOG, egm


@built_once
def template(tmp_path_factory):
    """The sample log in two imports, with published personae and a model."""
    folder = tmp_path_factory.mktemp("official")
    workspace, log = Workspace(folder / "workspace"), pd.read_csv(SAMPLE_LOG, dtype="str")
    late = log["timestamp"] > "2025-01-18"
    for name, part in {"early": log[~late], "late": log[late]}.items():
        egm(workspace, "ingest", written(part, folder / f"{name}.csv"))
    for command in (
        "sessionize",
        "cluster --algorithm kmeans --k 2 --resamples 0",
        "personae name 0 Regulars",
        "personae publish",
    ):
        egm(workspace, *command.split())
    players = log["player_id"].dropna().unique()
    screens = pd.DataFrame({"player_id": players, "label": [number % 2 for number in range(len(players))]})
    model = train_risk_model(workspace, screens=written(screens, folder / "screens.csv"), min_sessions=1)
    score_players(workspace, model=model)
    return workspace


@pytest.fixture
def published(template, tmp_path):
    return copy_of(template, tmp_path / "published")


def test_a_trial_changes_no_marker_and_no_score(published):
    markers, scores = compute_markers(published), published.latest(kinds.RISK_SCORES)
    assert "persona:Regulars" in load_markers(markers)
    egm(published, "sessionize", "--idle-seconds", 30)
    egm(published, "cluster", "--algorithm", "kmeans", "--k", 3, "--resamples", 0)
    pd.testing.assert_frame_equal(load_markers(compute_markers(published)), load_markers(markers))
    assert not is_behind(published, markers)

    egm(published, "personae", "publish")
    assert is_behind(published, markers)
    assert "persona:Regulars" not in load_markers(compute_markers(published))
    pd.testing.assert_frame_equal(load_scores(score_players(published)), load_scores(scores))
    egm(published, "imports", "remove", egm(published, "imports", "list")["imports"][-1]["id"])
    egm(published, "sessionize")
    with pytest.raises(UserError, match=r"other thresholds .* Train it again"):
        score_players(published)


def test_the_nightly_job_scores_new_play_once(published, tmp_path):
    log = pd.read_csv(SAMPLE_LOG, parse_dates=["timestamp"]).dropna(subset="player_id").tail(300)
    later = log.assign(timestamp=log["timestamp"] + pd.Timedelta(days=1), machine_id=log["machine_id"] + "b")
    file, before = written(later, tmp_path / "next.csv"), published.latest(kinds.RISK_SCORES)
    night = update(published, file, answers={"overlap": "add"})
    scores = published.get(kinds.RISK_SCORES, night.scores)
    assert night.problems == []
    assert scores.summary["date"] > before.summary["date"]
    assert scores.params == before.params | {"nightly": True}
    assert update(published, file).scores is None


def test_what_rests_on_a_removed_import_says_so(published, tmp_path):
    egm(published, "imports", "remove", egm(published, "imports", "list")["imports"][-1]["id"])
    egm(published, "sessionize")
    assert egm(published, "risk", "markers")["notes"] == []
    assert "learnt from late.csv, which has been removed" in " ".join(egm(published, "risk", "score")["warnings"])
    egm(published, "risk", "card", tmp_path / "card.html")
    assert "late.csv, which has been removed" in (tmp_path / "card.html").read_text(encoding="utf-8")


def test_the_upgrade_tells_mixed_ratings_and_a_scored_table_by_their_players(tmp_path):
    stored = {
        "risk_ratings": ("ratings", pd.DataFrame({"player_id": ["SIM-P1", "A"]})),
        "risk_scores": ("scores", pd.DataFrame({"score": [0.1]}, pd.Index(["SIM-P1"], name="player_id"))),
    }
    connection = duckdb.connect()
    connection.execute("CREATE TABLE results (id INT, kind TEXT, summary TEXT, folder TEXT, brings TEXT[])")
    for number, (kind, (name, frame)) in enumerate(stored.items()):
        frame.to_parquet(tmp_path / f"{name}.parquet")
        connection.execute("INSERT INTO results VALUES (?, ?, ?, '.', [])", [number, kind, '{"currency": "€"}'])
    format2_risk.migrate(connection, tmp_path)
    (summary, ratings), (_, scores) = connection.execute("SELECT summary, brings FROM results ORDER BY id").fetchall()
    assert (summary, ratings, scores) == ('{"currency": "EUR"}', ["real", "simulated"], ["simulated"])
