"""A ready table of players: which columns are markers, and which must stay out (specification 6)."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.logs import names
from egm_core.origins import origins_of
from egm_core.risk.inputs import InputFile
from egm_core.risk.markers import Cohort
from egm_core.risk.measures import auc
from egm_core.risk.model import FARTHEST
from egm_core.risk.play import owners
from egm_core.risk.screens import DATE_NAMES, HIGHEST_TOTAL, Screens, outcomes, yes_or_no
from egm_core.tables import columns
from egm_core.tables.column_types import stray_cells, type_of
from egm_core.tables.values import as_numbers

# fmt: off
FIELDS = {
    "player_id": columns.PLAYER_NAMES,
    "date": DATE_NAMES,
    "venue_id": columns.VENUE_NAMES,
    "sessions": ("sessions", "sessioncount", "numberofsessions", "nsessions", "numsessions", "totalsessions", "visits"),
    "spend": ("spend", "totalspend", "wagered", "totalwagered", "staked", "totalstaked", "turnover", "netloss",
              "totalloss", "loss", "losses"),
}
# fmt: on
_SCREEN = {"pgsi", "cpgi", "sogs", "dsm", "screen", "screened"}
# Whole published models reach an AUC of 0.82 at most. A column of a few values this good is a recoded answer.
NEAR_LABEL, NEAR_LABEL_IF_CODED, CODED_VALUES = 0.95, 0.88, 5
TOGETHER, TOGETHER_IF_CODED = 0.98, 0.9  # the same for several columns, such as a screen's items or subtotals
LEAST_PART = 0.25  # of the largest part's weight
LEAST_KINSHIP = 0.5  # the rank correlation of a further item with the sum of those found


@dataclass(frozen=True)
class PlayerTable:
    cohort: Cohort  # with every numeric column as a marker
    screens: Screens
    left_out: dict[str, str]  # columns that are no markers, with the reason
    origins: frozenset[str]


def read_players(file: InputFile, label: str | None, links: pd.DataFrame | None = None) -> PlayerTable:
    """A player with several rows counts once: by the latest that has a label, or the latest of all."""
    table = file.rows
    label = columns.named(table, label) if label else None
    others = table.drop(columns=[label] if label else [])
    found = columns.match(others, FIELDS, file.mapping)
    roles = {found[field]: f"it holds the {field}" for field in ("player_id", "date", "venue_id") if field in found}
    values = {name: _numbers(others[name]) for name in others if name not in roles}
    left_out = roles | {name: "it is not numbers" for name, column in values.items() if column is None}
    markers = pd.DataFrame({name: column for name, column in values.items() if column is not None}, table.index)

    has_ids = "player_id" in found
    card = columns.identifiers(table[found["player_id"]]) if has_ids else _fingerprints(markers)
    rows = pd.DataFrame({"card": card, "date": pd.Series(pd.NaT, table.index, "datetime64[us, UTC]")})
    if "date" in found:
        rows["date"] = file.closing_times(found["date"])
        file.refuse_future(found["date"], rows["date"], card)
    rows["player_id"] = owners(card, links) if has_ids else "Line " + table.index.astype("str")
    totals, is_pgsi = outcomes(file, label) if label else (pd.Series(float("nan"), table.index), False)
    order = rows.assign(known=totals.notna()).sort_values(["known", "date"], kind="stable", na_position="first")
    kept = order.drop_duplicates("player_id", keep="last").index.sort_values()
    if repeated := len(rows) - len(kept):
        file.notes.append(
            f"Not counted: {wording.count(repeated, 'row')}, since a player counts once, by their latest."
        )
    players = pd.Index(rows.loc[kept, "player_id"], name="player_id")

    facts = pd.DataFrame({name: columns.numbers(table[found[name]]) for name in found.keys() & {"sessions", "spend"}})
    facts = facts.reindex(index=kept, columns=["sessions", "spend"]).astype(float).set_axis(players)
    facts = facts.assign(last_played=pd.Series(pd.NaT, players, "datetime64[us, UTC]"), shared=False)
    venues = columns.texts(table.loc[kept, found["venue_id"]]).set_axis(players) if "venue_id" in found else pd.Series()
    cohort = Cohort(facts, markers.loc[kept].set_axis(players), venues.dropna(), found.get("spend"))
    rows = rows.assign(least=totals.fillna(0), most=totals.fillna(HIGHEST_TOTAL))
    counted = rows[rows.index.isin(kept) & totals.notna()]
    if label and (unlabelled := len(kept) - len(counted)):
        file.notes.append(f"Taken as the population: {wording.count(unlabelled, 'player')} without a label.")
    first_cards = rows.sort_values(["date", "card"]).groupby("player_id")["card"].first()
    counted = counted.assign(card=counted["player_id"].map(first_cards))
    return PlayerTable(cohort, Screens(counted, is_pgsi, None), left_out, origins_of(card))


def unfit_columns(markers: pd.DataFrame, positive: pd.Series) -> dict[str, str]:
    """The columns that stay out unless included, with the reason. `positive` holds training players alone."""
    reasons = {}
    for name in markers:
        found = type_of(markers[name])
        if found.demographic:
            reasons[name] = "it is demographic"
        elif found.kind not in ("number", "constant"):
            reasons[name] = f"it is {found.reason}"
        elif _SCREEN.intersection(names.words(name)):
            reasons[name] = "it is part of the screen, by its name"
        elif closeness := _near_label(markers.loc[positive.index, name], positive):
            reasons[name] = f"it nearly is the label (AUC {closeness:.2f} alone)"
    return reasons | _parts_of_label(markers.loc[positive.index], positive, reasons)


def _numbers(column: pd.Series) -> pd.Series | None:
    """None for a column of text. One that is mostly numbers is a column of numbers with a slip in it."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return None
    if pd.api.types.is_numeric_dtype(column):
        return columns.numbers(column.astype(float))
    filled = columns.texts(column).notna()
    if (answers := yes_or_no(column)).notna().equals(filled):
        return answers
    return columns.numbers(column) if len(stray_cells(column)) or as_numbers(column).notna().equals(filled) else None


