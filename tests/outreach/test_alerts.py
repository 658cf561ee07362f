"""Alerts against worked cases and a plain loop over the transactions."""

import json
from datetime import date

import pandas as pd

import egm_core as api
from egm_core.outreach.rules import Rule
from egm_core.steps.alerts import preview_rule
from tests.support import SAMPLE_LOG, egm, egm_error


def visit(machine, card, start, minutes, stake=1, refills=0, pause=0):
    """A bet every five minutes, all lost, with a `pause` of so many minutes after the first."""
    times = [pd.Timestamp(start) + pd.Timedelta(minutes=n + pause * (n > 0)) for n in range(0, minutes + 1, 5)]
    rows = [(times[0], "cash_in", 10_000), *((time, "bet", stake) for time in times)]
    rows += [(times[-1], "cash_in", n + 1) for n in range(refills)]
    rows.append((times[-1], "cash_out", 10_000 - stake * len(times) + sum(range(refills + 1))))
    return [(time.isoformat(), machine, f"V{machine[0]}", card, event, amount, 0) for time, event, amount in rows]


def load(workspace, tmp_path, rows, zone="UTC", name="log.csv"):
    names = ["timestamp", "machine_id", "venue_id", "player_id", "event", "amount", "win"]
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / name, index=False)
    api.ingest(workspace, tmp_path / name, mapping={"time_zone": zone})
    api.sessionize(workspace)


def values(workspace, *rule, **days):
    table = api.find_alerts(workspace, rules={"r": Rule(*rule)}, **days).table
    return sorted(zip(table["player_id"].fillna("-"), table["value"].round(2), strict=True))


def test_breaks_machines_and_the_clocks(workspace, tmp_path):
    rows = [
        *visit("1a", "ann", "2025-03-08 12:01:07", 120),
        *visit("1b", "ann", "2025-03-08 14:11:07", 90),  # ten minutes later, which is no break
        *visit("2a", "ann", "2025-03-09 09:01:07", 60),
        *visit("1c", "bob", "2025-03-08 12:02:09", 200, pause=20, refills=3),
        *visit("1d", None, "2025-03-09T05:03:11+00:00", 300),  # 01:03 to 07:03, and the clocks skip an hour
    ]
    rows = [
        (pd.Timestamp(time).tz_localize(None) if "+" not in time else pd.Timestamp(time), *rest) for time, *rest in rows
    ]
    rows = [
        ((time if time.tz else time.tz_localize("America/Halifax")).tz_convert("UTC").isoformat(), *rest)
        for time, *rest in rows
    ]
    load(workspace, tmp_path, rows, "America/Halifax")
    assert values(workspace, "unbroken_hours", "session", 3) == [("-", 5), ("bob", 3.25)]
    assert values(workspace, "unbroken_hours", "day", 3) == [("ann", 3.67), ("bob", 3.25)]
    assert values(workspace, "hours_in_24", "day", 4) == [("ann", 4.67)]
    assert values(workspace, "night_hours", "session", 0) == [("-", 3.95)]
    assert values(workspace, "refills", "week", 2) == [("bob", 3)]
    assert values(workspace, "net_loss", "day", 40) == [("ann", 44), ("bob", 41)]
    assert values(workspace, "net_loss", "day", 44) == []


def test_a_rise_is_against_the_players_own_past(workspace, tmp_path):
    stakes = {"ann": [1, 2, 3, 9], "bob": [9, 9, 9, 10], "new": [0, 0, 1, 9]}
    rows = [
        row
        for card, weekly in stakes.items()
        for week, stake in enumerate(weekly)
        if stake
        for row in visit(f"1{card}", card, f"2025-03-{4 + 7 * week:02} 12:01:07", 45, stake)
    ]
    load(workspace, tmp_path, rows)
    api.add_rule(workspace, "Rising", "wagered", "week", 50, 3)
    (reason,) = api.find_alerts(workspace).table["reason"]
    assert reason == "Staked $90 in a week, against their usual $20"


