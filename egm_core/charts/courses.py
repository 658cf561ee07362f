"""How play unfolds over a session, persona by persona."""

from collections.abc import Collection, Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from egm_core.charts.style import finish, text
from egm_core.personae.persona import Persona
from egm_core.sessions.curves import CURVES, POINTS


def course_chart(
    table: pd.DataFrame, personae: Sequence[Persona], banded: Collection[str], relative: bool
) -> go.Figure:
    """A panel for each curve: every persona's median, and the middle half of the sessions of those `banded`."""
    curves, colours = [c for c in CURVES if c in set(table["curve"])], {p.name: p.colour for p in personae}
    figure = make_subplots(len(curves), 1, shared_xaxes=True, vertical_spacing=0.04)
    for row, curve in enumerate(curves, 1):
        own = table[table["curve"] == curve]
        for name, line in own.groupby("persona", sort=False):
            x, colour = ((line["tenth"] - 0.5) / POINTS).tolist(), colours[str(name)]
            shared = {"legendgroup": text(name), "name": text(name), "mode": "lines", "row": row, "col": 1}
            if name in banded:
                figure.add_scatter(
                    x=x + x[::-1], y=[*line["high"], *line["low"][::-1]], fill="toself", line_width=0, hoverinfo="skip",
                    fillcolor=f"rgba{(*hex_to_rgb(colour), 0.14)}", showlegend=False, **shared,
                )  # fmt: skip
            figure.add_scatter(
                x=x, y=line["median"], line={"color": colour, "width": 2.5}, showlegend=row == 1,
                customdata=line[["low", "high", "sessions"]], **shared,
                hovertemplate="%{y:,.2f}; middle half %{customdata[0]:,.2f} to %{customdata[1]:,.2f}; "
                "%{customdata[2]:,} sessions",
            )  # fmt: skip
        log = not relative and own["low"].min() > 0 and own["high"].max() > 10 * own["low"].min()
        title = f"{curve.capitalize()}, times its mean" if relative else text(CURVES[curve].title)
        figure.update_yaxes(
            title=title, row=row, col=1, **({"type": "log", "dtick": "D2", "tickformat": ",.3~r"} if log else {})
        )
    titled = figure.layout.yaxis.title.text
    figure = finish(figure, y=titled, height=80 + 220 * len(curves)).update_xaxes(tickformat=".0%", range=[0, 1])
    return figure.update_xaxes(title="Share of the session's bets made", row=len(curves), col=1)
