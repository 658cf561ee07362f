import json
import random

import pytest

from egm_core.errors import Question
from egm_core.logs.mapping import Mapping
from egm_core.logs.sas.events import read_event
from egm_core.logs.stream import LogStream
from tests.logs.reading import gather, read, write
from tests.support import egm, egm_error, shared

START = 1_600_000_000_000


def event(second, code, meters=None, card="", **data):
    kind = "PACKET_SAS_METERS_CHANGE" if code is None else f"SAS_{code if 'POLL' in code else 'EVENT_CODE_' + code}_X"
    record = {"type": kind, "asset_number": "042", "player_card_number": card, "event_time": START + 1000 * second}
    return record | {"data": data, "meters": meters or {}}


def game(second, credit, win=0, meter=1_025):
    """Five credits of five cents."""
    before = {"CurrentCredits": credit, "CoinIn": meter - 25}
    return [
        event(second, "7E", before, CreditsWagered=5, WagerType=0x42, TotalCoinInMeter=meter),
        event(second + 2, "7F", {"CurrentCredits": credit - 25}, **({"GameWin": win} if win else {})),
    ]


def decoded(folder, *records):
    found = read(write(folder, *map(json.dumps, records), name="events.jsonl"))
    assert len(found.rows) + len(found.rejects) + found.duplicates + found.ignored == len(records)
    return found


def money(found):
    return [(row["event"], row["amount"] or row["win"], row["credit"]) for row in found.rows]


def test_notes_games_cards_and_the_selected_game(tmp_path):
    note = event(0, "4F", {"CurrentCredits": 0}, "C7", DenomCode=4, Bills=11)
    award = event(9, "7C", Amount=500)
    found = decoded(tmp_path, note, event(1, "8C", GameNumber=3), *game(2, 2_000), *game(6, 1_975, 100, 1_050), award)
    assert money(found) == [("cash_in", 2_000, 2_000), ("bet", 25, 1_975), ("bet", 25, 1_950), ("win", 100, 2_050)]
    assert found.column("game_id") == [None, "3", "3", "3"]
    assert (found.rows[0]["machine_id"], found.rows[0]["player_id"]) == ("042", "C7")


def test_a_snapshot_taken_after_the_stake_does_not_take_it_twice(tmp_path):
    assert money(decoded(tmp_path, *game(0, 500), *game(5, 450, meter=1_050)))[1] == ("bet", 25, 450)


@pytest.mark.parametrize(("told", "meters", "direction"), [
    ("68", ["TOTAL_TICKET_IN_CREDITS", "REGULAR_CASHABLE_TICKET_IN_CENTS"], 1),
    ("3D", ["TOTAL_TICKET_OUT_CREDITS", "REGULAR_CASHABLE_TICKET_OUT_CENTS"], -1),
    ("69", ["TOTAL_ELECTRONIC_TRANSFERS_TO_GAMING_MACHINE_CREDITS"], 1),
    ("69", ["TOTAL_ELECTRONIC_TRANSFERS_TO_HOST_CREDITS"], -1),
    ("52", ["TOTAL_HAND_PAID_CANCELLED_CREDITS"], -1),
])  # fmt: skip
@pytest.mark.parametrize("evidence", ["meters", "wrapped meters", "credit"])
def test_tickets_transfers_and_cancelled_credit(tmp_path, told, meters, direction, evidence):
    old, after = 99_999_900 if evidence == "wrapped meters" else 5_000, 475 + 300 * direction
    meters = [] if evidence == "credit" else meters
    packets = [event(11, None, **{name: (old + 300) % 10**8}) for name in meters]
    records = [event(0, None, **dict.fromkeys(meters, old)), *game(1, 500), event(10, told, {"CurrentCredits": 475})]
    found = decoded(tmp_path, *records, *packets, event(12, None, CURRENT_CREDITS=after), *game(20, after, meter=1_050))
    assert money(found)[1:] == [("cash_in" if direction > 0 else "cash_out", 300, after), ("bet", 25, after - 25)]
    assert found.rows[1]["line"] == 4


