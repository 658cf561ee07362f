"""Write a simulated log and its true sessions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from egm_core.progress import Progress, silent
from egm_core.simulation.approaches import EFFECT, Staff
from egm_core.simulation.files import check_destination, daily_path, refuse_other_data, write_daily_logs, write_log
from egm_core.simulation.floor import DAY, Floor, arrivals
from egm_core.simulation.playing import play, venue_ids
from egm_core.simulation.truth import truth_path
from egm_core.simulation.variety import venue_table
from egm_core.spreadsheets import write_table


@dataclass(frozen=True)
class Simulated:
    logs: list[Path]
    truth: Path
    rows: int
    sessions: int
    staked: float
    venues: Path | None = None
    contacts: Path | None = None


def simulate(
    out: str | Path,
    *,
    daily: bool = False,
    visits: Iterable[pd.DataFrame] | None = None,
    contact_effect: float | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Simulated:
    """Write a simulated log to `out` (.csv or .parquet), and its true sessions to `NAME.truth.csv` or `.parquet`.

    `settings` are those of `Floor`: `machines`, `days`, `seed`, `overlap`, `carded`, `shares`, `varied` and those of
    a stake `cap`. A varied floor also has `NAME.venues.csv`. With `daily`, each day has its own file. `visits` replaces
    the floor's own arrivals; see `simulation.playing.play`. With `contact_effect`, staff approach players, who then
    leave out that share of their visits, and the contacts are in `NAME.contacts.csv`.
    """
    out, floor = Path(out), Floor(**settings)
    check_destination(out)
    venues = out.with_suffix(".venues.csv") if floor.varied else None
    contacts = None if contact_effect is None else out.with_suffix(".contacts.csv")
    logs = [daily_path(out, floor.first_day + day * DAY) for day in range(floor.days)] if daily else [out]
    refuse_other_data(filter(None, [*logs, truth_path(out), venues, contacts]))
    sessions, staff = [], None
    if contact_effect is not None:
        staff = Staff(floor, EFFECT.check(contact_effect))
        visits = staff.visits(arrivals(floor) if visits is None else visits)

    def log() -> Iterator[pa.Table]:
        for played in play(floor, visits):
            sessions.append(played.truth)
            if len(played.truth):
                days_done = (played.truth["start"].min() - floor.first_day) / pd.Timedelta(days=1)
                progress(min(max(days_done / floor.days, 0), 1), "Simulating play")
            yield played.log

    if daily:
        logs = write_daily_logs(log(), out, floor.first_day + (floor.days - 1) * DAY)
    else:
        write_log(log(), out)
    write_table(sessions, truth_path(out))
    if venues:
        write_table(venue_table(venue_ids(floor).to_pylist()), venues)
    if staff and contacts:
        write_table(staff.contacts, contacts)
    rows, staked = (sum(truth[name].sum() for truth in sessions) for name in ("rows", "staked"))
    return Simulated(
        logs, truth_path(out), int(rows), sum(map(len, sessions)), round(float(staked), 2), venues, contacts
    )
