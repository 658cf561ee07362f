import numpy as np
import pandas as pd
import pytest

from egm_core.personae.overview import REST
from egm_core.sessions.players import COLUMNS, pool
from egm_core.steps.checks import check_run
from egm_core.steps.clustering import cluster, load_model, split_cluster
from egm_core.steps.ingest import ingest
from egm_core.steps.partners import load_partner_page
from egm_core.steps.report import report_html
from egm_core.steps.risk_markers import compute_markers
from egm_core.steps.sessions import sessionize
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sharing import built_once, copy_of
from tests.support import egm, egm_error

QUICK, SLOW = {"gap": 3, "stake": 5}, {"gap": 20, "stake": 1}


def play(player, days, gap, stake, bets=12, month=1):
    """A visit on each day, on a machine of the player's own."""
    rng = np.random.default_rng(list(str(player).encode()))
    for day in days:
        seconds = np.r_[0, np.cumsum(rng.uniform(0.9, 1.1, bets + 1) * gap)]
        times = pd.Timestamp(2025, month, day, 12) + pd.to_timedelta(seconds.round(2), "s")
        rows = {"timestamp": times, "event": ["cash_in", *["bet"] * bets, "cash_out"], "machine_id": f"m-{player}"}
        yield pd.DataFrame(rows | {"amount": [stake * (bets + 1), *[stake] * (bets + 1)], "player_id": player})


def add(workspace, name, *players):
    pd.concat(visit for player in players for visit in player).to_csv(file := workspace.path.parent / name, index=False)
    ingest(workspace, [file])
    sessionize(workspace)


def lodger(visit):
    return visit.assign(player_id=visit["player_id"].mask(visit.index == 5, "lodger"))


@built_once
def template(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("people") / "workspace")
    add(
        workspace, "january.csv",
        *(play(f"quick{n}", [1, 4, 17, 20], **QUICK) for n in range(20)),
        *(play(f"slow{n}", [1, 4, 17, 20], **SLOW) for n in range(25)),
        play("quick-daily", range(1, 21), **QUICK), play("brief", [3], **QUICK, bets=9),
        play(None, range(1, 21), **SLOW),
    )  # fmt: skip
    cluster(workspace, features="people", k=2, resamples=0)
    return workspace


@pytest.fixture
def people(template, tmp_path):
    return copy_of(template, tmp_path / "people")


def test_a_worked_player():
    start = pd.to_datetime(["2025-01-01 23:00", "2025-01-02 01:00", "2025-01-14 23:00", "2025-01-05 10:00"], utc=True)
    sessions = pd.DataFrame(
        {
            "player_id": ["a", "a", "a", None], "game_id": ["x", "y", "y", "x"], "start": start, "end": start,
            "bets": [10, 2, 1, 50], "primary_wagered": [10, 6, 10, 50], "stake_fluctuation": [0.1, 0.6, 0, 0],
            "steady_gap": [2, 32, 0, 5], "bonus_games": [1, 0, 0, 0], "game_changes": [2, 0, 0, 0],
        }
    )  # fmt: skip
    expected = {
        "bet_gap": 4, "pace": (30 + 60 / 32) / 2, "session_bets": 13 / 3, "stake": 2, "stake_fluctuation": 0.15,
        "bonus_rate": 1 / 13, "game_hopping": 0.2, "game_variety": 3 / 12, "visit_sessions": 1.5, "weekly_visits": 1,
    }  # fmt: skip
    assert pool(sessions[::-1]).to_dict("index") == {
        "a": pytest.approx({f"player_{k}": v for k, v in expected.items()})
    }
    assert pool(sessions[1:]).empty


def test_each_player_counts_once_and_the_halves_agree(template):
    run = template.get(kinds.CLUSTERING)
    assert [(group["players"], group["sessions"]) for group in run.summary["groups"]] == [(25, 100), (21, 100)]
    assert load_model(run).scaler.typical()["player_stake"] == pytest.approx((25 + 21 * 5) / 46)
    assert run.params["algorithm"] == "kmeans" and run.description.startswith("46 players in 2 clusters")
    notes = " ".join(run.summary["notes"])
    assert "20 sessions with no card" in notes and "1 session of players with fewer than 10 bets" in notes
    kept = check_run(template)["returning"]
    assert (kept["kappa"], kept["players"]) == (1, 46)