def test_a_ticket_that_a_poll_and_a_meter_both_give_counts_once(tmp_path):
    records = [event(0, None, TOTAL_TICKET_OUT_CREDITS=0), *game(1, 500), event(5, "3D")]
    polls = [event(second, "POLL_3D", AmountInCents=475) for second in (6, 90)]
    found = decoded(tmp_path, *records, polls[0], event(7, None, TOTAL_TICKET_OUT_CREDITS=475), polls[1])
    assert money(found)[1:] == [("cash_out", 475, 0)]


def test_a_ticket_of_unknown_amount_is_rejected_and_a_refused_one_ignored(tmp_path):
    found = decoded(tmp_path, *game(0, 500), event(5, "67"), event(60, "3D"))
    assert found.reasons == {4: "No poll, meter or change in credit gives the amount"}
    assert "3D" in found.rejects[0]["text"]


@pytest.mark.parametrize(("ends", "told"), [(2, 200_000), (400, 200_000), (2, 0)])
def test_a_hand_paid_jackpot_is_one_win_that_never_reaches_the_meter(tmp_path, ends, told):
    paid = [event(3, "51", {"Jackpot": 0}), event(300, "52", {"Jackpot": 200_000, "CurrentCredits": 475})]
    found = decoded(tmp_path, game(0, 500)[0], event(ends, "7F", GameWin=told), *paid, *game(500, 475, meter=1_050))
    assert sum(found.column("win")) == sum(found.column("hand_paid")) == 200_000
    assert set(found.column("event")) == {"bet", "win"}
    assert found.column("credit")[-2:] == [475, 450]


def test_a_stake_follows_the_meter_through_its_wrap(tmp_path):
    wrapped = event(0, "7E", {"CoinIn": 99_999_900}, CreditsWagered=5, TotalCoinInMeter=400)
    assert money(decoded(tmp_path, event(0, "POLL_1F", Denomination=1), wrapped)) == [("bet", 500, None)]


def test_a_cleared_meter_is_no_payment(tmp_path):
    assert decoded(tmp_path, *(event(n, None, TOTAL_TICKET_IN_CREDITS=v) for n, v in enumerate([7_000, 0]))).rows == []


def test_replayed_events_count_once(tmp_path, small_blocks):
    games = [*game(0, 500, 100), *game(5, 575, meter=1_050)]
    found = decoded(tmp_path, *games, *(record | {"cache_time": START + 99_000} for record in games))
    assert (money(found), found.duplicates) == ([("bet", 25, 475), ("win", 100, 575), ("bet", 25, 550)], 4)


def test_a_game_timed_by_uptime_is_rejected(tmp_path):
    found = decoded(tmp_path, game(0, 500)[0] | {"event_time": 291_995_210})
    assert "machine's start" in found.reasons[1]


def credit(cents):
    return {"CurrentCredits": cents}


def ticket_out(second, amount, before):
    asked = event(second, "POLL_57", credit(before), CashoutAmount=amount)
    return [asked, event(second + 5, "3D", credit(before)), event(second + 20, "3D", credit(before - amount))]


def ticket_in(second, amount, before, status=0):
    polls = [
        event(second + at, "POLL_71", credit(before), Status=now, TicketAmount=amount)
        for at, now in ((1, 64), (4, status))
    ]
    return [event(second, "67", credit(before)), polls[0], event(second + 3, "68", credit(before)), polls[1]]


def transfer(second, amount, before, code=0, status=0):
    poll = event(second + 1, "POLL_72", credit(before), TransferType=code, TransferStatus=status, CashableAmount=amount)
    return [event(second, "69", credit(before)), poll]


def hand_pay(second, amount, before, ends="52", level=128, **more):
    due = [event(second + at, "51", credit(before)) for at in (0, 15)]
    poll = event(second + 1, "POLL_1B", credit(before), Amount=amount, Level=level, **more)
    return [due[0], poll, due[1], event(second + 100, ends, credit(before))]


