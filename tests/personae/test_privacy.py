import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog
from scipy.stats.contingency import association

from egm_core.personae.mix import cramers_v, local_times, mix
from egm_core.personae.movement import movement
from egm_core.personae.overview import REST, overview
from egm_core.personae.persona import Persona
from egm_core.personae.privacy import hidden_cells, pool_small_rows
from egm_core.personae.sentences import PHRASES


def bounds(equations, totals, wanted):
    """The least and the most that a sum of unknown counts can be, for someone who knows those equations."""
    ends = [linprog(sign * wanted, A_eq=equations, b_eq=totals) for sign in (1, -1)]
    return ends[0].fun, -ends[1].fun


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


@given(
    arrays(int, st.tuples(st.integers(2, 5), st.integers(2, 4)), elements=st.sampled_from([0, 0, 1, 3, 9, 10, 11, 40]))
)
def test_no_small_count_follows_from_what_is_shown(counts):
    counts[counts.sum(axis=1) < 10, 0] += 10
    counts[0, counts.sum(axis=0) < 10] += 10
    hidden = hidden_cells(counts)
    assert (counts[~hidden] >= 10).all()
    for axis in (0, 1):
        assert not np.isin((counts * hidden).sum(axis=axis), range(1, 10)).any()
    rows, columns = np.nonzero(hidden)
    equations = np.vstack([rows == np.arange(len(counts))[:, None], columns == np.arange(counts.shape[1])[:, None]])
    for cell in np.flatnonzero(np.isin(counts[hidden], range(1, 10))):
        low, high = bounds(equations, equations @ counts[hidden], np.eye(len(rows))[cell])
        assert high - low > 0.99


def test_a_count_that_joins_two_hidden_blocks_is_protected_too():
    # Every row and column has two hidden cells, and yet the 7 is the first two rows less the first two columns.
    counts = np.array([[6, 6, 7, 50], [6, 6, 50, 50], [50, 50, 6, 6], [50, 50, 6, 6]])
    assert hidden_cells(counts).sum() > (counts < 10).sum()


def test_nothing_is_hidden_without_need():
    assert hidden_cells(np.array([[10, 0], [20, 30]])).tolist() == [[False, True], [False, False]]


def test_a_small_row_is_pooled_with_the_next_smallest():
    table, large = pool_small_rows(np.array([[50], [3], [12]]))
    assert (table.tolist(), large.tolist()) == ([[50], [15]], [True, False, False])


def test_games_are_rounded_only_where_machines_add_up_to_them():
    sessions = floor(900).assign(group=np.arange(900) % 3)
    sessions = sessions.join(local_times(sessions["start"], "UTC"))
    for games, rounded in ((sessions["machine_id"], True), ((sessions["session_id"] % 2).astype(str), False)):
        table, _ = mix(sessions.assign(game_id=games), [0, 1, 2])
        shown = table.loc[table["dimension"] == "game", ["0", "1", "2"]].to_numpy()
        exact = pd.crosstab(games, sessions["group"]).to_numpy()
        assert np.abs(shown - exact).max() <= 5 * rounded
        assert not rounded or (shown % 10 == 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_venues_and_their_machines_together_give_nothing_away(seed):
    sessions = floor(500, seed).assign(group=np.random.default_rng(seed + 9).choice(3, 500, p=[0.6, 0.32, 0.08]))
    table, _ = mix(sessions.join(local_times(sessions["start"], "UTC")), [0, 1, 2])
    cells = sessions.groupby(["venue_id", "machine_id", "group"]).size().unstack(fill_value=0).stack()
    venue, machine, group = (cells.index.get_level_values(level) for level in range(3))
    known, secret = [group == number for number in range(3)], []
    for row in table[table["dimension"].isin(["venue", "machine"])].to_dict("records"):
        if row["dimension"] == "venue":
            inside = venue == row["label"]
        else:
            listed = table.loc[(table["venue"] == row["venue"]) & ~table["pooled"], "label"]
            inside = (venue == row["venue"]) & (~machine.isin(listed) if row["pooled"] else machine == row["label"])
        assert cells[inside].sum() == row["sessions"] >= 10
        known.append(inside)
        for number in range(3):
            part = inside & (group == number)
            if np.isnan(row[str(number)]):
                secret += [part] * int(0 < cells[part].sum() < 10)
            else:
                assert cells[part].sum() == row[str(number)] >= 10
                known.append(part)
    equations = np.array(known, float)
    assert secret
    for part in secret:
        low, high = bounds(equations, equations @ cells.to_numpy(), part.astype(float))
        assert high - low > 0.99


@pytest.mark.parametrize(("outsiders", "groups", "total"), [(0, [0, 1], 100), (7, [0, 1, REST], 111)])
def test_a_small_persona_is_in_no_total_unless_it_hides_among_other_sessions(outsiders, groups, total):
    clusters = np.repeat([0, 1, 2, 3], [60, 40, 4, outsiders])
    personae = [Persona(number, f"P{number}", "", (number,), "#000000", number < 3) for number in range(4)]
    sessions = floor(len(clusters))
    found = overview(sessions, clusters, personae, "UTC")
    assert ([card.group for card in found.cards], found.sessions) == (groups, total)
    assert set(found.mix.groupby("dimension")["sessions"].sum().drop("machine")) == {100}
    counted = sessions[:total]
    assert found.cards[1].money_share == pytest.approx(counted["wagered"][60:100].sum() / counted["wagered"].sum())
    assert found.cards[0].time_share == pytest.approx(counted["duration"][:60].sum() / counted["duration"].sum())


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
    # One player's 59 moves are not shown, and the single move from 0 to 2 takes another count with it.
    assert weekly.fillna(-1).to_dict("split")["data"] == [[25, -1, 12, -1], [11, 11, -1, -1]]
