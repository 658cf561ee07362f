"""Charts for tuning sessions and checking the log."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts import style
from egm_core.charts.distributions import histogram
from egm_core.currency import localised
from egm_core.logs.schema import CASH_IN, CASH_OUT
from egm_core.sessions.settings import WEAK_REASONS

THRESHOLD_TITLES = {"idle_seconds": "Idle seconds", "min_credit": "Min credit, $"}


def funnel(found: Mapping[str, Any]) -> go.Figure:
    """Where every row goes."""
    stages = {
        "All rows": (found["rows"], style.GREY, ""),
        "In no session": (found["orphans"], style.RED, ""),
        "In weak sessions": (found["weak_rows"], style.ORANGE, f" in {wording.count(found['weak'], 'session')}"),
        "In kept sessions": (found["kept_rows"], style.BLUE, f" in {wording.count(found['kept'], 'session')}"),
    }
    rows, colours, notes = zip(*stages.values(), strict=True)
    labels = [wording.count(count, "row") + note for count, note in zip(rows, notes, strict=True)]
    bars = go.Bar(x=rows, y=list(stages), orientation="h", marker_color=colours, text=labels, hoverinfo="skip")
    bars.update(
        textposition=["inside" if count > found["rows"] / 2 else "outside" for count in rows], constraintext="none"
    )
    return style.finish(go.Figure(bars), height=230, yaxis_autorange="reversed", xaxis_visible=False, margin_t=8)


def response(grid: pd.DataFrame, threshold: str, current: float) -> go.Figure:
    """Sessions and their duration along one threshold. `grid` holds the other one still."""
    x = grid[threshold]
    figure = go.Figure().set_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.08)
    figure.add_scatter(x=x, y=grid["sessions"], name="All sessions", line_color=style.GREY, row=1, col=1)
    figure.add_scatter(x=x, y=grid["kept"], name="Kept", line_color=style.BLUE, row=1, col=1)
    figure.add_scatter(x=x, y=grid["median_seconds"] / 60, name="Median duration", line_color=style.GREEN, row=2, col=1)
    figure.add_vline(current, line_dash="dot", line_color=style.GREY)
    figure.update_xaxes(type="log", tickvals=x.iloc[::2].tolist()).update_yaxes(title="Median minutes", row=2, col=1)
    return style.finish(figure, y="Sessions", height=400, xaxis2_title=localised(THRESHOLD_TITLES[threshold]))


def scores(grid: pd.DataFrame, best: tuple[float, float]) -> go.Figure:
    """Agreement with the cards for each pair of thresholds, with the suggested pair outlined."""
    table = grid.pivot(index="min_credit", columns="idle_seconds", values="f1")
    x, y = [f"{value:g}" for value in table.columns], [f"{value:.2f}" for value in table.index]
    hover = "Idle %{x} s, credit %{y}: F1 %{z:.3f}<extra></extra>"
    heat = go.Heatmap(z=table, x=x, y=y, colorscale=style.SEQUENTIAL, texttemplate="%{z:.2f}", hovertemplate=hover)
    column, row = list(table.columns).index(best[0]), list(table.index).index(best[1])
    outline = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    across, up = map(localised, THRESHOLD_TITLES.values())
    figure = go.Figure(heat).add_shape(type="rect", line={"color": style.RED, "width": 3}, **outline)
    return style.finish(figure, across, up, 380, xaxis_type="category", yaxis_type="category")


def gaps(counts: pd.DataFrame, idle_seconds: float) -> go.Figure:
    figure = histogram(counts, "Gap between transactions", log=True, y="Gaps", colours=style.PALETTE)
    ticks = {30: "30 s", 60: "1 min", 180: "3 min", 600: "10 min", 3600: "1 h", 21_600: "6 h", 86_400: "1 day"}
    figure.add_vline(idle_seconds, line_dash="dot", line_color=style.GREY)
    return figure.update_xaxes(tickvals=list(ticks), ticktext=list(ticks.values()))


def one_day(rows: pd.DataFrame, has_credit: bool) -> go.Figure:
    """The rows of `steps.tuning.one_day` as a credit curve (else stakes), with sessions, pauses and orphans."""
    rows = rows.assign(time=rows["time"].dt.tz_localize(None), level=rows["credit" if has_credit else "amount"])
    figure = go.Figure()
    inside = rows[rows["session"] >= 0]
    top = max([1, *rows["level"].nlargest(1)]) * 1.05
    for weak, name, colour in ((False, "Kept session", style.BLUE), (True, "Weak session", style.ORANGE)):
        spans = inside[inside["weak_reason"].notna() == weak].groupby("session")
        spans = spans.agg(start=("time", "min"), end=("time", "max"), reason=("weak_reason", "first"))
        _bands(
            figure,
            spans["start"],
            spans["end"],
            top,
            name,
            colour,
            [WEAK_REASONS.get(r, name) for r in spans["reason"]],
        )
    paused = rows[rows["pause"].notna()]
    resumed = paused["time"] + pd.to_timedelta(paused["pause"], unit="s")
    _bands(figure, paused["time"], resumed, top, "Pause", style.GREY, ["Pause"] * len(paused))
    curve = {"color": style.BLUE, "width": 1.5, "shape": "hv"}
    figure.add_scatter(
        x=rows["time"], y=rows["level"], mode="lines", line=curve, name="Credit" if has_credit else "Stake"
    )
    marks = (
        ("Cash in", rows["event"] == CASH_IN, "triangle-up", style.GREEN),
        ("Cash out", rows["event"] == CASH_OUT, "triangle-down", style.PALETTE[3]),
        ("Orphan row", rows["session"] < 0, "x", style.RED),
    )
    for name, chosen, symbol, colour in marks:
        marker = {"symbol": symbol, "color": colour, "size": 9}
        figure.add_scatter(x=rows["time"][chosen], y=rows["level"][chosen], mode="markers", marker=marker, name=name)
    return style.finish(figure, y=localised("Credit, $" if has_credit else "Stake, $"), height=420, xaxis_type="date")


def _bands(
    figure: go.Figure, starts: pd.Series, ends: pd.Series, top: float, name: str, colour: str, notes: list[str]
) -> None:
    widths = (ends - starts).dt.total_seconds() * 1000
    figure.add_bar(
        x=starts, y=[top] * len(starts), width=widths.clip(lower=1000), offset=0, name=name, marker_color=colour,
        opacity=0.4 if name == "Pause" else 0.18, hovertext=notes, hoverinfo="text",
    ).update_layout(barmode="overlay")  # fmt: skip


def rows_by_day(rows: pd.Series) -> go.Figure:
    return style.finish(go.Figure(go.Bar(x=rows.index, y=rows, marker_color=style.BLUE)), y="Rows", height=220)


def coverage(rows: pd.DataFrame) -> go.Figure:
    """Rows by machine (the index) and day (the columns). A day with none is left blank."""
    heat = go.Heatmap(
        z=rows.replace(0, np.nan), x=rows.columns, y=[style.text(name) for name in rows.index],
        colorscale=style.SEQUENTIAL, colorbar_title="Rows", xgap=1 if rows.shape[1] < 120 else 0, ygap=1,
        hovertemplate="%{y}, %{x|%d %b %Y}: %{z:,} rows<extra></extra>", hoverongaps=False,
    )  # fmt: skip
    axis = {"type": "category", "autorange": "reversed", "showgrid": False}
    return style.finish(go.Figure(heat), height=max(200, 80 + 16 * len(rows)), yaxis=axis)