def test_a_ticket_put_back_before_the_printing_is_repeated(tmp_path):
    found = decoded(
        tmp_path, *game(0, 500), *ticket_out(10, 475, 475), *ticket_in(28, 475, 0), *ticket_out(33, 475, 475)
    )
    assert money(found)[1:] == [("cash_out", 475, 0), ("cash_in", 475, 475), ("cash_out", 475, 0)]
    assert found.rejects == []


@pytest.mark.parametrize("silence", [600, 90_000])
@pytest.mark.parametrize("polled", [True, False])
def test_what_a_meter_counted_while_the_feed_was_down_is_no_ones_ticket(tmp_path, silence, polled):
    names = ("TOTAL_TICKET_IN_CREDITS", "TOTAL_TICKET_OUT_CREDITS")
    records = [event(0, None, **dict.fromkeys(names, 1_000)), *game(1, 500), *game(silence, 900, meter=2_000)]
    records += [*ticket_out(silence + 10, 875, 875)[not polled :], event(silence + 20, None, **{names[1]: 9_875})]
    records += [*ticket_in(silence + 50, 300, 0)[:: 1 if polled else 2]]
    found = decoded(tmp_path, *records, event(silence + 58, None, CURRENT_CREDITS=300, **{names[0]: 5_300}))
    assert money(found)[2:] == [("cash_out", 875, 0), ("cash_in", 300, 300)]


def test_a_withdrawn_hand_pay_a_refused_ticket_and_a_bonus_are_no_cash(tmp_path):
    records = [*hand_pay(10, 475, 475, "55"), *ticket_in(200, 900, 475, 133), *transfer(300, 900, 475, status=129)]
    found = decoded(tmp_path, *game(0, 500), *records, *transfer(400, 25, 475, 16), *game(500, 500, meter=1_050))
    assert (money(found), found.rejects) == ([("bet", 25, 475), ("bet", 25, 475)], [])


@pytest.mark.parametrize(("metered", "after"), [(0, 150_475), (150_000, 475)])
def test_a_jackpot_that_may_go_to_the_credit_follows_its_meter(tmp_path, metered, after):
    records = [event(0, None, Jackpot=0), game(1, 500)[0], *hand_pay(3, 150_000, 475, level=0, ResetId=1)]
    found = decoded(tmp_path, *records, event(105, "7F", {"Jackpot": metered, **credit(after)}, GameWin=150_000))
    assert (sum(found.column("win")), sum(found.column("hand_paid"))) == (150_000, metered)
    assert found.column("credit")[-1] == after


