"""Train classifiers that name a session's persona from its first transactions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from egm_core.early import split
from egm_core.early.models import SETTINGS, SUFFIXES, check_counts, check_models, model_of
from egm_core.early.prefixes import Layout, known_games
from egm_core.early.summary import Class, Figures, Params, Summary
from egm_core.parameters import resolve
from egm_core.personae.model import FAR, UNKNOWN
from egm_core.progress import Progress, silent, within
from egm_core.results.classifiers import DETAILS, TEST_SESSIONS, Classifiers
from egm_core.results.personae import Labelled
from egm_core.results.sessions import by_id, session_frame
from egm_core.steps.personae import session_personae
from egm_core.steps.sessions import carded_play, map_session_rows
from egm_core.steps.subsets import subset
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace
from egm_core.windows import shell_word

CLASSIC_SESSIONS, CLASSIC_SESSIONS_BESIDE_A_NETWORK = 30_000, 120_000
MOST_TRAINING = 1_000_000  # sessions that any model is shown


def train(
    workspace: Workspace,
    *,
    models: str | Sequence[str] | None = None,
    transactions: int | Sequence[int] | None = None,
    run: AnyResult | int | None = None,
    where: str | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Classifiers:
    """Train and compare `models` (default: the classic ones) at each count of `transactions`.

    The labels are the published personae or, while none are, those of the latest clustering; `run` names a trial
    clustering instead. `where`, a SQL condition or a saved filter, trains and tests on only those sessions.
    `settings` are those of `early.models.SETTINGS`. The summary's `results` hold a row for each model and count;
    a figure that the log cannot give is None beside its `reason`.
    """
    # These load Numba and scikit-learn, which a page that only starts this step can do without.
    from egm_core.early.comparison import Comparison, checks_of
    from egm_core.early.dataset import Dataset, Piece, make_piece
    from egm_core.early.evaluation import row_of

    names, counts = check_models(models), check_counts(transactions)
    params = cast(Params, {"models": names, "transactions": counts} | resolve(SETTINGS, settings))
    classic = [name for name in names if model_of(name).classic]
    progress(0, "Holding out machines")
    if run is not None:
        params["run"] = workspace.get(kinds.CLUSTERING, run).id
    labelled = session_personae(workspace, run=run)
    if where is not None:
        params["where"], ids = subset(workspace, labelled.sessions, where)
        labelled = replace(labelled, clusters=labelled.clusters[by_id(ids)(labelled.clusters["session_id"])])
    sessions, personae = _labelled_sessions(labelled)
    cards = carded_play(workspace, labelled.sessions, ["session_id", "player_id"]).dropna()
    usual = CLASSIC_SESSIONS if classic == names else CLASSIC_SESSIONS_BESIDE_A_NETWORK
    sessions["part"] = _parts(sessions, cards, params, params["classic_sessions"] or usual)
    reason = split.why_untrainable(sessions)

    with workspace.draft(kinds.CLASSIFIERS, labelled.inputs, params) as draft, workspace.scratch() as folder:
        draft.summary = Summary(
            personae=personae, split=split.describe_split(sessions), recipe=_recipe(params), reason=reason,
            results=[], baseline=[], recommended=None, stored=[],
        )  # fmt: skip
        if reason is not None:
            unknown = dict.fromkeys(SUFFIXES, Figures(reason=reason))
            draft.summary["results"] = [row_of(name, count, unknown) for name in names for count in counts]
            return workspace.commit(draft)

        games = known_games(sessions["game_id"][sessions["part"].isin(split.FOR_TRAINING)])
        layout = Layout(labelled.sessions.summary["traits"], dict(labelled.sessions.params), games)
        unused = [split.OUT_OF_TIME, split.WOULD_LEAK, split.SPARE] + [split.MORE_TRAINING] * (classic == names)
        used = sessions[~sessions["part"].isin(unused)].astype(dict.fromkeys(("machine_id", "player_id"), "str"))
        del sessions, cards
        tabled = checks_of(classic[0], counts) if classic else []
        make = partial(make_piece, used.set_index("session_id")["part"], counts[-1], tabled, layout)

        def pieces() -> Iterator[Piece]:
            done, ids = 0, used["session_id"]
            for piece in map_session_rows(
                workspace, labelled.sessions, make, session_ids=ids, first=counts[-1], cents=True, scheduler=scheduler
            ):
                yield piece
                done += sum(map(len, piece.records.values()))
                progress(0.1 * done / len(used), "Reading sessions' first transactions")

        data = Dataset(folder, used, len(personae), counts[-1], layout, pieces())
        comparison = Comparison(data, counts, params["seed"])
        comparison.train(names, params["epochs"], within(progress, 0.1, 0.95))
        progress(0.95, "Scoring the test sessions")
        details, scorers = comparison.report(draft.summary)
        (draft.folder / DETAILS).write_text(to_json(details), encoding="utf-8")
        for scorer in scorers:
            scorer.save(draft.folder)
        test = data.sessions[split.TEST]
        test[["session_id", "label", "transactions"]].to_parquet(draft.folder / TEST_SESSIONS, index=False)
        return workspace.commit(draft)


def _labelled_sessions(labelled: Labelled) -> tuple[pd.DataFrame, list[Class]]:
    """Sessions with a `label` from 0, and the personae that the labels stand for."""
    columns = ["machine_id", "player_id", "game_id", "start", "end", "transactions"]
    known = labelled.clusters[~labelled.clusters["cluster"].isin((FAR, UNKNOWN))]
    sessions = session_frame(labelled.sessions, columns, known["session_id"].to_numpy())
    sessions["cluster"] = by_id(known["session_id"], known["cluster"])(sessions["session_id"])
    present = set(sessions["cluster"].unique())
    personae = [persona for persona in labelled.personae if present.intersection(persona.clusters)]
    numbers = {cluster: number for number, persona in enumerate(personae) for cluster in persona.clusters}
    sessions["label"] = sessions["cluster"].map(numbers).astype(np.int64)
    return sessions, [Class(name=p.name, colour=p.colour, clusters=list(p.clusters)) for p in personae]


def _parts(sessions: pd.DataFrame, cards: pd.DataFrame, params: Params, most_classic: int) -> np.ndarray:
    parts = split.split(sessions, cards, params["seed"], params["latest_weeks"])
    training = np.random.default_rng(params["seed"]).permutation(np.flatnonzero(parts == split.TRAINING))
    parts[training[most_classic:]] = split.MORE_TRAINING
    parts[training[MOST_TRAINING:]] = split.SPARE
    return parts


def _recipe(params: Params) -> str:
    options = [f"--model {name}" for name in params["models"]] + [f"--transactions {n}" for n in params["transactions"]]
    given = {name: value for name, value in params.items() if value is not None and not isinstance(value, list)}
    return " ".join(
        [
            "egm train",
            *options,
            *(f"--{name.replace('_', '-')} {shell_word(str(value))}" for name, value in given.items()),
        ]
    )
