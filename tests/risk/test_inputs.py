import pandas as pd
import pytest

from egm_core.errors import UserError
from egm_core.risk.screens import read_screens
from egm_core.steps.risk_inputs import reading
from egm_core.steps.risk_markers import load_markers
from egm_core.store import kinds
from tests.support import egm, egm_error, shared

ITEMS = ",".join(f"pgsi_{item}" for item in range(1, 10))


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="file.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return save


def screens(path, links=None, **options):
    with reading(path) as table:
        return read_screens(table, options.pop("mapping", {}), links, **options)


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
        ["player_id,PGSI total", "007,8", "7,7"],
        ["player_id,label", "007,Yes", "7,no"],
        ["player_id,label", "007,1", "7,0"],
        ["player_id,label", "007,TRUE", "7,FALSE"],
    ],
)
def test_every_form_of_screen_gives_the_same_people(saved, lines):
    assert screens(saved(*lines)).people(8)["positive"].to_dict() == {"007": True, "7": False}


def test_unanswered_items_count_only_where_they_cannot_change_the_outcome(saved):
    found = screens(saved(f"player_id,{ITEMS}", "A,3,3,3,,,,,,", "B,3,3,,0,0,0,0,0,0", "C,1,Refused,0,0,0,0,0,0,0"))
    assert found.people(8)["positive"].to_dict() == {"A": True, "C": False}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([f"player_id,{ITEMS}", "A" + ",1" * 9, "B" + ",1" * 8 + ",4"], "file.csv: Line 3: pgsi_9 is “4”"),
        ([f"player_id,{ITEMS}", "A" + ",Often" * 9], "“Often”, but an answer is 0 to 3"),
        (["player_id,pgsi_1,pgsi_2", "A,1,1"], "2 were found"),
        (["player_id,pgsi", "A,28"], "0 to 27"),
        (["player_id,label", "A,1", "B,2"], "unclear which is positive"),
        (["who,pgsi", "A,2"], "--map player_id=COLUMN"),
        (["player_id,date,pgsi", "A,2025-03-04,2", "B,,2"], "Line 3: date is empty"),
        (["player_id,Date answered,pgsi", "A,2025-03-04,2"], "--map date=Date answered"),
        (["player_id,date,pgsi", "A,03/04/2025,2"], "03/04/2025"),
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


def test_real_ratings_keep_every_session_and_every_dollar(workspace):
    path = shared("ratings/table_play.csv")
    added = egm(workspace, "risk", "ratings", path)
    assert (added["ratings"], added["players"], added["currency"]) == (13_407, 537, "$")
    assert egm(workspace, "risk", "ratings", path)["added"] == 0
    unavailable = egm(workspace, "risk", "markers", "--window-months", 24)["unavailable"]
    assert {"Bets a minute", "Refills a session", "Persona mix"} <= set(unavailable)
    lost = pd.read_csv(path).groupby("Player Name")["Session Player Lost Dollars"].sum()
    assert load_markers(workspace.latest(kinds.RISK_MARKERS))["net_loss"].to_dict() == lost.to_dict()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["player_id,start,loss,currency", "A,2025-01-01,5,USD", "A,2025-01-02,5,EUR"], "more than one currency"),
        (["player_id,start,loss", "A,2025-01-01,$5", "A,2025-01-02,€5"], "currenc"),
        (["player_id,start,loss,currency", "A,2025-01-01,5,EUR"], "more than one currency"),
        (["player_id,start,loss", "A,2025-01-01,5", "A,2025-01-02,lots"], "Line 3: loss is “lots”"),
        (["player_id,start,end,loss", "A,2025-01-02,2025-01-01,5"], "before the start"),
        (["player_id,start,Coin In", "A,2025-01-02,5"], "--map wagered=Coin In"),
    ],
)
def test_bad_ratings_are_refused_and_lose_nothing(workspace, saved, lines, message):
    egm(workspace, "risk", "ratings", saved("player_id,start,loss,currency", "Z,2024-12-01,5,USD"))
    assert message in egm_error(workspace, "risk", "ratings", saved(*lines))
    assert [result.summary["ratings"] for result in workspace.results()] == [1]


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
