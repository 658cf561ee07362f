"""Which files in the nightly folders are new. The journal remembers each one that has been dealt with."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import pandas as pd
import pyarrow.parquet as pq

from egm_core.errors import UserError
from egm_core.logs import matching
from egm_core.logs.files.cells import Cells, column_text
from egm_core.logs.files.forms import open_tables, text_head
from egm_core.logs.files.json_lines import is_json
from egm_core.logs.files.sources import SUFFIXES, Source, find_sources
from egm_core.logs.mapping import Mapping, header_key
from egm_core.results.ledger import Import, imports_of
from egm_core.steps.destinations import SEEN_FILES, outputs, stamp
from egm_core.steps.ingest import saved_mappings
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

QUIET_SECONDS = 2  # for which a file must not have changed
_TRACE = ("source_file", "source_line", "timestamp")  # the columns that lead from an exported row back to its import
_TIME = re.compile(r"\d:\d\d|^1\d{9}(\d{3})?$")  # a clock, or a Unix time


class Seen(TypedDict):
    stamp: list[int]  # size and time of change
    digest: str
    imports: list[int]
    mid_row: bool  # what was read of it may end inside a row


@dataclass(frozen=True)
class Arrival:
    source: Source
    seen: Seen
    completes: bool  # it has grown, and what was read before may have ended inside a row


def still_written(sources: Sequence[Source]) -> list[Source]:
    """The files that change while they are watched. Only one that has just been changed is waited for."""
    before = {source: stamp(source.path) for source in sources if source.path.exists()}
    newest = max((changed / 1e9 for _, changed in before.values()), default=0)
    time.sleep(min(max(newest + QUIET_SECONDS - time.time(), 0), QUIET_SECONDS))
    return [one for one in sources if not one.path.exists() or stamp(one.path) != before.get(one)]


def _holds(imported: Import, rows: pd.DataFrame) -> bool:
    """Whether the import has these times on these lines. A time may have lost its zone, as in a spreadsheet."""
    lines = pd.to_numeric(rows["source_line"], errors="coerce").fillna(-1).astype("int64")
    times = pd.to_datetime(rows["timestamp"], format="ISO8601", utc=True, errors="coerce")
    parts = [imported.files[part["file"]] for part in imported.summary["parts"]]
    wanted = [("line", "in", lines.tolist())]
    tables = [pq.read_table(part, columns=["line", "timestamp"], filters=wanted, partitioning=None) for part in parts]
    stored = {row["line"]: row["timestamp"] for table in tables for row in table.to_pylist()}
    apart = (times - pd.to_datetime(lines.map(stored), unit="us", utc=True)).dt.total_seconds().abs()
    return bool(((apart < 15 * 3600) & ((apart + 1) % 900 < 2)).all())  # zones differ by quarters of an hour


class Memory:
    """What has come before, under any name, by the nightly job or by hand."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.mappings = workspace, saved_mappings(workspace)
        entries = workspace.journal(SEEN_FILES)
        self.by_path: dict[str, Seen] = {path: seen for entry in entries for path, seen in entry.payload.items()}
        self.by_digest: dict[str, Seen] = {seen["digest"]: seen for one in entries for seen in one.payload.values()}
        self.counting = {one.id for one in imports_of(workspace.latest(kinds.LEDGER))}
        self.outputs = outputs(workspace)
        self.by_fingerprint = {one.params["details"]["fingerprint"]: one for one in workspace.results(kinds.IMPORT)}

    def unchanged(self, source: Source) -> bool:
        """Told from its size and time alone."""
        seen = self.by_path.get(str(source.path))
        return seen is not None and source.path.exists() and seen["stamp"] == stamp(source.path)

    def is_removed(self, seen: Seen) -> bool:
        return not self.counting.issuperset(seen["imports"])

    def meet(self, source: Source) -> tuple[Arrival, bool]:
        """A file that is new or has changed, and whether its content is known already."""
        earlier, now = self.by_path.get(str(source.path)), stamp(source.path)
        digest, grown = hashlib.sha256(), False
        with source.path.open("rb") as file:
            for end in (min(earlier["stamp"][0], now[0]) if earlier else 0, now[0]):
                while piece := file.read(min(end - file.tell(), 1 << 22)):
                    digest.update(piece)
                grown |= bool(earlier and end < now[0] and digest.hexdigest() == earlier["digest"])
            file.seek(max(now[0] - 1, 0))
            mid_row = file.read(1) not in b"\r\n"
        if grown and earlier and self.is_removed(earlier):
            raise UserError(
                f"{source.name} was removed from the imports, and has grown since.",
                "Move it out of the folder, or import it by hand to count all of it again.",
            )
        twin = self.by_digest.get(digest.hexdigest())
        imports = twin["imports"] if twin else [] if earlier else self._imported_by_hand(source)
        seen = Seen(stamp=now, digest=digest.hexdigest(), imports=imports, mid_row=mid_row)
        # A file that has gone back to an earlier content is a correction, like any other change.
        reverted = earlier is not None and twin is not None and earlier["digest"] != twin["digest"]
        known = bool(twin or imports) and (not reverted or self.is_removed(seen))
        return Arrival(source, seen, bool(grown and earlier and earlier["mid_row"])), known

    def remember(self, arrivals: Sequence[Arrival]) -> None:
        if arrivals:
            self.workspace.record(SEEN_FILES, "seen", {str(one.source.path): one.seen for one in arrivals})

    def is_no_log(self, source: Source) -> bool:
        """Whether it is plainly something else: our own output, empty, a note, or a table with no times or amounts."""
        if self.outputs.get(str(source.path)) == stamp(source.path):
            return True
        try:
            return not source.path.stat().st_size or not any(map(self._may_be_a_log, find_sources(source)))
        except UserError:
            return source.path.suffix.lower() not in set(SUFFIXES) - {".txt"}

    def _may_be_a_log(self, source: Source) -> bool:
        head = text_head(source)
        if head is not None and is_json(head):
            return True
        for table in open_tables(source, unnamed=True):
            sample, mapping = table.sample(), self.mappings.get(header_key(table.header), Mapping())
            named = {"timestamp", "amount"} & matching.suggest(sample, mapping).keys()
            if self._is_exported(source, sample, len(named) == 2):
                continue
            values = (value for column in sample.columns.values() for value in matching.values_of(column[:20]))
            if len(named) == 2 or (len(table.header) > 2 and (named or any(map(_TIME.search, values)))):
                return True
        return False

    def _is_exported(self, source: Source, sample: Cells, like_a_log: bool) -> bool:
        """Known by its content, as one that was moved here must be. Another workspace's transactions are a log."""
        if set(_TRACE) <= sample.columns.keys() and len(sample.lines):
            rows = pd.DataFrame({name: column_text(sample.columns[name][:20]).to_pylist() for name in _TRACE})
            name = rows["source_file"][0]
            if name in (source.name, source.path.name):
                return False
            cited = (one for one in self.workspace.results(kinds.IMPORT) if one.params["name"] == name)
            # A log that came with such columns may cite its own lines, and would seem to be its own export.
            plain = (one for one in cited if "source_file" not in one.params["details"].get("unread", []))
            return any(_holds(one, rows[rows["source_file"] == name]) for one in plain)
        return not like_a_log and "simulated" in sample.columns

    def _imported_by_hand(self, source: Source) -> list[int]:
        """A fingerprint covers only a file's start, so one that was changed after its import is read again."""
        changed = source.path.stat().st_mtime
        found = [self.by_fingerprint.get(part.fingerprint()) for part in find_sources(source)]
        if not all(found) and source.path.suffix.lower() == ".xlsx":
            sheets = (table.fingerprint for table in open_tables(source, True))
            found = [self.by_fingerprint[mark] for mark in sheets if mark in self.by_fingerprint]
        same = [one.id for one in found if one and (changed <= one.created.timestamp() or one.id not in self.counting)]
        return same if len(same) == len(found) else []
