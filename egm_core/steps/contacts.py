"""Record, import and erase contacts with players.

They are personal data, so they are in no journal. One result holds them all, and each change deletes those before it.
"""

from collections.abc import Mapping
from datetime import date as Date
from pathlib import Path
from typing import TypedDict

import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.origins import origins_of
from egm_core.outreach import clock
from egm_core.outreach.contacts import checked, read_contacts
from egm_core.results.ledger import name_table
from egm_core.results.risk import current_links, read_frame, write
from egm_core.risk.play import owners
from egm_core.steps.alerts import day_number
from egm_core.steps.risk_inputs import reading
from egm_core.store import kinds, upkeep
from egm_core.store.workspace import Workspace
from egm_core.tables.keyed import listed, respelled

LOCK = "contacts"
NOT_ERASED = "Their play in the logs stays, and so does whatever is in earlier backups and downloads."


class Imported(TypedDict):
    rows: int
    added: int
    contacts: int  # in all
    unmatched: list[str]  # players whom the workspace does not know
    notes: list[str]


def load_contacts(workspace: Workspace) -> pd.DataFrame:
    """Every contact, the latest first: `player_id`, `date`, `kind`, `by`, `note` and, of a self-exclusion, `until`."""
    stored = workspace.latest(kinds.CONTACTS)
    return checked(pd.DataFrame()) if stored is None else read_frame(stored, "contacts")


def contacts_by_player(workspace: Workspace) -> pd.DataFrame:
    """The same, with linked cards given to their players."""
    contacts = load_contacts(workspace)
    return contacts.assign(player_id=owners(contacts["player_id"], current_links(workspace)))


def import_contacts(
    workspace: Workspace, file: str | Path, *, mapping: Mapping[str, str] | None = None, date_order: str | None = None,
    answers: Mapping[str, str] | None = None,
) -> Imported:  # fmt: skip
    """Add a table of `player_id`, `date`, and any of `kind`, `by`, `note` and `until`. A known contact is not added."""
    known = _known(workspace)
    with reading(workspace, file, mapping, date_order, answers) as table:
        new, notes = read_contacts(table, known), table.notes
    if unmatched := list(pd.Index(new["player_id"].unique()).difference(known, sort=False)):
        notes.append(f"Not in the logs, and kept: {wording.count(len(unmatched), 'player')}, {listed(unmatched)}.")
    added, contacts = _add(workspace, new)
    return Imported(rows=len(new), added=added, contacts=contacts, unmatched=unmatched, notes=notes)


def describe(done: Imported) -> str:
    known = f" {done['rows'] - done['added']:,} were there already." * (done["added"] < done["rows"])
    return f"Added {wording.count(done['added'], 'contact')}.{known}"


def record_contact(
    workspace: Workspace, player: str, date: Date | str, *, kind: str | None = None, by: str | None = None,
    note: str | None = None, until: Date | str | None = None,
) -> None:  # fmt: skip
    """Record one contact. `by` is the workspace's user unless it is given; `until` is a self-exclusion's last day."""
    known, player = _known(workspace), player.strip()
    if not player:
        raise UserError("Say which player it was.")
    if (player := respelled(pd.Index([player]), known).get(player, player)) not in known:
        raise UserError(f"The logs have no player “{player}”.", "Check the card's number.")
    days = {name: day and clock.dated(day_number(day)) for name, day in (("date", date), ("until", until))}
    _add(
        workspace,
        checked(pd.DataFrame([{"player_id": player, "kind": kind, "by": by or workspace.user, "note": note, **days}])),
    )


def erase_contacts(workspace: Workspace, player: str, date: Date | str | None = None) -> int:
    """Erase every contact with this player under any of their cards, or only those of one `date`. Returns how many."""
    with workspace.exclusive(LOCK):
        contacts, links, player = load_contacts(workspace), current_links(workspace), player.strip()
        cards = pd.Index(contacts["player_id"].unique()).union(_known(workspace))
        player = respelled(pd.Index([player]), cards).get(player, player)
        theirs = owners(contacts["player_id"], links) == owners(pd.Series([player], dtype="str"), links).item()
        if date is not None:
            theirs &= contacts["date"] == pd.Timestamp(clock.dated(day_number(date)))
        if theirs.any():
            _commit(workspace, contacts[~theirs])
        _delete_earlier(workspace)  # also where a crash has left one
    return int(theirs.sum())


def _known(workspace: Workspace) -> pd.Index:
    """The cards of the logs, the ratings and the links."""
    ledger, rated, links = (
        workspace.latest(kinds.LEDGER),
        workspace.latest(kinds.RISK_RATINGS),
        current_links(workspace),
    )
    cards = [pd.Series([], dtype="str"), *([] if links is None else [links["card"], links["player"]])]
    if ledger is not None and ledger.summary["transactions"]:
        cards.append(name_table(ledger).to_pandas().query("field == 'player_id'")["name"])
    if rated is not None:
        cards.append(read_frame(rated, "ratings", columns=["player_id"])["player_id"])
    return pd.Index(pd.concat(cards).astype("str").unique())


def _add(workspace: Workspace, new: pd.DataFrame) -> tuple[int, int]:
    with workspace.exclusive(LOCK):
        before = load_contacts(workspace)
        whole = checked(pd.concat([before, new])).drop_duplicates()
        if len(whole) > len(before):
            _commit(workspace, whole)
            _delete_earlier(workspace)
    return len(whole) - len(before), len(whole)


def _commit(workspace: Workspace, contacts: pd.DataFrame) -> None:
    players = contacts["player_id"].unique()
    with workspace.draft(kinds.CONTACTS, [], {}, origins_of(players)) as draft:
        write(draft, contacts=contacts.sort_values("date", ascending=False, kind="stable", ignore_index=True))
        draft.summary = {"contacts": len(contacts), "players": len(players)}
        workspace.commit(draft)


def _delete_earlier(workspace: Workspace) -> None:
    upkeep.delete(workspace, lambda results: [one for one in results if one.kind == kinds.CONTACTS][:-1])
