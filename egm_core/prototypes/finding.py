"""From a table to its prototypes' profiles."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.errors import UserError
from egm_core.progress import Progress, silent, within
from egm_core.prototypes.distances import distances
from egm_core.prototypes.ensemble import Vote, kernel_balls
from egm_core.prototypes.profiles import Column, Profiles, Prototype
from egm_core.prototypes.records import Records, encode
from egm_core.prototypes.sivm import sivm
from egm_core.prototypes.space import ROUNDS
from egm_core.prototypes.summary import Settings
from egm_core.sessions.features import FEATURES
from egm_core.tables.choosing import Choice

MOST_COLUMNS = 200
MOST_DETAILS = 6
_BLAND = ("empty", "constant")  # reasons for leaving out a column that says nothing of any record


def find_profiles(
    table: pd.DataFrame, columns: Choice, settings: Settings, sessions: bool, progress: Progress = silent
) -> Profiles:
    """`table`'s index gives each prototype's `row`. With `sessions`, it has features and a `session_id`."""
    count, noun = settings["count"], "session" if sessions else "row"
    if len(columns.used) > MOST_COLUMNS:
        raise UserError(
            f"Prototypes can use {MOST_COLUMNS} columns at most, not {len(columns.used):,}.", "Choose some."
        )
    table, notes = _without_empty_rows(table, columns, noun)
    for name in columns.nominal:
        spelt = _one_spelling(table[name])
        if spelt.nunique() < table[name].nunique():
            notes.append(f"Values of {name} that differ only in case, spaces or a final stop count as one.")
            table[name] = spelt
    if len(table) < count:
        raise UserError(f"{wording.count(len(table), noun)} cannot give {wording.count(count, 'prototype')}.")
    records = encode(table, columns.numeric, columns.nominal, settings["scaling"])
    progress(0, "Growing the simplex")
    prototypes = {"sivm": _prototypes(table, columns, records, sivm(records, count), sessions)}
    ballots: list[dict[str, Any]] = []
    if settings["method"] == "kmeb":
        vote = kernel_balls(records, count, settings["seed"], within(progress, 0.05, 1))
        best = list(vote.votes)[:count]
        voted = [
            replace(prototype, votes=vote.votes[position], lone=position == vote.lone)
            for position, prototype in zip(best, _prototypes(table, columns, records, best, sessions), strict=True)
        ]
        prototypes = {"kmeb": voted, **prototypes}
        ballots = _ballots(vote, table.index)
        notes.extend(_vote_notes(vote, count, table, sessions))
    described = {name: _column(name, table[name], name in columns.numeric, sessions) for name in columns.used}
    return Profiles(described, prototypes, ballots, notes)


def _without_empty_rows(table: pd.DataFrame, columns: Choice, noun: str) -> tuple[pd.DataFrame, list[str]]:
    gaps = table[columns.used].isna()
    empty = gaps.all(axis=1)
    notes = [f"Left out for having no values: {wording.count(int(empty.sum()), noun)}."] if empty.any() else []
    gaps = gaps[~empty]
    if gaps.any(axis=None):
        notes.append(
            f"Empty cells in {wording.count(int(gaps.any(axis=1).sum()), noun)} count as their column's median or "
            f"commonest value: {', '.join(gaps.columns[gaps.any()])}."
        )
    return table[~empty] if empty.any() else table.copy(deep=False), notes


def _one_spelling(values: pd.Series) -> pd.Series:
    """`North`, `north` and `NORTH.` all as whichever is commonest. Otherwise a typing slip makes a record extreme."""
    spellings = pd.Series(values.value_counts().index)
    keys = spellings.astype("str").str.normalize("NFKC").str.casefold().str.split().str.join(" ").str.rstrip(".")
    return values.map(dict(zip(spellings, spellings.groupby(keys).transform("first"), strict=True)))


def _prototypes(
    table: pd.DataFrame, columns: Choice, records: Records, positions: Sequence[int], sessions: bool
) -> list[Prototype]:
    nearest, least = np.zeros(len(records), np.intp), np.full(len(records), np.inf)
    for place, position in enumerate(positions):
        apart = distances(records, position, "sqeuclidean")
        nearest[apart < least], least = place, np.minimum(least, apart)
    shares = np.bincount(nearest, minlength=len(positions)) / len(table)
    identifying = [name for name, reason in columns.left_out.items() if not sessions and reason not in _BLAND]
    prototypes = []
    for position, share in zip(positions, shares, strict=True):
        values = {name: _cell(table[name].iloc[position], name in columns.numeric) for name in columns.used}
        ranks = {name: _rank(table[name], values[name]) for name in columns.numeric if values[name] is not None}
        details = {name: _cell(table[name].iloc[position], False) for name in identifying[:MOST_DETAILS]}
        session_id = int(table["session_id"].iloc[position]) if sessions else None
        prototypes.append(Prototype(int(table.index[position]), session_id, values, ranks, details, float(share)))
    return prototypes


def _cell(value: Any, numeric: bool) -> float | str | None:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if numeric:
        return float(value)
    # Whole-number codes are read as floats when their column has an empty cell.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _rank(values: pd.Series, value: Any) -> float:
    return float(((values < value).sum() + (values == value).sum() / 2) / values.count())


def _column(name: str, values: pd.Series, numeric: bool, sessions: bool) -> Column:
    label, unit = (FEATURES[name].label, FEATURES[name].unit) if sessions else (name, "")
    return Column(label, unit, _cell(values.median() if numeric else values.mode().iloc[0], numeric), numeric)


def _ballots(vote: Vote, rows: pd.Index) -> list[dict[str, Any]]:
    return [
        {
            "kernel": ballot.kernel,
            "distance": ballot.distance,
            "parameter": ballot.solution.parameter,
            "support_vectors": ballot.solution.ball.size,
            "vote": ballot.vote,
            "rows": rows[list(ballot.solution.ball.weights)].tolist(),
        }
        for ballot in vote.ballots
    ]


def _vote_notes(vote: Vote, count: int, table: pd.DataFrame, sessions: bool) -> list[str]:
    notes = []
    ranked = list(vote.votes)
    if vote.lone not in ranked[:count]:
        place = f"Session {table['session_id'].iloc[vote.lone]}" if sessions else f"Row {table.index[vote.lone]}"
        notes.append(f"{place}, the lone support vector, has too few votes to be a prototype.")
    if len(table) > ROUNDS[-1][1]:
        notes.append(
            f"Each ball's first support vector was chosen from a shortlist of remote records. Every later step "
            f"looked at all {len(table):,}."
        )
    return notes
