"""Charts of markers, and of a risk model's accuracy and scores."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts.style import BLUE, GREY, ORANGE, finish, text
from egm_core.risk.evaluation import Evaluation, Segment
from egm_core.risk.markers import Marker
from egm_core.risk.scoring import FLAGGED, NOT_FLAGGED

SHARES = {"tickformat": ".0%", "range": [0, 1.02]}
BARS = 40
CURVE_POINTS = 300


def distribution(values: pd.Series, marker: Marker) -> go.Figure:
    """How many players have each value of a marker."""
    known = values.dropna().to_numpy(float)
    logged = marker.unit != "share" and known.min() > 0 and known.max() > 20 * known.min()
    # The outermost bars take in the few wild values that would squeeze all the others into one.
    shown = np.log10(known) if logged else np.clip(known, *np.quantile(known, [0.005, 0.995], method="nearest"))
    counts, edges = np.histogram(shown, BARS)
    edges = 10**edges if logged else edges
    figure = go.Figure(
        go.Scatter(x=edges, y=[*counts, counts[-1]], line={"shape": "hv", "color": BLUE}, fill="tozeroy", mode="lines",
                   hovertemplate="%{y:,} players<extra></extra>")
    )  # fmt: skip
    axis = {"type": "log", "dtick": "D2", "minorloglabels": "complete"} if logged else {}
    if marker.unit in ("share", "points"):
        axis = {"tickformat": ".0%"}
    return finish(figure, text(marker.title), "Players", 300).update_xaxes(**axis)


def trade_off(evaluation: Evaluation) -> go.Figure:
    """What each confidence level costs in sensitivity, with the holdout at the chosen one."""
    curve = evaluation.curve.iloc[:: len(evaluation.curve) // CURVE_POINTS + 1]
    hover = "Sensitivity %{x:.0%}, confidence %{y:.0%}<extra></extra>"
    figure = go.Figure()
    figure.add_scatter(x=curve["sensitivity"], y=curve["confidence"], name="Training, cross-validated", mode="lines",
                       line_color=BLUE, hovertemplate=hover)  # fmt: skip
    held = evaluation.holdout.estimates(evaluation.threshold)
    if not pd.isna(held["confidence"].value):
        figure.add_scatter(
            x=[held["sensitivity"].value], y=[held["confidence"].value], name="Holdout, with 95% intervals",
            mode="markers", marker={"color": ORANGE, "size": 11}, hovertemplate=hover,
            error_x=_errors([held["sensitivity"]]), error_y=_errors([held["confidence"]]),
        )  # fmt: skip
    levels = (("Asked for", evaluation.confidence, "dash"), ("At random", evaluation.training.prevalence.value, "dot"))
    for name, level, dash in levels:
        line = {"color": GREY, "dash": dash, "width": 1.5}
        figure.add_scatter(x=[0, 1], y=[level, level], name=name, mode="lines", line=line, hoverinfo="skip")
    return (
        finish(figure, "Positive screens that are flagged", "Flagged who screen positive")
        .update_xaxes(SHARES)
        .update_yaxes(SHARES)
    )


def coverage(rows: list[dict[str, Any]], chosen: int) -> go.Figure:
    """The share of players covered, and the AUC, against the minimum number of sessions."""
    table = pd.DataFrame(rows, dtype=float)
    labels = [f"{minimum:.0f}" for minimum in table["minimum"]]
    figure = go.Figure()
    figure.add_bar(x=labels, y=table["covered"], name="Share of players covered",
                   marker={"color": BLUE, "opacity": np.where(table["minimum"] == chosen, 1, 0.45)},
                   hovertemplate="%{y:.0%} covered<extra></extra>")  # fmt: skip
    figure.add_scatter(x=labels, y=table["value"], name="AUC on training players, cross-validated", line_color=ORANGE,
                       error_y=_errors(table[["value", "low", "high"]].to_numpy()),
                       hovertemplate="AUC %{y:.2f}<extra></extra>")  # fmt: skip
    figure = finish(figure, "Minimum sessions (the chosen one is solid)", "Share covered, and AUC")
    return figure.update_xaxes(type="category").update_yaxes(range=[0, 1.02])


def segments(found: list[Segment]) -> go.Figure:
    """Sensitivity in each segment of spending, for the model and for flagging the top spenders."""
    names, figure = [segment.name for segment in found], go.Figure()
    ways = {"The model": (BLUE, [s.model for s in found]), "Top spenders": (GREY, [s.top_spenders for s in found])}
    for name, (colour, measures) in ways.items():
        estimates = [measure["sensitivity"] for measure in measures]
        figure.add_bar(x=names, y=[estimate.value for estimate in estimates], name=name, marker_color=colour,
                       error_y=_errors(estimates) | {"color": ORANGE}, hovertemplate="%{y:.0%}")  # fmt: skip
    return finish(figure, "Spending", "Sensitivity on the holdout").update_yaxes(tickformat=".0%", rangemode="tozero")


def flagged_by_month(months: list[dict[str, Any]]) -> go.Figure:
    """As a share, since a count would rise merely as more players reach the minimum of sessions."""
    table = pd.DataFrame(months)
    flagged = table[FLAGGED] / (table[FLAGGED] + table[NOT_FLAGGED])
    hover = "%{x|%e %b %Y}: %{y:.1%}, or %{customdata:,} players<extra></extra>"
    line = go.Scatter(x=table["date"], y=flagged, customdata=table[FLAGGED], line_color=BLUE, hovertemplate=hover)
    figure = finish(go.Figure(line), None, "Scored players flagged", 260)
    return figure.update_yaxes(rangemode="tozero", tickformat=".0%")


def player_months(months: pd.DataFrame, threshold: float) -> go.Figure:
    """One player's score at each month's end. It has gaps where they had too little play or had stopped."""
    figure = go.Figure(
        go.Scatter(x=months["date"].dt.date, y=months["score"], mode="lines+markers",
                   line_color=BLUE, text=months["status"].astype("str"),
                   hovertemplate="%{x|%e %b %Y}: %{y:.0%}, %{text}<extra></extra>")
    )  # fmt: skip
    if np.isfinite(threshold):
        figure.add_hline(
            threshold, line={"color": ORANGE, "dash": "dot", "width": 1}, annotation_text="Flagged from here"
        )
    return finish(figure, None, "Chance of a positive screen", 300).update_yaxes(SHARES)


def _errors(estimates: Any) -> dict[str, Any]:
    value, low, high = np.array(estimates, float).T
    return {"array": high - value, "arrayminus": value - low, "thickness": 1.2}
