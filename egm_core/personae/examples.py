"""Real sessions that stand for a persona."""

from collections.abc import Sequence

import pandas as pd

from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.sentences import amount, traits
from egm_core.sessions.features import FEATURES

TYPICAL = 3


def typical_sessions(digest: ClusterFigures, clusters: Sequence[int], features: Sequence[str]) -> list[int]:
    """The sampled sessions nearest the middle of the group on all those features at once."""
    members = digest.sample[digest.sample["cluster"].isin(clusters)]
    distance = pd.Series(0.0, members.index)
    for feature in dict.fromkeys(features):
        mass = members.groupby(feature)["weight"].sum()
        place = members[feature].map((mass.cumsum() - mass / 2) / mass.sum())
        # To lack a feature is the less typical, the more of the group have it.
        distance += ((place - 0.5) ** 2).fillna(0.25 * mass.sum() / members["weight"].sum())
    return members.loc[distance.nsmallest(TYPICAL).index, "session_id"].tolist()


def extreme_sessions(digest: ClusterFigures, clusters: Sequence[int], profile: pd.DataFrame) -> dict[str, int]:
    """For each trait of the group, the one session of them all that takes it furthest, by a label that says so."""
    found = {}
    for feature in traits(profile) or ["duration"]:
        ends = digest.moments[digest.moments["cluster"].isin(clusters) & (digest.moments["feature"] == feature)]
        end, word = ("min", "lowest") if profile.at[feature, "chance"] < 0.5 else ("max", "highest")
        row = ends.sort_values(end, ascending=end == "min").iloc[0]
        found[f"{FEATURES[feature].label}: {word} ({amount(feature, row[end])})"] = int(row[f"{end}_session"])
    return found
