"""Scores and flags with their reasons, month by month, and how they respond to change (specification 7)."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.origins import REAL, SIMULATED
from egm_core.progress import Progress, silent
from egm_core.risk.evaluation import band_of
from egm_core.risk.markers import Cohort, describe
from egm_core.risk.model import Model
from egm_core.risk.play import DAY, Play
from egm_core.risk.summary import ModelParams
from egm_core.risk.windows import cohort_at

# Nobody is "safe": most players who screen positive are not flagged by any model.
FLAGGED, NOT_FLAGGED, TOO_LITTLE, STOPPED = STATUSES = ("Flagged", "Not flagged", "Not enough play", "Stopped playing")
SHARED = "Possibly shared: the card was in play on two machines at once."
ELSEWHERE = "Other venue: the model was not trained where they play."
MOST_REASONS, BETWEEN_REASONS = 3, "; "
MONTHS = 12
WARM_UP_MONTHS = 3  # before this much play is on record, a score says more of the log than of the player
CHANGE_MONTHS, BREAK_DAYS = 6, 21
FEWEST_PAIRS, MOST_PAIRS = 20, 1_000


@dataclass(frozen=True)
class RiskScorer:
    model: Model
    threshold: float
    settings: ModelParams
    venues: Collection[str]  # those of the training players
    origins: frozenset[str]  # of all that the model rests on

    @property
    def from_table(self) -> bool:
        return self.settings["source"] == "table"

    def require_suited(self, cohort: Cohort, origins: frozenset[str], reference: pd.DataFrame) -> None:
        """Refuse real players to a simulated model, and any whose data lacks a marker that all had in training."""
        if SIMULATED in self.origins and REAL in origins:
            raise UserError(
                "This model learnt from simulated players, so it must not score real ones.",
                "Train another on real players alone.",
            )
        markers = cohort.markers[cohort.enough(self.settings["min_sessions"])]
        for name in self.model.used():
            absent = name not in markers or (len(markers) > 0 and markers[name].isna().all())
            if name not in markers or (absent and reference[name].notna().all()):
                marker = describe(name, self.from_table)
                cause = "this table has no such column of numbers" if self.from_table else f"it needs {marker.needs}"
                raise UserError(
                    f"The model uses “{marker.label}”, and {cause}.", "Add that, or train a model without it."
                )

    def statuses(self, cohort: Cohort, date: pd.Timestamp) -> pd.DataFrame:
        """Each player's `status`, and their `score` if they have enough recent play."""
        too_little, stopped = ~cohort.enough(self.settings["min_sessions"]), cohort.stopped(date)
        scored = ~too_little & ~stopped
        score = pd.Series(np.nan, cohort.facts.index)
        score[scored] = self.model.score(cohort.markers[scored])
        status = np.select([too_little, stopped, score >= self.threshold], [2, 3, 0], 1)
        return pd.DataFrame({"status": pd.Categorical.from_codes(status, list(STATUSES)), "score": score})

    def explained(self, cohort: Cohort, date: pd.Timestamp) -> pd.DataFrame:
        """`statuses` from the highest score down, with bands, reasons and cautions."""
        players = self.statuses(cohort, date)
        players["band"] = pd.Series(band_of(players["score"].to_numpy()), players.index).replace("", None)
        players["reasons"] = self.reasons(cohort.markers[players["status"] == FLAGGED])
        players = players.join(cohort.facts[["sessions", "last_played", "shared"]])
        players["other_venue"] = players.index.isin(self.elsewhere(cohort).index)
        return players.sort_values(["score", "sessions"], ascending=False, kind="stable")

    def elsewhere(self, cohort: Cohort) -> pd.Series:
        """The venues, by player, that the model does not know."""
        return cohort.venues[~cohort.venues.isin(list(self.venues))]

    def reasons(self, markers: pd.DataFrame) -> pd.Series:
        """For each player, the markers that raise their score the most."""
        added, typical = self.model.contributions(markers), self.model.scaler.typical()
        names = list(added)
        values = markers[names].to_numpy(float)
        gains = np.where(np.isnan(values), 0, added.to_numpy(float))
        usual = [(describe(name, self.from_table), float(typical[name])) for name in names]

        def reason(column: int, value: float) -> str:
            marker, middle = usual[column]
            side = "higher" if value > middle else "lower"
            return f"{marker.label}: {marker.show(value)}, {side} than the typical {marker.show(middle)}"

        texts = [
            BETWEEN_REASONS.join(
                reason(column, row[column]) for column in np.argsort(-gain)[:MOST_REASONS] if gain[column] > 1e-6
            )
            or "No one marker stands out: it is their mix"
            for row, gain in zip(values, gains, strict=True)
        ]
        return pd.Series(texts, markers.index, "str")


