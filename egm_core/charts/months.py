"""A figure day by day, through two months."""

import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts import style
from egm_core.periods.changes import Change
from egm_core.periods.months import Months


def by_day(months: Months, change: Change) -> go.Figure:
    """Each month's days, with its own figure as a dashed line. A day without logs leaves a break."""
    values = months.by_day[change.venue][change.name].asfreq("D")
    scale, title = wording.in_unit(change.label, change.unit, change.now)
    figure, later = go.Figure(), values.index >= months.month.start_time
    for name, own, level, colour in zip(
        months.names,
        (values[~later], values[later]),
        (change.before, change.now),
        (style.GREY, style.BLUE),
        strict=True,
    ):
        if len(own):
            line = {"color": colour, "width": 2}
            figure.add_scatter(x=own.index, y=own / scale, name=name, mode="lines+markers", line=line, marker_size=4)
        if len(own) and pd.notna(level):
            figure.add_shape(
                type="line", x0=own.index[0], x1=own.index[-1], y0=level / scale, y1=level / scale,
                line={"color": colour, "dash": "dash", "width": 1.5},
            )  # fmt: skip
    figure.update_xaxes(tickformat="%-d %b", hoverformat="%a %-d %b %Y")
    figure.update_yaxes(
        rangemode="tozero",
        tickformat=".0%" if change.unit == "share" else None,
        hoverformat=".1%" if change.unit == "share" else ",.2~f",
    )
    return style.finish(figure, y=style.text(title), height=300)
