"""What partners see exposes no person and no small group, and still shows the findings."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats.contingency import association

from egm_core.personae import privacy
from egm_core.personae.mix import cramers_v, local_times
from egm_core.personae.movement import movement
from egm_core.personae.overview import REST, overview
from egm_core.personae.partner_page import PartnerPage
from egm_core.personae.persona import Persona
from egm_core.personae.sentences import PHRASES
from egm_core.steps.report import report_html

PERSONAE = tuple(Persona(number, f"P{number}", "", (number,), "#000000", number < 3) for number in range(4))


def floor(count, seed=0, venues=3, machines=4):
    random = np.random.default_rng(seed)
    venue = np.minimum(random.geometric(0.55, count), venues)
    return pd.DataFrame(
        {
            "session_id": np.arange(count),
            "venue_id": [f"V{number}" for number in venue],
            "machine_id": [f"M{number}" for number in np.minimum(random.geometric(0.5, count), machines)],
            "game_id": "Only",
            "player_id": None,
            "start": pd.Timestamp("2025-01-06", tz="UTC") + pd.to_timedelta(random.uniform(0, 20, count), "D"),
            **{name: random.uniform(1, 9, count) for name in PHRASES},
        }
    )


def page_of(sessions, clusters, exact=False):
    found = overview(sessions, np.asarray(clusters), PERSONAE, "UTC", exact)
    return PartnerPage(found, PERSONAE, 1, datetime(2025, 1, 1), False, False, False, frozenset())


def safe(people):
    """The rule as the manual states it."""
    return len(people) >= 10 and people.nunique() >= 5 and people.value_counts().max() <= len(people) / 3


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(0, 7), st.sampled_from([1, 2, 3, 30]))))
def test_no_shown_cell_and_no_large_remainder_rests_on_a_few_people(visits):
    sessions = pd.DataFrame(
        [visit[:3] for visit in visits for _ in range(visit[3])], columns=["row", "column", "person"], dtype=int
    )
    counts = np.bincount(3 * sessions["row"] + sessions["column"], minlength=9).reshape(3, 3)
    hidden = privacy.hidden_cells(*sessions.to_numpy().T, counts)
    sessions["hidden"] = hidden[sessions["row"], sessions["column"]]
    assert all(safe(cell["person"]) for _, cell in sessions[~sessions["hidden"]].groupby(["row", "column"]))
    for axis, line in enumerate(("column", "row")):
        for number, rest in sessions[sessions["hidden"]].groupby(line):
            assert len(rest) < 10 or safe(rest["person"]) or hidden.all(axis=axis)[number]


@pytest.mark.parametrize("outliers", [0, 30])
def test_one_player_in_a_room_of_their_own_is_no_persona_and_their_money_does_not_show(outliers):
    clusters = np.repeat([0, 1, 3, 2], [300, 200, outliers, 12])
    sessions = floor(len(clusters))
    sessions.loc[clusters == 2, ["player_id", "venue_id", "mean_stake", "wagered"]] = ["whale", "Salon", 777.0, 900.0]
    page = page_of(sessions, clusters)
    assert [persona.name for persona in page.personae] == ["P0", "P1"]
    assert not any(text in report_html(page) for text in ("Salon", "777"))
    money = [card.money_share for card in page.overview.cards]
    assert money == [None] * 3 if outliers else sum(money) == pytest.approx(1)
    assert page_of(sessions, clusters, exact=True).cards()["Money staked, %"].max() > 78


def test_a_stray_session_hides_no_large_row_and_shows_nowhere():
    sessions = floor(2000, venues=2)
    sessions.loc[0, ["venue_id", "start"]] = ["Stray", pd.Timestamp("2035-01-01", tz="UTC")]
    page = page_of(sessions, np.arange(2000) % 2)
    assert (sorted(page.mix("venue")["label"]), page.venues(), len(page.mix("week"))) == (["V1", "V2"], ["V1", "V2"], 3)
    assert not any(text in report_html(page) for text in ("Stray", "2035"))


def test_a_share_of_a_few_sessions_is_told_as_a_bound():
    sessions = floor(2044).assign(venue_id=np.repeat(["A", "C"], [2000, 44]))
    page = page_of(sessions, np.repeat([0, 1, 0, 1], [1120, 880, 4, 40]))
    assert "under 25%" in page.mix_summary("venue")


def test_a_regulars_own_machine_is_pooled():
    sessions = floor(700)
    sessions.loc[:39, ["player_id", "venue_id", "machine_id"]] = ["regular", "V1", "Corner"]
    rows = page_of(sessions, np.arange(700) % 2).mix("machine", "V1")
    assert "Corner" not in set(rows["label"])
    assert rows.loc[rows["pooled"], "sessions"].item() >= 80


@pytest.mark.parametrize("seed", range(3))
def test_subtracting_two_states_gives_no_small_count(seed):
    sessions, clusters = floor(1500, seed), np.random.default_rng(seed).choice(3, 1500, p=[0.6, 0.32, 0.08])
    tables = [
        page_of(sessions[:n], clusters[:n]).overview.mix.set_index(["dimension", "venue", "label"])
        for n in (1500, 1485)
    ]
    differences = (tables[0] - tables[1].drop(columns="pooled"))[["sessions", "0", "1", "2"]].stack().dropna()
    assert differences.any()
    assert (differences % 10 == 0).all()


def test_a_small_persona_that_halves_is_shown_and_named_though_a_tinier_one_is_hidden():
    weekly = [np.repeat([0, 1, 2], [400, size, 2]) for size in (20, 18, 20, 19, 20, 18, 10, 9, 10, 8, 10, 9)]
    weeks = np.concatenate([np.full(len(clusters), week) for week, clusters in enumerate(weekly)])
    sessions = floor(len(weeks)).assign(start=pd.Timestamp("2025-01-06", tz="UTC") + pd.to_timedelta(7 * weeks, "D"))
    page = page_of(sessions, np.concatenate(weekly))
    assert page.mix("week")[1][:6].notna().all()
    assert page.mix("week")[2].isna().all()
    assert page.mix_summary("week").startswith(
        "P1 fell from about 4.7% of sessions to about 2.4%, from the week of 17 Feb"
    )
    assert "no clear difference" in page.mix_summary("venue")


@pytest.mark.parametrize(("outsiders", "groups", "total"), [(0, [0, 1], 100), (7, [0, 1, REST], 111)])
def test_a_small_persona_is_in_no_total_unless_it_hides_among_other_sessions(outsiders, groups, total):
    clusters = np.repeat([0, 1, 2, 3], [60, 40, 4, outsiders])
    sessions = floor(len(clusters))
    found, counted = page_of(sessions, clusters).overview, sessions[:total]
    assert ([card.group for card in found.cards], found.sessions) == (groups, round(total, -1))
    assert found.cards[1].money_share == round(counted["wagered"][60:100].sum() / counted["wagered"].sum(), 2)
    assert found.cards[0].time_share == round(counted["duration"][:60].sum() / counted["duration"].sum(), 2)


def test_researchers_get_the_exact_counts():
    sessions, clusters = floor(333), np.arange(333) % 3
    table = page_of(sessions, clusters, exact=True).overview.mix
    shown = table.loc[table["dimension"] == "venue", ["0", "1", "2"]].to_numpy()
    assert shown.tolist() == pd.crosstab(sessions["venue_id"], clusters).to_numpy().tolist()


def test_days_and_hours_are_on_the_workspaces_clock():
    starts = pd.Series(pd.to_datetime(["2025-03-10 02:30"], utc=True))  # Sunday night in Halifax, on summer time
    assert local_times(starts, "America/Halifax").iloc[0].tolist()[:3] == [6, 23, pd.Timestamp("2025-03-03")]


def test_the_effect_size_is_cramers_v_and_chance_alone_gives_none():
    counts = np.array([[5000, 1000], [2000, 4000], [3000, 3000]])
    assert cramers_v(counts) == pytest.approx(association(counts), abs=0.001)
    machines = np.random.default_rng(0).multinomial(30, [0.6, 0.3, 0.1], 5000)
    assert cramers_v(machines) < 0.05 < association(machines)


def test_movement_follows_each_player_and_needs_ten_of_them():
    journeys = [[0, 0, 1]] * 12 + [[1, 0]] * 11 + [[2, 2] * 30] + [[0, 2]]
    rows = [(f"P{p}", 14 * step, group) for p, journey in enumerate(journeys) for step, group in enumerate(journey)]
    sessions = pd.DataFrame(rows, columns=["player_id", "day", "group"]).sample(frac=1, random_state=0)
    sessions = sessions.assign(
        start=pd.Timestamp("2025-01-06", tz="UTC") + pd.to_timedelta(sessions["day"], "D"), duration=1
    )
    table = movement(sessions.join(local_times(sessions["start"], "UTC")), [0, 1, 2])
    weekly = table[table["step"] == "week"].set_index("before")[["moves", "0", "1", "2"]]
    # One player's 59 moves are not shown, and nor is the single move from 0 to 2.
    assert weekly.fillna(-1).to_dict("split")["data"] == [[30, 10, 10, -1], [10, 10, -1, -1]]
