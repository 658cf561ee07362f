"""What a trained model relies on: its features, a tree's first rules, and a network's series."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from egm_core.early.dataset import FEWEST_SCORED, Dataset
from egm_core.early.fitting import Fit
from egm_core.early.metrics import confusion, macro_f1
from egm_core.early.models import NETWORK_WEIGHT, label, model_of
from egm_core.early.series import CLOCK, Series, Weights, network_scores, series_of
from egm_core.early.split import TEST, TRAINING
from egm_core.early.summary import Path, Reliance
from egm_core.early.tabular import column_label
from egm_core.trees import LEAF

RULE_DEPTH = 3
MOST_SHUFFLED = 8_000
CHUNK = 256


def explain(data: Dataset, name: str, count: int, fit: Fit, seed: int) -> Reliance:
    model, found = model_of(name), Reliance()
    if model.network:
        return {"series": _series_effects(data, model.series, count, fit, seed)}
    if model.members:
        weight = fit.settings[NETWORK_WEIGHT]
        return {"members": dict(zip(map(label, model.members), (1 - weight, weight), strict=True))}
    labels = [column_label(column) for column in data.columns[count]]
    if "importance" in fit.arrays:
        found["importance"] = dict(zip(labels, fit.arrays["importance"], strict=True))
    if model.readable:
        found["rules"] = first_rules(fit.arrays, labels, data.table(TRAINING, count), data.labels[TRAINING])
    return found


def first_rules(tree: Weights, names: list[str], table: np.ndarray, labels: np.ndarray) -> list[Path]:
    """Each path through the first questions, with the training sessions that take it and their commonest persona."""

    def follow(node: int, rows: np.ndarray, conditions: list[dict[str, Any]]) -> list[Path]:
        feature, threshold = tree["feature"][node], tree["threshold"][node]
        if feature == LEAF or len(conditions) == RULE_DEPTH:
            counts = np.bincount(labels[rows])
            share = counts.max() / len(rows)
            return [Path(conditions=conditions, sessions=len(rows), persona=int(counts.argmax()), share=share)]
        rules = []
        for above, child in enumerate(tree["children"][node]):
            condition = {"feature": names[feature], "above": bool(above), "value": threshold}
            rules += follow(child, rows[(table[rows, feature] > threshold) == above], [*conditions, condition])
        return rules

    return follow(0, np.arange(len(labels)), [])


def _series_effects(data: Dataset, names: Sequence[str], count: int, fit: Fit, seed: int) -> dict[str, float] | None:
    """The macro F1 lost, on test sessions still in play, when each series is swapped with another session's."""
    random = np.random.default_rng(seed)
    playing = np.flatnonzero(data.in_play(TEST, count))
    if len(playing) < FEWEST_SCORED:
        return None
    chosen = random.permutation(playing)[:MOST_SHUFFLED]
    records = np.concatenate([data.records(TEST, position, 1) for position in chosen])
    series = series_of(records, names, data.layout.traits)

    def f1(shown: Series, records: np.ndarray) -> float:
        scores = []
        for start in range(0, len(records), CHUNK):
            rows = slice(start, start + CHUNK)
            part = {name: [channel[rows] for channel in channels] for name, channels in shown.items()}
            scores.append(network_scores(fit.arrays, part, records[rows], [count])[:, 0])
        answers = fit.adjustment.answers(np.concatenate(scores))
        return macro_f1(confusion(data.labels[TEST][chosen], answers, data.classes))

    whole = f1(series, records)
    effects = {
        name: whole - f1(series | {name: [np.roll(channel, 1, axis=0) for channel in channels]}, records)
        for name, channels in series.items()
        if name != CLOCK
    }
    if "games" in data.layout.traits:
        effects["Game"] = whole - f1(series, np.roll(records, 1))  # beside the series, records give only the games
    return effects
