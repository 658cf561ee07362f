"""A prototype's radar chart."""

import re
from textwrap import wrap

import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts.style import BLUE, GREY, finish, text
from egm_core.prototypes.profiles import Profiles, Prototype

MOST_SPOKES = 12
FEWEST_SPOKES = 3
_LINE = 18
_GRID = "rgba(140, 140, 140, 0.3)"


def spokes(profiles: Profiles) -> list[str]:
    """The numeric columns, or of many, those on which the prototypes differ most. The same for every chart."""
    numeric = [name for name, column in profiles.columns.items() if column.numeric]

    def spread(name: str) -> float:
        ranks = [prototype.ranks.get(name, 0.5) for prototype in profiles.by_row.values()]
        return max(ranks) - min(ranks)

    widest = sorted(numeric, key=spread, reverse=True)[:MOST_SPOKES]
    return [name for name in numeric if name in widest]


def radar_figure(profiles: Profiles, prototype: Prototype, height: int = 300) -> go.Figure:
    """Each spoke runs from the lowest record near the centre to the highest at the rim, by rank."""
    names = spokes(profiles)
    angles = [360 * position / len(names) for position in range(len(names))]
    columns = [profiles.columns[name] for name in names]
    hovers = [
        text(f"{column.label}: {column.show(prototype.values[name])}")
        + (f"<br>Above {wording.percent(prototype.ranks[name])}" if name in prototype.ranks else "")
        + f"<br>Median {text(column.show(column.typical))}"
        for name, column in zip(names, columns, strict=True)
    ]
    ranks = [prototype.ranks.get(name, 0.5) for name in names]
    closed = [*angles, angles[0]]
    median = go.Scatterpolar(
        r=[0.5] * len(closed), theta=closed, mode="lines", line={"color": GREY, "dash": "dot"}, hoverinfo="skip"
    )
    shape = go.Scatterpolar(
        r=[*ranks, ranks[0]], theta=closed, mode="lines+markers", fill="toself", line_color=BLUE,
        hovertext=[*hovers, hovers[0]], hoverinfo="text", hoveron="points",
    )  # fmt: skip
    labels = [_spoke_label(column.label) for column in columns]
    polar = {
        "bgcolor": "rgba(0, 0, 0, 0)",
        "radialaxis": {"range": [-0.15, 1.04], "visible": False},
        "angularaxis": {
            "tickvals": angles, "ticktext": labels, "tickfont_size": 11, "rotation": 90, "direction": "clockwise",
            "gridcolor": _GRID, "linecolor": _GRID,
        },
    }  # fmt: skip
    margin = {"l": 110, "r": 110, "t": 40, "b": 40}
    return finish(go.Figure([median, shape]), height=height, polar=polar, margin=margin, showlegend=False)


def _spoke_label(label: str) -> str:
    """At most three short lines. A long name such as MinimapRightClicks may break between its words."""
    if len(label) > _LINE:
        label = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", label)
    return "<br>".join(map(text, wrap(label, _LINE, max_lines=3, placeholder="…")))
