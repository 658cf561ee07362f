"""What is asked rather than guessed, and what the answers do."""

import pytest

from egm_core.errors import Question
from egm_core.logs.mapping import Mapping
from tests.logs.reading import bets, read, write


def log(folder, header, *rows):
    lines = (f"2021-03-04 10:{minute:02}:00,{row}" for minute, row in enumerate(rows))
    return write(folder, f"timestamp,{header}", *lines)


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("machine,event,amount", ["1,Coin In,5"], "“Coin In” in “event” on line 2 can mean stakes in North America"),
        ("machine,coin in", ["1,5"], "“coin in” can mean stakes in North America"),
        ("machine,event,amount", ["1,NOTE,5", "1,GAME,1"], "unknown words are: NOTE, GAME"),
        ("machine,what,amount", ["1,cash in,20", "1,bet,1"], "“what” on line 2 looks like the event"),
        ("machine,type,amount", ["1,A,20", "1,B,1", "1,B,1", "1,B,1"], "“type” on line 2 looks like the event"),
        ("machine,amount,line_win_total", ["1,1,5"], "“line_win_total” on line 2 looks like the win"),
        ("player,amount,EGM serial", ["1,1,5"], "“EGM serial” on line 2 looks like the machine"),
        ("machine,stake,wager", ["1,1,5"], "both “stake” and “wager”"),
        ("machine,amount,Amount", ["1,1,5"], "both “amount” and “Amount”"),
        ("machine,bet_credits", ["1,5"], "is in credits"),
        ("machine,amount_cents,win", ["1,500,2"], "not every money column"),
        ("machine,amount,win", ["1,1,-1"] * 5, "as a net would be"),
        ("machine,amount,profit", ["1,1,-9"] * 5, "the house's result"),
        ("machine,amount", ["1,$5", "1,€5"], "more than one currency: “\\$5” .* line 2 and “€5” .* line 3"),
        ("machine,amount,Currency", ["1,5,USD", "1,5,CAD"], "more than one currency"),
        ("machine,amount", ["1,-1"] * 9 + ["1,4"], "both signs"),
        ("machine,event,amount", ["1,bet,1", "1,bet,-1"], "both signs"),
        ("venue,machine,amount", ["A,1,1", "B,1,1"] * 2, "machine “1” is in venues “A” and “B”"),
    ],
)
def test_a_question_names_its_cause(tmp_path, header, rows, cause):
    with pytest.raises(Question, match=cause):
        read(log(tmp_path, header, *rows))


def test_the_later_word_on_a_column_holds():
    unread, mapped = Mapping(answers={"column:round": "unread"}), Mapping(columns={"game_id": "Round"})
    assert (mapped.over(unread), unread.over(mapped)) == (mapped, unread)


def test_own_event_words(tmp_path):
    path = log(tmp_path, "machine,event,amount", "1,COIN-IN,5", "1,NOTE,20", "1,door,")
    found = read(path, events={"Coin In": "bet", "note": "cash in", "Door": "ignore"})
    assert (found.column("event"), found.ignored, found.rejects) == (["bet", "cash_in"], 1, [])


def test_credits_have_one_value_or_one_for_each_row(tmp_path):
    path = log(tmp_path, "machine,amount,win,denom", "1,3,10,0.05", "2,3,0,0.25")
    assert read(path, unit=0.05).column("amount") == [15, 15]
    found = read(path, columns={"denomination": "denom"})
    assert (found.column("amount"), found.column("win")) == ([15, 75], [50, 0])


def test_fractions_of_a_cent_are_rounded_only_when_asked(tmp_path):
    assert read(bets(tmp_path, ["1.2349", "0.996"]), round_cents=True).column("amount") == [123, 100]


def test_a_column_can_be_left_out_on_purpose(tmp_path):
    found = read(log(tmp_path, "machine,amount,win_streak", "1,1,5"), columns={"win": ""})
    assert "win" not in found.rows[0]


def test_a_bonus_column_and_an_outcome_are_not_events(tmp_path):
    found = read(log(tmp_path, "player,bet,Bonus,result,profit", "A,5,3,win,2e1", "A,4,NA,loss,NA"))
    assert [(row["event"], row["amount"], row["win"]) for row in found.rows] == [("bet", 500, 2_500), ("bet", 400, 0)]


def test_one_currency_can_be_kept(tmp_path):
    found = read(log(tmp_path, "machine,amount,currency", "1,$5,USD", "1,6,eur", "1,7,$"), currency="USD")
    assert (found.column("amount"), found.reasons) == ([500, 700], {3: "The row is in another currency"})


def test_a_refund_never_counts_as_a_stake(tmp_path, small_blocks):
    found = read(log(tmp_path, "machine,event,amount", "1,cash_in,20", *["1,bet,-1"] * 20, "1,bet,7"))
    assert (sum(found.column("amount")), list(found.reasons)) == (4_000, [23])


@pytest.mark.parametrize(
    ("signs", "expected"),
    [
        ("negative", [("bet", 100)]),
        ("positive", [("bet", 400)]),
        ("wins", [("bet", 100), ("win", 0)]),
        ("ignore", [("bet", 100), ("bet", 400)]),
    ],
)
def test_the_user_says_what_signs_mean(tmp_path, signs, expected):
    found = read(bets(tmp_path, ["-1", "4"]), signs=signs)
    assert list(zip(found.column("event"), found.column("amount"), strict=True)) == expected


def test_machines_numbered_within_venues_are_joined_and_a_moved_one_is_not(tmp_path):
    path = log(tmp_path, "venue,machine,amount", "A,1,1", "B,1,1", "A,1,1", "B,1,1")
    found = read(path, columns={"machine": "venue+machine"})
    assert (found.column("machine_id"), found.column("venue_id")) == (["A/1", "B/1"] * 2, ["A", "B"] * 2)
    assert read(log(tmp_path, "venue,machine,amount", "A,1,1", "A,1,1", "B,1,1")).column("machine_id") == ["1"] * 3
