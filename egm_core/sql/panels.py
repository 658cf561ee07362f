"""Outcomes, and their sums for each venue or machine on each day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from egm_core.effects.design import Design
from egm_core.effects.difference import Panel
from egm_core.errors import UserError
from egm_core.results.attached import attached
from egm_core.results.personae import current_personae
from egm_core.sql.cube import Cube, named
from egm_core.sql.measures import Measure, measures, numbers
from egm_core.store.query import quoted

SHARE = "share:"
WEAK = Measure("Share of weak sessions", "share", "(weak_reason IS NOT NULL)::INT", "1")
_PLACE = "coalesce(venue_id, '') AS venue, coalesce(machine_id, '') AS machine"
_SUMS = r"""sum(COLUMNS('^(top|bottom)\d+$')) AS "\0" """
_DAY = "(day - DATE '1970-01-01')::INT"


def outcomes_of(cube: Cube) -> dict[str, Measure]:
    """A total is of all play, for each machine-day. The rest are of kept sessions."""
    found = {name: Measure(one.label, one.unit, named(name), "1") for name, one in numbers(cube).items()}
    for name in {"wagered", "won", "net_loss"}.intersection(found):  # to tell them from the totals
        found[name] = replace(found[name], label=f"{found[name].label.removeprefix('Total ').capitalize()} a session")
    per = "machine-day" if spots_of(cube)["machine"].any() else "venue-day"
    for name, one in measures(cube).items():
        if one.is_total and one.form == "sum":
            found[f"total:{name}"] = replace(one, label=f"{one.label} a {per}")
        elif not one.is_total:
            found.setdefault(name, one)
    for persona in current_personae(cube.rows.workspace):
        is_it = f"(persona = {quoted(persona.name)})::INT"
        found[SHARE + persona.name] = Measure(f"Share of {persona.name}", "share", is_it, "1")
    return {
        name: one if one.is_total else replace(one, top=f"if(weak_reason IS NULL, {one.top}, NULL)")
        for name, one in found.items()
    }


def chosen_outcomes(cube: Cube, names: Sequence[str]) -> dict[str, Measure]:
    known, chosen = outcomes_of(cube), {}
    for text in names:
        for name in [text] if text in known else filter(None, map(str.strip, text.split(","))):
            key = next((key for key in (name, name.removeprefix("mean:"), f"total:{name}") if key in known), None)
            if key is None:
                close = get_close_matches(name, known)
                kinds = "Name a feature such as mean_stake, a total such as total:wagered, or share: and a persona."
                raise UserError(
                    f"These sessions have no outcome {name}.", f"Try {' or '.join(close)}." if close else kinds
                )
            chosen[key] = known[key]
    if not chosen:
        raise UserError("Choose an outcome, such as mean_stake.", option="--measure")
    return chosen


def spots_of(cube: Cube) -> pd.DataFrame:
    """Each `machine` at each `venue`, with its `sessions` and its `first` and `last` day."""
    sql = f"""SELECT venue, machine, count(*) AS sessions, min(number) AS first, max(number) AS last
              FROM (SELECT {_PLACE}, {_DAY} AS number FROM sessions) GROUP BY ALL ORDER BY venue, machine"""
    return cube.once("spots", lambda: cube.query(sql))


def described_spots(cube: Cube) -> pd.DataFrame:
    """The `venue` and `machine` of each spot, and as text the user's own columns of those."""
    spots = spots_of(cube)[["venue", "machine"]].copy()
    for thing in ("venue", "machine"):
        if (table := attached(cube.rows.workspace, f"{thing}s")) is not None:
            for name, values in table.to_pandas().set_index(f"{thing}_id").items():
                text = values.dropna().astype(str)
                text = text.str.removesuffix(".0") if values.dtype.kind == "f" else text
                spots[name] = spots.get(name, spots[thing].map(text))
    return spots


