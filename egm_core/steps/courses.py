"""Each persona's typical course of stake, pace and credit over a session."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.origins import SIMULATED
from egm_core.personae.model import UNKNOWN
from egm_core.results.curves import placed, read_curves
from egm_core.results.ledger import lane_field
from egm_core.results.persona_draft import PersonaDraft, load_draft
from egm_core.results.sessions import by_id, read_sessions
from egm_core.sessions import curves
from egm_core.sessions.curves import CURVES, FEWEST_BETS, POINTS
from egm_core.spreadsheets import write_table
from egm_core.steps.clustering import Run, load_labels
from egm_core.steps.destinations import destination
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

SAMPLE_ROWS = 4_000_000  # the transactions of the sampled sessions
FEWEST_LANES = 50
FEWEST_SESSIONS = 5  # with fewer, quartiles mean nothing
BANDS = {"low": 0.25, "median": 0.5, "high": 0.75}


@dataclass(frozen=True)
class Courses:
    table: pd.DataFrame  # `persona`, `curve`, `tenth`, the BANDS, and the `sessions` that they rest on
    notes: list[str]  # what the sample is, and who is not in it
    origins: frozenset[str]

    @property
    def simulated(self) -> bool:
        return SIMULATED in self.origins


@dataclass(frozen=True)
class CourseSample:
    clusters: np.ndarray
    curves: np.ndarray  # by session, curve and tenth
    long: pd.Series  # for each cluster, how many of all its sessions are long enough
    note: str


def persona_courses(
    workspace: Workspace, *, run: Run | int | None = None, relative: bool = False, out: str | Path | None = None
) -> Courses:
    """The median and quartiles of stake, pace and credit in each tenth of a session's bets, for each persona.

    The personae are those of that clustering, or of the latest. Values are in real units or, with `relative`, in
    multiples of each session's own mean. A large log is sampled, as the notes say. `out` is a file for the table.
    """
    draft = load_draft(workspace, run)
    found = courses_of(draft, sample_courses(draft.clustering, workspace.time_zone), relative)
    if out is not None:
        with destination(workspace, out) as file:
            write_table(found.table.assign(relative=relative, simulated=found.simulated), file)
    return found


def sample_courses(clustering: Run, time_zone: str) -> CourseSample:
    """Whole lanes drawn at random and, if a few of those are already too much, their latest sessions.

    Transactions are stored by lane and time, so sessions drawn one by one would mean reading them all.
    """
    sessions = clustering.source(kinds.SESSIONS)
    labels, bets = load_labels(clustering), read_sessions(sessions, ["bets"], weak=True)["bets"].to_numpy()
    every = pd.DataFrame(placed(sessions), copy=False)
    every["cluster"] = by_id(labels["session_id"], labels["cluster"], UNKNOWN)(every["session_id"])
    long = every[(bets >= FEWEST_BETS) & (every["cluster"] != UNKNOWN)].reset_index(drop=True)
    del every
    rows = long.groupby("lane")["transactions"].sum()  # a lane's number is a hash, so their order is random
    drawn = long[long["lane"].isin(rows.index[: max(int((rows.cumsum() <= SAMPLE_ROWS).sum()), FEWEST_LANES)])]
    later = drawn.sort_values("start", ascending=False)["transactions"].cumsum().reindex(drawn.index)
    sample = drawn[later - drawn["transactions"] < SAMPLE_ROWS]
    note = f"From all {wording.count(len(long), 'session')} of {FEWEST_BETS} bets or more."
    if len(sample) < len(long):
        noun = lane_field(sessions.source(kinds.LEDGER)).removesuffix("_id")
        first = pd.Timestamp(sample["start"].min(), unit="us", tz=time_zone)
        note = (
            f"From a sample of {len(sample):,} of the {len(long):,} sessions of {FEWEST_BETS} bets or more: those of "
            f"{wording.count(drawn['lane'].nunique(), noun)}"
            + f", drawn at random from {len(rows):,}" * (len(drawn) < len(long))
            + (f", since {first:%Y-%m-%d}." if len(sample) < len(drawn) else ".")
        )
    traced = read_curves(sessions, sample["session_id"].to_numpy())
    return CourseSample(sample["cluster"].to_numpy(), traced, long["cluster"].value_counts(), note)


def courses_of(draft: PersonaDraft, sample: CourseSample, relative: bool) -> Courses:
    values, sizes = curves.relative(sample.curves) if relative else sample.curves, draft.sizes()
    rows, notes = [], [sample.note]
    for persona in draft.personae:
        own = values[np.isin(sample.clusters, persona.clusters)]
        long = sample.long[sample.long.index.isin(persona.clusters)].sum() / sizes[persona.id]
        if len(own) < FEWEST_SESSIONS:
            notes.append(f"{persona.name} is not drawn: it has {wording.count(len(own), 'such session')} here.")
            continue
        if long < 0.5:
            notes.append(f"Only {wording.percent(long)} of the sessions of {persona.name} are that long.")
        for curve, lines in zip(CURVES, own.transpose(1, 0, 2), strict=True):
            if len(lines := lines[~np.isnan(lines[:, 0])]) >= FEWEST_SESSIONS:
                bands = np.quantile(lines, list(BANDS.values()), axis=0)
                rows += [(persona.name, curve, tenth + 1, *bands[:, tenth], len(lines)) for tenth in range(POINTS)]
    table = pd.DataFrame(rows, columns=["persona", "curve", "tenth", *BANDS, "sessions"])
    return Courses(table, notes, draft.clustering.origins)
