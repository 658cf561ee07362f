"""Whom to approach in a week: one list a venue, in an order that anyone can check."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.outreach import clock
from egm_core.outreach.breaches import usual_venue
from egm_core.outreach.contacts import approaches, exclusions
from egm_core.outreach.rules import Rule
from egm_core.risk.play import DAY, HOUR, NIGHT

LATELY_DAYS = 28
STATUSES = ("Played while self-excluded", "Approach", "Approached lately", "Self-excluded", "Did not fit on the list")
EXCLUDED, APPROACH, LATELY, SELF_EXCLUDED, WAITING = STATUSES
NO_VENUE = "No venue given"


def candidates(
    alerts: pd.DataFrame, rules: Mapping[str, Rule], flagged: pd.DataFrame, earlier: pd.DataFrame
) -> pd.DataFrame:
    """By player, the most pressing first: by rules broken, then a model's flag, then by how far a limit was passed.

    `flagged` has a `score`, `reasons` and whether the flag is `new`. `earlier` are the alerts of the week before.
    """
    alerts = alerts.dropna(subset="player_id")
    limits = np.array([max(rules[name].above, 1e-6) for name in alerts["rule"]])
    alerts = alerts.assign(excess=alerts["value"].to_numpy(float) / limits).sort_values(
        "excess", ascending=False, kind="stable"
    )
    worst = alerts.assign(times=alerts.groupby(["player_id", "rule"])["rule"].transform("size")).drop_duplicates(
        ["player_id", "rule"]
    )
    known = set(zip(earlier["player_id"], earlier["rule"], strict=True))
    worst = worst.assign(
        said=[
            f"{reason}{f' (the highest of {times} alerts)' * (times > 1)}. "
            for reason, times in zip(worst["reason"], worst["times"], strict=True)
        ],
        fresh=[
            f"{rule}, " * ((player, rule) not in known)
            for player, rule in zip(worst["player_id"], worst["rule"], strict=True)
        ],
    ).astype({"said": "str", "fresh": "str", "player_id": "str"})
    found = worst.groupby("player_id").agg(
        rules=("rule", "size"), excess=("excess", "max"), reasons=("said", "sum"), new=("fresh", "sum")
    )
    found = found.reindex(found.index.union(flagged.index)).fillna({"rules": 0, "reasons": "", "new": ""})
    found["flagged"], found["score"] = found.index.isin(flagged.index), flagged["score"]
    found["reasons"] += ("Flagged by the risk model. " + flagged["reasons"] + ".").reindex(found.index, fill_value="")
    found.loc[flagged.index[flagged["new"]], "new"] += "Risk flag (this month)"
    found = found.assign(reasons=found["reasons"].str.strip(), new=found["new"].str.removesuffix(", "))
    return found.sort_values(["rules", "flagged", "excess", "score"], ascending=False, kind="stable")


def week_list(
    found: pd.DataFrame, spells: pd.DataFrame, contacts: pd.DataFrame, days: tuple[int, int], size: int, zone: str
) -> pd.DataFrame:
    """The `candidates`, and anyone who played in these days while self-excluded, with their `venue` and `status`."""
    spells = spells[spells["player_id"].notna() & (spells["plays"] > 0) & (spells["day"] <= days[1])]
    week, closing = spells[spells["day"] >= days[0]], pd.Timestamp(clock.dated(days[1]))
    barred = week.assign(date=pd.to_datetime(week["day"], unit="D")).merge(
        exclusions(contacts), on="player_id", suffixes=("", "_from")
    )
    barred = barred[(barred["date"] > barred["date_from"]) & ~(barred["date"] > barred["until"])]["player_id"].unique()
    excluded = exclusions(contacts)[~(exclusions(contacts)["until"] < closing)]["player_id"]
    found = found.reindex(found.index.union(barred, sort=False)).fillna(
        {"reasons": "Played while self-excluded.", "new": ""}
    )
    spells, week = (part[part["player_id"].isin(found.index)] for part in (spells, week))
    last = approaches(contacts).drop_duplicates("player_id").set_index("player_id").reindex(found.index)
    venue = usual_venue(week, "player_id").reindex(found.index).fillna(usual_venue(spells, "player_id"))
    lately = last["date"] > closing - pd.Timedelta(days=LATELY_DAYS)
    status = np.select(
        [found.index.isin(barred), found.index.isin(excluded), lately], [EXCLUDED, SELF_EXCLUDED, LATELY], APPROACH
    )
    table = pd.DataFrame({"venue": venue.astype("str").fillna(NO_VENUE), "status": status}, found.index)
    place = table.groupby(["venue", "status"]).cumcount()
    table["status"] = pd.Categorical(
        table["status"].mask((table["status"] == APPROACH) & (place >= size), WAITING), STATUSES
    )
    visit = pd.to_datetime(spells.groupby("player_id")["end"].max().round(), unit="s", utc=True).dt.tz_convert(zone)
    kind, by = (", " + last["kind"]).fillna(""), (", by " + last["by"]).fillna("")
    table = table.assign(
        reasons=found["reasons"], new=found["new"], last_visit=visit.dt.strftime("%a %Y-%m-%d %H:%M"),
        usual_hours=_usual_hours(spells, zone),
        last_contact=last["date"].dt.strftime("%Y-%m-%d") + kind + by,
    )  # fmt: skip
    return (
        table.rename_axis("player_id").reset_index().sort_values(["venue", "status"], kind="stable", ignore_index=True)
    )


def _usual_hours(spells: pd.DataFrame, zone: str) -> pd.Series:
    """Each player's two commonest weekdays, and the hours from an early start of theirs to a late end."""
    spells = spells.assign(
        start=(clock.local(spells["start"].to_numpy(), zone) - NIGHT) % DAY, length=spells["end"] - spells["start"]
    )
    visits = (
        spells.assign(end=spells["start"] + spells["length"])
        .groupby(["player_id", "day"])
        .agg({"start": "min", "end": "max"})
    )
    players = visits.groupby("player_id")
    first, last = np.floor(players["start"].quantile(0.25) / HOUR), np.ceil(players["end"].quantile(0.75) / HOUR + 1e-9)
    weekdays = visits.reset_index().assign(day=lambda rows: pd.to_datetime(rows["day"], unit="D").dt.strftime("%a"))
    common = (
        weekdays.value_counts(["player_id", "day"])
        .reset_index()
        .groupby("player_id")
        .head(2)
        .groupby("player_id")["day"]
        .agg(", ".join)
    )

    def hour(since_morning: float) -> str:
        return f"{(since_morning + NIGHT // HOUR) % 24:02.0f}:00"

    texts = [
        f"{days}, {hour(start)} to {hour(end)} ({wording.count(count, 'visit')})"
        for days, start, end, count in zip(common, first, last, players.size(), strict=True)
    ]
    return pd.Series(texts, common.index, "str")
