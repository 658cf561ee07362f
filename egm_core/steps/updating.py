"""One change to the ledger, the sessions and the official figures, committed together or not at all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from typing import cast

from egm_core import parallel
from egm_core.ledger.layer import Change, LayerWriter
from egm_core.ledger.layers import Layers
from egm_core.progress import Progress, silent, within
from egm_core.results.changes import touched
from egm_core.results.days import daily_counts
from egm_core.results.ledger import LedgerResult, names_of, stretches_of
from egm_core.results.official import Version, settings_of
from egm_core.results.personae import LABELS_FILE, why_unassignable
from egm_core.results.sessions import Sessions, same_sessions, session_layers
from egm_core.sessions import daily
from egm_core.sessions.features import FEATURES
from egm_core.sessions.summary import SessionParams
from egm_core.steps.assigning import write_assignment
from egm_core.store import kinds, upkeep
from egm_core.store.records import AnyResult, Kind, Params, Result, Summary
from egm_core.store.workspace import Workspace


@contextmanager
def updating(workspace: Workspace, scheduler: str | None = None) -> Iterator["Update"]:
    """Begin an update, once any other has ended."""
    with workspace.exclusive("log"), ExitStack() as stack:
        yield Update(workspace, stack, scheduler)


class Update:
    def __init__(self, workspace: Workspace, stack: ExitStack, scheduler: str | None) -> None:
        self.workspace, self.scheduler, self._stack = workspace, scheduler, stack
        self.drafts: list[AnyResult] = []

    def draft(
        self, kind: Kind[Params, Summary], inputs: Iterable[AnyResult], params: Params
    ) -> Result[Params, Summary]:
        """A draft that lasts as long as the update. It is committed if it is added to `drafts`."""
        return self._stack.enter_context(self.workspace.draft(kind, inputs, params))

    def results(self, kind: Kind[Params, Summary]) -> list[Result[Params, Summary]]:
        """The results of a kind as they will be after the commit."""
        return [*self.workspace.results(kind), *(draft for draft in self.drafts if draft.kind == kind)]

    def commit(self) -> None:
        if self.drafts:
            self.workspace.commit_all(self.drafts)
        if any(draft.kind == kinds.ASSIGNMENT for draft in self.drafts):
            upkeep.delete(self.workspace, _superseded)

    def follow(
        self, ledger: LedgerResult, saved: Mapping[str, object] | None = None, progress: Progress = silent
    ) -> None:
        """Bring the official sessions and their personae up to this ledger, and then the sessions last `saved`."""
        before, versions = self.results(kinds.SESSIONS), self.results(kinds.PERSONAE)
        if versions:
            official = self._sessions(
                ledger, settings_of(versions[-1].source(kinds.SESSIONS)), within(progress, 0, 0.4)
            )
            if why_unassignable(versions[-1], official) is None:
                self.assign(versions[-1], official, within(progress, 0.4, 0.8))
        if saved is not None or before:
            share = within(progress, 0.8 * bool(versions), 1)
            self._sessions(ledger, settings_of(before[-1]) if saved is None else saved, share, last=True)

    def assign(self, published: Version, sessions: Sessions, progress: Progress = silent) -> None:
        """Label the sessions and sum them up for partners, unless that is done."""
        done = [one for one in self.results(kinds.ASSIGNMENT) if published in one.parents]
        if done and same_sessions(done[-1].source(kinds.SESSIONS), sessions):
            return
        draft = self.draft(kinds.ASSIGNMENT, [published, sessions], {})
        write_assignment(draft, done[-1] if done else None, self.workspace.time_zone, progress)
        self.drafts.append(draft)

    def _sessions(
        self, ledger: LedgerResult, settings: Mapping[str, object], progress: Progress, last: bool = False
    ) -> Sessions:
        """The ledger's sessions under these settings, made if need be. With `last`, they become the set last saved."""
        from egm_core.sessions import building, numbering  # these load Numba
        from egm_core.sessions.rule import SessionRule

        rules, chain = SessionRule.for_log("cash" in ledger.summary["traits"], **settings), ledger.chain()
        params, traits, sets = (
            cast(SessionParams, asdict(rules)),
            ledger.summary["traits"],
            self.results(kinds.SESSIONS),
        )
        depth = {layer: depth for depth, layer in enumerate(chain)}
        alike = [
            one for one in reversed(sets)
            if (one.params, one.summary["traits"], one.summary["features"]) == (params, traits, list(FEATURES))
            and one.source(kinds.LEDGER) in depth
        ]  # fmt: skip
        earlier = max(alike, key=lambda one: depth[one.source(kinds.LEDGER)], default=None)
        base, counts, days, zone = None, Counter[str](), [], self.workspace.time_zone
        if earlier is not None:
            if earlier.source(kinds.LEDGER) == ledger and (not last or earlier == sets[-1]):
                return earlier
            changed = touched("stretches", earlier.source(kinds.LEDGER), ledger)
            base = building.Base(session_layers(earlier), changed)
            counts, days = building.counts_of(earlier.summary), [daily_counts(earlier, zone)]
        draft, given = (
            self.draft(kinds.SESSIONS, filter(None, [ledger, earlier]), params),
            self.results(kinds.SESSION_IDS),
        )
        new_ids, last_id = self.draft(kinds.SESSION_IDS, [], {}), given[-1].summary["last"] if given else 0
        source = stretches_of(ledger).for_features()
        shards = source.shards(rules, base.changed if base else None)
        known = Layers(numbering.IDS, [one.files for one in given])
        work = partial(building.build_shard, source, rules, names_of(ledger), base, known, zone)
        with (
            LayerWriter(draft.folder, "sessions", base is None, in_runs=True) as writer,
            LayerWriter(new_ids.folder, numbering.IDS, True, packs=True) as ids,
        ):
            numbers = numbering.Numbering(ids, last_id)
            for done, piece in enumerate(parallel.each_shard(work, shards, self.scheduler), 1):
                writer.write(Change(numbers.complete(piece.change.rows, piece.ids), piece.change.dropped))
                counts.update(piece.counts)
                days.append(piece.days)
                progress(done / len(shards), "Cutting sessions")
        session_layers(draft).store_run()
        draft.summary, new_ids.summary = building.summarise(counts, ledger.summary), {"last": numbers.last}
        if draft.summary["sessions"] > daily.FEW:
            daily.write(daily.summed(days), draft.folder / daily.DAYS_FILE)
        self.drafts += [new_ids] * (numbers.last > last_id) + [draft]
        return draft


def _superseded(results: list[AnyResult]) -> list[AnyResult]:
    """Assignments that nobody will read again: all but the last two, and the last of each version."""
    assignments = [result for result in results if result.kind == kinds.ASSIGNMENT]
    kept = {*assignments[-2:], *{one.source(kinds.PERSONAE): one for one in assignments}.values()}
    return [one for one in assignments if one not in kept and LABELS_FILE in one.files]
