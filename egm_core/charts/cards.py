"""A persona's card. Styles are inline and text takes the colour around it, to suit the report and both themes."""

from math import ceil

from markupsafe import Markup

from egm_core import wording
from egm_core.personae.overview import Card
from egm_core.personae.partner_page import PartnerPage
from egm_core.personae.persona import Persona

STROKES, TALLEST, MOST_DOTS = 40, 44, 8  # across a whole sketch; pixels; times that money is put in

_HEADING = Markup(
    '<div style="border-left:8px solid {colour};padding-left:.6rem;margin-bottom:.6rem;font-size:1.2rem;'
    'font-weight:600;line-height:1.3;overflow-wrap:anywhere">{name}</div>'
)
_PARAGRAPH = Markup('<p style="margin:.5rem 0 0;white-space:pre-line;overflow-wrap:anywhere;{style}">{text}</p>')
_QUIET = "font-size:.9rem;opacity:.75"
_SKETCH = Markup(
    '<div role="img" aria-label="A sketch of a typical session" style="margin-top:.6rem">'
    f'<div style="height:{TALLEST}px;display:flex;align-items:flex-end;border-bottom:1px solid #8888">'
    '<div style="width:{width:.1f}%;height:{height:.0f}px;background:linear-gradient(90deg,{colour} 60%,#0000 60%) '
    '0 0/{stroke:.3f}% 100%"></div></div>'
    '<div style="width:{width:.1f}%;height:10px;display:flex;align-items:flex-end">{dots}</div></div>'
)
_DOT = Markup(
    '<div style="flex:1 0 8px"><div style="width:7px;height:7px;border-radius:50%;background:#8C8C8C"></div></div>'
)


def heading_html(persona: Persona) -> Markup:
    return _HEADING.format(colour=persona.colour, name=persona.name)


def card_html(page: PartnerPage, card: Card) -> Markup:
    persona = page.groups[card.group]
    shares = Markup("<b>{}</b> of sessions").format(wording.percent(card.session_share))
    if card.money_share is not None:
        shares += Markup(", <b>{}</b> of money staked").format(wording.percent(card.money_share))
    deeds = [deed for deed, _, _ in card.contrasts if persona.playstyle]
    listed = " and ".join(filter(None, [", ".join(deeds[:-1]), *deeds[-1:]]))
    shape = page.shapes.get(card.group)
    words = [
        persona.description,
        shape and f"As a typical session goes on: {shape}.",
        listed and f"Compared with other players, they {listed}.",
    ]
    return Markup().join(
        [
            heading_html(persona),
            _PARAGRAPH.format(text=shares, style=""),
            _sketch(page, card.group),
            _PARAGRAPH.format(text=f"Typically {page.typical(card.group)}.", style=_QUIET),
            *(_PARAGRAPH.format(text=text, style="") for text in words if text),
        ]
    )


def sketch_note(page: PartnerPage) -> str:
    """How to read the cards' pictures."""
    dots = " A dot is money put in." * ("cash_ins" in page.medians(page.overview.cards[0].group))
    return (
        "Each picture is a sketch from typical figures, and nobody's real session. A longer one lasts longer, taller "
        f"strokes are larger bets, and closer strokes are faster play.{dots}"
    )


def _sketch(page: PartnerPage, group: int) -> Markup:
    """Drawn from the rounded medians alone, on one scale for all the cards."""
    own, most = page.medians(group), page.overview.profiles.groupby("feature")["median"].max()
    length, stake = (own[name] / most[name] if most[name] else 0 for name in ("duration", "mean_stake"))
    width = max(length, 1 / STROKES)
    strokes = min(max(ceil(STROKES * own["bets"] / max(most["bets"], 1)), 1), ceil(1.5 * STROKES * width))
    return _SKETCH.format(
        width=100 * width, height=max(TALLEST * stake, 3), colour=page.groups[group].colour, stroke=100 / strokes,
        dots=_DOT * min(round(own.get("cash_ins", 0)), MOST_DOTS),
    )  # fmt: skip
