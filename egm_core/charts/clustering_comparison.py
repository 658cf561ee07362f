"""Charts for choosing among clusterings: sweeps, the k-distance curve, two runs side by side, and timings."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts.clustering import Looks
from egm_core.charts.style import BLUE, GREEN, GREY, ORANGE, colour, finish, text
from egm_core.clustering.algorithms import ALGORITHMS

# column of a sweep -> its label, and how to read it
SCORES = {
    "icl": ("Fit of the mixture (ICL)", "higher is better"),
    "silhouette": ("Silhouette", "higher is better"),
    "davies_bouldin": ("Davies-Bouldin", "lower is better"),
    "calinski_harabasz": ("Calinski-Harabasz", "higher is better"),
    "inertia": ("Inertia", "look for an elbow"),
    "noise": ("Noise", "share of sessions"),
}
CURVE_POINTS = 400
MOST_FLOWS = 200


def sweep_line(table: pd.DataFrame, score: str, setting: str) -> go.Figure:
    """One score against the setting. Each point carries its value, for a click to open."""
    kind = np.select([table["suggested"], table["near_best"]], [2, 1], 0)
    marker = {
        "symbol": np.array(["circle", "diamond", "star"])[kind].tolist(),
        "color": np.array([BLUE, GREEN, ORANGE])[kind].tolist(),
        "size": np.array([8, 12, 17])[kind].tolist(),
        "opacity": 1,
    }
    label, reading = SCORES[score]
    line = go.Scatter(
        x=table["value"], y=table[score], mode="lines+markers", marker=marker, line={"color": BLUE},
        text=table["clusters"], unselected={"marker": {"opacity": 1}},
        hovertemplate=f"{setting}: %{{x}}<br>{label}: %{{y:,.3~f}}<br>%{{text}} clusters<extra></extra>",
    )  # fmt: skip
    figure = finish(go.Figure(line), setting, None, 260, title={"text": f"{label}: {reading}", "font": {"size": 14}})
    whole = pd.api.types.is_integer_dtype(table["value"])
    figure.update_xaxes(dtick=-(-len(table) // 15) if whole else None, fixedrange=True)
    return figure.update_yaxes(tickformat=".0%" if score == "noise" else None, fixedrange=True)


def k_distance_curve(distances: np.ndarray, neighbours: int, radius: float) -> go.Figure:
    shares = np.linspace(0, 1, CURVE_POINTS)
    line = go.Scatter(
        x=shares, y=np.quantile(distances, shares), mode="lines",
        hovertemplate="%{x:.1%} of sessions are core points at a radius of %{y:.3g}<extra></extra>",
    )  # fmt: skip
    figure = finish(go.Figure(line), "Sessions, from the most crowded", f"Radius that holds {neighbours} sessions", 320)
    note = {"annotation_text": f"Proposed radius: {radius:g}", "annotation_position": "top left"}
    figure.add_hline(radius, line={"dash": "dash", "color": ORANGE}, **note)
    return figure.update_xaxes(tickformat=".0%").update_yaxes(range=[0, 2.5 * radius])


def sankey(shared: pd.DataFrame, first: Looks, second: Looks) -> go.Figure:
    """Where the sessions of each cluster of one run go in another."""
    flows = shared.nlargest(MOST_FLOWS, "sessions")
    looks = [*first.values(), *second.values()]
    left = {cluster: place for place, cluster in enumerate(first)}
    right = {cluster: len(first) + place for place, cluster in enumerate(second)}
    nodes = {
        "label": [text(look.name) for look in looks],
        "color": [look.colour for look in looks],
        "line": {"color": GREY, "width": 0.5},
        "pad": 14,
    }
    links = {
        "source": flows["first"].map(left),
        "target": flows["second"].map(right),
        "value": flows["sessions"],
        "color": [_faded(first[cluster].colour) for cluster in flows["first"]],
    }
    diagram = go.Sankey(node=nodes, link=links, valueformat=",d", valuesuffix=" sessions", textfont={"shadow": "none"})
    return finish(go.Figure(diagram), height=min(max(30 * max(len(first), len(second)), 440), 900))


def _faded(hex_colour: str) -> str:
    return "rgba({},{},{},0.35)".format(*bytes.fromhex(hex_colour[1:]))


def time_against_size(timings: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for place, (name, algorithm) in enumerate(ALGORITHMS.items()):
        own = timings[timings["algorithm"] == name]
        figure.add_scatter(
            x=own["size"], y=own["seconds"], mode="lines+markers", name=algorithm.label, line={"color": colour(place)},
            marker={"symbol": place, "size": 8}, hovertemplate="%{x:,} sessions: %{y:.3g} s",
            hoverlabel={"namelength": -1},
        )  # fmt: skip
    finish(figure, "Sessions", "Seconds for one fit", 460)
    return figure.update_xaxes(type="log", tickformat=",d", dtick="D2").update_yaxes(type="log", dtick=1)
