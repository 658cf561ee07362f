"""What a clustering, a sweep and a timing record, and each in words."""

from typing import Any, NotRequired, TypedDict

from egm_core import wording
from egm_core.clustering.algorithms import ALGORITHMS

LEARNED = "labels"  # the `algorithm` of a run that was learned from labels


class Basis(TypedDict):
    """What turns sessions into points. Indices compare only where this and the sessions are equal."""

    features: list[str]
    scaler: str
    winsorize: float
    where: NotRequired[str]  # the condition that chose a subset of the sessions
    formulas: NotRequired[dict[str, Any]]  # the user's features, as `results.formulas` gave them then


class Method(TypedDict):
    algorithm: str
    settings: dict[str, Any]  # the algorithm's own parameters; None for one that is taken from the data
    resamples: int | None
    seed: int


class RunParams(Basis, Method):
    parent: NotRequired[int]  # the run of which one cluster was clustered again,
    parts_of: NotRequired[int]  # that cluster, if this is a run of its own,
    split: NotRequired[int]  # or that cluster, if this is a step in editing the parent's personae


class Group(TypedDict):
    """A cluster, or the noise."""

    cluster: int
    sessions: int
    players: NotRequired[int]  # in a run that groups people. `share` and all that is scored is then of players
    share: float
    silhouette: float | None
    stability: float | None


class Weight(TypedDict):
    feature: str
    distance: float
    explained: float
    length: NotRequired[float]


class Axis(TypedDict):
    share: float
    loadings: dict[str, float]


class KDistances(TypedDict):
    sample: int
    neighbours: int
    radius: float


class Assessment(TypedDict):
    """What is said of the clusters of sessions and of a table's rows alike."""

    algorithm: str
    scaler: str
    features: list[str]
    chosen: dict[str, float]  # the settings that were taken from the data
    fitted: int  # how many points the algorithm saw
    clusters: int
    noise: int
    silhouette: float | None
    davies_bouldin: float | None
    calinski_harabasz: float | None
    inertia: float
    silhouette_sample: int
    groups: list[Group]
    weights: list[Weight]
    notes: list[str]


class RunSummary(Assessment):
    sessions: int
    missing: dict[str, str]  # features of the set that the log cannot give, with the reason
    resamples: int
    axes: list[Axis]  # of the flat view
    k_distances: KDistances
    seconds: float


class StabilityParams(TypedDict):
    run: int


class GroupStability(TypedDict):
    cluster: int
    stability: float


class StabilitySummary(TypedDict):
    """Of a run that was stored without it."""

    resamples: int
    groups: list[GroupStability]


class Centre(TypedDict):
    """A group of a table's rows in the table's own units. Empty cells do not count."""

    cluster: int
    mean: dict[str, float]
    median: dict[str, float]


class TableRead(TypedDict):
    rows: int
    features: list[str]  # the columns that are used
    left_out: dict[str, str]  # the others, with the reason
    simulated: bool
    notes: list[str]


class TableSummary(Assessment, TableRead):
    centres: list[Centre]


class SweepSummary(TypedDict):
    k_distances: KDistances


class TimingParams(Basis):
    algorithms: list[str]
    budget: int
    seed: int


class Timing(TypedDict):
    algorithm: str
    size: int
    seconds: float


class TimingSummary(TypedDict):
    timings: list[Timing]
    sessions: int


def numbered(cluster: int) -> str:
    return "Noise" if cluster < 0 else f"Cluster {cluster}"


def algorithm_label(name: str) -> str:
    return "Learned from labels" if name == LEARNED else ALGORITHMS[name].label


def method_of(params: RunParams) -> str:
    """`K-means`, or `Run 7 with cluster 2 split by K-means`."""
    label, cluster = algorithm_label(params["algorithm"]), params.get("parts_of", params.get("split"))
    return label if cluster is None else f"Run {params['parent']} with {numbered(cluster).lower()} split by {label}"


def points_of(summary: Assessment) -> tuple[int, str]:
    """How many things a run of the workspace's play has grouped, and whether each is a `session` or a `player`."""
    groups = summary["groups"]
    return sum(g.get("players", g["sessions"]) for g in groups), "player" if "players" in groups[0] else "session"


def describe_run(params: RunParams, summary: RunSummary) -> str:
    noise = f" and {summary['noise']:,} as noise" if summary["noise"] else ""
    return (
        f"{wording.count(*points_of(summary))} in {wording.count(summary['clusters'], 'cluster')}{noise}, "
        f"silhouette {wording.figure(summary['silhouette'], 2)}. {method_of(params)}, {_on(params)}"
    )


def describe_stability(params: StabilityParams, summary: StabilitySummary) -> str:
    lowest = wording.figure(min(group["stability"] for group in summary["groups"]), 2)
    return f"Run {params['run']} over {wording.count(summary['resamples'], 'resample')}: the lowest is {lowest}"


def describe_sweep(params: RunParams, summary: SweepSummary) -> str:
    algorithm = ALGORITHMS[params["algorithm"]]
    return f"{algorithm.label} at each value of {algorithm.swept.label.lower()}, {_on(params)}"


def describe_timing(params: TimingParams, summary: TimingSummary) -> str:
    fits, algorithms = len(summary["timings"]), len(params["algorithms"])
    return (
        f"{wording.count(fits, 'fit')} of {wording.count(algorithms, 'algorithm')} to samples of "
        f"{wording.count(summary['sessions'], 'session')}, {_on(params)}"
    )


def _on(basis: Basis) -> str:
    where = f", where {basis['where']}" if "where" in basis else ""
    return f"on {wording.count(len(basis['features']), 'feature')} with the scaler {basis['scaler']}{where}"