def play(what: Sequence[Measure], also: str = "") -> str:
    """SQL for each session's `unit` by `spots`, the `number` of its day, and the `top0`, `bottom0`... of outcomes."""
    parts = "".join(
        f", ({one.top})::DOUBLE AS top{n}, if(({one.top}) IS NULL, NULL, {one.bottom or 1})::DOUBLE AS bottom{n}"
        for n, one in enumerate(what)
    )
    own = f"SELECT {_PLACE}, {_DAY} AS number{parts}{also} FROM sessions"
    return f"SELECT * FROM ({own}) JOIN spots USING (venue, machine)"


def panels(cube: Cube, design: Design, what: Sequence[Measure]) -> list[Panel]:
    sql = f"SELECT unit, number, {_SUMS} FROM ({play(what)}) GROUP BY unit, number"
    return _panels(design, what, cube.query(sql, spots=design.spots))


def persona_panels(cube: Cube, design: Design, what: Sequence[Measure]) -> Iterator[tuple[str, list[Panel]]]:
    """The play of the cards that were mostly of each persona before the first date, whatever they were later."""
    sql = f"""
        WITH earlier AS (
            SELECT player_id, persona, count(*) AS n, max(start) AS latest FROM sessions
            WHERE {_DAY} < {design.first_date} AND player_id IS NOT NULL AND persona IS NOT NULL GROUP BY ALL
        ), usual AS (
            SELECT player_id, first(persona ORDER BY n DESC, latest DESC, persona) AS was FROM earlier GROUP BY ALL
        )
        SELECT was, unit, number, {_SUMS}
        FROM ({play(what, ", player_id")}) JOIN usual USING (player_id) GROUP BY was, unit, number"""
    for persona, sums in cube.query(sql, spots=design.spots).groupby("was"):
        yield str(persona), _panels(design, what, sums)


def away_panel(cube: Cube, design: Design) -> Panel | None:
    """For 100 regulars of each venue, their weekly sessions at other venues that did not change.

    A regular is a card that played there more than anywhere else before the first date.
    """
    others = design.units.index[np.isinf(design.units["start"])]
    if len(others) < 2:
        return None
    sql = f"""
        WITH carded AS (SELECT player_id, unit, number FROM ({play([], ", player_id")}) WHERE player_id IS NOT NULL),
        earlier AS (SELECT player_id, unit, count(*) AS n FROM carded WHERE number < {design.first_date} GROUP BY ALL),
        homes AS (
            SELECT player_id, first(unit ORDER BY n DESC, hash(player_id, unit)) AS home FROM earlier GROUP BY ALL
        )
        SELECT home AS unit, number, count(*) AS n FROM carded JOIN homes USING (player_id)
        WHERE carded.unit <> home AND carded.unit IN (FROM others) GROUP BY ALL
        UNION ALL SELECT home, NULL, count(*) FROM homes GROUP BY ALL"""
    found = cube.query(sql, spots=design.spots, others=others.to_frame())
    regulars = found[found["number"].isna()].set_index("unit")["n"].reindex(design.units.index, fill_value=0)
    away = _grid(design, found.dropna(), "n")
    away[others] *= len(others) / (len(others) - 1)  # they have one venue fewer to go to
    return design.panel(away, regulars.to_numpy()[:, None] / 700)


def _panels(design: Design, what: Sequence[Measure], sums: pd.DataFrame) -> list[Panel]:
    return [
        design.panel(_grid(design, sums, f"top{n}"), None if one.is_total else _grid(design, sums, f"bottom{n}"))
        for n, one in enumerate(what)
    ]


def _grid(design: Design, sums: pd.DataFrame, column: str) -> np.ndarray:
    grid, place = np.zeros(design.machines.shape), pd.Index(design.days).get_indexer(sums["number"])
    grid[sums["unit"].to_numpy(int)[place >= 0], place[place >= 0]] = sums[column].fillna(0).to_numpy()[place >= 0]
    return grid
