"""Train a risk model on screened players, and try it again on new screens."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from egm_core.errors import UserError
from egm_core.origins import SIMULATED, origins_of
from egm_core.parameters import resolve
from egm_core.progress import Progress, silent, within
from egm_core.results.risk import Revalidation, RiskModel, current_links, load_report, read_frame, scorer_of, write
from egm_core.risk.evaluation import Evaluation, are_new, judge_again
from egm_core.risk.markers import EDITION, Cohort
from egm_core.risk.play import owners
from egm_core.risk.player_table import read_players
from egm_core.risk.report import Facts
from egm_core.risk.screens import Screens, read_screens
from egm_core.risk.settings import MARKER_SETTINGS, MODEL_SETTINGS, PREVALENCE, SAMPLING
from egm_core.risk.summary import ModelParams, ValidationParams
from egm_core.risk.windows import cohort_at
from egm_core.steps.risk_inputs import Names, closing_time, reading, remembering
from egm_core.steps.risk_markers import CardedPlay, in_currency, load_play, source_for
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.tables import columns

REFERENCE_PLAYERS = 20_000


@dataclass(frozen=True)
class Screened:
    file: str
    screens: Screens
    people: pd.DataFrame  # as `Screens.people` gives them
    cohort: Cohort  # with each window ending at its player's screen
    until: pd.Timestamp | None  # the newest screen, taken as the end of play if they have no dates
    carded: CardedPlay | None  # None for a ready table
    inputs: list[AnyResult]
    origins: frozenset[str]  # of the file's players
    left_out: dict[str, str]
    notes: list[str]


def train_risk_model(
    workspace: Workspace,
    *,
    screens: str | Path | None = None,
    table: str | Path | None = None,
    label: str | None = None,
    mapping: Names = None,
    date_order: str | None = None,
    screen_date: str | None = None,
    answers: Names = None,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    source: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> RiskModel:
    """Train on `screens` and the workspace's play, or on a ready `table` of players with its `label` column.

    `screen_date` (year-month-day) dates screens that have none. `include` names a table's columns to use although
    they would stay out; `exclude` names markers or columns to leave out. `settings` are those of
    `risk.settings.MODEL_SETTINGS` and `MARKER_SETTINGS`. The summary's `holdout` has the AUC and the six measures.
    """
    from egm_core.risk import training  # loads scikit-learn, which the page can do without

    settings = in_currency(workspace, resolve([*MODEL_SETTINGS, *MARKER_SETTINGS], settings))
    params = cast(ModelParams, settings | {"edition": EDITION})
    progress(0, "Reading screens and play")
    screened = _screened(
        workspace, params, source, None, screens, table, label, screen_date, mapping, date_order, answers
    )
    carded, cohort = screened.carded, screened.cohort
    params["source"] = carded.source if carded else "table"
    params["sampling"] = screened.screens.drawn(params["sampling"], params["prevalence"])
    include, exclude = (sorted(columns.all_named(cohort.markers, names)) for names in (include, exclude))
    people, looks = _in_their_places(workspace, screened.people)
    offered = replace(cohort, markers=cohort.markers.drop(columns=exclude))
    trained = training.train(offered, people, params, include, within(progress, 0.2, 0.9))

    progress(0.9, "Judging it on the holdout")
    sample, used = trained.sample, trained.model.used()
    learnt_from = sample.index[sample["used"] & ~sample["holdout"]]
    population = cohort_at(carded.play, screened.until, params) if carded else cohort
    regulars = population.enough(params["min_sessions"]) & ~population.stopped(screened.until or pd.NaT)
    reference = population.markers.loc[regulars, used]
    facts = Facts(
        file=screened.file,
        screened_until=str((screened.until or pd.Timestamp.now("UTC")).tz_convert(workspace.time_zone).date()),
        age_known=bool(people["date"].notna().any()),
        undated=bool(carded and people["date"].isna().any()),
        kind=trained.model.kind,
        used=used,
        left_out=screened.left_out | dict.fromkeys(exclude, "it was excluded") | trained.left_out,
        forced=trained.forced,
        candidates=trained.candidates,
        venues=sorted(set(cohort.venues[cohort.venues.index.isin(learnt_from)])),
        spend_title=cohort.spend_title,
        coverage=training.coverage(sample, population.facts, params["min_sessions"]),
        looks=looks,
        counts={
            "screens": len(screened.screens.rows),
            "repeated_or_incomplete": len(screened.screens.rows) - len(people),
            "without_play": len(people) - len(sample),
            "not_enough_play": int((~sample["used"]).sum()),
            "training": len(learnt_from),
            "holdout": int((sample["used"] & sample["holdout"]).sum()),
        },
        pgsi_bands=screened.screens.bands(),
        shared=int(sample["shared"].sum()),
    )
    evaluation = Evaluation(sample, params["prevalence"], params["confidence"])
    params["confidence"] = evaluation.confidence
    with workspace.draft(kinds.RISK_MODEL, screened.inputs, params, screened.origins) as draft:
        write(
            draft,
            model=asdict(trained.model),
            personae=carded.personae if carded else None,
            facts=facts,
            sample=sample,
            reference=reference.sample(min(len(reference), REFERENCE_PLAYERS), random_state=0),
            players=cohort.facts,
            markers=cohort.markers[list(trained.model.scaler.features)],
            venues=cohort.venues.astype("str").to_frame("venue"),
        )
        draft.summary = {
            "holdout": evaluation.holdout.figures(evaluation.threshold),
            "training": evaluation.training.figures(evaluation.threshold),
            "notes": screened.notes,
        }
        return workspace.commit(draft)


def revalidate(
    workspace: Workspace,
    *,
    screens: str | Path | None = None,
    table: str | Path | None = None,
    label: str | None = None,
    mapping: Names = None,
    date_order: str | None = None,
    screen_date: str | None = None,
    answers: Names = None,
    sampling: str | None = None,
    prevalence: float | None = None,
    model: RiskModel | int | None = None,
    progress: Progress = silent,
) -> Revalidation:
    """Judge a model, unchanged, on new screens. Players that it was trained on do not count.

    The summary says whether it `holds`. If so, and the sample is dated, and random or weighted, its review date
    counts from them.
    """
    model = workspace.get(kinds.RISK_MODEL, model)
    report, source = load_report(workspace, model), model.params["source"]
    scorer, prevalence = scorer_of(model, report), PREVALENCE.check(prevalence)
    if (screens or table) and scorer.from_table != bool(table):
        needs = ("a table", "--table FILE --label COLUMN") if scorer.from_table else ("screens", "--screens FILE")
        raise UserError(f"This model learnt from {needs[0]}, and is judged on the same.", option=needs[1])
    progress(0, "Reading screens and play")
    screened = _screened(
        workspace, model.params, source, model, screens, table, label, screen_date, mapping, date_order, answers
    )
    sampling = screened.screens.drawn(SAMPLING.check(sampling), prevalence)
    cohort, people = screened.cohort, screened.people
    if SIMULATED in screened.origins and not model.simulated:
        raise UserError("Simulated players cannot confirm a model of real ones.", "Give the screens of real players.")
    scorer.require_suited(cohort, screened.origins, read_frame(model, "reference"))
    is_new = are_new(_by_owner(workspace, people), _by_owner(workspace, read_frame(model, "sample").query("used")))
    sample = people[is_new & cohort.usable(model.params).reindex(people.index, fill_value=False)]
    sample = sample.assign(score=scorer.model.score(cohort.markers.loc[sample.index]))
    until = str(sample["date"].max().tz_convert(workspace.time_zone).date()) if sample["date"].notna().any() else None
    summary = judge_again(sample, prevalence, report.evaluation, len(people), until)
    confidence = report.evaluation.confidence
    params = ValidationParams(file=screened.file, sampling=sampling, prevalence=prevalence, confidence=confidence)
    with workspace.draft(kinds.RISK_VALIDATION, [model, *screened.inputs], params, screened.origins) as draft:
        write(draft, sample=sample)
        draft.summary = {**summary, "notes": screened.notes}
        return workspace.commit(draft)


def _screened(
    workspace: Workspace, params: ModelParams, source: str | None, model: RiskModel | None,
    screens: str | Path | None, table: str | Path | None, label: str | None, screen_date: str | None, *how: Any,
) -> Screened:  # fmt: skip
    """Screened players with their markers, from screens and play or from a ready table. `how` is for `reading`."""
    if bool(screens) == bool(table) or bool(table) != bool(label):
        raise UserError(
            "Without screen results there are markers, and no risk model.",
            "Give either screens, or a table and the column of its label.",
            option="--screens FILE, or --table FILE --label COLUMN",
        )
    path, links = Path(screens or table or ""), current_links(workspace)
    with reading(workspace, path, *how) as file, remembering(workspace, file, label):
        players = read_players(file, label, links) if table else None
        results = players.screens if players else read_screens(file, links)
        people, notes = results.people(params["cutoff"]), [*file.notes, *results.uncounted(params["cutoff"])]
        if people.empty:
            raise UserError("No row has a screen result.")
    if screen_date:
        people["date"] = people["date"].fillna(day := closing_time(workspace, screen_date))
        if day > pd.Timestamp.now("UTC") + pd.Timedelta(days=2) and SIMULATED not in origins_of(people["card"]):
            raise UserError(f"The screens cannot be of {screen_date}, which is in the future.")
    if players:
        until, inputs = (
            people["date"].max() if people["date"].notna().any() else None,
            workspace.results(kinds.RISK_LINKS)[-1:],
        )
        return Screened(
            path.name, results, people, players.cohort, until, None, [*inputs], players.origins, players.left_out, notes
        )
    carded = load_play(workspace, source or source_for(workspace, people.index), model)
    ends = people["date"].fillna(carded.play.last)
    cohort = cohort_at(carded.play, ends, params)
    if cohort.facts.empty:
        raise _why_no_play(people, carded, params["window_months"])
    playing = cohort.facts.index
    origins = origins_of(people.loc[playing, "card"]) | carded.origins
    return Screened(path.name, results, people, cohort, ends[playing].max(), carded, carded.inputs, origins, {}, notes)


def _why_no_play(people: pd.DataFrame, carded: CardedPlay, months: int) -> UserError:
    if not people.index.isin(carded.play.players).any():
        return UserError(
            f"None of the screened players is in the {carded.source}. The screens have ids such as {people.index[0]}, "
            f"and the {carded.source} such as {carded.play.players[0]}.",
            "Add card links between them, or name another column as the player's.",
            option="--map player_id=COLUMN",
        )
    return UserError(
        f"No screened player played in the {months} months before their screen. The screens run from "
        f"{people['date'].min().date()} to {people['date'].max().date()}, and play ends on {carded.play.last.date()}."
    )


def _by_owner(workspace: Workspace, people: pd.DataFrame) -> pd.DataFrame:
    """The same rows under the ids that their cards are linked to now."""
    return people.set_axis(pd.Index(owners(people["card"], current_links(workspace))))


def _in_their_places(workspace: Workspace, people: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Keep each player where earlier models had them, even under a new card; and count the models on this holdout."""
    ids, models = _by_owner(workspace, people).index, workspace.results(kinds.RISK_MODEL)
    earlier = [_by_owner(workspace, read_frame(model, "sample"))["holdout"] for model in models]
    if not earlier:
        return people, 1
    places = pd.concat(earlier).groupby(level=0).all().astype("boolean").reindex(ids).set_axis(people.index)
    looks = 1 + sum(bool(sample[sample].index.isin(ids).any()) for sample in earlier)
    return people.assign(holdout=places.fillna(people["holdout"]).astype(bool)), looks
