"""A file's own evidence against how it is read: what is asked, what each answer gives, and what needs no question."""

import re
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from egm_core.errors import Question, UserError
from tests.logs.reading import START, answering, log, money, read, write

# Name -> header, rows, the questions with their answers, and what is then staked and won.
MONEY = {
    "a flag beside a profit": ("user,bet,win,pnl", ["a,4,1,8", "a,4,0,-4"], [("pnl|8", "net")], (8, 12)),
    "a flag beside a payout": ("user,bet,win,payout", ["a,4,1,9", "a,4,0,0"], [("payout|9", "win")], (8, 9)),
    "a flag alone": ("user,bet,win", ["a,4,1"] * 3 + ["a,4,0"], [("win|1", "unread")], (16, 0)),
    "a jackpot apart": ("user,bet,win,jackpot", ["a,4,2,0", "a,4,0,90"], [("jackpot|90", "add_to_win")], (8, 92)),
    "the house's net": ("egm,bet,net", ["1,2,2", "1,2,2", "1,2,-3"], [("net|2", "house")], (6, 5)),
    "the house's win": ("egm,bet,win", ["1,2,2", "1,2,2", "1,2,-3"], [("win|2", "net"), ("win|2", "house")], (6, 5)),
    "even money": ("user,bet,profit", ["a,2,2", "a,2,-2", "a,2,2"], [("profit|2", "player")], (6, 8)),
    "prizes under any name": ("user,bet,gewinn", ["a,2,0", "a,2,1", "a,2,4"], [("gewinn|1", "win")], (6, 5)),
    "results under any name": ("user,bet,x", ["a,2,-2", "a,2,3", "a,2,-2"], [("x|-2", "net")], (6, 5)),
    "a status": ("user,bet,win,status", ["a,2,0,Settled", "a,9,0,Voided"], [("status|Voided", "ignore")], (2, 0)),
    "status codes": ("user,bet,bet_status", ["a,2,S", "a,9,X"], [("S", "keep"), ("X", "ignore")], (2, 0)),
    "a flag of tests": ("user,bet,is_test", ["a,2,false", "a,9,true"], [("is_test|true", "ignore")], (2, 0)),
    "a direction": (
        "user,amount,side", ["a,2,DR", "a,5,CR", "a,3,DR"], [("side|DR", "event"), ("DR", "bet"), ("CR", "win")], (5, 5)
    ),
    "a narrative": (
        "user,amount,text", ["a,50,Deposit via bank", "a,2,Bet on Zeus", "a,7,Return from Zeus", "a,3,Bet: Hera"],
        [("text", "event"), ("Return from Zeus", "win")], (5, 7),
    ),
    "a reversal": (
        "user,event,amount", ["a,bet,9", "b,bet,9", "a,bet,2", "a,Bet refund,9", "a,win,3"],
        [("event|Bet refund", "reversal")], (11, 3),
    ),
    "a credit's value": ("egm,bet,denom", ["1,40,0.05", "1,40,0.05"], [("denom|0.05", "denomination")], (4, 0)),
    "thousands": ("egm,Stake (000s)", ["1,2", "1,3"], [("Stake (000s)|2", "1000")], (5000, 0)),
    "a net by its name": ("egm,bet,Win (net)", ["1,2,-2", "1,2,3"], [("Win (net)|-2", "net")], (4, 5)),
    "a word for a loss": ("user,bet,win", ["a,2,lost", "a,2,5", "a,2,lost"], [("win|lost", "empty")], (6, 5)),
    "coins of little value": ("user,bet", ["a,0.00000300", "a,0.00000100"], [("bet|0.00000300", "1000000")], (4, 0)),
    "wins without the stake": (
        "egm,bet,win,balance", ["1,2,0,8", "1,2,2,10", "1,2,0,8", "1,2,4,12"], [("balance|win", "net")], (8, 14)
    ),
    "wins in cents": ("user,bet,win", ["a,1,0", "a,1,200", "a,1,100"] * 4, [("win|200", "keep")], (12, 1200)),
    "hardly a win": ("user,bet,win", ["a,5,0", "a,5,0.10"] * 200, [("win|0.10", "keep")], (2000, 20)),
    "one machine's rows all bad": (
        "egm,bet", ["1,2"] * 40 + ["2,two"] * 3, [("bet|two|egm|2", "reject")], (80, 0)
    ),
    "the house's result under any name": (
        "user,bet,hold", ["a,2,2", "a,2,-3", "a,2,2"], [("hold|2", "net"), ("hold|2", "house")], (6, 5)
    ),
    "a flag in words": (
        "user,bet,won,x", ["a,4,Y,9", "a,4,N,0", "a,4,Y,2"], [("won|Y", "unread"), ("x", "win")], (12, 11)
    ),
    "a flag as a float": ("user,bet,win", ["a,4,1.0"] * 3 + ["a,4,0.0"], [("win|1.0", "unread")], (16, 0)),
    "a flag beside any prize": ("user,bet,win,gain", ["a,4,1,9", "a,4,0,0"], [("gain|9", "win")], (8, 9)),
    "events in any language": (
        "user,amount,art", ["a,2,Einsatz", "a,5,Gewinn", "a,3,Einsatz"],
        [("art|Einsatz", "event"), ("Einsatz", "bet"), ("Gewinn", "win")], (5, 5),
    ),
    "a failed check": ("user,bet,is_valid", ["a,2,true", "a,9,false"], [("is_valid|false", "ignore")], (2, 0)),
    "a status in French": ("user,bet,état", ["a,2,réglé", "a,9,annulé"], [("état|annulé", "ignore")], (2, 0)),
    "a status in a phrase": ("user,bet,state", ["a,2,OK", "a,9,VOID_BY_HOST"], [("state", "ignore")], (2, 0)),
    "a column of units": ("user,bet,unit", ["a,200,cents", "a,50,cents"], [("unit|cents", "0.01")], (2.5, 0)),
    "free play": ("user,bet,mode", ["a,2,real", "a,9,Free Play"], [("mode|Free Play", "ignore")], (2, 0)),
    "a mode in a phrase": ("user,bet,mode", ["a,2,live 1", "a,9,demo 2"], [("mode|demo 2", "ignore")], (2, 0)),
    "play money under any name": ("user,bet,x", ["a,2,cash", "a,9,PLAY_MONEY"], [("x|PLAY_MONEY", "ignore")], (2, 0)),
    "a multiplier alone": (
        "user,bet,multiplier", ["a,50,0", "a,0.25,1.33", "a,40,2.5"], [("multiplier", "times_stake")], (90.25, 100.33)
    ),
    "a multiple with its sign": (
        "user,bet,outcome", ["a,4,2.5x", "a,2,0x", "a,2,×3"], [("outcome|2.5x", "times_stake")], (8, 16)
    ),
    "a payout as a multiple": ("user,bet,payout", ["a,4,x2.5", "a,2,0"], [("payout|x2.5", "times_stake")], (6, 10)),
    "a type that never wins": (
        "user,bet,win,type", ["a,50,0,Einzahlung", "a,2,3,Spiel"] * 3,
        [("type", "event"), ("Einzahlung", "cash_in"), ("Spiel", "bet")], (6, 9),
    ),
    "one person": ("bet,win", ["2,0", "2,3"], [("", "one_person")], (4, 3)),
}  # fmt: skip


