"""Risk flags on the week's list of whom to approach."""

import pandas as pd

import egm_core as api
from egm_core.store import kinds
from tests.outreach.test_alerts import load, visit


def test_flagged_players_are_listed_while_they_play_and_the_scores_are_fresh(modelled, tmp_path):
    scores = modelled.get(kinds.RISK_SCORES)
    flagged = api.load_scores(scores).query("status == 'Flagged'").set_index("player_id")
    player = flagged.index[0]

    def listed_after(days):
        start = pd.Timestamp(scores.summary["date"]) + pd.Timedelta(days=days, hours=12, seconds=7)
        load(modelled, tmp_path, visit("1a", player, start, 30 + days), name=f"{days}.csv")
        return api.whom_to_approach(modelled).table.set_index("player_id")

    listed = listed_after(0)
    assert player in listed.index and len(listed) > 1 and set(listed.index) <= set(flagged.index)
    assert listed.loc[player, "reasons"] == f"Flagged by the risk model. {flagged.loc[player, 'reasons']}."
    assert list(listed["new"] != "") == list(flagged.loc[listed.index, "months_flagged"] == 0)
    assert listed_after(30)["venue"].to_dict() == {player: "V1"}  # only the log knows that they still play
    assert listed_after(40).empty
