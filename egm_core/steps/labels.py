"""Give, settle, describe, import and export labels, and undo any of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

import pandas as pd

from egm_core import wording
from egm_core.errors import ConflictError, UserError
from egm_core.labelling.agreement import Agreement, agreement
from egm_core.labelling.book import UNSURE, Deed, LabelBook, Spellings, Vote, checked_label, checked_labeller
from egm_core.labelling.importing import labels_in
from egm_core.labelling.summary import LEFT_OUT
from egm_core.personae.persona import checked_text, name_key
from egm_core.results.labels import TOPIC, label_table, load_book, session_sizes
from egm_core.results.sessions import read_sessions
from egm_core.spreadsheets import write_table
from egm_core.steps.destinations import destination
from egm_core.store import kinds
from egm_core.store.records import Entry
from egm_core.store.workspace import Workspace
from egm_core.tables.reading import read_table

MOST_LABELS = 40
SEEN = "labels seen"  # a topic of the journal


class Imported(TypedDict):
    labels: int  # in the file
    new: int
    replaced: int  # those that take the place of another label from the same labeller
    labellers: list[str]
    entry: int | None  # to undo it by. None if it brought nothing new
    notes: list[str]


def label_session(workspace: Workspace, session_id: int, label: str, labeller: str | None = None) -> Entry:
    """Give a session a label, or "unsure". It replaces what that labeller, by default the user, said before."""
    return record(workspace, {"votes": [vote_on(workspace, session_id, label, labeller)]})


def settle_label(workspace: Workspace, session_id: int, label: str | None, by: str | None = None) -> Entry:
    """Decide a session's label, whatever its labellers said. None leaves it to them again."""
    if label is not None:
        return record(workspace, {"settled": [vote_on(workspace, session_id, label, by)]})
    if session_id not in load_book(workspace).settled:
        raise UserError(f"Session {session_id} is not settled.")
    return record(workspace, {"reopened": int(session_id)})


def describe_label(
    workspace: Workspace, label: str, description: str | None = None, *, rename: str | None = None,
    seen: Mapping[str, str | None] | None = None,
) -> Entry:  # fmt: skip
    """Put a label in the codebook, or change it. Renaming it as another label makes one of the two.

    `seen` is the codebook as the caller saw it, or its entry for this label. If the label has gone since, or has
    a description that the caller did not see and would replace, `ConflictError` is raised and nothing is saved.
    """
    with workspace.exclusive("codebook"):
        codebook = load_book(workspace).codebook
        label, deed = Spellings(codebook)[checked_label(label)], Deed()
        if UNSURE in (label, rename and checked_label(rename)):
            raise UserError(f"“{UNSURE}” is kept for sessions that a labeller cannot place.", "Choose another name.")
        now = codebook.get(label, "")
        text = now if description is None else checked_text(description, "A description")
        if seen is not None:
            _check_unchanged(codebook, label, text, seen.get(Spellings(seen)[label]))
        deed["described"] = {label: text}
        if rename is not None:
            if label not in codebook:
                known = ", ".join(codebook) or "none yet"
                raise UserError(f"There is no label “{label}”.", f"The labels are: {known}.")
            other = Spellings(codebook)[checked_label(rename)]
            if other != label and codebook.get(other) and text not in ("", now, codebook[other]):
                raise UserError(
                    f"Not saved: “{other}” keeps its own description when the two become one.",
                    f"Rename “{label}” first, then describe “{other}”.",
                )
            deed["renamed"] = label, checked_label(rename)
        return record(workspace, deed)


def start_codebook(workspace: Workspace, descriptions: Mapping[str, str]) -> None:
    """Add these labels. One that is described already stays as it is."""
    with workspace.exclusive("codebook"):
        described = {name_key(label) for label, text in load_book(workspace).codebook.items() if text}
        if new := {label: text for label, text in descriptions.items() if name_key(label) not in described}:
            record(workspace, {"described": new})


def _check_unchanged(codebook: Mapping[str, str], label: str, text: str, seen: str | None) -> None:
    now = codebook.get(label)
    if now is None and seen is not None:
        raise ConflictError(f"Not saved: “{label}” was renamed or taken back meanwhile.")
    if now and seen is None and now != text:
        raise ConflictError(f"Not saved: “{label}” is described already.", "Change that label, or choose another name.")
    if now is not None and seen is not None and now not in (seen, text):
        raise ConflictError(f"Not saved: the description of “{label}” was changed meanwhile.")


def undo_label(workspace: Workspace, entry: int | None = None) -> Entry:
    """Take back that entry, or else the user's last label, import, settlement or change to the codebook."""
    deeds = {number: deed for number, deed in load_book(workspace).in_force.items() if set(deed) != {"drawn"}}
    own = [one.id for one in workspace.journal(TOPIC) if one.id in deeds and one.author == workspace.user]
    if (number := max(own, default=0) if entry is None else entry) not in deeds:
        raise UserError("There is nothing to undo." if entry is None else f"Entry {entry} is no label that stands.")
    return record(workspace, {"undoes": number})


