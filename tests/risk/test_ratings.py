"""Ratings as loyalty systems export them, and file upon file."""

import numpy as np
import pandas as pd
import pytest

from egm_core.errors import Question, UserError
from egm_core.results.risk import read_frame
from egm_core.steps.housekeeping import delete_results, set_currency
from egm_core.steps.risk_inputs import add_ratings
from egm_core.steps.risk_markers import compute_markers, load_markers
from egm_core.store import kinds
from tests.risk.building import written
from tests.support import egm, egm_error, shared

HEADER = "Member,Table,Start,Minutes,Loss"
STORED = (
    "A1,BJ-1,2025-05-02 14:35:20,40,50",
    "A1,BJ-1,2025-05-02 20:10:45,25,-20",
    "B2,AR-1,2025-05-02 21:05:10,60,75",
)


@pytest.fixture
def add(workspace, saved):
    return lambda *lines, **answers: add_ratings(workspace, file=saved(*lines), answers=answers)


def asked(add, *lines, **answers):
    with pytest.raises(Question) as caught:
        add(*lines, **answers)
    return caught.value


def totals(result):
    return result.summary["ratings"], result.summary["net_loss"]


def spans(result):
    rows = read_frame(result, "ratings")
    return [f"{start:%d %H:%M} to {end:%d %H:%M}" for start, end in zip(rows["start"], rows["end"], strict=True)]


def test_an_hour_beside_a_date_is_the_start(add):
    assert spans(add("Patron,Date,Hour,Minutes,Loss", "K,2025-06-07,9,20,30")) == ["07 09:00 to 07 09:20"]


def test_a_stand_in_card_is_no_player(add):
    lines = (HEADER, *STORED, "0,BJ-1,2025-05-02 15:00:00,40,900")
    assert asked(add, *lines).key == "card:0"
    assert totals(add(*lines, **{"card:0": "nobody"})) == (3, 105)


def test_a_mapped_start_keeps_its_zone(workspace, saved):
    file = saved("Patron,Start Pacific,Minutes,Loss", "K,2025-06-07 09:00,20,30")
    result = add_ratings(workspace, file=file, mapping={"start": "Start Pacific"}, answers={"clock": "US/Pacific"})
    assert spans(result) == ["07 16:00 to 07 16:20"]


def test_a_later_file_of_the_same_day_adds_its_sessions(add):
    header = "Patron,Date,Time,Minutes,Loss,Currency"
    add(header, "K,2025-06-07,13:15,20,30,GBP", "K,2025-06-07,19:15,20,30,GBP")
    result = add(header, "K,2025-06-07,22:40,10,4,GBP")
    assert (*totals(result), result.summary["currency"]) == (3, 64, "GBP")
    assert "3 ratings of 1 player from 2025-06-07 to 2025-06-07, with a net loss of 64.00 GBP" in repr(result)


@pytest.mark.parametrize(
    ("header", "row", "answers"),
    [
        ("Date,Time,Minutes", "2025-06-07,23:30,60", {}),
        ("Date,Start Time,End Time", "2025-06-07,11:30 PM,12:30 AM", {}),
        ("Date,Time In,Time Out", "2025-06-07 00:00:00,23:30:00,00:30:00", {}),
        ("Start Date,Start Time,End Date,End Time", "2025-06-07,23:30,2025-06-08,00:30", {}),
        ("Date,Hour,Minute,Minutes", "2025-06-07,23,30,60", {}),
        ("Date,Seated,Minutes", "2025-06-07,23:30,60", {"time": "Seated"}),
        ("Date,Time,Minutes", "07/06/2025,23:30,60", {"date_order": "dmy"}),
    ],
)
def test_a_date_and_a_time_apart_are_joined(add, header, row, answers):
    lines = (f"Player,{header},Loss", f"K,{row},5")
    if answers:
        assert [asked(add, *lines).key] == list(answers)
    assert spans(add(*lines, **answers)) == ["07 23:30 to 08 00:30"]


def test_a_gaming_day_runs_past_midnight(add):
    lines = ("Player,Gaming Date,Time,Minutes,Loss", "K,2025-06-07,22:00,10,5", "K,2025-06-07,01:30,10,5")
    assert "Line 3" in asked(add, *lines).cause
    assert spans(add(*lines, gaming_day="6")) == ["07 22:00 to 07 22:10", "08 01:30 to 08 01:40"]


