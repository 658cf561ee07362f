"""Personae's probabilities during one session. `personae` have a `name` and a `colour`, in the model's order."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from egm_core.charts.style import GREY, finish, text

_THRESHOLD = {"color": GREY, "dash": "dash", "width": 1}
_SHARE = {"range": [0, 1.02], "tickformat": ".0%"}


def probability_bars(now: pd.Series, personae: Sequence[Mapping[str, str]], confidence: float) -> go.Figure:
    bars = go.Bar(
        x=now, y=[text(persona["name"]) for persona in personae], orientation="h", hoverinfo="skip",
        marker_color=[persona["colour"] for persona in personae], texttemplate="%{x:.0%}",
    )  # fmt: skip
    figure = go.Figure(bars).add_vline(confidence, line=_THRESHOLD)
    return finish(figure, "Probability", None, 340, xaxis=_SHARE, yaxis={"autorange": "reversed", "type": "category"})


def probability_paths(
    so_far: pd.DataFrame, personae: Sequence[Mapping[str, str]], confidence: float, last: int
) -> go.Figure:
    """`so_far` is indexed by the count of transactions, which will run to `last`."""
    figure = go.Figure()
    for number, persona in enumerate(personae):
        figure.add_scatter(
            x=so_far.index, y=so_far[number], name=text(persona["name"]), mode="lines+markers", showlegend=True,
            line_color=persona["colour"], marker_size=4, hovertemplate="%{y:.0%}",
        )  # fmt: skip
    figure.add_hline(confidence, line=_THRESHOLD)
    return finish(
        figure, "Transactions seen", "Probability", 320, xaxis_range=[0, last + 1], yaxis=_SHARE, hovermode="x unified"
    )
