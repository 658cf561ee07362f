"""An outcome week by week, where a change applied and elsewhere."""

from collections.abc import Collection

import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts import style
from egm_core.effects.summary import Outcome

LINES = {"treated": ("Where it changed", style.BLUE), "others": ("Elsewhere", style.GREY)}


def weekly_lines(outcome: Outcome, dates: Collection[str]) -> go.Figure:
    """A week's point stands at its middle, so that the line of a date falls between before and after."""
    weeks, unit = pd.DataFrame(outcome["weeks"]).astype(dict.fromkeys(LINES, float)), outcome["unit"]
    begins, figure = pd.to_datetime(weeks["week"]), go.Figure()
    scale, title = wording.in_unit(outcome["label"], unit, weeks[list(LINES)].abs().max(axis=None))
    for key, (name, colour) in LINES.items():
        if weeks[key].notna().any():
            hover = [
                f"{'Week' if whole else 'Part of the week'} from {day.day} {day:%b}: {wording.amount(value, unit)}"
                for day, whole, value in zip(begins, weeks["whole"], weeks[key], strict=True)
            ]
            figure.add_scatter(
                x=begins + pd.Timedelta(days=3.5), y=weeks[key] / scale, name=name, mode="lines+markers",
                line={"color": colour, "width": 2.5}, hovertext=list(map(style.text, hover)), hoverinfo="text+name",
                marker={"size": 8, "symbol": ["circle" if whole else "circle-open" for whole in weeks["whole"]]},
            )  # fmt: skip
    for day in {min(dates), max(dates)}:
        figure.add_vline(day, line={"color": style.ORANGE, "dash": "dash"})
    figure.add_annotation(x=min(dates), y=0, yref="paper", text="Change", showarrow=False, xanchor="left", xshift=4)
    axis = {"tickformat": ".0%" if unit == "share" else ",.0f", "rangemode": "tozero"}
    return style.finish(figure, None, style.text(title), xaxis_tickformat="%-d %b", yaxis=axis, showlegend=True)