@pytest.mark.parametrize("case", MONEY)
def test_the_answer_gives_the_right_money(tmp_path, case):
    header, rows, steps, expected = MONEY[case]
    assert money(answering(log(tmp_path, header, rows), *steps)) == expected


@pytest.mark.parametrize("case", ["a flag alone", "a flag beside a profit", "the house's win"])
def test_an_answer_overrules_a_column_that_was_given(tmp_path, case):
    header, rows, steps, expected = MONEY[case]
    assert money(answering(log(tmp_path, header, rows), *steps, columns={"win": "win"})) == expected


PLAIN = {
    "a profit that agrees": ("user,bet,win,profit", ["a,4,9,5", "a,4,0,-4"], (8, 9)),
    "a multiplier": ("user,bet,win,payout_x", ["a,4,10,2.5", "a,4,0,0"], (8, 10)),
    "a multiple beside the win": ("user,bet,win,result", ["a,4,10,2.5x", "a,4,0,0x"], (8, 10)),
    "a player's net": ("user,bet,net", ["a,2,-2", "a,2,-2", "a,2,0.5"], (6, 2.5)),
    "outcomes": ("user,bet,win,status", ["a,2,0,LOST", "a,2,5,WON"], (4, 5)),
    "a meter of games": ("egm,bet,games_played", ["1,2,71", "1,2,72", "1,2,73"], (6, 0)),
    "dashes for losses": ("user,bet,win", ["a,2,--", "a,2,5", "a,2,--"], (6, 5)),
    "a place and a check": ("user,bet,state,validated", ["a,2,NJ,yes", "a,2,PA,no"], (4, 0)),
    "words that each player keeps": ("user,amount,device", ["a,2,app", "b,2,web"] * 3, (12, 0)),
    "words beside a stake": ("user,stake,colour", ["a,2,red", "a,2,black"] * 3, (12, 0)),
    "a jackpot's funding": ("user,bet,win,jackpot_contribution", ["a,2,0,0.02", "a,4,5,0.04"], (6, 5)),
    "its funding and no win": ("user,bet,jackpot_contribution", ["a,2,0.02", "a,4,0.04"], (6, 0)),
    "types of game": ("user,amount,type", ["a,2,Slots", "a,2,Video Poker"] * 2, (8, 0)),
    "types that all win": ("user,bet,win,type", ["a,2,0,X", "a,2,0,Y", "a,2,3,X", "a,2,4,Y"], (8, 7)),
    "one great win": ("user,bet,win", ["a,1,0"] * 30 + ["a,1,5000"], (31, 5000)),
    "a cell with no name": ("user,bet,win", ["a,2,0,red", "a,2,4,odd"], (4, 4)),
}


