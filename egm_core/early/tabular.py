"""What a classic model is shown: the session features of a prefix, and its windows (thesis Table 4.3).

Stored models pick their columns by name, so a released column is never renamed.
"""

import numpy as np
import pandas as pd

from egm_core.currency import localised
from egm_core.early.prefixes import FIRST_GAME, PADDING, Layout, pad, ratio
from egm_core.logs.schema import BET, BONUS
from egm_core.sessions.features import FEATURES, available
from egm_core.sessions.prefixes import features_of_rows
from egm_core.sessions.rule import SessionRule

WINDOW = 20
MOST_GAME_COLUMNS = 20


def feature_table(rows: pd.DataFrame, count: int, layout: Layout, records: np.ndarray | None = None) -> pd.DataFrame:
    """One row a session, from its first `count` transactions alone. `records` of that many or more spare the `pad`."""
    rows = rows[rows["position"] < count]
    whole = features_of_rows(rows, layout.traits, SessionRule(**layout.rules), partial=False)
    columns = {name: whole[name].to_numpy() for name in available(layout.traits) if name in whole}
    records = pad(rows, count, layout.games) if records is None else records
    seen, lengths = records["rows"][:, :count], np.minimum(records["length"], count)
    for start in range(0, count, WINDOW):
        window = _window(seen[:, start : start + WINDOW], layout)
        span = f"in transactions {start + 1}–{min(start + WINDOW, count)}"
        columns |= {name.format(span): values for name, values in window.items()}
    columns |= _beyond_the_thesis(seen, lengths, layout)
    return pd.DataFrame(columns, whole.index, dtype=np.float32).fillna(0)


def column_label(name: str) -> str:
    return FEATURES[name].title if name in FEATURES else localised(name)


def _window(rows: np.ndarray, layout: Layout) -> dict[str, np.ndarray]:
    bets, present = rows["event"] == BET, rows["event"] != PADDING
    columns = {
        "Mean stake {}, $": ratio((rows["amount"] * bets).sum(1), bets.sum(1)),
        "Mean gap {}, s": ratio(rows["gap"].sum(1), present.sum(1)),
    }
    if "credit" in layout.traits:
        columns["Highest credit {}, $"] = rows["credit"].max(1)
    if "wins" in layout.traits:
        columns["Won {}, $"] = rows["win"].sum(1)
    return columns


def _beyond_the_thesis(rows: np.ndarray, lengths: np.ndarray, layout: Layout) -> dict[str, np.ndarray]:
    """What a network can read off its series, so that it has no advantage but its way of learning."""
    bets, plays = rows["event"] == BET, np.isin(rows["event"], (BET, BONUS))
    session = np.arange(len(rows))
    last = rows[session, lengths - 1]
    stakes = rows["amount"] * bets
    last_stake = stakes[session, (bets * np.arange(rows.shape[1])).argmax(1)]
    pairs = bets[:, 1:] & bets[:, :-1]
    change = np.sign(np.diff(stakes, axis=1))
    log_gap = np.log1p(rows["gap"][:, 1:])
    typical = ratio((log_gap * pairs).sum(1), pairs.sum(1))
    columns = {
        "First amount, $": rows["amount"][:, 0],
        "Latest stake, $": last_stake,
        "Typical time between bets, s": np.expm1(typical),
        "Unevenness of pace": np.sqrt(ratio(((log_gap - typical[:, None]) ** 2 * pairs).sum(1), pairs.sum(1))),
        "Bets that change the stake": ratio((np.abs(change) * pairs).sum(1), pairs.sum(1)),
    }
    if "wins" in layout.traits:
        lost = rows["win"][:, :-1] == 0
        for name, after in (("loss", pairs & lost), ("win", pairs & ~lost)):
            columns[f"Raising the stake after a {name}"] = ratio((change * after).sum(1), after.sum(1))
    if "credit" in layout.traits:
        columns["Bets that the credit still covers"] = ratio(last["credit"], last_stake)
    for code, game in enumerate(layout.games[:MOST_GAME_COLUMNS], FIRST_GAME):
        columns[f"Share of plays on {game}"] = ratio((rows["game"] == code).sum(1), plays.sum(1))
    return columns
