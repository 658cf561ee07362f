"""What an import brought, in words, to hold against the operator's books."""

from typing import Any

import pandas as pd

from egm_core import wording


def receipt(imported: dict[str, Any]) -> dict[str, str]:
    """One of the `imports` that `steps.ingest.ingest` returns, as labelled figures."""
    first, last = (pd.Timestamp(imported[edge]) for edge in ("first", "last"))
    return {
        "Period": f"{first:%d %b %Y %H:%M} to {last:%d %b %Y %H:%M}",
        "Plays": f"{imported['plays']:,}",
        "Staked": wording.money(imported["wagered"]),
        "Won": "not given" if imported["won"] is None else wording.money(imported["won"]),
        "Payback": wording.MISSING if imported["payback"] is None else f"{imported['payback']:.1%}",
        "Columns not read": ", ".join(imported["unread"]) or "none",
    }


def receipt_line(imported: dict[str, Any]) -> str:
    """The same in one line, with what became of the rows that do not count."""
    figures = receipt(imported)
    fates = {"rejected": "rejected", "duplicate": "stored already", "replaced": "replaced by a later file"}
    others = "".join(f", {rows:,} {fate}" for key, fate in fates.items() if (rows := imported[f"rows_{key}"]))
    return (
        f"{imported['name']}: {imported['rows_accepted']:,} of {wording.count(imported['rows_read'], 'row')} accepted"
        f"{others}. {figures['Period']}: staked {figures['Staked']}, won {figures['Won']}."
        + f" Columns not read: {figures['Columns not read']}."
        * bool(imported["unread"])
    )


def describe_totals(totals: dict[str, Any]) -> str:
    """`405 plays, 3 machines: $1,977.50 staked, $2,080.20 won`."""
    held = [wording.count(totals[f"{noun}s"], noun) for noun in ("machine", "player") if totals[f"{noun}s"]]
    won = "no wins given" if totals["won"] is None else f"{wording.money(totals['won'])} won"
    held.insert(0, wording.count(totals["plays"], "play"))
    return f"{', '.join(held)}: {wording.money(totals['wagered'])} staked, {won}"
