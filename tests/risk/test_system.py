"""From play and screens to scores: on the real roulette data, and on simulated players."""

import numpy as np
import pandas as pd
import pytest

from egm_core.results.risk import current_links, load_report, read_frame, scorer_of
from egm_core.risk.measures import auc
from egm_core.risk.play import prepare
from egm_core.risk.scoring import history, months_flagged
from egm_core.simulation import screened
from egm_core.steps.risk_markers import load_markers
from egm_core.steps.risk_scoring import find_player, load_months, load_scores
from egm_core.store import kinds
from tests.risk.building import written
from tests.support import egm, egm_error, shared

ROULETTE = ("player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus")


def test_real_bets_and_real_screens(workspace, tmp_path):
    screens = shared("roulette/screens.csv")
    egm(workspace, "ingest", shared("roulette/bets.csv"), *(f"--map={pair}" for pair in ROULETTE))
    egm(workspace, "sessionize")
    egm(workspace, "risk", "markers")
    markers = load_markers(workspace.latest(kinds.RISK_MARKERS))
    assert (len(markers), markers["wagered"].sum(), markers["net_loss"].sum()) == pytest.approx(
        (1_295, 6_011.30, 303.60)
    )
    assert "--min-sessions 1" in egm_error(workspace, "risk", "train", "--screens", screens)

    answer = egm(workspace, "risk", "train", "--screens", screens, "--min-sessions", 1)
    assert answer["pgsi_bands"] == {"0": 620, "1-2": 382, "3-7": 342, "8+": 157}
    assert answer["counts"]["training"] + answer["counts"]["holdout"] == 1_294
    assert 0.5 < answer["holdout"]["auc"] < 0.7  # much more would be a leak
    assert "its age is unknown" in answer["specifications"][8]["finding"]
    assert markers["top_stake_play"].isna().all()  # the log has no machines
    assert egm(workspace, "risk", "score")["players"] == 1_295

    shuffled = pd.read_csv(screens)
    shuffled["ppt_id"] = np.random.default_rng(0).permutation(shuffled["ppt_id"])
    options = ("--screens", written(shuffled, tmp_path / "shuffled.csv"), "--min-sessions", 1, "--cutoff", 3)
    assert egm(workspace, "risk", "train", *options)["holdout"]["auc"] == pytest.approx(0.5, abs=0.07)


def test_without_screens_there_is_no_model(workspace):
    assert "markers, and no risk model" in egm_error(workspace, "risk", "train")
    assert "no risk model yet" in egm_error(workspace, "risk", "score")
    assert "no carded play" in egm_error(workspace, "risk", "markers")


def test_the_simulators_hidden_trait_tops_out_at_the_published_range():
    truth = screened.population(20_000, 3, 0).truth
    assert auc(truth["pgsi"] >= 8, truth["involvement"]).value == pytest.approx(0.82, abs=0.015)


def test_simulated_risk_shows_only_noisily(risk_template):
    report = load_report(risk_template)
    assert report.origins == {"simulated"}
    assert 0.63 < report.evaluation.training.auc.value < 0.82
    assert report.evaluation.beats_chance
    screens, *fates = report.facts["counts"].values()
    assert screens == sum(fates)


def test_months_end_at_the_current_scores_and_use_no_later_play(modelled):
    scores = modelled.latest(kinds.RISK_SCORES)
    months = load_months(scores).set_index(["date", "player_id"])["score"]
    dates = months.index.levels[0]
    assert (
        months[dates[-1]].dropna().to_dict() == load_scores(scores).set_index("player_id")["score"].dropna().to_dict()
    )
    egm(modelled, "risk", "score", "--date", dates[-4].date())
    then = load_scores(modelled.latest(kinds.RISK_SCORES)).set_index("player_id")["score"]
    assert months[dates[-4]].dropna().to_dict() == pytest.approx(then.dropna().to_dict())


def test_a_score_holds_through_a_break_and_ends_when_play_stops(risk_template):
    model = risk_template.get(kinds.RISK_MODEL)
    scorer = scorer_of(model, load_report(risk_template))
    ratings = read_frame(risk_template.latest(kinds.RISK_RATINGS), "ratings")
    player = ratings["player_id"].value_counts().index[0]
    stops = ratings[(ratings["player_id"] == player) & (ratings["end"] < "2025-09-01")]
    months = history(prepare(stops), scorer, pd.Timestamp("2025-12-15", tz="UTC")).set_index("date")
    assert months.loc["2025-08-31":"2025-10-31", "score"].nunique(dropna=False) == 1
    assert months["status"].iloc[-1] == "Stopped playing"


