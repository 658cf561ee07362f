"""Train classifiers that name a session's persona from its first transactions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.early.models import CLASSIC, SETTINGS, check_counts, check_models
from egm_core.early.prefixes import Layout, known_games
from egm_core.early.split import MORE_TRAINING, OUT_OF_TIME, TEST, TRAINING, VALIDATION, WOULD_LEAK, split
from egm_core.parameters import resolve
from egm_core.progress import Progress, silent, within
from egm_core.steps.classifiers import DETAILS, TEST_SESSIONS
from egm_core.steps.personae import Labelled, session_personae
from egm_core.steps.sessions import carded_play, load_sessions, map_session_rows
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace

CLASSIC_SESSIONS, CLASSIC_SESSIONS_BESIDE_A_NETWORK = 30_000, 120_000
FEWEST = {TRAINING: 30, VALIDATION: 10, TEST: 1}


def train(
    workspace: Workspace,
    *,
    models: Sequence[str] | None = None,
    transactions: Sequence[int] | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Train and compare `models` (default: the four classic ones) at each count of `transactions`.

    The labels are the current personae. `settings` are those of `early.models.SETTINGS`. The summary's
    `results` hold a row for each model and count; a figure that the log cannot give is None beside its `reason`.
    """
    # These load Numba and scikit-learn, which a page that only starts this step can do without.
    from egm_core.early.comparison import Comparison, checks_of
    from egm_core.early.dataset import Dataset, make_piece
    from egm_core.early.evaluation import no_figures

    names, counts, chosen = check_models(models), check_counts(transactions), resolve(SETTINGS, settings)
    params = {"models": names, "transactions": counts} | chosen
    progress(0, "Holding out machines")
    labelled = session_personae(workspace)
    sessions, personae = _labelled_sessions(labelled)
    cards = carded_play(workspace, labelled.sessions)[["session_id", "player_id"]].dropna()
    sessions["part"] = _parts(sessions, cards, params)
    reason = _why_untrainable(sessions)

    with workspace.draft(kinds.CLASSIFIERS, labelled.inputs, params) as draft, workspace.scratch() as folder:
        draft.summary = {
            "personae": personae,
            "split": _describe_split(sessions),
            "simulated": labelled.sessions.summary["simulated"],
            "recipe": _recipe(params),
            "reason": reason,
        }
        if reason is not None:
            results = [{"model": name, "transactions": n} | no_figures(reason) for name in names for n in counts]
            draft.summary |= {"results": results, "baseline": [], "recommended": None, "stored": []}
            return workspace.commit(draft)

        games = known_games(sessions["game_id"][sessions["part"].isin((TRAINING, MORE_TRAINING))])
        layout = Layout(labelled.sessions.summary["traits"], labelled.sessions.params, games)
        classic = [name for name in names if name in CLASSIC]
        unused = (OUT_OF_TIME, WOULD_LEAK, *([MORE_TRAINING] if classic == names else []))
        used = sessions[~sessions["part"].isin(unused)]
        data = Dataset(folder, used, len(personae), counts[-1], layout)
        part_of = np.zeros(used["session_id"].max() + 1, np.int8)
        part_of[used["session_id"]] = used["part"]
        make = partial(make_piece, part_of, counts[-1], checks_of(classic[0], counts) if classic else [], layout)
        done = 0
        for piece in map_session_rows(
            workspace, labelled.sessions, make, session_ids=used["session_id"], first=counts[-1], scheduler=scheduler
        ):
            data.add(piece)
            done += sum(map(len, piece.records.values()))
            progress(0.1 * done / len(used), "Reading sessions' first transactions")

        comparison = Comparison(data, counts, chosen["seed"])
        comparison.train(names, chosen["epochs"], within(progress, 0.1, 0.95))
        progress(0.95, "Scoring the test sessions")
        summary, details, scorers = comparison.report(draft.summary["recipe"])
        draft.summary |= summary
        (draft.folder / DETAILS).write_text(to_json(details))
        for scorer in scorers:
            scorer.save(draft.folder)
        test = data.sessions[TEST]
        test[["session_id", "label", "transactions"]].to_parquet(draft.folder / TEST_SESSIONS, index=False)
        return workspace.commit(draft)


def _labelled_sessions(labelled: Labelled) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """Sessions with a `label` from 0, and the personae that the labels stand for."""
    columns = ["machine_id", "player_id", "game_id", "start", "end", "transactions"]
    sessions = load_sessions(labelled.sessions, columns).merge(labelled.labels[["session_id", "cluster"]].dropna())
    present = set(sessions["cluster"].unique())
    personae = [persona for persona in labelled.personae if present.intersection(persona.clusters)]
    numbers = {cluster: number for number, persona in enumerate(personae) for cluster in persona.clusters}
    sessions["label"] = sessions["cluster"].map(numbers).astype(np.int64)
    return sessions, [{"name": p.name, "colour": p.colour, "clusters": p.clusters} for p in personae]


def _parts(sessions: pd.DataFrame, cards: pd.DataFrame, params: dict[str, Any]) -> np.ndarray:
    parts = split(sessions, cards, params["seed"], params["latest_weeks"])
    usual = CLASSIC_SESSIONS if set(params["models"]) <= set(CLASSIC) else CLASSIC_SESSIONS_BESIDE_A_NETWORK
    training = np.random.default_rng(params["seed"]).permutation(np.flatnonzero(parts == TRAINING))
    parts[training[params["classic_sessions"] or usual :]] = MORE_TRAINING
    return parts


def _why_untrainable(sessions: pd.DataFrame) -> str | None:
    if sessions["label"].nunique() < 2:
        return "All sessions have the same persona, so there is nothing to tell apart."
    sizes = {part: int((sessions["part"] == part).sum()) for part in FEWEST}
    if any(sizes[part] < fewest for part, fewest in FEWEST.items()):
        return (
            f"With no machine or player on two sides, {wording.count(len(sessions), 'session')} give "
            f"{sizes[TRAINING]:,} to train on, {sizes[VALIDATION]:,} to tune on and {sizes[TEST]:,} to test on. "
            f"Training needs at least {FEWEST[TRAINING]}, {FEWEST[VALIDATION]} and {FEWEST[TEST]}: "
            "load a log with more machines or players."
        )
    if sessions["label"][sessions["part"] == TRAINING].nunique() < 2:
        return "All training sessions have the same persona, so there is nothing to learn."
    return None


def _describe_split(sessions: pd.DataFrame) -> dict[str, int]:
    sizes, test = sessions["part"].value_counts(), sessions[sessions["part"] == TEST]
    named = {"validation": VALIDATION, "test": TEST, "would_leak": WOULD_LEAK, "out_of_time": OUT_OF_TIME}
    return {
        "training": sizes.get(TRAINING, 0) + sizes.get(MORE_TRAINING, 0),
        **{name: sizes.get(part, 0) for name, part in named.items()},
        "test_machines": test["machine_id"].nunique(),
        "test_players": test["player_id"].nunique(),
    }


def _recipe(params: dict[str, Any]) -> str:
    options = [f"--model {name}" for name in params["models"]] + [f"--transactions {n}" for n in params["transactions"]]
    given = [p.name for p in SETTINGS if params[p.name] is not None]
    return " ".join(["egm train", *options, *(f"--{name.replace('_', '-')} {params[name]}" for name in given)])
