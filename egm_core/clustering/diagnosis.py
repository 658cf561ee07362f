"""Plain sentences on what is wrong with a clustering, if anything is."""

from collections.abc import Callable, Mapping

import pandas as pd

from egm_core import wording
from egm_core.clustering.rules import NOISE
from egm_core.clustering.stability import DOUBTFUL

FEW = 50
RULING_SHARE = 0.6
GIANT_SHARE = 0.95
MUCH_NOISE = 0.25
MANY_CLUSTERS = 30
NO_STRUCTURE = 0.1  # of silhouette


def about_features(weights: pd.DataFrame, label: Callable[[str], str], noun: str) -> list[str]:
    notes = []
    varying = weights[weights["distance"] > 0].set_index("feature")
    constant = [label(name) for name in weights["feature"] if name not in varying.index]
    if constant and len(varying):
        notes.append(f"The same in every {noun}, and so of no weight: {', '.join(constant)}.")
    if len(varying) > 2 and "length" in varying and varying["length"].max() > RULING_SHARE:
        notes.append(
            f"{label(varying['length'].idxmax())} makes up {wording.percent(varying['length'].max())} of the rows' "
            "length, so this scaler mostly divides the other features by it. The clusters largely sort by that alone."
        )
    elif len(varying) > 2 and varying["distance"].max() > RULING_SHARE:
        notes.append(
            f"{label(varying['distance'].idxmax())} makes up {wording.percent(varying['distance'].max())} of the "
            "distances, so the clusters largely sort by that alone. Another scaler would give the rest a say."
        )
    return notes


def about_groups(groups: pd.DataFrame, silhouette: float | None, noun: str) -> list[str]:
    """`groups` has a row a group: cluster, sessions, share, stability."""
    clusters, total = groups[groups["cluster"] != NOISE], int(groups["sessions"].sum())
    noise = 1 - clusters["share"].sum()
    if clusters.empty:
        return [f"Every {noun} is noise: no region is dense enough. Try a larger radius, or fewer neighbours."]
    notes = []
    if len(clusters) == 1:
        notes.append("With one cluster there is nothing to separate, so the three indices are not defined.")
    elif total < FEW:
        notes.append(
            f"{wording.count(total, noun)} are too few for clusters to mean much: a few more could change all."
        )
    if len(clusters) > 1 and clusters["share"].max() > GIANT_SHARE * (1 - noise):
        notes.append(
            f"One cluster holds {wording.percent(clusters['share'].max())} of the {noun}s, so this run picks out "
            "exceptions and says little about the rest."
        )
    if noise > MUCH_NOISE:
        notes.append(f"{wording.percent(noise)} of the {noun}s are noise, which is a group of leftovers, not a style.")
    if len(clusters) > MANY_CLUSTERS:
        notes.append(f"{len(clusters):,} clusters are more than anyone can name. Coarser settings would give fewer.")
    if len(clusters) > 1 and (singletons := int((clusters["sessions"] == 1).sum())):
        notes.append(
            f"{wording.count(singletons, 'cluster holds', 'clusters hold')} a single {noun}: outliers, not groups."
        )
    notes += about_stability(dict(zip(clusters["cluster"], clusters["stability"], strict=True)), noun)
    if silhouette is not None and silhouette < NO_STRUCTURE:
        notes.append(f"A silhouette of {silhouette:.2f} means that the clusters overlap heavily.")
    return notes


def about_stability(stabilities: Mapping[int, float], noun: str) -> list[str]:
    unstable = [cluster for cluster, value in stabilities.items() if cluster != NOISE and value < DOUBTFUL]
    listed = ", ".join(map(str, unstable[:12])) + (" and more" if len(unstable) > 12 else "")
    subject = f"Cluster {listed} does" if len(unstable) == 1 else f"Clusters {listed} do"
    return [f"{subject} not come back reliably when the {noun}s are resampled, and may be chance."] * bool(unstable)
