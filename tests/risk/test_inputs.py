from types import SimpleNamespace

import pandas as pd
import pytest

from egm_core.errors import Question, UserError
from egm_core.risk.screens import read_screens
from egm_core.steps.risk_inputs import reading, remembering
from egm_core.steps.risk_markers import load_markers
from egm_core.store import kinds
from tests.support import egm, shared

ITEMS = ",".join(f"pgsi_{item}" for item in range(1, 10))


def screens(path, links=None, time_zone="UTC", **answers):
    with reading(SimpleNamespace(time_zone=time_zone), path, answers=answers) as file:
        return read_screens(file, links)


@pytest.mark.parametrize(
    "lines",
    [
        [f"player_id,{ITEMS}", "007,3,3,2,0,0,0,0,0,0", "7,3,3,1,0,0,0,0,0,0"],
        [
            f"Card ID,{ITEMS}",
            "007,Almost always,ALWAYS,most of the time" + ",Never" * 6,
            "7" + ",Sometimes" * 7 + ",0,0",
        ],
        [
            "id,afford,more,back,borrow,problem,health,critics,money,guilt",
            "007,3,3,2,0,0,0,0,0,0",
            "7,0,0,0,0,3,3,1,0,0",
        ],
        [f"player_id,{ITEMS}", "007" + ",2 - Sometimes" * 8 + ",1 - Never", "7" + ",Never (1)" * 9],
        ["player_id,PGSI total", "007,8", "7,7"],
        ["ID,Card No,PGSI score", "1,007,8", "2,7,7"],
        ["player_id,label", "007,Yes", "7,no"],
        ["player_id,label", "007,1", "7,0"],
        ["player_id,label", "007,TRUE", "7,FALSE"],
    ],
)
def test_every_form_of_screen_gives_the_same_people(saved, lines):
    assert screens(saved(*lines)).people(8)["positive"].to_dict() == {"007": True, "7": False}


@pytest.mark.parametrize(
    ("lines", "key", "choice"),
    [
        ([f"player_id,{ITEMS}", "A,3,3,3,3,1,1,1,1,1", "B" + ",1" * 9], "never", "1"),
        ([f"player_id,{ITEMS}", "A,4,4,4,1,1,1,1,1,1", "B,2" + ",1" * 8], "never", "1"),
        (["player_id,pgsi", "A,17", "B,9"], "never", "1"),
        (["player_id,label", "A,1", "B,2"], "positive", "1"),
        (["player_id,result", "A,Severe", "B,Mild"], "positive", "severe"),
        (["player_id,label", "A,Problem", "B,Low", "C,Moderate", "D,Low"], "positive", "Moderate+Problem"),
        (["player_id,Date answered,pgsi", "A,2025-03-04,8", "B,2025-03-04,0"], "date", "Date answered"),
        (["player_id,When,pgsi", "A,2025-03-04,8", "B,2025-03-05,0"], "date", "When"),
        (["player_id,date,pgsi", "A,03/04/2025,8", "B,03/04/2025,0"], "date_order", "mdy"),
        (["player_id,Status,pgsi", "A,Done,8", "B,Done,0", "B,Survey Preview,27"], "void", "skip"),
    ],
)
def test_a_screen_that_can_be_read_in_two_ways_is_asked_about(saved, lines, key, choice):
    with pytest.raises(Question) as asked:
        screens(saved(*lines))
    assert (asked.value.key, "line 2" in asked.value.cause or key == "void") == (key, True)
    people = screens(saved(*lines), **{key: choice}).people(8)
    assert people.loc[["A", "B"], "positive"].tolist() == [True, False]
    assert people["date"].notna().all() == key.startswith("date")


@pytest.mark.parametrize("day", ["14 Mar 2024", '"March 14, 2024"', "14-Mar-24"])
def test_a_date_may_name_its_month(saved, day):
    assert str(screens(saved("player_id,date,pgsi", f"A,{day},2")).rows["date"].iloc[0].date()) == "2024-03-14"


def test_answers_about_screens_are_saved_for_their_header_and_their_choices(workspace, saved):
    def positive(groups, **answers):
        path = saved("player_id,label", *(f"P{number},{group}" for number, group in enumerate(groups.split())))
        with reading(workspace, path, answers=answers) as file, remembering(workspace, file, None):
            return read_screens(file).positive(8).tolist()

    assert positive("low high", positive="high") == [False, True]
    assert positive("high high low") == [True, True, False]
    for groups, answers in (("low high severe", {}), ("low high", {"saved": "forget"})):
        with pytest.raises(Question, match="positive screen"):
            positive(groups, **answers)


def test_a_column_that_only_sounds_like_a_date_is_none(saved):
    assert screens(saved("player_id,validated,pgsi", "A,yes,2")).rows["date"].isna().all()


@pytest.mark.parametrize("below", [1, 2])
def test_a_survey_tools_rows_below_the_header_are_no_screens(workspace, saved, below):
    questions = "Your card,Recorded Date," + ",".join(f"{item}. How often?" for item in range(1, 10))
    names = ",".join(f'"{{""ImportId"":""QID{number}""}}"' for number in range(11))
    rows = ["A,2025-02-03 09:00:00" + ",Sometimes" * 9, "B,2025-02-03 10:00:00" + ",Never" * 9]
    with reading(workspace, saved(f"player_id,RecordedDate,{ITEMS}", *[questions, names][:below], *rows)) as file:
        people = read_screens(file).people(8)
    assert (people["positive"].to_dict(), people["date"].dt.hour.tolist()) == ({"A": True, "B": False}, [9, 10])
    assert "of subheadings, from line 2" in file.notes[0]


