"""The three things that a partner should read first. They are drawn from the protected figures alone."""

from math import log

from egm_core import wording
from egm_core.personae.overview import Card
from egm_core.personae.partner_page import PartnerPage

FINDINGS = 3
OUT_OF_STEP = 1.25  # a share of money this many times the share of sessions is worth saying


def findings(page: PartnerPage) -> list[str]:
    """Where the money is, how most people play, and what changed or differs most. Fewer if there is little to say."""
    cards = [card for card in page.overview.cards if card.group in page.playstyles]
    if not cards:
        return []
    commonest = max(cards, key=lambda card: card.sessions)
    usual = (
        f"The most common way of playing is {page.groups[commonest.group].name}, with "
        f"{wording.percent(commonest.session_share)} of sessions. A typical one is {page.typical(commonest.group)}."
    )
    found = [_money(page, cards), usual, _standout(page), _longest(page, cards)]
    return [finding for finding in found if finding][:FINDINGS]


def _money(page: PartnerPage, cards: list[Card]) -> str | None:
    money = {card.group: card.money_share or 0 for card in cards}
    ahead = [card for card in cards if money[card.group] >= OUT_OF_STEP * card.session_share]
    if not ahead:
        even = len(cards) > 1 and all(card.money_share is not None for card in cards)
        return "No persona stakes much more than its share of sessions would suggest." if even else None
    # Weighted by the money, so that a tiny persona with a large ratio does not lead.
    top = max(ahead, key=lambda card: money[card.group] * log(money[card.group] / card.session_share))
    return (
        f"{wording.percent(top.session_share)} of sessions account for {wording.percent(top.money_share)} of the money "
        f"staked: those of {page.groups[top.group].name}."
    )


def _standout(page: PartnerPage) -> str | None:
    sure = [name for name, standout in page.overview.standouts.items() if standout.sure]
    found = [name for name in ("week", "venue", "hour", "weekday", "game") if name in sure]
    return page.standout(found[0]) if found else None


def _longest(page: PartnerPage, cards: list[Card]) -> str | None:
    lengths = {card.group: page.medians(card.group)["duration"] for card in cards}
    longest, shortest = (pick(lengths, key=lengths.__getitem__) for pick in (max, min))
    if lengths[longest] <= OUT_OF_STEP * lengths[shortest]:
        return None
    return (
        f"The longest sessions are those of {page.groups[longest].name}: typically "
        f"{wording.duration(lengths[longest])}, against {wording.duration(lengths[shortest])} for "
        f"{page.groups[shortest].name}."
    )