def test_a_rise_from_nothing_is_a_rise(workspace, tmp_path):
    starts = ["03 12:01:07", "04 12:02:09", "05 12:03:11", "07 01:04:13"]
    load(workspace, tmp_path, [row for start in starts for row in visit("1a", "ann", f"2025-03-{start}", 120)])
    (reason,) = api.find_alerts(workspace, rules={"r": Rule("night_hours", "day", 1, 3)}).table["reason"]
    assert reason == "Played 2 h between midnight and 06:00 in a day, against their usual 0 min"


def test_a_week_is_judged_as_it_stood_and_only_for_those_who_played_in_the_days(workspace, tmp_path):
    rows = [
        *visit("1a", "early", "2025-03-03 12:01:07", 45, 9),  # a Monday
        *visit("1b", "late", "2025-03-04 12:02:09", 45, 2),
        *visit("1b", "late", "2025-03-08 12:03:11", 45, 4),
        *visit("1c", "small", "2025-03-12 12:04:13", 45),
    ]
    load(workspace, tmp_path, rows)
    assert values(workspace, "wagered", "week", 50, last="2025-03-05") == [("early", 90)]
    api.add_rule(workspace, "Staked", "wagered", "week", 50)
    assert api.whom_to_approach(workspace).table[["player_id", "new"]].to_numpy().tolist() == [["late", "Staked"]]


def test_the_sample_log_against_a_plain_loop_and_live(sessionized):
    rows = sessionized.sql("FROM transactions")
    plays = rows[rows["event"].isin(["bet", "bonus"])].assign(loss=lambda r: r["amount"] - r["win"])
    everything = {"first": "2025-01-01"}
    days = (plays["timestamp"] - pd.Timedelta(hours=6)).dt.date
    lost = plays.groupby(["player_id", days])["loss"].sum().round(2)
    assert values(sessionized, "net_loss", "day", 30, **everything) == sorted(
        (p, v) for (p, _), v in lost.items() if v > 30
    )

    expected = {"Long": set(), "Refills": set()}
    for session, own in rows.groupby("session_id"):
        run = longest = 0
        for gap in own["timestamp"].diff().dt.total_seconds()[1:]:
            run = 0 if gap >= 900 else run + gap
            longest = max(longest, run)
        expected["Long"] |= {session} if longest > 0.75 * 3600 else set()
        expected["Refills"] |= {session} if (own["event"] == "cash_in").sum() > 3 else set()
    assert "No rule" in " ".join(egm(sessionized, "alerts")["notes"])
    egm(sessionized, "alerts", "add", "Long", "--measure", "unbroken_hours", "--over", "session", "--above", 0.75)
    api.add_rule(sessionized, "Refills", "refills", "session", 2)
    table = api.find_alerts(sessionized, **everything).table
    assert {rule: set(own["session_id"]) for rule, own in table.groupby("rule")} == expected
    later = api.find_alerts(sessionized, first="2025-01-10", last="2025-01-11").table
    assert later.equals(table[table["day"].between(date(2025, 1, 10), date(2025, 1, 11))].reset_index(drop=True))
    assert "alert" in preview_rule(sessionized, Rule("refills", "session", 2))[1].lower()
    assert "over a day" in egm_error(
        sessionized, "alerts", "add", "x", "--measure", "hours_in_24", "--over", "week", "--above", 1
    )

    lines = api.Follower(sessionized).read([SAMPLE_LOG.read_bytes()])
    live = sorted((line["rule"], line["machine_id"], pd.Timestamp(line["start"])) for line in lines)
    assert live == sorted(zip(table["rule"], table["machine_id"], table["start"], strict=True))


def test_a_live_alert_is_written_once_across_a_restart(sessionized, tmp_path):
    api.add_rule(sessionized, "Staked", "wagered", "session", 100)
    lines, log, out = SAMPLE_LOG.read_text().splitlines(True)[:4_000], tmp_path / "live.csv", tmp_path / "out.jsonl"
    whole = list(api.Follower(sessionized).read(["".join(lines).encode()]))
    for part in (lines[:2_100], lines[2_100:]):
        with log.open("a") as file:
            file.writelines(part)
        follower = api.Follower(sessionized)
        list(
            follower.follow(log, lambda f=follower: f.counts["rows_read"] >= len(log.read_text().splitlines()) - 1, out)
        )
    assert list(map(json.loads, out.read_text().splitlines())) == whole != []
