"""Charts of one clustering: the flat view, silhouettes, stability and feature weights."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts.style import BLUE, GREEN, GREY, ORANGE, finish, text
from egm_core.clustering.stability import DOUBTFUL, STABLE
from egm_core.sessions.features import FEATURES

SILHOUETTE_STEPS = 50
SYMBOLS = ("circle", "diamond", "square", "cross")
MOST_DRAWN = 40  # groups; a legend of more cannot be read


class Look(NamedTuple):
    name: str
    colour: str


Looks = Mapping[int, Look]


def flat_view(flat: pd.DataFrame, axes: Sequence[Mapping[str, Any]], looks: Looks) -> go.Figure:
    """`looks` lists the groups from the largest, so that small ones are drawn on top."""
    figure = go.Figure()
    for place, (cluster, look) in enumerate(list(looks.items())[:MOST_DRAWN]):
        own = flat[flat["cluster"] == cluster].round(3)
        # Colours repeat after twelve, so the shape changes then.
        marker = {"color": look.colour, "size": 5 if len(flat) > 1_500 else 7, "opacity": 0.7}
        marker["symbol"] = SYMBOLS[max(cluster, 0) // 12 % len(SYMBOLS)]
        figure.add_scatter(
            x=own["x"], y=own["y"], mode="markers", marker=marker, name=text(look.name), hoverinfo="name",
            hoverlabel={"namelength": -1}, legendrank=place,
        )  # fmt: skip
    titles = [_axis_title(axis) for axis in axes] + [""]
    finish(figure, titles[0], titles[1], 480, showlegend=True, legend_itemsizing="constant")
    return figure.update_xaxes(showticklabels=False, zeroline=False).update_yaxes(showticklabels=False, zeroline=False)


def _axis_title(axis: Mapping[str, Any]) -> str:
    parts = (_towards(name, weight > 0) for name, weight in axis["loadings"].items())
    return f"{',<br>'.join(parts).capitalize()} →"


def _towards(name: str, more: bool) -> str:
    """`more bets`, `shorter duration`, `higher mean stake`."""
    label, unit = FEATURES[name].label.lower(), FEATURES[name].unit
    counted = unit in ("", "per minute") and re.search(r"[^u]s\b", label)
    words = ("shorter", "longer") if unit == "s" else ("fewer", "more") if counted else ("lower", "higher")
    return f"{words[more]} {label}"


def silhouette_plot(silhouettes: pd.DataFrame, overall: float, looks: Looks) -> go.Figure:
    """Each group's silhouettes from worst to best, in bands of equal height so that a rare group can be read."""
    figure, steps = go.Figure(), np.linspace(0, 1, SILHOUETTE_STEPS)
    drawn = list(looks.items())[:MOST_DRAWN]
    for place, (cluster, look) in enumerate(drawn):
        values = silhouettes.loc[silhouettes["cluster"] == cluster, "silhouette"]
        heights = place + 0.42 - 0.84 * steps
        figure.add_scatter(
            x=np.round([0, *values.quantile(steps), 0], 3), y=[heights[0], *heights, heights[-1]], mode="lines",
            fill="toself", fillcolor=look.colour, line={"width": 0}, hoverinfo="text",
            text=f"{text(look.name)}: mean {values.mean():.2f} over {len(values):,} scored",
        )  # fmt: skip
    figure.add_vline(overall, line={"dash": "dash", "color": GREY}, annotation_text="All", annotation_position="top")
    finish(figure, "Silhouette", None, _height(len(drawn)), showlegend=False)
    return _name_rows(figure, [look.name for _, look in drawn])


def stability_bars(groups: pd.DataFrame, looks: Looks) -> go.Figure:
    drawn = list(looks)[:MOST_DRAWN]
    stability = groups.set_index("cluster").loc[drawn, "stability"]
    bars = go.Bar(
        x=stability, y=list(range(len(drawn))), orientation="h", marker_color=[looks[c].colour for c in drawn],
        hovertemplate="%{x:.2f}<extra></extra>",
    )  # fmt: skip
    figure = finish(go.Figure(bars), "Overlap with its match after resampling", None, _height(len(drawn)))
    for level, word, side in ((DOUBTFUL, "Unstable", "right"), (STABLE, "Stable", "left")):
        note = {"text": word, "xanchor": side}
        figure.add_vline(level, line={"dash": "dash", "color": GREY}, annotation=note, annotation_position="top")
    return _name_rows(figure.update_xaxes(range=[0, 1]), [looks[cluster].name for cluster in drawn])


WEIGHTS = {
    "distance": ("Share of the distances", BLUE),
    "length": ("Share of a row's length", GREEN),
    "explained": ("Explained by the clusters", ORANGE),
}


def weight_bars(weights: pd.DataFrame) -> go.Figure:
    ordered = weights.sort_values("explained", ascending=False)
    figure = go.Figure()
    for column in ordered.columns.intersection(list(WEIGHTS)):
        label, colour = WEIGHTS[column]
        figure.add_bar(
            x=ordered[column], y=list(range(len(ordered))), orientation="h", name=label, marker_color=colour,
            hovertemplate=f"{label}: %{{x:.0%}}<extra></extra>",
        )  # fmt: skip
    finish(figure, None, None, _height(len(ordered))).update_xaxes(range=[0, 1.02], tickformat=".0%")
    return _name_rows(figure, [FEATURES[name].label for name in ordered["feature"]])


def _height(rows: int) -> int:
    return 110 + 36 * rows


def _name_rows(figure: go.Figure, names: Sequence[str]) -> go.Figure:
    ticks = {"tickvals": list(range(len(names))), "ticktext": [text(name) for name in names]}
    return figure.update_yaxes(**ticks, range=[len(names) - 0.5, -0.5], showgrid=False, zeroline=False)
