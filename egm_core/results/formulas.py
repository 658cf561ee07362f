"""Features that users define by a formula."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypedDict

import pyarrow as pa

from egm_core.sessions.features import Feature
from egm_core.store.query import borrowed, quoted
from egm_core.store.workspace import Workspace

TOPIC = "features"


class Formula(TypedDict):
    text: str  # as it was typed
    sql: str
    columns: list[str]  # those that it uses
    unit: str


Formulas = Mapping[str, Formula]  # by name. Each comes after those that it uses


def formulas_of(workspace: Workspace) -> dict[str, Formula]:
    return workspace.saved(TOPIC)


def units_of(workspace: Workspace) -> dict[str, str]:
    """Each formula's unit. A name that has stood for several has none, since runs keep the formula as it was."""
    copies = [formulas_of(workspace), *(result.params.get("formulas") or {} for result in workspace.results())]
    pairs = {(name, formula["unit"]) for formulas in copies for name, formula in formulas.items()}
    meanings = Counter(name for name, _ in pairs)
    return {name: unit for name, unit in pairs if meanings[name] == 1}


def behind(names: Iterable[str], formulas: Formulas) -> tuple[dict[str, Formula], list[str]]:
    """The formulas that these columns rest on, and the other columns that they are or need."""
    needed = dict.fromkeys(names)
    for name in reversed(list(formulas)):
        if name in needed:
            needed |= dict.fromkeys(formulas[name]["columns"])
    used = {name: formula for name, formula in formulas.items() if name in needed}
    return used, [name for name in needed if name not in formulas]


def as_feature(name: str, formula: Formula) -> Feature:
    return Feature(name, name, formula["unit"], f"Your formula: {formula['text']}")


def value_of(formula: Formula) -> str:
    """SQL for its value, which is NULL where it has none, as after a division by zero."""
    value = f"TRY(({formula['sql']})::DOUBLE)"
    return f"if(isfinite({value}), {value}, NULL)"


def evaluate(table: pa.Table, formulas: Formulas) -> pa.Table:
    """The table with a column for each formula."""
    if not formulas:
        return table
    with borrowed() as connection:
        rows = connection.from_arrow(pa.Table.from_pandas(table.to_pandas(), preserve_index=False))  # NaN to NULL
        for name, formula in formulas.items():
            rows = rows.project(f"*, {value_of(formula)} AS " + quoted(name, '"'))
        return rows.to_arrow_table()