def test_a_zone_and_a_unit_in_the_header_are_heeded(add, workspace):
    workspace.record("time_zone", "set", {"name": "America/Halifax"})
    lines = ("Player,Start (UTC),Minutes,Loss (cents)", "K,2025-06-07 15:00,10,1250")
    assert asked(add, *lines).key == "unit"
    result = add(*lines, unit="0.01")
    assert (spans(result), totals(result)) == (["07 15:00 to 07 15:10"], (1, 12.5))


@pytest.mark.parametrize(("name", "hour"), [("Start (UTC+2)", 13), ("Start GMT-5", 20), ("Start (Asia/Tokyo)", 6)])
def test_an_offset_or_a_zone_in_the_header_is_applied(workspace, saved, name, hour):
    result = add_ratings(workspace, file=saved(f"Player,{name},Loss", "K,2025-01-07 15:00,5"), mapping={"start": name})
    assert spans(result) == [f"07 {hour:02}:00 to 07 {hour:02}:00"]


def test_times_that_a_spreadsheet_has_rounded_are_refused(add):
    with pytest.raises(UserError, match="rounded the times"):
        add("Player,Start,Loss", "K,1.71043E+12,5")


def test_another_zone_in_the_header_is_asked_about(workspace, saved):
    given = {"file": saved("Player,Start (EST),Loss", "K,2025-01-07 15:00,5"), "mapping": {"start": "Start (EST)"}}
    with pytest.raises(Question, match="Whose clock"):
        add_ratings(workspace, **given)
    assert spans(add_ratings(workspace, **given, answers={"clock": "-0500"})) == ["07 20:00 to 07 20:00"]


@pytest.mark.parametrize(
    ("header", "rows", "answers", "loss"),
    [
        ("Win/Loss", ["-30", "10"], {"net_loss": "gain"}, 20),
        ("Buy in,Cash out,Loss", ["50,20,-30", "10,20,10"], {"net_loss": "gain"}, 20),
        ("Loss", ["-1", "-2", "-3", "-4", "-5"], {"net_loss": "gain"}, 15),
        ("Won,Loss", ["0,30", "10,0"], {"net_loss": "gross"}, 20),
        ("Coin In,Coin Out", ["100,70", "50,60"], {"coin_in": "wagered", "coin_out": "won"}, 20),
        ("Loss,Status", ["20,Closed", "900,VOID"], {"void": "skip"}, 20),
        ("Loss,Status", ["20,Closed", "900,Refunded"], {"void": "skip"}, 20),
        ("Loss,IsVoid", ["20,0", "900,1"], {"void": "skip"}, 20),
        ("Loss,Cancelled", ["20,N", "900,Y"], {"void": "skip"}, 20),
        ("Wagered,Won,Loss", ["100,70,30", "50,60,-10"], {}, 20),
    ],
)
def test_money_is_read_as_the_file_bears_out_or_asked_about(add, header, rows, answers, loss):
    lines = (f"Player,Start,{header}", *(f"K,2025-06-0{day} 12:00,{row}" for day, row in enumerate(rows, 1)))
    if answers:
        assert asked(add, *lines).key == next(iter(answers))
    assert add(*lines, **answers).summary["net_loss"] == loss


def test_answers_and_mappings_are_kept_for_the_next_file_with_that_header(workspace, saved):
    first, second = (saved("Who,Start,Net", f"K,0{day}/06/2025 12:00,-5", name=f"{day}.csv") for day in (1, 2))
    options = ("--map", "player_id=Who", "--date-order", "dmy")
    assert "--answer net_loss=gain" in egm_error(workspace, "risk", "ratings", first, *options)
    egm(workspace, "risk", "ratings", first, *options, "--answer", "net_loss=gain")
    found = egm(workspace, "risk", "ratings", second)
    assert (found["net_loss"], found["last"]) == (10, "2025-06-02")


@pytest.mark.parametrize(
    ("header", "cells", "code"),
    [("Loss", "€5", "EUR"), ("Loss", "5.00 £", "GBP"), ("Loss (CHF)", "5", "CHF"), ("Loss €", "5", "EUR"),
     ("Loss,Currency", "$5,cad", "CAD"), ("Loss,Currency", "5,Euros", "EUR"), ("Loss", "$5", "USD"),
     ("Loss", "5", None)],
)  # fmt: skip
def test_the_currency_is_an_iso_code(add, header, cells, code):
    assert add(f"Player,Start,{header}", f"K,2025-06-07 12:00,{cells}").summary["currency"] == code


