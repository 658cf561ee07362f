"""Nothing counts twice, and a lost row costs one session."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from egm_core.errors import Question, UserError
from egm_core.ledger.duplicates import find_originals
from egm_core.results.ledger import totals
from egm_core.steps import accounts, overlaps, quality
from egm_core.steps.export import sessions_table
from egm_core.steps.imports import remove_import
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.query import query
from egm_core.store.workspace import Workspace
from tests.sessions.logs import by_hand, ingest, sessions_from, write_log
from tests.sharing import built_once, copy_of


@built_once
def floor(tmp_path_factory):
    made = simulate(tmp_path_factory.mktemp("floor") / "log.parquet", machines=6, days=4, seed=5)
    log = pd.read_parquet(made.logs[0])
    return log.astype(
        dict.fromkeys(("machine_id", "player_id", "game_id", "event"), "str")
        | dict.fromkeys(("amount", "win", "credit"), float)
    )


def saved(frame, path):
    frame.to_parquet(path, index=False)
    return [path]


@built_once
def floor_template(floor, tmp_path_factory):
    """A workspace that has the whole floor, and what its import returned."""
    folder = tmp_path_factory.mktemp("whole")
    template = Workspace(folder / "workspace")
    return template, ingest(template, saved(floor, folder / "all.parquet"))


def corrected_stake(log):
    row = log.index[log["event"] == "bet"][200]
    return log.assign(amount=log["amount"].mask(log.index == row, 77.0))


AGAIN = {
    "coarser times": lambda log: log.assign(timestamp=log["timestamp"].dt.floor("min")),
    "renamed games": lambda log: log.assign(game_id=log["game_id"] + " II"),
    "reformatted cards": lambda log: log.assign(player_id=log["player_id"] + "-0"),
    "reformatted machines": lambda log: log.assign(machine_id=log["machine_id"] + "-0"),
    "a clock an hour slow": lambda log: log.assign(timestamp=log["timestamp"] + pd.Timedelta(hours=1)),
    "a clock a month fast": lambda log: log.assign(timestamp=log["timestamp"] - pd.Timedelta(days=30, seconds=7)),
    "other machines and clock": lambda log: log.assign(
        machine_id=log["machine_id"] + "-0", timestamp=log["timestamp"] - pd.Timedelta(days=9)
    ),
    "a corrected stake": corrected_stake,
    "all at once": lambda log: corrected_stake(log).assign(
        machine_id=log["machine_id"] + "-0", timestamp=log["timestamp"].dt.floor("min") + pd.Timedelta(hours=1)
    ),
}


@pytest.mark.parametrize("change", AGAIN)
def test_the_last_days_exported_again_are_asked_about_and_replace_exactly_themselves(
    floor, floor_template, tmp_path, change
):
    late = floor["timestamp"] >= floor["timestamp"].max().floor("D") - pd.Timedelta(days=1)
    template, first = floor_template
    workspace, again = copy_of(template, tmp_path / "workspace"), AGAIN[change](floor[late])
    sessionize(workspace)
    with pytest.raises(Question, match=r"again.parquet .* count twice") as asked:
        ingest(workspace, saved(again, tmp_path / "again.parquet"))
    assert f"{late.sum():,} earlier" in asked.value.choices["replace"]
    assert len(workspace.results(kinds.IMPORT)) == 1

    replaced = ingest(workspace, [tmp_path / "again.parquet"], answers={"overlap": "replace"})
    right = Workspace(tmp_path / "right")
    ingest(right, saved(pd.concat([floor[~late], again]), tmp_path / "right.parquet"))
    sessionize(right)
    pd.testing.assert_frame_equal(*(sessions_table(w).drop(columns="session_id") for w in (workspace, right)))
    assert totals(workspace.get(kinds.LEDGER)) == totals(right.get(kinds.LEDGER))
    assert [one["rows_replaced"] for one in accounts.list_imports(workspace)] == [late.sum(), 0]
    assert totals(remove_import(workspace, number=replaced["imports"][0]["id"]))["wagered"] == first["wagered"]


def test_no_query_pairs_every_new_row_with_every_earlier_one_like_it(floor, floor_template, tmp_path, monkeypatch):
    def most_rows(step):
        return max([step["intermediate_rows"], *map(most_rows, step.get("children", []))])

    def watched(sql, parameters, **frames):
        plan = query(f"EXPLAIN (ANALYZE, FORMAT json) {sql}", parameters, **frames).iloc[0, 1]
        largest.append(most_rows(json.loads(plan)["operator"][0]))
        return query(sql, parameters, **frames)

    largest, again = [], saved(AGAIN["a clock an hour slow"](floor), tmp_path / "again.parquet")
    monkeypatch.setattr(overlaps, "query", watched)
    ingest(copy_of(floor_template[0], tmp_path / "workspace"), again, answers={"overlap": "replace"})
    assert len(floor) < max(largest) < 10 * len(floor)


def nights(workspace, log, folder):
    thirds = [log[len(log) * night // 3 : len(log) * (night + 1) // 3] for night in range(3)]
    return [ingest(workspace, saved(third, folder / f"{n}.parquet")) for n, third in enumerate(thirds)][-1], thirds


@built_once
def nights_template(floor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thirds")
    template = Workspace(folder / "workspace")
    return template, *nights(template, floor, folder)


def replace_by(workspace, log, path):
    with pytest.raises(Question):
        ingest(workspace, saved(log, path))
    return ingest(workspace, [path], answers={"overlap": "replace"})


@pytest.mark.parametrize("rows", [slice(None), slice(500, 540)])
@pytest.mark.parametrize("hours", [0, -1])
def test_a_night_or_an_excerpt_with_coarser_times_leaves_its_neighbours_whole(nights_template, tmp_path, rows, hours):
    template, first, thirds = nights_template
    workspace, again = copy_of(template, tmp_path / "workspace"), AGAIN["coarser times"](thirds[1][rows])
    found = replace_by(
        workspace, again.assign(timestamp=again["timestamp"] + pd.Timedelta(hours=hours)), tmp_path / "b.parquet"
    )
    assert (found["transactions"], found["wagered"]) == (first["transactions"], first["wagered"])


def moved(log, **by):
    return log.assign(timestamp=log["timestamp"] + pd.Timedelta(**by))


def with_win_rows(log):
    wins = log[log["win"] > 0].assign(event="win", amount=log["win"])
    return pd.concat([log, wins]).sort_index(kind="stable").drop(columns=["win", "credit"])


def steady(every, players="A"):
    """Losing bets that are all alike, so that only their number and order can align them."""
    times = pd.date_range("2025-03-01 10:00", periods=90, freq=f"{every}s")
    frames = [pd.DataFrame({"player_id": player, "timestamp": times, "amount": 1.0}) for player in players]
    return pd.concat(frames, ignore_index=True)


def skewed():
    """In order of arrival, from players whose clocks differ."""
    log = steady(7, "AB").sort_values("timestamp", kind="stable")
    return log.assign(timestamp=log["timestamp"] - pd.Timedelta(minutes=3) * (log["player_id"] == "A").astype(int))


CUT = AGAIN["coarser times"]
# Name -> from the floor, the stored log and its excerpts.
EXCERPTS = {
    "five rows, weeks off": lambda log: (log, moved(log[700:705], days=-30, seconds=77)),
    "five rows, no credit": lambda log: (bare := log.drop(columns="credit"), moved(bare[700:705], hours=1)),
    "rounded times": lambda log: (log, CUT(moved(log[500:700], seconds=30))),
    "five-minute steps": lambda log: (log, log[500:900].assign(timestamp=log["timestamp"].dt.floor("5min"))),
    "cut, on a clock that is seconds off": lambda log: (log, CUT(moved(log[500:900], seconds=337))),
    "of a partly coarse log": lambda log: (log, CUT(log[500:900]), AGAIN["reformatted machines"](log[600:800])),
    "finer times": lambda log: (CUT(log), log[500:540]),
    "from a win row on": lambda log: (rows := with_win_rows(log), CUT(rows[(rows["event"] == "win").argmax() :][:40])),
    "a row left on the minute": lambda log: (steady(5), CUT(steady(5)[14:54])),
    "cut within a player": lambda log: (steady(7, "AB"), CUT(steady(7, "AB")[70:110])),
    "clocks that differ": lambda log: (skewed(), CUT(skewed()[100:140])),
}  # fmt: skip


@pytest.mark.parametrize("case", EXCERPTS)
def test_an_excerpt_replaces_exactly_itself(floor, floor_template, workspace, tmp_path, case):
    stored, *excerpts = EXCERPTS[case](floor)
    if stored is floor:
        workspace, first = copy_of(floor_template[0], workspace.path), floor_template[1]
    else:
        first = ingest(workspace, saved(stored, tmp_path / "a.parquet"))
    for number, excerpt in enumerate(excerpts):
        found = replace_by(workspace, excerpt, tmp_path / f"{number}.parquet")
    assert [found[name] for name in ("transactions", "wagered", "won")] == [
        first[name] for name in ("transactions", "wagered", "won")
    ]
    assert [one["rows_replaced"] for one in accounts.list_imports(workspace)] == [*map(len, excerpts), 0]


def test_a_rolling_export_of_the_same_size_leaves_the_rows_before_it(floor, workspace, tmp_path):
    ingest(workspace, saved(floor[:1000], tmp_path / "a.parquet"))
    found = replace_by(workspace, AGAIN["renamed games"](floor[200:1200]), tmp_path / "b.parquet")
    assert found["transactions"] == 1200


def test_a_few_new_rows_are_not_taken_for_an_excerpt(floor, workspace, tmp_path):
    log = floor.drop(columns="credit")
    ingest(workspace, saved(log[:-20], tmp_path / "a.parquet"))
    for start in range(len(log) - 20, len(log), 5):
        found = ingest(workspace, saved(log[start : start + 5], tmp_path / f"{start}.parquet"))
    assert found["transactions"] == len(log)


def test_mending_a_stray_date_replaces_no_later_night(floor, workspace, tmp_path):
    stray = floor.assign(timestamp=floor["timestamp"].mask(floor.index == 99, pd.Timestamp("2025-06-01 12:00:01")))
    first, thirds = nights(workspace, stray, tmp_path)
    found = replace_by(workspace, floor[: len(thirds[0])], tmp_path / "mended.parquet")
    assert (found["transactions"], found["wagered"]) == (first["transactions"], first["wagered"])
    assert workspace.get(kinds.LEDGER).summary["last"] == floor["timestamp"].max().value // 1000


def test_replacing_can_take_rows_away_and_a_removal_never_brings_two_copies_back(floor, workspace, tmp_path):
    ingest(workspace, saved(floor, tmp_path / "a.parquet"))
    voided = floor.drop(floor.index[100:110])
    second = ingest(workspace, saved(voided, tmp_path / "b.parquet"), answers={"overlap": "replace"})
    third = replace_by(workspace, AGAIN["reformatted machines"](voided), tmp_path / "c.parquet")
    assert second["transactions"] == third["transactions"] == len(voided)
    with pytest.raises(UserError, match="count beside the later"):
        remove_import(workspace, number=second["imports"][0]["id"])


@pytest.mark.parametrize("later", [0, 300])
def test_an_export_without_its_voided_rows_is_asked_about(floor, workspace, tmp_path, later):
    for name, rows in {"a": floor[:900], "b": floor[300:1200]}.items():  # so both hold what is then voided
        ingest(workspace, saved(rows, tmp_path / f"{name}.parquet"))
    own = floor[500 : 1200 + later]
    busiest = own[:300].query(f"machine_id == '{own['machine_id'][:300].mode()[0]}'")
    again = saved(own.drop(busiest.index[20:23]), tmp_path / "c.parquet")
    with pytest.raises(Question, match=r"c.parquet repeats play of a.parquet but leaves out 3 transactions") as asked:
        ingest(workspace, again)
    assert "voided" in asked.value.choices["replace"]
    assert ingest(workspace, again, answers={"overlap": "replace"})["transactions"] == 1200 + later - 3
    assert ingest(workspace, again)["rows_accepted"] == 0


@pytest.mark.parametrize("order", ["timestamp", "machine_id", "newest first"])
def test_a_row_that_a_repeat_has_spoilt_is_not_taken_for_voided(floor, workspace, tmp_path, order):
    floor[:900].to_csv(tmp_path / "a.csv", index=False)
    ingest(workspace, [tmp_path / "a.csv"])
    busiest = floor[500:800].query(f"machine_id == '{floor['machine_id'][500:800].mode()[0]}'").index
    again = floor[500:1200].astype({"amount": "str"})
    again.loc[busiest[20], "amount"] = "?"
    again = again[::-1] if order == "newest first" else again.sort_values(order, kind="stable")
    again.drop(busiest[40]).to_csv(tmp_path / "voided.csv", index=False)
    with pytest.raises(Question, match="leaves out 1 transaction from"):
        ingest(workspace, [tmp_path / "voided.csv"])
    again.to_csv(tmp_path / "b.csv", index=False)
    counts = ingest(workspace, [tmp_path / "b.csv"])
    assert (counts["rows_rejected"], counts["transactions"]) == (1, 1200)


@pytest.mark.parametrize("form", ["machines", "win rows and minutes", "players"])
def test_an_overlap_or_an_excerpt_leaves_nothing_out(floor, workspace, tmp_path, form):
    log = {
        "machines": floor[:3000],
        "win rows and minutes": AGAIN["coarser times"](with_win_rows(floor[:3000])),
        "players": floor[:3000].query("event == 'bet'").assign(player_id="SIM-P1").drop(columns="credit"),
    }[form]
    some = log["machine_id"].isin(log["machine_id"].unique()[::2])
    parts = log[:1001], log[502:2003], log[1504:], log[some], log[:50]
    for number, part in enumerate(parts):
        counts = ingest(workspace, saved(part, tmp_path / f"{number}.parquet"))
    assert counts["plays"] == log["event"].isin(["bet", "bonus"]).sum()


def test_other_play_needs_no_answer_and_add_counts_both(floor, workspace, tmp_path):
    days = floor["timestamp"].dt.floor("D")
    pieces = [part for _, part in floor.groupby([days, floor["machine_id"] < "SIM-M4"])][::-1]
    whole = ingest(workspace, [saved(part, tmp_path / f"{n}.parquet")[0] for n, part in enumerate(pieces)])
    assert whole["transactions"] == len(floor)
    twins = saved(AGAIN["reformatted machines"](floor), tmp_path / "twins.parquet")
    assert ingest(workspace, twins, answers={"overlap": "add"})["wagered"] == 2 * whole["wagered"]


def test_a_copy_in_the_same_command_is_asked_about(floor, workspace, tmp_path):
    copy = AGAIN["reformatted machines"](floor[1000:])
    with pytest.raises(Question, match="repeats play"):
        ingest(workspace, saved(floor, tmp_path / "a.parquet") + saved(copy, tmp_path / "b.parquet"))


def test_a_file_that_adds_only_bad_rows_keeps_them_once(workspace, tmp_path):
    rows = by_hand((0, "cash_in", 10), (5, "bet", 1), (9, "bet", 1))
    ingest(workspace, [write_log(tmp_path / "a.csv", rows)])
    again = write_log(tmp_path / "b.csv", rows)
    again.write_text(again.read_text() + "M,bet,many,2025-03-01T23:55:00Z\n")
    for _ in range(2):
        ingest(workspace, [again])
        assert pd.concat(accounts.rejects(workspace))[["file", "line"]].to_numpy().tolist() == [["b.csv", 5]]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 2), st.integers(0, 2)), max_size=30))
def test_tied_rows_are_matched_once_and_no_match_is_left(rows):
    """Each row is its file, amount, card and game, where 0 is a card or game that is not given."""
    rows = np.array(sorted(rows, key=lambda row: row[0]), np.int64).reshape(-1, 4)
    source, nothing = rows[:, 0].astype(np.int32), np.zeros(len(rows), np.int64)
    same, optional = np.column_stack([nothing, rows[:, 1], nothing]), np.column_stack([nothing, nothing, rows[:, 2:]])
    original = find_originals(np.zeros(3, np.int64), nothing, nothing, source, same, optional, np.zeros(3, bool))
    pairs = [(original[row], source[row]) for row in np.flatnonzero(original >= 0)]
    assert len(set(pairs)) == len(pairs)
    for row, other in np.ndindex(len(rows), len(rows)):
        ours, theirs = rows[row, 2:], optional[other, 2:]
        alike = rows[row, 1] == rows[other, 1] and ((ours == theirs) | (ours * theirs == 0)).all()
        free = (
            original[row] < 0
            and original[other] < 0
            and source[other] < source[row]
            and (other, source[row]) not in pairs
        )
        assert alike if original[row] == other else not (alike and free)


def test_a_clean_log_gives_the_same_sessions_without_its_credit(floor, tmp_path):
    logs = {"with": floor, "without": floor.drop(columns="credit")}
    tables = [
        sessions_from(Workspace(tmp_path / name), saved(log, tmp_path / f"{name}.parquet"))[1]
        for name, log in logs.items()
    ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("event", ["bet", "cash_in", "cash_out"])
def test_a_lost_row_costs_about_one_session_and_is_shown(floor, workspace, tmp_path, event):
    log = floor.drop(columns="credit")
    lost = (
        log[(log["event"] == event) & (log["amount"] >= 1) & (log["win"].fillna(0) == 0)].groupby("machine_id").nth(2)
    )
    clean, _ = sessions_from(Workspace(tmp_path / "clean"), saved(log, tmp_path / "clean.parquet"))
    found, _ = sessions_from(workspace, saved(log.drop(lost.index), tmp_path / "lost.parquet"))
    assert clean["kept"] - len(lost) <= found["kept"] <= clean["kept"] + len(lost)
    if event != "cash_in":
        shown = pd.concat(quality.credit_recoveries(workspace)).merge(lost, on="machine_id")
        apart = (
            (shown["timestamp_x"].dt.tz_localize(None) - shown["timestamp_y"]).abs().groupby(shown["machine_id"]).min()
        )
        assert (apart < pd.Timedelta(hours=2)).sum() == len(lost)
