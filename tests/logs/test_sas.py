import json

import pytest

from egm_core.logs.mapping import Mapping
from egm_core.logs.stream import LogStream
from tests.logs.reading import gather, read, write
from tests.support import shared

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
    assert found.reasons == {4: "No meter or poll gives this ticket's amount"}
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
    assert money(decoded(tmp_path, wrapped)) == [("bet", 500, None)]


def test_a_cleared_meter_is_no_payment(tmp_path):
    assert decoded(tmp_path, *(event(n, None, TOTAL_TICKET_IN_CREDITS=v) for n, v in enumerate([7_000, 0]))).rows == []


def test_replayed_events_count_once(tmp_path, small_blocks):
    games = [*game(0, 500, 100), *game(5, 575, meter=1_050)]
    found = decoded(tmp_path, *games, *(record | {"cache_time": START + 99_000} for record in games))
    assert (money(found), found.duplicates) == ([("bet", 25, 475), ("win", 100, 575), ("bet", 25, 550)], 4)


def test_a_game_timed_by_uptime_is_rejected(tmp_path):
    found = decoded(tmp_path, game(0, 500)[0] | {"event_time": 291_995_210})
    assert "machine's start" in found.reasons[1]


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
