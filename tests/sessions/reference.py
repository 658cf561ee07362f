"""The session rule and the features as a plain loop over rows, written from the docs alone."""

from collections import Counter, defaultdict
from itertools import groupby, pairwise, takewhile
from math import nan
from statistics import fmean, geometric_mean, pstdev

PLAYS = ("bet", "bonus")


def sessions_of(rows, idle=None, min_credit=100):
    """Rows are dicts with `time` in seconds and money in cents. Returns (sessions, orphans)."""
    cash = any(row["event"] not in PLAYS for row in rows)
    idle = idle if idle is not None else 180 if cash else 300
    lanes = defaultdict(list)
    for row in rows:
        by_player = row.get("player") and not cash
        lanes[("player", row["player"]) if by_player else ("machine", row["machine"])].append(row)
    sessions, orphans = [], []
    for lane in lanes.values():
        lane.sort(key=lambda row: row["time"])
        current = None
        for row, following in zip(lane, [*lane[1:], None], strict=True):
            if current is None and (row["event"] == "cash_in" or not cash):
                current = {"rows": [], "unfinished": False}
                sessions.append(current)
            if current is None:
                orphans.append(row)
                continue
            current["rows"].append(row)
            spent = not cash or row["credit"] < min_credit
            if following is None:
                current["unfinished"] = not spent
            elif spent and (row["event"] == "cash_out" or following["time"] - row["time"] > idle):
                current = None
    return sessions, orphans


def with_rebuilt_credit(rows):
    def after(credit, row):
        return credit + row["amount"] if row["event"] == "cash_in" else max(credit - row["amount"], 0) + row["win"]

    rebuilt = []
    for machine in {row["machine"] for row in rows}:
        visits, credit = [], 0
        for row in (row for row in rows if row["machine"] == machine):
            last = visits[-1][-1] if visits else None
            if not last or (
                row["event"] == "cash_in" and (last["event"] == "cash_out" or row["time"] - last["time"] > 180)
            ):
                visits.append([])
            visits[-1].append(dict(row))
        for visit, following in zip(visits, [*visits[1:], []], strict=True):
            for row in visit:
                row["credit"] = credit = after(credit, row)
            level = unspent = credit
            for row in following:
                unspent = unspent if row["event"] == "cash_in" else min(unspent, max(level - row["amount"], 0))
                level = after(level, row)
            ended = [one[-1]["event"] for one in (visit, following) if one and one is not visits[-1]]
            if following and (unspent >= 100 or "cash_out" in ended):
                visit[-1]["credit"] = credit = credit - unspent
            rebuilt += visit
    return rebuilt


def weak_reason(session, cash):
    rows = session["rows"]
    gaps = [(after["time"] - before["time"], before["credit"]) for before, after in pairwise(rows)]
    duration = rows[-1]["time"] - rows[0]["time"]
    if sum(gap for gap, _ in gaps if gap > 60) > duration / 2:
        return "mostly_idle"
    if cash and any(gap > 240 and credit < 120 for gap, credit in gaps):
        return "handover"
    if duration > 24 * 3600:
        return "too_long"
    if not any(row["event"] in PLAYS for row in rows):
        return "no_play"
    return "unfinished" if session["unfinished"] else None


def responses_of(rows):
    """What only some sessions show. NaN where this one does not."""
    plays = [row for row in rows if row["event"] in PLAYS]
    stakes = [row["amount"] for row in plays if row["event"] == "bet"]

    def lost(row):
        return row["event"] == "bet" and row["win"] == 0

    def changes(values):
        return fmean(a != b for a, b in pairwise(values)) if len(values) > 1 else nan

    outcomes = {
        "win": lambda at: plays[at]["win"] >= plays[at]["amount"],
        "disguised_loss": lambda at: 0 < plays[at]["win"] < plays[at]["amount"],
        "losses": lambda at: at >= 2 and all(map(lost, plays[at - 2 : at + 1])),
    }
    found = {
        "stake_change_rate": changes(stakes),
        "game_change_rate": changes([row["game"] for row in plays]),
        "final_stake_ratio": stakes[-1] / fmean(stakes) if len(stakes) > 1 else nan,
        "final_losses": len(list(takewhile(lost, reversed(plays)))) if stakes else nan,
    }
    for name, happened in outcomes.items():
        steps = [
            (a, b) for at, (a, b) in enumerate(pairwise(plays)) if a["event"] == b["event"] == "bet" and happened(at)
        ]
        found[f"stake_after_{name}"] = geometric_mean(b["amount"] / a["amount"] for a, b in steps) if steps else nan
        found[f"pause_after_{name}"] = fmean(min(b["time"] - a["time"], 60) for a, b in steps) if steps else nan
    return found


