"""One look for every chart: colours that suit colour-blind readers, on light and dark backgrounds."""

import re
from html import escape
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's set without its black and pale yellow, then mid-tones from Paul Tol's.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#999933", "#AA4499", "#44AA99", "#8877DD", "#CC6677", "#A6761D",
)  # fmt: skip
BLUE, ORANGE, GREEN = PALETTE[:3]
RED = PALETTE[5]
GREY = "#8C8C8C"  # noise, baselines, and everyone else
SEQUENTIAL = "Cividis"
DIVERGING = [[0, BLUE], [0.5, "#F2F2F2"], [1, RED]]


def colour(index: int) -> str:
    """The colour of a numbered group. Negative numbers (noise) are grey."""
    return GREY if index < 0 else PALETTE[index % len(PALETTE)]


def text(value: object) -> str:
    """Users' text for a label, legend or hover. Plotly reads tags, `%{...}` and `$...$`."""
    return escape(str(value), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def finish(
    figure: go.Figure, x: str | None = None, y: str | None = None, height: int = 360, **layout: Any
) -> go.Figure:
    """Give a figure its axis titles, size and the shared layout."""
    figure.update_layout(
        height=height,
        margin={"l": 8, "r": 8, "t": 36, "b": 8},
        colorway=PALETTE,
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0},
        xaxis_title=x,
        yaxis_title=y,
    )
    return figure.update_xaxes(automargin=True).update_yaxes(automargin=True).update_layout(**layout)


def distinct_ticks(figure: go.Figure) -> go.Figure:
    """Let each tick have the decimals that it needs. With a fixed number, an axis can read 1%, 1%, 2%, 2%."""
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        if fixed := re.fullmatch(r"(\$?,?)(?:\.\d~?([%f])|d)", axis.tickformat or ""):
            axis.hoverformat = axis.hoverformat or (".3~p" if fixed[2] == "%" else axis.tickformat)
            axis.tickformat = f"{fixed[1]}.6~{fixed[2] or 'f'}"
    return figure
