"""Whose a card is: replaced cards linked to one player, and cards in two places at once."""

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.tables.columns import find, identifiers

# A card moved to the next machine is often closed on the last one a little late.
OVERLAP_SECONDS = 300

_OLD = ("oldcard", "oldcardid", "replacedcard", "previouscard", "oldid", "oldplayerid", "old", "from")
_NEW = ("newcard", "newcardid", "replacementcard", "replacedby", "newid", "newplayerid", "new", "to")
_CARD = ("card", "cardid", "cardnumber", "cardno")
_PLAYER = ("player", "playerid", "person", "personid", "member", "memberid", "patronid", "account", "accountid")


def read_links(table: pd.DataFrame) -> pd.DataFrame:
    """Pairs of `card` and `player` from a table of old and new cards, or of cards and players."""
    for left, right in ((_OLD, _NEW), (_CARD, _PLAYER)):
        card, player = find(table, left), find(table, right)
        if card and player:
            pairs = pd.DataFrame({"card": identifiers(table[card]), "player": identifiers(table[player])})
            return pairs[pairs["card"] != pairs["player"]].drop_duplicates()
    raise UserError(
        "A table of card links needs the columns old_card and new_card, or card_id and player_id. "
        f"This one has: {', '.join(table.columns)}."
    )


def resolve_links(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each card with the id at the end of its chain of replacements."""
    pairs = pairs.drop_duplicates()
    twice = pairs[pairs["card"].duplicated(keep=False)]
    leads_to = dict(zip(pairs["card"], pairs["player"], strict=True))

    def last(card: str) -> str:
        passed = {card}
        while card in leads_to:
            card = leads_to[card]
            if card in passed:
                raise UserError(f"The links of card {card} go round in a circle. Remove one of them.")
            passed.add(card)
        return card

    for card, player in zip(twice["card"], twice["player"], strict=True):
        if last(player) != last(card):
            raise UserError(f"Card {card} is linked to two players, {player} and {leads_to[card]}. Remove one link.")
    return pd.DataFrame({"card": list(leads_to), "player": [last(card) for card in leads_to]}, dtype="str")


def owners(cards: pd.Series, links: pd.DataFrame | None) -> pd.Series:
    """The player of each card. A card without a link is its own player."""
    if links is None or links.empty:
        return cards
    return cards.map(links.set_index("card")["player"]).fillna(cards).astype("str")


def in_two_places(rows: pd.DataFrame) -> np.ndarray:
    """Whether each session overlaps an earlier one of its player's on another machine. Rows go by player and time."""
    player, machine, start = (rows[name].to_numpy() for name in ("player", "machine", "start"))
    # A session of unknown length, such as one left open overnight, is no evidence of where the card was.
    end = np.where(rows["duration"].notna() & (machine >= 0), rows["end"], start)
    busy_until = pd.Series(end).groupby(player).cummax().to_numpy()
    latest = np.maximum.accumulate(np.where(end == busy_until, np.arange(len(rows)), 0))
    earlier = np.roll(latest, 1)
    overlap = np.minimum(end, end[earlier]) - start
    follows = (player == player[earlier]) & (earlier < np.arange(len(rows)))
    return follows & (machine != machine[earlier]) & (overlap > OVERLAP_SECONDS)