@pytest.mark.parametrize("case", PLAIN)
def test_a_plain_file_needs_no_answer(tmp_path, case):
    header, rows, expected = PLAIN[case]
    assert money(read(log(tmp_path, header, rows))) == expected


@pytest.mark.parametrize("seed", range(12))
def test_fair_play_of_any_length_needs_no_answer(tmp_path, seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([5, 40, 300, 2_000]))
    stakes = random.choice([0.2, 1, 5], count)
    wins = stakes * random.choice([0, 0.5, 2, 10, 200], count, p=[0.77, 0.1, 0.1, 0.028, 0.002])
    credits = 5_000 + np.cumsum(wins - stakes)
    rows = [f"1,{stake:.2f},{win:.2f},{credit:.2f}" for stake, win, credit in zip(stakes, wins, credits, strict=True)]
    assert len(read(log(tmp_path, "egm,bet,win,credit", rows)).rows) == count


def test_a_status_is_noticed_however_late(tmp_path, small_blocks):
    path = log(tmp_path, "user,bet,outcome", ["a,1,done"] * 50 + ["a,90,cancelled"])
    found = answering(path, ("outcome|cancelled", "ignore"))
    assert (money(found), found.ignored) == ((50, 0), 1)


@pytest.mark.parametrize(("header", "step"), [("egm,bet,spin_count", 7), ("egm,bet,n", 3_600), ("egm,bet,n", 86_400)])
def test_totals_for_a_period_are_not_plays(tmp_path, header, step):
    path = log(tmp_path, header, ["1,80,31", "1,20,9", "1,55,40", "1,10,4"], step)
    with pytest.raises(Question, match="Totals for a period are not plays"):
        read(path)
    with pytest.raises(UserError):
        read(path, answers={"count:spincount": "totals"})


def test_meters_are_not_plays(tmp_path):
    with pytest.raises(Question, match="only ever rise"):
        read(log(tmp_path, "egm,wagered,won", ["1,500,470", "1,502,470", "1,503,475", "1,508,475", "1,510,476"]))


@pytest.mark.parametrize(
    ("name", "balances", "steps"),
    [
        ("Opening balance", [10, 8, 11, 9], []),
        ("balance", [10, 8, 11, 9], [("balance|8", "before")]),
        ("balance", [8, 6, 9, 7], [("balance|6", "between")]),
        ("balance", [800, 1100, 900, 700], [("balance|1100", "0.01")]),
    ],
)
def test_a_balance_becomes_the_credit_after_its_row(tmp_path, name, balances, steps):
    rows = [f"1,2,{win},{balance}" for win, balance in zip([0, 5, 0, 0], balances, strict=True)]
    found = answering(log(tmp_path, f"egm,bet,win,{name}", rows), *steps, columns={"credit": name})
    assert found.column("credit") == [800, 1100, 900, 700]


@pytest.mark.parametrize(("card", "steps"), [("0000", []), ("99999", [("99999|card", "nobody")])])
def test_a_card_on_two_machines_at_once_is_no_card(tmp_path, card, steps):
    rows = [f"1,{card},2", f"2,{card},2"] * 2 + ["3,41,2"]
    assert answering(log(tmp_path, "egm,card,bet", rows), *steps).column("player_id") == [None] * 4 + ["41"]


def test_what_one_file_shows_of_a_card_holds_for_the_others(tmp_path):
    quiet = write(
        tmp_path, "timestamp,egm,card,bet", "2023-05-16 10:00:01,1,0,2", "2023-05-16 10:00:09,1,1,2", name="quiet.csv"
    )
    found = read(quiet, log(tmp_path, "egm,card,bet", ["1,0,2", "2,0,2"] * 2))
    assert found.column("player_id") == [None, "1"] + [None] * 4


