"""Do a study again from its original files, in a workspace of its own, and say what differs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.logs.schema import LogReader
from egm_core.personae.editing import Change
from egm_core.progress import Progress, silent, within
from egm_core.results.labels import lesson_of
from egm_core.results.ledger import imports_of
from egm_core.results.persona_draft import Run, load_draft, topic
from egm_core.results.personae import published_personae
from egm_core.results.sessions import Sessions, read_sessions
from egm_core.sessions.settings import SETTINGS
from egm_core.steps.attach import attach
from egm_core.steps.clustering import cluster, split_cluster
from egm_core.steps.features import UNITS, add_feature
from egm_core.steps.housekeeping import set_time_zone
from egm_core.steps.imports import add_imports
from egm_core.steps.learning import teach
from egm_core.steps.personae_publishing import publish
from egm_core.steps.scaling import scaled_sessions
from egm_core.steps.sessions import sessionize
from egm_core.steps.study import clusters_of, rows_checksum, sessions_record
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.studies import record
from egm_core.studies.finding import open_inputs
from egm_core.studies.record import Study


class Replayed(TypedDict):
    same: bool
    verdict: str
    differences: list[str]  # in the order of the stages, so the first is the likely cause
    software: list[str]  # what is another version here, which need not matter


def replay_study(
    workspace: Workspace, file: str | Path, logs: str | Path | Sequence[str | Path], *, keep: str | Path | None = None,
    progress: Progress = silent,
) -> Replayed:  # fmt: skip
    """Repeat a study from the files or folders `logs`, and compare every stage. `workspace` stays as it is.

    The work is done in a temporary folder, or in the new folder `keep`, which then remains as a workspace.
    """
    study = record.read_study(file)
    clusters = record.unpacked(study)
    if keep is not None and Path(keep).exists() and (Path(keep).is_file() or any(Path(keep).iterdir())):
        raise UserError(f"{keep} already holds something.", "Name a new or empty folder.")
    progress(0, "Looking for the logs")
    readers = open_inputs(study["inputs"], [logs] if isinstance(logs, str | Path) else logs, workspace.path)
    with ExitStack() as stack:
        scratch = Workspace(keep or stack.enter_context(TemporaryDirectory(prefix="egm-replay-")), workspace.user)
        differences: list[str] = []
        try:
            differences.extend(_stages(scratch, study, readers, clusters, progress))
        except UserError as error:
            differences.append(f"The replay could not go on. {error.cause}")
    here, then = record.software(), study["software"]
    verdict = (
        f"Not the same as version {study['version']}."
        if differences
        else f"The same as version {study['version']}: the logs, the sessions, and the persona of every session."
    )
    software = [
        f"{name} was {then[name]} and is {here[name]}." for name in here if then.get(name, here[name]) != here[name]
    ]
    outcome = Replayed(same=not differences, verdict=verdict, differences=differences, software=software)
    progress(1, "Compared", outcome=outcome)
    return outcome


def _stages(
    scratch: Workspace, study: Study, readers: list[LogReader], clusters: np.ndarray, progress: Progress
) -> Iterator[str]:
    set_time_zone(scratch, study["time_zone"])
    yield from _logs(scratch, study, readers, within(progress, 0.02, 0.4))
    then = study["sessions"]
    settings = {one.name: then["settings"][one.name] for one in SETTINGS if one.name in then["settings"]}
    sessions = sessionize(scratch, progress=within(progress, 0.4, 0.5), **settings)
    if (now := sessions_record(sessions))["checksum"] != then["checksum"]:
        counts = [f"{one['sessions']:,} ({one['kept']:,} kept) of {one['transactions']:,} rows" for one in (now, then)]
        # Labels and clusters are recorded by a session's place, which now means another session.
        yield f"The sessions differ: here {counts[0]}, and in the study {counts[1]}. Nothing later can be compared."
        return
    runs: dict[int, Run] = {}
    for done, run in enumerate(study["runs"]):
        share = within(progress, 0.5 + 0.4 * done / len(study["runs"]), 0.5 + 0.4 * (done + 1) / len(study["runs"]))
        runs[run["id"]] = again = _run(scratch, study, run, runs, sessions, clusters, share)
        if again.summary["clusters"] != run["clusters"]:
            yield f"Run {run['id']} has {again.summary['clusters']} clusters here, and {run['clusters']} in the study."
            return
    if study["lesson"] and (lesson := lesson_of(runs[study["run"]])):
        scores = [(one["accuracy"] or {"value": None})["value"] for one in (lesson.summary, study["lesson"]["summary"])]
        if scores[0] != scores[1]:
            yield "Held-out accuracy is {} here, and {} in the study.".format(*map(wording.percent, scores))
    _edit(scratch, study, runs)
    published = publish(scratch, run=runs[study["run"]], progress=within(progress, 0.9, 1))
    found = clusters_of(load_draft(scratch, runs[study["run"]]).clustering)
    if moved := int((found != clusters).sum()):
        yield f"{moved:,} of {len(found):,} sessions ({wording.percent(moved / len(found))}) have another cluster."
    sizes = {p.name: int(np.isin(found, p.clusters).sum()) for p in published_personae(published)}
    recorded = {persona["name"]: persona["sessions"] for persona in study["personae"]}
    for name in {**recorded, **sizes}:
        if (pair := (sizes.get(name, 0), recorded.get(name, 0)))[0] != pair[1]:
            yield f"“{name}” has {wording.count(pair[0], 'session')} here, and {pair[1]:,} in the study."


def _logs(scratch: Workspace, study: Study, readers: list[LogReader], progress: Progress) -> Iterator[str]:
    """Files that only add up go in together, and one that replaced earlier rows goes in by itself."""
    inputs = study["inputs"]
    for alone, group in groupby(range(len(inputs)), lambda place: inputs[place]["replaces"] and place + 1):
        places, answers = list(group), {"overlap": "replace" if alone else "add", "simulated": "mix"}
        share = within(progress, places[0] / len(inputs), (places[-1] + 1) / len(inputs))
        add_imports(scratch, [readers[place] for place in places], answers=answers, progress=share)
    imports = imports_of(scratch.get(kinds.LEDGER))
    read = {(one.params["details"]["fingerprint"], rows_checksum(one)) for one in imports}
    hashes = {one.summary["sha256"] for one in imports}
    for one in inputs:
        same_rows = (one["fingerprint"], one["checksum"]) in read
        if one["sha256"] is not None and one["sha256"] not in hashes:
            rows = "though its accepted rows are the same" if same_rows else "and so do its rows"
            yield f"{one['name']} has been changed: its SHA-256 differs from the study's, {rows}."
        elif not same_rows:
            yield f"{one['name']} gives other rows than in the study: it has been changed, or is read differently."


def _run(
    scratch: Workspace, study: Study, run: record.Run, runs: dict[int, Run], sessions: Sessions, clusters: np.ndarray,
    progress: Progress,
) -> Run:  # fmt: skip
    params = run["params"]
    method = params["settings"].copy()
    method.update(algorithm=params["algorithm"], resamples=params["resamples"], seed=params["seed"])
    if "parent" in params:
        part, own_run = params.get("parts_of", params.get("split", 0)), "split" not in params
        parent = runs[params["parent"]]
        return split_cluster(scratch, cluster=part, clustering=parent, own_run=own_run, progress=progress, **method)
    for name, formula in params.get("formulas", {}).items():  # from its text, so that it is checked as a user's is
        unit = next((word for word, sign in UNITS.items() if sign == formula["unit"]), "number")
        add_feature(scratch, name, formula["text"], unit=unit)
    if (lesson := study["lesson"]) is not None:
        ids, table = read_sessions(sessions, [], weak=True)["session_id"].to_pandas(), pd.DataFrame(lesson["labels"])
        table["session_id"] = table["session"].map(ids).fillna(table["session"]).astype(int)
        needed = table["session_id"][table["session_id"].isin(ids)]
        scaled = scaled_sessions(
            scratch, sessions, params["features"], params["scaler"], params["winsorize"], needed=needed
        )
        return teach(
            scratch, scaled, table, lesson["codebook"], lesson["summary"]["unlabelled"], params["seed"], progress
        )
    if "where" in params:  # the condition may rest on attached tables or earlier personae, so its sessions are used
        with scratch.scratch() as folder:
            members = read_sessions(sessions, []).to_pandas()[clusters != record.NO_CLUSTER].assign(in_study=1)
            members.to_parquet(folder / "members.parquet", index=False)
            attach(scratch, "sessions", folder / "members.parquet")
    return cluster(
        scratch, sessions=sessions, where="in_study = 1" if "where" in params else None, features=params["features"],
        scaler=params["scaler"], winsorize=params["winsorize"], progress=progress, **method,
    )  # fmt: skip


def _edit(scratch: Workspace, study: Study, runs: dict[int, Run]) -> None:
    entries: dict[int | None, int] = {}
    for edit in study["edits"]:
        change = Change.from_json(edit["change"])
        split = change.clusterings and (runs[change.clusterings[0]].id, runs[change.clusterings[1]].id)
        payload = replace(change, clusterings=split, undoes=entries.get(change.undoes)).to_json()
        author = Workspace(scratch.path, edit["author"])
        entries[edit["entry"]] = author.record(topic(runs[study["run"]]), edit["action"], payload).id
