"""Which days should have play and have none, venue by venue, and which of those the user has accepted."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import pandas as pd

from egm_core.errors import UserError

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CLOSED, LOST = "closed", "lost"  # nobody played; people did, and the log will never come
# Sessions that a silence must be short of. Under the first they are a few people's, who may have stayed at home.
EXPECTED, DOUBTFUL = 20, 6
DOUBTED_DAYS = 7  # for which a venue's doubtful silence counts as missing
HABIT = 3  # separate silences, from which a small place is known to have days without play
BUSY, TRICKLE = 10, 20  # with 10 sessions after noon on a usual day, a twentieth of them or less is no day's play


@dataclass(frozen=True)
class Gap:
    """Days in a row without play, at one venue or, for None, at all."""

    venue: str | None
    first: date
    last: date

    def __str__(self) -> str:
        days = f"on {self.first}" if self.first == self.last else f"from {self.first} to {self.last}"
        return days if self.venue is None else f"at {self.venue or 'unnamed venues'} {days}"

    @property
    def spelling(self) -> str:
        """As `spelled` reads it."""
        days = str(self.first) if self.first == self.last else f"{self.first}..{self.last}"
        return days if self.venue is None else f"{self.venue}={days}"


@dataclass(frozen=True, eq=False)
class Calendar:
    """Each table has a row for each day and a column for each venue."""

    begun: pd.DataFrame  # from the venue's first play on
    missing: pd.DataFrame  # no play is logged, and it was not closed
    closed: pd.DataFrame
    lost: pd.DataFrame  # missing, and accepted as such

    def gaps(self) -> list[Gap]:
        """The missing days that nobody has accepted."""
        open_ = self.missing & ~self.lost
        everywhere = open_.any(axis=1) & (open_ == self.begun).all(axis=1)
        own = [_runs(venue, days & ~everywhere) for venue, days in open_.loc[:, open_.any()].items()]
        return sorted(sum(own, _runs(None, everywhere)), key=lambda gap: gap.first)


def calendar(daily: pd.DataFrame, accepted: Iterable[tuple[str, str]] = (), due: date | None = None) -> Calendar:
    """`daily` counts the `sessions` of each `venue` and `day`, and those `after_noon`.

    `accepted` pairs a spelling of days with `CLOSED` or `LOST`. Logs are `due` through that day, if it is later.
    """
    counts = daily.groupby(["day", "venue"])[["sessions", "after_noon"]].sum()
    sessions, after_noon = (counts[name].unstack(fill_value=0) for name in counts)
    anywhere = _played(sessions.sum(axis=1), after_noon.sum(axis=1))
    first, last = anywhere[anywhere].index[[0, -1]]  # rows with a stray date make no period
    days = pd.date_range(first, max(last, pd.Timestamp(due or last)))
    played = pd.DataFrame({venue: _played(sessions[venue], after_noon[venue]) for venue in sessions})
    played, sessions = played.reindex(days, fill_value=False), sessions.reindex(days, fill_value=0)
    begun, nowhere = played.cummax(), ~anywhere.reindex(days, fill_value=False)
    silences = played.cumsum()  # the days of one silence share a number
    if _has_habit(~nowhere):
        nowhere &= _too_quiet(sessions.sum(axis=1), ~nowhere)
    too_quiet = pd.DataFrame({venue: _too_quiet(sessions[venue], played[venue]) for venue in played})
    reasons = pd.DataFrame("", days, played.columns)
    for text, reason in accepted:
        venue, since, until, weekday = spelled(text)
        for name in played.columns if venue is None else played.columns.intersection([venue]):
            meant = (days.day_of_week == weekday) if since is None else (days >= since) & (days <= (until or days[-1]))
            if since is not None and until is None and meant.any():  # until it has play again
                meant &= silences[name].to_numpy() == silences[name][meant].iloc[0]
            reasons.loc[meant, name] = reason
    absent = begun & ~played & (too_quiet | (reasons == LOST)).mask(nowhere, True, axis=0)
    closed = absent & (reasons == CLOSED)
    return Calendar(begun, absent & ~closed, closed, absent & (reasons == LOST))


def spelled(text: str) -> tuple[str | None, pd.Timestamp | None, pd.Timestamp | None, int | None]:
    """The venue, first day, last day and weekday of `[VENUE=]DAY`, `DAY..DAY`, `DAY..` or a weekday's name."""
    venue, equals, days = (part.strip() for part in text.rpartition("="))
    if days.lower().removesuffix("s") in WEEKDAYS:
        return venue if equals else None, None, None, WEEKDAYS.index(days.lower().removesuffix("s"))
    first, dots, last = days.partition("..")
    try:
        since = pd.Timestamp(date.fromisoformat(first))
        until = pd.Timestamp(date.fromisoformat(last or first)) if last or not dots else None
        if until is None or since <= until:
            return venue if equals else None, since, until, None
    except ValueError:
        pass
    raise UserError(
        f"“{text}” names no days.",
        "Write 2025-12-25, 2025-12-24..2025-12-26, 2025-12-24.. or a weekday. For one venue, put its id and = first.",
    )


def _played(sessions: pd.Series, after_noon: pd.Series) -> pd.Series:
    """Whether each day has its play. A file that ends at dawn leaves a few hours in the next day, so noon decides."""
    usual = after_noon[sessions > 0].median()
    return after_noon > usual // TRICKLE if usual >= BUSY else sessions > 0


def _has_habit(played: pd.Series) -> bool:
    return bool(played.cumsum()[played.cummax() & ~played].nunique() >= HABIT)


def _too_quiet(sessions: pd.Series, played: pd.Series) -> pd.Series:
    """Whether each day's silence is short of more sessions than chance explains. It lacks no more than ever came."""
    usual, silence = sessions[played.cummax() & played[::-1].cummax()[::-1]].mean(), played.cumsum()
    lacking = ((silence.map(silence.value_counts()) - 1) * usual).clip(upper=sessions.sum())
    recent = played.index > played.index[-1] - pd.Timedelta(days=DOUBTED_DAYS)
    return (lacking >= EXPECTED) | ((lacking >= DOUBTFUL) & recent & (not _has_habit(played)))


def _runs(venue: object, days: pd.Series) -> list[Gap]:
    runs = days.index.to_series()[days].groupby((~days).cumsum())
    return [Gap(None if venue is None else str(venue), run.min().date(), run.max().date()) for _, run in runs]
