"""Screen results as the nine PGSI items, a total, or a yes/no label."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.logs.names import simplify
from egm_core.risk.cards import owners
from egm_core.risk.holdout import held_out
from egm_core.tables import columns
from egm_core.tables.columns import as_numbers

ITEMS, HIGHEST_TOTAL = 9, 27
BANDS = {"0": 0, "1-2": 1, "3-7": 3, "8+": 8}  # each with its lowest total

DATE_NAMES = (
    "screendate", "date", "screenedon", "screenedat", "screeningdate", "surveydate", "pgsidate", "dateofscreen",
    "completedon", "completedat", "timestamp",
)  # fmt: skip
FIELDS = {
    "player_id": columns.PLAYER_NAMES,
    "date": DATE_NAMES,
    "total": ("pgsitotal", "totalpgsi", "pgsiscore", "pgsitotalscore", "pgsisum", "pgsi", "total", "totalscore",
              "score"),
    "label": ("label", "positive", "problemgambler", "problemgambling", "problem", "atrisk", "result", "screenresult"),
    "sampling": ("sampling", "sample", "sampletype", "samplingmethod", "recruitment"),
}  # fmt: skip
_ITEM = re.compile(r"(pgsi|cpgi).+|(q|item|question)0?[1-9](\D.*)?")
_SUMMARY = re.compile("band|category|group|level|class")
_ANSWERS = {
    "never": 0, "sometimes": 1, "someofthetime": 1, "mostofthetime": 2, "mosttime": 2, "mosttimes": 2,
    "almostalways": 3, "always": 3,
}  # fmt: skip
_YES_NO = dict.fromkeys(("yes", "y", "true", "t", "positive"), 1) | dict.fromkeys(
    ("no", "n", "false", "f", "negative"), 0
)
_UNANSWERED = ("na", "dontknow", "refused", "prefernottosay")
_SAMPLING = {
    "random": "random", "randomsample": "random", "atrandom": "random", "selfselected": "self-selected",
    "selfselection": "self-selected", "volunteer": "self-selected", "optin": "self-selected",
}  # fmt: skip


@dataclass(frozen=True)
class Screens:
    """`rows` has `card`, `player_id`, `date` (missing if not given), and the `least` and `most` the total can be."""

    rows: pd.DataFrame
    is_pgsi: bool  # if not, the total is 1 for yes and 0 for no
    sampling: str | None

    def positive(self, cutoff: int) -> pd.Series:
        """Missing where the unanswered items could fall either way."""
        cutoff = cutoff if self.is_pgsi else 1
        positive = (self.rows["least"] >= cutoff).astype("boolean")
        return positive.mask(~positive & (self.rows["most"] >= cutoff))

    def people(self, cutoff: int) -> pd.DataFrame:
        """One row a player: the `card`, `date` and `positive` of their latest usable screen, and `holdout`.

        The card of a player's first screen sets their place, so a new card or a later screen does not move them.
        """
        screens = self.rows.assign(positive=self.positive(cutoff))
        first_cards = screens.sort_values(["date", "card"]).groupby("player_id")["card"].first()
        # Of two screens on one date, the positive one stands, whatever their order in the file.
        usable = screens.dropna(subset="positive").sort_values(["date", "positive"])
        latest = usable.drop_duplicates("player_id", keep="last").set_index("player_id")
        latest = latest[["card", "date", "positive"]].astype({"positive": bool}).sort_values("card", kind="stable")
        return latest.assign(holdout=held_out(first_cards[latest.index]))

    def bands(self) -> dict[str, int]:
        """How many complete screens are in each PGSI band."""
        if not self.is_pgsi:
            return {}
        totals = self.rows.loc[self.rows["least"] == self.rows["most"], "least"]
        band = np.searchsorted(list(BANDS.values()), totals, side="right") - 1
        return dict(zip(BANDS, np.bincount(band, minlength=len(BANDS)).tolist(), strict=True))


def read_screens(
    table: pd.DataFrame,
    mapping: Mapping[str, str],
    links: pd.DataFrame | None = None,
    time_zone: str = "UTC",
    date_order: str | None = None,
) -> Screens:
    found = columns.match(table, FIELDS, mapping)
    rows = pd.DataFrame({"card": columns.identifiers(table[columns.require(table, found, "player_id")])})
    rows["player_id"] = owners(rows["card"], links)
    rows["date"] = pd.Series(pd.NaT, rows.index, "datetime64[us, UTC]")
    if "date" in found:
        rows["date"] = columns.closing_times(table[found["date"]], time_zone, date_order)
        columns.refuse(table[found["date"]], rows["date"].isna(), "but its window needs a date to end at")
    else:
        _refuse_unnamed_date(table)
    items = _items(table, found)
    if len(items) == ITEMS and not mapping.keys() & {"total", "label"}:
        answers = pd.DataFrame({name: _answers(table[name]) for name in items})
        least, is_pgsi = answers.sum(axis=1), True
        most = least + 3 * answers.isna().sum(axis=1)
    elif found.keys() & {"total", "label"}:
        field = "total" if "total" in found and "label" not in mapping else "label"
        totals, is_pgsi = outcomes(table[found[field]], is_total=field == "total")
        least, most = totals.fillna(0), totals.fillna(HIGHEST_TOTAL)
    else:
        raise UserError(
            f"The screens need nine PGSI items named pgsi_1 to pgsi_9 ({len(items)} were found), a pgsi_total, or a "
            "yes/no label. Rename the columns, or give --map total=COLUMN or --map label=COLUMN. "
            f"The columns are: {', '.join(table.columns)}."
        )
    sampling = _sampling(table[found["sampling"]]) if "sampling" in found else None
    return Screens(rows.assign(least=least, most=most), is_pgsi, sampling)


def outcomes(column: pd.Series, is_total: bool = False) -> tuple[pd.Series, bool]:
    """A column of yes and no, or of PGSI totals, as numbers; and whether they are totals."""
    values = _coded(column, _YES_NO, "which is not yes, no or a PGSI total")
    columns.refuse(column, ~values.isin(range(HIGHEST_TOTAL + 1)) & values.notna(), "but a PGSI total is 0 to 27")
    if not is_total and set(values.dropna()) == {1, 2}:
        raise UserError(f"{column.name} holds only 1 and 2, so it is unclear which is positive. Use yes and no.")
    return values, is_total or bool(values.max() > 1)


def yes_or_no(column: pd.Series) -> pd.Series:
    """1 for yes, 0 for no, and NaN for anything else."""
    return _words(column).map(_YES_NO).astype(float)


def _items(table: pd.DataFrame, found: Mapping[str, str]) -> list[str]:
    """The columns named as items; or, where headers are the questions themselves, the nine that are left."""
    # One item asks whether gambling is a problem, so a column of that name need not be the label.
    taken = [name for field, name in found.items() if field != "label" or simplify(name) != "problem"]
    others = [name for name in table.columns if name not in taken]
    named = [name for name in others if _ITEM.fullmatch(simplify(name)) and not _SUMMARY.search(simplify(name))]
    has_outcome = any(found.get(field) in taken for field in ("total", "label"))
    if len(others) == ITEMS and not named and not has_outcome:
        return [] if "label" in found and yes_or_no(table[found["label"]]).notna().any() else others
    return named


def _words(column: pd.Series) -> pd.Series:
    text = columns.texts(column)
    return text.map({value: simplify(value) for value in text.dropna().unique()})


def _coded(column: pd.Series, codes: Mapping[str, int], problem: str) -> pd.Series:
    words = _words(column)
    values = words.map(codes).astype(float)
    others = values.isna() & words.notna() & ~words.isin(_UNANSWERED)
    values[others] = as_numbers(column[others]).astype(float)
    columns.refuse(column, others & values.isna(), problem)
    return values


def _answers(column: pd.Series) -> pd.Series:
    expected = "but an answer is 0 to 3, or never, sometimes, most of the time or almost always"
    values = _coded(column, _ANSWERS, expected)
    columns.refuse(column, ~values.isin(range(4)) & values.notna(), expected)
    return values


def _sampling(column: pd.Series) -> str | None:
    words = _words(column)
    columns.refuse(column, ~words.isin(_SAMPLING) & words.notna(), "but a sample is random or self-selected")
    ways = set(words.dropna().map(_SAMPLING))
    return "self-selected" if "self-selected" in ways else "random" if words.notna().all() else None


def _refuse_unnamed_date(table: pd.DataFrame) -> None:
    # Taking dated screens for undated ones would let later play into their markers.
    for name in table.columns:
        word = simplify(name)
        if "date" in word and "birth" not in word:
            raise UserError(f"Is {name} the date of the screen? If so, give --map date={name}. If not, remove it.")
