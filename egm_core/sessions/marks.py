"""The marks of a ledger's stretches, stored with each layer, by which a file that repeats any earlier play is found."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from egm_core.ledger import lanes
from egm_core.ledger.lanes import Columns
from egm_core.ledger.layer import Layer
from egm_core.ledger.layers import Layers
from egm_core.sessions import repeats

MARKS_FILE = "marks.npy"  # an array for each shard, one after another
_SIEVE = 1 << 23


def write(file: BinaryIO, stretches: pa.Table) -> None:
    if len(stretches):
        np.save(file, _marks_of(stretches))


def with_signs(stretches: Layers, signs: np.ndarray) -> Columns:
    """`repeats.stretch_marks` of the stored stretches that have one of these signs.

    Some may have been cut again or replaced since. They suggest a shift in vain, which the rows then do not bear out.
    """
    signs, sieve, found = np.unique(signs.view(np.int64)), np.zeros(_SIEVE, bool), [np.zeros((3, 0), np.int64)]
    sieve[signs & (_SIEVE - 1)] = True
    for layer in stretches.each:
        for marks in _stored(layer):
            likely = marks[:, np.flatnonzero(sieve[marks[2] & (_SIEVE - 1)])]
            found.append(likely[:, lanes.look_up(signs, np.ones(len(signs), bool), likely[2], False)])
    lane, start, sign = np.unique(np.hstack(found), axis=1)
    return {"lane": lane, "start": start, "source": np.full(len(lane), -1), "sign": sign.view(np.uint64)}


def _stored(layer: Layer) -> Iterator[np.ndarray]:
    if MARKS_FILE not in layer.files:  # it is of an earlier release
        yield from map(_marks_of, layer.pieces(repeats.NEEDED))
        return
    with layer.files[MARKS_FILE].open("rb") as file:
        while file.peek(1):
            yield np.load(file)


def _marks_of(stretches: pa.Table) -> np.ndarray:
    marks = repeats.stretch_marks(lanes.as_columns(stretches.select(["lane", "start", *repeats.NEEDED])), -1)
    return np.array([marks["lane"], marks["start"], marks["sign"].view(np.int64)])
