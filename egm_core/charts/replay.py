"""One session, as credit and stake over time."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from egm_core.charts.style import BLUE, GREY, finish
from egm_core.currency import localised
from egm_core.logs.schema import BET, BONUS, CASH_IN, CASH_OUT

POINTS = 4_000  # of a line; a longer session keeps the peaks and troughs of each part of it


def replay_figure(rows: pd.DataFrame, colour: str = BLUE, has_credit: bool = True, height: int = 380) -> go.Figure:
    """`rows` are one session's transactions in order, in cents. Without credit, the running result is drawn."""
    seconds = (rows["timestamp"] - rows["timestamp"].min()).dt.total_seconds().to_numpy()
    unit, per = ("Minutes", 60) if seconds.max(initial=0) > 180 else ("Seconds", 1)
    time, event, amount = seconds / per, rows["event"].to_numpy(), rows["amount"].to_numpy() / 100
    plays = np.isin(event, (BET, BONUS))
    result = np.cumsum(np.where(plays, rows["win"].to_numpy() / 100 - amount, 0))
    balance, label = (rows["credit"].to_numpy() / 100, "Credit") if has_credit else (result, "Won less staked")

    figure = make_subplots(2, 1, shared_xaxes=True, row_heights=[0.65, 0.35], vertical_spacing=0.05)
    for row, name, x, y in ((1, label, time, balance), (2, "Stake", time[event == BET], amount[event == BET])):
        shown = _outline(y)
        figure.add_scatter(
            x=x[shown], y=y[shown], name=name, mode="lines+markers" if len(y) <= 60 else "lines", showlegend=False,
            line={"color": colour, "shape": "hv", "width": 1.6}, marker_size=5,
            hovertemplate=f"{name}: %{{y:,.2f}}<extra></extra>", row=row, col=1,
        )  # fmt: skip
        figure.update_yaxes(title=f"{name}, $", rangemode="tozero", row=row, col=1)
    for code, name, symbol, row, y in (
        (CASH_IN, "Cash in", "triangle-up", 1, balance),
        (CASH_OUT, "Cash out", "triangle-down", 1, balance),
        (BONUS, "Bonus game", "star", 2, amount),
    ):
        at = np.flatnonzero(event == code)
        if len(at):
            figure.add_scatter(
                x=time[at], y=y[at], customdata=amount[at], name=name, mode="markers", cliponaxis=False,
                marker={"symbol": symbol, "size": 7 if code == BONUS else 12, "color": GREY},
                hovertemplate=f"{name}: %{{customdata:,.2f}}<extra></extra>", row=row, col=1,
            )  # fmt: skip
    return finish(figure, None, localised(f"{label}, $"), height, xaxis2_title=f"{unit} into the session")


def _outline(values: np.ndarray) -> np.ndarray:
    if len(values) <= POINTS:
        return np.arange(len(values))
    parts = np.array_split(np.arange(len(values)), POINTS // 2)
    ends = [part[pick(values[part])] for part in parts for pick in (np.argmin, np.argmax)]
    return np.unique([0, *ends, len(values) - 1])