def test_markers_keep_their_source_whichever_was_loaded_last(workspace, add, saved):
    def load(day):
        rows = (f"2025-05-0{day} 10:00:0{second},P{day},1,0" for second in range(5))
        egm(workspace, "ingest", saved("timestamp,player_id,amount,win", *rows, name="log.csv"))
        egm(workspace, "sessionize")

    add(HEADER, *STORED)
    load(1)
    assert compute_markers(workspace).params["source"] == "sessions"
    add(HEADER, "C3,BJ-1,2025-05-03 14:00:00,40,50")
    assert compute_markers(workspace).params["source"] == "sessions"
    compute_markers(workspace, source="ratings")
    load(2)
    assert compute_markers(workspace).params["source"] == "ratings"


def test_a_file_a_night_leaves_no_copy_a_night(workspace, add, saved):
    def night(day):
        return add(HEADER, f"A1,BJ-1,2025-05-{day:02} 14:35:20,{day},{day}")

    nights = [night(1), night(2)]
    compute_markers(workspace)
    nights += [night(3), night(4)]
    nights += [add_ratings(workspace, file=saved(HEADER, *STORED), replace=True), night(6), night(7)]
    corrected = saved(HEADER, "A1,BJ-1,2025-05-07 14:35:20,70,70")
    nights += [add_ratings(workspace, file=corrected, answers={"overlap": "correct"}), *map(night, range(9, 18))]
    assert workspace.results(kinds.RISK_RATINGS) == [nights[place] for place in (0, 1, 3, 4, 6, 7, *range(9, 17))]
    assert len(read_frame(nights[-1], "ratings")) == len(STORED) + 11
    delete_results(workspace, [one.id for one in nights[-7:]])
    assert len(read_frame(night(20), "ratings")) == len(STORED) + 5


def test_a_bare_dollar_sign_fits_any_dollar_and_a_stated_dollar_only_its_own(workspace, add):
    set_currency(workspace, "CAD")
    with pytest.raises(UserError, match="is in USD, but the workspace's setting is in CAD"):
        add("player_id,start,loss,currency", "A,2025-01-01,5,USD")
    assert "a net loss of 5.00 $;" in add("player_id,start,loss", "A,2025-01-01,$5").description
    assert "a net loss of 12.00 CAD;" in add("player_id,start,loss,currency", "B,2025-01-02,7,CAD").description


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["player_id,start,loss,currency", "A,2025-01-01,5,USD", "A,2025-01-02,5,EUR"], "more than one currency"),
        (["player_id,start,loss", "A,2025-01-01,$5", "A,2025-01-02,€5"], "currenc"),
        (["player_id,start,loss", "A,2025-01-01,€5"], "more than one currency"),
        (["player_id,start,loss,currency", "A,2025-01-01,5,CAD"], "more than one currency"),
        (["player_id,start,loss", "A,2025-01-01,lots", "A,2025-01-02,5"], "Line 2: loss is “lots”"),
        (["player_id,start,end,loss", "A,2025-01-02,2025-01-01,5"], "before the start"),
        (["player_id,date,time in,time out,loss", "A,2025-01-02,14:00,13:50,5"], "before the start"),
        (["player_id,date,time,loss", "A,2025-01-02,14:00,5", "A,2025-01-02,,5"], "Line 3: time is empty"),
        (["player_id,start,loss", "A,2025-01-01,5", "A,2125-01-02,5"], "Line 3: .* in the future"),
    ],
)
def test_bad_ratings_are_refused_and_lose_nothing(workspace, add, lines, message):
    add("player_id,start,loss,currency", "Z,2024-12-01,5,USD")
    with pytest.raises(UserError, match=message):
        add(*lines)
    assert [result.summary["ratings"] for result in workspace.results()] == [1]


