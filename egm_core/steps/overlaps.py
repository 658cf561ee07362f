"""Find play that new files would count twice, and ask whether they replace it or add to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core import parallel, wording
from egm_core.errors import Question
from egm_core.ledger import REPLACES_FILE, lanes
from egm_core.ledger.duplicates import SPAN
from egm_core.ledger.lanes import Columns, Window
from egm_core.ledger.ledger import Ledger
from egm_core.logs.schema import WIN
from egm_core.results.ledger import Import, LedgerResult, imports_of, layers_of, name_table, names_of, open_ledger
from egm_core.sessions import marks, repeats, stretches
from egm_core.sessions.features import SECOND
from egm_core.sessions.repeats import HOUR
from egm_core.steps.omissions import left_out
from egm_core.store.query import query
from egm_core.store.workspace import Workspace

FEWEST_PLAYS = 8  # fewer may well have the same totals by chance
FEW_FILES = 5  # up to so many are each held, row by row, against the earlier rows of their time
SAMPLED_ROWS = 100_000
TELLING_ROWS = 20  # fewer may all be on round times by chance
EXCERPT_ROWS, PROBED_ROWS = range(5, 1_000), 30  # a file too short to have rare stretches, and how much of it is tried

Shared = dict[str, str | int]  # the parameters that the queries of rows' marks share


@dataclass(frozen=True)
class Overlap:
    cause: str
    spans: pd.DataFrame  # what the file would replace: the columns of SPAN, and `rows`


def settle(
    workspace: Workspace, before: LedgerResult | None, draft: LedgerResult, new: Sequence[Import], interleaved: Columns,
    answer: str | None,
) -> bool:  # fmt: skip
    """Ask about new imports that overlap earlier ones. Returns whether any is now set to replace some."""
    imports, copies, replacing = imports_of(draft), draft.summary["duplicates"], answer == "replace"
    places = range(max(len(imports) - len(new), 1), len(imports)) if answer != "add" else ()
    lacking = {p: cause for p in places if copies[p] and (cause := _lacking(draft, p, workspace.time_zone))}
    # A file of nothing but copies changes nothing, whatever it resembles, unless it may be meant to take rows away.
    if not (wanted := [p for p in places if replacing or p in lacking or copies[p] < imports[p].summary["rows"]]):
        return False
    with workspace.scratch() as folder:
        finder = _Finder(draft, workspace.time_zone, folder / "marks.parquet", interleaved, replacing)
        far = finder.far_shifts(before)
        shifts = {
            place: [0] * (len(new) <= FEW_FILES) + far["shift"][far["source"] == place].tolist() for place in wanted
        }
        found = {p: overlap for p in wanted if (overlap := finder.overlap(p, shifts[p], lacking.get(p)))}
    if found and not replacing:
        others, rows = len(found) - 1, sum(int(overlap.spans["rows"].sum()) for overlap in found.values())
        more = f" So {'does' if others == 1 else 'do'} {wording.count(others, 'more file')}." if others else ""
        choices = {
            "replace": f"It is the same play: drop the {wording.count(rows, 'earlier transaction')} of that span",
            "add": "It is other play: count both",
        }
        if all(overlap.cause == lacking.get(place) for place, overlap in found.items()):
            choices = {
                "replace": f"They were voided: put this file in the place of {wording.count(rows, 'transaction')}",
                "add": "It is only an excerpt: keep them",
            }
        raise Question(next(iter(found.values())).cause + more, "overlap", choices)
    for place, overlap in found.items():
        with lanes.Writer(imports[place].folder / REPLACES_FILE) as writer:
            writer.write({name: overlap.spans[name].to_numpy(np.int64) for name in SPAN})
    return bool(found)


def _lacking(draft: LedgerResult, place: int, zone: str) -> str | None:
    """What the import at that place leaves out of the play that it copies, unless the same file has come before."""
    *earlier, new = imports_of(draft)[: place + 1]
    if any(one.summary.get("sha256") == new.summary["sha256"] for one in earlier):
        return None
    ledger = open_ledger(draft)
    if (rows := left_out(ledger.sources[: place + 1], ledger.traits)).empty:
        return None
    first = rows.iloc[0]
    return (
        f"{new.params['name']} repeats play of {first['name']} but leaves out "
        f"{wording.count(int(rows['rows'].sum()), 'transaction')} from among it, the first for "
        f"{names_of(draft).of(rows['lane'].to_numpy()[:1])[0]} at "
        f"{pd.Timestamp(first['timestamp'], unit='us', tz=zone):%Y-%m-%d %H:%M:%S}. Voided play would go on counting."
    )


class _Finder:
    def __init__(self, draft: LedgerResult, zone: str, marks: Path, interleaved: Columns, replacing: bool) -> None:
        self.draft, self.zone, self.marks, self.interleaved, self.replacing = draft, zone, marks, interleaved, replacing
        self.imports, self.ledger = imports_of(draft), open_ledger(draft)
        self.middle: dict[int, tuple[int, int]] = {}  # each new file's time, but for a few stray dates

    def far_shifts(self, before: LedgerResult | None) -> pd.DataFrame:
        with lanes.Writer(self.marks) as writer:
            signs = []
            for place in range(len(imports_of(before)), len(self.imports)):
                alone, times = self._only(place), []
                for cut in parallel.each(stretches.cut, (alone.read(shard).rows for shard in alone.shards())):
                    writer.write(own := repeats.stretch_marks(cut, place))
                    signs.append(own["sign"])
                    times += [cut["start"], cut["end"]]
                self.middle[place] = tuple(np.quantile(np.concatenate(times), [0.02, 0.98], method="nearest"))
            if before is not None:
                writer.write(marks.with_signs(layers_of(before, "stretches"), np.concatenate(signs)))
        return query(repeats.FAR_SHIFTS, {"marks": str(self.marks)})

    def overlap(self, place: int, around: Sequence[int], lacking: str | None) -> Overlap | None:
        """How the import at that place may repeat earlier ones, if it does. Shifts are looked for `around` these."""
        summary, twin, cause = self.imports[place].summary, self._twin(place), self._interleaved(place)
        moved = [summary["first"] - self.imports[twin].summary["first"]] if twin is not None else []
        proven = self._excerpt_shift(place) if 0 in around else None
        pairs = self._pairs(place, [*around, *moved, *[0] * bool(cause or lacking), *filter(None, [proven])], proven)
        if len(repeated := pairs[~pairs["in_place"]]):
            cause = self._repeated(*repeated[["lane", "earlier_lane", "shift", "start"]].iloc[0].tolist())
        elif twin is not None and not cause:
            cause = f"has the same rows or totals as {self.imports[twin].params['name']}, and is read differently"
        if cause:
            cause = f"{self.imports[place].params['name']} {cause}, so the same play may count twice."
        elif not (cause := lacking):
            return None
        # Lanes that are too short or too changed to show a shift of their own take that of the whole file.
        usual, alone = pairs.loc[pairs["whole_file"], "shift"].head(1).sum(), self._only(place)
        own = np.concatenate([np.unique(alone.stored(shard, names=[])["lane"]) for shard in alone.shards()])
        rest = np.setdiff1d(own, pairs["lane"])
        pairs = pd.concat(
            [
                pairs[["lane", "earlier_lane", "shift"]],
                pd.DataFrame({"lane": rest, "earlier_lane": rest, "shift": usual}),
            ]
        )
        # Pages or rolling exports are of one size too, but share neither end.
        alike = [
            p for p, one in enumerate(self.imports[:place]) if p == twin or (one.summary["rows"] == summary["rows"]
            and min(abs(summary[end] - usual - one.summary[end]) for end in ("first", "last")) < 60 * SECOND)
        ]  # fmt: skip
        edges = [time - shift for time in (summary["first"], summary["last"]) for shift in pairs["shift"].unique()]
        edges += [time for p in alike for time in (self.imports[p].summary["first"], self.imports[p].summary["last"])]
        # Where both sides have win rows, a file may begin or end between a play and its win.
        unfolded = summary["events"]["win"] and any(one.summary["events"]["win"] for one in self.imports[:place])
        shared = self._mark(place, min(edges) - 2 * HOUR, max(edges) + 2 * HOUR, folds=not unfolded)
        shared = shared or {"marks": str(self.marks), "unit": 1, "phase": 0}
        same_size = np.array(alike, np.int64)
        spans = query(
            repeats.SPANS, shared | {"step": -1 if summary["newest_first"] else 1}, pairs=pairs.astype(np.int64),
            same_size=pd.DataFrame({"source": same_size, "twin": same_size == twin}),
        )  # fmt: skip
        return Overlap(cause, spans)

    def _excerpt_shift(self, place: int) -> int | None:
        """By how much the clock has moved, if a short file repeats some of a much longer log."""
        rows, earlier = self.imports[place].summary["rows"], replace(self.ledger, sources=self.ledger.sources[:place])
        if rows not in EXCERPT_ROWS or 10 * rows > sum(source.summary["rows"] for source in earlier.sources):
            return None
        own = self._only(place).read(lanes.EVERYTHING).rows
        own = lanes.take(own, np.flatnonzero(own["event"] != WIN)[:PROBED_ROWS])
        if not len(ids := np.unique(own["lane"])):
            return None
        window = Window(ids, np.zeros_like(ids))
        found = [earlier.read(shard, window).rows for shard in earlier.shards() if window.first_in(shard) == 0]
        return repeats.excerpt_shift(own, lanes.concatenate(found))

    def _pairs(self, place: int, around: Sequence[int], proven: int | None) -> pd.DataFrame:
        """`repeats.PAIRS` at every shift that has any. A lane has its best pair only."""
        rows, (first, last), found = self.imports[place].summary["rows"], self.middle[place], [_NO_PAIRS]
        margin = 2 * HOUR if rows > SAMPLED_ROWS else 15 * HOUR  # a large file overlaps its own copy in any zone
        for far in sorted(dict.fromkeys(around), key=lambda shift: shift == 0):
            if shared := self._mark(place, first - far - margin, last - far + margin):
                near = query(repeats.NEAR_SHIFTS, shared | self._sample(place))["shift"].tolist()
                for shift in dict.fromkeys([*near, far]):
                    # A large file is tried as it stands only if there is a sign of a repeat.
                    if shift or shift in near or rows <= SAMPLED_ROWS or any(map(len, found)):
                        found.append(query(repeats.PAIRS, shared | {"shift": shift, "proven": shift == proven}))
        pairs = pd.concat([one for one in found if len(one)] or found[:1])
        return pairs.sort_values(["same", "in_place"], ascending=False).drop_duplicates("lane")

    def _mark(self, place: int, since: int, until: int, folds: bool = True) -> Shared | None:
        """Write the marks of an import's rows, and of the earlier rows of a time.

        Returns how their times can be compared, or None if there are no such earlier rows.
        """
        earlier = enumerate(self.ledger.sources[:place])
        sources = {p: s for p, s in earlier if s.summary["first"] <= until or REPLACES_FILE in s.files}
        ids = name_table(self.draft)["id"].to_numpy()
        steps, counts = np.full(place + 1, HOUR), np.zeros(place + 1, np.int64)
        whole = Ledger(list(sources.values()), self.ledger.traits)
        sides = (whole, Window(ids, np.full(len(ids), since))), (self._only(place), None)
        places = np.array(list(sources) or [0], np.int32)
        with lanes.Writer(self.marks) as writer:
            for ledger, window in sides:
                own = places if window else np.array([place], np.int32)
                for shard in ledger.shards(since) if window else ledger.shards():
                    rows = replace(ledger, folds=folds).read(shard, window).rows
                    if window or folds:  # a new win row with no play has none of its own among the earlier rows
                        rows = lanes.take(rows, rows["timestamp"] <= until if window else rows["event"] != WIN)
                    rows["source"] = own[rows["source"]]
                    writer.write(repeats.row_marks(rows, window is None))
                    np.gcd.at(steps, rows["source"], rows["timestamp"])
                    counts += np.bincount(rows["source"], minlength=len(counts))
                if not counts[own].any():
                    return None
        return self._clock(place, steps, counts)

    def _clock(self, place: int, steps: np.ndarray, counts: np.ndarray) -> Shared:
        """The unit and phase in which most marks agree. Each import has `counts` rows, at multiples of its `steps`."""

        def clock(unit: int, phase: int = 0) -> Shared:
            return {"marks": str(self.marks), "unit": unit, "phase": phase}

        @cache
        def votes(unit: int, phase: int) -> int:
            return int(query(repeats.AGREEMENT, clock(unit, phase) | self._sample(place))["votes"].sum())

        least = max(repeats.unit_of(steps[:place]), repeats.unit_of(steps[place:]))
        best = least, 0
        # Steps of ten seconds, say, or those of just one earlier import, count only if they make more marks agree.
        for unit in sorted({least, *steps[counts >= TELLING_ROWS].tolist()}):
            if unit % least or not (steps % unit).any():
                continue
            side = -1 if steps[place] % unit else 1
            fitted = int(query(repeats.PHASE, clock(unit) | self._sample(place) | {"side": side})["phase"].sum())
            # Each must win by more than chance would give it.
            for phase, factor, more in ((0, 1.02, 2), (unit // 2, 1.2, 0), (fitted, 1.02, 2)):
                if votes(unit, phase) > factor * votes(*best) + more:
                    best = unit, phase
        return clock(*best)

    def _sample(self, place: int) -> Shared:
        return {"sample": 1 + self.imports[place].summary["rows"] // SAMPLED_ROWS}

    def _only(self, place: int) -> Ledger:
        return Ledger([self.ledger.sources[place]], self.ledger.traits)

    def _repeated(self, lane: int, earlier_lane: int, shift: int, start: int) -> str:
        now, then = names_of(self.draft).of(np.array([lane, earlier_lane])).to_pylist()
        return (
            f"repeats play that is already imported: what it gives for {now} from {self._time(start)} matches "
            f"{'that of ' + then if then != now else 'the play'}{' from ' + self._time(start - shift) if shift else ''}"
        )

    def _interleaved(self, place: int) -> str | None:
        source, covering = self.interleaved["source"], self.interleaved["covering"]
        inside = np.flatnonzero((source == place) & (covering < place))
        contradicts = ((covering == place) & (source < place)).any()
        if self.replacing and contradicts:
            return "lacks earlier rows of its time"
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

    def _time(self, microseconds: int) -> str:
        return f"{pd.Timestamp(microseconds, unit='us', tz=self.zone):%Y-%m-%d %H:%M:%S}"


_NO_PAIRS = pd.DataFrame(columns=["lane", "earlier_lane", "shift", "start", "same"], dtype=np.int64).assign(
    in_place=False, whole_file=False
)
