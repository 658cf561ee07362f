"""When a rating starts and ends, from exports that keep the date and the time of day apart."""

import pandas as pd

from egm_core.logs.names import simplify, words
from egm_core.logs.qualifiers import DAY_STARTS
from egm_core.risk.inputs import NONE, InputFile
from egm_core.tables import columns

DAYS = ("startdate", "date", "playdate", "sessiondate", "ratingdate", "gamingdate", "gamingday", "businessdate", "day")
_HOURS = ("hour", "starthour", "hourofday", "hr")
_CLOCKS = ("time", "starttime", "timein", "timeofday", "playtime", "clock", *_HOURS)
_CLOCK = r"(?i)\d\d?[:.h]\d\d([:.]\d\d(\.\d+)?)?\s*([AP]\.?M\.?)?"
_LONGEST = pd.Timedelta(hours=18)  # of a session that is taken to pass midnight


def read_starts(file: InputFile, found: dict[str, str]) -> pd.Series:
    """A date and a time of day in two columns are joined."""
    name = columns.require(file.rows, found, "start")
    if not _has_clock(file.rows[name]):
        _spell_hours(file, found)
    others = file.rows[file.unread(found)]
    columns.refuse(file.rows[name], file.rows[name].isna(), "but every rating needs a start")
    if _is_clock(file.rows[name]) and (day := columns.find(others, DAYS)):
        found["start"] = file.join(day, name)
    elif "+" not in name and not _has_clock(file.rows[name]):
        usual = columns.find(others, _CLOCKS)
        clocks = [other for other in others if other == usual or _is_clock(others[other])]
        if clocks and not (usual and _is_clock(others[usual]) and simplify(usual) != "playtime"):
            cause = f"{file.example(name)} has no time of day. Does {file.example(clocks[0])} hold it?"
            choices = {clock: f"Sessions start at {clock}" for clock in clocks} | {NONE: "No column does"}
            usual = file.ask(cause, "time", choices)
        if usual in clocks:
            found["start"] = file.join(name, str(usual))
    start = file.times(found["start"])
    columns.refuse(file.rows[found["start"]], start.isna(), "but every rating needs a start")
    day, _, clock = found["start"].partition("+")
    hour = start.dt.tz_convert(file.time_zone).dt.hour
    if clock and {"gaming", "business", "trading", "audit"}.intersection(words(day)) and (hour < 10).any():
        cause = (
            f"Line {hour.idxmin():,} is early in the morning, which {file.example(day)} may count to the day before."
        )
        begins = file.ask(cause, "gaming_day", DAY_STARTS)
        return _next_day(start, hour < int(begins), file.time_zone) if begins.isdigit() else start
    return start


def read_ends(file: InputFile, found: dict[str, str], start: pd.Series) -> pd.Series:
    name = found["end"]
    if not _is_clock(file.rows[name]):
        return file.times(name)
    if day := columns.find(file.rows[file.unread(found)], ["enddate"]):
        found["end"] = file.join(day, name)
        return file.times(found["end"])
    zone = file.zone_of(name)
    written = start.dt.tz_convert(zone).dt.date.astype("str") + " " + columns.texts(file.rows[name])
    end = columns.times(written.rename(name), zone, None)
    return _next_day(end, end + pd.Timedelta(days=1) - _LONGEST < start.where(end < start), zone)


def _spell_hours(file: InputFile, found: dict[str, str]) -> None:
    """Turn a column of whole hours, with that of minutes beside it, into times of day."""
    others = file.rows[file.unread(found)]
    hour, minute = columns.find(others, _HOURS), columns.find(others, ("minute", "startminute"))
    if hour and (hours := columns.texts(others[hour])).dropna().str.fullmatch(r"[01]?\d|2[0-3]").all():
        minutes = columns.texts(others[minute]).str.zfill(2) if minute else "00"
        file.rows = file.rows.assign(**{hour: hours.str.zfill(2) + ":" + minutes}).drop(columns=minute or [])


def _is_clock(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return False
    first = columns.texts(column.dropna()[:100])
    return len(first) > 0 and bool(first.str.fullmatch(_CLOCK).all())


def _has_clock(column: pd.Series) -> bool:
    """Spreadsheets give a plain date a midnight."""
    clocks = columns.texts(column[:1_000]).str.extract(r"(\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?)", expand=False).dropna()
    return not clocks.str.fullmatch(r"0?0:00(:00)?|12:00(:00)? ?AM").all()


def _next_day(times: pd.Series, marked: pd.Series, zone: str) -> pd.Series:
    wall = times.dt.tz_convert(zone).dt.tz_localize(None) + pd.Timedelta(days=1)
    return times.mask(
        marked, wall.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward").dt.tz_convert("UTC")
    )
