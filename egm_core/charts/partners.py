"""Cards and charts for partners."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup

from egm_core import wording
from egm_core.charts.style import GREY, finish, text
from egm_core.currency import localised
from egm_core.personae.overview import Card
from egm_core.personae.partner_page import HIDDEN, PartnerPage
from egm_core.personae.persona import Persona

BARS = 20  # venues, machines or games in one chart

# Styles are inline and text takes the colour around it, so that one card suits the report and both themes.
_HEADING = Markup(
    '<div style="border-left:8px solid {colour};padding-left:.6rem;margin-bottom:.6rem;font-size:1.2rem;'
    'font-weight:600;line-height:1.3;overflow-wrap:anywhere">{name}</div>'
)
_SHARES = Markup(
    '<div style="display:grid;grid-template-columns:max-content 1fr;gap:0 .6rem;align-items:center">{}</div>'
)
_SHARE = Markup(
    '<span><b>{share}</b> of {what}</span><div style="height:.6rem;background:#8883">'
    '<div style="height:100%;width:{width:.1f}%;background:{colour}"></div></div>'
)
_NO_SHARE = Markup("<span>Share of {} not shown</span><span></span>")
_PARAGRAPH = Markup('<p style="margin:.6rem 0 0;white-space:pre-line;overflow-wrap:anywhere;{style}">{text}</p>')
_QUIET = "font-size:.9rem;opacity:.75"
_POINT = Markup(
    '<div style="margin-top:.6rem;line-height:1.35">{}<br>'
    f'<span style="{_QUIET}">typically <b>{{}}</b>; other players {{}}</span></div>'
)


def ink(colour: str) -> str:
    """Black or white, whichever reads better on that colour."""
    red, green, blue = (int(colour[at : at + 2], 16) for at in (1, 3, 5))
    return "#111" if 0.3 * red + 0.59 * green + 0.11 * blue > 125 else "#fff"


def heading_html(persona: Persona) -> Markup:
    return _HEADING.format(colour=persona.colour, name=persona.name)


def card_html(partner_page: PartnerPage, card: Card) -> Markup:
    persona = partner_page.groups[card.group]
    shares = {"sessions": card.session_share, "playing time": card.time_share, "money staked": card.money_share}
    bars = [
        _SHARE.format(share=wording.percent(share), what=what, width=100 * share, colour=persona.colour)
        if share is not None
        else _NO_SHARE.format(what)
        for what, share in shares.items()
    ]
    description = [_PARAGRAPH.format(text=persona.description, style="")] * bool(persona.description)
    points = [
        _POINT.format(deed.capitalize(), localised(own), localised(others))
        for deed, own, others in card.contrasts
        if persona.playstyle
    ]
    typical = f"About {wording.count(card.sessions, 'session')}. A typical one: {partner_page.typical(card.group)}."
    return Markup().join(
        [
            heading_html(persona),
            _SHARES.format(Markup().join(bars)),
            *description,
            *points,
            _PARAGRAPH.format(text=typical, style=_QUIET),
        ]
    )


def share_bars(
    rows: pd.DataFrame, labels: Sequence[str], groups: Mapping[int, Persona], upright: bool = False
) -> go.Figure:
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
            x=places if upright else share, y=share if upright else places, orientation="v" if upright else "h",
            name=text(name), marker=marker, hoverinfo="text",
            hovertext=hovers,
            text=[f"{v:.0%}" if v >= 0.06 and name != HIDDEN and not upright else "" for v in share],
            textposition="inside", insidetextanchor="middle", textangle=0,
        )  # fmt: skip
    every = 1 + len(rows) // 30 if upright else 1
    along: dict[str, Any] = {
        "tickvals": places[::every],
        "ticktext": names[::every],
        "showgrid": False,
        "zeroline": False,
    }
    across = {"tickformat": ".0%", "range": [0, 1]}
    axes: dict[str, Any] = (
        {"xaxis": along, "yaxis": across} if upright else {"xaxis": across, "yaxis": along | {"autorange": "reversed"}}
    )
    height = (400 if upright else 90 + 30 * len(rows)) + 18 * len(parts)  # the legend grows downwards
    legend: dict[str, Any] = {"legend_traceorder": "normal", "legend_itemclick": False, "legend_itemdoubleclick": False}
    return finish(figure, height=height, barmode="stack", bargap=0.2, **axes, **legend)
