"""A random forest (Breiman 2001) grown on binned features, so that no node has to sort its sessions.

The rules are those of scikit-learn's forest with Gini impurity. A feature with at most `BINS` values gives the very
same splits, and any other is split only between `BINS` quantiles, in which a rare class weighs more.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit

from egm_core import parallel
from egm_core.trees import LEAF, Trees

BINS = 256


class Binned(NamedTuple):
    bins: np.ndarray  # by feature and session
    lowest: np.ndarray  # by feature and bin: the values that it holds
    highest: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, labels: np.ndarray) -> "Binned":
        """Half the bins are shared equally among the classes, or a rare one would be lost in a bin of the others."""
        sizes = np.bincount(labels)
        weights = (1 / len(labels) + 1 / sizes[labels] / np.count_nonzero(sizes)) * BINS / 2
        bins, (lowest, highest) = np.empty(table.T.shape, np.uint8), np.zeros((2, table.shape[1], BINS))
        for feature, column in enumerate(table.T):
            values, places = np.unique(column, return_inverse=True)
            widths = np.bincount(places, weights)
            ranks = np.arange(len(values)) if len(values) <= BINS else (widths.cumsum() - widths / 2).astype(np.int64)
            _, first, numbers = np.unique(ranks, return_index=True, return_inverse=True)
            bins[feature] = numbers[places]
            lowest[feature, : len(first)] = values[first]
            highest[feature, : len(first)] = values[np.r_[first[1:], len(values)] - 1]
        return cls(bins, lowest, highest)


def grow_forest(
    table: np.ndarray, labels: np.ndarray, classes: int, weights: np.ndarray, *, trees: int, drawn: int, tried: int,
    least: int, seed: int,
) -> tuple[Trees, np.ndarray]:  # fmt: skip
    """The trees, with each node's shares of the classes, and each feature's share of their gain.

    A tree learns from `drawn` sessions, taken with replacement by their `weights`. Each split is the best among `tried`
    features, and leaves at least `least` different sessions on either side.
    """
    binned, chances = Binned.of(table, labels), weights / weights.sum()
    one = partial(_drawn_tree, binned, labels, classes, chances, drawn, tried, least)
    nodes, gains = zip(*parallel.each(one, np.random.default_rng(seed).spawn(trees), ahead=trees), strict=True)
    importance = np.sum(gains, axis=0)
    return Trees.join(nodes), importance / (importance.sum() or 1)


def grow_tree(
    binned: Binned, labels: np.ndarray, classes: int, times: np.ndarray, tried: int, least: int, seed: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A tree's nodes as `Trees.join` takes them, and the features' shares of its gain. A session counts `times`."""
    rows = np.flatnonzero(times)
    most = 2 * max(len(rows) // least, 1)
    feature, left, sides = np.full(most, LEAF), np.full(most, LEAF), np.zeros((most, 2), np.int64)
    totals, gains = np.zeros((most, classes), np.int64), np.zeros(len(binned.bins))
    count = _grow(
        binned.bins, labels.astype(np.int64), times.astype(np.int64), rows, tried, least, seed, feature, left, sides,
        totals, gains, np.zeros((most, 2), np.int64), np.arange(len(gains)), np.zeros((BINS, classes), np.int64),
        np.zeros(BINS, np.int64), np.zeros(classes, np.int64), np.zeros(classes, np.int64),
    )  # fmt: skip
    feature, left, (below, above), totals = feature[:count], left[:count], sides[:count].T, totals[:count]
    nodes = {
        "input": feature,
        "threshold": (binned.highest[feature, below] + binned.lowest[feature, above]) / 2,
        "left": left,
        "right": np.where(feature == LEAF, LEAF, left + 1),
        "value": (totals / totals.sum(axis=1, keepdims=True)).astype(np.float32),
    }
    return nodes, gains / (gains.sum() or 1)


def _drawn_tree(
    binned: Binned, labels: np.ndarray, classes: int, chances: np.ndarray, drawn: int, tried: int, least: int,
    rng: np.random.Generator,
) -> tuple[dict[str, np.ndarray], np.ndarray]:  # fmt: skip
    return grow_tree(binned, labels, classes, rng.multinomial(drawn, chances), tried, least, int(rng.integers(2**31)))


# Every array comes from the caller: allocating here would double the time that the first run spends on compiling.
@njit(cache=True, nogil=True, error_model="numpy")
def _grow(
    bins: np.ndarray, labels: np.ndarray, times: np.ndarray, rows: np.ndarray, tried: int, least: int, state: int,
    feature: np.ndarray, left: np.ndarray, sides: np.ndarray, totals: np.ndarray, gains: np.ndarray, spans: np.ndarray,
    order: np.ndarray, counts: np.ndarray, sizes: np.ndarray, below: np.ndarray, present: np.ndarray,
) -> int:  # fmt: skip
    """Split the nodes in turn, and return how many there are. A node's sessions are its span of `rows`."""
    node, nodes, spans[0, 1] = -1, 1, len(rows)
    while node + 1 < nodes:
        node += 1
        start, end, total = spans[node, 0], spans[node, 1], totals[node]
        for place in range(start, end):
            total[labels[rows[place]]] += times[rows[place]]
        weight = squares = kinds = 0
        for label in range(len(total)):
            present[kinds] = label
            weight, squares, kinds = weight + total[label], squares + total[label] ** 2, kinds + (total[label] > 0)
        if kinds == 1 or end - start < 2 * least:
            continue

        best, varies = 0.0, False
        for turn in range(len(order)):
            if turn >= tried and varies:
                break
            state = (state * 1_103_515_245 + 12_345) % 2**31  # a linear congruential draw, by its high bits
            other = turn + (state * (len(order) - turn) >> 31)
            order[turn], order[other] = order[other], order[turn]
            column, low, high = bins[order[turn]], BINS, 0
            for place in range(start, end):
                row = np.uint64(rows[place])  # an unsigned index is not checked for counting from the end
                counts[column[row], np.uint64(labels[row])] += times[row]
                sizes[column[row]] += 1
                low, high = min(low, column[row]), max(high, column[row])
            varies |= low < high

            # Gini impurity is least where each side's squared class totals over its weight sum to the most.
            size = under = squares_under = last = 0
            squares_over = squares
            for at in range(low, high + 1):
                if sizes[np.uint64(at)] == 0:
                    continue
                if least <= size <= end - start - least:
                    merit = squares_under / under + squares_over / (weight - under)
                    if merit > best:
                        best, feature[node], sides[node, 0], sides[node, 1] = merit, order[turn], last, at
                for kind in range(kinds):
                    own = np.uint64(present[kind])
                    moved, counts[np.uint64(at), own] = counts[np.uint64(at), own], 0
                    squares_under += moved * (2 * below[own] + moved)
                    squares_over -= moved * (2 * (total[own] - below[own]) - moved)
                    under, below[own] = under + moved, below[own] + moved
                size, last, sizes[at] = size + sizes[at], at, 0
            for kind in range(kinds):
                below[present[kind]] = 0
        if feature[node] == LEAF:
            continue

        gains[feature[node]] += max(best - squares / weight, 0.0)
        middle = start
        for place in range(start, end):
            if bins[feature[node], rows[place]] <= sides[node, 0]:
                rows[place], rows[middle] = rows[middle], rows[place]
                middle += 1
        spans[nodes, 0], spans[nodes, 1], spans[nodes + 1, 0], spans[nodes + 1, 1] = start, middle, middle, end
        left[node], nodes = nodes, nodes + 2
    return nodes