def _fingerprints(markers: pd.DataFrame) -> pd.Series:
    """Stand-ins for ids that survive sorting, and that keep a row and its copy on one side of the split."""
    content = pd.Series(["|".join(f"{value:.9g}" for value in row) for row in markers.sort_index(axis=1).to_numpy()])
    if content.nunique() < len(content) / 2:  # so few patterns that equal rows are different people
        content += "#" + content.groupby(content).cumcount().astype("str")
    return content.map(lambda text: sha256(text.encode()).hexdigest()[:20]).set_axis(markers.index)


def _near_label(column: pd.Series, positive: pd.Series) -> float | None:
    known = column.notna()
    by_value, by_absence = auc(positive[known], column[known]).value, auc(positive, known).value
    limit = NEAR_LABEL_IF_CODED if column.nunique() <= CODED_VALUES else NEAR_LABEL
    for value, highest in ((by_value, limit), (by_absence, NEAR_LABEL_IF_CODED)):
        if max(value, 1 - value) >= highest:
            return max(value, 1 - value)
    return None


def _parts_of_label(markers: pd.DataFrame, positive: pd.Series, unfit: Mapping[str, str]) -> dict[str, str]:
    """Columns that pass alone, and give the label away together."""
    coded = [name for name in markers if 1 < markers[name].nunique() <= CODED_VALUES]
    varied = [name for name in markers if markers[name].nunique() > 1]
    parts: dict[str, str] = {}
    for group, limit in ((coded, TOGETHER_IF_CODED), (varied, TOGETHER)):
        while len(names := [name for name in group if name not in unfit and name not in parts]) > 1:
            closeness, weights = _together(markers[names], positive)
            if closeness < limit:
                break
            found = list(weights.index[weights >= LEAST_PART * weights.max()])
            reason = f"it is one of {len(found)} columns that together nearly are the label (AUC {closeness:.2f})"
            parts |= dict.fromkeys(found, reason)
    items = [
        name for name in coded if name in parts or "label" in unfit.get(name, "") or "screen" in unfit.get(name, "")
    ]
    if len(items) > 1:
        ranks = markers[coded].rank(pct=True).fillna(0.5)
        total = (ranks[items] * np.sign(ranks[items].corrwith(positive))).sum(axis=1)
        kin = ranks.columns[ranks.corrwith(total).abs() >= LEAST_KINSHIP].difference([*unfit, *parts], sort=False)
        parts |= dict.fromkeys(kin, "it follows the other parts of the label too closely")
    return parts


def _together(markers: pd.DataFrame, positive: pd.Series) -> tuple[float, pd.Series]:
    """The cross-validated AUC of the best weighted sum of these columns, and the size of each one's weight."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    inputs = ((markers - markers.mean()) / markers.std()).fillna(0).clip(-FARTHEST, FARTHEST)
    sums = cross_val_predict(line := LogisticRegression(max_iter=1_000), inputs, positive, method="decision_function")
    return auc(positive, sums).value, pd.Series(line.fit(inputs, positive).coef_[0], markers.columns).abs()