@pytest.mark.parametrize(
    ("again", "loss"),
    [
        (lambda rows: rows.assign(Start=rows["Start"].dt.floor("min")), 105),
        (lambda rows: rows.assign(Start=rows["Start"].dt.floor("h")), 105),
        (lambda rows: rows.assign(Start=rows["Start"].dt.date), 105),
        (lambda rows: rows.assign(Start=rows["Start"] + pd.Timedelta(hours=4)), 105),
        (lambda rows: rows.assign(Member="00" + rows["Member"]), 105),
        (lambda rows: rows.assign(Table=rows["Table"].str.replace("-", "")), 105),
        (lambda rows: rows.assign(Loss=[55, -20, 75]), 110),
    ],
)
def test_the_same_play_in_another_form_is_asked_about(add, saved, again, loss):
    add(HEADER, *STORED)
    lines = again(pd.read_csv(saved(HEADER, *STORED), parse_dates=["Start"])).to_csv(index=False).splitlines()
    assert asked(add, *lines).key == "overlap"
    assert totals(add(*lines, overlap="correct")) == (3, loss)
    assert add(*lines).summary["added"] == 0


@pytest.mark.parametrize(("choice", "expected"), [("correct", (3, 110)), ("replace", (2, 130)), ("add", (4, 160))])
def test_each_answer_to_an_overlap(add, choice, expected):
    add(HEADER, *STORED)
    assert totals(add(HEADER, STORED[0].replace(",50", ",55"), STORED[2], overlap=choice)) == expected


def test_other_play_in_the_same_period_goes_in_unasked(add):
    add(HEADER, *STORED)
    assert totals(add(HEADER, "C3,BJ-1,2025-05-02 14:35:20,30,5", "A1,AR-1,2025-05-02 17:00:00,10,1")) == (5, 111)


def test_a_second_session_on_a_day_without_times_is_asked_about(add):
    add("Player,Date,Loss", "K,2025-06-07,30")
    assert asked(add, "Player,Date,Loss", "K,2025-06-07,4").key == "overlap"
    assert totals(add("Player,Date,Loss", "K,2025-06-07,30", "K,2025-06-07,4", "K,2025-06-08,30")) == (3, 64)


def test_a_fuller_export_fills_gaps(add):
    add("Player,Start,Loss", "K,2025-06-07 12:00,30")
    assert spans(add("Player,Start,Minutes,Loss", "K,2025-06-07 12:00,15,30")) == ["07 12:00 to 07 12:15"]


def test_every_row_and_column_is_accounted_for(add):
    lines = (f"{HEADER},Host", *(f"{row},Ann" for row in STORED * 2), "Total,,,,210,")
    assert asked(add, *lines).key == "copies"
    result = add(*lines, copies="skip")
    assert totals(result) == (3, 105)
    assert all(words in " ".join(result.summary["notes"]) for words in ("line 8", "3 rows that repeat", "read: Host"))


@pytest.mark.parametrize(("choice", "origins"), [("mix", {"real", "simulated"}), ("drop", {"real"})])
def test_simulated_and_real_ratings_are_not_mixed_unasked(add, choice, origins):
    simulated = "SIM-P1,BJ-1,2025-04-01 12:00:00,5,1"
    assert asked(add, HEADER, simulated, *STORED).key == "simulated"
    assert add(HEADER, simulated).origins == {"simulated"}
    assert asked(add, HEADER, *STORED).key == "simulated"
    assert add(HEADER, *STORED, simulated=choice).origins == origins


def test_real_ratings_keep_every_session_and_every_dollar(workspace):
    path = shared("ratings/table_play.csv")
    added = egm(workspace, "risk", "ratings", path)
    assert (added["ratings"], added["players"], added["currency"]) == (13_407, 537, "USD")
    assert egm(workspace, "risk", "ratings", path)["added"] == 0
    result = compute_markers(workspace, window_months=24)
    assert {"Bets a minute", "Refills a session", "Persona mix"} <= set(result.summary["unavailable"])
    markers, lost = load_markers(result), pd.read_csv(path).groupby("Player Name")["Session Player Lost Dollars"].sum()
    assert markers["net_loss"].to_dict() == lost.to_dict()
    assert (markers["loss_per_month"].abs() <= markers["net_loss"].abs()).all()


def test_real_ratings_in_overlapping_files_and_any_order_equal_one_load(workspace, tmp_path):
    table = pd.read_csv(shared("ratings/table_play.csv"))
    day = pd.to_datetime(table["Play End Date Hour"]).dt.day_of_year
    for first in np.random.default_rng(0).permutation(np.arange(0, 366, 46)):
        part = written(table[day.between(first, first + 48)], tmp_path / "part.csv")
        result = add_ratings(workspace, file=part, date_order="mdy")
    assert totals(result) == (13_407, table["Session Player Lost Dollars"].sum())