def cautions(players: pd.DataFrame) -> pd.Series:
    """What to bear in mind before acting on each row of `RiskScorer.explained`."""
    both = players["shared"].map({True: f"{SHARED} ", False: ""}) + players["other_venue"].map(
        {True: ELSEWHERE, False: ""}
    )
    return both.astype("str").str.strip()


def month_ends(play: Play, date: pd.Timestamp) -> list[pd.Timestamp]:
    """The ends of the months before `date`'s own, oldest first."""
    first = pd.Timestamp(int(play.rows["start"].min()), unit="s", tz="UTC") + pd.DateOffset(months=WARM_UP_MONTHS)
    month = date.tz_convert(play.time_zone).tz_localize(None).to_period("M")
    starts = pd.period_range(end=month, periods=MONTHS - 1).to_timestamp()
    local = starts.tz_localize(play.time_zone, ambiguous=np.zeros(len(starts), bool), nonexistent="shift_forward")
    return [end for end in local.tz_convert("UTC") - pd.Timedelta(seconds=1) if end >= first]


def history(
    play: Play, scorer: RiskScorer, date: pd.Timestamp, progress: Progress = silent, known: pd.DataFrame | None = None,
    today: Cohort | None = None,
) -> pd.DataFrame:  # fmt: skip
    """Each player's status and score at each month's end and at `date`, from the play up to then alone.

    The dates that an earlier history, `known`, has are taken from it. `today` is the cohort at `date`.
    """
    dates, months = [*month_ends(play, date), date], []
    for number, end in enumerate(dates):
        progress(number / len(dates), "Scoring each month")
        if known is not None and (same := known["date"] == end).any():
            statuses = known.loc[same, ["player_id", "status", "score"]].set_index("player_id")
        else:
            cohort = today if today and end == date else cohort_at(play, end, scorer.settings)
            statuses = scorer.statuses(cohort, end)
        months.append(statuses.assign(date=end.tz_convert(play.time_zone)))
    return pd.concat(months).sort_index(kind="stable").reset_index()


def months_flagged(months: pd.DataFrame) -> pd.Series:
    """At how many months' ends in a row each player has been flagged; 0 for one who is not flagged now."""
    flagged = months.assign(flagged=months["status"] == FLAGGED).pivot(
        index="player_id", columns="date", values="flagged"
    )
    unbroken = flagged.eq(True).iloc[:, ::-1].cumprod(axis=1)
    return unbroken.loc[:, unbroken.columns.is_month_end].sum(axis=1).astype(int)


def response(
    play: Play, scorer: RiskScorer, date: pd.Timestamp, today: Cohort | None = None
) -> dict[str, float] | None:
    """Try a lasting change and a short break on these players' own play. None where there is too little of it.

    For the change, high and low scorers swap their last six months of play; for the break, the high scorers lose
    three weeks. Each result is a share of the gap between the two groups' log-odds. `today` is the cohort at `date`.
    """

    def log_odds(played: Play, end: pd.Timestamp, cohort: Cohort | None = None) -> pd.Series:
        cohort = cohort or cohort_at(played, end, scorer.settings)
        markers = cohort.markers[cohort.enough(scorer.settings["min_sessions"]) & ~cohort.stopped(end)]
        return pd.Series(scorer.model.log_odds(markers), markers.index)

    change = date - pd.DateOffset(months=CHANGE_MONTHS)
    if play.rows["start"].min() > (change - pd.DateOffset(months=WARM_UP_MONTHS)).timestamp():
        return None
    now = log_odds(play, date, today)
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
