"""Which sessions to label next: some of every cluster, then those that the model is least sure of, and random ones."""

import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from egm_core.labelling.book import verdicts
from egm_core.labelling.learner import learn, places_within, sureness
from egm_core.personae.persona import NOISE, name_key
from egm_core.sessions.features import partial_features
from egm_core.tables.scaling import Scaler

EACH_CLUSTER = 4  # sessions, before any other is asked for
MOST_CLUSTERS = 25  # a density method can find thousands, and the smaller ones then count as one
RANDOM_EVERY = 3
CANDIDATES, MOST_EXAMPLES = 20_000, 3_000
LEEWAY = 4  # the doubtful are taken from so many times as many, so that they are not all alike
REASONS = {
    "cluster": "to cover every cluster",
    "doubt": "because the model is unsure of it",
    "random": "at random, to measure accuracy and agreement",
    "undone": "again, since its label was taken back",
}


class Pick(NamedTuple):
    session_id: int
    reason: str  # a key of REASONS
    drawn: tuple[int, ...] = ()  # what the random draw came to on its way here: those labelled already, and this


def lots(session_ids: np.ndarray, salt: str = "") -> np.ndarray:
    """A random number for each session that is always the same, so that every labeller shares one random order."""
    return pd.util.hash_array(session_ids.astype(np.int64) + (zlib.crc32(salt.encode()) << 30))


def at_random(session_ids: np.ndarray, labelled: Collection[int]) -> np.ndarray:
    """The start of the random order, as far as all of it is labelled: a random sample, however it came about."""
    order = session_ids[np.argsort(lots(session_ids))]
    return order[np.logical_and.accumulate(np.isin(order, list(labelled)))]


@dataclass(frozen=True, eq=False)
class Pool:
    """The kept sessions, prepared once for many picks."""

    features: pd.DataFrame  # by session_id
    clusters: pd.Series  # by session_id, for those that have one
    groups: pd.Series  # the same, with those past MOST_CLUSTERS as noise
    order: np.ndarray  # the ids in random order
    by_turns: np.ndarray  # ids of each cluster in turn
    medians: pd.Series  # of the features
    scaler: Scaler
    candidates: np.ndarray  # the ids among which doubtful ones are sought
    points: np.ndarray  # and their scaled features

    @classmethod
    def of(cls, features: pd.DataFrame, clusters: pd.Series) -> "Pool":
        ids = features.index.to_numpy()
        order, clusters = ids[np.argsort(lots(ids))], clusters[clusters.index.isin(ids)]
        groups = clusters.where(clusters.isin(clusters.value_counts().index[:MOST_CLUSTERS]), NOISE)
        backwards = groups.iloc[np.argsort(~lots(clusters.index.to_numpy()))]  # clear of the random draw
        turn = np.argsort(places_within(backwards.to_numpy()), kind="stable")
        by_turns = backwards.index.to_numpy()[turn[:CANDIDATES]]
        candidates = np.union1d(order[-CANDIDATES:], by_turns[: CANDIDATES // 10])
        sample = features.loc[order[-CANDIDATES:]].dropna(axis=1, how="all")
        scaler = Scaler.fit(sample, None, None, partial_features(sample.columns))
        points = scaler.transform(features.loc[candidates])
        return cls(features, clusters, groups, order, by_turns, sample.median(), scaler, candidates, points)

    def picks(self, table: pd.DataFrame, labeller: str | None, count: int, planned: Collection[int] = ()) -> list[Pick]:
        """What follows the `planned` sessions, given `LabelBook.table`. With no `labeller`, none that has a label."""
        votes = table[table["standing"] == "current"]
        keys = {name: name_key(name) for name in votes["labeller"].unique()}
        own = votes if labeller is None else votes[votes["labeller"].map(keys) == name_key(labeller)]
        taken, mine = ({*some["session_id"].tolist(), *planned} for some in (votes, own))
        covered = self.groups.reindex(list(taken)).value_counts()
        first = self.groups[self.by_turns[~np.isin(self.by_turns, list(taken))]]
        lacking = places_within(first.to_numpy()) + covered.reindex(first, fill_value=0).to_numpy()
        thin = first.index[np.argsort(lacking, kind="stable")].tolist()
        found = [Pick(session, "cluster") for session in thin[: min(count, (lacking < EACH_CLUSTER).sum())]]
        doubtful = self._doubtful(votes, taken, count, labeller or "") if len(found) < count else []
        chosen = chain((Pick(one, "doubt") for one in doubtful), (Pick(one, "cluster") for one in thin))
        for some in (taken, mine):
            some.update(pick.session_id for pick in found)
        sources = (pick for pick in chosen if pick.session_id not in taken), self._random(taken, mine)
        while len(found) < count:
            turn = len(mine) % RANDOM_EVERY == 0
            if (pick := next(sources[turn], None) or next(sources[not turn], None)) is None:
                break
            found.append(pick)
            for some in (taken, mine):
                some.add(pick.session_id)
        return found

    def _random(self, taken: set[int], mine: set[int]) -> Iterator[Pick]:
        """Every labeller is given the half of these that are in common, and the others go to whoever comes first."""
        passed = []
        for session, in_common in zip(map(int, self.order), lots(self.order) % 2 == 0, strict=True):
            passed.append(session)
            if session not in (mine if in_common else taken):
                yield Pick(session, "random", tuple(passed))
                passed = []

    def _doubtful(self, votes: pd.DataFrame, taken: set[int], count: int, labeller: str) -> list[int]:
        examples = verdicts(votes)["label"].dropna().sample(frac=1, random_state=0).iloc[:MOST_EXAMPLES]
        if examples.nunique() < 2:
            return []
        rule = learn(self.scaler.transform(self.features.loc[examples.index]), pd.factorize(examples)[0])
        ranked = self.candidates[np.argsort(sureness(rule, self.points), kind="stable")]
        least = ranked[~np.isin(ranked, list(taken))][: LEEWAY * count]
        # In an order of the labeller's own, so that two who work at once seldom meet the same.
        return least[np.argsort(lots(least, f"{name_key(labeller)}."))].tolist()
