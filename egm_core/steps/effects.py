"""Evaluate a change at some venues or machines, and keep the answer."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.currency import shown_as
from egm_core.effects import places, sentences
from egm_core.effects.cautions import cautions
from egm_core.effects.design import Design, design
from egm_core.effects.difference import Panel, difference
from egm_core.effects.findings import Tested, day_of, findings, outcomes
from egm_core.effects.places import Places
from egm_core.effects.summary import EffectParams, EffectSummary, Finding, PersonaFinding
from egm_core.errors import UserError
from egm_core.parameters import Parameter
from egm_core.personae.persona import checked_text
from egm_core.results.currency import currency_of
from egm_core.results.personae import personae_are_of_people, personae_source
from egm_core.sql import panels
from egm_core.sql.cube import Cube, cube_of
from egm_core.sql.measures import Measure
from egm_core.steps.days import calendar_of
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Result
from egm_core.store.workspace import Workspace

WEEKS = Parameter("weeks", "Weeks on each side", int, None, "Use only so many weeks before and after. Default: all.", 1)
SPOTS_FILE, CELLS_FILE = "spots.parquet", "cells.parquet"  # what was counted, for the check before publishing
MOST_OUTCOMES, NAME_LENGTH = 20, 120
Effect = Result[EffectParams, EffectSummary]


@dataclass(frozen=True)
class Evaluation:
    result: Effect
    sign: str

    @property
    def table(self) -> pd.DataFrame:
        """A row for each outcome, with `effect`, `low` and `high` in its own units."""
        return pd.DataFrame(self.result.summary["outcomes"]).drop(columns=["earlier", "weeks"])

    @property
    def sentences(self) -> list[str]:
        """One for each outcome."""
        summary = self.result.summary
        with shown_as(self.sign):
            return [sentences.sentence(one, summary["counted"], summary["machines"]) for one in summary["outcomes"]]


def load_evaluation(workspace: Workspace, which: Evaluation | Effect | int | None = None) -> Evaluation:
    """A saved evaluation, by default the latest."""
    result = workspace.get(kinds.EFFECT, which.result if isinstance(which, Evaluation) else which)
    return Evaluation(result, currency_of(workspace).sign)


def evaluate_change(
    workspace: Workspace, date: str | datetime.date | None, treated: Places, measure: str | Sequence[str], *,
    against: str | Sequence[str] = (), weeks: int | None = None, name: str = "",
) -> Evaluation:  # fmt: skip
    """The effect of a change that began on `date` at the `treated` venues or machines. Read `sentences` and `table`.

    A place is an id, or as in `region=North`. One with a date of its own is `V2@2025-03-01`, or use a mapping.
    A `measure` is a feature's mean, a total a machine-day such as `total:wagered`, or `share:` and a persona's name.
    The comparison is with every place that did not change, or with those `against`.
    """
    cube, day, weeks = cube_of(workspace), None if date is None else places.checked_day(date), WEEKS.check(weeks)
    if (calendar := calendar_of(workspace)) is None:
        raise kinds.SESSIONS.missing()
    chosen = panels.chosen_outcomes(cube, [measure] if isinstance(measure, str) else measure)
    if len(chosen) > MOST_OUTCOMES:
        raise UserError(f"There can be {MOST_OUTCOMES} outcomes at most.")
    if any(key.startswith(panels.SHARE) for key in chosen) and personae_are_of_people(workspace):
        raise UserError(
            "A player has one persona of people, before and after the change, so its share cannot show an effect.",
            "Choose another outcome, or publish personae of sessions.",
        )
    known = panels.described_spots(cube)
    items, others = places.items_of(treated, known), places.items_of(against, known)
    if not items:
        raise UserError("Say at which venues or machines the change applied.", option="--treated")
    start = places.starts_of(items, known, day)
    serves = places.starts_of(others, known, datetime.date.max).notna() if others else start.isna()
    if others and not (serves & start.isna()).any():
        raise UserError("Every place to compare with is among those that changed.")
    plan = design(panels.spots_of(cube).assign(start=start, serves=serves), calendar, weeks)
    name = " ".join(checked_text(name, "A name", NAME_LENGTH).split()) or f"The change of {day_of(start.min())}"
    params = EffectParams(
        name=name, date=str(day) if day else None, treated=items, against=others, measures=list(chosen), weeks=weeks
    )
    summary = _evaluated(cube, plan, chosen)
    personae = personae_source(workspace)
    uses_personae = summary["personae"] or any(key.startswith(panels.SHARE) for key in chosen)
    inputs: list[AnyResult] = [cube.sessions, personae] if personae and uses_personae else [cube.sessions]
    with workspace.draft(kinds.EFFECT, inputs, params) as draft:
        draft.summary = summary
        plan.spots.to_parquet(draft.folder / SPOTS_FILE, index=False)
        plan.cells.to_parquet(draft.folder / CELLS_FILE)
        return load_evaluation(workspace, workspace.commit(draft))


def _evaluated(cube: Cube, plan: Design, chosen: dict[str, Measure]) -> EffectSummary:
    *own, weak = panels.panels(cube, plan, [*chosen.values(), panels.WEAK])
    family, notes, names = [], list(plan.notes), plan.units["name"]
    for (key, what), panel in zip(chosen.items(), own, strict=True):
        if (tested := _tested(key, what, panel)) is None:
            raise UserError(f"No changed {plan.counted} has a value of “{what.label}” both before and after its date.")
        family.append(tested)
        if len(lacking := names[~tested.found.counted]):
            notes.append(f"Left out, with no value on one side or no counterpart: {places.listed(list(lacking))}.")
    full, changed = outcomes(family), np.isfinite(plan.units["start"])
    compared, carded = not changed.all(), "players" in cube.sessions.summary["traits"]
    moved = None
    if plan.neighbours:
        what = Measure("Sessions a machine-day at those machines", "", "1")
        moved = _alone("moved", what, panels.panels(cube, plan.neighbours, [what])[0])
    elif carded and not plan.has_neighbours and (away := panels.away_panel(cube, plan)):
        moved = _alone("moved", Measure("Weekly sessions at other venues, for 100 regulars", "", ""), away)
    weakened = _alone("weak", panels.WEAK, weak) if any(one.bottom for one in chosen.values()) else None
    return EffectSummary(
        counted=plan.counted, machines=plan.has_neighbours, compared_with=list(names[~changed]),
        starts={name: str(day_of(day)) for name, day in zip(names[changed], plan.units["start"][changed], strict=True)},
        first_day=str(day_of(plan.days[0])), last_day=str(day_of(plan.days[-1])), outcomes=full, moved=moved,
        personae=_by_persona(cube, plan, chosen) if compared and carded and cube.rows.has_personae else [],
        cautions=list(cautions(plan, full, moved, weakened)), notes=list(dict.fromkeys(notes)),
        sums=[float(np.abs(panel.top[plan.machines > 0]).sum()) for panel in own],
    )  # fmt: skip


def _tested(key: str, what: Measure, panel: Panel) -> Tested | None:
    found = difference(panel)
    return Tested(key, what.label, what.unit, panel, found) if found else None


def _alone(key: str, what: Measure, panel: Panel) -> Finding | None:
    tested = _tested(key, what, panel)
    return findings([tested])[0] if tested else None


def _by_persona(cube: Cube, plan: Design, chosen: dict[str, Measure]) -> list[PersonaFinding]:
    if personae_are_of_people(cube.rows.workspace):  # they would sort players by how they responded
        return []
    family = [
        (persona, tested)
        for persona, own in panels.persona_panels(cube, plan, list(chosen.values()))
        for (key, what), panel in zip(chosen.items(), own, strict=True)
        if (tested := _tested(key, what, panel)) and tested.found.effect is not None
    ]
    found = findings([tested for _, tested in family])
    return [PersonaFinding(**one, persona=persona) for (persona, _), one in zip(family, found, strict=True)]
