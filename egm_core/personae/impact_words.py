"""The table of `impact` as an analyst reads it: the finding first."""

from dataclasses import dataclass

import pandas as pd

from egm_core import wording
from egm_core.personae.impact import RATES

CAUTION = (
    "A persona is a way of playing and no diagnosis. People come to harm in every persona, so a low figure is no "
    "reason to look away."
)
_LEADS = {
    "loss_per_hour": "Money is lost fastest by {name}: {value} an hour, against {overall} over all sessions.",
    "staked_per_hour": "The most is staked by {name}: {value} an hour, against {overall} over all sessions.",
    "night_share": "Late-night play is commonest for {name}: {value} of their sessions, against {overall} of all.",
    "refills": "Money is put in most often by {name}: {value} refills a session, against {overall} over all sessions.",
    "positive_share": "Of the screened people who mostly play as {name}, {value} screened positive, against {overall} "
    "of all who were screened.",
}


@dataclass(frozen=True)
class Impact:
    table: pd.DataFrame  # as `impact` gives it
    notes: list[str]
    origins: frozenset[str]

    @property
    def rates(self) -> list[str]:
        """Those that the logs can give."""
        return [key for key in RATES if key in self.table and self.table[key].notna().any()]

    @property
    def leading(self) -> str | None:
        """The rate of the first finding."""
        return next((key for key in _LEADS if key in self.rates and self.table[f"{key}_above"].any()), None)

    @property
    def findings(self) -> list[str]:
        """For each rate, the highest persona of those that are above all sessions by more than chance."""
        personae, everyone, found = self.table[:-1], self.table.iloc[-1], []
        for key in (key for key in _LEADS if key in self.rates):
            above, rate = personae[personae[f"{key}_above"]].sort_values(key, ascending=False), RATES[key]
            if len(above):
                top = above.iloc[0]
                lead = _LEADS[key].format(name=top["persona"], value=_cell(top, key), overall=rate.words(everyone[key]))
                found.append(lead + _beside(personae, top, key))
        if "loss_per_hour" in self.rates and not personae["loss_per_hour_above"].any():
            top, overall = personae.iloc[0], RATES["loss_per_hour"].words(everyone["loss_per_hour"])
            found.append(
                f"No persona is shown to lose money faster than the {overall} an hour of all sessions. The highest "
                f"figure, {_cell(top, 'loss_per_hour')} for {top['persona']}, may be chance."
            )
        return found

    def in_words(self, gap: str = " ") -> pd.DataFrame:
        """`gap` goes between a figure and its interval."""
        rows = self.table.to_dict("records")
        sizes = [f"{row['sessions']:,}{gap}({wording.percent(row['session_share'])})" for row in rows]
        columns = {"Persona": self.table["persona"], "Sessions": sizes}
        for key in self.rates:
            columns[RATES[key].label] = [
                "▲ " * bool(row.get(f"{key}_above")) + _cell(row, key, gap) for _, row in self.table.iterrows()
            ]
        if "positive_share" in self.rates:
            columns["People screened"] = [f"{row['screened']:,}" for row in rows]
        return pd.DataFrame(columns)


def _cell(row: pd.Series, key: str, gap: str = " ") -> str:
    value, low, high = (row[key + end] for end in ("", "_low", "_high"))
    if pd.isna(value):
        return wording.MISSING
    words = RATES[key].words
    return words(value) + (f"{gap}({words(low)}\xa0to\xa0{words(high)})" if low < high else "")


def _beside(personae: pd.DataFrame, top: pd.Series, key: str) -> str:
    higher = personae.loc[personae[key] > top[key], "persona"]
    text = f" The figure is higher for {', '.join(higher)}, but that may be chance." * bool(len(higher))
    if key == "loss_per_hour" and pd.notna(top["loss_share"]):
        shares = map(wording.percent, top[["session_share", "loss_share"]])
        return " They have {} of the sessions and {} of the losses.".format(*shares) + text
    return text
