"""The one table of algorithms. Widgets, command options, cost estimates and docs all read it."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from egm_core.errors import UserError
from egm_core.parameters import Parameter, resolve

if TYPE_CHECKING:
    from egm_core.clustering.estimators.base import Clusterer

DEFAULT_ALGORITHM = "gmm"

# fmt: off
K = Parameter("k", "Clusters (k)", int, None, "How many clusters. Chosen from the data unless given.", 1, 100)
INIT = Parameter("init", "Starts", str, "k-means++", "How K-means picks its first centres.",
                 choices={"k-means++": "k-means++", "random": "Random"})
OUTLIERS = Parameter("outliers", "Outliers, %", float, 2.0, "The percentage that TK-means++ marks as noise.", 0, 25)
EPS = Parameter("eps", "Radius", float, None, "DBSCAN's radius, in scaled units. Taken from the k-distance curve "
                "unless given.", 1e-12)
MIN_SAMPLES = Parameter("min_samples", "Neighbours", int, None, "How many points make a neighbourhood dense. About "
                        "twice the number of features unless given.", 2, 1_000)
XI = Parameter("xi", "Steepness", float, 0.1, "How sharply density must change at the edge of an OPTICS cluster.",
               0.001, 0.9)
SMALLEST = Parameter("smallest", "Smallest cluster, %", float, 5.0, "The least share of the points that an OPTICS "
                     "cluster holds.", 0, 50)
REPRESENTATIVES = Parameter("representatives", "Representatives", int, 10, "Points that stand for a CURE cluster.",
                            1, 20)
COMPRESSION = Parameter("compression", "Compression", float, 0.3, "How far CURE's representatives move towards "
                        "their cluster's mean.", 0, 1)
THRESHOLD = Parameter("threshold", "Subcluster radius", float, None, "The radius of BIRCH's subclusters, in scaled "
                      "units. Taken from the data unless given.", 1e-12)
SMOOTHING = Parameter("smoothing", "Smoothing", float, 1.5, "Widens every Gaussian, so that none collapses onto a "
                      "repeated value. Less gives more, finer clusters.", 0.001, 10)
LEVELS = Parameter("levels", "Grid levels", int, None, "How often BANG halves space. Taken from the data unless "
                   "given.", 2, 25)
WARP = Parameter("warp", "Warping", int, 2, "How many steps one curve may run ahead of another. A session's curve has "
                 "ten.", 0, 1_000)
CURVES = Parameter("curves", "Curves in a row", int, 1, "For a table: how many curves of equal length each row holds, "
                   "one after another. For sessions it follows from the features.", 1, 100)
SAMPLE = Parameter("sample", "Sample size", int, None, "Fit on at most this many rows, then assign the rest. Each "
                   "algorithm has its own default.", 10, 100_000_000)
# fmt: on


@dataclass(frozen=True)
class Algorithm:
    label: str
    explanation: str
    estimator: str  # module:class in clustering.estimators, named so that listing the table imports nothing heavy
    own_parameters: tuple[Parameter, ...]  # a sweep varies the first
    sample: int | None  # the most points that it is fitted on by default
    assigned_by: str  # what labels the rest
    seconds: float  # a rough time for one fit of 10,000 points
    growth: float = 1  # the power of the number of points with which that time grows
    assigning: float = 1  # a rough time to label a million points
    judged_by: str = "silhouette"  # the score by which a sweep suggests a value
    least_k: int = 2  # that is tried unasked

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.own_parameters, SAMPLE)

    @property
    def swept(self) -> Parameter:
        return self.own_parameters[0]

    def settle(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A checked value for each setting; None where it will come from the data."""
        names = [parameter.name for parameter in self.parameters]
        foreign = [name for name, value in given.items() if value is not None and name not in names]
        if foreign:
            raise UserError(f"{self.label} has no setting {', '.join(foreign)}. Its settings are: {', '.join(names)}.")
        settings = resolve(self.parameters, given)
        return settings | {"sample": settings["sample"] or self.sample}

    def build(self, settings: Mapping[str, Any], seed: int) -> "Clusterer":
        kind = pkgutil.resolve_name(f"egm_core.clustering.estimators.{self.estimator}")
        return kind(**{name: value for name, value in settings.items() if value is not None}, random_state=seed)


# fmt: off
ALGORITHMS = {
    "kmeans": Algorithm(
        "K-means", "Round clusters of similar spread, each around its mean.",
        "kmeans:KMeans", (K, INIT), None, "the nearest centre", 0.3, 0.5),
    "tkmeans": Algorithm(
        "TK-means++", "K-means that sets the farthest points aside as noise, so that they capture no centre.",
        "tkmeans:TKMeans", (K, OUTLIERS), None, "the nearest centre", 0.8, 0.5),
    "gmm": Algorithm(
        "Gaussian mixture", "Overlapping oval clusters that may differ in size and spread.",
        "mixture:GaussianMixture", (K, SMOOTHING), 50_000, "the likeliest Gaussian", 1.2, 0.5, judged_by="icl"),
    "dbscan": Algorithm(
        "DBSCAN", "Dense regions of any shape. Points outside them are noise.",
        "dbscan:DBSCAN", (EPS, MIN_SAMPLES), 20_000, "the nearest core point within the radius", 1.0, 2, 40),
    "dbscan-kmeans": Algorithm(
        "DBSCAN, then K-means", "The thesis's recipe: keeps DBSCAN's noise and small clusters, and splits its "
        "largest cluster into k.",
        "dbscan:DBSCANKMeans", (K, EPS, MIN_SAMPLES), 20_000,
        "the nearest core point, then the nearest centre", 1.5, 2, 40),
    "optics": Algorithm(
        "OPTICS", "Dense regions that may differ in density. Points outside them are noise.",
        "optics:OPTICS", (XI, MIN_SAMPLES, SMALLEST), 5_000, "the nearest fitted point", 12, 1.5, 15),
    "birch": Algorithm(
        "BIRCH", "Summarises the points as small balls in one pass, then joins the balls.",
        "birch:BIRCH", (K, THRESHOLD), 100_000, "the nearest subcluster", 0.6, 1, 5),
    "cure": Algorithm(
        "CURE", "Merges neighbouring clusters by a few representatives of each, so shapes may be long.",
        "cure:CURE", (K, REPRESENTATIVES, COMPRESSION), 3_000, "the nearest representative", 30, 2),
    "bang": Algorithm(
        "BANG", "Lays a grid over the points and joins the occupied blocks that touch.",
        "bang:BANG", (LEVELS,), 2_500, "the nearest fitted point", 60, 2, 10),
    # Two shapes are always one and its mirror image, with the many flat sessions parted between them.
    "dtw": Algorithm(
        "Shapes (DTW)", "K-means on the shapes of curves, by dynamic time warping: a rise counts as the same rise a "
        "little earlier or later.",
        "dtw:DTWKMeans", (K, WARP, CURVES), 5_000, "the nearest shape", 2.0, 1, 40, least_k=3),
}
# fmt: on

ALGORITHM = Parameter(
    "algorithm", "Algorithm", str, DEFAULT_ALGORITHM, "The clustering method.",
    choices={name: algorithm.label for name, algorithm in ALGORITHMS.items()},
)  # fmt: skip
SETTINGS = tuple({p.name: p for algorithm in ALGORITHMS.values() for p in algorithm.parameters}.values())
