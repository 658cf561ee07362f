"""Histograms, boxes, a scatter plot and correlations of session features."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts import style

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
            x=edges,
            y=heights,
            name=style.text(name),
            mode="lines",
            fill="tozeroy" if counts.shape[1] < 3 else None,
            line={"shape": "hv", "color": colour},
        )
    return style.finish(figure, style.text(x), y, xaxis=_axis(log), hovermode="x")


def boxes(numbers: pd.DataFrame, x: str, log: bool, colours: Mapping[str, str]) -> go.Figure:
    """Quartiles, with whiskers at 5% and 95%, from `distributions.five_numbers`."""
    figure = go.Figure()
    parts = {"lowerfence": "5%", "q1": "25%", "median": "Median", "q3": "75%", "upperfence": "95%"}
    for _, row in numbers.iterrows():
        values = {part: [row[column]] for part, column in parts.items()}
        figure.add_box(
            y=[style.text(row["Group"])], orientation="h", marker_color=colours[row["Group"]], name="", **values
        )
    figure.update_layout(xaxis=_axis(log), yaxis={"type": "category", "autorange": "reversed"}, showlegend=False)
    return style.finish(figure, style.text(x), height=110 + 40 * len(numbers), margin_t=8)


def scatter(x: pd.Series, y: pd.Series, log_x: bool, log_y: bool, colours: Mapping[str, str]) -> go.Figure:
    """The index holds each point's group, and the names are the axes' titles."""
    figure = go.Figure()
    for group, colour in colours.items():
        marker, own = {"color": colour, "size": 5, "opacity": 0.5}, x.index == group
        figure.add_scatter(x=x[own], y=y[own], mode="markers", marker=marker, name=style.text(group))
    return style.finish(figure, style.text(x.name), style.text(y.name), 520, xaxis=_axis(log_x), yaxis=_axis(log_y))


def correlations(matrix: pd.DataFrame) -> go.Figure:
    labels = [style.text(label) for label in matrix.index]
    heat = go.Heatmap(
        z=matrix, x=labels, y=labels, zmin=-1, zmax=1, colorscale=style.DIVERGING,
        texttemplate="%{z:.2f}" if len(matrix) <= 16 else "", hovertemplate="%{x} and %{y}: %{z:.2f}<extra></extra>",
    )  # fmt: skip
    return style.finish(go.Figure(heat), height=260 + 26 * len(matrix), yaxis_autorange="reversed")


def _axis(log: bool) -> dict[str, object]:
    return {"type": "log", "dtick": 1, "exponentformat": "none"} if log else {}