def import_labels(
    workspace: Workspace, file: str | Path, *, labeller: str | None = None, random: bool = False,
    answers: Mapping[str, str] | None = None,
) -> Imported:  # fmt: skip
    """Add the labels of a table with the columns `session_id`, `label` and `labeller`: all of them, or none.

    `labeller` stands in where the table names none. `random` says that its sessions are a simple random sample of
    the kept sessions, and so may be used to measure accuracy.
    """
    sizes, name, book = session_sizes(workspace.get(kinds.SESSIONS)), Path(file).name, load_book(workspace)
    rows, notes = labels_in(read_table(file, answers=answers), name, labeller)
    ids, given = rows["session_id"], workspace.latest(kinds.SESSION_IDS)
    if len(strange := ids[~ids.isin(sizes.index) & ~ids.between(1, given.summary["last"] if given else 0)]):
        raise UserError(
            f"Line {strange.index[0]:,} of {name} names session {strange.iloc[0]}, which this workspace has never had "
            f"({wording.count(len(strange), 'such row')}).",
            "Session ids hold only in the workspace that gave them. Nothing was imported.",
        )
    labels = Spellings([UNSURE, *book.codebook])
    labellers = Spellings(vote.labeller for vote in book.votes.values())
    rows = rows.assign(
        label=[labels[label] for label in rows["label"]],
        labeller=[labellers[name] for name in rows["labeller"]],
        transactions=rows["transactions"].mask(rows["transactions"] == 0, ids.map(sizes["transactions"]).fillna(0)),
        blind=None,
    ).astype({"transactions": int})
    deed, replaced = Deed(votes=[], settled=[], file=name), 0
    for *cells, settles in rows[[*Vote._fields, "settled"]].itertuples(index=False):
        vote = Vote(*cells)
        old = book.settled.get(vote.session_id) if settles else book.votes.get(vote[:2])
        if old is None or old[2:4] != vote[2:4]:
            deed["settled" if settles else "votes"].append(vote)
            replaced += old is not None
    deed["drawn"] = sorted(set(ids[rows["drawn"] | random].tolist()) - book.drawn)
    changes = len(deed["votes"]) + len(deed["settled"])
    entry = record(workspace, deed).id if changes or deed["drawn"] else None
    table = label_table(workspace)
    table = table[table["session_id"].isin(ids)]
    for standing, some in table[table["standing"] != "current"].groupby("standing")["session_id"]:
        notes.append(
            f"Kept, but not learned from: {wording.count(some.nunique(), 'session')} {LEFT_OUT[str(standing)]}."
        )
    if fresh := [label for label in rows["label"].unique() if label not in (UNSURE, *book.codebook)]:
        notes.append(f"New in the codebook: {', '.join(fresh)}.")
    return Imported(
        labels=len(rows), new=changes - replaced, replaced=replaced, labellers=list(rows["labeller"].unique()),
        entry=entry, notes=notes,
    )  # fmt: skip


def describe_import(done: Imported) -> str:
    return (
        f"Read {wording.count(done['labels'], 'label')} from {wording.count(len(done['labellers']), 'labeller')}: "
        f"{done['new']:,} new, {done['replaced']:,} in place of earlier ones, "
        f"{done['labels'] - done['new'] - done['replaced']:,} known already."
    )


def labels_table(workspace: Workspace) -> pd.DataFrame:
    """Every label and settlement, with its session's machine and start. `import_labels` reads it back."""
    table = label_table(workspace).drop(columns="blind")
    places = read_sessions(workspace.get(kinds.SESSIONS), ["machine_id", "start"], weak=True).to_pandas()
    return table.merge(places.assign(start=places["start"].dt.tz_convert(workspace.time_zone)), how="left")


def export_labels(workspace: Workspace, out: str | Path) -> int:
    """Write `labels_table` as CSV, Parquet or xlsx. Returns the number of rows."""
    with destination(workspace, out) as file:
        return write_table(labels_table(workspace), file)


def label_agreement(workspace: Workspace) -> Agreement:
    """Krippendorff's alpha between the labellers, and the sessions on which they differ."""
    return agreement(label_table(workspace))


def unseen_disagreements(workspace: Workspace, found: Agreement, labeller: str) -> list[int]:
    """The sessions on which others differ, and which this labeller could still label blind."""
    votes, key = load_book(workspace).votes.values(), name_key(labeller)
    known = seen_by(workspace, labeller) | {vote.session_id for vote in votes if name_key(vote.labeller) == key}
    return [session for session in found.disagreements["session_id"].tolist() if session not in known]


def reveal_labels(workspace: Workspace, labeller: str, sessions: list[int]) -> None:
    """Record that the labeller is shown others' labels of these sessions. Their own will not count as blind."""
    workspace.record(SEEN, "reveal", {"labeller": name_key(labeller), "sessions": sessions})


def seen_by(workspace: Workspace, labeller: str) -> set[int]:
    entries = (entry.payload for entry in workspace.journal(SEEN))
    return {session for one in entries if one["labeller"] == name_key(labeller) for session in one["sessions"]}


def vote_on(workspace: Workspace, session_id: int, label: str, labeller: str | None) -> Vote:
    sizes = session_sizes(workspace.get(kinds.SESSIONS))["transactions"]
    if session_id not in sizes.index:
        raise UserError(f"There is no session {session_id} among the latest sessions.")
    name = checked_labeller(workspace.user if labeller is None else labeller)
    return Vote(int(session_id), name, checked_label(label), int(sizes[session_id]), None)


def record(workspace: Workspace, deed: Deed, book: LabelBook | None = None) -> Entry:
    if named := [*deed.get("described", ()), *(vote.label for vote in deed.get("votes", []) + deed.get("settled", []))]:
        _check_room(book or load_book(workspace), named)
    return workspace.record(TOPIC, next(iter(deed)), dict(deed))


def _check_room(book: LabelBook, named: list[str]) -> None:
    spelled = Spellings([UNSURE, *book.codebook])
    if (count := len({*book.codebook, *(spelled[label] for label in named)} - {UNSURE})) > MOST_LABELS:
        raise UserError(
            f"That would make {count:,} different labels, and a codebook holds {MOST_LABELS} at most.",
            "Give like sessions the same label, or merge some labels by renaming them.",
        )
