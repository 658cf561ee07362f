"""The sessions that pass a filter: their features for a distribution, and the list of those behind a figure."""

from collections.abc import Iterator, Sequence

import pandas as pd

from egm_core.charts.style import GREY, colour
from egm_core.errors import UserError
from egm_core.personae.persona import UNFAMILIAR
from egm_core.results.personae import current_personae
from egm_core.sql.breakdowns import NOT_GIVEN, Breakdown, Filter, values_of
from egm_core.sql.cube import Cube, named
from egm_core.sql.measures import numbers
from egm_core.steps.explore import NONE_PASSES
from egm_core.store.query import quoted

MOST_COLOURS, OTHERS = 8, "All others"
MOST_CORRELATED = 1_000_000  # sessions of a group, about
LISTED = ("duration", "bets", "wagered", "net_loss")
NAMING = {"persona": "Persona", "venue_id": "Venue", "machine_id": "Machine", "game_id": "Game"}


def colours(cube: Cube, by: Breakdown, values: Sequence[str]) -> dict[str, str]:
    """A colour for each value. A persona has its own, and a value of a short list keeps one under any filter."""
    every = values_of(cube, by)
    found = {value: colour(place) for place, value in enumerate(every if len(every) <= 12 else values)}
    if by.name == "persona":
        found |= {persona.name: persona.colour for persona in current_personae(cube.rows.workspace)} | {
            UNFAMILIAR: GREY
        }
    return {value: GREY if value == NOT_GIVEN else found[value] for value in values}


def select(
    cube: Cube, names: Sequence[str], chosen: Filter, by: Breakdown | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """These features of the sessions that pass, indexed by the label of their group, and each label's colour.

    The largest groups stand alone, and the rest are one.
    """
    looks, group = _groups(cube, chosen, by)
    frame = cube.query(f"SELECT {group}, {_numbers(names)} FROM sessions WHERE {chosen.sql(cube)}")
    if frame.empty:
        raise UserError(NONE_PASSES)
    labels = pd.Categorical.from_codes(frame.iloc[:, 0], list(looks))
    return frame.iloc[:, 1:].set_axis(pd.CategoricalIndex(labels)), looks


def samples(
    cube: Cube, names: Sequence[str], chosen: Filter, by: Breakdown | None
) -> Iterator[tuple[str, pd.DataFrame, int]]:
    """Each group of `select` in turn: its label, the features of all its sessions or of a sample, and its size."""
    looks, group = _groups(cube, chosen, by)
    passing = f"FROM sessions WHERE {chosen.sql(cube)}"
    sizes = cube.query(f"SELECT {group} AS place, count(*) AS size {passing} GROUP BY ALL ORDER BY place")
    if not sizes["size"].any():
        raise UserError(NONE_PASSES)
    for place, size in sizes.to_numpy().tolist():
        drawn = f"{group} = {place} AND hash(session_id) % {size} < {MOST_CORRELATED}"
        yield list(looks)[place], cube.query(f"SELECT {_numbers(names)} {passing} AND {drawn}"), size


def _numbers(names: Sequence[str]) -> str:
    return ", ".join(f"{named(name)}::DOUBLE AS {named(name)}" for name in dict.fromkeys(names))


def _groups(cube: Cube, chosen: Filter, by: Breakdown | None) -> tuple[dict[str, str], str]:
    """Each group's colour by its label, and SQL for a session's place among those."""
    looks, group = {"Sessions": colour(0)}, "0"
    if by is not None:
        sizes = (
            f"SELECT {by.text} AS text FROM sessions WHERE {chosen.sql(cube)} GROUP BY ALL ORDER BY count(*) DESC, text"
        )
        largest = cube.query(f"{sizes} LIMIT {MOST_COLOURS + 1}")["text"].tolist()
        alone = [value for value in values_of(cube, by) if value in largest[:MOST_COLOURS]]
        looks = {by.shown(value): shade for value, shade in colours(cube, by, alone).items()}
        looks |= {OTHERS: GREY} if len(largest) > len(alone) else {}
        group = f"coalesce(list_position([{', '.join(map(quoted, alone))}], {by.text}) - 1, {len(looks) - 1})"
    return looks, group


def listing(cube: Cube, chosen: Filter, first_by: str, most: int | None = None) -> pd.DataFrame:
    """The sessions that pass, from the highest in the feature `first_by`. Features keep their names."""
    features = [name for name in dict.fromkeys([first_by, *LISTED]) if name in numbers(cube)]
    columns = ", ".join([*NAMING, *map(named, features)])
    found = cube.query(
        f"SELECT session_id, start, {columns} FROM sessions WHERE {chosen.sql(cube)}"
        f" ORDER BY {named(first_by)} DESC NULLS LAST, session_id {f'LIMIT {most}' if most else ''}"
    )
    found["start"] = found["start"].dt.tz_convert(cube.rows.time_zone)
    return found
