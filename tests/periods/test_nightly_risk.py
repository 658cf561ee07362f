"""Markers and scores, night after night."""

import numpy as np
import pandas as pd

import egm_core as egm
from egm_core.results.risk import read_frame
from egm_core.risk import scoring
from egm_core.steps import arrivals, risk_scoring
from egm_core.steps.risk_markers import compute_markers
from egm_core.steps.risk_training import train_risk_model
from egm_core.store import kinds


def test_months_are_scored_again_only_from_a_change_and_old_nights_give_way(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 0)
    made = egm.simulate(tmp_path / "all.parquet", machines=4, days=150, carded=1, shares={"Less-engaged Players": 1})
    log = pd.read_parquet(made.logs[0])
    day = log["timestamp"].dt.strftime("%m-%d")

    def night(name, rows):
        log[rows].to_parquet(file := tmp_path / f"{name}.parquet")
        assert not egm.update(workspace, file).problems

    night("start", (day < "05-31") & (day != "05-10"))
    by_hand, cards = compute_markers(workspace), log["player_id"].value_counts().index[:150]
    screens = pd.DataFrame({"player_id": cards, "pgsi": np.arange(len(cards)) % 2 * 10})
    screens.to_csv(tmp_path / "screens.csv", index=False)
    train_risk_model(workspace, screens=tmp_path / "screens.csv", sampling="random", model="logistic", min_sessions=1)
    scored, cohort_at = [], scoring.cohort_at
    monkeypatch.setattr(scoring, "cohort_at", lambda *given: scored.append(given[1].month) or cohort_at(*given))
    for date, months in [("05-31", [4]), ("06-01", [5]), ("06-02", None), ("06-03", []), ("05-10", [5])]:
        scored.clear()
        night(date, day == date)
        assert months in (None, scored)

    nightly = workspace.results(kinds.RISK_SCORES)
    assert [one.summary["date"][5:7] for one in nightly] == ["05", "06", "06"]
    assert len(workspace.results(kinds.RISK_MARKERS)) == 4
    assert len(workspace.results(kinds.CARD_PLAY)) == 1
    assert by_hand in workspace.results()
    monkeypatch.setattr(risk_scoring, "first_change", lambda *_: None)
    afresh = risk_scoring.score_players(workspace)
    for table in ("months", "scores"):
        pd.testing.assert_frame_equal(read_frame(nightly[-1], table), read_frame(afresh, table))