def test_a_card_that_moves_on_is_a_person_and_a_spreadsheet_error_is_not(tmp_path):
    rows = ["1,0,2", "1,0,2", "2,0,2", "2,#N/A,2", "3,1,2"]
    assert read(log(tmp_path, "egm,card,bet", rows)).column("player_id") == ["0", "0", "0", None, "1"]


@pytest.mark.parametrize("card", ["999999", "-1", "0", "Guest"])
def test_a_stand_in_card_is_asked_about_on_one_machine_too(tmp_path, card):
    path = log(tmp_path, "egm,card,bet", [f"1,{card},2", "1,4100,2"])
    assert answering(path, (f"{card}|card", "nobody")).column("player_id") == [None, "4100"]
    assert answering(path, (card, "person")).column("player_id") == [card, "4100"]


@pytest.mark.parametrize("name", ["stake_x100", "stake_sats", "bet_gwei", "Einsatz x100", "stake_100", "stake_value"])
def test_a_mapped_amount_keeps_its_qualifier(tmp_path, name):
    steps = [] if name == "stake_value" else [(f"{name}|200", "0.01")]
    found = answering(log(tmp_path, f"user,{name}", ["a,200"]), *steps, columns={"amount": name})
    assert money(found) == (2 if steps else 200, 0)


@pytest.mark.parametrize(
    ("name", "choice", "hour"),
    [("Time Pacific", "US/Pacific", 3), ("New York time", "America/New_York", 0), ("time_vegas", "UTC", 20),
     ("server_time", "UTC", 20), ("Time Placed", "", 11), ("time_of_bet", "", 11)],
)  # fmt: skip
def test_a_mapped_time_keeps_its_zone(tmp_path, name, choice, hour):
    path, steps = log(tmp_path, "user,bet", ["a,1"], time=name), [(name, choice)] * bool(choice)
    found = answering(path, *steps, columns={"timestamp": name}, zone="Asia/Tokyo")
    assert found.column("timestamp")[0][11:] == f"{hour:02}:11:07"


def test_a_mapped_multiplier_is_not_money(tmp_path):
    path = log(tmp_path, "user,bet,multiplier", ["a,400,0", "a,400,1.5"])
    assert money(answering(path, ("multiplier", "times_stake"), columns={"win": "multiplier"}, unit=0.01)) == (8, 6)


def test_a_round_is_not_a_game(tmp_path):
    rounds = [f"a,R{7000 + n},2" for n in range(60)]
    assert "game_id" not in read(log(tmp_path, "user,game,bet", rounds)).rows[0]
    assert (
        answering(log(tmp_path, "user,game,bet", rounds[:4]), ("game|R7000", "game_id")).rows[0]["game_id"] == "R7000"
    )
    shared = [f"p{n % 10},R{n // 10},2" for n in range(60)]
    assert "game_id" not in read(log(tmp_path, "user,game,bet", shared)).rows[0]


SECONDS = "{:%Y-%m-%d %H:%M:%S}"


@pytest.mark.parametrize(
    ("name", "spell", "steps", "first"),
    [
        ("time_utc", SECONDS, [], "20:11:07"),
        ("Time (UTC+5:30)", SECONDS, [], "14:41:07"),
        ("Time (Europe/Berlin)", SECONDS, [], "18:11:07"),
        ("Time (local)", SECONDS, [], "23:11:07"),
        ("Time (PST)", SECONDS, [("Time (PST)|2023-05-17 20:11:07", "-0800")], "04:11:07"),
        ("Time (server)", SECONDS, [("Time (server)", "UTC")], "20:11:07"),
        ("time", SECONDS + " CDT", [("time|2023-05-17 20:11:07 CDT", "-0500")], "01:11:07"),
        ("time", "{:%d-%b-%y %I.%M.%S.%f %p} +02:00", [], "18:11:07"),
        ("time", "{0:%m}.{0:%m.%Y %H:%M:%S}", [], "23:11:07"),
        ("time", "06.{:%m.%Y %H:%M:%S}", [("time|06.05.2023 20:11:07", "mdy")], "23:11:07"),
    ],
)
def test_a_zone_is_never_dropped(tmp_path, name, spell, steps, first):
    found = answering(log(tmp_path, "user,bet", ["a,1"] * 2, time=name, spell=spell), *steps, zone="America/Halifax")
    assert found.column("timestamp")[0][11:] == first


def test_seconds_since_1960_are_in_the_future(tmp_path):
    seconds = int((datetime.now() - datetime(1960, 1, 1)).total_seconds())
    path = write(tmp_path, "user,time,bet", f"a,{seconds},1")
    found = answering(path, (f"time|{seconds}", "1960_utc"))
    assert found.column("timestamp") == [(datetime(1960, 1, 1) + timedelta(seconds=seconds)).isoformat()]