def quarters(second, coded=True):
    """Two quarters staked and one won, on a machine that counts in quarters."""
    start = {"CreditsWagered": 2, "TotalCoinInMeter": 102 + second // 5 * 2, "WagerType": 0x44 * coded}
    shown = 80 - second // 5
    return [
        event(second, "7E", {"CoinIn": 100 + second // 5 * 2, **credit(shown)}, **start),
        event(second + 2, "7F", GameWin=1),
    ]


@pytest.mark.parametrize(
    "records", [[*quarters(0), *quarters(5)], [*quarters(0, False), event(9, "POLL_1F", Denomination=4)]]
)
def test_the_accounting_unit_is_stated_or_shown_by_the_games(tmp_path, records):
    assert money(decoded(tmp_path, *records))[:2] == [("bet", 50, 1_950), ("win", 25, 1_975)]


def test_a_unit_that_is_not_shown_is_asked_for_and_remembered(workspace, tmp_path):
    first = write(tmp_path, *map(json.dumps, quarters(0, False)), name="first.jsonl")
    second = write(tmp_path, *map(json.dumps, quarters(5, False) + quarters(10, False)), name="second.jsonl")
    with pytest.raises(Question, match="machine 042"):
        read(first)
    assert "--answer denomination:unstated=0.25" in egm_error(workspace, "ingest", first)
    assert egm(workspace, "ingest", first, "--answer", "denomination:unstated=0.25")["won"] == 0.25
    assert egm(workspace, "ingest", second)["wagered"] == 1.50
    live = LogStream("live", lambda header: Mapping(), "UTC").feed(first.read_bytes())
    assert (len(live.rows), len(live.rejects)) == (0, 2)


def test_a_line_may_hold_several_packets_and_a_packet_only_its_serial_number(tmp_path):
    start, end = (record | {"sas_serial_number": "S-1"} for record in game(0, 500, 100))
    untimed = event(0, "POLL_1F", Denomination=1) | {"event_time": None, "cache_time": START + 10**9}
    lines = [json.dumps([untimed, start | {"asset_number": ""}]), "no packet", json.dumps([end, end])]
    found = read(write(tmp_path, *lines, name="events.jsonl", end=""))
    assert [(row["machine_id"], row["line"]) for row in found.rows] == [("042", 1), ("042", 3)]
    assert (list(found.reasons), found.duplicates) == ([2], 1)

    stream = LogStream("live", lambda header: Mapping(), "UTC")
    live = gather(stream.feed(json.dumps([record]).encode() + b"\n") for record in (untimed, start, end))
    assert money(live) == money(found)


@pytest.mark.parametrize("seed", range(20))
def test_any_day_of_cash_movements_is_read_as_it_happened(tmp_path, seed):
    chance, records, expected, held, meter = random.Random(seed), [event(0, "POLL_1F", Denomination=1)], [], 0, 1_000
    for second in range(10, 6_000, 150):
        amount, step = (
            chance.randrange(1, 9) * 100,
            chance.choice(["in", "in", "transfer", "game", "out", "hand", "host"]),
        )
        if step in ("in", "transfer"):
            records += (ticket_in if step == "in" else transfer)(second, amount, held)
            expected.append(("cash_in", amount, held := held + amount))
        elif step == "game" and held:
            records += game(second, held, meter=(meter := meter + 25))
            expected.append(("bet", 25, held := held - 25))
        elif held:
            paying = {"out": ticket_out, "hand": hand_pay, "host": lambda *given: transfer(*given, 128)}[step]
            records += paying(second, held, held)
            expected.append(("cash_out", held, held := 0))
    found = decoded(tmp_path, *records, *records[chance.randrange(len(records)) :])
    assert (money(found), found.rejects) == (expected, [])
    stream = LogStream("live", lambda header: Mapping(), "UTC")
    assert money(gather(stream.feed(json.dumps(record).encode() + b"\n") for record in records * 2)) == expected


def test_the_vendors_sample():
    path = shared("sas/events.jsonl")
    found = read(path)
    totals = {
        kind: [row["amount"] for row in found.rows if row["event"] == kind] for kind in ("bet", "cash_in", "cash_out")
    }
    assert (len(totals["bet"]), sum(totals["bet"]), sum(found.column("win"))) == (405, 197_750, 208_020)
    assert (totals["cash_in"], totals["cash_out"]) == ([100] * 5 + [10_000, 2_000], [1_693])
    assert (len(found.rows) + found.ignored, found.rejects, found.duplicates) == (6_557, [], 0)

    credit = {}
    for row in found.rows:
        follows = (
            credit.get(row["machine_id"], 0) + row["win"] + row["amount"] * (1 if row["event"] == "cash_in" else -1)
        )
        assert row["machine_id"] not in credit or row["credit"] == follows, row
        credit[row["machine_id"]] = row["credit"]

    stream, data = LogStream("live", lambda header: Mapping(), "UTC"), path.read_bytes()
    live = gather([*(stream.feed(data[at : at + 50_000]) for at in range(0, len(data), 50_000)), stream.close()])
    assert sorted(live.rows, key=lambda row: row["line"]) == sorted(found.rows, key=lambda row: row["line"])


@pytest.mark.parametrize("time", [1_650_000_000.25, "1650000000.25", 1_650_000_000_250])
def test_seconds_keep_their_fraction(time):
    record = {"type": "SAS_POLL_71_REDEEM_TICKET", "asset_number": "4", "event_time": time, "cache_time": time}
    assert read_event(1, b"", record).time == 1_650_000_000_250