def test_unanswered_items_count_only_where_they_cannot_change_the_outcome(saved):
    found = screens(saved(f"player_id,{ITEMS}", "A,3,3,3,,,,,,", "B,3,3,,0,0,0,0,0,0", "C,1,Refused,0,0,0,0,0,0,0"))
    assert found.people(8)["positive"].to_dict() == {"A": True, "C": False}
    assert found.uncounted(8) == ["Not counted: 1 screen with no result, or too incomplete to score."]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([f"player_id,{ITEMS}", "A" + ",0" * 9, "B" + ",1" * 8 + ",4"], "file.csv: Line 3: pgsi_9 is “4”"),
        ([f"player_id,{ITEMS}", "A" + ",Often" * 9], "“Often”, but an answer is 0 to 3"),
        (["player_id,pgsi_1,pgsi_2", "A,1,1"], "2 were found"),
        (["player_id,pgsi", "A,28", "B,0"], "0 to 27"),
        (["player_id,date,pgsi", "A,2125-03-04,2"], "in the future"),
        (["who,pgsi", "A,2"], "--map player_id=COLUMN"),
        (["player_id,date,pgsi", "A,2025-03-04,2", "B,,2"], "Line 3: date is empty"),
    ],
)
def test_a_bad_screen_is_refused_with_its_cause(saved, lines, message):
    with pytest.raises(UserError, match=message):
        screens(saved(*lines))


def test_a_window_ends_with_the_screens_local_day_or_at_its_time(saved):
    path = saved("player_id,date,pgsi", "A,2025-03-04,2", "B,2025-03-04 10:00,2")
    dates = screens(path, time_zone="Australia/Brisbane").rows["date"]
    assert dates.dt.strftime("%d %H:%M:%S").tolist() == ["04 13:59:59", "04 00:00:00"]


def test_a_player_with_two_cards_and_two_screens_counts_once_in_their_first_place(saved):
    first = [f"old{number},2025-01-01,0" for number in range(40)]
    again = [f"new{number},2025-06-01,9" for number in range(40)]
    links = pd.DataFrame({"card": [f"old{n}" for n in range(40)], "player": [f"new{n}" for n in range(40)]})
    before = screens(saved("player_id,date,pgsi", *first)).people(8)
    after = screens(saved("player_id,date,pgsi", *again, *first), links).people(8)
    assert after["positive"].tolist() == [True] * 40
    assert after["holdout"].tolist() == before["holdout"].tolist()
    assert 5 < before["holdout"].sum() < 20


def test_the_real_screens_have_their_published_bands():
    assert screens(shared("roulette/screens.csv")).bands() == {"0": 620, "1-2": 382, "3-7": 342, "8+": 157}


def test_a_date_and_a_time_can_be_joined(workspace, saved):
    path = saved(
        "Member,Day,Clock,Minutes,Buy in,Cash out", "A,03/04/2025,05:30,60,100,", "A,04/04/2025,12:00,60,50,20"
    )
    egm(workspace, "risk", "ratings", path, "--map", "start=Day+Clock", "--date-order", "dmy")
    assert egm(workspace, "risk", "markers", "--half-life-months", 0)["date"] == "2025-04-04"
    assert load_markers(workspace.latest(kinds.RISK_MARKERS)).loc["A", ["night_play", "net_loss"]].tolist() == [
        0.25,
        130,
    ]


def test_links_add_up_across_files(workspace, saved):
    egm(
        workspace,
        "risk",
        "ratings",
        saved("player_id,start,loss", "1,2025-01-01,1", "2,2025-01-02,2", "3,2025-01-03,4"),
    )
    egm(workspace, "risk", "links", saved("Old card,New card", "1,2"))
    egm(workspace, "risk", "links", saved("card_id,player_id", "2,P", "3,P"))
    egm(workspace, "risk", "markers")
    assert load_markers(workspace.latest(kinds.RISK_MARKERS))["net_loss"].to_dict() == {"P": 7}


def test_weak_sessions_orphans_and_handovers_keep_each_cards_money(workspace, saved):
    log = saved(
        "machine_id,player_id,timestamp,event,amount,win,credit",
        "M,A,2025-01-01 09:00:00,bet,1,0,0",  # an orphan
        "M,A,2025-01-01 10:00:00,cash_in,50,,50",
        "M,A,2025-01-01 10:00:10,bet,20,0,30",
        "M,A,2025-01-01 12:00:00,bet,30,0,0",  # mostly idle
        "M,B,2025-01-01 12:00:30,cash_in,10,,10",  # a quick handover
        "M,B,2025-01-01 12:00:40,bet,4,1,7",  # unfinished
    )
    egm(workspace, "ingest", log)
    assert egm(workspace, "sessionize")["kept"] == 0
    egm(workspace, "risk", "markers")
    assert load_markers(workspace.latest(kinds.RISK_MARKERS))["net_loss"].to_dict() == {"A": 51, "B": 3}
