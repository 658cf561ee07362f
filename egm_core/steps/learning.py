"""Learn a draft of personae from labels. It is a clustering like any other, whose rule was taught."""

import time
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from egm_core import wording
from egm_core.charts.style import PALETTE
from egm_core.clustering.feature_sets import groups_people
from egm_core.clustering.rules import ClusterRule
from egm_core.clustering.summary import LEARNED, RunParams
from egm_core.errors import UserError
from egm_core.labelling.agreement import agreement
from egm_core.labelling.book import verdicts
from egm_core.labelling.evaluation import evaluate
from egm_core.labelling.learner import learn
from egm_core.labelling.queue import at_random
from egm_core.labelling.summary import LEFT_OUT, LessonParams, LessonSummary, findings
from egm_core.parameters import SEED
from egm_core.personae import editing
from egm_core.personae.persona import name_key
from egm_core.progress import Progress, silent, within
from egm_core.results.labels import LABELS_FILE, load_book, session_sizes
from egm_core.results.persona_draft import Run, load_draft, topic
from egm_core.results.sessions import Sessions
from egm_core.sessions.features import available
from egm_core.steps.clustering import commit_run
from egm_core.steps.personae_profiles import earlier_personae
from egm_core.steps.scaling import ScaledSessions, scaled_sessions
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

FEW_EXAMPLES = 5


def learn_personae(
    workspace: Workspace, *, sessions: Sessions | int | None = None, features: str | Sequence[str] | None = None,
    seed: int | None = None, progress: Progress = silent,
) -> Run:  # fmt: skip
    """Give every kept session one of the labels, as a draft of personae under the labels' names.

    `features` are by default all that the log can give. `lesson_of(run).summary` has the accuracy and its curve.
    """
    source, book, seed = workspace.get(kinds.SESSIONS, sessions), load_book(workspace), SEED.check(seed)
    sizes = session_sizes(source)
    table = book.table(sizes)
    _require_two(verdicts(table)["label"])
    if groups_people(features):
        raise UserError("Labels are of sessions, so they cannot teach personae of people.", "Choose other features.")
    progress(0, "Scaling the features")
    labelled = table["session_id"][table["standing"] == "current"].tolist()
    drawn = book.drawn.union(at_random(sizes.index[~sizes["weak"]].to_numpy(), {*labelled, *book.drawn}).tolist())
    table["drawn"] = table["session_id"].isin(drawn)
    needed = sizes.index.intersection([*table["session_id"], *drawn])
    scaled = scaled_sessions(workspace, source, features or learnable_features(source), None, None, needed=needed)
    unlabelled = len(scaled.frame.index.intersection(list(drawn.difference(labelled))))
    return teach(workspace, scaled, table, book.codebook, unlabelled, seed, progress)


def learnable_features(sessions: Sessions) -> list[str]:
    return [name for name in available(sessions.summary["traits"]) if name in sessions.summary["features"]]


def teach(
    workspace: Workspace, scaled: ScaledSessions, table: pd.DataFrame, codebook: dict[str, str], unlabelled: int,
    seed: int, progress: Progress = silent,
) -> Run:  # fmt: skip
    """Learn from a `LabelBook.table`. `unlabelled` sessions were drawn at random and are not in it."""
    from egm_core.clustering.run import Found, by_falling_size

    began, said = time.monotonic(), verdicts(table)
    # In the sessions' own order, so that neither their ids nor the order of labelling has a say.
    given = said["label"].reindex(scaled.frame.index)
    known = given.notna().to_numpy()
    _require_two(given)
    labels, names = pd.factorize(given[known], sort=True)
    points, drawn = scaled.points[known], given.index[known].isin(table["session_id"][table["drawn"]])
    evaluation = evaluate(points, labels, drawn, list(names), seed, within(progress, 0.1, 0.6))
    progress(0.6, "Labelling every session")
    rule = ClusterRule.of(learn(points, labels, seed))
    clusters = rule.assign(scaled.points)
    clusters[known] = labels
    clusters, rule = by_falling_size(clusters, rule, 0)

    stale = table[~table["session_id"].isin(said.index)].drop_duplicates("session_id")
    reasons, agreed = pd.concat([said["how"], stale["standing"]]).value_counts(), agreement(table)
    current = table[table["standing"] == "current"]
    summary: LessonSummary = {
        **evaluation,
        "examples": len(labels),
        "untested": unlabelled + current["session_id"][current["drawn"]].nunique() - int(drawn.sum()),
        "unlabelled": unlabelled,
        "left_out": {reason: int(reasons[reason]) for reason in LEFT_OUT if reason in reasons},
        "labellers": current["labeller"][~current["settled"]].nunique(),
        "alpha": agreed.alpha,
        "shared": agreed.sessions,
    }
    with workspace.draft(kinds.LESSON, [scaled.sessions], LessonParams(descriptions=codebook)) as draft:
        table.to_parquet(draft.folder / LABELS_FILE, index=False)
        draft.summary = summary
        lesson = workspace.commit(draft)
    progress(0.8, "Scoring the personae")
    found = Found(clusters, rule, len(labels), {}, None, {}, 0, [*findings(summary), *_about_rare(summary)])
    params: RunParams = {**scaled.basis, "algorithm": LEARNED, "settings": {}, "resamples": 0, "seed": seed}
    # The notes on scaling are about distances, which decide nothing here.
    run = commit_run(workspace, [scaled.sessions, lesson], params, replace(scaled, notes=[]), found, began)
    _name(workspace, run, dict(zip(clusters[known].tolist(), given[known], strict=True)), codebook)
    return run


def _require_two(labels: pd.Series) -> None:
    if labels.nunique() < 2:
        have = f"only “{labels.dropna().iloc[0]}”" if labels.count() else "none"
        raise UserError(
            f"Learning needs kept sessions of at least two different labels, and these have {have}.",
            "Label some more.", command="egm labels next", page="labels",
        )  # fmt: skip


def _about_rare(summary: LessonSummary) -> list[str]:
    return [
        f"“{score['label']}” has only {wording.count(score['examples'], 'example')}, so it will seldom be recognised."
        for score in summary["scores"]
        if score["examples"] < FEW_EXAMPLES
    ]


def _name(workspace: Workspace, run: Run, names: dict[int, str], codebook: dict[str, str]) -> None:
    """As one edit of the draft. A name that an earlier persona had brings its colour."""
    draft = load_draft(workspace, run)
    earlier = [persona for _, personae in earlier_personae(workspace, draft) for persona in personae]
    colours, state = {name_key(p.name): p.colour for p in earlier if p.colour in PALETTE}, draft.state
    for cluster, name in sorted(names.items()):
        state = state.after(
            editing.describe(state, cluster, name, codebook.get(name), None, colours.get(name_key(name)))
        )
    change = editing.together(draft.state, state, "Named the personae as the labels are")
    workspace.record(topic(run), "describe", change.to_json())
