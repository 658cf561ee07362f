"""Train a risk model on screened players, and try it again on new screens."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.errors import UserError
from egm_core.parameters import resolve
from egm_core.progress import Progress, silent, within
from egm_core.risk import validation
from egm_core.risk.evaluation import Evaluation
from egm_core.risk.player_table import unfit_columns
from egm_core.risk.settings import MARKER_SETTINGS, MODEL_SETTINGS, PREVALENCE, SAMPLING
from egm_core.risk.windows import cohort_at
from egm_core.steps import risk_models
from egm_core.steps.risk_inputs import write_json
from egm_core.steps.risk_screens import SAMPLE, Files, Screened, by_owner, drawn, load_sample
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.tables import columns

REFERENCE_PLAYERS = 20_000


def train_risk_model(
    workspace: Workspace,
    *,
    screens: str | Path | None = None,
    table: str | Path | None = None,
    label: str | None = None,
    mapping: Mapping[str, str] | None = None,
    date_order: str | None = None,
    screen_date: str | None = None,
    source: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Train on `screens` and the workspace's play, or on a ready `table` of players with its `label` column.

    `screen_date` (year-month-day) dates screens that have none. `include` names a table's columns to use although
    they would stay out; `exclude` names markers or columns to leave out. `settings` are those of
    `risk.settings.MODEL_SETTINGS` and `MARKER_SETTINGS`. The summary's `holdout` has the AUC and the six measures.
    """
    from egm_core.risk import training  # loads scikit-learn, which the page can do without

    settings = resolve([*MODEL_SETTINGS, *MARKER_SETTINGS], settings)
    progress(0, "Reading screens and play")
    screened = Files(screens, table, label, mapping, date_order, screen_date).screened(workspace, settings, source)
    loaded, cohort = screened.loaded, screened.cohort
    settings |= drawn(screened.screens, settings) | {"source": loaded.source if loaded else "table"}
    include, exclude = ([columns.named(cohort.markers, name) for name in names] for names in (include, exclude))
    people, looks = _in_their_places(workspace, screened.people)
    offered = replace(cohort, markers=cohort.markers.drop(columns=exclude))
    trained = training.train(offered, people, settings, loaded is None, include, within(progress, 0.2, 0.9))

    progress(0.9, "Judging it on the holdout")
    sample, used = trained.sample, trained.model.used()
    learnt_from = sample.loc[sample["used"] & ~sample["holdout"], "positive"]
    population = cohort_at(loaded.play, screened.until, settings) if loaded else cohort
    regulars = population.enough(settings["min_sessions"]) & ~population.stopped(screened.until or pd.NaT)
    reference = population.markers.loc[regulars, used]
    facts = _counts(screened, sample) | {
        "file": Path(screens or table or "").name,
        "screened_until": screened.last_day(workspace.time_zone),
        "age_known": screened.until is not None,
        "undated": bool(loaded and people["date"].isna().any()),
        "kind": trained.model.kind,
        "used": used,
        "left_out": screened.left_out | dict.fromkeys(exclude, "it was excluded") | trained.left_out,
        "forced": [] if loaded else list(unfit_columns(cohort.markers[include], learnt_from)),
        "candidates": trained.candidates,
        "venues": sorted(set(cohort.venues[cohort.venues.index.isin(learnt_from.index)])),
        "spend_title": cohort.spend_title,
        "coverage": training.coverage(sample, population.facts, settings["min_sessions"]),
        "looks": looks,
    }
    evaluation = Evaluation(sample, settings["prevalence"], settings["confidence"])
    settings["confidence"] = evaluation.confidence
    inputs = loaded.inputs if loaded else workspace.results(kinds.RISK_LINKS)[-1:]
    with workspace.draft(kinds.RISK_MODEL, inputs, settings) as draft:
        sample.to_parquet(draft.folder / SAMPLE)
        reference.sample(min(len(reference), REFERENCE_PLAYERS), random_state=0).to_parquet(
            draft.folder / risk_models.REFERENCE
        )
        risk_models.save_cohort(
            draft.folder, replace(cohort, markers=cohort.markers[list(trained.model.scaler.features)])
        )
        write_json(draft.folder, "model", asdict(trained.model))
        write_json(draft.folder, "facts", facts)
        write_json(draft.folder, "personae", loaded.personae if loaded else None)
        draft.summary = {
            "holdout": evaluation.holdout.figures(evaluation.threshold),
            "training": evaluation.training.figures(evaluation.threshold),
            "simulated": screened.simulated,
        }
        return workspace.commit(draft)


