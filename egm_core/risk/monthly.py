"""Scores month by month, and a trial of how they respond to change (specification 7)."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from egm_core.progress import Progress, silent
from egm_core.risk.play import DAY, Play
from egm_core.risk.scoring import FLAGGED, RiskScorer
from egm_core.risk.windows import cohort_at

MONTHS = 12
WARM_UP_MONTHS = 3  # before this much play is on record, a score says more of the log than of the player
CHANGE_MONTHS, BREAK_DAYS = 6, 21
FEWEST_PAIRS, MOST_PAIRS = 20, 1_000


def month_ends(play: Play, date: pd.Timestamp) -> list[pd.Timestamp]:
    """The ends of the months before `date`'s own, oldest first."""
    first = pd.Timestamp(int(play.rows["start"].min()), unit="s", tz="UTC") + pd.DateOffset(months=WARM_UP_MONTHS)
    month = date.tz_convert(play.time_zone).tz_localize(None).to_period("M")
    starts = pd.period_range(end=month, periods=MONTHS - 1).to_timestamp()
    local = starts.tz_localize(play.time_zone, ambiguous=np.zeros(len(starts), bool), nonexistent="shift_forward")
    return [end for end in local.tz_convert("UTC") - pd.Timedelta(seconds=1) if end >= first]


def history(play: Play, scorer: RiskScorer, date: pd.Timestamp, progress: Progress = silent) -> pd.DataFrame:
    """Each player's status and score at each month's end and at `date`, from the play up to then alone."""
    dates, months = [*month_ends(play, date), date], []
    for number, end in enumerate(dates):
        progress(number / len(dates), "Scoring each month")
        statuses = scorer.statuses(cohort_at(play, end, scorer.settings), end)
        months.append(statuses.assign(date=end.tz_convert(play.time_zone)))
    return pd.concat(months).sort_index(kind="stable").reset_index()


def months_flagged(months: pd.DataFrame) -> pd.Series:
    """For how many scoring dates in a row, up to the last, each player has been flagged."""
    flagged = months.assign(flagged=months["status"] == FLAGGED).pivot(
        index="player_id", columns="date", values="flagged"
    )
    return flagged.eq(True).iloc[:, ::-1].cumprod(axis=1).sum(axis=1)


def response(play: Play, scorer: RiskScorer, date: pd.Timestamp) -> dict[str, Any] | None:
    """Try a lasting change and a short break on these players' own play. None where there is too little of it.

    For the change, high and low scorers swap their last six months of play; for the break, the high scorers lose
    three weeks. Each result is a share of the gap between the two groups' log-odds.
    """

    def log_odds(played: Play, end: pd.Timestamp) -> pd.Series:
        cohort = cohort_at(played, end, scorer.settings)
        markers = cohort.markers[cohort.enough(scorer.settings["min_sessions"]) & ~cohort.stopped(end)]
        return pd.Series(scorer.model.log_odds(markers), markers.index)

    change = date - pd.DateOffset(months=CHANGE_MONTHS)
    if play.rows["start"].min() > (change - pd.DateOffset(months=WARM_UP_MONTHS)).timestamp():
        return None
    now = log_odds(play, date)
    ranked = log_odds(play, change).sort_values().index.intersection(now.index, sort=False)
    pairs = min(len(ranked) // 5, MOST_PAIRS)
    if pairs < FEWEST_PAIRS:
        return None
    # From the top fifth and the bottom half.
    high = ranked[np.linspace(len(ranked) - len(ranked) // 5, len(ranked) - 1, pairs).astype(int)]
    low = ranked[np.linspace(0, len(ranked) // 2, pairs).astype(int)]
    gap = now[high].mean() - now[low].mean()
    if gap <= 0:
        return None
    codes = play.players.get_indexer(high.append(low))
    rows = play.rows[play.rows["player"].isin(codes)]

    partner = np.arange(len(play.players))
    partner[codes] = np.roll(codes, pairs)
    after = np.where(rows["start"] > change.timestamp(), partner[rows["player"]], rows["player"])
    swapped = log_odds(replace(play, rows=rows.assign(player=after).sort_values(["player", "start"])), date) - now

    back = date - pd.DateOffset(months=1)
    away = rows["start"].between(back.timestamp() - BREAK_DAYS * DAY, back.timestamp())
    steady, resting = replace(play, rows=rows), replace(play, rows=rows[~away])
    moves = [(log_odds(resting, end) - log_odds(steady, end)).reindex(high).abs().mean() for end in (back, date)]
    return {
        "pairs": pairs,
        "followed_down": -swapped.reindex(high).mean() / gap,
        "followed_up": swapped.reindex(low).mean() / gap,
        "moved_by_break": max(moves) / gap,
    }
