"""Decision trees as plain arrays, which open in every later release of the libraries and answer with NumPy alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

LEAF = -1
WALKS_AT_ONCE = 100_000  # rows times trees: few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of one tree or of many, in one list."""

    roots: np.ndarray  # each tree's first node
    children: np.ndarray  # by node: where to go at or below the threshold, and above it
    feature: np.ndarray  # the column that a node asks about, or LEAF
    threshold: np.ndarray
    values: np.ndarray  # a node's answer: a number, or a row of numbers

    @classmethod
    def join(cls, trees: Sequence[Mapping[str, ArrayLike]]) -> "Trees":
        """From separate trees, each with the `input`, `threshold`, `left`, `right` and `value` of its nodes."""
        joined = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
        sizes = np.array([np.size(tree["left"]) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        children = np.c_[joined["left"], joined["right"]] + np.repeat(roots, sizes)[:, None]
        feature = joined["input"].clip(LEAF).astype(np.int16)
        return cls(roots, children.astype(np.int32), feature, joined["threshold"], joined["value"])

    def used(self) -> set[int]:
        """The columns that some node asks about."""
        return set(self.feature.tolist()) - {LEAF}

    def total(self, table: np.ndarray) -> np.ndarray:
        """For each row, the sum over the trees of the values of the leaves that it reaches."""
        pieces = np.array_split(table, len(table) * len(self.roots) // WALKS_AT_ONCE + 1)
        return np.concatenate([self.values[self._leaves(piece)].sum(0, dtype=np.float64) for piece in pieces])

    def _leaves(self, table: np.ndarray) -> np.ndarray:
        """Walk every tree for every row at once."""
        node = np.repeat(self.roots, len(table))
        row_start = np.tile(np.arange(len(table)) * table.shape[1], len(self.roots))
        cells, children = table.ravel(), self.children.ravel()
        walking = np.flatnonzero(self.feature[node] != LEAF)
        while len(walking):
            at = node[walking]
            above = cells[row_start[walking] + self.feature[at]] > self.threshold[at]
            node[walking] = at = children[2 * at + above]
            walking = walking[self.feature[at] != LEAF]
        return node.reshape(len(self.roots), -1)


def nodes_of(estimator: Any, values: ArrayLike) -> dict[str, ArrayLike]:
    """A fitted scikit-learn tree with a value for each node, as `Trees.join` takes it."""
    tree = estimator.tree_
    return {
        "input": tree.feature,
        "threshold": tree.threshold,
        "left": tree.children_left,
        "right": tree.children_right,
        "value": values,
    }
