"""Approached players and their matches, week by week."""

import pandas as pd
import plotly.graph_objects as go

from egm_core.charts import style
from egm_core.wording import in_unit


def around_a_contact(weekly: pd.DataFrame, label: str, unit: str) -> go.Figure:
    scale, title = in_unit(f"{label} a week", unit, weekly["approached"].max())
    figure = go.Figure()
    for side, name, colour in (("approached", "Approached", style.BLUE), ("matched", "Matched players", style.GREY)):
        weeks = [week + 0.5 if week < 0 else week - 0.5 for week in weekly.index]
        figure.add_scatter(x=weeks, y=weekly[side] / scale, name=name, line_color=colour, hovertemplate="%{y:,.2f}")
    figure.add_vline(0, line={"color": style.GREY, "dash": "dot"}, annotation_text="Contact", annotation_position="top")
    return style.finish(figure, "Weeks from the contact", style.text(title), xaxis_dtick=1, yaxis_rangemode="tozero")