def features_of(rows, unfinished=False):
    def of(event, field="amount"):
        return [row[field] / 100 for row in rows if row["event"] == event]

    def mean(values):
        return fmean(values) if values else 0

    def spread(values):
        return pstdev(values) if values else 0

    def over(top, bottom):
        return top / bottom if bottom else 0

    bets = [row for row in rows if row["event"] == "bet"]
    stakes, bonuses, ins, outs = of("bet"), of("bonus"), of("cash_in"), of("cash_out")
    won = sum(of("bet", "win")) + sum(of("bonus", "win"))
    duration = rows[-1]["time"] - rows[0]["time"]
    bet_gaps = [after["time"] - before["time"] for before, after in pairwise(bets)]
    pauses = [(b["time"] - a["time"], a["credit"] / 100) for a, b in pairwise(rows) if b["time"] - a["time"] > 60]
    games = [row["game"] for row in rows if row["event"] in PLAYS]
    risks = [min(1, over(b["amount"], max(b["credit"] + b["amount"] - b["win"], 1))) for b in bets]
    return {
        "duration": duration,
        "transactions": len(rows),
        "bets": len(bets),
        "wagered": sum(stakes) + sum(bonuses),
        "won": won,
        "net_loss": sum(stakes) + sum(bonuses) - won,
        "primary_wagered": sum(stakes),
        "primary_won": sum(of("bet", "win")),
        "mean_stake": mean(stakes),
        "sd_stake": spread(stakes),
        "stake_fluctuation": over(spread(stakes), mean(stakes)),
        "max_stake": max(stakes, default=0),
        "top_stake_share": over(Counter(stakes)[max(stakes, default=0)], len(stakes)),
        "stake_risk": mean(risks),
        "bets_per_minute": over(len(bets) * 60, duration),
        "mean_bet_gap": mean(bet_gaps),
        "sd_bet_gap": spread(bet_gaps),
        "bonus_games": len(bonuses),
        "bonus_rate": over(len(bonuses), len(bets)),
        "bonus_won": sum(of("bonus", "win")),
        "mean_bonus_stake": mean(bonuses),
        "sd_bonus_stake": spread(bonuses),
        "bonus_stake_ratio": over(mean(bonuses), mean(stakes)),
        "games": len(set(games)),
        "game_changes": sum(before != after for before, after in pairwise(games)),
        "plays_per_game": mean([len(list(run)) for _, run in groupby(games)]),
        "steady_gap": mean([b["time"] - a["time"] for a, b in pairwise(rows) if b["time"] - a["time"] <= 60]),
        "cash_ins": len(ins),
        "cash_in": sum(ins),
        "mean_cash_in": mean(ins),
        "sd_cash_in": spread(ins),
        "cash_outs": len(outs),
        "cash_out": sum(outs),
        "net_value": over(sum(outs) + rows[-1]["credit"] / 100, sum(ins)),
        "credit_left": rows[-1]["credit"] / 100,
        "max_credit": max(row["credit"] for row in rows) / 100,
        "pauses": len(pauses),
        "idle_share": over(sum(gap for gap, _ in pauses), duration),
        "mean_pause": mean([gap for gap, _ in pauses]),
        "mean_idle_credit": mean([credit for _, credit in pauses]),
        "ends_in_cash_out": nan if unfinished else int(rows[-1]["event"] == "cash_out"),
        **responses_of(rows),
    }
