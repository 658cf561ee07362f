"""What each persona costs its players, with intervals that count people, since one person's sessions are alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording

EVERYONE = "All sessions"
FEWEST_PEOPLE = 5  # for an interval


@dataclass(frozen=True)
class Rate:
    """The sum of one amount over the sum of another."""

    label: str
    top: str
    bottom: str
    unit: str = ""

    def words(self, value: float) -> str:
        if self.unit == "$":
            return wording.money(value).removesuffix(".00") if abs(value) < 10 else wording.money(round(value))[:-3]
        text = wording.percent(value) if self.unit == "share" else wording.figure(round(value, 2), 2)
        return text.replace("-", "−")


RATES = {
    "loss_per_hour": Rate("Loss an hour", "net_loss", "hours", "$"),
    "loss_share": Rate("Share of losses", "net_loss", "all_losses", "share"),
    "staked_per_hour": Rate("Staked an hour", "wagered", "hours", "$"),
    "night_share": Rate("Begun late at night", "night", "sessions", "share"),
    "refills": Rate("Refills a session", "refills", "sessions"),
    "positive_share": Rate("Screened positive", "positive", "screened", "share"),
}
AMOUNTS = ["sessions", "hours", "wagered", "net_loss", "night", "refills"]


def impact(sessions: pd.DataFrame, positive: pd.Series, weight: float = 1) -> pd.DataFrame:
    """A row for each `persona`, the highest loss an hour first, and then one for all sessions.

    `sessions` has `persona`, `person` and the `AMOUNTS`. `positive` is each screened person's result, and a positive
    one stands for `weight` people. Each rate that the amounts allow has its 95% interval in `_low` and `_high`, and
    `_above` says whether it is above that of all sessions, allowing for the number of personae that are compared.
    """
    amounts = [name for name in AMOUNTS if sessions[name].notna().all()]
    everyone, names = sessions.groupby("person")[amounts].sum(), sorted(map(str, sessions["persona"].unique()))
    # A screened person counts once, under the persona of most of their sessions and then of their time.
    own = sessions[sessions["person"].isin(positive.index)].groupby(["persona", "person"])[["sessions", "hours"]].sum()
    main = own.sort_values(["sessions", "hours"]).reset_index().drop_duplicates("person", keep="last")
    rows: list[dict[str, float]] = []
    for place, name in enumerate([EVERYONE, *names]):
        people, screened = everyone, main["person"]
        if place:
            people = sessions.loc[sessions["persona"] == name, ["person", *amounts]].groupby("person").sum()
            screened = screened[main["persona"] == name]
        results = positive[positive.index.isin(screened)]
        rows.append(row := {"sessions": people["sessions"].sum(), "people": len(people), "screened": len(results)})
        for key, rate in RATES.items():
            if key == "positive_share" and len(main):
                top, bottom = results.astype(float), pd.Series(1.0, results.index)
            elif rate.top not in amounts:
                continue
            elif key == "loss_share":
                top, bottom = people[rate.top].reindex(everyone.index, fill_value=0), everyone[rate.top]
            else:
                top, bottom = people[rate.top], people[rate.bottom]
            counted = len(people) if key == "loss_share" else len(top)
            found = _estimate(top, bottom, counted, len(names), proportion=key in ("night_share", "positive_share"))
            if key == "positive_share":
                found = weight * found / (weight * found + 1 - found)
            elif rate.top != "net_loss":
                found = found.clip(0)
            row[key], row[f"{key}_low"], row[f"{key}_high"], surely = found
            row[f"{key}_above"] = bool(surely > rows[0][key]) and people is not everyone
    table = pd.DataFrame(rows, pd.Index([EVERYONE, *names], name="persona"))
    table.insert(1, "session_share", table["sessions"] / len(sessions))
    order = table[1:].sort_values("loss_per_hour" if "net_loss" in amounts else "staked_per_hour", ascending=False)
    return pd.concat([order, table[:1]]).drop(columns="loss_share_above", errors="ignore").reset_index()


def _estimate(top: pd.Series, bottom: pd.Series, people: int, compared: int, proportion: bool) -> np.ndarray:
    """The ratio of two sums over people, its 95% interval, and the lower end of one that holds for all `compared`."""
    from scipy.special import ndtri, stdtrit

    total, found = bottom.sum(), np.full(4, np.nan)
    if total <= 0:
        return found
    ratio = found[0] = top.sum() / total
    if people < FEWEST_PEOPLE:
        return found
    variance = ((top - ratio * bottom) ** 2).sum() / total**2
    tails = np.array([0.025, 0.975, 0.025 / compared])
    if not proportion:
        found[1:] = ratio + stdtrit(people - 1, tails) * np.sqrt(variance * len(top) / (len(top) - 1))
        return found
    # Wilson's interval, on the number of independent sessions that would vary as much.
    count, z = min(ratio * (1 - ratio) / variance, total) if variance else people, ndtri(tails)
    half = z * np.sqrt(count * ratio * (1 - ratio) + z**2 / 4)
    found[1:] = np.clip((count * ratio + z**2 / 2 + half) / (count + z**2), 0, 1)
    return found
