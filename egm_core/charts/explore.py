"""A measure by its groups, as a ranking, a trend or a heatmap.

Each takes a row a group: `value`, `low`, `high`, `whole`, the text of its `hover`, and the `key` that a click gives.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from egm_core.charts import style
from egm_core.wording import in_unit

MOST_BARS, MOST_LINES, MOST_ROWS = 30, 8, 40


def ranking(groups: pd.DataFrame, title: str, unit: str, overall: float | None) -> go.Figure:
    """With each group's `label` and `colour`."""
    groups, title, axis, scale = _scaled(groups, title, unit)
    rows = list(range(len(groups)))
    error = {"array": groups["high"] - groups["value"], "arrayminus": groups["value"] - groups["low"]}
    bars = go.Bar(
        x=groups["value"], y=rows, orientation="h", marker_color=list(groups["colour"]), **_clickable(groups),
        error_x={**error, "color": style.GREY, "thickness": 1.5, "width": 3},
    )  # fmt: skip
    figure = go.Figure(bars)
    if overall is not None:
        figure.add_vline(
            float(np.float32(overall / scale)),
            line={"color": style.GREY, "dash": "dot"},
            annotation_text="All",
            annotation_position="top",
        )
    names = {"tickvals": rows, "ticktext": [style.text(label) for label in groups["label"]], "autorange": "reversed"}
    return style.finish(
        figure, title, height=130 + 30 * len(rows), xaxis=axis, yaxis=names | {"showgrid": False, "zeroline": False}
    )


def trend(
    groups: pd.DataFrame, title: str, unit: str, across: Sequence[object], colours: Mapping[str, str]
) -> go.Figure:
    """With each group's `x` among `across`, and the label of its `line`. A line breaks where it has no value."""
    groups, title, axis, _ = _scaled(groups, title, unit)
    figure = go.Figure()
    for label, colour in colours.items():
        line = groups[groups["line"] == label].set_index("x").reindex(across)
        x, name = [style.text(one) for one in across], style.text(label)
        sure = line["low"].notna().to_numpy()
        band_x: list[object] = []
        band_y: list[object] = []
        for _, part in line.assign(x=x)[sure].groupby((~sure).cumsum()[sure]):
            band_x += [*part["x"], *part["x"][::-1], None]
            band_y += [*part["high"], *part["low"][::-1], None]
        figure.add_scatter(
            x=band_x, y=band_y, mode="none", fill="toself", fillcolor=colour, opacity=0.15, hoverinfo="skip",
            showlegend=False, legendgroup=name,
        )  # fmt: skip
        marker = {
            "size": 7 if len(x) < 70 else 4,
            "symbol": ["circle-open" if whole is False else "circle" for whole in line["whole"]],
        }
        figure.add_scatter(
            x=x, y=line["value"], mode="lines+markers", name=name, line_color=colour, marker=marker, legendgroup=name,
            **_clickable(line.fillna({"key": "", "hover": ""})),
        )  # fmt: skip
    dated = bool(across) and not isinstance(across[0], str)
    order = {"type": "date"} if dated else {"type": "category", "categoryarray": [style.text(one) for one in across]}
    return style.finish(
        figure, None, title, 420, xaxis=order, yaxis=axis | {"rangemode": "tozero"}, showlegend=len(colours) > 1
    )


def heatmap(
    groups: pd.DataFrame, title: str, unit: str, across: Mapping[str, str], down: Mapping[str, str]
) -> go.Figure:
    """With each group's `x` and `y`, which are keys of `across` and `down`. Those give the labels."""
    groups, title, axis, _ = _scaled(groups, title, unit)
    x, y = (
        groups[name].map({key: place for place, key in enumerate(keys)}) for name, keys in (("x", across), ("y", down))
    )
    cells = (
        groups.assign(x=x, y=y)
        .pivot(index="y", columns="x", values="value")
        .reindex(index=range(len(down)), columns=range(len(across)))
    )
    signed = groups["value"].min() < 0 < groups["value"].max()
    shades = {"colorscale": style.DIVERGING, "zmid": 0} if signed else {"colorscale": style.SEQUENTIAL}
    bar = {**axis, "title": {"text": title, "side": "right"}, "thickness": 12}
    figure = go.Figure(go.Heatmap(z=cells, colorbar=bar, xgap=1, ygap=1, hoverinfo="skip", **shades))
    # A heatmap's cells cannot be selected, so each has a point that can.
    figure.add_scatter(x=x, y=y, mode="markers", marker={"color": "rgba(0,0,0,0)"}, **_clickable(groups))

    def ticks(labels: Mapping[str, str], step: int) -> dict[str, object]:
        texts = [style.text(label) for label in labels.values()][::step]
        return {"tickvals": list(range(0, len(labels), step)), "ticktext": texts, "showgrid": False, "zeroline": False}

    return style.finish(
        figure, height=170 + 30 * len(down), hovermode="closest", hoverdistance=-1,
        xaxis=ticks(across, 1 + len(across) // 31) | {"range": [-0.5, len(across) - 0.5]},
        yaxis=ticks(down, 1) | {"range": [len(down) - 0.5, -0.5]},
    )  # fmt: skip


def _scaled(groups: pd.DataFrame, label: str, unit: str) -> tuple[pd.DataFrame, str, dict[str, object], float]:
    scale, title = in_unit(label, unit, groups["value"].abs().max())
    # A sum's last digits differ from one query to the next, and Streamlit drops the click on a chart that has changed.
    scaled = groups.assign(**{name: (groups[name] / scale).astype(np.float32) for name in ("value", "low", "high")})
    return scaled, style.text(title), {"tickformat": ".0%" if unit == "share" else ",.0f"}, scale


def _clickable(groups: pd.DataFrame) -> dict[str, object]:
    return {
        "customdata": [[key] for key in groups["key"]],
        "hovertext": [style.text(words).replace("\n", "<br>") for words in groups["hover"]],
        "hovertemplate": "%{hovertext}<extra></extra>",
    }
