"""What files share: rows that are copies, and rows that run in among another file's without being copies.

Each kernel takes rows ordered by lane and time, in which rows that share a time come file by file.
"""

import numpy as np
from numba import njit

from egm_core.ledger.ids import NOBODY
from egm_core.ledger.parts import UNKNOWN

SAME = ("event", "amount", "win")  # a copy has these alike
SAME_IF_GIVEN = ("credit", "machine_id", "player_id", "game_id")  # and these, where both rows give them
SPAN = ("lane", "first", "first_rank", "last", "last_rank")  # of rows that a later file replaces
COVERED = 86_400 * 1_000_000  # a file covers the time between two of a lane's rows that are no further apart


@njit(cache=True, nogil=True)
def find_originals(
    by_source: np.ndarray,
    lane: np.ndarray,
    time: np.ndarray,
    source: np.ndarray,
    same: np.ndarray,
    optional: np.ndarray,
    apart: np.ndarray,
) -> np.ndarray:
    """For each row that another file also holds, where that file's row is; else -1.

    `same` and `optional` hold the fields of SAME and SAME_IF_GIVEN, a column each. A row can stand for one row of each
    other file, so identical plays within a file all count. What only a copy gives is written into its original.
    Copies are counted in `by_source`, against the later import. A file marked in `apart` copies no earlier import.
    """
    original, taken_by, owner = np.full(len(lane), -1), np.full(len(lane), -1), source.copy()
    gives = np.array([_given(optional[row]) for row in range(len(lane))])
    heads, following = np.empty(2 * len(lane), np.int64), np.empty(len(lane), np.int64)
    tie = start = 0
    for stop in range(1, len(lane) + 1):
        tie_ends = stop == len(lane) or lane[stop] != lane[start] or time[stop] != time[start]
        if not tie_ends and source[stop] == source[start]:
            continue
        # This file's rows are looked up in a hash table of the tie's earlier rows, once for each pair of the sets
        # of fields that rows give. Those that give the same fields go first.
        ours, theirs, size = _present(gives[start:stop]), _present(gives[tie:start]), 2 * (start - tie)
        for pair in range(256 if size else 0):
            mine, other = pair % 16, (pair % 16) ^ (pair // 16)
            if not (ours >> mine & 1 and theirs >> other & 1):
                continue
            heads[:size] = -1
            for row in range(start - 1, tie - 1, -1):
                if apart[max(source[row], source[start])]:
                    continue
                if gives[row] == other and original[row] < 0 and taken_by[row] != source[start]:
                    bucket = _hash(same[row], optional[row], mine & other) % size
                    following[row], heads[bucket] = heads[bucket], row
            for row in range(start, stop):
                if gives[row] != mine or original[row] >= 0:
                    continue
                bucket = _hash(same[row], optional[row], mine & other) % size
                before, found = -1, heads[bucket]
                while found >= 0 and not _alike(same, optional, row, found, mine & other):
                    before, found = found, following[found]
                if found < 0:
                    continue
                if before < 0:
                    heads[bucket] = following[found]
                else:
                    following[before] = following[found]
                original[row], taken_by[found] = found, source[row]
                by_source[max(owner[found], source[row])] += 1
                owner[found] = min(owner[found], source[row])
                for field in range(optional.shape[1]):  # what stands for a missing value is below every value
                    optional[found, field] = max(optional[found, field], optional[row, field])
                gives[found] |= mine
        tie, start = stop if tie_ends else tie, stop
    return original


@njit(cache=True, nogil=True)
def _given(values: np.ndarray) -> int:
    """A bit for each field of SAME_IF_GIVEN that the row gives."""
    bits = 0
    for field in range(len(values)):
        bits |= (values[field] != (NOBODY if field else UNKNOWN)) << field
    return bits


@njit(cache=True, nogil=True)
def _present(gives: np.ndarray) -> int:
    bits = 0
    for fields in gives:
        bits |= 1 << fields
    return bits


@njit(cache=True, nogil=True)
def _hash(same: np.ndarray, optional: np.ndarray, fields: int) -> int:
    state = 0
    for place in range(len(same) + len(optional)):
        field = place - len(same)
        value = same[place] if field < 0 else optional[field] * (fields >> field & 1)
        state = (state ^ value) * 0x2545F4914F6CDD1D
        state ^= state >> 29
    return state & 0x7FFFFFFFFFFFFFFF


@njit(cache=True, nogil=True)
def _alike(same: np.ndarray, optional: np.ndarray, first: int, second: int, fields: int) -> bool:
    alike = True
    for field in range(same.shape[1]):
        alike &= same[first, field] == same[second, field]
    for field in range(optional.shape[1]):
        alike &= not fields >> field & 1 or optional[first, field] == optional[second, field]
    return alike


@njit(cache=True, nogil=True)
def find_interleaved(
    lane: np.ndarray, time: np.ndarray, source: np.ndarray, alone: np.ndarray, first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """For rows that are `alone`, in one file only: another file that covers their time, or else -1.

    A file covers the times between its rows, and those at which it has a row that is alone too, unless the one file
    ends there and the other begins. `first` and `last` are each file's times. Not every such row is marked.
    """
    covering = np.full(len(lane), -1)
    previous = np.full(len(first), -1)  # each file's latest row
    latest = earlier = -1  # the latest row that is alone, and the latest such row of an earlier time
    for row in range(len(lane)):
        file, own = source[row], previous[source[row]]
        if latest >= 0 and (lane[latest] != lane[row] or time[latest] != time[row]):
            earlier = latest
        if (
            own >= 0
            and earlier > own
            and lane[own] == lane[row]
            and time[own] <= time[earlier] < time[row] <= time[own] + COVERED
        ):
            covering[earlier] = file
        if alone[row]:
            if latest > earlier and source[latest] != file:
                other = source[latest]
                if not (time[row] == last[other] == first[file] or time[row] == last[file] == first[other]):
                    covering[row], covering[latest] = other, file
            latest = row
        previous[file] = row
    return covering


def tie_ranks(lane: np.ndarray, time: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Each row's place among its lane's rows of that time: 2, 4, 6 for those `counted`, and odd for others between.

    So a play has the same rank whether or not the win rows before it have been folded away.
    """
    total, starts = np.cumsum(counted), np.append(True, (lane[1:] != lane[:-1]) | (time[1:] != time[:-1]))[: len(lane)]
    return 2 * (total - np.maximum.accumulate((total - counted) * starts)) + ~counted


@njit(cache=True, nogil=True)
def within(
    lanes: np.ndarray, first: np.ndarray, first_rank: np.ndarray, last: np.ndarray, last_rank: np.ndarray,
    lane: np.ndarray, time: np.ndarray, rank: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Which rows lie in a span. Spans run from one time and rank to another, are in order, and do not overlap."""
    inside = np.zeros(len(lane), np.bool_)
    for row in range(len(lane)):
        low, high = np.searchsorted(lanes, lane[row]), np.searchsorted(lanes, lane[row], "right")
        span = low + np.searchsorted(first[low:high], time[row], "right") - 1
        while span >= low and (time[row], rank[row]) < (first[span], first_rank[span]):
            span -= 1
        inside[row] = span >= low and (time[row], rank[row]) <= (last[span], last_rank[span])
    return inside
