import json

import numpy as np
import pandas as pd
import pytest

from egm_core.personae.drift import drift, drifted
from egm_core.personae.familiarity import Territory
from egm_core.personae.model import FAR
from egm_core.personae.persona import Persona
from egm_core.results.official import latest_assignment
from egm_core.results.personae import assign, assigned, load_persona_model
from egm_core.steps.clustering import cluster
from egm_core.steps.imports import remove_import
from egm_core.steps.ingest import ingest
from egm_core.steps.partners import keep_current, load_partner_page
from egm_core.steps.personae import session_personae
from egm_core.steps.personae_edits import merge_personae, name_persona
from egm_core.steps.personae_publishing import publish
from egm_core.steps.report import report_html
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.store import kinds
from tests.support import egm, egm_error, shared


def add(workspace, log):
    log.to_parquet(workspace.path.parent / "later.parquet")
    ingest(workspace, [workspace.path.parent / "later.parquet"])
    return sessionize(workspace)


@pytest.mark.parametrize(
    "settings", [{"algorithm": "gmm", "k": 5}, {"algorithm": "dbscan"}, {"algorithm": "cure", "k": 4}]
)
def test_the_stated_agreement_is_what_assignment_gives(sessionized, settings):
    cluster(sessionized, resamples=0, **settings)
    published, own = publish(sessionized), session_personae(sessionized).labels
    clusters = load_persona_model(published).assign(load_sessions(sessionized.get(kinds.SESSIONS)))
    familiar = clusters != FAR
    assert published.summary["agreement"] >= 0.97
    assert (clusters != own["cluster"])[familiar].mean() <= 1 - published.summary["agreement"] + 0.002
    assert (~familiar & own["playstyle"]).mean() <= 0.02
    assert json.loads((published.folder / "model.json").read_text())["territory"]["reaches"]


def test_newer_sessions_are_assigned_and_reach_the_partners(clustered, next_month):
    name_persona(clustered, 0, "Merged")
    merge_personae(clustered, 1, 0)
    publish(clustered)
    sessions = add(clustered, next_month)
    summary = egm(clustered, "personae", "assign")
    assert not summary["drift"]
    assert summary["new_sessions"] == (load_sessions(sessions)["start"] > "2025-02-01").sum() > 200
    counts = session_personae(clustered, sessions).labels["persona"].value_counts()
    cards = load_partner_page(clustered).cards().set_index("Persona")["Sessions"]
    assert cards["Merged"] == (counts["Merged"] + 5) // 10 * 10
    assert "Persona 1" not in counts
    assert len(clustered.results(kinds.CLUSTERING)) == 1
    assert keep_current(clustered) == latest_assignment(clustered) == clustered.results(kinds.ASSIGNMENT)[1]


def test_nights_in_any_order_give_each_session_the_persona_of_one_assignment(clustered, next_month):
    published = publish(clustered)
    part = next_month["timestamp"].rank(method="dense", pct=True) * 3 // 1.001
    for number in (0, 2, 1):
        sessions = add(clustered, next_month[part == number])
        pd.testing.assert_frame_equal(assigned(clustered, published, sessions), assign(published, sessions))
    assert latest_assignment(clustered).source(kinds.SESSIONS) == sessions


def test_play_unlike_any_persona_is_unfamiliar_and_flagged_as_drift(clustered, next_month):
    publish(clustered)
    changed = next_month["machine_id"].isin(next_month["machine_id"].unique()[:3])
    factor = np.where(changed, 200, 1)
    sessions = add(
        clustered, next_month.assign(**{n: (next_month[n] * factor).round(2) for n in ("amount", "win", "credit")})
    )
    labels, stakes = session_personae(clustered, sessions).labels, load_sessions(sessions)["mean_stake"]
    assert (labels["persona"][stakes > 100] == "Unfamiliar").mean() > 0.95
    assert not labels["playstyle"][labels["persona"] == "Unfamiliar"].any()
    assert egm(clustered, "personae", "assign")["drift"]
    assert "Recent play differs" in load_partner_page(clustered).notices[0]