def test_published_people_reach_sql_exports_and_partners_and_a_night_places_new_players(people, tmp_path):
    egm(people, "personae", "accept")
    slow, quick = egm(people, "personae", "list")["personae"]
    assert (slow["sessions"], quick["sessions"]) == (100, 100)
    slow, quick = slow["name"], quick["name"]
    assert "slow" in slow.lower() and "fast" in quick.lower() and quick.endswith("players")
    egm(people, "personae", "publish")
    add(
        people, "february.csv",
        map(lodger, play("newcomer", [1, 4, 17, 20], **SLOW, month=2)),
        play("passer-by", [2], **SLOW, bets=3, month=2),
        play("stranger", [2], gap=50, stake=900, month=2), play("brief", [6, 19, 22], **QUICK, bets=13),
    )  # fmt: skip
    with pytest.warns(UserWarning, match="It has none if no card was used"):
        found = people.sql("SELECT player_id, list(DISTINCT persona) AS own FROM sessions GROUP BY ALL")
        players = people.sql("SELECT player_id, persona FROM players")
    assert (found["own"].map(len) == 1).all()
    personae = players.set_index("player_id")["persona"].fillna("none")
    expected = {"newcomer": slow, "brief": quick, "passer-by": "none", "stranger": "Unfamiliar", "slow3": slow}
    expected["lodger"] = "none"  # whose one bet lies in the newcomer's session
    assert personae[list(expected)].to_dict() == expected
    egm(people, "export", "sessions", tmp_path / "sessions.csv")
    exported = pd.read_csv(tmp_path / "sessions.csv")
    assert exported.loc[exported["player_id"].isna(), "persona"].isna().sum() == 20
    page = load_partner_page(people)
    assert {persona.name for persona in page.personae} == {slow, quick} and not page.steps()
    assert "a kind of player with a card" in report_html(page) and "without a card" in report_html(page)


def test_the_name_of_a_kind_of_session_does_not_pass_to_a_kind_of_person(people):
    cluster(people, algorithm="kmeans", k=2, resamples=0)
    egm(people, "personae", "name", 0, "Unhurried")
    cluster(people, features="people", k=2, resamples=0)
    assert [persona["match"] for persona in egm(people, "personae", "list")["personae"]] == [None, None]


def test_a_split_and_a_subset_take_whole_players(people):
    parts = split_cluster(people, cluster=1, algorithm="kmeans", k=2, resamples=0).summary["groups"]
    assert [(group["players"], group["sessions"]) for group in parts] == [(25, 100), (20, 80), (1, 20)]
    subset = cluster(people, features="people", where="mean_stake > 2 AND day(start) = 4", k=2, resamples=0)
    assert subset.summary["sessions"] == 100


def test_what_cannot_group_people_is_refused(people, workspace):
    assert "describes a session" in egm_error(people, "cluster", "--features", "player_pace,bets")
    assert "no bonus games" in egm_error(people, "cluster", "--features", "player_bonus_rate")
    assert "too little play" in egm_error(people, "cluster", "--features", "people", "--where", "player_id = 'brief'")
    add(workspace, "uncarded.csv", play(None, [1, 2, 3], **SLOW))
    assert "no player cards" in egm_error(workspace, "cluster", "--features", "people")


def test_a_player_who_changes_persona_takes_no_past_sessions_along_for_partners(people):
    def sizes(**options):
        return {card.group: card.sessions for card in load_partner_page(people, **options).overview.cards}

    egm(people, "personae", "publish")
    assert sizes(month="2025-01") == {0: 100, 1: 100, REST: 20}
    add(people, "alone.csv", play("quick-daily", range(1, 21), gap=50, stake=900, bets=40, month=2))
    assert sizes(month="2025-01", exact=True)[1] == 80
    assert sizes() == sizes(month="2025-01") == {0: 100, 1: 100, REST: 20}
    add(people, "many.csv", *(play(f"new{n}", [1, 4, 17, 20], **SLOW, month=3) for n in range(25)))
    add(people, "more.csv", *(play(f"newer{n}", [1, 4, 17, 20], **SLOW, month=4) for n in range(25)))
    assert sizes()[1] == sizes(month="2025-01")[1] == 100


def test_later_play_does_not_reach_earlier_dates_through_a_persona(people):
    markers = compute_markers(people, date="2025-01-10")
    assert "not of people" in markers.summary["unavailable"]["Persona mix"]
    effect = ("effect", "--date", "2025-01-10", "--treated", "m-slow1", "--measure", "share:Persona 0")
    assert "one persona of people" in egm_error(people, *effect)


def test_a_session_of_pauses_alone_is_slow():
    start = pd.Timestamp("2025-01-01", tz="UTC")
    session = dict.fromkeys(COLUMNS, 0) | {"start": start, "end": start + pd.Timedelta(minutes=18), "bets": 10}
    assert pool(pd.DataFrame([session]))[["player_bet_gap", "player_pace"]].iloc[0].tolist() == pytest.approx(
        [120, 0.5]
    )
