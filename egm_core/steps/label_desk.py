"""One labeller's run of sessions. The next ones are chosen and read while they look at the present one."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from threading import RLock

import pandas as pd

from egm_core.errors import ConflictError
from egm_core.labelling.book import UNSURE, Deed, LabelBook, Spellings, Vote, checked_label, checked_labeller
from egm_core.labelling.queue import Pick
from egm_core.personae.persona import name_key
from egm_core.results.labels import load_book, session_sizes
from egm_core.steps.label_queue import pool_of
from egm_core.steps.labels import record, reveal_labels, seen_by, undo_label
from egm_core.steps.sessions import session_rows
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

AHEAD = 6  # when no more than so many are planned, as many again are chosen
DOUBLE_CLICK = 0.8  # seconds. The same button again so soon is a double click, even if the next session is up


class Desk:
    def __init__(self, workspace: Workspace, labeller: str) -> None:
        self.workspace, self.labeller = workspace, checked_labeller(labeller)
        self.sessions, self.pool = workspace.get(kinds.SESSIONS), pool_of(workspace)
        self._plan: list[Pick] = []
        self._done: set[int] = set()
        self._rows: dict[int, Future[pd.DataFrame]] = {}
        self._clicked: tuple[str | None, float] = None, -DOUBLE_CLICK
        self._lock, self._worker = RLock(), ThreadPoolExecutor(1)  # a page's runs overlap
        self._planning: Future[list[Pick]] | None = None

    def current(self) -> tuple[LabelBook, Pick | None]:
        """The labels so far, and the session to show, which stays until it is labelled. None once all are."""
        with self._lock:
            book = load_book(self.workspace)
            if self._planning and (self._planning.done() or not self._plan):
                planning, self._planning = self._planning, None
                known = self._done.union(pick.session_id for pick in self._plan)
                self._plan += [pick for pick in planning.result() if pick.session_id not in known]
            if not self._plan:
                self._plan = self._choose(book, [])
            return book, next(iter(self._plan), None)

    def rows(self, session_id: int) -> pd.DataFrame:
        """Its transactions, in cents."""
        read = self._rows.pop(session_id, None)
        if read is None or read.cancel():
            read = Future()
            read.set_result(self._read(session_id))
        self._rows[session_id] = read
        return read.result()

    def look_ahead(self, book: LabelBook) -> None:
        with self._lock:
            planned = [pick.session_id for pick in self._plan]
            self._rows = {one: self._rows.get(one) or self._worker.submit(self._read, one) for one in planned[:3]}
            if 0 < len(planned) <= AHEAD and self._planning is None:
                self._planning = self._worker.submit(self._choose, book, planned)

    def reveal(self, pick: Pick) -> None:
        """Record that it is shown with its cluster and others' labels, so that no later label of it counts as blind."""
        if pick.session_id not in seen_by(self.workspace, self.labeller):
            reveal_labels(self.workspace, self.labeller, [pick.session_id])

    def label(self, pick: Pick, label: str, description: str = "") -> None:
        """Label the session that was on screen. Another label for the same one corrects the first."""
        session, label = pick.session_id, checked_label(label)
        with self._lock:
            book = load_book(self.workspace)
            last, known = self.last(book), book.codebook.get(Spellings(book.codebook)[label], "")
            describes = label != UNSURE and description not in ("", known)
            if describes and known:
                raise ConflictError(
                    f"Not saved: “{label}” is described already.", "Choose another name, or change it in the codebook."
                )
            again = (
                session in self._done and last is not None and (last[1].session_id, last[1].label) == (session, label)
            )
            if (again or self._twice(label)) and not describes:
                return
            size = int(session_sizes(self.sessions)["transactions"][session])
            blind = session not in seen_by(self.workspace, self.labeller)
            deed = Deed(votes=[Vote(session, self.labeller, label, size, blind)])
            if drawn := sorted(set(pick.drawn) - book.drawn):
                deed["drawn"] = drawn
            if describes:
                deed["described"] = {label: description}
            record(self.workspace, deed, book)
            self._done.add(session)
            self._plan = [one for one in self._plan if one.session_id != session]

    def last(self, book: LabelBook) -> tuple[int, Vote] | None:
        """The labeller's last label that stands and was given at a desk, with its entry."""
        for entry, deed in reversed(book.in_force.items()):
            for vote in map(Vote._make, deed.get("votes", ())[:1]):
                if vote.blind is not None and name_key(vote.labeller) == name_key(self.labeller):
                    return entry, vote
        return None

    def undo(self, entry: int) -> None:
        """Take back a label, and show its session again."""
        with self._lock:
            deed = load_book(self.workspace).in_force.get(entry)
            if deed is None or self._twice(None):
                return
            undo_label(self.workspace, entry)
            self._done.discard(session := deed["votes"][0][0])
            if session in self.pool.features.index:
                others = [one for one in self._plan if one.session_id != session]
                self._plan = [Pick(session, "undone", tuple(deed.get("drawn", ()))), *others]

    def _twice(self, button: str | None) -> bool:
        (before, then), self._clicked = self._clicked, (button, time.monotonic())
        return before == button and self._clicked[1] - then < DOUBLE_CLICK

    def _choose(self, book: LabelBook, planned: list[int]) -> list[Pick]:
        return self.pool.picks(book.table(session_sizes(self.sessions)), self.labeller, AHEAD, planned)

    def _read(self, session_id: int) -> pd.DataFrame:
        return session_rows(self.workspace, self.sessions, [session_id], cents=True)