def test_a_lasting_change_moves_scores_far_more_than_a_break(risk_template):
    trial = load_report(risk_template).scoring["response"]
    assert min(trial["followed_down"], trial["followed_up"]) > 0.5 > 0.2 > trial["moved_by_break"]


def test_a_lower_confidence_level_flags_more_and_is_remembered(modelled):
    before = modelled.latest(kinds.RISK_SCORES).summary["flagged"]
    assert egm(modelled, "risk", "score", "--confidence", 0.15)["flagged"] > before
    assert load_report(modelled).evaluation.confidence == 0.15


def test_a_model_of_simulated_players_scores_no_real_ones(modelled, tmp_path):
    real = pd.DataFrame({"player_id": ["A"], "start": ["2025-01-01 12:00"], "loss": [5]})
    egm(modelled, "risk", "ratings", written(real, tmp_path / "real.csv"), "--replace")
    assert "must not score real ones" in egm_error(modelled, "risk", "score")
    assert not egm(modelled, "risk", "markers")["simulated"]


def test_only_whole_months_count_as_flagged():
    dates = pd.to_datetime(["2025-01-31", "2025-02-28", "2025-03-02"], utc=True)
    flags = {"always": "FFF", "new": "NNF", "ended": "FFN", "again": "NFF"}
    months = pd.DataFrame(
        {"player_id": player, "date": date, "status": "Flagged" if flag == "F" else "Not flagged"}
        for player, row in flags.items()
        for date, flag in zip(dates, row, strict=True)
    )
    assert months_flagged(months).to_dict() == {"always": 2, "new": 0, "ended": 0, "again": 1}
    assert months_flagged(months[months["date"] < dates[2]]).to_dict() == {
        "always": 2,
        "new": 0,
        "ended": 2,
        "again": 1,
    }


def test_the_list_says_when_and_at_what_level_and_an_old_card_finds_its_player(risk_template):
    scores = risk_template.latest(kinds.RISK_SCORES)
    players, link = load_scores(scores), current_links(risk_template).iloc[0]
    made = players[["as_of", "confidence_level", "simulated"]].drop_duplicates().to_numpy().tolist()
    assert made == [[scores.summary["date"], 0.2, True]]
    for card in (link["card"], link["player"], link["card"].lower()):
        assert find_player(risk_template, players, card)["player_id"].tolist() == [link["player"]]
    assert find_player(risk_template, players, "nobody").empty


def test_every_kind_of_result_describes_itself(risk_template):
    described = {result.kind: repr(result) for result in risk_template.results()}
    assert len(described) == 6
    assert "on a holdout of" in described["risk_model"]
    assert "20% of the flagged should screen positive. Simulated data" in described["risk_scores"]


def test_carded_transactions_give_every_marker_and_the_ratings_totals(workspace, tmp_path):
    size = ("--players", 400, "--months", 7)
    files = egm(workspace, "risk", "simulate", tmp_path, *size, "--transactions")
    egm(workspace, "risk", "ratings", egm(workspace, "risk", "simulate", tmp_path, *size)["ratings"])
    egm(workspace, "risk", "links", files["links"])
    egm(workspace, "ingest", files["log"])
    egm(workspace, "sessionize")
    egm(workspace, "cluster", "--algorithm", "kmeans", "--k", 3, "--resamples", 0)
    assert egm(workspace, "risk", "markers")["unavailable"] == {}
    egm(workspace, "risk", "markers", "--source", "ratings")
    carded, rated = (load_markers(result) for result in workspace.results(kinds.RISK_MARKERS))
    assert carded.loc[rated.index, "net_loss"].to_dict() == pytest.approx(rated["net_loss"].to_dict())
    assert carded.filter(like="persona:").dropna().sum(axis=1).round(9).eq(1).all()

    options = ("--screens", files["screens"], "--source", "sessions", "--min-sessions", 3, "--cutoff", 3)
    assert "persona:Persona 0" in egm(workspace, "risk", "train", *options, "--model", "boosting")["used"]
    egm(workspace, "risk", "score")
    egm(workspace, "cluster", "--algorithm", "kmeans", "--k", 2, "--resamples", 0)
    egm(workspace, "risk", "score")
    before, after = (load_scores(result) for result in workspace.results(kinds.RISK_SCORES))
    pd.testing.assert_frame_equal(before, after)
