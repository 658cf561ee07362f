"""The gaps between transactions, and the thresholds that they suggest where no cards can tell."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from egm_core.ledger.lanes import Columns
from egm_core.logs.schema import CASH_OUT
from egm_core.sessions.features import CENTS, SECOND
from egm_core.sessions.rule import SessionRule
from egm_core.sessions.stretches import CUT_SECONDS

FEWEST_GAPS = 50
GONE_SECONDS = 3600  # after so long, the player has surely left
LEFT_BEHIND_SHARE = 0.98


def gaps(stretches: Columns) -> pd.DataFrame:
    """The gap after each stretch but a lane's last: `seconds`, the `credit` held, and whether `cashed_out`."""
    followed = np.flatnonzero(stretches["lane"][1:] == stretches["lane"][:-1])
    return pd.DataFrame(
        {
            "seconds": (stretches["start"][followed + 1] - stretches["end"][followed]) / SECOND,
            "credit": stretches["last_credit"][followed] / CENTS,
            "cashed_out": stretches["last_event"][followed] == CASH_OUT,
        }
    )


def histogram(found: pd.DataFrame, rules: SessionRule) -> pd.DataFrame:
    """Counts of the gaps of CUT_SECONDS or more, in log-spaced bins, by what came before the gap."""
    found = found[found["seconds"] >= CUT_SECONDS]
    edges = np.geomspace(CUT_SECONDS, max([*found["seconds"].nlargest(1), 3600]) * 1.001, 49)
    spent = found["credit"] < rules.min_credit
    kinds = {
        "After running out of credit": spent & ~found["cashed_out"],
        "With credit in the machine": ~spent,
        "After cashing out": spent & found["cashed_out"],
    }
    groups = (
        {name: found["seconds"][chosen] for name, chosen in kinds.items()} if rules.cash else {"Gaps": found["seconds"]}
    )
    counts = {name: np.histogram(seconds, edges)[0] for name, seconds in groups.items()}
    return pd.DataFrame(counts, index=pd.IntervalIndex.from_breaks(edges))


def suggest_min_credit(found: pd.DataFrame, choices: Sequence[float]) -> float | None:
    """The lowest choice above nearly all the credit that players leave behind when they have surely gone."""
    left = found["credit"][found["seconds"] > GONE_SECONDS]
    if len(left) < FEWEST_GAPS:
        return None
    return next((choice for choice in choices if (left < choice).mean() >= LEFT_BEHIND_SHARE), None)


def suggest_idle_seconds(found: pd.DataFrame, cash: bool, min_credit: float, choices: Sequence[float]) -> float | None:
    """The choice that best parts short gaps (a refill, a breather) from long ones (the next visit).

    The gaps that the threshold judges are fitted with two log-normal groups. None if they show only one.
    """
    from sklearn.mixture import GaussianMixture

    judged = (
        found[(found["credit"] < min_credit) & ~found["cashed_out"]] if cash else found[found["seconds"] >= CUT_SECONDS]
    )
    logs = np.log1p(judged["seconds"].to_numpy())[:: len(judged) // 20_000 + 1, None]
    if len(np.unique(logs)) < FEWEST_GAPS:
        return None
    mixture = GaussianMixture(2, random_state=0).fit(logs)
    short, long = np.expm1(np.sort(mixture.means_.ravel()))
    between = np.array([choice for choice in choices if short < choice < long])
    if long < 10 * short or len(between) == 0:
        return None
    return float(between[np.abs(mixture.predict_proba(np.log1p(between)[:, None])[:, 0] - 0.5).argmin()])
