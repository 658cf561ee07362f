"""Histograms, boxes, a scatter plot and correlations of session features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts import style
from egm_core.sessions.features import FEATURES

GROUP_COLOURS = {"Kept": style.BLUE, "Weak": style.ORANGE}


def histogram(
    counts: pd.DataFrame, x: str, log: bool, y: str = "Sessions", colours: Sequence[str] | None = None
) -> go.Figure:
    """Counts by bin (an interval index), a column a group, as outlines that can overlap."""
    edges = np.append(counts.index.left, counts.index.right[-1])
    figure = go.Figure()
    for name, colour in zip(counts, colours or map(GROUP_COLOURS.get, counts), strict=False):
        heights = np.append(counts[name], 0)
        figure.add_scatter(
            x=edges, y=heights, name=name, mode="lines", fill="tozeroy", line={"shape": "hv", "color": colour}
        )
    return style.finish(figure, x, y, xaxis=_axis(log), hovermode="x")


def boxes(numbers: pd.DataFrame, x: str, log: bool) -> go.Figure:
    """Quartiles, with whiskers at 5% and 95%, from `distributions.five_numbers`."""
    figure = go.Figure()
    parts = {"lowerfence": "5%", "q1": "25%", "median": "Median", "q3": "75%", "upperfence": "95%"}
    for _, row in numbers.iterrows():
        values = {part: [row[column]] for part, column in parts.items()}
        figure.add_box(y=[row["Group"]], orientation="h", marker_color=GROUP_COLOURS[row["Group"]], name="", **values)
    return style.finish(figure, x, height=110 + 50 * len(numbers), xaxis=_axis(log), showlegend=False, margin_t=8)


def scatter(sessions: pd.DataFrame, x: str, y: str, log_x: bool, log_y: bool) -> go.Figure:
    figure = go.Figure()
    for weak, group in sessions.groupby("weak"):
        name = "Weak" if weak else "Kept"
        marker = {"color": GROUP_COLOURS[name], "size": 5, "opacity": 0.5}
        figure.add_scatter(x=group[x], y=group[y], mode="markers", marker=marker, name=name)
    return style.finish(figure, FEATURES[x].title, FEATURES[y].title, 520, xaxis=_axis(log_x), yaxis=_axis(log_y))


def correlations(matrix: pd.DataFrame) -> go.Figure:
    heat = go.Heatmap(
        z=matrix, x=list(matrix.columns), y=list(matrix.index), zmin=-1, zmax=1, colorscale=style.DIVERGING,
        texttemplate="%{z:.2f}" if len(matrix) <= 16 else "", hovertemplate="%{x} and %{y}: %{z:.2f}<extra></extra>",
    )  # fmt: skip
    return style.finish(go.Figure(heat), height=260 + 26 * len(matrix), yaxis_autorange="reversed")


def _axis(log: bool) -> dict[str, object]:
    return {"type": "log", "dtick": 1, "exponentformat": "none"} if log else {}
