"""Charts for partners."""

from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from egm_core import wording
from egm_core.charts.style import GREY, finish, text
from egm_core.personae.mix import DIMENSIONS
from egm_core.personae.partner_page import HIDDEN, PartnerPage
from egm_core.personae.persona import Persona

BARS = 20  # venues, machines or games in one chart
SESSIONS, MONEY = "#A9B1BA", "#6F5BD0"  # apart from the first personae's colours


def ink(colour: str) -> str:
    """Black or white, whichever reads better on that colour."""
    red, green, blue = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
    return "#111" if 0.3 * red + 0.59 * green + 0.11 * blue > 125 else "#fff"


def sessions_against_money(page: PartnerPage) -> go.Figure:
    """Each persona's share of sessions beside its share of the money staked."""
    cards, figure = page.overview.cards, go.Figure()
    places = list(range(len(cards)))
    for name, shares, colour in (
        ("Share of sessions", [card.session_share for card in cards], SESSIONS),
        ("Share of money staked", [card.money_share for card in cards], MONEY),
    ):
        figure.add_bar(
            x=[share or 0 for share in shares], y=places, orientation="h", name=name, marker_color=colour,
            text=[HIDDEN if share is None else wording.percent(share) for share in shares], textposition="outside",
            cliponaxis=False, constraintext="none", hoverinfo="skip",
        )  # fmt: skip
    names = ["<br>".join(map(text, wrap(page.groups[card.group].name, 22))) for card in cards]
    widest = max(max(card.session_share, card.money_share or 0) for card in cards)
    figure.update_xaxes(visible=False, range=[0, 1.2 * widest], fixedrange=True)
    figure.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", showgrid=False, fixedrange=True)
    return finish(figure, height=60 + 40 * len(cards), bargap=0.25, legend_itemclick=False)


def share_lines(shares: pd.DataFrame, groups: Mapping[int, Persona], dimension: str) -> go.Figure:
    """A line for each persona through `PartnerPage.through_time`, broken where a share is hidden."""
    figure = go.Figure()
    for group, persona in groups.items():
        figure.add_scatter(
            x=shares.index, y=shares[group], name=text(persona.name), mode="lines+markers", line_color=persona.colour,
            marker_size=5, showlegend=bool(shares[group].notna().any()),
        )  # fmt: skip
    ticks = shares.index[:: 1 + len(shares) // 9]
    if dimension == "week":
        figure.update_xaxes(tickvals=ticks, tickformat="%-d %b<br>%Y", hoverformat="Week from %-d %b %Y")
    else:
        figure.update_xaxes(type="category", tickvals=ticks)
    figure.update_yaxes(tickformat=".0%", rangemode="tozero")
    return finish(figure, DIMENSIONS[dimension].heading, "Share of sessions", 440, hovermode="x unified")


def share_bars(rows: pd.DataFrame, labels: Sequence[str], groups: Mapping[int, Persona]) -> go.Figure:
    """A bar for each row, divided by the shares in the groups' columns. What is missing is drawn as hidden."""
    shares = rows[list(groups)]
    parts: list[tuple[str, pd.Series, dict[str, Any]]] = [
        (persona.name, shares[group].fillna(0), {"color": persona.colour}) for group, persona in groups.items()
    ]
    hidden = (1 - shares.sum(axis=1)).round(9)
    if hidden.any():
        pattern = {"shape": "/", "fgcolor": GREY, "size": 6, "solidity": 0.15}
        parts.append((HIDDEN, hidden, {"color": "rgba(140,140,140,0.1)", "pattern": pattern}))
    places, names = list(range(len(rows))), [text(label) for label in labels]
    figure = go.Figure()
    for name, share, marker in parts:
        hovers = [f"{at}<br>{text(name)}: {wording.percent(v)}" * (v > 0) for at, v in zip(names, share, strict=True)]
        figure.add_bar(
            x=share, y=places, orientation="h", name=text(name), marker=marker, hoverinfo="text", hovertext=hovers,
            text=[f"{v:.0%}" if v >= 0.06 and name != HIDDEN else "" for v in share],
            textposition="inside", insidetextanchor="middle", textangle=0,
        )  # fmt: skip
    figure.update_xaxes(tickformat=".0%", range=[0, 1])
    figure.update_yaxes(tickvals=places, ticktext=names, showgrid=False, zeroline=False, autorange="reversed")
    height = 90 + 30 * len(rows) + 18 * len(parts)  # the legend grows downwards
    legend: dict[str, Any] = {"legend_traceorder": "normal", "legend_itemclick": False, "legend_itemdoubleclick": False}
    return finish(figure, height=height, barmode="stack", bargap=0.2, **legend)