def revalidate(
    workspace: Workspace,
    *,
    screens: str | Path | None = None,
    table: str | Path | None = None,
    label: str | None = None,
    mapping: Mapping[str, str] | None = None,
    date_order: str | None = None,
    screen_date: str | None = None,
    sampling: str | None = None,
    prevalence: float | None = None,
    model: int | None = None,
    progress: Progress = silent,
) -> AnyResult:
    """Judge a model, unchanged, on new screens. Players that it was trained on do not count.

    The summary says whether it `holds`. If so, and the sample is random or weighted, its review date counts from them.
    """
    result = risk_models.current_model(workspace, model)
    report = risk_models.load_report(workspace, result.id)
    scorer, source = risk_models.scorer_of(result, report), result.params["source"]
    if (screens or table) and (source == "table") != bool(table):
        raise UserError(f"This model needs {'--table FILE --label COLUMN' if source == 'table' else '--screens FILE'}.")
    progress(0, "Reading screens and play")
    files = Files(screens, table, label, mapping, date_order, screen_date)
    screened = files.screened(workspace, result.params, None if table else source, result)
    params = drawn(screened.screens, resolve([SAMPLING, PREVALENCE], {"sampling": sampling, "prevalence": prevalence}))
    cohort = screened.cohort
    scorer.require_markers(cohort, risk_models.load_reference(result))
    known, people = by_owner(workspace, load_sample(result).query("used")), screened.people
    is_new = validation.are_new(by_owner(workspace, people), known)
    usable = cohort.usable(result.params).reindex(people.index, fill_value=False)
    sample = people[is_new & usable]
    sample = sample.assign(score=scorer.model.score(cohort.markers.loc[sample.index]))
    summary = validation.revalidate(sample, params["prevalence"], report.evaluation, len(people))
    params |= {"file": Path(screens or table or "").name, "confidence": report.evaluation.confidence}
    inputs = [result, *(screened.loaded.inputs if screened.loaded else [])]
    with workspace.draft(kinds.RISK_VALIDATION, inputs, params) as draft:
        sample.to_parquet(draft.folder / SAMPLE)
        draft.summary = summary | {
            "screened_until": screened.last_day(workspace.time_zone),
            "simulated": screened.simulated,
        }
        return workspace.commit(draft)


def _in_their_places(workspace: Workspace, people: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Keep each player where earlier models had them, even under a new card; and count the models on this holdout."""
    owners = by_owner(workspace, people).index
    earlier = [by_owner(workspace, load_sample(model))["holdout"] for model in workspace.results(kinds.RISK_MODEL)]
    if not earlier:
        return people, 1
    places = pd.concat(earlier).groupby(level=0).all().astype("boolean").reindex(owners).set_axis(people.index)
    looks = 1 + sum(bool(sample[sample].index.isin(owners).any()) for sample in earlier)
    return people.assign(holdout=places.fillna(people["holdout"]).astype(bool)), looks


def _counts(screened: Screened, sample: pd.DataFrame) -> dict[str, Any]:
    """Where every screen went. The last five add up to the first."""
    screens = screened.screens
    counts = {
        "screens": len(screens.rows),
        "repeated_or_incomplete": len(screens.rows) - len(screened.people),
        "without_play": len(screened.people) - len(sample),
        "not_enough_play": int((~sample["used"]).sum()),
        "training": int((sample["used"] & ~sample["holdout"]).sum()),
        "holdout": int((sample["used"] & sample["holdout"]).sum()),
    }
    return {"counts": counts, "pgsi_bands": screens.bands(), "shared": int(sample["shared"].sum())}
