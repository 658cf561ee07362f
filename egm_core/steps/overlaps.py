"""Find play that new files would count twice, and ask whether they replace it or add to it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import parallel, wording
from egm_core.errors import Question
from egm_core.ledger import REPLACES_FILE, lanes
from egm_core.ledger.lanes import Columns, Window
from egm_core.ledger.ledger import Ledger, within
from egm_core.results.ledger import Import, LedgerResult, imports_of, layers_of, names_of, open_ledger
from egm_core.sessions import repeats, stretches
from egm_core.sessions.building import SHARD_STRETCHES
from egm_core.sessions.features import SECOND
from egm_core.store.query import query
from egm_core.store.workspace import Workspace

FEWEST_PLAYS = 8  # fewer may well have the same totals by chance


@dataclass(frozen=True)
class Overlap:
    cause: str
    spans: Columns  # what the file would replace: see `ledger.within`


def settle(
    workspace: Workspace, before: LedgerResult | None, draft: LedgerResult, new: Sequence[Import], interleaved: Columns,
    answer: str | None,
) -> bool:  # fmt: skip
    """Ask about new imports that overlap earlier ones. Returns whether any is now set to replace some."""
    imports = imports_of(draft)
    # A file of nothing but copies changes nothing, whatever it resembles.
    places = [
        p
        for p in range(len(imports) - len(new), len(imports))
        if p and draft.summary["duplicates"][p] < imports[p].summary["rows"]
    ]
    if answer == "add" or not places:
        return False
    finder = _Finder(workspace, draft, interleaved, _repeats(workspace, before, open_ledger(draft)))
    found = {place: overlap for place in places if (overlap := finder.overlap(place))}
    if found and answer != "replace":
        place, others = next(iter(found)), len(found) - 1
        rows = sum(finder.rows_in(place, overlap.spans) for place, overlap in found.items())
        raise Question(
            found[place].cause
            + (f" So {'does' if others == 1 else 'do'} {wording.count(others, 'more file')}." if others else ""),
            "overlap",
            {
                "replace": f"It is the same play: drop the {wording.count(rows, 'earlier transaction')} of that span",
                "add": "It is other play: count both",
            },
        )
    for place, overlap in found.items():
        with lanes.Writer(imports[place].folder / REPLACES_FILE) as writer:
            writer.write(overlap.spans)
    return bool(found)


def _repeats(workspace: Workspace, before: LedgerResult | None, ledger: Ledger) -> pd.DataFrame:
    """`sessions.repeats` between each new source and all that came before it."""
    with workspace.scratch() as folder:
        with lanes.Writer(folder / "marks.parquet") as writer:
            if before is not None:
                for shard in lanes.shards(before.summary["stretches"], 4 * SHARD_STRETCHES):
                    writer.write(repeats.marks(layers_of(before, "stretches").columns(shard, repeats.NEEDED), -1))
            pieces = (
                (place, alone, shard)
                for place in range(len(imports_of(before)), len(ledger.sources))
                for alone in [_only(ledger, place)]
                for shard in alone.shards()
            )
            for marks in parallel.each(lambda p: repeats.marks(stretches.cut(p[1].read(p[2]).rows), p[0]), pieces):
                writer.write(marks)
        return query(repeats.SQL, {"marks": str(folder / "marks.parquet")})


def _only(ledger: Ledger, place: int) -> Ledger:
    return Ledger([ledger.sources[place]], ledger.traits)


class _Finder:
    def __init__(self, workspace: Workspace, draft: LedgerResult, interleaved: Columns, repeated: pd.DataFrame) -> None:
        self.draft, self.zone, self.interleaved, self.repeated = draft, workspace.time_zone, interleaved, repeated
        self.imports, self.ledger = imports_of(draft), open_ledger(draft)

    def overlap(self, place: int) -> Overlap | None:
        """How the import at that place may repeat earlier ones, if it does."""
        pairs, twin = self.repeated[self.repeated["source"] == place], self._twin(place)
        cause = self._repeated(pairs) or self._interleaved(place)
        if twin is not None and not cause:
            cause = f"has the same rows or totals as {self.imports[twin].params['name']}, and is read differently"
        if not cause:
            return None
        own, first, last = self._extent(place)
        usual = pairs.loc[pairs["whole_file"], "shift"].head(1).sum()  # for lanes too short to show their own
        rest = pd.DataFrame({"earlier_lane": np.setdiff1d(own, pairs["lane"]), "shift": usual})
        moved = pd.concat([pairs[["earlier_lane", "shift"]], rest]).drop_duplicates().astype(np.int64)
        spans = [
            pd.DataFrame(
                {"lane": moved["earlier_lane"], "first": first - moved["shift"], "last": last - moved["shift"]}
            )
        ]
        if twin is not None:
            spans.append(pd.DataFrame(dict(zip(("lane", "first", "last"), self._extent(twin), strict=True))))
        table = pd.concat(spans).sort_values("lane", kind="stable")
        table["group"] = table.groupby("lane").cumcount()
        name = self.imports[place].params["name"]
        return Overlap(
            f"{name} {cause}, so the same play may count twice.", {str(c): table[c].to_numpy() for c in table}
        )

    def rows_in(self, place: int, spans: Columns) -> int:
        """The transactions of the imports before that place that lie in these spans."""
        earlier, window = (
            Ledger(self.ledger.sources[:place], self.ledger.traits),
            Window.earliest(spans["lane"], spans["first"]),
        )
        shards = (earlier.read(shard, window).rows for shard in earlier.shards(window.since.min()))
        return sum(int(within(spans, rows["lane"], rows["timestamp"]).sum()) for rows in shards)

    def _repeated(self, pairs: pd.DataFrame) -> str | None:
        if pairs.empty:
            return None
        lane, earlier_lane, shift, start = (
            int(pairs[name].iloc[0]) for name in ("lane", "earlier_lane", "shift", "start")
        )
        now, then = names_of(self.draft).of(np.array([lane, earlier_lane])).to_pylist()
        return (
            f"repeats play that is already imported: what it gives for {now} from {self._time(start)} matches "
            f"{'that of ' + then if then != now else 'the play'}{' from ' + self._time(start - shift) if shift else ''}"
        )

    def _interleaved(self, place: int) -> str | None:
        source, covering = self.interleaved["source"], self.interleaved["covering"]
        inside = np.flatnonzero((source == place) & (covering < place))
        contradicts = ((covering == place) & (source < place)).any()
        # A fuller export, which has every earlier row of its time, comes to the same whether it replaces or adds.
        if len(inside) == 0 or (self.draft.summary["duplicates"][place] and not contradicts):
            return None
        row = inside[self.interleaved["timestamp"][inside].argmin()]
        name = names_of(self.draft).of(self.interleaved["lane"][[row]])[0]
        return (
            f"brings other rows into a span that {self.imports[covering[row]].params['name']} already covers, such as "
            f"one for {name} at {self._time(self.interleaved['timestamp'][row])}"
        )

    def _twin(self, place: int) -> int | None:
        """An earlier import of the same bytes, or of the same totals, whose rows this one does not copy."""
        new = self.imports[place]
        for other, earlier in enumerate(self.imports[:place]):
            first, second = earlier.summary, new.summary
            telling = first["events"]["bet"] >= FEWEST_PLAYS or abs(first["first"] - second["first"]) < 60 * SECOND
            totals = telling and first["won"] and (first["events"], first["won"]) == (second["events"], second["won"])
            same = earlier.params["details"]["fingerprint"] == new.params["details"]["fingerprint"]
            left = min(first["rows"] - self.draft.summary["replaced"][other], second["rows"])
            if (same or totals) and self.draft.summary["duplicates"][place] < left:
                return other
        return None

    def _extent(self, place: int) -> tuple[np.ndarray, int, int]:
        """An import's lanes, its first time, and the end of the second, minute or hour of its last."""
        alone, found, unit = _only(self.ledger, place), [], 3600 * SECOND
        for shard in alone.shards():
            rows = alone.stored(shard, names=[])
            found.append(np.unique(rows["lane"]))
            unit = int(np.gcd.reduce(rows["timestamp"], initial=unit))
        summary = self.imports[place].summary
        unit = next(size for size in (3600 * SECOND, 60 * SECOND, SECOND, 1) if unit % size == 0)
        return np.concatenate(found), summary["first"], summary["last"] + unit - 1

    def _time(self, microseconds: int) -> str:
        return f"{pd.Timestamp(microseconds, unit='us', tz=self.zone):%Y-%m-%d %H:%M:%S}"