def test_a_few_new_sessions_wait_for_more_before_partners_see_them(clustered, next_month):
    publish(clustered)
    before = report_html(load_partner_page(clustered))
    first = next_month["timestamp"] < next_month["timestamp"].min() + pd.Timedelta(hours=1)
    assert (
        0 < add(clustered, next_month[first]).summary["kept"] - clustered.get(kinds.PERSONAE).summary["sessions"] < 10
    )
    assert report_html(load_partner_page(clustered)).split("<h2>")[1:-1] == before.split("<h2>")[1:-1]
    assert "February" not in load_partner_page(clustered).scope
    assert load_partner_page(clustered).notices == ["The newest logs are not included yet."]
    night = ~first & (next_month["timestamp"] < next_month["timestamp"].min() + pd.Timedelta(days=1))
    high_roller = next_month[night].index[next_month["event"][night] == "bonus"][0]
    add(
        clustered,
        next_month[night].assign(
            **{n: next_month[n].mask(next_month.index == high_roller, 9e4) for n in ("amount", "win")}
        ),
    )
    assert "February" not in load_partner_page(clustered).scope
    remove_import(clustered, number=clustered.get(kinds.IMPORT))
    add(clustered, next_month[~first])
    assert "February" in load_partner_page(clustered).scope


@pytest.mark.parametrize(("change", "named"), [("none", None), ("stakes", "mean_stake"), ("share", "Persona 1")])
def test_drift_sees_a_shift_in_a_feature_or_a_share_despite_a_session_dated_years_ahead(change, named):
    random = np.random.default_rng(0)

    def weeks(first, count, stakes=1, share=0.2):
        days = random.uniform(7 * first, 7 * (first + count), 400 * count)
        return pd.DataFrame({"start": pd.Timestamp("2025-01-06", tz="UTC") + pd.to_timedelta(days, "D")}).assign(
            mean_stake=stakes * random.lognormal(size=len(days)), cluster=(random.random(len(days)) < share).astype(int)
        )

    last = weeks(24, 1, **{"none": {}, "stakes": {"stakes": 2}, "share": {"share": 0.1}}[change])
    now = pd.concat([weeks(0, 4), weeks(500, 1)[:1], weeks(4, 20), last, weeks(520, 1)[:1]], ignore_index=True)
    now["session_id"] = now.index
    found = drift(now, now[:1601], [Persona.unnamed(number, "") for number in (0, 1)], 0.005, "UTC")
    assert ([shift["name"] for shift in found["shifts"]], found["drift"]) == ([named] * bool(named), bool(named))
    assert found["new_sessions"] == 8401


def test_logs_that_lack_a_feature_get_a_message_and_partners_keep_their_page(clustered, next_month, tmp_path):
    publish(clustered)
    before = egm(clustered, "report", tmp_path / "before.html")
    sessions = add(clustered, next_month.drop(columns="game_id"))
    assert "different games (the log has no game column)" in egm_error(clustered, "personae", "assign")
    labelled = session_personae(clustered, sessions)
    assert labelled.labels["persona"].isna().all()
    assert "no game column" in labelled.note
    after = egm(clustered, "report", tmp_path / "after.html")
    assert after["sessions"] == before["sessions"] > 500
    assert "not included" in after["notices"][0]


def test_sessions_with_no_clustering_have_no_persona(sessionized):
    labelled = session_personae(sessionized, sessionized.latest(kinds.SESSIONS))
    assert labelled.labels["cluster"].isna().all()
    assert "cluster them" in labelled.note


def test_the_middle_of_a_ring_is_unfamiliar_though_it_is_the_rings_centre():
    random = np.random.default_rng(0)
    angles = random.uniform(0, 2 * np.pi, 4000)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.03, (4000, 2))
    territory = Territory.fit(ring[:2000], np.zeros(2000))
    assert territory.outside(ring[2000:]).mean() < 0.015
    assert territory.outside(np.array([[0, 0], [3, 0], [1, 0]])).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("unfamiliar", "sessions", "expected"),
    [(1, 1, False), (5, 200, False), (20, 200, True), (9_000, 1_000_000, False), (20_000, 1_000_000, True)],
)
def test_drift_needs_both_size_and_evidence(unfamiliar, sessions, expected):
    assert drifted(unfamiliar, sessions, 0.005) is expected


def test_the_roulette_log_gets_personae_and_a_report_without_its_players(workspace, tmp_path):
    bets = shared("roulette/bets.csv")
    fields = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
    egm(workspace, "ingest", bets, *(f"--map={field}" for field in fields))
    egm(workspace, "sessionize")
    cluster(workspace, algorithm="kmeans", k=4, resamples=0)
    egm(workspace, "personae", "accept")
    egm(workspace, "personae", "publish")
    egm(workspace, "report", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert "By hour" in html
    assert not any(text in html for text in ("By venue", "By machine", "By game", "Simulated", "money in", ">nan"))
    stakes = pd.read_csv(bets)["total_amt_bet"].abs().sum()
    by_persona = workspace.sql("SELECT persona, sum(wagered) AS staked FROM sessions GROUP BY ALL")
    assert by_persona["staked"].sum() == pytest.approx(stakes)
    assert by_persona["persona"].count() == 4
