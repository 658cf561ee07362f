"""Write down all that a published version rests on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.ledger import REPLACES_FILE, lanes
from egm_core.logs.mapping import header_key
from egm_core.logs.sas.reader import HEADER
from egm_core.logs.schema import TRANSACTIONS
from egm_core.progress import Progress, silent
from egm_core.results.labels import LABELS_FILE, Lesson, lesson_of
from egm_core.results.ledger import Import, imports_of
from egm_core.results.official import Version
from egm_core.results.persona_draft import Run, load_draft
from egm_core.results.personae import published_personae
from egm_core.results.sessions import Sessions, read_sessions, session_layers
from egm_core.results.stability import summary_with_stability
from egm_core.steps.clustering import load_labels
from egm_core.steps.destinations import destination
from egm_core.steps.ingest import saved_mappings
from egm_core.store import kinds
from egm_core.store.records import to_json
from egm_core.store.workspace import Workspace
from egm_core.studies import record
from egm_core.studies.paragraph import methods_text
from egm_core.studies.record import Study


def export_study(
    workspace: Workspace, out: str | Path, *, version: int | None = None, progress: Progress = silent
) -> Study:
    """Write the study file of that published version, or of the latest, as JSON."""
    if Path(out).suffix.lower() != ".json":
        raise UserError(f"A study file is JSON, so end the name {Path(out).name} in .json.")
    study = study_of(workspace, version, progress)
    with destination(workspace, out) as file:
        file.write_text(to_json(study, indent=1), encoding="utf-8")
    return study


def methods_paragraph(file: str | Path) -> str:
    """What a study file records, as a paragraph for a paper, with its references."""
    return methods_text(record.read_study(file))


def study_of(workspace: Workspace, version: int | None = None, progress: Progress = silent) -> Study:
    versions = {one.summary["version"]: one for one in workspace.results(kinds.PERSONAE)}
    if version is not None and version not in versions:
        raise UserError(f"There is no version {version}.", f"Published: {', '.join(map(str, versions)) or 'none'}.")
    published = workspace.get(kinds.PERSONAE) if version is None else versions[version]

    def checksums(imports: Sequence[Import]) -> Iterator[str]:
        progress(0, "Summing up the logs")
        for done, checksum in enumerate(parallel.each(rows_checksum, imports), 1):
            progress(done / len(imports), "Summing up the logs")
            yield checksum

    return _study(workspace, published, checksums)


def methods_of(workspace: Workspace, published: Version) -> str:
    """The methods paragraph of its study file. Unlike that file, it reads no transaction."""
    return methods_text(_study(workspace, published, lambda imports: [""] * len(imports)))


def _study(workspace: Workspace, published: Version, checksums: Callable[[Sequence[Import]], Iterable[str]]) -> Study:
    draft = load_draft(workspace, published.params["run"], until=published.params["revision"])
    splits = [workspace.get(kinds.CLUSTERING, c.clusterings[1]) for _, c in draft.history if c.clusterings]
    runs, standing = sorted({*draft.run.chain(), *splits}, key=lambda run: run.id), draft.clustering.chain()
    imports = imports_of(draft.sessions.source(kinds.LEDGER))
    inputs = [_input(workspace, *pair) for pair in zip(imports, checksums(imports), strict=True)]
    clusters, lesson = clusters_of(draft.clustering), lesson_of(draft.run)
    return Study(
        study_format=record.FORMAT,
        version=published.summary["version"],
        published=published.created.isoformat(timespec="seconds"),
        simulated=published.simulated,
        software=published.summary.get("software", {}),
        time_zone=workspace.time_zone,
        inputs=inputs,
        sessions=sessions_record(draft.sessions),
        runs=[_run(workspace, run, run in standing) for run in runs],
        run=draft.run.id,
        edits=[
            record.Edit(
                entry=entry.id, action=entry.action, author=entry.author, change=cast(record.Change, entry.payload)
            )
            for entry, _ in draft.history
        ],
        personae=[
            cast(record.Published, persona.to_json() | {"sessions": int(np.isin(clusters, persona.clusters).sum())})
            for persona in published_personae(published)
        ],
        lesson=_lesson(lesson) if lesson else None,
        clusters=record.packed(clusters),
    )


def clusters_of(run: Run) -> np.ndarray:
    """For every kept session, also those that the run does not cover."""
    ids, labels = read_sessions(run.source(kinds.SESSIONS), [])["session_id"], load_labels(run)
    return labels.set_index("session_id")["cluster"].reindex(ids.to_numpy(), fill_value=record.NO_CLUSTER).to_numpy()


def sessions_record(sessions: Sessions) -> record.Sessions:
    table = session_layers(sessions).table(names=["transactions", "weak_reason"])
    lane, start = lanes.keys(table)
    sizes, kept = table["transactions"].cast(pa.int64()).to_numpy(), table["weak_reason"].is_null().to_numpy()
    return record.Sessions(
        settings=dict(sessions.params),
        transactions=sessions.source(kinds.LEDGER).summary["transactions"],
        sessions=len(table),
        kept=int(kept.sum()),
        checksum=record.checksum([pd.DataFrame({"lane": lane, "start": start, "size": sizes, "kept": kept})]),
    )


@lru_cache(maxsize=4_096)
def rows_checksum(imported: Import) -> str:
    from egm_core.ledger.parts import blank  # loads Numba

    def rows(table: pa.Table) -> pd.DataFrame:
        columns = lanes.as_columns(table)
        return pd.DataFrame({name: columns.get(name, blank(name)) for name in TRANSACTIONS.names}).astype(np.int64)

    return record.checksum(rows(lanes.read(imported.files[part["file"]])) for part in imported.summary["parts"])


def _input(workspace: Workspace, imported: Import, checksum: str) -> record.Input:
    details, of_events = imported.params["details"], saved_mappings(workspace).get(header_key(HEADER))
    return record.Input(
        name=imported.params["name"],
        sha256=imported.summary.get("sha256"),
        fingerprint=details.get("fingerprint", ""),
        rows=imported.summary["rows"],
        checksum=checksum,
        mapping=details.get("mapping", of_events.to_json() if of_events else {}),
        time_zone=details.get("time_zone", workspace.time_zone),
        replaces=REPLACES_FILE in imported.files,
    )


def _run(workspace: Workspace, run: Run, standing: bool) -> record.Run:
    summary = summary_with_stability(workspace, run)
    return record.Run(
        id=run.id, standing=standing, params=run.params, chosen=summary["chosen"], sessions=summary["sessions"],
        fitted=summary["fitted"], clusters=summary["clusters"], silhouette=summary["silhouette"],
        resamples=summary["resamples"],
        least_stable=min((g["stability"] for g in summary["groups"] if g["stability"] is not None), default=None),
    )  # fmt: skip


def _lesson(lesson: Lesson) -> record.Lesson:
    table = pd.read_parquet(lesson.files[LABELS_FILE])
    ids = read_sessions(lesson.source(kinds.SESSIONS), [], weak=True)["session_id"].to_numpy()
    places = pd.Index(ids).get_indexer(pd.Index(table["session_id"]))
    table["session"] = np.where(places < 0, -table["session_id"], places)
    labels = cast(list[record.Label], table[list(record.Label.__annotations__)].to_dict("records"))
    return record.Lesson(codebook=lesson.params["descriptions"], summary=lesson.summary, labels=labels)
