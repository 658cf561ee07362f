"""Charts of classifiers. A `scores` frame has `model` (a label), `transactions`, `f1`, `low` and `high`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts.style import BLUE, GREY, ORANGE, colour, finish, text
from egm_core.early.models import BASELINE, EQUAL, MODELS, label
from egm_core.early.summary import Class

_NAMES = [*MODELS, *(name + EQUAL for name, model in MODELS.items() if model.network)]
_COLOURS = {label(name): colour(number) for number, name in enumerate(_NAMES)}
_DASHED = {"color": GREY, "dash": "dash", "width": 1}
_SHARE = {"range": [0, 1.02], "tickformat": ".0%"}
_TRANSACTIONS = "Transactions seen"


def f1_lines(scores: pd.DataFrame, enough: int | None) -> go.Figure:
    """Thesis Figure 4.4, with each model moved a little sideways so that its interval can be seen."""
    figure, counts = go.Figure(), np.sort(scores["transactions"].unique())
    models = scores.groupby("model", sort=False)
    step = min(np.diff(counts).min(initial=counts[0]) / 2 / len(models), max(np.ptp(counts), 10) / 100)
    for position, (model, rows) in enumerate(models):
        figure.add_scatter(
            x=rows["transactions"] + step * (position - (len(models) - 1) / 2), mode="lines+markers",
            line={"color": _COLOURS.get(model, GREY), "dash": "dot" if model == label(BASELINE) else "solid"},
            marker={"symbol": position, "size": 8}, **_with_intervals(model, rows),
        )  # fmt: skip
    if enough is not None:
        figure.add_vline(enough, line=_DASHED, annotation_text="Waiting longer adds little")
    return finish(figure, _TRANSACTIONS, "Macro F1", 420, xaxis_tickvals=counts, yaxis_rangemode="tozero")


def f1_bars(scores: pd.DataFrame) -> go.Figure:
    """Thesis Figure 4.3."""
    figure = go.Figure()
    for model, rows in scores.groupby("model", sort=False):
        figure.add_bar(
            x=rows["transactions"].astype(str), marker_color=_COLOURS.get(model, GREY), **_with_intervals(model, rows)
        )
    figure.update_traces(error_y_color=GREY)
    return finish(figure, _TRANSACTIONS, "Macro F1", 420, xaxis_type="category")


def _with_intervals(model: str, rows: pd.DataFrame) -> dict[str, Any]:
    return {
        "name": model,
        "y": rows["f1"],
        "error_y": {
            "array": rows["high"] - rows["f1"],
            "arrayminus": rows["f1"] - rows["low"],
            "thickness": 1.2,
            "width": 2,
        },
        "customdata": rows["transactions"],
        "hovertemplate": "%{y:.3f} at %{customdata} transactions",
    }


def confusion_figure(matrix: np.ndarray, names: Sequence[str]) -> go.Figure:
    """Sessions by true persona and answer, shaded by their share of the true persona."""
    labels, totals = [text(name) for name in names], matrix.sum(1, keepdims=True)
    heatmap = go.Heatmap(
        z=matrix / np.where(totals > 0, totals, np.nan), x=labels, y=labels, text=matrix, texttemplate="%{text:,}",
        colorscale="Blues", zmin=0, zmax=1, colorbar={"tickformat": ".0%", "title": "Of the row", "thickness": 12},
        xgap=2, ygap=2, hovertemplate="%{y}, named %{x}: %{z:.0%}<extra></extra>", hoverongaps=False,
    )  # fmt: skip
    return finish(
        go.Figure(heatmap), "The model's answer", "Persona of the whole session", 200 + 38 * len(names),
        xaxis={"type": "category", "showgrid": False},
        yaxis={"type": "category", "autorange": "reversed", "showgrid": False},
    )  # fmt: skip


def ranked_bars(values: Mapping[str, float], axis: str, number_format: str, most: int = 15) -> go.Figure:
    top = pd.Series(values).nlargest(most)[::-1]
    bars = go.Bar(
        x=top, y=[text(name) for name in top.index], orientation="h", marker_color=BLUE,
        hovertemplate=f"%{{y}}: %{{x:{number_format}}}<extra></extra>",
    )  # fmt: skip
    return finish(go.Figure(bars), axis, None, 110 + 26 * len(top), xaxis_tickformat=number_format)


def loss_curve(curve: Sequence[Mapping[str, float]]) -> go.Figure:
    figure = go.Figure()
    for name, line in (("training", BLUE), ("validation", ORANGE)):
        x, y = ([point[key] for point in curve] for key in ("round", name))
        figure.add_scatter(x=x, y=y, name=name.capitalize(), mode="lines+markers", line_color=line)
    return finish(figure, "Round of training", "Loss (lower is better)", 280, xaxis_dtick=1)


def trade_off_figure(fixed: pd.DataFrame, rules: pd.DataFrame, chosen: pd.Series) -> go.Figure:
    """Accuracy against transactions used: at fixed counts, and deciding at each confidence."""
    measures = "%{y:.1%} right, %{x:.1f} transactions<extra></extra>"
    figure = go.Figure()
    figure.add_scatter(
        x=fixed["used"], y=fixed["accuracy"], customdata=fixed["transactions"], name="Always wait for a fixed count",
        mode="lines+markers", line_color=GREY, hovertemplate=f"Wait for %{{customdata}}: {measures}",
    )  # fmt: skip
    figure.add_scatter(
        x=rules["used"], y=rules["accuracy"], customdata=rules["confidence"], name="Answer once steady", mode="lines",
        line_color=BLUE, hovertemplate=f"Confidence %{{customdata:.2f}}: {measures}",
    )  # fmt: skip
    figure.add_scatter(
        x=[chosen["used"]], y=[chosen["accuracy"]], name="Your setting", mode="markers",
        marker={"color": ORANGE, "size": 14, "symbol": "diamond"}, hovertemplate=measures,
    )  # fmt: skip
    return finish(figure, "Transactions used, on average", "Accuracy", 400, yaxis_tickformat=".0%")


def probability_bars(now: pd.Series, personae: Sequence[Class], confidence: float) -> go.Figure:
    bars = go.Bar(
        x=now, y=[text(persona["name"]) for persona in personae], orientation="h", hoverinfo="skip",
        marker_color=[persona["colour"] for persona in personae], texttemplate="%{x:.0%}",
    )  # fmt: skip
    figure = go.Figure(bars).add_vline(confidence, line=_DASHED)
    return finish(figure, "Probability", None, 340, xaxis=_SHARE, yaxis={"autorange": "reversed", "type": "category"})


def probability_paths(so_far: pd.DataFrame, personae: Sequence[Class], confidence: float, last: int) -> go.Figure:
    """`so_far` is indexed by the count of transactions, which will run to `last`."""
    figure = go.Figure()
    for number, persona in enumerate(personae):
        figure.add_scatter(
            x=so_far.index, y=so_far[number], name=text(persona["name"]), mode="lines+markers", showlegend=True,
            line_color=persona["colour"], marker_size=4, hovertemplate="%{y:.0%}",
        )  # fmt: skip
    figure.add_hline(confidence, line=_DASHED)
    return finish(
        figure, _TRANSACTIONS, "Probability", 320, xaxis_range=[0, last + 1], yaxis=_SHARE, hovermode="x unified"
    )
