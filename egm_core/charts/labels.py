"""How accuracy grows with the number of labels."""

import pandas as pd
import plotly.graph_objects as go

from egm_core.charts.style import BLUE, GREY, finish


def learning_curve(curve: pd.DataFrame, commonest: float) -> go.Figure:
    """`curve` has `labels`, and the accuracy's `value`, `low` and `high`."""
    figure = go.Figure()
    figure.add_scatter(
        x=[*curve["labels"], *curve["labels"][::-1]], y=[*curve["high"], *curve["low"][::-1]], name="95% interval",
        mode="lines", fill="toself", fillcolor=BLUE, opacity=0.2, line_width=0, hoverinfo="skip",
    )  # fmt: skip
    figure.add_scatter(
        x=curve["labels"], y=curve["value"], name="Accuracy", mode="lines+markers", line_color=BLUE,
        hovertemplate="%{x:,} labels: %{y:.0%}<extra></extra>",
    )  # fmt: skip
    figure.add_scatter(
        x=[0, curve["labels"].max()], y=[commonest] * 2, name="Always the commonest label", mode="lines",
        line={"color": GREY, "dash": "dash"}, hovertemplate="%{y:.0%}<extra></extra>",
    )  # fmt: skip
    return finish(figure, "Labels learned from", "Right on held-out sessions", yaxis_tickformat=".0%")
