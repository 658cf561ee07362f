"""The chart that suits an exploration."""

from datetime import date

import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts import explore as charts
from egm_core.charts.style import BLUE
from egm_core.sql.breakdowns import Breakdown, values_of
from egm_core.sql.cube import Cube
from egm_core.steps.explore import Exploration
from egm_core.steps.explore_sessions import colours

RANKING, TREND, HEATMAP = "Ranking", "Trend", "Heatmap"
_APART = "\t"  # no id has one


def forms(found: Exploration) -> list[str]:
    """The charts that can show it, the best first."""
    timed = [TREND] * any(one.period or one.name == "hour" for one in found.by)
    if len(found.by) < 2:
        return [*timed, RANKING]
    return [*timed, HEATMAP, RANKING] if any(one.period for one in found.by) else [HEATMAP, *timed, RANKING]


def keys(found: Exploration) -> pd.Series:
    """What tells each group from the others, in a click or in an address."""
    return found.groups["0"] + _APART + found.groups["1"] if len(found.by) > 1 else found.groups["0"]


def draw(cube: Cube, found: Exploration, form: str) -> tuple[go.Figure, str]:
    """The chart, and how to read it."""
    groups, by = found.groups.assign(key=keys(found), label=found.labels()).dropna(subset="value"), list(found.by)
    label, unit = found.measure.label, found.measure.unit
    chance = "could be by chance alone" if found.measure.is_total else "may be from the true one"
    interval = f"how far each figure {chance}: a 95% interval, given for 5 people or more."
    if form == RANKING:
        shown = groups.head(charts.MOST_BARS).assign(colour=BLUE)
        for place, one in enumerate(by):
            if one.name == "persona":
                shown["colour"] = shown[str(place)].map(colours(cube, one, list(shown[str(place)])))
        overall = None if found.measure.is_total else found.overall["value"]
        return charts.ranking(
            _hovered(found, shown), label, unit, overall
        ), f"Whiskers show {interval}{_part(len(shown), len(groups), 'first')}"
    # What runs across is time or, failing that, what has an order.
    place = max(
        range(len(by)), key=lambda place: (bool(by[place].period), by[place].name == "hour", by[place].ordered, place)
    )
    x, other = groups[str(place)], str(1 - place)
    across = (
        _steps(by[place], x) if by[place].period else _largest(cube, by[place], groups, str(place), charts.MOST_ROWS)
    )
    groups, note = groups[x.isin(across)], _part(len(across), x.nunique(), "largest")
    if len(by) > 1:
        rows = _largest(cube, by[1 - place], groups, other, charts.MOST_LINES if form == TREND else charts.MOST_ROWS)
        rows = [value for value in rows if form == HEATMAP or value in set(groups[other])]
        groups, note = groups[groups[other].isin(rows)], note + _part(len(rows), groups[other].nunique(), "largest")
    groups = _hovered(found, groups)
    if form == HEATMAP:
        labels = (
            {value: by[side].shown(value) for value in values} for side, values in ((place, across), (1 - place, rows))
        )
        figure = charts.heatmap(groups.assign(x=groups[str(place)], y=groups[other]), label, unit, *labels)
        return figure, f"A blank cell has no session. Each cell's interval is in the table.{note}"
    position = date.fromisoformat if by[place].period else by[place].shown
    lines = (
        {by[1 - place].shown(v): shade for v, shade in colours(cube, by[1 - place], rows).items()}
        if len(by) > 1
        else {label: BLUE}
    )
    groups = groups.assign(
        x=groups[str(place)].map(position), line=groups[other].map(by[1 - place].shown) if len(by) > 1 else label
    )
    hollow = " A hollow point is of part of a period." * (not groups["whole"].all())
    figure = charts.trend(groups, label, unit, list(map(position, across)), lines)
    if by[place].period:
        dated = "%b %Y" if by[place].period == "month" else "%-d %b %Y"
        figure.update_xaxes(tickvals=across[:: 1 + len(across) // 9], tickformat=dated)
    return figure, f"Bands show {interval} A gap has no session.{hollow}{note}"


def _steps(by: Breakdown, values: pd.Series) -> list[str]:
    """Every period from the first to the last, or only those with sessions if a wrong date lies years away."""
    every = pd.period_range(values.min(), values.max(), freq=by.period[0].upper()).start_time.strftime("%Y-%m-%d")
    return list(every) if len(every) <= 10 * values.nunique() + 400 else sorted(set(values))


def _largest(cube: Cube, by: Breakdown, groups: pd.DataFrame, column: str, most: int) -> list[str]:
    """The values with most sessions, in their own order."""
    if by.order and set(by.order).issuperset(groups[column]) and len(by.order) <= most:
        return list(by.order)
    largest = set(groups.groupby(column)["sessions"].sum().nlargest(most).index)
    return [value for value in values_of(cube, by) if value in largest]


def _hovered(found: Exploration, groups: pd.DataFrame) -> pd.DataFrame:
    def words(label: str, value: float, low: float, high: float, sessions: int) -> str:
        interval = "" if pd.isna(low) else f" ({found.amount(low)} to {found.amount(high)})"
        return f"{label}\n{found.amount(value)}{interval}\n{wording.count(sessions, 'session')}"

    return groups.assign(
        hover=list(map(words, *(groups[name] for name in ("label", "value", "low", "high", "sessions"))))
    )


def _part(shown: int, every: int, which: str) -> str:
    return f" The chart has the {which} {shown} of {every:,}; the table has all." * (shown < every)
