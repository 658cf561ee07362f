import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.errors import UserError
from egm_core.sessions import features
from egm_core.sessions.prefixes import features_of_rows
from egm_core.sessions.rule import SessionRule
from egm_core.steps import sessions as step
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.sessions import reference
from tests.sessions.logs import START, by_hand, random_logs, sessions_from, write_log
from tests.support import egm, shared


def assert_as_the_plain_loop(rows, summary, table, **thresholds):
    expected, orphans = reference.sessions_of(rows, **thresholds)
    assert (summary["sessions"], summary["orphans"]) == (len(expected), len(orphans))
    given = features.available(summary["traits"])
    assert table[list(features.unavailable(summary["traits"]))].isna().all().all()

    def key(session):
        return tuple(round(session[name], 2) for name in ("start", "transactions", "wagered", "won", "max_stake"))

    found = table.assign(start=(table["start"] - START).dt.total_seconds())
    found["weak_reason"] = found["weak_reason"].fillna("")
    wanted = [
        reference.features_of(session["rows"], session["unfinished"])
        | {
            "start": session["rows"][0]["time"],
            "weak_reason": reference.weak_reason(session, "cash" in summary["traits"]) or "",
        }
        for session in expected
    ]
    left = found.to_dict("records")
    for session in wanted:
        close = pytest.approx({name: session[name] for name in given}, rel=1e-6, abs=1e-6, nan_ok=True)
        alike = [
            other for other in left if (key(other), other["weak_reason"]) == (key(session), session["weak_reason"])
        ]
        match = [other for other in alike if {name: other[name] for name in given} == close]
        assert match, (session, alike)
        left.remove(match[0])

    staked = sum(row["amount"] for row in rows if row["event"] in reference.PLAYS)
    assert sum(summary[f"{fate}_wagered_cents"] for fate in ("kept", "weak", "orphan")) == staked
    assert (table["wagered"] * 100).round().sum() == staked - summary["orphan_wagered_cents"]
    assert summary["kept_rows"] + summary["weak_rows"] + summary["orphans"] == len(rows)


@settings(max_examples=40)
@given(random_logs(), st.sampled_from([4, 30, 180, 240]), st.sampled_from([1, 100, 500]), st.booleans())
def test_sessions_equal_a_plain_loop_and_stakes_are_conserved(tmp_path_factory, rows, idle, min_credit, rebuilt):
    folder = tmp_path_factory.mktemp("rule")
    cash = any(row["event"] not in reference.PLAYS for row in rows)
    log = write_log(folder / "log.csv", rows, ["credit"] if rebuilt and cash else [])
    found = sessions_from(Workspace(folder / "w"), [log], idle_seconds=idle, min_credit=min_credit / 100)
    rows = reference.with_rebuilt_credit(rows) if rebuilt and cash else rows
    assert_as_the_plain_loop(rows, *found, idle=idle, min_credit=min_credit)


@settings(max_examples=15)
@given(random_logs(events=("bet", "bet", "bonus")))
def test_without_cash_rows_sessions_follow_players_else_machines(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("plays")
    assert_as_the_plain_loop(rows, *sessions_from(Workspace(folder / "w"), [write_log(folder / "log.csv", rows)]))


WORKED = by_hand(
    (0, "bet", 1, 0, 0),  # an orphan
    (10, "cash_in", 20, 0, 20),
    (20, "bet", 5, 25, 40),
    (30, "cash_out", 30, 0, 10),  # partial
    (400, "bet", 10, 0, 0),  # after a break with money in the machine
    (580, "cash_in", 10, 0, 10),  # a refill, exactly on the idle time
    (590, "bet", 9.5, 0, 0.5),
    (771, "cash_in", 5, 0, 5.5),  # one second past it
    (775, "bet", 1, 0, 4.5),
    (780, "cash_out", 4.5, 0, 0),
    (781, "cash_in", 50, 0, 50),
    (790, "bet", 2, 0, 48),
)


def test_a_worked_machine(workspace, tmp_path):
    summary, table = sessions_from(workspace, [write_log(tmp_path / "log.csv", WORKED)])
    assert summary["orphans"] == 1
    assert table["transactions"].tolist() == [6, 3, 2]
    assert table["wagered"].tolist() == [24.5, 1, 2]
    assert table["net_value"].tolist() == pytest.approx([30.5 / 30, 4.5 / 5, 48 / 50])
    assert table["weak_reason"].fillna("").tolist() == ["mostly_idle", "", "unfinished"]


def test_each_weak_rule_can_be_tuned_or_turned_off(workspace, tmp_path):
    sessions_from(workspace, [write_log(tmp_path / "log.csv", WORKED)])
    assert egm(workspace, "sessionize", "--no-mostly-idle", "--no-unfinished")["weak"] == 0
    assert egm(workspace, "sessionize", "--defaults", "--idle-share", 0.99)["weak_reasons"]["mostly_idle"] == 0
    tuned = egm(workspace, "sessionize", "--no-mostly-idle", "--handover-seconds", 100)
    assert tuned["weak_reasons"]["handover"] == 1
    assert (
        egm(workspace, "sessionize", "--defaults", "--no-mostly-idle", "--max-hours", 0.1)["weak_reasons"]["too_long"]
        == 1
    )


@pytest.mark.parametrize(
    "bad", [{"idle_seconds": -1}, {"min_credit": float("nan")}, {"min_credit": 0.005}, {"idle": 3}]
)
def test_impossible_settings_are_refused(sessionized, bad):
    with pytest.raises(UserError):
        step.sessionize(sessionized, **bad)
    assert len(sessionized.results(kinds.SESSIONS)) == 1


def test_features_of_a_sessions_own_rows_are_its_stored_features(sessionized):
    result = step.current_sessions(sessionized)
    stored = step.load_sessions(result, features.FEATURES).set_index("session_id")
    rows = step.session_rows(sessionized, result, stored.index, cents=True)
    pd.testing.assert_frame_equal(
        features_of_rows(rows, result.summary["traits"], SessionRule(**result.params)), stored
    )


@settings(max_examples=10)
@given(random_logs())
def test_each_card_gets_exactly_its_own_stakes(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("cards")
    workspace = Workspace(folder / "w")
    sessions_from(workspace, [write_log(folder / "log.csv", rows)])
    play = step.carded_play(workspace, step.current_sessions(workspace))
    for card in "pq":
        staked = sum(row["amount"] for row in rows if row["player"] == card and row["event"] in reference.PLAYS)
        assert round(play.loc[play["player_id"] == card, "wagered"].sum() * 100) == staked


def test_real_roulette_bets(workspace):
    columns = ["player_id=ppt_id", "timestamp=bet_date+bet_time", "amount=total_amt_bet", "credit=new_bonus"]
    egm(workspace, "ingest", shared("roulette/bets.csv"), *(word for pair in columns for word in ("--map", pair)))
    summary, table = sessions_from(workspace, [])
    assert (table["bets"].sum(), table["player_id"].nunique(), summary["orphans"]) == (11_688, 1_295, 0)
    assert (round(table["wagered"].sum(), 2), round(table["won"].sum(), 2)) == (6_011.30, 5_707.70)
    assert table["net_value"].isna().all()
