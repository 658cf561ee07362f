"""Show an evaluation to partners, and take it back."""

import numpy as np
import pandas as pd

from egm_core.effects.design import Design
from egm_core.effects.difference import difference
from egm_core.effects.protection import Published, exposes_a_venue, protected
from egm_core.effects.summary import Outcome
from egm_core.errors import UserError
from egm_core.personae import privacy
from egm_core.results.freshness import withdrawn
from egm_core.sql import panels
from egm_core.sql.cube import Cube, cube_of
from egm_core.steps.effects import CELLS_FILE, SPOTS_FILE, Effect, Evaluation, load_evaluation
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TOPIC = "effects"
AGAIN = "Evaluate the change again, and publish that."


def publish_evaluation(workspace: Workspace, which: Evaluation | Effect | int | None = None) -> Published:
    """Put an evaluation, by default the latest, on the partner's page and in reports. Returns what partners see."""
    result = load_evaluation(workspace, which).result
    summary, cube = result.summary, cube_of(workspace, result.source(kinds.SESSIONS))
    if files := withdrawn(workspace, result):
        raise UserError(f"This evaluation still counts {files[0]}.", AGAIN)
    if any(name.startswith(panels.SHARE) for name in result.params["measures"]) and (
        workspace.latest(kinds.PERSONAE) not in result.parents
    ):
        raise UserError("This evaluation measures a persona that is not of the published version.", AGAIN)
    shown = [_protected(cube, result, *pair) for pair in zip(summary["outcomes"], summary["sums"], strict=True)]
    if not any(shown):
        raise UserError(
            "Partners cannot see this: its figures would give away those of too few people, or mostly of one.",
            "Evaluate it again without the quietest places, or over more weeks.",
        )
    published = Published(
        name=result.params["name"], dates=sorted(set(summary["starts"].values())), first_day=summary["first_day"],
        last_day=summary["last_day"], counted=summary["counted"], machines=summary["machines"],
        outcomes=list(filter(None, shown)), cautions=summary["cautions"],
        hidden=[one["label"] for one, safe in zip(summary["outcomes"], shown, strict=True) if not safe],
    )  # fmt: skip
    workspace.save(TOPIC, _key(result), published)
    return published


def withdraw_evaluation(workspace: Workspace, which: Evaluation | Effect | int | None = None) -> None:
    """Take it from partners, by default the latest that they were given. Researchers keep it."""
    result = load_evaluation(
        workspace, which or max((one.id for one in ever_published(workspace)), default=None)
    ).result
    if result not in ever_published(workspace):
        raise UserError(f"Evaluation {result.id} is not published.")
    workspace.save(TOPIC, _key(result), None)


def ever_published(workspace: Workspace) -> dict[Effect, Published]:
    """Those that were published and not withdrawn or deleted, newest first."""
    saved = workspace.saved(TOPIC)
    return {one: saved[_key(one)] for one in reversed(workspace.results(kinds.EFFECT)) if _key(one) in saved}


def published_evaluations(workspace: Workspace, month: str | None = None) -> dict[Effect, Published]:
    """What partners see: none that counts rows since taken back, nor for a `month` a change that came later."""
    return {
        result: shown
        for result, shown in ever_published(workspace).items()
        if not withdrawn(workspace, result) and (month is None or shown["dates"][0][:7] <= month)
    }


def _key(result: Effect) -> str:
    return result.files.path.name


def _protected(cube: Cube, result: Effect, outcome: Outcome, total: float) -> Outcome | None:
    changed = UserError(f"“{outcome['label']}” has been defined anew since this evaluation.", AGAIN)
    if (what := panels.outcomes_of(cube).get(outcome["measure"])) is None:
        raise changed
    cells, spots = (pd.read_parquet(result.files[name]) for name in (CELLS_FILE, SPOTS_FILE))
    plan = Design.of_cells(result.summary["counted"], spots, cells)
    panel = panels.panels(cube, plan, [what])[0]
    if not np.isclose(np.abs(panel.top[plan.machines > 0]).sum(), total, rtol=1e-9) or not (found := difference(panel)):
        raise changed
    # A unit that is in no figure hides nobody.
    cells = cells.assign(share=found.shares[cells["unit"]]).query("share > 0")
    is_changed, dates = np.isfinite(cells["begins"]), np.unique(cells["begins"][np.isfinite(cells["begins"])])
    # A comparison unit is divided at every date, and its outermost parts are the smallest that a figure rests on.
    late = np.where(is_changed, cells["number"] >= cells["begins"], cells["number"] >= dates[-1])
    between = ~is_changed & cells["number"].between(dates[0], dates[-1], "left")
    cells = cells.assign(
        changed=is_changed, side=pd.Series(late, cells.index).mask(between), week=(cells["number"] - dates[0]) // 7
    )
    play = panels.play([what], ", if(player_id IS NULL, hash(session_id), hash(player_id)) AS person")
    sql = f"SELECT person, unit, number, top0 AS top, bottom0 AS bottom FROM ({play}) WHERE top0 IS NOT NULL"
    sessions = cube.query(sql, spots=spots).merge(cells, on=["unit", "number"])
    fewest = privacy.FEWEST_IN_A_PERSONA if outcome["measure"].startswith(panels.SHARE) else privacy.FEWEST_PEOPLE
    if plan.counted == "venue" and exposes_a_venue(sessions, fewest):
        return None
    return protected(outcome, sessions, cells.assign(bottom=cells["machines"]) if what.is_total else None, fewest)
