"""A log's totals in words."""

from typing import Any

from egm_core import wording


def describe_totals(totals: dict[str, Any]) -> str:
    """`405 plays, 3 machines: $1,977.50 staked, $2,080.20 won`."""
    held = [wording.count(totals[f"{noun}s"], noun) for noun in ("machine", "player") if totals[f"{noun}s"]]
    won = "no wins given" if totals["won"] is None else f"{wording.money(totals['won'])} won"
    held.insert(0, wording.count(totals["plays"], "play"))
    return f"{', '.join(held)}: {wording.money(totals['wagered'])} staked, {won}"