def test_times_that_tell_nothing_are_not_taken(tmp_path):
    with pytest.raises(UserError, match=r"“1.68435E\+09” in “time” .* A spreadsheet has rounded the time"):
        read(write(tmp_path, "user,time,bet", "a,1.68435E+09,1", "a,1.68435E+09,2"))
    with pytest.raises(Question, match="every row has the same time"):
        read(log(tmp_path, "user,bet", ["a,1"] * 4, step=0))


def test_one_bad_date_does_not_move_a_file(tmp_path):
    path = write(tmp_path, "user,time,bet", *(f"a,07/{month}/2023 10:00:0{n},1" for n, month in enumerate([2, 2, 20])))
    found = answering(path, ("07/2/2023 10:00:00|07/20/2023 10:00:02", "dmy"))
    assert ({time[:10] for time in found.column("timestamp")}, list(found.reasons)) == ({"2023-02-07"}, [4])


@pytest.mark.parametrize("name", ["business_day", "date"])
def test_a_day_that_runs_past_midnight(tmp_path, name):
    rows = [f"1,2023-05-17,{clock},1" for clock in ("23:50:03", "23:59:09", "00:04:10")]
    found = answering(write(tmp_path, f"egm,{name},time,bet", *rows), (name, "6"))
    assert [time[8:13] for time in found.column("timestamp")] == ["17T23", "17T23", "18T00"]


def test_old_parquet_times_do_not_say_their_zone(tmp_path):
    table = pa.table({"egm": ["1"], "time": [START], "bet": [1.0]})
    pq.write_table(table, tmp_path / "log.parquet", use_deprecated_int96_timestamps=True)
    found = answering(tmp_path / "log.parquet", ("time", "UTC"), zone="Asia/Tokyo")
    assert found.column("timestamp") == [START.isoformat()]


def test_partitions_are_columns_but_only_below_the_given_folder(tmp_path):
    for machine, rows in (("007", 1), ("A%2F1", 1), ("idle", 0)):
        folder = tmp_path / "venue=elsewhere" / "log" / f"machine={machine}"
        folder.mkdir(parents=True)
        pq.write_table(pa.table({"time": [START], "bet": [1.0]})[:rows], folder / "part-0.parquet")
    found = read(tmp_path / "venue=elsewhere" / "log")
    assert (found.column("machine_id"), found.column("venue_id")) == (["007", "A/1"], [None, None])


@pytest.mark.parametrize("order", [1, -1])
def test_a_stray_byte_never_makes_a_second_machine(tmp_path, small_blocks, order):
    rows = ["Zoë,1"] + ["Ann,1"] * 20 + ["Z?,1"]
    path = log(tmp_path, "egm,bet", rows[::order])
    path.write_bytes(path.read_bytes().replace(b"?", b"\xeb"))
    found = answering(path, *[("", "utf-8")][: order < 0])
    assert (set(found.column("machine_id")), len(found.rejects)) == ({"Zoë", "Ann"}, 1)


def test_a_named_encoding_reads_any_other_text(tmp_path):
    path = write(tmp_path, "Автомат,time,bet", "Жук,2023-05-17 10:00,1", encoding="cp1251")
    assert read(path, encoding="cp1251", columns={"machine": "Автомат"}).column("machine_id") == ["Жук"]
    with pytest.raises(UserError, match=re.escape("unknown encoding: klingon")):
        read(path, encoding="klingon")


@pytest.mark.parametrize(
    "zone, choice, hour", [("UTC", "UTC", 20), ("+02:00", "+0200", 18), ("Asia/Tokyo", "Asia/Tokyo", 11)]
)
def test_a_column_of_zones_is_not_dropped(tmp_path, zone, choice, hour):
    path = log(tmp_path, "user,bet,time_zone", [f"a,2,{zone}"])
    found = answering(path, (f"time_zone|{zone}", choice), zone="America/Halifax")
    assert found.column("timestamp") == [f"2023-05-17T{hour}:11:07"]
    path = log(tmp_path, "user,bet,time_zone", [f"a,2,{zone}"], spell="{:%Y-%m-%dT%H:%M:%S}Z")
    assert read(path, zone="America/Halifax").column("timestamp") == ["2023-05-17T20:11:07"]


def test_meters_read_a_little_late_are_not_plays(tmp_path):
    with pytest.raises(Question, match="Totals for a period"):
        read(log(tmp_path, "egm,bet", ["1,300"] * 8, step=3_604))
