"""Screen results as the nine PGSI items, a total or a label; and who is kept back to judge a model."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from itertools import combinations

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.logs.names import simplify, words
from egm_core.risk.inputs import NONE, InputFile
from egm_core.risk.play import owners
from egm_core.tables import columns
from egm_core.tables.column_names import is_date
from egm_core.tables.column_types import holds_numbers, type_of
from egm_core.tables.values import as_numbers

ITEMS, HIGHEST_TOTAL = 9, 27
MOST_GROUPS, MOST_SLIPS = 6, 0.01  # of a label: its different values, and the share that can be mere typing errors
BANDS = {"0": 0, "1-2": 1, "3-7": 3, "8+": 8}  # each with its lowest total

DATE_NAMES = (
    "screendate", "date", "screenedon", "screenedat", "screeningdate", "surveydate", "pgsidate", "dateofscreen",
    "completedon", "completedat", "recordeddate", "datesubmitted", "submitdate", "completiontime", "timestamp",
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
_UNANSWERED = ("na", "dontknow", "refused", "prefernottosay", "unknown")
_SAMPLING = {
    "random": "random", "randomsample": "random", "atrandom": "random", "selfselected": "self-selected",
    "selfselection": "self-selected", "volunteer": "self-selected", "optin": "self-selected",
}  # fmt: skip
HOLDOUT_SHARE = 0.3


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

    def drawn(self, stated: str | None, prevalence: float | None) -> str | None:
        """How the sample was drawn, by the user's word and the file's (specification 4)."""
        if stated == "random" and self.sampling == "self-selected":
            raise UserError("The file says that some players are self-selected, so the sample cannot be called random.")
        if (stated or self.sampling) == "self-selected" and prevalence is None:
            raise UserError(
                "A self-selected sample flatters every figure until it is weighted.",
                "Give the prevalence: the share of regular players who would screen positive, such as 0.1.",
                option="--prevalence",
            )
        return stated or self.sampling

    def uncounted(self, cutoff: int) -> list[str]:
        """Notes of the screens that `people` leaves out."""
        usable = self.rows.loc[self.positive(cutoff).notna(), "player_id"]
        counts = {
            "with no result, or too incomplete to score": len(self.rows) - len(usable),
            "since a player counts once, by their latest": int(usable.duplicated().sum()),
        }
        return [f"Not counted: {wording.count(count, 'screen')} {why}." for why, count in counts.items() if count]

    def bands(self) -> dict[str, int]:
        """How many complete screens are in each PGSI band."""
        if not self.is_pgsi:
            return {}
        totals = self.rows.loc[self.rows["least"] == self.rows["most"], "least"]
        band = np.searchsorted(list(BANDS.values()), totals, side="right") - 1
        return dict(zip(BANDS, np.bincount(band, minlength=len(BANDS)).tolist(), strict=True))


def held_out(ids: Iterable[str]) -> np.ndarray:
    """Whether each id is in the holdout.

    That depends on the id alone, so no seed, setting, order of rows or added screen can draw it again.
    Changing this function would move players that stored models were trained on into the holdout.
    """
    draws = [int.from_bytes(sha256(name.encode()).digest()[:4], "big") for name in ids]
    return np.array(draws, float) / 2**32 < HOLDOUT_SHARE


def read_screens(file: InputFile, links: pd.DataFrame | None = None) -> Screens:
    found = file.match(FIELDS)
    file.leave_out_void(found)
    table = file.rows
    rows = pd.DataFrame({"card": columns.identifiers(table[columns.require(table, found, "player_id")])})
    rows["player_id"] = owners(rows["card"], links)
    items = _items(table, found)
    rows["date"] = _dates(file, found, rows["card"], items)
    if "date" in found:
        columns.refuse(table[found["date"]], rows["date"].isna(), "but its window needs a date to end at")
    if len(items) == ITEMS and not file.mapping.keys() & {"total", "label"}:
        answers = _answers(file, items)
        least, is_pgsi = answers.sum(axis=1), True
        most = least + 3 * answers.isna().sum(axis=1)
    elif found.keys() & {"total", "label"}:
        field = "total" if "total" in found and "label" not in file.mapping else "label"
        totals, is_pgsi = outcomes(file, found[field], is_total=field == "total")
        least, most = totals.fillna(0), totals.fillna(HIGHEST_TOTAL)
    else:
        raise UserError(
            f"The screens need nine PGSI items named pgsi_1 to pgsi_9 ({len(items)} were found), a pgsi_total, or a "
            f"label. The columns are: {', '.join(table.columns)}.",
            "Rename the columns, or say which holds the total or the label.",
            option="--map total=COLUMN or --map label=COLUMN",
        )
    sampling = _sampling(table[found["sampling"]]) if "sampling" in found else None
    return Screens(rows.assign(least=least, most=most), is_pgsi, sampling)


def outcomes(file: InputFile, name: str, is_total: bool = False) -> tuple[pd.Series, bool]:
    """A column of yes and no, of groups or of PGSI totals, as numbers; and whether they are totals."""
    column = file.rows[name]
    values, unread = _coded(column, _YES_NO)
    groups = columns.texts(column[values.notna() | unread])
    is_coded = not is_total and "pgsi" not in simplify(name) and 1 < values.max() <= MOST_GROUPS
    if (is_coded or unread.mean() > MOST_SLIPS) and 1 < groups.nunique() <= MOST_GROUPS:
        names = sorted(groups.unique())
        sets = [*combinations(names, 1), *combinations(names, 2), *combinations(names, 3)]
        choices = {"+".join(some): " or ".join(some) for some in sets if len(some) <= (len(names) + 1) // 2}
        choices |= {"pgsi": "It is a PGSI total"} if is_coded else {}
        positive = file.ask(f"Which values of {file.example(name)} are a positive screen?", "positive", choices)
        if positive in (by_choice := {"+".join(some): some for some in sets}):
            return groups.isin(by_choice[positive]).astype(float).reindex(column.index), False
    columns.refuse(column, unread, "which is not yes, no or a PGSI total")
    if values.min() >= ITEMS and _counts_from_one(file, f"No total in {file.example(name)} is below {ITEMS}."):
        values -= ITEMS
    columns.refuse(column, ~values.isin(range(HIGHEST_TOTAL + 1)) & values.notna(), "but a PGSI total is 0 to 27")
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
    """Without the code that some surveys write beside an answer, as in `1 - Never`."""
    text = columns.texts(column)
    return text.map({value: "".join(words(value)) or value for value in text.dropna().unique()})


def _coded(column: pd.Series, codes: Mapping[str, int]) -> tuple[pd.Series, pd.Series]:
    """Numbers and known words as numbers, and which other cells there are besides unanswered ones."""
    said = _words(column)
    values = said.map(codes).astype(float)
    others = values.isna() & said.notna() & ~said.isin(_UNANSWERED)
    values[others] = as_numbers(column[others]).astype(float)
    return values, others & values.isna()


def _answers(file: InputFile, items: list[str]) -> pd.DataFrame:
    coded = {name: _coded(file.rows[name], _ANSWERS) for name in items}
    answers = pd.DataFrame({name: values for name, (values, _) in coded.items()})
    in_digits = ~pd.DataFrame({name: _words(file.rows[name]).isin(_ANSWERS) for name in items})
    cause = f"No answer is 0 in {file.example(items[0])} or the other items."
    if answers.where(in_digits).min(axis=None) >= 1 and _counts_from_one(file, cause):
        answers -= in_digits
    for name, (_, unread) in coded.items():
        wrong = unread | (~answers[name].isin(range(4)) & answers[name].notna())
        columns.refuse(
            file.rows[name], wrong, "but an answer is 0 to 3, or never, sometimes, most of the time or almost always"
        )
    return answers


def _counts_from_one(file: InputFile, cause: str) -> bool:
    choices = {"0": "0, and the answers run from 0 to 3", "1": "1, and the answers run from 1 to 4"}
    return file.ask(f"{cause} Which number stands for “never”?", "never", choices) == "1"


def _sampling(column: pd.Series) -> str | None:
    said = _words(column)
    columns.refuse(column, ~said.isin(_SAMPLING) & said.notna(), "but a sample is random or self-selected")
    ways = set(said.dropna().map(_SAMPLING))
    return "self-selected" if "self-selected" in ways else "random" if said.notna().all() else None


def _dates(file: InputFile, found: dict[str, str], cards: pd.Series, taken: Collection[str]) -> pd.Series:
    """When each window ends. Taking dated screens for undated ones would let later play into their markers."""
    dates = [name for name in file.unread(found) if name not in taken and _may_be_date(file.rows[name])]
    if "date" not in found and dates:
        choices = {name: f"{name} is" for name in dates} | {NONE: "The screens have no dates"}
        if (name := file.ask(f"Is {file.example(dates[0])} the date of the screen?", "date", choices)) != NONE:
            found["date"] = name
    if "date" not in found:
        return pd.Series(pd.NaT, cards.index, "datetime64[us, UTC]")
    times = file.closing_times(found["date"])
    file.refuse_future(found["date"], times, cards)
    return times


def _may_be_date(column: pd.Series) -> bool:
    found = type_of(column)
    return not found.demographic and (found.kind == "date" or (is_date(str(column.name)) and not holds_numbers(column)))
